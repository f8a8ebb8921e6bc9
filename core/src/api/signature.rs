//! The types of a function's parameters and result, and the reasons for which it may have no entry points.

use crate::runtime::shadow::for_tuples;

/// A function that takes the tuple `A`. Inference finds `A` from the one impl that fits, so arguments can be coerced.
pub trait Signature<A> {
    type Result;
}

/// The signature of the `fn` pointer type `F`, which has this many parameters.
pub struct Takes<F, const ARITY: usize>(F);

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        impl<Function: FnOnce($($T),*) -> R, $($T,)* R> Signature<($($T,)*)> for Takes<Function, { <[u8]>::len(&[$($index),*]) }> {
            type Result = R;
        }
    };
}

for_tuples!(tuple);

/// A `fn(&()) -> *const T`, in which elision gives the lifetimes that `T` hides.
pub trait Spells<'a> {
    type Type: ?Sized;
}

impl<'a, T: ?Sized, F: FnOnce(&'a ()) -> *const T> Spells<'a> for F {
    type Type = T;
}

/// That `T`, with the lifetime `'a` for each of them.
pub type Spelt<'a, F> = <F as Spells<'a>>::Type;

/// A reference whose lifetime the function leaves out.
pub struct Elided;
/// Any other parameter.
pub struct Exact;

/// `A`, with the lifetime `'s` if its own is elided. An entry point that takes this is generic over `'s`, and so can be
/// passed where a closure is expected. `Bound` lets the impls assume that `A` outlives `'s`.
pub trait Shorten<'s, A, Bound = &'s A> {
    type Short;
}

pub type Short<'s, Kind, A> = <Kind as Shorten<'s, A>>::Short;

impl<A> Shorten<'_, A> for Exact {
    type Short = A;
}

impl<'s, T: ?Sized> Shorten<'s, &T> for Elided {
    type Short = &'s T;
}

impl<'s, T: ?Sized> Shorten<'s, &mut T> for Elided {
    type Short = &'s mut T;
}

/// Stands for the signature of a function that has no entry points. Nothing implements the trait, which says why.
macro_rules! obstacles {
    ($($Obstacle:ident $Trait:ident $message:literal $label:literal $note:literal;)*) => {$(
        pub struct $Obstacle;

        #[diagnostic::on_unimplemented(message = $message, label = $label, note = $note)]
        pub trait $Trait<A> {}

        impl<A> Signature<A> for $Obstacle
        where
            (): $Trait<A>,
        {
            type Result = f64;
        }
    )*};
}

obstacles! {
    AllConst HasActiveArgument
        "this function has nothing to differentiate"
        "every argument is Const"
        "give it an argument that holds a float, and is not declared Const";
    TakesClosure TakesNamedTypes
        "a function that takes a closure or an `impl Trait` has no entry points"
        "only #[autodiff] code can differentiate this"
        "supply that argument in a `differentiable!`, as in `differentiable!(|x: f64| f(|t| t * t, x)).grad(1.0)`";
    ReturnsBorrow ReturnsOwnedValue
        "a function that returns a borrow or an `impl Trait` has no entry points"
        "only #[autodiff] code can differentiate this"
        "use its result in a `differentiable!`, as in `differentiable!(|x: &[f64]| *f(x)).grad(&x)`";
}
