//! What all problems share: reading an input, timing the calls and packing the answer.

use std::fmt::Display;
use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The error is the text of the reply.
pub type Result<T> = std::result::Result<T, String>;

/// Takes the `input` of an `evaluate` request.
pub type Function = fn(Value) -> Result<Evaluation>;

#[derive(Serialize)]
pub struct Evaluation {
    output: Value,
    timings: Vec<Timing>,
}

#[derive(Serialize)]
#[serde(tag = "name", rename = "evaluate")]
pub struct Timing {
    nanoseconds: u64,
}

impl Evaluation {
    pub fn new(output: impl Serialize, timings: Vec<Timing>) -> Result<Self> {
        let output = serde_json::to_value(output).map_err(|error| error.to_string())?;
        if holds_null(&output) {
            return Err("the result is infinite or NaN, which JSON cannot hold".into());
        }
        Ok(Self { output, timings })
    }
}

/// `serde_json` writes a float that is not finite as `null`.
fn holds_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_null),
        Value::Object(fields) => fields.values().any(holds_null),
        other => other.is_null(),
    }
}

pub fn parse<T: DeserializeOwned>(what: &str, value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| format!("invalid {what}: {error}"))
}

/// Splits an input object into the problem's own fields and the schedule.
pub fn parse_input<T: DeserializeOwned>(input: Value) -> Result<(T, Runs)> {
    if !input.is_object() {
        return Err("invalid input: expected an object".into());
    }
    let runs = Runs::deserialize(&input).map_err(|error| format!("invalid `min_runs` or `min_seconds`: {error}"))?;
    at_most("`min_runs`", runs.min_runs, MOST_RUNS)?;
    at_most("`min_seconds`", runs.min_seconds, 1000.0)?;
    Ok((parse("input", input)?, runs))
}

/// Refuses a size that a short request can ask for, and that would take hours or all the memory.
pub fn at_most<T: PartialOrd + Display>(what: &str, size: T, limit: T) -> Result<()> {
    if size > limit { Err(format!("{what} is {size}, and the limit is {limit}")) } else { Ok(()) }
}

/// Checks a matrix's shape and joins its rows.
pub fn flatten(name: &str, matrix: &[Vec<f64>], rows: usize, columns: usize) -> Result<Vec<f64>> {
    if matrix.len() != rows {
        return Err(format!("`{name}` has {} rows, expected {rows}", matrix.len()));
    }
    match matrix.iter().position(|row| row.len() != columns) {
        Some(i) => Err(format!("row {i} of `{name}` has length {}, expected {columns}", matrix[i].len())),
        None => Ok(matrix.concat()),
    }
}

/// Undoes [`flatten`]. Rows may be empty, which rules out `chunks`.
pub fn unflatten(flat: &[f64], rows: usize) -> Vec<&[f64]> {
    (0..rows).map(|i| &flat[i * flat.len() / rows..(i + 1) * flat.len() / rows]).collect()
}

/// Each call adds some 40 bytes to the reply.
const MOST_RUNS: usize = 250_000;

/// How often to call a function.
#[derive(Deserialize)]
#[serde(default)]
pub struct Runs {
    min_runs: usize,
    min_seconds: f64,
}

impl Default for Runs {
    fn default() -> Self {
        Self { min_runs: 1, min_seconds: 1.0 }
    }
}

impl Runs {
    pub const ONCE: Self = Self { min_runs: 1, min_seconds: 0.0 };

    /// Calls `call` at least once, and until both minimums are met or the reply is full. Returns its last result.
    pub fn time<T>(&self, mut call: impl FnMut() -> T) -> (T, Vec<Timing>) {
        let mut timings = Vec::new();
        let mut total = Duration::ZERO;
        loop {
            let start = Instant::now();
            // Hiding the closure hides its captures, so no work can be hoisted out of the loop.
            let result = black_box(black_box(&mut call)());
            let elapsed = start.elapsed();
            total += elapsed;
            timings.push(Timing { nanoseconds: elapsed.as_nanos() as u64 });
            let is_enough = timings.len() >= self.min_runs && total.as_secs_f64() >= self.min_seconds;
            if is_enough || timings.len() == MOST_RUNS {
                return (result, timings);
            }
        }
    }

    /// Times a function whose result is the output.
    pub fn evaluate<T: Serialize>(&self, call: impl FnMut() -> T) -> Result<Evaluation> {
        let (output, timings) = self.time(call);
        Evaluation::new(output, timings)
    }
}
