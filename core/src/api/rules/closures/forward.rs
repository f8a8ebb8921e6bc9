//! A closure as an frule takes it.

use super::in_place;
use super::input::{Arguments, InFull, Input, Plain, Signature, Takes, run};
use crate::runtime::call::watch;
use crate::runtime::memory::{Ptr, Tape, relabel};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Shadow, ShadowOf};
use crate::tangent::transfer::{Build, Lane, export, import, measure};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Tangent};
use core::fmt;
use core::ops::Deref;

/// A closure with the tangents of its captures, as an frule takes it. `ForwardFn<A, R>` has one argument.
/// `ForwardFn<dyn Fn(A, &B, &mut C) -> R>` has any signature, and is called as it is.
///
/// ```
/// use cotangent::closures::ForwardFn;
///
/// fn slope(f: &ForwardFn<f64, f64>, x: f64) -> f64 {
///     f.frozen().jvp(x, 1.0).1
/// }
/// ```
pub struct ForwardFn<'f, A: ?Sized + 'f, R: Signature<A> = InFull> {
    closure: &'f R::Closure<'f>,
    /// A [`Jvp`] or an [`InPlace`], for the mode that the closure was made in and the types that it takes.
    derivative: fn(),
    lane: usize,
    is_active: bool,
    is_frozen: bool,
}

type Jvp<A, R> = fn(&Plain<'_, A, R>, usize, <A as Input>::Passed<'_>, &Tangent<A>) -> (R, Tangent<R>);
type InPlace<A, R> = fn(&dyn Fn(A) -> R, usize, A, &mut Tangent<A>) -> (R, Tangent<R>);

fn with_tangent<M: Mode, R: Differentiable>(value: R, mut shadow: ShadowOf<R, M>, lane: usize) -> (R, Tangent<R>) {
    let (mut tangent, export) = (value.zero_tangent(), &mut export::<M, _>(Lane(lane)));
    R::ad_walk(Side::Read(&value), Side::Write(&mut tangent), Ptr::to(&mut shadow), export);
    (value, tangent)
}

impl<A: ?Sized, R: Signature<A>> ForwardFn<'_, A, R> {
    /// The same closure, with its captures held constant.
    pub fn frozen(&self) -> Self {
        Self { is_frozen: true, ..*self }
    }

    /// Whether a capture may have a tangent that is not zero.
    pub fn is_active(&self) -> bool {
        self.is_active && !self.is_frozen
    }

    fn watching<T>(&self, call: impl FnOnce() -> T) -> T {
        if self.is_frozen { watch::frozen(call) } else { call() }
    }
}

impl<'f, A: Input + ?Sized + 'static, R: Differentiable> ForwardFn<'f, A, R> {
    #[doc(hidden)]
    pub fn ad_new<M: Mode>(closure: &'f Plain<'f, A, R>, lane: usize, is_active: bool) -> Self {
        let jvp: Jvp<A, R> = |closure, lane, x, dx| {
            let (mut tape, mut shadow) = (Tape::<M>::default(), Shadow::ZERO);
            let place = Ptr::to(&mut shadow);
            A::ad_value(&x).ad_enter(Side::Read(dx), place, &mut Build::new(&mut tape, import(Lane(lane))));
            let (value, result) = run::<M, A, R>(&mut tape, closure, x, place);
            with_tangent::<M, R>(value, result.shadow, lane)
        };
        Self { closure, derivative: relabel(jvp), lane, is_active, is_frozen: false }
    }

    /// The value at `x`.
    pub fn call(&self, x: A::Passed<'_>) -> R {
        (self.closure)(x)
    }

    /// The value at `x`, and its derivative as `x` moves along `dx` and the captures along their own tangents.
    ///
    /// # Panics
    /// If `dx` does not have the shape of `x`.
    #[track_caller]
    pub fn jvp(&self, x: A::Passed<'_>, dx: Tangent<A>) -> (R, Tangent<R>) {
        if let Some((value, shadow)) = measure(A::ad_value(&x), Some(&dx)).mismatch {
            panic!("`x` has length {value}, but its shadow has length {shadow}");
        }
        self.watching(|| relabel::<_, Jvp<A, R>>(self.derivative)(self.closure, self.lane, x, &dx))
    }
}

impl<'f, F: ?Sized> ForwardFn<'f, F> {
    /// `F` is a `dyn Fn`, and so takes nothing but `A`, with whatever lifetimes.
    #[doc(hidden)]
    pub fn ad_in_full<M: Mode, A: Arguments, R: Differentiable>(closure: &'f F, lane: usize, is_active: bool) -> Self
    where
        F: Takes<A, Output = R>,
    {
        let forward: InPlace<A, R> = |closure, lane, arguments, tangents| {
            let (mut tape, mut shadow) = (Tape::<M>::default(), Shadow::ZERO);
            let place = Ptr::to(&mut shadow);
            let copies = in_place::enter(&mut tape, (&arguments, tangents), place, Lane(lane));
            let (value, result) = in_place::call::<M, A, R>(&mut tape, place, || closure(arguments));
            let both = with_tangent::<M, R>(value, result.shadow, lane);
            let old = <ShadowOf<A, M>>::OWNS.then(|| tangents.clone());
            in_place::leave(&copies, tangents, Lane(lane));
            old.into_iter().for_each(|old| A::restore_owned(tangents, old));
            both
        };
        Self { closure, derivative: relabel(forward), lane, is_active, is_frozen: false }
    }

    /// Calls the closure, and gives its result with the tangent of that, as the arguments and the captures move.
    ///
    /// `tangents` has one for each argument. That of a `&mut` becomes the tangent of the new contents.
    ///
    /// # Panics
    /// If a tangent does not have the shape of its value, or the closure changes the length of a `&mut`.
    ///
    /// ```
    /// use cotangent::closures::ForwardFn;
    ///
    /// fn push(f: &ForwardFn<dyn Fn(&[f64], &mut [f64])>, x: &[f64], dx: Vec<f64>, y: &mut [f64]) -> Vec<f64> {
    ///     let mut tangents = (dx, vec![0.0; y.len()]);
    ///     f.forward((x, y), &mut tangents);
    ///     tangents.1
    /// }
    /// ```
    pub fn forward<A: Arguments, R: Differentiable>(&self, arguments: A, tangents: &mut Tangent<A>) -> (R, Tangent<R>)
    where
        F: Takes<A, Output = R>,
    {
        let (forward, closure) = (relabel::<_, InPlace<A, R>>(self.derivative), |all| self.closure.spread(all));
        self.watching(|| forward(&closure, self.lane, arguments, tangents))
    }
}

impl<F: ?Sized> Deref for ForwardFn<'_, F> {
    type Target = F;

    #[inline]
    fn deref(&self) -> &F {
        self.closure
    }
}

impl<A: ?Sized, R: Signature<A>> fmt::Debug for ForwardFn<'_, A, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ForwardFn").finish_non_exhaustive()
    }
}
