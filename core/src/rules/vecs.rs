//! The methods of `Vec` that change its length.

use super::cells::{append, fill, lengthen, shift, shorten, span, withdraw_all};
use super::define::prelude::*;
use super::faithful::assert_copies;
use super::held::{apply, consult, lent, nothing, optional, owned};
use super::intrinsics::push;
use super::iter::{Pair, Passed, Source, on_tape, pairs, start, with_tape};
use super::slices::copy_recorded;
use crate::runtime::call::{IntoIterate, Queue};
use crate::runtime::flag::Flags;
use alloc::borrow::ToOwned;
use core::ops::RangeBounds;

observers! {
    [T] Vec<T>: __std_len __std_is_empty __std_capacity __std_reserve __std_reserve_exact __std_shrink_to_fit
        __std_shrink_to __std_new __std_with_capacity;
}

/// The shadow of a `&mut Vec`.
pub type Lent<T, M> = Ptr<Buffer<T, M>>;

/// Moves `len` shadows out of a `Vec`'s into a buffer of their own, and closes the gap.
pub fn cut<M: Mode, S: Shadow>(tape: &mut Tape<M>, vec: Ptr<Buf<S>>, (start, len): (usize, usize)) -> Buf<S> {
    let (items, buffer) = (Follow::follow(vec), Buf::zeros(tape, len));
    shift(tape, items.part(start, len), buffer.items(), false);
    close(tape, vec, start, len);
    buffer
}

/// Closes a gap of `len` cells, whose shadows have left.
pub fn close<M: Mode, S: Shadow>(tape: &mut Tape<M>, vec: Ptr<Buf<S>>, start: usize, len: usize) {
    let items = Follow::follow(vec);
    if !items.is_null() && len > 0 {
        let tail = items.len() - start - len;
        shift(tape, items.part(start + len, tail), items.part(start, tail), false);
        shorten(tape, vec, start + tail);
    }
}

/// Opens a gap of `len` cells in a `Vec`'s shadow, which has `old` before it.
pub fn open<M: Mode, S: Shadow>(
    tape: &mut Tape<M>,
    vec: Ptr<Buf<S>>,
    old: usize,
    (start, len): (usize, usize),
) -> Ptr<[S]> {
    lengthen(tape, vec, old, old + len);
    let items = Follow::follow(vec);
    shift(tape, items.part(start, old - start), items.part(start + len, old - start), true);
    items.part(start, len)
}

/// Follows a `retain` or a `dedup`, which visits each element in order and moves the kept ones to the front.
pub struct Sifting<F> {
    /// The cell at an index.
    pub cell: F,
    pub seen: usize,
    pub kept: usize,
}

impl<S: Shadow, F: Fn(usize) -> Ptr<S>> Sifting<F> {
    pub fn current(&self) -> Held<Ptr<S>> {
        Held::bare((self.cell)(self.seen))
    }

    pub fn settle<M: Mode>(&mut self, tape: &mut Tape<M>, keeps: bool) -> bool {
        let from = (self.cell)(self.seen);
        if keeps && self.kept < self.seen && !from.is_null() {
            Held::read(tape, from).write(tape, (self.cell)(self.kept));
        }
        self.seen += 1;
        self.kept += usize::from(keeps);
        keeps
    }
}

fn retain<M: Mode, T, S: Shadow>(
    tape: &mut Tape<M>,
    (values, vec): (&mut Vec<T>, Ptr<Buf<S>>),
    mut test: impl FnMut(&mut T) -> bool,
) -> ((), Held<Inert>) {
    let mut sifting = Sifting { cell: |index| Follow::follow(vec).at(index), seen: 0, kept: 0 };
    values.retain_mut(|value| {
        let keeps = consult(tape, (sifting.current(),), || test(value));
        sifting.settle(tape, keeps)
    });
    shorten(tape, vec, values.len());
    ((), nothing())
}

/// Extends a collection, and its buffer too if the items are active. Gives the number of shadows that it added.
pub fn extend<M: Mode, I: Iterator, D: Source<M, I>, S: Shadow>(
    tape: &mut Tape<M>,
    (values, vec): (&mut impl Extend<I::Item>, Ptr<Buf<S>>),
    (iterator, held): Pair<I, D>,
) -> usize {
    let mut filled = 0;
    let items = pairs(iterator, held).map(|(item, held): Pair<_, Passed<M, I, D>>| {
        if <D as Source<M, I>>::Live::SET {
            with_tape::<M, _>(|tape| {
                let held = owned(tape, held);
                append(tape, vec, held);
            });
            filled += 1;
        }
        item
    });
    on_tape(tape, || values.extend(items));
    filled
}

/// Adds the shadows of constants to a buffer, unless that is a constant's too.
pub fn append_constants<'a, M: Mode, T: 'a, S: ZeroOf<T>>(
    tape: &mut Tape<M>,
    vec: Ptr<Buf<S>>,
    values: impl ExactSizeIterator<Item = &'a T>,
) {
    let old = Follow::follow(vec).len();
    let cells = lengthen(tape, vec, old, old + values.len());
    for (cell, value) in cells.iter().zip(values) {
        let zero = S::zero_of(tape, value);
        store(tape, cell, zero);
    }
    record(tape, move |_| _ = withdraw_all(cells));
}

type Reference<'a, T, S> = (&'a mut T, Held<Ptr<S>>);

fn dedup<M: Mode, T, S: Shadow>(
    tape: &mut Tape<M>,
    (values, vec): (&mut Vec<T>, Ptr<Buf<S>>),
    mut same: impl FnMut(&mut Tape<M>, Reference<'_, T, S>, Reference<'_, T, S>) -> bool,
) -> ((), Held<Inert>) {
    let cell = |index| Follow::follow(vec).at(index);
    let mut sifting = Sifting { cell, seen: 1, kept: 1 };
    values.dedup_by(|value, previous| {
        let same = same(tape, (value, sifting.current()), (previous, Held::bare(cell(sifting.kept - 1))));
        !sifting.settle(tape, !same)
    });
    shorten(tape, vec, values.len());
    ((), nothing())
}

rules! {
    inherent [T] Vec<T> where [T: Shadowed], Tied, admitted, tape;
    paired ByMut [Yes] __std_push[](values: &'a mut Vec<T> => vec: Lent<T, M>, value: T => shadow: Of<T, M>)
        -> () => Inert where [Of<T, M>: crate::runtime::shadow::Admit<Of<T, M>, T>] {
        push(tape, (values, value), (vec, shadow))
    }
    paired ByMut __std_pop[](values: &'a mut Vec<T> => vec: Lent<T, M>) -> Option<T> => Maybe<Of<T, M>> {
        let value = values.pop();
        let cell = if value.is_some() { Follow::follow(vec).at(values.len()) } else { Ptr::NULL };
        let shadow = load(cell);
        shorten(tape, vec, values.len());
        (value, Maybe(shadow), move |_: &mut Tape<M>, seed: Maybe<Of<T, M>>| {
            accumulate(cell, seed.0);
            Shadow::ZERO
        })
    }
    recorded ByMut [Yes] __std_pop_if[F](values: &'a mut Vec<T> => vec: Lent<T, M>, test: F => _: Lifted)
        -> Option<T> => Maybe<Of<T, M>> where [F: FnOnce(&mut T) -> bool] {
        let cell = values.len().checked_sub(1).map_or(Ptr::NULL, |last| Follow::follow(vec.shadow).at(last));
        let popped = values.pop_if(|value| consult(tape, (Held::bare(cell),), || test(value)));
        let popped = optional(popped.map(|value| (value, Held::read(tape, cell))));
        shorten(tape, vec.shadow, values.len());
        popped
    }
    linked ByMut __std_truncate[](values: &'a mut Vec<T> => vec: Lent<T, M>, len: usize) -> () => Inert {
        values.truncate(len);
        shorten(tape, vec, len);
        ((), Inert)
    }
    linked ByMut __std_clear[](values: &'a mut Vec<T> => vec: Lent<T, M>) -> () => Inert {
        values.clear();
        shorten(tape, vec, 0);
        ((), Inert)
    }
    linked ByRef __std_as_slice[](values: &'a Vec<T> => vec: Lent<T, M>) -> &'a [T] => Run<T, M> {
        (values.as_slice(), Follow::follow(vec))
    }
    linked ByMut [Yes] __std_as_mut_slice[](values: &'a mut Vec<T> => vec: Lent<T, M>) -> &'a mut [T] => Run<T, M> {
        (values.as_mut_slice(), Follow::follow(vec))
    }
    linked ByValue __std_into_boxed_slice[](values: Vec<T> => buffer: Buffer<T, M>) -> Box<[T]> => Buffer<T, M> {
        (values.into_boxed_slice(), buffer)
    }
    recorded ByMut [Yes] __std_insert[](
        values: &'a mut Vec<T> => vec: Lent<T, M>, index: usize, value: T => held: Of<T, M>
    ) -> () => Inert {
        values.insert(index, value);
        let cell = open(tape, vec.shadow, values.len() - 1, (index, 1)).start();
        held.write(tape, cell);
        ((), nothing())
    }
    recorded ByMut __std_remove[](values: &'a mut Vec<T> => vec: Lent<T, M>, index: usize) -> T => Of<T, M> {
        let value = values.remove(index);
        let held = Held::read(tape, Follow::follow(vec.shadow).at(index));
        close(tape, vec.shadow, index, 1);
        (value, held)
    }
    recorded ByMut __std_swap_remove[](values: &'a mut Vec<T> => vec: Lent<T, M>, index: usize) -> T => Of<T, M> {
        let (value, items) = (values.swap_remove(index), Follow::follow(vec.shadow));
        let held = Held::read(tape, items.at(index));
        shift(tape, items.part(values.len(), 1), items.part(index, 1), false);
        shorten(tape, vec.shadow, values.len());
        (value, held)
    }
    recorded ByMut [Yes] __std_resize[](
        values: &'a mut Vec<T> => vec: Lent<T, M>, len: usize, value: T => held: Of<T, M>
    ) -> () => Inert where [T: Clone] {
        let old = values.len().min(len);
        values.resize(len, value);
        assert_copies(values.last().into_iter().cycle(), &values[old..]);
        shorten(tape, vec.shadow, len);
        let (added, cell) = (lengthen(tape, vec.shadow, old, len), held.cell);
        fill(tape, added, len - old, held.shadow);
        record(tape, move |_| accumulate(cell, withdraw_all(added)));
        ((), nothing())
    }
    recorded ByMut [Yes] __std_resize_with[F](
        values: &'a mut Vec<T> => vec: Lent<T, M>, len: usize, make: F => _: Lifted
    ) -> () => Inert where [F: FnMut() -> T] {
        let mut make = make;
        values.resize_with(len, || {
            let (value, held) = apply(tape, (), &mut make);
            append(tape, vec.shadow, held);
            value
        });
        shorten(tape, vec.shadow, len);
        ((), nothing())
    }
    recorded ByMut [Yes] __std_extend_from_slice[](
        values: &'a mut Vec<T> => vec: Lent<T, M>, more: &[T] => from: Run<T, M>
    ) -> () => Inert where [T: Clone] {
        let old = values.len();
        values.extend_from_slice(more);
        assert_copies(more, &values[old..]);
        let added = lengthen(tape, vec.shadow, old, values.len());
        copy_recorded(tape, more, from.shadow, added);
        ((), nothing())
    }
    recorded ByMut __std_extend_from_within[R](values: &'a mut Vec<T> => vec: Lent<T, M>, range: R) -> () => Inert
    where [T: Clone, R: RangeBounds<usize>] {
        let (old, (start, len)) = (values.len(), span(&range, values.len()));
        values.extend_from_within(range);
        assert_copies(&values[start..], &values[old..]);
        let added = lengthen(tape, vec.shadow, old, old + len);
        copy_recorded(tape, &values[old..], Follow::follow(vec.shadow).part(start, len), added);
        ((), nothing())
    }
    recorded ByMut [Yes] __std_append[](
        values: &'a mut Vec<T> => vec: Lent<T, M>, more: &mut Vec<T> => other: Lent<T, M>
    ) -> () => Inert {
        let old = values.len();
        values.append(more);
        if other.shadow.is_null() {
            append_constants(tape, vec.shadow, values[old..].iter());
        } else {
            let added = lengthen(tape, vec.shadow, old, values.len());
            shift(tape, Follow::follow(other.shadow), added, false);
            shorten(tape, other.shadow, 0);
        }
        ((), nothing())
    }
    recorded ByMut __std_split_off[](values: &'a mut Vec<T> => vec: Lent<T, M>, at: usize) -> Vec<T> => Buffer<T, M> {
        let tail = values.split_off(at);
        let buffer = cut(tape, vec.shadow, (at, tail.len()));
        (tail, Held::bare(buffer))
    }
    recorded ByMut __std_drain[R](values: &'a mut Vec<T> => vec: Lent<T, M>, range: R)
        -> alloc::vec::Drain<'a, T> => Queue<Of<T, M>> where [R: RangeBounds<usize>] {
        let part = span(&range, values.len());
        (values.drain(range), Held::bare(Queue::new(cut(tape, vec.shadow, part))))
    }
    recorded ByMut __std_retain[F](values: &'a mut Vec<T> => vec: Lent<T, M>, test: F => _: Lifted) -> () => Inert
    where [F: FnMut(&T) -> bool] {
        let mut test = test;
        retain(tape, (values, vec.shadow), |value| test(value))
    }
    recorded ByMut [Yes] __std_retain_mut[F](values: &'a mut Vec<T> => vec: Lent<T, M>, test: F => _: Lifted)
        -> () => Inert
    where [F: FnMut(&mut T) -> bool] {
        retain(tape, (values, vec.shadow), test)
    }
    recorded ByMut __std_dedup[](values: &'a mut Vec<T> => vec: Lent<T, M>) -> () => Inert where [T: PartialEq] {
        dedup(tape, (values, vec.shadow), |_, (a, _), (b, _)| a == b)
    }
    recorded ByMut __std_dedup_by[F](values: &'a mut Vec<T> => vec: Lent<T, M>, same: F => _: Lifted) -> () => Inert
    where [F: FnMut(&mut T, &mut T) -> bool] {
        let mut same = same;
        dedup(tape, (values, vec.shadow), |tape, a, b| consult(tape, (a.1, b.1), || same(a.0, b.0)))
    }
    recorded ByMut __std_dedup_by_key[K, F](values: &'a mut Vec<T> => vec: Lent<T, M>, key: F => _: Lifted)
        -> () => Inert
    where [K: PartialEq, F: FnMut(&mut T) -> K] {
        let mut key = key;
        dedup(tape, (values, vec.shadow), |tape, a, b| {
            consult(tape, (a.1,), || key(a.0)) == consult(tape, (b.1,), || key(b.0))
        })
    }
}

rules! {
    inherent [T] Vec<T> where [T: Shadowed], Tied, verbatim, tape;
    recorded ByMut [Yes] __std_extend[V, P, D, By](values: &'a mut Vec<T> => vec: P, more: V => held: D) -> () => Inert
    where [
        V: IntoIterator, Vec<T>: Extend<V::Item>, P: Shadow, D: IntoIterate<M, V, By, Shadow: Source<M, V::IntoIter>>
    ] {
        let (vec, old, more) = (lent::<_, Buffer<T, M>>(vec), values.len(), start(tape, more, held));
        let filled = extend(tape, (values, vec), more);
        append_constants(tape, vec, values[old + filled..].iter());
        ((), nothing())
    }
}

/// Whether a `splice` is a statement of its own. The flag follows those of its three arguments.
type Discarded<Stable> = <<<<Stable as Flags>::Tail as Flags>::Tail as Flags>::Tail as Flags>::Head;

/// Std's `splice` draws its new items when it is dropped. There is no tape then, so the rule draws them at once. That
/// cannot show if it is [`Discarded`], or if the items are there already.
#[diagnostic::on_unimplemented(
    message = "this `splice` draws its new items when it is dropped, where they cannot be differentiated",
    label = "the new items come from an iterator",
    note = "collect them into a `Vec` first, or make the `splice` a statement of its own"
)]
pub trait DrawsEarly<V> {}

impl<V> DrawsEarly<V> for Yes {}

macro_rules! stored {
    ($([$($N:ident)?] $Items:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T $(, const $N: usize)?> DrawsEarly<$Items> for No {}
    )*};
}

stored!(
    [] Vec<T>, [] Box<[T]>, [N] [T; N], [] Option<T>, [] alloc::collections::VecDeque<T>, [] core::iter::Empty<T>,
    [] alloc::vec::IntoIter<T>, [] alloc::vec::Drain<'_, T>, [N] core::array::IntoIter<T, N>
);

rules! {
    inherent [T] Vec<T> where [T: Shadowed], Untied, verbatim, tape;
    recorded ByMut [Yes] __std_splice[R, V, P, D, By](values: &'a mut Vec<T> => vec: P, range: R, new: V => held: D)
        -> core::iter::Inspect<alloc::vec::IntoIter<T>, fn(&T)> => Queue<Of<T, M>>
    where [
        R: RangeBounds<usize>, V: IntoIterator<Item = T>, P: Shadow, D: IntoIterate<M, V, By>,
        Stable: Flags, Discarded<Stable>: DrawsEarly<V>
    ] {
        let (vec, (first, len)) = (lent::<_, Buffer<T, M>>(vec), span(&range, values.len()));
        let (iterator, held) = start(tape, new, held);
        let mut removed: Vec<T> = values.drain(range).collect();
        if <Discarded<Stable>>::SET {
            removed.clear();
        }
        let (new, shadows): (Vec<T>, Vec<Held<Of<T, M>>>) = on_tape(tape, || pairs(iterator, held).unzip());
        values.splice(first..first, new);
        let buffer = cut(tape, vec, (first, len));
        let cells = open(tape, vec, values.len() - shadows.len(), (first, shadows.len()));
        shadows.into_iter().enumerate().for_each(|(index, held)| held.write(tape, cells.at(index)));
        // Std trusts the length of neither a `Splice` nor an `Inspect`.
        (removed.into_iter().inspect((|_| ()) as fn(&T)), Held::bare(Queue::new(buffer)))
    }
}

rules! {
    inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
    recorded ByRef [No Yes] __std_clone_into[](values: &'a [T] => from: Run<T, M>, target: &mut Vec<T> => vec: Lent<T, M>)
        -> () => Inert where [T: Clone] {
        values.clone_into(target);
        assert_copies(values, &*target);
        shorten(tape, vec.shadow, 0);
        let cells = lengthen(tape, vec.shadow, 0, values.len());
        copy_recorded(tape, values, from.shadow, cells);
        ((), nothing())
    }
}

rules! {
    inherent [T] Box<[T]> where [T: Shadowed], Tied, admitted, tape;
    linked ByValue __std_into_vec[](values: Box<[T]> => buffer: Buffer<T, M>) -> Vec<T> => Buffer<T, M> {
        (values.into_vec(), buffer)
    }
}
