//! `#[autodiff]` on the impls that have syntax of their own: arithmetic, `From` and `Index`.

use super::methods::Method;
use super::variants;
use crate::names::{Variant, derived, local};
use crate::signature::options::Options;
use crate::signature::{Activity, Owner, Signature};
use crate::{analysis, emit, lower};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{ImplItemFn, ItemImpl, Result, Type, parse_quote};

pub fn is_operator(name: &str) -> bool {
    matches!(name, "Neg" | "From" | "Index" | "IndexMut")
        || ["Add", "Sub", "Mul", "Div", "Rem"].contains(&name.strip_suffix("Assign").unwrap_or(name))
}

pub fn expand(block: &ItemImpl, owner: &Owner, functions: Vec<(Result<Options>, ImplItemFn)>) -> Result<TokenStream> {
    let name = block
        .trait_
        .iter()
        .flat_map(|(_, path, _)| path.segments.last())
        .map(|last| last.ident.to_string())
        .collect::<String>();
    let mut added = TokenStream::new();
    for (options, mut function) in functions {
        let options = options?;
        // `IndexMut` reaches the same element as `Index`, whose path serves both.
        if name == "IndexMut" {
            continue;
        }
        if name == "Index" {
            added.extend(locate(owner, &options, &function)?);
            continue;
        }
        // The variants belong to another type, where `Self` means something else.
        owner.clone().visit_block_mut(&mut function.block);
        let mut signature = Signature::new(&function.sig, &options, owner)?;
        (signature.in_operator, signature.boxed) = (true, false);
        let mut items = TokenStream::new();
        let mut method = Method::compile(signature, options, &function.block, &mut items);
        method.signature.boxed = false;
        items.extend(operator(&name, owner, &method));
        added.extend(super::conditional::only_if(&variants::conditions(&function.attrs), items));
    }
    Ok(added)
}

/// Names each elided lifetime, as an impl's header must for its methods to repeat it.
struct Lifetimes(Vec<syn::Lifetime>);

impl VisitMut for Lifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        syn::visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            lifetime.ident = format_ident!("__l{}", self.0.len());
            self.0.push(lifetime.clone());
        }
    }
}

fn header(signature: &Signature, types: &mut [Type]) -> syn::Generics {
    let mut lifetimes = Lifetimes(Vec::new());
    types.iter_mut().for_each(|ty| lifetimes.visit_type_mut(ty));
    let mut generics = signature.owner.generics.clone();
    lifetimes.0.iter().for_each(|lifetime| generics.params.insert(0, parse_quote!(#lifetime)));
    generics.make_where_clause().predicates.extend(signature.added_bounds(&|_| true));
    generics
}

fn operator(name: &str, owner: &Owner, Method { signature, options, compiled }: &Method) -> TokenStream {
    let (private, output, result) = (&signature.private, owner.resolved(&signature.result), signature.result_region());
    let mut types: Vec<Type> = signature.params.iter().map(|param| owner.resolved(&param.written)).collect();
    let mut regions: Vec<TokenStream> = signature.params.iter().map(|param| signature.region(param)).collect();
    let mut values: Vec<_> = signature.params.iter().map(|param| param.local.clone()).collect();
    types.resize(2, if name == "From" { parse_quote!(::core::marker::PhantomData<#output>) } else { parse_quote!(()) });
    regions.resize(2, quote!(#private::Inert));
    values.resize(2, local("ad_none"));
    let generics = header(signature, &mut types);
    let (usages, slots): (Vec<_>, Vec<_>) =
        values.iter().map(|value| (derived("use", value), derived("d", value))).unzip();
    let operator = format_ident!("{name}");
    let operator = if name == "From" { quote!(Convert<#output>) } else { quote!(#operator) };
    let [forward, split] =
        [Variant::Forward, Variant::Split].map(|variant| signature.body(variant, compiled, options, &quote!(), false));
    let (markers, width) = ([quote!(__L), quote!(__R)], crate::names::width());
    let constants = signature
        .params
        .iter()
        .zip(&markers)
        .filter(|(param, _)| param.activity == Activity::Const && !param.ty.is_discrete());
    let checks: TokenStream = constants.map(|(_, marker)| quote!(#private::must_be_constant::<#marker>();)).collect();
    let (lints, clause, captured) = (variants::allowed_lints(), &generics.where_clause, Signature::names_of(&generics));
    let (left, right, parts) = (&regions[0], &regions[1], local("ad_parts"));
    let forward =
        if compiled.bodies[0].is_some() { quote!(let #parts = #forward; (#parts.0, #parts.1)) } else { forward };
    let second = compiled.second.is_some().then(|| {
        let (body, dots) =
            (signature.second_body(compiled, options), values.iter().map(|value| derived("ad_dot", value)));
        let pullback =
            quote!(#private::ops::SecondPullback<#result, #left, #right> + use<#(#captured,)* #(#markers),*>);
        quote! {
            #[inline]
            fn second<#(#markers: #private::Argument),*>(
                self, #(#values: #types,)* #(#usages: &#markers,)* #(#dots: #private::Slots<'_, #regions, 1>),*
            ) -> (#private::ops::WithTangent<#output, #result>, impl #pullback) {
                #checks
                let #parts: (#private::ops::WithTangent<#output, #result>, _, #private::Kind<#result>, _) = #body;
                (#parts.0, #parts.1)
            }
        }
    });
    quote! {
        #lints
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl #generics #private::ops::Operator<#private::ops::#operator, #(#types),*> for #private::Yes #clause {
            type Output = #output;
            type Left = #left;
            type Right = #right;
            type Result = #result;

            #[inline]
            fn frule<#(#markers: #private::Argument,)* const #width: usize>(
                self, #(#values: #types,)* #(#usages: &#markers,)* #(#slots: #private::Slots<'_, #regions, #width>),*
            ) -> (#output, #private::Batch<#result, #width>) {
                #checks
                #forward
            }

            #[inline]
            fn rrule<#(#markers: #private::Argument),*>(
                self, #(#values: #types,)* #(#usages: &#markers),*
            ) -> (#output, impl #private::ops::Pullback<#result, #left, #right> + use<#(#captured,)* #(#markers),*>, #private::Kind<#result>) {
                #checks
                let #parts: (#output, _, _, _) = #split;
                (#parts.0, #parts.1, #parts.2)
            }

            #second
        }
    }
}

/// The impl of `Locate` for an `Index`.
fn locate(owner: &Owner, options: &Options, function: &ImplItemFn) -> Result<TokenStream> {
    let mut signature = Signature::new(&function.sig, options, owner)?;
    signature.locates = true;
    let [_, index] = &mut signature.params[..] else { return Ok(TokenStream::new()) };
    index.activity = Activity::Const;
    let (index_name, mut types) = (index.local.clone(), [index.written.clone(), owner.resolved(&parse_quote!(Self))]);
    let mut body = function.block.clone();
    Owner { self_ty: None, ..owner.clone() }.visit_block_mut(&mut body);
    return_from_branches(&mut body);
    let mut program = lower::lower(&signature, &body)?;
    let analysis = analysis::analyse(&mut program);
    let body = signature.enclose(&emit::locate(&program, &analysis, &signature));
    let generics = header(&signature, &mut types);
    let (private, lints, [index, own], clause) =
        (&signature.private, variants::allowed_lints(), &types, &generics.where_clause);
    let (outer, inner, captured) = (
        signature.region(&signature.params[0]),
        signature.region_of(&signature.result, true),
        Signature::names_of(&generics),
    );
    Ok(quote! {
        #lints
        #[doc(hidden)]
        impl #generics #private::Locate<#index> for #own #clause {
            type Outer = #outer;
            type Inner = #inner;

            #[inline]
            fn ad_locate(&self, #index_name: &#index) -> impl #private::Key<#outer, #inner> + Clone + 'static + use<#(#captured),*> {
                let #index_name = ::core::clone::Clone::clone(#index_name);
                #body
            }
        }
    })
}

/// Ends each branch of a block's tail with `return`, which is where the path of a reference is recorded.
fn return_from_branches(block: &mut syn::Block) {
    fn visit(tail: &mut syn::Expr) {
        match tail {
            syn::Expr::Match(choice) => choice.arms.iter_mut().for_each(|arm| visit(&mut arm.body)),
            syn::Expr::If(choice) => {
                return_from_branches(&mut choice.then_branch);
                choice.else_branch.iter_mut().for_each(|(_, other)| visit(other));
            }
            syn::Expr::Block(inner) if inner.label.is_none() => return_from_branches(&mut inner.block),
            syn::Expr::Macro(_) | syn::Expr::Return(_) => {}
            _ => *tail = parse_quote!(return #tail),
        }
    }
    if let Some(syn::Stmt::Expr(tail, None)) = block.stmts.last_mut() {
        visit(tail);
    }
}
