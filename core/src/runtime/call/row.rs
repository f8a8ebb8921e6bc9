//! The shadows of a loop's items, where they follow from the number of the iteration.

use super::iterate::{ItemOf, Iterate};
use super::locate::Locate;
use super::pace::Pace;
use crate::runtime::flag::{And, Flag, Inert, No, Yes};
use crate::runtime::memory::{Ptr, Tape, first_two};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Shadow, Visit, keep};
use crate::runtime::witness::Witness;
use core::marker::PhantomData;

/// The shadow `D` of the first item, and the bytes from each target to the next. It is empty unless it is `Regular`.
#[derive(Clone, Copy)]
pub struct Row<Direct, Regular: Flag, Dense: Flag, D: Copy>(
    Regular::If<(D, Dense::Unless<isize>)>,
    PhantomData<Direct>,
);

impl<Direct: Flag, Regular: Flag, Dense: Flag, D: Copy> Row<Direct, Regular, Dense, D> {
    /// Whether the iterator's shadow keeps no state, and records nothing.
    #[inline]
    pub fn is_direct(&self) -> Direct {
        Default::default()
    }

    #[inline]
    pub fn is_regular(&self) -> Regular {
        Default::default()
    }

    #[inline]
    pub fn is_dense(&self) -> Dense {
        Default::default()
    }
}

struct Distance(isize);

impl Visit for Distance {
    #[inline]
    fn pointer<S: Shadow>(&mut self, first: &mut Ptr<S>, second: &mut Ptr<S>) {
        self.0 = second.address().wrapping_sub(first.address()) as isize;
    }

    #[inline]
    fn slice<S: Shadow>(&mut self, first: &mut Ptr<[S]>, second: &mut Ptr<[S]>) {
        self.pointer(&mut first.start(), &mut second.start());
    }
}

type Direct<M, I, D> = <<D as Iterate<M, I>>::Finder as Locate<<I as Iterator>::Item>>::Direct;

/// The row of an iterator that is about to be drawn from.
#[inline]
#[allow(clippy::type_complexity)]
pub fn row<M: Mode, IsExact, Regular: Flag, Dense: Flag, I: Iterator, D: Iterate<M, I>>(
    _: Witness<M>,
    _: Pace<IsExact, Regular, Dense>,
    iterator: &I,
    shadow: Ptr<D>,
) -> Row<Direct<M, I, D>, And<Regular, Direct<M, I, D>>, And<Dense, Direct<M, I, D>>, ItemOf<M, I, D>> {
    let find = || {
        let finder = shadow.get().unwrap_or(D::ZERO).finder();
        let [mut first, mut second] =
            first_two(iterator, |item| finder.locate(item)).map(|it| it.unwrap_or(Shadow::ZERO));
        let mut distance = Distance(0);
        first.visit(&mut second, &mut distance);
        (keep::<<D::Item as Shadow>::Live, _>(first), <And<Dense, Direct<M, I, D>>>::unless(distance.0))
    };
    Row(<And<Regular, Direct<M, I, D>>>::wrap(find), PhantomData)
}

/// A flag that chooses between the pointer that follows from a first item's shadow `D`, and one that is found `Otherwise`.
pub trait Placed<D, Otherwise> {
    type Pointer;

    fn place(row: Option<(D, Option<isize>)>, index: usize, otherwise: Otherwise) -> Self::Pointer;
}

impl<D, Otherwise> Placed<D, Otherwise> for No {
    type Pointer = Otherwise;

    #[inline]
    fn place(_: Option<(D, Option<isize>)>, _: usize, otherwise: Otherwise) -> Otherwise {
        otherwise
    }
}

macro_rules! placed {
    ($([$($S:ident)?] $D:ty => $Pointer:ty, |$first:pat_param, $stride:pat_param, $index:pat_param| $place:expr;)*) => {$(
        impl<$($S,)? Otherwise> Placed<$D, Otherwise> for Yes {
            type Pointer = $Pointer;

            #[inline]
            fn place(row: Option<($D, Option<isize>)>, $index: usize, _: Otherwise) -> $Pointer {
                let ($first, $stride) = row.expect("the row is regular");
                $place
            }
        }
    )*};
}
placed! {
    [] Inert => Ptr<Inert>, |_, _, _| Ptr::NULL;
    [S] Ptr<S> => Ptr<S>, |first, stride, index| first.stepped(stride, index);
    [S] Ptr<[S]> => Ptr<[S]>, |first, stride, index| first.start().stepped(stride, index).run(first.len());
}

/// The pointer that is the shadow of the item at `index`, if the row is regular and `Unless` is not set.
#[inline]
pub fn drawn<Direct, Regular: Flag, Dense: Flag, D: Copy, Unless: Flag, Otherwise>(
    row: Row<Direct, Regular, Dense, D>,
    _: Unless,
    index: usize,
    otherwise: Otherwise,
) -> <And<Regular, Unless::Opposite> as Placed<D, Otherwise>>::Pointer
where
    And<Regular, Unless::Opposite>: Placed<D, Otherwise>,
{
    let row =
        Regular::unwrap::<(D, Dense::Unless<isize>)>(row.0).map(|(first, stride)| (first, Dense::otherwise(stride)));
    <And<Regular, Unless::Opposite>>::place(row, index, otherwise)
}

/// Leaves a step that reverses the draws which began no iteration, unless those have recorded nothing.
#[inline]
pub fn exhaust<M: Mode>(tape: &mut Tape<M>, are_direct: bool, reverse: impl FnOnce(&mut Tape<M>) + Copy) {
    if M::REVERSE && !are_direct {
        tape.push_step(reverse);
    }
}
