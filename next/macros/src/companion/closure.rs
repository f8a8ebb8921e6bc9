//! `differentiable!`. The closure is compiled as the result of a function, once for each mode.

use super::{label, roles};
use crate::errors::Errors;
use crate::names::local;
use crate::print::Surroundings;
use crate::signature::rewrite::{NameLifetimes, mentions};
use crate::signature::{Options, Parameter, Signature};
use crate::{compile, syntax};
use proc_macro2::TokenStream;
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
            __ad::closure(#made, __ad::Lifts(__Names, #(#lifts),*))
        };
        #made
    }))
}

/// The differentiated closure, in the mode `__M`.
fn lifted(closure: &ExprClosure, options: &Options, errors: &mut Errors) -> TokenStream {
    let krate = &options.krate;
    let source = syntax::Source {
        parameters: Vec::new(),
        output: parse_quote!(impl Fn()),
        returns_callable: true,
        body: parse_quote!({ #closure }),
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
