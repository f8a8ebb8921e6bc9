//! The impls by which a function's marker finds a rule, and calls it.

use super::arguments::{Argument, arguments, bundle};
use super::head::Mode;
use super::model::{Owner, Rule, is_mutable};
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
    let body = match rule.head.mode {
        Mode::Forward => forward(rule, &arguments, &function),
        Mode::Reverse => {
            let first = reverse(rule, &arguments, &function);
            let name = local("rule");
            quote!(if const { <__M::Jet as __ad::Jet>::ORDER > 0 } { let #name = #function; #second } else { #first })
        }
    };
    let has = quote_spanned!(crate::names::reported_at(rule.head.target_name().span())=>
        impl<#parameters> __ad::rules::HasOneRule<__ad::rules::#tag, __Rule, #key> for #marker {}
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
                #(#places)*
                #body
            }
        }
    }
}

fn forward(rule: &Rule, arguments: &[Argument<'_>], function: &TokenStream) -> TokenStream {
    let [tape, lane, value, tangent, earlier, tangents] =
        ["tape", "lane", "value", "tangent", "earlier", "tangents"].map(local);
    let reads = arguments.iter().filter(|it| it.has_tangent()).map(|it| {
        let (derivative, tangent) = (&it.derivative, it.tangent(&quote!(#lane)));
        quote!(let mut #derivative = #tangent;)
    });
    let lent: Vec<_> = arguments.iter().filter(|it| it.is_lent()).collect();
    let (reads, buffers): (TokenStream, Vec<_>) = (reads.collect(), lent.iter().map(|it| &it.derivative).collect());
    let run = |is_last: bool| {
        let inputs = arguments.iter().map(|it| {
            let (value, borrowed, view, derivative) = (&it.value, it.borrowed(), it.view(), &it.derivative);
            let passed = match it.closure {
                Some((input, output)) => quote!(__ad::ForwardFn::<#input, #output>::ad_new::<__M>(&#value, #lane)),
                None if is_last || it.is_shared() || (is_mutable(it.parameter) && !it.is_lent()) => it.passed(),
                None if it.is_lent() => quote!(&mut *__ad::rules::Again(#borrowed).__again()),
                None => quote!(*__ad::rules::Again(#borrowed).__again()),
            };
            match it.has_tangent() {
                false => passed,
                true if it.is_shared() => quote!(#passed, #view.map(|view| &*view)),
                true if it.is_lent() => quote!(#passed, #view.unwrap()),
                true => quote!(#passed, #derivative.unwrap()),
            }
        });
        quote_spanned!(rule.span()=> #reads let (#value, #tangent) = #function(#(#inputs),*);)
    };
    let (repeat, last, renews) = (run(false), run(true), lent.iter().map(|it| it.renew()));
    let writes = lent.iter().map(|it| {
        let (Argument { what, value, place, derivative, .. }, subject) = (it, it.subject());
        quote!(__ad::rules::write::<#subject, __M>(#what, &*#value, #place, #lane, &#derivative.unwrap());)
    });
    quote_spanned! {rule.span()=>
        use __ad::rules::CannotRepeat as _;
        let mut #earlier = __ad::Vec::new();
        for #lane in 0..<__M as __ad::rules::Lanes>::LAST {
            #repeat
            #earlier.push((#tangent, #(#buffers,)*));
        }
        let #lane = <__M as __ad::rules::Lanes>::LAST;
        #last
        #(#renews)*
        let #tangents = #earlier.into_iter().chain([(#tangent, #(#buffers,)*)]).enumerate();
        let #tangents = #tangents.map(|(#lane, (#tangent, #(#buffers,)*))| { #(#writes)* #tangent });
        let #tangent = __ad::rules::output(#tape, &#value, #tangents);
        (#value, #tangent)
    }
}

/// The way to an argument's adjoints, in the shape that it has now.
pub fn port(argument: &Argument<'_>) -> TokenStream {
    let Argument { role, value, place, .. } = argument;
    quote!(__ad::rules::Port::<_, __M>::new::<#role, _>(&#value, #place))
}

fn reverse(rule: &Rule, arguments: &[Argument<'_>], function: &TokenStream) -> TokenStream {
    let [tape, call, value, pullback, seed, result] =
        ["tape", "call", "value", "pullback", "seed", "result"].map(local);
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
                after.extend([argument.renew(), quote!(let #new = #port;)]);
                open.extend(quote!(let mut #derivative = ::core::option::Option::Some(#new.take());));
                shadows.push(quote!(#view.unwrap()));
            }
            Activity::Duplicated => {
                open.extend(quote!(let mut #derivative = #old.zero();));
                shadows.push(view);
            }
        }
        before.extend(quote!(let #old = #port;));
        let returned = crate::names::moved_to(rule.span(), derivative);
        close.extend(quote_spanned!(rule.span()=> #old.add(#what, #returned.as_ref());));
    }
    let gradients = bundle(gradients);
    quote_spanned! {rule.span()=>
        #before
        let (#value, #pullback) = #function(#(#inputs),*);
        #after
        let #result = __ad::rules::pullback(#tape, &#value, ::core::option::Option::None, move |#seed| {
            #open
            let #gradients = __ad::rules::owned(#pullback)(#seed.take(), #(#again,)* #(#shadows),*);
            #close
        });
        (#value, #result)
    }
}
