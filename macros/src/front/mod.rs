//! The items that `#[autodiff]` goes on. Each is emitted as it was written, even after a mistake, with its variants beside it.

mod cfg;
mod continuation;
mod declarative;
pub mod function;
mod hidden;

mod methods;
mod objects;
mod ruled;
mod slices;
mod strides;
mod trait_impls;
mod trait_rules;
mod traits;
pub mod variant;

use crate::errors::Errors;
use crate::names::mentions;
use crate::rule::MethodRule;
use crate::signature::Options;
use crate::signature::rewrite::NameLifetimes;
use crate::syntax::{Definition, Parenthesise};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::VisitMut;
use syn::{Attribute, ImplItem, Item, ItemImpl, ItemMod, ItemTrait, TraitItem};

pub fn autodiff(arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    if let Some(expansion) = crate::rule::foreign::declaration(&arguments, &tokens) {
        return expansion;
    }
    // rustc has reported a syntax error already.
    let parsed = syn::parse2::<Item>(tokens.clone()).or_else(|_| syn::parse2(with_bare_labels(tokens.clone())));
    let Ok(mut item) = parsed else { return tokens };
    if let Item::Macro(definition @ syn::ItemMacro { ident: Some(_), .. }) = item {
        return declarative::publish(definition);
    }
    Parenthesise.visit_item_mut(&mut item);
    let mut errors = Errors::default();
    let options = Options::default().refined(arguments.clone(), &mut errors);
    let krate = &options.krate;
    if let Some(both) = cfg::split(&item, &quote!(#[#krate::autodiff(#arguments)])) {
        return both;
    }
    if !matches!(item, Item::Fn(_) | Item::Impl(_) | Item::Trait(_) | Item::Mod(ItemMod { content: Some(_), .. })) {
        errors.push(syn::Error::new(
            proc_macro2::Span::call_site(),
            "`#[autodiff]` goes on a function, an `impl` block, a trait, an inline module or a `macro_rules!`; for a \
             type, write `#[derive(Differentiable)]`",
        ));
    }
    let mut expansion = expand(item, &options, &mut errors);
    let is_new =
        |path: &syn::Path| options.macros.iter().all(|it| Some(&it.name) != path.segments.last().map(|it| &it.ident));
    if let Some((path, message)) = errors.unseen.iter().find(|(path, _)| is_new(path)) {
        return declarative::request(path, message, (quote!(#krate::autodiff), arguments), &tokens);
    }
    if crate::names::mentions(&tokens, "checkpoint") {
        expansion = crate::syntax::remove_marks(expansion, &mut errors);
    }
    [expansion, errors.into_tokens()].into_iter().collect()
}

/// Takes each `$label` of a `macro_rules!` out of its invisible group, in which syn finds no label.
fn with_bare_labels(tokens: TokenStream) -> TokenStream {
    let bare = |token: TokenTree| match token {
        TokenTree::Group(group)
            if group.delimiter() == Delimiter::None && syn::parse2::<syn::Lifetime>(group.stream()).is_ok() =>
        {
            group.stream()
        }
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), with_bare_labels(group.stream()));
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(bare).collect()
}

/// What was generated for an item exists only where the item does.
fn conditional(attributes: &[Attribute], generated: TokenStream) -> TokenStream {
    let conditions: Vec<&Attribute> = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();
    match (!conditions.is_empty()).then(|| syn::parse2::<syn::File>(generated.clone())) {
        Some(Ok(file)) => file.items.iter().map(|item| quote!(#(#conditions)* #item)).collect(),
        _ => generated,
    }
}

fn expand(item: Item, options: &Options, errors: &mut Errors) -> TokenStream {
    if !matches!(item, Item::Fn(_)) {
        options.refuse_those_of_a_companion(errors);
    }
    match item {
        Item::Fn(function) if options.foreign.is_some() => {
            errors.at(&function.block, "what stands in for a `foreign` function calls that; replace this body by `;`");
            function.into_token_stream()
        }
        Item::Fn(function) if function.sig.receiver().is_some() || mentions(&function.sig, "Self") => {
            errors.at(
                &function.sig.ident,
                "a method is differentiated with its `impl` block; put #[autodiff] on the block",
            );
            function.into_token_stream()
        }
        Item::Fn(function) => {
            let generated = conditional(&function.attrs, function::emit(&function, options, errors));
            // Its derivatives may be all that is used of it.
            quote!(#[allow(dead_code)] #function #generated)
        }
        Item::Impl(mut block) => {
            let options = &Options { is_in_trait: block.trait_.is_some(), ..options.clone() };
            let ruled = trait_rules::split(&mut block, options, errors);
            [implementation(block, options, errors), ruled].into_iter().collect()
        }
        Item::Trait(declaration) => {
            declaration_of_trait(declaration, &Options { is_in_trait: true, ..options.clone() }, errors)
        }
        Item::Mod(module) => self::module(module, options, errors),
        other => other.into_token_stream(),
    }
}

fn module(mut module: ItemMod, options: &Options, errors: &mut Errors) -> TokenStream {
    let mut options = options.clone();
    for item in module.content.iter_mut().flat_map(|(_, items)| items) {
        options.macros.extend(Definition::of(item));
        let attributes = match item {
            Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(ItemImpl { attrs, .. })
            | Item::Trait(ItemTrait { attrs, .. }) => attrs,
            Item::Mod(ItemMod { attrs, content: Some(_), .. }) => attrs,
            _ => continue,
        };
        let is_skipped = |attribute: &Attribute| {
            attribute
                .path()
                .segments
                .last()
                .is_some_and(|last| ["test", "rrule", "frule"].iter().any(|name| last.ident == name))
        };
        if !attributes.iter().any(is_skipped) {
            let options = options.for_inner(attributes, errors);
            *item = Item::Verbatim(expand(item.clone(), &options, errors));
        }
    }
    module.into_token_stream()
}

/// The traits of std whose impls have nothing to differentiate.
fn is_inert_trait(name: &str) -> bool {
    "Display Debug Default PartialEq Eq PartialOrd Ord Hash Error Drop Copy Deref DerefMut FromStr"
        .split(' ')
        .any(|inert| inert == name)
}

/// The rules of an `impl` block, and the positions of its other methods.
fn take_rules(
    block: &mut ItemImpl,
    named: &ItemImpl,
    options: &Options,
    errors: &mut Errors,
) -> (Vec<MethodRule>, Vec<usize>) {
    let (mut rules, mut methods, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (position, item) in block.items.iter_mut().enumerate() {
        let ImplItem::Fn(method) = item else { continue };
        match MethodRule::take(method, (&named.generics, &named.self_ty), options, errors) {
            Some(rule) => rules.extend(rule),
            None => {
                methods.push(position);
                names.push(method.sig.ident.clone());
            }
        }
    }
    for target in rules.iter().map(MethodRule::target).filter(|it| named.trait_.is_some() || !names.contains(it)) {
        errors.at(target, format!("this block has no inherent method `{target}`; put the rule beside its method"));
    }
    (rules, methods)
}

fn implementation(mut block: ItemImpl, options: &Options, errors: &mut Errors) -> TokenStream {
    let mut named = block.clone();
    let mut lifetimes = NameLifetimes { prefix: "i", ..Default::default() };
    lifetimes.visit_type_mut(&mut named.self_ty);
    named.trait_.iter_mut().for_each(|(_, path, _)| lifetimes.visit_path_mut(path));
    lifetimes.new.iter().for_each(|lifetime| named.generics.params.insert(0, syn::parse_quote!(#lifetime)));

    let path = named.trait_.as_ref().map(|(_, path, _)| path);
    let (trait_name, std_method) =
        (path.and_then(|path| path.segments.last()).map(|last| &last.ident), path.and_then(methods::std_method));
    let own_trait = trait_name.filter(|name| std_method.is_none() && !is_inert_trait(&name.to_string()));
    let is_by_name = path.is_some_and(methods::is_found_by_name);
    let own_trait = own_trait.filter(|_| !is_by_name);
    let (mut members, mut beside) = (Vec::new(), TokenStream::new());
    let (mut header, mut own_methods) = (Vec::new(), Vec::new());
    let mut shelf = slices::Shelf::of(&named).filter(|_| own_trait.is_some());
    let (rules, methods) = take_rules(&mut block, &named, options, errors);
    for (_, item) in block.items.iter_mut().enumerate().filter(|(position, _)| methods.contains(position)) {
        let ImplItem::Fn(method) = item else { continue };
        let options = options.for_inner(&mut method.attrs, errors);
        options.refuse_those_of_a_companion(errors);
        if own_trait.is_some() && (options.opaque || options.partials.is_some()) {
            errors.at(&method.sig.ident, "in a trait's `impl`, `opaque` goes on the method; move it there");
        }
        if own_trait.is_some() {
            let member = trait_impls::implement(&named, method, (&options, &mut header, shelf.as_mut()), errors);
            members.push(conditional(&method.attrs, member));
            own_methods.push(method.clone());
        } else if path.is_none() || is_by_name || std_method.as_ref().is_some_and(|(name, _)| method.sig.ident == name)
        {
            beside.extend(conditional(&method.attrs, methods::emit(&named, method, (&options, &rules), errors)));
            beside.extend(strides::publish(&named, method, &options).map(|it| conditional(&method.attrs, it)));
            beside.extend(conditional(&method.attrs, hidden::of_std_trait(&named, method, &options)));
        }
    }
    if let Some(name) = own_trait {
        members.push(traits::annotation(name, true, None));
        members.extend(objects::lists(&named, &own_methods, options));
        (block.generics, block.self_ty, block.trait_) =
            (named.generics.clone(), named.self_ty.clone(), named.trait_.clone());
        trait_impls::bound_parameters(&mut block.generics, options);
        block.generics.make_where_clause().predicates.extend(header);
        if let Some((listing, sweeps)) = shelf.as_mut().map(|shelf| shelf.finish(&mut block, &options.krate)) {
            members.push(listing);
            beside.extend(sweeps);
        }
        block.items.extend(members.into_iter().map(ImplItem::Verbatim));
        for method in &own_methods {
            beside.extend(conditional(&method.attrs, hidden::of_own_trait(&block, method, options)));
        }
    }
    let beside = conditional(&block.attrs, beside);
    if shelf.is_some() { quote!(const _: () = { #block #beside };) } else { quote!(#block #beside) }
}

fn declaration_of_trait(mut declaration: ItemTrait, options: &Options, errors: &mut Errors) -> TokenStream {
    let options = &Options { slices: options.slices || slices::is_static(&declaration), ..options.clone() };
    let (header, mut members, mut beside) = (
        declaration.clone(),
        vec![traits::annotation(&declaration.ident, false, traits::sized(options))],
        TokenStream::new(),
    );
    let (member, paths) = traits::paths(&header, options);
    members.push(member);
    members.push(slices::members(&header, options));
    beside.extend(paths);
    beside.extend(objects::shadows(&header, options));
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        let options = options.for_inner(&mut method.attrs, errors);
        options.refuse_those_of_a_companion(errors);
        let (inside, outside) = traits::declare(&header, method, &options, errors);
        members.push(conditional(&method.attrs, inside));
        beside.extend(conditional(&method.attrs, outside));
    }
    declaration.items.extend(members.into_iter().map(TraitItem::Verbatim));
    let beside = conditional(&declaration.attrs, beside);
    quote!(#declaration #beside)
}
