//! What the derives call.

use super::interface::Step;
use super::transfer::each_value;
use super::walk::{Differentiable, Side};
use crate::runtime::flag::{No, Yes};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Lifted, Pointee, Shadowed};
use core::marker::PhantomData;

/// `T`, behind a constant that calls [`has_derivative`] or [`has_shadow`].
///
/// If the type has no derivative, that constant fails to compile, and rustc then keeps quiet about everything that
/// mentions it. So the user sees one error, rather than one for each generated item.
pub type Proven<T, const PROOF: bool> = <T as Behind<PROOF>>::Itself;

pub trait Behind<const PROOF: bool> {
    type Itself: ?Sized;
}

impl<T: ?Sized, const PROOF: bool> Behind<PROOF> for T {
    type Itself = T;
}

pub const fn has_derivative<T: Differentiable + ?Sized>() -> bool {
    true
}

pub const fn has_shadow<T: Pointee + ?Sized>() -> bool {
    true
}

/// Stands for a closure in the type of a field.
pub struct Callable;

impl Shadowed for Callable {
    type Shadow<M: Mode> = Lifted;
}

/// `add_scaled` for a derived tangent. Unlike a value, it takes on the parts that it had left out as zeros.
#[inline]
pub fn add_tangent<T: Differentiable<Tangent = T>>(sum: &mut T, term: &T, factor: f64) {
    T::ad_walk(Side::Read(term), Side::Write(sum), Ptr::NULL, &mut Step::<false>(factor));
}

/// Multiplies or divides each float of a derived tangent.
#[inline]
pub fn scale_tangent<T: Differentiable>(tangent: &mut T, scale: impl Fn(f64) -> f64) {
    super::flat::change(tangent, |_, float| *float = scale(*float));
}

pub fn is_zero<T: Differentiable>(value: &T) -> bool {
    let mut is_zero = true;
    T::ad_walk(Side::Read(value), Side::Absent, Ptr::NULL, &mut each_value(|float, _| is_zero &= float == 0.0));
    is_zero
}

/// Asks whether `T` has a `Drop` impl. Method lookup prefers the inherent answer, where its bound holds.
pub struct Destructor<T>(pub PhantomData<T>);

#[allow(drop_bounds)] // The impl itself is what matters, not the drop glue.
impl<T: Drop> Destructor<T> {
    #[inline]
    pub fn exists(self) -> Yes {
        Yes
    }
}

pub trait WithoutDestructor {
    #[inline]
    fn exists(&self) -> No {
        No
    }
}

impl<T> WithoutDestructor for Destructor<T> {}

#[diagnostic::on_unimplemented(
    message = "the `Drop` impl of a differentiable type could store an active value, and lose its derivative",
    label = "this type has a destructor, and a Const or borrowed field",
    note = "do that work in an `#[autodiff]` method, or move the `Drop` impl to the type of the Const field"
)]
pub trait Harmless {}

#[diagnostic::do_not_recommend]
impl Harmless for No {}

#[inline]
pub fn forbid_destructor(_: impl Harmless) {}
