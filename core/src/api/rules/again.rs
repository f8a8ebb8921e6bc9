//! How a rule runs again for one call: in each lane, or for each row or column of its transpose.
//!
//! Only the first run has the caller's arguments. The others have copies, which is where their effects go.

use super::keep::Kept;
use crate::api::repeat::Repeatable;
use crate::runtime::flag::{No, Yes};
use crate::runtime::memory::Ptr;
use crate::tangent::Differentiable;
use crate::tangent::transfer::each_value;
use crate::tangent::walk::Side;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::panic::RefUnwindSafe;

const UNREPEATABLE: &str = "and gave different values for the same arguments; pass its state, such as a random generator, \
                            as an argument that is `Clone`";

/// An argument as it was before the first run, if that was wanted and could be had.
pub struct Snapshot<T: ?Sized>(Option<(Box<T>, Copier<T>)>);

type Copier<T> = fn(&T) -> Box<T>;

impl<T: ?Sized> Snapshot<T> {
    pub fn try_copy(&self) -> Option<Box<T>> {
        self.0.as_ref().map(|(value, copy)| copy(value))
    }

    pub fn copy(&self) -> Box<T> {
        self.try_copy().unwrap_or_else(|| {
            let ty = core::any::type_name::<T>();
            panic!(
                "a rule runs once for each direction, and its argument `{ty}` cannot be copied; derive `Clone` for it"
            )
        })
    }
}

/// Asks about an argument's type. Method lookup prefers the inherent methods to [`Otherwise`], where it can.
pub struct Again<'a, T: ?Sized>(pub &'a T);

impl<T: Repeatable + ?Sized> Again<'_, T> {
    #[inline]
    pub fn __snapshot(self, is_wanted: bool) -> Snapshot<T> {
        Snapshot(is_wanted.then(|| (self.0.saved(), T::saved as Copier<T>)))
    }

    /// Copies it unless it `is_fixed`: it is stable, and holds no `Cell`.
    #[inline]
    pub fn __keep<'k>(self, is_fixed: bool, is_owned: bool) -> Kept<'k, T> {
        if is_fixed { Kept::borrowed(self.0, true) } else { Kept::copied(self.0, is_owned) }
    }
}

impl<T: RefUnwindSafe + ?Sized> Again<'_, T> {
    #[inline]
    pub fn __may_hold_cells(self) -> bool {
        false
    }
}

impl<T: Repeatable + RefUnwindSafe + ?Sized> Again<'_, T> {
    /// Whether nothing can change it behind a `&`. What holds a lock or an atomic is not `Clone`.
    #[inline]
    pub fn __is_frozen(self) -> Yes {
        Yes
    }
}

pub trait Otherwise<T: ?Sized> {
    fn __keep<'k>(&self, _: bool, _: bool) -> Kept<'k, T>;

    #[inline]
    fn __is_frozen(&self) -> No {
        No
    }

    #[inline]
    fn __snapshot(&self, _: bool) -> Snapshot<T> {
        Snapshot(None)
    }

    #[inline]
    fn __may_hold_cells(&self) -> bool {
        true
    }
}

impl<T: ?Sized> Otherwise<T> for Again<'_, T> {
    #[inline]
    fn __keep<'k>(&self, _: bool, _: bool) -> Kept<'k, T> {
        Kept::borrowed(self.0, false)
    }
}

/// A hash of the floats that a run has made.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Outcome(u64);

impl Outcome {
    pub fn with<T: Differentiable + ?Sized>(mut self, value: &T) -> Self {
        let mix =
            |float: f64, _| self.0 = (self.0.rotate_left(5) ^ float.to_bits()).wrapping_mul(0x517c_c1b7_2722_0a95);
        T::ad_walk(Side::Read(value), Side::Absent, Ptr::NULL, &mut each_value(mix));
        self
    }
}

/// The runs from 1 up to `count`. `first` is the outcome of run 0, which only a single run may lack.
#[inline]
pub fn further<T>(count: usize, first: Option<Outcome>, mut run: impl FnMut(usize) -> (Outcome, T)) -> Vec<T> {
    let (outcomes, results): (Vec<_>, _) = (1..count).map(&mut run).unzip();
    // An adaptive solver's value may depend on the direction, so only a true repeat shows a hidden effect.
    assert!(
        outcomes.into_iter().all(|outcome| Some(outcome) == first) || Some(run(0).0) == first,
        "a rule runs once for each direction, {UNREPEATABLE}"
    );
    results
}

/// Panics unless a rule that runs again for its second derivative gives the values that it gave before.
#[inline]
pub fn repeats(first: u64, again: u64) {
    assert!(first == again, "a rule runs again for its second derivative, {UNREPEATABLE}");
}

/// The outcome of one value, as a number that differentiated code can return.
pub fn digest<T: Differentiable>(value: &T) -> u64 {
    Outcome::default().with(value).0
}

/// The flag that says whether nothing can change the target of a reference.
#[macro_export]
#[doc(hidden)]
macro_rules! __is_frozen {
    ($reference:expr) => {{
        use $crate::__private::rules::Otherwise as _;
        $crate::__private::rules::Again(&*$reference).__is_frozen()
    }};
}
