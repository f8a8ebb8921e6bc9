//! A model's parameters as a whole: counted, listed, named, overwritten and updated.
//!
//! Each function takes any [`Differentiable`](crate::Differentiable) value or tangent. It counts the floats in the order
//! of a Jacobian's columns, as `f64`, and leaves out Const fields.
//!
//! ```
//! use cotangent::{flat, prelude::*};
//!
//! #[derive(Differentiable)]
//! struct Layer {
//!     weights: Vec<f64>,
//!     bias: f32,
//! }
//!
//! let layer = Layer { weights: vec![1.0, 2.0], bias: 3.0 };
//! assert_eq!(flat::to_vec(&layer), [1.0, 2.0, 3.0]);
//! assert_eq!(flat::names(&layer), ["weights[0]", "weights[1]", "bias"]);
//! ```

use super::interface::lengths_differ;
use super::pointers::Target;
use super::transfer::{each_value, measure};
use super::walk::{Label, Run, Side, Walker};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Forward;
use crate::runtime::scalar::Float;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

/// The number of floats.
///
/// ```
/// assert_eq!(cotangent::flat::len(&(1.0, [2.0, 3.0], 4_usize)), 3);
/// ```
pub fn len<T: Target + ?Sized>(value: &T) -> usize {
    measure(value, None).floats
}

/// A list of the floats.
///
/// ```
/// assert_eq!(cotangent::flat::to_vec(&(1.0, Some([2.0, 3.0]))), [1.0, 2.0, 3.0]);
/// ```
pub fn to_vec<T: Target + ?Sized>(value: &T) -> Vec<f64> {
    let mut floats = Vec::new();
    T::ad_walk(Side::Read(value), Side::Absent, Ptr::NULL, &mut each_value(|float, _| floats.push(float)));
    floats
}

/// A path to each float, such as `layers[1].bias`. An `Option`, a pointer and an enum's variant add nothing to it.
///
/// ```
/// assert_eq!(cotangent::flat::names(&(1.0, Some([2.0, 3.0]))), ["0", "1[0]", "1[1]"]);
/// ```
pub fn names<T: Target + ?Sized>(value: &T) -> Vec<String> {
    let mut names = Names::default();
    T::ad_walk(Side::Read(value), Side::Absent, Ptr::NULL, &mut names);
    names.found
}

/// Overwrites the floats.
///
/// ```
/// let mut value = (1.0, [2.0, 3.0]);
/// cotangent::flat::assign(&mut value, &[4.0, 5.0, 6.0])?;
/// assert_eq!(value, (4.0, [5.0, 6.0]));
/// # Ok::<(), cotangent::flat::LengthError>(())
/// ```
///
/// # Errors
/// If the value has another number of floats. It is then unchanged.
pub fn assign<T: Target + ?Sized>(value: &mut T, floats: &[f64]) -> Result<(), LengthError> {
    let (expected, given) = (len(value), floats.len());
    if expected != given {
        return Err(LengthError { expected, given });
    }
    change(value, |index, float| *float = floats[index]);
    Ok(())
}

/// The inner product of two tangents.
///
/// ```
/// assert_eq!(cotangent::flat::dot(&(1.0, [2.0, 3.0]), &(4.0, [5.0, 6.0])), 32.0);
/// ```
///
/// # Panics
/// If two collections that correspond differ in length.
pub fn dot<T: Target + ?Sized>(a: &T, b: &T::View) -> f64 {
    let mut sum = 0.0;
    let visit = |_, a: &mut f64, b| sum += *a * b;
    T::walk_borrowed(Side::Read(a), Side::Read(b), Ptr::NULL, &mut Pairs::<_, false> { index: 0, visit });
    sum
}

/// Shows `visit` the index of each float, the float, which it may change, and its slope in `tangent`.
///
/// A part that the tangent lacks, such as a key of a map, has a slope of zero. It allocates nothing, except to put the
/// keys of a `HashMap` in order.
///
/// ```
/// let (mut x, rates) = (vec![1.0, 2.0], [0.5, 0.25]);
/// cotangent::flat::update(&mut x, &vec![4.0, 4.0], |index, float, slope| *float -= rates[index] * slope);
/// assert_eq!(x, [-1.0, 1.0]);
/// ```
///
/// # Panics
/// If a collection and its tangent differ in length.
pub fn update<T: Target + ?Sized>(value: &mut T, tangent: &T::View, visit: impl FnMut(usize, &mut f64, f64)) {
    T::walk_borrowed(Side::Write(value), Side::Read(tangent), Ptr::NULL, &mut Pairs::<_, true> { index: 0, visit });
}

/// [`update`] without a tangent.
pub(super) fn change<T: Target + ?Sized>(value: &mut T, mut visit: impl FnMut(usize, &mut f64)) {
    let visit = |index, float: &mut f64, _| visit(index, float);
    T::ad_walk(Side::Write(value), Side::Absent, Ptr::NULL, &mut Pairs::<_, true> { index: 0, visit });
}

/// The error of [`assign`].
///
/// ```
/// let error = cotangent::flat::assign(&mut [0.0; 2], &[1.0]).unwrap_err();
/// assert_eq!((error.expected, error.given), (2, 1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LengthError {
    /// The number of floats that the value has.
    pub expected: usize,
    /// The length of the list.
    pub given: usize,
}

impl fmt::Display for LengthError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the value has {} floats, but was given {}", self.expected, self.given)
    }
}

impl core::error::Error for LengthError {}

/// Shows a closure each float beside its tangent, and stores the float again if it `WRITES`.
struct Pairs<V, const WRITES: bool> {
    index: usize,
    visit: V,
}

impl<V: FnMut(usize, &mut f64, f64), const WRITES: bool> Walker for Pairs<V, WRITES> {
    type Mode = Forward;
    const READS_VALUES: bool = true;
    const CHANGES_VALUES: bool = WRITES;

    #[inline]
    fn floats<F: Float>(&mut self, run: Run<F, Forward>) {
        let read = |place: Ptr<F>| place.get().map_or(0.0, |float| float.widen());
        for (offset, place) in run.values.iter().enumerate() {
            let mut float = read(place);
            (self.visit)(self.index + offset, &mut float, read(run.tangents.at(offset)));
            if WRITES {
                place.set(F::narrow(float));
            }
        }
        self.index += run.len;
    }

    fn differ(&mut self, value: usize, tangent: usize) {
        lengths_differ(value, tangent);
    }
}

#[derive(Default)]
pub(crate) struct Names {
    path: Vec<String>,
    pub(crate) found: Vec<String>,
}

impl Walker for Names {
    type Mode = Forward;
    const NAMES: bool = true;

    fn floats<F: Float>(&mut self, _: Run<F, Forward>) {
        let path = self.path.concat();
        self.found.push(path.strip_prefix('.').unwrap_or(&path).to_string());
    }

    fn enter(&mut self, label: Label<'_>) {
        self.path.push(match label {
            Label::Field(name) => format!(".{name}"),
            Label::Index(index) => format!("[{index}]"),
            Label::Key(key) => format!("[{key:?}]"),
        });
    }

    fn leave(&mut self) {
        self.path.pop();
    }
}
