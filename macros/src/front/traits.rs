//! The user's own traits. Each method gets two hidden ones beside it: a descriptor, and the sweeps that an `impl` overrides.

use super::variant::{Variant, marker};
use super::{objects, slices};
use crate::errors::Errors;
use crate::names::{self, joined, names_of, quiet};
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

fn paths_name(trait_name: &Ident) -> Ident {
    format_ident!("__cotangent_{}", trait_name)
}

/// What lets `Trait::method(..)` be looked up as `Type::method(..)` is: a member for the trait, and a type beside it.
pub fn paths(declaration: &ItemTrait, options: &Options) -> (TokenStream, TokenStream) {
    let (krate, name, arguments) =
        (&options.krate, paths_name(&declaration.ident), names_of(&declaration.generics, true));
    let (sized, getter) = (sized(options), names::owner(&declaration.ident));
    let member = quote! {
        #[doc(hidden)]
        #[inline]
        #[allow(non_snake_case)]
        fn #getter() -> #krate::runtime::witness::Witness<#name<#(#arguments,)* Self>> where #sized {
            #krate::runtime::witness::witness()
        }
    };
    (member, marker(&name, &declaration.vis, &joined(&declaration.generics, &parse_quote!(<__Self>))))
}

/// The signature as it is written outside the trait, where `Self` is `__Self`.
fn outside_of(signature: &Signature, replace: &mut ReplaceSelf) -> Signature {
    let mut beside = signature.clone();
    beside.parameters.iter_mut().for_each(|parameter| {
        replace.visit_type_mut(&mut parameter.ty);
        parameter.shadow = replace.in_tokens(parameter.shadow.clone());
    });
    replace.visit_type_mut(&mut beside.output);
    replace.visit_generics_mut(&mut beside.generics);
    beside.output_shadow = replace.in_tokens(beside.output_shadow.clone());
    beside.bounds.iter_mut().for_each(|bound| *bound = replace.in_tokens(bound.clone()));
    beside
}

/// The other methods of its trait that a default body names, and those that their defaults name.
fn called_by<'a>(method: &'a TraitItemFn, declaration: &'a ItemTrait) -> Vec<&'a TraitItemFn> {
    let methods =
        || declaration.items.iter().filter_map(|it| if let syn::TraitItem::Fn(it) = it { Some(it) } else { None });
    let (mut found, mut next) = (vec![method], 0);
    while let Some(caller) = found.get(next).copied() {
        let is_new = |other: &&TraitItemFn| found.iter().all(|it| it.sig.ident != other.sig.ident);
        let called: Vec<_> =
            methods().filter(is_new).filter(|it| names::mentions(&caller.default, &it.sig.ident)).collect();
        found.extend(called);
        next += 1;
    }
    found.split_off(1)
}

/// What a method adds to its trait, and what it adds beside the trait.
pub fn declare(
    declaration: &ItemTrait,
    method: &TraitItemFn,
    options: &Options,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let (krate, trait_name, name) = (&options.krate, &declaration.ident, &method.sig.ident);
    let (this, implementor): (Type, Type) = (parse_quote!(Self), parse_quote!(__Self));
    let is_by_address = slices::is_by_address(declaration, method, options);
    let is_sized = !options.slices || slices::needs_sized(&method.sig);
    let sized = is_sized.then(|| quote!(Self: ::core::marker::Sized));
    let relaxed = (!is_sized || is_by_address).then(|| quote!(?::core::marker::Sized+));

    // `Self` is a type parameter like any other.
    let (mut with_self, supertraits) = (declaration.generics.clone(), &declaration.supertraits);
    let mut parameter: syn::TypeParam = parse_quote!(__Self: #relaxed #supertraits);
    parameter.ident = Ident::new("Self", trait_name.span());
    with_self.params.push(parameter.into());
    let mut signature = Signature::new(&method.sig, &declaration.vis, (&with_self, Some(&this)), options, errors);
    signature.of_trait();
    // A default body may get a value of an associated type from another method.
    for other in called_by(method, declaration) {
        let errors = &mut Errors::default();
        let bounds = Signature::new(&other.sig, &declaration.vis, (&with_self, Some(&this)), options, errors).bounds;
        let is_associated =
            |bound: &TokenStream| bound.to_string().starts_with("Self ::") && !bound.to_string().contains('\'');
        signature.bounds.extend(bounds.into_iter().filter(is_associated));
    }
    let inside = Variant { signature: &signature, options, outer: &with_self, own: &signature.generics };

    let arguments = names_of(&declaration.generics, true);
    let path: syn::Path = parse_quote!(#trait_name<#(#arguments),*>);
    let mut replace = ReplaceSelf { ty: &implementor, types: &[], of_trait: None };
    let mut outer = joined(&declaration.generics, &parse_quote!(<__Self: #relaxed #path>));
    replace.visit_generics_mut(&mut outer);
    let beside = Signature { names_lifetimes: is_by_address, ..outside_of(&signature, &mut replace) };
    let outside = Variant { signature: &beside, options, outer: &outer, own: &beside.generics };

    let (marker_name, sweep) = (format_ident!("__cotangent_{}_{}", trait_name, name), sweep_name(name));
    let holder = |this: TokenStream| quote!(#marker_name<#(#arguments,)* #this>);
    let (own_holder, holder, family) = (holder(quote!(Self)), holder(quote!(__Self)), holder(quote!(())));
    let (by_path, call) = (outside.callee(&holder, Some(&implementor)), quote!(#krate::runtime::call));
    let (quiet, visibility, (generics, _, clause)) = (quiet(), &declaration.vis, outer.split_for_impl());
    let (descriptor, mut entry) = (names::descriptor(name), quote!(<__Self as #path>::#sweep));
    let (mut items, mut published) = (TokenStream::new(), TokenStream::new());
    let for_objects = objects::with_constant_self((declaration, method), &marker_name, options);
    let is_selfless = is_by_address || for_objects.is_some();
    let described = if is_selfless {
        published =
            quote!(#quiet impl #generics #call::Implemented<__Self> for #family #clause { type Callee = #by_path; });
        let receiver = if signature.receiver == Some(Receiver::Mutable) { quote!(ByMut) } else { quote!(ByRef) };
        quote!(#call::Selfless<#family, #call::#receiver<()>>)
    } else {
        let callee = inside.callee(&own_holder, Some(&this));
        quote!(#callee where #sized)
    };
    let default = if is_by_address {
        let [by_default, routed] = ["by_default", "routed"].map(|name| format_ident!("{name}"));
        let mut block = method.default.clone();
        block.iter_mut().for_each(|block| replace.visit_block_mut(block));
        let default =
            block.map(|block| (outside.sweep_head(&by_default, quote!()), outside.sweep_body(&block, errors)));
        items.extend(default.as_ref().map(|(head, body)| quote!(#[inline] #head #body)));
        let route =
            slices::route(&outside, &path, outside.calling(&entry), default.map(|_| quote!(<#holder>::#by_default)));
        let head = outside.sweep_head(&routed, quote!());
        items.extend(quote!(#[inline] #head { #route }));
        entry = quote!(Self::#routed);
        method.default.as_ref().map(|_| inside.calling(&quote!(<#own_holder>::#by_default)))
    } else {
        method.default.as_ref().map(|body| inside.sweep_body(body, errors))
    };

    let (witness, text) = (witness_name(trait_name), format!("{trait_name}::{name}"));
    let (head, missing) = (inside.sweep_head(&sweep, quote!(#sized)), quote!(#call::plain_impl::<Self>(#text)));
    // An `impl` that is not annotated may have overridden the method.
    let body = default.map_or(missing.clone(), |body| quote!(if !Self::#witness() { #missing } #body));
    let receiver = if signature.receiver == Some(Receiver::Value) { quote!(self) } else { quote!(&self) };
    let members = quote! {
        #[doc(hidden)]
        #quiet
        fn #descriptor(#receiver) -> #described {
            #krate::runtime::witness::unreached()
        }

        #[inline]
        #head { #body }
    };
    let (marker, paths, run) =
        (marker(&marker_name, visibility, &outer), paths_name(trait_name), outside.run(&entry, false));
    let told = outside.told(&holder);
    let beside = quote! {
        #marker
        #told
        #published
        #for_objects

        #quiet
        impl #generics #holder #clause { #items #run }

        #quiet
        impl #generics #paths<#(#arguments,)* __Self> #clause {
            #visibility fn #descriptor(&self) -> #by_path {
                ::core::default::Default::default()
            }
        }
    };
    (members, beside)
}
