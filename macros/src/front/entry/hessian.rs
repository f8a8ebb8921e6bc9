//! The entry points of second order.

use super::jacobian::{Output, Wrapper, shadow};
use super::{Entries, bundle, stubs};
use crate::names::{Variant, derived, local};
use crate::signature::{Activity, Order, Param, Signature, seed};
use proc_macro2::TokenStream;
use quote::quote;

const HESSIANS: [Wrapper; 3] = [
    Wrapper { name: "hessian", doc: "The Hessian", job: "Rows", output: Output::Dense },
    Wrapper {
        name: "sparse_hessian",
        doc: "The Hessian, at the entries of a pattern",
        job: "Symmetric",
        output: Output::Sparse,
    },
    Wrapper {
        name: "hessian_pattern",
        doc: "The entries of the Hessian that may be nonzero, along the branches that this call takes",
        job: "Detect",
        output: Output::Pattern,
    },
];

fn dot(param: &Param) -> proc_macro2::Ident {
    derived("ad_dot", &param.local)
}

fn twin(param: &Param) -> proc_macro2::Ident {
    derived("ad_twin", &param.local)
}

impl Entries<'_> {
    pub(super) fn hessians(&self) -> TokenStream {
        if self.signature.order == Order::First {
            return stubs(self.signature, "SecondOrder", &[("hessian", 0), ("hvp", 1)]);
        }
        let wrappers = HESSIANS.iter().map(|wrapper| self.wrapper(wrapper, "__by_products", self.returns_float()));
        let (products, sweeping) = (self.products(), self.by_products());
        quote!(#products #sweeping #(#wrappers)*)
    }

    /// Differentiates the result's tangent, and binds the value. An argument's shadow gets the product
    /// of the Hessian with the tangents, and its twin gets the gradient.
    fn second_sweep(&self, dots: impl Fn(&Param) -> TokenStream, guard: &TokenStream) -> TokenStream {
        let each = |slot: &dyn Fn(&Param) -> TokenStream| -> Vec<TokenStream> {
            let params = self.signature.params.iter();
            params
                .map(|param| if param.activity == Activity::Const { quote!(__ad::Slot::Absent) } else { slot(param) })
                .collect()
        };
        let lend = |held| quote!(__ad::jacobian::slots(&mut #held).only());
        let (dots, shadows, twins) =
            (each(&dots), each(&|param| lend(shadow(param))), each(&|param| lend(twin(param))));
        let seeds = quote!(__ad::Slot::Exact(&mut __ad::UnitSeed::ad_one()), #guard);
        let rest = quote!(#(__ad::Batch([#dots]),)* __ad::Space::ad_zero(), #(#shadows,)* #(#twins,)* #seeds);
        let (value, call) = (local("ad_value"), self.call(Variant::SecondJoint, |_| quote!(__ad::Yes), &rest));
        quote!(let (#value, ..) = #call;)
    }

    fn products(&self) -> TokenStream {
        let (result, gradient, inputs) = (&self.signature.result, self.gradient_type(), self.plain_inputs());
        let (direction, value) = (self.extra_input("direction"), local("ad_value"));
        let held = |param: &Param| (param.ty.is_ref().then(|| quote!(&)), self.shadow(param));
        let direction_type =
            bundle(self.actives.iter().map(|param| held(param)).map(|(borrow, ty)| quote!(#borrow #ty)));
        let each = |name: fn(&Param) -> proc_macro2::Ident, suffix: TokenStream| {
            bundle(self.actives.iter().map(|param| name(param)).map(|name| quote!(#name #suffix)))
        };
        let setup = self.actives.iter().map(|param| {
            let (borrowed, name, dot, shadow, twin) =
                (Self::borrowed(param), param.name.to_string(), dot(param), shadow(param), twin(param));
            let borrow = (!param.ty.is_ref()).then(|| quote!(&));
            quote! {
                __ad::check_shape(#name, #borrowed, __ad::Some(#borrow #dot));
                let #dot = __ad::tangent_slot(#borrowed, __ad::Some(#borrow #dot));
                let mut #shadow = __ad::Batch([__ad::Differentiable::zero_tangent(#borrowed)]);
                let mut #twin = __ad::Batch([__ad::Differentiable::zero_tangent(#borrowed)]);
            }
        });
        let sweep =
            self.second_sweep(|param| quote::ToTokens::into_token_stream(dot(param)), &quote!(__ad::Guard::ZERO));
        let (dots, products, gradients) =
            (each(dot, quote!()), each(shadow, quote!(.only())), each(twin, quote!(.only())));
        let (generics, values) =
            (Signature::names_of(&self.signature.generics), self.signature.params.iter().map(|param| &param.local));
        let inputs = quote!(#inputs #direction: #direction_type);
        let all = self.function(
            "The value, the gradient, and the product of the Hessian with the last argument.",
            "value_grad_and_hvp",
            (&[], self.returns_float()),
            &inputs,
            &quote!((#result, #gradient, #gradient)),
            &quote!(let #dots = #direction; #(#setup)* #sweep (#value, #gradients, #products)),
        );
        let product = self.function(
            "The product of the Hessian with the last argument.",
            "hvp",
            (&[], self.returns_float()),
            &inputs,
            &gradient,
            &quote!(Self::value_grad_and_hvp::<#(#generics),*>(#(#values,)* #direction).2),
        );
        quote!(#all #product)
    }

    /// The sweeps of `reverse`, for the tangent along the input at the position `ad_input`. Binds the value.
    pub(super) fn checked_sweeps(&self) -> TokenStream {
        let ([input, value, back], seed, gone) = (["ad_input", "ad_value", "ad_back"].map(local), seed(), self.gone());
        let (mut setup, mut dots, mut twins) = (Vec::new(), Vec::new(), Vec::new());
        for param in &self.signature.params {
            let (borrowed, dot, twin, slot) =
                (Self::borrowed(param), dot(param), twin(param), derived("ad_slot", &param.local));
            let (is_active, absent) = (param.activity != Activity::Const, quote!(__ad::Slot::Absent));
            setup.extend(is_active.then(|| quote!(let mut #dot = __ad::check::along(#borrowed, &mut #input);)));
            dots.push(if is_active {
                quote!(__ad::jacobian::slots(&mut #dot))
            } else {
                quote!(__ad::Batch([#absent]))
            });
            let is_buffer = is_active && param.ty.is_mut_ref();
            setup.extend(is_buffer.then(|| quote!(let (#slot, mut #twin) = __ad::check::moved_out(#slot);)));
            twins.push(if is_buffer { quote!(__ad::Slot::Growable(&mut #twin)) } else { absent });
        }
        let (call, slots) = (self.call(Variant::Second, Self::live, &quote!(#(#dots),*)), self.slots());
        quote! {
            #(#setup)*
            let ((#value, ..), #back, ..) = #call;
            let #seed = __ad::Slot::Exact(__ad::Space::ad_core_mut(&mut #seed));
            #back(__ad::Space::ad_zero(), #gone, #slots, #(#twins,)* #seed, __ad::Guard::ZERO);
        }
    }

    fn by_products(&self) -> TokenStream {
        let [current, value] = ["ad_sweep", "ad_value"].map(local);
        let setup = self.actives.iter().map(|param| {
            let (saved, dot, twin) = (derived("ad_saved", &param.local), dot(param), twin(param));
            let method = if self.is_input(param) { quote!(seed) } else { quote!(zero) };
            quote! {
                let (mut #dot, mut #twin) = (__ad::jacobian::tangents(#saved), __ad::jacobian::tangents(#saved));
                #current.#method(#saved, &mut #dot);
            }
        });
        let (zeros, products) =
            (self.on_entry(|_| Some("zero")), self.on_entry(|param| self.is_input(param).then_some("collect")));
        let dots = |param: &Param| {
            let dot = dot(param);
            quote!(__ad::jacobian::slots(&mut #dot).only())
        };
        let sweep = self.second_sweep(dots, &quote!(#current.guard()));
        self.sweeping(
            "__by_products",
            &quote!(1),
            self.returns_float(),
            &quote!(#(#setup)* #zeros #sweep #products #value),
        )
    }
}
