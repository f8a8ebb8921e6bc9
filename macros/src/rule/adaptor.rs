//! The impls by which a function's marker finds a rule, and calls it.

use super::arguments::{Argument, arguments, bundle};
use super::closure::Closure;
use super::head::Mode;
use super::keep::{Keeping, generic_arguments};
use super::model::{Owner, Rule, is_closure};
use crate::names::local;
use crate::signature::Activity;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

/// Where a rule is attached.
pub struct Site<'a> {
    pub marker: TokenStream,
    /// The marker's parameters, without bounds.
    pub parameters: TokenStream,
    pub key: TokenStream,
    pub owner: Owner<'a>,
    /// The path of the user's function.
    pub function: TokenStream,
}

/// `second` is the body of `apply` at second order, as a block.
pub fn impls(rule: &Rule, site: &Site<'_>, second: &TokenStream) -> TokenStream {
    let (Site { marker, parameters, key, .. }, signature, tag) = (site, &rule.signature, rule.head.mode.tag());
    let (generics, floats) = (rule.generics_within(site.owner), &signature.floats);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);

    let (arguments, output) = (arguments(rule), &signature.output);
    let (values, types): (Vec<_>, Vec<_>) = arguments.iter().map(|it| (&it.value, &it.parameter.ty)).unzip();
    let [tape, call] = ["tape", "call"].map(local);
    let places =
        arguments.iter().filter(|it| it.has_tangent()).map(|Argument { place, position, parameter, .. }| {
            let ty = &parameter.ty;
            quote!(let #place = #call.place::<__ad::ShadowOf<#ty, __M>>(#position);)
        });
    let (function, own) = (&site.function, generic_arguments(rule, &arguments));
    let function = quote!(#function::<#(#own),*>);
    let is_asked = |it: &&Argument<'_>| it.closure.is_some() || rule.queries.contains(&it.position);
    let activities = arguments.iter().filter(is_asked).map(Argument::activity);
    let order = quote!(<__M::Jet as __ad::Jet>::ORDER);
    let body = match rule.head.mode {
        Mode::Forward => forward(rule, &arguments, &function),
        Mode::Reverse => {
            let (first, name) = (reverse(rule, &arguments, &function, site.owner), local("rule"));
            // Its type is settled by the call, which a rule that takes a closure lacks at second order.
            let named = arguments.iter().all(|it| !it.parameter.is_callable).then(|| quote!(let #name = #function;));
            let given = rule.head.second_order.as_ref().map(|path| quote!(#path(#tape, (#(#values,)*))));
            let second = given.as_ref().unwrap_or(second);
            quote!(if const { __M::REVERSE && #order > 0 } { #named #second } else { #first })
        }
    };
    let limits = limits(rule, &order);
    let delegates = if rule.delegates { quote!(__ad::Yes) } else { quote!(__ad::No) };
    let has = quote_spanned!(crate::names::reported_at(rule.head.target_name().span())=>
        impl<#parameters> __ad::rules::HasOneRule<__ad::rules::#tag, __Rule, #key> for #marker {
            type Delegates = #delegates;
        }
    );
    quote! {
        pub struct __Rule;

        #has

        impl #generics __ad::rules::Rule<__ad::rules::#tag, __Rule, #key, (#(#types,)*), #output> for #marker
        where
            #(#predicates,)* #(#floats: __ad::Differentiable<Tangent = #floats> + 'static,)*
        {
            #[inline]
            fn apply<__M: __ad::Mode, __S: __ad::Shadow>(
                #tape: &mut __ad::Tape<__M>,
                (#(mut #values,)*): (#(#types,)*),
                #call: __ad::rules::Site<'_, impl __ad::Parcels>,
            ) -> (#output, __ad::Held<__S>) {
                use __ad::rules::Otherwise as _;
                #limits
                #(#places)*
                #(#activities)*
                #body
            }
        }
    }
}

/// Fails the build of a mode that the rule cannot serve.
fn limits(rule: &Rule, order: &TokenStream) -> TokenStream {
    let (name, mode) = (rule.head.target_name(), rule.head.mode);
    let (is_own, other, too_high) = match mode {
        Mode::Forward => (quote!(!__M::REVERSE), Mode::Reverse, quote!(#order + __M::REVERSE as usize > 1)),
        Mode::Reverse => (quote!(__M::REVERSE), Mode::Forward, quote!(!__M::REVERSE && #order > 1)),
    };
    let fallback = format!("add `fallback` to the attribute of `{name}` to differentiate its body");
    let closures = rule.signature.parameters.iter().any(is_closure).then(|| {
        let message = format!(
            "the {mode} of `{name}` takes a closure, so it serves one mode; write an #[{other}] too, or {fallback}"
        );
        quote!(::core::assert!(#is_own, #message);)
    });
    let fix = match mode {
        Mode::Forward => format!("for a Hessian, write an #[rrule] and add `order = 2` to `{name}`"),
        Mode::Reverse => "take the inner derivative in reverse mode".to_owned(),
    };
    let message = format!("the {mode} of `{name}` has no derivative of this order; {fix}");
    let checks = quote!(#closures ::core::assert!(!(#too_high), #message););
    crate::names::moved_to(crate::names::reported_at(name.span()), quote!(const { #checks };))
}

/// The arguments of the rule that say which others are active.
pub fn answers(rule: &Rule, arguments: &[Argument<'_>]) -> TokenStream {
    let names = rule.queries.iter().map(|&position| arguments[position].named("active"));
    quote!(#(#names,)*)
}

/// A hash of all that a run has made.
fn outcome(arguments: &[Argument<'_>]) -> TokenStream {
    let (value, lent) = (local("value"), arguments.iter().filter(|it| it.is_lent()).map(Argument::borrowed));
    quote!(<__ad::rules::Outcome as ::core::default::Default>::default().with(&#value) #(.with(#lent))*)
}

fn forward(rule: &Rule, arguments: &[Argument<'_>], function: &TokenStream) -> TokenStream {
    let [tape, directions, direction, repeats, value, tangent, first, others, made] =
        ["tape", "directions", "direction", "repeats", "value", "tangent", "first", "others", "made"].map(local);
    let [mut notes, mut reads, mut returns] = std::array::from_fn(|_| TokenStream::new());
    for argument in arguments.iter().filter(|it| it.has_tangent()) {
        let (Argument { role, value, place, derivative, .. }, start) = (argument, argument.named("start"));
        notes.extend(quote!(let #start = #directions.input::<#role, _>(&#value, #place);));
        let read = if argument.is_shared() {
            let (lender, subject, is_slice) = (argument.named("lender"), argument.subject(), argument.is_slice());
            notes.extend(
                quote!(let #lender = __ad::rules::Tangents::new::<#subject>(#tape, #value, #place, #is_slice);),
            );
            returns.extend(quote!(#lender.settle((&#directions, #direction), #derivative);));
            quote!(#lender.lend::<#subject>((&#directions, #direction), (#value, #start), #place))
        } else {
            quote!(#directions.tangent::<#role, _>(#direction, (&#value, #start), #place))
        };
        reads.extend(quote!(let mut #derivative = #read;));
    }
    let inputs = arguments.iter().map(|it| {
        let (value, passed, derivative, is_active) = (&it.value, it.passed(), &it.derivative, it.named("active"));
        let view = if it.is_shared() { it.loan_view() } else { it.view() };
        match it.closure.map(Closure::forwarding) {
            Some(new) => quote!(#new(&#value, #direction, #is_active)),
            None if !it.has_tangent() => passed,
            None if it.is_shared() => quote!(#passed, #view.map(|view| &*view)),
            None if it.is_lent() => quote!(#passed, #view.unwrap()),
            None => quote!(#passed, #derivative.unwrap()),
        }
    });
    let answers = answers(rule, arguments);
    let run = quote_spanned!(rule.span()=> #reads let (#value, #tangent) = #function(#(#inputs,)* #answers); #returns);
    let lent = || arguments.iter().filter(|it| it.is_lent());
    let buffers = lent().map(|it| &it.derivative);
    let (results, all) =
        (quote!((#tangent, #(#buffers.unwrap(),)*)), quote!(::core::iter::once(&#first).chain(&#others)));
    let writes = lent().enumerate().map(|(index, it)| {
        let (Argument { what, value, place, .. }, subject, index) = (it, it.subject(), syn::Index::from(index + 1));
        quote!(#directions.write::<#subject>((#what, &*#value, #place), #all.map(|run| &run.#index));)
    });
    let (snapshots, copies) = (arguments.iter().map(Argument::snapshot), arguments.iter().map(Argument::copy));
    let (renews, outcome) = (lent().map(Argument::renew), outcome(arguments));
    let has_closures = arguments.iter().any(|it| it.closure.is_some());
    quote_spanned! {rule.span()=>
        let mut #directions = __ad::rules::Directions::<__M>::new(#has_closures);
        #notes
        let (#direction, #repeats) = (0, #directions.count() > 1);
        #(#snapshots)*
        #run
        let (#first, #made) = (#results, #repeats.then(|| #outcome));
        let #others = __ad::rules::further(#directions.count(), #made, |#direction| {
            #(#copies)*
            #run
            (#outcome, #results)
        });
        #(#renews)*
        #(#writes)*
        let #tangent = #directions.output(#tape, &#value, #all.map(|run| &run.0));
        (#value, #tangent)
    }
}

/// The way to an argument's adjoints, in the shape that it has now.
pub fn port(argument: &Argument<'_>) -> TokenStream {
    let Argument { role, value, place, .. } = argument;
    quote!(__ad::rules::Port::<_, __M>::new::<#role, _>(&#value, #place))
}

fn reverse(rule: &Rule, arguments: &[Argument<'_>], function: &TokenStream, owner: Owner<'_>) -> TokenStream {
    let [tape, value, pullback, seed, result, matrix, row, repeats, made, at_once] =
        ["tape", "value", "pullback", "seed", "result", "matrix", "row", "repeats", "made", "at_once"].map(local);
    let [mut before, mut after, mut open, mut close] = std::array::from_fn(|_| TokenStream::new());
    let (mut inputs, mut shadows, mut gradients, mut lent) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let has_closures = arguments.iter().any(|it| it.closure.is_some());
    let mut records = TokenStream::new();
    for argument in arguments {
        let (Argument { value, derivative, what, place, .. }, old, new) =
            (argument, argument.named("old"), argument.named("new"));
        if let Some(wrap) = argument.closure.map(Closure::reversing) {
            let (is_active, on) = (argument.named("active"), argument.named("tape"));
            before.extend(quote!(let #old = <__ad::Ticket as ::core::default::Default>::default();));
            records.extend(quote!(let #on = (!#at_once).then_some(&mut *#tape);));
            records.extend(quote!(let #new = #wrap(&#value, &#old, #is_active).ad_on(#on);));
            inputs.push((quote!(#new), quote!(#wrap(&#value, &#old, #is_active))));
            gradients.push(quote!(#derivative));
            close.extend(quote_spanned!(rule.span()=> #old.redeem(#derivative, #row);));
            continue;
        }
        inputs.push((argument.passed(), argument.passed()));
        let (port, view) = (port(argument), argument.view());
        match argument.parameter.activity {
            Activity::Const => continue,
            Activity::Active => {
                gradients.push(quote!(#derivative));
                close.extend(quote!(let #derivative = ::core::option::Option::Some(#derivative);));
            }
            Activity::Duplicated if argument.is_lent() => {
                after.extend([argument.renew(), quote!(let #new = #port.output(&mut #matrix);)]);
                open.extend(quote!(let mut #derivative = ::core::option::Option::Some(#new.seed(#row));));
                shadows.push(quote!(#view.unwrap()));
            }
            Activity::Duplicated => {
                // A closure may have captured the same cells.
                let (may_lend, subject) = (argument.is_slice() && !has_closures, argument.subject());
                let others = quote!(#may_lend.then_some(&[#(#lent.cells()),*]));
                before.extend(quote!(
                    let #old = __ad::rules::Shadows::new::<#subject>((#tape, &mut #matrix), #value, #place, #others);
                ));
                open.extend(quote!(let mut #derivative = #old.lend();));
                shadows.push(argument.loan_view());
                close.extend(quote!(#old.settle(#what, #derivative, #row);));
                lent.push(old);
                continue;
            }
        }
        before.extend(quote!(let #old = #port.input(&mut #matrix);));
        let returned = crate::names::moved_to(rule.span(), derivative);
        close.extend(quote_spanned!(rule.span()=> #old.add(#what, #returned.as_ref(), #row);));
    }
    let (Keeping { before: keeps, handed, doubts }, gradients) =
        (Keeping::of(rule, arguments, owner), bundle(gradients));
    let ((first, later), answers): ((Vec<_>, Vec<_>), _) = (inputs.into_iter().unzip(), answers(rule, arguments));
    let [run, run_again] = [first, later]
        .map(|inputs| quote_spanned!(rule.span()=> let (#value, #pullback) = #function(#(#inputs,)* #answers);));
    let pull = quote_spanned! {rule.span()=>
        #open
        let #gradients = __ad::rules::owned(#pullback)(#seed.seed(#row), #(#handed,)* #(#shadows),*);
        #close
    };
    let mut derived = quote_spanned! {rule.span()=>
        __ad::rules::pullback(#tape, &#value, ::core::option::Option::None, move |#seed| {
            let #row = &mut <__ad::rules::Row as ::core::default::Default>::default();
            #pull
        })
    };
    if !has_closures || !doubts.is_empty() {
        let (output, has_lent) = (&rule.signature.output, arguments.iter().any(Argument::is_lent));
        let (copies, outcome) = (arguments.iter().map(Argument::copy), outcome(arguments));
        before
            .extend(quote!(let #repeats = #at_once && (#has_lent || !<#output as __ad::Differentiable>::AD_IS_FLOAT);));
        before.extend(arguments.iter().filter_map(Argument::snapshot));
        derived = quote_spanned! {rule.span()=>
            if const { __M::REVERSE } #(&& #doubts)* { #derived } else {
                let #made = (&#value, #repeats.then(|| #outcome), #matrix);
                __ad::rules::transposed(#tape, #made, |#seed, #row| { #pull }, |#seed, #row| {
                    #(#copies)*
                    #run_again
                    #pull
                    #outcome
                })
            }
        };
    }
    quote_spanned! {rule.span()=>
        #keeps
        let #at_once = !(__M::REVERSE #(&& #doubts)*);
        let mut #matrix = __ad::rules::Matrix::<__M>::new(#at_once);
        #before
        #records
        #run
        #after
        let #result = #derived;
        (#value, #result)
    }
}
