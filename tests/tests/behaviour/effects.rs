//! Effects run once, in their original order.

use cotangent::prelude::*;
use std::cell::{Cell, RefCell};

fn draw(counter: &Cell<f64>) -> f64 {
    counter.set(counter.get() + 1.0);
    counter.get()
}

#[test]
fn a_call_on_constants_is_not_repeated() {
    #[autodiff(counter = Const)]
    fn f(x: &[f64], counter: &Cell<f64>) -> f64 {
        let mut product = 1.0;
        for i in 0..x.len() {
            product *= x[i] * draw(counter);
        }
        product
    }
    let counter = Cell::new(0.0);
    assert_eq!(f::grad(&[3.0, 5.0], &counter), [10.0, 6.0]);
    assert_eq!(counter.replace(0.0), 2.0);
    assert_eq!(f::forward(Duplicated(&[3.0, 5.0], &[1.0, 0.0]), Const(&counter)), (30.0, 10.0));
    assert_eq!(counter.get(), 2.0);
}

#[test]
fn effects_keep_their_order_across_calls() {
    #[autodiff(log = Const)]
    fn square(x: f64, id: usize, log: &RefCell<Vec<usize>>) -> f64 {
        log.borrow_mut().push(id);
        x * x
    }
    #[autodiff(log = Const)]
    fn f(x: f64, log: &RefCell<Vec<usize>>) -> f64 {
        square(square(x, 1, log), 2, log) + square(x, 3, log)
    }
    let log = RefCell::new(Vec::new());
    assert_eq!(f::grad(2.0, &log), 36.0);
    assert_eq!(log.take(), [1, 2, 3]);
}

#[test]
fn constant_runs_its_argument_once_and_cuts_its_derivative() {
    #[autodiff(counter = Const)]
    fn f(x: f64, counter: &Cell<f64>) -> f64 {
        x * constant(x * draw(counter))
    }
    let counter = Cell::new(0.0);
    assert_eq!(f::value_and_grad(3.0, &counter), (9.0, 3.0));
    assert_eq!(counter.get(), 1.0);
}

/// Its value tells how many draws came before it.
#[autodiff(counter = Const)]
fn scaled(x: f64, counter: &Cell<f64>) -> f64 {
    x * draw(counter)
}

fn draws(counter: &Cell<f64>) -> impl Iterator<Item = f64> {
    (0..9).map(|_| draw(counter))
}

fn endless_draws(counter: &Cell<f64>) -> impl Iterator<Item = f64> {
    std::iter::repeat_with(|| draw(counter))
}

/// Compares each chain with std's own, by a result that depends on the number and order of the draws.
macro_rules! as_in_std {
    (|$x:ident, $y:ident, $c:ident| $($name:ident: $chain:expr;)*) => {$(
        #[test]
        #[allow(clippy::all)]
        fn $name() {
            #[autodiff]
            fn f($x: &[f64]) -> f64 {
                let ($y, counter) = (&$x[1..3], Cell::new(0.0));
                let $c = &counter;
                let total: f64 = $chain;
                total * draw($c) + $y[0]
            }
            assert_derivatives!(f, [0.3, 1.7, -0.4, 2.2, 0.9], [0.3, 1.7, -0.4]);
        }
    )*};
}

as_in_std! { |x, y, c|
    zip_of_slices: x.iter().map(|v| scaled(*v, c)).zip(y).map(|(a, b)| a * b).sum();
    zip_of_a_plain_range: {
        let (noise, mut sum) = ((0..9).map(|_| draw(c)), 0.0);
        for (a, b) in noise.zip(y) {
            sum += a * b;
        }
        sum
    };
    zip_of_known_lengths_folded: std::iter::repeat_with(|| draw(c)).zip(y).map(|(a, b)| a * b).sum();
    zip_of_known_lengths_stepped: {
        let mut sum = 0.0;
        for (a, b) in x.iter().rev().map(|v| scaled(*v, c)).zip(y) {
            sum += a * b;
        }
        sum
    };
    zip_of_known_lengths_collected: x.iter().map(|v| scaled(*v, c)).zip(1..=2).map(|(a, _)| a).collect::<Vec<_>>()[1];
    zip_of_known_lengths_filtered:
        x.iter().map(|v| scaled(*v, c)).zip(1..=2).filter(|_| true).map(|(a, _)| a).collect::<Vec<_>>()[1];
    zip_of_an_unknown_length: x.iter().filter(|_| true).map(|v| scaled(*v, c)).zip(y).fold(0.0, |s, (a, b)| s + a * b);
    zip_of_an_unseen_type: draws(c).zip(y).map(|(a, b)| a * b).sum::<f64>()
        + endless_draws(c).zip(y).map(|(a, b)| a * b).sum::<f64>()
        + endless_draws(c).zip(y).take(5).map(|(a, b)| a * b).sum::<f64>();
    take_then_rev: x.iter().map(|v| scaled(*v, c)).take(3).rev().fold(0.0, |s, a| 2.0 * s + a);
    take_none_then_rev: x.iter().map(|v| scaled(*v, c)).take(0).rev().sum::<f64>() + x[0];
    zip_then_rev: x.iter().map(|v| scaled(*v, c)).zip(y).rev().fold(0.0, |s, (a, b)| 2.0 * s + a * b);
    zip_of_known_lengths_then_rev:
        x.iter().rev().map(|v| scaled(*v, c)).zip(y).rev().fold(0.0, |s, (a, b)| 2.0 * s + a * b);
    zip_of_two_closures_then_rev:
        y.iter().map(|v| scaled(*v, c)).zip(x.iter().map(|v| scaled(*v, c))).rev().fold(0.0, |s, (a, b)| s * a + b);
    moved_items_then_rev: x.to_vec().into_iter().map(|v| (v, 1)).collect::<Vec<_>>()
        .into_iter().map(|(v, _)| scaled(v, c)).rev().fold(0.0, |s, a| 2.0 * s + a);
}

#[test]
fn a_closure_under_zip_runs_as_it_does_in_std() {
    #[autodiff(data = Const)]
    fn weighted(x: &[f64], data: impl Iterator<Item = f64>) -> f64 {
        let mut count = 0.0;
        let counted = x.iter().map(|v| {
            count += 1.0;
            v * count
        });
        counted.zip(data).map(|(v, d)| v * d).sum::<f64>() / count
    }

    #[autodiff]
    fn backwards(x: &[f64]) -> f64 {
        let mut count = 0.0;
        let counts = (0..x.len()).map(|_| {
            count += 1.0;
            count
        });
        counts.zip(x).rev().map(|(count, v)| count * v).sum()
    }

    #[autodiff]
    fn both(x: &[f64], length: usize) -> f64 {
        weighted(x, std::iter::repeat_n(1.0, length))
    }
    for length in 1..5 {
        let (x, data) = ([2.0, 3.0, 5.0], || std::iter::repeat_n(1.0, length));
        assert_eq!(both::value_and_grad(&x, length).0, weighted(&x, data()));
    }
    assert_eq!(backwards::value_and_grad(&[2.0, 3.0, 5.0]), (backwards(&[2.0, 3.0, 5.0]), vec![3.0, 2.0, 1.0]));
}

#[test]
fn a_returned_iterator_is_lazy() {
    #[autodiff]
    fn powers(x: f64) -> impl Iterator<Item = f64> {
        (0..).map(move |n| x.powi(n))
    }

    #[autodiff]
    fn series(x: f64) -> f64 {
        powers(x).take(3).sum()
    }
    assert_eq!(series::value_and_grad(2.0), (7.0, 5.0));
}

#[test]
fn what_a_comparator_stores_keeps_its_derivative() {
    #[autodiff]
    fn last_compared(x: &[f64]) -> f64 {
        let (mut sorted, mut last) = (x.to_vec(), 0.0);
        sorted.sort_by(|a, b| {
            last = *a;
            a.total_cmp(b)
        });
        last
    }
    let x = [2.0, 3.0, 1.0];
    assert_eq!(last_compared::grad(&x), x.map(|v| f64::from(v == last_compared(&x))));
}

#[test]
fn what_a_call_in_a_condition_stores_keeps_its_derivative() {
    mod plain {
        pub fn record() {}
    }

    #[derive(Differentiable)]
    struct Probe {
        last: f64,
    }

    macro_rules! recorder {
        ($name:ident) => {
            #[autodiff]
            impl Probe {
                fn $name(&mut self, value: f64) -> bool {
                    self.last = value;
                    true
                }
            }
        };
    }
    recorder!(sample);

    #[autodiff]
    fn probed(x: f64) -> f64 {
        let mut probe = Box::new(Probe { last: 0.0 });
        if probe.sample(x) { probe.last } else { 0.0 }
    }

    macro_rules! pusher {
        ($name:ident) => {
            #[autodiff]
            fn $name(log: &mut Vec<f64>, value: f64) -> bool {
                log.push(value);
                true
            }
        };
    }
    pusher!(record);

    #[autodiff]
    fn logged(x: f64) -> f64 {
        let mut log = Vec::new();
        if record(&mut log, x) { log[0] } else { 0.0 }
    }
    plain::record();
    assert_eq!((probed::grad(2.0), logged::grad(2.0)), (1.0, 1.0));
}

thread_local! {
    static EVENTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

fn note(event: usize) {
    EVENTS.with_borrow_mut(|events| events.push(event));
}

#[test]
fn arguments_are_dropped_last_first() {
    #[derive(Differentiable)]
    struct Sample(usize, f64);
    impl Drop for Sample {
        fn drop(&mut self) {
            note(self.0);
        }
    }
    #[autodiff]
    fn level(first: Sample, _: Sample, (third, _): (Sample, Sample), last: Sample) -> f64 {
        first.1 * third.1 + last.1
    }
    #[autodiff]
    fn f(x: f64) -> f64 {
        level(Sample(1, x), Sample(2, x), (Sample(3, x), Sample(4, x)), Sample(5, x))
    }
    assert_eq!((f(3.0), EVENTS.take()), (12.0, vec![5, 3, 4, 2, 1]));
    assert_eq!((f::grad(3.0), EVENTS.take()), (7.0, vec![5, 3, 4, 2, 1]));
}

#[test]
fn an_index_that_logs_does_so_once() {
    #[derive(Differentiable)]
    struct Table(Vec<f64>);
    #[autodiff]
    impl std::ops::Index<usize> for Table {
        type Output = f64;

        fn index(&self, at: usize) -> &f64 {
            note(at);
            &self.0[at]
        }
    }
    #[autodiff]
    fn f(x: f64) -> f64 {
        let table = Table(vec![x, 2.0 * x]);
        table[1] * table[0]
    }
    assert_eq!((f::grad(3.0), EVENTS.take()), (12.0, vec![1, 0]));
}

#[test]
fn a_zip_that_owns_a_side_draws_no_spare_item() {
    #[autodiff]
    fn weighted(x: &[f64]) -> f64 {
        let mut count = 0.0;
        let pairs = x.iter().inspect(|_| count += 1.0).zip(vec![x[0], 2.0]);
        pairs.map(|(a, b)| a * b).sum::<f64>() / count
    }
    assert_derivatives!(weighted, [3.0], [3.0, 5.0], [3.0, 5.0, 7.0]);
}

#[test]
fn the_temporaries_of_a_tuple_last_to_the_end_of_its_let() {
    struct Reset<'a>(&'a Cell<f64>);
    impl Drop for Reset<'_> {
        fn drop(&mut self) {
            self.0.set(0.0);
        }
    }
    fn guarded(guard: &Reset) -> f64 {
        draw(guard.0)
    }
    #[autodiff(counter = Const)]
    fn f(x: f64, counter: &Cell<f64>) -> f64 {
        let (first, second) = (x * guarded(&Reset(counter)), draw(counter));
        first * second + draw(counter)
    }
    assert_eq!(f::value_and_grad(5.0, &Cell::new(0.0)), (11.0, 2.0));
}
