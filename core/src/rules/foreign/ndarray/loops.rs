//! The methods of arrays that call a closure for each element, in the order of the result's memory.

use super::prelude::*;
use crate::rules::held::apply;
use crate::rules::iter::{buffer, pairs};
use crate::runtime::call::{Gather, Stream};
use ndarray::ShapeBuilder;

/// `mapv_inplace`, which is this `map_inplace` in ndarray too.
fn replace<M: Mode, T: Float, D: Axes>(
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
    impl<T: Float, D: Axes> ArrayRef<T, D> {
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
        fn mapv_inplace<F: FnMut(T) -> T>(&mut self, #[shadow(Lifted)] f: F) {
            replace(tape, (this, d_this.shadow), f);
            ((), Held::bare(()))
        }
    }

    impl<T: Float, D: Axes> Array<T, D> {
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
