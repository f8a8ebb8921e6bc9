//! `differentiable!`. The closure is compiled as the result of a function, once for each mode.

use super::{label, roles};
use crate::errors::Errors;
use crate::names::local;
use crate::names::mentions;
use crate::print::Surroundings;
use crate::signature::rewrite::{NameLifetimes, replace_word};
use crate::signature::{Options, Parameter, Signature};
use crate::{compile, syntax};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, ExprClosure, Generics, Pat, Result, Token, Type, parse_quote};

const MOST_PARAMETERS: usize = 6;

/// Takes the runtime's path, a comma and the closure.
pub fn differentiable(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let (krate, _) = (input.parse::<syn::Path>()?, input.parse::<Token![,]>()?);
        let (closure, _) = (input.parse::<Expr>()?, input.parse::<Option<Token![,]>>()?);
        Ok((krate, closure))
    };
    let mut errors = Errors::default();
    let expanded = parse.parse2(input).and_then(|(krate, mut closure)| {
        while let Expr::Group(group) = closure {
            closure = *group.expr;
        }
        let Expr::Closure(closure) = closure else {
            return Err(Error::new_spanned(closure, "`differentiable!` takes a closure; write `|x: f64| f(x)`"));
        };
        expand(&closure, &Options { krate, ..Options::default() }, &mut errors)
    });
    match expanded.map_err(|error| errors.push(error)) {
        Ok(expanded) if errors.count() == 0 => expanded,
        _ => {
            let errors = errors.into_tokens();
            quote!({ #errors })
        }
    }
}

fn written_type(input: &Pat) -> Result<&Type> {
    let is_inferred = |ty: &Type| {
        let mut ty = ty.clone();
        NameLifetimes::default().visit_type_mut(&mut ty);
        mentions(&ty, "_")
    };
    match input {
        Pat::Type(typed) if !is_inferred(&typed.ty) => Ok(&typed.ty),
        _ => Err(Error::new_spanned(input, "this parameter needs its whole type written, as in `x: &[f64]`")),
    }
}

fn expand(closure: &ExprClosure, options: &Options, errors: &mut Errors) -> Result<TokenStream> {
    let (inputs, asyncness, krate) = (&closure.inputs, closure.asyncness, &options.krate);
    let types = inputs.iter().map(written_type).collect::<Result<Vec<_>>>()?;
    let head = syn::parse2(quote!(#asyncness fn closure(#inputs)))?;
    let signature = Signature::new(&head, &syn::Visibility::Inherited, (&Generics::default(), None), options, errors);
    if signature.parameters.iter().all(Parameter::is_const) {
        let message = "this closure has nothing to differentiate; give it a parameter that holds a float";
        return Err(Error::new_spanned(closure, message));
    }
    if types.len() > MOST_PARAMETERS {
        return Err(Error::new_spanned(inputs, "`differentiable!` takes up to six parameters; put some in a tuple"));
    }

    let (values, made): (Vec<_>, _) = ((0..types.len()).map(syntax::argument).collect(), local("closure"));
    let shadows = signature.parameters.iter().zip(&types);
    let shadows: Vec<_> = shadows
        .map(|(it, ty)| if it.is_const() { quote!(__ad::Inert) } else { quote!(__ad::ShadowOf<#ty, __M>) })
        .collect();
    let lifted = lifted(closure, options, errors);
    let lifts = [quote!(Forward), quote!(Wide), quote!(Reverse), quote!(Second)].map(|mode| {
        quote!({
            type __M = __ad::#mode;
            let #made = #lifted;
            __ad::lift::<(#(#shadows,)*), (#(#types,)*), _, _>(move |(#(#values,)*)| #made(#(#values),*))
        })
    });
    let gradient = gradient(closure, &signature, options).map_or(quote!(()), |sweep| {
        quote!({
            type __M = __ad::Reverse;
            __ad::together::<(#(#shadows,)*), (#(#types,)*), _, _>(#sweep)
        })
    });
    let (labels, roles, arity) =
        (signature.parameters.iter().map(label), roles(&signature, &quote!(__ad)), types.len());
    Ok(quote!({
        #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        let #made = {
            use #krate::__private as __ad;
            #[derive(::core::clone::Clone, ::core::marker::Copy)]
            struct __Names;
            impl __ad::Names for __Names {
                const NAMES: &'static [&'static ::core::primitive::str] = &[#(#labels),*];
            }
            let #made = __ad::PhantomData::<(__ad::Takes<fn(#(#types),*) -> _, #arity>, #roles, [(); #arity])>;
            __ad::closure(#made, __ad::Lifts(__Names, #(#lifts,)* #gradient))
        };
        #made
    }))
}

/// Both sweeps at once, for when the result is a float whose seed is known.
fn gradient(closure: &ExprClosure, signature: &Signature, options: &Options) -> Option<TokenStream> {
    let only_reads = signature.parameters.iter().all(|it| it.is_const() || syntax::is_read_only(&it.ty, &[]));
    (only_reads && !syntax::exits(&closure.body)).then_some(())?;
    let (value, objective, body) = (local("value"), local(syntax::OBJECTIVE), &closure.body);
    let ty = if let syn::ReturnType::Type(_, ty) = &closure.output { Some(quote!(: #ty)) } else { None };
    let body =
        parse_quote!({ use ::core::convert::identity as #objective; let #value #ty = #body; #objective(#value) });
    inner_sweep(&ExprClosure { body, output: syn::ReturnType::Default, ..closure.clone() }, &[], options, true)
}

/// The differentiated closure, in the mode `__M`.
fn lifted(closure: &ExprClosure, options: &Options, errors: &mut Errors) -> TokenStream {
    let krate = &options.krate;
    let source = syntax::Source {
        parameters: Vec::new(),
        output: parse_quote!(impl Fn()),
        returns_callable: true,
        body: desugared(parse_quote!({ #closure }), krate),
        floats: Vec::new(),
        has_captures: true,
        generics: Vec::new(),
    };
    let surroundings = Surroundings {
        krate: krate.clone(),
        output: None,
        output_shadow: quote!(#krate::runtime::shadow::Lifted),
        takes_as_is: Vec::new(),
        returns_loan: false,
    };
    let (body, [tape, input, seed]) =
        (compile::body(source, &surroundings, errors), ["tape", "input", "seed"].map(local));
    quote!({
        type __Stable = ();
        type __Runs = __ad::Yes;
        type __Pulls = __ad::No;
        use __ad::{Flag as _, Mode as _};
        let (#tape, #input) = (&mut __ad::Tape::<__M>::default(), #krate::runtime::body::given(((), ())));
        let #seed = #krate::runtime::body::absent::<#krate::runtime::shadow::Lifted>();
        let (#input, _): (_, #krate::runtime::body::Given<__Pulls, ()>) = { #body };
        #krate::runtime::body::supplied::<__Runs, _>(#input).0
    })
}

fn desugared(mut body: syn::Block, krate: &syn::Path) -> syn::Block {
    syntax::expand(&mut body, &[], Vec::new());
    syntax::desugar(&mut body, krate);
    body
}

/// A `differentiable!` in a variant, which gets more modes. This takes the runtime's path, whether a Hessian may be
/// asked for, the variant's mode and the call.
/// If there are active captures, a tuple of them and their names follow.
pub fn nested(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let (krate, _) = (input.parse::<syn::Path>()?, input.parse::<Token![,]>()?);
        let (is_curved, _) = (input.parse::<syn::LitBool>()?, input.parse::<Token![,]>()?);
        let (mode, _, call) = (input.parse::<Type>()?, input.parse::<Token![,]>()?, input.parse::<syn::Macro>()?);
        let mut names = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() {
            names.push(input.parse::<Ident>()?);
        }
        Ok((krate, is_curved, mode, call, names))
    };
    let (krate, is_curved, mode, call, names) = match parse.parse2(input) {
        Ok(parsed) => parsed,
        Err(error) => return error.into_compile_error(),
    };
    let closure = call.parse_body_with(|input: ParseStream| Ok((input.parse()?, input.parse::<TokenStream>()?).0));
    let (held, captures) = names.split_first().map_or((quote!(()), &[][..]), |(held, names)| (quote!(#held), names));
    let options = Options { krate: krate.clone(), ..Options::default() };
    let sweeps = closure.ok().and_then(|closure| {
        // An alias could not name the type parameter in the outer mode.
        let sweep = |is_reverse, name: TokenStream| {
            let inner = |_: &Ident| quote!(#krate::__private::#name::<#mode>);
            Some(replace_word(inner_sweep(&closure, captures, &options, is_reverse)?, "__M", &inner))
        };
        let second = is_curved.value.then(|| sweep(true, quote!(InnerSecond))).flatten();
        Some((sweep(false, quote!(InnerForward))?, sweep(true, quote!(InnerReverse))?, second))
    });
    // The call itself reports what is wrong with it.
    let Some((forward, reverse, second)) = sweeps else { return quote!(#call) };
    let mode = quote!(#krate::__private::witness::<#mode>());
    let nested = quote!(#krate::__private::nested_closure(#mode, #call, #held, #forward, #reverse));
    second.map_or(nested.clone(), |second| quote!(#krate::__private::with_second(#mode, #nested, #second)))
}

/// A closure that runs the sweeps of the user's in the mode `__M`. It is passed the shadows of the captures.
fn inner_sweep(closure: &ExprClosure, captures: &[Ident], options: &Options, is_reverse: bool) -> Option<TokenStream> {
    let (krate, inputs, errors) = (&options.krate, &closure.inputs, &mut Errors::default());
    let head = syn::parse2(quote!(fn closure(#inputs))).ok()?;
    let signature = Signature::new(&head, &syn::Visibility::Inherited, (&Generics::default(), None), options, errors);
    let own = signature.parameters.iter().zip(inputs).map(|(parameter, input)| syntax::Parameter {
        pattern: parameter.pattern.clone(),
        ty: written_type(input).map_or(parameter.ty.clone(), Type::clone),
        is_const: parameter.is_const(),
        is_callable: false,
    });
    let mark = Ident::new(crate::names::CAPTURED, proc_macro2::Span::call_site());
    let captured = captures.iter().map(|name| syntax::Parameter {
        pattern: Pat::Ident(syn::PatIdent {
            attrs: vec![parse_quote!(#[#mark])],
            by_ref: None,
            mutability: None,
            ident: name.clone(),
            subpat: None,
        }),
        ty: parse_quote!(_),
        is_const: false,
        is_callable: false,
    });
    let (parameters, body): (Vec<_>, _) = (own.chain(captured).collect(), &closure.body);
    let output = if let syn::ReturnType::Type(_, ty) = &closure.output { (**ty).clone() } else { parse_quote!(_) };
    let surroundings = Surroundings {
        krate: krate.clone(),
        output: Some(quote!(#output)),
        output_shadow: quote!(_),
        takes_as_is: vec![false; parameters.len()],
        returns_loan: false,
    };
    let body = desugared(parse_quote!({ #body }), krate);
    let (floats, generics) = Default::default();
    let source =
        syntax::Source { parameters, output, returns_callable: false, body, floats, has_captures: true, generics };
    let body = compile::body(source, &surroundings, errors).unwrap_or_else(|| std::mem::take(errors).into_tokens());

    let [tape, input, seed, values, shadows, held, result, pulled] =
        ["tape", "input", "seed", "values", "given", "held", "outcome", "pulled"].map(local);
    let (rt, private) = (quote!(#krate::runtime), quote!(#krate::__private));
    let positions: Vec<_> = (0..inputs.len()).map(syn::Index::from).collect();
    let own_shadows = signature.parameters.iter().zip(inputs).map(|(parameter, input)| {
        let ty = written_type(input).unwrap_or(&parameter.ty);
        if parameter.is_const() { quote!(#private::Inert) } else { quote!(#private::ShadowOf<#ty, __M>) }
    });
    let units = captures.iter().map(|_| quote!(()));
    let of_captures = (0..captures.len()).map(syn::Index::from).map(|index| match closure.capture {
        Some(_) => quote!(#held.#index),
        None => quote!(#rt::shadow::alias(#held.#index)),
    });
    let pulls = if is_reverse { quote!(Yes) } else { quote!(No) };
    let capture = closure.capture;
    Some(quote!(#capture |#tape, #values, #shadows: (#(#own_shadows,)*), #held, #seed| {
        type __Stable = ();
        type __Runs = #private::Yes;
        type __Pulls = #private::#pulls;
        use #private::{Flag as _, Mode as _};
        let #held = (#(#shadows.#positions,)* #(#of_captures,)*);
        let #input = #rt::body::given(((#(#values.#positions,)* #(#units,)*), #held));
        let (#result, #pulled): (_, #rt::body::Given<__Pulls, _>) = { #body };
        let #pulled = #pulled.peek().map(|#pulled| #rt::witness::like(#rt::witness::type_of(&#held), *#pulled));
        (#rt::body::supplied::<__Runs, _>(#result), #pulled.map(|#pulled| (#(#pulled.#positions,)*)))
    }))
}
