//! Arrays that a closure fills, and consumers whose type is not written.

use crate::weigh;
use cotangent::prelude::*;
use std::array;
use std::collections::{BTreeSet, VecDeque};

#[autodiff]
fn advance<const N: usize>(y: &[f64; N], h: f64) -> [f64; N] {
    std::array::from_fn(|i| y[i] + h * y[N - 1 - i].sin())
}

#[autodiff]
fn written_arrays(x: &[f64]) -> f64 {
    let start: [f64; 3] = core::array::from_fn(|i| x[i] * x[i + 1]);
    let grid: [[f64; 2]; 3] = std::array::from_fn(|i| std::array::from_fn(|j| start[i] * x[j]));
    let scaled: [f64; 3] = start.map(|v| v * x[4]);
    let norms: [f64; 3] = grid.map(|row| row.iter().map(|v| v * v).sum());
    let fixed: [f64; 2] = std::array::from_fn(|i| (i + x.len()) as f64);
    weigh(&advance(&scaled, x[0])) + weigh(&norms) * fixed[1]
}

#[autodiff]
fn unwritten_arrays(x: &[f64]) -> f64 {
    let mut running = x[4];
    let sums = std::array::from_fn::<_, 4, _>(|i| {
        running *= x[i];
        running
    });
    let rows = [x[0], x[1]].map(|v| vec![v, v * x[2]]);
    let ends = rows.map(|row| row[0] * row[1]).map(f64::sin);
    let [a, b] = array::from_fn(|i| &x[i + 2]);
    let [low, high] = array::from_fn(|i| usize::from(x[i] > 1.0));
    let grid: [[_; 2]; 2] = array::from_fn(|i| array::from_fn(|j| x[i] * x[j + 2]));
    weigh(&advance(&array::from_fn::<_, 2, _>(|i| sums[i] * sums[i + 2]), a * b))
        + weigh(&ends) * x[low + 2 * high]
        + weigh(&grid[1])
}

#[derive(Differentiable)]
struct Squares(f64);

#[autodiff]
impl std::iter::Sum<f64> for Squares {
    fn sum<I: Iterator<Item = f64>>(items: I) -> Self {
        Squares(items.take(3).fold(0.0, |total, item| total + item * item))
    }
}

#[derive(Differentiable)]
struct Summary {
    total: f64,
    product: f64,
    squares: Squares,
    roots: Option<f64>,
    large: usize,
    values: Vec<f64>,
    rows: Vec<Vec<f64>>,
    queue: VecDeque<f64>,
    indices: Vec<f64>,
    #[activity(Const)]
    bins: BTreeSet<i64>,
}

#[autodiff]
fn unwritten_consumers(x: &[f64]) -> f64 {
    let mut drawn = 0.0;
    let summary = Summary {
        total: (0..x.len()).map(|i| x[i] * x[4 - i]).sum(),
        product: x.iter().zip(&x[1..]).map(|(a, b)| a + b).product(),
        squares: x.iter().inspect(|v| drawn += **v).map(|v| v.sin()).sum(),
        roots: x[..2].iter().map(|&v| (v > 0.0).then(|| v.sqrt())).sum(),
        large: x.iter().map(|&v| usize::from(v > 1.0)).sum(),
        values: (0..2).flat_map(|i| x.iter().map(move |v| v * x[i])).collect(),
        rows: x.windows(2).map(|pair| pair.iter().map(|v| v * pair[0]).collect::<Vec<_>>()).collect(),
        queue: x.iter().map(|v| v * v).collect(),
        indices: (0..x.len()).map(|i| i as f64).collect(),
        bins: constant(x.iter().map(|v| v.floor() as i64).collect()),
    };
    let bins = count(x.iter().map(|v| v.floor() as i64).collect());
    let Summary { total, product, squares, roots, large, values, rows, queue, indices, bins: fixed } = summary;
    total * product + squares.0 * drawn + roots.unwrap() * x[large] * x[bins] + weigh(&values) + weigh(&rows[2])
        - queue[3] * indices[count(fixed) - 2]
}

#[autodiff(bins = Const)]
fn count(bins: BTreeSet<i64>) -> usize {
    bins.len()
}

#[autodiff]
fn constants_are_collected(x: &[f64]) -> f64 {
    let steps: Vec<f64> = (0..x.len()).map(|i| i as f64).collect();
    steps[2] * x[0] * x[1]
}

mod own {
    use cotangent::prelude::*;

    mod array {
        #[cotangent::autodiff]
        pub fn from_fn(make: impl Fn(usize) -> f64) -> [f64; 2] {
            [make(1), make(3)]
        }
    }

    #[autodiff]
    pub fn own_from_fn(x: &[f64]) -> f64 {
        let pair: [f64; 2] = array::from_fn(|i| x[i] * x[0]);
        crate::weigh(&pair)
    }
}

use own::own_from_fn;

#[autodiff]
fn same<T>(value: T) -> T {
    value
}

#[autodiff]
fn items_that_borrow(x: &[f64]) -> f64 {
    let (mut a, mut b) = (x[0], x[1]);
    let places = [&mut a, &mut b];
    let old = places.map(|place| std::mem::replace(place, x[2] * x[3]));
    a * b * old[1] * same::<f64>((0..2).map(|i| &x[i]).sum()) * same::<Vec<&f64>>((0..2).map(|i| &x[i]).collect())[1]
}

#[autodiff]
fn moves_in_both_branches(x: &[f64]) -> f64 {
    let (items, weights) = (x.to_vec(), x.to_vec());
    same::<f64>(items.into_iter().map(move |item| item * weights[0]).sum())
}

#[autodiff]
fn in_a_checkpointed_loop(x: &[f64]) -> f64 {
    let mut y = [x[0], x[1]];
    #[checkpoint]
    for _ in 0..5 {
        let next = std::array::from_fn(|i| (y[i] * y[1 - i]).sin() + x[2]);
        y = next;
    }
    y[0] * y[1]
}

#[autodiff]
fn single(x: &[f32]) -> f32 {
    [x[0], x[1]].map(|v| v * v)[1] * same::<f32>(x.iter().map(|v| v * v).sum())
}

#[test]
fn single_precision_takes_the_call_as_written() {
    assert_eq!(single::value_and_grad(&[1.0, 2.0]), (20.0, vec![8.0, 36.0]));
}

checked!(
    written_arrays unwritten_arrays unwritten_consumers constants_are_collected own_from_fn items_that_borrow
    moves_in_both_branches in_a_checkpointed_loop
);
