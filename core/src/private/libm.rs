//! The macro knows libm's functions by their names. Here rustc confirms that a name means what it seems to.

pub use ::libm as functions;

#[diagnostic::on_unimplemented(
    message = "this looks like a function of the crate `libm`, and is not from the `libm` 0.2 that cotangent knows",
    label = "not libm's",
    note = "if the function is your own, call it by a longer path, such as `crate::libm::name` or `self::name`"
)]
pub trait Is<Expected> {}

impl<F> Is<F> for F {}

/// A module of that name would get the wrong derivative, so it is refused:
///
/// ```compile_fail,E0277
/// mod libm {
///     #[cotangent::autodiff]
///     pub fn erf(x: f64) -> f64 { x }
/// }
///
/// #[cotangent::autodiff]
/// fn call(x: f64) -> f64 { libm::erf(x) }
/// ```
///
/// `Expected` comes first, or rustc would infer it from `F` and report a mismatch in place of the message.
#[inline(always)]
pub fn confirmed<F: Is<Expected>, Expected>(_: Expected, written: F) -> F {
    written
}
