//! Iterators that are kept in variables, which the compiler does not fuse.

use crate::weigh;
use cotangent::prelude::*;

#[derive(Clone, Differentiable)]
struct Geometric {
    term: f64,
    ratio: f64,
}

#[autodiff]
impl Iterator for Geometric {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.term *= self.ratio;
        Some(self.term)
    }
}

#[autodiff]
fn drain(items: impl Iterator<Item = f64>) -> f64 {
    let mut level = 1.0;
    for item in items {
        level = 0.5 * level + item.sin();
    }
    level
}

#[autodiff]
fn middle(items: impl DoubleEndedIterator<Item = f64>) -> f64 {
    let rest = items.rev().skip(1);
    drain(rest.map(|v| v * v))
}

struct Reading {
    weight: f64,
}

fn count(calls: &std::cell::Cell<u32>) -> f64 {
    calls.set(calls.get() + 1);
    f64::from(calls.get())
}

#[autodiff]
fn located(x: &[f64]) -> f64 {
    let mut items = x.iter().zip(x[1..].iter().rev()).enumerate().skip(1);
    let (_, (a, b)) = items.next_back().unwrap();
    let mut total = a * b;
    for (i, (a, b)) in items {
        total += a * b.powi(i as i32);
    }
    total + x.iter().nth(2).unwrap() * x.iter().last().unwrap() + x.chunks_exact(2).remainder()[0]
}

#[autodiff]
fn closures(x: &[f64]) -> f64 {
    let items = x.iter().map(|v| v * x[0]).filter(|v| *v > 0.0).filter_map(|v| (v < 1.2).then_some(v.exp()));
    drain(items)
}

#[autodiff]
fn prefixes(x: &[f64]) -> f64 {
    let a = x.iter().copied().take_while(|v| *v > 0.0);
    let b = x.iter().cloned().skip_while(|v| *v > 0.0).step_by(2);
    let c = x.iter().map_while(|v| (*v > 0.0).then(|| v * v));
    drain(a) * drain(b) * drain(c)
}

#[autodiff]
fn zips_and_chains(x: &[f64]) -> f64 {
    let squares = x.iter().map(|v| v * v);
    let pairs = squares.clone().zip(squares.rev().chain([1.0, 2.0])).enumerate();
    drain(pairs.map(|(i, (a, b))| a * b + i as f64))
}

#[autodiff]
fn constant_sides(x: &[f64]) -> f64 {
    let weights = [0.5, 1.5, 2.5];
    let pairs = x.iter().zip(&weights);
    let owned = weights.into_iter().zip(x.iter().map(|v| v.exp()));
    drain(pairs.map(|(v, w)| v * w)) * drain(owned.map(|(w, v)| v * w))
}

#[autodiff]
fn constants_without_a_derive(x: &[f64]) -> f64 {
    let readings = [Reading { weight: 2.0 }, Reading { weight: -3.0 }];
    let kept = readings.iter().filter(|reading| reading.weight > x[0]);
    let mut total = drain(kept.map(|reading| reading.weight * x[1]));
    let pairs = x.iter().zip(&readings);
    for (v, reading) in pairs {
        total += v * v * reading.weight;
    }
    total
}

#[autodiff]
fn owned_items(x: &[f64]) -> f64 {
    let rows = vec![x[..2].to_vec(), x[2..].to_vec(), vec![1.0]];
    let mut items = x.to_vec().into_iter();
    let ends = items.next_back().unwrap() * items.nth(1).unwrap();
    ends * drain(items.rev()) + drain(rows.into_iter().rev().map(|row| weigh(&row)))
}

#[autodiff]
fn flattening(x: &[f64]) -> f64 {
    let rows = vec![x[..2].to_vec(), x[2..].to_vec()];
    let a = rows.iter().flatten().copied();
    let b = rows.iter().flat_map(|row| row.iter().skip(1));
    let c = x.iter().flat_map(|v| [v * v, 1.0]);
    let d = x.chunks(2).flat_map(|pair| pair.iter().rev());
    drain(a) * drain(b.copied()) + drain(c) * drain(d.copied())
}

#[autodiff]
fn scan_and_cycle(x: &[f64]) -> f64 {
    let running = x.iter().scan(1.0, |product, v| {
        *product *= v;
        Some(*product)
    });
    drain(running) * drain(x.iter().map(|v| v * v).cycle().take(7))
}

#[autodiff]
fn peeking(x: &[f64]) -> f64 {
    let (mut items, mut total) = (x.iter().map(|v| v * v).peekable(), 0.0);
    while let Some(v) = items.next() {
        if let Some(next) = items.peek() {
            total += v * next;
        }
        if let Some(small) = items.next_if(|v| *v < 0.2) {
            total *= small;
        }
    }
    total
}

#[autodiff]
fn sources(x: &[f64]) -> f64 {
    let mut level = x[0];
    let steps = std::iter::from_fn(move || {
        level *= 0.5 * x[1];
        (level > 0.1).then_some(level)
    });
    let powers = std::iter::successors(Some(x[0]), |v| Some(v * x[1])).take(3);
    let padded = std::iter::once(x[2]).chain(std::iter::repeat(x[3]).take(2)).chain(std::iter::repeat_n(x[4], 2));
    let pairs = std::iter::zip(x, std::iter::repeat_with(|| x[0].sin()));
    drain(steps) * drain(powers) + drain(padded) * drain(pairs.map(|(a, b)| a * b))
}

#[autodiff]
fn sums_and_folds(x: &[f64]) -> f64 {
    let items = x.iter().map(|v| v * x[0]);
    let (sum, product): (f64, f64) = (items.clone().sum(), items.clone().product());
    let all = x.iter();
    sum * product
        + items.clone().fold(1.0, |a, v| a * v + 1.0) * items.clone().rfold(x[1], |a, v| a.sin() + v)
        + items.reduce(|a, v| a * v.cos()).unwrap() * all.sum::<f64>()
}

#[autodiff]
fn searching(x: &[f64]) -> f64 {
    let items = x.iter().map(|v| v * v);
    let (low, high) =
        (items.clone().min_by(f64::total_cmp).unwrap(), items.clone().max_by_key(|v| (*v * 10.0) as i64).unwrap());
    let (found, index) = (items.clone().find(|v| *v > 1.0).unwrap(), items.clone().position(|v| v < 0.2).unwrap());
    let tests = items.clone().any(|v| v > 4.0) && items.clone().all(|v| v > 0.0) && items.clone().count() == 5;
    if tests {
        low * high
            + found * x[index]
            + items.clone().last().unwrap() * items.clone().find_map(|v| (v > 2.0).then(|| v.ln())).unwrap()
    } else {
        0.0
    }
}

#[autodiff]
fn collecting(x: &[f64]) -> f64 {
    let items = x.iter().map(|v| v * v);
    let (small, large): (Vec<f64>, Vec<f64>) = items.clone().partition(|v| *v < 1.0);
    let (a, b): (Vec<f64>, Vec<usize>) = items.clone().map(|v| (v.sin(), v as usize)).unzip();
    let roots = items.clone().map(|v| (v > 0.0).then(|| v.cbrt()));
    let roots: Option<Vec<f64>> = roots.collect();
    weigh(&small) * weigh(&large) + a[b[1]] * weigh(&roots.unwrap()) + weigh(&items.collect::<Vec<_>>())
}

#[autodiff]
fn attempts(x: &[f64]) -> f64 {
    let (mut items, mut total) = (x.iter().map(|v| v * v), 0.0);
    let partial = items.by_ref().take(2).try_fold(1.0, |a: f64, v| Some(a * v + 1.0)).unwrap();
    items.for_each(|v| total += v * partial);
    total
}

#[autodiff]
fn writing_through_items(x: &[f64]) -> f64 {
    let (mut v, mut bias) = (x.to_vec(), x[0]);
    let all = v.iter_mut().filter(|v| **v > 0.0).chain(std::iter::once(&mut bias));
    all.for_each(|v| *v *= x[1]);
    weigh(&v) * bias
}

#[autodiff]
fn generic_and_lent(x: &[f64]) -> f64 {
    let mut items = x.iter().copied();
    let head = drain(items.by_ref().take(2));
    head * middle(&mut items) + middle(x.to_vec().into_iter())
}

#[autodiff]
fn own_iterator(x: &[f64]) -> f64 {
    let mut series = Geometric { term: x[0], ratio: x[1] };
    let first = series.nth(1).unwrap();
    first * drain(series.clone().take(2)) * drain(series.skip(1).zip(x).map(|(a, b)| a * b))
}

#[autodiff]
fn cloned_on_the_way(x: &[f64]) -> f64 {
    let mut series = Geometric { term: x[0], ratio: x[1] }.take(5);
    let early = series.clone();
    let first = series.next().unwrap();
    let mut late = series.clone();
    let second = series.next().unwrap();
    let again = late.next().unwrap();
    first * second.sin() + again * drain(late.clone()) + drain(series) * drain(early) + drain(late)
}

#[autodiff]
fn nested_constant_sides(x: &[f64]) -> f64 {
    let weights = [0.5, 1.5, 2.5];
    let deep = weights.iter().zip(x).zip(&weights).zip(x.iter().map(|v| v * v)).enumerate();
    drain(deep.map(|(i, (((a, v), b), square))| a * v * square + b * v.powi(i as i32)))
}

#[autodiff]
fn large_items(x: &[f64]) -> f64 {
    let rows = x.iter().map(|v| [v * x[0]; 30]).filter(|row| row[3] > 0.0);
    drain(rows.map(|row| row[0] * row[29]))
}

#[autodiff]
fn constant_rows(x: &[f64]) -> f64 {
    let grown = |mut row: Vec<f64>| {
        row.push(x[0]);
        weigh(&row) * x[1]
    };
    let (constant, active) = (vec![vec![1.0], vec![2.0, 3.0]].into_iter(), vec![x.to_vec()].into_iter());
    drain(constant.map(grown)) * drain(active.map(grown))
}

#[autodiff]
fn boxed(x: &[f64]) -> f64 {
    let items: Box<dyn Iterator<Item = f64>> =
        if x[0] > 0.0 { Box::new(x.iter().map(|v| v * v)) } else { Box::new(x.iter().copied()) };
    drain(items.skip(1))
}

#[autodiff]
fn zip_draws_what_std_draws(x: &[f64]) -> f64 {
    let calls = std::cell::Cell::new(0);
    let indexed = x.iter().map(|v| v * count(&calls)).zip(x[..2].iter().copied());
    let unindexed = x.iter().map(|v| v * count(&calls)).zip(x[..2].iter().filter(|v| **v > 0.0));
    drain(indexed.map(|(a, b)| a * b)) * drain(unindexed.map(|(a, b)| a * b)) * count(&calls)
}

#[autodiff]
fn fallible_items(x: &[f64]) -> f64 {
    let items = x.iter().map(|v| if *v > -1.0 { Ok(v * v) } else { Err("too low") });
    let (all, sum): (Result<Vec<f64>, &str>, Result<f64, &str>) = (items.clone().collect(), items.sum());
    let signs = x.iter().map(|v| if *v > 0.0 { '+' } else { '-' });
    weigh(&all.unwrap()) * sum.unwrap() * signs.collect::<String>().len() as f64
}

#[autodiff]
fn from_iter(x: &[f64]) -> f64 {
    weigh(&Vec::from_iter(x.iter().map(|v| v * v)))
}

checked! {
    located closures prefixes zips_and_chains constant_sides constants_without_a_derive owned_items flattening
    scan_and_cycle peeking sources sums_and_folds searching collecting attempts writing_through_items generic_and_lent
    own_iterator boxed zip_draws_what_std_draws fallible_items from_iter cloned_on_the_way nested_constant_sides
    large_items constant_rows
}
