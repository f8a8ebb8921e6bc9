//! What generic code can see of a `differentiable!`, whose own type is local to its expansion.

use core::marker::PhantomData;

/// The value of a `differentiable!`.
#[diagnostic::on_unimplemented(
    message = "a solver needs a closure with derivatives",
    label = "not the value of a `differentiable!`",
    note = "write `differentiable!(|x: &[f64]| f(x))`, and pass it by value; it is `Copy`"
)]
pub trait Holder {
    type Variants;
    fn ad_variants(self) -> Self::Variants;
}

/// The closures of the forward, wide forward, split and second variants. `Inputs` describes each parameter.
pub struct Variants<Inputs, Output, Closures, Pullback>(pub Closures, pub Types<(Output, Pullback, Inputs)>);

pub type Types<T> = PhantomData<fn() -> T>;

impl<I, R, F: Clone, P> Clone for Variants<I, R, F, P> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// A `&T` parameter, and whether the pullback can take it again.
pub struct ByRef<T: ?Sized, Again>(PhantomData<T>, PhantomData<Again>);

/// A `&mut T` parameter.
pub struct ByMut<T: ?Sized>(PhantomData<T>);

/// A `T` parameter.
pub struct ByValue<T>(PhantomData<T>);
