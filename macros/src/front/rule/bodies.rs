//! The variants that call a rule. They restore the zeros that shadows leave out, since user code sees them.

use super::{Mode, Rule};
use crate::front::variants::Compiled;
use crate::names::{Variant, at, derived, local, width};
use crate::signature::types::without_lifetimes;
use crate::signature::{Activity, Param, bare, seed};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;

fn is_slice(param: &Param) -> bool {
    matches!(param.referent().map(bare), Some(Type::Slice(_)))
}

fn slot(param: &Param) -> Ident {
    derived("d", &param.local)
}

/// Whether the argument is active in this instance.
fn is_live(param: &Param) -> TokenStream {
    let usage = derived("use", &param.local);
    quote!(__ad::on(__ad::live(#usage)))
}

/// The shape of a reference argument as it is now.
fn outline(param: &Param) -> TokenStream {
    let own = &param.local;
    if is_slice(param) { quote!(__ad::slice_shape(&*#own)) } else { quote!(__ad::shape(&*#own)) }
}

impl Rule {
    /// Sets the bodies of this rule's mode. `callee` is the path of the user's function.
    pub fn replace(&self, compiled: &mut Compiled, callee: &TokenStream) {
        let (turbofish, params) = (&self.turbofish, &self.signature.params);
        let callee = quote!(#callee #turbofish);
        if self.mode == Mode::Forward {
            compiled.bodies[Variant::Forward as usize] = Some(self.forward(&callee));
            return;
        }
        let can_reread = |&position: &usize| self.signature.reread_type(&params[position]).is_some();
        compiled.reread = self.keep.iter().copied().filter(can_reread).collect();
        let (value, loans) = (local("ad_value"), self.signature.no_loans());
        let (forward, reverse) = self.sweeps(&callee, compiled, false);
        let pullback = self.signature.pullback(&compiled.reread, &reverse);
        compiled.bodies[Variant::Split as usize] = Some(quote!(#forward (#value, #pullback, __ad::kind(), #loans)));
        let (forward, reverse) = self.sweeps(&callee, compiled, true);
        compiled.bodies[Variant::Joint as usize] = Some(quote!(#forward { #reverse } #value));
    }

    /// An argument as the rule takes it.
    fn argument(&self, param: &Param) -> TokenStream {
        let (own, slot, is_live) = (&param.local, slot(param), is_live(param));
        match self.mode {
            _ if param.ty.is_mut_ref() => quote!(&mut *#own),
            _ if !param.is_closure() => quote!(#own),
            Mode::Reverse => quote!(__ad::ReverseFn::ad_new(&#own, #is_live)),
            Mode::Forward => {
                let [input, captures, tangent] = ["ad_input", "ad_captures", "ad_tangent"].map(local);
                let call = quote!(#own(#input, __ad::first_lane(#captures), __ad::first_lane(#tangent)));
                let read = (param.activity != Activity::Const).then(|| quote!(#slot.read().filter(|_| #is_live)));
                let read = read.unwrap_or(quote!(__ad::None));
                quote!(__ad::ForwardFn::ad_new(&|#input, #captures, #tangent| __ad::first_tangent(#call), #read))
            }
        }
    }

    /// An frule runs once for each tangent: on copies of its arguments, and last on the arguments themselves.
    fn forward(&self, callee: &TokenStream) -> TokenStream {
        let (params, slots, width) = (&self.signature.params, self.signature.slots(), width());
        let [lane, value, tangent, tangents] = ["ad_lane", "ad_value", "ad_tangent", "ad_tangents"].map(local);
        let copies = params.iter().filter(|param| !param.is_closure()).map(|param| {
            let own = &param.local;
            match param.referent() {
                None => quote!(let #own = (&__ad::Repeated::<_, #width>(&#own)).ad_copy_for_lane();),
                Some(referent) if param.ty.is_mut_ref() => quote! {
                    let mut #own = (&__ad::Repeated::<_, #width>(&*#own)).ad_copy_for_lane();
                    let #own: &mut #referent = &mut #own;
                },
                Some(_) => TokenStream::new(),
            }
        });
        let (call, region, loans) =
            (self.call_frule(callee), self.signature.result_region(), self.signature.no_loans());
        quote! {
            let (#(mut #slots,)*) = (#(#slots,)*);
            let mut #tangents = __ad::batch::zero::<#region, #width>(__ad::kind());
            for #lane in 1..#width {
                #(#copies)*
                #(let #slots = #slots.take(#lane);)*
                #tangents.0[#lane] = { #call }.1;
            }
            #(let #slots = #slots.take(0);)*
            let (#value, #tangent) = { #call };
            #tangents.0[0] = #tangent;
            (#value, #tangents, #loans)
        }
    }

    /// The value and one tangent.
    fn call_frule(&self, callee: &TokenStream) -> TokenStream {
        let (span, mut setup, mut arguments) = (at(self.span), TokenStream::new(), Vec::new());
        for param in &self.signature.params {
            arguments.push(self.argument(param));
            if param.activity == Activity::Const || param.is_closure() {
                continue;
            }
            let (own, slot, is_live, shape) = (&param.local, slot(param), is_live(param), outline(param));
            let read = quote!(#slot.read().filter(|_| #is_live));
            let (held, passed) = match param.activity {
                _ if param.ty.is_mut_ref() => (quote!(#shape.open(#slot)), quote!(#slot.get())),
                Activity::Active => (quote!(__ad::full_tangent(&#own, #read)), quote!(#slot)),
                _ if is_slice(param) => (quote!(__ad::full_slice(#own, #read)), quote!(#slot.as_deref())),
                _ => (quote!(#read.map(|#slot| __ad::full_tangent(#own, __ad::Some(#slot)))), quote!(#slot.as_ref())),
            };
            setup.extend(quote!(let mut #slot = #held;));
            arguments.push(passed);
        }
        let (value, tangent) = (local("ad_value"), Ident::new("ad_tangent", span));
        let shadow = self.signature.has_active().then(|| quote_spanned!(span=> __ad::shadow_of(&#value, #tangent)));
        let shadow = shadow.unwrap_or(quote!(__ad::Inert));
        quote_spanned! {span=>
            #setup
            let (#value, #tangent) = #callee(#(#arguments),*);
            let #tangent = #shadow;
            (#value, #tangent)
        }
    }

    /// The call of an rrule, and that of its pullback. If `is_joint`, references outlive both.
    fn sweeps(&self, callee: &TokenStream, compiled: &Compiled, is_joint: bool) -> (TokenStream, TokenStream) {
        let (params, span, seed) = (&self.signature.params, at(self.span), seed());
        let [value, back, shape] = ["ad_value", "ad_back", "ad_outline"].map(local);
        let [mut before, mut after, mut opened] = [const { Vec::<TokenStream>::new() }; 3];
        let mut handed = vec![quote!(#shape.pad(#seed))];
        for &position in &self.keep {
            let (param, own) = (&params[position], &params[position].local);
            let (kept, usage, again) = (derived("kept", own), derived("use", own), derived("ad_again", own));
            let (is_stable, again) = match param {
                _ if is_joint && !param.ty.is_mut_ref() => (quote!(true), quote!(__ad::Some(#own))),
                _ if compiled.reread.contains(&position) => (quote!(__ad::on(__ad::stable(#usage))), quote!(#again)),
                _ => (quote!(false), quote!(__ad::None)),
            };
            before.push(quote_spanned!(own.span()=> let #kept = __ad::keep_argument(&*#own, #is_stable);));
            handed.push(quote!(#kept.get(#again)));
        }
        for param in self.duplicated() {
            let (slot, is_live, outline, shape) =
                (slot(param), is_live(param), outline(param), derived("ad_shape", &param.local));
            if param.ty.is_mut_ref() {
                after.push(quote!(let #shape = #outline;));
                opened.push(quote!(let mut #slot = #shape.open(#slot);));
                handed.push(quote!(#slot.get()));
            } else {
                before.push(quote!(let #shape = #is_live.then(|| #outline);));
                opened.push(
                    quote!(let mut #slot = #shape.filter(|_| !#slot.is_absent()).map(|#shape| #shape.open(#slot));),
                );
                handed.push(quote!(#slot.as_mut().map(|#slot| #slot.get())));
            }
        }
        let gradients: Vec<_> =
            self.active().map(|param| Ident::new(&format!("ad_gradient_{}", param.local), span)).collect();
        let added = self.active().zip(&gradients).map(|(param, gradient)| {
            let (slot, tangent) = (slot(param), without_lifetimes(&param.written, &Default::default()));
            if param.is_closure() {
                quote_spanned!(span=> __ad::add_captures(#slot, #gradient);)
            } else {
                quote_spanned!(span=> __ad::add_gradient::<#tangent, _>(#slot, #gradient);)
            }
        });
        let arguments = params.iter().map(|param| self.argument(param));
        let forward = quote_spanned!(span=> #(#before)* let (#value, #back) = #callee(#(#arguments),*); #(#after)*);
        if !self.signature.has_active() {
            return (forward, TokenStream::new());
        }
        let reverse = quote_spanned!(span=> #(#opened)* let (#(#gradients),*) = #back(#(#handed),*); #(#added)*);
        (quote!(#forward let #shape = __ad::shape(&#value);), reverse)
    }
}
