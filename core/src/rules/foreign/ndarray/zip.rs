//! `Zip`. Its shadow is an anchor for each producer, by which that one's items are found.

use super::loops::assembled;
use super::prelude::*;
use crate::rules::held::apply;
use crate::runtime::shadow::Shapeless;
use ndarray::iter::Indices;
use ndarray::{IntoNdProducer, NdProducer, Zip};

type Anchors<M> = Finding<[Anchor<M>; 6]>;

impl<M: Mode> Shapeless for Anchors<M> {}

impl<Parts, D> Shadowed for Zip<Parts, D> {
    type Shadow<M: Mode> = Anchors<M>;
}

/// The shadow of a `Zip`, which may be a constant so far.
pub trait Zipped<M: Mode>: Shadow {
    fn anchors(self) -> Anchors<M>;

    fn with(self, index: usize, anchor: Anchor<M>) -> Held<Anchors<M>> {
        let mut anchors = self.anchors();
        anchors.0[index] = anchor;
        Held::bare(anchors)
    }
}

impl<M: Mode> Zipped<M> for Anchors<M> {
    fn anchors(self) -> Self {
        self
    }
}

impl<M: Mode> Zipped<M> for Inert {
    fn anchors(self) -> Anchors<M> {
        Shadow::ZERO
    }
}

library! {
    impl<P: NdProducer<Dim = D>, D: Dimension> Zip<(P,), D> {
        #[recorded(verbatim)]
        fn from<X: IntoNdProducer<Dim = D, Output = P, Item = P::Item>, S: Lender<M, X>>(#[shadow(S)] first: X) -> Self {
            let held = Inert.with(0, d_first.shadow.anchor(&first));
            (Self::from(first), held)
        }
    }

    impl<P: NdProducer<Dim = D>, D: Dimension + Copy> Zip<(Indices<D>, P), D> {
        #[recorded(verbatim)]
        fn indexed<X: IntoNdProducer<Dim = D, Output = P, Item = P::Item>, S: Lender<M, X>>(#[shadow(S)] first: X) -> Self {
            let held = Inert.with(1, d_first.shadow.anchor(&first));
            (Self::indexed(first), held)
        }
    }
}

/// Each row has the producers, and then the index of the next one if there can be another.
macro_rules! zips {
    ($($parts:tt $($next:literal)?;)*) => {$(
        zips!(@consumers $parts);
        $(zips!(@extenders $parts $next);)?
    )*};
    (@consumers [$($P:ident $item:ident $index:literal),*]) => {
        library! {
            impl<D: Dimension, $($P: NdProducer<Dim = D>),*> Zip<($($P,)*), D> {
                #[recorded]
                fn for_each<F: FnMut($($P::Item),*)>(self, #[shadow(Lifted)] f: F) where $(Anchor<M>: Locate<$P::Item>),* {
                    let (mut f, anchors) = (f, d_this.shadow.0);
                    this.for_each(|$($item),*| {
                        effect(tape, ($(Held::bare(anchors[$index].locate(&$item)),)*), || f($($item),*));
                    });
                    ((), Held::bare(()))
                }

                #[recorded]
                fn fold<X: Shadowed, F: FnMut(X, $($P::Item),*) -> X>(self, first: X, #[shadow(Lifted)] f: F) -> X
                where
                    $(Anchor<M>: Locate<$P::Item>),*
                {
                    let (mut f, anchors) = (f, d_this.shadow.0);
                    this.fold((first, d_first), |(sum, held), $($item),*| {
                        apply(tape, (held, $(Held::bare(anchors[$index].locate(&$item)),)*), || f(sum, $($item),*))
                    })
                }
            }
        }
    };
    (@extenders [$($P:ident $item:ident $index:literal),*] $next:literal) => {
        library! {
            impl<D: Dimension, $($P: NdProducer<Dim = D>),*> Zip<($($P,)*), D> {
                #[recorded(verbatim)]
                fn and<X: IntoNdProducer<Dim = D>, Z: Zipped<M>, S: Lender<M, X>>(#[shadow(Z)] self, #[shadow(S)] next: X)
                    -> Zip<($($P,)* X::Output,), D>
                {
                    let held = d_this.shadow.with($next, d_next.shadow.anchor(&next));
                    (this.and(next), held)
                }

                #[recorded(verbatim)]
                fn and_broadcast<X, U: 'a, E: Dimension, Z: Zipped<M>, S: Lender<M, X>>(#[shadow(Z)] self, #[shadow(S)] next: X)
                    -> Zip<($($P,)* ArrayView<'a, U, D>,), D>
                where
                    X: IntoNdProducer<Dim = E, Output = ArrayView<'a, U, E>, Item = &'a U>,
                {
                    let held = d_this.shadow.with($next, d_next.shadow.anchor(&next));
                    (this.and_broadcast(next), held)
                }

                #[recorded]
                fn map_collect<U: Float, F: FnMut($($P::Item),*) -> U>(self, #[shadow(Lifted)] f: F) -> Array<U, D>
                where
                    $(Anchor<M>: Locate<$P::Item>),*
                {
                    let (mut f, anchors) = (f, d_this.shadow.0);
                    let pairs = this.map_collect(|$($item),*| {
                        apply(tape, ($(Held::bare(anchors[$index].locate(&$item)),)*), || f($($item),*))
                    });
                    assembled(tape, &pairs)
                }
            }
        }
    };
}

zips! {
    [P a 0] 1;
    [P a 0, Q b 1] 2;
    [P a 0, Q b 1, R c 2] 3;
    [P a 0, Q b 1, R c 2, T d 3] 4;
    [P a 0, Q b 1, R c 2, T d 3, V e 4] 5;
    [P a 0, Q b 1, R c 2, T d 3, V e 4, W g 5];
}
