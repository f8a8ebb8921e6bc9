//! How a rule takes a closure whose captures may be active.
//!
//! Where the function takes an `impl Fn(A) -> R`, its rrule takes a [`ReverseFn<A, R>`] and its frule a
//! [`ForwardFn<A, R>`]. For an `impl Fn(&[T]) -> R`, `A` is `[T]`. Any other signature is written in full,
//! as in `ReverseFn<dyn Fn(f64, &[f64], &mut [f64])>`.
//!
//! ```
//! use cotangent::closures::{CapturesGradient, ForwardFn, ReverseFn};
//! use cotangent::prelude::*;
//!
//! #[autodiff(opaque)]
//! fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 {
//!     f(x)
//! }
//!
//! #[rrule(apply, f = Active, x = Active)]
//! fn apply_rrule(f: ReverseFn<f64, f64>, x: f64) -> (f64, impl FnOnce(f64) -> (CapturesGradient, f64)) {
//!     let (y, pullback) = f.vjp(x);
//!     (y, pullback)
//! }
//!
//! #[frule(apply, f = Active, x = Active)]
//! fn apply_frule(f: ForwardFn<f64, f64>, x: f64, dx: f64) -> (f64, f64) {
//!     f.jvp(x, dx)
//! }
//!
//! #[autodiff]
//! fn product(a: f64, b: f64) -> f64 {
//!     apply(|x| a * x, b)
//! }
//!
//! assert_eq!(product::grad(2.0, 3.0), (3.0, 2.0));
//! assert_eq!(product::forward(Duplicated(2.0, 1.0), Const(3.0)), (6.0, 3.0));
//! ```

mod captures;
mod forward;
mod in_place;
mod input;
mod reverse;

pub use captures::{CapturesGradient, Layout, Ticket};
pub use forward::ForwardFn;
pub use input::{Arguments, InFull, Input, Signature, Takes};
pub use reverse::ReverseFn;
