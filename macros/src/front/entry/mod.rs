//! The entry points that users call: `grad`, `vjp`, `forward` and their kin.

mod batch;
mod hessian;
mod jacobian;

use crate::ir::Ty;
use crate::names::{Variant, at, derived, local, mentions};
use crate::signature::types::NameLifetimes;
use crate::signature::{Activity, Order, Param, Signature, seed};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Type;

struct Entries<'a> {
    signature: &'a Signature,
    companion: &'a Ident,
    /// The arguments that are not Const.
    actives: Vec<&'a Param>,
}

/// If a function can have no entry points, the runtime's trait whose message says why.
pub fn obstacle(signature: &Signature) -> Option<&'static str> {
    if !signature.has_active() {
        Some("HasActiveArgument")
    } else if signature.params.iter().any(|param| param.is_closure() || mentions(&param.written, "impl")) {
        Some("TakesNamedTypes")
    } else {
        ["impl", "&", "'"].iter().any(|word| mentions(&signature.result, word)).then_some("ReturnsOwnedValue")
    }
}

/// Hidden entry points whose calls fail with the message of the trait `unmet`. Each has so many extra parameters.
fn stubs(signature: &Signature, unmet: &str, entries: &[(&str, usize)]) -> TokenStream {
    let (private, unmet) = (&signature.private, format_ident!("{unmet}"));
    let stubs = entries.iter().map(|(name, extra)| {
        let (name, inputs) = (format_ident!("{name}"), vec![quote!(_: impl Sized); signature.params.len() + extra]);
        quote!(#[doc(hidden)] pub fn #name<G>(#(#inputs),*) -> G where for<'__a> #private::No: #private::#unmet { #private::never() })
    });
    stubs.collect()
}

const GRADIENTS: [(&str, usize); 3] = [("grad", 0), ("value_and_grad", 0), ("grad_into", 1)];

pub fn entry_points(signature: &Signature, companion: &Ident) -> TokenStream {
    if let Some(unmet) = obstacle(signature) {
        let others = [("vjp", 0), ("reverse", 1), ("forward", 0), ("jacobian", 0), ("hessian", 0)];
        return stubs(signature, unmet, &[&GRADIENTS[..], &others].concat());
    }
    let actives = signature.params.iter().filter(|param| param.activity != Activity::Const).collect();
    let entries = Entries { signature, companion, actives };
    let may_be_float = matches!(signature.result_ty, Ty::Float(_) | Ty::Named);
    let gradients = if may_be_float { entries.gradients() } else { stubs(signature, "UnitSeed", &GRADIENTS) };
    let vjp = entries.actives.iter().all(|param| !param.ty.is_mut_ref()).then(|| entries.vjp());
    let (reverse, forward) = (entries.reverse(false), entries.forward());
    let checked = (signature.order == Order::Second).then(|| entries.reverse(true));
    // A closure cannot be generic over the width.
    let (batch, jacobians) = ((!signature.captures).then(|| entries.forward_batch()), entries.jacobians());
    let hessians = if may_be_float { entries.hessians() } else { stubs(signature, "UnitSeed", &[("hessian", 0)]) };
    quote!(#gradients #vjp #reverse #forward #batch #jacobians #hessians #checked)
}

/// Nothing for none, the item itself for one, and else a tuple.
fn bundle(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let items: Vec<_> = items.into_iter().collect();
    if items.len() == 1 { quote!(#(#items)*) } else { quote!((#(#items),*)) }
}

impl Entries<'_> {
    /// The type whose tangent an argument has.
    fn subject(param: &Param) -> &Type {
        param.referent().unwrap_or(&param.written)
    }

    fn tangent(&self, ty: &Type) -> TokenStream {
        self.signature.tangent_of(ty)
    }

    /// The type in which a user holds an argument's shadow.
    fn shadow(&self, param: &Param) -> TokenStream {
        match Self::subject(param) {
            Type::Slice(slice) => {
                let element = self.tangent(&slice.elem);
                quote!([#element])
            }
            other => self.tangent(other),
        }
    }

    fn gradient_type(&self) -> TokenStream {
        bundle(self.actives.iter().map(|param| self.tangent(Self::subject(param))))
    }

    /// A reference to an argument's value.
    fn borrowed(param: &Param) -> TokenStream {
        let own = &param.local;
        if param.ty.is_ref() { quote!(&*#own) } else { quote!(&#own) }
    }

    /// Calls a variant. `live` gives the flag of an argument that is not Const.
    fn call(&self, variant: Variant, live: impl Fn(usize) -> TokenStream, rest: &TokenStream) -> TokenStream {
        let name = variant.of_function(self.signature.params.len(), at(self.companion.span()));
        self.call_named(&name, None, live, rest)
    }

    fn forward_call(
        &self,
        width: &TokenStream,
        live: impl Fn(usize) -> TokenStream,
        slots: &TokenStream,
    ) -> TokenStream {
        let name = Variant::Forward.of_function(self.signature.params.len(), at(self.companion.span()));
        let is_fixed = self.signature.captures && width.to_string() != "1";
        self.call_named(&if is_fixed { format_ident!("__wide") } else { name }, Some(width), live, slots)
    }

    fn call_named(
        &self,
        name: &Ident,
        width: Option<&TokenStream>,
        live: impl Fn(usize) -> TokenStream,
        rest: &TokenStream,
    ) -> TokenStream {
        let (companion, params, turbofish) = (self.companion, &self.signature.params, self.signature.turbofish(width));
        let usages = params.iter().enumerate().map(|(position, param)| {
            let live = if param.activity == Activity::Const { quote!(__ad::No) } else { live(position) };
            quote!(&__ad::Arg(__ad::No, __ad::Yes, #live, __ad::No))
        });
        let values = params.iter().map(|param| &param.local);
        quote!((#companion {}).#name #turbofish(#(#values,)* #(#usages,)* #rest))
    }

    /// What a pullback takes in place of the arguments, none of which is handed to it again.
    fn gone(&self) -> TokenStream {
        let gone = self.signature.params.iter().map(|_| quote!(__ad::gone()));
        quote!((#(#gone,)*))
    }

    /// A slot for each argument: its variable, or none for a Const.
    fn each_slot(&self) -> Vec<TokenStream> {
        let slots = self.signature.params.iter().map(|param| {
            let slot = derived("ad_slot", &param.local);
            if param.activity == Activity::Const { quote!(__ad::Slot::Absent) } else { quote!(#slot) }
        });
        slots.collect()
    }

    fn slots(&self) -> TokenStream {
        let slots = self.each_slot();
        quote!(#(#slots),*)
    }

    fn function(
        &self,
        doc: &str,
        name: &str,
        generics: (&[TokenStream], TokenStream),
        inputs: &TokenStream,
        output: &TokenStream,
        body: &TokenStream,
    ) -> TokenStream {
        let (private, name) = (&self.signature.private, format_ident!("{name}"));
        let mut own = self.signature.variant_generics(Variant::Split, false);
        for extra in generics.0 {
            let param: syn::GenericParam = syn::parse_quote!(#extra);
            own.params
                .insert(if matches!(param, syn::GenericParam::Lifetime(_)) { 0 } else { own.params.len() }, param);
        }
        let (predicates, extra) = (own.where_clause.iter().flat_map(|clause| &clause.predicates), generics.1);
        // A type without a derivative is reported by its proof, so the body may assume that it has one.
        let assumed = self.signature.proofs.iter().filter(|ty| !mentions(ty, "'"));
        let extra = quote!(#(for<'__a> #assumed: #private::Differentiable,)* #extra);
        quote! {
            #[doc = #doc]
            #[inline]
            #[track_caller]
            pub fn #name #own (#inputs) -> #output where #(#predicates,)* #extra {
                use #private as __ad;
                #body
            }
        }
    }

    /// A parameter that follows the function's own, under a name that reads well in rustdoc and editors.
    fn extra_input(&self, name: &str) -> Ident {
        let is_taken = self.signature.params.iter().any(|param| param.local == name);
        if is_taken { local(&format!("ad_{name}")) } else { local(name) }
    }

    fn plain_inputs(&self) -> TokenStream {
        let (names, types): (Vec<_>, Vec<_>) =
            self.signature.params.iter().map(|param| (&param.local, &param.written)).unzip();
        quote!(#(#names: #types,)*)
    }

    /// The bound of the entry points that need a float result.
    fn returns_float(&self) -> TokenStream {
        let (private, seed_type) = (&self.signature.private, self.signature.result_region());
        quote!(for<'__a> #seed_type: #private::UnitSeed,)
    }

    fn gradients(&self) -> TokenStream {
        let (result, inputs, gradient) = (&self.signature.result, self.plain_inputs(), self.gradient_type());
        let (value, out, bound) = (local("ad_value"), self.extra_input("out"), || (&[][..], self.returns_float()));
        let shadows: Vec<_> = self.actives.iter().map(|param| derived("d", &param.local)).collect();
        let (values, slots) = (self.signature.params.iter().map(|param| &param.local), self.slots());
        let call = self.call(Variant::Joint, |_| quote!(__ad::Yes), &quote!(__ad::UnitSeed::ad_one(), #slots));
        let (mut zeros, mut checks, mut lends) = (TokenStream::new(), TokenStream::new(), TokenStream::new());
        for (param, shadow) in self.actives.iter().zip(&shadows) {
            let (borrowed, name, slot, held) =
                (Self::borrowed(param), param.name.to_string(), derived("ad_slot", &param.local), self.shadow(param));
            zeros.extend(quote!(let mut #shadow = __ad::Differentiable::zero_tangent(#borrowed);));
            checks.extend(quote!(__ad::check_shape(#name, #borrowed, __ad::Some(&*#shadow));));
            lends.extend(quote!(let #slot = __ad::shadow_slot::<_, #held>(#borrowed, __ad::Some(&mut #shadow));));
        }
        let clears = self.actives.iter().zip(&shadows).map(|(param, shadow)| {
            let borrowed = Self::borrowed(param);
            quote!(__ad::zero_out(#borrowed, #shadow);)
        });
        let (shadows, out_type) = (
            bundle(shadows.iter().map(|shadow| quote!(#shadow))),
            bundle(self.actives.iter().map(|param| self.shadow(param)).map(|ty| quote!(&mut #ty))),
        );
        let pattern =
            bundle(self.actives.iter().map(|param| derived("d", &param.local)).map(|shadow| quote!(mut #shadow)));
        let generics = Signature::names_of(&self.signature.generics);
        let functions = [
            self.function(
                "The gradient.",
                "grad",
                bound(),
                &inputs,
                &gradient,
                &quote!(Self::value_and_grad::<#(#generics),*>(#(#values),*).1),
            ),
            self.function(
                "The value and the gradient.",
                "value_and_grad",
                bound(),
                &inputs,
                &quote!((#result, #gradient)),
                &quote!(#zeros #lends let #value = #call; (#value, #shadows)),
            ),
            self.function(
                "Overwrites the last argument with the gradient, and returns the value.",
                "grad_into",
                bound(),
                &quote!(#inputs #out: #out_type),
                &quote!(#result),
                &quote!(let #pattern = #out; #checks #(#clears)* #lends #call),
            ),
        ];
        quote!(#(#functions)*)
    }

    fn vjp(&self) -> TokenStream {
        let (result, gradient, seed) = (&self.signature.result, self.gradient_type(), seed());
        let [value, back, shape] = ["ad_value", "ad_back", "ad_shape"].map(local);
        let shadows: Vec<_> = self.actives.iter().map(|param| derived("d", &param.local)).collect();
        let borrowed = self.actives.iter().map(|param| Self::borrowed(param));
        let slots = self.signature.params.iter().map(|param| {
            let shadow = derived("d", &param.local);
            if param.activity == Activity::Const {
                quote!(__ad::Slot::Absent)
            } else {
                quote!(__ad::lend(__ad::Space::ad_core_mut(&mut #shadow)))
            }
        });
        let (call, gone) = (self.call(Variant::Split, |_| quote!(__ad::Yes), &quote!()), self.gone());
        let (seed_type, generics, returned) = (
            self.tangent(result),
            Signature::names_of(&self.signature.generics),
            bundle(shadows.iter().map(|shadow| quote!(#shadow))),
        );
        let body = quote! {
            #(let mut #shadows = __ad::Differentiable::zero_tangent(#borrowed);)*
            let (#value, #back, ..) = #call;
            let #shape = __ad::shape(&#value);
            (#value, move |mut #seed: #seed_type| {
                #shape.check_seed(&mut #seed);
                #back(__ad::unbox(#seed), #gone, #(#slots),*);
                #returned
            })
        };
        let output = quote!((#result, impl FnOnce(#seed_type) -> #gradient + use<#(#generics),*>));
        self.function(
            "The value, and a function from a seed to the gradient.",
            "vjp",
            (&[], quote!()),
            &self.plain_inputs(),
            &output,
            &body,
        )
    }

    /// The wrapped arguments of `reverse` or `forward`: their generics, their declarations, and the code that unwraps them.
    fn wrapped(&self, forward: bool) -> (Vec<TokenStream>, TokenStream, TokenStream) {
        let private = &self.signature.private;
        let (mut generics, mut inputs, mut unwrap, mut lends) =
            (vec![quote!('__w)], TokenStream::new(), TokenStream::new(), TokenStream::new());
        for (position, param) in self.signature.params.iter().enumerate() {
            let (own, written, wrapper, shadow) =
                (&param.local, &param.written, format_ident!("__W{position}"), derived("d", &param.local));
            if param.activity == Activity::Const {
                inputs.extend(quote!(#own: #private::Const<#written>,));
                unwrap.extend(quote!(let #own = #own.0;));
                continue;
            }
            let (held, name, slot, borrowed) =
                (self.shadow(param), param.name.to_string(), derived("ad_slot", own), Self::borrowed(param));
            let mut subject = Self::subject(param).clone();
            syn::visit_mut::VisitMut::visit_type_mut(&mut NameLifetimes(&syn::parse_quote!('__w)), &mut subject);
            let (bound, split, check, lend) = match (&param.ty, forward) {
                (Ty::Ref { mutable: true, .. }, _) => (
                    quote!(LentRef<'__w, #subject, #held>),
                    quote!((#own, #shadow)),
                    quote!(__ad::Some(&*#shadow)),
                    quote!(shadow_slot(#borrowed, __ad::Some(&mut *#shadow))),
                ),
                (Ty::Ref { .. }, true) => (
                    quote!(ForwardRef<'__w, #subject, #held>),
                    quote!((#own, #shadow)),
                    quote!(#shadow),
                    quote!(tangent_slot(#borrowed, #shadow)),
                ),
                (Ty::Ref { .. }, false) => (
                    quote!(ReverseRef<'__w, #subject, #held>),
                    quote!((#own, #shadow)),
                    quote!(#shadow.as_deref()),
                    quote!(shadow_slot(#borrowed, #shadow)),
                ),
                (_, true) => (
                    quote!(ForwardValue<#subject, #held>),
                    quote!((#own, #shadow)),
                    quote!(#shadow.as_ref()),
                    quote!(tangent_slot(#borrowed, #shadow.as_ref())),
                ),
                (_, false) => {
                    lends.extend(quote!(let mut #shadow = __ad::Differentiable::zero_tangent(#borrowed);));
                    let lent = quote!(<#wrapper::Live as __ad::Flag>::ON.then_some(&mut #shadow));
                    (
                        quote!(ReverseValue<#subject>),
                        quote!(#own),
                        quote!(__ad::None::<&#held>),
                        quote!(shadow_slot(#borrowed, #lent)),
                    )
                }
            };
            generics.push(quote!(#wrapper: #private::#bound));
            inputs.extend(quote!(#own: #wrapper,));
            unwrap.extend(quote!(let #split = #own.ad_split(); __ad::check_shape(#name, #borrowed, #check);));
            lends.extend(quote!(let #slot = __ad::#lend;));
        }
        (generics, inputs, quote!(#unwrap #lends))
    }

    fn live(position: usize) -> TokenStream {
        let wrapper = format_ident!("__W{position}");
        quote!(<#wrapper::Live as ::core::default::Default>::default())
    }

    /// The bounds that the references in wrapped arguments need.
    fn outlives(&self) -> TokenStream {
        self.signature.generics.type_params().map(|param| &param.ident).map(|name| quote!(#name: '__w,)).collect()
    }

    /// With `of_tangent`, the hidden form for `check!`, which seeds the tangent along one input.
    fn reverse(&self, of_tangent: bool) -> TokenStream {
        let (generics, inputs, unwrap) = self.wrapped(false);
        let (result, seed, slots) = (&self.signature.result, seed(), self.slots());
        let [value, back] = ["ad_value", "ad_back"].map(local);
        let by_value: Vec<_> = self.actives.iter().filter(|param| !param.ty.is_ref()).collect();
        let gradients = bundle(by_value.iter().map(|param| derived("d", &param.local)).map(|shadow| quote!(#shadow)));
        let (gradient_type, seed_type) =
            (bundle(by_value.iter().map(|param| self.tangent(&param.written))), self.tangent(result));
        // A buffer that is replaced leaves its shadow without the zeros of its old shape.
        let reshaped: Vec<_> = self
            .actives
            .iter()
            .filter(|param| param.ty.is_mut_ref() && !matches!(Self::subject(param), Type::Slice(_)))
            .collect();
        let (buffers, shadows, shapes): (Vec<_>, Vec<_>, Vec<_>) = reshaped
            .iter()
            .map(|param| (&param.local, derived("d", &param.local), derived("ad_shape", &param.local)))
            .collect();
        let sweeps = if of_tangent {
            self.checked_sweeps()
        } else if matches!(self.signature.result_ty, Ty::Float(_)) {
            let call = self.call(Variant::Joint, Self::live, &quote!(#seed, #slots));
            quote!(let #value = #call;)
        } else {
            let (call, gone) = (self.call(Variant::Split, Self::live, &quote!()), self.gone());
            quote!(let (#value, #back, ..) = #call; __ad::shape(&#value).check_seed(&mut #seed); #back(__ad::unbox(#seed), #gone, #slots);)
        };
        let given = self.extra_input("seed");
        let body = quote! {
            let mut #seed = #given;
            #unwrap
            #(let #shapes = __ad::shape(&*#buffers);)*
            #sweeps
            #(*#shadows = #shapes.pad(__ad::take(__ad::Space::ad_core_mut(#shadows)));)*
            (#value, #gradients)
        };
        let doc = "Adds the gradient, times the seed, to each shadow. Returns the value, and the gradients of the by-value arguments.\n\n\
                   Each argument is wrapped: `Active(v)`, `Duplicated(&v, &mut shadow)` or `Const(v)`.";
        let (input, output) = (local("ad_input"), quote!((#result, #gradient_type)));
        let (name, extra) =
            if of_tangent { ("__checked_second", Some(quote!(mut #input: isize))) } else { ("reverse", None) };
        let (inputs, hidden) = (quote!(#inputs #given: #seed_type, #extra), of_tangent.then(|| quote!(#[doc(hidden)])));
        let function = self.function(doc, name, (&generics, self.outlives()), &inputs, &output, &body);
        quote!(#hidden #function)
    }

    fn forward(&self) -> TokenStream {
        let (generics, inputs, unwrap) = self.wrapped(true);
        let (result, [value, tangent]) = (&self.signature.result, ["ad_value", "ad_tangent"].map(local));
        let (slots, tangent_type) = (self.each_slot(), self.tangent(result));
        let call = self.forward_call(&quote!(1), Self::live, &quote!(#(__ad::Batch([#slots])),*));
        let (buffers, shadows): (Vec<_>, Vec<_>) = self
            .actives
            .iter()
            .filter(|param| param.ty.is_mut_ref())
            .map(|param| (&param.local, derived("d", &param.local)))
            .unzip();
        let body = quote! {
            #unwrap
            let (#value, #tangent, _) = #call;
            #(__ad::refit(&*#buffers, #shadows);)*
            let #tangent = __ad::publish(&#value, #tangent.only());
            (#value, #tangent)
        };
        self.function(
            "The value, and its derivative along the given tangents.\n\n\
             Each argument is wrapped: `Duplicated(v, tangent)` or `Const(v)`.",
            "forward",
            (&generics, self.outlives()),
            &inputs,
            &quote!((#result, #tangent_type)),
            &body,
        )
    }
}
