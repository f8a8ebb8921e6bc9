//! Calls in each mode, and what their callees are told of the arguments.

use super::Emitter;
use super::frame::Stability;
use super::shadow::Marker;
use crate::analysis::ALWAYS;
use crate::ir::{Call, CallArg, Callee, Closure, Function, Ty};
use crate::names::{Variant, at, derived, local};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// What a call site knows about its arguments.
pub(super) struct Arguments {
    /// As the variant takes them.
    pub codes: Vec<TokenStream>,
    /// The `Arg` of each.
    pub uses: Vec<TokenStream>,
    /// Whether any is active by the declarations, and in this instance.
    pub declared: Marker,
    pub live: TokenStream,
    /// Whether the plain function can take them too.
    pub are_plain: bool,
}

impl Arguments {
    /// What selects an operator's impl. If there is none, rustc blames this and the first operand, so they share a span.
    pub fn selector(&self, call: &Call) -> TokenStream {
        let (declared, span) = (self.declared.code(), call.args.first().map_or(call.span, |arg| arg.span));
        quote_spanned!(at(span)=> { #declared })
    }
}

impl Emitter<'_> {
    pub(super) fn arguments(&mut self, call: &Call, variant: Variant) -> Arguments {
        let mut all = Arguments {
            codes: Vec::new(),
            uses: Vec::new(),
            declared: Marker::No,
            live: TokenStream::new(),
            are_plain: true,
        };
        let mut lives = Vec::new();
        for arg in &call.args {
            let marker = arg.shadow().filter(|_| arg.active).map_or(Marker::No, |place| self.marker(place));
            let mask = arg.shadow().map_or(0, |place| self.analysis.flow.mask(place.root));
            let mut live = marker.and(self.flag(mask));
            if arg.active {
                lives.push(live.clone());
            }
            let writable = match arg.shadow() {
                Some(place) if arg.written && self.checks && !place.floats => {
                    let kind = self.kind_at(place);
                    quote!(__ad::writable(#kind))
                }
                _ if arg.written || !self.checks => quote!(__ad::Yes),
                _ => quote!(__ad::No),
            };
            if arg.written && !arg.active {
                live = self.flag(mask);
            }
            let stable = match arg
                .place
                .as_ref()
                .filter(|_| arg.shared && variant == Variant::Split)
                .map(|place| self.stability(place, call.at))
            {
                Some(Stability::Always) => quote!(__ad::Yes),
                Some(Stability::IfHandedBack(param)) => self.hand_back(param, ALWAYS).unwrap_or(quote!(__ad::Yes)),
                _ => quote!(__ad::No),
            };
            let declared = if self.checks { marker.code() } else { quote!(__ad::No) };
            all.uses.push(quote_spanned!(at(arg.span)=> &__ad::Arg(#declared, #writable, #live, #stable)));
            all.declared = all.declared.or(marker);
            let is_closure = arg
                .place
                .as_ref()
                .is_some_and(|place| matches!(self.program.vars[place.root].ty.peeled(), Ty::Closure(..)));
            all.are_plain &= !arg.code.is_empty() && (arg.closure.is_some() || !is_closure);
            all.codes.push(self.argument(arg));
        }
        all.are_plain &= call.args.iter().all(|arg| arg.closure.is_none()) || !matches!(all.declared, Marker::Yes);
        all.live = lives.into_iter().reduce(|a, b| quote!(__ad::or(#a, #b))).unwrap_or(quote!(__ad::No));
        all
    }

    pub(super) fn argument(&mut self, arg: &CallArg) -> TokenStream {
        match &arg.closure {
            None => arg.code.clone(),
            Some(Closure::Compiled(function, borrow)) => {
                let closure = self.closure(function, false);
                quote!(#borrow #closure)
            }
            Some(Closure::Item(item)) => {
                let (borrow, path) = match item {
                    syn::Expr::Reference(inner) => (Some(quote!(&)), &*inner.expr),
                    other => (None, other),
                };
                let companion = match path {
                    syn::Expr::Path(path) => self.companion(&path.path),
                    other => other.to_token_stream(),
                };
                let method = if self.signature.has_twins {
                    quote_spanned!(at(arg.span)=> __second_closure)
                } else if self.variant == Variant::Forward {
                    let width = &self.width;
                    quote!(__forward_closure::<#width>)
                } else {
                    quote!(__reverse_closure)
                };
                quote_spanned!(at(arg.span)=> #borrow #companion.#method())
            }
        }
    }

    /// A closure as a variant takes it. With `typed`, it is returned, and must state its signature.
    pub(super) fn closure(&mut self, function: &Function, typed: bool) -> TokenStream {
        let Some(info) = &function.closure else { return TokenStream::new() };
        let slots: Vec<Ident> =
            std::iter::once(&info.captures).chain(&function.params).map(|&var| self.d(var)).collect();
        let (moves, result, seed) = (info.moves.then(|| quote!(move)), self.returned(function), local("ad_seed"));
        let kinds: TokenStream =
            function.params[..info.inputs.len()].iter().map(|&param| self.initialised(param)).collect();
        let inputs = &info.inputs;
        let variant = if function.has_twins { Variant::Second } else { self.variant };
        let closure = if variant == Variant::Forward {
            let (body, tangent) = (self.forward_function(function), self.d(function.result));
            quote!(#moves |#(#inputs,)* #(#slots),*| { #kinds #body (#result, #tangent) })
        } else {
            let outer = std::mem::replace(&mut self.variant, Variant::Split);
            let ((forward, reverse), (dots, guard)) = (self.closure_sweeps(function), self.second_inputs(function));
            self.variant = outer;
            let pullback = quote!(__ad::Box::new(move |#seed, #(#slots,)* #guard| { #reverse }));
            quote!(#moves |#(#inputs,)* #(#dots),*| { #kinds #forward (#result, #pullback) })
        };
        match self.signature.returned_closure_bound(variant).filter(|_| typed) {
            Some(bound) => {
                let (generics, turbofish) = self.signature.restated_generics(variant);
                quote!({ fn typed<#generics __F: #bound>(closure: __F) -> __F { closure } typed::<#turbofish _>(#closure) })
            }
            None => closure,
        }
    }

    pub(super) fn binding(&self, call: &Call) -> TokenStream {
        let (name, mutable) = (self.name(call.out), self.program.vars[call.out].mutable.then(|| quote!(mut)));
        quote!(#mutable #name)
    }

    pub(super) fn forward_call(&mut self, call: &Call) -> TokenStream {
        let (marker, arguments) = (self.declare_marker(call.out), self.arguments(call, Variant::Forward));
        let (out, tangent, loans, span) =
            (self.binding(call), self.d(call.out), self.name(call.loans).clone(), at(call.span));
        let pattern = match call.callee {
            Callee::Operator(_) | Callee::Closure => quote!((#out, mut #tangent)),
            _ => quote!((#out, mut #tangent, #loans)),
        };
        let (codes, uses, declared) = (&arguments.codes, &arguments.uses, arguments.selector(call));
        let code = self.with_slots(call, true, &pattern, &mut |this, slots| match &call.callee {
            Callee::Operator(operator) => quote_spanned!(span=> __ad::ops::Operator::<#operator, _, _>::frule(#declared, #(#codes,)* #(#uses,)* #(#slots),*)),
            Callee::Closure => {
                let (closure, codes) = (&codes[0], &codes[1..]);
                quote_spanned!(span=> (#closure)(#(#codes,)* #(#slots),*))
            }
            _ => this.gated_call(call, &arguments, Variant::Forward, slots),
        });
        let after = self.after_call(call, &arguments, &quote!(#tangent.kind()));
        quote!(#marker #code #after)
    }

    /// A call's forward sweep, the variable with its pullback, and its reverse sweep.
    pub(super) fn split_call(&mut self, call: &Call) -> (TokenStream, Ident, TokenStream) {
        let (marker, arguments) = (self.declare_marker(call.out), self.arguments(call, Variant::Split));
        let (out, name, loans, span) =
            (self.binding(call), self.name(call.out).clone(), self.name(call.loans).clone(), at(call.span));
        let (pullback, kind, adjoint) = (derived("ad_back", &name), local("ad_kind"), self.d(call.out));
        let (codes, uses, declared) = (&arguments.codes, &arguments.uses, arguments.selector(call));
        let forward = match &call.callee {
            Callee::Operator(operator) => quote_spanned! {span=>
                let (#out, #pullback, #kind) = __ad::ops::Operator::<#operator, _, _>::rrule(#declared, #(#codes,)* #(#uses),*);
            },
            Callee::Closure => {
                let (closure, codes) = (&codes[0], &codes[1..]);
                quote_spanned!(span=> let (#out, #pullback) = (#closure)(#(#codes),*); let #kind = (&__ad::type_of(&#name)).ad_kind();)
            }
            _ => {
                let code = self.gated_call(call, &arguments, Variant::Split, &[]);
                quote!(let (#out, #pullback, #kind, #loans) = #code;)
            }
        };
        let after = self.after_call(call, &arguments, &quote!(#kind));
        let again: Vec<TokenStream> = call
            .args
            .iter()
            .filter(|_| !matches!(call.callee, Callee::Operator(_) | Callee::Closure))
            .map(|arg| self.again(arg, call.at))
            .collect();
        let mut reverse = self.with_slots(call, false, &quote!(()), &mut |_, slots| match &call.callee {
            Callee::Operator(_) => quote!(__ad::ops::Pullback::pull(#pullback, #adjoint, #(#slots),*)),
            Callee::Closure => quote!(#pullback(#adjoint, #(#slots),*)),
            _ => quote_spanned!(span=> if let __ad::Some(#pullback) = __ad::pullback_of(#pullback) { #pullback.ad_callable()(#adjoint, (#(#again,)*), #(#slots),*) }),
        });
        if self.analysis.discardable.contains(&call.out) && call.args.iter().all(|arg| !arg.written) {
            reverse = quote!(if !__ad::is_zero(&#adjoint) { #reverse });
        }
        (quote!(#marker #forward #after), pullback, reverse)
    }

    pub(super) fn joint_call(&mut self, call: &Call, seed: &TokenStream) -> TokenStream {
        let (marker, arguments) = (self.declare_marker(call.out), self.arguments(call, Variant::Joint));
        let code = self.with_slots(call, false, &self.binding(call), &mut |this, slots| {
            this.gated_call(call, &arguments, Variant::Joint, &[std::slice::from_ref(seed), slots].concat())
        });
        let kind = self.kind(call.out);
        quote!(#marker #code #kind.is(__ad::kind_of(&#seed));)
    }

    /// An argument as the pullback gets it again.
    fn again(&mut self, arg: &CallArg, at: usize) -> TokenStream {
        self.value_again(arg, at).map_or(quote!(__ad::gone()), |value| quote!(__ad::again(#value)))
    }

    /// An `Option` of a reference to an argument, if the reverse sweep may still have it.
    pub(super) fn value_again(&mut self, arg: &CallArg, at: usize) -> Option<TokenStream> {
        let place = arg.place.as_ref().filter(|_| arg.shared)?;
        let root = self.name(place.root).clone();
        match self.stability(place, at) {
            Stability::Never => None,
            Stability::Always => {
                let whole = if self.program.vars[place.root].ty.is_ref() { quote!((*#root)) } else { quote!(#root) };
                let path = self.path(whole, place);
                Some(quote!(__ad::Some(&#path)))
            }
            Stability::IfHandedBack(_) => {
                let (again, path) = (derived("ad_again", &root), self.path(quote!((*#root)), place));
                Some(quote!(#again.map(|#root| &#path)))
            }
        }
    }
}
