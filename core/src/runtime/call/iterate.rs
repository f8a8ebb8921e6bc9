//! Drawing from an iterator, by the type of its shadow.

use super::callee::Style;
use super::index::Collection;
use super::locate::{Answered, Choice, Finding, Locate, collect_answer};
use super::operator::{Variant, tag};
use super::recorded::{Held, hold};
use super::site::Outcome;
use crate::runtime::flag::{Flag, Flags, Inert, No, Yes};
use crate::runtime::memory::{Ptr, Tape, post};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{
    Boxed, Follow, Keep, Live, Maybe, Pullback, Shadow, ShadowOf, Shadowed, ZeroOf, accumulate, keep, load, restore,
};
use crate::runtime::witness::{Witness, unreached, witness};
use alloc::boxed::Box;

/// A shadow that may be an iterator's. It has no parameters, so that coherence can rule out the others.
pub trait Cursor: Shadow {}

#[diagnostic::on_unimplemented(
    message = "a method of this iterator's own type hides `Iterator`'s, and has no derivative",
    label = "this returns a `{Self}`, which std's method does not",
    note = "add `#[autodiff]` to the method, or rename it"
)]
pub trait Adaptor {}

macro_rules! adaptors {
    ($($Adaptor:ident<$($T:ident $(: $Bound:ident)?),*>)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($T $(: $Bound)?),*> Adaptor for core::iter::$Adaptor<$($T),*> {}
    )*};
}

adaptors! {
    Rev<I> Cycle<I> Fuse<I> Skip<I> Take<I> StepBy<I> Copied<I> Cloned<I> Enumerate<I> Peekable<I: Iterator>
    Filter<I, F> TakeWhile<I, F> SkipWhile<I, F> Inspect<I, F> FilterMap<I, F> MapWhile<I, F> Map<I, F>
    Zip<A, B> Chain<A, B> FlatMap<I, U: IntoIterator, F> Scan<I, S, F>
}

#[diagnostic::do_not_recommend]
impl<I: Iterator<Item: IntoIterator>> Adaptor for core::iter::Flatten<I> {}

pub fn adaptor(_: impl Adaptor) {}

/// The style of the rules of std's adaptors. It is `Untied`, but the plain call must give one of them.
///
/// ```compile_fail,E0277
/// struct Ones;
///
/// impl Iterator for Ones {
///     type Item = f64;
///     fn next(&mut self) -> Option<f64> {
///         Some(1.0)
///     }
/// }
///
/// impl Ones {
///     fn map(self, step: impl Fn(f64) -> f64) -> std::iter::Once<f64> {
///         std::iter::once(step(2.0))
///     }
/// }
///
/// #[cotangent::autodiff]
/// fn f(x: f64) -> f64 {
///     Ones.map(|one| one * x).take(3).sum()
/// }
/// ```
pub struct Adapts;

impl Style for Adapts {
    type Runs<Active: Flag> = Yes;
    type Keeps<Active: Flag> = Active;
    type Refuses = No;
    type Loose = Adapts;
    type Accepts<Declared: Flags> = Declared;
}

impl<Plain: Adaptor, Out> Outcome<Plain, Out> for Adapts {
    fn outcome(_: Plain) -> Out {
        unreached()
    }
}

/// Which item a call of `next`, `nth` or one of their kin gives.
#[derive(Clone, Copy)]
pub struct Pull {
    pub from_back: bool,
    pub skip: usize,
}

impl Pull {
    pub const NEXT: Self = Pull { from_back: false, skip: 0 };
}

pub(super) type Drawn<T, S> = Option<(T, Held<S>)>;

/// The shadow of the iterator `I`.
#[diagnostic::on_unimplemented(
    message = "the active iterator `{I}` has no derivative",
    note = "add `#[autodiff]` to its `impl` of `Iterator`"
)]
pub trait Iterate<M: Mode, I: Iterator + ?Sized>: Cursor {
    type Item: ZeroOf<I::Item>;
    /// Whether a pullback holds the pointer to the iterator's shadow.
    type Pins: Flag;
    /// Whether [`Self::finder`] is all there is to it, so that std's adaptors can take the iterator as it is.
    type Stateless: Choice;
    /// Whether the items' shadows are in a row, so that [`Self::dequeue`] needs no item.
    type Queued: Choice;
    /// What finds the items' shadows: [`Answered`] unless the shadow is stateless.
    type Finder: Locate<I::Item, Item = Self::Item>;
    /// The iterator as std's adaptors are to see it. Only a stand-in differs, whose length they would not trust.
    type Bare: Iterator<Item = I::Item>
    where
        I: Sized;
    type BareMut<'b>: Iterator<Item = I::Item>
    where
        I: 'b;
    /// Whether the iterator is a user's, whose items only the variant of its `next` can give.
    const ANNOTATED: bool = false;

    fn bare(iterator: I) -> Self::Bare
    where
        I: Sized;

    fn bare_mut(iterator: &mut I) -> Self::BareMut<'_>;

    #[inline]
    fn finder(self) -> Self::Finder {
        Shadow::ZERO
    }

    /// Takes out the shadow of an item that has been drawn, if they are queued. It records steps.
    fn dequeue(_: &mut Tape<M>, _: Ptr<Self>, _: Pull, _is_last: bool) -> Held<Self::Item> {
        unreached()
    }

    /// Finds the shadow of the item that `call` draws from an iterator that is not annotated. It records steps.
    fn observe(
        tape: &mut Tape<M>,
        shadow: Ptr<Self>,
        pull: Pull,
        call: impl FnOnce() -> Option<I::Item>,
    ) -> Drawn<I::Item, Self::Item>;

    fn next(
        tape: &mut Tape<M>,
        iterator: &mut I,
        shadow: Ptr<Self>,
    ) -> (Option<I::Item>, Self::Item, impl Pullback<M, Self::Item, ()> + use<Self, M, I>);
}

/// The items of [`Iterate`] for an iterator that is no stand-in.
macro_rules! already_bare {
    ($I:ty) => {
        type Bare
            = $I
        where
            $I: Sized;
        type BareMut<'b>
            = &'b mut $I
        where
            $I: 'b;

        #[inline]
        fn bare(iterator: $I) -> $I
        where
            $I: Sized,
        {
            iterator
        }

        #[inline]
        fn bare_mut(iterator: &mut $I) -> &mut $I {
            iterator
        }
    };
}

pub(super) use already_bare;

/// The shadow of a `V` that a `for` loop can take. `By` keeps the impls apart, and is left to inference.
#[diagnostic::on_unimplemented(
    message = "iterating over the active `{V}` has no derivative",
    note = "add `#[autodiff]` to its `impl` of `IntoIterator`"
)]
pub trait IntoIterate<M: Mode, V: IntoIterator, By = ()>: Shadow {
    type Shadow: Iterate<M, V::IntoIter>;

    fn iterate(
        self,
        tape: &mut Tape<M>,
        value: V,
    ) -> (V::IntoIter, Self::Shadow, impl Pullback<M, Self::Shadow, (Self,)> + use<Self, M, V, By>);
}

#[inline]
#[allow(clippy::type_complexity)]
pub fn iterate<M: Mode, V: IntoIterator, D: IntoIterate<M, V, By>, By>(
    tape: &mut Tape<M>,
    (value,): (V,),
    (shadow,): (D,),
) -> (V::IntoIter, D::Shadow, impl Pullback<M, D::Shadow, (D,)> + use<M, V, D, By>) {
    shadow.iterate(tape, value)
}

pub(super) type ItemOf<M, I, D> = Keep<<<D as Iterate<M, I>>::Item as Shadow>::Live, <D as Iterate<M, I>>::Item>;

#[inline]
#[allow(clippy::type_complexity)]
pub fn next<M: Mode, I: Iterator, D: Iterate<M, I>>(
    tape: &mut Tape<M>,
    iterator: &mut I,
    shadow: Ptr<D>,
) -> (Option<I::Item>, ItemOf<M, I, D>, D::Pins, impl Pullback<M, ItemOf<M, I, D>, ()> + use<M, I, D>) {
    let (item, d_item, back) = D::next(tape, iterator, shadow);
    let pullback = move |tape: &mut Tape<M>, seed| back(tape, restore::<<D::Item as Shadow>::Live, _>(seed));
    (item, keep::<<D::Item as Shadow>::Live, _>(d_item), Default::default(), pullback)
}

/// Draws the item that `pull` describes and `call` would give, and records its steps.
#[inline]
pub fn draw<M: Mode, I: Iterator, D: Iterate<M, I>>(
    tape: &mut Tape<M>,
    (iterator, shadow): (&mut I, Ptr<D>),
    pull: Pull,
    call: impl FnOnce(&mut I) -> Option<I::Item>,
) -> Drawn<I::Item, D::Item> {
    if !D::ANNOTATED {
        return D::observe(tape, shadow, pull, || call(iterator));
    }
    assert!(!pull.from_back, "cotangent: an iterator of your own has a derivative from its front only");
    let mut skip = pull.skip;
    loop {
        let (item, d_item, back) = D::next(tape, iterator, shadow);
        let held = hold(tape, d_item, back);
        if skip == 0 || item.is_none() {
            return item.zip(Some(held));
        }
        skip -= 1;
    }
}

impl<M: Mode, V: Iterator, D: Iterate<M, V> + Cursor + Live> IntoIterate<M, V> for D {
    type Shadow = D;

    #[inline]
    fn iterate(self, _: &mut Tape<M>, value: V) -> (V, D, impl Pullback<M, D, (D,)> + use<M, V, D>) {
        (value, self, |_: &mut Tape<M>, seed| (seed,))
    }
}

impl<M: Mode, V: IntoIterator> IntoIterate<M, V> for Inert {
    type Shadow = Inert;

    #[inline]
    fn iterate(self, _: &mut Tape<M>, value: V) -> (V::IntoIter, Inert, impl Pullback<M, Inert, (Inert,)> + use<M, V>) {
        (value.into_iter(), Inert, |_: &mut Tape<M>, _| (Inert,))
    }
}

impl Cursor for Inert {}

impl<M: Mode, I: Iterator + ?Sized> Iterate<M, I> for Inert {
    type Item = Inert;
    type Pins = No;
    type Stateless = Yes;
    type Queued = No;
    type Finder = Inert;

    already_bare!(I);

    #[inline]
    fn observe(
        _: &mut Tape<M>,
        _: Ptr<Self>,
        _: Pull,
        call: impl FnOnce() -> Option<I::Item>,
    ) -> Drawn<I::Item, Inert> {
        call().map(|item| (item, Held::bare(Inert)))
    }

    #[inline]
    fn next(
        _: &mut Tape<M>,
        iterator: &mut I,
        _: Ptr<Self>,
    ) -> (Option<I::Item>, Inert, impl Pullback<M, Inert, ()> + use<M, I>) {
        (iterator.next(), Inert, |_: &mut Tape<M>, _| ())
    }
}

impl<L: Shadow> Cursor for Finding<L> {}

impl<M: Mode, I: Iterator + ?Sized, L: Locate<I::Item>> Iterate<M, I> for Finding<L> {
    type Item = L::Item;
    type Pins = No;
    type Stateless = Yes;
    type Queued = No;
    type Finder = L;

    already_bare!(I);

    #[inline]
    fn finder(self) -> L {
        self.0
    }

    #[inline]
    fn observe(
        tape: &mut Tape<M>,
        shadow: Ptr<Self>,
        _: Pull,
        call: impl FnOnce() -> Option<I::Item>,
    ) -> Drawn<I::Item, L::Item> {
        let finder = load(shadow).0;
        if L::Direct::SET {
            let item = call()?;
            let held = Held::bare(finder.locate(&item));
            return Some((item, held));
        }
        post(tape, None, call, |tape, letter, item| {
            let held = collect_answer(tape, letter, finder, item.as_ref()?);
            item.zip(Some(held))
        })
    }

    #[inline]
    fn next(
        tape: &mut Tape<M>,
        iterator: &mut I,
        shadow: Ptr<Self>,
    ) -> (Option<I::Item>, L::Item, impl Pullback<M, L::Item, ()> + use<M, I, L>) {
        if M::REVERSE && !L::Direct::SET {
            tape.push_fence();
        }
        let (item, held) = <Self as Iterate<M, I>>::observe(tape, shadow, Pull::NEXT, || iterator.next()).unzip();
        let held = held.unwrap_or(Held::bare(Shadow::ZERO));
        if M::REVERSE && !L::Direct::SET {
            tape.push(held.cell);
        }
        let pullback = |tape: &mut Tape<M>, seed| {
            if !L::Direct::SET {
                accumulate(tape.pop(), seed);
                tape.unwind();
            }
        };
        (item, held.shadow, pullback)
    }
}

/// Declares pointers to an iterator, which draw as their target does.
macro_rules! pointers {
    ($([$($a:lifetime)?] $Value:ty, $Pointer:ident { $($bare:tt)* })*) => {$(
        impl<D: Cursor> Cursor for $Pointer<D> {}

        impl<$($a,)? M: Mode, I: Iterator + ?Sized, D: Iterate<M, I>> Iterate<M, $Value> for $Pointer<D> {
            type Item = D::Item;
            type Pins = No;
            type Stateless = D::Stateless;
            type Queued = D::Queued;
            type Finder = D::Finder;
            const ANNOTATED: bool = D::ANNOTATED;

            $($bare)*

            #[inline]
            fn finder(mut self) -> D::Finder {
                Follow::follow(Ptr::to(&mut self)).get().map_or(Shadow::ZERO, D::finder)
            }

            #[inline]
            fn dequeue(tape: &mut Tape<M>, shadow: Ptr<Self>, pull: Pull, is_last: bool) -> Held<D::Item> {
                D::dequeue(tape, Follow::follow(shadow), pull, is_last)
            }

            #[inline]
            fn observe(
                tape: &mut Tape<M>,
                shadow: Ptr<Self>,
                pull: Pull,
                call: impl FnOnce() -> Option<I::Item>,
            ) -> Drawn<I::Item, D::Item> {
                D::observe(tape, Follow::follow(shadow), pull, call)
            }

            #[inline]
            fn next(
                tape: &mut Tape<M>,
                iterator: &mut $Value,
                shadow: Ptr<Self>,
            ) -> (Option<I::Item>, D::Item, impl Pullback<M, D::Item, ()> + use<$($a,)? M, I, D>) {
                D::next(tape, iterator, Follow::follow(shadow))
            }
        }
    )*};
}

pointers! {
    ['a] &'a mut I, Ptr {
        type Bare = D::BareMut<'a>;
        type BareMut<'b> = D::BareMut<'b> where &'a mut I: 'b;

        #[inline]
        fn bare(iterator: &'a mut I) -> D::BareMut<'a> {
            D::bare_mut(iterator)
        }

        #[inline]
        fn bare_mut<'b>(iterator: &'b mut &'a mut I) -> D::BareMut<'b> {
            D::bare_mut(iterator)
        }
    }
    [] Box<I>, Boxed { already_bare!(Box<I>); }
}

impl<S: Collection> Cursor for S {}

/// Puts `pullback` on the tape, and gives the function that pops and runs it.
#[inline]
fn erased<M: Mode, S, P: Pullback<M, S, ()>>(tape: &mut Tape<M>, pullback: P) -> fn(&mut Tape<M>, S) {
    if M::REVERSE {
        tape.push(pullback);
    }
    |tape, seed| tape.pop::<P>()(tape, seed)
}

/// A user's iterator.
impl<M: Mode, I: Iterator<Item: Shadowed>, S: Collection, Unit: Shadow> Iterate<M, I> for S
where
    for<'a> &'a mut I: Variant<
            Witness<S>,
            tag::Iterator,
            M,
            Output = Option<I::Item>,
            Shadows = (Ptr<S>, Unit),
            Shadow = Maybe<ShadowOf<I::Item, M>>,
        >,
{
    type Item = ShadowOf<I::Item, M>;
    type Pins = Yes;
    type Stateless = No;
    type Queued = No;
    type Finder = Answered<Self::Item>;
    const ANNOTATED: bool = true;

    already_bare!(I);

    fn observe(_: &mut Tape<M>, _: Ptr<S>, _: Pull, _: impl FnOnce() -> Option<I::Item>) -> Drawn<I::Item, Self::Item> {
        unreached()
    }

    #[inline]
    fn next(
        tape: &mut Tape<M>,
        iterator: &mut I,
        shadow: Ptr<S>,
    ) -> (Option<I::Item>, Self::Item, impl Pullback<M, Self::Item, ()> + use<M, I, S, Unit>) {
        let (item, d_item, back) = Variant::run(tape, (iterator, witness()), (shadow, Unit::ZERO));
        // The variant's pullback names the borrow in its type.
        (item, d_item.0, erased(tape, move |tape, seed| _ = back(tape, Maybe(seed))))
    }
}

/// Stands for an annotated `impl` of `IntoIterator`.
pub struct Annotation;

impl<M: Mode, V: IntoIterator, D: Shadow, S: Iterate<M, V::IntoIter>, Unit: Shadow> IntoIterate<M, V, Annotation> for D
where
    V: Variant<(), tag::IntoIterator, M, Output = V::IntoIter, Shadows = (D, Unit), Shadow = S>,
{
    type Shadow = S;

    #[inline]
    fn iterate(
        self,
        tape: &mut Tape<M>,
        value: V,
    ) -> (V::IntoIter, S, impl Pullback<M, S, (D,)> + use<M, V, D, S, Unit>) {
        let (iterator, shadow, back) = V::run(tape, (value, ()), (self, Unit::ZERO));
        (iterator, shadow, move |tape: &mut Tape<M>, seed| (back(tape, seed).0,))
    }
}
