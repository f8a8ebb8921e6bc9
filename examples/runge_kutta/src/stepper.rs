//! The method of Dormand and Prince, of order five with an interpolant of order four. It knows nothing of derivatives.

use crate::Options;

const NODES: [f64; 6] = [0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
const STAGE_2: [f64; 1] = [0.2];
const STAGE_3: [f64; 2] = [3.0 / 40.0, 9.0 / 40.0];
const STAGE_4: [f64; 3] = [44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0];
const STAGE_5: [f64; 4] = [19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0];
const STAGE_6: [f64; 5] = [9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0];
const RESULT: [f64; 6] = [35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0];
const ERROR: [f64; 7] =
    [71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -1.0 / 40.0];
const BULGE: [f64; 7] = [
    -12715105075.0 / 11282082432.0,
    0.0,
    87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0,
    701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0,
    69997945.0 / 29380423.0,
];

/// Fills `out` with `finish(i, sum)`, for the weighted sum of the first slopes at each `i`.
#[inline]
fn combine<const N: usize>(
    out: &mut [f64],
    slopes: &[Vec<f64>; 7],
    weights: [f64; N],
    finish: impl Fn(usize, f64) -> f64,
) {
    let slopes: [&[f64]; N] = std::array::from_fn(|stage| &slopes[stage][..out.len()]);
    for (i, out) in out.iter_mut().enumerate() {
        *out = finish(i, (0..N).map(|stage| weights[stage] * slopes[stage][i]).sum());
    }
}

/// A solution at any time.
#[derive(Default)]
pub struct Trajectory {
    /// The start of each step, and the reciprocal of its length.
    steps: Vec<(f64, f64)>,
    /// Five vectors for each step.
    coefficients: Vec<f64>,
    last: usize,
}

impl Trajectory {
    fn push(&mut self, (t, h): (f64, f64), [old, new]: [&[f64]; 2], slopes: &[Vec<f64>; 7]) {
        let (n, all) = (old.len(), &mut self.coefficients);
        let rises = || old.iter().zip(new).map(|(old, new)| new - old);
        self.steps.push((t, 1.0 / h));
        all.extend_from_slice(old);
        all.extend(rises());
        all.extend(rises().zip(&slopes[0]).map(|(rise, first)| h * first - rise));
        all.extend(
            rises().zip(&slopes[0]).zip(&slopes[6]).map(|((rise, first), last)| 2.0 * rise - h * (first + last)),
        );
        let start = all.len();
        all.resize(start + n, 0.0);
        combine(&mut all[start..], slopes, BULGE, |_, sum| h * sum);
    }

    /// Writes the state at `t`. The search starts from the step of the last call.
    pub fn at(&mut self, t: f64, y: &mut [f64]) {
        let share = |step: usize| (t - self.steps[step].0) * self.steps[step].1;
        let (n, mut step) = (y.len(), self.last);
        while step > 0 && share(step) < 0.0 {
            step -= 1;
        }
        while step + 1 < self.steps.len() && share(step) > 1.0 {
            step += 1;
        }
        let done = share(step);
        self.last = step;
        let (a, rest) = self.coefficients[5 * step * n..].split_at(n);
        let (b, c, d, e) = (&rest[..n], &rest[n..][..n], &rest[2 * n..][..n], &rest[3 * n..][..n]);
        let left = 1.0 - done;
        for (i, y) in y.iter_mut().enumerate() {
            *y = a[i] + done * (b[i] + left * (c[i] + done * (d[i] + left * e[i])));
        }
    }
}

/// Advances `y` from `t` to `end`. `f` is given the first `coupled` states; the others are integrals of those.
pub fn integrate(
    mut f: impl FnMut(f64, &[f64], &mut [f64]),
    (y, coupled): (&mut Vec<f64>, usize),
    [mut t, end]: [f64; 2],
    options: &Options,
    mut trajectory: Option<&mut Trajectory>,
) {
    let (mut slopes, mut next, mut errors) = ([(); 7].map(|()| vec![0.0; y.len()]), y.clone(), y.clone());
    let mut h = 0.01 * (end - t);
    f(t, &y[..coupled], &mut slopes[0]);
    while t != end {
        let is_last = (end - t).abs() <= h.abs();
        h = if is_last { end - t } else { h };
        assert!(t + h != t && h.is_finite(), "no step meets the tolerance at time {t}");
        let old = &y[..next.len()];
        macro_rules! stages {
            ($($stage:literal $weights:ident $len:expr;)*) => {$(
                combine(&mut next[..$len], &slopes, $weights, |i, sum| old[i] + h * sum);
                f(t + NODES[$stage - 1] * h, &next[..coupled], &mut slopes[$stage]);
            )*};
        }
        stages!(1 STAGE_2 coupled; 2 STAGE_3 coupled; 3 STAGE_4 coupled; 4 STAGE_5 coupled; 5 STAGE_6 coupled; 6 RESULT old.len(););
        combine(&mut errors, &slopes, ERROR, |i, sum| {
            h * sum / (options.atol + options.rtol * old[i].abs().max(next[i].abs()))
        });
        let error = (errors.iter().map(|error| error * error).sum::<f64>() / y.len().max(1) as f64).sqrt();
        if error <= 1.0 {
            trajectory.iter_mut().for_each(|trajectory| trajectory.push((t, h), [y, &next], &slopes));
            t = if is_last { end } else { t + h };
            std::mem::swap(y, &mut next);
            slopes.swap(0, 6);
        }
        h *= if error.is_nan() { 0.2 } else { (0.9 * error.powf(-0.2)).clamp(0.2, 5.0) };
    }
}
