//! Custom rules, `opaque`, `partials`, and the rules that ship with the crate.

use cotangent::closures::{CapturesGradient, ForwardFn, ReverseFn};
use cotangent::prelude::*;
use cotangent::quad::{QuadOptions, quadgk};
use cotangent::roots::{RootOptions, find_root};
use num_traits::Float;

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-7 * expected.abs(), "{actual} is not {expected}");
}

#[autodiff(opaque)]
fn square_all(x: &mut [f64]) {
    x.iter_mut().for_each(|v| *v *= *v);
}

#[rrule(square_all, x = Duplicated, keep(x))]
fn square_all_rrule(x: &mut [f64]) -> ((), impl FnOnce((), &[f64], &mut [f64])) {
    (square_all(x), |(), old, dx| dx.iter_mut().zip(old).for_each(|(d, v)| *d *= 2.0 * v))
}

#[frule(square_all, x = Duplicated)]
fn square_all_frule(x: &mut [f64], dx: &mut [f64]) -> ((), ()) {
    assert_eq!(x.len(), dx.len());
    dx.iter_mut().zip(&*x).for_each(|(d, v)| *d *= 2.0 * v);
    (square_all(x), ())
}

#[test]
fn a_mutable_argument_is_kept_as_it_was() {
    #[autodiff]
    fn f(a: f64) -> f64 {
        let mut v = vec![1.0; 3];
        v[0] = a;
        square_all(&mut v);
        square_all(&mut v);
        v[0] + v[1]
    }
    assert_eq!(f::value_and_grad(2.0), (17.0, 32.0));
    assert_eq!(f::forward(Duplicated(2.0, 1.0)), (17.0, 32.0));
}

#[derive(Clone, Differentiable)]
struct Table {
    rows: Vec<Vec<f64>>,
}

#[autodiff(opaque)]
fn corners(table: &Table, rows: &[Vec<f64>], owned: Vec<f64>) -> Vec<f64> {
    vec![table.rows[1][1], rows[1][1], owned[1]]
}

#[rrule(corners, table = Duplicated, rows = Duplicated, owned = Active)]
fn corners_rrule(
    table: &Table,
    rows: &[Vec<f64>],
    owned: Vec<f64>,
) -> (Vec<f64>, impl FnOnce(Vec<f64>, Option<&mut Tangent<Table>>, Option<&mut [Vec<f64>]>) -> Vec<f64>) {
    (corners(table, rows, owned), |seed, d_table, d_rows| {
        d_table.unwrap().rows[1][1] += seed[0];
        d_rows.unwrap()[1][1] += seed[1];
        vec![0.0, seed[2]]
    })
}

#[frule(corners, table = Duplicated, rows = Duplicated, owned = Active)]
fn corners_frule(
    table: &Table,
    d_table: Option<&Tangent<Table>>,
    rows: &[Vec<f64>],
    d_rows: Option<&[Vec<f64>]>,
    owned: Vec<f64>,
    d_owned: Vec<f64>,
) -> (Vec<f64>, Vec<f64>) {
    (corners(table, rows, owned), vec![d_table.unwrap().rows[1][1], d_rows.unwrap()[1][1], d_owned[1]])
}

#[test]
fn seeds_shadows_and_tangents_have_their_full_shapes() {
    #[autodiff]
    fn f(a: f64) -> f64 {
        let mut rows = vec![vec![0.0; 2]; 2];
        rows[0][0] = a;
        let mut table = Table { rows: rows.clone() };
        table.rows[1][1] = 3.0 * a;
        corners(&table, &rows, vec![1.0, 2.0])[0]
    }
    assert_eq!(f::grad(1.0), 3.0);
    assert_eq!(f::forward(Duplicated(1.0, 1.0)), (3.0, 3.0));
}

#[autodiff(opaque)]
fn scaled_sum<T: Float, const N: usize>(x: &[T; N], scale: T) -> T {
    x.iter().fold(T::zero(), |sum, &v| sum + v) * scale
}

#[rrule(scaled_sum, x = Duplicated, scale = Active)]
fn scaled_sum_rrule<T: Float, const N: usize>(x: &[T; N], scale: T) -> (T, impl FnOnce(T, Option<&mut [T; N]>) -> T) {
    let sum = scaled_sum(x, T::one());
    (sum * scale, move |seed, dx| {
        dx.into_iter().flatten().for_each(|d| *d = *d + seed * scale);
        seed * sum
    })
}

#[test]
fn a_generic_rule_serves_both_floats() {
    assert_eq!(scaled_sum::grad(&[1.0_f32, 2.0], 4.0), ([4.0, 4.0], 3.0));
    assert_eq!(scaled_sum::grad(&[1.0_f64], 4.0), ([4.0], 1.0));
}

#[autodiff(partials(x = f64::from(n) * x.powi(n - 1), y = 0.5 / y.sqrt()))]
fn power_and_root(x: f64, n: i32, y: f64) -> f64 {
    f64::from_bits((x.powi(n) + y.sqrt()).to_bits())
}

#[test]
fn partials_serve_both_modes() {
    assert_eq!(power_and_root::grad(2.0, 3, 4.0), (12.0, 0.25));
    assert_eq!(power_and_root::vjp(2.0, 3, 0.0).1(0.0), (0.0, 0.0));
    assert_eq!(power_and_root::forward(Duplicated(2.0, 1.0), Const(3), Duplicated(0.0, 0.0)), (8.0, 12.0));
}

#[derive(Clone, Differentiable)]
struct Spring {
    stiffness: f64,
}

#[autodiff]
impl Spring {
    #[autodiff(opaque)]
    fn force(&self, x: f64) -> f64 {
        self.stiffness * x
    }

    #[rrule(force, self = Duplicated, x = Active, keep(self))]
    fn force_rrule(&self, x: f64) -> (f64, impl FnOnce(f64, &Self, Option<&mut Tangent<Self>>) -> f64) {
        (self.force(x), move |seed, spring, d_spring| {
            d_spring.into_iter().for_each(|d| d.stiffness += seed * x);
            seed * spring.stiffness
        })
    }

    #[frule(force, self = Duplicated, x = Active)]
    fn force_frule(&self, d_self: Option<&Tangent<Self>>, x: f64, dx: f64) -> (f64, f64) {
        (self.force(x), d_self.map_or(0.0, |d| d.stiffness * x) + self.stiffness * dx)
    }

    #[autodiff(self = Const, partials(x = self.stiffness * x))]
    fn energy(&self, x: f64) -> f64 {
        0.5 * self.stiffness * x * x
    }
}

#[test]
fn methods_have_rules() {
    #[autodiff]
    fn f(k: f64, x: f64) -> f64 {
        Spring { stiffness: k }.force(x) + Spring { stiffness: 10.0 }.energy(x)
    }
    assert_eq!(f::grad(2.0, 3.0), (3.0, 32.0));
    assert_eq!(f::forward(Duplicated(2.0, 1.0), Duplicated(3.0, 1.0)), (51.0, 35.0));
}

#[autodiff(opaque)]
fn at_ones(f: impl Fn(&[f64]) -> f64, len: usize) -> f64 {
    f(&vec![1.0; len])
}

#[rrule(at_ones, f = Active, len = Const)]
fn at_ones_rrule(f: ReverseFn<[f64], f64>, len: usize) -> (f64, impl FnOnce(f64) -> CapturesGradient) {
    let (value, pullback) = f.vjp(&vec![1.0; len]);
    (value, |seed| pullback(seed).0)
}

#[frule(at_ones, f = Active, len = Const)]
fn at_ones_frule(f: ForwardFn<[f64], f64>, len: usize) -> (f64, f64) {
    f.jvp(&vec![1.0; len], vec![0.0; len])
}

#[test]
fn a_closure_may_take_a_slice() {
    #[autodiff]
    fn f(a: f64) -> f64 {
        at_ones(|x| a * a * (x[0] + x[1]), 2)
    }
    assert_eq!(f::grad(3.0), 12.0);
    assert_eq!(f::forward(Duplicated(3.0, 1.0)), (18.0, 12.0));
}

#[test]
fn a_closure_keeps_its_captures_as_they_were() {
    #[autodiff]
    fn f(a: f64) -> f64 {
        let mut y = [a];
        for _ in 0..2 {
            y[0] = quadgk(|t| y[0] * y[0] * t, 0.0, 2.0, QuadOptions::default()).0;
        }
        y[0]
    }
    assert_close(f::grad(1.0), 32.0);
    assert_close(f::forward(Duplicated(1.0, 1.0)).1, 32.0);
}

#[test]
fn a_flat_integrand_still_has_an_accurate_derivative() {
    #[autodiff]
    fn f(a: f64) -> f64 {
        quadgk(|t| 1.0 + a * (50.0 * t).cos(), 0.0, 3.0, QuadOptions::default()).0
    }
    assert_eq!(f::value_and_grad(0.0).0, f(0.0));
    assert_close(f::grad(0.0), 150.0_f64.sin() / 50.0);
    assert_close(f::forward(Duplicated(0.0, 1.0)).1, 150.0_f64.sin() / 50.0);
}

#[test]
fn captures_that_are_first_read_late_keep_their_positions() {
    #[autodiff]
    fn f(heights: &[f64], offset: f64) -> f64 {
        let integrand = |t: f64| {
            let height = if t < 1.0 { heights[0] } else { heights[2] };
            height + offset * t
        };
        quadgk(integrand, 0.0, 4.0, QuadOptions::default()).0
    }
    let (d_heights, d_offset) = f::grad(&[1.0, 1.0, 1.0], 1.0);
    d_heights.into_iter().zip([1.0, 0.0, 3.0]).for_each(|(actual, expected)| assert_close(actual, expected));
    assert_close(d_offset, 8.0);
}

#[test]
fn bounds_have_derivatives_and_integrals_nest() {
    #[autodiff]
    fn f(a: f64, b: f64) -> f64 {
        quadgk(|x| quadgk(|y| b * y, 0.0, x, QuadOptions::default()).0, a, b, QuadOptions::default()).0
    }
    let (da, db) = f::grad(1.0, 2.0);
    assert_close(da, -1.0);
    assert_close(db, 31.0 / 6.0);
    assert_close(f::forward(Duplicated(1.0, 1.0), Duplicated(2.0, 1.0)).1, 25.0 / 6.0);
}

#[test]
fn a_root_has_a_derivative_and_a_failure_has_none() {
    #[autodiff]
    fn f(a: f64) -> f64 {
        find_root(|x| x * x - a, 0.0, a + 10.0, RootOptions::default()).unwrap_or(a)
    }
    for (a, slope) in [(4.0, 0.25), (-1.0, 1.0)] {
        assert_close(f::grad(a), slope);
        assert_close(f::forward(Duplicated(a, 1.0)).1, slope);
    }
}

#[test]
fn a_rule_may_be_local_and_name_a_renamed_companion() {
    #[autodiff(name = twice_ad)]
    fn twice(x: f64) -> f64 {
        2.0 * x
    }

    #[rrule(twice_ad, x = Active)]
    fn wrong_on_purpose(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
        (twice(x), |seed| 7.0 * seed)
    }

    #[autodiff]
    fn area(end: f64) -> f64 {
        quadgk(twice_ad, 0.0, end, QuadOptions::default()).0
            + quadgk(|t| twice_ad(end * t), 0.0, 1.0, QuadOptions::default()).0
    }
    assert_eq!(twice_ad::grad(1.0), 7.0);
    assert_eq!(twice_ad::forward(Duplicated(1.0, 1.0)), (2.0, 7.0));
    assert_close(area::grad(3.0), 9.5);
}

#[test]
fn an_integral_of_constants_is_a_constant() {
    #[autodiff(rate = Const)]
    fn f(x: f64, rate: f64) -> f64 {
        x * quadgk(|t| rate * t, 0.0, 1.0, QuadOptions::default()).0
    }
    assert_close(f::grad(1.0, 4.0), 2.0);
    assert_close(f::forward(Duplicated(1.0, 1.0), Const(4.0)).1, 2.0);
}

#[autodiff(partials(x = x.cos()))]
fn sine<T: Float>(x: T) -> T {
    x.sin()
}

#[autodiff(opaque, weights = Const)]
fn append(list: &mut Vec<f64>, x: &f64, weights: &[f64], label: &str) -> usize {
    list.push(x * weights[0]);
    label.len()
}

#[rrule(append, list = Duplicated, x = Duplicated, weights = Const, label = Const, keep(weights, label))]
fn append_rrule(
    list: &mut Vec<f64>,
    x: &f64,
    weights: &[f64],
    label: &str,
) -> (usize, impl FnOnce(Tangent<usize>, &[f64], &str, &mut Vec<f64>, Option<&mut f64>)) {
    (append(list, x, weights, label), |_, weights, label, d_list, dx| {
        let seed = d_list.pop().expect(label);
        dx.into_iter().for_each(|dx| *dx += seed * weights[0]);
    })
}

#[test]
fn a_rule_may_grow_a_buffer_and_keep_constants() {
    #[autodiff]
    fn f(a: f64) -> f64 {
        let mut list = vec![a];
        let mut weights = [3.0];
        append(&mut list, &sine(a), &weights, "first");
        weights[0] = 5.0;
        append(&mut list, &a, &weights, "second");
        append(&mut list, &1.0, &weights, "unread");
        list[0] + list[1] + list[2]
    }
    assert_eq!(f::grad(0.0), 9.0);
    assert_eq!(sine::grad(0.0_f32), 1.0);
}

#[test]
fn the_pullback_of_a_method_may_name_a_self_that_borrows() {
    #[derive(Differentiable)]
    struct View<'a> {
        values: &'a [f64],
    }

    #[autodiff]
    impl<'a> View<'a> {
        fn first(&self) -> f64 {
            self.values[0]
        }

        #[rrule(first, self = Duplicated)]
        fn first_rrule(&self) -> (f64, impl FnOnce(f64, Option<&mut Tangent<Self>>)) {
            (self.first(), |seed, shadow| shadow.into_iter().for_each(|shadow| shadow.values[0] += 7.0 * seed))
        }
    }

    #[autodiff]
    impl View<'_> {
        fn last(&self) -> f64 {
            self.values[1]
        }

        #[rrule(last, self = Duplicated)]
        fn last_rrule(&self) -> (f64, impl FnOnce(f64, Option<&mut Tangent<Self>>)) {
            let last = self.last();
            (last, move |seed, shadow| {
                if let Some(shadow) = shadow {
                    shadow.values[1] += last * seed;
                }
            })
        }
    }

    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let view = View { values: x };
        view.first() * view.last()
    }
    assert_eq!(f::grad(&[2.0, 3.0]), [21.0, 6.0]);
    assert_eq!(f::vjp(&[2.0, 3.0]).1(1.0), [21.0, 6.0]);
}
