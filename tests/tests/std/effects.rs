//! Std's adaptors draw as many items in a derivative as they do in the plain function.

use cotangent::prelude::*;
use std::cell::Cell;

thread_local!(static DRAWS: Cell<u32> = const { Cell::new(0) });

/// How many times it was called before.
fn draw() -> f64 {
    f64::from(DRAWS.replace(DRAWS.get() + 1))
}

/// Defines functions whose results show how often they have called [`draw`], and checks them.
macro_rules! counted {
    ($($name:ident |$x:ident| $body:block)*) => {
        $(#[autodiff]
        fn $name($x: &[f64]) -> f64 {
            DRAWS.set(0);
            let result: f64 = $body;
            result * draw()
        })*

        checked!($($name)*);
    };
}

#[autodiff]
fn dot(first: impl Iterator<Item = f64>, second: impl Iterator<Item = f64>) -> f64 {
    first.zip(second).map(|(a, b)| a * b).sum()
}

#[autodiff]
fn triple(x: &[f64], middle: impl Iterator<Item = f64>) -> f64 {
    x.iter().zip(middle).zip(&x[..2]).map(|((a, b), c)| a * b * c).sum()
}

counted! {
    owned_second |x| { x.iter().map(|v| v + draw()).zip(vec![x[0], x[3]]).map(|(a, b)| a * b).sum::<f64>() }
    owned_first |x| { dot(x.to_vec().into_iter().map(|v| v + draw()), [x[1], x[2]].into_iter()) }
    owned_rows |x| {
        let rows = vec![vec![x[0]], vec![x[1], x[2]]];
        x.iter().map(|v| v + draw()).zip(rows).fold(0.0, |total, (a, row)| total + a * row[0])
    }
    owned_backwards |x| {
        let mut pairs = x.to_vec().into_iter().map(|v| v + draw()).zip([x[1], x[2], x[3]]).map(|(a, b)| a * b);
        let last = pairs.next_back().unwrap();
        last * pairs.nth(1).unwrap()
    }
    owned_and_skipped |x| {
        let mut rows = vec![vec![x[0]], vec![x[1], x[2]], vec![x[3]]].into_iter().skip(1);
        let first = rows.next().unwrap();
        first[1] * rows.last().unwrap()[0] * draw().cos()
    }
    borrowed_slice |x| {
        let mut short = x[..2].iter().copied();
        dot(x.iter().map(|v| v + draw()), short.by_ref())
    }
    borrowed_owner |x| {
        let mut owned = x.to_vec().into_iter();
        let head = dot(x.iter().map(|v| v + draw()), owned.by_ref().take(2));
        let tail = owned.by_ref().rev().take(1).sum::<f64>();
        head * tail * owned.next().unwrap()
    }
    flattened_arrays |x| { dot(x.iter().map(|v| v + draw()), x[..2].iter().flat_map(|&v| [v, v * v])) }
    flattened_rows |x| { dot(x.iter().map(|v| v + draw()), [[x[0], x[1]]].iter().flatten().copied()) }
    flattened_vecs |x| { dot(x.iter().map(|v| v + draw()), x[..2].iter().flat_map(|&v| vec![v, v * v])) }
    chained_option |x| { dot(x.iter().map(|v| v + draw()), x[..2].iter().copied().chain(Some(x[4]))) }
    inspected |x| { x.iter().inspect(|_| _ = draw()).zip(vec![x[0], 2.0]).map(|(a, b)| a * b).sum::<f64>() }
    between_two |x| { triple(x, x.iter().map(|v| v + draw())) }
    statement_macro |x| { x.iter().map(|v| { assert!(draw() >= 0.0); v }).zip(&x[..2]).map(|(a, b)| a * b).sum() }
    peeking_second |x| { dot(x.iter().map(|v| v + draw()), x[..2].iter().copied().peekable()) }
    peeking_first |x| { x.iter().map(|v| v + draw()).peekable().zip(&x[..2]).map(|(a, b)| a * b).sum() }
    peeking_untrusted |x| { dot(x.iter().map(|v| v + draw()), x[..2].iter().copied().filter(|_| true).peekable()) }
    peeking_reversed |x| { dot(x.iter().map(|v| v + draw()), x[..2].iter().copied().peekable().rev()) }
    peeking_borrowed |x| {
        let mut ahead = x[..2].iter().copied().peekable();
        let first = *ahead.peek().unwrap();
        first * dot(x.iter().map(|v| v + draw()), ahead.by_ref())
    }
    peeking_boxed |x| {
        let boxed: Box<dyn Iterator<Item = f64>> = Box::new(x[..2].iter().copied().peekable());
        dot(x.iter().map(|v| v + draw()), boxed)
    }
    spliced |x| {
        let mut values = x.to_vec();
        values.splice(1..2, x.iter().map(|v| v * draw()));
        let removed = values.splice(..2, [x[0]]);
        dot(x.iter().map(|v| v + draw()), removed) * crate::weigh(&values)
    }
}
