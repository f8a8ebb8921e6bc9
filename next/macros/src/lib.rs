//! The compiler.

mod derive;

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
