//! An `impl` of one of the user's traits.
//!
//! A method cannot ask more of the `impl`'s parameters than its trait does, and no bound on the `impl` can speak of every
//! mode. So the sweeps of a generic `impl` are in a continuation that has the bounds, which each parameter's type calls.

use super::continuation::{Assumption, assuming};
use super::methods::without_self;
use super::slices::Shelf;
use super::traits::sweep_name;
use super::variant::Variant;
use crate::errors::Errors;
use crate::names::mentions;
use crate::signature::{Options, Signature, is_reference, type_of};
use crate::syntax::holds_no_float;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Generics, ImplItemFn, ItemImpl, WherePredicate, parse_quote};

/// What stands in for `bound`, if that is on the bare `parameter`.
fn assumption(bound: &TokenStream, parameter: &Ident, krate: &syn::Path) -> Option<Assumption> {
    let (shadow, text) = (quote!(#krate::runtime::shadow), bound.to_string());
    let (private, is) = (quote!(#krate::__private), |candidate: TokenStream| candidate.to_string() == text);
    let (continuation, bound, caller) = if is(quote!(#parameter: #private::Varying<__M>)) {
        let own = quote!(#shadow::ShadowOf<#parameter, __M>);
        let caller = quote!(<<#own as #shadow::Shadow>::Live as #shadow::Liveness>::if_set::<#own, _>);
        (quote!(#shadow::IfLive<#own>), quote!(#own: #shadow::Live), caller)
    } else if is(quote!(#parameter: #private::FloatIn<__M>)) {
        let caller = quote!(<#parameter as #shadow::Shadowed>::if_float::<__M, _>);
        (quote!(#shadow::IfFloat<#parameter, __M>), quote!(#parameter: #shadow::FloatIn<__M>), caller)
    } else if is(quote!(#parameter: #shadow::Pointed<__M>)) {
        let caller = quote!(<#parameter as #shadow::Pointee>::if_pointed::<__M, _>);
        (quote!(#shadow::IfPointed<#parameter, __M>), bound.clone(), caller)
    } else {
        return None;
    };
    Some(Assumption { continuation, bound, caller, otherwise: None })
}

/// What a method adds to an `impl` of its trait. The bounds that it needs on the `impl` go to `header`.
pub fn implement(
    block: &ItemImpl,
    method: &ImplItemFn,
    (options, header, shelf): (&Options, &mut Vec<WherePredicate>, Option<&mut Shelf>),
    errors: &mut Errors,
) -> TokenStream {
    let (krate, parameters) = (&options.krate, || block.generics.type_params().map(|parameter| &parameter.ident));
    let is_assuming = parameters().next().is_some() && !mentions(&method.sig.output, "impl");
    let shelf = shelf.filter(|_| super::slices::is_listed(&method.sig, options));
    let by_value =
        method.sig.inputs.iter().map(|input| matches!(type_of(input), syn::Type::Path(ty) if ty.path.is_ident("Self")));
    let (method, mut outer) = if is_assuming || shelf.is_some() {
        without_self(block, method)
    } else {
        (method.clone(), block.generics.clone())
    };
    let mut signature = Signature::new(&method.sig, &method.vis, (&outer, Some(&block.self_ty)), options, errors);
    signature.of_trait();
    // The trait bounds `Self`, which keeps rustc from seeing that the shadow of a reference is a pointer.
    for parameter in signature.parameters.iter_mut().zip(by_value).filter_map(|(it, is_self)| is_self.then_some(it)) {
        if let (ty @ syn::Type::Reference(_), false) = (&*block.self_ty, parameter.is_const()) {
            parameter.shadow = quote!(#krate::runtime::shadow::ShadowOf<#ty, __M>);
        }
    }
    // So does its bound on an associated type.
    let is_named = |item: &syn::ImplItem| matches!(item, syn::ImplItem::Type(it) if is_reference(&it.ty).is_some());
    if is_reference(&signature.output).is_some()
        && !holds_no_float(&signature.output)
        && block.items.iter().any(is_named)
    {
        let output = &signature.output;
        signature.output_shadow = quote!(#krate::runtime::shadow::ShadowOf<#output, __M>);
    }
    let mut assumptions: Vec<Assumption> = Vec::new();
    signature.bounds.retain(|bound| {
        let assumed = parameters().find_map(|parameter| assumption(bound, parameter, krate));
        let is_outer = parameters().any(|parameter| mentions(bound, &parameter.to_string()));
        // The trait has the bounds on associated types too. Rustc cannot compare the two without this one.
        let is_kept = assumed.is_none() && (!is_outer || mentions(bound, "Varying"));
        if let (true, Ok(WherePredicate::Type(syn::PredicateType { bounded_ty, .. }))) =
            (is_kept && is_outer, syn::parse2(bound.clone()))
        {
            header.push(parse_quote!(#bounded_ty: #krate::__private::Shadowed));
        }
        let is_new = |new: &Assumption| assumptions.iter().all(|old| old.bound.to_string() != new.bound.to_string());
        assumptions.extend(assumed.filter(is_new));
        is_kept
    });
    bound_parameters(&mut outer, options);
    let variant = Variant { signature: &signature, options, outer: &outer, own: &signature.generics };
    let (name, mut body) = (sweep_name(&method.sig.ident), variant.sweep_body(&method.block, errors));
    if is_assuming && !assumptions.is_empty() {
        body = assuming(&variant, &assumptions, body);
    }
    let mut import = block.trait_.as_ref().map(|it| it.1.clone());
    import.iter_mut().flat_map(|path| &mut path.segments).for_each(|it| it.arguments = syn::PathArguments::None);
    if is_assuming || shelf.is_some() {
        body = quote!(use #import as _; #body);
    }
    if let Some(shelf) = shelf {
        let cfgs = method.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        body = shelf.put(&variant, (&name, quote!(#(#cfgs)*)), body);
        // Rustc would compare this sweep with the trait's as if a slice were sized, and then cannot find its shadow.
        if matches!(*block.self_ty, syn::Type::Slice(_)) {
            return TokenStream::new();
        }
    }
    let head = variant.sweep_head(&name, quote!());
    quote!(#[inline] #head { #body })
}

/// The bounds that an annotated `impl` needs of its type parameters, in every mode.
pub fn bound_parameters(generics: &mut Generics, options: &Options) {
    let krate = &options.krate;
    for (name, bound) in crate::signature::bounds_in_every_mode(generics, options) {
        generics.make_where_clause().predicates.push(parse_quote!(#name: #krate::__private::#bound));
    }
}
