//! A generic struct that holds a closure or an iterator. Those have no shadow of their own type, so it has none either.
//!
//! A field whose type is a bare parameter is *open*: the struct's shadow takes that field's as a parameter. A literal
//! has it from the value that it is given, and a signature from the parameter's bounds.

use super::Stream;
use crate::runtime::body::{Canonical, Kind, Uncanonical};
use crate::runtime::flag::{And, Flag};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{AsIs, Keep, Lifted, Liveness, Shadow, Shadowed};
use crate::runtime::witness::{Witness, unreached};

/// The shadow that `Self` has for these `Arguments`: [`Own`] or an [`AsIs`] for each of its type and const parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` holds a closure or an iterator, and has no derivative",
    note = "add `#[derive(Differentiable)]` to the type, and let the type of that field be the bare parameter"
)]
pub trait Open<M, List> {
    type Shadow: Shadow;
}

pub type OpenShadow<T, M, List> = <T as Open<M, List>>::Shadow;

/// Stands for a type argument's own shadow.
pub struct Own;

/// A list, as nested pairs. It goes on with [`Own`] once it reaches `()`, since a parameter may have a default.
pub trait Arguments {
    type Head;
    type Tail: Arguments;
}

impl Arguments for () {
    type Head = Own;
    type Tail = ();
}

impl<Head, Tail: Arguments> Arguments for (Head, Tail) {
    type Head = Head;
    type Tail = Tail;
}

pub trait Argument<T: ?Sized, M> {
    type Shadow: Shadow;
}

impl<T: Shadowed + ?Sized, M: Mode> Argument<T, M> for Own {
    type Shadow = T::Shadow<M>;
}

impl<T: ?Sized, M, S: Shadow> Argument<T, M> for AsIs<S> {
    type Shadow = S;
}

/// `S` is a shadow of `Self`, whatever those of its open fields are.
pub trait Opens<M, S> {}

/// A type that implements [`Opens`].
pub trait HasOpenFields {}

/// In the shadow `Self`, the field `NAME` is not open, or else has the shadow `S`.
pub trait Fits<const NAME: u64, S> {}

/// The shadow that a shadow has for the type argument at `INDEX`.
pub trait ArgumentAt<const INDEX: usize> {
    type Shadow;
}

/// The kind of a literal whose open fields are still to be given.
pub struct Opening<S>(Witness<S>);

impl<S: Shadow, Initial> Kind<Initial> for Opening<S> {
    type Shadow<Active: Flag> = Keep<And<S::Live, Active>, S>;
    type Full = S;
}

impl<S> Opening<S> {
    pub fn with<const NAME: u64, Field>(self, _: Field) -> Self
    where
        S: Fits<NAME, Field>,
    {
        self
    }
}

impl<S> Canonical<S> {
    pub fn with<const NAME: u64, Field>(self, _: Field) -> Self {
        self
    }
}

impl Uncanonical {
    pub fn with<const NAME: u64, Field>(self, _: Field) -> Self {
        self
    }
}

// Method lookup tries these in order, and takes the first whose bounds hold.
impl<T: Shadowed> Witness<T> {
    pub fn literal<M: Mode>(self, _: Witness<M>) -> Canonical<T::Shadow<M>> {
        unreached()
    }

    /// The shadow that a field has for a value of this type, and of this shadow.
    pub fn held<M: Mode, S>(self, _: Witness<M>, _: S) -> T::Shadow<M> {
        unreached()
    }
}

/// A constant leaves room for an active value.
type Unless<S, Constant> = <<S as Shadow>::Live as Liveness>::Pick<S, Constant>;

pub trait OpenLiteral<T>: Sized {
    fn literal<M, S>(self, _: Witness<M>) -> Opening<S>
    where
        T: Opens<M, S>,
    {
        unreached()
    }
}

impl<T: HasOpenFields> OpenLiteral<T> for Witness<T> {}

pub trait HeldIterator<Item: Shadowed>: Sized {
    fn held<M: Mode, S: Shadow>(self, _: Witness<M>, _: S) -> Unless<S, Stream<Item::Shadow<M>>> {
        unreached()
    }
}

impl<I: Iterator<Item: Shadowed>> HeldIterator<I::Item> for Witness<I> {}

pub trait AnyLiteral {
    fn literal<M>(&self, _: Witness<M>) -> Uncanonical {
        Uncanonical
    }

    fn held<M, S: Shadow>(&self, _: Witness<M>, _: S) -> Unless<S, Lifted> {
        unreached()
    }
}

impl<T: ?Sized> AnyLiteral for Witness<T> {}
