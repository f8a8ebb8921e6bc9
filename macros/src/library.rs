//! `library!`, which gives derivatives to the methods of another crate's types. Only the runtime's rules use it.
//!
//! It takes `impl` blocks that repeat the signatures of the methods, and emits a descriptor and a body for each.
//!
//! | A method that | Is run by | Its block is |
//! |---|---|---|
//! | takes `&mut self` | `update` | the formula of the receiver's new floats |
//! | has any other receiver, or none | `compute` | the formula of the result's floats |
//! | is `#[borrows]` | `borrow` | absent: the result lies in the memory of the first active argument |
//! | is `#[keeps]` | `keep` | absent: the result has the shadow of the first argument |
//! | is `#[recorded]` | itself | a rule that records its steps, given `tape`, `this`, and `d_x` for each argument `x` |
//!
//! An argument is a constant if it plainly holds no float or is `#[constant]`. `#[shadow(S)]` names its shadow, and
//! `#[recorded(verbatim)]` takes all shadows as they come.

pub mod free;

use crate::names;
use crate::signature::rewrite::ReplaceSelf;
use crate::syntax::holds_no_float;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, FnArg, Generics, Result, ReturnType, Token, TraitItemFn, Type, parse_quote};

pub fn expand(input: TokenStream) -> TokenStream {
    let blocks = |input: ParseStream| {
        let mut items = TokenStream::new();
        while !input.is_empty() {
            let (_, mut generics, owner) = (input.parse::<Token![impl]>()?, input.parse::<Generics>()?, input.parse()?);
            generics.where_clause = input.parse()?;
            let methods;
            syn::braced!(methods in input);
            while !methods.is_empty() {
                items.extend(method(&generics, &owner, methods.parse()?)?);
            }
        }
        Ok(items)
    };
    blocks.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.path().is_ident(name))
}

/// Gives every reference the lifetime `'a`, but for those in the signature of a closure.
struct OneLifetime;

impl VisitMut for OneLifetime {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('a));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}

struct Argument {
    name: Ident,
    ty: Type,
    /// `None` for a constant.
    shadow: Option<TokenStream>,
}

fn argument(input: &FnArg) -> Result<Argument> {
    let (name, mut ty, attributes) = match input {
        FnArg::Receiver(receiver) => (format_ident!("this"), (*receiver.ty).clone(), &receiver.attrs),
        FnArg::Typed(syn::PatType { pat, ty, attrs, .. }) => (syn::parse2(quote!(#pat))?, (**ty).clone(), attrs),
    };
    OneLifetime.visit_type_mut(&mut ty);
    let shadow = match find(attributes, "shadow") {
        Some(written) => Some(written.parse_args()?),
        None => (!holds_no_float(&ty) && find(attributes, "constant").is_none()).then(|| quote!(Of<#ty, M>)),
    };
    Ok(Argument { name, ty, shadow })
}

fn method(outer: &Generics, owner: &Type, mut method: TraitItemFn) -> Result<TokenStream> {
    let receiver = match method.sig.receiver() {
        Some(this) if this.reference.is_none() => quote!(ByValue),
        Some(this) if this.mutability.is_some() => quote!(ByMut),
        _ => quote!(ByRef),
    };
    let lends = receiver.to_string() == "ByMut";
    let mut replace = ReplaceSelf { ty: owner, types: &[], of_trait: None };
    replace.visit_generics_mut(&mut method.sig.generics);
    replace.visit_return_type_mut(&mut method.sig.output);
    method.sig.inputs.iter_mut().for_each(|input| replace.visit_fn_arg_mut(input));
    method.default.iter_mut().for_each(|block| replace.visit_block_mut(block));
    OneLifetime.visit_return_type_mut(&mut method.sig.output);

    let (name, block) = (&method.sig.ident, &method.default);
    let arguments = method.sig.inputs.iter().map(argument).collect::<Result<Vec<_>>>()?;
    let output = if let ReturnType::Type(_, ty) = &method.sig.output { quote!(#ty) } else { quote!(()) };
    let (values, types): (Vec<_>, Vec<_>) = arguments.iter().map(|argument| (&argument.name, &argument.ty)).unzip();
    let shadows = arguments.iter().map(|argument| argument.shadow.clone().unwrap_or(quote!(Inert)));
    let mut shadows = quote!((#(#shadows,)*));
    let call = quote!(<#owner>::#name(#(#values),*));
    let mut active = arguments.iter().zip((0..).map(syn::Index::from)).filter(|(it, _)| it.shadow.is_some());

    let (mut extra, mut updated, mut is_inlined) = (TokenStream::new(), None, false);
    let (result, bounds, body) = if let Some(kind) = find(&method.attrs, "recorded") {
        let held = values.iter().map(|value| format_ident!("d_{}", value));
        let rule = quote!(|tape, (#(#held,)*)| #block);
        let body = if matches!(kind.meta, syn::Meta::List(_)) {
            shadows = quote!(Verbatim<#shadows>);
            quote!(let (value, shadow) = record_all(tape, shadows.0, #rule);
                (value, shadow, |tape, seed| Verbatim(replay_all(tape, seed))))
        } else {
            quote!(let (value, shadow) = record_all(tape, shadows, #rule); (value, shadow, replay_all))
        };
        (quote!(Of<#output, M>), quote!(), body)
    } else if find(&method.attrs, "borrows").is_some() {
        let (Argument { name: lender, ty, .. }, index) = active.next().expect("something lends");
        let body = quote!(let anchor = shadows.#index.anchor(&#lender); borrow(anchor, #call));
        let bounds = quote!(#ty: Shadowed<Shadow<M>: Lender<M, #ty>>, Anchor<M>: Locate<#output>,);
        (quote!(<Anchor<M> as Locate<#output>>::Item), bounds, body)
    } else if find(&method.attrs, "keeps").is_some() {
        let first = &arguments[0].shadow;
        let pullback = quote!(|_, seed| { let mut seeds = <#shadows>::ZERO; seeds.0 = seed; seeds });
        (quote!(#first), quote!(), quote!((#call, shadows.0, #pullback)))
    } else {
        // A constant becomes an operand without floats, so that the others keep their places.
        let operands = arguments.iter().map(|Argument { name, ty, shadow }| match shadow {
            Some(_) => (quote!(#name), quote!(#ty)),
            None => (quote!(Unseen(#name)), quote!(Unseen<#ty>)),
        });
        let (operands, operand_types): (Vec<_>, Vec<_>) = operands.unzip();
        let each = arguments.iter().filter(|argument| argument.shadow.is_some()).map(|argument| &argument.ty);
        let mut bounds = quote!(#(#each: Shadowed,)* #shadows: Operands<M, (#(#operand_types,)*)>,);
        let operands = quote!((#(#operands,)*));
        is_inlined = true;
        let (result, body) = if lends {
            let this = &types[0];
            (extra, updated) = (quote!(Updated: Outcome<M, #owner>,), Some(quote!(Updated,)));
            bounds.extend(quote!(#this: Shadowed<Shadow<M> = Ptr<Updated>>,));
            (quote!(Inert), quote!(update(tape, #block, #operands, shadows, shadows.0, |#operands| { #call; this })))
        } else {
            bounds.extend(quote!(#output: Shadowed<Shadow<M>: Outcome<M, #output>>,));
            (quote!(Of<#output, M>), quote!(compute(tape, #block, #operands, shadows, |#operands| #call)))
        };
        (result, bounds, body)
    };

    let (descriptor, (generics, _, clause)) = (names::std_descriptor(name), outer.split_for_impl());
    let (parameters, own) = (outer.params.iter(), method.sig.generics.params.iter());
    let own_bounds = method.sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let (inline, pullback) = if is_inlined {
        let captured = [outer, &method.sig.generics].map(|generics| names::names_of(generics, true)).concat();
        (
            quote!(cfg_attr(not(debug_assertions), inline(always))),
            quote!(impl Pullback<M, #result, #shadows> + use<'a, #(#captured,)* M, #updated Stable, Seeded>),
        )
    } else {
        (quote!(inline), quote!(fn(&mut Tape<M>, #result) -> #shadows))
    };
    let writes = if lends { quote!((Yes, ())) } else { quote!(()) };
    Ok(quote! {
        const _: () = {
            marker!(Body);

            impl<#(#parameters,)* Deep: AtLevel<#receiver<#owner>>, Rest> Levels<#owner, Deep, Rest> #clause {
                pub fn #descriptor(&self) -> Callee<Body<#owner>, Deep::Receiver, #writes, #writes, Tied> {
                    unreached()
                }
            }

            impl #generics Body<#owner> #clause {
                #[#inline]
                #[track_caller]
                #[allow(unused_braces, unused_variables, clippy::all)]
                pub fn run<'a, #(#own,)* M: Mode, #extra Stable, Seeded>(
                    &self,
                    tape: &mut Tape<M>,
                    (#(#values,)*): (#(#types,)*),
                    shadows: #shadows,
                    _: Advice<M, Stable, Seeded>,
                ) -> (#output, #result, #pullback)
                where
                    #(#own_bounds,)* #bounds
                {
                    #body
                }
            }
        };
    })
}
