//! What the body of a variant is written in, apart from its calls.

mod arithmetic;
mod column;
mod exits;
mod fields;
mod lanes;
mod phase;
mod proofs;
mod saving;
mod table;
mod variable;

pub use arithmetic::{
    Guard, Scalar, UNREAD, empty_product, empty_sum, exponent, float, jet, num, operand, seed, sow, tangent,
    tangent_without, terms, widen,
};
pub use column::{Length, column, counted, filled, least, length, put};
pub use exits::{FromResidual, Try, branch, failure, from_residual};
pub use fields::{NotDeref, steady};
pub use lanes::{Stream, rising_strips, strip_of, strips};
pub use phase::{Given, Joint, absent, backwards, fresh, given, given_if, mention, pop, pull, push, resume, supplied};
pub use proofs::{
    AnyName, Plain, decides, empty_vec, error, frozen, frozen_if, inspect, plain, plain_items, returns_loan, thaw,
};
pub use saving::{
    Sparse, Uneven, has_nan, has_no_adjoint, integer, is_flat, known, leads_to_flat, recall, reread, scaled, spare,
};
pub use table::{NotBuiltIn, Table, between, table};
pub use variable::{
    AnyKind, Canonical, Kind, Uncanonical, add_to, array_kind, array_of, as_it_is, assign, capture, collapse,
    component, declare, end, expand, float_kind, gather, give_back, home, keep_if, leave, live, locate, set, tuple_of,
};
