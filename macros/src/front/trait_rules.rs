//! Rules in the `impl` of a trait, which can hold no method but the trait's.
//!
//! A method that has rules moves with them to an inherent `impl`, and the trait's method calls it there.

use super::methods::without_self;
use crate::errors::Errors;
use crate::names::{self, names_of};
use crate::rule::Mode;
use crate::signature::Options;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{Attribute, FnArg, ImplItem, ImplItemFn, ItemImpl, Meta, Type, parse_quote};

/// The options that are about a rule.
const OF_A_RULE: [&str; 4] = ["opaque", "partials", "fallback", "order"];

fn last_name(path: &syn::Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// The arguments of an attribute, between their commas.
fn entries(attribute: &Attribute) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<_> = attribute.meta.require_list().iter().flat_map(|list| list.tokens.clone()).collect();
    tokens.split(|it| it.to_string() == ",").filter(|entry| !entry.is_empty()).map(<[_]>::to_vec).collect()
}

fn set_entries(attribute: &mut Attribute, entries: &[Vec<TokenTree>]) {
    if let Meta::List(list) = &mut attribute.meta {
        list.tokens = quote!(#(#(#entries)*),*);
    }
}

fn is_autodiff(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "autodiff")
}

/// The method that this is a rule of.
fn target(method: &ImplItemFn) -> Option<Ident> {
    let entries = entries(method.attrs.iter().find(|it| Mode::of(it).is_some())?);
    if let TokenTree::Ident(name) = entries.first()?.last()? { Some(name.clone()) } else { None }
}

fn is_replaced(method: &ImplItemFn) -> bool {
    let mut entries = method.attrs.iter().filter(|it| is_autodiff(it)).flat_map(entries);
    entries.any(|entry| OF_A_RULE[..2].contains(&entry[0].to_string().as_str()))
}

/// Whether the type may be of this crate.
fn may_be_local(block: &ItemImpl) -> bool {
    let Type::Path(ty) = &*block.self_ty else { return false };
    let name = last_name(&ty.path);
    names::is_capitalised(name)
        && !crate::intrinsics::is_std_type(&name.to_string())
        && block.generics.type_params().all(|parameter| parameter.ident != *name)
}

/// Leaves `method` with nothing to do but to call `moved`.
fn forward(method: &mut ImplItemFn, moved: &Ident) {
    let mut arguments = Vec::new();
    for (position, input) in method.sig.inputs.iter_mut().enumerate() {
        match input {
            FnArg::Receiver(this) => this.mutability = this.mutability.filter(|_| this.reference.is_some()),
            FnArg::Typed(typed) => {
                let name = match &*typed.pat {
                    syn::Pat::Ident(binding) => binding.ident.clone(),
                    _ => format_ident!("__argument{position}"),
                };
                *typed.pat = parse_quote!(#name);
                arguments.push(name);
            }
        }
    }
    let callee = method.sig.receiver().map(|it| it.self_token).map_or(quote!(Self::#moved), |it| quote!(#it.#moved));
    method.block = parse_quote!({ #callee(#(#arguments),*) });
    for attribute in method.attrs.iter_mut().filter(|it| is_autodiff(it)) {
        let mut entries = entries(attribute);
        entries.retain(|entry| !OF_A_RULE.contains(&entry[0].to_string().as_str()));
        set_entries(attribute, &entries);
    }
}

/// Takes the rules out of `block`, and gives the expansion of the `impl` that they have moved to.
pub fn split(block: &mut ItemImpl, options: &Options, errors: &mut Errors) -> TokenStream {
    let Some((_, mut path, _)) = block.trait_.clone() else { return TokenStream::new() };
    let as_method = |item: &ImplItem| if let ImplItem::Fn(method) = item { Some(method.clone()) } else { None };
    let methods: Vec<_> = block.items.iter().filter_map(as_method).collect();
    let targets: Vec<_> = methods.iter().filter_map(target).collect();
    let is_moved = |it: &ImplItemFn| target(it).is_some() || targets.contains(&it.sig.ident) || is_replaced(it);
    let Some(first) = methods.iter().find(|it| is_moved(it)) else { return TokenStream::new() };
    // One type may have several impls of a generic trait.
    let text = quote!(#path).to_string();
    let suffix = if text.contains(['<', ':']) { format!("_{:x}", names::hash(&text) as u32) } else { String::new() };
    let of = last_name(&path).clone();
    let renamed = |name: &Ident| format_ident!("{}_of_{}{}", name, of, suffix, span = name.span());
    let mut inherent = ItemImpl { trait_: None, items: Vec::new(), unsafety: None, ..block.clone() };
    for method in methods.iter().filter(|it| is_moved(it)) {
        let mut moved = without_self(block, method).0;
        moved.sig.ident = renamed(&method.sig.ident);
        moved.sig.inputs.iter_mut().zip(method.sig.receiver()).for_each(|(first, this)| *first = this.clone().into());
        for attribute in moved.attrs.iter_mut().filter(|it| Mode::of(it).is_some()) {
            let mut entries = entries(attribute);
            entries.iter_mut().zip(target(method)).for_each(|(first, name)| *first = vec![renamed(&name).into()]);
            set_entries(attribute, &entries);
        }
        moved.attrs.push(parse_quote!(#[allow(non_snake_case, clippy::use_self, clippy::unused_self)]));
        inherent.items.push(ImplItem::Fn(moved));
    }
    block.items.retain(|item| as_method(item).is_none_or(|method| target(&method).is_none()));
    let is_bound = |name: &TokenStream| names::mentions(&block.self_ty, &name.to_string());
    let is_local = may_be_local(block) && names_of(&block.generics, false).iter().all(is_bound);
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        if is_moved(method) {
            let (name, body) = (renamed(&method.sig.ident), method.block.clone());
            forward(method, &name);
            method.block = if is_local { method.block.clone() } else { body };
        }
    }
    if !is_local {
        let message = "a trait's method can have a rule only in an `impl` for a type of this crate, which names all \
                       the generics; let it call a function that has one";
        errors.at(&first.sig.ident, message);
        return TokenStream::new();
    }
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    let (conditions, expansion) = (block.attrs.clone(), super::implementation(inherent, options, errors));
    super::conditional(&conditions, quote!(const _: () = { #[allow(unused_imports)] use #path as _; #expansion };))
}
