//! The companion of a free function: a type of the same name, which holds its variants and entry points.

use super::conditional;
use super::variants::{self, Compiled, Declaration};
use crate::names::{Variant, at, local, mentions};
use crate::signature::bounds::ClosureBounds;
use crate::signature::options::Options;
use crate::signature::{Activity, Order, Owner, Signature};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{Error, ItemFn, Result};

pub fn expand(options: Result<Options>, function: &ItemFn) -> TokenStream {
    let expansions = conditional::configurations(&function.block).into_iter().map(|(condition, body)| {
        let function = ItemFn { block: Box::new(body), ..function.clone() };
        conditional::only_if(&condition, expand_configured(options.clone(), &function))
    });
    expansions.collect()
}

fn expand_configured(options: Result<Options>, function: &ItemFn) -> TokenStream {
    let misplaced = "a method is differentiated with its `impl` block; put #[autodiff] on the block";
    if let Some(receiver) = function.sig.receiver() {
        return Error::new_spanned(receiver, misplaced).into_compile_error();
    }
    if mentions(&function.sig, "Self") {
        return Error::new_spanned(&function.sig.ident, misplaced).into_compile_error();
    }
    // After a mistake there is still a companion, so that callers raise no errors of their own.
    let (options, mut errors) = match options {
        Ok(options) => (options, TokenStream::new()),
        Err(error) => (Options::default(), error.into_compile_error()),
    };
    let signature = Signature::new(&function.sig, &options, &Owner::default());
    let Ok(mut signature) = signature.map_err(|error| errors.extend(error.into_compile_error())) else { return errors };
    let renamed = options.settings.name.as_ref().and_then(syn::Path::get_ident);
    let body = renamed.and_then(|name| recursing_through(name, function));
    signature.note_recursion(&function.block);
    signature.boxed |= renamed.is_some_and(|name| mentions(&function.block, &name.to_string()));
    signature.return_own_iterator(&function.block);
    signature.inlined = mentions(&inlining(&function.attrs), "always");
    let proofs = signature.declare_proofs();
    let compiled = if errors.is_empty() && signature.has_active() {
        variants::compile(&signature, &options, body.as_ref().unwrap_or(&function.block))
    } else {
        Ok(Compiled::default())
    };
    let compiled = compiled.unwrap_or_else(|error| {
        errors.extend(error.into_compile_error());
        Compiled::default()
    });
    let companion = companion(&signature, &options, &compiled, function, &proofs);
    quote!(#errors #companion)
}

fn companion(
    signature: &Signature,
    options: &Options,
    compiled: &Compiled,
    function: &ItemFn,
    proofs: &TokenStream,
) -> TokenStream {
    let (visibility, original, private) = (&function.vis, &function.sig.ident, &signature.private);
    let renamed = options.settings.name.as_ref().and_then(syn::Path::get_ident);
    let mut name = renamed.unwrap_or(original).clone();
    name.set_span(name.span().located_at(original.span()));
    let forwarder = renamed.map(|name| forwarder(name, function));
    let (arity, lints, derived) = (signature.params.len(), variants::allowed_lints(), format_ident!("__Derived"));
    let variants = Variant::CALLED.into_iter().chain([Variant::SecondJoint]).map(|variant| {
        let declaration = Declaration {
            name: variant.of_function(arity, at(name.span())),
            on_companion: true,
            precise: true,
            owner_bounds: false,
            extra_bounds: &[],
        };
        let split = Variant::Split.of_function(arity, at(name.span()));
        let second = Variant::Second.of_function(arity, at(name.span()));
        let head = signature.declare(variant, compiled, &declaration);
        let body = match variant {
            Variant::SecondJoint => signature.second_joint_body(compiled, &quote!(Self::#second)),
            _ => signature.body(variant, compiled, options, &quote!(Self::#split), true),
        };
        let inline = inlining(&function.attrs);
        quote!(#inline pub #head #body)
    });
    let (entries, closures) = (super::entry::entry_points(signature, &name), as_closures(signature, &name));
    let for_check = super::check::description(signature, options);
    let explanation = options.settings.explain.is_present().then(|| super::explain::explanation(signature, compiled));
    let activities = super::rule::activities(signature);
    let (descriptor, doc) = (signature.descriptor_type(), documentation(signature, options));
    let declaration = quote_spanned!(at(name.span())=> #visibility struct #name {});
    let (gradient, nested) = (&compiled.gradient, super::nested::variants(signature, &name));
    let gate = (signature.order == Order::Second).then(|| super::rule::second_order_gate(&name, visibility));
    quote! {
        #forwarder
        #gate
        #[doc = #doc]
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations, clippy::all, clippy::pedantic, clippy::restriction)]
        #declaration

        #lints
        const _: () = {
            #proofs
            #gradient

            // A rule is a method of the companion itself, so it is found before these.
            #[doc(hidden)]
            pub struct #derived;

            #[doc(hidden)]
            impl ::core::ops::Deref for #name {
                type Target = #derived;

                #[inline(always)]
                fn deref(&self) -> &#derived {
                    &#derived
                }
            }

            impl #derived {
                #(#variants)*
                #closures
                #for_check

                #[inline(always)]
                pub fn __describe(&self) -> #descriptor {
                    ::core::default::Default::default()
                }

                #[inline(always)]
                #[track_caller]
                pub fn __verify<F>(&self, function: &F) {
                    #private::verify::<#name, F>(function);
                }
            }

            impl #name {
                #activities
                #entries
                #nested
                #explanation
            }
        };
    }
}

fn documentation(signature: &Signature, options: &Options) -> String {
    let function = &signature.name;
    let note = match (options.settings.forward.is_present(), options.settings.reverse.is_present()) {
        _ if super::entry::obstacle(signature).is_some() => {
            "\n\nIts signature allows no calls here. The derivatives serve the `#[autodiff]` code that calls it."
        }
        (true, false) => "\n\nOnly forward mode is generated. The calls that use reverse mode need a rule.",
        (false, true) => "\n\nOnly reverse mode is generated. The calls that use forward mode need a rule.",
        _ => "",
    };
    format!("The derivatives of [`{function}()`].{note}")
}

/// The variants of a function that asks to be inlined are inlined whatever their size.
pub fn inlining(attributes: &[syn::Attribute]) -> TokenStream {
    match attributes.iter().find(|attribute| attribute.path().is_ident("inline")) {
        Some(attribute) if mentions(attribute, "never") => quote!(#attribute),
        Some(_) => quote!(#[inline(always)]),
        None => quote!(#[inline]),
    }
}

/// The body, in which the function calls itself by the name that has the companion. `None` if either
/// name is declared in the function too, and so may mean something else.
fn recursing_through(companion: &syn::Ident, function: &ItemFn) -> Option<syn::Block> {
    struct Declared<'a>([&'a syn::Ident; 2], bool);
    impl Visit<'_> for Declared<'_> {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.1 |= self.0.contains(&&binding.ident);
            visit::visit_pat_ident(self, binding);
        }

        fn visit_item(&mut self, item: &syn::Item) {
            let is_glob = matches!(item, syn::Item::Use(_)) && mentions(item, "*") && !mentions(item, "std");
            self.1 |= self.0.iter().any(|name| mentions(item, &name.to_string())) || is_glob;
        }
    }
    fn renamed(tokens: TokenStream, from: &syn::Ident, to: &syn::Ident) -> TokenStream {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let text = |position: usize| match tokens.get(position) {
            Some(token @ (TokenTree::Punct(_) | TokenTree::Ident(_))) => token.to_string(),
            _ => String::new(),
        };
        let each = tokens.iter().enumerate().map(|(i, token)| match token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), renamed(group.stream(), from, to));
                inner.set_span(group.span());
                inner.into()
            }
            TokenTree::Ident(name) if name == from => {
                let before: String = (1..=3).rev().map(|back| text(i.wrapping_sub(back))).collect();
                let after: String = (1..=3).map(|ahead| text(i + ahead)).collect();
                let is_member = before.ends_with('.') && !before.ends_with("..");
                let is_qualified = before.ends_with("::") && before != "self::";
                let is_called = matches!(tokens.get(i + 1), Some(TokenTree::Group(_))) || after == "::<";
                let is_passed = i + 1 == tokens.len() || text(i + 1) == ",";
                let is_own = !is_member && !is_qualified && (is_called || is_passed);
                if is_own { format_ident!("{}", to, span = name.span()).into() } else { token.clone() }
            }
            other => other.clone(),
        });
        each.collect()
    }
    let mut declared = Declared([&function.sig.ident, companion], false);
    declared.visit_item_fn(function);
    syn::parse2(renamed(function.block.to_token_stream(), &function.sig.ident, companion)).ok().filter(|_| !declared.1)
}

/// A function under the companion's name, so that one import brings both.
fn forwarder(name: &syn::Ident, function: &ItemFn) -> TokenStream {
    let (visibility, original) = (&function.vis, &function.sig.ident);
    let mut signature = syn::Signature { ident: name.clone(), ..function.sig.clone() };
    let names: Vec<_> = (0..signature.inputs.len()).map(|position| local(&format!("argument{position}"))).collect();
    for (input, name) in signature.inputs.iter_mut().zip(&names) {
        if let syn::FnArg::Typed(typed) = input {
            *typed.pat = syn::parse_quote!(#name);
        }
    }
    let (doc, generics) = (format!("Calls [`{original}()`]."), Signature::names_of(&function.sig.generics));
    quote_spanned! {at(function.sig.span())=>
        #[doc = #doc]
        #[inline(always)]
        #[allow(dead_code, clippy::all, clippy::pedantic)]
        #visibility #signature {
            #original::<#(#generics),*>(#(#names),*)
        }
    }
}

/// The function as the closures that a variant takes, for when it is passed by name.
fn as_closures(signature: &Signature, name: &syn::Ident) -> TokenStream {
    let is_simple = signature.params.iter().all(|param| param.activity != Activity::Const && !param.is_closure());
    if !is_simple
        || !signature.generics.params.is_empty()
        || !signature.has_active()
        || ["&", "impl", "'"].iter().any(|word| mentions(&signature.result, word))
    {
        return TokenStream::new();
    }
    let (private, result, arity) = (&signature.private, &signature.result, signature.params.len());
    let (values, types): (Vec<_>, Vec<_>) = signature.params.iter().map(|param| (&param.local, &param.written)).unzip();
    let [forward_bound, reverse_bound, second_bound] =
        [Variant::Forward, Variant::Split, Variant::Second].map(|variant| {
            let mut bound: syn::TypeParamBound = syn::parse_quote!(Fn(#(#types),*) -> #result);
            ClosureBounds(signature, variant).visit_type_param_bound_mut(&mut bound);
            bound
        });
    let usages = vec![quote!(&#private::Arg(#private::No, #private::Yes, #private::Yes, #private::No)); arity];
    let (gone, slots) = (vec![quote!(#private::gone()); arity], signature.slots());
    let [forward, split, _, second] = Variant::CALLED.map(|variant| variant.of_function(arity, at(name.span())));
    let ([value, rest, seed], width) = (["ad_value", "ad_rest", "ad_seed"].map(local), crate::names::width());
    let (dots, (twins, _)) = (signature.dots(), signature.twin_inputs());
    let second = match signature.order {
        Order::First => {
            quote!(pub fn __second_closure<F>(&self) -> F where for<'__a> #private::No: #private::SecondOrder { #private::never() })
        }
        _ => quote! {
            #[inline]
            pub fn __second_closure(&self) -> impl #second_bound + Copy + use<> {
                |#(#values,)* _, #(#dots),*| {
                    let (#value, #rest, ..) = (#name {}).#second(#(#values,)* #(#usages,)* #(#dots),*);
                    (#value, #private::Box::new(move |#seed, _, #(#slots,)* _, #(#twins),*| {
                        #rest(#seed, (#(#gone,)*), #(#slots,)* #(#twins),*)
                    }))
                }
            }
        },
    };
    quote! {
        #second

        #[inline]
        pub fn __forward_closure<const #width: usize>(&self) -> impl #forward_bound + Copy + use<#width> {
            |#(#values,)* _, #(#slots),*| {
                let (#value, #rest, _) = (#name {}).#forward(#(#values,)* #(#usages,)* #(#slots),*);
                (#value, #rest)
            }
        }

        #[inline]
        pub fn __reverse_closure(&self) -> impl #reverse_bound + Copy + use<> {
            |#(#values),*| {
                let (#value, #rest, ..) = (#name {}).#split(#(#values,)* #(#usages),*);
                (#value, #private::Box::new(move |#seed, _, #(#slots),*| #rest(#seed, (#(#gone,)*), #(#slots),*)))
            }
        }
    }
}
