//! Code whose types rustc settles late, or only from the plain call.

use cotangent::prelude::*;
use std::collections::BTreeMap;

#[test]
fn a_float_literal_in_an_array_of_tuples() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let ends = [("a".to_owned(), "b".to_owned(), x[0]), ("b".to_owned(), "c".to_owned(), x[1])];
        let mut balance: BTreeMap<String, f64> = BTreeMap::new();
        for (from, to, current) in &ends {
            for (node, sign) in [(from, 1.0), (to, -1.0)] {
                *balance.entry(node.clone()).or_insert(0.0) += sign * current;
            }
        }
        balance.values().map(|leaving| leaving * leaving).sum()
    }
    assert_derivatives!(f, [0.3, 0.5]);
}

#[test]
fn a_generic_call_on_constants_is_an_argument() {
    #[autodiff]
    fn square<T: Copy + std::ops::Mul<Output = T>>(a: T) -> T {
        a * a
    }
    #[autodiff]
    fn first<const N: usize>(values: [f64; N]) -> f64 {
        values[0]
    }
    #[autodiff]
    fn product(a: f64, b: f64) -> f64 {
        a * b
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        product(square(1.5_f64), x[0]) * product(first([2.0, 3.0]), x[1])
    }
    assert_derivatives!(f, [0.3, 0.5]);
}

#[test]
fn a_constant_chain_is_cut_to_an_active_count() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut total = 0.0;
        for weight in (1..4).map(f64::from).take([x[0], 1.0].into_iter().count()) {
            total += weight * x[1];
        }
        total
    }
    assert_derivatives!(f, [0.3, 0.5]);
}

#[test]
fn a_constant_collection_becomes_active_through_a_branch() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let start: [f64; 2] = [1.5, 2.5];
        let mut values = {
            let made = start[..].iter().map(|&value| value + 1.0).collect();
            if x.is_empty() { Vec::new() } else { made }
        };
        values.push(x[0]);
        values[0] * values[2]
    }
    assert_derivatives!(f, [0.3]);
}

#[test]
fn a_branch_chooses_a_function() {
    #[autodiff]
    fn cube(x: f64) -> f64 {
        x * x * x
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let first: fn(f64) -> f64 = if x[0] > 0.0 { f64::sin } else { cube };
        let second = match x.len() {
            2 => f64::exp,
            3 => |value: f64| value * value,
            _ => f64::cos,
        };
        first(x[1]) * second(x[0]) * second(0.5)
    }
    assert_derivatives!(f, [0.3, 0.5], [-0.3, 0.5, 1.0], [-0.3, 0.5, 1.0, 1.0]);
}

#[test]
fn items_are_collected_into_an_alias_of_result() {
    type Result<T> = std::result::Result<T, String>;
    #[autodiff]
    fn root(x: f64) -> Result<f64> {
        if x < 0.0 { Err("negative".to_owned()) } else { Ok(x.sqrt()) }
    }
    #[autodiff]
    fn roots(x: &[f64]) -> Result<Vec<f64>> {
        let once = x.iter().map(|&value| root(value)).collect::<Result<Vec<_>>>()?;
        let twice: Result<Vec<f64>> = once.into_iter().map(root).collect();
        twice?.iter().map(|&value| Ok(value * value)).collect()
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        roots(x).map_or(x[0], |roots| roots[0] * roots[1])
    }
    assert_derivatives!(f, [0.3, 0.5], [0.3, -0.5]);
}

#[test]
fn a_unit_struct_goes_to_a_plain_function() {
    #[derive(Clone, Copy, Differentiable)]
    struct Metric;
    #[derive(Differentiable)]
    struct Model {
        units: Metric,
        gain: f64,
    }
    fn scale(_: &Metric) -> f64 {
        2.0
    }
    impl Metric {
        fn offset(self) -> f64 {
            3.0
        }
    }
    #[autodiff]
    fn apply(units: Metric, model: &Model) -> f64 {
        (scale(&units) * model.gain + units.offset()) * scale(&model.units) * model.gain
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        apply(Metric, &Model { units: Metric, gain: x[0] })
    }
    assert_derivatives!(f, [0.3]);
}

#[test]
fn the_greater_and_the_lesser_of_two() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (_, far) = std::cmp::max_by((0, x[0]), (1, x[1]), |a, b| a.1.abs().total_cmp(&b.1.abs()));
        far * std::cmp::min_by(x[1], 0.4, f64::total_cmp)
    }
    assert_derivatives!(f, [0.3, 0.5], [-0.7, 0.2]);
}

#[test]
fn only_a_turbofish_names_a_type_or_a_count() {
    #[autodiff]
    trait Blend {
        fn of(a: f64, b: f64) -> f64;
        fn twice<const POWER: i32>(a: f64) -> f64 {
            Self::of(a, a).powi(POWER)
        }
    }
    struct Product;
    struct Half;
    #[autodiff]
    impl Blend for Product {
        fn of(a: f64, b: f64) -> f64 {
            a * b
        }
    }
    #[autodiff]
    impl Blend for Half {
        fn of(a: f64, b: f64) -> f64 {
            0.5 * Product::of(a, b)
        }
    }
    #[derive(Differentiable)]
    struct Pair(f64, f64);
    #[autodiff]
    impl Pair {
        #[autodiff(B = Const)]
        fn blended<B: Blend, const STEPS: usize>(&self) -> f64 {
            (0..STEPS).fold(self.0, |a, _| B::of(a, self.1))
        }
    }
    const STEPS: usize = 3;
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let pair = Pair(x[0], x[1]);
        pair.blended::<Half, STEPS>() + Pair::blended::<Product, 2>(&pair) + Half::twice::<3>(x[1])
    }
    assert_derivatives!(f, [0.3, 1.5]);
}

#[test]
fn a_constructor_in_a_closure_gets_its_type_from_outside() {
    #[derive(Differentiable)]
    struct Row<const N: usize>([f64; N]);
    #[autodiff]
    impl<const N: usize> Row<N> {
        fn new(value: f64) -> Self {
            Row([value; N])
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut rows = vec![(Row([1.0, 2.0]), 0)];
        rows.extend(x.iter().map(|v| (Row::new(v * v), 1)));
        rows[1].0.0[1] * rows[2].0.0[0]
    }
    assert_derivatives!(f, [0.3, 1.5]);
}

#[test]
fn casts_through_aliases() {
    type Whole = i16;
    type Wide = f64;
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let cell = (10.0 * x[0]) as Whole;
        let inferred: f64 = (x[0] * x[1]) as _;
        cell as Wide * (x[1] as Wide) + inferred
    }
    assert_derivatives!(f, [0.33, 1.5]);
}

#[test]
fn a_slices_method_on_an_array_behind_pointers() {
    #[autodiff]
    trait Spread {
        fn spread(&self) -> f64;
    }
    #[autodiff]
    impl Spread for [f64] {
        fn spread(&self) -> f64 {
            self[0] - self[1] * self[2]
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut boxed = Box::new([x[0], x[0] * x[1], x[1]]);
        boxed.swap(0, 1);
        let lent = &mut boxed;
        lent.rotate_left(1);
        let (shared, counted) = (&boxed, std::rc::Rc::new([[x[1], 2.0], [x[0], x[1]]]));
        let row = &&counted[1];
        let (head, tail) = shared.split_at(1);
        shared.spread() * row.last().unwrap() + head[0] * tail[1] + counted.as_flattened()[2] * shared.to_vec()[1]
    }
    assert_derivatives!(f, [0.3, 1.5]);
}
