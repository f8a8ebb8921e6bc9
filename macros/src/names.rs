//! The names that generated code gives to things, and the lints that it allows.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::cell::Cell;
use syn::{GenericParam, Generics};

thread_local! {
    static LOCATION: Cell<Option<Span>> = const { Cell::new(None) };
}

/// Runs `generate` with rustc's errors in its tokens reported at `span`.
pub fn located<R>(span: Span, generate: impl FnOnce() -> R) -> R {
    let outer = LOCATION.replace(Some(span));
    let result = generate();
    LOCATION.set(outer);
    result
}

/// The span of a generated token.
pub fn here() -> Span {
    LOCATION.get().map_or(Span::mixed_site(), reported_at)
}

/// A local variable that the user's code cannot name.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), here())
}

/// The element that the variant of an `Index` found, beside the datum `position`.
pub fn found(position: usize) -> Ident {
    local(&format!("found{position}"))
}

/// The function that stands for the type or the trait of this name.
pub fn owner(name: &Ident) -> Ident {
    format_ident!("__owner_{}", name, span = reported_at(name.span()))
}

/// Whether [`local`] made a name.
pub fn is_local(name: &Ident) -> bool {
    name.to_string().starts_with("__")
}

/// The expansion that an identifier comes from. Stable Rust shows it in a span's `Debug` output only.
pub fn hygiene(name: &Ident) -> String {
    format!("{:?}", name.span()).split(' ').next().unwrap_or_default().to_owned()
}

/// A span for generated code that is reported at the user's tokens.
pub fn reported_at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// `tokens`, which name nothing local outside them, with rustc's errors in them reported at `span`.
pub fn moved_to(span: Span, tokens: impl ToTokens) -> TokenStream {
    let moved = |mut token: TokenTree| {
        match &mut token {
            TokenTree::Group(group) => *group = Group::new(group.delimiter(), moved_to(span, group.stream())),
            TokenTree::Ident(name) if name == "$crate" => return token,
            _ => {}
        }
        token.set_span(span);
        token
    };
    tokens.into_token_stream().into_iter().map(moved).collect()
}

/// The method that publishes the variant of the method `name`.
pub fn descriptor(name: &Ident) -> Ident {
    format_ident!("__ad_{}", name, span = reported_at(name.span()))
}

/// The same for an inherent method of std.
pub fn std_descriptor(name: &Ident) -> Ident {
    format_ident!("__std_{}", name, span = reported_at(name.span()))
}

/// What `self` is called in a variant, which takes it as an ordinary argument.
pub const SELF: &str = "__self";

/// The attribute on a parameter that stands for a capture of a `differentiable!`.
pub const CAPTURED: &str = "__captured";

/// The macro that stands for a `differentiable!` inside a variant.
pub const NESTED: &str = "__nested_differentiable";

/// The macros that a shortcut is written with: for code that no analysis reads, and for whether a variable is active.
pub const HIDDEN: &str = "__hidden";
pub const LIVE: &str = "__live";

/// The type of zero size that holds the variant of the free function `name`.
pub fn marker(name: &Ident) -> Ident {
    format_ident!("__cotangent_{}", name)
}

/// The runtime's `name(text)`, so that rustc need not evaluate it.
pub fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

/// Whether a name follows the convention for a type, a variant or a constant.
pub fn is_capitalised(name: &Ident) -> bool {
    name.to_string().trim_start_matches("r#").trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The lints of the user's code are reported on the function itself.
pub fn quiet() -> TokenStream {
    quote!(#[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

/// The names of the parameters, with or without the lifetimes.
pub fn names_of(generics: &Generics, with_lifetimes: bool) -> Vec<TokenStream> {
    let name = |parameter: &GenericParam| match parameter {
        GenericParam::Lifetime(lifetime) => with_lifetimes.then(|| lifetime.lifetime.to_token_stream()),
        GenericParam::Type(ty) => Some(ty.ident.to_token_stream()),
        GenericParam::Const(constant) => Some(constant.ident.to_token_stream()),
    };
    generics.params.iter().filter_map(name).collect()
}

/// `generics` and `more`, with the lifetimes first and without defaults.
pub fn joined(generics: &Generics, more: &Generics) -> Generics {
    let (mut both, mut parameters) =
        (generics.clone(), generics.params.iter().chain(&more.params).cloned().collect::<Vec<_>>());
    parameters.sort_by_key(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
    for parameter in &mut parameters {
        match parameter {
            GenericParam::Type(ty) => ty.default = None,
            GenericParam::Const(constant) => constant.default = None,
            GenericParam::Lifetime(_) => {}
        }
    }
    both.params = parameters.into_iter().collect();
    both.make_where_clause().predicates.extend(more.where_clause.iter().flat_map(|clause| clause.predicates.clone()));
    both
}

/// Whether a name occurs in some syntax.
pub fn mentions<Name: ?Sized>(syntax: &impl ToTokens, name: &Name) -> bool
where
    Ident: PartialEq<Name>,
{
    syntax.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), name),
        TokenTree::Ident(word) => word == *name,
        _ => false,
    })
}

/// Whether this is the name of an entry point that the runtime has a descriptor for.
pub fn is_entry(name: &str) -> bool {
    "grad value_and_grad forward reverse grad_into vjp hvp value_grad_and_hvp forward_batch jacobian jacobian_reverse \
     hessian"
        .split(' ')
        .any(|entry| entry == name)
}

/// Whether a macro is called as `name!`, or by its path in the standard library.
pub fn is_std_macro(call: &syn::Macro, name: &str) -> bool {
    match call.path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>()[..] {
        [last] => last == name,
        [first, last] => last == name && ["std", "core", "alloc"].iter().any(|root| first == root),
        _ => false,
    }
}
