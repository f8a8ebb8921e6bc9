//! `#[rrule]`, `#[frule]`, `opaque` and `partials`: derivatives that the user writes.
//!
//! | Module | Job |
//! |---|---|
//! | `head`, `model`, `closure` | Read the attribute and the signature |
//! | `shape`, `borrows` | Check them |
//! | `adaptor`, `keep`, `second` | Call the rule from its function's variant |
//! | `dispatch`, `partials` | The function's own side |
//! | `foreign` | What stands in for a function of another crate, or of another language |

mod adaptor;
mod arguments;
mod borrows;
mod closure;
pub mod dispatch;
pub mod foreign;
mod head;
mod keep;
mod model;
pub mod partials;
mod second;
mod shape;

pub use head::Mode;
pub use model::Rule;

use crate::companion;
use crate::errors::Errors;
use crate::names::{self, quiet};
use crate::signature::Options;
use adaptor::Site;
use head::Head;
use model::Owner;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, Block, Error, GenericParam, Generics, ImplItemFn, ItemFn, Result, Type, parse_quote};

/// Reads and checks a rule, and gives its function the lints and the bounds that it needs.
fn read(
    head: Head,
    (attributes, signature, block): (&mut Vec<Attribute>, &mut syn::Signature, &mut Block),
    owner: Owner<'_>,
    errors: &mut Errors,
) -> Result<Rule> {
    attributes.push(parse_quote! {
        #[allow(dead_code, clippy::type_complexity, clippy::too_many_arguments, clippy::multiple_bound_locations)]
    });
    let mut rule = Rule::new(head, signature, owner, errors)?;
    shape::check(&rule)?;
    if rule.head.mode == Mode::Reverse {
        borrows::bound(&rule, signature, owner);
        borrows::refuse(&rule, block)?;
        rule.delegates = shape::delegates(block);
    }
    Ok(rule)
}

/// Expands the attribute on a free function.
pub fn expand(mode: Mode, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut output = match syn::parse2::<syn::Item>(item.clone()) {
        Ok(syn::Item::Fn(mut function)) => {
            let added = attach(mode, arguments, &mut function, &mut errors).map_err(|error| errors.push(error));
            let added = added.ok().filter(|_| errors.count() == 0);
            quote!(#function #added)
        }
        Ok(other) => {
            errors.at(other, format!("#[{mode}] goes on a function; move it to the `fn` that computes the derivative"));
            item
        }
        // rustc has reported a syntax error already.
        Err(_) => item,
    };
    output.extend(errors.into_tokens());
    output
}

fn attach(mode: Mode, arguments: TokenStream, function: &mut ItemFn, errors: &mut Errors) -> Result<TokenStream> {
    let misplaced = "the rule of a method is a method in the same `#[autodiff]` block; move it there";
    if let Some(receiver) = function.sig.receiver() {
        return Err(Error::new_spanned(receiver, misplaced));
    }
    let head = Head::parse(mode, arguments, &Options::default(), errors)?;
    if head.target.segments.iter().rev().nth(1).is_some_and(|owner| names::is_capitalised(&owner.ident)) {
        return Err(Error::new_spanned(&head.target, misplaced));
    }
    let rule = read(head, (&mut function.attrs, &mut function.sig, &mut function.block), None, errors)?;
    let (generics, own, quiet) = (&function.sig.generics, &function.sig.ident, quiet());
    let (krate, target, names, parameters) =
        (&rule.head.options.krate, &rule.head.target, &rule.generics, unbounded(generics, false));
    let companion = format_ident!("__Ruled", span = names::reported_at(rule.head.target_name().span()));
    let named = quote!(<#companion<#(#names),*> as __ad::rules::Target>);
    let (key, bare) = (dispatch::key(generics), foreign::bare_marker(rule.head.target_name(), krate));
    let site = Site {
        marker: quote!(#named::Marker),
        parameters: parameters.clone(),
        key: key.clone(),
        owner: None,
        function: quote!(#own),
    };
    let (with, without) = (second::body(&rule, &function.block, None), second::not_asked_for(&rule));
    let impls = adaptor::impls(&rule, &site, &quote!({ #companion! { #with #without } }));
    let agreement = agreement(&rule, &quote!(#named::Parameters), generics);
    // rustc words a clash of two names better than one of two impls.
    let path = target.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect::<Vec<_>>().join("_");
    let only =
        format_ident!("{path}_can_have_only_one_{mode}", span = names::reported_at(rule.head.target_name().span()));
    Ok(quote! {
        #quiet
        mod #only {}

        #quiet
        const _: () = {
            use #krate::__private as __ad;
            // The import below hides this type if the function has a companion, and this macro if it has second order.
            struct #companion<#parameters>(__ad::PhantomData<#key>);
            impl<#parameters> __ad::rules::Target for #companion<#(#names),*> {
                type Marker = #bare;
                type Parameters = #bare;
            }
            use __ad::first_order as #companion;
            const _: () = {
                use #target as #companion;
                #impls
                #agreement
            };
        };
    })
}

/// The parameters of a marker, which has no bounds.
fn unbounded(generics: &Generics, with_lifetimes: bool) -> TokenStream {
    let parameters = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#ident: ?::core::marker::Sized)),
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => Some(quote!(const #ident: #ty)),
        GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => with_lifetimes.then(|| quote!(#lifetime)),
    });
    quote!(#(#parameters),*)
}

fn disagreement(rule: &Rule) -> String {
    let activities = rule.signature.parameters.iter().map(|it| format!("{} = {:?}", companion::label(it), it.activity));
    format!(
        "this rule has `{}`, and `{}` does not; give the rule the function's arguments in their order, and make the \
         same ones Const",
        activities.collect::<Vec<_>>().join(", "),
        rule.head.target_name(),
    )
}

/// Asks rustc whether the type `parameters` has the roles and the names that the rule has.
fn agreement(rule: &Rule, parameters: &TokenStream, generics: &Generics) -> TokenStream {
    let (name, all) = (rule.head.target_name(), &rule.signature.parameters);
    let (unannotated, disagrees) = (
        format!(
            "`{name}` has no derivatives for a rule to replace; mark it #[autodiff(opaque)], or if it is another crate's, declare it with #[autodiff(foreign = path)]"
        ),
        disagreement(rule),
    );
    let (roles, hashes) = (companion::roles(&rule.signature, &quote!(__ad)), all.iter().map(companion::name_hash));
    let names: Vec<_> = (0..all.len()).map(|position| format_ident!("__N{position}")).collect();
    let (list, clause) = (names.iter().rfold(quote!(()), |rest, name| quote!((#name, #rest))), &generics.where_clause);
    let check = quote_spanned!(names::reported_at(name.span())=>
        let found = __ad::rules::sought::<#parameters, _>().parameters();
        annotated(found); agrees(found);
    );
    quote! {
        #[diagnostic::on_unimplemented(message = #unannotated, label = "this is a plain function")]
        trait __Annotated {}
        #[diagnostic::do_not_recommend]
        impl<__K, __N> __Annotated for (__K, __N) {}

        #[diagnostic::on_unimplemented(message = #disagrees, label = "the rule disagrees with this function")]
        trait __Agrees {}
        #[diagnostic::do_not_recommend]
        impl<const __NAME: u64> __Agrees for __ad::rules::Bare<__NAME> {}
        #[diagnostic::do_not_recommend]
        impl<#(#names: __ad::rules::IsNamed<#hashes>),*> __Agrees for (#roles, #list) {}

        fn __check #generics() #clause {
            use __ad::rules::OwnParameters as _;
            fn annotated<T: __Annotated>(_: __ad::PhantomData<T>) {}
            fn agrees<T: __Agrees>(_: __ad::PhantomData<T>) {}
            #check
        }
    }
}

/// The rustdoc of a companion: the activities that a caller or a rule has to know, and where the derivatives come from.
pub fn documentation(signature: &crate::signature::Signature, options: &Options) -> String {
    let rows = signature.parameters.iter().map(|it| format!("| `{}` | {:?} |\n", companion::label(it), it.activity));
    let source = match () {
        () if options.partials.is_some() => "Both modes come from its `partials`.",
        () if options.opaque => "It is opaque, so its derivatives come from its rules.",
        () => "They come from its body, unless it has a rule.",
    };
    let only = options.only.as_ref().map(|mode| format!(" It has {mode} mode only.")).unwrap_or_default();
    let (name, rows) = (signature.name(), rows.collect::<String>());
    format!("The derivatives of `{name}`.\n\n{source}{only}\n\n| Argument | Activity |\n|---|---|\n{rows}")
}

/// For a function with second order, the macro of its name that tells its rrule so.
pub fn announce_order(name: &Ident, options: &Options) -> Option<TokenStream> {
    let (krate, name) = (&options.krate, options.name.as_ref().unwrap_or(name));
    (options.order > 1)
        .then(|| quote!(#[allow(unused_imports)] pub(crate) use #krate::__private::second_order as #name;))
}

/// A rule in an `impl` block.
pub struct MethodRule {
    pub rule: Rule,
    name: Ident,
    block: Block,
}

impl MethodRule {
    /// Takes the rule's attribute off a method, if it has one. The inner `Option` is `None` after a mistake.
    pub fn take(
        method: &mut ImplItemFn,
        owner: (&Generics, &Type),
        options: &Options,
        errors: &mut Errors,
    ) -> Option<Option<Self>> {
        let (position, mode) =
            method.attrs.iter().enumerate().find_map(|(position, it)| Some((position, Mode::of(it)?)))?;
        let arguments =
            method.attrs.remove(position).meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
        let rule = Head::parse(mode, arguments, options, errors)
            .and_then(|head| read(head, (&mut method.attrs, &mut method.sig, &mut method.block), Some(owner), errors));
        let (name, block) = (method.sig.ident.clone(), method.block.clone());
        Some(rule.map(|rule| MethodRule { rule, name, block }).map_err(|error| errors.push(error)).ok())
    }

    pub fn target(&self) -> &Ident {
        self.rule.head.target_name()
    }

    /// Attaches the rule to `marker`, which holds the variant of the method with this signature and these options.
    pub fn attach(
        &self,
        marker: &TokenStream,
        owner: (&Generics, &Type),
        (signature, options): (&crate::signature::Signature, &Options),
        errors: &mut Errors,
    ) -> TokenStream {
        let (rule, (generics, ty), name, quiet) = (&self.rule, owner, &self.name, quiet());
        let agrees = |(own, other): (&crate::signature::Parameter, _)| {
            let [own_name, other_name] = [own, other].map(|it| companion::name_hash(it).to_string());
            own.activity == other.activity && (other.name.is_none() || own_name == other_name)
        };
        let (own, other) = (&rule.signature.parameters, &signature.parameters);
        if own.len() != other.len() || !own.iter().zip(other).all(agrees) {
            errors.at(&rule.head.target, disagreement(rule));
            return TokenStream::new();
        }
        let (parameters, function) = (unbounded(generics, true), quote!(<#ty>::#name));
        let site = Site { marker: marker.clone(), parameters, key: quote!(()), owner: Some(owner), function };
        let second =
            if options.order > 1 { second::body(rule, &self.block, Some(owner)) } else { second::not_asked_for(rule) };
        let (krate, impls) = (&options.krate, adaptor::impls(rule, &site, &second));
        quote!(#quiet const _: () = { use #krate::__private as __ad; #impls };)
    }
}
