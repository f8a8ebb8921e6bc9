//! An adaptive Runge–Kutta solver, with a continuous adjoint for its rrule and forward sensitivities for its frule.

mod stepper;

use cotangent::closures::{CapturesGradient, ForwardFn, ReverseFn};
use cotangent::prelude::*;
use stepper::{Trajectory, integrate};

// ANCHOR: function
/// Where [`solve()`] stops, and how close it stays to the solution.
#[derive(Clone, Copy, Debug, Keywords)]
pub struct Options {
    /// The final time.
    #[activity(Active)]
    pub end: f64,
    /// The error to accept in each step, relative to the state.
    pub rtol: f64,
    /// The error to accept whatever the state.
    pub atol: f64,
}

/// The state at the final time, from `y0` at time zero. `f(t, y, dy)` writes the rate of change of `y`.
///
/// # Panics
/// If no step meets the tolerance.
#[autodiff(opaque)]
pub fn solve(f: impl Fn(f64, &[f64], &mut [f64]), y0: &[f64], options: Options) -> Vec<f64> {
    let mut y = y0.to_vec();
    integrate(f, (&mut y, y0.len()), [0.0, options.end], &options, None);
    y
}
// ANCHOR_END: function

// ANCHOR: rrule
#[rrule(solve, f = Active, y0 = Duplicated, options = Active, keep(f))]
fn solve_rrule(
    f: ReverseFn<dyn Fn(f64, &[f64], &mut [f64])>,
    y0: &[f64],
    options: Options,
) -> (
    Vec<f64>,
    impl FnOnce(
        Vec<f64>,
        &ReverseFn<dyn Fn(f64, &[f64], &mut [f64])>,
        Option<&mut [f64]>,
    ) -> (CapturesGradient, OptionsTangent),
) {
    let (mut y, mut rate, mut trajectory) = (y0.to_vec(), y0.zero_tangent(), Trajectory::default());
    integrate(&*f, (&mut y, y0.len()), [0.0, options.end], &options, Some(&mut trajectory));
    let captures = f.count_captures((options.end, &y[..], &mut rate[..]));
    (y, move |seed, f, dy0| {
        let mut d_options = options.zero_tangent();
        d_options.end = seed.iter().zip(&rate).map(|(seed, rate)| seed * rate).sum();
        let state = adjoint(f, &mut trajectory, (&seed, captures), &options);
        dy0.into_iter().flatten().zip(&state).for_each(|(dy0, lambda)| *dy0 += lambda);
        (f.gradient(&state[seed.len()..]), d_options)
    })
}

type Rate<'f> = dyn Fn(f64, &[f64], &mut [f64]) + 'f;

/// The gradients of `y0` and of `count` captures: `λ' = -λ ∂f/∂y` and `μ' = -λ ∂f/∂p`, back from `λ = seed`.
fn adjoint(
    f: &ReverseFn<Rate<'_>>,
    trajectory: &mut Trajectory,
    (seed, count): (&[f64], usize),
    options: &Options,
) -> Vec<f64> {
    // The absolute tolerance is meant for a seed of size one.
    let (n, size) = (seed.len(), seed.iter().fold(f64::MIN_POSITIVE, |most, seed| seed.abs().max(most)));
    let [mut y, mut rate, by_y, by_rate] = [(); 4].map(|()| vec![0.0; n]);
    let (mut shadows, mut captures) = ((0.0, by_y, by_rate), vec![0.0; count]);
    let backwards = |t: f64, lambda: &[f64], change: &mut [f64]| {
        trajectory.at(t, &mut y);
        shadows.1.fill(0.0);
        shadows.2.iter_mut().zip(lambda).for_each(|(seed, lambda)| *seed = -lambda);
        captures.fill(0.0);
        f.reverse((t, &y[..], &mut rate[..]), &mut shadows, (), &mut captures);
        change[..n].copy_from_slice(&shadows.1);
        change[n..].copy_from_slice(&captures[..count]);
    };
    let mut state = [seed, &vec![0.0; count]].concat();
    if options.end != 0.0 {
        integrate(
            backwards,
            (&mut state, n),
            [options.end, 0.0],
            &Options { atol: options.atol * size, ..*options },
            None,
        );
    }
    // A closure that `f` calls only at some times brings its captures late.
    if captures.len() > count { adjoint(f, trajectory, (seed, captures.len()), options) } else { state }
}
// ANCHOR_END: rrule

// ANCHOR: frule
/// Integrates the tangent beside the state, under the same control of the error.
#[frule(solve, f = Active, y0 = Duplicated, options = Active)]
fn solve_frule(
    f: ForwardFn<dyn Fn(f64, &[f64], &mut [f64])>,
    y0: &[f64],
    dy0: Option<&[f64]>,
    options: Options,
    d_options: OptionsTangent,
) -> (Vec<f64>, Vec<f64>) {
    let (n, mut rate) = (y0.len(), y0.zero_tangent());
    let (mut state, mut tangents) = ([y0, dy0.unwrap_or(&rate)].concat(), (0.0, rate.clone(), rate.clone()));
    let both = |t: f64, state: &[f64], change: &mut [f64]| {
        tangents.1.copy_from_slice(&state[n..]);
        f.forward((t, &state[..n], &mut change[..n]), &mut tangents);
        change[n..].copy_from_slice(&tangents.2);
    };
    integrate(both, (&mut state, 2 * n), [0.0, options.end], &options, None);
    let mut tangent = state.split_off(n);
    f(options.end, &state, &mut rate);
    tangent.add_scaled(&rate, d_options.end);
    (state, tangent)
}
// ANCHOR_END: frule
