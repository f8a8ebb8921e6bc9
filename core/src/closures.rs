//! How a rule takes a closure whose captures may be active.
//!
//! Where the function takes an `impl Fn(A) -> R`, its rrule takes a [`ReverseFn<A, R>`] and its frule a
//! [`ForwardFn<A, R>`]. For an `impl Fn(&[T]) -> R`, `A` is `[T]`.
//!
//! ```
//! use cotangent::closures::{CapturesGradient, ForwardFn, ReverseFn};
//! use cotangent::prelude::*;
//!
//! #[autodiff(opaque)]
//! fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
//!     f(x)
//! }
//!
//! #[rrule(apply, f = Active, x = Active)]
//! fn apply_rrule(f: ReverseFn<f64, f64>, x: f64) -> (f64, impl FnOnce(f64) -> (CapturesGradient, f64)) {
//!     let (y, pullback) = f.vjp(x);
//!     (y, pullback)
//! }
//!
//! #[frule(apply, f = Active, x = Active)]
//! fn apply_frule(f: ForwardFn<f64, f64>, x: f64, dx: f64) -> (f64, f64) {
//!     f.jvp(x, dx)
//! }
//!
//! #[autodiff]
//! fn product(a: f64, b: f64) -> f64 {
//!     apply(|x| a * x, b)
//! }
//!
//! assert_eq!(product::grad(2.0, 3.0), (3.0, 2.0));
//! assert_eq!(product::forward(Duplicated(2.0, 1.0), Const(3.0)), (6.0, 3.0));
//! ```

use crate::__private::{Captures, Region, Shadow, Slot, Space, check_shape, publish, shape, unbox};
use crate::{Differentiable, Tangent};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

/// What a closure can take in a rule: a differentiable value, or a slice of them, which is passed by reference.
///
/// ```
/// use cotangent::closures::ReverseFn;
///
/// fn at_origin(f: &ReverseFn<[f64], f64>, g: &ReverseFn<(f64, f64), f64>) -> f64 {
///     f.call(&[0.0, 0.0]) + g.call((0.0, 0.0))
/// }
/// ```
pub trait Input: Differentiable {
    /// The value, or a reference to the slice.
    type Passed<'a>
    where
        Self: 'a;
    #[doc(hidden)]
    type Region: Region + ?Sized;
    #[doc(hidden)]
    fn ad_value<'a>(passed: &'a Self::Passed<'_>) -> &'a Self;
    #[doc(hidden)]
    fn ad_slot(tangent: &mut Self::Tangent) -> Slot<'_, Self::Region>;
}

impl<T: Differentiable> Input for T {
    type Passed<'a>
        = T
    where
        T: 'a;
    type Region = Shadow<T>;

    fn ad_value(passed: &T) -> &T {
        passed
    }

    fn ad_slot(tangent: &mut T::Tangent) -> Slot<'_, Shadow<T>> {
        Slot::Exact(tangent.ad_core_mut())
    }
}

impl<T: Differentiable> Input for [T] {
    type Passed<'a>
        = &'a [T]
    where
        T: 'a;
    type Region = [T::Tangent];

    fn ad_value<'a>(passed: &'a &[T]) -> &'a [T] {
        passed
    }

    fn ad_slot(tangent: &mut Vec<T::Tangent>) -> Slot<'_, [T::Tangent]> {
        Slot::Exact(tangent)
    }
}

type Pullback<A, R> = Box<dyn FnOnce(Shadow<R>, Slot<'_, Captures>, Slot<'_, <A as Input>::Region>)>;
type Split<'f, A, R> = dyn for<'a> Fn(<A as Input>::Passed<'a>) -> (R, Pullback<A, R>) + 'f;
type Forward<'f, A, R> =
    dyn for<'a> Fn(<A as Input>::Passed<'a>, Slot<'_, Captures>, Slot<'_, <A as Input>::Region>) -> (R, Shadow<R>) + 'f;

/// A closure from `A` to `R`, as an rrule takes it. The rule's pullback cannot hold it, but can hold
/// the pullbacks and gradients that come from it, which keep the values that the captures had.
///
/// ```
/// use cotangent::closures::ReverseFn;
///
/// fn slope(f: &ReverseFn<f64, f64>, x: f64) -> f64 {
///     let (_, pullback) = f.vjp(x);
///     pullback(1.0).1
/// }
/// ```
pub struct ReverseFn<'f, A: Input + ?Sized + 'static, R: Differentiable> {
    split: &'f Split<'f, A, R>,
    is_active: bool,
}

impl<'f, A: Input + ?Sized + 'static, R: Differentiable> ReverseFn<'f, A, R> {
    #[doc(hidden)]
    pub fn ad_new(split: &'f Split<'f, A, R>, is_active: bool) -> Self {
        Self { split, is_active }
    }

    /// The value at `x`.
    pub fn call(&self, x: A::Passed<'_>) -> R {
        (self.split)(x).0
    }

    /// The value at `x`, and a function from a seed to the gradients of the captures and of `x`.
    ///
    /// # Panics
    /// The function panics if the seed does not have the value's shape.
    pub fn vjp(&self, x: A::Passed<'_>) -> (R, impl FnOnce(Tangent<R>) -> (CapturesGradient, Tangent<A>) + use<A, R>) {
        let mut gradient = A::ad_value(&x).zero_tangent();
        let (value, pullback) = (self.split)(x);
        let shape = shape(&value);
        (value, move |mut seed| {
            shape.check_seed(&mut seed);
            let mut captures = Captures::default();
            pullback(unbox(seed), Slot::Exact(&mut captures), A::ad_slot(&mut gradient));
            (CapturesGradient(captures), gradient)
        })
    }

    /// Whether the gradient of the captures is wanted. If not, the rule may return an empty one.
    pub fn is_active(&self) -> bool {
        self.is_active
    }
}

/// A closure from `A` to `R` with the tangents of its captures, as an frule takes it.
///
/// ```
/// use cotangent::closures::ForwardFn;
///
/// fn slope(f: &ForwardFn<f64, f64>, x: f64) -> f64 {
///     f.frozen().jvp(x, 1.0).1
/// }
/// ```
pub struct ForwardFn<'f, A: Input + ?Sized + 'static, R: Differentiable> {
    forward: &'f Forward<'f, A, R>,
    captures: Option<&'f Captures>,
}

impl<'f, A: Input + ?Sized + 'static, R: Differentiable> ForwardFn<'f, A, R> {
    #[doc(hidden)]
    pub fn ad_new(forward: &'f Forward<'f, A, R>, captures: Option<&'f Captures>) -> Self {
        Self { forward, captures }
    }

    /// The value at `x`.
    pub fn call(&self, x: A::Passed<'_>) -> R {
        (self.forward)(x, Slot::Absent, Slot::Absent).0
    }

    /// The value at `x`, and its derivative as `x` moves along `dx` and the captures along their own tangents.
    ///
    /// # Panics
    /// If `dx` does not have the shape of `x`.
    #[track_caller]
    pub fn jvp(&self, x: A::Passed<'_>, mut dx: Tangent<A>) -> (R, Tangent<R>) {
        check_shape("x", &A::ad_value(&x), Some(&dx));
        let (value, shadow) = (self.forward)(x, self.captures.map_or(Slot::Absent, Slot::Shared), A::ad_slot(&mut dx));
        let tangent = publish(&value, shadow);
        (value, tangent)
    }

    /// The same closure, with its captures held constant.
    pub fn frozen(&self) -> Self {
        Self { forward: self.forward, captures: None }
    }

    /// Whether any capture has a tangent that is not zero.
    pub fn is_active(&self) -> bool {
        self.captures.is_some_and(|captures| !captures.ad_is_zero())
    }
}

impl<A: Input + ?Sized, R: Differentiable> fmt::Debug for ReverseFn<'_, A, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ReverseFn").finish_non_exhaustive()
    }
}

impl<A: Input + ?Sized, R: Differentiable> fmt::Debug for ForwardFn<'_, A, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ForwardFn").finish_non_exhaustive()
    }
}

/// The gradient of a closure's captures. The default is zero. Only those of one closure can be added.
///
/// ```
/// use cotangent::closures::{CapturesGradient, ReverseFn};
///
/// fn mean_gradient(f: &ReverseFn<f64, f64>, points: &[f64]) -> CapturesGradient {
///     let mut sum = CapturesGradient::default();
///     for &x in points {
///         sum += f.vjp(x).1(1.0).0;
///     }
///     sum * (1.0 / points.len() as f64)
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct CapturesGradient(pub(crate) Captures);

impl core::ops::AddAssign for CapturesGradient {
    fn add_assign(&mut self, other: Self) {
        self.0.ad_absorb(other.0);
    }
}

impl core::ops::Add for CapturesGradient {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

/// Zero stays zero whatever the other factor, as it does in derived code.
impl core::ops::Mul<f64> for CapturesGradient {
    type Output = Self;

    fn mul(mut self, factor: f64) -> Self {
        self.0.ad_visit(&mut |entry| *entry = if factor == 0.0 || *entry == 0.0 { 0.0 } else { factor * *entry });
        self
    }
}

/// Turns the gradients of one closure into lists of numbers and back.
///
/// A gradient holds only what its call read. A layout gives each float a position when it first sees
/// it, so a later list may be longer than an earlier one, whose missing entries are zero.
///
/// ```
/// use cotangent::closures::{CapturesGradient, Layout};
///
/// fn clipped(gradient: CapturesGradient) -> CapturesGradient {
///     let mut layout = Layout::default();
///     let numbers: Vec<f64> = layout.flatten(gradient).iter().map(|v| v.clamp(-1.0, 1.0)).collect();
///     layout.unflatten(&numbers)
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Every float seen so far, holding its position plus one.
    labels: Captures,
    len: usize,
}

impl Layout {
    /// The floats of `gradient`, each at its position.
    ///
    /// # Panics
    /// If there are more than 2²⁴ floats, and some are `f32`.
    pub fn flatten(&mut self, gradient: CapturesGradient) -> Vec<f64> {
        let zeroed = |captures: &Captures| (CapturesGradient(captures.clone()) * 0.0).0;
        self.labels.ad_absorb(zeroed(&gradient.0));
        let mut positions = Vec::with_capacity(self.len);
        self.labels.ad_visit(&mut |label| {
            if *label == 0.0 {
                self.len += 1;
                *label = self.len as f64;
            }
            positions.push(*label as usize - 1);
        });
        let sum: usize = positions.iter().sum();
        assert!(2 * sum + self.len == self.len * self.len, "the closure captures too many `f32`s to flatten");
        let (mut full, mut numbers, mut positions) = (zeroed(&self.labels), vec![0.0; self.len], positions.into_iter());
        full.ad_absorb(gradient.0);
        full.ad_visit(&mut |entry| positions.next().into_iter().for_each(|position| numbers[position] = *entry));
        numbers
    }

    /// The gradient whose floats are `numbers`.
    pub fn unflatten(&self, numbers: &[f64]) -> CapturesGradient {
        let mut gradient = self.labels.clone();
        gradient.ad_visit(&mut |entry| *entry = numbers.get(*entry as usize - 1).copied().unwrap_or(0.0));
        CapturesGradient(gradient)
    }
}
