//! Between the public wrappers and the variants' calling convention.

use super::{Differentiable, Flag, Mismatch, No, Reach, Region, Shadow, Slot, Space, Yes, first_mismatch};
use crate::{Active, Const, Duplicated};
use alloc::vec::Vec;

macro_rules! wrappers {
    ($(
        $expected:literal $name:ident<$($lifetime:lifetime,)? $($param:ident $(: ?$sized:ident)?),*> -> $parts:ty {
            $([$($generics:tt)*] $wrapper:ty: $live:ty, |$this:ident| $split:expr;)*
        }
    )*) => {$(
        wrappers!(@trait $expected $name [$($lifetime,)? $($param $(: ?$sized)?),*] $parts);
        wrappers!(@impls $name [$($lifetime,)? $($param $(: ?$sized)?),*] [$($lifetime,)? $($param),*] $parts;
            $([$($generics)*] $wrapper: $live, |$this| $split;)*);
    )*};
    (@trait $expected:literal $name:ident [$($declared:tt)*] $parts:ty) => {
        #[diagnostic::on_unimplemented(message = $expected, label = "this is `{Self}`")]
        pub trait $name<$($declared)*> {
            type Live: Flag;
            fn ad_split(self) -> $parts;
        }
    };
    (@impls $name:ident $declared:tt $named:tt $parts:ty; $($generics:tt $wrapper:ty: $live:ty, |$this:ident| $split:expr;)*) => {
        $(wrappers!(@impl $name $declared $named $parts; $generics $wrapper: $live, |$this| $split);)*
    };
    (@impl $name:ident [$($declared:tt)*] [$($named:tt)*] $parts:ty; [$($generics:tt)*] $wrapper:ty: $live:ty, |$this:ident| $split:expr) => {
        impl<$($declared)*, $($generics)*> $name<$($named)*> for $wrapper {
            type Live = $live;

            #[inline(always)]
            fn ad_split(self) -> $parts {
                let $this = self;
                $split
            }
        }
    };
}

wrappers! {
    "this argument is passed by value: write `Duplicated(value, tangent)` or `Const(value)`"
    ForwardValue<T, D> -> (T, Option<D>) {
        [] Const<T>: No, |this| (this.0, None);
        [] Duplicated<T, D>: Yes, |this| (this.0, Some(this.1));
    }
    "this argument is passed by value: write `Active(value)` or `Const(value)`"
    ReverseValue<T> -> T {
        [] Const<T>: No, |this| this.0;
        [] Active<T>: Yes, |this| this.0;
    }
    "this argument is a reference: write `Duplicated(&value, &tangent)` or `Const(&value)`"
    ForwardRef<'a, T: ?Sized, D: ?Sized> -> (&'a T, Option<&'a D>) {
        [V: Reach<T> + ?Sized] Const<&'a V>: No, |this| (V::reach(this.0), None);
        [V: Reach<T> + ?Sized, E: Reach<D> + ?Sized] Duplicated<&'a V, &'a E>: Yes,
            |this| (V::reach(this.0), Some(E::reach(this.1)));
    }
    "this argument is a reference: write `Duplicated(&value, &mut shadow)` or `Const(&value)`"
    ReverseRef<'a, T: ?Sized, D: ?Sized> -> (&'a T, Option<&'a mut D>) {
        [V: Reach<T> + ?Sized] Const<&'a V>: No, |this| (V::reach(this.0), None);
        [V: Reach<T> + ?Sized, E: ReachMut<D> + ?Sized] Duplicated<&'a V, &'a mut E>: Yes,
            |this| (V::reach(this.0), Some(E::reach_mut(this.1)));
    }
    "this argument is a Duplicated `&mut`, which cannot be Const: write `Duplicated(&mut value, &mut shadow)`"
    LentRef<'a, T: ?Sized, D: ?Sized> -> (&'a mut T, &'a mut D) {
        [V: ReachMut<T> + ?Sized, E: ReachMut<D> + ?Sized] Duplicated<&'a mut V, &'a mut E>: Yes,
            |this| (V::reach_mut(this.0), E::reach_mut(this.1));
    }
}

/// The coercions of a `&mut` that the entry points accept.
pub trait ReachMut<T: ?Sized> {
    fn reach_mut(&mut self) -> &mut T;
}

impl<T: ?Sized> ReachMut<T> for T {
    #[inline(always)]
    fn reach_mut(&mut self) -> &mut T {
        self
    }
}

impl<T> ReachMut<[T]> for Vec<T> {
    #[inline(always)]
    fn reach_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<T, const N: usize> ReachMut<[T]> for [T; N] {
    #[inline(always)]
    fn reach_mut(&mut self) -> &mut [T] {
        self
    }
}

/// The type `D` in which a user holds the shadow of this type: its tangent, or a slice for a slice.
pub trait Shadowed<D: ?Sized> {
    type Region: Region + ?Sized;
    fn ad_region(shadow: &D) -> &Self::Region;
    fn ad_region_mut(shadow: &mut D) -> &mut Self::Region;
    fn ad_compare(&self, shadow: &D) -> Option<Mismatch>;
    /// Restores the zeros that a sweep left out.
    fn ad_refit(&self, shadow: &mut D);
}

impl<T: Differentiable<Tangent = D>, D: Space> Shadowed<D> for T {
    type Region = D::Core;

    #[inline(always)]
    fn ad_region(shadow: &D) -> &D::Core {
        shadow.ad_core()
    }

    #[inline(always)]
    fn ad_region_mut(shadow: &mut D) -> &mut D::Core {
        shadow.ad_core_mut()
    }

    #[inline]
    fn ad_compare(&self, shadow: &D) -> Option<Mismatch> {
        self.ad_mismatch(shadow)
    }

    #[inline]
    fn ad_refit(&self, shadow: &mut D) {
        self.ad_fit(shadow);
    }
}

impl<T: Differentiable<Tangent = D>, D: Space> Shadowed<[D]> for [T] {
    type Region = [D];

    #[inline(always)]
    fn ad_region(shadow: &[D]) -> &[D] {
        shadow
    }

    #[inline(always)]
    fn ad_region_mut(shadow: &mut [D]) -> &mut [D] {
        shadow
    }

    #[inline]
    fn ad_compare(&self, shadow: &[D]) -> Option<Mismatch> {
        first_mismatch(self.iter(), shadow.iter())
    }

    #[inline]
    fn ad_refit(&self, shadow: &mut [D]) {
        if !D::AD_FIXED_SHAPE {
            self.iter().zip(shadow).for_each(|(value, shadow)| value.ad_fit(shadow));
        }
    }
}

#[inline]
#[track_caller]
pub fn check_shape<T: Shadowed<D> + ?Sized, D: ?Sized>(name: &str, value: &T, shadow: Option<&D>) {
    if let Some(Mismatch { value, shadow }) = shadow.and_then(|shadow| value.ad_compare(shadow)) {
        panic!("`{name}` has length {value}, but its shadow has length {shadow}");
    }
}

#[inline(always)]
pub fn tangent_slot<'a, T: Shadowed<D> + ?Sized, D: ?Sized>(_: &T, tangent: Option<&'a D>) -> Slot<'a, T::Region> {
    tangent.map_or(Slot::Absent, |tangent| Slot::Shared(T::ad_region(tangent)))
}

#[inline(always)]
pub fn shadow_slot<'a, T: Shadowed<D> + ?Sized, D: ?Sized>(_: &T, shadow: Option<&'a mut D>) -> Slot<'a, T::Region> {
    shadow.map_or(Slot::Absent, |shadow| Slot::Exact(T::ad_region_mut(shadow)))
}

#[inline(always)]
pub fn refit<T: Shadowed<D> + ?Sized, D: ?Sized>(value: &T, shadow: &mut D) {
    value.ad_refit(shadow);
}

/// Sets every float of a user's shadow to zero, and keeps its shape.
#[inline]
pub fn zero_out<T: Shadowed<D> + ?Sized, D: ?Sized>(value: &T, shadow: &mut D) {
    T::ad_region_mut(shadow).clear();
    value.ad_refit(shadow);
}

/// A shadow as the full tangent of `value`.
#[inline(always)]
pub fn publish<T: Differentiable + ?Sized>(value: &T, shadow: Shadow<T>) -> T::Tangent {
    let mut tangent = T::Tangent::ad_zero();
    *tangent.ad_core_mut() = shadow;
    value.ad_fit(&mut tangent);
    tangent
}

/// A user's tangent as a shadow.
#[inline(always)]
pub fn unbox<D: Space>(mut tangent: D) -> D::Core {
    super::take(tangent.ad_core_mut())
}

/// The zero tangent of a value that is about to be moved or changed, by which to check or pad another.
pub struct Shape<D>(pub(super) D);

#[inline(always)]
pub fn shape<T: Differentiable + ?Sized>(value: &T) -> Shape<T::Tangent> {
    Shape(value.zero_tangent())
}

impl<D: Space> Shape<D> {
    /// `tangent` with the zeros that it left out.
    #[inline(always)]
    pub fn pad(mut self, tangent: D::Core) -> D {
        if D::AD_FIXED_SHAPE {
            *self.0.ad_core_mut() = tangent;
        } else {
            self.0.ad_core_mut().ad_absorb(tangent);
        }
        self.0
    }

    /// Panics unless a seed has as many floats as the result that it belongs to.
    #[inline]
    #[track_caller]
    pub fn check_seed(mut self, seed: &mut D) {
        if !D::AD_FIXED_SHAPE {
            let (mut expected, mut found) = (0, 0);
            self.0.ad_visit(&mut |_| expected += 1);
            seed.ad_visit(&mut |_| found += 1);
            assert!(expected == found, "the result has length {expected}, but the seed has length {found}");
        }
    }
}

/// The tangent of a float, which has a seed of one.
#[diagnostic::on_unimplemented(
    message = "a gradient needs a function that returns a float",
    label = "this returns something else",
    note = "for several floats, call `jacobian`, or `vjp` with a seed",
    note = "for a `Result`, take the gradient of `differentiable!(|x: &[f64]| f(x).unwrap())`"
)]
pub trait UnitSeed {
    fn ad_one() -> Self;
}

#[diagnostic::do_not_recommend]
impl<S: super::Scalar> UnitSeed for S {
    #[inline(always)]
    fn ad_one() -> S {
        S::ad_from(1.0)
    }
}

// Nothing implements these. They word the errors of the entry points that a function cannot have.

#[diagnostic::on_unimplemented(
    message = "this function has nothing to differentiate",
    label = "every argument is Const",
    note = "give it an argument that holds a float, and is not declared Const"
)]
pub trait HasActiveArgument {}

#[diagnostic::on_unimplemented(
    message = "a function that takes a closure or an `impl Trait` has no entry points",
    label = "only #[autodiff] code can differentiate this",
    note = "supply that argument in a `differentiable!`, as in `differentiable!(|x: f64| f(|t| t * t, x)).grad(1.0)`"
)]
pub trait TakesNamedTypes {}

#[diagnostic::on_unimplemented(
    message = "a function that returns a borrow or an `impl Trait` has no entry points",
    label = "only #[autodiff] code can differentiate this",
    note = "use its result in a `differentiable!`, as in `differentiable!(|x: &[f64]| *f(x)).grad(&x)`"
)]
pub trait ReturnsOwnedValue {}
