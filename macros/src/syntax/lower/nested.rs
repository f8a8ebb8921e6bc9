//! A derivative inside a variant: the call of an entry point, and a `differentiable!` with active captures.

use super::Lower;
use crate::ir::{Atom, Callee, Class, Expected, Rhs, Stmt};
use crate::syntax::forms;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall};

/// Whether a path such as `f::grad` may be an entry point's. If it is a function's, that is found in the same way.
pub fn may_be_entry(path: &syn::Path, call: &ExprCall) -> bool {
    let is_wrapped = |argument: &Expr| {
        let Expr::Call(wrapper) = forms::bare(argument) else { return false };
        let name = forms::as_path(&wrapper.func).map(|it| forms::last_name(&it.path));
        name.is_some_and(|name| ["Const", "Active", "Duplicated"].iter().any(|it| name == it))
    };
    let name = forms::last_name(path).to_string();
    forms::qualifier(path).is_some()
        && crate::names::is_entry(&name)
        && (!name.starts_with("forward") && name != "reverse" || call.args.iter().any(is_wrapped))
}

impl Lower<'_> {
    /// The closure holds a copy of each active capture, or a reference to it, and has the shadows of those.
    pub(super) fn nested_closure(&mut self, call: &syn::Macro) -> Atom {
        let (span, nothing) = (call.span(), &Expected::Nothing);
        let named = self.facts.scopes.named_in(call).into_iter().filter(|named| self.facts.taint.holds(*named));
        let mut captures: Vec<_> = named.filter_map(|(id, _)| Some((id, *self.vars.get(&id)?))).collect();
        captures.sort();
        captures.dedup();
        if captures.is_empty() {
            return self.constant(call.to_token_stream(), false, nothing, span);
        }
        let is_move = is_move(&call.tokens);
        let mut fields = Vec::new();
        for (_, var) in &captures {
            let place = self.whole(&Atom::Var(*var), span).expect("it is a variable");
            let (rhs, class) = match is_move {
                true => (Rhs::Read(place), self.tables[*var].class),
                false => (Rhs::Borrow { place, is_mutable: false }, Class::Reference),
            };
            fields.push((Atom::Var(self.define(rhs, class, nothing, span)), span));
        }
        let paths = (0..fields.len()).map(|index| vec![super::place::field("", index)]).collect();
        let tuple = Rhs::Tuple(fields.iter().map(|(value, _)| (value.clone(), Class::Unknown)).collect());
        let tuple = self.construct(tuple, paths, fields, None, nothing, span);
        let (path, tokens, held) = (&call.path, &call.tokens, self.tables.code(&tuple));
        let names = captures.iter().map(|(id, _)| &self.facts.scopes[*id].name);
        let value = self.constant(quote!(#path!(#tokens, #held, #(#names),*)), false, nothing, span);
        let closure = self.named(self.tables.code(&value), Class::Unknown, span);
        self.push(Stmt::Define { to: closure, from: tuple });
        Atom::Var(self.call(
            Callee::Intrinsic(quote!(__private::holding)),
            vec![Atom::Var(closure)],
            Class::Unknown,
            span,
        ))
    }
}

/// Whether the tokens of a nested `differentiable!` are those of a `move` closure.
fn is_move(tokens: &proc_macro2::TokenStream) -> bool {
    let Some(proc_macro2::TokenTree::Group(call)) = tokens.clone().into_iter().last() else { return false };
    call.stream().into_iter().next().is_some_and(|first| first.to_string() == "move")
}
