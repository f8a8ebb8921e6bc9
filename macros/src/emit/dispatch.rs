//! Finding a callee's variant, and refusing a call that has none.

use super::Emitter;
use super::call::Arguments;
use super::shadow::Marker;
use crate::ir::{Call, CallArg, Callee, Receiver, Step};
use crate::names::{self, Variant, at, local};
use crate::source;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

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
                    Receiver::Any => any_receiver(&callee, &call.args[0], span),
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
}

/// A receiver that is a place, passed in whichever way `callee` turns out to take it.
fn any_receiver(callee: &Ident, receiver: &CallArg, span: Span) -> TokenStream {
    let this = &receiver.code;
    // An element can only be copied, which a `&` allows too, and a user's `Index` may give one without a size.
    let is_element =
        matches!(receiver.place.as_ref().and_then(|place| place.steps.last()), Some(Step::Index(_) | Step::Key(_)));
    let moved = if is_element { quote_spanned!(span=> &#this) } else { this.clone() };
    // Where no write is expected, the borrow checker must still refuse one.
    let exclusive =
        if receiver.written { quote_spanned!(span=> (#this).ad_reborrow()) } else { quote_spanned!(span=> &mut #this) };
    quote_spanned!(span=> __ad::receiver!(#callee, #this, #moved, #exclusive))
}
