//! Between the wrappers of `forward_batch` and the forward variant.

use super::{Batch, Slots};
use crate::__private::{
    Differentiable, Flag, No, Reach, ReachMut, Shadow, Shadowed, Yes, check_shape, publish, shadow_slot, tangent_slot,
};
use crate::{Const, Duplicated};

#[diagnostic::on_unimplemented(
    message = "this argument is passed by value: write `Duplicated(value, [tangent, ..])` or `Const(value)`",
    label = "this is `{Self}`"
)]
pub trait ValueBatch<T, D, const N: usize> {
    type Live: Flag;
    fn ad_split(self) -> (T, Option<[D; N]>);
}

impl<T, D, const N: usize> ValueBatch<T, D, N> for Const<T> {
    type Live = No;

    #[inline(always)]
    fn ad_split(self) -> (T, Option<[D; N]>) {
        (self.0, None)
    }
}

impl<T, D, const N: usize> ValueBatch<T, D, N> for Duplicated<T, [D; N]> {
    type Live = Yes;

    #[inline(always)]
    fn ad_split(self) -> (T, Option<[D; N]>) {
        (self.0, Some(self.1))
    }
}

#[diagnostic::on_unimplemented(
    message = "this argument is a reference: write `Duplicated(&value, &[tangent, ..])` or `Const(&value)`",
    label = "this is `{Self}`"
)]
pub trait RefBatch<'a, T: ?Sized, D: ?Sized, const N: usize> {
    type Live: Flag;
    fn ad_split(self) -> (&'a T, Option<[&'a D; N]>);
}

impl<'a, T: ?Sized, D: ?Sized, V: Reach<T> + ?Sized, const N: usize> RefBatch<'a, T, D, N> for Const<&'a V> {
    type Live = No;

    #[inline(always)]
    fn ad_split(self) -> (&'a T, Option<[&'a D; N]>) {
        (V::reach(self.0), None)
    }
}

impl<'a, T: ?Sized, D: ?Sized, V: Reach<T> + ?Sized, E: Reach<D>, const N: usize> RefBatch<'a, T, D, N>
    for Duplicated<&'a V, &'a [E; N]>
{
    type Live = Yes;

    #[inline(always)]
    fn ad_split(self) -> (&'a T, Option<[&'a D; N]>) {
        (V::reach(self.0), Some(self.1.each_ref().map(E::reach)))
    }
}

#[diagnostic::on_unimplemented(
    message = "this argument is a Duplicated `&mut`, which cannot be Const: write `Duplicated(&mut value, &mut [tangent, ..])`",
    label = "this is `{Self}`"
)]
pub trait LentBatch<'a, T: ?Sized, D: ?Sized, const N: usize> {
    type Live: Flag;
    fn ad_split(self) -> (&'a mut T, Batch<&'a mut D, N>);
}

impl<'a, T: ?Sized, D: ?Sized, V: ReachMut<T> + ?Sized, E: ReachMut<D>, const N: usize> LentBatch<'a, T, D, N>
    for Duplicated<&'a mut V, &'a mut [E; N]>
{
    type Live = Yes;

    #[inline(always)]
    fn ad_split(self) -> (&'a mut T, Batch<&'a mut D, N>) {
        (V::reach_mut(self.0), Batch(self.1.each_mut().map(E::reach_mut)))
    }
}

#[inline(always)]
#[track_caller]
pub fn tangent_slots<'a, T: Shadowed<D> + ?Sized, D: ?Sized, const N: usize>(
    name: &str,
    value: &T,
    tangents: Option<[&'a D; N]>,
) -> Slots<'a, T::Region, N> {
    for &tangent in tangents.iter().flatten() {
        check_shape(name, value, Some(tangent));
    }
    Batch::from_fn(|lane| tangent_slot(value, tangents.map(|tangents| tangents[lane])))
}

#[inline(always)]
#[track_caller]
pub fn lent_slots<'a, T: Shadowed<D> + ?Sized, D: ?Sized, const N: usize>(
    name: &str,
    value: &T,
    tangents: &'a mut Batch<&mut D, N>,
) -> Slots<'a, T::Region, N> {
    for tangent in &tangents.0 {
        check_shape(name, value, Some(&**tangent));
    }
    tangents.lent_again().map(|_, tangent| shadow_slot(value, Some(tangent)))
}

#[inline(always)]
pub fn refit_each<T: Shadowed<D> + ?Sized, D: ?Sized, const N: usize>(value: &T, tangents: Batch<&mut D, N>) {
    tangents.0.into_iter().for_each(|tangent| value.ad_refit(tangent));
}

#[inline(always)]
pub fn publish_each<T: Differentiable, const N: usize>(value: &T, shadows: Batch<Shadow<T>, N>) -> [T::Tangent; N] {
    shadows.map(|_, shadow| publish(value, shadow)).0
}
