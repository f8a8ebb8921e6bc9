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

use super::forward::check_shape;
use crate::runtime::call::watch::{self, CellRun, Epoch};
use crate::runtime::call::{Held, ask};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Mode, Reverse};
use crate::runtime::scalar::Num;
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias, withdraw};
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{Adjoint, Build, Lane, drain, export, import, lasting, measure};
use crate::tangent::walk::{Side, Walker};
use crate::tangent::{Differentiable, Tangent, Target};
use alloc::collections::BTreeMap;
use alloc::rc::{Rc, Weak};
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
    type Held<M: Mode>: Shadow;
    #[doc(hidden)]
    fn ad_value<'a>(passed: &'a Self::Passed<'_>) -> &'a Self;
    #[doc(hidden)]
    fn ad_enter<W: Walker>(&self, tangent: Side<'_, Self::Tangent>, shadow: Ptr<Self::Held<W::Mode>>, walker: &mut W);
}

impl<T: Differentiable> Input for T {
    type Passed<'a>
        = T
    where
        T: 'a;
    type Held<M: Mode> = ShadowOf<T, M>;

    fn ad_value(passed: &T) -> &T {
        passed
    }

    fn ad_enter<W: Walker>(&self, tangent: Side<'_, T::Tangent>, shadow: Ptr<Self::Held<W::Mode>>, walker: &mut W) {
        T::ad_walk(Side::Read(self), tangent, shadow, walker);
    }
}

impl<T: Differentiable> Input for [T] {
    type Passed<'a>
        = &'a [T]
    where
        T: 'a;
    type Held<M: Mode> = Ptr<[ShadowOf<T, M>]>;

    fn ad_value<'a>(passed: &'a &[T]) -> &'a [T] {
        passed
    }

    fn ad_enter<W: Walker>(&self, tangent: Side<'_, Self::Tangent>, shadow: Ptr<Self::Held<W::Mode>>, walker: &mut W) {
        Self::walk_borrowed(Side::Read(self), Self::view(tangent), shadow, walker);
    }
}

type Plain<'f, A, R> = dyn for<'a> Fn(<A as Input>::Passed<'a>) -> R + 'f;

/// Calls a closure on `x`, whose shadow is at `place`. Gives the shadow of the result, unless that is a constant.
fn run<M: Mode, A: Input + ?Sized + 'static, R: Differentiable>(
    tape: &mut Tape<M>,
    closure: &Plain<'_, A, R>,
    x: A::Passed<'_>,
    place: Ptr<A::Held<M>>,
) -> (R, Held<ShadowOf<R, M>>) {
    let (value, result) = ask(tape, (Held { shadow: alias(place), cell: place },), || closure(x));
    (value, result.unwrap_or(Held::bare(Shadow::ZERO)))
}

/// Stands for one closure in one call of a rule, until that call's pullback has run.
#[doc(hidden)]
pub struct Ticket(Rc<Epoch>);

impl Default for Ticket {
    fn default() -> Self {
        Ticket(Rc::new(watch::advance()))
    }
}

impl Ticket {
    /// Adds what the pullback returned to the adjoints of the captures.
    pub fn redeem(self, gradient: CapturesGradient) {
        assert!(gradient.owner.is_none_or(|owner| owner == *self.0), "{FOREIGN}");
        gradient.entries.values().for_each(|&(cell, slope)| accumulate(cell, Real::from_adjoint(Num::constant(slope))));
    }
}

const FOREIGN: &str = "a `CapturesGradient` belongs to another closure, or to another call of the rule";

/// Runs `reverse`, and takes what it adds to `captures`, whose own adjoints it leaves as they were.
fn isolate(owner: Epoch, mut captures: Vec<CellRun>, reverse: impl FnOnce()) -> CapturesGradient {
    captures.sort_by_key(|run| (run.start().address(), run.len()));
    captures.dedup_by_key(|run| (run.start().address(), run.len()));
    let take_all = || {
        let cells = captures.iter().flat_map(|run| run.iter());
        cells.map(|cell| (cell, withdraw(cell))).filter(|(_, real)| real.seed().value != 0.0).collect::<Vec<_>>()
    };
    let earlier = take_all();
    reverse();
    let entries = take_all().into_iter().map(|(cell, real)| (cell.address(), (cell, real.seed().value))).collect();
    // A caller's buffer must not be left with the negative zeros of a sweep.
    let zero = Real::from_adjoint(Num::constant(0.0));
    captures.iter().for_each(|run| run.fill(zero));
    earlier.into_iter().for_each(|(cell, real)| accumulate(cell, real));
    CapturesGradient { owner: Some(owner), entries }
}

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
    closure: &'f Plain<'f, A, R>,
    ticket: Weak<Epoch>,
}

impl<'f, A: Input + ?Sized + 'static, R: Differentiable> ReverseFn<'f, A, R> {
    #[doc(hidden)]
    pub fn ad_new(closure: &'f Plain<'f, A, R>, ticket: &Ticket) -> Self {
        Self { closure, ticket: Rc::downgrade(&ticket.0) }
    }

    /// The value at `x`.
    pub fn call(&self, x: A::Passed<'_>) -> R {
        (self.closure)(x)
    }

    /// The value at `x`, and a function from a seed to the gradients of the captures and of `x`.
    ///
    /// # Panics
    /// The function panics if the seed does not have the value's shape.
    pub fn vjp(&self, x: A::Passed<'_>) -> (R, impl FnOnce(Tangent<R>) -> (CapturesGradient, Tangent<A>) + use<A, R>) {
        let (mut tape, mut gradient) = (Tape::<Reverse>::default(), A::ad_value(&x).zero_tangent());
        let place = lasting(&mut tape, 1).start();
        let mut build = Build::new(&mut tape, Cells::default());
        A::ad_value(&x).ad_enter(Side::Absent, place, &mut build);
        let inputs = build.walker;
        tape.push_fence();
        let ((value, result), captures) = watch::with_captures(|| run::<_, A, R>(&mut tape, self.closure, x, place));
        let (shape, mut outputs, shadow) = (value.zero_tangent(), Cells::default(), lasting(&mut tape, 1).start());
        shadow.set(result.shadow);
        R::ad_walk(Side::Read(&value), Side::Absent, shadow, &mut outputs);
        let (ticket, cell) = (self.ticket.clone(), result.cell);
        (value, move |seed| {
            let owner = *ticket.upgrade().expect("the pullback of a closure has outlived the call of its rule");
            check_shape("the closure's result", &shape, &seed);
            let captures = isolate(owner, captures, || {
                let import = &mut outputs.along(import(Adjoint));
                Differentiable::ad_walk(Side::Read(&shape), Side::Read(&seed), Ptr::NULL, import);
                accumulate(cell, withdraw(shadow));
                tape.unwind();
            });
            Differentiable::ad_walk(
                Side::Write(&mut gradient),
                Side::Absent,
                Ptr::NULL,
                &mut inputs.along(drain(Adjoint)),
            );
            (captures, gradient)
        })
    }

    /// Whether the gradient of the captures may be wanted. If not, the rule may return an empty one.
    pub fn is_active(&self) -> bool {
        true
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
    closure: &'f Plain<'f, A, R>,
    /// [`jvp_in`], for the mode that the closure was made in.
    jvp: Jvp<A, R>,
    lane: usize,
    is_frozen: bool,
}

type Jvp<A, R> = fn(&Plain<'_, A, R>, usize, <A as Input>::Passed<'_>, &Tangent<A>) -> (R, Tangent<R>);

fn jvp_in<M: Mode, A: Input + ?Sized + 'static, R: Differentiable>(
    closure: &Plain<'_, A, R>,
    lane: usize,
    x: A::Passed<'_>,
    dx: &Tangent<A>,
) -> (R, Tangent<R>) {
    let (mut tape, mut shadow) = (Tape::<M>::default(), Shadow::ZERO);
    let place = Ptr::to(&mut shadow);
    A::ad_value(&x).ad_enter(Side::Read(dx), place, &mut Build::new(&mut tape, import(Lane(lane))));
    let (value, mut result) = run::<M, A, R>(&mut tape, closure, x, place);
    let (mut tangent, export) = (value.zero_tangent(), &mut export::<M, _>(Lane(lane)));
    R::ad_walk(Side::Read(&value), Side::Write(&mut tangent), Ptr::to(&mut result.shadow), export);
    (value, tangent)
}

impl<'f, A: Input + ?Sized + 'static, R: Differentiable> ForwardFn<'f, A, R> {
    #[doc(hidden)]
    pub fn ad_new<M: Mode>(closure: &'f Plain<'f, A, R>, lane: usize) -> Self {
        Self { closure, jvp: |closure, lane, x, dx| jvp_in::<M, A, R>(closure, lane, x, dx), lane, is_frozen: false }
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
        let jvp = || (self.jvp)(self.closure, self.lane, x, &dx);
        if self.is_frozen { watch::frozen(jvp) } else { jvp() }
    }

    /// The same closure, with its captures held constant.
    pub fn frozen(&self) -> Self {
        Self { is_frozen: true, ..*self }
    }

    /// Whether a capture may have a tangent that is not zero.
    pub fn is_active(&self) -> bool {
        !self.is_frozen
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
#[derive(Clone, Default)]
pub struct CapturesGradient {
    owner: Option<Epoch>,
    /// The slopes that are not zero, each with its cell, by that cell's address.
    entries: BTreeMap<usize, (Ptr<Real<Reverse>>, f64)>,
}

impl fmt::Debug for CapturesGradient {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("CapturesGradient")?;
        formatter.debug_list().entries(self.entries.values().map(|(_, slope)| slope)).finish()
    }
}

/// The owner of two gradients that are put together.
fn common(one: Option<Epoch>, other: Option<Epoch>) -> Option<Epoch> {
    assert!(one.zip(other).is_none_or(|(one, other)| one == other), "{FOREIGN}");
    one.or(other)
}

impl core::ops::AddAssign for CapturesGradient {
    fn add_assign(&mut self, other: Self) {
        self.owner = common(self.owner, other.owner);
        for (address, (cell, slope)) in other.entries {
            self.entries.entry(address).or_insert((cell, 0.0)).1 += slope;
        }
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
        self.entries.retain(|_, (_, slope)| factor != 0.0 && *slope != 0.0);
        self.entries.values_mut().for_each(|(_, slope)| *slope *= factor);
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
    /// Every float seen so far, holding its position.
    positions: CapturesGradient,
}

impl Layout {
    /// The floats of `gradient`, each at its position.
    pub fn flatten(&mut self, gradient: CapturesGradient) -> Vec<f64> {
        let CapturesGradient { owner, entries } = &mut self.positions;
        *owner = common(*owner, gradient.owner);
        let mut numbers = vec![0.0; entries.len()];
        for (address, (cell, slope)) in gradient.entries {
            let position = entries.entry(address).or_insert((cell, numbers.len() as f64)).1 as usize;
            numbers.resize(entries.len(), 0.0);
            numbers[position] = slope;
        }
        numbers
    }

    /// The gradient whose floats are `numbers`.
    pub fn unflatten(&self, numbers: &[f64]) -> CapturesGradient {
        let mut gradient = self.positions.clone();
        gradient
            .entries
            .values_mut()
            .for_each(|(_, entry)| *entry = numbers.get(*entry as usize).copied().unwrap_or(0.0));
        gradient
    }
}
