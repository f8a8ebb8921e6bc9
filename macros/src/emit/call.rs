//! Calls: finding the callee's variant, and lending it the arguments' shadows.

use super::Emitter;
use super::frame::Stability;
use super::shadow::Marker;
use crate::analysis::ALWAYS;
use crate::ir::{Call, CallArg, Callee, Closure, Function, Place, Receiver, Step, Ty};
use crate::names::{self, Variant, at, derived, local};
use crate::source;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

/// What a call site knows about its arguments.
pub(super) struct Arguments {
    /// As the variant takes them.
    pub codes: Vec<TokenStream>,
    /// The `Arg` of each.
    pub uses: Vec<TokenStream>,
    /// Whether any is active by the declarations, and in this instance.
    pub declared: Marker,
    live: TokenStream,
    /// Whether the plain function can take them too.
    are_plain: bool,
}

/// A call with both ways of making it.
struct Dispatch {
    /// Binds `ad_gate`, which is on if the variant is to be called.
    setup: TokenStream,
    plain: Option<TokenStream>,
    /// The variant, without its argument list.
    variant: TokenStream,
    /// How many arguments `variant` already includes.
    skipped: usize,
}

/// Whether an associated function is taken to have variants. If it has none, rustc reports their hidden names.
fn is_surely_annotated(path: &syn::Path, arguments: &Arguments) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let is_plain = names.next().zip(names.next()).is_some_and(|(function, ty)| source::is_plain_in(ty, function));
    matches!(arguments.declared, Marker::Yes) && !is_plain && !crate::foreign::lacks_variants(path)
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

    fn argument(&mut self, arg: &CallArg) -> TokenStream {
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

    /// The companion of the function at `path`, or a stand-in if it has none.
    pub(super) fn companion(&mut self, path: &syn::Path) -> TokenStream {
        let mut import = path.clone();
        import.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
        let text = import
            .segments
            .iter()
            .map(|segment| syn::ext::IdentExt::unraw(&segment.ident).to_string())
            .collect::<Vec<_>>()
            .join("__");
        let name = format_ident!("__callee_{text}");
        self.outer_items.insert(name.to_string(), quote!(use __ad::Unannotated as #name;));
        self.inner_items.insert(name.to_string(), quote!(use #import as #name;));
        quote!((#name {}))
    }

    /// Fails the build if the flag `lacks` is on.
    fn require_derivative(&mut self, name: &Ident, what: &str, lacks: &TokenStream) -> TokenStream {
        if !self.checks {
            return TokenStream::new();
        }
        let message = format!("`{name}` is given an active value, and has no derivative");
        let note = format!(
            "mark {what} #[autodiff] (if it is not yours, write it out in a function that is), or wrap the call in `constant(..)` to drop the derivative"
        );
        let may_be_cell = (name == "set" || name == "replace") && !source::defines(name);
        let cell = "a `Cell` or a `RefCell` has no room for a derivative: use a `let mut`, and pass a `&mut`";
        let note = if may_be_cell { format!("{cell}. For any other type, {note}") } else { note };
        self.refuse_if(name, ["derivative", &message, "no derivative", &note], lacks)
    }

    /// Fails the build at `name` if the flag `lacks` is on. The first of the words tells checks apart.
    pub(super) fn refuse_if(
        &mut self,
        name: &Ident,
        [what, message, label, note]: [&str; 4],
        lacks: &TokenStream,
    ) -> TokenStream {
        let bound = format_ident!("__{}_has_a_{what}", name);
        let check = format_ident!("__check_{what}_of_{}", name, span = at(name.span()));
        self.outer_items.insert(
            bound.to_string(),
            quote! {
                #[diagnostic::on_unimplemented(message = #message, label = #label, note = #note)]
                trait #bound {}
                #[diagnostic::do_not_recommend]
                impl #bound for __ad::No {}
                fn #check(_: impl #bound) {}
            },
        );
        let lacks = quote_spanned!(at(name.span())=> { #lacks });
        quote_spanned!(at(name.span())=> #check(#lacks);)
    }

    fn dispatch(&mut self, call: &Call, arguments: &Arguments, variant: Variant) -> Dispatch {
        let (callee, gate, span, arity) = (local("ad_callee"), local("ad_gate"), at(call.span), call.args.len());
        let (declared, live) = (arguments.declared.code(), &arguments.live);
        let gated = if arguments.are_plain { quote!(#callee.gate(#live)) } else { quote!(__ad::Yes) };
        let plain = arguments.are_plain.then(|| call.callee.plain_call(&call.args));
        let width = (variant == Variant::Forward).then(|| self.width.clone());
        let turbofish = |written: &syn::PathArguments| match written {
            syn::PathArguments::AngleBracketed(list) => {
                let (types, blanks) = (list.args.iter(), call.args.iter().map(|_| quote!(_)));
                Some(quote!(::<#(#types,)* #(#blanks,)* #width>))
            }
            _ => None,
        };
        let stand_ins = |name: &Ident, first: usize| {
            let names = Variant::CALLED.map(|variant| variant.of_method(name, arity));
            let (types, each) =
                ((first..arity).map(|i| format_ident!("A{i}")), (0..arity).map(|_| Literal::usize_unsuffixed(0)));
            quote!(#(#names)* [#(#types)*] [#(#each)*])
        };
        match &call.callee {
            Callee::Function(path) => {
                let (companion, function) = (self.companion(path), local("ad_function"));
                let last = &path.segments[path.segments.len() - 1];
                let check = self.require_derivative(&last.ident, "it", &quote!(#callee.lacks(#declared)));
                let (name, turbofish) = (variant.of_function(arity, span), turbofish(&last.arguments));
                let codes = call.args.iter().map(|arg| &arg.code);
                // Through a `let` without `ref`, rustc would not infer the parameters of a closure among the arguments.
                let verify = plain
                    .is_some()
                    .then(|| quote_spanned!(span=> let ref #function = #path; #companion.__verify(#function);));
                Dispatch {
                    setup: quote!(let #callee = #companion.__describe(); #check #verify let #gate = #gated;),
                    plain: plain.map(|_| quote_spanned!(span=> #callee.plain(#function(#(#codes),*)))),
                    variant: quote!(#companion.#name #turbofish),
                    skipped: 0,
                }
            }
            Callee::Associated(path) => {
                let mut path = path.clone();
                // A stand-in would be ambiguous beside variants that are in a trait.
                let of_floats = path.path.segments.last().is_some_and(|last| {
                    last.ident == "sin_cos" || crate::scalar_rules::find(&last.ident.to_string()).is_some()
                });
                let is_sure = (is_surely_annotated(&path.path, arguments) && !call.callee.is_derivative())
                    || plain.is_none()
                    || of_floats
                    || crate::foreign::has_variants(&path.path);
                let (mut rest, result) =
                    (None, crate::foreign::takes_sizes(&path.path).then(|| quote!(__ad::Is<Self>)));
                if let Some(last) = path.path.segments.last_mut() {
                    if !is_sure {
                        let (fallback, stand_ins) =
                            (format_ident!("__{}_stand_in{arity}", last.ident), stand_ins(&last.ident, 0));
                        let item = quote!(trait #fallback { __ad::stand_ins!(() #stand_ins #result); } impl<T: ?Sized> #fallback for T {});
                        self.outer_items.insert(fallback.to_string(), item);
                    }
                    rest = turbofish(&std::mem::take(&mut last.arguments));
                    last.ident = variant.of_method(&last.ident, arity);
                }
                let gated = if is_sure { quote!(__ad::Yes) } else { live.clone() };
                Dispatch {
                    setup: quote!(let #gate = #gated;),
                    plain: plain.filter(|_| !is_sure),
                    variant: quote!(#path #rest),
                    skipped: 0,
                }
            }
            Callee::Method { name, turbofish: written, receiver, in_condition, is_borrowed } => {
                let (descriptor, stand_ins, this) =
                    (names::descriptor(name, arity), stand_ins(name, 1), &arguments.codes[0]);
                self.outer_items
                    .insert(descriptor.to_string(), quote!(__ad::method_fallbacks!(#descriptor #stand_ins);));
                let check = (!in_condition)
                    .then(|| self.require_derivative(name, "its `impl` block", &quote!(#callee.lacks(#declared))));
                let stays = (*is_borrowed && self.checks).then(|| {
                    let message = format!(
                        "`{name}` may replace a `&` in its receiver, and a borrow through it is used afterwards"
                    );
                    let note = format!(
                        "write the `&mut` out, as in `(&mut value).{name}(..)`, so that the borrow keeps its derivative"
                    );
                    self.refuse_if(
                        name,
                        ["steady_receiver", &message, "takes `&mut self`", &note],
                        &quote!(#callee.mutates()),
                    )
                });
                let (gated, plain) = if *in_condition {
                    let rest = call.args[1..].iter().map(|arg| &arg.code);
                    let plain =
                        quote_spanned!(span=> { #callee.unless_exclusive(); (*&#this).#name #written(#(#rest),*) });
                    (quote!(#callee.mutates()), Some(plain))
                } else {
                    (gated, plain.map(|plain| quote!(#callee.plain(#plain))))
                };
                let receiver = match receiver {
                    Receiver::Any => quote_spanned!(span=> __ad::receiver!(#callee, #this)),
                    _ => quote!(#callee.given(#this)),
                };
                let written = written
                    .clone()
                    .and_then(|written| syn::parse2(written).ok())
                    .map(syn::PathArguments::AngleBracketed);
                let (method, turbofish) = (variant.of_method(name, arity), written.as_ref().and_then(turbofish));
                Dispatch {
                    setup: quote_spanned!(span=> let #callee = __ad::describe!(#declared, #this, #descriptor); #check #stays let #gate = #gated;),
                    plain,
                    variant: quote!(#receiver.#method #turbofish),
                    skipped: 1,
                }
            }
            Callee::Operator(_) | Callee::Closure => {
                Dispatch { setup: quote!(), plain: None, variant: quote!(), skipped: 0 }
            }
        }
    }

    /// The call of a function or method, whose result is that of `taken` or of `skipped`.
    pub(super) fn gated_call(
        &mut self,
        call: &Call,
        arguments: &Arguments,
        variant: Variant,
        extra: &[TokenStream],
    ) -> TokenStream {
        let Dispatch { setup, plain, variant: function, skipped } = self.dispatch(call, arguments, variant);
        let (gate, codes, uses) = (local("ad_gate"), &arguments.codes[skipped..], &arguments.uses);
        let real = quote_spanned!(at(call.span)=> #function(#(#codes,)* #(#uses,)* #(#extra),*));
        let (real, plain) = match variant {
            Variant::Forward => (
                quote!(__ad::forward_taken(#gate, #real)),
                plain.map(|plain| quote!(__ad::forward_skipped(#gate, #plain))),
            ),
            Variant::Split => {
                (quote!(__ad::split_taken(#gate, #real)), plain.map(|plain| quote!(__ad::split_skipped(#gate, #plain))))
            }
            Variant::Second => (
                quote!(__ad::split_taken(#gate, #real)),
                plain.map(|plain| quote!(__ad::split_skipped(#gate, __ad::with_zero(#plain)))),
            ),
            Variant::Joint => (real, plain),
            Variant::SecondJoint => (real, plain.map(|plain| quote!(__ad::with_zero(#plain)))),
        };
        match plain {
            Some(plain) => quote!({ #setup if !__ad::on(#gate) { #plain } else { #real } }),
            None => quote!({ #setup #real }),
        }
    }

    /// Ties the result's kind to `kind`, and checks that an associated function had a derivative.
    pub(super) fn after_call(&mut self, call: &Call, arguments: &Arguments, kind: &TokenStream) -> TokenStream {
        let own = self.kind(call.out);
        let check = match &call.callee {
            Callee::Associated(path) if call.callee.is_derivative() && self.checks => {
                let lacks = arguments.declared.and(quote!(__ad::not(__ad::writable(#own))));
                let name = &path.path.segments[path.path.segments.len() - 2].ident;
                let message =
                    format!("a derivative of `{name}` is given an active value, and has no derivative of its own");
                let note = format!("add `order = 2` to the #[autodiff] of `{name}`, which must take no `&mut`");
                Some(self.refuse_if(name, ["gradient", &message, "only of first order", &note], &lacks))
            }
            Callee::Associated(path) if !is_surely_annotated(&path.path, arguments) => {
                let lacks = arguments.declared.and(quote!(__ad::not(__ad::writable(#own))));
                path.path.segments.last().map(|last| self.require_derivative(&last.ident, "its `impl` block", &lacks))
            }
            _ => None,
        };
        let name = self.name(call.out);
        let owns = self.program.owners.contains(&call.out).then(|| quote!((&__ad::type_of(&#name)).ad_no_loan();));
        quote!(#own.is(#kind); #check #owns)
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
        let (codes, uses, declared) = (&arguments.codes, &arguments.uses, arguments.declared.code());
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
        let (codes, uses, declared) = (&arguments.codes, &arguments.uses, arguments.declared.code());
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

    /// `let pattern = call(slots)`. Where two arguments share a shadow, all but one get a copy.
    pub(super) fn with_slots(
        &mut self,
        call: &Call,
        forward: bool,
        pattern: &TokenStream,
        make: &mut dyn FnMut(&mut Self, &[TokenStream]) -> TokenStream,
    ) -> TokenStream {
        let (runtime, absent) = (self.runtime(), self.absent());
        let mut slots = vec![absent.clone(); call.args.len()];
        let mut shadows: Vec<(usize, &CallArg, &Place)> =
            call.args.iter().enumerate().filter_map(|(i, arg)| Some((i, arg, arg.shadow()?))).collect();
        shadows.sort_by_key(|(_, arg, _)| !arg.written);
        if !forward {
            shadows.iter().for_each(|(.., place)| self.need_steps(place));
        }
        let (mut before, mut after, mut groups) = (TokenStream::new(), TokenStream::new(), Vec::new());
        // Shadows are moved out only after every copy has been taken.
        let mut moved = TokenStream::new();
        for (position, &(i, arg, place)) in shadows.iter().enumerate() {
            let sharing: Vec<_> = shadows.iter().filter(|(_, _, other)| other.root == place.root).collect();
            let is_shared_read = forward && sharing.iter().all(|(_, other, _)| !other.written);
            let spans = sharing.iter().map(|(.., other)| self.as_span(other)).collect::<Option<Vec<_>>>();
            let spans = spans
                .filter(|spans| !forward && spans.len() > 1 && spans.iter().all(|(prefix, _)| *prefix == spans[0].0));
            let is_first = shadows[..position].iter().all(|(_, _, other)| other.root != place.root);
            let part = local(&format!("ad_part{i}"));
            slots[i] = if is_shared_read {
                let shadow = self.shadow_ref(place);
                quote_spanned!(at(arg.span)=> __ad::batch::show(#shadow))
            } else if let Some(spans) = spans {
                if is_first {
                    let parts: Vec<_> = sharing.iter().map(|(i, ..)| local(&format!("ad_part{i}"))).collect();
                    let whole = self.shadow_mut(&Place { steps: spans[0].0.to_vec(), ..place.clone() });
                    groups.push((whole, spans.into_iter().map(|(_, span)| span).collect::<Vec<_>>(), parts));
                }
                quote!(__ad::lend(#part))
            } else if is_first {
                let shadow = self.shadow_mut(place);
                let lent = quote_spanned!(at(arg.span)=> #runtime::lend(#shadow));
                let mask = self.analysis.flow.mask(place.root);
                let flag = (!self.is_always(mask) && !arg.written).then(|| self.flag(mask));
                flag.map_or(lent.clone(), |flag| quote!(if __ad::on(#flag) { #lent } else { #absent }))
            } else {
                let (kind, shadow) = (self.kind_at(place), self.shadow_mut(place));
                let (zero, copy) = (self.zero(&kind, true), self.borrow_mut(&part));
                before.extend(quote!(let mut #part = #zero;));
                if arg.written && !forward {
                    moved.extend(quote!(#runtime::drain(#shadow, #copy);));
                } else if forward {
                    let source = self.shadow_ref(place);
                    before.extend(quote!(#runtime::assign(#copy, #source);));
                }
                if !forward {
                    after.extend(self.if_live(place.root, quote!(#runtime::drain(#copy, #shadow);)));
                } else if arg.written {
                    after.extend(quote!(#runtime::steal(#shadow, #copy);));
                }
                quote_spanned!(at(arg.span)=> #runtime::lend(#copy))
            };
        }
        let code = groups.into_iter().fold(
            make(self, &slots),
            |code, (whole, spans, parts)| quote!(__ad::lend_spans(#whole, [#(#spans),*], |[#(#parts),*]| #code)),
        );
        if pattern.to_string() == "()" {
            quote!(#before #moved #code; #after)
        } else {
            quote!(#before #moved let #pattern = #code; #after)
        }
    }

    /// A place of known floats that ends in spans, as the path before them and one span.
    fn as_span<'p>(&self, place: &'p Place) -> Option<(&'p [Step], TokenStream)> {
        let spans = place.steps.iter().rev().take_while(|step| matches!(step, Step::Span { .. })).count();
        let (prefix, spans) = place.steps.split_at(place.steps.len() - spans);
        let bounds = spans.iter().filter_map(|step| match step {
            Step::Span { start, len } => Some((self.program.vars.code(start), self.program.vars.code(len))),
            _ => None,
        });
        let (starts, lens): (Vec<_>, Vec<_>) = bounds.unzip();
        let is_opened = self.is_always(self.analysis.flow.mask(place.root));
        lens.last().filter(|_| place.floats && is_opened).map(|len| (prefix, quote!(__ad::Span(#(#starts)+*, #len))))
    }
}
