//! The compiler behind cotangent's attributes. The book's internals have a map of it.

mod activity;
mod companion;
mod compile;
mod derive;
mod errors;
mod front;
mod intrinsics;
mod ir;
mod library;
mod linearise;
mod names;
mod print;
mod rule;
mod schedule;
mod signature;
mod syntax;
mod transpose;

use errors::guarded;
use proc_macro::TokenStream;

/// Implements `Differentiable`, and declares the type's tangent. Fields are differentiable unless marked.
///
/// ```
/// # use cotangent::prelude::*;
/// #[derive(Differentiable)]
/// struct Model {
///     weights: Vec<f64>,
///     #[activity(Const)]
///     tolerance: f64,
/// }
/// ```
#[proc_macro_derive(Differentiable, attributes(activity, cotangent))]
pub fn derive_differentiable(item: TokenStream) -> TokenStream {
    guarded(|| derive::expand(item.into(), derive::Defaults::Differentiable))
}

/// Like `#[derive(Differentiable)]`, for a struct of options: fields are Const unless marked.
///
/// ```
/// # use cotangent::prelude::*;
/// #[derive(Keywords)]
/// struct Options {
///     rtol: f64,
///     #[activity(Active)]
///     sharpness: f64,
/// }
/// ```
#[proc_macro_derive(Keywords, attributes(activity, cotangent))]
pub fn derive_keywords(item: TokenStream) -> TokenStream {
    guarded(|| derive::expand(item.into(), derive::Defaults::Keywords))
}

/// Generates the derivatives of a function, or of all those in an `impl` block, a trait or a module.
///
/// ```
/// # use cotangent::prelude::*;
/// #[autodiff(data = Const)]
/// fn loss(w: f64, data: &[f64]) -> f64 {
///     data.iter().map(|y| (w - y).powi(2)).sum()
/// }
///
/// assert_eq!(loss::grad(1.0, &[0.0, 4.0]), -4.0);
/// ```
#[proc_macro_attribute]
pub fn autodiff(arguments: TokenStream, item: TokenStream) -> TokenStream {
    guarded(|| front::autodiff(arguments.into(), item.into()))
}

/// Replaces the reverse mode of a function that carries `#[autodiff]`, anywhere in the same crate.
///
/// The rule states the activity of every argument, and returns the value and a pullback. That takes the
/// seed, the references listed in `keep(..)` as they were at the call, and a shadow for each `Duplicated`
/// argument. It returns the gradients of the `Active` ones.
///
/// ```
/// # use cotangent::prelude::*;
/// #[autodiff(opaque)]
/// fn energy(x: &[f64]) -> f64 {
///     x.iter().map(|v| v * v).sum()
/// }
///
/// #[rrule(energy, x = Duplicated, keep(x))]
/// fn energy_rrule(x: &[f64]) -> (f64, impl FnOnce(f64, &[f64], Option<&mut [f64]>)) {
///     (energy(x), |seed, x, dx| dx.into_iter().flatten().zip(x).for_each(|(d, v)| *d += 2.0 * v * seed))
/// }
///
/// assert_eq!(energy::grad(&[1.0, 3.0]), [2.0, 6.0]);
/// ```
#[proc_macro_attribute]
pub fn rrule(arguments: TokenStream, item: TokenStream) -> TokenStream {
    guarded(|| rule::expand(rule::Mode::Reverse, arguments.into(), item.into()))
}

/// Replaces the forward mode of a function that carries `#[autodiff]`, anywhere in the same crate.
///
/// The rule states the activity of every argument. Each that is not Const is followed by its tangent.
///
/// ```
/// # use cotangent::prelude::*;
/// #[autodiff(opaque)]
/// fn cube(x: f64) -> f64 {
///     x * x * x
/// }
///
/// #[frule(cube, x = Active)]
/// fn cube_frule(x: f64, dx: f64) -> (f64, f64) {
///     (cube(x), 3.0 * x * x * dx)
/// }
///
/// assert_eq!(cube::forward(Duplicated(2.0, 1.0)), (8.0, 12.0));
/// ```
#[proc_macro_attribute]
pub fn frule(arguments: TokenStream, item: TokenStream) -> TokenStream {
    guarded(|| rule::expand(rule::Mode::Forward, arguments.into(), item.into()))
}

#[doc(hidden)]
#[proc_macro]
pub fn differentiable(input: TokenStream) -> TokenStream {
    guarded(|| companion::closure::differentiable(input.into()))
}

#[doc(hidden)]
#[proc_macro]
pub fn library(input: TokenStream) -> TokenStream {
    guarded(|| library::expand(input.into()))
}

#[doc(hidden)]
#[proc_macro]
pub fn __nested_differentiable(input: TokenStream) -> TokenStream {
    guarded(|| companion::closure::nested(input.into()))
}
