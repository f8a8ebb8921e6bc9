//! Derivatives of closures.

/// Makes a value that has the derivatives of a closure as methods: `grad`, `forward`, `jacobian`,
/// `hessian` and every other call that `#[autodiff]` adds, but for `forward_batch`. This is how methods
/// are differentiated, and how arguments are fixed. The module `solvers` has adaptors that hand the
/// value to other crates' solvers, each behind a feature.
///
/// Each parameter needs a written type, which cannot name `Self` or a generic parameter of the
/// enclosing item. Captures are constants, and the closure cannot change them. A `move` closure's
/// captures must be `Copy`.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[autodiff]
/// fn dot(a: &[f64], b: &[f64]) -> f64 {
///     a.iter().zip(b).map(|(a, b)| a * b).sum()
/// }
///
/// let data = vec![3.0, 4.0];
/// let projection = differentiable!(|x: &[f64]| dot(x, &data));
/// assert_eq!(projection.value_and_grad(&[1.0, 2.0]), (11.0, vec![3.0, 4.0]));
/// ```
#[macro_export]
macro_rules! differentiable {
    ($($closure:tt)*) => {
        $crate::__private::differentiable!($crate, $($closure)*)
    };
}
