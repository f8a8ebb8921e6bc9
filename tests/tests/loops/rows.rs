//! Loops over iterators whose types syntax does not show.

use cotangent::prelude::*;
use std::cell::RefCell;

const POINT: [f64; 11] = [0.3, -1.2, 2.0, 0.7, 1.1, -0.4, 0.9, 1.6, -0.8, 0.5, 1.3];

#[derive(Differentiable)]
struct Signal {
    samples: Vec<f64>,
    weights: Vec<f64>,
}

#[autodiff]
fn signal(x: &[f64]) -> Signal {
    Signal { samples: x.to_vec(), weights: x.iter().map(|v| v.cos()).collect() }
}

#[test]
fn items_at_even_distances() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let s = signal(x);
        let mut total: f64 = s.samples.iter().zip(&s.weights).map(|(a, b)| a * b).sum();
        total += s.samples.iter().rev().zip(s.weights.iter().skip(2)).map(|(&a, b)| a * *b).sum::<f64>().sin();
        total *=
            s.samples.iter().step_by(3).zip(s.weights.iter().take(9).rev().step_by(2)).map(|(a, b)| a / b).sum::<f64>();
        for (pair, chunk) in s.samples.windows(2).zip(s.weights.chunks_exact(3)) {
            total += pair[0] * pair[1] * chunk[2];
        }
        for chunk in s.samples.chunks(4) {
            total += chunk[chunk.len() - 1].sin();
        }
        for a in s.samples.iter().skip(10).chain(s.weights.iter().skip(20)) {
            total *= a;
        }
        total.sin()
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn items_that_are_written() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut s = signal(x);
        for (a, b) in s.samples.iter_mut().zip(&s.weights) {
            *a = *a * b + x[0];
        }
        for (a, b) in s.weights.iter_mut().rev().step_by(2).zip(&mut s.samples) {
            *a += *b;
            *b *= a.sin();
        }
        s.samples.iter().zip(&s.weights).map(|(a, b)| (a * b).sin()).sum()
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn items_that_lead_further() {
    #[derive(Differentiable)]
    struct Table<'a> {
        rows: Vec<Vec<f64>>,
        picks: Vec<&'a f64>,
        pairs: Vec<(f64, [f64; 2])>,
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let rows = x.chunks(3).map(|row| row.to_vec()).collect();
        let pairs = x.windows(3).map(|w| (w[0], [w[1], w[2]])).collect();
        let table = Table { rows, picks: vec![&x[4], &x[1], &x[4], &x[9], &x[0]], pairs };
        let mut total = 0.0;
        for row in &table.rows {
            total += row[0] * row.iter().map(|v| v * v).sum::<f64>();
        }
        for pick in &table.picks {
            total += **pick * total.sin();
        }
        for (first, [second, third]) in &table.pairs {
            total += first * second / third;
        }
        total
    }
    assert_derivatives!(f, POINT);
}

#[derive(Differentiable)]
struct Powers {
    next: f64,
    left: usize,
}

#[autodiff]
impl Iterator for Powers {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.next = self.next.sin() + 0.5 * self.next;
        self.left = self.left.checked_sub(1)?;
        Some(self.next)
    }
}

#[test]
fn the_draws_that_end_a_loop_are_reversed_too() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut first, mut second) = (Powers { next: x[0], left: 5 }, Powers { next: x[1], left: 3 });
        let mut total = 0.0;
        for a in &mut second {
            total += a * x[2];
        }
        for (a, b) in x[..2].iter().zip(&mut first) {
            total *= a * b;
            if total > 100.0 {
                break;
            }
        }
        for (a, b) in signal(x).samples.into_iter().zip(&mut first) {
            total += a * b;
        }
        total * first.next * second.next
    }
    assert_derivatives!(f, POINT, [2.0, 30.0, 4.0]);
}

#[test]
fn a_collect_with_and_without_a_known_length() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let s = signal(x);
        let sized: Vec<f64> = s.samples.iter().zip(&s.weights).map(|(a, b)| a * b).collect();
        let chained: Vec<_> = s.samples.iter().chain(&s.weights).map(|a| vec![a * x[0], 1.0]).collect();
        let nested: Vec<f64> = s.samples.iter().flat_map(|a| s.weights.iter().map(move |b| a * b)).collect();
        let empty: Vec<f64> = s.samples.iter().skip(20).map(|a| a * a).collect();
        sized[10] * chained[21][0] + chained[3][0] * nested[17] + empty.iter().sum::<f64>()
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn scan_and_map_while_stop_at_the_first_none() {
    #[autodiff(seen = Const)]
    fn walk(x: &[f64], seen: &RefCell<Vec<usize>>) -> f64 {
        let running: Vec<f64> = x
            .iter()
            .scan(x[0], |state, v| {
                *state *= v;
                Some(state.sin())
            })
            .collect();
        let until: f64 = (0..x.len())
            .scan(0.0, |sum, i| {
                seen.borrow_mut().push(i);
                *sum += x[i] * x[i];
                (*sum < 5.0).then_some(*sum)
            })
            .sum();
        running[5] * until + x.iter().map_while(|v| if *v < 1.5 { Some(v * v) } else { None }).sum::<f64>()
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        walk(x, &RefCell::default())
    }
    assert_derivatives!(f, POINT);
    let seen = RefCell::default();
    walk::grad(&POINT, &seen);
    assert_eq!(seen.into_inner(), [0, 1, 2]);
}

#[test]
fn a_map_whose_result_is_indexed_may_be_any() {
    #[derive(Clone, Copy, Differentiable)]
    struct Pair([f64; 2]);
    #[autodiff]
    impl Pair {
        fn map(self, change: impl Fn(f64) -> f64) -> [f64; 2] {
            [change(self.0[1]), change(self.0[0])]
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (pair, picks) = (Pair([x[0], x[1]]), [4, 2, 4]);
        let [a, b] = pair.map(|v| v * x[2]);
        let pairs = picks.map(|i| Pair([x[i], a]));
        let borrowed = &pairs;
        let products = borrowed.map(|p| p.0[0] * p.0[1]);
        let lists = [vec![a], vec![b, a]].map(|list| list[0] * b);
        let made: [Pair; 2] = std::array::from_fn(|i| Pair([x[i], lists[i]]));
        products[0] * products[1] + products[2] * made[1].0[1] + made[0].0[0]
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn constant_ranges_keep_their_type() {
    const LAST: u64 = 5_000_000_003;
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut product = 1.0;
        for _ in 5_000_000_000..=LAST {
            product *= x[0];
        }
        product.sin()
    }
    assert_derivatives!(f, POINT);
}
