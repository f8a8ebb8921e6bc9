//! Exact tests of active floats. Where one finds equality, both its sides are tried on copies of their variables.
//!
//! If the other side gives the same floats, with finite slopes, the test is a shortcut. Then the sweep takes that side
//! for its derivative, and afterwards puts the values of the plain function's side in place of what that computed.

mod variables;

pub use crate::runtime::trial::{Trial, effect, stop, turn};
pub use crate::{__hidden, __live, constant};
pub use variables::{Floats, Owning, fallbacks, full};

use crate::runtime::trial;

/// How often a test that ends a loop is passed over. Each iteration adds an order to a series, or brings the slope of a
/// fixed point nearer.
const PASSES: u32 = 64;

/// What one test has come to, until its two sides meet again.
pub struct Plan<T> {
    /// The values that the plain function will have then, if the test was a shortcut.
    values: Option<T>,
    passes: u32,
}

#[inline]
pub fn plan<T>() -> Plan<T> {
    Plan { values: None, passes: 0 }
}

impl<T> Plan<T> {
    /// The side to take, where the plain function takes `own` and the points nearby take the other.
    ///
    /// `side` runs one, and is told how often to pass over the test again. It gives nothing if it fails.
    #[cold]
    #[track_caller]
    pub fn choose(&mut self, own: bool, mut side: impl FnMut(bool, u32) -> Option<(T, Floats)>) -> bool {
        if self.values.is_some() {
            let is_passed = self.passes > 0;
            self.passes -= u32::from(is_passed);
            return own != is_passed;
        }
        let theirs = match trial::run(false, || side(!own, PASSES)) {
            (_, progress) if progress.is_singular => return own,
            (Ok(None), _) => return own,
            (Ok(Some((_, floats))), _) => floats,
            (Err(obstacle), _) => stop(obstacle.0),
        };
        match trial::run(true, || side(own, 0)) {
            (Ok(Some((values, ours))), _) if ours.agree(&theirs) => {
                *self = Plan { values: Some(values), passes: PASSES };
                !own
            }
            (Err(obstacle), _) => stop(obstacle.0),
            (_, progress) if progress.has_acted => stop("the side that runs has an effect, and other values"),
            _ => own,
        }
    }

    #[inline]
    pub fn values(self) -> Option<T> {
        self.values
    }
}

/// The same as [`stop`], for code that rustc must not find to end there.
#[track_caller]
pub fn cannot_try(reason: &'static str) -> bool {
    stop(reason)
}

/// Code that the compiler does not look into.
#[macro_export]
#[doc(hidden)]
macro_rules! __hidden {
    ($code:expr) => {
        $code
    };
}

/// Whether a variable is active, and whether the caller has it as a constant even so. The compiler answers this
/// itself, except in code that stays as written.
#[macro_export]
#[doc(hidden)]
macro_rules! __live {
    ($variable:tt) => {
        ($crate::runtime::flag::No, false)
    };
}
