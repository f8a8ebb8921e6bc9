//! The descriptors of the entry points, and their variants.

use super::closure::{Holding, Nested};
use super::matrices::{self, Filled};
use super::outer::{Graph, InnerForward, InnerReverse, InnerSecond, Outer};
use super::passage::{Floats, nest, pull};
use super::sweeps::{self, Captures, Inner, Outside, fill};
use super::wrappers::{WithoutShadows, WrapsAll};
use crate::api::arguments::{Arguments, Roles};
use crate::api::entries::{Closure, Companion};
use crate::api::lists::{Bundle, Bundled, Flat, Flatten, Nest};
use crate::api::matrices::floats_of;
use crate::api::repeat::Repeat;
use crate::api::roles::Kind;
use crate::api::signature::Signature;
use crate::api::sweeps::Objective;
use crate::api::wrappers::{InForward, InReverse, UnwrapAll};
use crate::numerics::matrix::Matrix;
use crate::runtime::call::{Advice, ByRef, Callee, Missing};
use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Jet;
use crate::runtime::shadow::{Follow, Shadow, ShadowOf};
use crate::runtime::witness::unreached;
use crate::tangent::Differentiable;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::offset_of;

/// How a call names the function that it differentiates: by its path, or as a receiver before the arguments.
pub trait Subject<'a> {
    type Function: Captures + 'a;
    type Values<Rest>;
    type Shadows<M: Mode, Rest: Shadow>: Shadow;
    /// Whether its sweeps can only run together.
    type IsJoint: Flag;

    /// Gives `then` the function, the cells of its captures, and the other arguments.
    fn open<M: Mode, Rest, S: Shadow, T>(
        values: Self::Values<Rest>,
        shadows: Ptr<Self::Shadows<M, S>>,
        then: impl FnOnce(&Self::Function, Floats<M>, Rest, Ptr<S>) -> T,
    ) -> T;
}

impl<'a, B: Default, R: Default, W, L, Style> Subject<'a> for Callee<B, R, W, L, Style>
where
    Self: 'a,
{
    type Function = Self;
    type Values<Rest> = Rest;
    type Shadows<M: Mode, Rest: Shadow> = Rest;
    type IsJoint = No;

    fn open<M: Mode, Rest, S: Shadow, T>(
        values: Rest,
        shadows: Ptr<S>,
        then: impl FnOnce(&Self, Floats<M>, Rest, Ptr<S>) -> T,
    ) -> T {
        then(&Self::default(), Floats(Vec::new()), values, shadows)
    }
}

impl<'a, L, C: Differentiable, F, B, H, P, K, const ARITY: usize> Subject<'a>
    for Closure<Nested<L, C, F, B, H>, P, K, ARITY>
where
    Self: 'a,
{
    type Function = Nested<L, C, F, B, H>;
    type Values<Rest> = (&'a Self, Rest);
    type Shadows<M: Mode, Rest: Shadow> = (Ptr<Holding<C::Shadow<M>>>, Rest);
    type IsJoint = Yes;

    fn open<M: Mode, Rest, S: Shadow, T>(
        (closure, values): (&'a Self, Rest),
        shadows: Ptr<Self::Shadows<M, S>>,
        then: impl FnOnce(&Self::Function, Floats<M>, Rest, Ptr<S>) -> T,
    ) -> T {
        let own = shadows.field::<Ptr<Holding<C::Shadow<M>>>>(offset_of!(Self::Shadows<M, S>, 0));
        let captures = Floats::of(closure.0.captures(), Follow::follow(own).field(0));
        then(&closure.0, captures, values, shadows.field(offset_of!(Self::Shadows<M, S>, 1)))
    }
}

/// The shadows of a call on `X`, as a tuple.
type Shadows<'a, X, M, Rest> = Flat<<X as Subject<'a>>::Shadows<M, Rest>>;

fn outside<M: Mode>(graph: Ptr<Graph<M>>, captures: Floats<M>) -> Outside<M> {
    Outside { graph, captures, values: Floats(Vec::new()), directions: Floats(Vec::new()) }
}

/// Declares the variant of an entry point on `X`, whose signature is `P` and whose roles are `K`.
/// What its body gives may be `finish`ed into another type, whose seed is turned back by `unfinish`.
macro_rules! variant {
    ($Name:ident $generics:tt $arguments:tt -> $Output:ty where $bounds:tt |$($parameter:ident),*| $body:block) => {
        variant!($Name $generics $arguments -> $Output where $bounds |$($parameter),*| $body, of $Output, |value, shadow| (value, shadow), |seed| seed);
    };
    ($Name:ident[$($G:ident),*]($Values:ty, $Shadows:ty) -> $Output:ty where [$($bounds:tt)*]
     |$function:ident, $values:ident, $shadows:ident, $outside:ident| $body:block,
     of $Inner:ty, |$value:pat_param, $shadow:pat_param| $finish:expr, |$seed:pat_param| $unfinish:expr) => {
        pub struct $Name<X, P, K>(PhantomData<(X, P, K)>);

        impl<X, P, K> Default for $Name<X, P, K> {
            fn default() -> Self {
                $Name(PhantomData)
            }
        }

        impl<X, P, K> $Name<X, P, K> {
            #[track_caller]
            #[allow(clippy::type_complexity)]
            pub fn run<'a, M: Mode, A: Nest, L, R, T, $($G,)* Stable, Seeded>(
                &self,
                tape: &mut Tape<M>,
                values: T,
                shadows: Shadows<'a, X, M, $Shadows>,
                _: Advice<M, Stable, Seeded>,
            ) -> ($Output, ShadowOf<$Output, M>, fn(&mut Tape<M>, ShadowOf<$Output, M>) -> Shadows<'a, X, M, $Shadows>)
            where
                L: Arguments,
                R: Differentiable,
                X: Subject<'a, Values<$Values>: Flatten<Flat = T>, Shadows<M, $Shadows>: Flatten>,
                P: Signature<A, Result = R>,
                K: Roles<A::List, List = L>,
                $($bounds)*
            {
                const { assert!(L::LENT == 0, "a function whose derivative is inside another takes no `&mut`") };
                let (values, shadows) = (Flatten::unflatten(values), <X::Shadows<M, $Shadows>>::unflatten(shadows));
                let ($value, $shadow): ($Inner, _) = nest(tape, shadows, |shadows, graph| {
                    X::open(values, shadows, |$function, captures, $values: $Values, $shadows: Ptr<$Shadows>| {
                        #[allow(unused_mut)]
                        let mut $outside = outside(graph, captures);
                        $body
                    })
                });
                let (value, shadow) = $finish;
                (value, shadow, |tape, $seed| pull::<M, $Inner, X::Shadows<M, $Shadows>>(tape, $unfinish).flatten())
            }
        }
    };
}

/// The value and the gradient, and the jets of each.
#[allow(clippy::type_complexity)]
fn gradient<M: Mode, L: Arguments<Gradients: Bundle<Bundle: Differentiable>>, R: Differentiable>(
    function: &impl Inner<InnerReverse<M>, R>,
    (list, shadows): (L, Ptr<L::Shadows<M>>),
    mut outside: Outside<M>,
) -> ((R, Vec<Outer<M>>), (Bundled<L::Gradients>, Vec<Outer<M>>)) {
    let (mut zeros, mut jets) = (list.zeros(), Vec::new());
    outside.values = Floats::of_list(&list, &mut zeros, shadows, |_| true);
    outside.directions.0.push(Ptr::NULL);
    let (value, of_value, adjoints) =
        sweeps::reverse::<M, L, R, Yes>(function, (list, &mut zeros, |_| true), (vec![1.0], outside));
    ((value, of_value), (fill(L::gradients(zeros).bundle(), adjoints, &mut jets), jets))
}

variant! {
    Gradient[](A::List, L::Shadows<M>) -> Bundled<L::Gradients>
    where [X::Function: Inner<InnerReverse<M>, R>, R: Objective, L::Gradients: Bundle<Bundle: Differentiable>]
    |function, values, shadows, outside| {
        gradient(function, (K::list(values), shadows), outside).1
    }
}

variant! {
    ValueAndGradient[](A::List, L::Shadows<M>) -> (R, Bundled<L::Gradients>)
    where [X::Function: Inner<InnerReverse<M>, R>, R: Objective, L::Gradients: Bundle<Bundle: Differentiable>]
    |function, values, shadows, outside| {
        let (value, slopes) = gradient(function, (K::list(values), shadows), outside);
        ((value.0, slopes.0), [value.1, slopes.1].concat())
    }
}

variant! {
    Tangent[W, Wrappers, D](W, D) -> (R, R::Tangent)
    where [
        X::Function: Inner<InnerForward<M>, R>, D: Shadow, T: Nest<List = X::Values<W>>,
        K: WrapsAll<M, W, (), Wrappers = Wrappers, Shadows = D>,
        L: UnwrapAll<'a, InForward, Wrappers, 1>
    ]
    |function, values, shadows, outside| {
        let wrappers = K::split(values, shadows, &mut outside).0;
        sweeps::forward(function, L::unwrap_all(wrappers), outside)
    }
}

variant! {
    Adjoint[W, Wrappers, D](W, D) -> (R, Bundled<L::Returned>)
    where [
        X::Function: Inner<InnerReverse<M>, R>, D: Shadow, L::Returned: Bundle<Bundle: Differentiable>,
        K: WrapsAll<M, W, (ShadowOf<R::Tangent, M>, ()), Wrappers = Wrappers, Rest = (R::Tangent, ()), Shadows = D>,
        T: Nest<List = X::Values<W>>, L: UnwrapAll<'a, InReverse, Wrappers, 1>, Wrappers: WithoutShadows
    ]
    |function, values, shadows, outside| {
        const {
            assert!(R::AD_IS_FLOAT || !X::IsJoint::SET, "inside a derivative, `reverse` on a closure needs it to return a float");
        }
        let (wrappers, (seed, ()), after) = K::split(values, shadows, &mut outside);
        let ((list, mut zeros), floats) = (L::unwrap_all(wrappers), floats_of(&seed));
        outside.directions = Floats::of(&seed, after.field(0));
        let (value, mut jets, adjoints) = sweeps::reverse::<M, L, R, X::IsJoint>(
            function, (list, &mut zeros, |parameter| parameter.kind == Kind::Value), (floats, outside),
        );
        ((value, fill(L::returned(zeros).bundle(), adjoints, &mut jets)), jets)
    }
}

/// Gives the arguments their cells in the outer mode.
fn entered<M: Mode, L: Arguments, F>(
    (function, list): (&F, L),
    shadows: Ptr<L::Shadows<M>>,
    outside: Outside<M>,
) -> (&F, L, Outside<M>) {
    let values = Floats::of_list(&list, &mut Default::default(), shadows, |_| true);
    (function, list, Outside { values, ..outside })
}

variant! {
    Jacobian[](A::List, L::Shadows<M>) -> Matrix where [X::Function: Inner<InnerForward<M>, R>, L: Repeat]
    |function, values, shadows, outside| {
        matrices::jacobian::<M, L, R, _>(entered((function, K::list(values)), shadows, outside)).matrix()
    }
}

variant! {
    Hessian[](A::List, L::Shadows<M>) -> Matrix where [X::Function: Inner<InnerSecond<M>, R>, L: Repeat, R: Objective]
    |function, values, shadows, outside| {
        matrices::hessian::<M, L, R, _>(entered((function, K::list(values)), shadows, outside)).matrix()
    }
}

variant! {
    Pullback[](A::List, L::Shadows<M>) -> (R, Box<dyn FnOnce(R::Tangent) -> Bundled<L::Gradients>>)
    where [X::Function: Inner<InnerForward<M>, R>, L: Repeat, L::Gradients: Bundle<Bundle: Differentiable + 'static>]
    |function, values, shadows, outside| {
        let list = K::list(values);
        let zeros = L::gradients(list.zeros()).bundle();
        let Filled { value, mut jets, entries, .. } = matrices::jacobian::<M, L, R, _>(entered((function, list), shadows, outside));
        let entries = fill(vec![0.0; entries.len()], entries.into_iter(), &mut jets);
        jets.resize(jets.len() + floats_of(&zeros).len(), Jet::ZERO);
        ((value, entries, zeros), jets)
    },
    of (R, Vec<f64>, Bundled<L::Gradients>),
    |(value, entries, zeros), (shadow, mut buffer, _)| {
        let cells = Floats::<M>::of(&entries, Ptr::to(&mut buffer));
        ((value, matrices::pullback((entries, cells), zeros)), (shadow, Shadow::ZERO))
    },
    |(seed, _)| (seed, Shadow::ZERO, Shadow::ZERO)
}

macro_rules! descriptors {
    ($($name:ident $Variant:ident)*; $($lacking:ident)*) => {
        #[doc(hidden)]
        impl<F, P, K, const ARITY: usize, Facts> Companion<F, P, K, ARITY, Facts> {
            $(pub fn $name() -> Callee<$Variant<F, P, K>> {
                unreached()
            })*

            $(pub fn $lacking() -> Missing {
                unreached()
            })*
        }

        #[doc(hidden)]
        impl<L, C, F, B, H, P, K, const ARITY: usize> Closure<Nested<L, C, F, B, H>, P, K, ARITY> {
            $(pub fn $name(&self) -> Callee<$Variant<Self, P, K>, ByRef<Self>> {
                unreached()
            })*
        }
    };
}

descriptors! {
    __ad_grad Gradient __ad_value_and_grad ValueAndGradient __ad_forward Tangent __ad_reverse Adjoint
    __ad_jacobian Jacobian __ad_jacobian_reverse Jacobian __ad_hessian Hessian __ad_vjp Pullback;
    __ad_grad_into __ad_hvp __ad_value_grad_and_hvp __ad_forward_batch
}
