//! `keep(..)`: the code that holds an argument for the pullback.

use super::arguments::Argument;
use super::model::{Owner, Rule, bare};
use crate::names::{local, mentions};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit::Visit;
use syn::{Generics, Type, TypeParamBound, WherePredicate};

/// Whether the type parameter `name` is bounded by `'static`.
fn is_static(name: &Ident, generics: &Generics) -> bool {
    let inline = generics.type_params().filter(|it| it.ident == *name).flat_map(|it| &it.bounds);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let later = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(on) if matches!(&on.bounded_ty, Type::Path(ty) if ty.path.is_ident(name)) => {
            Some(&on.bounds)
        }
        _ => None,
    });
    inline.chain(later.flatten()).any(|bound| matches!(bound, TypeParamBound::Lifetime(it) if it.ident == "static"))
}

/// Whether a type plainly borrows nothing.
fn is_owned(ty: &Type, rule: &Rule, owner: Owner<'_>) -> bool {
    struct Borrows(bool);
    impl Visit<'_> for Borrows {
        fn visit_lifetime(&mut self, lifetime: &syn::Lifetime) {
            self.0 |= lifetime.ident != "static";
        }
    }
    let (mut borrows, generics, signature) = (Borrows(false), rule.generics_within(owner), &rule.signature);
    borrows.visit_type(ty);
    let is_open = |name: &&Ident| !signature.floats.contains(name) && !is_static(name, &generics);
    !borrows.0 && !signature.in_scope.iter().filter(is_open).any(|name| mentions(ty, name))
}

/// The kept arguments of an rrule.
#[derive(Default)]
pub struct Keeping {
    /// The statements that keep them.
    pub before: TokenStream,
    /// What the pullback is given.
    pub handed: Vec<TokenStream>,
    /// Whether each lasts until the reverse sweep, for those where only types or the caller can tell.
    pub doubts: Vec<TokenStream>,
}

impl Keeping {
    pub fn of(rule: &Rule, arguments: &[Argument<'_>], owner: Owner<'_>) -> Self {
        let (mut keeping, call) = (Keeping::default(), local("call"));
        for argument in rule.keep.iter().map(|&position| &arguments[position]) {
            let (Argument { value, position, .. }, subject) = (argument, argument.subject());
            let (kept, borrowed, is_owned) =
                (argument.named("kept"), argument.borrowed(), is_owned(subject, rule, owner));
            let owned = if is_owned { quote!(__ad::rules::is_owned::<#subject>()) } else { quote!(false) };
            let (stable, again) = (quote!(#call.is_stable(#position)), quote!(__ad::rules::Again(#borrowed)));
            keeping.before.extend(if argument.is_taken_over {
                quote!(let #kept = __ad::rules::Kept::closure(#value, #stable, #owned); let #value = #kept.get();)
            } else if argument.is_shared() {
                quote!(let #kept = #again.__keep(#stable && !#again.__may_hold_cells(), #owned);)
            } else {
                quote_spanned!(rule.span()=> let #kept = __ad::rules::Kept::copied(#borrowed, #owned);)
            });
            keeping.handed.push(match argument.closure {
                Some(closure) => {
                    let (new, ticket, is_active) =
                        (closure.reversing(), argument.named("old"), argument.named("active"));
                    quote!(&#new(#kept.get(), &#ticket, #is_active))
                }
                None if argument.is_taken_over => quote!(&#kept.get()),
                None => quote!(#kept.get()),
            });
            if !(is_owned && crate::derive::is_evident(subject)) {
                keeping.doubts.push(quote!(#kept.lasts()));
            }
        }
        keeping
    }
}

/// The rule's generic arguments. A Const closure that is kept is lent to it, and so has another type.
pub fn generic_arguments(rule: &Rule, arguments: &[Argument<'_>]) -> Vec<TokenStream> {
    let is_lent = |name: &Ident| {
        let has_type = |it: &Argument<'_>| matches!(bare(&it.parameter.ty), Type::Path(ty) if ty.path.is_ident(name));
        arguments.iter().any(|it| it.is_taken_over && has_type(it))
    };
    rule.generics.iter().map(|name| if is_lent(name) { quote!(_) } else { quote!(#name) }).collect()
}
