//! `differentiable!` in plain code. The closure's body is compiled as a function's is, and its
//! variants become closures, held by a local struct that has a companion's entry points as methods.

use super::variants::{self, Compiled};
use crate::names::{Variant, derived, local, mentions};
use crate::signature::options::Options;
use crate::signature::types::NameLifetimes;
use crate::signature::{Activity, Order, Owner, Signature, seed};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, ExprClosure, Pat, Result, ReturnType, Token, parse_quote};

/// Takes the runtime's path, a comma and the closure.
pub fn differentiable(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let (runtime, _) = (input.parse::<syn::Path>()?, input.parse::<Token![,]>()?);
        let (closure, _) = (input.parse::<Expr>()?, input.parse::<Option<Token![,]>>()?);
        Ok((runtime, closure))
    };
    let expanded = super::check_size(&input).and_then(|()| parse.parse2(input)).and_then(|(runtime, mut closure)| {
        while let Expr::Group(group) = closure {
            closure = *group.expr;
        }
        let Expr::Closure(closure) = closure else {
            return Err(Error::new_spanned(closure, "`differentiable!` takes a closure; write `|x: f64| f(x)`"));
        };
        let mut options = Options::default();
        options.settings.runtime = Some(runtime);
        expand(&closure, &options)
    });
    expanded.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!({ #error })
    })
}

/// Whether a type has a `_` in it, other than for a lifetime.
fn is_inferred(ty: &syn::Type) -> bool {
    let mut ty = ty.clone();
    NameLifetimes(&parse_quote!('static)).visit_type_mut(&mut ty);
    mentions(&ty, "_")
}

fn signature(closure: &ExprClosure, options: &Options, output: &ReturnType) -> Result<Signature> {
    let (inputs, asyncness) = (&closure.inputs, closure.asyncness);
    if let Some(untyped) = inputs.iter().find(|input| !matches!(input, Pat::Type(typed) if !is_inferred(&typed.ty))) {
        return Err(Error::new_spanned(untyped, "this parameter needs its whole type written, as in `x: &[f64]`"));
    }
    if let Some(input) = inputs.iter().find(|input| mentions(input, "Self")) {
        return Err(Error::new_spanned(input, "`differentiable!` cannot see `Self` here; write the type's name"));
    }
    let source = syn::parse2(quote!(#asyncness fn closure(#inputs) #output))?;
    Ok(Signature { captures: true, order: Order::SecondIfUsed, ..Signature::new(&source, options, &Owner::default())? })
}

fn expand(closure: &ExprClosure, options: &Options) -> Result<TokenStream> {
    let output = if closure.output == ReturnType::Default { parse_quote!(-> _) } else { closure.output.clone() };
    // The body is compiled for the result as written, and the struct is generic over it.
    let inner = signature(closure, options, &output)?;
    let mut outer = signature(closure, options, &parse_quote!(-> __R))?;
    outer.owner.generics = parse_quote!(<__R>);
    if !inner.has_active() {
        let message = "this closure has nothing to differentiate; give it a parameter that holds a float";
        return Err(Error::new_spanned(closure, message));
    }
    let body = match &*closure.body {
        Expr::Block(block) if block.label.is_none() => block.block.clone(),
        other => parse_quote!({ #other }),
    };
    let compiled = variants::compile(&inner, options, &body)?;
    let (private, lints, holder) = (&inner.private, variants::allowed_lints(), holder(&outer, &compiled)?);
    let [forward, split] = [Variant::Forward, Variant::Split].map(|variant| {
        let code = inner.enclose(&compiled.bodies[variant as usize].clone().unwrap_or_default());
        variant_closure(&inner, variant, closure.capture, &code)
    });
    let second = second_closure(&inner, &compiled, closure.capture);
    let (value, width) = (local("ad_differentiable"), crate::names::width());
    let inputs = (0..outer.params.len()).map(|position| input_type(&outer, &compiled, position));
    Ok(quote!({
        #lints
        let #value = {
            use #private as __ad;
            #holder
            __Differentiable::<_, _, _, (#(#inputs,)*)>::new(
                { const #width: usize = 1; #forward },
                { const #width: usize = __ad::jacobian::WIDTH; #forward },
                #split,
                #second,
            )
        };
        #value
    }))
}

/// Describes a parameter to the solvers' adaptors. It is named in an expression, where lifetimes may be left out.
fn input_type(signature: &Signature, compiled: &Compiled, position: usize) -> TokenStream {
    let param = &signature.params[position];
    let (written, is_reread) = (&param.written, signature.reread_type(param).is_some());
    match param.referent() {
        None => quote!(__ad::ByValue<#written>),
        Some(referent) if param.ty.is_mut_ref() => quote!(__ad::ByMut<#referent>),
        Some(referent) if is_reread && compiled.reread.contains(&position) => quote!(__ad::ByRef<#referent, __ad::Yes>),
        Some(referent) => quote!(__ad::ByRef<#referent, __ad::No>),
    }
}

/// A closure cannot be generic, so each argument that is not Const is always live.
fn usages(signature: &Signature) -> TokenStream {
    let usages = signature.params.iter().map(|param| {
        let live = if param.activity == Activity::Const { quote!(No) } else { quote!(Yes) };
        let usage = derived("use", &param.local);
        quote!(let #usage = &__ad::Arg(__ad::No, __ad::Yes, __ad::#live, __ad::No);)
    });
    usages.collect()
}

/// The joint form of the second variant.
fn second_closure(signature: &Signature, compiled: &Compiled, capture: Option<Token![move]>) -> TokenStream {
    let (values, types): (Vec<_>, Vec<_>) = signature.params.iter().map(|param| (&param.local, &param.written)).unzip();
    let (dots, seed, slots, (twins, _)) = (signature.dots(), seed(), signature.slots(), signature.twin_inputs());
    let (parts, usages, gone) = (local("ad_parts"), usages(signature), vec![quote!(__ad::gone()); slots.len()]);
    let split = compiled.second.as_ref().map(|second| signature.enclose(&second.split)).unwrap_or_else(|| {
        let message =
            "this closure has no second derivative; it must not take a derivative, or pass a function by name";
        signature.second_stub(compiled, message)
    });
    let body = match compiled.second.as_ref().and_then(|second| second.joint.as_ref()) {
        Some(joint) => signature.enclose(joint),
        None => quote! {
            let #parts = #split;
            #parts.2.is(__ad::kind_of(&#seed));
            (#parts.1)(#seed, (#(#gone,)*), #(#slots,)* #(#twins),*);
            #parts.0
        },
    };
    quote!(#capture |#(#values: #types,)* #(#dots,)* #seed, #(#slots,)* #(#twins),*| { #usages #body })
}

fn variant_closure(
    signature: &Signature,
    variant: Variant,
    capture: Option<Token![move]>,
    code: &TokenStream,
) -> TokenStream {
    let (values, types): (Vec<_>, Vec<_>) = signature.params.iter().map(|param| (&param.local, &param.written)).unzip();
    let usages = usages(signature);
    let (slots, parts) = (if variant == Variant::Forward { signature.slots() } else { Vec::new() }, local("ad_parts"));
    let tie = (variant == Variant::Split).then(|| quote!(, #parts.2));
    quote!(#capture |#(#values: #types,)* #(#slots),*| { #usages let #parts = #code; (#parts.0, #parts.1 #tie) })
}

/// The struct, with the variants that its entry points call.
fn holder(signature: &Signature, compiled: &Compiled) -> Result<TokenStream> {
    let (name, params, seed, slots) = (format_ident!("__Differentiable"), &signature.params, seed(), signature.slots());
    let (values, types): (Vec<_>, Vec<_>) = params.iter().map(|param| (&param.local, &param.written)).unzip();
    let slot_types: Vec<_> = params.iter().map(|param| signature.slot_type(param)).collect();
    let again = (0..params.len()).map(|position| signature.again_type(position, &compiled.reread, false));
    let usages = vec![quote!(_: &impl __ad::Argument); params.len()];
    let gone = vec![quote!(__ad::gone()); params.len()];
    let (inputs, region) = (quote!(&self, #(#values: #types,)* #(#usages,)*), signature.result_region());
    let [forward, split, joint] = Variant::ALL.map(|variant| variant.of_function(params.len(), Span::call_site()));
    let ([value, batched, rest], wide) =
        (["ad_value", "ad_batched", "ad_rest"].map(local), quote!({ __ad::jacobian::WIDTH }));

    let (second, curved) = (Variant::SecondJoint.of_function(params.len(), Span::call_site()), local("ad_second"));
    let (dots, dot_types, (twins, twin_types)) = (signature.dots(), signature.dot_types(), signature.twin_inputs());

    let entries = super::entry::entry_points(signature, &name);
    let mut entries: syn::ItemImpl = syn::parse2(quote!(impl #name { #entries }))?;
    AsMethods(&name).visit_item_impl_mut(&mut entries);
    let entries = entries.items;
    Ok(quote! {
        struct #name<__R, __F, __P, __I>(__F, __ad::Types<(__R, __P, __I)>);

        impl<__R, __F, __P, __I> __ad::Holder for #name<__R, __F, __P, __I> {
            type Variants = __ad::Variants<__I, __R, __F, __P>;

            fn ad_variants(self) -> Self::Variants {
                __ad::Variants(self.0, self.1)
            }
        }

        impl<__R, __F: ::core::marker::Copy, __P, __I> ::core::marker::Copy for #name<__R, __F, __P, __I> {}

        impl<__R, __F: ::core::clone::Clone, __P, __I> ::core::clone::Clone for #name<__R, __F, __P, __I> {
            fn clone(&self) -> Self {
                Self(self.0.clone(), self.1)
            }
        }

        impl<__R: __ad::Differentiable, __F, __W, __S, __H, __P, __I> #name<__R, (__F, __W, __S, __H), __P, __I>
        where
            __F: Fn(#(#types,)* #(__ad::Batch<#slot_types, 1>),*) -> (__R, __ad::Batch<#region, 1>),
            __W: Fn(#(#types,)* #(__ad::Batch<#slot_types, #wide>),*) -> (__R, __ad::Batch<#region, #wide>),
            __S: Fn(#(#types),*) -> (__R, __P, __ad::Kind<#region>),
            __H: Fn(#(#types,)* #(#dot_types,)* #region, #(#slot_types,)* #(#twin_types),*) -> __ad::ops::WithTangent<__R, #region>,
            __P: FnOnce(#region, (#(#again,)*), #(#slot_types),*),
        {
            #[inline(always)]
            fn new(#value: __F, #batched: __W, #rest: __S, #curved: __H) -> Self {
                Self((#value, #batched, #rest, #curved), ::core::marker::PhantomData)
            }

            #[inline(always)]
            fn #forward(#inputs #(#slots: __ad::Batch<#slot_types, 1>),*) -> (__R, __ad::Batch<#region, 1>, ()) {
                let (#value, #rest) = (self.0.0)(#(#values,)* #(#slots),*);
                (#value, #rest, ())
            }

            #[inline(always)]
            fn __wide(#inputs #(#slots: __ad::Batch<#slot_types, #wide>),*) -> (__R, __ad::Batch<#region, #wide>, ()) {
                let (#value, #rest) = (self.0.1)(#(#values,)* #(#slots),*);
                (#value, #rest, ())
            }

            #[inline(always)]
            fn #split(#inputs) -> (__R, __P, __ad::Kind<#region>) {
                (self.0.2)(#(#values),*)
            }

            #[inline(always)]
            fn #joint(#inputs #seed: #region, #(#slots: #slot_types),*) -> __R {
                let (#value, #rest, _) = (self.0.2)(#(#values),*);
                #rest(#seed, (#(#gone,)*), #(#slots),*);
                #value
            }

            #[inline(always)]
            fn #second(
                #inputs #(#dots: #dot_types,)* #seed: #region, #(#slots: #slot_types,)* #(#twins: #twin_types),*
            ) -> __ad::ops::WithTangent<__R, #region> {
                (self.0.3)(#(#values,)* #(#dots,)* #seed, #(#slots,)* #(#twins),*)
            }

            #(#entries)*
        }
    })
}

/// Turns a companion's associated functions into methods.
struct AsMethods<'a>(&'a syn::Ident);

impl VisitMut for AsMethods<'_> {
    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        signature.inputs.insert(0, parse_quote!(&self));
        visit_mut::visit_signature_mut(self, signature);
    }

    fn visit_precise_capture_mut(&mut self, capture: &mut syn::PreciseCapture) {
        *capture = parse_quote!(use<__R, __F, __W, __S, __H, __P, __I>);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Struct(literal) if literal.path.is_ident(self.0) => *expr = parse_quote!(self),
            Expr::Call(call) if matches!(&*call.func, Expr::Path(f) if f.path.segments[0].ident == "Self") => {
                call.args.insert(0, parse_quote!(self));
            }
            _ => {}
        }
    }
}
