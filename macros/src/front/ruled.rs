//! The `run` of a function that may have rules, be opaque, or have partials.

use super::variant::Variant;
use crate::errors::Errors;
use crate::names::names_of;
use crate::rule::dispatch;
use crate::rule::partials::{self, Partials};
use crate::signature::Signature;
use crate::{companion, names};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Generics, Type, parse_quote};

/// The function that a variant is of.
pub struct Plain<'a> {
    pub path: TokenStream,
    pub block: &'a Block,
    pub owner: Option<&'a Type>,
    /// What its rules are found by, if it may have any.
    pub key: Option<TokenStream>,
}

/// `run`, and the sweeps if they are needed.
pub fn items(variant: &Variant, plain: &Plain, errors: &mut Errors) -> TokenStream {
    let (signature, options) = (variant.signature, variant.options);
    let is_replaced = options.opaque || options.partials.is_some();
    if is_replaced && (plain.key.is_none() || companion::returns_borrow(signature)) {
        let message = "a function that returns a borrow or an `impl Trait` cannot have a rule; let it call a function \
                       that has one";
        errors.at(signature.name(), message);
    }
    let Some(key) = plain.key.as_ref().filter(|_| !companion::returns_borrow(signature)) else {
        return [variant.run(&quote!(Self::sweep), true), sweep(variant, plain.block, errors)].into_iter().collect();
    };
    let partials = options.partials.as_ref().map(|list| Partials::parse(signature, list, plain.owner));
    let (replacement, sweep) = match partials {
        Some(Ok(partials)) => from_partials(variant, plain, &partials, errors),
        Some(Err(error)) => {
            errors.push(error);
            (None, sweep(variant, &parse_quote!({ ::core::unreachable!() }), errors))
        }
        None if options.opaque => (Some(dispatch::missing(signature, options)), TokenStream::new()),
        None => (None, sweep(variant, plain.block, errors)),
    };
    let choose = |derived| dispatch::choose(signature, options, key, &replacement.unwrap_or(derived));
    [variant.run_around(&quote!(Self::sweep), true, choose), sweep].into_iter().collect()
}

fn sweep(variant: &Variant, block: &Block, errors: &mut Errors) -> TokenStream {
    variant.spread_sweep(&variant.sweep_body(block, errors))
}

/// The body of `run`. At second order the sweeps are those of the partials, of which only the tangents are used.
fn from_partials(
    variant: &Variant,
    plain: &Plain,
    partials: &Partials,
    errors: &mut Errors,
) -> (Option<TokenStream>, TokenStream) {
    let (signature, options) = (variant.signature, variant.options);
    let block = partials.block(signature, options, &plain.path);
    if options.order < 2 {
        return (Some(partials.body(signature, options, block, None)), TokenStream::new());
    }
    let (krate, output) = (&options.krate, partials.output(signature));
    let mut both = Signature {
        output_shadow: quote!(#krate::runtime::shadow::ShadowOf<#output, __M>),
        output,
        ..signature.clone()
    };
    both.parameters.iter_mut().zip(partials::names(signature)).for_each(|(it, name)| it.pattern = parse_quote!(#name));
    let sweep = sweep(&Variant { signature: &both, ..*variant }, &block, errors);
    let ([arguments, shadows, result], own) =
        (["arguments", "shadows", "result"].map(names::local), names_of(variant.own, false));
    // A partial may call its own function, so it runs at a lower order. A bound on a type holds in one mode only.
    let mode = if signature.bounds.is_empty() { quote!(__ad::Forward<__M::Jet>) } else { quote!(__M) };
    let lowered = signature.parameters.iter().enumerate().map(|(position, parameter)| {
        let position = syn::Index::from(position);
        if parameter.is_const() { quote!(__ad::Inert) } else { quote!(__ad::rules::in_mode(#shadows.#position)) }
    });
    let (body, [given, _]) =
        (quote!(#krate::runtime::body), variant.inputs(true, &arguments, &quote!((#(#lowered,)*))));
    let differentiated = quote!({
        let #result = #body::supplied(Self::sweep::<#(#own,)* #mode, (), __ad::Yes, __ad::No>(
            &mut ::core::default::Default::default(), #(#given,)* #body::absent(),
        ).0);
        (#result.0, (__ad::Shadow::ZERO, #result.1.1.map(__ad::rules::in_mode)))
    });
    (Some(partials.body(signature, options, block, Some(differentiated))), sweep)
}

/// For a function that may lack a mode, the body of `Variant::try_visit`.
pub fn try_visit(variant: &Variant, generics: &Generics) -> Option<TokenStream> {
    let (options, caller) = (variant.options, names::local("caller"));
    let (krate, rules) = (&options.krate, dispatch::search(options, &dispatch::key(generics)));
    let derived = match &options.only {
        _ if options.opaque && options.partials.is_none() => quote!(#krate::__private::No),
        Some(only) if only == "forward" => quote!(__M::OnlyForward),
        Some(_) => quote!(__M::Reverses),
        None => return None,
    };
    let (falls_back, variant) = (dispatch::falls_back(options), quote!(<Self as #krate::__private::Variant<__M>>));
    Some(quote!((#rules).if_any::<__M, #derived, #falls_back, _>(|| #variant::visit(self, #caller))))
}
