//! The derivatives of other crates' types and functions, each behind the feature of that name.
//!
//! A library's own code computes every value. `dense` connects its types to shadows, `formulas` has the mathematics,
//! and the library's module pairs each of its methods with a formula.

#[cfg(any(
    feature = "faer",
    feature = "glam",
    feature = "nalgebra",
    feature = "ndarray",
    feature = "num-complex",
    feature = "rand_distr"
))]
#[macro_use]
pub mod dense;
#[cfg(any(
    feature = "faer",
    feature = "glam",
    feature = "nalgebra",
    feature = "ndarray",
    feature = "num-complex",
    feature = "rand_distr"
))]
#[macro_use]
pub mod formulas;

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "glam")]
mod glam;
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub mod identify;
#[cfg(feature = "libm")]
pub mod libm;
#[cfg(feature = "nalgebra")]
pub mod nalgebra;
#[cfg(feature = "ndarray")]
pub mod ndarray;
#[cfg(feature = "rand_distr")]
mod rand_distr;

#[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
pub use dense::literal::literal;

/// The callee of the function item `$function`: `$own`, unless it has none and a feature gives it one.
#[cfg(not(feature = "libm"))]
#[macro_export]
#[doc(hidden)]
macro_rules! __known_function {
    ($function:expr, $own:expr) => {
        $own
    };
}
