//! Branches, loops and the exits from them.

use cotangent::prelude::*;

#[test]
fn the_branch_that_ran_is_differentiated() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        if x > 0.0 { x * x } else { -3.0 * x }
    }
    assert_eq!([2.0, 0.0, -2.0].map(f::grad), [4.0, -3.0, -3.0]);
}

#[test]
fn match_with_a_guard() {
    #[autodiff]
    fn f(x: f64, case: u32) -> f64 {
        match case {
            0 => 7.0,
            1 if x > 1.0 => x * x,
            _ => 5.0 * x,
        }
    }
    assert_eq!([f::grad(3.0, 0), f::grad(3.0, 1), f::grad(0.5, 1)], [0.0, 6.0, 5.0]);
}

#[test]
fn while_with_an_active_condition() {
    #[autodiff]
    fn f(x: f64) -> f64 {
        let mut power = 1.0;
        while power < 10.0 {
            power *= x;
        }
        power
    }
    assert_eq!(f::value_and_grad(2.0), (16.0, 32.0));
}

#[test]
fn labelled_break_and_continue() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut total = 0.0;
        'rows: for i in 0..x.len() {
            for j in 0..x.len() {
                if j > i {
                    continue 'rows;
                }
                if total > 4.0 {
                    break 'rows;
                }
                total += x[i] * x[j];
            }
        }
        total
    }
    assert_derivatives!(f, [0.3, 0.4, 0.5], [1.5, 1.4, 0.5]);
}

#[test]
fn early_return_from_a_loop() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut product = 1.0;
        for i in 0..x.len() {
            if x[i] < 0.0 {
                return product * x[i].sin();
            }
            product *= x[i];
        }
        product
    }
    assert_derivatives!(f, [2.0, -0.5, 3.0], [2.0, 0.5, 3.0]);
}

#[test]
fn a_variable_becomes_active_in_a_later_iteration() {
    #[autodiff]
    fn f(x: f64, steps: usize) -> f64 {
        let (mut older, mut newer) = (1.0, 2.0);
        for _ in 0..steps {
            older *= newer;
            newer = x;
        }
        older
    }
    assert_eq!([0, 1, 2, 3].map(|steps| f::grad(3.0, steps)), [0.0, 0.0, 2.0, 12.0]);
}

#[test]
fn a_written_failure_with_a_question_mark_returns() {
    #[autodiff]
    fn root(x: f64) -> Result<f64, Box<dyn std::error::Error>> {
        if x < 0.0 {
            Err("negative")?;
        }
        let y: f64 = if x > 100.0 { Err(format!("{x} is large"))? } else { x };
        Ok(y.sqrt())
    }
    #[autodiff]
    fn square(x: f64) -> Option<f64> {
        if x < 0.0 {
            None?;
        }
        Some(x * x)
    }
    assert_eq!(root::forward(Duplicated(4.0, 1.0)).1, Ok(0.25));
    assert_eq!(root::vjp(4.0).1(Ok(1.0)), 0.25);
    assert_eq!(root::vjp(-1.0).0.unwrap_err().to_string(), "negative");
    assert_eq!(root::forward(Duplicated(200.0, 1.0)).0.unwrap_err().to_string(), "200 is large");
    assert_eq!(square::forward(Duplicated(3.0, 1.0)), (Some(9.0), Some(6.0)));
    assert_eq!(square::vjp(-3.0).0, None);
}
