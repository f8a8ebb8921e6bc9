//! All the `unsafe` code of the crate: shadow memory, the tape, and the mailbox of closures.
//!
//! Generated code has no `unsafe`, so what this module exports is declared safe although it is not safe for every
//! caller. It is hidden, and only generated code and the rules of this crate call it. They keep these invariants:
//!
//! 1. **Shape.** The shadow of an active value has that value's shape. A [`Ptr`] is either null, which stands for a
//!    constant, or points to a shadow as long as its value. Only differentiated code can write an active value.
//! 2. **Order.** An element's shadow is touched only after the element itself was reached, with its bounds check.
//! 3. **Life.** A pointer that outlives a statement points into the tape, the arena, an entry point's argument, or the
//!    stack frame of a function that is still running. The first three stay allocated until the sweep ends.
//! 4. **Mirror.** The reverse sweep pops what the forward sweep pushed, in the opposite order, and reads a [`Slot`]
//!    only if the forward sweep filled it.
//!
//! Builds with debug assertions check 1, 2 and the sizes in 4.
#![allow(unsafe_code)]

mod arena;
mod block;
mod local;
mod mailbox;
mod memos;
mod pocket;
mod pointer;
mod promises;
mod proxy;
mod reached;
mod seen;
mod slot;
mod tape;
mod vector;

#[cfg(not(feature = "std"))]
pub(crate) use local::Exclusive;
pub use local::Running;
pub(crate) use local::sweep_local;
pub use mailbox::{Arguments, Labelled, Letter, Parcel, Stage, Taken, answer, collect, leave, post};
pub use memos::Memos;
pub use pocket::by_words;
pub use pointer::Ptr;
pub use promises::{expected, first_two, promised, push_within};
pub use proxy::Proxy;
pub use reached::{Reached, is_unreached, reached, reached_mut};
pub use seen::{Seen, seen, seen_from};
pub use slot::{Slot, Vacant, is_f64, recast, relabel};
pub use tape::{Kept, Scratch, Snapshot, Tape, release_memory};
pub use vector::as_one_vector;
