//! What a macro is given before rustc has settled it: conditions, hidden lifetimes and coercions.

use crate::fixtures::{POINTS, V};
use cotangent::prelude::*;

#[test]
fn conditions_in_a_body() {
    #[autodiff]
    fn f(x: &[f64], #[cfg(any())] absent: f64) -> f64 {
        let mut y = x[0];
        #[cfg(any())]
        let y = y * absent;
        #[cfg(test)]
        {
            y *= x[1];
        }
        #[cfg(not(test))]
        return y;
        let point = V {
            #[cfg(any())]
            x: y,
            #[cfg(test)]
            x: y * x[2],
            y,
        };
        let terms = vec![
            point.x,
            #[cfg(any())]
            x[3],
            x[4],
        ];
        match terms.len() {
            #[cfg(any())]
            2 => terms[0],
            _ => terms[0] * terms[1] + point.y,
        }
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[derive(Differentiable)]
struct Window<'a> {
    values: &'a [f64],
}

#[test]
#[allow(mismatched_lifetime_syntaxes, unknown_lints)]
fn hidden_lifetimes() {
    #[autodiff]
    fn tail(x: &[f64]) -> Window {
        Window { values: &x[1..] }
    }
    #[autodiff]
    fn first(window: Window) -> &f64 {
        &window.values[0]
    }
    #[autodiff]
    fn advance(window: &mut Window, others: &[Window]) {
        window.values = &window.values[others.len()..];
    }
    #[autodiff]
    trait Reads {
        fn read(&self, window: &Window) -> f64;
    }
    #[autodiff]
    impl Reads for V {
        fn read(&self, window: &Window<'_>) -> f64 {
            self.x * window.values[1]
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut window = tail(x);
        advance(&mut window, &[tail(x)]);
        V::new(x[0], 0.0).read(&window) * first(window)
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn elements_are_coerced_to_their_written_type() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (a, short, long) = (x[0], [x[1]], x.to_vec());
        let stages: Vec<Box<dyn Fn(f64) -> f64>> = vec![Box::new(move |t| a * t), Box::new(|t| t + 1.0)];
        let rows: [&[f64]; 2] = [&short, &long];
        stages[0](stages[1](rows[0][0] * rows[1][2]))
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_consumed_iterator_ends_its_borrow() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut held = x.to_vec();
        held.drain(1..).sum::<f64>() * held[0]
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_macro_has_a_label_of_the_name_that_it_is_given() {
    macro_rules! nested {
        ($x:ident, $v:ident, $label:lifetime, $term:expr) => {
            #[autodiff]
            fn f($x: &[f64]) -> f64 {
                let mut total = 0.0;
                $label: for &$v in $x {
                    'next: for k in 0..3 {
                        total += 0.5 * $v;
                        total *= $term;
                        if k == 1 {
                            break 'next;
                        }
                    }
                }
                total
            }
        };
    }
    nested!(x, v, 'next, if v < 0.0 { continue 'next } else { v });
    assert_derivatives!(f, [0.3, -1.5, 0.7]);
}
