//! The derivatives of `value_and_grad`. The Hessian is symmetric, so each mode is one joint sweep.

use super::Nested;
use crate::front::rule::second::{keep, kept};
use crate::front::variants::Compiled;
use crate::names::{Variant, derived, local};
use crate::signature::{Activity, Param, Signature, seed};
use proc_macro2::TokenStream;
use quote::quote;

impl Nested<'_> {
    pub(super) fn of_gradient(&self) -> TokenStream {
        let tangents = self.actives().map(|param| self.function.tangent_of(param.referent().unwrap_or(&param.written)));
        let (signature, params) = (self.returning(&quote!((#(#tangents),*))), &self.function.params);
        let reread = (0..params.len()).filter(|&position| signature.reread_type(&params[position]).is_some());
        let mut compiled = Compiled { reread: reread.collect(), ..Compiled::default() };
        compiled.bodies[Variant::Forward as usize] = Some(self.gradient_forward());
        compiled.bodies[Variant::Split as usize] = Some(self.gradient_split(&signature, &compiled));
        let members = self.members("value_and_grad", &signature, &compiled, true);
        members.map(|(head, body)| quote!(#[doc(hidden)] #[inline] pub #head #body)).into_iter().collect()
    }

    /// Computed apart from the sweep, so that it is what plain code gets, to the bit.
    fn value_and_grad(&self) -> TokenStream {
        let (generics, copies) = (Signature::names_of(&self.function.generics), self.copies());
        quote!(Self::value_and_grad::<#(#generics),*>(#(#copies),*))
    }

    /// The sweep, with a tangent and a slot for each argument that is not Const.
    fn joint_sweep(
        &self,
        values: &[TokenStream],
        seed: &TokenStream,
        each: impl Fn(&Param) -> [TokenStream; 2],
    ) -> TokenStream {
        let (companion, params, absent) = (self.companion, &self.function.params, quote!(__ad::Slot::Absent));
        let pairs = params.iter().map(|param| {
            if param.activity == Activity::Const { [absent.clone(), absent.clone()] } else { each(param) }
        });
        let (dots, slots): (Vec<_>, Vec<_>) = pairs.map(<(_, _)>::from).unzip();
        let (name, turbofish) =
            (Variant::SecondJoint.of_function(params.len(), companion.span()), self.function.turbofish(None));
        let (usages, twins) = (self.usages(), vec![absent; params.len()]);
        let last = quote!(__ad::Slot::Exact(&mut __ad::UnitSeed::ad_one()), __ad::Guard::ZERO);
        quote!((#companion {}).#name #turbofish(#(#values,)* #(#usages,)* #(__ad::Batch([#dots]),)* #seed, #(#slots,)* #(#twins,)* #last))
    }

    fn gradient_forward(&self) -> TokenStream {
        let ([lane, tangent], slots, loans) =
            (["ad_lane", "ad_tangent"].map(local), self.function.slots(), self.function.no_loans());
        let product = |param: &Param| derived("ad_product", &param.local);
        let sweep = self.joint_sweep(&self.copies(), &quote!(__ad::Space::ad_zero()), |param| {
            let (slot, product) = (derived("d", &param.local), product(param));
            [quote!(#slot.take(#lane)), quote!(__ad::lend(__ad::Space::ad_core_mut(&mut #product)))]
        });
        let (products, zeros): (Vec<_>, Vec<_>) =
            self.actives().map(|param| (product(param), Self::zero(param))).unzip();
        let (value, each) =
            (self.value_and_grad(), quote!(#(let mut #products = #zeros;)* let #tangent = #sweep.1.only();));
        quote! {
            let (#(mut #slots,)*) = (#(#slots,)*);
            (#value, __ad::Batch::from_fn(|#lane| { #each (#tangent, (#(#products),*)) }), #loans)
        }
    }

    fn gradient_split(&self, signature: &Signature, compiled: &Compiled) -> TokenStream {
        let (mut keeps, mut values, seed) = (Vec::new(), Vec::new(), seed());
        for (position, param) in signature.params.iter().enumerate() {
            let (usage, again) = (derived("use", &param.local), derived("ad_again", &param.local));
            let is_reread = compiled.reread.contains(&position);
            keeps.push(keep(param, &if is_reread { quote!(__ad::on(__ad::stable(#usage))) } else { quote!(false) }));
            values.push(kept(param, &if is_reread { quote!(#again) } else { quote!(__ad::None) }));
        }
        let direction = |param: &Param| derived("ad_direction", &param.local);
        let sweep = self.joint_sweep(&values, &quote!(#seed), |param| {
            let (direction, slot) = (direction(param), derived("d", &param.local));
            [quote!(__ad::show(__ad::Some(__ad::Space::ad_core(&#direction)))), quote!(#slot)]
        });
        let directions = self.actives().map(direction);
        let pullback = signature.pullback(&compiled.reread, &quote!(let (#seed, (#(#directions),*)) = #seed; #sweep;));
        let (value, loans) = (self.value_and_grad(), signature.no_loans());
        quote!(#(#keeps)* (#value, #pullback, __ad::kind(), #loans))
    }
}
