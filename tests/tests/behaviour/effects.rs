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
