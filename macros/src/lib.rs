//! The compiler behind `cotangent`. Use it through that crate.
//!
//! `front` reads an item and writes its companions. For each function it runs the pipeline:
//! `lower` builds the `ir`, `analysis` fills side tables, and `emit` writes the variants.

mod analysis;
mod derive;
mod emit;
mod foreign;
mod front;
mod ir;
mod lower;
mod names;
mod scalar_rules;
mod signature;
mod source;

use proc_macro::TokenStream;

/// Adds derivatives to a function, an `impl` block, a trait or an inline module, and leaves it as it is.
///
/// An argument is Const if its type plainly holds no float, or if it is declared so:
///
/// ```
/// # use cotangent::prelude::*;
/// #[autodiff(data = Const)]
/// fn loss(weights: &[f64], data: &[f64]) -> f64 {
///     weights.iter().zip(data).map(|(w, d)| (w - d).powi(2)).sum()
/// }
///
/// assert_eq!(loss::grad(&[3.0], &[1.0]), [4.0]);
/// ```
#[proc_macro_attribute]
pub fn autodiff(options: TokenStream, item: TokenStream) -> TokenStream {
    front::autodiff(options.into(), item.into()).into()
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
pub fn rrule(options: TokenStream, item: TokenStream) -> TokenStream {
    front::rule::expand(front::rule::Mode::Reverse, options.into(), item.into()).into()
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
pub fn frule(options: TokenStream, item: TokenStream) -> TokenStream {
    front::rule::expand(front::rule::Mode::Forward, options.into(), item.into()).into()
}

/// What `cotangent::differentiable!` expands to.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn primitives(options: TokenStream, item: TokenStream) -> TokenStream {
    front::primitives::expand(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn differentiable(input: TokenStream) -> TokenStream {
    front::differentiable::differentiable(input.into()).into()
}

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
