//! `#[rrule]` and `#[frule]`: a user's function, wrapped as the variants of one mode.

mod bodies;
mod borrows;
mod model;
pub mod partials;
pub mod second;

use super::variants::{self, Compiled, Declaration};
use crate::names::{Variant, at};
use crate::signature::options::Options;
use crate::signature::{Activity, Order, Owner, Signature};
use model::Head;
pub use model::{Mode, Rule};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, ItemFn, Result};

/// Expands the attribute on a free function.
pub fn expand(mode: Mode, options: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = match syn::parse2::<syn::Item>(item.clone()) {
        Ok(syn::Item::Fn(function)) => function,
        Ok(other) => {
            let message = format!("#[{mode}] goes on a function; move it to the `fn` that computes the derivative");
            let error = Error::new_spanned(other, message).into_compile_error();
            return quote!(#item #error);
        }
        Err(_) => return item,
    };
    function.attrs.push(allowed_lints());
    let added = attach(mode, options, &mut function).unwrap_or_else(Error::into_compile_error);
    quote!(#function #added)
}

/// The lints that the required signature of a rule would raise.
pub fn allowed_lints() -> syn::Attribute {
    syn::parse_quote!(#[allow(dead_code, clippy::type_complexity, clippy::too_many_arguments)])
}

/// Adds the rule's variants to its function's companion, where they hide the derived ones.
fn attach(mode: Mode, options: TokenStream, function: &mut ItemFn) -> Result<TokenStream> {
    if let Some(receiver) = function.sig.receiver() {
        return Err(misplaced_method_rule(receiver));
    }
    let head = Head::parse(mode, options)?;
    if head.target.segments.iter().rev().nth(1).is_some_and(|owner| crate::names::starts_uppercase(&owner.ident)) {
        return Err(misplaced_method_rule(&head.target));
    }
    let options = head.options.clone();
    let rule = Rule::new(mode, head, &mut function.sig, &Owner::default())?;
    borrows::refuse(&rule, &mut function.block)?;
    let (signature, target, own) = (&rule.signature, &rule.target, &function.sig.ident);
    let (span, private, lints) = (at(target.span()), &signature.private, variants::allowed_lints());
    let mut compiled = Compiled::default();
    rule.replace(&mut compiled, &quote!(#own));
    let variants = mode.variants().iter().map(|&variant| {
        let name = variant.of_function(signature.params.len(), span);
        let declaration =
            Declaration { name, on_companion: true, precise: true, owner_bounds: false, extra_bounds: &[] };
        let head = signature.declare(variant, &compiled, &declaration);
        let body = signature.enclose(compiled.bodies[variant as usize].as_ref().unwrap_or(&TokenStream::new()));
        quote!(#[doc(hidden)] #[inline] pub #head #body)
    });
    let (companion, name) = (format_ident!("__Ruled", span = span), &signature.name);
    let unannotated = format!("`{name}` has no derivatives for a rule to replace; mark it #[autodiff(opaque)]");
    let (activities, same_types) = (activity_code(signature), same_types(&rule));
    let same_activities = quote_spanned! {span=>
        const _: () = if !#private::same_text(#companion::__ACTIVITIES.0, #activities) {
            #private::refuse(#companion::__ACTIVITIES.1)
        };
    };
    let (claim, supplied) = (claim(&rule), super::check::supplied(signature, mode));
    let agrees = quote! {
        for<'__a> #private::Verdict<{ #private::same_text(#companion::__ACTIVITIES.0, #activities) }>: #private::Agrees
    };
    let second = (mode == Mode::Reverse).then(|| second_order(&rule, &options, function, &companion, &agrees));
    let twice = two_rules(&rule).into_compile_error();
    Ok(quote! {
        #lints
        mod #claim {
            macro_rules! __attach {
                (#own $error:tt $($item:tt)*) => { $($item)* };
                ($other:ident [$($error:tt)*] $($item:tt)*) => { $($error)* };
            }
            pub(super) use __attach;
        }

        #lints
        #[allow(non_local_definitions)]
        const _: () = {
            // The import below hides this only if the function has a companion.
            struct #companion {}
            impl #companion {
                const __ACTIVITIES: (&'static str, &'static str) = ("?", #unannotated);
            }
            macro_rules! __skip { ($($item:tt)*) => {}; }
            use __skip as #companion;
            const _: () = {
                use #target as #companion;
                #same_activities
                #same_types
                // A rule that disagrees is left out, so that callers raise no errors of their own.
                #claim::__attach! { #own [#twice] impl #companion where #agrees { #(#variants)* #supplied } #second }
            };
        };
    })
}

/// The names that the macro namespace has in every module.
const BUILT_IN: &str = "alloc_error_handler allow assert bench cfg cold column concat dbg deny deprecated derive doc env \
                        eprint eprintln expect feature file forbid format ignore include inline line link matches panic \
                        path print println stringify test todo try unreachable used vec warn write writeln";

fn is_built_in(name: &syn::Ident) -> bool {
    BUILT_IN.split(' ').any(|known| name.unraw() == known)
}

/// A macro with the name of a function of second order, by which its rrule can tell that it is one.
pub fn second_order_gate(name: &syn::Ident, visibility: &syn::Visibility) -> TokenStream {
    let gate = format_ident!("__second_order_{}", name);
    let visibility =
        if matches!(visibility, syn::Visibility::Public(_)) { quote!(pub(crate)) } else { quote!(#visibility) };
    let items = quote! {
        #[allow(unused_macros)]
        macro_rules! #gate { ($($item:tt)*) => { $($item)* }; }
        #[allow(unused_imports, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        #visibility use #gate as #name;
    };
    if is_built_in(name) { TokenStream::new() } else { items }
}

/// The second variants of a free function's rrule. They are compiled only if the function has them too.
fn second_order(
    rule: &Rule,
    options: &Options,
    function: &ItemFn,
    companion: &syn::Ident,
    agrees: &TokenStream,
) -> TokenStream {
    let (signature, mut compiled) =
        (&Signature { order: Order::Second, ..rule.signature.clone() }, Compiled::default());
    let (arity, name) = (signature.params.len(), &signature.name);
    let clash =
        is_built_in(name).then(|| format!("`{name}` has no second derivative through its rule; rename the function"));
    let obstacle = clash.clone().or_else(|| second::obstacle(signature));
    let gradient = obstacle.is_none().then(|| {
        compiled.second = Some(second::adaptor(signature));
        rule.gradient(options, &function.sig, &function.block).unwrap_or_else(|error| {
            compiled.second = None;
            error.into_compile_error()
        })
    });
    let split = Variant::Second.of_function(arity, name.span());
    let variants = [Variant::Second, Variant::SecondJoint].map(|variant| {
        let name = variant.of_function(arity, name.span());
        let declaration =
            Declaration { name, on_companion: true, precise: true, owner_bounds: false, extra_bounds: &[] };
        let body = match (variant, &compiled.second) {
            (Variant::SecondJoint, _) => signature.second_joint_body(&compiled, &quote!(Self::#split)),
            (_, Some(second)) => signature.enclose(&second.split),
            (_, None) => signature.second_stub(&compiled, obstacle.as_deref().unwrap_or_default()),
        };
        let head = signature.declare(variant, &compiled, &declaration);
        quote!(#[doc(hidden)] #[inline] pub #head #body)
    });
    let items = quote!(#gradient impl #companion where #agrees { #(#variants)* });
    // Beside the import, the macro's call could define the name that is being imported.
    if clash.is_some() { items } else { quote!(const _: () = { #companion! { #items } };) }
}

/// A name that a second rule in the same module would declare again. Its variants are then
/// left out, so that rustc does not report every call as ambiguous.
fn claim(rule: &Rule) -> syn::Ident {
    let path: Vec<_> = rule.target.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect();
    format_ident!("__{}_can_have_only_one_{}", path.join("__"), rule.mode.to_string(), span = at(rule.target.span()))
}

fn two_rules(rule: &Rule) -> Error {
    Error::new_spanned(&rule.target, format!("`{}` has two #[{}]s; remove one", rule.signature.name, rule.mode))
}

fn misplaced_method_rule(tokens: impl quote::ToTokens) -> Error {
    Error::new_spanned(tokens, "the rule of a method is a method too; move it into the same #[autodiff] `impl` block")
}

/// One letter for each argument.
fn activity_code(signature: &Signature) -> String {
    let letter = |activity| match activity {
        Activity::Const => 'C',
        Activity::Active => 'A',
        Activity::Duplicated => 'D',
    };
    signature.params.iter().map(|param| letter(param.activity)).collect()
}

fn disagreement(function: &Signature) -> String {
    let list: Vec<_> = function.params.iter().map(|param| format!("{} = {:?}", param.name, param.activity)).collect();
    format!("this rule disagrees with `{}` about its arguments; write `{}`", function.name, list.join(", "))
}

/// The constant of a companion that rules are checked against, with the error for one that differs.
pub fn activities(function: &Signature) -> TokenStream {
    let (code, message) = (activity_code(function), disagreement(function));
    quote!(#[doc(hidden)] pub const __ACTIVITIES: (&'static str, &'static str) = (#code, #message);)
}

/// A function that compiles only if the rule's types and bounds suit its target.
fn same_types(rule: &Rule) -> TokenStream {
    let Signature { generics, params, result, .. } = &rule.signature;
    let (names, types): (Vec<_>, Vec<_>) = params.iter().map(|param| (&param.local, &param.written)).unzip();
    let (target, clause) = (&rule.target, &generics.where_clause);
    // The function may name a closure's type, which a rule does not.
    let turbofish = (!params.iter().any(|param| param.is_closure())).then_some(&rule.turbofish);
    quote_spanned! {at(target.span())=>
        fn __same_types #generics (#(#names: #types),*) -> #result #clause { #target #turbofish(#(#names),*) }
    }
}

/// The mode of a rule's attribute.
pub fn mode_of(attribute: &syn::Attribute) -> Option<Mode> {
    let name = &attribute.path().segments.last()?.ident;
    [Mode::Forward, Mode::Reverse].into_iter().find(|mode| *name == mode.to_string())
}

/// Reads a method of an annotated block as a rule if it is marked as one, and removes the mark.
pub fn of_method(
    method: &mut syn::ImplItemFn,
    owner: &Owner,
    runtime: Option<&syn::Path>,
) -> Option<Result<(Rule, syn::ImplItemFn)>> {
    let (position, mode) = method.attrs.iter().enumerate().find_map(|(i, attribute)| Some((i, mode_of(attribute)?)))?;
    let attribute = std::mem::replace(&mut method.attrs[position], allowed_lints());
    let read = attribute.meta.require_list().and_then(|list| {
        let mut head = Head::parse(mode, list.tokens.clone())?;
        head.options.settings.runtime = head.options.settings.runtime.or(runtime.cloned());
        let rule = Rule::new(mode, head, &mut method.sig, owner)?;
        borrows::refuse(&rule, &mut method.block)?;
        Ok((rule, method.clone()))
    });
    Some(read)
}

/// Replaces the variants of a method by those of its rules, which are taken out of `rules`.
pub fn apply(
    rules: &mut Vec<(Rule, syn::ImplItemFn)>,
    method: &Signature,
    options: &Options,
    compiled: &mut Compiled,
) -> Result<()> {
    let own: Vec<_> = rules.extract_if(.., |(rule, _)| rule.signature.name == method.name).collect();
    for (position, (rule, function)) in own.iter().enumerate() {
        if own[..position].iter().any(|(earlier, _)| earlier.mode == rule.mode) {
            return Err(two_rules(rule));
        }
        if activity_code(&rule.signature) != activity_code(method) {
            return Err(Error::new_spanned(&rule.target, disagreement(method)));
        }
        let (rule, name) = (Rule { signature: method.clone(), ..rule.clone() }, &function.sig.ident);
        rule.replace(compiled, &quote!(Self::#name));
        if rule.mode == Mode::Reverse {
            compiled.second = None;
            if method.order == Order::Second && second::obstacle(method).is_none() {
                compiled.gradient = Some(rule.gradient(options, &function.sig, &function.block)?);
                compiled.second = Some(second::adaptor(method));
            }
        }
    }
    Ok(())
}
