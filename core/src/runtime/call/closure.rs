//! Closures as values. A differentiated closure keeps its signature, and gets its shadows through the mailbox.

use super::recorded::{Held, HoldAll, Parcels, hold, recorded};
use crate::runtime::flag::{Flag, No, Yes};
use crate::runtime::memory::{Letter, Stage, Taken, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Pullback, Shadow, ZeroOf, accumulate, for_tuples};

/// Runs `plain_call`, which calls a closure or draws from an iterator, and gives the shadow of what that made.
/// It gives `None` for a constant. If there are several answers the last one counts, as it does for `nth`.
#[inline]
#[track_caller]
pub fn ask<M: Mode, A: Parcels, R, S: Shadow>(
    tape: &mut Tape<M>,
    arguments: A,
    plain_call: impl FnOnce() -> R,
) -> (R, Option<Held<S>>) {
    // Where the closure is inlined, a plain copy lets LLVM keep the answer in registers.
    let (value, stage, result) =
        arguments.post(tape, plain_call, |letter, value| (value, letter.stage, Held::from_letter(letter, Held::clone)));
    assert!(
        stage != Stage::Blank || !arguments.any_is_live() || tape.is_idle(),
        "cotangent: an active value is passed to a closure or a function pointer that was made by plain code; make it \
         inside `#[autodiff]` code, or wrap the argument in `constant(..)`"
    );
    (value, result)
}

#[diagnostic::on_unimplemented(
    message = "an active value is passed to a closure that is Const",
    label = "this closure has no derivative",
    note = "do not declare the closure Const, or wrap the argument in `constant(..)`"
)]
pub trait Accepts<Active> {}

impl<Active> Accepts<Active> for Yes {}
impl Accepts<No> for No {}
// With one impl for `No`, rustc would report a mismatch of types in place of the message above.
impl Accepts<()> for No {}

/// The variant of a call of a closure, which is `Lifted` if it is differentiated.
#[inline]
#[track_caller]
pub fn call<M: Mode, Lifted: Flag + Accepts<D::Live>, D: HoldAll, R, S: ZeroOf<R>, F: FnOnce() -> R>(
    tape: &mut Tape<M>,
    _: Lifted,
    shadows: D,
    plain_call: F,
) -> (R, S, impl Pullback<M, S, D> + use<M, Lifted, D, R, S, F>) {
    recorded!(tape, shadows, |tape, arguments| {
        let (value, result) = if Lifted::SET { ask(tape, arguments, plain_call) } else { (plain_call(), None) };
        let result = result.unwrap_or_else(|| Held::constant(tape, &value));
        (value, result)
    })
}

/// Like [`admit`](crate::runtime::shadow::admit), for a closure that has no derivative to lose. Its shadow holds nothing.
#[inline]
pub fn admit_pure<M, T: ?Sized, From: Shadow, To: Shadow>(
    _: &mut Tape<M>,
    _: From,
    _: &T,
) -> (To, impl Pullback<M, To, (From,)> + use<M, T, From, To>) {
    (To::ZERO, |_: &mut Tape<M>, _| (From::ZERO,))
}

/// Held by a `move` closure that changes an active capture, so that it is neither `Copy` nor `Clone`.
///
/// ```compile_fail,E0382
/// #[cotangent::autodiff]
/// fn f(mut weight: f64) -> f64 {
///     let mut first = move || {
///         weight *= 0.5;
///         weight
///     };
///     let mut copy = first;
///     first() + copy()
/// }
/// ```
///
/// ```compile_fail,E0382
/// #[derive(Clone, Copy, cotangent::Differentiable)]
/// struct Decay(f64);
///
/// #[cotangent::autodiff]
/// impl Decay {
///     fn step(&mut self) -> f64 {
///         self.0 *= 0.5;
///         self.0
///     }
/// }
///
/// #[cotangent::autodiff]
/// fn f(mut decay: Decay) -> f64 {
///     let mut first = move || decay.step();
///     let mut copy = first;
///     first() + copy()
/// }
/// ```
pub struct Unshared;

#[inline]
pub fn unshared<F: Flag>(_changes: F) -> F::Hold<Unshared> {
    F::hold(Some(Unshared))
}

/// A call, as the closure sees it.
pub struct Incoming<'a>(Option<&'a mut Letter<'a>>);

/// A call of a differentiated closure, for as long as its body runs.
///
/// The body is not a closure of its own, which would capture by `&mut` whatever it spells out a `&mut` of.
pub struct Lifting<M> {
    posted: Option<Taken<M>>,
    /// The tape of a call that plain code makes.
    own: Option<Tape<M>>,
}

/// A closure that is not `Active` is called as a plain one.
#[inline]
pub fn lifted<M: Mode, Active: Flag>(_: Active) -> Lifting<M> {
    Lifting { posted: Active::SET.then(Taken::from_mailbox), own: None }
}

impl<M: Mode> Lifting<M> {
    /// Whether plain code makes this call, and the closure has no active capture to change.
    #[inline]
    pub fn is_plain<Changes: Flag>(&mut self, _: Changes) -> bool {
        !Changes::SET && self.posted.as_mut().is_some_and(|posted| posted.open().is_none())
    }

    #[inline]
    pub fn begin(&mut self, writes_captures: bool) -> (&mut Tape<M>, Incoming<'_>) {
        let is_active = self.posted.is_some();
        if let Some((tape, letter)) = self.posted.as_mut().and_then(Taken::open) {
            return (tape, Incoming(Some(letter)));
        }
        assert!(
            !(is_active && writes_captures),
            "cotangent: plain code calls a closure that changes an active variable; move the change out of it"
        );
        (self.own.insert(Tape::default()), Incoming(None))
    }
}

impl Incoming<'_> {
    /// The shadow of an argument.
    #[inline]
    pub fn receive<M: Mode, T, S: ZeroOf<T>>(
        &self,
        tape: &mut Tape<M>,
        (index, may_be_active): (usize, bool),
        value: &T,
    ) -> (S, impl Pullback<M, S, ()> + use<M, T, S>) {
        let sent = self.0.as_ref().filter(|_| may_be_active).and_then(|letter| Held::<S>::argument(letter, index));
        // A constant records a step for each of its buffers.
        if M::REVERSE && S::OWNS {
            tape.push_fence();
        }
        let Held { shadow, cell } = sent.unwrap_or_else(|| Held::constant(tape, value));
        let pullback = move |tape: &mut Tape<M>, seed| {
            accumulate(cell, seed);
            if S::OWNS {
                tape.unwind();
            }
        };
        (shadow, pullback)
    }

    /// Answers with the shadow of the result, and records the closure's reverse sweep.
    #[inline]
    pub fn reply<M: Mode, S: Shadow>(
        self,
        tape: &mut Tape<M>,
        result: S,
        reverse: impl FnOnce(&mut Tape<M>, S) + Copy,
    ) {
        if let Some(letter) = self.0 {
            letter.leave(hold(tape, result, reverse), Stage::Answer);
        }
    }
}

/// The shadows of a call's arguments, which are `Values`.
pub trait ReceiveAll<M, Values>: Shadow {
    fn receive_all(
        tape: &mut Tape<M>,
        incoming: &Incoming<'_>,
        values: &Values,
    ) -> (Self, impl Pullback<M, Self, ()> + use<Self, M, Values>);
}

/// Runs the pullbacks last first.
macro_rules! backwards {
    ($tape:ident $received:ident $seeds:ident;) => {};
    ($tape:ident $received:ident $seeds:ident; $index:tt $($rest:tt)*) => {
        backwards!($tape $received $seeds; $($rest)*);
        ($received.$index)($tape, $seeds.$index);
    };
}

macro_rules! tuple {
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, clippy::let_unit_value)] // In the empty tuple.
        impl<M: Mode, $($T, $S: ZeroOf<$T>),*> ReceiveAll<M, ($($T,)*)> for ($($S,)*) {
            #[inline]
            fn receive_all(
                tape: &mut Tape<M>,
                incoming: &Incoming<'_>,
                values: &($($T,)*),
            ) -> (Self, impl Pullback<M, Self, ()> + use<M, $($T, $S),*>) {
                let received = ($(incoming.receive::<M, $T, $S>(tape, ($index, true), &values.$index),)*);
                let pullbacks = ($(received.$index.1,)*);
                (($(received.$index.0,)*), move |tape: &mut Tape<M>, seeds: Self| {
                    backwards!(tape pullbacks seeds; $($index)*);
                })
            }
        }
    };
}

for_tuples!(tuple);

/// Answers a call with the variant of a function.
#[inline]
pub fn relay<M: Mode, A, D: ReceiveAll<M, A>, R, S: Shadow, P: Pullback<M, S, D>>(
    arguments: A,
    variant: impl FnOnce(&mut Tape<M>, A, D) -> (R, S, P),
) -> R {
    let mut lifting = lifted(Yes);
    let (tape, incoming) = lifting.begin(false);
    let (shadows, received) = D::receive_all(tape, &incoming, &arguments);
    let (value, shadow, pullback) = variant(tape, arguments, shadows);
    incoming.reply(tape, shadow, move |tape, seed| {
        let seeds = pullback(tape, seed);
        received(tape, seeds);
    });
    value
}
