//! What a function's pullback takes.

use super::{Param, Signature, seed};
use crate::names::{derived, guard, local, result_twin};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeSet;

impl Signature {
    pub fn again_type(&self, position: usize, reread: &BTreeSet<usize>, with_tangent: bool) -> TokenStream {
        let (private, region) = (&self.private, self.region(&self.params[position]));
        match self.reread_type(&self.params[position]).filter(|_| reread.contains(&position)) {
            Some(referent) if with_tangent => quote!((#private::Option<&#referent>, #private::Option<&#region>)),
            Some(referent) => quote!(#private::Option<&#referent>),
            None => quote!(#private::Unread),
        }
    }

    pub fn slot_type(&self, param: &Param) -> TokenStream {
        let (private, region) = (&self.private, self.region(param));
        quote!(#private::Slot<'_, #region>)
    }

    pub fn slots(&self) -> Vec<Ident> {
        self.params.iter().map(|param| derived("d", &param.local)).collect()
    }

    /// The pullback, around the code of its reverse sweep.
    pub fn pullback(&self, reread: &BTreeSet<usize>, reverse: &TokenStream) -> TokenStream {
        let (seed, seed_type, slots) = (seed(), self.result_region(), self.slots());
        let slot_types = self.params.iter().map(|param| self.slot_type(param));
        let (twins, twin_types) = if self.has_twins { self.twin_inputs() } else { Default::default() };
        if self.in_operator && self.has_twins {
            let absent = (self.params.len() == 1).then(|| quote!(_,));
            let (own, rest) = twins.split_at(self.params.len());
            let (inputs, result, guard) = (quote!((#(#slots,)* #absent)), &rest[0], &rest[1]);
            let regions = self.params.iter().map(|param| self.region(param)).chain([quote!(__ad::Inert)]).take(2);
            let closure = quote!(move |#seed, #inputs, (#(#own,)* #absent #result), #guard| { #reverse });
            return quote!(__ad::ops::second_pullback::<#seed_type, #(#regions,)* _>(#closure));
        }
        if self.in_operator {
            let absent = (self.params.len() == 1).then(|| quote!(_: __ad::Slot<'_, __ad::Inert>));
            return quote!(__ad::ops::pullback(move |#seed: #seed_type, #(#slots: #slot_types,)* #absent| { #reverse }));
        }
        // Without this it would be called through a shim, which ignores `inline(always)`.
        let once = local("ad_once");
        let consume = (self.inlined && !self.boxed).then(|| quote!(::core::mem::drop(#once);));
        let again = self.params.iter().enumerate().map(|(position, param)| {
            let [value, tangent] = ["ad_again", "ad_again_ad_twin"].map(|prefix| derived(prefix, &param.local));
            let has_tangent = self.has_twins && reread.contains(&position) && self.reread_type(param).is_some();
            if has_tangent { quote!((#value, #tangent)) } else { quote!(#value) }
        });
        let again_types = (0..self.params.len()).map(|position| self.again_type(position, reread, self.has_twins));
        let closure = quote!(move |#seed: #seed_type, (#(#again,)*): (#(#again_types,)*), #(#slots: #slot_types,)* #(#twins: #twin_types),*| { #consume #reverse });
        match (self.boxed, self.inlined) {
            (true, _) => quote!(__ad::Box::new(#closure)),
            (false, true) => quote!({ let #once = __ad::Once; ::core::convert::identity(#[inline(always)] #closure) }),
            (false, false) => closure,
        }
    }

    /// The name and the type of each thing that the pullback takes after the arguments' slots.
    pub fn twin_inputs(&self) -> (Vec<Ident>, Vec<TokenStream>) {
        let (private, result) = (&self.private, self.result_region());
        let twins = self.params.iter().map(|param| (derived("d_ad_twin", &param.local), self.slot_type(param)));
        let rest = [(result_twin(), quote!(#private::Slot<'_, #result>)), (guard(), quote!(#private::Guard))];
        twins.chain(rest).unzip()
    }
}
