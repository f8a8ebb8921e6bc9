use cotangent::{check, prelude::*};
use rand::{SeedableRng, rngs::StdRng};
use rand_distr::{Cauchy, Distribution, Exp, Gumbel, LogNormal, Normal, Pareto, Uniform, Weibull};

#[test]
fn a_draw_has_its_pathwise_derivative() {
    #[autodiff(order = 2)]
    fn all(a: f64, b: f64) -> [f64; 10] {
        let (mut rng, normal) = (StdRng::seed_from_u64(7), Normal::new(a, b).unwrap());
        [
            normal.sample(&mut rng),
            normal.from_zscore(a) * normal.mean() * normal.std_dev(),
            LogNormal::new(a, b).unwrap().sample(&mut rng),
            Exp::new(b).unwrap().sample(&mut rng),
            Uniform::new(a, b).unwrap().sample(&mut rng),
            Uniform::new_inclusive(a, b).unwrap().sample(&mut rng),
            Cauchy::new(a, b).unwrap().sample(&mut rng),
            Gumbel::new(a, b).unwrap().sample(&mut rng),
            Weibull::new(a, b).unwrap().sample(&mut rng),
            Pareto::new(a, b).unwrap().sample(&mut rng),
        ]
    }

    check!(all(0.4, 1.3)).unwrap();
}

#[test]
fn a_normal_without_spread_has_a_slope_by_it() {
    #[autodiff]
    fn draw(deviation: f64) -> f64 {
        Normal::new(0.0, deviation).unwrap().sample(&mut StdRng::seed_from_u64(7))
    }

    assert_eq!(draw::grad(0.0), draw(1.0));
}
