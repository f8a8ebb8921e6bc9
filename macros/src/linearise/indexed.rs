//! The code of a place whose `Index` has a variant. That has found the element, so the plain method must not run too.

use crate::ir::{Code, Var};
use crate::names;
use proc_macro2::{Delimiter, Group, Span, TokenTree};
use quote::{quote, quote_spanned};

/// The last `base[index]` in a place, and what stands for it where it is shared and where it is lent.
#[derive(Default)]
pub struct Indexed(Option<(Code, [Code; 2])>);

impl Indexed {
    /// The same after one more index, whose `Seek` defines `position`.
    pub fn then(&self, base: &Code, index: &Code, position: Var, span: Span) -> Indexed {
        let (found, span) = (names::found(position.0), names::reported_at(span));
        let either = |lends: bool, mutability: Code, reached: Code| {
            let base = self.code(base, lends);
            quote_spanned! {span=>
                (*if __rt::memory::is_unreached(#found) { &#mutability #base[#index] } else { __rt::memory::#reached(#found) })
            }
        };
        let codes = [either(false, quote!(), quote!(reached)), either(true, quote!(mut), quote!(reached_mut))];
        Indexed(Some((quote!(#base[#index]), codes)))
    }

    /// The code of `place`, which goes on from that element.
    pub fn code(&self, place: &Code, lends: bool) -> Code {
        self.0
            .as_ref()
            .map_or_else(|| place.clone(), |(old, new)| with_start(place.clone(), old, &new[usize::from(lends)]))
    }
}

/// Replaces `old`, which a place starts with inside any number of `(*..)`.
fn with_start(place: Code, old: &Code, new: &Code) -> Code {
    let mut tokens: Vec<TokenTree> = place.into_iter().collect();
    let first = usize::from(matches!(tokens.first(), Some(TokenTree::Punct(_))));
    let start = first..first + old.clone().into_iter().count();
    let text = |code: Code| code.to_string().replace(char::is_whitespace, "");
    if tokens.get(start.clone()).is_some_and(|start| text(start.iter().cloned().collect()) == text(old.clone())) {
        tokens.splice(start, new.clone());
    } else if let Some(TokenTree::Group(group)) = tokens.get_mut(first) {
        let span = group.span();
        *group = Group::new(Delimiter::Parenthesis, with_start(group.stream(), old, new));
        group.set_span(span);
    }
    tokens.into_iter().collect()
}
