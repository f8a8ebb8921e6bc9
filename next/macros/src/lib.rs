//! The compiler.

mod activity;
mod companion;
mod compile;
mod derive;
mod errors;
mod front;
mod intrinsics;
mod ir;
mod linearise;
mod names;
mod print;
mod schedule;
mod signature;
mod syntax;
mod transpose;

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
    derive::expand(item.into(), derive::Defaults::Differentiable).into()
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
    derive::expand(item.into(), derive::Defaults::Keywords).into()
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
    front::autodiff(arguments.into(), item.into()).into()
}
