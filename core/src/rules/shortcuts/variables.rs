//! The copies that a side of a test is tried on. Whatever a type lacks stops the trial, and never the build.
//!
//! Method lookup prefers each method of `Witness` here to its namesake in [`fallbacks`], where its bound holds.

use crate::runtime::body::Kind;
use crate::runtime::flag::{Flag, Inert};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::scalar::Float;
use crate::runtime::shadow::{ZeroOf, zeros};
use crate::runtime::trial::Trial;
use crate::runtime::witness::Witness;
use crate::tangent::Differentiable;
use crate::tangent::walk::{Run, Side, Walker, items};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::panic::RefUnwindSafe;

/// The floats that a side ends with, each with the rounding error of its type.
#[derive(Default)]
pub struct Floats(Vec<(f64, f64)>);

impl Floats {
    pub(super) fn agree(&self, other: &Self) -> bool {
        let agree = |(&(a, epsilon), &(b, _)): (&(f64, f64), &(f64, f64))| {
            // A zero has no scale of its own, and is taken for what is left of terms near one.
            let scale = if a == 0.0 || b == 0.0 { 1.0 } else { a.abs().min(b.abs()) };
            a.to_bits() == b.to_bits() || (a - b).abs() <= 256.0 * epsilon * scale
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(agree)
    }
}

impl Walker for Floats {
    type Mode = Trial;
    const READS_VALUES: bool = true;

    fn floats<F: Float>(&mut self, run: Run<F, Trial>) {
        let epsilon = if size_of::<F>() == size_of::<f32>() { f32::EPSILON.into() } else { f64::EPSILON };
        self.0.extend(run.values.iter().filter_map(Ptr::get).map(|value| (value.widen(), epsilon)));
    }
}

pub trait Listed {
    fn list(&self, floats: &mut Floats);
}

impl<T: Differentiable> Listed for T {
    fn list(&self, floats: &mut Floats) {
        T::ad_walk(Side::Read(self), Side::Absent, Ptr::NULL, floats);
    }
}

impl<T: Differentiable> Listed for [T] {
    fn list(&self, floats: &mut Floats) {
        items(Side::Read(self), Side::Absent, Ptr::EMPTY, floats);
    }
}

impl<T: Listed + ?Sized> Witness<T> {
    pub fn list(self, value: &T, floats: &mut Floats) {
        value.list(floats);
    }
}

pub trait Copied {
    fn boxed(&self) -> Box<Self>;
}

impl<T: Clone> Copied for T {
    fn boxed(&self) -> Box<T> {
        Box::new(self.clone())
    }
}

impl<T: Clone> Copied for [T] {
    fn boxed(&self) -> Box<[T]> {
        self.into()
    }
}

impl<T: Copied + ?Sized> Witness<T> {
    pub fn boxed(self, value: &T) -> Box<T> {
        value.boxed()
    }
}

impl<T> Witness<T> {
    #[inline]
    pub fn put_back(self, mut copy: Box<T>, place: &mut T) {
        core::mem::swap(place, &mut copy);
    }
}

impl<T> Witness<[T]> {
    #[inline]
    pub fn put_back(self, mut copy: Box<[T]>, place: &mut [T]) {
        place.swap_with_slice(&mut copy);
    }
}

impl<T: RefUnwindSafe + ?Sized> Witness<T> {
    pub fn rule_out_cells(self) {}
}

/// A variable that is a `&mut` stands for its target, and any other for itself.
pub struct Lending;
pub struct Owning;

impl<T: ?Sized> Witness<&mut T> {
    #[inline]
    pub fn holding(self) -> Lending {
        Lending
    }
}

impl Lending {
    #[inline]
    pub fn target<'a, T: ?Sized>(&self, variable: &'a &mut T) -> &'a T {
        variable
    }

    /// What is kept of a variable when a trial ends.
    pub fn kept<T: ?Sized>(&self, variable: &mut T, boxed: impl FnOnce(&&mut T) -> Box<T>) -> Box<T> {
        boxed(&variable)
    }

    pub fn variable<'a, T: ?Sized>(&self, copy: &'a mut Option<Box<T>>) -> &'a mut T {
        copy.as_mut().expect("it was just made")
    }

    pub fn shadow<K: Kind<Inert, Shadow<Active>: Room<T>>, Active: Flag, T: ?Sized>(
        &self,
        tape: &mut Tape<Trial>,
        (_, _): (K, Active),
        copy: &&mut T,
    ) -> K::Shadow<Active> {
        Room::room(tape, &**copy)
    }
}

impl Owning {
    #[inline]
    pub fn target<'a, T>(&self, variable: &'a T) -> &'a T {
        variable
    }

    pub fn kept<T>(&self, variable: T, _: impl FnOnce(&T) -> Box<T>) -> Box<T> {
        Box::new(variable)
    }

    pub fn variable<T>(&self, copy: &mut Option<Box<T>>) -> T {
        *copy.take().expect("it was just made")
    }

    /// It is as active as the variable's, so that the trial calls the same variants as the sweep.
    pub fn shadow<K: Kind<Inert, Shadow<Active>: ZeroOf<T>>, Active: Flag, T>(
        &self,
        tape: &mut Tape<Trial>,
        (_, _): (K, Active),
        copy: &T,
    ) -> K::Shadow<Active> {
        ZeroOf::zero_of(tape, copy)
    }
}

/// The shadow of a `&mut T`, which has to lead somewhere.
pub trait Room<T: ?Sized> {
    fn room(tape: &mut Tape<Trial>, target: &T) -> Self;
}

impl<T: ?Sized> Room<T> for Inert {
    fn room(_: &mut Tape<Trial>, _: &T) -> Self {
        Inert
    }
}

impl<T: ?Sized, S: ZeroOf<T>> Room<T> for Ptr<S> {
    fn room(tape: &mut Tape<Trial>, target: &T) -> Self {
        zeros(tape, core::iter::once(target)).items().start()
    }
}

impl<T, S: ZeroOf<T>> Room<[T]> for Ptr<[S]> {
    fn room(tape: &mut Tape<Trial>, target: &[T]) -> Self {
        zeros(tape, target.iter()).items()
    }
}

pub mod fallbacks {
    use super::{Box, Floats, Owning, Witness};
    use crate::runtime::trial::stop;

    pub trait Lacking<T: ?Sized> {
        /// What has no derivative is a constant.
        fn list(&self, _: &T, _: &mut Floats) {}

        fn boxed(&self, _: &T) -> Box<T> {
            stop("it may change or move a value that is not `Clone`")
        }

        fn put_back(&self, _: Box<T>, _: &mut T) {}

        fn rule_out_cells(&self) {
            stop("it uses a value that may have interior mutability");
        }

        #[inline]
        fn holding(&self) -> Owning {
            Owning
        }
    }

    impl<T: ?Sized> Lacking<T> for Witness<T> {}
}

/// A pointer whose type tells which fields of a value can be active.
#[inline]
pub fn full<K: Kind<Inert>, Active: Flag>(_: K, _: Active) -> Ptr<K::Shadow<Active>> {
    Ptr::NULL
}
