//! An rrule at second order, from the derivative of its own code.
//!
//! The rule and its pullback are joined into one `#[autodiff]` function, the *gradient*, from the arguments, a seed
//! and the incoming shadows to the gradient of each argument. That is linear in the seed, so its pullback along the
//! arguments' tangents gives both the result's tangent and the curvature.

use super::adaptor::{answers, port};
use super::arguments::{Argument, arguments, bundle};
use super::model::{Owner, Rule, bare, declared, is_mutable, is_named, referent};
use super::shape::pullback_call;
use crate::names::local;
use crate::names::mentions;
use crate::signature::rewrite::{RenameSelf, ReplaceSelf};
use crate::signature::{Activity, is_reference};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, Pat, Stmt, Type, parse_quote};

/// What stands in for the second order of a rule that has none.
fn missing(reason: &str) -> TokenStream {
    quote!({
        const { ::core::assert!(!__M::REVERSE || <__M::Jet as __ad::Jet>::ORDER == 0, #reason) };
        ::core::unreachable!()
    })
}

pub fn not_asked_for(rule: &Rule) -> TokenStream {
    let name = rule.head.target_name();
    missing(&format!(
        "`{name}` has an rrule, and no second derivative; add `order = 2` to `{name}` to have its rule differentiated"
    ))
}

/// The body of `apply`, for a function that has the option `order = 2`.
pub fn body(rule: &Rule, block: &Block, owner: Owner<'_>) -> TokenStream {
    let (arguments, name) = (arguments(rule), rule.head.target_name());
    let lacks = |reason| missing(&format!("the rrule of `{name}` has no second derivative, since it {reason}"));
    if rule.signature.parameters.iter().any(|parameter| parameter.is_callable) {
        return lacks("takes a closure");
    }
    match gradient(rule, &arguments, block, owner) {
        Some(function) => {
            let sweeps = sweeps(rule, &arguments, owner);
            quote!({ #function #sweeps })
        }
        None => lacks("does not end with the pair `(value, |seed, ..| ..)`, or returns early"),
    }
}

/// A name in the gradient function. That function is read again, so the name goes by its text.
fn own(stem: &str, argument: &Argument<'_>) -> Ident {
    format_ident!("__{stem}{}", argument.position)
}

/// The owned form of what a shadow's written type lends.
fn owned(shadow: &Type) -> Option<Type> {
    let lent = match bare(shadow) {
        Type::Path(path) if is_named(shadow, "Option") => {
            crate::syntax::first_argument(&path.path.segments.last()?.arguments)?
        }
        other => other,
    };
    Some(match bare(&is_reference(lent)?.elem) {
        Type::Slice(syn::TypeSlice { elem, .. }) => parse_quote!(__ad::Vec<#elem>),
        other => other.clone(),
    })
}

/// A reference to all of `name`, which owns a copy of the argument or its tangent.
fn whole(name: &Ident, argument: &Argument<'_>, mutability: &TokenStream) -> TokenStream {
    if matches!(bare(argument.subject()), Type::Slice(_)) {
        quote!(&#mutability #name[..])
    } else {
        quote!(&#mutability #name)
    }
}

fn gradient(rule: &Rule, arguments: &[Argument<'_>], block: &Block, owner: Owner<'_>) -> Option<TokenStream> {
    let (mut block, call) = (block.clone(), pullback_call(rule)?);
    RenameSelf.visit_block_mut(&mut block);
    owner.into_iter().for_each(|(_, ty)| ReplaceSelf { ty, types: &[], of_trait: None }.visit_block_mut(&mut block));
    let (Stmt::Expr(Expr::Tuple(pair), None), statements) = block.stmts.split_last()? else { return None };
    let (value, Expr::Closure(mut pullback)) = (pair.elems.first()?, pair.elems.last()?.clone()) else { return None };
    if statements.iter().any(|statement| mentions(statement, "return")) {
        return None;
    }
    // The signature no longer gives the pullback its types.
    for (input, ty) in pullback.inputs.iter_mut().zip(&call.inputs).filter(|(input, _)| !matches!(input, Pat::Type(_)))
    {
        *input = Pat::Type(parse_quote!(#input: #ty));
    }
    let returned: Type =
        if let syn::ReturnType::Type(_, ty) = &call.output { (**ty).clone() } else { parse_quote!(()) };
    let body = &pullback.body;
    (*pullback.body, pullback.output) = (parse_quote!({ #body }), parse_quote!(-> #returned));

    let (mut inputs, mut bindings, mut handed) = (Vec::new(), TokenStream::new(), vec![quote!(__seed)]);
    for (argument, pattern) in arguments.iter().zip(&rule.inputs) {
        let (given, copy, subject) = (own("argument", argument), own("copy", argument), argument.subject());
        if is_mutable(argument.parameter) {
            let method = if matches!(bare(subject), Type::Slice(_)) { quote!(to_vec) } else { quote!(clone) };
            let lent = whole(&copy, argument, &quote!(mut));
            inputs.push(quote!(#given: &#subject));
            bindings.extend(quote!(let mut #copy = #given.#method(); let #pattern: &mut #subject = #lent;));
        } else {
            let ty = if argument.is_shared() { quote!(&#subject) } else { quote!(#subject) };
            inputs.push(quote!(#given: #ty));
            bindings.extend(quote!(let #pattern: #ty = #given;));
        }
    }
    for argument in rule.keep.iter().map(|&position| &arguments[position]) {
        let (given, kept) = (own("argument", argument), own("kept", argument));
        if referent(argument.parameter).is_some() {
            handed.push(quote!(#given));
        } else {
            bindings = quote!(let #kept = #given.clone(); #bindings);
            handed.push(quote!(&#kept));
        }
    }
    // The derivative by every argument is wanted.
    bindings.extend(rule.answers.iter().map(|name| quote!(let #name: bool = true;)));
    let (mut shadows, mut types) = (Vec::new(), vec![None; arguments.len()]);
    for ((position, _), written) in rule.with(Activity::Duplicated).zip(call.inputs.iter().skip(1 + rule.keep.len())) {
        let (argument, ty) = (&arguments[position], owned(written)?);
        let (name, lent) = (own("gradient", argument), whole(&own("gradient", argument), argument, &quote!(mut)));
        shadows.push(quote!(mut #name: #ty));
        handed.push(if argument.is_lent() { lent } else { quote!(Some(#lent)) });
        types[position] = Some(ty);
    }
    let active: Vec<_> = rule.with(Activity::Active).map(|(position, _)| position).collect();
    for (index, &position) in active.iter().enumerate() {
        types[position] = match bare(&returned) {
            Type::Tuple(tuple) if active.len() > 1 => Some(tuple.elems.iter().nth(index)?.clone()),
            _ => Some(returned.clone()).filter(|_| active.len() == 1),
        };
    }
    let bound = bundle(
        active.iter().map(|&position| own("gradient", &arguments[position])).map(|name| quote!(#name)).collect(),
    );
    let results = arguments.iter().filter(|it| it.has_tangent()).map(|it| own("gradient", it));
    let constants = arguments.iter().filter(|it| !it.has_tangent()).map(|it| own("argument", it));
    let (krate, seed, types) = (&rule.head.options.krate, call.inputs.first()?, types.iter().flatten());
    let mut generics = rule.generics_within(owner);
    let is_written = |it: &syn::GenericParam| !matches!(it, syn::GenericParam::Lifetime(it) if it.lifetime.ident.to_string().starts_with("__f"));
    generics.params = generics.params.into_iter().filter(is_written).collect();
    let clause = &generics.where_clause;
    Some(quote! {
        #[#krate::autodiff(#(#constants = Const,)* __seed = Active, crate = #krate)]
        fn __gradient #generics(#(#inputs,)* __seed: #seed, #(#shadows),*) -> (u64, #(#types,)*) #clause {
            #bindings
            #(#statements)*
            let __value = #value;
            let __digest = #krate::constant(__ad::rules::digest(&__value));
            let __pullback = #pullback;
            let #bound = __pullback(#(#handed),*);
            (__digest, #(#results,)*)
        }
    })
}

/// Copies each argument that a run of the gradient function could change through a `Cell`.
fn fresh(arguments: &[Argument<'_>]) -> TokenStream {
    let each = |argument: &Argument<'_>| {
        let (saved, fresh) = (argument.named("saved"), argument.named("fresh"));
        let again = quote!(__ad::rules::Again(&*#saved));
        quote!(let #fresh = #again.__may_hold_cells().then(|| __ad::Repeatable::saved(&*#saved));)
    };
    arguments.iter().filter(|it| it.is_shared()).map(each).collect()
}

/// The arguments of the gradient function. `part` picks the seeds, or their tangents, from the pairs that hold both.
fn inputs(arguments: &[Argument<'_>], part: &TokenStream) -> TokenStream {
    let (seed, clone) = (local("seed"), quote!(::core::clone::Clone::clone));
    let values = arguments.iter().map(|argument| {
        let (saved, fresh) = (argument.named("saved"), argument.named("fresh"));
        match referent(argument.parameter) {
            Some(_) if argument.is_shared() => quote!(&**#fresh.as_ref().unwrap_or(&#saved)),
            Some(_) => quote!(&*#saved),
            None => quote!(*__ad::Repeatable::saved(&*#saved)),
        }
    });
    let shadows = arguments.iter().filter(|it| it.parameter.activity == Activity::Duplicated).map(|argument| {
        let (shadow, direction) = (argument.named("shadow"), argument.named("direction"));
        if argument.is_lent() {
            quote!(#clone(&#shadow.#part))
        } else {
            quote!(__ad::Differentiable::zero_tangent(&#direction))
        }
    });
    quote!(#(#values,)* #clone(&#seed.#part), #(#shadows),*)
}

fn sweeps(rule: &Rule, arguments: &[Argument<'_>], owner: Owner<'_>) -> TokenStream {
    let [tape, seed, value, back, tangent, result, function] =
        ["tape", "seed", "value", "back", "tangent", "result", "rule"].map(local);
    let [mut before, mut after, mut written, mut open, mut close] = std::array::from_fn(|_| TokenStream::new());
    for argument in arguments {
        let [saved, direction, moved, shadow, old, new, curvature, linear] =
            ["saved", "direction", "moved", "shadow", "old", "new", "curvature", "linear"]
                .map(|stem| argument.named(stem));
        let (Argument { what, value, place, derivative, .. }, borrowed, subject) =
            (argument, argument.borrowed(), argument.subject());
        before.extend(quote!(let #saved = __ad::rules::owned(__ad::Repeatable::saved(#borrowed));));
        if !argument.has_tangent() {
            continue;
        }
        let (port, read, zero) =
            (port(argument), argument.tangent(&quote!(0)), quote!(__ad::Differentiable::zero_tangent(#borrowed)));
        before.extend(quote!(let #direction = #read.unwrap_or_else(|| #zero); let #old = #port;));
        close.extend(quote!(#old.add_second(#what, &#derivative, [&#curvature, &#linear]);));
        if argument.is_lent() {
            let write = quote!(__ad::rules::write::<#subject, __M>(#what, &*#value, #place, 0, &#moved););
            after.extend(quote!(let #shadow = (__ad::rules::ordinary(#zero),);));
            written.extend([argument.renew(), write, quote!(let #new = #port;)]);
            open.extend(quote!(let #shadow = #new.take_pair();));
        }
    }
    let each = |stem: &str, only_references: bool| -> Vec<Ident> {
        let is_listed = |it: &&Argument<'_>| it.has_tangent() && (!only_references || referent(it.parameter).is_some());
        arguments.iter().filter(is_listed).map(|it| it.named(stem)).collect()
    };
    let [directions, derivatives, curvatures, linears] =
        ["direction", "derivative", "curvature", "linear"].map(|stem| each(stem, false));
    let (moved, generics, passed) =
        (each("moved", true), declared(&rule.generics_within(owner)), arguments.iter().map(Argument::passed));
    let (seeds, tangents) = (inputs(arguments, &quote!(0)), inputs(arguments, &quote!(1)));
    let (fresh, answers, [digest, first]) =
        (fresh(arguments), answers(rule, arguments), ["digest", "first"].map(local));
    let pull = quote! {
        #fresh
        let ((#digest, #(#derivatives,)*), #back) = __gradient::<#(#generics),*>::vjp(#seeds);
        let (#(#curvatures,)* #tangent, #(#moved,)*) = #back((__ad::NoTangent, #(::core::clone::Clone::clone(&#directions),)*));
    };
    quote! {
        const { ::core::assert!(!__M::REVERSE || <__M::Jet as __ad::Jet>::WIDTH <= 1 && <__M::Jet as __ad::Jet>::ORDER <= 1, "an rrule has no derivative of this order") };
        #before
        let (#value, _) = #function(#(#passed,)* #answers);
        // Any seed gives the tangent, if the pullback takes no short cut there.
        let #seed = (__ad::rules::ordinary(__ad::Differentiable::zero_tangent(&#value)),);
        #after #pull #written
        let #first = #digest;
        let #result = __ad::rules::pullback(#tape, &#value, ::core::option::Option::Some(&#tangent), move |#seed| {
            let #seed = #seed.take_pair();
            #open #pull
            __ad::rules::repeats(#first, #digest);
            #fresh
            let (_, #(#linears,)*) = __gradient::<#(#generics),*>(#tangents);
            #close
        });
        (#value, #result)
    }
}
