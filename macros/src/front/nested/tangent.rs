//! The derivatives of `forward`, as a function of the arguments and then of a tangent for each.
//!
//! Its reverse mode is the second variant itself. Its forward mode takes a sweep for each output.

use super::Nested;
use crate::front::variants::Compiled;
use crate::names::{TANGENT_CALL, Variant, derived, local, width};
use crate::signature::{Activity, Param, Signature, seed};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::parse_quote;

fn direction(param: &Param) -> Ident {
    derived("ad_direction", &param.local)
}

impl Nested<'_> {
    pub(super) fn of_tangent(&self) -> TokenStream {
        let (params, private) = (&self.function.params, &self.function.private);
        let mut signature = self.returning(&self.function.tangent_of(&self.function.result));
        let types: Vec<_> = (0..params.len()).map(|position| format_ident!("__T{position}")).collect();
        for (param, ty) in params.iter().zip(&types) {
            // It has the shadow of its argument, and gets its own type below.
            let region = self.function.region(param);
            let mut own = Param { local: direction(param), ..param.clone() };
            if param.activity == Activity::Const {
                (own.written, own.ty) = (parse_quote!(()), crate::ir::Ty::unit());
            }
            signature.params.push(own);
            signature.generics.params.push(parse_quote!(#ty: #private::TangentValue<#region>));
        }
        // The pullback's type must not mention a tangent that borrows.
        signature.boxed = params.iter().any(|param| param.ty.is_ref() && param.activity != Activity::Const);
        let mut compiled = Compiled::default();
        compiled.bodies[Variant::Forward as usize] = Some(self.tangent_forward(&signature));
        compiled.bodies[Variant::Split as usize] = Some(self.tangent_split(&signature));
        let members =
            self.members(TANGENT_CALL, &signature, &compiled, false).into_iter().filter_map(|(head, body)| {
                let mut head: syn::Signature = syn::parse2(head).ok()?;
                for ((input, param), ty) in head.inputs.iter_mut().skip(params.len()).zip(params).zip(&types) {
                    let name = direction(param);
                    *input = parse_quote!(#name: #ty);
                }
                Some(quote!(#[doc(hidden)] #[inline] pub #head #body))
            });
        members.collect()
    }

    fn dots(&self) -> Vec<TokenStream> {
        self.function
            .params
            .iter()
            .map(direction)
            .map(|direction| quote!(__ad::Batch([#direction.ad_slot()])))
            .collect()
    }

    /// Binds the value, computed apart from the sweeps, so that it is what plain code gets, to the bit.
    fn value_and_tangent(&self) -> TokenStream {
        let (companion, copies, dots, [value, tangent]) =
            (self.companion, self.copies(), self.dots(), ["ad_value", "ad_tangent"].map(local));
        let (name, turbofish) =
            (Variant::Forward.of_function(copies.len(), companion.span()), self.function.turbofish(Some(&quote!(1))));
        let usages = self.function.params.iter().map(|param| match (param.activity, direction(param)) {
            (Activity::Const, _) => quote!(__ad::CONSTANT),
            (_, direction) => quote!(#direction.ad_argument()),
        });
        quote! {
            let (#value, #tangent, _) = (#companion {}).#name #turbofish(#(#copies,)* #(&#usages,)* #(#dots),*);
            let #tangent = __ad::publish(&#value, #tangent.only());
            let #value = (#value, #tangent);
        }
    }

    /// The pullback of the second variant.
    fn second_pullback(&self) -> TokenStream {
        let (companion, copies, usages, dots) = (self.companion, self.copies(), self.usages(), self.dots());
        let (name, turbofish) =
            (Variant::Second.of_function(copies.len(), companion.span()), self.function.turbofish(None));
        quote!((#companion {}).#name #turbofish(#(#copies,)* #(#usages,)* #(#dots),*).1)
    }

    /// A call of that pullback, with the seeds of the result and of its tangent.
    fn pull(&self, [seed, twin_seed]: [TokenStream; 2], slots: &[TokenStream]) -> TokenStream {
        let (back, gone) = (local("ad_back"), vec![quote!(__ad::gone()); self.function.params.len()]);
        let twin_seed = quote!(__ad::Slot::Exact(&mut __ad::unbox(#twin_seed)));
        quote!(#back(#seed, (#(#gone,)*), #(#slots,)* #twin_seed, __ad::Guard::ZERO);)
    }

    fn tangent_split(&self, signature: &Signature) -> TokenStream {
        let ([value, back], seed, loans) = (["ad_value", "ad_back"].map(local), seed(), signature.no_loans());
        let slots: Vec<_> = signature.slots().iter().map(|slot| quote!(#slot)).collect();
        let pullback = signature
            .pullback(&Default::default(), &self.pull([quote!(__ad::unbox(#seed.0)), quote!(#seed.1)], &slots));
        let (primal, second) = (self.value_and_tangent(), self.second_pullback());
        quote!(#primal let #back = #second; (#value, #pullback, __ad::kind(), #loans))
    }

    fn tangent_forward(&self, signature: &Signature) -> TokenStream {
        let [value, back, tangents, output, lane] =
            ["ad_value", "ad_back", "ad_tangents", "ad_output", "ad_lane"].map(local);
        let each = |prefix: &str| self.actives().map(|param| derived(prefix, &param.local)).collect::<Vec<_>>();
        let (products, slopes, moves, turns) =
            (each("ad_product"), each("ad_slope"), each("d"), each("d_ad_direction"));
        let slots = ["ad_product", "ad_slope"].into_iter().flat_map(|prefix| {
            self.function.params.iter().map(move |param| match (param.activity, derived(prefix, &param.local)) {
                (Activity::Const, _) => quote!(__ad::Slot::Absent),
                (_, shadow) => quote!(__ad::lend(__ad::Space::ad_core_mut(&mut #shadow))),
            })
        });
        let pull = self.pull(
            [quote!(__ad::Space::ad_zero()), quote!(__ad::unit_tangent(&#value.0, #output))],
            &slots.collect::<Vec<_>>(),
        );
        let (primal, second, loans, width) =
            (self.value_and_tangent(), self.second_pullback(), signature.no_loans(), width());
        let zeros: Vec<_> = self.actives().map(Self::zero).collect();
        quote! {
            #primal
            let mut #tangents = __ad::Batch::from_fn(|_| __ad::Differentiable::zero_tangent(&#value));
            for #output in 0..__ad::count_floats(&#value.0) {
                #(let (mut #products, mut #slopes) = (#zeros, #zeros);)*
                let #back = #second;
                #pull
                for #lane in 0..#width {
                    let first = #(__ad::inner(&#slopes, &#moves.0[#lane]))+*;
                    let second = #(__ad::inner(&#products, &#moves.0[#lane]) + __ad::inner(&#slopes, &#turns.0[#lane]))+*;
                    let (#value, #back): &mut (_, _) = &mut #tangents.0[#lane];
                    __ad::set_float(#value, #output, first);
                    __ad::set_float(#back, #output, second);
                }
            }
            (#value, #tangents, #loans)
        }
    }
}
