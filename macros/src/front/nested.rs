//! The variants of `value_and_grad` itself, for when an `#[autodiff]` function calls it.
//!
//! The Hessian is symmetric, so both modes are one sweep of the function's second variant.

use super::generics::mentions;
use super::options::Options;
use super::rule::second::{keep, kept};
use super::signature::{Activity, Order, Param, Signature, seed};
use super::variants::{Compiled, Declaration};
use crate::ir::Ty;
use crate::names::{Variant, derived, local};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::parse_quote;

pub fn gradient_variants(function: &Signature, companion: &Ident) -> TokenStream {
    let is_owned = |param: &Param| {
        let ty = param.referent().unwrap_or(&param.written);
        !param.ty.is_mut_ref()
            && !param.is_closure()
            && !["&", "'", "impl", "dyn"].iter().any(|word| mentions(ty, word))
    };
    let is_scalar = matches!(function.result_ty, Ty::Float(_)) && function.has_active();
    if function.order != Order::Second
        || !is_scalar
        || !function.params.iter().all(is_owned)
        || !function.shadowed_params().is_empty()
    {
        return TokenStream::new();
    }
    let (private, value) = (&function.private, &function.result);
    let subjects = actives(function).map(|param| param.referent().unwrap_or(&param.written));
    let gradient = bundle(subjects.map(|ty| function.tangent_of(ty)).collect());
    let result: syn::Type = parse_quote!((#value, #gradient));
    let signature = Signature { result, result_ty: Ty::Unknown, order: Order::First, boxed: false, ..function.clone() };
    let bounds =
        function.params.iter().filter(|param| !param.ty.peeled().is_numeric()).map(|param| -> syn::WherePredicate {
            match (param.referent(), &param.written) {
                (Some(referent), _) => parse_quote!(for<'__a> #referent: #private::Keepable<Copy: 'static>),
                (None, written) => parse_quote!(for<'__a> #written: #private::jacobian::Repeatable),
            }
        });
    let (bounds, nested) = (bounds.collect::<Vec<_>>(), Nested { signature: &signature, companion });
    let reread =
        (0..function.params.len()).filter(|&position| signature.reread_type(&function.params[position]).is_some());
    let mut compiled = Compiled { reread: reread.collect(), ..Compiled::default() };
    compiled.bodies[Variant::Forward as usize] = Some(nested.forward());
    compiled.bodies[Variant::Split as usize] = Some(nested.split(&compiled));
    let name = |variant: Variant| variant.of_method(&format_ident!("value_and_grad"), function.params.len());
    let variants = Variant::ALL.map(|variant| {
        let declaration = Declaration {
            name: name(variant),
            on_companion: false,
            precise: true,
            owner_bounds: false,
            extra_bounds: &bounds,
        };
        let (head, split) = (signature.declare(variant, &compiled, &declaration), name(Variant::Split));
        let body = signature.body(variant, &compiled, &Options::default(), &quote!(Self::#split), false);
        quote!(#[doc(hidden)] #[inline] pub #head #body)
    });
    quote!(#(#variants)*)
}

fn actives(signature: &Signature) -> impl Iterator<Item = &Param> {
    signature.params.iter().filter(|param| param.activity != Activity::Const)
}

fn bundle(items: Vec<TokenStream>) -> TokenStream {
    quote!((#(#items),*))
}

struct Nested<'a> {
    signature: &'a Signature,
    companion: &'a Ident,
}

impl Nested<'_> {
    /// Each argument, for a call that is not the last.
    fn copies(&self) -> Vec<TokenStream> {
        let copy = |param: &Param| {
            let own = &param.local;
            if param.ty.is_ref() { quote!(#own) } else { quote!(__ad::jacobian::Repeatable::ad_again(&#own)) }
        };
        self.signature.params.iter().map(copy).collect()
    }

    fn value(&self) -> TokenStream {
        let (generics, copies) = (Signature::names_of(&self.signature.generics), self.copies());
        quote!(Self::value_and_grad::<#(#generics),*>(#(#copies),*))
    }

    /// The second sweep, with a tangent and a slot for each argument that is not Const.
    fn sweep(
        &self,
        values: &[TokenStream],
        seed: &TokenStream,
        each: impl Fn(&Param) -> [TokenStream; 2],
    ) -> TokenStream {
        let (companion, params, absent) = (self.companion, &self.signature.params, quote!(__ad::Slot::Absent));
        let (mut usages, mut dots, mut slots) = (Vec::new(), Vec::new(), Vec::new());
        for param in params {
            let is_active = param.activity != Activity::Const;
            let [dot, slot] = if is_active { each(param) } else { [absent.clone(), absent.clone()] };
            usages.push(if is_active { quote!(&__ad::LIVE) } else { quote!(&__ad::CONSTANT) });
            dots.push(quote!(__ad::Batch([#dot])));
            slots.push(slot);
        }
        let (name, turbofish) =
            (Variant::SecondJoint.of_function(params.len(), companion.span()), self.signature.turbofish(None));
        let (twins, last) =
            (vec![absent; params.len()], quote!(__ad::Slot::Exact(&mut __ad::UnitSeed::ad_one()), __ad::Guard::ZERO));
        quote!((#companion {}).#name #turbofish(#(#values,)* #(#usages,)* #(#dots,)* #seed, #(#slots,)* #(#twins,)* #last))
    }

    fn forward(&self) -> TokenStream {
        let ([lane, tangent], slots, loans) =
            (["ad_lane", "ad_tangent"].map(local), self.signature.slots(), self.signature.no_loans());
        let product = |param: &Param| derived("ad_product", &param.local);
        let sweep = self.sweep(&self.copies(), &quote!(__ad::Space::ad_zero()), |param| {
            let (slot, product) = (derived("d", &param.local), product(param));
            [quote!(#slot.take(#lane)), quote!(__ad::lend(__ad::Space::ad_core_mut(&mut #product)))]
        });
        let zeros = actives(self.signature).map(|param| {
            let (own, product, borrow) = (&param.local, product(param), (!param.ty.is_ref()).then(|| quote!(&)));
            quote!(let mut #product = __ad::Differentiable::zero_tangent(#borrow #own);)
        });
        let (value, products) = (self.value(), actives(self.signature).map(product));
        quote! {
            let (#(mut #slots,)*) = (#(#slots,)*);
            (#value, __ad::Batch::from_fn(|#lane| { #(#zeros)* let #tangent = #sweep.1.only(); (#tangent, (#(#products),*)) }), #loans)
        }
    }

    fn split(&self, compiled: &Compiled) -> TokenStream {
        let (params, seed) = (&self.signature.params, seed());
        let (mut keeps, mut values) = (Vec::new(), Vec::new());
        for (position, param) in params.iter().enumerate() {
            let (usage, again) = (derived("use", &param.local), derived("ad_again", &param.local));
            let is_reread = compiled.reread.contains(&position);
            keeps.push(keep(param, &if is_reread { quote!(__ad::on(__ad::stable(#usage))) } else { quote!(false) }));
            values.push(kept(param, &if is_reread { quote!(#again) } else { quote!(__ad::None) }));
        }
        let direction = |param: &Param| derived("ad_direction", &param.local);
        let sweep = self.sweep(&values, &quote!(#seed), |param| {
            let (direction, slot) = (direction(param), derived("d", &param.local));
            [quote!(__ad::show(__ad::Some(__ad::Space::ad_core(&#direction)))), quote!(#slot)]
        });
        let directions = actives(self.signature).map(direction);
        let reverse = quote!(let (#seed, (#(#directions),*)) = #seed; #sweep;);
        let (value, pullback, loans) =
            (self.value(), self.signature.pullback(&compiled.reread, &reverse), self.signature.no_loans());
        quote!(#(#keeps)* (#value, #pullback, __ad::kind(), #loans))
    }
}
