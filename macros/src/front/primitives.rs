//! `#[primitives]`, with which the runtime gives the methods of other crates' types their variants.
//!
//! The block repeats a method's signature, and its body is the rule that the method follows: a path, or a
//! call of the rule's constructor. An empty body marks a result that holds no float, and `#[constant]` such
//! a parameter. The block itself is dropped.
//! Its variants go into a trait, where they call the real method for the value.
//!
//! They return a named `Record` in place of a closure, since an opaque type would capture a view's lifetime.

use super::variants::allowed_lints;
use crate::ir::Ty;
use crate::names::{Variant, descriptor, width};
use crate::signature::{Owner, Signature, bare};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, FnArg, ImplItem, ImplItemFn, ItemImpl, Result, ReturnType, Stmt, Token, Type, parse_quote};

/// `options` are the name of the trait, and the type of the floats.
pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let parse_options = |input: ParseStream| Ok((input.parse()?, input.parse::<Token![,]>()?, input.parse()?));
    let (name, _, float): (Ident, _, Type) = parse_options.parse2(options)?;
    let block: ItemImpl = syn::parse2(item)?;
    let owner = Owner { self_ty: Some((*block.self_ty).clone()), ..Owner::default() };
    let (generics, arguments, clause) = block.generics.split_for_impl();
    let (mut declared, mut defined) = (TokenStream::new(), TokenStream::new());
    for item in &block.items {
        let ImplItem::Fn(function) = item else { return Err(Error::new_spanned(item, "expected a method")) };
        let primitive = Primitive::new(function, &owner, &float)?;
        let (head, body) = (primitive.split_head(), primitive.split_body());
        let others = primitive.others(&quote!(<Self as #name #arguments>));
        declared.extend(quote!(#head; #others));
        defined.extend(quote!(#[inline] #head { #body }));
    }
    let (lints, self_ty) = (allowed_lints(), &block.self_ty);
    Ok(quote! {
        #lints
        pub trait #name #generics #clause { #declared }
        #lints
        impl #generics #name #arguments for #self_ty #clause { #defined }
    })
}

struct Param {
    name: Ident,
    declaration: TokenStream,
    /// The type behind any reference, unless the parameter is a constant.
    operand: Option<Type>,
    is_reference: bool,
}

struct Primitive<'a> {
    source: &'a syn::Signature,
    float: &'a Type,
    params: Vec<Param>,
    result: Type,
    /// The rule's type and value.
    rule: Option<(TokenStream, &'a Expr)>,
}

/// `(a, (b, ()))`.
fn nested(parts: impl Iterator<Item = TokenStream>) -> TokenStream {
    parts.collect::<Vec<_>>().iter().rfold(quote!(()), |rest, part| quote!((#part, #rest)))
}

fn rule_type(rule: &Expr) -> Result<TokenStream> {
    match rule {
        Expr::Path(path) => Ok(path.to_token_stream()),
        Expr::Call(call) if matches!(&*call.func, Expr::Path(_)) => {
            let path: syn::Path = syn::parse2(call.func.to_token_stream())?;
            let owner = path.segments.iter().take(path.segments.len() - 1);
            Ok(quote!(#(#owner)::*))
        }
        other => Err(Error::new_spanned(other, "expected a rule, or a call of its constructor")),
    }
}

impl<'a> Primitive<'a> {
    fn new(function: &'a ImplItemFn, owner: &Owner, float: &'a Type) -> Result<Self> {
        let rule = match &function.block.stmts[..] {
            [] => None,
            [Stmt::Expr(rule, None)] => Some((rule_type(rule)?, rule)),
            _ => return Err(Error::new_spanned(&function.block, "expected a single rule")),
        };
        let mut params = Vec::new();
        for input in &function.sig.inputs {
            let (name, written, attributes) = match input {
                FnArg::Receiver(this) => (this.self_token.into(), owner.resolved(&this.ty), &this.attrs),
                FnArg::Typed(typed) => {
                    (syn::parse2(typed.pat.to_token_stream())?, owner.resolved(&typed.ty), &typed.attrs)
                }
            };
            let declaration = match input {
                FnArg::Receiver(this) => syn::Receiver { attrs: Vec::new(), ..this.clone() }.into_token_stream(),
                FnArg::Typed(_) => quote!(#name: #written),
            };
            let is_marked = attributes.iter().any(|attribute| attribute.path().is_ident("constant"));
            let (referent, is_reference) = match bare(&written) {
                Type::Reference(reference) => (bare(&reference.elem), true),
                other => (other, false),
            };
            let is_operand = rule.is_some() && !is_marked && !Ty::of(&written, &Vec::new()).is_discrete();
            params.push(Param { name, declaration, operand: is_operand.then(|| referent.clone()), is_reference });
        }
        let result = match &function.sig.output {
            ReturnType::Type(_, ty) => owner.resolved(ty),
            ReturnType::Default => parse_quote!(()),
        };
        Ok(Primitive { source: &function.sig, float, params, result, rule })
    }

    fn is_in_place(&self) -> bool {
        self.source.receiver().is_some_and(|receiver| receiver.mutability.is_some())
    }

    /// The type of what the rule computes.
    fn outcome(&self) -> &Type {
        match (self.params[0].operand.as_ref().filter(|_| self.is_in_place()), bare(&self.result)) {
            (Some(receiver), _) => receiver,
            (None, Type::Reference(reference)) => &reference.elem,
            (None, result) => result,
        }
    }

    fn each(&self, prefix: &str) -> Vec<Ident> {
        (0..self.params.len()).map(|position| format_ident!("{prefix}{position}")).collect()
    }

    fn regions(&self) -> Vec<TokenStream> {
        let region = |param: &Param| match &param.operand {
            Some(slice @ Type::Slice(_)) => quote!(#slice),
            Some(ty) => quote!(<#ty as crate::__private::foreign::Dense>::Flat),
            None => quote!(crate::__private::Inert),
        };
        self.params.iter().map(region).collect()
    }

    fn seed(&self) -> TokenStream {
        let outcome = self.outcome();
        match &self.rule {
            _ if self.is_in_place() => quote!(()),
            Some(_) => quote!(<#outcome as crate::__private::foreign::Dense>::Flat),
            None => quote!(crate::__private::Shadow<#outcome>),
        }
    }

    fn record(&self) -> TokenStream {
        let (foreign, float, outcome) = (quote!(crate::__private::foreign), self.float, self.outcome());
        let (rule, result) = match &self.rule {
            Some((rule, _)) => (rule.clone(), quote!(#foreign::ResultOf<#outcome, #rule>)),
            None => (quote!(#foreign::Joined), quote!(#foreign::Discrete<#float, crate::__private::Shadow<#outcome>>)),
        };
        let parts = self.params.iter().zip(self.regions()).zip(self.each("__A"));
        let operands = nested(parts.map(|((param, region), usage)| match &param.operand {
            Some(ty) => quote!(#foreign::OperandOf<#ty, #region, #usage, #rule>),
            None => quote!(#foreign::Unused<#float>),
        }));
        let in_place = if self.is_in_place() { quote!(Yes) } else { quote!(No) };
        quote!(#foreign::Record<#rule, #operands, #result, crate::__private::#in_place>)
    }

    fn loans(&self) -> TokenStream {
        let loans = self.params.iter().map(|_| quote!(crate::__private::NoLoan));
        quote!((#(#loans,)*))
    }

    fn head(&self, variant: Variant, rest: &TokenStream, output: &TokenStream) -> TokenStream {
        let (mut generics, float, private) = (self.source.generics.clone(), self.float, quote!(crate::__private));
        for (position, (param, usage)) in self.params.iter().zip(self.each("__A")).enumerate() {
            let check = match &param.operand {
                None => self.rule.as_ref().map(|_| quote!(+ #private::ConstArgument)),
                Some(_) => (position == 0 && self.is_in_place()).then(|| quote!(+ #private::LentArgument)),
            };
            generics.params.push(parse_quote!(#usage: #private::Argument #check));
        }
        let width = width();
        if variant == Variant::Forward {
            generics.params.push(parse_quote!(const #width: usize));
        }
        let (predicates, outcome) = (&mut generics.make_where_clause().predicates, self.outcome());
        let types = self.params.iter().flat_map(|param| &param.operand).chain(self.rule.as_ref().map(|_| outcome));
        // A bound on a float, or on a list of floats, would hide what its impl says.
        for ty in types.filter(|&ty| ty != float && Ty::of(ty, &Vec::new()).element().is_none()) {
            predicates.push(parse_quote!(#ty: #private::foreign::Dense<Float = #float>));
        }
        if self.source.receiver().is_some_and(|receiver| receiver.reference.is_none()) {
            predicates.push(parse_quote!(Self: Sized));
        }
        let (name, clause) = (variant.of_method(&self.source.ident, self.params.len()), &generics.where_clause);
        let (inputs, uses, usages) =
            (self.params.iter().map(|param| &param.declaration), self.each("__use"), self.each("__A"));
        quote!(fn #name #generics (#(#inputs,)* #(#uses: &#usages,)* #rest) -> #output #clause)
    }

    fn split_head(&self) -> TokenStream {
        let (result, record, seed, loans) = (&self.result, self.record(), self.seed(), self.loans());
        self.head(Variant::Split, &quote!(), &quote!((#result, #record, crate::__private::Kind<#seed>, #loans)))
    }

    fn split_body(&self) -> TokenStream {
        let (name, result, loans, uses) = (&self.source.ident, &self.result, self.loans(), self.each("__use"));
        let (rule_type, rule) = match &self.rule {
            Some((ty, rule)) => (ty.clone(), quote!(#rule)),
            None => (quote!(__foreign::Joined), quote!(__foreign::Joined)),
        };
        let operands = nested(self.params.iter().enumerate().map(|(position, param)| {
            let (own, borrow) = (&param.name, if param.is_reference { quote!(&*) } else { quote!(&) });
            match &param.operand {
                Some(ty) => quote!(__foreign::Operand::of::<#ty>(#borrow #own, __foreign::is_read::<#rule_type>(&__live, #position))),
                None => quote!(__foreign::Operand::unused()),
            }
        }));
        let names: Vec<_> = self.params.iter().map(|param| &param.name).collect();
        let call = match &names[..] {
            [this, rest @ ..] if self.source.receiver().is_some() => quote!(#this.#name(#(#rest),*)),
            all => quote!(Self::#name(#(#all),*)),
        };
        let (outcome, this) = (self.outcome(), names[0]);
        let outcome = match &self.rule {
            Some(_) if self.is_in_place() => quote!(__foreign::Operand::of::<#outcome>(&*#this, true)),
            Some(_) => quote!(__foreign::Operand::of::<#outcome>(&__value, true)),
            None => quote!(::core::default::Default::default()),
        };
        quote! {
            use crate::__private::{self as __ad, foreign as __foreign};
            let (__rule, __live) = (#rule, [#(__ad::on(__ad::live(#uses))),*]);
            let __operands = #operands;
            let __value: #result = #call;
            let __record = __foreign::Record::new(__rule, __operands, #outcome);
            (__value, __record, __ad::kind(), #loans)
        }
    }

    /// The descriptor, and the variants that follow from the split one. `interface` is the path of their trait.
    fn others(&self, interface: &TokenStream) -> TokenStream {
        let (private, result, seed, loans) = (quote!(crate::__private), &self.result, self.seed(), self.loans());
        let (slots, regions, width, record) = (self.each("__d"), self.regions(), width(), self.record());
        let (arity, own) = (self.params.len(), Signature::names_of(&self.source.generics));
        let (split, usages) = (Variant::Split.of_method(&self.source.ident, arity), self.each("__A"));
        let (names, uses) = (self.params.iter().map(|param| &param.name), self.each("__use"));
        let split = quote! {
            let (__value, __record, ..) = #interface::#split::<#(#own,)* #(#usages),*>(#(#names,)* #(#uses),*);
        };
        let all = |suffix: TokenStream| nested(slots.iter().map(|slot| quote!(#slot #suffix)));
        let (whole, in_lane, only) = (all(quote!()), all(quote!(.take(__lane))), all(quote!(.only())));
        let forward = self.head(
            Variant::Forward,
            &quote!(#(mut #slots: #private::Slots<'_, #regions, #width>),*),
            &quote!((#result, #private::Batch<#seed, #width>, #loans)),
        );
        let joint = self.head(
            Variant::Joint,
            &quote!(__seed: #seed, #(#slots: #private::Slot<'_, #regions>),*),
            &quote!(#result),
        );
        let second = self.head(
            Variant::Second,
            &quote!(#(#slots: #private::Slots<'_, #regions, 1>),*),
            &quote! {(
                #private::ops::WithTangent<#result, #seed>,
                <#record as #private::foreign::Bends>::Bent,
                #private::Kind<#seed>,
                #loans,
            )},
        );
        let descriptor = self.source.receiver().map(|receiver| {
            let mode = match (&receiver.reference, receiver.mutability) {
                (None, _) => quote!(Moved),
                (_, None) => quote!(Shared),
                _ => quote!(Exclusive),
            };
            let name = descriptor(&self.source.ident, arity);
            quote!(fn #name(&self) -> #private::Callee<#private::#mode, #private::Yes> { ::core::default::Default::default() })
        });
        quote! {
            #descriptor
            #[inline]
            #forward {
                #split
                (__value, #private::Batch::from_fn(|__lane| __record.forward(#in_lane)), #loans)
            }
            #[inline]
            #joint {
                #split
                __record.reverse(__seed, #whole);
                __value
            }
            #[inline]
            #second {
                #split
                let (__tangent, __bent) = __record.second(#only);
                ((__value, #private::Batch([__tangent]), #private::Yes), __bent, #private::kind(), #loans)
            }
        }
    }
}
