//! `#[derive(Differentiable)]` and `#[derive(Keywords)]`.
//!
//! [`model`] reads the item, [`tangent`] declares its tangent type, [`shadow`] declares the shadows of both, and
//! [`value`] ties them together. A struct is treated as an enum of one variant.

mod extras;
mod generics;
mod model;
mod open;
mod shadow;
mod tangent;
mod types;
mod value;

use crate::inherent::{Method, forbid_other, forbid_plain};
pub use model::Defaults;
use model::{Item, Subject};
use proc_macro2::TokenStream;
use quote::quote;

/// Whether a type is plainly made of floats and integers, and so has a derivative.
pub fn is_evident(ty: &syn::Type) -> bool {
    types::content(ty) != types::Content::Unknown
}

/// Expands either derive. After a mistake it still emits what it can, so that uses of the type
/// raise no second error.
pub fn expand(input: TokenStream, defaults: Defaults) -> TokenStream {
    let mut errors = Vec::new();
    let item = syn::parse2(input).and_then(|input| Item::parse(&input, defaults, &mut errors));
    let mut output = item.map_or_else(syn::Error::into_compile_error, |item| emit(&item));
    output.extend(errors.into_iter().map(syn::Error::into_compile_error));
    output
}

fn emit(item: &Item) -> TokenStream {
    let declaration = tangent::declaration(item);
    let [value, of_tangent] = [Subject::Value, Subject::Tangent].map(|subject| {
        let (shadow, impls) = (shadow::items(item, subject), value::impls(item, subject));
        quote!(#shadow #impls)
    });
    let (krate, std_impls) = (&item.krate, tangent::std_impls(item));
    let hidden = hidden(item);
    quote! {
        #declaration
        #hidden
        const _: () = {
            use #krate::__private as __ad;
            #std_impls #value #of_tangent
        };
    }
}

/// Every type that is `Clone` has a variant under these names.
fn hidden(item: &Item) -> TokenStream {
    let (name, generics) = (&item.name, &item.parameters.value);
    if generics.type_params().next().is_some() || generics.const_params().next().is_some() {
        let (_, arguments, _) = generics.split_for_impl();
        let (owner, path): (syn::Type, syn::Path) =
            (syn::parse_quote!(#name #arguments), syn::parse_quote!(::core::clone::Clone));
        let mut generics = crate::names::joined(generics, &Default::default());
        generics.make_where_clause().predicates.push(syn::parse_quote!(#owner: #path));
        let name = &proc_macro2::Ident::new("clone", name.span());
        return forbid_other(&Method::of_std(&owner, &path, name), &generics, &item.krate);
    }
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let methods = ["clone", "to_owned"].map(|method| proc_macro2::Ident::new(method, name.span()));
    forbid_plain(&syn::parse_quote!(#name<#(#lifetimes),*>), &methods)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn errors(input: TokenStream, defaults: Defaults) -> Vec<String> {
        let file: syn::File = syn::parse2(expand(input, defaults)).expect("the expansion parses");
        let message = |item| match item {
            syn::Item::Macro(item) => Some(item.mac.parse_body::<syn::LitStr>().unwrap().value()),
            _ => None,
        };
        file.items.into_iter().filter_map(message).collect()
    }

    #[test]
    fn each_misuse_gives_one_error() {
        let cases = [
            (quote! { union U { x: f64 } }, "use an enum"),
            (quote! { struct S(#[activity(Frozen)] f64); }, "write `#[activity(Const)]`"),
            (quote! { struct S(#[activity] f64); }, "write `#[activity(Const)]`"),
            (quote! { struct S(#[activity(Const)] #[activity(Const)] f64); }, "remove one"),
            (quote! { #[activity(Const)] struct S(f64); }, "move it"),
            (quote! { enum E { #[activity(Const)] A(f64) } }, "move it"),
            (quote! { struct S(#[cotangent(crate = c)] f64); }, "move it"),
            (quote! { #[cotangent(krate = c)] struct S; }, "crate = path"),
            (quote! { #[cotangent(crate = a)] #[cotangent(crate = b)] struct S; }, "remove one"),
            (quote! { #[cotangent(derive = A)] struct S; }, "derive(A, B)"),
            (quote! { struct S<'a>(Option<&'a S<'a>>); }, "`Box`"),
            (quote! { enum E { __Zero } }, "rename"),
        ];
        for (input, fix) in cases {
            let errors = errors(input.clone(), Defaults::Differentiable);
            assert!(matches!(&errors[..], [only] if only.contains(fix)), "{input}: {errors:?}");
        }
        assert_eq!(errors(quote! { enum E { A(f64) } }, Defaults::Keywords).len(), 1);
    }
}
