//! The impls by which a function's marker finds a rule, and calls it.

use super::arguments::{Argument, arguments, bundle};
use super::head::Mode;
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
    let (function, own) = (&site.function, &rule.generics);
    let function = quote!(#function::<#(#own),*>);
    let order = quote!(<__M::Jet as __ad::Jet>::ORDER);
    let body = match rule.head.mode {
        Mode::Forward => forward(rule, &arguments, &function),
        Mode::Reverse => {
            let (first, name) = (reverse(rule, &arguments, &function), local("rule"));
            quote!(if const { __M::REVERSE && #order > 0 } { let #name = #function; #second } else { #first })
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

/// A hash of all that a run has made.
fn outcome(arguments: &[Argument<'_>]) -> TokenStream {
    let (value, lent) = (local("value"), arguments.iter().filter(|it| it.is_lent()).map(Argument::borrowed));
    quote!(<__ad::rules::Outcome as ::core::default::Default>::default().with(&#value) #(.with(#lent))*)
}

fn forward(rule: &Rule, arguments: &[Argument<'_>], function: &TokenStream) -> TokenStream {
    let [tape, directions, direction, repeats, value, tangent, first, others, made] =
        ["tape", "directions", "direction", "repeats", "value", "tangent", "first", "others", "made"].map(local);
    let (mut notes, mut reads) = (TokenStream::new(), TokenStream::new());
    for argument in arguments.iter().filter(|it| it.has_tangent()) {
        let (Argument { role, value, place, derivative, .. }, start) = (argument, argument.named("start"));
        notes.extend(quote!(let #start = #directions.input::<#role, _>(&#value, #place);));
        reads.extend(
            quote!(let mut #derivative = #directions.tangent::<#role, _>(#direction, (&#value, #start), #place);),
        );
    }
    let inputs = arguments.iter().map(|it| {
        let (value, passed, view, derivative) = (&it.value, it.passed(), it.view(), &it.derivative);
        match it.closure {
            Some((input, output)) => quote!(__ad::ForwardFn::<#input, #output>::ad_new::<__M>(&#value, #direction)),
            None if !it.has_tangent() => passed,
            None if it.is_shared() => quote!(#passed, #view.map(|view| &*view)),
            None if it.is_lent() => quote!(#passed, #view.unwrap()),
            None => quote!(#passed, #derivative.unwrap()),
        }
    });
    let run = quote_spanned!(rule.span()=> #reads let (#value, #tangent) = #function(#(#inputs),*););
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

fn reverse(rule: &Rule, arguments: &[Argument<'_>], function: &TokenStream) -> TokenStream {
    let [tape, call, value, pullback, seed, result, matrix, row, repeats, made] =
        ["tape", "call", "value", "pullback", "seed", "result", "matrix", "row", "repeats", "made"].map(local);
    let [mut before, mut after, mut open, mut close] = std::array::from_fn(|_| TokenStream::new());
    let (mut inputs, mut again, mut shadows, mut gradients) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for argument in rule.keep.iter().map(|&position| &arguments[position]) {
        let (kept, borrowed, position) = (argument.named("kept"), argument.borrowed(), argument.position);
        before.extend(
            quote_spanned!(rule.span()=> let #kept = __ad::rules::keep(#borrowed, #call.is_stable(#position));),
        );
        again.push(quote!(&*#kept));
    }
    for argument in arguments {
        let (Argument { value, derivative, what, .. }, old, new) =
            (argument, argument.named("old"), argument.named("new"));
        if let Some((input, output)) = argument.closure {
            before.extend(quote!(let #old = <__ad::Ticket as ::core::default::Default>::default();));
            inputs.push(quote!(__ad::ReverseFn::<#input, #output>::ad_new(&#value, &#old)));
            gradients.push(quote!(#derivative));
            close.extend(quote_spanned!(rule.span()=> #old.redeem(#derivative);));
            continue;
        }
        inputs.push(argument.passed());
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
                open.extend(quote!(let mut #derivative = #old.zero();));
                shadows.push(view);
            }
        }
        before.extend(quote!(let #old = #port.input(&mut #matrix);));
        let returned = crate::names::moved_to(rule.span(), derivative);
        close.extend(quote_spanned!(rule.span()=> #old.add(#what, #returned.as_ref(), #row);));
    }
    let gradients = bundle(gradients);
    let run = quote_spanned!(rule.span()=> let (#value, #pullback) = #function(#(#inputs),*););
    let pull = quote_spanned! {rule.span()=>
        #open
        let #gradients = __ad::rules::owned(#pullback)(#seed.seed(#row), #(#again,)* #(#shadows),*);
        #close
    };
    let mut derived = quote_spanned! {rule.span()=>
        __ad::rules::pullback(#tape, &#value, ::core::option::Option::None, move |#seed| {
            let #row = &mut __ad::rules::Row::new(0);
            #pull
        })
    };
    if arguments.iter().all(|it| it.closure.is_none()) {
        let (output, has_lent) = (&rule.signature.output, arguments.iter().any(Argument::is_lent));
        let (copies, outcome) = (arguments.iter().map(Argument::copy), outcome(arguments));
        before.extend(
            quote!(let #repeats = !__M::REVERSE && (#has_lent || !<#output as __ad::Differentiable>::AD_IS_FLOAT);),
        );
        before.extend(arguments.iter().filter_map(Argument::snapshot));
        derived = quote_spanned! {rule.span()=>
            if const { __M::REVERSE } { #derived } else {
                let #made = (&#value, #repeats.then(|| #outcome), #matrix);
                __ad::rules::transposed(#tape, #made, |#seed, #row| { #pull }, |#seed, #row| {
                    #(#copies)*
                    #run
                    #pull
                    #outcome
                })
            }
        };
    }
    quote_spanned! {rule.span()=>
        let mut #matrix = <__ad::rules::Matrix<__M> as ::core::default::Default>::default();
        #before
        #run
        #after
        let #result = #derived;
        (#value, #result)
    }
}
