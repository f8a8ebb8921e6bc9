//! The user's own traits. Each method gets two hidden ones beside it: a descriptor, and the sweeps that an `impl` overrides.

use super::variant::{Variant, joined, marker};
use crate::errors::Errors;
use crate::names::{self, names_of, quiet};
use crate::signature::rewrite::{ReplaceSelf, mentions};
use crate::signature::{Options, Receiver, Signature};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Generics, ImplItemFn, ItemImpl, ItemTrait, TraitItemFn, Type, parse_quote};

fn sweep_name(method: &Ident) -> Ident {
    format_ident!("__sweep_{}", method)
}

/// The method by which an annotated `impl` of the trait says that it is one.
fn witness_name(name: &Ident) -> Ident {
    format_ident!("__is_annotated_{}", name)
}

pub fn annotation(name: &Ident, is_annotated: bool) -> TokenStream {
    let witness = witness_name(name);
    quote!(#[doc(hidden)] #[inline] #[allow(non_snake_case)] fn #witness() -> bool where Self: ::core::marker::Sized { #is_annotated })
}

fn paths_name(trait_name: &Ident) -> Ident {
    format_ident!("__cotangent_{}", trait_name)
}

/// What lets `Trait::method(..)` be looked up as `Type::method(..)` is: a member for the trait, and a type beside it.
pub fn paths(declaration: &ItemTrait, options: &Options) -> (TokenStream, TokenStream) {
    let (krate, name, arguments) =
        (&options.krate, paths_name(&declaration.ident), names_of(&declaration.generics, true));
    let member = quote! {
        #[doc(hidden)]
        #[inline]
        fn __owner() -> #krate::runtime::witness::Witness<#name<#(#arguments,)* Self>> where Self: ::core::marker::Sized {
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
    let mut parameter: syn::TypeParam = parse_quote!(__Self: #supertraits);
    parameter.ident = Ident::new("Self", trait_name.span());
    with_self.params.push(parameter.into());
    let signature = Signature::new(&method.sig, &declaration.vis, (&with_self, Some(&this)), options, errors);
    let inside = Variant { signature: &signature, options, outer: &with_self, own: &signature.generics };
    let (sweep, witness, text) = (sweep_name(name), witness_name(trait_name), format!("{trait_name}::{name}"));
    let head = inside.sweep_head(&sweep, quote!(Self: ::core::marker::Sized));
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
        fn #descriptor(#receiver) -> #callee where Self: ::core::marker::Sized {
            ::core::default::Default::default()
        }

        #[inline]
        #head { #body }
    };

    let (implementor, path): (Type, syn::Path) = (parse_quote!(__Self), parse_quote!(#trait_name<#(#own_arguments),*>));
    let mut replace = ReplaceSelf { ty: &implementor, types: &[], of_trait: None };
    let mut outer = joined(&declaration.generics, &parse_quote!(<__Self: #path>));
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

/// What a method adds to an `impl` of its trait.
pub fn implement(block: &ItemImpl, method: &ImplItemFn, options: &Options, errors: &mut Errors) -> TokenStream {
    let mut signature =
        Signature::new(&method.sig, &method.vis, (&block.generics, Some(&block.self_ty)), options, errors);
    // A method cannot ask more of the `impl`'s parameters than its trait does.
    let is_outer = |bound: &TokenStream| {
        block.generics.type_params().any(|parameter| mentions(bound, &parameter.ident.to_string()))
    };
    signature.bounds.retain(|bound| !is_outer(bound));
    let variant = Variant { signature: &signature, options, outer: &block.generics, own: &signature.generics };
    let head = variant.sweep_head(&sweep_name(&method.sig.ident), quote!());
    let body = variant.sweep_body(&method.block, errors);
    quote!(#[inline] #head #body)
}

/// Fails the build if the type has a plain inherent method that hides this one. A call would run that one, and find the
/// variant of this. The module has no trait in scope, so each name in it is the type's own or else the fallback.
pub fn refuse_hidden(block: &ItemImpl, method: &ImplItemFn) -> TokenStream {
    let (owner, name) = (&block.self_ty, &method.sig.ident);
    let is_users = |path: &syn::Path| {
        path.segments
            .last()
            .is_some_and(|last| names::is_capitalised(&last.ident) && last.ident != "Vec" && last.ident != "Option")
    };
    if !block.generics.params.is_empty() || !matches!(&**owner, Type::Path(ty) if is_users(&ty.path)) {
        return TokenStream::new();
    }
    let (descriptor, quiet) = (names::descriptor(name), quiet());
    let message = format!(
        "a method `{name}` of the type itself hides this one, and has no derivative; add `#[autodiff]` to it, or rename it"
    );
    quote::quote_spanned! {names::reported_at(name.span())=>
        #quiet
        const _: () = {
            #[no_implicit_prelude]
            mod hidden {
                pub(super) trait Subject<const IS_PLAIN: bool> { type Owner: ?::core::marker::Sized; }
                impl Subject<false> for () { type Owner = (); }
                trait Fallback { const #name: u8 = 0; const #descriptor: u8 = 0; }
                impl<T: ?::core::marker::Sized> Fallback for T {}
                const IS_PLAIN: bool = ::core::mem::size_of_val(&<<() as Subject<true>>::Owner>::#descriptor) == 1;
                const _: () = ::core::assert!(::core::mem::size_of_val(&<<() as Subject<IS_PLAIN>>::Owner>::#name) == 1, #message);
            }
            impl hidden::Subject<true> for () { type Owner = #owner; }
        };
    }
}

/// The bounds that an annotated `impl` needs of its type parameters, in every mode.
pub fn bound_parameters(generics: &mut Generics, options: &Options) {
    let krate = &options.krate;
    for (name, bound) in crate::signature::bounds_in_every_mode(generics, options) {
        generics.make_where_clause().predicates.push(parse_quote!(#name: #krate::__private::#bound));
    }
}
