//! The items that make up one function's variant.
//!
//! `sweep` holds both sweeps. `run` calls it for the forward one, and returns a closure that calls it for the reverse.

use crate::errors::Errors;
use crate::names::{self, joined, mentions, names_of, quiet};
use crate::print::Surroundings;
use crate::signature::rewrite::RenameSelf;
use crate::signature::{Options, Receiver, Signature, Spelt, is_reference};
use crate::{compile, syntax};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::VisitMut;
use syn::{Block, GenericParam, Generics, Type, TypeParamBound, parse_quote};

/// A type of no size that is generic over `generics`.
pub fn marker(name: &Ident, visibility: &syn::Visibility, generics: &Generics) -> TokenStream {
    let declarations = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(lifetime) => lifetime.lifetime.to_token_stream(),
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident: ?::core::marker::Sized),
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
    });
    let (declarations, names) = (declarations.collect::<Vec<_>>(), names_of(generics, true));
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let types = generics.type_params().map(|parameter| &parameter.ident);
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, missing_debug_implementations, missing_copy_implementations, unreachable_pub, dead_code)]
        #visibility struct #name<#(#declarations),*>(::core::marker::PhantomData<fn() -> (#(&#lifetimes (),)* #(*const #types,)*)>);

        #[automatically_derived]
        impl<#(#declarations),*> ::core::default::Default for #name<#(#names),*> {
            #[inline]
            fn default() -> Self {
                Self(::core::marker::PhantomData)
            }
        }
    }
}

/// The generics of a function's marker: the types and constants that it declares, without their bounds.
pub fn marker_generics(signature: &Signature) -> Generics {
    let mut generics = Generics::default();
    for parameter in &signature.original.generics.params {
        match parameter {
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                generics.params.push(syn::parse_quote!(#ident: ?::core::marker::Sized))
            }
            GenericParam::Const(_) => generics.params.push(parameter.clone()),
            GenericParam::Lifetime(_) => {}
        }
    }
    generics
}

/// The generics that are left for the marker's functions, with all the bounds.
pub fn remaining_generics(signature: &Signature) -> Generics {
    let (mut own, declared) = (signature.generics.clone(), names_of(&marker_generics(signature), false));
    let is_declared = |name: &syn::Ident| declared.iter().any(|declared| *name == declared.to_string());
    for parameter in std::mem::take(&mut own.params) {
        match &parameter {
            GenericParam::Type(syn::TypeParam { ident, bounds, .. }) if is_declared(ident) => {
                let is_relaxed = |bound: &&syn::TypeParamBound| quote!(#bound).to_string().starts_with('?');
                let sized = (!bounds.iter().any(|bound| is_relaxed(&bound))).then(|| quote!(::core::marker::Sized+));
                let bounds = bounds.iter().filter(|bound| !is_relaxed(bound));
                own.make_where_clause().predicates.push(syn::parse_quote!(#ident: #sized #(#bounds)+*));
            }
            GenericParam::Const(_) => {}
            _ => own.params.push(parameter),
        }
    }
    own
}

/// Writes the parameters' types on a closure that is returned, which in the plain function gets them from `output`.
fn type_returned_closure(body: &mut Block, output: &Type) {
    let (Some(syn::Stmt::Expr(syn::Expr::Closure(closure), None)), Type::ImplTrait(output)) =
        (body.stmts.last_mut(), output)
    else {
        return;
    };
    // What outlives the function borrows none of its variables, and must not borrow their shadows either.
    closure.capture = Some(Default::default());
    let signature = output.bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound) => match &bound.path.segments.last()?.arguments {
            syn::PathArguments::Parenthesized(signature) => Some(signature),
            _ => None,
        },
        _ => None,
    });
    for (input, ty) in closure.inputs.iter_mut().zip(signature.iter().flat_map(|signature| &signature.inputs)) {
        if !matches!(input, syn::Pat::Type(_)) {
            let (pat, ty) = (Box::new(input.clone()), Box::new(ty.clone()));
            *input = syn::Pat::Type(syn::PatType { attrs: vec![], pat, colon_token: Default::default(), ty });
        }
    }
}

/// Writes the type on a last call whose result plainly holds no float, so that the call needs no derivative.
fn decide_last(body: &mut Block, output: &Type) {
    let is_decided = matches!(output, Type::Path(_)) && syntax::holds_no_float(output);
    if let Some(syn::Stmt::Expr(last @ (syn::Expr::Call(_) | syn::Expr::MethodCall(_)), None)) = body.stmts.last_mut()
        && is_decided
    {
        let result = names::local("decided");
        *last = parse_quote!({ let #result: #output = #last; #result });
    }
}

pub struct Variant<'a> {
    pub signature: &'a Signature,
    pub options: &'a Options,
    /// The generics of the `impl` that the items are in.
    pub outer: &'a Generics,
    /// The generics of the items themselves.
    pub own: &'a Generics,
}

impl Variant<'_> {
    /// The item's generics with `more`, its `where` clause, and the `use<..>` that leaves out the tape's lifetime.
    fn generics(&self, more: Generics) -> (Generics, TokenStream, TokenStream) {
        let generics = joined(self.own, &more);
        let (predicates, bounds) =
            (generics.where_clause.iter().flat_map(|clause| &clause.predicates), &self.signature.bounds);
        let (clause, captured) =
            (quote!(where #(#predicates,)* #(#bounds,)*), names_of(&joined(self.outer, &generics), true));
        (generics, clause, quote!(use<#(#captured),*>))
    }

    fn output(mut output: Type, captures: &TokenStream) -> Type {
        struct Capture<'a>(&'a TokenStream);
        impl VisitMut for Capture<'_> {
            fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
                let bounds = std::mem::take(&mut ty.bounds).into_iter();
                ty.bounds = bounds.filter(|bound| !matches!(bound, TypeParamBound::PreciseCapture(_))).collect();
                ty.bounds.push(TypeParamBound::Verbatim(self.0.clone()));
            }
        }
        Capture(captures).visit_type_mut(&mut output);
        if matches!(output, Type::Never(_)) { parse_quote!(()) } else { output }
    }

    /// The type that describes the variant to a caller. `body` has its `run`, and `owner` is the type of `self`.
    pub fn callee(&self, body: &TokenStream, owner: Option<&Type>) -> TokenStream {
        let (krate, signature) = (&self.options.krate, self.signature);
        let (call, flag) = (quote!(#krate::runtime::call), quote!(#krate::runtime::flag));
        let receiver = match signature.receiver {
            Some(Receiver::Value) => quote!(#call::ByValue<#owner>),
            Some(Receiver::Shared) => quote!(#call::ByRef<#owner>),
            Some(Receiver::Mutable) => quote!(#call::ByMut<#owner>),
            None => quote!(#call::NoReceiver),
        };
        let last_lent =
            signature.parameters.iter().rposition(|parameter| parameter.is_lent()).map_or(0, |last| last + 1);
        let lends = signature.parameters[..last_lent].iter().rfold(quote!(()), |rest, parameter| {
            if parameter.is_lent() { quote!((#flag::Yes, #rest)) } else { quote!((#flag::No, #rest)) }
        });
        let style = match (signature.is_opaque_result(), signature.returns_callable) {
            (true, true) => quote!(Lifts),
            (true, false) => quote!(Untied),
            _ => quote!(Tied),
        };
        let takes = signature.parameters.iter().rfold(quote!(()), |rest, parameter| {
            if parameter.is_const() { quote!((#flag::No, #rest)) } else { quote!((#flag::Yes, #rest)) }
        });
        quote!(#call::Callee<#body, #receiver, #call::Declared<#takes>, #lends, #call::#style>)
    }

    /// The generics of `sweep`, its `where` clause, and the types of its input, its seed and its result.
    pub fn sweep_parts(&self) -> (Generics, TokenStream, [TokenStream; 3]) {
        let krate = &self.options.krate;
        let rt = quote!(#krate::runtime);
        let Spelt { generics, arguments, shadows, output, output_shadow: shadow } = self.signature.spelt(krate);
        let flags = parse_quote! {
            <__M: #rt::mode::Mode, __Stable: #rt::flag::Flags, __Runs: #rt::flag::Flag, __Pulls: #rt::flag::Flag>
        };
        let (generics, clause, captures) = self.generics(joined(&generics, &flags));
        let (output, span) = (Self::output(output, &captures), self.signature.suspect());
        let given = names::moved_to(span, quote!(#rt::body::Given));
        let types = [
            quote_spanned!(span=> #given<__Runs, (#arguments, #shadows)>),
            quote_spanned!(span=> #given<__Pulls, #shadow>),
            quote_spanned!(span=> (#given<__Runs, (#output, #shadow)>, #given<__Pulls, #shadows>)),
        ];
        (generics, clause, types)
    }

    /// The signature of the function that holds the sweeps.
    pub fn sweep_head(&self, name: &Ident, more_bounds: TokenStream) -> TokenStream {
        let (krate, (generics, clause, [given, seeded, result])) = (&self.options.krate, self.sweep_parts());
        let ([tape, input, seed], quiet) = (["tape", "input", "seed"].map(names::local), quiet());
        quote! {
            #[doc(hidden)]
            #quiet
            fn #name #generics(#tape: &mut #krate::runtime::memory::Tape<__M>, #input: #given, #seed: #seeded) -> #result
            #clause #more_bounds
        }
    }

    /// A sweep whose arguments are parameters of their own, as LLVM needs them to know what references rule out.
    pub fn spread_sweep(&self, body: &TokenStream) -> TokenStream {
        let (krate, (generics, clause, [_, seeded, result])) = (&self.options.krate, self.sweep_parts());
        let Spelt { arguments, shadows, .. } = self.signature.spelt(krate);
        let types = syn::parse2::<syn::TypeTuple>(arguments).expect("the arguments are a tuple").elems.into_iter();
        let values: Vec<Ident> = (0..self.signature.parameters.len()).map(syntax::argument).collect();
        let ([tape, input, seed], quiet) = (["tape", "input", "seed"].map(names::local), quiet());
        let (rt, span) = (quote!(#krate::runtime), self.signature.suspect());
        let given = names::moved_to(span, quote!(#rt::body::Given));
        let types = types.map(ToTokens::into_token_stream).chain([shadows]);
        let (names, types) =
            (values.iter().chain([&input]), types.map(|ty| quote_spanned!(span=> #given<__Runs, #ty>)));
        quote! {
            #[inline]
            #quiet
            fn sweep #generics(#tape: &mut #rt::memory::Tape<__M>, #(#names: #types,)* #seed: #seeded) -> #result #clause {
                let #input = #rt::body::given_if::<__Runs, _>(if __Runs::SET {
                    ::core::option::Option::Some(((#(#rt::body::supplied(#values),)*), #rt::body::supplied(#input)))
                } else {
                    ::core::option::Option::None
                });
                #body
            }
        }
    }

    /// What a sweep is given for `arguments` and `shadows`, if its forward half runs and if not.
    pub fn inputs(&self, is_spread: bool, arguments: &Ident, shadows: &TokenStream) -> [Vec<TokenStream>; 2] {
        let (krate, positions) = (&self.options.krate, (0..self.signature.parameters.len()).map(syn::Index::from));
        let parts: Vec<TokenStream> = match is_spread {
            true => positions.map(|at| quote!(#arguments.#at)).chain([shadows.clone()]).collect(),
            false => vec![quote!((#arguments, #shadows))],
        };
        let absent = vec![quote!(#krate::runtime::body::absent()); parts.len()];
        [parts.iter().map(|part| quote!(#krate::runtime::body::given(#part))).collect(), absent]
    }

    /// The body of a sweep that leaves its work to the function at `sweep`.
    pub fn calling(&self, sweep: &TokenStream) -> TokenStream {
        let (own, [tape, input, seed]) = (names_of(self.own, false), ["tape", "input", "seed"].map(names::local));
        quote!(#sweep::<#(#own,)* __M, __Stable, __Runs, __Pulls>(#tape, #input, #seed))
    }

    /// What the compiler is given.
    pub fn source(&self, body: &Block) -> syntax::Source {
        let (signature, mut body) = (self.signature, body.clone());
        let patterns = signature.parameters.iter().flat_map(|parameter| syntax::identifiers(&parameter.pattern));
        syntax::expand(&mut body, &self.options.macros, patterns.map(|it| it.ident.clone()).collect());
        RenameSelf.visit_block_mut(&mut body);
        if matches!(signature.output, Type::Path(_)) && !syntax::is_read_only(&signature.output, &signature.floats) {
            syntax::rewrite_failures(&mut body);
        }
        syntax::desugar(&mut body, &self.options.krate);
        decide_last(&mut body, &signature.output);
        type_returned_closure(&mut body, &signature.output);
        if signature.returns_iterator {
            let stream = names::local("stream");
            body = parse_quote!({ #stream(#body) });
        }
        let parameter = |parameter: &crate::signature::Parameter| syntax::Parameter {
            pattern: parameter.pattern.clone(),
            ty: parameter.ty.clone(),
            is_const: parameter.is_const(),
            is_callable: parameter.is_callable,
        };
        syntax::Source {
            has_captures: false,
            parameters: signature.parameters.iter().map(parameter).collect(),
            output: signature.output.clone(),
            returns_callable: signature.returns_callable,
            body,
            floats: signature.floats.clone(),
            generics: joined(self.outer, self.own).type_params().map(|parameter| parameter.ident.clone()).collect(),
        }
    }

    /// The block of `sweep`.
    pub fn sweep_body(&self, body: &Block, errors: &mut Errors) -> TokenStream {
        let (signature, mut source) = (self.signature, self.source(body));
        let output = Self::output(signature.spelt(&self.options.krate).output, &quote!());
        if signature.elided.is_none() && mentions(&source.output, "static") {
            source.output = output.clone();
        }
        let surroundings = Surroundings {
            krate: self.options.krate.clone(),
            output: (!signature.is_opaque_result()).then(|| output.into_token_stream()),
            output_shadow: signature.output_shadow.clone(),
            takes_as_is: signature.parameters.iter().map(|parameter| parameter.takes_as_is).collect(),
            returns_loan: is_reference(&signature.output).is_some_and(|reference| reference.mutability.is_some()),
        };
        // After a mistake the variant still exists, so that its callers add no errors.
        let body = compile::body(source, &surroundings, errors).unwrap_or_else(|| quote!(::core::unreachable!()));
        let mode = self.options.only.as_ref().map(|only| {
            let (name, is_reverse, krate) = (signature.name(), only == "reverse", &self.options.krate);
            let other = if is_reverse { "forward" } else { "reverse" };
            let message = format!("`{name}` has no {other} mode; remove the option `{only}` from its attribute");
            quote_spanned!(names::reported_at(only.span())=> const { ::core::assert!(!__Runs::SET || __M::REVERSE == #is_reverse || <__M::Tries as #krate::__private::Flag>::SET, #message) };)
        });
        quote!({ #mode #body })
    }

    /// For a method whose generics only a turbofish settles, what takes that. `holder` is the type that has its `run`.
    pub fn told(&self, holder: &TokenStream) -> Option<TokenStream> {
        let (signature, told) = (self.signature, marker_generics(self.signature));
        let (inputs, names) = (&signature.original.inputs, names_of(&told, false));
        names.iter().find(|name| !mentions(inputs, &name.to_string()))?;
        let (outer, own) = (joined(self.outer, &told), remaining_generics(signature));
        let (name, all) = (Ident::new("__Told", proc_macro2::Span::call_site()), names_of(&outer, true));
        let [tape, arguments, shadows, advice] = ["tape", "arguments", "shadows", "advice"].map(names::local);
        let (given, holes) = (names_of(self.own, false), signature.spelt(&self.options.krate).generics);
        let holes = holes.type_params().map(|_| quote!(_));
        let run = Variant { outer: &outer, own: &own, ..*self }.run_around(&quote!(), false, |_| {
            let holder = quote!(<#holder as ::core::default::Default>::default());
            quote!(#holder.run::<#(#given,)* #(#holes,)* __M, __Stable, __Seeded>(#tape, #arguments, #shadows, #advice))
        });
        let (marker, quiet) = (marker(&name, &parse_quote!(pub), &outer), quiet());
        let ((generics, _, clause), both) = (self.outer.split_for_impl(), outer.split_for_impl().0);
        Some(quote! {
            const _: () = {
                #marker

                #quiet
                impl #generics #holder #clause {
                    #[inline]
                    pub fn __told #told(self) -> #name<#(#all),*> {
                        ::core::default::Default::default()
                    }
                }

                #quiet
                impl #both #name<#(#all),*> #clause { #run }
            };
        })
    }

    /// `run`, which calls the function at `sweep`.
    pub fn run(&self, sweep: &TokenStream, is_spread: bool) -> TokenStream {
        self.run_around(sweep, is_spread, |body| body)
    }

    /// The same, with the body that `around` makes of its own.
    pub fn run_around(
        &self,
        sweep: &TokenStream,
        is_spread: bool,
        around: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let krate = &self.options.krate;
        let rt = quote!(#krate::runtime);
        let Spelt { generics, arguments, shadows, output, output_shadow: shadow } = self.signature.spelt(krate);
        let flags = parse_quote!(<__M: #rt::mode::Mode, __Stable: #rt::flag::Flags, __Seeded: #rt::flag::Flag>);
        let (generics, clause, captures) = self.generics(joined(&generics, &flags));
        let output = Self::output(output, &captures);
        let (own, quiet) = (names_of(self.own, false), quiet());
        let [tape, values, inputs, advice, seed, joint, result] =
            ["tape", "arguments", "shadows", "advice", "seed", "joint", "result"].map(names::local);
        let (yes, no) = (quote!(#rt::flag::Yes), quote!(#rt::flag::No));
        // Both sweeps can run together only if the seed is all that the reverse one waits for.
        let may_join =
            syntax::is_float(&self.signature.output, &self.signature.floats)
                && self.signature.parameters.iter().all(|parameter| {
                    parameter.is_const() || syntax::is_read_only(&parameter.ty, &self.signature.floats)
                });
        let (pulls, given_seed) = match may_join {
            true => (quote!(__Seeded), quote!(#rt::body::given_if(::core::option::Option::Some(#advice.seed)))),
            false => (no.clone(), quote!(#rt::body::absent())),
        };
        let [first, second] = [quote!(#yes, #pulls), quote!(#no, #yes)].map(|phases| {
            names::moved_to(self.signature.suspect(), quote!(#sweep::<#(#own,)* __M, __Stable, #phases>))
        });
        let [given, absent] = self.inputs(is_spread, &values, &quote!(#inputs));
        let holes = absent.iter().map(|_| quote!(_));
        let body = around(quote! {
            let (#result, #joint) = #first(#tape, #(#given,)* #given_seed);
            // Rustc now comes to the last callee's reverse sweep first. From the top, a long chain would pass its limit.
            if __M::REVERSE && !<#pulls as #rt::flag::Flag>::SET {
                #rt::body::mention::<__M, fn(_, #(#holes,)* _) -> _>(#second);
            }
            let (#result, #joint) = (#rt::body::supplied(#result), #rt::body::Joint::new(#joint));
            (#result.0, #result.1, move |#tape: &mut #rt::memory::Tape<__M>, #seed| match #joint.get() {
                ::core::option::Option::Some(#result) => #result,
                ::core::option::Option::None => #rt::body::supplied(
                    #second(#tape, #(#absent,)* #rt::body::given(#seed)).1,
                ),
            })
        });
        quote! {
            #[inline]
            #quiet
            pub fn run #generics(
                self,
                #tape: &mut #rt::memory::Tape<__M>,
                #values: #arguments,
                #inputs: #shadows,
                #advice: #rt::call::Advice<__M, __Stable, __Seeded>,
            ) -> (#output, #shadow, impl #rt::shadow::Pullback<__M, #shadow, #shadows> + #captures)
            #clause
            { #body }
        }
    }
}
