//! The shadows of iterators that keep no position. They find an item's shadow once the item has been drawn, so the real
//! iterator may skip, reverse and be cloned as it likes.

use super::recorded::Held;
use crate::runtime::flag::{Flag, Inert, No, Yes};
use crate::runtime::memory::{Letter, Ptr, Stage, Tape, by_words};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{AsIs, Maybe, Shadow, Shapeless, Visit, ZeroOf};
use core::marker::PhantomData;

/// A flag that chooses between two iterators.
pub trait Choice: Flag {
    type Pick<A: Iterator, B: Iterator<Item = A::Item>>: Iterator<Item = A::Item>;
    type Both<C: Choice>: Choice;
    /// The closure `F` if the flag is set, and else a function pointer.
    type Step<T, U, F: Fn(T) -> U + Copy>: Fn(T) -> U + Copy;
    /// `L` if the flag is set, and else the mailbox.
    type Finder<T, L: Locate<T>>: Locate<T, Item = L::Item>;

    fn finder<T, L: Locate<T>>(direct: L) -> Self::Finder<T, L>;
    fn step<T, U, F: Fn(T) -> U + Copy>(if_set: F, otherwise: fn(T) -> U) -> Self::Step<T, U, F>;

    fn pick<X, A: Iterator, B: Iterator<Item = A::Item>>(
        parts: X,
        if_set: impl FnOnce(X) -> A,
        otherwise: impl FnOnce(X) -> B,
    ) -> Self::Pick<A, B>;
}

impl Choice for Yes {
    type Pick<A: Iterator, B: Iterator<Item = A::Item>> = A;
    type Both<C: Choice> = C;
    type Finder<T, L: Locate<T>> = L;
    type Step<T, U, F: Fn(T) -> U + Copy> = F;

    #[inline]
    fn step<T, U, F: Fn(T) -> U + Copy>(if_set: F, _: fn(T) -> U) -> F {
        if_set
    }

    #[inline]
    fn finder<T, L: Locate<T>>(direct: L) -> L {
        direct
    }

    #[inline]
    fn pick<X, A: Iterator, B>(parts: X, if_set: impl FnOnce(X) -> A, _: impl FnOnce(X) -> B) -> A {
        if_set(parts)
    }
}

impl Choice for No {
    type Pick<A: Iterator, B: Iterator<Item = A::Item>> = B;
    type Both<C: Choice> = No;
    type Finder<T, L: Locate<T>> = Answered<L::Item>;
    type Step<T, U, F: Fn(T) -> U + Copy> = fn(T) -> U;

    #[inline]
    fn step<T, U, F>(_: F, otherwise: fn(T) -> U) -> fn(T) -> U {
        otherwise
    }

    #[inline]
    fn finder<T, L: Locate<T>>(_: L) -> Answered<L::Item> {
        Shadow::ZERO
    }

    #[inline]
    fn pick<X, A, B: Iterator>(parts: X, _: impl FnOnce(X) -> A, otherwise: impl FnOnce(X) -> B) -> B {
        otherwise(parts)
    }
}

/// A way to find the shadow of an `Item`.
pub trait Locate<Item>: Shadow {
    type Item: ZeroOf<Item>;
    /// Whether the item alone is enough. If not, its iterator answers the mailbox with the shadow.
    type Direct: Choice;

    /// The shadow, if the way is direct.
    fn locate(self, item: &Item) -> Self::Item;

    /// Whether the iterator answers, if the way is not direct. A constant one does not.
    #[inline]
    fn answers(self) -> bool {
        true
    }
}

/// The shadow of an iterator whose items' shadows `L` finds.
#[derive(Clone, Copy)]
pub struct Finding<L>(pub L);

impl<L: Shadow> Shadow for Finding<L> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Finding(L::ZERO);

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.link(self, other);
    }
}

/// The shadow of an iterator of references into one slice.
pub type Located<S> = Finding<Addressed<S>>;

/// The shadow of an iterator that holds its own, and answers the mailbox with that of each item.
pub type Stream<S> = Finding<Answered<S>>;

/// Finds references into one slice by their address.
#[derive(Clone, Copy)]
pub struct Addressed<S> {
    items: Ptr<[S]>,
    address: usize,
}

impl<S> Addressed<S> {
    #[inline]
    pub fn new<T>(values: &[T], items: Ptr<[S]>) -> Self {
        Addressed { items, address: values.as_ptr().addr() }
    }

    #[inline]
    fn part<T>(self, first: *const T, len: usize) -> Ptr<[S]> {
        // An empty slice may be anywhere.
        let start = if len == 0 { 0 } else { (first.addr() - self.address) / size_of::<T>().max(1) };
        self.items.part(start, len)
    }
}

impl<S> Located<S> {
    #[inline]
    pub fn new<T>(values: &[T], items: Ptr<[S]>) -> Self {
        Finding(Addressed::new(values, items))
    }
}

impl<S: Shadow> Shadow for Addressed<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Addressed { items: Ptr::EMPTY, address: 0 };

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.link(self, other);
    }
}

impl<S: Shadow> Shapeless for Located<S> {}
impl<A: Shadow, B: Shadow> Shapeless for Finding<(A, B)> {}

macro_rules! references {
    ($($mut:tt)?) => {
        impl<T, S: Shadow> Locate<&$($mut)? T> for Addressed<S> {
            type Item = Ptr<S>;
            type Direct = Yes;

            #[inline]
            fn locate(self, item: &&$($mut)? T) -> Ptr<S> {
                self.part::<T>(&raw const **item, 1).start()
            }
        }

        impl<T, S: Shadow> Locate<&$($mut)? [T]> for Addressed<S> {
            type Item = Ptr<[S]>;
            type Direct = Yes;

            #[inline]
            fn locate(self, item: &&$($mut)? [T]) -> Ptr<[S]> {
                self.part(item.as_ptr(), item.len())
            }
        }
    };
}

references!();
references!(mut);

impl<T, S: Shadow> Locate<Option<T>> for Addressed<S>
where
    Self: Locate<T>,
{
    type Item = Maybe<<Self as Locate<T>>::Item>;
    type Direct = Yes;

    #[inline]
    fn locate(self, item: &Option<T>) -> Self::Item {
        Maybe(item.as_ref().map_or(Shadow::ZERO, |item| self.locate(item)))
    }
}

impl<A, B, S: Shadow> Locate<(A, B)> for Addressed<S>
where
    Self: Locate<A> + Locate<B>,
{
    type Item = (<Self as Locate<A>>::Item, <Self as Locate<B>>::Item);
    type Direct = Yes;

    #[inline]
    fn locate(self, (a, b): &(A, B)) -> Self::Item {
        (self.locate(a), self.locate(b))
    }
}

impl<T> Locate<T> for Inert {
    type Item = Inert;
    type Direct = Yes;

    #[inline]
    fn locate(self, _: &T) -> Inert {
        Inert
    }
}

/// For `zip` and `enumerate`. It only serves if both sides are direct.
impl<A, B, LA: Locate<A>, LB: Locate<B>> Locate<(A, B)> for (LA, LB) {
    type Item = (LA::Item, LB::Item);
    type Direct = <LA::Direct as Choice>::Both<LB::Direct>;

    #[inline]
    fn locate(self, (a, b): &(A, B)) -> Self::Item {
        (self.0.locate(a), self.1.locate(b))
    }
}

/// Finds shadows in the mailbox.
#[derive(Clone, Copy)]
pub struct Answered<S> {
    is_constant: bool,
    item: PhantomData<S>,
}

impl<S: Shadow> Shadow for Answered<S> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Answered { is_constant: false, item: PhantomData };

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.link(self, other);
    }
}

impl<T: ?Sized, S: Shadow> ZeroOf<T> for Stream<S> {
    #[inline]
    fn zero_of<M: Mode>(_: &mut Tape<M>, _: &T) -> Self {
        Finding(Answered { is_constant: true, item: PhantomData })
    }
}

impl<T, S: ZeroOf<T>> Locate<T> for Answered<S> {
    type Item = S;
    type Direct = No;

    #[inline]
    fn locate(self, _: &T) -> S {
        S::ZERO
    }

    #[inline]
    fn answers(self) -> bool {
        !self.is_constant
    }
}

/// The latest answer in a letter, unless it was a constant.
#[inline]
pub fn latest<M, S: Shadow>(tape: &mut Tape<M>, letter: &Letter<'_>) -> Option<Held<S>> {
    if letter.stage != Stage::Offer {
        return Held::from_letter(letter, by_words);
    }
    assert!(
        tape.is_idle(),
        "cotangent: active items are passed to a closure or a function pointer that was made by plain code; make it \
         inside `#[autodiff]` code"
    );
    None
}

/// Takes the shadow of the `item` that was drawn last out of the letter.
#[inline]
pub fn collect_answer<M: Mode, T, L: Locate<T>>(
    tape: &mut Tape<M>,
    letter: &mut Letter<'_>,
    finder: L,
    item: &T,
) -> Held<L::Item> {
    let answer = if finder.answers() { latest(tape, letter) } else { None };
    letter.stage = Stage::Spent;
    answer.unwrap_or_else(|| Held::constant(tape, item))
}

/// A constant iterator may be passed for an active one.
impl<T: ?Sized, S: Shadow> ZeroOf<T> for AsIs<Stream<S>> {
    #[inline]
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &T) -> Self {
        AsIs(Stream::zero_of(tape, value))
    }
}
