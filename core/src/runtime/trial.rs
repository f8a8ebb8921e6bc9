//! The mode in which the other side of an exact test is tried, before its slope is taken.
//!
//! It carries no derivative. It notes each partial that is not finite, and stops short of an effect, and of a loop or a
//! recursion that does not seem to end.

use super::flag::{Flag, No, Yes};
use super::memory::sweep_local;
use super::mode::Mode;
use super::scalar::{Jet, Num, Rule};
use core::cell::Cell;

/// How many iterations of loops without a count a trial may run, and how many bytes of stack it may take.
const MOST_TURNS: u32 = 1 << 20;
const MOST_STACK: usize = 256 << 10;

#[derive(Clone, Copy)]
pub struct Trial;

impl Mode for Trial {
    type Jet = Watched;
    type Adjoint = ();
    type Reverses = No;
    type OnlyForward = Yes;
    type Tries = Yes;
    const REVERSE: bool = false;
    const NO_ADJOINT: () = ();

    fn adjoint((): ()) -> Num<Watched> {
        Num::ZERO
    }

    fn store(_: Num<Watched>) {}
}

/// A tangent that stays zero.
#[derive(Clone, Copy)]
pub struct Watched(f64);

impl Jet for Watched {
    const ORDER: usize = 1;
    const WIDTH: usize = 1;
    const ZERO: Self = Watched(0.0);
    type IsEmpty = No;

    fn chain<R: Rule>([a, b, c]: [Num<Self>; 3], varying: u8, result: f64) -> Self {
        let at = [a.value, b.value, c.value, result].map(Num::<()>::constant);
        if (0..3).any(|side| varying >> side & 1 == 1 && !R::term(side, Num::constant(1.0), at).value.is_finite()) {
            update(|progress| progress.is_singular = true);
        }
        Self::ZERO
    }

    fn plus(self, _: Self) -> Self {
        self
    }

    fn lane(&mut self, _: usize) -> &mut f64 {
        &mut self.0
    }

    fn is_zero(self) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
pub struct Progress {
    /// Whether it is of the side that the plain function takes, whose effects are due.
    is_own_side: bool,
    pub has_acted: bool,
    pub is_singular: bool,
    turns: u32,
    /// Where the stack was as the outermost trial began.
    stack: Option<usize>,
}

sweep_local! {
    static PROGRESS: Cell<Progress> =
        Cell::new(Progress { is_own_side: true, has_acted: false, is_singular: false, turns: 0, stack: None });
}

fn update(change: impl FnOnce(&mut Progress)) -> Progress {
    PROGRESS.with(|cell| {
        let mut progress = cell.get();
        change(&mut progress);
        cell.set(progress);
        progress
    })
}

/// Why a side cannot be tried, as the end of a sentence.
pub struct Obstacle(pub &'static str);

impl core::fmt::Display for Obstacle {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(
            out,
            "cotangent: an active float is exactly equal to what it is tested for, so its slope may be that of the \
             test's other side. That cannot be tried, since {}. If the side that runs has the slope that is meant, \
             write `constant(..)` around the float in the test",
            self.0
        )
    }
}

/// Ends the present trial, or else the derivative.
#[cold]
#[track_caller]
pub fn stop(reason: &'static str) -> ! {
    #[cfg(all(feature = "std", panic = "unwind"))]
    if PROGRESS.with(Cell::get).stack.is_some() {
        std::panic::resume_unwind(alloc::boxed::Box::new(Obstacle(reason)));
    }
    panic!("{}", Obstacle(reason))
}

/// Runs one side. A panic in it gives `None`.
pub fn run<T>(is_own_side: bool, side: impl FnOnce() -> Option<T>) -> (Result<Option<T>, Obstacle>, Progress) {
    let outer = PROGRESS.with(Cell::get);
    update(|progress| {
        progress.stack = outer.stack.or(Some(core::ptr::from_ref(&outer).addr()));
        (progress.is_own_side, progress.has_acted) = (is_own_side && outer.is_own_side, false);
        progress.is_singular = false;
    });
    #[cfg(feature = "std")]
    let result = std::panic::catch_unwind(core::panic::AssertUnwindSafe(side)).or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        if text.is_some_and(|text| text.starts_with("cotangent")) {
            return Err(Obstacle("it has no derivative"));
        }
        panic.downcast().map_or(Ok(None), |obstacle| Err(*obstacle))
    });
    #[cfg(not(feature = "std"))]
    let result = Ok(side());
    let inner = PROGRESS.with(|cell| cell.replace(outer));
    update(|progress| progress.has_acted |= inner.has_acted);
    (result, inner)
}

/// Comes before a statement that may have an effect.
#[inline]
pub fn effect<M: Mode>() {
    if M::Tries::SET && !update(|progress| progress.has_acted = true).is_own_side {
        stop("it may have an effect");
    }
}

/// Starts an iteration of a loop that has no count.
#[inline]
pub fn turn<M: Mode>() {
    if M::Tries::SET {
        let Progress { is_own_side, is_singular, turns, .. } =
            update(|progress| progress.turns = progress.turns.saturating_add(1));
        if !is_own_side && (is_singular || turns > MOST_TURNS) {
            stop("it has a loop that may not end");
        }
    }
}

/// Comes before a call.
#[inline]
pub fn descend<M: Mode>() {
    if M::Tries::SET {
        let progress = update(|_| {});
        let depth = progress.stack.map_or(0, |start| start.abs_diff(core::ptr::from_ref(&progress).addr()));
        if !progress.is_own_side && depth > MOST_STACK {
            stop("it has a recursion that may not end");
        }
    }
}
