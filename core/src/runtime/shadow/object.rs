//! The shadow of a trait object. A pointer to it is one to the shadow of the object's own type, which only the object's
//! `impl` knows.

use super::admit::Admit;
use super::canonical::Shapeless;
use super::compound::{Boxed, Object};
use super::parts::{Buf, Live};
use super::place::Peel;
use crate::runtime::flag::No;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;

/// A shadow that is no pointer, so that its value is what becomes the object.
pub trait Concrete {}

impl Shapeless for Object {}

impl Peel for Object {
    type Target = Self;
    type Loads = No;
    type IsSlice = No;

    #[inline]
    fn peel(this: Ptr<Self>) -> Ptr<Self> {
        this
    }
}

impl<T: ?Sized, S: Concrete + Live> Admit<Ptr<Object>, T> for Ptr<S> {
    #[inline]
    fn forward<M: Mode>(self, _: &mut Tape<M>, _: &T) -> Ptr<Object> {
        self.field(0)
    }
}

// The cell is never released, since its size is forgotten.
impl<T: ?Sized, S: Concrete + Live> Admit<Boxed<Object>, T> for Boxed<S> {
    #[inline]
    fn forward<M: Mode>(self, _: &mut Tape<M>, _: &T) -> Boxed<Object> {
        Boxed(Buf::borrowed(self.0.items().start().field::<Object>(0).run(1)))
    }
}
