//! The user's own traits. Each method gets two hidden ones beside it: a descriptor, and the sweeps that an `impl` overrides.

use super::variant::{Variant, joined, marker};
use crate::errors::Errors;
use crate::names::mentions;
use crate::names::{self, names_of, quiet};
use crate::signature::rewrite::ReplaceSelf;
use crate::signature::{Options, Receiver, Signature};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{ItemTrait, TraitItemFn, Type, parse_quote};

pub fn sweep_name(method: &Ident) -> Ident {
    format_ident!("__sweep_{}", method)
}

/// The method by which an annotated `impl` of the trait says that it is one.
fn witness_name(name: &Ident) -> Ident {
    format_ident!("__is_annotated_{}", name)
}

/// The bound that keeps a trait with hidden generic methods dyn-compatible, and shuts out slices.
pub fn sized(options: &Options) -> Option<TokenStream> {
    (!options.slices).then(|| quote!(Self: ::core::marker::Sized))
}

pub fn annotation(name: &Ident, is_annotated: bool, sized: Option<TokenStream>) -> TokenStream {
    let witness = witness_name(name);
    quote!(#[doc(hidden)] #[inline] #[allow(non_snake_case)] fn #witness() -> bool where #sized { #is_annotated })
}

/// A member of a trait with the option `slices`, and of its impls for slices. If the trait lacks it, rustc shows its name.
pub fn slices_member(span: proc_macro2::Span) -> TokenStream {
    quote::quote_spanned!(names::reported_at(span)=> #[doc(hidden)] fn this_trait_needs_the_option_slices() {})
}

fn paths_name(trait_name: &Ident) -> Ident {
    format_ident!("__cotangent_{}", trait_name)
}

/// What lets `Trait::method(..)` be looked up as `Type::method(..)` is: a member for the trait, and a type beside it.
pub fn paths(declaration: &ItemTrait, options: &Options) -> (TokenStream, TokenStream) {
    let (krate, name, arguments) =
        (&options.krate, paths_name(&declaration.ident), names_of(&declaration.generics, true));
    let sized = sized(options);
    let member = quote! {
        #[doc(hidden)]
        #[inline]
        fn __owner() -> #krate::runtime::witness::Witness<#name<#(#arguments,)* Self>> where #sized {
            #krate::runtime::witness::witness()
        }
    };
    (member, marker(&name, &declaration.vis, &joined(&declaration.generics, &parse_quote!(<__Self>))))
}

/// What a method adds to its trait, and what it adds beside the trait.
pub fn declare(
    declaration: &ItemTrait,
    method: &TraitItemFn,
    options: &Options,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let (krate, trait_name, name) = (&options.krate, &declaration.ident, &method.sig.ident);
    let this: Type = parse_quote!(Self);
    // `Self` is a type parameter like any other.
    let mut with_self = declaration.generics.clone();
    let supertraits = &declaration.supertraits;
    let by_value = method.sig.receiver().is_some_and(|this| crate::signature::is_reference(&this.ty).is_none());
    let is_sized = !options.slices || by_value || mentions(&method.sig.generics.where_clause, "Sized");
    let sized = is_sized.then(|| quote!(Self: ::core::marker::Sized));
    let relaxed = (!is_sized).then(|| quote!(?::core::marker::Sized+));
    let mut parameter: syn::TypeParam = parse_quote!(__Self: #relaxed #supertraits);
    parameter.ident = Ident::new("Self", trait_name.span());
    with_self.params.push(parameter.into());
    let mut signature = Signature::new(&method.sig, &declaration.vis, (&with_self, Some(&this)), options, errors);
    signature.is_of_trait = true;
    let inside = Variant { signature: &signature, options, outer: &with_self, own: &signature.generics };
    let (sweep, witness, text) = (sweep_name(name), witness_name(trait_name), format!("{trait_name}::{name}"));
    let head = inside.sweep_head(&sweep, quote!(#sized));
    let missing = quote!(#krate::runtime::call::plain_impl::<Self>(#text));
    let body = match &method.default {
        // An `impl` that is not annotated may have overridden the method.
        Some(body) => {
            let body = inside.sweep_body(body, errors);
            quote!(if !Self::#witness() { #missing } #body)
        }
        None => missing,
    };

    let (marker_name, own_arguments) =
        (format_ident!("__cotangent_{}_{}", trait_name, name), names_of(&declaration.generics, true));
    let callee = inside.callee(&quote!(#marker_name<#(#own_arguments,)* Self>), Some(&this));
    let (descriptor, quiet) = (names::descriptor(name), quiet());
    let receiver = if signature.receiver == Some(Receiver::Value) { quote!(self) } else { quote!(&self) };
    let paths = paths_name(trait_name);
    let members = quote! {
        #[doc(hidden)]
        #quiet
        fn #descriptor(#receiver) -> #callee where #sized {
            ::core::default::Default::default()
        }

        #[inline]
        #head { #body }
    };

    let (implementor, path): (Type, syn::Path) = (parse_quote!(__Self), parse_quote!(#trait_name<#(#own_arguments),*>));
    let mut replace = ReplaceSelf { ty: &implementor, types: &[], of_trait: None };
    let mut outer = joined(&declaration.generics, &parse_quote!(<__Self: #relaxed #path>));
    replace.visit_generics_mut(&mut outer);
    let mut beside = signature.clone();
    beside.parameters.iter_mut().for_each(|parameter| {
        replace.visit_type_mut(&mut parameter.ty);
        parameter.shadow = replace.in_tokens(parameter.shadow.clone());
    });
    replace.visit_type_mut(&mut beside.output);
    replace.visit_generics_mut(&mut beside.generics);
    beside.output_shadow = replace.in_tokens(beside.output_shadow.clone());
    beside.bounds.iter_mut().for_each(|bound| *bound = replace.in_tokens(bound.clone()));
    let outside = Variant { signature: &beside, options, outer: &outer, own: &beside.generics };
    let (run, (generics, _, clause)) =
        (outside.run(&quote!(<__Self as #path>::#sweep), quote!()), outer.split_for_impl());
    let (marker, visibility) = (marker(&marker_name, &declaration.vis, &outer), &declaration.vis);
    let by_path = outside.callee(&quote!(#marker_name<#(#own_arguments,)* __Self>), Some(&implementor));
    let marker = quote! {
        #marker

        #quiet
        impl #generics #paths<#(#own_arguments,)* __Self> #clause {
            #visibility fn #descriptor(&self) -> #by_path {
                ::core::default::Default::default()
            }
        }
    };
    (members, quote!(#marker #quiet impl #generics #marker_name<#(#own_arguments,)* __Self> #clause { #run }))
}
