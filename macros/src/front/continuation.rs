//! The body of a sweep that needs bounds which its signature cannot have. A type that meets a bound calls the rest.

use super::variant::{Variant, marker};
use crate::names::{self, joined, names_of, quiet};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// A bound that is only known once the types are.
pub struct Assumption {
    /// The continuation's trait, the bound on its method, and the function that calls that.
    pub continuation: TokenStream,
    pub bound: TokenStream,
    pub caller: TokenStream,
    /// What runs if the bound does not hold, where that is no error.
    pub otherwise: Option<TokenStream>,
}

/// Runs `body` where all the assumptions hold.
pub fn assuming(variant: &Variant, assumptions: &[Assumption], body: TokenStream) -> TokenStream {
    let (own, clause, [input_type, seed_type, output]) = variant.sweep_parts();
    let (mut generics, krate) = (joined(variant.outer, &own), &variant.options.krate);
    let predicates = generics.where_clause.take().map(|clause| clause.predicates).into_iter().flatten();
    let (clause, name) = (quote!(#clause #(#predicates,)*), format_ident!("__Generics"));
    let (declaration, arguments) = (marker(&name, &syn::Visibility::Inherited, &generics), names_of(&generics, true));
    let [tape, input, seed] = ["tape", "input", "seed"].map(names::local);
    let given = quote!((&mut #krate::runtime::memory::Tape<__M>, #input_type, #seed_type));
    let call = |index: usize| {
        let (caller, generics) = (&assumptions[index].caller, quote!(#name<#(#arguments),*>));
        quote!(#caller(__Step::<#index, _, #generics>((#tape, #input, #seed), ::core::marker::PhantomData)))
    };
    let (quiet, first) = (quiet(), call(0));
    let steps = assumptions.iter().enumerate().map(|(index, Assumption { continuation, bound, otherwise, .. })| {
        let otherwise = otherwise.as_ref().map(|body| quote!(#[inline] fn otherwise(self) -> Self::Output { #body }));
        let earlier = assumptions[..index].iter().map(|earlier| &earlier.bound);
        let rest = if index + 1 < assumptions.len() { call(index + 1) } else { body.clone() };
        quote! {
            #quiet
            impl #generics #continuation for __Step<#index, #given, #name<#(#arguments),*>> #clause #(#earlier,)* {
                type Output = #output;

                #[inline]
                fn then(self) -> Self::Output where #bound {
                    let (#tape, #input, #seed) = self.0;
                    #rest
                }

                #otherwise
            }
        }
    });
    quote! {
        struct __Step<const INDEX: usize, Given, Generics>(Given, ::core::marker::PhantomData<Generics>);
        #declaration #(#steps)* #first
    }
}
