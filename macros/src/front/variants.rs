//! The variants of one function: the pipeline that makes their bodies, and the calling convention.
//!
//! After the function's own arguments, every variant takes an `Arg` that describes each. Then
//! - `Forward` takes a batch of slots for each, and returns the value, its tangents and its loans;
//! - `Split` returns the value, a pullback, the kind of the seed and the loans. The pullback takes
//!   the seed, the references that it reads again, and a slot for each argument;
//! - `Joint` takes the seed and the slots, and returns the value.

use crate::ir::Ty;
use crate::names::{Variant, derived, local, mentions, width};
use crate::signature::bounds::ClosureBounds;
use crate::signature::options::Options;
use crate::signature::types::NameLifetimes;
use crate::signature::{Activity, Order, Param, Signature, seed};
use crate::{analysis, emit, lower};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::BTreeSet;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Result};

/// The bodies of a function's variants, in the order of [`Variant::ALL`].
#[derive(Default)]
pub struct Compiled {
    pub bodies: [Option<TokenStream>; 3],
    pub reread: BTreeSet<usize>,
    /// The parameters that the result may point into.
    pub lenders: BTreeSet<usize>,
    pub notes: Vec<String>,
    /// For `explain`, if it was asked for.
    pub activity: String,
    pub second: Option<super::second::Second>,
    /// The function that the second variant of a rule calls.
    pub gradient: Option<TokenStream>,
}

/// Runs the pipeline.
pub fn compile(signature: &Signature, options: &Options, body: &syn::Block) -> Result<Compiled> {
    if let Some(partials) = &options.partials {
        return super::rule::partials::compile(signature, options, partials);
    }
    if options.settings.opaque.is_present() {
        if signature.in_operator {
            let message = "an operator cannot be opaque; move its body to an opaque function, and call that";
            return Err(syn::Error::new(options.settings.opaque.span(), message));
        }
        return Ok(Compiled::default());
    }
    let mut program = lower::lower(signature, body)?;
    let nested = super::second::nested_call(&program);
    if let (Some(span), Order::Second) = (nested, signature.order) {
        return Err(syn::Error::new(
            span,
            "a nested derivative is of second order already; remove `order = 2` from this function",
        ));
    }
    let has_second = signature.order != Order::First && nested.is_none();
    let has_second = has_second && (signature.order == Order::Second || !super::second::passes_functions(&program));
    if nested.is_some() {
        program = emit::with_tangents(program, signature, false);
    }
    let analysis = analysis::analyse(&mut program);
    analysis::validate(&program, &analysis, signature.captures)?;
    let lends = |param| program.lendings.iter().any(|lending| lending.home.root == param);
    let lenders =
        program.function.params.iter().enumerate().filter(|(_, param)| lends(**param)).map(|(position, _)| position);
    let mut compiled = Compiled { lenders: lenders.collect(), ..Compiled::default() };
    if options.settings.explain.is_present() {
        compiled.activity = super::explain::activity(signature, &program, &analysis);
    }
    let mut checks = true;
    for variant in Variant::ALL.into_iter().filter(|&variant| options.wants(variant)) {
        if let Some(body) = emit::body(&program, &analysis, signature, variant, std::mem::take(&mut checks)) {
            compiled.reread.extend(body.reread);
            compiled.notes = body.notes;
            compiled.bodies[variant as usize] = Some(body.code);
        }
    }
    if has_second {
        compiled.second = Some(super::second::compile(signature, body)?);
    }
    Ok(compiled)
}

/// The `#[cfg]`s among an item's attributes.
pub fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

/// The lints that generated code would raise. The user's own copy of the code still raises its own.
pub fn allowed_lints() -> TokenStream {
    quote! {
        #[allow(
            unused, unreachable_code, irrefutable_let_patterns, nonstandard_style, deprecated, refining_impl_trait,
            private_interfaces, private_bounds, non_shorthand_field_patterns, unused_qualifications, trivial_bounds,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}

/// How a variant is declared.
pub struct Declaration<'a> {
    pub name: Ident,
    /// Whether it is a method of a companion, which takes a `&self` of its own.
    pub on_companion: bool,
    /// Whether it may say what its pullback captures, which a trait's own declaration cannot.
    pub precise: bool,
    /// Whether it states the bounds of the enclosing `impl`'s parameters.
    pub owner_bounds: bool,
    pub extra_bounds: &'a [syn::WherePredicate],
}

impl Signature {
    fn usage_type(position: usize) -> Ident {
        format_ident!("__A{position}")
    }

    /// The loans of a result that points into no argument.
    pub(super) fn no_loans(&self) -> TokenStream {
        let loans = self.params.iter().map(|_| quote!(__ad::NoLoan));
        quote!((#(#loans,)*))
    }

    fn borrows_self(&self) -> bool {
        self.params.first().is_some_and(|param| param.receiver.is_some() && param.referent().is_some())
    }

    /// A name for the lifetime that the result leaves out, since a variant has too many references for elision.
    fn result_lifetime(&self, generics: &mut syn::Generics) -> Option<syn::Lifetime> {
        if self.borrows_self() || !["&", "_", "impl"].iter().any(|word| mentions(&self.result, word)) {
            return None;
        }
        let named =
            generics.lifetimes().next().filter(|_| self.params.iter().any(|param| mentions(&param.written, "'")));
        Some(named.map(|param| param.lifetime.clone()).unwrap_or_else(|| {
            generics.params.insert(0, syn::parse_quote!('__r));
            syn::parse_quote!('__r)
        }))
    }

    pub(super) fn declare(&self, variant: Variant, compiled: &Compiled, declaration: &Declaration) -> TokenStream {
        let (private, name, seed) = (&self.private, &declaration.name, seed());
        let mut generics = self.variant_generics(variant, declaration.owner_bounds);
        generics.make_where_clause().predicates.extend(declaration.extra_bounds.iter().cloned());
        let (mut inputs, mut usages) = (Vec::new(), Vec::new());
        let borrowed = self.result_lifetime(&mut generics);
        inputs.extend(declaration.on_companion.then(|| quote!(&self)));
        for (position, param) in self.params.iter().enumerate() {
            let (own, usage, usage_type) = (&param.local, derived("use", &param.local), Self::usage_type(position));
            let mut written = param.written.clone();
            borrowed.iter().for_each(|lifetime| NameLifetimes(lifetime).visit_type_mut(&mut written));
            ClosureBounds(self, variant).visit_type_mut(&mut written);
            let mutable = param.mutates_captures.then(|| quote!(mut));
            inputs.push(match &param.receiver {
                Some(receiver) if receiver.reference.is_none() => {
                    syn::Receiver { mutability: None, ..receiver.clone() }.into_token_stream()
                }
                Some(receiver) => receiver.to_token_stream(),
                None => quote!(#mutable #own: #written),
            });
            let check = match param.activity {
                Activity::Const => Some(quote!(+ #private::ConstArgument)),
                _ => (param.ty.is_mut_ref() && !param.is_closure()).then(|| quote!(+ #private::LentArgument)),
            };
            generics.params.push(syn::parse_quote!(#usage_type: #private::Argument #check));
            usages.push(quote!(#usage: &#usage_type));
        }
        let width = width();
        generics.params.extend(
            (variant == Variant::Forward).then(|| -> syn::GenericParam { syn::parse_quote!(const #width: usize) }),
        );
        let has_anonymous = self.params.iter().any(|param| mentions(&param.written, "impl"));
        let captured = Self::names_of(&self.owner.generics).into_iter().chain(Self::names_of(&generics));
        let precise = (declaration.precise && !has_anonymous).then(|| quote!(+ use<#(#captured),*>));
        let (mut result, region) = (self.result.clone(), self.result_region());
        borrowed.iter().for_each(|lifetime| NameLifetimes(lifetime).visit_type_mut(&mut result));
        ClosureBounds(self, variant).visit_type_mut(&mut result);
        if let syn::Type::ImplTrait(closure) = &mut result {
            // It must not be taken to borrow the shadows.
            let lifetimes = self.owner.generics.lifetimes().chain(generics.lifetimes()).map(|param| &param.lifetime);
            let names = Self::names_of(&self.owner.generics).into_iter().chain(Self::names_of(&generics));
            closure.bounds = closure
                .bounds
                .iter()
                .filter(|bound| !matches!(bound, syn::TypeParamBound::PreciseCapture(_)))
                .cloned()
                .collect();
            let receiver = self.borrows_self().then(|| quote!('_,));
            closure.bounds.push(syn::parse_quote!(use<#receiver #(#lifetimes,)* #(#names),*>));
        }
        let loans = self.params.iter().enumerate().map(|(position, param)| {
            let source = self.region(param);
            if self.has_any_loan(param) {
                quote!(#private::AnyLoan<#source, #region>)
            } else if compiled.lenders.contains(&position) {
                quote!(impl #private::Loan<Source = #source, Result = #region> #precise)
            } else {
                quote!(#private::NoLoan)
            }
        });
        let (slots, slot_types) = (self.slots(), self.params.iter().map(|param| self.slot_type(param)));
        let (twins, twin_types) = if variant.is_second() { self.twin_inputs() } else { Default::default() };
        let dots = variant.is_second().then(|| (self.dots(), self.dot_types()));
        let dots = dots.map(|(dots, types)| quote!(#(#dots: #types,)*));
        let (result, reread) = match &compiled.second {
            _ if !variant.is_second() => (quote!(#result), &compiled.reread),
            Some(second) => (self.second_value(&result, true), &second.reread),
            None => (self.second_value(&result, self.order != Order::First), &BTreeSet::new()),
        };
        let (rest, output) = match variant {
            Variant::Forward => (
                quote!(#(#slots: #private::Batch<#slot_types, #width>),*),
                quote!((#result, #private::Batch<#region, #width>, (#(#loans,)*))),
            ),
            Variant::Joint | Variant::SecondJoint => {
                (quote!(#dots #seed: #region, #(#slots: #slot_types,)* #(#twins: #twin_types),*), result)
            }
            Variant::Split | Variant::Second => {
                let again =
                    (0..self.params.len()).map(|position| self.again_type(position, reread, variant.is_second()));
                let call = quote!(FnOnce(#region, (#(#again,)*), #(#slot_types,)* #(#twin_types),*));
                let pullback =
                    if self.boxed { quote!(#private::Box<dyn #call>) } else { quote!(impl #call + 'static #precise) };
                (quote!(#dots), quote!((#result, #pullback, #private::Kind<#region>, (#(#loans,)*))))
            }
        };
        let clause = &generics.where_clause;
        quote!(fn #name #generics (#(#inputs,)* #(#usages,)* #rest) -> #output #clause)
    }

    /// A body, with what generated code needs in scope.
    pub(super) fn enclose(&self, code: &TokenStream) -> TokenStream {
        let private = &self.private;
        let this = self
            .params
            .iter()
            .find_map(|param| param.receiver.as_ref().map(|receiver| (&param.local, receiver.self_token)));
        let this = this.filter(|_| !self.in_operator).map(|(own, token)| quote!(let #own = #token;));
        let generic = self.shadowed_params();
        quote!({
            use #private as __ad;
            use #private::prelude::*;
            #(__ad::holds_no_loan::<#generic>();)*
            #this
            #code
        })
    }

    /// The body of a variant that does not exist. `message` fails the build of code that uses it.
    pub(super) fn lacking(&self, variant: Variant, compiled: &Compiled, message: Option<&str>) -> TokenStream {
        let fail = message.map_or(quote!(__ad::never()), |message| {
            quote!({
                enum Mode {}
                impl __ad::Lacking for Mode {
                    const MESSAGE: &'static str = #message;
                }
                __ad::lacking::<Mode>()
            })
        });
        let (value, loans) = (self.stub_value(variant), self.stub_loans(compiled));
        let pullback = self.pullback(&compiled.reread, &TokenStream::new());
        let shape = match variant {
            Variant::Forward if self.in_operator => quote!(__ad::never()),
            Variant::Forward => quote!((#value, __ad::never(), #loans)),
            Variant::Split => quote!((#value, #pullback, __ad::kind(), #loans)),
            _ => value,
        };
        quote!(if true { #fail } #shape)
    }

    /// A value that is never reached, from which rustc can infer a returned closure's type.
    pub(super) fn stub_value(&self, variant: Variant) -> TokenStream {
        let boxed = self.returned_closure_bound(variant).map(|bound| quote!(as __ad::Box<dyn #bound>));
        quote!(__ad::never() #boxed)
    }

    pub(super) fn stub_loans(&self, compiled: &Compiled) -> TokenStream {
        let loans = self.params.iter().enumerate().map(|(position, param)| {
            let (source, result) = (self.region(param), self.result_region());
            if self.has_any_loan(param) {
                quote!(__ad::AnyLoan::NONE)
            } else if compiled.lenders.contains(&position) {
                quote!(__ad::lent(0, |_, _: &mut #source, _: &mut #result| {}))
            } else {
                quote!(__ad::NoLoan)
            }
        });
        quote!((#(#loans,)*))
    }

    /// Whether a pullback that runs at once can take an argument again.
    pub(super) fn is_held(&self, param: &Param) -> bool {
        self.reread_type(param).is_some()
            && !self.params.iter().any(|other| other.ty.is_mut_ref() && mentions(&self.result, "&"))
    }

    /// The `Arg`s for a split variant whose pullback runs at once, and the arguments that this takes again.
    pub(super) fn held_throughout(&self) -> (Vec<TokenStream>, Vec<TokenStream>) {
        let is_stable = |param: &Param| self.is_held(param);
        let usages = self.params.iter().map(|param| {
            let (usage, stable) =
                (derived("use", &param.local), if is_stable(param) { quote!(Yes) } else { quote!(No) });
            quote!(&__ad::Arg(__ad::No, __ad::Yes, __ad::live(#usage), __ad::#stable))
        });
        let again = self.params.iter().map(|param| {
            let own = &param.local;
            if is_stable(param) { quote!(__ad::again(__ad::Some(#own))) } else { quote!(__ad::gone()) }
        });
        (usages.collect(), again.collect())
    }

    /// A joint variant that runs the split one, `split`, and then its pullback.
    fn joint_from_split(&self, split: &TokenStream, on_companion: bool) -> TokenStream {
        let (result, back, seed, slots) = (local("ad_result"), local("ad_back"), seed(), self.slots());
        let (values, (usages, again)) = (self.params.iter().map(|param| &param.local), self.held_throughout());
        let (this, turbofish) = (on_companion.then(|| quote!(self,)), self.turbofish(None));
        quote! {
            let (#result, #back, ..) = #split #turbofish(#this #(#values,)* #(#usages),*);
            #back(#seed, (#(#again,)*), #(#slots),*);
            #result
        }
    }

    /// The generic arguments with which one variant, or an entry point, calls a variant.
    pub(super) fn turbofish(&self, width: Option<&TokenStream>) -> TokenStream {
        let (own, blanks) = (Self::names_of(&self.generics), self.params.iter().map(|_| quote!(_)));
        if own.is_empty() { TokenStream::new() } else { quote!(::<#(#own,)* #(#blanks,)* #width>) }
    }

    /// The body of a variant. `split` is the path of the split variant.
    pub(super) fn body(
        &self,
        variant: Variant,
        compiled: &Compiled,
        options: &Options,
        split: &TokenStream,
        on_companion: bool,
    ) -> TokenStream {
        if variant == Variant::Second {
            return self.second_body(compiled, options);
        }
        let code = match &compiled.bodies[variant as usize] {
            Some(code) => code.clone(),
            None if variant == Variant::Joint => self.joint_from_split(split, on_companion),
            None if options.settings.opaque.is_present() && self.has_active() => {
                let (mode, rule) =
                    if variant == Variant::Forward { ("forward", "frule") } else { ("reverse", "rrule") };
                let name = &self.name;
                let message =
                    format!("`{name}` is opaque and has no {mode} mode; write a #[{rule}({name}, ..)] for it");
                self.lacking(variant, compiled, Some(&message))
            }
            None if options.wants(variant) => self.lacking(variant, compiled, None),
            None => {
                let (name, mode, option) = if variant == Variant::Forward {
                    (&self.name, "forward", "reverse")
                } else {
                    (&self.name, "reverse", "forward")
                };
                self.lacking(
                    variant,
                    compiled,
                    Some(&format!("`{name}` has no {mode} mode; remove `{option}` from its #[autodiff]")),
                )
            }
        };
        self.enclose(&code)
    }

    /// The type that tells a call site how `self` is passed, and whether the result is a closure.
    pub(super) fn descriptor_type(&self) -> TokenStream {
        let private = &self.private;
        let mode = match self.params.first().filter(|param| param.receiver.is_some()).map(|param| &param.ty) {
            Some(_) if !self.borrows_self() => quote!(Moved),
            Some(Ty::Ref { mutable: true, .. }) => quote!(Exclusive),
            _ => quote!(Shared),
        };
        let same = if self.returns_closure() || self.returns_buffer { quote!(No) } else { quote!(Yes) };
        quote!(#private::Callee<#private::#mode, #private::#same>)
    }

    /// Marks the function as recursive if its body names it.
    pub(super) fn note_recursion(&mut self, body: &syn::Block) {
        self.boxed |= mentions(body, &self.name.to_string());
    }
}
