//! The type that has a function's name: an alias of the runtime's `Companion`, which holds the entry points.

pub mod closure;
pub mod report;

use crate::names;
use crate::names::mentions;
use crate::signature::{Options, Parameter, Signature, is_reference};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, GenericParam, Generics, WherePredicate};

/// The type that holds a function's variant.
pub struct Marker<'a> {
    pub ty: TokenStream,
    /// Its parameters, which are the types and constants that the function declares.
    pub generics: &'a Generics,
    /// The generics that are left for its `run`, with all the bounds.
    pub remaining: &'a Generics,
    /// What describes it to a call site.
    pub callee: TokenStream,
    /// The body of `Variant::try_visit`, if the function may lack a mode.
    pub try_visit: Option<TokenStream>,
    /// The text of `EXPLAIN`, if it was asked for.
    pub report: Option<String>,
}

pub fn emit(signature: &Signature, options: &Options, marker: &Marker<'_>) -> TokenStream {
    let (krate, visibility, callee) = (&options.krate, &signature.visibility, &marker.callee);
    let (private, name) = (quote!(#krate::__private), options.name.as_ref().unwrap_or(signature.name()));
    let (arity, generics) = (signature.parameters.len(), alias_generics(signature, marker));
    let (pointer, variant) = match obstacle(signature, marker) {
        Some(obstacle) => (quote!(#private::#obstacle), no_variant(&private, marker)),
        None => (pointer_type(signature, &private), variant(signature, &private, marker)),
    };
    let (roles, hashes) = (roles(signature, &private), name_hashes(signature, &private));
    let lifetimes = signature.parameters.iter().map(lifetime_kind);
    let curved = if options.order > 1 { quote!(Yes) } else { quote!(No) };
    let (doc, clause) = (crate::rule::documentation(signature, options), &generics.where_clause);
    let (forwarder, report) =
        (forwarder(signature, options), marker.report.as_ref().map(|text| explained(text, &private, marker)));
    // A caller cannot tell `module::grad` from `function::grad`, so both have a descriptor beside them.
    let namesake = names::is_entry(&name.to_string()).then(|| {
        let (descriptor, declared, quiet) = (names::descriptor(name), marker.generics, names::quiet());
        quote!(#[doc(hidden)] #quiet #visibility fn #descriptor #declared() -> #callee { ::core::default::Default::default() })
    });
    quote! {
        #[doc = #doc]
        #[allow(non_camel_case_types, type_alias_bounds, dead_code, private_interfaces, private_bounds, unreachable_pub)]
        #[allow(elided_lifetimes_in_paths, unused_lifetimes, mismatched_lifetime_syntaxes, unknown_lints, clippy::all, clippy::pedantic)]
        #visibility type #name #generics #clause = #private::Companion<#callee, #pointer, #roles, #arity, (#private::#curved, #hashes, (#(#private::#lifetimes,)*))>;

        #variant #forwarder #report #namesake
    }
}

/// An alias ignores its bounds, except to tell which trait a `T::Item` belongs to.
fn alias_generics(signature: &Signature, marker: &Marker<'_>) -> Generics {
    let (mut generics, written) = (marker.generics.clone(), signature.original.inputs.to_token_stream().to_string());
    let written = format!("{written} {}", signature.original.output.to_token_stream());
    let borrows = |predicate: &WherePredicate| {
        marker.remaining.lifetimes().any(|parameter| mentions(predicate, &parameter.lifetime.ident.to_string()))
    };
    let predicates = marker.remaining.where_clause.iter().flat_map(|clause| &clause.predicates);
    for predicate in predicates.filter(|predicate| !borrows(predicate)) {
        let WherePredicate::Type(on) = predicate else { continue };
        let name = on.bounded_ty.to_token_stream();
        if written.contains(&format!("{name} ::")) || written.contains(&format!("{name}::")) {
            generics.make_where_clause().predicates.push(predicate.clone());
        }
    }
    generics
}

/// If a function can have no entry points, the runtime's type whose message says why.
fn obstacle(signature: &Signature, marker: &Marker<'_>) -> Option<Ident> {
    let takes_closure = signature.parameters.iter().any(|parameter| parameter.is_callable && !parameter.is_const());
    let name = if takes_closure || marker.remaining.type_params().next().is_some() {
        "TakesClosure"
    } else if returns_borrow(signature) {
        "ReturnsBorrow"
    } else if signature.parameters.iter().all(Parameter::is_const) {
        "AllConst"
    } else {
        return None;
    };
    Some(format_ident!("{name}"))
}

/// Whether the result is an `impl Trait`, or may borrow from an argument.
pub fn returns_borrow(signature: &Signature) -> bool {
    let mut lifetimes = signature.generics.lifetimes();
    signature.is_opaque_result()
        || matches!(signature.output, syn::Type::Never(_))
        || lifetimes.any(|parameter| mentions(&signature.output, &parameter.lifetime.ident.to_string()))
}

/// A `fn` pointer is the one type in which the parameters' types can be written as they are, hidden lifetimes and all.
fn pointer_type(signature: &Signature, private: &TokenStream) -> TokenStream {
    let (original, arity) = (&signature.original, signature.parameters.len());
    let types =
        original.inputs.iter().filter_map(|input| if let FnArg::Typed(typed) = input { Some(&typed.ty) } else { None });
    let (lifetimes, output) = (original.generics.lifetimes().map(|parameter| &parameter.lifetime), &original.output);
    quote!(#private::Takes<for<#(#lifetimes),*> fn(#(#types),*) #output, #arity>)
}

/// Whether an entry point may take this parameter with any lifetime, as the function does.
fn lifetime_kind(parameter: &Parameter) -> TokenStream {
    let lifetime = is_reference(&parameter.ty).and_then(|reference| reference.lifetime.as_ref());
    // The signature has given such names to those that were elided.
    if lifetime.is_some_and(|it| it.ident.to_string().starts_with("__")) { quote!(Elided) } else { quote!(Exact) }
}

/// The runtime's role of a parameter.
pub fn role(parameter: &Parameter, private: &TokenStream) -> TokenStream {
    let passed = match is_reference(&parameter.ty) {
        Some(reference) if reference.mutability.is_some() => quote!(#private::Lent),
        Some(_) => quote!(#private::Shared),
        None => quote!(#private::Value),
    };
    if parameter.is_const() { quote!(#private::Fixed<#passed>) } else { passed }
}

/// The list of the roles.
pub fn roles(signature: &Signature, private: &TokenStream) -> TokenStream {
    signature
        .parameters
        .iter()
        .map(|parameter| role(parameter, private))
        .rfold(quote!(()), |rest, role| quote!((#role, #rest)))
}

/// The number by which a rule's argument is matched.
pub fn name_hash(parameter: &Parameter) -> Literal {
    let hash = |name: &Ident| names::hash(name.to_string().trim_start_matches("r#").trim_start_matches('_'));
    Literal::u64_suffixed(parameter.name.as_ref().map_or(0, hash))
}

fn name_hashes(signature: &Signature, private: &TokenStream) -> TokenStream {
    let name = |parameter: &Parameter| {
        let hash = name_hash(parameter);
        if parameter.name.is_some() { quote!(#private::Name<#hash>) } else { quote!(()) }
    };
    signature.parameters.iter().map(name).rfold(quote!(()), |rest, name| quote!((#name, #rest)))
}

/// What a parameter is called in messages.
pub fn label(parameter: &Parameter) -> String {
    parameter.name.as_ref().map_or_else(|| parameter.pattern.to_token_stream().to_string(), Ident::to_string)
}

fn variant(signature: &Signature, private: &TokenStream, marker: &Marker<'_>) -> TokenStream {
    let (ty, declared, lifetimes) = (&marker.ty, marker.generics.params.iter(), marker.remaining.lifetimes());
    let (predicates, bounds) =
        (marker.remaining.where_clause.iter().flat_map(|clause| &clause.predicates), &signature.bounds);
    let (labels, caller) = (signature.parameters.iter().map(label), names::local("caller"));
    let try_visit = marker.try_visit.as_ref().map(|body| {
        quote!(fn try_visit<__C: #private::Caller<__M>>(&self, #caller: __C) -> ::core::option::Option<__C::Output> { #body })
    });
    let visit = quote! {
        #[inline]
        fn visit<__C: #private::Caller<__M>>(&self, #caller: __C) -> __C::Output {
            #private::Caller::call(#caller, <Self as ::core::default::Default>::default(), |body, tape, values, shadows, advice| {
                Self::run(body, tape, values, shadows, advice)
            })
        }
    };
    let visit = names::moved_to(signature.suspect(), visit);
    quote! {
        #[doc(hidden)]
        #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        impl<#(#lifetimes,)* #(#declared,)* __M: #private::Mode> #private::Variant<__M> for #ty where #(#predicates,)* #(#bounds,)* {
            const NAMES: &'static [&'static ::core::primitive::str] = &[#(#labels),*];

            #visit
            #try_visit
        }
    }
}

/// With this, the call of an entry point that cannot be has only the error that says why.
fn no_variant(private: &TokenStream, Marker { ty, generics, .. }: &Marker<'_>) -> TokenStream {
    let declared = generics.params.iter();
    quote!(#[doc(hidden)] impl<#(#declared,)* __M: #private::Mode> #private::Variant<__M> for #ty {})
}

/// Under the option `name`, the function that goes with the companion.
fn forwarder(signature: &Signature, options: &Options) -> Option<TokenStream> {
    let (mut head, original, visibility) = (signature.original.clone(), signature.name(), &signature.visibility);
    head.ident = options.name.clone()?;
    let arguments: Vec<_> = (0..head.inputs.len()).map(|index| names::local(&format!("argument{index}"))).collect();
    for (input, argument) in head.inputs.iter_mut().zip(&arguments) {
        if let FnArg::Typed(typed) = input {
            *typed.pat = syn::parse_quote!(#argument);
        }
    }
    let generics = head.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) | GenericParam::Const(syn::ConstParam { ident, .. }) => {
            Some(ident)
        }
        GenericParam::Lifetime(_) => None,
    });
    let doc = format!("Calls `{original}`, and has its derivatives.");
    Some(
        quote!(#[doc = #doc] #[inline] #[allow(dead_code)] #visibility #head { #original::<#(#generics),*>(#(#arguments),*) }),
    )
}

fn explained(text: &str, private: &TokenStream, Marker { ty, generics, .. }: &Marker<'_>) -> TokenStream {
    quote!(impl #generics #private::Explained for #ty { const EXPLAIN: &'static ::core::primitive::str = #text; })
}
