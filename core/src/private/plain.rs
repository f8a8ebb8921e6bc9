//! Small operations on primal values, for places where the macro does not know a type.

use super::{Differentiable, No, Space};
use core::convert::Infallible;
use core::ops::{Range, RangeInclusive};

/// A primitive number, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "cotangent expected a number here, not `{Self}`",
    note = "bind this operand with `let` and a written type"
)]
pub trait Number {
    type Value: Copy + Differentiable + 'static;
    fn ad_value(&self) -> Self::Value;
}

impl<N: Number> Number for &N {
    type Value = N::Value;

    #[inline(always)]
    fn ad_value(&self) -> N::Value {
        N::ad_value(self)
    }
}

impl<N: Number> Number for &mut N {
    type Value = N::Value;

    #[inline(always)]
    fn ad_value(&self) -> N::Value {
        N::ad_value(self)
    }
}

/// The numbers that a range can count through.
#[diagnostic::on_unimplemented(message = "cotangent can only loop over a range of integers, not of `{Self}`")]
pub trait Integer: Copy + PartialOrd {
    fn ad_steps_to(self, end: Self) -> usize;
    fn ad_offset(self, steps: usize) -> Self;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Holds<$ty> for $ty {
            #[inline(always)]
            fn ad_held(&self) -> Self {
                *self
            }
        }

        impl Number for $ty {
            type Value = Self;

            #[inline(always)]
            fn ad_value(&self) -> Self {
                *self
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty),*) => {
        numbers!($($ty),*);
        $(impl Integer for $ty {
            #[inline(always)]
            fn ad_steps_to(self, end: Self) -> usize {
                if self < end { usize::try_from(end.abs_diff(self)).unwrap_or(usize::MAX) } else { 0 }
            }

            #[inline(always)]
            fn ad_offset(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }
        })*
    };
}

numbers!(f32, f64);
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

#[inline(always)]
pub fn value<V>(number: &impl Holds<V>) -> V {
    number.ad_held()
}

/// Like [`Number`], in a form that lets rustc infer the type of a literal from that of its value.
#[diagnostic::on_unimplemented(
    message = "cotangent expected a number here, not `{Self}`",
    note = "bind this operand with `let` and a written type"
)]
pub trait Holds<V> {
    fn ad_held(&self) -> V;
}

impl<V, N: Holds<V>> Holds<V> for &N {
    #[inline(always)]
    fn ad_held(&self) -> V {
        N::ad_held(self)
    }
}

impl<V, N: Holds<V>> Holds<V> for &mut N {
    #[inline(always)]
    fn ad_held(&self) -> V {
        N::ad_held(self)
    }
}

/// The first value of a range, and how many it has.
#[inline(always)]
pub fn count<I: Integer>(range: Range<I>) -> (I, usize) {
    (range.start, range.start.ad_steps_to(range.end))
}

#[inline(always)]
pub fn count_inclusive<I: Integer>(range: RangeInclusive<I>) -> (I, usize) {
    let (start, end) = range.into_inner();
    (start, if start <= end { start.ad_steps_to(end).saturating_add(1) } else { 0 })
}

#[inline(always)]
pub fn offset<I: Integer>(start: I, steps: usize) -> I {
    start.ad_offset(steps)
}

/// A type that holds no float.
#[diagnostic::on_unimplemented(
    message = "the derivative of this `{Self}` would be dropped",
    note = "wrap it in `constant(..)` if that is what you mean"
)]
pub trait Discrete {}

#[diagnostic::do_not_recommend]
impl<T: Differentiable<Tangent: Space<Live = No>> + ?Sized> Discrete for T {}

/// Holds the macro to its assumption that a value is discrete.
#[inline(always)]
pub fn discrete<T: Discrete>(value: T) -> T {
    value
}

#[diagnostic::on_unimplemented(
    message = "a float that is read out of an `Err` has lost its derivative",
    note = "return it in `Ok`, or wrap it in `constant(..)` to drop the derivative"
)]
pub trait DiscreteError {}

#[diagnostic::do_not_recommend]
impl<T: Discrete + ?Sized> DiscreteError for T {}

#[inline(always)]
pub fn read_from_error<T: DiscreteError + ?Sized>(_: &T) {}

/// `Option` or `Result`: what `?` and the combinators work on.
#[diagnostic::on_unimplemented(
    message = "cotangent takes this method for that of `Option` or `Result`, not of `{Self}`",
    note = "call a method of your own by its path: `Type::method(value)`"
)]
pub trait Fallible {
    type Payload;
    type Residual;
    fn ad_branch(self) -> Result<Self::Payload, Self::Residual>;
}

impl<T> Fallible for Option<T> {
    type Payload = T;
    type Residual = Option<Infallible>;

    #[inline(always)]
    fn ad_branch(self) -> Result<T, Option<Infallible>> {
        self.ok_or(None)
    }
}

impl<T, E> Fallible for Result<T, E> {
    type Payload = T;
    type Residual = Result<Infallible, E>;

    #[inline(always)]
    fn ad_branch(self) -> Result<T, Result<Infallible, E>> {
        self.map_err(Err)
    }
}

#[inline(always)]
pub fn branch<F: Fallible>(value: F) -> Result<F::Payload, F::Residual> {
    value.ad_branch()
}

/// What `?` returns for a residual.
pub trait FromResidual<R> {
    fn ad_from_residual(residual: R) -> Self;
}

impl<T> FromResidual<Option<Infallible>> for Option<T> {
    #[inline(always)]
    fn ad_from_residual(_: Option<Infallible>) -> Self {
        None
    }
}

impl<T, E, F: From<E>> FromResidual<Result<Infallible, E>> for Result<T, F> {
    #[inline(always)]
    fn ad_from_residual(residual: Result<Infallible, E>) -> Self {
        let Err(error) = residual;
        Err(error.into())
    }
}

#[inline(always)]
pub fn from_residual<R, T: FromResidual<R>>(residual: R) -> T {
    T::ad_from_residual(residual)
}

/// The type of a float sum, from the type of its terms.
#[inline(always)]
pub fn empty_sum<T: core::iter::Sum<T>>() -> T {
    core::iter::empty::<T>().sum()
}

#[inline(always)]
pub fn empty_product<T: core::iter::Product<T>>() -> T {
    core::iter::empty::<T>().product()
}

/// Makes rustc infer the type of a total from that of a term.
#[inline(always)]
pub fn totals<T>(_total: &T, _term: &impl Holds<T>) {}

/// The contents of an outcome that is known to be `Ok`.
#[inline(always)]
pub fn payload<T, R>(outcome: Result<T, R>) -> T {
    outcome.unwrap_or_else(|_| unreachable!("the error was returned"))
}

/// An array that is filled one element at a time.
pub struct Filling<T, const N: usize>([Option<T>; N]);

#[inline(always)]
pub fn filling<T, const N: usize>() -> Filling<T, N> {
    Filling([const { None }; N])
}

impl<T, const N: usize> Filling<T, N> {
    #[inline(always)]
    pub fn like<U>(self, _: &[U; N]) -> Self {
        self
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        N
    }

    #[inline(always)]
    pub fn set(&mut self, position: usize, value: T) {
        self.0[position] = Some(value);
    }

    #[inline(always)]
    pub fn finish(self) -> [T; N] {
        self.0.map(|element| element.expect("every element was set"))
    }
}

#[inline(always)]
pub fn empty_map<M: Default>() -> M {
    M::default()
}

/// Marks a predicate's result, whose derivative does not matter.
#[inline(always)]
pub fn test(outcome: bool) -> bool {
    outcome
}

#[inline(always)]
pub fn copied<T: Copy>(item: &T) -> T {
    *item
}

/// Makes rustc infer the type of `value` from that of `other`.
#[inline(always)]
pub fn like<T>(value: T, _other: &T) -> T {
    value
}

/// Makes rustc infer the type of a value from that of a function's result.
#[inline(always)]
pub fn same_type<T>(_: &T, _: fn() -> T) {}

/// The keys of a map, which hold no derivative. A user's own `keys` is refused.
#[diagnostic::on_unimplemented(
    message = "cotangent takes `keys` for the method of a map",
    note = "call a method of your own by its path: `Type::keys(&value)`"
)]
pub trait Keys {}

#[cfg(feature = "std")]
impl<K, V> Keys for std::collections::hash_map::Keys<'_, K, V> {}
impl<K, V> Keys for alloc::collections::btree_map::Keys<'_, K, V> {}

#[inline(always)]
pub fn keys<K: Keys>(keys: K) -> K {
    keys
}

/// Makes rustc infer the type of an `Option` from that of what it will hold.
#[inline(always)]
pub fn holds_like<T>(_: &Option<T>, _: &T) {}

/// A set, whose elements have no derivatives.
#[diagnostic::on_unimplemented(
    message = "cotangent takes this field for a set, since one of the same name is",
    note = "bind it with `let` and a written type"
)]
pub trait Set {}

#[cfg(feature = "std")]
impl<T, H> Set for std::collections::HashSet<T, H> {}
impl<T> Set for alloc::collections::BTreeSet<T> {}
impl<S: Set> Set for &S {}

#[inline(always)]
pub fn is_set(_: &impl Set) {}

#[inline(always)]
pub fn whole<T>(item: T) -> T {
    item
}

/// An item as `extend` stores it: itself, or a copy of what it refers to.
pub trait Owned<T> {
    fn ad_owned(self) -> T;
}

impl<T> Owned<T> for T {
    #[inline(always)]
    fn ad_owned(self) -> T {
        self
    }
}

impl<T: Copy> Owned<T> for &T {
    #[inline(always)]
    fn ad_owned(self) -> T {
        *self
    }
}

#[inline(always)]
pub fn owned<T>(item: impl Owned<T>) -> T {
    item.ad_owned()
}

#[inline(always)]
pub fn failed<F: Succeed>(outcome: &F) -> bool {
    outcome.ad_failed()
}

/// `Option` or `Result`, as `try_fold` makes them.
pub trait Succeed: Fallible {
    fn ad_failed(&self) -> bool;
    fn ad_succeed(payload: Self::Payload) -> Self;
}

impl<T> Succeed for Option<T> {
    fn ad_failed(&self) -> bool {
        self.is_none()
    }

    fn ad_succeed(payload: T) -> Self {
        Some(payload)
    }
}

impl<T, E> Succeed for Result<T, E> {
    fn ad_failed(&self) -> bool {
        self.is_err()
    }

    fn ad_succeed(payload: T) -> Self {
        Ok(payload)
    }
}

#[inline(always)]
pub fn succeed<F: Succeed>(payload: F::Payload) -> F {
    F::ad_succeed(payload)
}
