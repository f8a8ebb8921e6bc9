//! Moves and copies between cells. Each has a forward half, and a reverse half that touches adjoints only.

use super::define::prelude::*;
use crate::runtime::shadow::{Visit, alias};

/// Opens the stretch of tape for a forward half that `records` steps.
#[inline]
pub fn fence<M: Mode>(tape: &mut Tape<M>, records: bool) {
    if M::REVERSE && records {
        tape.push_fence();
    }
}

/// The reverse of [`fence`], and of the steps after it.
#[inline]
pub fn unfence<M>(tape: &mut Tape<M>, records: bool) {
    if records {
        tape.unwind();
    }
}

#[inline]
#[track_caller]
pub fn exchange<M, S: Shadow>(tape: &mut Tape<M>, a: Ptr<S>, b: Ptr<S>) {
    if !(a.is_null() && b.is_null()) {
        let (first, second) = (load(a), load(b));
        store(tape, a, second);
        store(tape, b, first);
    }
}

#[inline]
pub fn exchange_back<S: Shadow>(a: Ptr<S>, b: Ptr<S>) {
    let (first, second) = (withdraw(a), withdraw(b));
    accumulate(a, second);
    accumulate(b, first);
}

/// Exchanges the cells of each pair, and records the reverse.
pub fn exchange_all<M: Mode, S: Shadow>(tape: &mut Tape<M>, len: usize, pair: impl Fn(usize) -> [Ptr<S>; 2] + Copy) {
    (0..len).map(pair).for_each(|[a, b]| exchange(tape, a, b));
    record(tape, move |_| (0..len).rev().map(pair).for_each(|[a, b]| exchange_back(a, b)));
}

pub fn reverse<M: Mode, S: Shadow>(tape: &mut Tape<M>, items: Ptr<[S]>) {
    exchange_all(tape, items.len() / 2, move |index| [items.at(index), items.at(items.len() - 1 - index)]);
}

/// Moves each shadow of `from` to `to`, as `ptr::copy` would if `to` is `later` in the same buffer. It records a step.
#[track_caller]
pub fn shift<M: Mode, S: Shadow>(tape: &mut Tape<M>, from: Ptr<[S]>, to: Ptr<[S]>, later: bool) {
    let len = from.iter().len();
    let order = (0..len).map(move |step| if later { len - 1 - step } else { step });
    order.for_each(|index| store(tape, to.at(index), load(from.at(index))));
    record(tape, move |_| {
        for step in 0..len {
            let index = if later { step } else { len - 1 - step };
            accumulate(from.at(index), withdraw(to.at(index)));
        }
    });
}

/// Reverse: hands the adjoints of `to` back to `from`, which it was copied from and does not overlap.
#[inline]
pub fn return_all<S: Shadow>(from: Ptr<[S]>, to: Ptr<[S]>) {
    if from.is_null() {
        to.iter().for_each(|cell| _ = withdraw(cell));
    } else if !to.is_null() {
        (0..to.len()).for_each(|index| accumulate(from.at(index), withdraw(to.at(index))));
    }
}

/// Reverse: takes the sum of the adjoints out of `items`.
#[inline]
pub fn withdraw_all<S: Shadow>(items: Ptr<[S]>) -> S {
    let mut sum = S::ZERO;
    items.iter().for_each(|cell| crate::runtime::shadow::add(&mut sum, withdraw(cell)));
    sum
}

/// Ends the values in `items`.
#[inline]
pub fn release_all<M, S: Shadow>(tape: &mut Tape<M>, items: Ptr<[S]>) {
    if S::OWNS {
        items.iter().for_each(|cell| release(tape, load(cell)));
    }
}

/// Gives `shadow` buffers of its own, in place of those that it shares. It records steps if it has any.
#[inline]
pub fn duplicate<M: Mode, S: Shadow>(tape: &mut Tape<M>, mut shadow: S) -> S {
    struct Duplicate<'a, M>(&'a mut Tape<M>);
    impl<M: Mode> Visit for Duplicate<'_, M> {
        fn buffer<S: Shadow>(&mut self, this: &mut Buf<S>, _: &mut Buf<S>) {
            let from = this.items();
            if !from.is_null() {
                *this = Buf::zeros(self.0, from.len());
                let to = this.items();
                for index in 0..to.len() {
                    let copy = duplicate(self.0, alias(from.at(index)));
                    store(self.0, to.at(index), copy);
                }
                record(self.0, move |_| return_all(from, to));
            }
        }
    }
    if S::OWNS {
        let mut unused = shadow;
        shadow.visit(&mut unused, &mut Duplicate(tape));
    }
    shadow
}

/// The shadow of a copy of `value`, which lives at `place`. It records steps if it has buffers.
#[inline]
pub fn copy_of<M: Mode, T, S: ZeroOf<T>>(tape: &mut Tape<M>, value: &T, place: Ptr<S>) -> S {
    if S::OWNS && place.is_null() { S::zero_of(tape, value) } else { duplicate(tape, alias(place)) }
}

/// Copies the shadows of `values` from `from` to `to`. It records steps if they have buffers.
#[inline]
#[track_caller]
pub fn copy_all<M: Mode, T, S: ZeroOf<T>>(tape: &mut Tape<M>, values: &[T], from: Ptr<[S]>, to: Ptr<[S]>) {
    for (index, value) in values.iter().enumerate() {
        let copy = copy_of(tape, value, from.at(index));
        store(tape, to.at(index), copy);
    }
}

/// Fills `items` with copies of `shadow`, and the last with itself. It records steps if it has buffers.
#[inline]
#[track_caller]
pub fn fill<M: Mode, S: Shadow>(tape: &mut Tape<M>, items: Ptr<[S]>, len: usize, shadow: S) {
    let Some(last) = len.checked_sub(1) else { return release(tape, shadow) };
    for index in 0..last {
        let copy = duplicate(tape, shadow);
        store(tape, items.at(index), copy);
    }
    store(tape, items.at(last), shadow);
}

/// Makes room in a `Vec`'s shadow for `len` items, and says whether that recorded steps, after a fence.
///
/// `capacity` is the real one, which is followed as far as it is likely to be used.
#[inline]
pub fn make_room<M: Mode, S: Shadow>(tape: &mut Tape<M>, vec: Ptr<Buf<S>>, len: usize, capacity: usize) -> bool {
    #[cold]
    #[inline(never)]
    fn grow<M: Mode, S: Shadow>(tape: &mut Tape<M>, mut buffer: Buf<S>, room: usize) -> Buf<S> {
        fence(tape, true);
        buffer.grow(tape, room);
        buffer
    }
    let full = vec.get().filter(|buffer| !buffer.has_room(len));
    full.map(|buffer| vec.set(grow(tape, buffer, capacity.min(len.saturating_mul(16).max(1024))))).is_some()
}

/// Lengthens a `Vec`'s shadow from `old` items to `len`, and gives the new cells. It records steps.
#[inline]
pub fn lengthen<M: Mode, S: Shadow>(tape: &mut Tape<M>, vec: Ptr<Buf<S>>, old: usize, len: usize) -> Ptr<[S]> {
    if make_room(tape, vec, len, len) {
        record(tape, |tape| tape.unwind());
    }
    vec.update(|buffer| buffer.set_len(len));
    Follow::follow(vec).part(old, len - old)
}

/// Adds a shadow to a `Vec`'s.
#[inline]
#[track_caller]
pub fn append<M: Mode, S: Shadow>(tape: &mut Tape<M>, vec: Ptr<Buf<S>>, held: Held<S>) {
    let len = Follow::follow(vec).len();
    let cell = lengthen(tape, vec, len, len + 1).start();
    held.write(tape, cell);
}

/// Shortens a `Vec`'s shadow to `len` items, and ends the rest.
#[inline]
pub fn shorten<M, S: Shadow>(tape: &mut Tape<M>, vec: Ptr<Buf<S>>, len: usize) {
    let items = Follow::follow(vec);
    if items.iter().len() > len {
        release_all(tape, items.part(len, items.len() - len));
        vec.update(|buffer| buffer.set_len(len));
    }
}

/// The start and the length of a range that std has accepted, in a slice of `len`.
pub fn span(range: &impl core::ops::RangeBounds<usize>, len: usize) -> (usize, usize) {
    use core::ops::Bound::{Excluded, Included, Unbounded};
    let start = match range.start_bound() {
        Included(&start) => start,
        Excluded(&before) => before.wrapping_add(1),
        Unbounded => 0,
    };
    let end = match range.end_bound() {
        Included(&last) => last.wrapping_add(1),
        Excluded(&end) => end,
        Unbounded => len,
    };
    (start, end.wrapping_sub(start))
}
