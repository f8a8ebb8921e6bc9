//! `forward_batch`: several tangents beside one evaluation.

use super::Entries;
use crate::names::{derived, local, width};
use crate::signature::Activity;
use crate::signature::types::NameLifetimes;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;

impl Entries<'_> {
    pub(super) fn forward_batch(&self) -> TokenStream {
        let (private, width, result) = (&self.signature.private, width(), &self.signature.result);
        let mut generics = vec![quote!('__w), quote!(const #width: usize)];
        let (mut inputs, mut unwrap, mut refits, mut slots) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, param) in self.signature.params.iter().enumerate() {
            let (own, written, shadow) = (&param.local, &param.written, derived("d", &param.local));
            if param.activity == Activity::Const {
                inputs.push(quote!(#own: #private::Const<#written>));
                unwrap.push(quote!(let #own = #own.0;));
                slots.push(quote!(__ad::batch::absent::<_, #width>()));
                continue;
            }
            let (wrapper, held, name) = (format_ident!("__W{position}"), self.shadow(param), param.name.to_string());
            let (mut subject, borrowed, slot) =
                (Self::subject(param).clone(), Self::borrowed(param), derived("ad_slot", own));
            NameLifetimes(&syn::parse_quote!('__w)).visit_type_mut(&mut subject);
            let (bound, lend) = if param.ty.is_mut_ref() {
                refits.push(quote!(__ad::refit_each(#borrowed, #shadow);));
                (quote!(LentBatch<'__w, #subject, #held, #width>), quote!(lent_slots(#name, #borrowed, &mut #shadow)))
            } else if param.ty.is_ref() {
                (quote!(RefBatch<'__w, #subject, #held, #width>), quote!(tangent_slots(#name, #borrowed, #shadow)))
            } else {
                let tangents = quote!(#shadow.as_ref().map(<[_; #width]>::each_ref));
                (quote!(ValueBatch<#subject, #held, #width>), quote!(tangent_slots(#name, #borrowed, #tangents)))
            };
            generics.push(quote!(#wrapper: #private::#bound));
            inputs.push(quote!(#own: #wrapper));
            unwrap.push(quote!(let (#own, mut #shadow) = #own.ad_split(); let #slot = __ad::#lend;));
            slots.push(quote!(#slot));
        }
        let (call, tangent) =
            (self.forward_call(&quote!(#width), Self::live, &quote!(#(#slots),*)), self.tangent(result));
        let [value, tangents] = ["ad_value", "ad_tangents"].map(local);
        let body: TokenStream = quote! {
            #(#unwrap)*
            let (#value, #tangents, _) = #call;
            #(#refits)*
            let #tangents = __ad::publish_each(&#value, #tangents);
            (#value, #tangents)
        };
        self.function(
            "The value, and its derivative along each of several tangents, which come in an array for each argument.",
            "forward_batch",
            (&generics, self.outlives()),
            &quote!(#(#inputs),*),
            &quote!((#result, [#tangent; #width])),
            &body,
        )
    }
}
