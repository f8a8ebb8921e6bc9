//! Iterators that the compiler did not fuse.
//!
//! A chain stays a chain of std's own adaptors around the user's own closures, so it draws exactly what the plain one
//! does. Small `map`s between them pass each item's shadow along through the mailbox.

#[macro_use]
mod pairs;

#[macro_use]
mod adaptors;
pub(super) mod consumers;
pub mod fused;
#[macro_use]
mod gather;
mod peekable;
mod returned;
mod sieve;
pub mod sources;
pub mod tabulate;

pub use adaptors::{Adaptors, AnyLength};
pub use consumers::Consumers;
pub use gather::buffer;
pub use pairs::{Answering, Pair, Passed, Source, answering, on_tape, pairs, start, stream, with_tape};
pub use returned::returned_kind;
