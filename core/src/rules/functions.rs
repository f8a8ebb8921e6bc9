//! Std's free functions.

use super::arrays::build;
use super::cells::{exchange, exchange_back, fence, unfence};
use super::define::prelude::*;
use super::held::{apply, nothing};
use core::mem;

pub use super::iter::consumers::{max_by, min_by};
pub use super::iter::sources::{iter_from_fn, once, repeat, repeat_n, repeat_with, successors, zip};
pub use super::iter::{fused, tabulate};

functions! {
    Tied, admitted, tape;
    paired "core::mem::swap" [Yes Yes] swap[T](x: &mut T => a: At<T, M>, y: &mut T => b: At<T, M>) -> () => Inert
    where [T: Shadowed] {
        mem::swap(x, y);
        exchange(tape, a, b);
        ((), Inert, move |_: &mut Tape<M>, _| {
            exchange_back(a, b);
            Shadow::ZERO
        })
    }
    paired "core::mem::replace" [Yes] replace[T](value: &mut T => place: At<T, M>, new: T => shadow: Of<T, M>)
        -> T => Of<T, M> where [T: Shadowed] {
        let old = load(place);
        store(tape, place, shadow);
        (mem::replace(value, new), old, move |_: &mut Tape<M>, seed| {
            let new = withdraw(place);
            accumulate(place, seed);
            (Ptr::NULL, new)
        })
    }
    paired "core::mem::take" take[T](value: &mut T => place: At<T, M>) -> T => Of<T, M> where [T: Shadowed + Default] {
        let (taken, old) = (mem::take(value), load(place));
        fence(tape, <Of<T, M>>::OWNS);
        let zero = ZeroOf::zero_of(tape, &*value);
        store(tape, place, zero);
        (taken, old, move |tape: &mut Tape<M>, seed| {
            withdraw(place);
            accumulate(place, seed);
            unfence(tape, <Of<T, M>>::OWNS);
            (Ptr::NULL,)
        })
    }
    recorded "core::array::from_fn" array_from_fn[T, F; N](make: F => _: Lifted) -> [T; N] => [Of<T, M>; N]
    where [T: Shadowed, F: FnMut(usize) -> T] {
        let mut make = make;
        build(tape, |tape, cells| {
            core::array::from_fn(|index| {
                let (value, held) = apply(tape, (nothing::<Inert>(),), || make(index));
                held.write(tape, cells.at(index));
                value
            })
        })
    }
}

functions! {
    Tied, verbatim, tape;
    linked "core::mem::drop" drop[T, D](value: T => shadow: D) -> () => Inert where [D: Shadow] {
        mem::drop(value);
        release(tape, shadow);
        ((), Inert)
    }
    paired "core::hint::black_box" black_box[T, D](value: T => shadow: D) -> T => D where [D: Shadow] {
        (core::hint::black_box(value), shadow, |_: &mut Tape<M>, seed| (seed,))
    }
    paired "core::convert::identity" identity[T, D](value: T => shadow: D) -> T => D where [D: Shadow] {
        (value, shadow, |_: &mut Tape<M>, seed| (seed,))
    }
}
