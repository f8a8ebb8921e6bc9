//! What a run found.

use std::fmt;

use super::check::Kind;

pub struct Failure {
    pub seed: u64,
    pub kind: Kind,
    /// The compiler's error, the panic, or the numbers that disagree.
    pub detail: String,
}

#[derive(Default)]
pub struct Report {
    pub programs: usize,
    /// The points of the programs that passed.
    pub points: usize,
    /// Those of `points` at which differences could not judge some partial.
    pub skipped: usize,
    pub failures: Vec<Failure>,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "seed {}: {}\n{}", self.seed, self.kind.name(), self.detail.trim())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { programs, points, skipped, failures } = self;
        let passed = programs - failures.len();
        write!(out, "{passed} of {programs} programs passed; differences skipped {skipped} of {points} points")?;
        for kind in Kind::ALL {
            let seeds: Vec<u64> = failures.iter().filter(|failure| failure.kind == kind).map(|f| f.seed).collect();
            if !seeds.is_empty() {
                write!(out, "\n{} ({}): {seeds:?}", kind.name(), seeds.len())?;
            }
        }
        Ok(())
    }
}
