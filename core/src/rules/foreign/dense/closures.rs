//! Arrays that are made an element at a time, by a closure or from an iterator, and sums of small values.

use super::Dense;
use super::shadow::span;
use super::shadow::{Fixed, Memory};
use crate::rules::cells::append;
use crate::rules::define::prelude::*;
use crate::rules::held::{apply, owned};
use crate::rules::iter::{Pair, on_tape, with_tape};
use crate::runtime::call::Parcels;
use crate::runtime::scalar::{Float, Jet};
use crate::runtime::shadow::Real;
use core::iter::Sum;

/// The shadows of an array's elements, which are made in the order in which they lie in memory.
pub struct Results<M: Mode>(Buf<Real<M>>);

impl<M: Mode> Results<M> {
    /// Runs `make`, which adds each element's shadow. It records steps.
    pub fn build<X: Dense, S: Memory<M>>(
        tape: &mut Tape<M>,
        make: impl FnOnce(&mut Tape<M>, &mut Self) -> X,
    ) -> (X, Held<S>) {
        let mut results = Results(Buf::ZERO);
        let array = make(tape, &mut results);
        let (first, len) = span(&array);
        assert!(results.0.items().len() == len, "cotangent: an array was not made from one float for each element");
        (array, S::adopt(tape, results.0, first))
    }

    #[inline]
    pub fn add(&mut self, tape: &mut Tape<M>, element: Held<Real<M>>) {
        append(tape, Ptr::to(&mut self.0), element);
    }

    /// Adds what a closure returns.
    #[inline]
    pub fn call<T: Float>(&mut self, tape: &mut Tape<M>, arguments: impl Parcels, call: impl FnOnce() -> T) -> T {
        let (value, held) = apply(tape, arguments, call);
        self.add(tape, held);
        value
    }
}

/// Calls a closure for what it writes.
#[inline]
pub fn effect<M: Mode>(tape: &mut Tape<M>, arguments: impl Parcels, call: impl FnOnce()) {
    apply::<M, (), ()>(tape, arguments, call);
}

/// The shadow of a sum of values of a fixed size. It records steps.
pub fn total<M: Mode, X: Sum<Item>, Item, S: Shadow, const R: usize, const C: usize>(
    tape: &mut Tape<M>,
    terms: impl Iterator<Item = Pair<Item, S>>,
) -> Pair<X, Fixed<M, R, C>> {
    // The total's cell is made first, so that it is still there when the terms' steps read it.
    let mut total = hold(tape, Fixed::<M, R, C>::ZERO, |_, _| ());
    let terms = terms.map(|(term, held)| {
        with_tape::<M, _>(|tape| {
            let (Held { shadow, cell }, sum) = (owned::<M, _, Fixed<M, R, C>>(tape, held), total.cell);
            let sums = total.shadow.0.as_flattened_mut().iter_mut();
            sums.zip(shadow.0.as_flattened()).for_each(|(sum, term)| sum.jet = sum.jet.plus(term.jet));
            record(tape, move |_| accumulate(cell, sum.get().unwrap_or(Shadow::ZERO)));
        });
        term
    });
    (on_tape(tape, || terms.sum()), total)
}

/// Gives `Iterator::sum` its variant, for a type of a fixed size.
macro_rules! summed {
    ([$($generics:tt)*] $X:ty) => {
        const _: () = {
            use $crate::rules::iter::pairs;
            use $crate::runtime::call::{Gather, Stream};

            #[allow(refining_impl_trait)]
            impl<$($generics)* Item: Compound, M: Mode> Gather<Item, tag::Sum, M> for $X
            where
                Self: core::iter::Sum<Item>,
            {
                type Shadow = Of<Self, M>;

                fn run<I: Iterator<Item = Item>>(
                    tape: &mut Tape<M>,
                    (items,): (I,),
                    shadows: (Stream<Of<Item, M>>,),
                ) -> (Self, Of<Self, M>, fn(&mut Tape<M>, Of<Self, M>) -> (Stream<Of<Item, M>>,)) {
                    let (sum, shadow) = record_all(tape, shadows, |tape, (held,)| {
                        $crate::rules::foreign::dense::closures::total(tape, pairs::<M, _, _, Of<Item, M>>(items, held))
                    });
                    (sum, shadow, replay_all)
                }
            }
        };
    };
}
