//! Preconditioned conjugate gradients without a matrix, and its derivatives by the implicit function theorem.

use cotangent::closures::{CapturesGradient, ForwardFn, ReverseFn};
use cotangent::prelude::*;

/// When [`solve()`] stops.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The length of the residual to accept, relative to that of the right-hand side.
    pub rtol: f64,
    /// The iterations after which it panics.
    pub max_iterations: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options { rtol: 1e-10, max_iterations: 10_000 }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The solution of `A x = b`, where `apply(v, out)` writes `A v`, and `A` is symmetric and positive definite.
/// `precondition` applies an approximation of the inverse of `A`.
///
/// # Panics
/// If it does not converge.
// ANCHOR: function
#[autodiff(opaque, precondition = Const, options = Const)]
pub fn solve<P: Fn(&[f64], &mut [f64])>(
    apply: impl Fn(&[f64], &mut [f64]),
    precondition: P,
    b: &[f64],
    options: Options,
) -> Vec<f64> {
    // ANCHOR_END: function
    let [mut x, mut direction, mut image] = [(); 3].map(|()| vec![0.0; b.len()]);
    let (mut residual, mut earlier, goal) = (b.to_vec(), 1.0, options.rtol.powi(2) * dot(b, b));
    for _ in 0..options.max_iterations {
        if dot(&residual, &residual) <= goal {
            return x;
        }
        precondition(&residual, &mut image);
        let size = dot(&residual, &image);
        direction.iter_mut().zip(&image).for_each(|(direction, z)| *direction = z + size / earlier * *direction);
        apply(&direction, &mut image);
        let step = size / dot(&direction, &image);
        x.iter_mut().zip(&direction).for_each(|(x, direction)| *x += step * direction);
        residual.iter_mut().zip(&image).for_each(|(residual, image)| *residual -= step * image);
        earlier = size;
    }
    panic!("conjugate gradients did not converge in {} iterations", options.max_iterations)
}

// ANCHOR: rrule
/// With `A λ = seed`, the gradient of `b` is `λ`, and that of the captures is theirs in `-λ · A x`.
#[rrule(solve, apply = Active, precondition = Const, b = Duplicated, options = Const, keep(apply, precondition))]
fn solve_rrule<P: Fn(&[f64], &mut [f64])>(
    apply: ReverseFn<dyn Fn(&[f64], &mut [f64])>,
    precondition: P,
    b: &[f64],
    options: Options,
) -> (Vec<f64>, impl FnOnce(Vec<f64>, &ReverseFn<dyn Fn(&[f64], &mut [f64])>, &P, Option<&mut [f64]>) -> CapturesGradient)
{
    let x = solve(&*apply, precondition, b, options);
    (x.clone(), move |mut seed, apply, precondition, db| {
        let mut lambda = solve(&**apply, precondition, &seed, options);
        db.into_iter().flatten().zip(&lambda).for_each(|(db, lambda)| *db += lambda);
        let mut captures = Vec::new();
        if apply.is_active() {
            lambda.iter_mut().for_each(|lambda| *lambda = -*lambda);
            apply.reverse((&x[..], &mut seed[..]), &mut (vec![0.0; x.len()], lambda), (), &mut captures);
        }
        apply.gradient(&captures)
    })
}
// ANCHOR_END: rrule

// ANCHOR: frule
/// The tangent solves `A dx = db - dA x`.
#[frule(solve, apply = Active, precondition = Const, b = Duplicated, options = Const)]
fn solve_frule<P: Fn(&[f64], &mut [f64])>(
    apply: ForwardFn<dyn Fn(&[f64], &mut [f64])>,
    precondition: P,
    b: &[f64],
    db: Option<&[f64]>,
    options: Options,
) -> (Vec<f64>, Vec<f64>) {
    let x = solve(&*apply, &precondition, b, options);
    let (mut change, mut tangents) = (x.zero_tangent(), (x.zero_tangent(), x.zero_tangent()));
    apply.forward((&x[..], &mut change[..]), &mut tangents);
    change.iter_mut().enumerate().for_each(|(i, change)| *change = db.map_or(0.0, |db| db[i]) - tangents.1[i]);
    (x, solve(&*apply, &precondition, &change, options))
}
// ANCHOR_END: frule
