//! Forward mode carries `N` tangents beside each value, and plain `forward` is the case of one.
//!
//! Each lane is a whole shadow of the usual type, so a float's lanes are an array that fits in SIMD
//! registers. The functions here are their namesakes in the parent module, applied to every lane.
//!
//! Inlining is forced only in release builds: with debug information it takes quadratic time in a long function.

mod array;
pub(super) mod entry;
pub mod math;
mod views;

pub use views::{Copies, padded_copy, spares};

use super::{Castable, Direction, Key, Kind, Loan, Pass, Region, Scalar, Slot, Space, Transfer};
use crate::__private as single;

#[derive(Clone, Copy)]
pub struct Batch<T, const N: usize>(pub [T; N]);

/// The tangents of one argument.
pub type Slots<'a, R, const N: usize> = Batch<Slot<'a, R>, N>;
type Shown<'a, R, const N: usize> = Batch<Option<&'a R>, N>;
type Lent<'a, R, const N: usize> = Batch<&'a mut R, N>;

impl<T, const N: usize> Batch<T, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn from_fn(make: impl FnMut(usize) -> T) -> Self {
        Self(array::from_fn(make))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn map<U>(self, convert: impl FnMut(usize, T) -> U) -> Batch<U, N> {
        Batch(array::map(self.0, convert))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn shown(&self) -> Shown<'_, T, N> {
        Batch::from_fn(|lane| Some(&self.0[lane]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lent(&mut self) -> Lent<'_, T, N> {
        Batch(array::each_mut(&mut self.0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn kind(&self) -> Kind<T> {
        single::kind()
    }
}

impl<T> Batch<T, 1> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn only(self) -> T {
        let [only] = self.0;
        only
    }
}

impl<R: ?Sized, const N: usize> Lent<'_, R, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn shown_again(&self) -> Shown<'_, R, N> {
        Batch::from_fn(|lane| Some(&*self.0[lane]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lent_again(&mut self) -> Lent<'_, R, N> {
        self.lent().map(|_, shadow| &mut **shadow)
    }
}

impl<'a, R: Region + ?Sized, const N: usize> Slots<'a, R, N> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read(mut self) -> Shown<'a, R, N> {
        // Moving a slot that came in memory would stall on the caller's stores.
        Batch::from_fn(|lane| match self.0[lane] {
            Slot::Shared(region) => Some(region),
            _ => self.take(lane).read(),
        })
    }

    /// The flag is known when the variant is compiled, and the slots only when it runs.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_if<Live: single::Flag>(self, _: Live) -> Shown<'a, R, N> {
        if Live::ON { self.read() } else { Batch([None; N]) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn spare(&self) -> Batch<R::Owned, N> {
        Batch::from_fn(|_| R::blank())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(mut self, len: usize, spare: &'a mut Batch<R::Owned, N>) -> Lent<'a, R, N> {
        spare.lent().map(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |lane, spare| self.take(lane).open(len, spare),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(&mut self, lane: usize) -> Slot<'a, R> {
        core::mem::replace(&mut self.0[lane], Slot::Absent)
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn absent<'a, R: Region + ?Sized, const N: usize>() -> Slots<'a, R, N> {
    Batch::from_fn(|_| Slot::Absent)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn zero<R: Region + ?Sized, const N: usize>(_: Kind<R>) -> Batch<R::Owned, N> {
    Batch::from_fn(|_| R::blank())
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn at<'a, S: ?Sized, O: ?Sized, const N: usize>(shadow: Shown<'a, S, N>, key: &impl Key<S, O>) -> Shown<'a, O, N> {
    Batch::from_fn(|lane| key.get(shadow.0[lane]?))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn at_mut<'a, S: ?Sized, O: ?Sized, const N: usize>(
    shadow: Lent<'a, S, N>,
    key: &impl Key<S, O>,
) -> Lent<'a, O, N> {
    shadow.map(|_, shadow| key.get_mut(shadow))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn read<S: Space + Copy, const N: usize>(shadow: Shown<'_, S, N>) -> Batch<S, N> {
    Batch::from_fn(|lane| single::read(shadow.0[lane]))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn write<S: Scalar, const N: usize>(target: Lent<'_, S, N>, source: Batch<S, N>) {
    array::each::<N>(|lane| *target.0[lane] = source.0[lane]);
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add<S: Scalar, const N: usize>(target: Lent<'_, S, N>, source: Batch<S, N>) {
    array::each::<N>(|lane| *target.0[lane] += source.0[lane]);
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn clear<R: Region + ?Sized, const N: usize>(target: Lent<'_, R, N>) {
    array::each::<N>(|lane| target.0[lane].clear());
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn assign<T: Transfer<S> + ?Sized, S: ?Sized, const N: usize>(target: Lent<'_, T, N>, source: Shown<'_, S, N>) {
    array::each::<N>(|lane| target.0[lane].assign(source.0[lane]));
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn steal<T: Transfer<S> + ?Sized, S: ?Sized, const N: usize>(target: Lent<'_, T, N>, source: Lent<'_, S, N>) {
    array::each::<N>(|lane| target.0[lane].steal(source.0[lane]));
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn drain<T: Transfer<S> + ?Sized, S: ?Sized, const N: usize>(target: Lent<'_, T, N>, source: Lent<'_, S, N>) {
    array::each::<N>(|lane| target.0[lane].drain(source.0[lane]));
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add_cast<T: Castable, S: Castable, const N: usize>(target: Lent<'_, T, N>, source: Shown<'_, S, N>) {
    array::each::<N>(|lane| single::add_cast(target.0[lane], source.0[lane]));
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn show<S: Pass<R> + ?Sized, R: Region + ?Sized, const N: usize>(shadow: Shown<'_, S, N>) -> Slots<'_, R, N> {
    Batch::from_fn(|lane| single::show(shadow.0[lane]))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn lend<S: Pass<R> + ?Sized, R: Region + ?Sized, const N: usize>(shadow: Lent<'_, S, N>) -> Slots<'_, R, N> {
    shadow.map(|_, shadow| shadow.exclusive())
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn put_back<L, S, R, const N: usize>(
    way: Direction,
    loan: Option<&L>,
    source: Lent<'_, S, N>,
    result: Lent<'_, R, N>,
) where
    L: Loan,
    S: Pass<L::Source> + ?Sized,
    R: Pass<L::Result> + ?Sized,
{
    array::each::<N>(|lane| single::put_back(way, loan, source.0[lane], result.0[lane]));
}
