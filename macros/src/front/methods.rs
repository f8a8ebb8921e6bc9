//! `#[autodiff]` on `impl` blocks and traits. A method's variants are hidden methods beside it.

use super::variants::{self, Compiled, Declaration};
use super::{conditional, operators, rule, std_traits};
use crate::names::{Variant, descriptor, mentions};
use crate::signature::options::Options;
use crate::signature::types::without_constants;
use crate::signature::{Activity, Owner, Signature};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Error, ImplItem, ItemImpl, ItemTrait, Result, TraitItem, parse_quote};

/// A method, ready for its variants to be written.
pub struct Method {
    pub signature: Signature,
    pub options: Options,
    pub compiled: Compiled,
}

impl Method {
    pub fn compile(mut signature: Signature, options: Options, body: &syn::Block, errors: &mut TokenStream) -> Method {
        signature.boxed |= calls_itself(&signature, body);
        let compiled = if signature.has_active() {
            variants::compile(&signature, &options, body)
        } else {
            Ok(Compiled::default())
        };
        let compiled = compiled.map_err(|error| errors.extend(error.into_compile_error())).unwrap_or_default();
        Method { signature, options, compiled }
    }

    /// Each hidden method's head and body.
    fn members(
        &self,
        precise: bool,
        owner_bounds: bool,
        extra_bounds: &[syn::WherePredicate],
    ) -> Vec<(TokenStream, TokenStream)> {
        let Method { signature, options, compiled } = self;
        let arity = signature.params.len();
        let split = Variant::Split.of_method(&signature.name, arity);
        let split =
            signature.owner.interface.as_ref().map_or(quote!(Self::#split), |path| quote!(<Self as #path>::#split));
        let mut members = Vec::from(Variant::CALLED.map(|variant| {
            let declaration = Declaration {
                name: variant.of_method(&signature.name, arity),
                on_companion: false,
                precise,
                owner_bounds,
                extra_bounds,
            };
            (
                signature.declare(variant, compiled, &declaration),
                signature.body(variant, compiled, options, &split, false),
            )
        }));
        if signature.params.first().is_some_and(|param| param.receiver.is_some()) {
            let (name, ty) = (descriptor(&signature.name, arity), signature.descriptor_type());
            members.push((
                quote!(fn #name(&self) -> #ty where #(#extra_bounds),*),
                quote!({ ::core::default::Default::default() }),
            ));
        }
        members
    }
}

/// Whether a method may call itself. `self.x.abs()` inside `abs` does, for all that the macro knows.
fn calls_itself(signature: &Signature, body: &syn::Block) -> bool {
    struct Finder<'a>(&'a Signature, bool);
    impl syn::visit::Visit<'_> for Finder<'_> {
        fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
            self.1 |=
                call.method == self.0.name && !self.0.types.iter().any(|(name, ty)| name == "Self" && !ty.is_opaque());
            syn::visit::visit_expr_method_call(self, call);
        }

        fn visit_expr_call(&mut self, call: &syn::ExprCall) {
            if !crate::lower::is_constant_call(call) {
                syn::visit::visit_expr_call(self, call);
            }
        }

        fn visit_expr_path(&mut self, path: &syn::ExprPath) {
            self.1 |=
                path.path.segments.len() > 1 && path.path.segments.last().is_some_and(|last| last.ident == self.0.name);
        }
    }
    let mut finder = Finder(signature, false);
    syn::visit::Visit::visit_block(&mut finder, body);
    finder.1
}

pub fn expand_impl(options: Result<Options>, block: &mut ItemImpl) -> Result<TokenStream> {
    let outer = options.as_ref().cloned().unwrap_or_default();
    let mut functions = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item
            && !function.attrs.iter().any(|attribute| rule::mode_of(attribute).is_some())
        {
            let options = outer.refined(&mut function.attrs).and_then(Options::without_companion);
            for (condition, block) in conditional::configurations(&function.block) {
                let attrs = function.attrs.iter().cloned().chain(condition).collect();
                functions.push((options.clone(), syn::ImplItemFn { attrs, block, ..function.clone() }));
            }
        }
    }
    let outer = options?;
    block.attrs.push(parse_quote!(#[allow(dead_code)]));
    let associated = block.items.iter().filter_map(|item| match item {
        ImplItem::Type(item) => Some((item.ident.clone(), item.ty.clone())),
        _ => None,
    });
    let trait_name =
        block.trait_.as_ref().and_then(|(_, path, _)| path.segments.last()).map(|last| last.ident.to_string());
    let is_own_trait = trait_name.as_deref().is_some_and(|name| !std_traits::INHERENT.contains(&name));
    let mut owner = Owner {
        generics: block.generics.clone(),
        self_ty: Some((*block.self_ty).clone()),
        associated: associated.collect(),
        is_trait: false,
        constants: outer.constants(),
        interface: None,
    };
    let (mut rules, mut errors) = (Vec::new(), TokenStream::new());
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else { continue };
        match rule::of_method(function, &owner, outer.settings.runtime.as_ref()) {
            Some(_) if trait_name.is_some() => {
                let message = "a trait's method cannot have a rule; move its body to a function that has the rule";
                return Err(Error::new_spanned(&function.sig.ident, message));
            }
            Some(Ok(rule)) => rules.push(rule),
            Some(Err(error)) => errors.extend(error.into_compile_error()),
            None => {}
        }
    }
    let is_differentiated = functions.iter().all(|(options, _)| {
        let is_constant = |(_, activity): &(_, Activity)| *activity == Activity::Const;
        options.as_ref().is_ok_and(|options| !options.activities.iter().any(is_constant))
    });
    for mut mirror in std_traits::mirrors(block, &outer.private()).filter(|_| is_differentiated).unwrap_or_default() {
        let (added, lints) = (expand_impl(Ok(outer.clone()), &mut mirror)?, variants::allowed_lints());
        errors.extend(quote!(#[doc(hidden)] #lints #mirror #added));
    }
    match trait_name.as_deref() {
        Some(name) if std_traits::UNDIFFERENTIATED.contains(&name) || std_traits::MIRRORED.contains(&name) => {
            return Ok(errors);
        }
        Some(name) if operators::is_operator(name) => return operators::expand(block, &owner, functions),
        _ => owner.is_trait = is_own_trait,
    }
    owner.interface = block.trait_.as_ref().filter(|_| is_own_trait).map(|(_, path, _)| path.clone());
    let lints = variants::allowed_lints();
    let (mut declared, mut defined, mut gradients) = (Vec::new(), Vec::new(), Vec::new());
    for (options, mut function) in functions {
        if outer.settings.extension.is_some() {
            // The variants are declared in a trait, where `Self` could be any type.
            let mut resolver = owner.clone();
            resolver.visit_return_type_mut(&mut function.sig.output);
            for input in function.sig.inputs.iter_mut().filter(|input| matches!(input, syn::FnArg::Typed(_))) {
                resolver.visit_fn_arg_mut(input);
            }
        }
        if trait_name.is_some() && !is_own_trait {
            // The variants are inherent methods, where `Self::Item` means nothing.
            function.sig.output = match &function.sig.output {
                syn::ReturnType::Type(arrow, ty) => syn::ReturnType::Type(*arrow, Box::new(owner.resolved(ty))),
                syn::ReturnType::Default => syn::ReturnType::Default,
            };
            function.vis = parse_quote!(pub);
        }
        let prepared = options.and_then(|options| Ok((Signature::new(&function.sig, &options, &owner)?, options)));
        let Ok((mut signature, options)) = prepared.map_err(|error| errors.extend(error.into_compile_error())) else {
            continue;
        };
        signature.return_own_iterator(&function.block);
        signature.inlined = mentions(&super::companion::inlining(&function.attrs), "always");
        if is_own_trait {
            // A trait's method cannot ask more of the impl's parameters than the impl does.
            let added = signature.added_bounds(&|name| owner.generics.type_params().any(|param| param.ident == *name));
            block.generics.make_where_clause().predicates.extend(added);
        }
        let mut refusals = TokenStream::new();
        let mut method = Method::compile(signature, options, &function.block, &mut refusals);
        errors.extend(conditional::only_if(&variants::conditions(&function.attrs), refusals));
        if let Err(error) = rule::apply(&mut rules, &method.signature, &method.options, &mut method.compiled) {
            errors.extend(error.into_compile_error());
        }
        gradients.extend(method.compiled.gradient.clone());
        let (conditions, inline, visibility) =
            (variants::conditions(&function.attrs), super::companion::inlining(&function.attrs), &function.vis);
        let owner_bounds = !is_own_trait;
        let mut plain = Method {
            signature: method.signature.clone(),
            options: method.options.clone(),
            compiled: Compiled::default(),
        };
        (plain.compiled.reread, plain.compiled.lenders) =
            (method.compiled.reread.clone(), method.compiled.lenders.clone());
        plain.compiled.second.clone_from(&method.compiled.second);
        plain.signature.params.iter_mut().for_each(|param| param.mutates_captures = false);
        declared.extend(
            plain
                .members(false, owner_bounds, &[])
                .into_iter()
                .filter(|_| outer.settings.extension.is_some())
                .map(|(head, _)| head),
        );
        defined.extend(
            method
                .members(true, owner_bounds, &[])
                .iter()
                .map(|(head, body)| quote!(#conditions #[doc(hidden)] #lints #inline #visibility #head #body)),
        );
    }
    for (rule, _) in rules {
        let message = format!("this block has no method `{}`; move the rule beside its method", rule.signature.name);
        errors.extend(Error::new_spanned(rule.target, message).into_compile_error());
    }
    let (generics, arguments, clause) = block.generics.split_for_impl();
    let self_ty = &block.self_ty;
    let added = match &outer.settings.extension {
        Some(name) => quote! {
            #lints
            #[doc(hidden)]
            pub trait #name #generics #clause { #(#declared;)* }
            impl #generics #name #arguments for #self_ty #clause { #(#defined)* }
        },
        None if is_own_trait => {
            block.items.extend(defined.into_iter().map(ImplItem::Verbatim));
            block.items.push(parse_quote!(
                #[doc(hidden)]
                fn __is_annotated() -> bool {
                    true
                }
            ));
            TokenStream::new()
        }
        None => {
            let (private, runtime) = (outer.private(), outer.settings.runtime.iter());
            let attribute = quote!(#[#private::autodiff(#(crate = #runtime)*)]);
            let gradients =
                (!gradients.is_empty()).then(|| quote!(#attribute impl #generics #self_ty #clause { #(#gradients)* }));
            quote!(impl #generics #self_ty #clause { #(#defined)* } #gradients)
        }
    };
    if outer.settings.extension.is_some() {
        block.attrs.push(parse_quote!(#[cfg(any())]));
    }
    Ok(quote!(#errors #added))
}

pub fn expand_trait(options: Result<Options>, definition: &mut ItemTrait) -> Result<TokenStream> {
    let outer = options.as_ref().cloned().unwrap_or_default();
    let owner = Owner {
        generics: definition.generics.clone(),
        is_trait: true,
        constants: outer.constants(),
        ..Owner::default()
    };
    let (lints, private, mut errors, mut added) =
        (variants::allowed_lints(), outer.private(), TokenStream::new(), Vec::new());
    // Variants are generic methods, which a trait can offer to slices only if it is never `dyn`.
    let serves_slices =
        outer.settings.slices.is_present() || crate::source::is_implemented_for_slices(&definition.ident);
    let (name, (_, arguments, _)) = (&definition.ident, definition.generics.split_for_impl());
    let interface = quote!(#name #arguments);
    let associated: Vec<_> = definition
        .items
        .iter()
        .filter_map(|item| if let TraitItem::Type(item) = item { Some(item.ident.clone()) } else { None })
        .collect();
    for item in &mut definition.items {
        let TraitItem::Fn(function) = item else { continue };
        let prepared = outer
            .refined(&mut function.attrs)
            .and_then(Options::without_companion)
            .and_then(|options| Ok((Signature::new(&function.sig, &options, &owner)?, options)));
        let Ok((signature, options)) = prepared.map_err(|error| errors.extend(error.into_compile_error())) else {
            continue;
        };
        // `Sized` keeps the trait dyn-compatible, and shuts out slices.
        let is_self = |ty: &syn::Type| *ty == parse_quote!(Self);
        let is_sized = !serves_slices
            || is_self(&signature.result)
            || signature.params.iter().any(|param| is_self(&param.written));
        let mut bounds: Vec<syn::WherePredicate> = is_sized.then(|| parse_quote!(Self: Sized)).into_iter().collect();
        let active_types: Vec<_> = signature.active_types().into_iter().map(without_constants).collect();
        let is_active = |name: &str| active_types.iter().any(|ty| mentions(ty, name));
        bounds.extend(is_active("Self").then(|| parse_quote!(Self: #private::Differentiable)));
        bounds.extend(
            associated
                .iter()
                .filter(|name| is_active(&name.to_string()))
                .map(|name| -> syn::WherePredicate { parse_quote!(Self::#name: #private::Differentiable) }),
        );
        let message = format!(
            "`{}` has no derivative in an impl of `{}`; mark the impl #[autodiff]",
            signature.name, definition.ident
        );
        let method = match &function.default {
            Some(body) => Method::compile(signature, options, body, &mut errors),
            None => Method { signature, options, compiled: Compiled::default() },
        };
        let conditions = variants::conditions(&function.attrs);
        for (position, (head, body)) in method.members(false, true, &bounds).into_iter().enumerate() {
            let guard = (position < Variant::CALLED.len())
                .then(|| quote!(::core::assert!(<Self as #interface>::__is_annotated(), #message);));
            added.push(TraitItem::Verbatim(quote!(#conditions #[doc(hidden)] #lints #[inline] #head { #guard #body })));
        }
    }
    // Only an annotated impl overrides this. Any other may have overridden a method without its variants.
    let marker = format_ident!("__is_annotated");
    let sized = (!serves_slices).then(|| quote!(where Self: Sized));
    added.push(parse_quote!(#[doc(hidden)] fn #marker() -> bool #sized { false }));
    definition.items.extend(added);
    options.map(|_| errors).map_err(|error: Error| error)
}
