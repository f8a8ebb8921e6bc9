//! The methods that change a slice in place, or copy it.

use super::cells::{
    copy_all, exchange, exchange_all, exchange_back, fence, fill, return_all, reverse, shift, span, unfence,
    withdraw_all,
};
use super::define::prelude::*;
use super::faithful::assert_copies;
use super::held::{apply, nothing};
use core::iter::repeat_n;
use core::ops::RangeBounds;

/// Copies the shadows of `values`, and records the reverse.
#[track_caller]
pub fn copy_recorded<M: Mode, T, S: ZeroOf<T>>(tape: &mut Tape<M>, values: &[T], from: Ptr<[S]>, to: Ptr<[S]>) {
    copy_all(tape, values, from, to);
    record(tape, move |_| return_all(from, to));
}

#[inline]
#[track_caller]
#[allow(clippy::type_complexity)]
pub fn to_vec<M: Mode, T: Shadowed + Clone, S: ZeroOf<T>>(
    tape: &mut Tape<M>,
    values: &[T],
    from: Ptr<[S]>,
) -> (Vec<T>, Buf<S>, impl Pullback<M, Buf<S>, (Ptr<[S]>,)> + use<M, T, S>) {
    let copy = values.to_vec();
    assert_copies(values, &copy);
    fence(tape, true);
    let buffer = Buf::zeros(tape, values.len());
    let (from, to) = (from.start(), buffer.items());
    copy_all(tape, values, from.run(to.len()), to);
    let pullback = move |tape: &mut Tape<M>, _| {
        return_all(from.run(to.len()), to);
        tape.unwind();
        (Ptr::EMPTY,)
    };
    (copy, buffer, pullback)
}

/// The rest of a rule that has copied `values` over another slice.
#[inline]
#[track_caller]
#[allow(clippy::type_complexity)]
fn copy_over<M: Mode, T, S: ZeroOf<T>>(
    tape: &mut Tape<M>,
    values: &[T],
    (to, from): (Ptr<[S]>, Ptr<[S]>),
) -> ((), Inert, impl Pullback<M, Inert, (Ptr<[S]>, Ptr<[S]>)> + use<M, T, S>) {
    fence(tape, S::OWNS);
    copy_all(tape, values, from, to);
    let from = from.start();
    let pullback = move |tape: &mut Tape<M>, _| {
        return_all(from.run(to.len()), to);
        unfence(tape, S::OWNS);
        Shadow::ZERO
    };
    ((), Inert, pullback)
}

fn rotate_left<M: Mode, S: Shadow>(tape: &mut Tape<M>, items: Ptr<[S]>, middle: usize) {
    if !items.is_null() {
        reverse(tape, items.part(0, middle));
        reverse(tape, items.part(middle, items.len() - middle));
        reverse(tape, items);
    }
}

/// What `concat` takes the elements of.
pub trait Row: Shadowed {
    type Element: Shadowed + Clone;

    fn row<M: Mode>(&self, place: At<Self, M>) -> (&[Self::Element], Run<Self::Element, M>);
}

macro_rules! rows {
    ($([$($N:ident)?] $Row:ty, |$place:ident| $items:expr;)*) => {$(
        impl<T: Shadowed + Clone $(, const $N: usize)?> Row for $Row {
            type Element = T;

            fn row<M: Mode>(&self, $place: At<Self, M>) -> (&[T], Run<T, M>) {
                (&self[..], $items)
            }
        }
    )*};
}

rows! {
    [] Vec<T>, |place| Follow::follow(place);
    [] &[T], |place| Follow::follow(place);
    [N] [T; N], |place| Follow::follow(place);
}

rules! {
    inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
    paired ByMut __std_swap[](values: &'a mut [T] => items: Run<T, M>, a: usize, b: usize) -> () => Inert {
        values.swap(a, b);
        let (a, b) = (items.at(a), items.at(b));
        exchange(tape, a, b);
        ((), Inert, move |_: &mut Tape<M>, _| {
            exchange_back(a, b);
            Shadow::ZERO
        })
    }
    paired ByMut [Yes] __std_copy_from_slice[](values: &'a mut [T] => to: Run<T, M>, source: &[T] => from: Run<T, M>)
        -> () => Inert where [T: Copy] {
        values.copy_from_slice(source);
        copy_over(tape, source, (to, from))
    }
    paired ByMut [Yes] __std_clone_from_slice[](values: &'a mut [T] => to: Run<T, M>, source: &[T] => from: Run<T, M>)
        -> () => Inert where [T: Clone] {
        values.clone_from_slice(source);
        assert_copies(source, &*values);
        copy_over(tape, source, (to, from))
    }
    paired ByMut [Yes] __std_fill[](values: &'a mut [T] => items: Run<T, M>, value: T => shadow: Of<T, M>)
        -> () => Inert where [T: Clone] {
        values.fill(value);
        assert_copies(values.last().into_iter().cycle(), &*values);
        fence(tape, <Of<T, M>>::OWNS);
        fill(tape, items, values.len(), shadow);
        ((), Inert, move |tape: &mut Tape<M>, _| {
            let seed = withdraw_all(items);
            unfence(tape, <Of<T, M>>::OWNS);
            (Ptr::EMPTY, seed)
        })
    }
    paired ByRef __std_to_vec[](values: &'a [T] => items: Run<T, M>) -> Vec<T> => Buffer<T, M> where [T: Clone] {
        to_vec(tape, values, items)
    }
    recorded ByMut [Yes] __std_fill_with[F](values: &'a mut [T] => items: Run<T, M>, make: F => _: Lifted)
        -> () => Inert
    where [F: FnMut() -> T] {
        let (mut make, mut cells) = (make, (0..).map(|index| items.shadow.at(index)));
        values.fill_with(|| {
            let (value, held) = apply(tape, (), &mut make);
            held.write(tape, cells.next().unwrap_or(Ptr::NULL));
            value
        });
        ((), nothing())
    }
    recorded ByMut __std_reverse[](values: &'a mut [T] => items: Run<T, M>) -> () => Inert {
        values.reverse();
        reverse(tape, items.shadow);
        ((), nothing())
    }
    recorded ByMut __std_rotate_left[](values: &'a mut [T] => items: Run<T, M>, by: usize) -> () => Inert {
        values.rotate_left(by);
        rotate_left(tape, items.shadow, by);
        ((), nothing())
    }
    recorded ByMut __std_rotate_right[](values: &'a mut [T] => items: Run<T, M>, by: usize) -> () => Inert {
        values.rotate_right(by);
        rotate_left(tape, items.shadow, values.len() - by);
        ((), nothing())
    }
    recorded ByMut __std_copy_within[R](values: &'a mut [T] => items: Run<T, M>, range: R, to: usize) -> () => Inert
    where [T: Copy, R: RangeBounds<usize>] {
        let (from, len) = span(&range, values.len());
        values.copy_within(range, to);
        shift(tape, items.shadow.part(from, len), items.shadow.part(to, len), to > from);
        ((), nothing())
    }
    recorded ByMut [Yes Yes] __std_swap_with_slice[](
        values: &'a mut [T] => a: Run<T, M>, other: &mut [T] => b: Run<T, M>
    ) -> () => Inert {
        values.swap_with_slice(other);
        let (a, b) = (a.shadow, b.shadow);
        exchange_all(tape, values.len(), move |index| [a.at(index), b.at(index)]);
        ((), nothing())
    }
    recorded ByRef __std_repeat[](values: &'a [T] => items: Run<T, M>, times: usize) -> Vec<T> => Buffer<T, M>
    where [T: Copy] {
        let result = values.repeat(times);
        let buffer = concatenate(tape, result.len(), repeat_n((values, items.shadow), times));
        (result, Held::bare(buffer))
    }
    recorded ByRef __std_concat[](rows: &'a [T] => items: Run<T, M>) -> Vec<T::Element> => Buffer<T::Element, M>
    where [T: Row + core::borrow::Borrow<[T::Element]>] {
        let result = rows.concat();
        let parts = rows.iter().enumerate().map(|(index, row)| row.row::<M>(items.shadow.at(index)));
        assert_copies(parts.clone().flat_map(|(values, _)| values), &result);
        let buffer = concatenate(tape, result.len(), parts);
        (result, Held::bare(buffer))
    }
}

fn concatenate<'a, M: Mode, T: 'a, S: ZeroOf<T>>(
    tape: &mut Tape<M>,
    len: usize,
    parts: impl Iterator<Item = (&'a [T], Ptr<[S]>)>,
) -> Buf<S> {
    let (buffer, mut start) = (Buf::zeros(tape, len), 0);
    for (values, items) in parts {
        copy_recorded(tape, values, items, buffer.items().part(start, values.len()));
        start += values.len();
    }
    buffer
}
