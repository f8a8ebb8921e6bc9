//! A compile-time check that a type has no plain inherent method of some names.

use crate::names::{self, quiet};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;
use syn::visit_mut::VisitMut;

fn message(name: &Ident) -> String {
    format!(
        "a method `{name}` of the type itself hides the trait's, and has no derivative; add `#[autodiff]` to it, or \
         rename it"
    )
}

/// The module has no trait in scope, so each name in it is the type's own or else the fallback.
pub fn forbid_plain(owner: &Type, names: &[Ident]) -> TokenStream {
    struct Static;
    impl VisitMut for Static {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = syn::parse_quote!('static);
        }
    }
    let (mut owner, quiet) = (owner.clone(), quiet());
    Static.visit_type_mut(&mut owner);
    let descriptors: Vec<Ident> = names.iter().map(names::descriptor).collect();
    let checks = names.iter().zip(&descriptors).map(|(name, descriptor)| {
        let message = message(name);
        quote_spanned! {names::reported_at(name.span())=>
            const _: () = {
                const IS_PLAIN: bool = ::core::mem::size_of_val(&<<() as Subject<true>>::Owner>::#descriptor) == 1;
                ::core::assert!(::core::mem::size_of_val(&<<() as Subject<IS_PLAIN>>::Owner>::#name) == 1, #message);
            };
        }
    });
    quote! {
        #quiet
        const _: () = {
            #[no_implicit_prelude]
            mod __hidden {
                pub(super) trait Subject<const IS_PLAIN: bool> { type Owner: ?::core::marker::Sized; }
                impl Subject<false> for () { type Owner = (); }
                trait Fallback { #(const #names: u8 = 0; const #descriptors: u8 = 0;)* }
                impl<T: ?::core::marker::Sized> Fallback for T {}
                #(#checks)*
            }
            impl __hidden::Subject<true> for () { type Owner = #owner; }
        };
    }
}

/// A trait's method on a generic type.
pub struct Method<'a> {
    pub owner: &'a Type,
    pub path: &'a syn::Path,
    pub name: &'a Ident,
    pub own: Vec<TokenStream>,
    /// Whether a call by its name is given `own`.
    pub is_turbofished: bool,
    /// The types of its arguments, if generics are to be inferred from them.
    pub inputs: Vec<Type>,
    /// Whether the trait has no descriptor of its own.
    pub is_std: bool,
}

impl<'a> Method<'a> {
    /// One that has no generics of its own.
    pub fn of_std(owner: &'a Type, path: &'a syn::Path, name: &'a Ident) -> Self {
        Method { owner, path, name, own: Vec::new(), is_turbofished: false, inputs: Vec::new(), is_std: true }
    }
}

/// The type without its arguments. It has the methods of all its `impl`s, whatever their bounds and arguments.
fn with_any_arguments(owner: &Type) -> Type {
    let mut owner = owner.clone();
    if let Type::Path(syn::TypePath { path, .. }) = &mut owner {
        path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    }
    owner
}

/// Requires what the method's name finds to be the trait's method, or else an annotated one.
pub fn forbid_other(method: &Method, generics: &syn::Generics, krate: &syn::Path) -> TokenStream {
    let (Method { owner, path, name, own, is_turbofished, inputs, is_std }, quiet) = (method, quiet());
    let (any, turbofish) = (with_any_arguments(owner), is_turbofished.then(|| quote!(::<#(#own),*>)));
    let (mut import, descriptor, message) = ((*path).clone(), names::descriptor(name), message(name));
    import.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    let fallback = is_std.then(|| quote!(trait __Fallback { fn #descriptor() {} } impl<T> __Fallback for T {}));
    let (holder, clause) = (if *is_std { quote!(__Fallback) } else { quote!(#path) }, &generics.where_clause);
    let arguments: Vec<Ident> = (0..inputs.len()).map(crate::syntax::argument).collect();
    let (call, [found, meant]) = (quote!(#krate::runtime::call), ["found", "meant"].map(names::local));
    let witness = quote!(#krate::runtime::witness);
    // As parameters, the trait's arguments imply what they did in the `impl`'s header.
    let implied = path.segments.last().and_then(|last| crate::syntax::first_argument(&last.arguments));
    let implied = implied.into_iter().filter(|ty| matches!(ty, Type::Reference(_)));
    let given = quote!((#(#witness::conjure(#witness::type_of(&#arguments)),)*));
    let infer = (!inputs.is_empty())
        .then(|| quote!(#call::trial(#found, #given).infer(); #call::trial(#meant, #given).infer();));
    // Where the two are one function, comparing them infers the arguments.
    let lookup = |item: TokenStream| {
        quote_spanned! {names::reported_at(name.span())=>
            { let #found = #any::#item; #call::items(#found, <#owner>::#item).are_one(); #found }
        }
    };
    let (called, described) = (lookup(quote!(#name #turbofish)), lookup(quote!(#descriptor)));
    let check = quote_spanned! {names::reported_at(name.span())=>
        let (#found, #meant) = (#called, <#owner as #path>::#name::<#(#own),*>);
        __unhidden((#call::items(#found, #meant).are_one(),
            #call::items(#described, <#owner as #holder>::#descriptor).are_one()));
    };
    // A derive must work under `no_implicit_prelude`, where `diagnostic` cannot be named.
    let unhidden = match *name == "clone" {
        true => quote!(use #call::UnhiddenClone as Unhidden;),
        false => quote! {
            #[diagnostic::on_unimplemented(message = #message, label = "this is never called by its name")]
            trait Unhidden {}
            impl<Descriptor> Unhidden for (__flag::Yes, Descriptor) {}
            impl Unhidden for (__flag::No, __flag::No) {}
        },
    };
    quote! {
        #quiet
        const _: () = {
            use {#import as _, #krate::runtime::{call::{TwoItems as _, Unfit as _}, flag as __flag}};
            #fallback
            #unhidden
            fn __unhidden(_: impl Unhidden) {}
            fn __check #generics(_: &#owner, #(_: &#implied,)* #(#arguments: #inputs),*) #clause { #witness::unreached(); #check #infer }
        };
    }
}
