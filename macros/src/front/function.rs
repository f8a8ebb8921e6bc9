//! A free function: its marker, which holds the variant, and its companion.

use super::ruled::{self, Plain};
use super::variant::{Variant, marker, marker_generics, remaining_generics};
use crate::errors::Errors;
use crate::names::{names_of, quiet};
use crate::rule::{self, dispatch};
use crate::signature::{Options, Signature};
use crate::{companion, names};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Generics, ItemFn};

/// The body. Under the option `name`, only the function of that name has a companion, so a recursive call goes to it.
fn calling_by_name(function: &ItemFn, options: &Options) -> syn::Block {
    struct Rename<'a> {
        from: &'a syn::Ident,
        to: &'a syn::Ident,
        is_hidden: bool,
    }
    impl VisitMut for Rename<'_> {
        fn visit_item_mut(&mut self, item: &mut syn::Item) {
            self.is_hidden |= crate::names::mentions(item, &self.from.to_string());
        }

        fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
            self.is_hidden |= pattern.ident == *self.from || pattern.ident == *self.to;
        }

        fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
            if expr.path.segments.len() == 1 && expr.path.segments[0].ident == *self.from {
                let name = &mut expr.path.segments[0].ident;
                *name = syn::Ident::new(&self.to.to_string(), name.span());
            }
        }
    }
    let Some(to) = &options.name else { return (*function.block).clone() };
    let (mut renamed, mut rename) = (function.clone(), Rename { from: &function.sig.ident, to, is_hidden: false });
    rename.visit_item_fn_mut(&mut renamed);
    if rename.is_hidden { (*function.block).clone() } else { *renamed.block }
}

pub fn emit(function: &ItemFn, options: &Options, errors: &mut Errors) -> TokenStream {
    let mut signature = Signature::new(&function.sig, &function.vis, (&Generics::default(), None), options, errors);
    let proof = signature.prove(&Generics::default(), &options.krate);
    let (outer, own) = (marker_generics(&signature), remaining_generics(&signature));
    let variant = Variant { signature: &signature, options, outer: &outer, own: &own };
    let (name, krate, arguments) = (names::marker(signature.name()), &options.krate, names_of(&outer, false));
    let (visibility, is_foreign, registration) = rule::foreign::parts(&signature, options, &name, &outer);
    let declaration = marker(&name, &visibility, &outer);
    let (own_name, key) = (signature.name(), Some(dispatch::key(&outer)));
    let block = &calling_by_name(function, options);
    let plain = Plain { path: quote!(#own_name::<#(#arguments),*>), block, owner: None, key };
    let (run, lift, quiet) = (ruled::items(&variant, &plain, errors), lift(&variant), quiet());
    let (try_visit, order) = (ruled::try_visit(&variant, &outer), rule::announce_order(own_name, options));
    let (anchor, text) = (
        format_ident!("__cotangent_at_{}", signature.name()),
        options.name.as_ref().unwrap_or(signature.name()).to_string(),
    );
    let ty = quote!(#name<#(#arguments),*>);
    let report = options.explain.as_ref().map(|_| companion::report::text(&signature, || variant.source(block)));
    let (callee, arbitrary) = (variant.callee(&ty, None), arbitrary(&name, &outer, krate));
    let holder = companion::Marker { callee, ty, generics: &outer, remaining: &own, try_visit, report };
    let companion = companion::emit(&signature, options, &holder);
    quote! {
        #declaration
        #proof

        const _: () = {
            #quiet
            impl #outer #name<#(#arguments),*> {
                /// Whether the function item with this type name is the one that the marker is for.
                #[inline]
                pub fn is(&self, item: &str) -> bool {
                    #krate::runtime::call::is_beside::<#anchor>(::core::stringify!(#anchor), #text, item) #is_foreign
                }

                #run
                #lift
            }
            #arbitrary
            #registration
        };

        #[allow(non_camel_case_types, dead_code)]
        enum #anchor {}

        #companion
        #order
    }
}

/// What settles the generics of a marker whose variant is not called.
fn arbitrary(marker: &syn::Ident, generics: &Generics, krate: &syn::Path) -> Option<TokenStream> {
    let arguments = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Const(syn::ConstParam { ty, .. }) if crate::names::mentions(ty, "bool") => quote!(false),
        GenericParam::Const(syn::ConstParam { ty, .. }) => quote!({ 0_u8 as #ty }),
        _ => quote!(()),
    });
    let quiet = quiet();
    (!generics.params.is_empty())
        .then(|| quote!(#quiet impl #krate::runtime::call::Arbitrary for #marker<#(#arguments),*> {}))
}

/// The function as a value that answers the mailbox, for when it is passed where a closure may be.
fn lift(variant: &Variant) -> TokenStream {
    let (signature, krate) = (variant.signature, &variant.options.krate);
    let (rt, output) = (quote!(#krate::runtime), &signature.original.output);
    let original = &signature.original;
    // A function pointer cannot name an `impl Trait`, so such a function stays plain.
    if crate::names::mentions(original, "impl") || variant.own.type_params().next().is_some() {
        return quote!(pub fn lift<M, F>(self, _: M, function: F) -> (F, #rt::flag::Inert) { (function, #rt::flag::Inert) });
    }
    let types = original
        .inputs
        .iter()
        .filter_map(|input| if let syn::FnArg::Typed(typed) = input { Some(&typed.ty) } else { None });
    let (lifetimes, types) =
        (original.generics.lifetimes().map(|parameter| &parameter.lifetime), types.collect::<Vec<_>>());
    let (predicates, bounds) =
        (variant.own.where_clause.iter().flat_map(|clause| &clause.predicates), &signature.bounds);
    let (arguments, outer) =
        ((0..types.len()).map(crate::syntax::argument).collect::<Vec<_>>(), names_of(variant.outer, false));
    let (name, marker) = (signature.name(), names::marker(signature.name()));
    let text = name.to_string();
    let relay = quote! {
        |#(#arguments),*| #rt::call::relay((#(#arguments,)*), |tape: &mut #rt::memory::Tape<__M>, arguments, shadows| {
            <#marker<#(#outer),*> as ::core::default::Default>::default().run(tape, arguments, shadows, #rt::call::advice(()))
        })
    };
    let relay = names::moved_to(signature.suspect(), relay);
    quote! {
        #[inline]
        pub fn lift<__M: #rt::mode::Mode, __F>(self, mode: #rt::witness::Witness<__M>, _: __F) -> (for<#(#lifetimes),*> fn(#(#types),*) #output, #rt::shadow::Lifted)
        where
            #(#predicates,)* #(#bounds,)*
        {
            #rt::call::confirm(self.is(::core::any::type_name::<__F>()), #text);
            (#relay, #rt::shadow::Lifted)
        }
    }
}
