//! The compiler behind cotangent's attributes. The book's internals have a map of it.

mod activity;
mod companion;
mod compile;
mod derive;
mod errors;
mod front;
mod inherent;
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

#[cfg(test)]
mod tests {
    use proc_macro2::{TokenStream, TokenTree};
    use quote::quote;

    /// Every way of deleting one token from `tokens`, at any depth.
    fn mutilations(tokens: &TokenStream) -> Vec<TokenStream> {
        let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
        let with = |position: usize, new: Option<TokenTree>| {
            tokens[..position].iter().cloned().chain(new).chain(tokens[position + 1..].iter().cloned()).collect()
        };
        let mut all = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            all.push(with(position, None));
            if let TokenTree::Group(group) = token {
                let regroup = |inner| proc_macro2::Group::new(group.delimiter(), inner).into();
                all.extend(mutilations(&group.stream()).into_iter().map(|inner| with(position, Some(regroup(inner)))));
            }
        }
        all
    }

    #[test]
    fn a_half_typed_function_is_emitted_again() {
        let function = quote! {
            fn f(x: &[f64], out: &mut Vec<f64>, g: impl Fn(f64) -> f64) -> Option<f64> {
                let (a, b) = x.split_at(1);
                let scale = |v: f64| v.powi(2).max(g(a[0]));
                'rows: for (i, w) in b.windows(2).enumerate().rev() {
                    match w { [p, q] if p > q => out.push(scale(*p)), _ => break 'rows }
                    std::mem::swap(&mut out[i], &mut helper(w[1]));
                }
                Some(x.iter().zip(out.iter()).fold(0.0, |s, (u, v)| s + u * v) / x.first()?)
            }
        };
        for broken in mutilations(&function) {
            let output = crate::front::autodiff(TokenStream::new(), broken.clone()).to_string();
            assert!(output.contains("Option") || !broken.to_string().contains("Option"), "lost {broken}");
        }
    }
}
