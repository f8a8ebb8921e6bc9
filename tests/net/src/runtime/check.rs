//! Compares a program's derivatives with the oracle's, and prints the verdict.

use std::array;

use super::dual::{Dual, INPUTS, take_doubt};
use super::effects::take_log;

const POINTS: [[f64; INPUTS]; 3] =
    [[0.713, 1.307, -0.419, 2.111], [-1.103, 0.617, 1.901, 0.293], [1.571, -0.823, 0.139, -1.447]];
const DIRECTION: [f64; INPUTS] = [0.9, -0.53, 0.31, 1.17];
/// Relative to [`Dual::reach`].
const TOLERANCE: f64 = 1e-11;

/// Printed once the oracle has run, after which a crash is the compiler's fault.
pub const ORACLE_RAN: &str = "the oracle ran";

/// `f::value_and_grad`.
pub type Reverse = fn(&[f64]) -> (f64, Vec<f64>);
/// `f::forward`, from a point and a direction.
pub type Forward = fn(&[f64], &[f64]) -> (f64, f64);

/// The ways to run one program.
pub struct Case {
    /// Over dual numbers.
    pub oracle: fn(&[Dual]) -> Dual,
    /// As written.
    pub plain: fn(&[f64]) -> f64,
    /// Absent when the program was built without cotangent.
    pub modes: Option<(Reverse, Forward)>,
}

/// What the oracle found at a point.
struct Expected {
    point: [f64; INPUTS],
    result: Dual,
    log: Vec<String>,
    has_slopes: bool,
}

impl Case {
    /// Prints `passed`, `passed without slopes`, or `wrong` with the check that failed.
    pub fn print_verdict(&self) {
        let expected = POINTS.map(|point| self.expect(point));
        println!("{ORACLE_RAN}");
        match expected.iter().try_for_each(|expected| self.compare(expected)) {
            Ok(()) if expected.iter().any(|expected| expected.has_slopes) => println!("passed"),
            Ok(()) => println!("passed without slopes"),
            Err(difference) => println!("wrong {difference}"),
        }
    }

    fn expect(&self, point: [f64; INPUTS]) -> Expected {
        let result = (self.oracle)(&array::from_fn::<_, INPUTS, _>(|i| Dual::input(i, point[i])));
        Expected { point, result, log: take_log(), has_slopes: !take_doubt() }
    }

    fn compare(&self, expected: &Expected) -> Result<(), String> {
        let Expected { point, result, .. } = expected;
        // Once the plain function has matched the oracle to the bit, matching either is matching both.
        expected.compare("plain", (self.plain)(point), &[], &[])?;
        let Some((reverse, forward)) = self.modes else { return Ok(()) };
        let (value, gradient) = reverse(point);
        expected.compare("reverse", value, &gradient, &result.slopes)?;
        let (value, tangent) = forward(point, &DIRECTION);
        let along = result.slopes.iter().zip(DIRECTION).map(|(slope, step)| slope * step).sum();
        expected.compare("forward", value, &[tangent], &[along])
    }
}

impl Expected {
    /// Checks the run that has just ended.
    fn compare(&self, mode: &str, value: f64, slopes: &[f64], true_slopes: &[f64]) -> Result<(), String> {
        let (point, true_value, log) = (self.point, self.result.value, take_log());
        if let Some(at) = (0..log.len().max(self.log.len())).find(|&at| log.get(at) != self.log.get(at)) {
            let (found, wanted) = (log.get(at), self.log.get(at));
            return Err(format!("{mode} effects: effect {at} is {found:?}, not {wanted:?}, at {point:?}"));
        }
        if value.to_bits() != true_value.to_bits() && !(value.is_nan() && true_value.is_nan()) {
            return Err(format!("{mode} value: {value:?}, not {true_value:?}, at {point:?}"));
        }
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= TOLERANCE * (1.0 + self.result.reach);
        if slopes.len() != true_slopes.len() || self.has_slopes && !slopes.iter().zip(true_slopes).all(is_close) {
            return Err(format!("{mode} slopes: {slopes:?}, not {true_slopes:?}, at {point:?}"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::effects::note;
    use super::*;

    const REVERSE: Reverse = |x| (x[0] * x[1], vec![x[1], x[0], 0.0, 0.0]);
    const FORWARD: Forward = |x, v| (x[0] * x[1], v[0] * x[1] + x[0] * v[1]);

    fn failed_check(reverse: Reverse, forward: Forward) -> Option<String> {
        let case = Case { oracle: |x| x[0] * x[1], plain: |x| x[0] * x[1], modes: Some((reverse, forward)) };
        Some(case.compare(&case.expect(POINTS[0])).err()?.split_once(':')?.0.into())
    }

    #[test]
    fn each_fault_is_named() {
        assert_eq!(failed_check(REVERSE, FORWARD), None);
        let noisy: Forward = |x, v| {
            note(1);
            FORWARD(x, v)
        };
        let faults: [(Reverse, Forward, &str); 5] = [
            (|x| ((x[0] * x[1]).next_up(), REVERSE(x).1), FORWARD, "reverse value"),
            (|x| (x[0] * x[1], vec![x[1], x[0], 1e-8, 0.0]), FORWARD, "reverse slopes"),
            (|x| (x[0] * x[1], vec![x[1], x[0]]), FORWARD, "reverse slopes"),
            (REVERSE, |x, _| (x[0] * x[1], f64::NAN), "forward slopes"),
            (REVERSE, noisy, "forward effects"),
        ];
        for (reverse, forward, check) in faults {
            assert_eq!(failed_check(reverse, forward).as_deref(), Some(check));
        }
    }
}
