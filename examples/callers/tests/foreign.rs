//! Derivatives for two published crates that know nothing of cotangent, whose calls stay as they are.

use cotangent::check;
use cotangent::prelude::*;
use splines::{Interpolation, Key, Spline};

mod derivatives {
    use cotangent::closures::{CapturesGradient, ReverseFn};
    use cotangent::prelude::*;
    use roots::{Convergency, SearchError};
    use splines::Spline;

    #[autodiff(foreign = Spline::<f64, f64>::sample, this = Const)]
    fn sample(this: &Spline<f64, f64>, t: f64) -> Option<f64>;

    /// For linear interpolation.
    #[frule(sample, this = Const, t = Active)]
    fn sample_frule(this: &Spline<f64, f64>, t: f64, dt: f64) -> (Option<f64>, Option<f64>) {
        let segment = this.keys().windows(2).find(|keys| (keys[0].t..keys[1].t).contains(&t));
        (this.sample(t), segment.map(|keys| dt * (keys[1].value - keys[0].value) / (keys[1].t - keys[0].t)))
    }

    #[autodiff(foreign = roots::find_root_brent, stop = Const)]
    fn brent(a: f64, b: f64, f: impl Fn(f64) -> f64, stop: &mut dyn Convergency<f64>) -> Result<f64, SearchError>;

    #[rrule(brent, a = Active, b = Active, f = Active, stop = Const)]
    fn brent_rrule(
        a: f64,
        b: f64,
        f: ReverseFn<f64, f64>,
        stop: &mut dyn Convergency<f64>,
    ) -> (Result<f64, SearchError>, impl FnOnce(Tangent<Result<f64, SearchError>>) -> (f64, f64, CapturesGradient))
    {
        let root = brent(a, b, |x| f.call(x), stop);
        let (captures, slope) = root.as_ref().map(|&x| f.vjp(x).1(1.0)).unwrap_or_default();
        (root, move |seed| (0.0, 0.0, captures * seed.map_or(0.0, |seed| -seed / slope)))
    }
}

fn ramp() -> Spline<f64, f64> {
    Spline::from_iter(
        [(0.0, 0.0), (1.0, 2.0), (4.0, 3.5)].into_iter().map(|(t, y)| Key::new(t, y, Interpolation::Linear)),
    )
}

#[test]
fn a_method_is_found_on_its_type_and_behind_a_reference() {
    #[autodiff(table = Const)]
    fn f(t: f64, table: &Spline<f64, f64>) -> f64 {
        let own = ramp();
        table.sample(t * t).unwrap() + own.sample(t).unwrap() * Spline::<f64, f64>::sample(table, 3.0 * t).unwrap()
    }
    assert_eq!(f::value_and_grad(0.5, &ramp()), (2.75, 8.0));
    check!(f(1.2, &ramp())).unwrap();
}

#[test]
fn a_generic_function_takes_an_active_closure() {
    #[autodiff(reverse)]
    fn cube_root(a: f64) -> f64 {
        roots::find_root_brent(0.0, 10.0, |x: f64| x * x * x - a, &mut 1e-13_f64).unwrap()
    }
    assert!((cube_root::grad(8.0) - 1.0 / 12.0).abs() < 1e-10);
}

#[test]
#[should_panic = "has no derivative, and hides another"]
fn a_namesake_does_not_get_the_derivative() {
    fn find_root_brent(a: f64, b: f64, f: impl Fn(f64) -> f64, _: &mut f64) -> Result<f64, roots::SearchError> {
        Ok(f(a + b))
    }

    #[autodiff(reverse)]
    fn f(a: f64) -> f64 {
        find_root_brent(0.0, 10.0, |x| x - a, &mut 1e-13_f64).unwrap()
    }
    f::grad(1.0);
}
