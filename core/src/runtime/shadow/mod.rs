//! Shadows: all that is derived from a value, in that value's shape.
//!
//! A float's shadow holds its tangents and its adjoint. A reference's is a pointer to its target's shadow, so borrows
//! need no tracking, wherever they are stored. The forward sweep builds the shape and moves the tangents. The reverse
//! sweep touches adjoints only, and leaves zero behind it: a cell holds the adjoint of whichever value lived in it at
//! the point that the sweep has reached.

mod admit;
mod assume;
mod canonical;
mod compound;
mod object;
mod parts;
mod place;

pub use admit::{Admit, AsIs, Follow, admit};
pub use assume::{IfSized, unmet};
pub use canonical::{
    AlwaysFloat, AlwaysVarying, FloatIn, Pointee, ShadowOf, ShadowOfRef, Shadowed, Shapeless, Varying, ZeroOf,
};
pub use canonical::{IfFloat, IfPointed, Pointed, fingerprints};
pub(crate) use canonical::{owner_of, zeros};
pub use compound::{Boxed, Fallible, Lifted, Lost, Maybe, Object};
pub use object::Concrete;
pub(crate) use parts::Erased;
pub use parts::{
    Buf, Either, IfLive, Keep, Live, Liveness, Pullback, Real, Shadow, Visit, accumulate, add, alias, extract, keep,
    load, overwrite, record, release, restore, store, take, withdraw, zero,
};
pub use place::{
    Binding, Bounds, Checked, Field, FromEnd, Key, Middle, Peel, Position, SliceIndex, element, field, follow, key,
    loads, name, position, read, through, unread,
};

pub(crate) use compound::for_tuples;
