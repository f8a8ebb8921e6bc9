//! The user's own macros, and those by which error libraries return early.

use cotangent::prelude::*;

#[autodiff]
macro_rules! polynomial {
    ($x:expr;) => { 0.0 };
    ($x:expr; $first:expr $(, $rest:expr)* $(,)?) => {{
        let x = $x;
        $first + x * polynomial!(x; $($rest),*)
    }};
}

#[derive(Differentiable)]
struct Point {
    x: f64,
    y: f64,
}

#[autodiff]
fn with_macros(x: &[f64]) -> f64 {
    let mut total = 0.0;
    macro_rules! update {
        ($operator:tt $($term:expr),+) => { $(total $operator 2.0 * $term;)+ };
    }
    macro_rules! point {
        ($name:ident = $value:expr) => {
            let x = $value;
            let $name = Point { x, y: x.sin() };
        };
    }
    update!(+= x[0] + 1.0, polynomial!(x[0] - x[1]; 1.0, x[1], x[0],));
    point!(p = x[1] * x[0]);
    update!(*= p.x - p.y);
    total + vec![polynomial!(x[1]; x[0], 3.0)][0]
}

#[test]
fn macros_keep_their_grouping_and_their_variables() {
    assert_derivatives!(with_macros, [0.7, -0.4]);
}

#[autodiff]
mod inside {
    macro_rules! square {
        ($value:expr) => {
            $value * $value
        };
    }

    pub fn distance(x: &[f64]) -> f64 {
        square!(x[0] - x[1])
    }
}

#[test]
fn a_macro_in_an_annotated_module_needs_no_attribute() {
    assert_eq!(inside::distance::grad(&[3.0, 1.0]), [4.0, -4.0]);
}

macro_rules! bail {
    ($($text:tt)*) => { return Err(format!($($text)*)) };
}

macro_rules! ensure {
    ($holds:expr, $($text:tt)*) => { if !$holds { bail!($($text)*); } };
}

trait Context<T> {
    fn context(self, text: &str) -> Result<T, String>;
}

impl<T> Context<T> for Option<T> {
    fn context(self, text: &str) -> Result<T, String> {
        self.ok_or(text.to_owned())
    }
}

#[autodiff]
fn log_ratio(x: &[f64]) -> Result<f64, String> {
    let first = *x.first().context("empty")?;
    ensure!(first > 0.0, "{} is not positive", first);
    if x.len() > 2 {
        bail!("too long after {first}");
    }
    x.get(1).map(|second| first.ln() / second).context("short")
}

#[autodiff]
fn checked(x: &[f64]) -> f64 {
    log_ratio(x).unwrap()
}

#[test]
fn errors_come_out_of_a_derivative() {
    assert_derivatives!(checked, [0.7, -0.4]);
    for x in [&[][..], &[-1.0], &[1.0], &[1.0; 3]] {
        assert_eq!(log_ratio::forward(Duplicated(x, x)).0, Err(log_ratio(x).unwrap_err()));
    }
}
