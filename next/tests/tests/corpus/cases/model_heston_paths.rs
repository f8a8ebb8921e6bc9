use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

struct Lcg(u64);
impl Lcg {
    fn uniform(&mut self) -> f64 { self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407); ((self.0 >> 11) as f64 + 0.5) / (1u64 << 53) as f64 }
    fn normal(&mut self) -> f64 { (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos() }
}

#[derive(Differentiable)]
struct Heston { kappa: f64, theta: f64, xi: f64, rho: f64 }

#[autodiff]
impl Heston {
#[autodiff(rng = Const)] fn path(&self, spot: f64, rng: &mut Lcg) -> Vec<f64> {
        let (mut s, mut v, dt) = (spot, self.theta, 0.1_f64);
        (0..8).map(|_| {
            let z1 = rng.normal();
            let z2 = self.rho * z1 + (1.0 - self.rho.powi(2)).sqrt() * rng.normal();
            s *= (-0.5 * v * dt + (v * dt).sqrt() * z1).exp();
            v = (v + self.kappa * (self.theta - v) * dt + self.xi * (v * dt).sqrt() * z2).max(1e-6);
            s
        }).collect()
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let model = Heston { kappa: x[0], theta: 0.05 * x[1], xi: 0.1 * x[2], rho: -0.4 * x[3] };
    let mut rng = Lcg(7);
    let mut payoff = 0.0;
    for _ in 0..20 { let path = model.path(x[4], &mut rng); payoff += (path.iter().sum::<f64>() / path.len() as f64 - 0.9 * x[4]).max(0.0); }
    payoff / 20.0
}
