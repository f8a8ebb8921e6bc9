//! Derivatives for a function or a method that cannot carry an attribute.
//!
//! A declaration without a body *stands in* for it. That becomes an opaque function which calls it, and is registered
//! under its name and its owner's type. A call that finds no derivative of its own looks there.

use super::model::bare;
use crate::errors::Errors;
use crate::front::variant::Variant;
use crate::names::{self, quiet};
use crate::signature::{Options, Receiver, Signature, is_reference};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, ExprPath, FnArg, Generics, Pat, Token, Type, Visibility, parse_quote};

pub const MISPLACED: &str = "`foreign` goes on a free function's declaration, as in `fn name(x: f64) -> f64;`; write that, \
                             and give it `partials` or rules";

fn last(path: &ExprPath) -> &Ident {
    &path.path.segments.last().expect("a path has a segment").ident
}

fn key(name: &Ident) -> u64 {
    names::hash(&name.unraw().to_string())
}

/// The callee that was `found` for `name`, or else that of a stand-in. `owner` witnesses the type that it is called on.
pub fn or_stand_in(name: &Ident, owner: &TokenStream, found: TokenStream) -> TokenStream {
    let key = key(name);
    quote!(__rt::call::stand_in::<#key, _, _, _>(#found, #owner).__or_stand_in())
}

/// What a rule is attached to if the function that it names has no companion.
pub fn bare_marker(name: &Ident, krate: &syn::Path) -> TokenStream {
    let key = key(name);
    quote!(#krate::__private::rules::Bare<#key>)
}

struct Declaration {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    is_safe: bool,
    signature: syn::Signature,
}

fn parse(input: ParseStream) -> syn::Result<Declaration> {
    syn::custom_keyword!(safe);
    let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
    let (is_safe, signature) = (input.parse::<Option<safe>>()?.is_some(), input.parse()?);
    input.parse::<Token![;]>()?;
    Ok(Declaration { attributes, visibility, is_safe, signature })
}

/// The function that calls `path`, with its derivatives.
fn stand_in(declaration: &Declaration, path: &ExprPath, options: &Options, errors: &mut Errors) -> TokenStream {
    let Declaration { attributes, visibility, signature, .. } = declaration;
    let name = |input: &FnArg| match input {
        FnArg::Typed(syn::PatType { pat, .. }) => {
            if let Pat::Ident(it) = &**pat {
                Some(it.ident.clone())
            } else {
                None
            }
        }
        FnArg::Receiver(_) => None,
    };
    let Some(arguments) = signature.inputs.iter().map(name).collect::<Option<Vec<_>>>() else {
        errors
            .at(&signature.inputs, "this declaration names each argument; write `this: &Type` for a method's `&self`");
        return TokenStream::new();
    };
    let function = parse_quote!(#(#attributes)* #[inline] #visibility #signature { #path(#(#arguments),*) });
    let options = Options { opaque: true, foreign: Some(path.clone()), ..options.clone() };
    let generated = crate::front::function::emit(&function, &options, errors);
    quote!(#[allow(dead_code, unknown_lints, clippy::too_many_arguments)] #function #generated)
}

/// Expands `#[autodiff]` on a function without a body, if that is what the `tokens` are.
pub fn declaration(arguments: &TokenStream, tokens: &TokenStream) -> Option<TokenStream> {
    let (mut declaration, mut errors) = (parse.parse2(tokens.clone()).ok()?, Errors::default());
    let (options, name) =
        (Options::default().refined(arguments.clone(), &mut errors), declaration.signature.ident.clone());
    let expansion = match &options.foreign {
        Some(path) if path.path.is_ident(&name) && path.qself.is_none() => {
            errors.at(path, format!("this `{name}` is the declaration itself; write the other's whole path"));
            TokenStream::new()
        }
        Some(path) => stand_in(&declaration, path, &options, &mut errors),
        None if declaration.is_safe => {
            // An `extern` block holds only declarations, so the rest goes in the length of an array.
            let holder = format_ident!("__cotangent_{}", name);
            let options = Options { declared: Some(name.clone()), ..options.clone() };
            declaration.attributes.clear();
            declaration.signature.ident = format_ident!("{}_", name, span = name.span());
            let (items, quiet) = (stand_in(&declaration, &parse_quote!(#name), &options, &mut errors), quiet());
            quote!(#tokens #quiet fn #holder(_: *const [u8; { #items 0 }]);)
        }
        None => {
            let fix = "in an `extern` block, write `safe fn`; for another crate's function, add `foreign = path`";
            errors.at(&name, format!("`{name}` has no body to differentiate; {fix}"));
            tokens.clone()
        }
    };
    Some([expansion, errors.into_tokens()].into_iter().collect())
}

/// The type that a path goes through, if it is a method's.
fn owner(path: &ExprPath) -> Option<Type> {
    if let Some(qself) = &path.qself {
        return Some((*qself.ty).clone());
    }
    let mut owner = path.path.clone();
    owner.segments.pop();
    owner.segments.pop_punct();
    let name = &owner.segments.last()?.ident;
    (names::is_capitalised(name) || name == "f64" || name == "f32").then(|| parse_quote!(#owner))
}

/// How the first parameter takes the `owner`, if it does.
fn receiver(signature: &Signature, owner: &Type) -> Option<Receiver> {
    let first = &signature.parameters.first()?.ty;
    let name = |ty: &Type| {
        if let Type::Path(ty) = bare(ty) { ty.path.segments.last().map(|it| it.ident.clone()) } else { None }
    };
    let (ty, receiver) = match is_reference(first) {
        Some(it) => (&*it.elem, if it.mutability.is_some() { Receiver::Mutable } else { Receiver::Shared }),
        None => (first, Receiver::Value),
    };
    (name(ty) == name(owner)).then_some(receiver)
}

/// For a function's `marker`: its visibility, what else its `is` accepts, and its registration.
pub fn parts(
    signature: &Signature,
    options: &Options,
    marker: &Ident,
    generics: &Generics,
) -> (Visibility, TokenStream, TokenStream) {
    let Some(path) = &options.foreign else {
        return (signature.visibility.clone(), TokenStream::new(), TokenStream::new());
    };
    let (krate, arguments, owner) = (&options.krate, names::names_of(generics, false), owner(path));
    let (call, marker, key, quiet) =
        (quote!(#krate::runtime::call), quote!(#marker<#(#arguments),*>), key(last(path)), quiet());
    let signature = Signature { receiver: owner.as_ref().and_then(|it| receiver(signature, it)), ..signature.clone() };
    let callee =
        Variant { signature: &signature, options, outer: generics, own: generics }.callee(&marker, owner.as_ref());
    let register = |on: TokenStream, callee: &TokenStream| quote!(#quiet impl #generics #call::StandIn<#marker> for #call::Called<#key, #on> { type Callee = #callee; });
    let Some(owner) = owner else {
        // A generic function cannot be named without its arguments, so its crate and its name stand for it.
        let is_it = match signature.generics.params.iter().all(|it| matches!(it, syn::GenericParam::Lifetime(_))) {
            true => quote!(|| item == ::core::any::type_name_of_val(&#path)),
            false => {
                let [root, name] = [&path.path.segments[0].ident, last(path)].map(|it| it.unraw().to_string());
                quote!(|| #call::is_instance(item, #root, #name))
            }
        };
        let declared = options.declared.as_ref().map(|name| {
            let (bare, rules, companion) = (bare_marker(name, krate), quote!(#krate::__private::rules), signature.name());
            quote!(#quiet impl #rules::Declared<#marker> for #bare { type Parameters = <#companion as #rules::Target>::Parameters; })
        });
        let own = register(quote!(#call::Free), &callee);
        return (parse_quote!(pub), is_it, quote!(#own #declared));
    };
    let deeper = quote!(<#callee as #call::Deeper>::Deeper);
    let behind = [quote!(&#owner), quote!(&mut #owner), quote!(&&#owner)].map(|on| register(on, &deeper));
    let own = register(quote!(#owner), &callee);
    (parse_quote!(pub), TokenStream::new(), quote!(#own #(#behind)*))
}
