//! `Option`, `Result` and `bool::then`.

use super::cells::{copy_of, fence, unfence};
use super::define::prelude::*;
use super::faithful::assert_copies;
use super::held::{Wrapper, apply, consult, examine, inner, join, nothing, optional, wrapped};
use crate::runtime::call::{HoldAll, Located, Parcels};
use crate::runtime::memory::Parcel;
use crate::runtime::shadow::{Fallible, Lost};
use alloc::string::String;
use core::any::type_name;
use core::fmt::Debug;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

observers! {
    [T] Option<T>: __std_is_some __std_is_none;
    [T, E] Result<T, E>: __std_is_ok __std_is_err;
}

type Opt<T, M> = Maybe<Of<T, M>>;
type Res<T, M> = Fallible<Of<T, M>>;
type Target<T, M> = Ptr<<Of<T, M> as Follow>::Target>;

/// An error, as the argument of a closure. A float in it has lost its derivative, so the closure must not look.
struct Unreadable<E>(PhantomData<E>);

impl<E> Parcels for Unreadable<E> {
    fn get(&self, _: usize) -> &dyn Parcel {
        const CONSTANT: Held<Inert> = Held { shadow: Inert, cell: Ptr::NULL };
        let name = type_name::<E>();
        let is_floatless = [type_name::<String>(), type_name::<&str>(), type_name::<usize>(), type_name::<i32>()];
        assert!(
            size_of::<E>() < size_of::<f32>() || is_floatless.contains(&name),
            "cotangent: a closure makes an active value from an error of type `{name}`, and any float in that has lost \
             its derivative; use `match`, or write the closure as `|_| ..`"
        );
        &CONSTANT
    }

    fn any_is_live(&self) -> bool {
        false
    }
}

fn with_error<M: Mode, E, R, S: ZeroOf<R>>(tape: &mut Tape<M>, error: E, f: impl FnOnce(E) -> R) -> (R, Held<S>) {
    if S::Live::SET {
        apply(tape, Unreadable::<E>(PhantomData), || f(error))
    } else {
        apply(tape, (nothing::<Inert>(),), || f(error))
    }
}

/// The shadow of one of two values. The other one ends.
#[inline]
fn either<M: Mode, S: Shadow>(tape: &mut Tape<M>, first: bool, a: Held<S>, b: Held<S>) -> Held<S> {
    let (chosen, other) = if first { (a, b) } else { (b, a) };
    release(tape, other.shadow);
    chosen
}

/// The shadow of a copy of what `place` points to, if there is a `value`, and the pullback that goes with it.
#[inline]
fn copy<M: Mode, T, From: Wrapper<Inner = Ptr<To::Inner>>, To: Wrapper<Inner: ZeroOf<T>>>(
    tape: &mut Tape<M>,
    value: Option<&T>,
    place: From,
) -> (To, impl Pullback<M, To, (From,)> + use<M, T, From, To>) {
    fence(tape, To::OWNS);
    let place = if value.is_some() { place.unwrap() } else { Ptr::NULL };
    let shadow = value.map_or(Shadow::ZERO, |value| copy_of(tape, value, place));
    (To::wrap(shadow), move |tape: &mut Tape<M>, seed: To| {
        accumulate(place, seed.unwrap());
        unfence(tape, To::OWNS);
        (From::ZERO,)
    })
}

/// What the two have in common. `$Self` takes the type of the contents, and `$has` says whether there are any.
macro_rules! shared {
    ($Self:ident [$($E:ident)?] $Wrapper:ident $has:ident $some:ident $test_name:ident $test:ident) => {
        rules! {
            inherent [T $(, $E)?] $Self<T $(, $E)?> where [T: Shadowed], Tied, admitted, tape;
            paired ByValue __std_unwrap[](value: $Self<T $(, $E)?> => shadow: $Wrapper<Of<T, M>>) -> T => Of<T, M>
            where [$($E: Debug)?] {
                (value.unwrap(), shadow.0, |_: &mut Tape<M>, seed| ($Wrapper(seed),))
            }
            paired ByValue __std_expect[](value: $Self<T $(, $E)?> => shadow: $Wrapper<Of<T, M>>, message: &str)
                -> T => Of<T, M> where [$($E: Debug)?] {
                (value.expect(message), shadow.0, |_: &mut Tape<M>, seed| ($Wrapper(seed), Inert))
            }
            paired ByValue __std_unwrap_or[](
                value: $Self<T $(, $E)?> => shadow: $Wrapper<Of<T, M>>, other: T => d_other: Of<T, M>
            ) -> T => Of<T, M> {
                let has = value.$has();
                let chosen = either(tape, has, Held::bare(shadow.0), Held::bare(d_other)).shadow;
                (value.unwrap_or(other), chosen, move |_: &mut Tape<M>, seed| {
                    if has { ($Wrapper(seed), Shadow::ZERO) } else { (Shadow::ZERO, seed) }
                })
            }
            recorded ByValue __std_unwrap_or_default[](value: $Self<T $(, $E)?> => held: $Wrapper<Of<T, M>>)
                -> T => Of<T, M>
            where [T: Default] {
                let (has, value) = (value.$has(), value.unwrap_or_default());
                let held = if has { inner(held) } else { Held::constant(tape, &value) };
                (value, held)
            }
            recorded ByValue __std_map[U, F](value: $Self<T $(, $E)?> => held: $Wrapper<Of<T, M>>, f: F => _: Lifted)
                -> $Self<U $(, $E)?> => $Wrapper<Of<U, M>> where [U: Shadowed, F: FnOnce(T) -> U] {
                let mut result = nothing();
                let value = value.map(|value| {
                    let mapped;
                    (mapped, result) = apply(tape, (inner(held),), || f(value));
                    mapped
                });
                (value, wrapped(result))
            }
            recorded ByValue __std_map_or[U, F](
                value: $Self<T $(, $E)?> => held: $Wrapper<Of<T, M>>, other: U => d_other: Of<U, M>, f: F => _: Lifted
            ) -> U => Of<U, M> where [U: Shadowed, F: FnOnce(T) -> U] {
                let $some(value) = value else { return (other, d_other) };
                release(tape, d_other.shadow);
                apply(tape, (inner(held),), || f(value))
            }
            recorded ByValue __std_and_then[U, F](
                value: $Self<T $(, $E)?> => held: $Wrapper<Of<T, M>>, f: F => _: Lifted
            ) -> $Self<U $(, $E)?> => $Wrapper<Of<U, M>> where [U: Shadowed, F: FnOnce(T) -> $Self<U $(, $E)?>] {
                let mut result = nothing();
                let value = value.and_then(|value| {
                    let next;
                    (next, result) = apply(tape, (inner(held),), || f(value));
                    next
                });
                (value, result)
            }
            recorded ByValue __std_and[U](
                value: $Self<T $(, $E)?> => held: $Wrapper<Of<T, M>>, other: $Self<U $(, $E)?>
                    => d_other: $Wrapper<Of<U, M>>
            ) -> $Self<U $(, $E)?> => $Wrapper<Of<U, M>> where [U: Shadowed] {
                release(tape, held.shadow);
                let chosen = either(tape, value.$has(), d_other, nothing());
                (value.and(other), chosen)
            }
            recorded ByValue $test_name[F](value: $Self<T $(, $E)?> => held: $Wrapper<Of<T, M>>, test: F => _: Lifted)
                -> bool => Inert where [F: FnOnce(T) -> bool] {
                (value.$test(|value| consult(tape, (inner(held),), || test(value))), nothing())
            }
            recorded ByValue __std_inspect[F](value: $Self<T $(, $E)?> => held: $Wrapper<Of<T, M>>, f: F => _: Lifted)
                -> $Self<T $(, $E)?> => $Wrapper<Of<T, M>> where [F: FnOnce(&T)] {
                let mut held = inner(held);
                (value.inspect(|value| examine(tape, &mut held, || f(value))), wrapped(held))
            }
            linked ByRef __std_as_ref[](value: &'a $Self<T $(, $E)?> => place: Ptr<$Wrapper<Of<T, M>>>)
                -> $Self<&'a T $(, &'a $E)?> => $Wrapper<At<T, M>> {
                (value.as_ref(), $Wrapper(place.field(0)))
            }
            linked ByMut [Yes] __std_as_mut[](value: &'a mut $Self<T $(, $E)?> => place: Ptr<$Wrapper<Of<T, M>>>)
                -> $Self<&'a mut T $(, &'a mut $E)?> => $Wrapper<At<T, M>> {
                (value.as_mut(), $Wrapper(place.field(0)))
            }
            linked ByRef __std_as_deref[](value: &'a $Self<T $(, $E)?> => place: Ptr<$Wrapper<Of<T, M>>>)
                -> $Self<&'a T::Target $(, &'a $E)?> => $Wrapper<Target<T, M>>
            where [T: Deref, Of<T, M>: Follow, Target<T, M>: Shadow] {
                (value.as_deref(), $Wrapper(<Of<T, M>>::follow(place.field(0))))
            }
            linked ByMut [Yes] __std_as_deref_mut[](value: &'a mut $Self<T $(, $E)?> => place: Ptr<$Wrapper<Of<T, M>>>)
                -> $Self<&'a mut T::Target $(, &'a mut $E)?> => $Wrapper<Target<T, M>>
            where [T: DerefMut, Of<T, M>: Follow, Target<T, M>: Shadow] {
                (value.as_deref_mut(), $Wrapper(<Of<T, M>>::follow(place.field(0))))
            }
            linked ByRef __std_iter[](value: &'a $Self<T $(, $E)?> => place: Ptr<$Wrapper<Of<T, M>>>)
                -> <&'a $Self<T $(, $E)?> as IntoIterator>::IntoIter => Located<Of<T, M>> {
                (value.iter(), Located::new(value.iter().next().map_or(&[], core::slice::from_ref),
                    place.field(0).run(1)))
            }
            linked ByMut [Yes] __std_iter_mut[](value: &'a mut $Self<T $(, $E)?> => place: Ptr<$Wrapper<Of<T, M>>>)
                -> <&'a mut $Self<T $(, $E)?> as IntoIterator>::IntoIter => Located<Of<T, M>> {
                let located =
                    Located::new(value.iter().next().map_or(&[], core::slice::from_ref), place.field(0).run(1));
                (value.iter_mut(), located)
            }
        }

        rules! {
            inherent [P $(, $E)?] $Self<P $(, $E)?> where [P: Reference], Tied, admitted, tape;
            paired ByValue __std_copied[](value: $Self<P $(, $E)?> => place: $Wrapper<At<P::Target, M>>)
                -> $Self<P::Target $(, $E)?> => $Wrapper<Of<P::Target, M>> where [P::Target: Copy] {
                let (shadow, pullback) = copy(tape, value.as_deref().into_iter().next(), place);
                (value.map(|value| *value), shadow, pullback)
            }
            paired ByValue __std_cloned[](value: $Self<P $(, $E)?> => place: $Wrapper<At<P::Target, M>>)
                -> $Self<P::Target $(, $E)?> => $Wrapper<Of<P::Target, M>> where [P::Target: Clone] {
                let (shadow, pullback) = copy(tape, value.as_deref().into_iter().next(), place);
                let clone = value.map(|value| {
                    let clone = P::Target::clone(&value);
                    assert_copies([&*value], [&clone]);
                    clone
                });
                (clone, shadow, pullback)
            }
        }
    };
}

/// A `&T` or a `&mut T`.
pub trait Reference: Deref<Target: Shadowed> {}

impl<T: Shadowed> Reference for &T {}
impl<T: Shadowed> Reference for &mut T {}

shared!(Option [] Maybe is_some Some __std_is_some_and is_some_and);
shared!(Result [E] Fallible is_ok Ok __std_is_ok_and is_ok_and);

/// Puts a shadow in an `Option`'s, and gives its place.
#[inline]
#[track_caller]
fn put<M: Mode, S: Shadow>(tape: &mut Tape<M>, place: Ptr<Maybe<S>>, held: Held<S>) -> Held<Ptr<S>> {
    held.write(tape, place.field(0));
    Held::bare(place.field(0))
}

rules! {
    inherent [T] Option<T> where [T: Shadowed], Tied, admitted, tape;
    recorded ByValue __std_unwrap_or_else[F](value: Option<T> => held: Opt<T, M>, make: F => _: Lifted) -> T => Of<T, M>
    where [F: FnOnce() -> T] {
        value.map_or_else(|| apply(tape, (), make), |value| (value, inner(held)))
    }
    recorded ByValue __std_map_or_else[U, G, F](
        value: Option<T> => held: Opt<T, M>, make: G => _: Lifted, f: F => _: Lifted
    ) -> U => Of<U, M> where [U: Shadowed, G: FnOnce() -> U, F: FnOnce(T) -> U] {
        match value {
            Some(value) => apply(tape, (inner(held),), || f(value)),
            None => apply(tape, (), make),
        }
    }
    recorded ByValue __std_is_none_or[F](value: Option<T> => held: Opt<T, M>, test: F => _: Lifted) -> bool => Inert
    where [F: FnOnce(T) -> bool] {
        (value.is_none_or(|value| consult(tape, (inner(held),), || test(value))), nothing())
    }
    paired ByValue __std_ok_or[E](value: Option<T> => shadow: Opt<T, M>, error: E => _: Lost)
        -> Result<T, E> => Res<T, M> {
        (value.ok_or(error), Fallible(shadow.0), |_: &mut Tape<M>, seed: Res<T, M>| (Maybe(seed.0), Lost))
    }
    recorded ByValue __std_ok_or_else[E, F](value: Option<T> => held: Opt<T, M>, make: F => _: Lifted)
        -> Result<T, E> => Res<T, M> where [F: FnOnce() -> E] {
        (value.ok_or_else(|| consult(tape, (), make)), wrapped(inner(held)))
    }
    recorded ByValue __std_filter[F](value: Option<T> => held: Opt<T, M>, test: F => _: Lifted)
        -> Option<T> => Opt<T, M>
    where [F: FnOnce(&T) -> bool] {
        let mut held = inner(held);
        let value = value.filter(|value| examine(tape, &mut held, || test(value)));
        let held = either(tape, value.is_some(), held, nothing());
        (value, wrapped(held))
    }
    recorded ByValue __std_or[](value: Option<T> => a: Opt<T, M>, other: Option<T> => b: Opt<T, M>)
        -> Option<T> => Opt<T, M> {
        let chosen = either(tape, value.is_some(), a, b);
        (value.or(other), chosen)
    }
    recorded ByValue __std_or_else[F](value: Option<T> => held: Opt<T, M>, make: F => _: Lifted)
        -> Option<T> => Opt<T, M>
    where [F: FnOnce() -> Option<T>] {
        if value.is_some() { (value, held) } else { apply(tape, (), make) }
    }
    recorded ByValue __std_xor[](value: Option<T> => a: Opt<T, M>, other: Option<T> => b: Opt<T, M>)
        -> Option<T> => Opt<T, M> {
        let chosen = either(tape, value.is_some(), a, b);
        optional(value.xor(other).zip(Some(inner(chosen))))
    }
    recorded ByValue __std_zip[U](value: Option<T> => a: Opt<T, M>, other: Option<U> => b: Opt<U, M>)
        -> Option<(T, U)> => Opt<(T, U), M> where [U: Shadowed] {
        optional(value.zip(other).map(|pair| (pair, join(tape, inner(a), inner(b)))))
    }
    recorded ByMut __std_take[](value: &'a mut Option<T> => place: Ptr<Opt<T, M>>) -> Option<T> => Opt<T, M> {
        let held = Held::read(tape, place.shadow);
        nothing().write(tape, place.shadow);
        (value.take(), held)
    }
    recorded ByMut [Yes] __std_replace[](value: &'a mut Option<T> => place: Ptr<Opt<T, M>>, new: T => held: Of<T, M>)
        -> Option<T> => Opt<T, M> {
        let old = Held::read(tape, place.shadow);
        put(tape, place.shadow, held);
        (value.replace(new), old)
    }
    recorded ByMut [Yes] __std_insert[](value: &'a mut Option<T> => place: Ptr<Opt<T, M>>, new: T => held: Of<T, M>)
        -> &'a mut T => At<T, M> {
        (value.insert(new), put(tape, place.shadow, held))
    }
    recorded ByMut [Yes] __std_get_or_insert[](
        value: &'a mut Option<T> => place: Ptr<Opt<T, M>>, new: T => held: Of<T, M>
    ) -> &'a mut T => At<T, M> {
        if value.is_none() {
            put(tape, place.shadow, held);
        }
        (value.get_or_insert(new), Held::bare(place.shadow.field(0)))
    }
    recorded ByMut [Yes] __std_get_or_insert_with[F](
        value: &'a mut Option<T> => place: Ptr<Opt<T, M>>, make: F => _: Lifted
    ) -> &'a mut T => At<T, M> where [F: FnOnce() -> T] {
        let value = value.get_or_insert_with(|| {
            let (new, held) = apply(tape, (), make);
            put(tape, place.shadow, held);
            new
        });
        (value, Held::bare(place.shadow.field(0)))
    }
    recorded ByMut [Yes] __std_take_if[F](value: &'a mut Option<T> => place: Ptr<Opt<T, M>>, test: F => _: Lifted)
        -> Option<T> => Opt<T, M> where [F: FnOnce(&mut T) -> bool] {
        let place = place.shadow.field::<Of<T, M>>(0);
        let taken = value.take_if(|value| consult(tape, (Held::bare(place),), || test(value)));
        optional(taken.map(|value| (value, Held::read(tape, place))))
    }
    linked ByRef __std_as_slice[](value: &'a Option<T> => place: Ptr<Opt<T, M>>) -> &'a [T] => Run<T, M> {
        (value.as_slice(), place.field(0).run(value.as_slice().len()))
    }
}

rules! {
    inherent [T] Option<Option<T>> where [T: Shadowed], Tied, admitted, tape;
    recorded ByValue __std_flatten[](value: Option<Option<T>> => held: Maybe<Opt<T, M>>) -> Option<T> => Opt<T, M> {
        (value.flatten(), inner(held))
    }
}

rules! {
    inherent [T, U] Option<(T, U)> where [T: Shadowed, U: Shadowed], Tied, admitted, tape;
    recorded ByValue __std_unzip[](value: Option<(T, U)> => held: Opt<(T, U), M>)
        -> (Option<T>, Option<U>) => (Opt<T, M>, Opt<U, M>) {
        let (a, b) = HoldAll::split(inner(held));
        (value.unzip(), join(tape, wrapped(a), wrapped(b)))
    }
}

rules! {
    inherent [T, E] Option<Result<T, E>> where [T: Shadowed], Tied, admitted, tape;
    recorded ByValue __std_transpose[](value: Option<Result<T, E>> => held: Maybe<Res<T, M>>)
        -> Result<Option<T>, E> => Fallible<Opt<T, M>> {
        (value.transpose(), wrapped(wrapped(inner(inner(held)))))
    }
}

rules! {
    inherent [T, E] Result<Option<T>, E> where [T: Shadowed], Tied, admitted, tape;
    recorded ByValue __std_transpose[](value: Result<Option<T>, E> => held: Fallible<Opt<T, M>>)
        -> Option<Result<T, E>> => Maybe<Res<T, M>> {
        (value.transpose(), wrapped(wrapped(inner(inner(held)))))
    }
}

rules! {
    inherent [T, E] Result<T, E> where [T: Shadowed], Tied, admitted, tape;
    paired ByValue __std_ok[](value: Result<T, E> => shadow: Res<T, M>) -> Option<T> => Opt<T, M> {
        (value.ok(), Maybe(shadow.0), |_: &mut Tape<M>, seed: Opt<T, M>| (Fallible(seed.0),))
    }
    linked ByValue __std_err[](value: Result<T, E> => _: Res<T, M>) -> Option<E> => Maybe<Lost> {
        (value.err(), Maybe(Lost))
    }
    linked ByValue __std_unwrap_err[](value: Result<T, E> => _: Res<T, M>) -> E => Lost where [T: Debug] {
        (value.unwrap_err(), Lost)
    }
    linked ByValue __std_expect_err[](value: Result<T, E> => _: Res<T, M>, message: &str) -> E => Lost
    where [T: Debug] {
        (value.expect_err(message), Lost)
    }
    recorded ByValue __std_is_err_and[F](value: Result<T, E> => _: Res<T, M>, test: F => _: Lifted) -> bool => Inert
    where [F: FnOnce(E) -> bool] {
        (value.is_err_and(|error| consult(tape, (nothing::<Inert>(),), || test(error))), nothing())
    }
    recorded ByValue __std_map_err[G, F](value: Result<T, E> => held: Res<T, M>, f: F => _: Lifted)
        -> Result<T, G> => Res<T, M> where [F: FnOnce(E) -> G] {
        (value.map_err(|error| consult(tape, (nothing::<Inert>(),), || f(error))), held)
    }
    recorded ByValue __std_unwrap_or_else[F](value: Result<T, E> => held: Res<T, M>, f: F => _: Lifted) -> T => Of<T, M>
    where [F: FnOnce(E) -> T] {
        value.map_or_else(|error| with_error(tape, error, f), |value| (value, inner(held)))
    }
    recorded ByValue __std_map_or_else[U, G, F](
        value: Result<T, E> => held: Res<T, M>, g: G => _: Lifted, f: F => _: Lifted
    ) -> U => Of<U, M> where [U: Shadowed, G: FnOnce(E) -> U, F: FnOnce(T) -> U] {
        match value {
            Ok(value) => apply(tape, (inner(held),), || f(value)),
            Err(error) => with_error(tape, error, g),
        }
    }
    recorded ByValue __std_or[G](value: Result<T, E> => a: Res<T, M>, other: Result<T, G> => b: Res<T, M>)
        -> Result<T, G> => Res<T, M> {
        let chosen = either(tape, value.is_ok(), a, b);
        (value.or(other), chosen)
    }
    recorded ByValue __std_or_else[G, F](value: Result<T, E> => held: Res<T, M>, f: F => _: Lifted)
        -> Result<T, G> => Res<T, M> where [F: FnOnce(E) -> Result<T, G>] {
        value.map_or_else(|error| with_error(tape, error, f), |value| (Ok(value), held))
    }
}

rules! {
    inherent [] bool where [], Tied, admitted, tape;
    paired ByValue __std_then_some[T](test: bool, value: T => shadow: Of<T, M>) -> Option<T> => Opt<T, M>
    where [T: Shadowed] {
        let shadow = either(tape, test, Held::bare(shadow), nothing()).shadow;
        (test.then_some(value), Maybe(shadow), |_: &mut Tape<M>, seed: Opt<T, M>| (Inert, seed.0))
    }
    recorded ByValue __std_then[T, F](test: bool, make: F => _: Lifted) -> Option<T> => Opt<T, M>
    where [T: Shadowed, F: FnOnce() -> T] {
        optional(test.then(|| apply(tape, (), make)))
    }
}

rules! {
    inherent [] core::cmp::Ordering where [], Tied, admitted, tape;
    recorded ByValue __std_then_with[F](order: core::cmp::Ordering, next: F => _: Lifted)
        -> core::cmp::Ordering => Inert
    where [F: FnOnce() -> core::cmp::Ordering] {
        (order.then_with(|| consult(tape, (), next)), nothing())
    }
}
