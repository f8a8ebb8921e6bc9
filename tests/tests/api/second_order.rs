//! Hessians and their products: through types, closures and rules, and at the edges.

use cotangent::Matrix;
use cotangent::prelude::*;
use cotangent::sparse::Pattern;

/// Compares a Hessian with central differences of the gradient.
#[track_caller]
fn assert_hessian(x: &[f64], gradient: impl Fn(&[f64]) -> Vec<f64>, hessian: impl Fn(&[f64]) -> Matrix) {
    const STEP: f64 = 1e-6;
    let found = hessian(x);
    for i in 0..x.len() {
        let moved =
            |step: f64| gradient(&x.iter().enumerate().map(|(j, v)| v + step * f64::from(i == j)).collect::<Vec<_>>());
        for (j, (up, down)) in moved(STEP).into_iter().zip(moved(-STEP)).enumerate() {
            let expected = (up - down) / (2.0 * STEP);
            assert!(
                (found[(i, j)] - expected).abs() <= 1e-6 * (1.0 + expected.abs()),
                "({i}, {j}) of {found:?} is not {expected}"
            );
        }
    }
}

macro_rules! scalar_rules {
    ($($name:ident: |$a:ident, $b:pat_param| $body:expr;)*) => {$(
        #[test]
        fn $name() {
            #[autodiff(order = 2)]
            fn f(x: &[f64]) -> f64 {
                let ($a, $b) = (x[0], x[1]);
                $body
            }
            assert_hessian(&[0.6, 1.7], f::grad, f::hessian);
        }
    )*};
}

scalar_rules! {
    products: |a, b| a * b * a + a.mul_add(b, a).powi(2) + b.powi(-3) + a.powi(1) * b.powi(0);
    quotients: |a, b| a / b + b.recip() + (b * b) % a;
    powers: |a, b| a.powf(b) + a.sqrt() + b.cbrt() + a.hypot(b);
    exponentials: |a, b| a.exp() + b.exp2() + (a * b).exp_m1();
    logarithms: |a, b| a.ln() + b.ln_1p() + (a + b).log2() + (a * b).log10() + a.log(b);
    circular: |a, b| a.sin() + b.cos() + (a * b).tan() + a.asin() + (a / b).acos() + b.atan() + a.atan2(b);
    hyperbolic: |a, b| a.sinh() + b.cosh() + (a * b).tanh() + a.asinh() + b.acosh() + (a / b).atanh();
    kinks: |a, b| (a * b).max(a * a) * (a - b).abs() * (a * b).clamp(0.0, b * b) * a.copysign(-b) * (b * b).fract();
}

#[autodiff(order = 2)]
fn vanishing(x: &[f64]) -> f64 {
    (x[0].sin() - x[1].sqrt() + 1.0).powi(2) + x[2] * x[0].exp()
}

#[test]
fn an_adjoint_that_is_exactly_zero_hides_nothing() {
    assert_eq!(vanishing::hessian(&[0.0, 1.0, 0.0]).as_slice(), [2.0, -1.0, 1.0, -1.0, 0.5, 0.0, 1.0, 0.0, 0.0]);
}

#[autodiff(order = 2)]
fn logarithm(x: f64) -> f64 {
    x * x.ln()
}

#[autodiff(order = 2)]
fn discarding(x: &[f64]) -> f64 {
    let (own, called) = (x[0].sqrt() * x[0].sqrt(), logarithm(x[0]));
    let tail = 1.0 / (1.0 + (800.0 - x[1]).exp());
    tail + if x[0] > 0.0 { own + called } else { x[1] * x[1] }
}

#[test]
fn a_discarded_or_saturated_value_contributes_nothing() {
    assert_eq!(discarding::hessian(&[-1.0, 3.0]).as_slice(), [0.0, 0.0, 0.0, 2.0]);
}

#[derive(Clone, Differentiable)]
struct Spring {
    stiffness: f64,
    #[activity(Const)]
    rest: f64,
}

#[autodiff(order = 2)]
impl Spring {
    fn energy(&self, length: f64) -> f64 {
        self.stiffness * (length - self.rest) * (length - self.rest)
    }
}

#[test]
fn a_method_has_second_derivatives() {
    let (spring, energy) = (Spring { stiffness: 3.0, rest: 1.0 }, differentiable!(|s: &Spring, l: f64| s.energy(l)));
    assert_eq!(energy.hessian(&spring, 5.0).as_slice(), [0.0, 8.0, 8.0, 6.0]);
    let (value, gradient, product) = energy.value_grad_and_hvp(&spring, 5.0, (&spring.zero_tangent(), 2.0));
    assert_eq!(
        (value, gradient.0.stiffness, gradient.1, product.0.stiffness, product.1),
        (48.0, 16.0, 24.0, 16.0, 12.0)
    );
}

#[test]
#[should_panic(expected = "`x` has length 3, but its shadow has length 1")]
fn a_direction_of_the_wrong_length_panics() {
    vanishing::hvp(&[1.0; 3], &[1.0]);
}

mod rules {
    use cotangent::prelude::*;

    /// The rule is not the body's derivative, so that a test can tell them apart.
    #[autodiff(order = 2)]
    pub fn square(x: f64) -> f64 {
        x * x
    }

    #[autodiff(opaque, order = 2, power = Const)]
    pub fn norm(x: &[f64], scale: f64, power: f64) -> f64 {
        scale * x.iter().map(|v| v * v).sum::<f64>().powf(power)
    }

    #[rrule(norm, x = Duplicated, scale = Active, power = Const, keep(x))]
    fn norm_rrule(x: &[f64], scale: f64, power: f64) -> (f64, impl FnOnce(f64, &[f64], Option<&mut [f64]>) -> f64) {
        let sum: f64 = x.iter().map(|v| v * v).sum();
        (norm(x, scale, power), move |seed, x, dx| {
            if seed == 0.0 {
                return 0.0;
            }
            if let Some(dx) = dx {
                for (d, v) in dx.iter_mut().zip(x) {
                    *d += seed * scale * power * sum.powf(power - 1.0) * 2.0 * v;
                }
            }
            seed * sum.powf(power)
        })
    }

    #[autodiff(opaque, order = 2)]
    pub fn cube_all(x: &mut [f64], factor: f64) {
        x.iter_mut().for_each(|v| *v = factor * v.powi(3));
    }

    #[rrule(cube_all, x = Duplicated, factor = Active, keep(x))]
    fn cube_all_rrule(x: &mut [f64], factor: f64) -> ((), impl FnOnce((), &[f64], &mut [f64]) -> f64) {
        cube_all(x, factor);
        ((), move |(), old, dx| {
            let mut d_factor = 0.0;
            for i in 0..old.len() {
                d_factor += dx[i] * old[i].powi(3);
                dx[i] *= 3.0 * factor * old[i] * old[i];
            }
            d_factor
        })
    }

    #[autodiff(order = 2, partials(x = y * growth(x, y), y = x * growth(x, y)))]
    pub fn growth(x: f64, y: f64) -> f64 {
        f64::from_bits((x * y).exp().to_bits())
    }

    #[derive(Clone, Differentiable)]
    pub struct Well {
        pub depth: f64,
    }

    #[autodiff(order = 2)]
    impl Well {
        #[autodiff(opaque)]
        pub fn at(&self, r: f64) -> f64 {
            self.depth * self.depth * r.cos()
        }

        #[rrule(at, self = Duplicated, r = Active)]
        fn at_rrule(&self, r: f64) -> (f64, impl FnOnce(f64, Option<&mut WellTangent>) -> f64) {
            let depth = self.depth;
            (self.at(r), move |seed, d_self| {
                if let Some(d_self) = d_self {
                    d_self.depth += 2.0 * seed * depth * r.cos();
                }
                -seed * depth * depth * r.sin()
            })
        }
    }
}

use rules::square as renamed;

#[rrule(renamed, x = Active)]
fn square_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (x * x, move |seed| seed * x.powi(3))
}

#[test]
fn the_rule_is_differentiated_and_not_the_body() {
    assert_eq!(rules::square::hessian(2.0).as_slice(), [12.0]);
    assert_eq!(differentiable!(|x: f64| rules::square(3.0 * x)).hvp(1.0, 1.0), 243.0);
}

#[autodiff(order = 2)]
fn through_rules(x: &[f64]) -> f64 {
    let mut y = vec![x[0] * x[1], rules::growth(x[1], x[2]), rules::Well { depth: x[0] }.at(x[2])];
    rules::cube_all(&mut y[..2], x[2]);
    rules::norm(&y, x[0], 0.75).sin() + rules::norm(&[1.0, 2.0], x[1], 0.5) * y[0]
}

#[test]
fn every_form_of_rule_has_a_second_derivative() {
    assert_hessian(&[0.7, -0.4, 0.9], through_rules::grad, through_rules::hessian);
}

#[autodiff(order = 2)]
fn arrow(x: &[f64]) -> f64 {
    let chain: f64 = x[1..].windows(2).map(|pair| pair[0] * pair[1].sin()).sum();
    chain + x[1..].iter().map(|v| (v - x[0]).powi(2)).sum::<f64>()
}

#[test]
fn a_sparse_hessian_matches_the_dense_one() {
    let x: Vec<f64> = (0..40).map(|i| 0.5 + f64::from(i)).collect();
    let (pattern, dense) = (arrow::hessian_pattern(&[0.0; 40]), arrow::hessian(&x));
    assert_eq!(pattern, arrow::hessian_pattern(&x));
    assert_eq!(arrow::sparse_hessian(&x, &pattern).to_dense(), dense);
    let lower = Pattern::new(40, 40, pattern.entries().filter(|(i, j)| j <= i));
    let triangle = arrow::sparse_hessian(&x, &lower);
    assert!(lower.entries().all(|entry| triangle[entry] == dense[entry]));
}

#[autodiff(order = 2)]
fn weighted(x: &[f64]) -> f64 {
    x[1] * x[0].sin()
}

#[test]
fn a_pattern_shows_behind_an_adjoint_that_is_zero() {
    assert_eq!(weighted::hessian_pattern(&[0.0, 0.0]), Pattern::new(2, 2, [(0, 0), (0, 1), (1, 0)]));
    let product = differentiable!(|x: &[f64]| x[0] * x[0] * x[1]);
    assert_eq!(product.hessian_pattern(&[0.0, 0.0]), Pattern::new(2, 2, [(0, 0), (0, 1), (1, 0)]));
}

#[derive(Differentiable)]
struct Damper {
    gain: f64,
    #[activity(Const)]
    rate: f64,
}

#[autodiff(order = 2)]
fn with_unseen_operands(x: &[f64]) -> f64 {
    let damper = Damper { gain: x[0], rate: 0.4 };
    let mut y = x.to_vec();
    for i in 0..y.len() {
        y[i] += (damper.rate + 5.0) * damper.gain * x[i];
    }
    y.iter().map(|v| v * v).sum()
}

#[test]
fn operators_work_on_constants_and_in_blocks() {
    let x: Vec<f64> = (0..11).map(|i| f64::from(i).cos()).collect();
    assert_hessian(&x, with_unseen_operands::grad, with_unseen_operands::hessian);
}

#[autodiff(order = 2)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[autodiff(order = 2)]
fn triangle(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = a[1] * b[2];
    for (i, factor) in b.iter().enumerate() {
        sum += (factor * dot(&a[..i], &b[..i])).sin();
    }
    sum
}

#[derive(Differentiable)]
struct Layer {
    weights: Vec<f64>,
}

#[autodiff(order = 2)]
impl Layer {
    fn apply(&self, input: &[f64]) -> f64 {
        triangle(&self.weights, input).sin()
    }
}

#[autodiff(order = 2)]
fn with_every_kind_of_slice(x: &[f64]) -> f64 {
    let (constants, fixed) = ([0.3; 9], x.iter().map(|v| v * v).collect::<Vec<f64>>());
    // Its tangent is shorter than it is.
    let mut scratch = vec![0.5; 9];
    let mut total = triangle(x, &constants) * triangle(&constants, &fixed);
    for round in 0..3 {
        scratch[round] = total * x[round];
        total = triangle(&fixed, &scratch) + triangle(&scratch, x);
    }
    total * Layer { weights: scratch }.apply(x)
}

#[test]
fn tangents_reach_a_pullback_whether_their_slices_last_or_not() {
    let x: Vec<f64> = (0..9).map(|i| 0.4 * f64::from(i).cos()).collect();
    assert_hessian(&x, with_every_kind_of_slice::grad, with_every_kind_of_slice::hessian);
}

#[autodiff(order = 2)]
fn cubed_peak(x: &[f64]) -> f64 {
    x.iter().map(|v| v * v).fold(f64::NEG_INFINITY, f64::max).powi(3)
}

#[test]
fn a_running_maximum_bends_only_with_its_winners() {
    assert_eq!(cubed_peak::hvp(&[0.5, -2.0, 1.0], &[1.0, 1.0, 1.0]), [0.0, 480.0, 0.0]);
    // A tie follows the side that the direction moves to, here `a⁶`.
    assert_eq!(cubed_peak::hvp(&[1.0, 0.5, 1.0], &[1.0, 7.0, 0.0]), [30.0, 0.0, 0.0]);
}

fn plain_square(value: f64) -> f64 {
    value * value
}

#[autodiff]
fn first_order_square(value: f64) -> f64 {
    value * value
}

#[autodiff(order = 2)]
fn permanent(rows: &[f64], skipped: u32) -> f64 {
    if rows.is_empty() {
        return 1.0;
    }
    let mut sum = 0.0;
    for column in 0..3 {
        if skipped >> column & 1 == 0 {
            sum += rows[column] * rows[column] * permanent(&rows[3..], skipped | 1 << column);
        }
    }
    sum
}

#[autodiff(order = 2)]
fn with_seeds_known_early(x: &[f64]) -> f64 {
    let damper = Damper { gain: x[0], rate: 0.4 };
    let plain: f64 = plain_square(damper.rate);
    let constant: f64 = first_order_square(damper.rate);
    let scale: f64 = damper.gain.sin();
    plain + constant + scale * permanent(x, 0) - dot(x, &x[1..])
}

#[test]
fn calls_are_reversed_as_they_run() {
    let x: Vec<f64> = (0..9).map(|i| f64::from(i).cos()).collect();
    assert_hessian(&x, with_seeds_known_early::grad, with_seeds_known_early::hessian);
}

#[test]
fn a_hessian_needs_no_option() {
    #[autodiff]
    fn square(x: f64) -> f64 {
        x * x
    }
    assert_eq!(square::hessian(1.0)[(0, 0)], 2.0);
}

#[test]
fn a_callee_needs_no_option() {
    #[autodiff]
    fn square(x: f64) -> f64 {
        x * x
    }

    #[autodiff(order = 2)]
    fn quartic(x: f64) -> f64 {
        square(x) * x * x
    }
    assert_eq!(quartic::hvp(2.0, 1.0), 48.0);
}

#[test]
fn an_inner_derivative_needs_no_option() {
    #[autodiff]
    fn square(x: f64) -> f64 {
        x * x
    }

    #[autodiff]
    fn slope(x: f64) -> f64 {
        square::grad(x)
    }

    #[autodiff]
    fn tangent(x: f64) -> f64 {
        square::forward(Duplicated(x, 1.0)).1
    }
    assert_eq!((slope::grad(3.0), tangent::grad(3.0)), (2.0, 2.0));
}

#[test]
fn an_inner_derivative_has_a_hessian() {
    #[autodiff(order = 2)]
    fn square(x: f64) -> f64 {
        x * x
    }

    #[autodiff(order = 2)]
    fn slope(x: f64) -> f64 {
        square::grad(x)
    }

    #[autodiff(order = 3)]
    fn cube(x: f64) -> f64 {
        x * x * x
    }

    #[autodiff]
    fn cubes_slope(x: f64) -> f64 {
        cube::grad(x)
    }
    assert_eq!((slope::hvp(3.0, 1.0), cubes_slope::hvp(3.0, 1.0)), (0.0, 6.0));
}
