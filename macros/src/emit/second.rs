//! The calls and closures of a function with twins, which go through the `Second` variant.

use super::Emitter;
use super::call::Arguments;
use super::frame::Stability;
use crate::analysis::ALWAYS;
use crate::analysis::fusion::Seeds;
use crate::ir::{Call, CallArg, Callee, Function, Role, SeqKind, Ty, VarId};
use crate::names::{Variant, at, derived, guard, local};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

const OF_STD: &str = "; if the method is std's, write it out as a loop or a `match`";

impl Emitter<'_> {
    /// Makes forward mode compute the tangents that are values of a function with twins.
    pub(super) fn carry_tangent_values(&mut self) {
        (self.variant, self.width, self.shadow_prefix) = (Variant::Forward, quote!(1), "ad_dot");
    }

    fn with_tangent_values<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (self.variant, self.width.clone(), self.shadow_prefix);
        self.carry_tangent_values();
        let emitted = emit(self);
        (self.variant, self.width, self.shadow_prefix) = saved;
        emitted
    }

    /// What a function's forward sweep returns.
    pub(super) fn returned(&self, function: &Function) -> TokenStream {
        let result = self.name(function.result);
        let dot = derived("ad_dot", result);
        if function.has_twins { quote!((#result, #dot, __ad::Yes)) } else { quote!(#result) }
    }

    /// What a closure with twins takes after its own arguments, and what its pullback takes last.
    pub(super) fn second_inputs(&self, function: &Function) -> (Vec<Ident>, Option<Ident>) {
        let twins = function.params.iter().filter_map(|&param| self.program.vars[param].twin_of);
        let dots = twins.filter(|&var| var != function.result).map(|var| derived("ad_dot", self.name(var)));
        (dots.collect(), function.has_twins.then(guard))
    }

    /// Like [`Self::split_call`].
    pub(super) fn second_call(&mut self, call: &Call) -> (TokenStream, Ident, TokenStream) {
        let own = &Call { args: call.args[..call.args.len() / 2].to_vec(), ..call.clone() };
        let (marker, arguments) = (self.declare_marker(call.out), self.arguments(own, Variant::Split));
        let (name, loans, span) = (self.name(call.out).clone(), self.name(call.loans).clone(), at(call.span));
        let (pullback, dot, [kind, exists]) =
            (derived("ad_back", &name), derived("ad_dot", &name), ["ad_kind", "ad_exists"].map(local));
        let out = self.binding(call);
        let rest = match call.callee {
            Callee::Operator(_) | Callee::Closure => quote!(),
            _ => quote!(#kind, #loans),
        };
        let (codes, uses, declared) = (&arguments.codes, &arguments.uses, arguments.selector(call));
        let forward = self.with_tangent_values(|this| {
            let pattern = quote!(((#out, mut #dot, #exists), #pullback, #rest));
            this.with_slots(own, true, &pattern, &mut |this, dots| match &call.callee {
                Callee::Operator(operator) => {
                    quote_spanned!(span=> __ad::ops::Operator::<#operator, _, _>::second(#declared, #(#codes,)* #(#uses,)* #(#dots),*))
                }
                Callee::Closure => {
                    let (closure, codes) = (&codes[0], &codes[1..]);
                    quote_spanned!(span=> (#closure)(#(#codes,)* #(#dots),*))
                }
                _ => this.gated_call(own, &arguments, Variant::Second, dots),
            })
        });
        let after = self.after_call(own, &arguments, &quote!(#dot.kind()));
        let check = self.require_second(call, &arguments, &exists);
        (quote!(#marker #forward #after #check), pullback.clone(), self.second_pullback(call, own, &pullback))
    }

    /// Like [`Self::joint_call`], with the seeds of the result and of its twin.
    pub(super) fn second_joint_call(&mut self, call: &Call, seeds: &Seeds) -> TokenStream {
        let own = &Call { args: call.args[..call.args.len() / 2].to_vec(), ..call.clone() };
        let inputs = &Call { args: call.args[..call.args.len() - 1].to_vec(), ..call.clone() };
        let (marker, arguments) = (self.declare_marker(call.out), self.arguments(own, Variant::Joint));
        let (out, dot, exists) = (self.binding(call), derived("ad_dot", self.name(call.out)), local("ad_exists"));
        let (seed, twin_seed, guard) = (&seeds[&call.out], &seeds[&call.out.twin()], guard());
        // The call writes no argument, so its tangents need no copies.
        let dots = self.with_tangent_values(|this| {
            let shown = own.args.iter().map(|arg| arg.shadow().map(|place| this.shadow_ref(place))).collect::<Vec<_>>();
            let show = |dot: Option<TokenStream>| dot.map_or(this.absent(), |dot| quote!(__ad::batch::show(#dot)));
            shown.into_iter().map(show).collect::<Vec<_>>()
        });
        let code = self.with_slots(inputs, false, &quote!((#out, mut #dot, #exists)), &mut |this, slots| {
            let rest = quote!(#(#dots,)* #seed, #(#slots,)* __ad::lend(&mut { #twin_seed }), #guard);
            this.gated_call(own, &arguments, Variant::SecondJoint, &[rest])
        });
        let (kind, check) = (self.kind(call.out), self.require_second(call, &arguments, &exists));
        quote!(#marker #code #kind.is(__ad::kind_of(&#seed)); #check)
    }

    fn require_second(&mut self, call: &Call, arguments: &Arguments, exists: &Ident) -> Option<TokenStream> {
        // The split form has every call too, and one mistake gives one error.
        if self.variant == Variant::Joint {
            return None;
        }
        call.callee.name().filter(|_| self.signature.order == crate::signature::Order::Second).map(|name| {
            let message = format!("`{name}` has no second derivative");
            let note = format!(
                "add `order = 2` to the #[autodiff] of `{name}`{}",
                if matches!(call.callee, Callee::Method { .. }) { OF_STD } else { "" }
            );
            self.refuse_if(
                name,
                ["second_derivative", &message, "only of first order", &note],
                &arguments.declared.and(quote!(__ad::not(#exists))),
            )
        })
    }

    /// Whether the twin of a parameter has a value: the tangents of a slice of floats, which never change.
    pub(super) fn has_tangents_in_line(&self, param: VarId) -> bool {
        let info = &self.program.vars[param];
        let Role::Param(position) = info.role else { return false };
        matches!(info.ty.peeled(), Ty::Seq(SeqKind::Slice, element) if matches!(**element, Ty::Float(_)))
            && self.fusion.never_changes(param)
            && self.analysis.flow.has_shadow(param)
            && !self.analysis.flow.is_written(param)
            && self.signature.reread_type(&self.signature.params[position]).is_some()
    }

    /// Declares those values.
    pub(super) fn tangents_in_line(&mut self, param: VarId) -> TokenStream {
        let (flag, values) = (self.flag(self.analysis.flow.mask(param)), self.name(param));
        let [twin, dot, spare] = ["ad_twin", "ad_dot", "ad_padded"].map(|prefix| derived(prefix, values));
        quote!(let mut #spare = __ad::Vec::new(); let #twin = __ad::in_line(#flag, #values, #dot.only(), &mut #spare);)
    }

    /// Gives the tangents that a pullback takes again the same form.
    pub(super) fn tangents_handed_back(&mut self) -> TokenStream {
        let function = &self.program.function;
        let mut code = TokenStream::new();
        for &param in function.params.iter().filter(|&&param| self.program.vars[param].twin_of.is_none()) {
            let is_reread =
                matches!(self.program.vars[param].role, Role::Param(at) if self.storage.reread.contains(&at));
            if function.has_twins && is_reread && self.has_tangents_in_line(param) {
                let (flag, name) = (self.flag(self.analysis.flow.mask(param)), self.name(param));
                let [values, twin, spare] =
                    ["ad_again", "ad_again_ad_twin", "ad_padded"].map(|base| derived(base, name));
                code.extend(quote! {
                    let mut #spare = __ad::Vec::new();
                    let #twin = #values.map(|values| __ad::in_line(#flag, values, #twin, &mut #spare));
                });
            }
        }
        code
    }

    /// An argument and its tangent, as the pullback gets them again.
    fn again_with_tangent(&mut self, arg: &CallArg, at: usize) -> TokenStream {
        let Some(value) = self.value_again(arg, at) else { return quote!(__ad::gone()) };
        let Some(place) = arg.shadow() else { return quote!(__ad::again_with(#value, __ad::None::<&__ad::Inert>)) };
        let mut tangent = self.with_tangent_values(|this| this.shadow_ref(place));
        if let Stability::IfHandedBack(param) = self.stability(place, at) {
            if self.has_tangents_in_line(param) {
                self.hand_back(param.twin(), ALWAYS);
            }
            let [dot, handed] = ["ad_dot", "ad_again_ad_twin"].map(|prefix| derived(prefix, self.name(param)));
            tangent = quote!({ let #dot = __ad::Batch([#handed]); #tangent });
        }
        quote!(__ad::again_with(#value, #tangent.only()))
    }

    fn second_pullback(&mut self, call: &Call, own: &Call, pullback: &Ident) -> TokenStream {
        let (adjoint, twin, guard, span) = (self.d(call.out), self.d(call.out.twin()), guard(), at(call.span));
        let takes_again = !matches!(call.callee, Callee::Operator(_) | Callee::Closure);
        let again: Vec<_> =
            own.args.iter().filter(|_| takes_again).map(|arg| self.again_with_tangent(arg, call.at)).collect();
        let reverse = self.with_slots(call, false, &quote!(()), &mut |_, slots| match &call.callee {
            Callee::Operator(_) => {
                let (first, twins) = slots.split_at(own.args.len());
                quote!(__ad::ops::SecondPullback::pull(#pullback, #adjoint, (#(#first),*), (#(#twins),*), #guard))
            }
            Callee::Closure => quote!(#pullback(#adjoint, #(#slots,)* #guard)),
            _ => quote_spanned! {span=>
                if let __ad::Some(#pullback) = __ad::pullback_of(#pullback) { #pullback.ad_callable()(#adjoint, (#(#again,)*), #(#slots,)* #guard) }
            },
        });
        if self.analysis.discardable.contains(&call.out) && own.args.iter().all(|arg| !arg.written) {
            return quote!(if !(#guard.skips(&#adjoint) && #guard.skips(&#twin)) { #reverse });
        }
        reverse
    }
}
