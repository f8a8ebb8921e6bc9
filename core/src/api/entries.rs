//! The entry points, for each number of parameters. All that they do is to make a list of their arguments.
//!
//! `F` has the variants, `P` is the function's type as a `fn` pointer, and `K` lists the roles of its parameters.

use super::arguments::{Arguments, Roles};
use super::check::{self, Copies};
use super::lists::{Bundle, Bundled, Nest, list};
use super::loss::Loss;
use super::matrices;
use super::repeat::Repeat;
use super::reusable;
use super::signature::{Short, Shorten, Signature};
use super::sweeps::{self, Objective, Workspace};
use super::variant::Variant;
use super::wrappers::{InBatch, InForward, InReverse, UnwrapAll};
use crate::numerics::differences::Run;
use crate::numerics::matrix::Matrix;
use crate::numerics::sparse::{Pattern, SparseMatrix, detect};
use crate::runtime::call::Callee;
use crate::runtime::flag::Flag;
use crate::runtime::memory::relabel;
use crate::runtime::mode::{Forward, Reverse, Second, Wide};
use crate::runtime::scalar::{Float, Lanes, Series};
use crate::tangent::Differentiable;
use alloc::boxed::Box;
use core::marker::PhantomData;

/// What the name of an `#[autodiff]` function means as a type.
///
/// `Facts` has whether `check!` tries second order, the list of the parameters' names, and whether the lifetime of
/// each is elided.
pub struct Companion<F, P, K, const ARITY: usize, Facts>(PhantomData<(F, P, K, Facts)>);

/// What `differentiable!` makes.
pub struct Closure<F, P, K, const ARITY: usize>(pub F, pub PhantomData<(P, K)>);

impl<F: Clone, P, K, const ARITY: usize> Clone for Closure<F, P, K, ARITY> {
    fn clone(&self) -> Self {
        Closure(self.0.clone(), PhantomData)
    }
}

impl<F: Copy, P, K, const ARITY: usize> Copy for Closure<F, P, K, ARITY> {}

impl<F: Default, P, K, const ARITY: usize, Facts> Companion<F, P, K, ARITY, Facts> {
    #[doc(hidden)]
    #[inline]
    pub fn __callee() -> F {
        F::default()
    }
}

/// A function with the option `explain`.
#[diagnostic::on_unimplemented(message = "this function has no report; write `#[autodiff(explain)]` on it")]
pub trait Explained {
    /// The report.
    const EXPLAIN: &'static str;
}

impl<B: Explained, R, W, L, S, P, K, const ARITY: usize, Facts> Companion<Callee<B, R, W, L, S>, P, K, ARITY, Facts> {
    /// What was generated, and why.
    pub const EXPLAIN: &'static str = B::EXPLAIN;
}

/// The name of a parameter, by its hash.
pub struct Name<const HASH: u64>;

macro_rules! parameter {
    ($A:ident) => { $A };
    ($A:ident $E:ident) => { Short<'_, $E, $A> };
}

/// Declares one entry point. It gives the list of arguments the type `L`, and the result the type `R`.
macro_rules! entry {
    (
        [[$($receiver:tt)*] $function:expr; $($A:ident $a:ident $($E:ident)?;)*] $(#[$doc:meta])*
        $name:ident[$($generics:tt)*]($($input:ident: $Input:ty),*) -> $Output:ty where [$($bounds:tt)*]
        |$f:ident, $list:ident| $body:expr
    ) => {
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name<$($generics)* $($A,)* L, R>($($receiver)* $($a: parameter!($A $($E)?),)* $($input: $Input),*) -> $Output
        where
            $($($E: for<'s> Shorten<'s, $A>,)?)*
            P: Signature<($($A,)*), Result = R>,
            K: Roles<list!($($A)*), List = L>,
            $($bounds)*
        {
            $(let $a: $A = relabel($a);)*
            let ($f, $list) = ($function, K::list(list!($($a)*)));
            $body
        }
    };
}

/// The same for an entry point whose arguments are wrapped.
macro_rules! wrapped_entry {
    (
        [[$($receiver:tt)*] $function:expr; $($W:ident $w:ident;)*] $(#[$doc:meta])*
        $name:ident[$($generics:tt)*]($($input:ident: $Input:ty),*) -> $Output:ty where [$($bounds:tt)*]
        $Entry:ident $N:tt |$workspace:ident, $f:ident, $unwrapped:ident| $body:expr
    ) => {
        $(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $name<'t, $($generics)* $($W,)* A: Nest, L, R: Differentiable>(
            $($receiver)* $($w: $W,)* $($input: $Input),*
        ) -> $Output
        where
            P: Signature<A, Result = R>,
            K: Roles<A::List, List = L>,
            L: UnwrapAll<'t, $Entry, list!($($W)*), $N>,
            $($bounds)*
        {
            let (mut $workspace, $f, $unwrapped) = (Workspace::new(), $function, L::unwrap_all(list!($($w)*)));
            $body
        }
    };
}

/// Declares the entry points that fill a matrix, both with and without `_into`. A sparse one runs `$sweeps`.
macro_rules! matrix_entries {
    ($call:tt $into_call:tt $what:literal $bounds:tt $name:ident $into:ident) => {
        entry! { $call #[doc = concat!($what, ".")]
            $name[]() -> Matrix where $bounds |f, list| {
                let mut out = Matrix::default();
                matrices::$name::<L, R>(f, list, &mut out);
                out
            }
        }
        entry! { $into_call #[doc = concat!($what, ". Overwrites the last argument, and returns the value.")]
            $into[](out: &mut Matrix) -> R where $bounds |f, list| matrices::$name(f, list, out)
        }
    };
    ($call:tt $into_call:tt $what:literal $sweeps:ident $bounds:tt $name:ident $into:ident $detect:ident, symmetric: $symmetric:literal) => {
        entry! { $call #[doc = concat!($what, ", at the entries of a pattern.")]
            $name[](pattern: &Pattern) -> SparseMatrix where $bounds |f, list| {
                let mut out = SparseMatrix::zeros(pattern);
                matrices::$sweeps::<L, R>(f, list, |map| out.fill(map, $symmetric));
                out
            }
        }
        entry! { $into_call #[doc = concat!($what, ", at the entries of the last argument, which it overwrites. Returns the value.")]
            $into[](out: &mut SparseMatrix) -> R where $bounds |f, list| matrices::$sweeps(f, list, |map| out.fill(map, $symmetric))
        }
        entry! { $call #[doc = concat!($what, "'s entries that may be nonzero, along the branches that this call takes.")]
            $detect[]() -> Pattern where $bounds |f, list| {
                let mut out = Pattern::default();
                matrices::$sweeps::<L, R>(f, list, |map| out = detect(map, $symmetric));
                out
            }
        }
    };
}

/// An entry point whose result could borrow from an argument takes its parameters as `$exact`.
macro_rules! entries {
    ($call:tt $exact:tt) => {
        entry! { $call
            /// The gradient of a float, or of the first part of a pair. A function's error comes in its place.
            grad[]() -> R::With<Bundled<L::Gradients>> where [F: Variant<Reverse>, L: Arguments<Gradients: Bundle>, R: Loss]
            |f, list| {
                let (value, gradient) = R::sweep(f, list);
                value.with(|_| gradient)
            }
        }
        entry! { $call
            /// The value and the gradient.
            value_and_grad[]() -> R::With<(R::Value, Bundled<L::Gradients>)>
            where [F: Variant<Reverse>, L: Arguments<Gradients: Bundle>, R: Loss]
            |f, list| {
                let (value, gradient) = R::sweep(f, list);
                value.with(|value| (value, gradient))
            }
        }
        entry! { $call
            /// Overwrites the last argument with the gradient, and returns the value.
            grad_into[](out: Bundled<L::Outs<'_>>) -> R
            where [F: Variant<Reverse>, L: for<'t> Arguments<Outs<'t>: Bundle>, R: Objective]
            |f, list| sweeps::grad_into(f, list, Bundle::unbundle(out))
        }
        entry! { $exact
            /// The value, and a function from a seed to the gradient.
            vjp[]() -> (R, Box<dyn FnOnce(R::Tangent) -> Bundled<L::Gradients>>)
            where [F: Variant<Reverse>, L: Arguments<Gradients: Bundle<Bundle: 'static>>, R: Differentiable]
            |f, list| sweeps::vjp(f, list)
        }
        wrapped_entry! { $exact
            /// Adds the gradient, times the seed, to each shadow. Returns the value, and the gradients of the by-value
            /// arguments.
            ///
            /// Each argument is wrapped: `Active(v)`, `Duplicated(&v, &mut shadow)` or `Const(v)`.
            reverse[](seed: R::Tangent) -> (R, Bundled<L::Returned>) where [F: Variant<Reverse>, L::Returned: Bundle]
            InReverse 1 |workspace, f, unwrapped| sweeps::reverse(f, &mut workspace, unwrapped, seed)
        }
        wrapped_entry! { $exact
            /// The value, and its derivative along the given tangents.
            ///
            /// Each argument is wrapped: `Duplicated(v, tangent)` or `Const(v)`.
            forward[]() -> (R, R::Tangent) where [F: Variant<Forward>]
            InForward 1 |workspace, f, unwrapped| {
                let (value, [slope]) = sweeps::forward::<F, L, R, 1>(f, &mut workspace, unwrapped);
                (value, slope)
            }
        }
        entry! { $call
            /// The product of the Hessian with the last argument.
            hvp[](direction: Bundled<L::Directions<'_>>) -> Bundled<L::Gradients>
            where [F: Variant<Second>, L: Arguments<Gradients: Bundle>, for<'t> L::Directions<'t>: Bundle, R: Objective]
            |f, list| sweeps::hvp::<F, L, R>(f, list, Bundle::unbundle(direction), None).1
        }
        entry! { $call
            /// The value, the gradient, and the product of the Hessian with the last argument.
            value_grad_and_hvp[](direction: Bundled<L::Directions<'_>>) -> (R, Bundled<L::Gradients>, Bundled<L::Gradients>)
            where [F: Variant<Second>, L: Arguments<Gradients: Bundle>, for<'t> L::Directions<'t>: Bundle, R: Objective]
            |f, list| sweeps::value_grad_and_hvp(f, list, Bundle::unbundle(direction))
        }
        matrix_entries! { $call $exact "The Jacobian, by forward mode" [F: Variant<Wide>, L: Repeat, R: Differentiable]
            jacobian jacobian_into
        }
        matrix_entries! { $call $exact "The Jacobian, by reverse mode" [F: Variant<Reverse>, L: Repeat, R: Differentiable]
            jacobian_reverse jacobian_reverse_into
        }
        matrix_entries! { $call $exact "The Jacobian" by_columns [F: Variant<Wide>, L: Repeat, R: Differentiable]
            sparse_jacobian sparse_jacobian_into jacobian_pattern, symmetric: false
        }
        matrix_entries! { $call $call "The Hessian" [F: Variant<Second>, L: Repeat, R: Objective + Differentiable]
            hessian hessian_into
        }
        matrix_entries! { $call $call "The Hessian" by_products [F: Variant<Second>, L: Repeat, R: Objective + Differentiable]
            sparse_hessian sparse_hessian_into hessian_pattern, symmetric: true
        }
    };
}

macro_rules! companion {
    ($arity:literal $($A:ident $a:ident $E:ident)*) => {
        #[allow(clippy::too_many_arguments, clippy::type_complexity)]
        impl<F: Default, P, K, Curved: Flag, Names, $($E),*> Companion<F, P, K, $arity, (Curved, Names, ($($E,)*))> {
            entries!([[] &F::default(); $($A $a $E;)*] [[] &F::default(); $($A $a;)*]);

            wrapped_entry! { [[] &F::default(); $($A $a;)*]
                /// Like `forward`, with an array of tangents for each argument.
                forward_batch[const N: usize,]() -> (R, [R::Tangent; N]) where [F: Variant<Forward<Lanes<N>>>]
                InBatch N |workspace, f, unwrapped| sweeps::forward(f, &mut workspace, unwrapped)
            }

            entry! { [[] F::default(); $($A $a;)*]
                /// The value, and a function from a seed to the gradient that can be called many times.
                pullback[]() -> (R, impl Fn(R::Tangent) -> Bundled<L::Gradients>)
                where [F: Variant<Reverse>, L: Repeat<Gradients: Bundle>, R: Differentiable]
                |f, list| reusable::pullback(f, list)
            }

            entry! { [[] &F::default(); $($A $a $E;)*]
                /// The value, and then its first `N - 1` derivatives along the last argument.
                derivatives[const N: usize,](direction: Bundled<L::Directions<'_>>) -> [R; N]
                where [F: Variant<Forward<Series<N>>>, L: Arguments, for<'t> L::Directions<'t>: Bundle, R: Objective + Float]
                |f, list| sweeps::derivatives::<F, L, R, N>(f, list, Bundle::unbundle(direction))
            }

            entry! { [[] &F::default(); $($A $a;)*] #[doc(hidden)]
                __check[Modes: check::Modes,](plain: impl FnOnce($($A),*) -> R, run: &mut Run, _modes: Modes) -> ()
                where [F: Variant<Forward> + Variant<Reverse> + Variant<Second>, L: Copies<Values = list!($($A)*)>, R: Differentiable]
                |f, list| check::evaluate::<Modes, Curved, F, L, R>(f, list, |list!($($a)*)| plain($($a),*), run)
            }
        }
    };
}

macro_rules! closure {
    ($arity:literal $($A:ident $a:ident $E:ident)*) => {
        #[allow(clippy::too_many_arguments, clippy::type_complexity)]
        impl<F, P, K> Closure<F, P, K, $arity> {
            entries!([[&self,] &self.0; $($A $a;)*] [[&self,] &self.0; $($A $a;)*]);
        }
    };
}

/// Calls `$each!` for each leading part of the parameters.
macro_rules! arities {
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $arity:literal $A:ident $a:ident $E:ident $($rest:tt)*) => {
        $each!($arity $($done)* $A $a $E);
        arities!($each [$($done)* $A $a $E] $($rest)*);
    };
}

arities!(closure [] 1 A1 a1 E1 2 A2 a2 E2 3 A3 a3 E3 4 A4 a4 E4 5 A5 a5 E5 6 A6 a6 E6);
arities!(companion []
    1 A1 a1 E1 2 A2 a2 E2 3 A3 a3 E3 4 A4 a4 E4 5 A5 a5 E5 6 A6 a6 E6 7 A7 a7 E7 8 A8 a8 E8
    9 A9 a9 E9 10 A10 a10 E10 11 A11 a11 E11 12 A12 a12 E12 13 A13 a13 E13 14 A14 a14 E14
    15 A15 a15 E15 16 A16 a16 E16
);
