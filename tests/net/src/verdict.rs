//! What became of a program.

use std::fmt;

use crate::runtime::check::ORACLE_RAN;

/// The outcome of building and running a program.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Every check held.
    Passed,
    /// The values and effects were right, but every point was at a kink or too large to compare slopes at.
    PassedWithoutSlopes,
    /// It built, and then failed a check or crashed. The text starts with which, up to a colon.
    Wrong(String),
    /// It did not build. The text is the first error.
    Refused(String),
    /// The oracle did not build or run, which is the net's own fault.
    Invalid(String),
}

impl Verdict {
    /// Reads what a program printed. `crash` says how it ended, if not normally.
    pub fn from_output(output: &str, crash: Option<&str>) -> Self {
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let Some((_, rest)) = output.split_once(ORACLE_RAN) else {
            return Self::Invalid(format!("{}: {}", crash.unwrap_or("no verdict"), one_line(output)));
        };
        match (crash, rest.trim()) {
            (None, "passed") => Self::Passed,
            (None, "passed without slopes") => Self::PassedWithoutSlopes,
            (None, rest) => Self::Wrong(rest.trim_start_matches("wrong ").into()),
            (Some(crash), rest) => Self::Wrong(format!("{crash}: {}", one_line(rest))),
        }
    }

    /// Whether no check failed.
    pub fn is_pass(&self) -> bool {
        matches!(self, Self::Passed | Self::PassedWithoutSlopes)
    }

    /// Whether the two look like one fault: the same check failed, or the errors differ only in names and numbers.
    pub fn is_like(&self, other: &Self) -> bool {
        let wording = |error: &str| error.split('`').step_by(2).collect::<String>().replace(char::is_numeric, "");
        match (self, other) {
            (Self::Wrong(a), Self::Wrong(b)) => a.split(':').next() == b.split(':').next(),
            (Self::Refused(a), Self::Refused(b)) | (Self::Invalid(a), Self::Invalid(b)) => wording(a) == wording(b),
            _ => self == other,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => write!(formatter, "passed"),
            Self::PassedWithoutSlopes => write!(formatter, "passed without slopes"),
            Self::Wrong(detail) => write!(formatter, "wrong: {detail}"),
            Self::Refused(detail) => write!(formatter, "refused: {detail}"),
            Self::Invalid(detail) => write!(formatter, "invalid: {detail}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_blamed_on_whoever_was_running() {
        assert!(matches!(Verdict::from_output("panicked", Some("crash")), Verdict::Invalid(_)));
        assert!(matches!(Verdict::from_output(&format!("{ORACLE_RAN}\npassed"), Some("crash")), Verdict::Wrong(_)));
    }

    #[test]
    fn faults_are_alike_whatever_their_numbers() {
        let wrong = |text: &str| Verdict::Wrong(text.into());
        assert!(wrong("reverse slopes: 1").is_like(&wrong("reverse slopes: 2")));
        assert!(!wrong("reverse slopes: 1").is_like(&wrong("reverse value: 1")));
        let refused = |text: &str| Verdict::Refused(text.into());
        assert!(refused("cannot store `a`").is_like(&refused("cannot store `b`")));
        assert!(!refused("cannot store `a`").is_like(&refused("cannot find `a`")));
    }
}
