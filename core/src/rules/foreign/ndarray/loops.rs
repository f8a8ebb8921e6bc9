//! The methods of arrays that call a closure for each element, in the order of the result's memory.

use super::prelude::*;
use crate::rules::held::{apply, lend};
use crate::rules::iter::{buffer, pairs};
use crate::runtime::call::{Gather, Stream};
use ndarray::ShapeBuilder;

/// An array of the floats that a closure made, in whatever order it was called. It records steps.
pub fn assembled<M: Mode, T: Float, D: Dimension>(
    tape: &mut Tape<M>,
    pairs: &Array<(T, Held<Real<M>>), D>,
) -> (Array<T, D>, Held<Heap<M>>) {
    Results::build(tape, |tape, results| {
        pairs.map(|&(float, held)| {
            results.add(tape, held);
            float
        })
    })
}

/// `mapv_inplace`, which is this `map_inplace` in ndarray too.
fn replace<M: Mode, T: Float, D: Dimension>(
    tape: &mut Tape<M>,
    (array, place): (&mut ArrayRef<T, D>, Ptr<Heap<M>>),
    mut f: impl FnMut(T) -> T,
) {
    let anchor = Anchor::of(array, place);
    array.map_inplace(|float| {
        let cell = anchor.locate(&float);
        let old = Held::read(tape, cell);
        let (new, held) = apply::<M, T, Real<M>>(tape, (old,), || f(*float));
        *float = new;
        held.write(tape, cell);
    });
}

library! {
    impl<T: Float, D: Dimension> ArrayRef<T, D> {
        #[recorded]
        fn map<U: Float, F: FnMut(&'a T) -> U>(&self, #[shadow(Lifted)] f: F) -> Array<U, D> {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            Results::build(tape, |tape, results| {
                this.map(|float| results.call(tape, (Held::bare(anchor.locate(&float)),), || f(float)))
            })
        }

        // It is this `map` in ndarray too.
        #[recorded]
        fn mapv<U: Float, F: FnMut(T) -> U>(&self, #[shadow(Lifted)] f: F) -> Array<U, D> {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            Results::build(tape, |tape, results| this.map(|float| {
                let held = Held::read(tape, anchor.locate(&float));
                results.call(tape, (held,), || f(*float))
            }))
        }

        #[recorded]
        fn fold<B: Shadowed, F: FnMut(B, &'a T) -> B>(&self, first: B, #[shadow(Lifted)] f: F) -> B {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            this.fold((first, d_first), |(sum, held), float| {
                apply(tape, (held, Held::bare(anchor.locate(&float))), || f(sum, float))
            })
        }

        #[recorded]
        fn for_each<F: FnMut(&'a T)>(&self, #[shadow(Lifted)] f: F) {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            (this.for_each(|float| effect(tape, (Held::bare(anchor.locate(&float)),), || f(float))), Held::bare(()))
        }

        #[recorded]
        fn map_inplace<F: FnMut(&'a mut T)>(&mut self, #[shadow(Lifted)] f: F) {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            (this.map_inplace(|float| effect(tape, (Held::bare(anchor.locate(&float)),), || f(float))), Held::bare(()))
        }

        #[recorded]
        fn zip_mut_with<E: Dimension, F: FnMut(&mut T, &T)>(&mut self, other: &ArrayRef<T, E>, #[shadow(Lifted)] f: F) {
            let (mut f, own, others) = (f, Anchor::of(this, d_this.shadow), Anchor::of(other, d_other.shadow));
            this.zip_mut_with(other, |a, b| {
                effect(tape, (Held::bare(own.locate(&a)), Held::bare(others.locate(&b))), || f(a, b));
            });
            ((), Held::bare(()))
        }

        #[recorded]
        fn accumulate_axis_inplace<F: FnMut(&T, &mut T)>(&mut self, #[constant] axis: Axis, #[shadow(Lifted)] f: F) {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            this.accumulate_axis_inplace(axis, |a, b| {
                effect(tape, (Held::bare(anchor.locate(&a)), Held::bare(anchor.locate(&b))), || f(a, b));
            });
            ((), Held::bare(()))
        }

        #[recorded]
        fn map_axis<U: Float, F: FnMut(ArrayView1<'a, T>) -> U>(&self, #[constant] axis: Axis, #[shadow(Lifted)] f: F)
            -> Array<U, D::Smaller>
        where
            D: RemoveAxis,
        {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            let pairs = this.map_axis(axis, |lane| apply(tape, (Held::bare(anchor.view(&lane)),), || f(lane)));
            assembled(tape, &pairs)
        }

        #[recorded]
        fn fold_axis<U: Float, F: FnMut(&U, &T) -> U>(
            &self, #[constant] axis: Axis, #[shadow(Real<M>)] first: U, #[shadow(Lifted)] f: F,
        ) -> Array<U, D::Smaller>
        where
            D: RemoveAxis,
        {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            let pairs = this.fold_axis(axis, (first, d_first), |&(sum, mut held), float| {
                let cell = Held::bare(anchor.locate(&float));
                lend(tape, &mut held, |tape, place| apply(tape, (Held::bare(place), cell), || f(&sum, float)))
            });
            assembled(tape, &pairs)
        }

        #[recorded]
        fn mapv_inplace<F: FnMut(T) -> T>(&mut self, #[shadow(Lifted)] f: F) {
            replace(tape, (this, d_this.shadow), f);
            ((), Held::bare(()))
        }
    }

    impl<T: Float, D: Dimension> Array<T, D> {
        #[recorded]
        fn mapv_into<F: FnMut(T) -> T>(self, #[shadow(Lifted)] f: F) -> Self {
            let mut array = this;
            replace(tape, (&mut array, Ptr::to_shared(&d_this.shadow)), f);
            (array, d_this)
        }

        #[recorded]
        fn from_shape_fn<S: ShapeBuilder<Dim = D>, F: FnMut(D::Pattern) -> T>(#[constant] shape: S, #[shadow(Lifted)] f: F)
            -> Self
        {
            let mut f = f;
            Results::build(tape, |tape, results| {
                Self::from_shape_fn(shape, |index| results.call(tape, (Held::bare(Inert),), || f(index)))
            })
        }
    }
}

gather! {
    [T] tag::FromIterator: T => Array1<T>, Heap<M> where [T: Float + Shadowed<Shadow<M> = Real<M>>] |tape, pairs| {
        let (array, held) = buffer(tape, pairs);
        (array, Held::bare(Heap::owning(held.shadow, 0)))
    }
}
