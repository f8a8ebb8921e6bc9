//! The derivatives of other crates' types and functions, each behind the feature of that name.
//!
//! A library's own code computes every value. `dense` connects its types to shadows, `formulas` has the mathematics,
//! and the library's module pairs each of its methods with a formula.

#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray", feature = "num-complex"))]
#[macro_use]
pub mod dense;
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray", feature = "num-complex"))]
#[macro_use]
pub mod formulas;

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "libm")]
pub mod libm;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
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
