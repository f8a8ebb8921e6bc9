//! The methods of `VecDeque`.

use super::ring::{Deque, Halves, Ring};
use crate::rules::cells::{exchange_all, fill, lengthen, shift, shorten, span, withdraw_all};
use crate::rules::convert::spill;
use crate::rules::define::prelude::*;
use crate::rules::faithful::assert_copies;
use crate::rules::held::{consult, lent, nothing, optional};
use crate::rules::iter::{Source, buffer, pairs, start};
use crate::rules::vecs::{Sifting, append_constants, extend};
use crate::runtime::call::{Construct, Finding, Gather, IntoIterate, Queue, Stream, Variant, tag};
use alloc::collections::{VecDeque, vec_deque};
use core::ops::RangeBounds;

observers! {
    [T] VecDeque<T>: __std_len __std_is_empty __std_contains __std_capacity __std_reserve __std_shrink_to_fit __std_new
        __std_with_capacity;
}

type Lent<T, M> = Ptr<Ring<Of<T, M>>>;

/// Keeps these impls of `IntoIterate` apart from that for iterators.
pub struct Deques;

impl crate::rules::iter::AnyLength for Deques {}

macro_rules! either_way {
    ($Receiver:ident $([$writes:ident] $mut:tt)?; $Index:ident $Iter:ident $iter_name:ident $iter:ident,
     $range_name:ident $range:ident, $($name:ident $method:ident($($index:ident)?) |$len:ident| $position:expr),*) => {
        rules! {
            inherent [T] VecDeque<T> where [T: Shadowed], Tied, admitted, tape;
            $(linked $Receiver $name[](values: either_way!(@type $Receiver) => ring: Lent<T, M> $(, $index: usize)?)
                -> Option<either_way!(@item $Receiver)> => Maybe<At<T, M>> {
                let ($len, found) = (values.len(), values.$method($($index)?));
                let place = if found.is_some() { Deque(ring).items().at($position) } else { Ptr::NULL };
                (found, Maybe(place))
            })*
            linked $Receiver $([$writes])? $iter_name[](values: &'a $($mut)? VecDeque<T> => ring: Lent<T, M>)
                -> vec_deque::$Iter<'a, T> => Finding<Halves<Of<T, M>>> {
                let finder = Deque(ring).finder(values);
                (values.$iter(), finder)
            }
            linked $Receiver $([$writes])? $range_name[R](
                values: &'a $($mut)? VecDeque<T> => ring: Lent<T, M>, range: R
            ) -> vec_deque::$Iter<'a, T> => Finding<Halves<Of<T, M>>> where [R: RangeBounds<usize>] {
                let finder = Deque(ring).finder(values);
                (values.$range(range), finder)
            }
        }

        impl<'a, M: Mode, T, S: Shadow> IntoIterate<M, &'a $($mut)? VecDeque<T>, Deques> for Ptr<Ring<S>> {
            type Shadow = Finding<Halves<S>>;

            fn iterate(
                self,
                _: &mut Tape<M>,
                values: &'a $($mut)? VecDeque<T>,
            ) -> (vec_deque::$Iter<'a, T>, Self::Shadow, impl Pullback<M, Self::Shadow, (Self,)> + use<'a, M, T, S>) {
                let finder = Deque(self).finder(values);
                (values.$iter(), finder, no_seeds)
            }
        }

        impl<'a, M: Mode, T: Shadowed> Variant<usize, tag::$Index, M> for &'a $($mut)? VecDeque<T> {
            type Output = &'a $($mut)? T;
            type Shadows = (Lent<T, M>, Inert);
            type Shadow = At<T, M>;

            #[inline]
            #[track_caller]
            fn run(
                _: &mut Tape<M>,
                (values, index): (Self, usize),
                (ring, _): Self::Shadows,
            ) -> (Self::Output, At<T, M>, impl Pullback<M, At<T, M>, Self::Shadows> + use<'a, M, T>) {
                (&$($mut)? values[index], Deque(ring).items().at(index), no_seeds)
            }
        }
    };
    (@type ByRef) => { &'a VecDeque<T> };
    (@type ByMut) => { &'a mut VecDeque<T> };
    (@item ByRef) => { &'a T };
    (@item ByMut) => { &'a mut T };
}

either_way! {
    ByRef; Index Iter __std_iter iter, __std_range range,
    __std_get get(index) |len| index, __std_front front() |len| 0, __std_back back() |len| len - 1
}

either_way! {
    ByMut [Yes] mut; IndexMut IterMut __std_iter_mut iter_mut, __std_range_mut range_mut,
    __std_get_mut get_mut(index) |len| index, __std_front_mut front_mut() |len| 0,
        __std_back_mut back_mut() |len| len - 1
}

/// Moves `times` shadows from one end to the other.
fn rotate<M: Mode, S: Shadow>(tape: &mut Tape<M>, deque: Deque<S>, len: usize, left: usize) {
    let (times, from, to) = if 2 * left <= len { (left, 0, len.wrapping_sub(1)) } else { (len - left, len - 1, 0) };
    for _ in 0..if deque.0.is_null() { 0 } else { times } {
        let held = deque.remove(tape, from);
        let cell = deque.open(tape, to);
        held.write(tape, cell);
    }
}

rules! {
    inherent [T] VecDeque<T> where [T: Shadowed], Tied, admitted, tape;
    recorded ByMut [Yes] __std_push_back[](values: &'a mut VecDeque<T> => ring: Lent<T, M>, value: T => held: Of<T, M>)
        -> () => Inert {
        values.push_back(value);
        Deque(ring.shadow).push_back(tape, held);
        ((), nothing())
    }
    recorded ByMut [Yes] __std_push_front[](values: &'a mut VecDeque<T> => ring: Lent<T, M>, value: T => held: Of<T, M>)
        -> () => Inert {
        values.push_front(value);
        let cell = Deque(ring.shadow).open(tape, 0);
        held.write(tape, cell);
        ((), nothing())
    }
    recorded ByMut [Yes] __std_insert[](
        values: &'a mut VecDeque<T> => ring: Lent<T, M>, index: usize, value: T => held: Of<T, M>
    ) -> () => Inert {
        values.insert(index, value);
        let cell = Deque(ring.shadow).open(tape, index);
        held.write(tape, cell);
        ((), nothing())
    }
    recorded ByMut __std_pop_front[](values: &'a mut VecDeque<T> => ring: Lent<T, M>) -> Option<T> => Maybe<Of<T, M>> {
        optional(values.pop_front().map(|value| (value, Deque(ring.shadow).remove(tape, 0))))
    }
    recorded ByMut __std_pop_back[](values: &'a mut VecDeque<T> => ring: Lent<T, M>) -> Option<T> => Maybe<Of<T, M>> {
        optional(values.pop_back().map(|value| (value, Deque(ring.shadow).remove(tape, values.len()))))
    }
    recorded ByMut __std_remove[](values: &'a mut VecDeque<T> => ring: Lent<T, M>, index: usize)
        -> Option<T> => Maybe<Of<T, M>> {
        optional(values.remove(index).map(|value| (value, Deque(ring.shadow).remove(tape, index))))
    }
    recorded ByMut __std_swap[](values: &'a mut VecDeque<T> => ring: Lent<T, M>, a: usize, b: usize) -> () => Inert {
        values.swap(a, b);
        let cells = [a, b].map(|index| Deque(ring.shadow).items().at(index));
        exchange_all(tape, 1, move |_| cells);
        ((), nothing())
    }
    recorded ByMut __std_rotate_left[](values: &'a mut VecDeque<T> => ring: Lent<T, M>, by: usize) -> () => Inert {
        values.rotate_left(by);
        rotate(tape, Deque(ring.shadow), values.len(), by);
        ((), nothing())
    }
    recorded ByMut __std_rotate_right[](values: &'a mut VecDeque<T> => ring: Lent<T, M>, by: usize) -> () => Inert {
        values.rotate_right(by);
        rotate(tape, Deque(ring.shadow), values.len(), values.len() - by);
        ((), nothing())
    }
    linked ByMut __std_truncate[](values: &'a mut VecDeque<T> => ring: Lent<T, M>, len: usize) -> () => Inert {
        values.truncate(len);
        shorten(tape, Deque(ring).buffer(), Deque(ring).head() + values.len());
        ((), Inert)
    }
    linked ByMut __std_clear[](values: &'a mut VecDeque<T> => ring: Lent<T, M>) -> () => Inert {
        values.clear();
        shorten(tape, Deque(ring).buffer(), Deque(ring).head());
        ((), Inert)
    }
    linked ByMut [Yes] __std_make_contiguous[](values: &'a mut VecDeque<T> => ring: Lent<T, M>)
        -> &'a mut [T] => Run<T, M> {
        (values.make_contiguous(), Deque(ring).items())
    }
    linked ByRef __std_as_slices[](values: &'a VecDeque<T> => ring: Lent<T, M>)
        -> (&'a [T], &'a [T]) => (Run<T, M>, Run<T, M>) {
        let ((front, back), items) = (values.as_slices(), Deque(ring).items());
        ((front, back), (items.part(0, front.len()), items.part(front.len(), back.len())))
    }
    recorded ByMut [Yes] __std_resize[](
        values: &'a mut VecDeque<T> => ring: Lent<T, M>, len: usize, value: T => held: Of<T, M>
    ) -> () => Inert where [T: Clone] {
        let (deque, old) = (Deque(ring.shadow), values.len().min(len));
        values.resize(len, value);
        assert_copies(values.back().into_iter().cycle(), values.range(old..));
        shorten(tape, deque.buffer(), deque.head() + len);
        let (added, cell) = (lengthen(tape, deque.buffer(), deque.head() + old, deque.head() + len), held.cell);
        fill(tape, added, len - old, held.shadow);
        record(tape, move |_| accumulate(cell, withdraw_all(added)));
        ((), nothing())
    }
    recorded ByMut __std_retain[F](values: &'a mut VecDeque<T> => ring: Lent<T, M>, test: F => _: Lifted) -> () => Inert
    where [F: FnMut(&T) -> bool] {
        let (deque, mut test) = (Deque(ring.shadow), test);
        let mut sifting = Sifting { cell: |index| deque.items().at(index), seen: 0, kept: 0 };
        values.retain(|value| {
            let keeps = consult(tape, (sifting.current(),), || test(value));
            sifting.settle(tape, keeps)
        });
        shorten(tape, deque.buffer(), deque.head() + values.len());
        ((), nothing())
    }
    recorded ByMut [Yes] __std_append[](
        values: &'a mut VecDeque<T> => ring: Lent<T, M>, more: &mut VecDeque<T> => other: Lent<T, M>
    ) -> () => Inert {
        let (deque, other, old) = (Deque(ring.shadow), Deque(other.shadow), values.len());
        values.append(more);
        if other.0.is_null() {
            append_constants(tape, deque.buffer(), values.range(old..));
        } else {
            let added = lengthen(tape, deque.buffer(), deque.head() + old, deque.head() + values.len());
            shift(tape, other.items(), added, false);
            shorten(tape, other.buffer(), other.head());
        }
        ((), nothing())
    }
    recorded ByMut __std_drain[R](values: &'a mut VecDeque<T> => ring: Lent<T, M>, range: R)
        -> vec_deque::Drain<'a, T> => Queue<Of<T, M>> where [R: RangeBounds<usize>] {
        let (deque, (first, len)) = (Deque(ring.shadow), span(&range, values.len()));
        let (drain, buffer) = (values.drain(range), Buf::zeros(tape, len));
        shift(tape, deque.items().part(first, len), buffer.items(), false);
        deque.close(tape, first, len);
        (drain, Held::bare(Queue::new(buffer)))
    }
}

rules! {
    inherent [T] VecDeque<T> where [T: Shadowed], Tied, verbatim, tape;
    recorded ByMut [Yes] __std_extend[V, P, D, By](values: &'a mut VecDeque<T> => ring: P, more: V => held: D)
        -> () => Inert
    where [
        V: IntoIterator, VecDeque<T>: Extend<V::Item>, P: Shadow,
        D: IntoIterate<M, V, By, Shadow: Source<M, V::IntoIter>>
    ] {
        let (deque, old, more) = (Deque(lent::<_, Ring<Of<T, M>>>(ring)), values.len(), start(tape, more, held));
        deque.compact(tape);
        let filled = extend(tape, (values, deque.buffer()), more);
        append_constants(tape, deque.buffer(), values.range(old + filled..));
        ((), nothing())
    }
}

/// The buffer of a deque, without its spare cells.
fn unring<M: Mode, S: Shadow>(tape: &mut Tape<M>, Ring { mut buffer, head }: Ring<S>) -> Buf<S> {
    crate::rules::vecs::close(tape, Ptr::to(&mut buffer), 0, head);
    buffer
}

impl<M: Mode, T, S: ZeroOf<T>> IntoIterate<M, VecDeque<T>, Deques> for Ring<S> {
    type Shadow = Queue<S>;

    fn iterate(
        self,
        tape: &mut Tape<M>,
        values: VecDeque<T>,
    ) -> (vec_deque::IntoIter<T>, Queue<S>, impl Pullback<M, Queue<S>, (Self,)> + use<M, T, S>) {
        recorded!(tape, (self,), |tape, _| (values.into_iter(), Held::bare(Queue::new(unring(tape, self)))))
    }
}

construct! {
    tape;
    linked From [T] (values: Vec<T> => buffer: Buffer<T, M>) -> VecDeque<T>, Self => Ring<Of<T, M>>
    where [T: Shadowed] {
        (values.into(), Ring { buffer, head: 0 })
    }
    recorded From [T; N] (values: [T; N] => items: [Of<T, M>; N]) -> VecDeque<T>, Self => Ring<Of<T, M>>
    where [T: Shadowed] {
        (values.into(), Held::bare(Ring { buffer: spill(tape, items).shadow, head: 0 }))
    }
    recorded From [T] (values: VecDeque<T> => ring: Ring<Of<T, M>>) -> Vec<T>, Self => Buffer<T, M>
    where [T: Shadowed] {
        (values.into(), Held::bare(unring(tape, ring.shadow)))
    }
}

gather! {
    [T] tag::FromIterator: T => VecDeque<T>, Ring<Of<T, M>> where [T: Shadowed] |tape, pairs| {
        let (values, held) = buffer(tape, pairs);
        (values, Held::bare(Ring { buffer: held.shadow, head: 0 }))
    }
}
