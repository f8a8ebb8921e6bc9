//! How an entry point tells the rules which cells are its roots. [`Memos`](crate::runtime::memory::Memos) uses them.

use crate::runtime::call::watch::{borrows_buffer, each_cell_run};
use crate::runtime::flag::{Flag, Flags};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Real, Shadow};
use alloc::vec::Vec;
use core::ops::Range;

/// The shadows of an entry point's arguments, as nested pairs.
pub trait Roots: Shadow {
    /// Those that are `Stable`, and too large for a rule to copy each time. The others are null.
    fn roots<Stable: Flags>(self) -> Self;
}

impl Roots for () {
    #[inline]
    fn roots<Stable: Flags>(self) {}
}

impl<S: Shadow, Rest: Roots> Roots for (S, Rest) {
    #[inline]
    fn roots<Stable: Flags>(self) -> Self {
        (if Stable::Head::SET && borrows_buffer::<S>() { self.0 } else { S::ZERO }, self.1.roots::<Stable::Tail>())
    }
}

pub(super) fn span<M: Mode>(run: Ptr<[Real<M>]>) -> Range<usize> {
    run.start().address()..run.start().address() + run.len() * size_of::<Real<M>>()
}

fn list<M: Mode, S: Shadow>(shadows: Ptr<()>, roots: &mut Vec<Range<usize>>) {
    each_cell_run::<M, S, _>(shadows.field(0).run(1), &mut |run| {
        roots.extend(run.filter(|run| !run.is_null()).map(span))
    });
}

/// Runs a forward sweep, with its roots on offer. Where the arguments cannot have any, this is no code at all.
#[inline(always)]
pub fn offering<M: Mode, Stable: Flags, S: Roots, R>(
    tape: &mut Tape<M>,
    shadows: S,
    run: impl FnOnce(&mut Tape<M>) -> R,
) -> R {
    let (has_roots, mut roots) = (borrows_buffer::<S>(), shadows.roots::<Stable>());
    if has_roots {
        tape.memos().offer_roots(Some((Ptr::to(&mut roots).field(0), list::<M, S>)));
    }
    let result = run(tape);
    if has_roots {
        tape.memos().offer_roots(None);
    }
    result
}

/// Ends the last sweep of such a call.
#[inline(always)]
pub fn settle<M, S: Shadow>(tape: &mut Tape<M>) {
    if borrows_buffer::<S>() {
        tape.memos().settle();
    }
}
