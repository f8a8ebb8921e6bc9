//! A closure as an rrule takes it.

use super::captures::{CapturesGradient, Ledger, Ticket};
use super::in_place;
use super::input::{Arguments, InFull, Input, Signature, Takes, run};
use crate::api::rules::forward::check_shape;
use crate::api::rules::matrix::flatten;
use crate::runtime::call::{Held, ask, watch};
use crate::runtime::flag::Inert;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::{Mode, Reverse};
use crate::runtime::shadow::{Shadow, ShadowOf, accumulate, withdraw};
use crate::tangent::cells::Cells;
use crate::tangent::transfer::{Adjoint, Build, drain, import, lasting};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Tangent};
use alloc::rc::{Rc, Weak};
use alloc::vec::Vec;
use core::any::Any;
use core::fmt;
use core::ops::Deref;

/// A closure, as an rrule takes it. `ReverseFn<A, R>` has one argument. `ReverseFn<dyn Fn(A, &B, &mut C) -> R>` has
/// any signature, and is called as it is.
///
/// The rule's pullback gets it again with `keep(..)`. It can also hold the pullbacks and gradients that come from it.
///
/// ```
/// use cotangent::closures::ReverseFn;
///
/// fn slope(f: &ReverseFn<f64, f64>, x: f64) -> f64 {
///     let (_, pullback) = f.vjp(x);
///     pullback(1.0).1
/// }
///
/// fn at_start(f: &ReverseFn<dyn Fn(f64, &[f64], &mut [f64])>, y: &[f64], dy: &mut [f64]) {
///     f(0.0, y, dy);
/// }
/// ```
pub struct ReverseFn<'f, A: ?Sized + 'f, R: Signature<A> = InFull> {
    closure: &'f R::Closure<'f>,
    ledger: Weak<Ledger>,
    /// That of the rule's caller, while a call can be recorded on it.
    tape: Ptr<Tape<Reverse>>,
    is_active: bool,
    is_frozen: bool,
}

fn upgraded(ledger: &Weak<Ledger>) -> Rc<Ledger> {
    ledger.upgrade().expect("the pullback of a closure has outlived the call of its rule")
}

/// Gives the shadow of a result a place. Its adjoints gather in the cells, and the step hands them to the closure.
fn outputs<R: Differentiable>(
    tape: &mut Tape<Reverse>,
    (value, result): (&R, Held<ShadowOf<R, Reverse>>),
) -> Cells<Reverse> {
    let (mut cells, shadow, cell) = (Cells::default(), lasting(tape, 1).start(), result.cell);
    shadow.set(result.shadow);
    R::ad_walk(Side::Read(value), Side::Absent, shadow, &mut cells);
    tape.push_step(move |_| accumulate(cell, withdraw(shadow)));
    cells
}

impl<'f, A: ?Sized, R: Signature<A>> ReverseFn<'f, A, R> {
    #[doc(hidden)]
    pub fn ad_new(closure: &'f R::Closure<'f>, ticket: &Ticket, is_active: bool) -> Self {
        Self { closure, ledger: Rc::downgrade(&ticket.0), tape: Ptr::NULL, is_active, is_frozen: false }
    }

    #[doc(hidden)]
    pub fn ad_on<M: Mode>(self, tape: Option<&mut Tape<M>>) -> Self {
        Self { tape: tape.and_then(|tape| (tape as &mut dyn Any).downcast_mut()).map_or(Ptr::NULL, Ptr::to), ..self }
    }

    /// The same closure, with its captures held constant. Its derivatives then cost nothing for them.
    pub fn frozen(&self) -> Self {
        Self { is_frozen: true, ledger: self.ledger.clone(), ..*self }
    }

    /// Whether the gradient of the captures may be wanted. If not, the rule may return an empty one.
    pub fn is_active(&self) -> bool {
        self.is_active && !self.is_frozen
    }

    #[inline]
    fn watching<T>(&self, ledger: &Ledger, call: impl FnOnce() -> T) -> T {
        if self.is_frozen { watch::frozen(call) } else { ledger.watching(call) }
    }
}

impl<A: Input + ?Sized + 'static, R: Differentiable> ReverseFn<'_, A, R> {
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
        let (value, result) =
            self.watching(&upgraded(&self.ledger), || run::<_, A, R>(&mut tape, self.closure, x, place));
        let (shape, outputs) = (value.zero_tangent(), outputs(&mut tape, (&value, result)));
        let (ledger, is_frozen) = (self.ledger.clone(), self.is_frozen);
        (value, move |seed| {
            let (ledger, mut captures) = (upgraded(&ledger), CapturesGradient::default());
            check_shape("the closure's result", &shape, &seed);
            Differentiable::ad_walk(
                Side::Read(&shape),
                Side::Read(&seed),
                Ptr::NULL,
                &mut outputs.along(import(Adjoint)),
            );
            if is_frozen {
                tape.unwind();
            } else {
                // The arena's memory is used again by the next call.
                let buffer = tape.allocate::<f64>(ledger.floats()).part(0, ledger.floats());
                buffer.fill(0.0);
                buffer.update(|buffer| {
                    ledger.gather(buffer, || tape.unwind());
                    captures = ledger.gradient(buffer);
                });
            }
            let drain = &mut inputs.along(drain(Adjoint));
            Differentiable::ad_walk(Side::Write(&mut gradient), Side::Absent, Ptr::NULL, drain);
            (captures, gradient)
        })
    }

    /// Like [`vjp`](Self::vjp), for the captures alone. That looks at every captured float. In the rule's body, this
    /// costs only what the call reads, since the closure is reversed after the rule's pullback.
    ///
    /// ```
    /// use cotangent::closures::{CapturesGradient, ReverseFn};
    ///
    /// fn at_zero(f: ReverseFn<f64, f64>) -> (f64, impl FnOnce(f64) -> CapturesGradient + use<>) {
    ///     f.vjp_captures(0.0)
    /// }
    /// ```
    pub fn vjp_captures(&self, x: A::Passed<'_>) -> (R, impl FnOnce(Tangent<R>) -> CapturesGradient + use<A, R>) {
        let mut x = Some(x);
        let recorded = (!self.is_frozen).then_some(self.tape).and_then(|tape| {
            tape.update(|tape| {
                let (value, result) = ask(tape, (Held::bare(Inert),), || x.take().map(self.closure));
                let value = value.expect("the argument is there");
                let cells = outputs(tape, (&value, result.unwrap_or(Held::bare(Shadow::ZERO))));
                (Ok((value.zero_tangent(), cells)), value)
            })
        });
        let (reverse, value) = recorded.unwrap_or_else(|| {
            let (value, pullback) = self.vjp(x.expect("the argument is there"));
            (Err(pullback), value)
        });
        let ledger = self.ledger.clone();
        (value, move |seed| match reverse {
            Ok((shape, cells)) => {
                let mut slopes = Vec::new();
                check_shape("the closure's result", &shape, &seed);
                flatten(&shape, &seed, |slope| slopes.push(slope));
                let cells = cells.runs().flat_map(|run| (0..run.len()).map(move |index| run.at(index)));
                upgraded(&ledger).gradient_of(cells.zip(slopes))
            }
            Err(pullback) => pullback(seed).0,
        })
    }
}

impl<F: ?Sized> ReverseFn<'_, F> {
    /// Calls the closure, and at once its reverse from the `seed` of its result. It gives that result.
    ///
    /// `shadows` has a tangent for each argument, to which its gradient is added. That of a `&mut` enters as the seed of
    /// the new contents, and leaves as the gradient of the old. The gradient of the captures is added to `captures`,
    /// which grows by zeros if it is too short. With buffers of the right lengths, a call allocates nothing.
    ///
    /// # Panics
    /// If a shadow or the seed does not have the shape of its value, or the closure changes the length of a `&mut`.
    ///
    /// ```
    /// use cotangent::closures::{CapturesGradient, ReverseFn};
    ///
    /// fn pull(f: &ReverseFn<dyn Fn(&[f64], &mut [f64])>, x: &[f64], seed: Vec<f64>) -> (CapturesGradient, Vec<f64>) {
    ///     let (mut y, mut captures) = (vec![0.0; seed.len()], Vec::new());
    ///     let mut shadows = (vec![0.0; x.len()], seed);
    ///     f.reverse((x, &mut y[..]), &mut shadows, (), &mut captures);
    ///     (f.gradient(&captures), shadows.0)
    /// }
    /// ```
    #[track_caller]
    pub fn reverse<A: Arguments, R: Differentiable>(
        &self,
        arguments: A,
        shadows: &mut Tangent<A>,
        seed: Tangent<R>,
        captures: &mut Vec<f64>,
    ) -> R
    where
        F: Takes<A, Output = R>,
    {
        let (ledger, mut tape, mut shadow) = (upgraded(&self.ledger), Tape::<Reverse>::default(), Shadow::ZERO);
        let (tape, place) = (&mut tape, Ptr::to(&mut shadow));
        let copies = in_place::enter(tape, (&arguments, shadows), place, Adjoint);
        tape.push_fence();
        let call = || in_place::call::<_, A, R>(tape, place, || self.closure.spread(arguments));
        let (value, mut result) = self.watching(&ledger, call);
        check_shape("the closure's result", &value, &seed);
        R::ad_walk(
            Side::Read(&value),
            Side::Read(&seed),
            Ptr::to(&mut result.shadow),
            &mut import::<Reverse, _>(Adjoint),
        );
        accumulate(result.cell, result.shadow);
        if self.is_frozen {
            tape.unwind();
        } else {
            captures.resize(captures.len().max(ledger.floats()), 0.0);
            ledger.gather(captures, || tape.unwind());
        }
        in_place::leave(&copies, shadows, Adjoint);
        value
    }

    /// How many active floats the closure captures, which it calls once to learn. That is the length of the buffer
    /// for [`reverse`](Self::reverse). A closure that it captures in turn counts once it has been called.
    ///
    /// ```
    /// fn buffer(f: &cotangent::closures::ReverseFn<dyn Fn(f64, f64) -> f64>) -> Vec<f64> {
    ///     vec![0.0; f.count_captures((0.0, 1.0))]
    /// }
    /// ```
    pub fn count_captures<A>(&self, arguments: A) -> usize
    where
        F: Takes<A>,
    {
        let ledger = upgraded(&self.ledger);
        ledger.watching(|| self.closure.spread(arguments));
        ledger.floats()
    }

    /// What the pullback returns for a buffer that [`reverse`](Self::reverse) has filled, or a combination of such.
    ///
    /// # Panics
    /// If the buffer is longer than any of those.
    pub fn gradient(&self, captures: &[f64]) -> CapturesGradient {
        upgraded(&self.ledger).gradient(captures)
    }
}

impl<F: ?Sized> Deref for ReverseFn<'_, F> {
    type Target = F;

    #[inline]
    fn deref(&self) -> &F {
        self.closure
    }
}

impl<A: ?Sized, R: Signature<A>> fmt::Debug for ReverseFn<'_, A, R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ReverseFn").finish_non_exhaustive()
    }
}
