//! The methods of slices that give references into them, or only read them.

use super::define::prelude::*;
use super::held::{consult, nothing};
use crate::runtime::call::{Addressed, Locate, Located};
use crate::runtime::shadow::{Fallible, Position, SliceIndex, element};
use core::cmp::Ordering;
use core::slice;

observers! {
    [T] [T]: __std_len __std_is_empty __std_contains __std_starts_with __std_ends_with __std_is_sorted
        __std_binary_search;
}

/// Each row has the shared and the mutable form of a method whose result's shadow is found by address.
macro_rules! views {
    ($($name:ident $method:ident $name_mut:ident $method_mut:ident ($($argument:ident)?): $R:ty, $RMut:ty => $S:ty;)*)
        => {
        rules! {
            inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
            $(linked ByRef $name[](values: &'a [T] => items: Run<T, M> $(, $argument: usize)?) -> $R => $S {
                let (finder, view) = (Addressed::new(values, items), values.$method($($argument)?));
                let shadow = finder.locate(&view);
                (view, shadow)
            }
            linked ByMut [Yes] $name_mut[](values: &'a mut [T] => items: Run<T, M> $(, $argument: usize)?)
                -> $RMut => $S {
                let (finder, view) = (Addressed::new(values, items), values.$method_mut($($argument)?));
                let shadow = finder.locate(&view);
                (view, shadow)
            })*
        }
    };
}

views! {
    __std_first first __std_first_mut first_mut(): Option<&'a T>, Option<&'a mut T> => Maybe<At<T, M>>;
    __std_last last __std_last_mut last_mut(): Option<&'a T>, Option<&'a mut T> => Maybe<At<T, M>>;
    __std_split_first split_first __std_split_first_mut split_first_mut():
        Option<(&'a T, &'a [T])>, Option<(&'a mut T, &'a mut [T])> => Maybe<(At<T, M>, Run<T, M>)>;
    __std_split_last split_last __std_split_last_mut split_last_mut():
        Option<(&'a T, &'a [T])>, Option<(&'a mut T, &'a mut [T])> => Maybe<(At<T, M>, Run<T, M>)>;
    __std_split_at split_at __std_split_at_mut split_at_mut(middle):
        (&'a [T], &'a [T]), (&'a mut [T], &'a mut [T]) => (Run<T, M>, Run<T, M>);
    __std_split_at_checked split_at_checked __std_split_at_mut_checked split_at_mut_checked(middle):
        Option<(&'a [T], &'a [T])>, Option<(&'a mut [T], &'a mut [T])> => Maybe<(Run<T, M>, Run<T, M>)>;
}

macro_rules! iterators {
    ($($Receiver:ident $([$writes:ident] $mut:tt)? $name:ident $method:ident($($argument:ident)?) $Iterator:ident;)*)
        => {
        rules! {
            inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
            $(linked $Receiver $([$writes])? $name[](
                values: &'a $($mut)? [T] => items: Run<T, M> $(, $argument: usize)?
            ) -> slice::$Iterator<'a, T> => Located<Of<T, M>> {
                let located = Located::new(values, items);
                (values.$method($($argument)?), located)
            })*
        }
    };
}

iterators! {
    ByRef __std_iter iter() Iter;
    ByRef __std_windows windows(size) Windows;
    ByRef __std_chunks chunks(size) Chunks;
    ByRef __std_chunks_exact chunks_exact(size) ChunksExact;
    ByRef __std_rchunks rchunks(size) RChunks;
    ByRef __std_rchunks_exact rchunks_exact(size) RChunksExact;
    ByMut [Yes] mut __std_iter_mut iter_mut() IterMut;
    ByMut [Yes] mut __std_chunks_mut chunks_mut(size) ChunksMut;
    ByMut [Yes] mut __std_chunks_exact_mut chunks_exact_mut(size) ChunksExactMut;
    ByMut [Yes] mut __std_rchunks_mut rchunks_mut(size) RChunksMut;
    ByMut [Yes] mut __std_rchunks_exact_mut rchunks_exact_mut(size) RChunksExactMut;
}

type Element<I, T, M> = <<I as SliceIndex>::Position as Position<[Of<T, M>]>>::Element;
type Chunk<T, M, const K: usize> = Ptr<[Of<T, M>; K]>;

/// The shadow of a part of a slice that is seen as an array.
#[inline]
fn chunk<T, S: Shadow, const K: usize>(finder: Addressed<S>, part: Option<&[T; K]>) -> Maybe<Ptr<[S; K]>> {
    Maybe(part.map_or(Ptr::NULL, |part| finder.locate(&&part[..]).start().array()))
}

/// Defines what has a shared and a mutable form that differ in nothing else.
macro_rules! either_way {
    ($Receiver:ident $([$writes:ident] $mut:tt)?; $get_name:ident $get:ident, $first_name:ident $first:ident,
     $last_name:ident $last:ident, $chunks_name:ident $chunks:ident, $flat_name:ident $flat:ident,
     $head_name:ident $head:ident) => {
        rules! {
            inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
            linked $Receiver $([$writes])? $get_name[I](values: &'a $($mut)? [T] => items: Run<T, M>, index: I)
                -> Option<&'a $($mut)? I::Output> => Maybe<Ptr<Element<I, T, M>>>
            where [
                I: slice::SliceIndex<[T]> + SliceIndex<Position: Position<[Of<T, M>]>>, Ptr<Element<I, T, M>>: Shadow
            ] {
                let (position, found) = (index.position(), values.$get(index));
                let shadow = if found.is_some() { element(items, position) } else { Shadow::ZERO };
                (found, Maybe(shadow))
            }
            linked $Receiver $([$writes])? $first_name[; K](values: &'a $($mut)? [T] => items: Run<T, M>)
                -> Option<&'a $($mut)? [T; K]> => Maybe<Chunk<T, M, K>> {
                let shadow = chunk(Addressed::new(values, items), values.first_chunk());
                (values.$first(), shadow)
            }
            linked $Receiver $([$writes])? $last_name[; K](values: &'a $($mut)? [T] => items: Run<T, M>)
                -> Option<&'a $($mut)? [T; K]> => Maybe<Chunk<T, M, K>> {
                let shadow = chunk(Addressed::new(values, items), values.last_chunk());
                (values.$last(), shadow)
            }
            linked $Receiver $([$writes])? $head_name[; K](values: &'a $($mut)? [T] => items: Run<T, M>)
                -> Option<(&'a $($mut)? [T; K], &'a $($mut)? [T])> => Maybe<(Chunk<T, M, K>, Run<T, M>)> {
                let shadow = values.len().checked_sub(K).map(|rest| (items.start().array(), items.part(K, rest)));
                (values.$head(), Maybe(shadow.unwrap_or(Shadow::ZERO)))
            }
            linked $Receiver $([$writes])? $chunks_name[; K](values: &'a $($mut)? [T] => items: Run<T, M>)
                -> (&'a $($mut)? [[T; K]], &'a $($mut)? [T]) => (Ptr<[[Of<T, M>; K]]>, Run<T, M>) {
                let (whole, rest) = values.$chunks();
                let shadow = (items.start().array().run(whole.len()), items.part(whole.len() * K, rest.len()));
                ((whole, rest), shadow)
            }
        }

        rules! {
            inherent [T; N] [[T; N]] where [T: Shadowed], Tied, admitted, tape;
            linked $Receiver $([$writes])? $flat_name[](rows: &'a $($mut)? [[T; N]] => items: Ptr<[[Of<T, M>; N]]>)
                -> &'a $($mut)? [T] => Run<T, M> {
                let len = rows.len() * N;
                (rows.$flat(), items.start().field(0).run(len))
            }
        }
    };
}

either_way! {
    ByRef; __std_get get, __std_first_chunk first_chunk, __std_last_chunk last_chunk, __std_as_chunks as_chunks,
    __std_as_flattened as_flattened, __std_split_first_chunk split_first_chunk
}

either_way! {
    ByMut [Yes] mut; __std_get_mut get_mut, __std_first_chunk_mut first_chunk_mut, __std_last_chunk_mut last_chunk_mut,
    __std_as_chunks_mut as_chunks_mut, __std_as_flattened_mut as_flattened_mut,
    __std_split_first_chunk_mut split_first_chunk_mut
}

/// Consults a closure about an element.
#[inline]
pub fn about<M: Mode, T, S: Shadow, R>(
    tape: &mut Tape<M>,
    finder: Addressed<S>,
    value: &T,
    call: impl FnOnce() -> R,
) -> R {
    consult(tape, (Held::bare(finder.locate(&value)),), call)
}

/// Consults a closure about two elements.
#[inline]
pub fn about_both<M: Mode, T, S: Shadow, R>(
    tape: &mut Tape<M>,
    finder: Addressed<S>,
    values: (&T, &T),
    call: impl FnOnce() -> R,
) -> R {
    let (a, b) = finder.locate(&values);
    consult(tape, (Held::bare(a), Held::bare(b)), call)
}

rules! {
    inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
    linked ByMut [Yes] __std_get_disjoint_mut[; K](
        values: &'a mut [T] => items: Run<T, M>, indices: [usize; K] => _: [Inert; K]
    ) -> Result<[&'a mut T; K], slice::GetDisjointMutError> => Fallible<[At<T, M>; K]> {
        let found = values.get_disjoint_mut(indices);
        let shadow = if found.is_ok() { indices.map(|index| items.at(index)) } else { Shadow::ZERO };
        (found, Fallible(shadow))
    }
    recorded ByRef __std_partition_point[F](values: &'a [T] => items: Run<T, M>, test: F => _: Lifted) -> usize => Inert
    where [F: FnMut(&T) -> bool] {
        let (finder, mut test) = (Addressed::new(values, items.shadow), test);
        (values.partition_point(|value| about(tape, finder, value, || test(value))), nothing())
    }
    recorded ByRef __std_binary_search_by[F](values: &'a [T] => items: Run<T, M>, order: F => _: Lifted)
        -> Result<usize, usize> => Inert where [F: FnMut(&'a T) -> Ordering] {
        let (finder, mut order) = (Addressed::new(values, items.shadow), order);
        (values.binary_search_by(|value| about(tape, finder, value, || order(value))), nothing())
    }
    recorded ByRef __std_binary_search_by_key[K, F](
        values: &'a [T] => items: Run<T, M>, wanted: &'a K, key: F => _: Lifted
    ) -> Result<usize, usize> => Inert where [K: Ord, F: FnMut(&'a T) -> K] {
        let (finder, mut key) = (Addressed::new(values, items.shadow), key);
        (values.binary_search_by_key(wanted, |value| about(tape, finder, value, || key(value))), nothing())
    }
    recorded ByRef __std_is_sorted_by[F](values: &'a [T] => items: Run<T, M>, test: F => _: Lifted) -> bool => Inert
    where [F: FnMut(&'a T, &'a T) -> bool] {
        let (finder, mut test) = (Addressed::new(values, items.shadow), test);
        (values.is_sorted_by(|a, b| about_both(tape, finder, (a, b), || test(a, b))), nothing())
    }
}

/// An iterator that can show the part of its slice that it will not give, or has not given yet.
pub trait Remainder {
    type Element: Shadowed;
    type Rest: core::ops::Deref<Target = [Self::Element]>;

    fn rest(&self) -> Self::Rest;
}

body!(Rest [I] I, [I: Remainder] linked admitted tape []
    (iterator: &'a I => place: Ptr<Located<Of<I::Element, M>>>) I::Rest, Run<I::Element, M>, [] {
    let rest = iterator.rest();
    let shadow = load(place).0.locate(&&*rest);
    (rest, shadow)
});

macro_rules! remainders {
    ($($name:ident $method:ident $Iterator:ident)*) => {$(
        impl<'a, T: Shadowed> Remainder for slice::$Iterator<'a, T> {
            type Element = T;
            type Rest = &'a [T];

            fn rest(&self) -> &'a [T] {
                self.$method()
            }
        }

        impl<'a, T: Shadowed, Deep, Below> Levels<slice::$Iterator<'a, T>, Deep, Below> {
            pub fn $name(&self) -> Callee<Rest<slice::$Iterator<'a, T>>, ByRef<slice::$Iterator<'a, T>>> {
                unreached()
            }
        }
    )*};
}

remainders!(__std_as_slice as_slice Iter __std_remainder remainder ChunksExact __std_remainder remainder RChunksExact);
