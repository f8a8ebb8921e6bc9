//! Compares derivatives with finite differences.

use alloc::borrow::ToOwned;
use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

/// A float of either width.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    pub value: f64,
    pub epsilon: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    Plain,
    Forward,
    Reverse,
    /// The tangent of the gradient along one input.
    Second,
}

/// An argument or the result, as a range of the flattened inputs or outputs.
#[derive(Clone)]
pub struct Part {
    /// `None` for the result.
    pub name: Option<&'static str>,
    pub len: usize,
}

#[derive(Default)]
pub struct Floats {
    pub parts: Vec<Part>,
    floats: Vec<Float>,
    /// That of each float within its part, if they were asked for.
    pub paths: Vec<String>,
}

impl Floats {
    /// Adds a float to the last part.
    pub fn push(&mut self, float: Float) {
        self.floats.push(float);
        self.parts.last_mut().expect("every float belongs to a part").len += 1;
    }
}

/// What to evaluate, and what came of it.
pub struct Run {
    pub trial: Trial,
    /// The input to move in a plain or a reverse run, or to give a unit tangent in any other.
    pub input: Option<usize>,
    pub step: f64,
    /// The output to seed in a reverse or a second run.
    pub output: Option<usize>,
    pub with_paths: bool,
    pub inputs: Floats,
    /// The result, then each `&mut` argument.
    pub outputs: Floats,
    /// The tangents of the outputs, or the adjoints of the inputs.
    pub derivatives: Vec<f64>,
}

impl Run {
    fn new(trial: Trial) -> Self {
        let (inputs, outputs, derivatives) = Default::default();
        Self { trial, input: None, step: 0.0, output: None, with_paths: false, inputs, outputs, derivatives }
    }
}

/// The first disagreement that [`check!`](crate::check) found in each mode. It names each float by its path, such
/// as `model.layers[1].bias`.
///
/// ```
/// use cotangent::{check, prelude::*};
///
/// #[autodiff]
/// fn cut(a: f64, b: f64) -> f64 {
///     a * constant(b)
/// }
///
/// let error = check!(cut(2.0, 3.0), reverse).unwrap_err();
/// assert_eq!(
///     error.to_string(),
///     "reverse mode: the derivative of the result with respect to `b` is 0.0, but finite differences give 2.0"
/// );
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct CheckError(String);

impl fmt::Display for CheckError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

// `unwrap` shows this.
impl fmt::Debug for CheckError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl core::error::Error for CheckError {}

/// Runs the comparison. `evaluate` does nothing in a mode that is not checked.
pub fn check(rtol: Option<f64>, evaluate: &mut dyn FnMut(&mut Run)) -> Result<(), CheckError> {
    if let Some(rtol) = rtol.filter(|rtol| !(0.0..1.0).contains(rtol)) {
        return Err(CheckError(format!("`rtol` is {rtol}; give a number from 0 up to 1")));
    }
    let mut checker = Checker::new(evaluate, rtol, None);
    let again = checker.run(Run::new(Trial::Plain));
    if !agree(&again.inputs, &checker.base.inputs) || !agree(&again.outputs, &checker.base.outputs) {
        return Err(CheckError("two plain calls disagree; `check!` needs a call that can be repeated".to_owned()));
    }
    if [Trial::Forward, Trial::Reverse].into_iter().all(|mode| checker.run(Run::new(mode)).outputs.parts.is_empty()) {
        return Err(CheckError("the function has no mode to check; write an #[rrule] or a #[frule] for it".to_owned()));
    }
    checker.estimate();
    let (forward, reverse) = (checker.forward(), checker.reverse());
    // Differences of a wrong gradient prove nothing.
    let second = if reverse.is_ok() { checker.second() } else { Ok(()) };
    let complaints: Vec<_> = [("forward mode", forward), ("reverse mode", reverse), ("second order", second)]
        .into_iter()
        .filter_map(|(mode, outcome)| Some(format!("{mode}: {}", outcome.err()?)))
        .collect();
    if complaints.is_empty() { Ok(()) } else { Err(CheckError(complaints.join("\n"))) }
}

/// The relative error within which differences can tell a slope that is 1% off.
const SHARP: f64 = 2.5e-3;

/// A derivative by finite differences, and a bound on its error.
#[derive(Clone, Copy)]
struct Estimate {
    slope: f64,
    error: f64,
    step: f64,
    /// Whether a smaller step would only add rounding error.
    settled: bool,
}

struct Checker<'a> {
    evaluate: &'a mut dyn FnMut(&mut Run),
    base: Run,
    /// That of the narrowest float among the inputs and outputs.
    epsilon: f64,
    rtol: Option<f64>,
    /// By input, then by output.
    columns: Vec<Vec<Estimate>>,
    /// By input and step, where a one-sided difference has moved that input to, and the outputs there.
    moved: BTreeMap<(usize, u64), (f64, Floats)>,
    /// The largest slope of any output, or of the function whose gradient they are.
    steepest: f64,
    /// Set if the outputs are the gradient of this.
    gradient_of: Option<String>,
}

/// Whether two values are equal within `rtol`, or but for the rounding by which a rule's may differ.
fn is_close(a: Float, b: Float, rtol: Option<f64>) -> bool {
    let tolerance = (64.0 * a.epsilon).max(rtol.unwrap_or(1e-12)) * a.value.abs().min(b.value.abs());
    a.value == b.value || (a.value.is_nan() && b.value.is_nan()) || (a.value - b.value).abs() <= tolerance
}

fn same_shape(a: &Floats, b: &Floats) -> bool {
    a.parts.iter().map(|part| part.len).eq(b.parts.iter().map(|part| part.len))
}

fn agree(a: &Floats, b: &Floats) -> bool {
    same_shape(a, b) && a.floats.iter().zip(&b.floats).all(|(&a, &b)| is_close(a, b, None))
}

/// The part that holds a float, the float's position in it, and its length.
fn locate(floats: &Floats, mut position: usize) -> (Option<&'static str>, usize, usize) {
    for part in &floats.parts {
        if position < part.len {
            return (part.name, position, part.len);
        }
        position -= part.len;
    }
    unreachable!("every float belongs to a part")
}

fn describe(floats: &Floats, position: usize) -> String {
    let (name, element, len) = locate(floats, position);
    let whole = name.map_or("the result".to_owned(), |name| format!("`{name}`"));
    let path = floats.paths.get(position).map_or("", String::as_str);
    if path.is_empty() || path.trim_matches(['[', ']']) == element.to_string() {
        return if len == 1 { whole } else { format!("element {element} of {whole}") };
    }
    match name {
        Some(name) => format!("`{name}{}{path}`", if path.starts_with('[') { "" } else { "." }),
        None => format!("`{path}` of the result"),
    }
}

impl<'a> Checker<'a> {
    fn new(evaluate: &'a mut dyn FnMut(&mut Run), rtol: Option<f64>, gradient_of: Option<(String, f64)>) -> Self {
        let mut base = Run { with_paths: true, ..Run::new(Trial::Plain) };
        evaluate(&mut base);
        let (gradient_of, least) = gradient_of.unzip();
        // A loose tolerance speaks of a coarse function, such as one that computes in `f32`, and needs its wider steps.
        let least = least.or(rtol.filter(|rtol| *rtol >= 1e-4).map(|_| f32::EPSILON.into()));
        let floats = base.inputs.floats.iter().chain(&base.outputs.floats);
        let epsilon = floats.fold(least.unwrap_or(f64::EPSILON), |most, float| most.max(float.epsilon));
        Self { evaluate, base, epsilon, rtol, columns: Vec::new(), moved: BTreeMap::new(), steepest: 0.0, gradient_of }
    }

    fn estimate(&mut self) {
        self.columns = (0..self.base.inputs.floats.len()).map(|input| self.differences(input)).collect();
        let settled = self.columns.iter().flatten().filter(|estimate| estimate.settled);
        self.steepest = settled.fold(self.steepest, |most, estimate| estimate.slope.abs().max(most));
    }

    fn run(&mut self, mut run: Run) -> Run {
        (self.evaluate)(&mut run);
        run
    }

    fn tolerance(&self) -> f64 {
        self.rtol.unwrap_or(if self.epsilon > f64::EPSILON { 2e-3 } else { 1e-6 })
    }

    /// The slope of each output over one step to each side, with its rounding error.
    fn central(&mut self, input: usize, step: f64) -> Option<Vec<(f64, f64)>> {
        let [up, down] = [step, -step].map(|step| self.run(Run { input: Some(input), step, ..Run::new(Trial::Plain) }));
        if !same_shape(&up.outputs, &self.base.outputs) || !same_shape(&down.outputs, &self.base.outputs) {
            return None;
        }
        let width = up.inputs.floats.get(input)?.value - down.inputs.floats.get(input)?.value;
        let slopes = up.outputs.floats.iter().zip(&down.outputs.floats).map(|(up, down)| {
            ((up.value - down.value) / width, 2.0 * self.epsilon * (up.value.abs() + down.value.abs()) / width)
        });
        Some(slopes.collect())
    }

    /// The steps to try. The function may vary on the scale of the input or on that of one, so both are tried.
    fn steps(&self, input: usize) -> impl Iterator<Item = f64> + use<> {
        // The fifth root of `epsilon`.
        let root = if self.epsilon > f64::EPSILON { 0.04123462221165294 } else { 0.000740095979741405 };
        let size = self.base.inputs.floats[input].value.abs();
        let scales = [size.max(1.0), size.min(1.0)].into_iter().filter(|&scale| scale > 0.0);
        scales.flat_map(|scale| [scale, scale / 16.0, scale / 256.0]).map(move |scale| scale * root)
    }

    /// The slope of an output over one step, with its rounding error.
    fn chord(&mut self, input: usize, output: usize, step: f64) -> Option<(f64, f64)> {
        let moved = self.moved.entry((input, step.to_bits())).or_insert_with(|| {
            let mut run = Run { input: Some(input), step, ..Run::new(Trial::Plain) };
            (self.evaluate)(&mut run);
            let value = run.inputs.floats.get(input).map_or(f64::NAN, |float| float.value);
            (value, run.outputs)
        });
        same_shape(&moved.1, &self.base.outputs).then_some(())?;
        let width = moved.0 - self.base.inputs.floats[input].value;
        let [to, from] = [&moved.1, &self.base.outputs].map(|outputs| outputs.floats[output].value);
        Some(((to - from) / width, self.epsilon * (to.abs() + from.abs()) / width.abs()))
    }

    /// The slope to one side and a bound on its error, if that is sharp.
    fn one_sided(&mut self, input: usize, output: usize, side: f64) -> Option<(f64, f64)> {
        let estimates = self.steps(input).filter_map(|step| {
            let [wide, middle, narrow] = [2.0, 1.0, 0.5].map(|share| self.chord(input, output, side * share * step));
            let (coarse, fine) = (2.0 * middle?.0 - wide?.0, 2.0 * narrow?.0 - middle?.0);
            let change = (fine - coarse) / 3.0;
            Some((fine + change, change.abs() + narrow?.1)).filter(|(_, error)| error.is_finite())
        });
        let best = estimates.min_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|(slope, error)| *error <= SHARP * slope.abs().max(self.columns[input][output].slope.abs()))
    }

    /// Whether the differences of one side, or on a kink the mean of both, bear out a slope. `None` if neither is sharp.
    fn fits_a_side(&mut self, input: usize, output: usize, found: f64) -> Option<bool> {
        let [right, left] = [1.0, -1.0].map(|side| self.one_sided(input, output, side));
        let mean = right.zip(left).map(|(right, left)| (0.5 * (right.0 + left.0), right.1.max(left.1)));
        let fits = |(slope, error): (f64, f64)| (found - slope).abs() <= 2.0 * error + self.tolerance() * slope.abs();
        right.or(left).map(|_| [right, left, mean].into_iter().flatten().any(fits))
    }

    /// Shrinks the step until each output's estimate settles.
    fn differences(&mut self, input: usize) -> Vec<Estimate> {
        let unknown = Estimate { slope: f64::NAN, error: f64::INFINITY, step: 0.0, settled: false };
        let mut best = vec![unknown; self.base.outputs.floats.len()];
        for step in self.steps(input) {
            let (Some(wide), Some(narrow)) = (self.central(input, step), self.central(input, step / 2.0)) else {
                continue;
            };
            for (best, ((wide, _), (narrow, rounding))) in best.iter_mut().zip(wide.into_iter().zip(narrow)) {
                let (truncation, slope) = ((narrow - wide).abs(), narrow + (narrow - wide) / 3.0);
                if !best.settled && truncation + rounding < best.error {
                    let settled = truncation <= rounding.max(self.tolerance() * slope.abs());
                    *best = Estimate { slope, error: truncation + rounding, step, settled };
                }
            }
            if best.iter().all(|estimate| estimate.settled) {
                break;
            }
        }
        best
    }

    /// Runs a mode, if it is checked, and compares its value with the plain function's.
    fn derive(&mut self, run: Run) -> Result<Option<Run>, String> {
        let run = self.run(run);
        let (found, plain) = (&run.outputs, &self.base.outputs);
        if found.parts.is_empty() {
            return Ok(None);
        }
        if !same_shape(found, plain) {
            return Err("the outputs differ in length from the plain function's".to_owned());
        }
        match found.floats.iter().zip(&plain.floats).position(|(&found, &plain)| !is_close(found, plain, self.rtol)) {
            Some(output) => Err(format!(
                "the value of {} is {:?}, but the plain function gives {:?}",
                describe(plain, output),
                found.floats[output].value,
                plain.floats[output].value
            )),
            None => Ok(Some(run)),
        }
    }

    /// The share of a large slope that rounding leaves in the others: `epsilon` to the power of 3/4.
    fn noise(&self) -> f64 {
        if self.epsilon > f64::EPSILON { 6.416e-06 } else { 1.819e-12 }
    }

    /// Whether two slopes are both what is left of a cancellation. A slope that is small and real is the same at
    /// any step, and rounding error is not.
    fn are_residues(&mut self, input: usize, output: usize, found: f64) -> bool {
        let Estimate { slope, step, .. } = self.columns[input][output];
        let is_small = |slope: f64| slope.abs() <= 16.0 * self.noise() * self.steepest;
        if !is_small(found) || !is_small(slope) {
            return false;
        }
        let is_repeated = |share: f64| {
            self.central(input, step * share).is_some_and(|again| (again[output].0 - slope).abs() < 0.01 * slope.abs())
        };
        ![0.83, 0.37].into_iter().all(is_repeated)
    }

    fn compare(&mut self, input: usize, output: usize, found: Option<f64>) -> Result<(), String> {
        let (Estimate { slope, error, .. }, found) = (self.columns[input][output], found.unwrap_or(0.0));
        let excess = (found - slope).abs() - 2.0 * error - self.tolerance() * slope.abs();
        // Cancellation inside the function leaves noise in proportion to the output's other slopes.
        let noise = || {
            let settled = self.columns.iter().map(|column| column[output]).filter(|estimate| estimate.settled);
            self.noise() * settled.fold(0.0, |most, estimate| estimate.slope.abs().max(most))
        };
        let fits = excess <= 0.0 || excess <= noise();
        // A kink within the step misleads central differences, or blunts them until they would pass anything.
        let is_zero = found.abs() <= 4.0 * error;
        let is_sure = fits && (is_zero || error <= SHARP * slope.abs() || excess + 2.0 * error <= noise());
        if is_sure || self.are_residues(input, output, found) || self.fits_a_side(input, output, found).unwrap_or(fits)
        {
            return Ok(());
        }
        let (of, by) = (describe(&self.base.outputs, output), describe(&self.base.inputs, input));
        let of = self.gradient_of.as_ref().map_or(of.clone(), |output| format!("the slope of {output} along {of}"));
        let verdict = if slope.is_nan() {
            "finite differences give no number; choose a point around which the function is finite and smooth".into()
        } else {
            // The later digits are noise.
            format!("finite differences give {:?}", format!("{slope:.8e}").parse().unwrap_or(slope))
        };
        Err(format!("the derivative of {of} with respect to {by} is {found:?}, but {verdict}"))
    }

    fn forward(&mut self) -> Result<(), String> {
        if self.derive(Run::new(Trial::Forward))?.is_none() {
            return Ok(());
        }
        for input in 0..self.columns.len() {
            let Some(run) = self.derive(Run { input: Some(input), ..Run::new(Trial::Forward) })? else { break };
            for output in 0..self.base.outputs.floats.len() {
                self.compare(input, output, run.derivatives.get(output).copied())?;
            }
        }
        Ok(())
    }

    fn reverse(&mut self) -> Result<(), String> {
        if self.derive(Run::new(Trial::Reverse))?.is_none() {
            return Ok(());
        }
        for output in 0..self.base.outputs.floats.len() {
            let Some(run) = self.derive(Run { output: Some(output), ..Run::new(Trial::Reverse) })? else { break };
            (0..self.columns.len())
                .try_for_each(|input| self.compare(input, output, run.derivatives.get(input).copied()))?;
        }
        Ok(())
    }

    /// Checks each output's gradient as a function of its own, whose forward mode is the second run.
    fn second(&mut self) -> Result<(), String> {
        if self.derive(Run::new(Trial::Second))?.is_none() {
            return Ok(());
        }
        for output in 0..self.base.outputs.floats.len() {
            let (name, epsilon, steepest) = (describe(&self.base.outputs, output), self.epsilon, self.steepest);
            let rtol = self.rtol;
            let mut evaluate = |run: &mut Run| {
                let [moved, along] = [Trial::Plain, Trial::Forward].map(|mode| run.input.filter(|_| run.trial == mode));
                let (step, with_paths) = (run.step, run.with_paths);
                let first =
                    self.run(Run { input: moved, step, with_paths, output: Some(output), ..Run::new(Trial::Reverse) });
                let floats = first.derivatives.iter().map(|&value| Float { value, epsilon }).collect();
                let (parts, paths) = (first.inputs.parts.clone(), first.inputs.paths.clone());
                (run.outputs, run.inputs) = (Floats { parts, floats, paths }, first.inputs);
                if along.is_some() {
                    let second = self.run(Run { input: along, output: Some(output), ..Run::new(Trial::Second) });
                    run.derivatives = second.derivatives;
                }
            };
            let mut checker = Checker { steepest, ..Checker::new(&mut evaluate, rtol, Some((name, epsilon))) };
            checker.estimate();
            checker.forward()?;
        }
        Ok(())
    }
}
