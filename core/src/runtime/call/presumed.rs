//! A trait's method on a generic float gets the derivative of std's of that name, if it gives the same value.

use super::site::Guard;
use crate::runtime::flag::{No, Yes};
use crate::runtime::scalar::Float;

/// Method lookup prefers the inherent method that such a rule has.
pub trait NotPresumed {
    #[inline]
    fn __is_presumed(&self) -> No {
        No
    }
}

impl<Body> NotPresumed for Body {}

/// Borrow checking goes on from here only if the flag is set.
#[inline]
pub fn only_if<F: Guard>(_: F) -> F::Passage {
    F::pass()
}

/// The result of a method of floats.
pub trait Agrees: Copy {
    fn agrees(self, other: Self) -> bool;
}

impl<T: Float> Agrees for T {
    #[inline]
    fn agrees(self, other: T) -> bool {
        // Two libraries may round differently.
        let epsilon = if size_of::<T>() == size_of::<f32>() { f32::EPSILON.into() } else { f64::EPSILON };
        let (a, b) = (self.widen(), other.widen());
        a.to_bits() == b.to_bits() || (a - b).abs() <= 8.0 * epsilon * a.abs().min(b.abs()) || a.is_nan() && b.is_nan()
    }
}

impl<T: Float> Agrees for (T, T) {
    #[inline]
    fn agrees(self, other: Self) -> bool {
        self.0.agrees(other.0) && self.1.agrees(other.1)
    }
}

impl<T: Float> Agrees for Option<T> {
    #[inline]
    fn agrees(self, other: Self) -> bool {
        self.zip(other).is_some_and(|(a, b)| a.agrees(b))
    }
}

impl Yes {
    /// The plain call's value.
    #[inline]
    #[track_caller]
    pub fn __borne_out<T: Agrees>(self, plain: Option<T>, presumed: T, name: &str) -> T {
        match plain {
            Some(plain) if plain.agrees(presumed) => plain,
            _ => disagrees(name),
        }
    }
}

impl No {
    #[inline]
    pub fn __borne_out<Plain, T>(self, _: Option<Plain>, value: T, _: &str) -> T {
        value
    }
}

#[cold]
#[track_caller]
fn disagrees(name: &str) -> ! {
    panic!(
        "cotangent: this `{name}` has no derivative, and does not give what std's does; add `#[autodiff]` to its trait \
         and to the `impl`"
    )
}
