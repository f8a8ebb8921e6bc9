//! What the loop for an `array::from_fn`, or for a `map` that may be an array's, calls.

use super::fused::{Consumer, Plan, plan};
use crate::rules::define::prelude::*;
use crate::runtime::body::Length;
use crate::runtime::witness::Witness;
use core::any::type_name_of_val;
use core::marker::PhantomData;

/// A `map` from items `T` to items `X`, which is that of an array of `N` if `IsArray` is `Yes`.
pub struct Mapping<IsArray, T, X, const N: usize>(PhantomData<(IsArray, T, X)>);

/// Any other `map`. Its loop never runs, but must compile, so its items are active if their type `HasShadow`.
pub struct Other<HasShadow>(HasShadow);

/// Settles that flag, where there is one.
pub trait Takes<HasShadow> {}

impl<F> Takes<F> for Yes {}
impl<F> Takes<F> for Other<F> {}

/// An array whose elements can be copied out, or a reference to one.
pub trait Copies<const N: usize> {
    type Item;

    fn copy(&self, index: usize) -> Self::Item;
}

impl<T: Copy, const N: usize> Copies<N> for [T; N] {
    type Item = T;

    #[inline]
    fn copy(&self, index: usize) -> T {
        self[index]
    }
}

impl<A: Copies<N>, const N: usize> Copies<N> for &A {
    type Item = A::Item;

    #[inline]
    fn copy(&self, index: usize) -> A::Item {
        A::copy(self, index)
    }
}

// Method lookup prefers these to the trait below, where their bounds hold.
macro_rules! arrays {
    ($($Array:ty),*) => {$(
        impl<T: Copy, const N: usize> Witness<$Array> {
            pub fn mapping<X>(self) -> Mapping<Yes, T, X, N> {
                unreached()
            }
        }
    )*};
}
arrays!([T; N], &[T; N]);

impl<T: Shadowed> Witness<T> {
    pub fn has_shadow(self) -> Yes {
        Yes
    }
}

pub trait AnyMapping {
    fn mapping<F, T, X>(&self) -> Mapping<Other<F>, T, X, 0> {
        unreached()
    }

    fn has_shadow(&self) -> No {
        No
    }
}

impl<R: ?Sized> AnyMapping for Witness<R> {}

impl<IsArray, T, X, const N: usize> Witness<Mapping<IsArray, T, X, N>> {
    pub fn given(self, item: T) -> T {
        item
    }

    pub fn takes<F>(self, _: F)
    where
        IsArray: Takes<F>,
    {
    }

    pub fn made(self, item: X) -> X {
        item
    }
}

/// What the loop has made, if it ran. It has the shadow of the array.
pub struct Gathered<X, const N: usize>(Option<[X; N]>);

impl<T, X, const N: usize> Consumer<X, [X; N]> for Mapping<Yes, T, X, N> {
    type Fused = Gathered<X, N>;

    #[inline]
    fn fits() -> bool {
        true
    }

    #[inline]
    fn finish(items: Gathered<X, N>) -> [X; N] {
        items.0.expect("the loop has run")
    }
}

impl<F, T, X, C> Consumer<X, C> for Mapping<Other<F>, T, X, 0> {
    type Fused = Gathered<X, 0>;

    #[inline]
    fn fits() -> bool {
        false
    }

    fn finish(_: Gathered<X, 0>) -> C {
        unreached()
    }
}

#[inline]
pub fn planned<IsArray, T, X, C, const N: usize>(
    _: Witness<Mapping<IsArray, T, X, N>>,
    _: Witness<C>,
) -> Plan<Mapping<IsArray, T, X, N>, X, C>
where
    Mapping<IsArray, T, X, N>: Consumer<X, C>,
{
    plan(PhantomData)
}

/// The plan for a call of `function`, which has a loop only if that is std's `from_fn`.
#[inline]
pub fn tabulated<X, const N: usize>(
    _: Witness<[X; N]>,
    function: impl FnOnce(fn(usize) -> X) -> [X; N],
) -> Plan<Mapping<Yes, usize, X, N>, X, [X; N]> {
    let mut plan = plan(PhantomData);
    plan.__is_fused = type_name_of_val(&function).starts_with("core::array::from_fn<");
    plan
}

impl<IsArray, T, X, C, const N: usize> Plan<Mapping<IsArray, T, X, N>, X, C> {
    #[inline]
    pub fn vacancies(&self) -> [Option<X>; N] {
        [const { None }; N]
    }

    #[inline]
    pub fn count(&self) -> usize {
        N
    }

    #[inline]
    pub fn counter(&self) -> Length<N> {
        Length
    }
}

/// `Yes` says that an `R` is an array of `N` items `T`.
pub trait Holds<R: ?Sized, T, const N: usize> {
    fn item(source: &R, index: usize) -> T;
}

impl<R: Copies<N>, const N: usize> Holds<R, R::Item, N> for Yes {
    #[inline]
    fn item(source: &R, index: usize) -> R::Item {
        source.copy(index)
    }
}

impl<F, R: ?Sized, T, const N: usize> Holds<R, T, N> for Other<F> {
    fn item(_: &R, _: usize) -> T {
        unreached()
    }
}

/// The same of a reference whose shadow is `D`.
pub trait HasCells<D, T, M> {
    type Element: Shadow;

    #[inline]
    fn cell(_source: D, _index: usize) -> Ptr<Self::Element> {
        Ptr::NULL
    }
}

impl<D, T: Shadowed, M: Mode> HasCells<D, T, M> for Other<Yes> {
    type Element = Of<T, M>;
}

impl<D, T, M> HasCells<D, T, M> for Other<No> {
    type Element = Inert;
}

impl<T, M> HasCells<Inert, T, M> for Yes {
    type Element = Inert;
}

macro_rules! cells {
    ($($Source:ty, |$source:ident| $array:expr;)*) => {$(
        impl<S: Shadow, T, M, const N: usize> HasCells<$Source, T, M> for Yes {
            type Element = S;

            #[inline]
            fn cell($source: $Source, index: usize) -> Ptr<S> {
                Follow::follow($array).at(index)
            }
        }
    )*};
}
cells! {
    Ptr<[S; N]>, |source| source;
    Ptr<Ptr<[S; N]>>, |source| Follow::follow(source);
}

/// The shadow of an array of options.
pub trait Vacancies: Shadow {
    type Filled: Shadow;

    fn filled(self) -> Self::Filled;
    fn vacated(filled: Self::Filled) -> Self;
}

impl Vacancies for Inert {
    type Filled = Inert;

    #[inline]
    fn filled(self) -> Inert {
        Inert
    }

    #[inline]
    fn vacated(_: Inert) -> Inert {
        Inert
    }
}

impl<S: Shadow, const N: usize> Vacancies for [Maybe<S>; N] {
    type Filled = [S; N];

    #[inline]
    fn filled(self) -> [S; N] {
        core::array::from_fn(|index| self[index].0)
    }

    #[inline]
    fn vacated(filled: [S; N]) -> Self {
        core::array::from_fn(|index| Maybe(filled[index]))
    }
}

#[inline]
pub fn item<IsArray: Holds<R, T, N>, T, X, C, R: ?Sized, const N: usize>(
    _: &Plan<Mapping<IsArray, T, X, N>, X, C>,
    source: &R,
    index: usize,
) -> T {
    IsArray::item(source, index)
}

#[inline]
pub fn gathered<X, const N: usize>(mut items: [Option<X>; N]) -> Gathered<X, N> {
    let is_full = items.iter().all(Option::is_some);
    Gathered(is_full.then(|| core::array::from_fn(|index| items[index].take().expect("it is full"))))
}

functions! {
    Tied, verbatim, tape;

    paired "cotangent::rules::iter::tabulate::item" item[IsArray, T, X, C, R, D; N](
        plan: &Plan<Mapping<IsArray, T, X, N>, X, C>, source: &R => shadow: D, index: usize
    ) -> T => <IsArray as HasCells<D, T, M>>::Element where [IsArray: Holds<R, T, N> + HasCells<D, T, M>, D: Shadow] {
        let cell = IsArray::cell(shadow, index);
        (item(plan, source, index), load(cell), move |_: &mut Tape<M>, seed| {
            accumulate(cell, seed);
            (Inert, D::ZERO, Inert)
        })
    }

    paired "cotangent::rules::iter::tabulate::gathered" gathered[X, D; N](items: [Option<X>; N] => shadow: D)
        -> Gathered<X, N> => D::Filled where [D: Vacancies]
    {
        (gathered(items), shadow.filled(), |_: &mut Tape<M>, seed| (D::vacated(seed),))
    }
}
