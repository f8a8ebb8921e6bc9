//! The wrappers that state an argument's activity at a call, and `constant`.

/// An argument without a derivative. Every parameter accepts it, except a Duplicated `&mut`.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn product(a: f64, b: f64) -> f64 {
///     a * b
/// }
///
/// assert_eq!(product::forward(Duplicated(2.0, 1.0), Const(5.0)), (10.0, 5.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Const<T>(pub T);

/// A by-value argument of `reverse`, whose gradient is returned.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn square(x: f64) -> f64 {
///     x * x
/// }
///
/// assert_eq!(square::reverse(Active(3.0), 1.0), (9.0, 6.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Active<T>(pub T);

/// An argument with its shadow (for `reverse`, which adds to it) or its tangent (for `forward`).
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn area(sides: &[f64]) -> f64 {
///     sides[0] * sides[1]
/// }
///
/// let mut shadow = [0.0; 2];
/// area::reverse(Duplicated(&[2.0, 5.0], &mut shadow), 1.0);
/// assert_eq!(shadow, [5.0, 2.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Duplicated<T, D>(pub T, pub D);

/// Returns `value`. In an `#[autodiff]` function, the argument runs as plain Rust and has no derivative.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn half_frozen(x: f64) -> f64 {
///     x * constant(x)
/// }
///
/// assert_eq!(half_frozen::grad(3.0), 3.0);
/// ```
#[inline(always)]
pub const fn constant<T>(value: T) -> T {
    value
}
