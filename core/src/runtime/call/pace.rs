//! What the type of one of std's iterators tells of its items, so that a loop over it saves less.

use crate::runtime::flag::{And, Flag, No, Yes};
use crate::runtime::memory::push_within;
use crate::runtime::witness::Witness;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::{iter, ops, slice};

/// An iterator that has no effects and no destructor, and whose `size_hint` has the number of its items first.
pub trait Exact: Iterator {
    /// Whether its items are references into one slice, of one length and at even distances.
    type Regular: Flag;
    /// Whether each is the element after the last.
    type Dense: Flag;
}

macro_rules! exact {
    ($([$($generics:tt)*] $Iterator:ty => $Regular:ty, $Dense:ty;)*) => {$(
        impl<$($generics)*> Exact for $Iterator
        where
            Self: Iterator,
        {
            type Regular = $Regular;
            type Dense = $Dense;
        }
    )*};
}
exact! {
    [T] slice::Iter<'_, T> => Yes, Yes;
    [T] slice::IterMut<'_, T> => Yes, Yes;
    [T] slice::Windows<'_, T> => Yes, No;
    [T] slice::ChunksExact<'_, T> => Yes, No;
    [T] slice::ChunksExactMut<'_, T> => Yes, No;
    [T] slice::Chunks<'_, T> => No, No;
    [T] slice::ChunksMut<'_, T> => No, No;
    [T] ops::Range<T> => No, No;
    [T] ops::RangeInclusive<T> => No, No;
    [T] ops::RangeFrom<T> => No, No;
    [I: Exact] iter::Skip<I> => I::Regular, I::Dense;
    [I: Exact] iter::Take<I> => I::Regular, I::Dense;
    [I: Exact] iter::StepBy<I> => I::Regular, No;
    [I: Exact] iter::Rev<I> => I::Regular, No;
    [I: Exact] iter::Copied<I> => No, No;
    [I: Exact] iter::Enumerate<I> => No, No;
    [A: Exact, B: Exact] iter::Zip<A, B> => No, No;
}

/// Whether an iterator is [`Exact`], and what that says of it.
pub struct Pace<IsExact, Regular, Dense>(PhantomData<(IsExact, Regular, Dense)>);

impl<IsExact: Flag, Regular, Dense> Pace<IsExact, Regular, Dense> {
    #[inline]
    pub fn is_exact(&self) -> IsExact {
        IsExact::default()
    }
}

// Method lookup prefers this to the trait below, where its bound holds.
impl<I: Exact> Witness<I> {
    #[inline]
    pub fn pace(self) -> Pace<Yes, I::Regular, I::Dense> {
        Pace(PhantomData)
    }
}

pub trait AnyPace {
    #[inline]
    fn pace(&self) -> Pace<No, No, No> {
        Pace(PhantomData)
    }
}

impl<I> AnyPace for Witness<I> {}

/// The iterations of a loop. They are counted if all its sources are exact, and else go on until one runs out.
#[derive(Clone, Copy)]
pub struct Turns<IsExact>(usize, IsExact);

impl Turns<Yes> {
    pub const ENDLESS: Self = Turns(usize::MAX, Yes);
}

/// The index of the element that a `Vec` is about to get.
#[derive(Clone, Copy)]
pub struct Vacancy<HasRoom>(pub usize, HasRoom);

impl<F: Flag> Turns<F> {
    #[inline]
    pub fn beside<IsExact: Flag, R, D>(self, _: Pace<IsExact, R, D>, source: &impl Iterator) -> Turns<And<F, IsExact>> {
        Turns(if IsExact::SET { self.0.min(source.size_hint().0) } else { 0 }, Default::default())
    }

    #[inline]
    pub fn vacancy<T>(self, items: &[T]) -> Vacancy<F> {
        Vacancy(items.len(), self.1)
    }

    /// Pushes the item of an iteration. If they are counted, `items` must have been given room for them all.
    #[inline]
    pub fn fill<T>(self, items: &mut Vec<T>, item: T) {
        if F::SET { push_within(items, item) } else { items.push(item) }
    }
}

impl<F: Flag> Iterator for Turns<F> {
    type Item = ();

    #[inline]
    fn next(&mut self) -> Option<()> {
        self.0 = self.0.checked_sub(usize::from(F::SET))?;
        Some(())
    }

    /// The room to take for the iterations, which is none unless they are counted.
    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0, Some(self.0))
    }
}
