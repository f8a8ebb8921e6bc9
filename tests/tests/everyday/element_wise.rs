//! The passes that speed up element-wise loops, on each side of the conditions under which they are valid.

use cotangent::{check, prelude::*};
use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

/// On both sides of one and of two blocks.
const LENGTHS: [usize; 7] = [0, 1, 3, 4, 5, 9, 14];

fn point(len: usize) -> Vec<f64> {
    (0..len).map(|i| 0.3 + (1.7 * i as f64 + 0.4).sin()).collect()
}

#[autodiff]
fn stencil(x: &[f64], rate: f64, out: &mut [f64]) {
    for i in 0..out.len() {
        out[i] = x[i + 1] * x[i] + rate * (x[i + 4] - x[i + 2] * x[i + 7]);
    }
}

#[autodiff]
fn window_sum(x: &[f64], scale: f64) -> f64 {
    x.windows(3).map(|w| scale * (w[2] - w[0] * w[1]).powi(2)).sum()
}

#[test]
fn neighbours_gather_their_adjoints() {
    for len in LENGTHS {
        check!(stencil(&point(len + 7), 0.7, &mut point(len))).unwrap();
        check!(window_sum(&point(len), 0.7)).unwrap();
        let x = point(len);
        assert_eq!(window_sum::value_and_grad(&x, 0.7).0.to_bits(), window_sum(&x, 0.7).to_bits());
    }
}

/// Neither buffer is written to its end, so the loop finds all three of their tangents short.
#[autodiff]
fn from_short_tangents(x: &[f64]) -> f64 {
    let (mut a, mut b) = (vec![2.0; 6], vec![3.0; 5]);
    (a[1], b[2]) = (x[0], x[1]);
    (0..5).map(|i| a[i] * a[i + 1] * b[i]).sum()
}

#[test]
fn short_tangents_end_in_zeros() {
    assert_eq!(from_short_tangents::jacobian(&[5.0, 7.0]).as_slice(), [12.0, 4.0]);
}

#[test]
fn a_constant_slice_needs_no_shadow() {
    let (x, mut out, mut seed) = (point(16), point(9), vec![1.0; 9]);
    let ((), slope) = stencil::reverse(Const(&x), Active(0.7), Duplicated(&mut out, &mut seed), ());
    let expected: f64 = (0..9).map(|i| x[i + 4] - x[i + 2] * x[i + 7]).sum();
    assert!((slope - expected).abs() < 1e-12);
    assert_eq!(seed, [0.0; 9]);
}

#[autodiff]
fn shifted(x: &mut [f64], from: usize, to: usize, len: usize) {
    for i in 0..len {
        x[to + i] = x[from + i] * x[to + i] + 0.1;
    }
}

#[autodiff]
fn scan(x: &mut [f64]) {
    for i in 1..x.len() {
        x[i] += x[i - 1] * x[i - 1] * 0.3;
    }
}

#[autodiff]
fn by_first(x: &mut [f64]) {
    for i in 0..x.len() {
        x[i] = x[i] * x[2] + 0.1;
    }
}

#[test]
fn writes_that_overlap_keep_their_order() {
    for (from, to) in (0..7).flat_map(|gap| [(0, gap), (gap, 0)]) {
        check!(shifted(&mut point(16), from, to, 10)).unwrap();
    }
    check!(scan(&mut point(11))).unwrap();
    check!(by_first(&mut point(11))).unwrap();
}

#[autodiff]
fn eliminate(rows: &mut [Vec<f64>], i: usize, j: usize) {
    for k in 0..rows[i].len() {
        rows[i][k] = rows[i][k] * rows[j][k] + 0.2;
    }
}

#[autodiff]
fn row_times_matrix(a: &[f64], n: usize, out: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            out[j] += a[i] * a[i * n + j];
        }
    }
}

#[test]
fn rows_may_be_the_same() {
    for (i, j) in [(0, 1), (1, 1)] {
        check!(eliminate(&mut [point(9), point(10)][..], i, j)).unwrap();
    }
    check!(row_times_matrix(&point(36), 6, &mut point(6))).unwrap();
}

#[autodiff]
fn whole_and_parts(x: [f64; 9], picks: &[usize], out: &mut [f64]) {
    for i in 0..9 {
        let copy = x;
        out[i] = x[i] * copy[picks[i]] + x[picks[i]];
    }
}

#[test]
fn a_sequence_may_be_read_in_other_ways_too() {
    check!(whole_and_parts(
        std::array::from_fn::<f64, 9, _>(|i| 0.2 * i as f64),
        &[3, 3, 0, 8, 1, 4, 4, 7, 2],
        &mut point(9)
    ))
    .unwrap();
}

/// Indexed from its end, so that positions do not tell where its elements are.
#[derive(Clone, Differentiable)]
struct Backwards(Vec<f64>);

#[autodiff]
impl Index<usize> for Backwards {
    type Output = f64;

    fn index(&self, i: usize) -> &f64 {
        &self.0[self.0.len() - 1 - i]
    }
}

#[autodiff]
impl IndexMut<usize> for Backwards {
    fn index_mut(&mut self, i: usize) -> &mut f64 {
        let last = self.0.len() - 1;
        &mut self.0[last - i]
    }
}

#[derive(Clone, Differentiable)]
struct Layer {
    weights: Vec<f64>,
    biases: [f64; 9],
    queue: VecDeque<f64>,
    backwards: Backwards,
    gain: f64,
    width: usize,
    #[activity(Const)]
    mask: Vec<f64>,
}

#[autodiff]
impl Layer {
    fn apply(&self, x: &[f64], out: &mut [f64]) {
        for row in 0..2 {
            for i in 0..x.len() {
                out[i] += self.gain * self.weights[row * self.width + i] * x[i] + self.biases[i] * self.mask[i];
            }
        }
    }

    fn mix(&self, x: &[f64], out: &mut [f64]) {
        for i in 0..x.len() {
            out[i] = self.queue[i] * x[i] + self.backwards[i] * out[i];
        }
    }

    fn step(&mut self, h: f64) {
        for i in 0..self.width {
            self.weights[i] += self.biases[i] * h;
            self.biases[i] *= self.weights[i];
        }
        for i in 0..self.width {
            self.backwards[i] *= self.weights[i];
        }
    }
}

#[autodiff]
fn through_fields(layer: &mut Layer, x: &[f64], out: &mut [f64]) {
    layer.apply(x, out);
    layer.step(x[0]);
    layer.mix(x, out);
}

#[autodiff]
fn through_shared_fields(layer: &Layer, x: &[f64]) -> f64 {
    let mut out = vec![0.0; x.len()];
    layer.apply(x, &mut out);
    layer.mix(x, &mut out);
    out.iter().map(|v| v * v).sum()
}

#[test]
fn fields_of_any_layout() {
    let layer = || Layer {
        weights: point(18),
        biases: std::array::from_fn(|i| 0.1 * i as f64),
        queue: point(9).into(),
        backwards: Backwards(point(10)),
        gain: 0.8,
        width: 9,
        mask: point(9),
    };
    check!(through_fields(&mut layer(), &point(9), &mut point(9))).unwrap();
    check!(through_shared_fields(&layer(), &point(9))).unwrap();
}

struct Data {
    step: f64,
    weights: Vec<f64>,
}

#[autodiff(data = Const)]
fn with_unseen_types(x: &[f64], data: &Data) -> f64 {
    let mut y = data.weights.clone();
    let mut partly = vec![0.0; x.len()];
    partly[1] = x[0];
    for round in 0..3 {
        let h = data.step / f64::from(round + 1);
        for i in 0..x.len() {
            y[i] += h / 6.0 * (x[i] * x[i] + partly[i]);
            y[i] *= data.step;
            y[i] /= h;
        }
        for (y, weight) in partly.iter_mut().zip(&data.weights) {
            *y = *y * weight + x[0];
        }
    }
    y.iter().map(|y| y * y).sum()
}

#[test]
fn constants_of_unseen_types_are_those_of_their_own_loop() {
    check!(with_unseen_types(&point(9), &Data { step: 0.4, weights: point(10) })).unwrap();
}

#[autodiff]
fn read_again(x: &mut [f64], i: usize, j: usize) -> f64 {
    let before = x[i] * x[i];
    x[j] = before.sin();
    let between = x[i] * before;
    x[j] += 1.0;
    between * x[i] + before.cos()
}

#[test]
fn a_load_is_not_reused_across_a_write() {
    check!(read_again(&mut point(2), 0, 0)).unwrap();
    check!(read_again(&mut point(2), 0, 1)).unwrap();
}

#[autodiff]
fn largest(start: f64, x: &[f64]) -> f64 {
    x.iter().copied().fold(start, f64::max)
}

#[autodiff]
fn smallest_size(start: f64, x: &[f64]) -> f64 {
    let mut least = start;
    for v in x {
        least = v.abs().min(least);
    }
    least
}

#[autodiff]
fn rising_bar(start: f64, x: &[f64]) -> f64 {
    let mut bar = start;
    for &v in x {
        bar = bar.max(v);
        bar += 1.0;
    }
    bar
}

/// Every list of up to five of a few values, so that each pattern of ties occurs.
fn contests() -> impl Iterator<Item = Vec<f64>> {
    let values = [1.0, 2.0, -2.0, f64::NAN];
    (1..=5).flat_map(move |len| {
        (0..1 << (2 * len)).map(move |code| (0..len).map(|i| values[code >> (2 * i) & 3]).collect())
    })
}

#[test]
fn extremes_share_ties_as_forward_mode_does() {
    macro_rules! compare {
        ($($f:ident),*) => {$(
            for values in contests() {
                let (start, x) = (values[0], &values[1..]);
                let (first, rest) = $f::grad(start, x);
                for (input, slope) in std::iter::once(first).chain(rest).enumerate() {
                    let unit: Vec<f64> = (0..values.len()).map(|i| f64::from(u8::from(i == input))).collect();
                    let expected = $f::forward(Duplicated(start, unit[0]), Duplicated(x, &unit[1..])).1;
                    assert!(slope == expected || values[input].is_nan(), "{} at {values:?}: {slope} for {input}", stringify!($f));
                }
            }
        )*};
    }
    compare!(largest, smallest_size, rising_bar);
    assert_eq!(largest::grad(2.0, &[1.0, 2.0, 2.0]), (0.25, vec![0.0, 0.25, 0.5]));
}

#[test]
fn a_nan_seed_reaches_every_candidate() {
    let mut shadow = [0.0; 3];
    let (_, first) = largest::reverse(Active(0.0), Duplicated(&[1.0, 3.0, 2.0], &mut shadow), f64::NAN);
    assert!(first.is_nan() && shadow.iter().all(|slope| slope.is_nan()));
}

#[autodiff]
fn squares<T: num_traits::Float>(x: &[T], out: &mut [T]) {
    for (out, &x) in out.iter_mut().zip(x) {
        *out = x * x;
    }
}

#[test]
fn blocks_serve_either_width_of_float() {
    let (x, mut out, mut seed, mut shadow) = ([3.0_f32; 9], [0.0; 9], [1.0; 9], [0.5; 9]);
    squares::reverse(Duplicated(&x, &mut shadow), Duplicated(&mut out, &mut seed), ());
    assert_eq!((out, seed, shadow), ([9.0; 9], [0.0; 9], [6.5; 9]));
}
