//! The variants of a companion's own calls, for when an `#[autodiff]` function makes them.
//! All of them are sweeps of the function's second variant.

mod gradient;
mod tangent;

use super::variants::{Compiled, Declaration};
use crate::ir::Ty;
use crate::names::{Variant, mentions};
use crate::signature::options::Options;
use crate::signature::{Activity, Order, Param, Signature};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::parse_quote;

pub fn variants(function: &Signature, companion: &Ident) -> TokenStream {
    let borrows = |ty: &syn::Type| ["&", "'", "impl", "dyn"].iter().any(|word| mentions(ty, word));
    let is_owned = |param: &Param| {
        !param.ty.is_mut_ref() && !param.is_closure() && !borrows(param.referent().unwrap_or(&param.written))
    };
    let is_simple =
        function.params.iter().all(is_owned) && !borrows(&function.result) && function.shadowed_params().is_empty();
    if function.order != Order::Second || !function.has_active() || !is_simple {
        return TokenStream::new();
    }
    let nested = Nested { function, companion };
    let (gradient, tangent) =
        (matches!(function.result_ty, Ty::Float(_)).then(|| nested.of_gradient()), nested.of_tangent());
    quote!(#gradient #tangent)
}

struct Nested<'a> {
    function: &'a Signature,
    companion: &'a Ident,
}

impl Nested<'_> {
    fn actives(&self) -> impl Iterator<Item = &Param> {
        self.function.params.iter().filter(|param| param.activity != Activity::Const)
    }

    /// Each argument, for a call that is not the last.
    fn copies(&self) -> Vec<TokenStream> {
        let copy = |param: &Param| {
            let own = &param.local;
            if param.ty.is_ref() { quote!(#own) } else { quote!(__ad::jacobian::Repeatable::ad_again(&#own)) }
        };
        self.function.params.iter().map(copy).collect()
    }

    /// A tangent of the argument's shape.
    fn zero(param: &Param) -> TokenStream {
        let (own, borrow) = (&param.local, (!param.ty.is_ref()).then(|| quote!(&)));
        quote!(__ad::Differentiable::zero_tangent(#borrow #own))
    }

    /// The `Arg`s of a second sweep. Even a constant may be moved along an inner tangent.
    fn usages(&self) -> Vec<TokenStream> {
        let usage = |param: &Param| {
            if param.activity == Activity::Const { quote!(&__ad::CONSTANT) } else { quote!(&__ad::LIVE) }
        };
        self.function.params.iter().map(usage).collect()
    }

    /// The signature of a call that returns the function's value and `derivative`.
    fn returning(&self, derivative: &TokenStream) -> Signature {
        let value = &self.function.result;
        let result = parse_quote!((#value, #derivative));
        Signature { result, result_ty: Ty::Unknown, order: Order::First, boxed: false, ..self.function.clone() }
    }

    /// The heads and bodies of the variants of the call `name`. With `keeps`, a pullback may copy the references.
    fn members(
        &self,
        name: &str,
        signature: &Signature,
        compiled: &Compiled,
        keeps: bool,
    ) -> [(TokenStream, TokenStream); 3] {
        let private = &signature.private;
        let copied = self.function.params.iter().filter(|param| !param.ty.peeled().is_numeric());
        let bounds = copied.filter_map(|param| match (param.referent(), &param.written) {
            (Some(referent), _) => keeps.then(|| parse_quote!(for<'__a> #referent: #private::Keepable<Copy: 'static>)),
            (None, written) => Some(parse_quote!(for<'__a> #written: #private::jacobian::Repeatable)),
        });
        let bounds: Vec<syn::WherePredicate> = bounds.collect();
        let name = |variant: Variant| variant.of_method(&format_ident!("{name}"), signature.params.len());
        Variant::ALL.map(|variant| {
            let declaration = Declaration {
                name: name(variant),
                on_companion: false,
                precise: true,
                owner_bounds: false,
                extra_bounds: &bounds,
            };
            let split = name(Variant::Split);
            (
                signature.declare(variant, compiled, &declaration),
                signature.body(variant, compiled, &Options::default(), &quote!(Self::#split), false),
            )
        })
    }
}
