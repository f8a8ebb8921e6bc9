//! What the compiler calls by itself: casts, `vec!`, `push`, and the iterator that a function returns.

use super::cells::{fence, fill, make_room, unfence, withdraw_all};
use super::define::prelude::*;
use super::faithful::Known;
use crate::runtime::shadow::{Admit, Keep, keep, restore};

pub use super::floats::{OnReference, unless_hidden};
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub use super::foreign::literal;
pub use super::iter::{returned_kind, stream};
use crate::runtime::call::{Found, Seek, Turns, Vacancy};
use crate::runtime::shadow::Checked;

/// What a number can be cast to.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot tell that this cast to `{Self}` keeps its derivative",
    note = "write the type out in place of its alias"
)]
pub trait Number {
    type IsFloat: Flag;
}

macro_rules! numbers {
    ($($IsFloat:ty: $($T:ty)*;)*) => {$($(
        impl Number for $T {
            type IsFloat = $IsFloat;
        }
    )*)*};
}

numbers! {
    Yes: f32 f64;
    No: i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize char;
}

/// `operand as T`, which is `value`.
#[inline]
#[allow(clippy::type_complexity)]
pub fn cast<M: Mode, A, T: Number, S: Shadow>(
    _: &mut Tape<M>,
    (_, value): (A, T),
    (shadow, _): (S, Inert),
) -> (T, Keep<T::IsFloat, S>, impl Pullback<M, Keep<T::IsFloat, S>, (S, Inert)> + use<M, A, T, S>) {
    (value, keep::<T::IsFloat, S>(shadow), |_: &mut Tape<M>, seed| (restore::<T::IsFloat, S>(seed), Inert))
}

/// `vec![value; len]`
#[inline]
#[allow(clippy::type_complexity)]
pub fn repeat<M: Mode, T: Clone, S: Shadow<Live: Known<T>>>(
    tape: &mut Tape<M>,
    (value, len): (T, usize),
    (shadow, _): (S, Inert),
) -> (Vec<T>, Keep<S::Live, Buf<S>>, impl Pullback<M, Keep<S::Live, Buf<S>>, (S, Inert)> + use<M, T, S>) {
    let values = vec![value; len];
    S::Live::assert_copies(values.last().into_iter().cycle(), &values);
    fence(tape, S::Live::SET);
    let buffer = if S::Live::SET { Buf::zeros(tape, len) } else { Buf::ZERO };
    fill(tape, buffer.items(), len, shadow);
    let items = S::Live::wrap(|| buffer.items());
    let pullback = move |tape: &mut Tape<M>, _| {
        let seed = S::Live::unwrap(items).map_or(S::ZERO, withdraw_all::<S>);
        unfence(tape, S::Live::SET);
        (seed, Inert)
    };
    (values, keep::<S::Live, _>(buffer), pullback)
}

/// The shadow of an array, which is a constant's if all its elements are.
pub trait Elements<const N: usize>: Shadow {
    type Element: Shadow;
}

impl<const N: usize> Elements<N> for Inert {
    type Element = Inert;
}

impl<S: Shadow, const N: usize> Elements<N> for [S; N] {
    type Element = S;
}

/// `vec![a, b]`
#[inline]
#[allow(clippy::type_complexity)]
pub fn vec_from<M: Mode, T, D: Elements<N>, const N: usize>(
    tape: &mut Tape<M>,
    (values,): ([T; N],),
    (shadow,): (D,),
) -> (Vec<T>, Keep<D::Live, Buf<D::Element>>, impl Pullback<M, Keep<D::Live, Buf<D::Element>>, (D,)> + use<M, T, D, N>)
{
    fence(tape, D::Live::SET);
    let buffer = if D::Live::SET { Buf::zeros(tape, N) } else { Buf::<D::Element>::ZERO };
    let place = buffer.items().start().array::<N>().field::<D>(0);
    store(tape, place, shadow);
    let place = keep::<D::Live, _>(place);
    let pullback = move |tape: &mut Tape<M>, _| {
        let seed = D::Live::unwrap(place).map_or(D::ZERO, withdraw::<D>);
        unfence(tape, D::Live::SET);
        (seed,)
    };
    (values.into(), keep::<D::Live, _>(buffer), pullback)
}

/// The shadow of a `&mut Vec`.
pub trait Growing: Shadow {
    type Element: Shadow;

    fn buffer(self) -> Ptr<Buf<Self::Element>>;
}

impl Growing for Inert {
    type Element = Inert;

    #[inline]
    fn buffer(self) -> Ptr<Buf<Inert>> {
        Ptr::NULL
    }
}

impl<S: Shadow> Growing for Ptr<Buf<S>> {
    type Element = S;

    #[inline]
    fn buffer(self) -> Self {
        self
    }
}

/// Gives an empty `Vec` the room for an item from each turn, and its shadow that length.
#[inline]
pub fn make_room_for<M: Mode, T, V: Growing, F: Flag>(
    tape: &mut Tape<M>,
    (values, turns): (&mut Vec<T>, Turns<F>),
    (vec, _): (V, Inert),
) -> ((), Inert, impl Pullback<M, Inert, (V, Inert)> + use<M, T, V, F>) {
    let (len, records) = (turns.size_hint().0, V::Live::SET && F::SET);
    *values = Vec::with_capacity(len);
    fence(tape, records);
    if records {
        let buffer = Buf::zeros(tape, len);
        store(tape, vec.buffer(), buffer);
    }
    ((), Inert, |tape: &mut Tape<M>, _| {
        unfence(tape, V::Live::SET && F::SET);
        (V::ZERO, Inert)
    })
}

impl<M, S, Base> Seek<M, Buf<S>, Base, Vacancy<Yes>> for [S] {
    type Position = Checked<usize>;
    type Value = Inert;
    type Pins = No;

    #[inline]
    fn seek(
        _: &mut Tape<M>,
        _: (Ptr<Buf<S>>, Ptr<Self>),
        _: Base,
        index: &Vacancy<Yes>,
    ) -> (Checked<usize>, Inert, impl Pullback<M, Inert, ()> + use<M, S, Base>) {
        (Checked(index.0), Inert, |_: &mut Tape<M>, _| ())
    }
}

impl<M: Mode, S: Shadow, Base> Seek<M, Buf<S>, Base, Vacancy<No>> for [S] {
    type Position = Found<S>;
    type Value = Inert;
    type Pins = Yes;

    #[inline]
    fn seek(
        tape: &mut Tape<M>,
        (vec, _): (Ptr<Buf<S>>, Ptr<Self>),
        _: Base,
        index: &Vacancy<No>,
    ) -> (Found<S>, Inert, impl Pullback<M, Inert, ()> + use<M, S, Base>) {
        let (cell, grew) = one_more(tape, vec, index.0, index.0 + 1);
        (Found(cell), Inert, move |tape: &mut Tape<M>, _| unfence(tape, grew))
    }
}

/// Adds a cell to a shadow of `len`. It says whether there are steps to unwind.
#[inline]
fn one_more<M: Mode, S: Shadow>(tape: &mut Tape<M>, vec: Ptr<Buf<S>>, len: usize, capacity: usize) -> (Ptr<S>, bool) {
    let grew = make_room(tape, vec, len + 1, capacity);
    vec.update(|buffer| buffer.set_len(len + 1));
    (Follow::follow(vec).at(len), grew)
}

/// `vec.push(value)`. The pullback holds the new cell, and whether there are steps to unwind.
#[inline]
#[track_caller]
pub fn push<M: Mode, T, V: Growing, D: Admit<V::Element, T>>(
    tape: &mut Tape<M>,
    (values, value): (&mut Vec<T>, T),
    (vec, shadow): (V, D),
) -> ((), Inert, impl Pullback<M, Inert, (V, D)> + use<M, T, V, D>) {
    fence(tape, D::RECORDS);
    let (vec, shadow) = (vec.buffer(), shadow.forward(tape, &value));
    values.push(value);
    let (cell, grew) = one_more(tape, vec, values.len() - 1, values.capacity());
    store(tape, cell, shadow);
    let held = V::Live::wrap(|| (cell, grew));
    let pullback = move |tape: &mut Tape<M>, _| {
        let (cell, grew) = V::Live::unwrap(held).unwrap_or((Ptr::NULL, false));
        let seed = withdraw::<V::Element>(cell);
        unfence(tape, grew);
        unfence(tape, D::RECORDS);
        (V::ZERO, D::reverse(seed))
    };
    ((), Inert, pullback)
}
