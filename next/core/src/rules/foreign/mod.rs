//! The derivatives of other crates' types and functions, each behind the feature of that name.

#[cfg(feature = "libm")]
pub mod libm;

/// The callee of the function item `$function`: `$own`, unless it has none and a feature gives it one.
#[cfg(not(feature = "libm"))]
#[macro_export]
#[doc(hidden)]
macro_rules! __known_function {
    ($function:expr, $own:expr) => {
        $own
    };
}
