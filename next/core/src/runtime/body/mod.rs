//! What the body of a variant is written in, apart from its calls.

mod arithmetic;
mod exits;
mod phase;
mod variable;

pub use arithmetic::{Scalar, UNREAD, exponent, num, seed, tangent, term, unread_num, widen};
pub use exits::{Try, branch, from_residual};
pub use phase::{Given, absent, fresh, given, given_if, pop, push, resume, supplied};
pub use variable::{
    AnyKind, Canonical, Kind, Uncanonical, assign, capture, collapse, component, declare, expand, home, leave, live,
    locate, tuple_of,
};
