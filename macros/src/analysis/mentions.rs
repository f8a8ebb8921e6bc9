//! The variables from outside a loop that its primal code names.

use super::fusion::Fusion;
use crate::ir::{Head, Init, Loop, Stmt, Ty, VarId, walk};
use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};
use std::collections::BTreeMap;

/// The most that some code may do to a variable.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Mention {
    Assigns,
    Reads,
    Changes,
}

/// Each name in `code` that could be a variable's, with whether it is plainly only read there.
pub fn names_in(code: &TokenStream, found: &mut dyn FnMut(&Ident, bool)) {
    let tokens: Vec<TokenTree> = code.clone().into_iter().collect();
    let is = |position: Option<usize>, text: &str| {
        position.and_then(|position| tokens.get(position)).is_some_and(|token| match token {
            TokenTree::Punct(punct) => text.starts_with(punct.as_char()),
            TokenTree::Ident(name) => name == text,
            _ => false,
        })
    };
    for (position, token) in tokens.iter().enumerate() {
        let (before, second_before) = (position.checked_sub(1), position.checked_sub(2));
        match token {
            TokenTree::Group(group) => names_in(&group.stream(), found),
            TokenTree::Ident(name) => {
                let is_member = is(before, ".") && !is(second_before, ".");
                let is_path = is(before, ":") && is(second_before, ":") || is(before, "'");
                let is_label = matches!(tokens.get(position + 1), Some(TokenTree::Punct(next)) if next.as_char() == ':'
                        || (next.as_char() == '!' && next.spacing() == Spacing::Alone));
                let is_read = (is(before, "&") && tokens.len() == position + 1)
                    || (is(Some(position + 1), ".") && is(Some(position + 2), "len"));
                if !is_member && !is_path && !is_label {
                    found(name, is_read);
                }
            }
            _ => {}
        }
    }
}

impl Fusion<'_> {
    /// Each variable in `code`, with whether it is plainly only read there.
    pub fn mentions_in(&self, code: &TokenStream, found: &mut dyn FnMut(VarId, bool)) {
        names_in(code, &mut |name, is_read| self.named(name).into_iter().for_each(|var| found(var, is_read)));
    }

    /// Each variable that a statement itself names.
    pub fn mentions_of(&self, stmt: &Stmt, found: &mut dyn FnMut(VarId, Mention)) {
        let mut scan = |code: &TokenStream, only_reads: bool| {
            self.mentions_in(code, &mut |var, is_read| {
                found(var, if only_reads || is_read { Mention::Reads } else { Mention::Changes })
            });
        };
        match stmt {
            Stmt::Plain(code) => {
                let mut tokens = code.clone().into_iter();
                let assigned = match (tokens.next(), tokens.next()) {
                    (Some(TokenTree::Ident(name)), Some(TokenTree::Punct(sign))) if sign.as_char() == '=' => {
                        self.named(&name)
                    }
                    _ => None,
                };
                scan(&if assigned.is_some() { tokens.collect() } else { code.clone() }, false);
                assigned.into_iter().for_each(|var| found(var, Mention::Assigns));
            }
            Stmt::Let { init: Init::Locate { collection, index, .. }, .. } => {
                [collection, index].into_iter().for_each(|code| scan(code, true));
            }
            Stmt::Let { var, init, .. } => {
                let is_shared = matches!(self.program.vars[*var].ty, Ty::Ref { mutable: false, .. });
                let is_borrow = |code: &TokenStream| is_shared && code.to_string().starts_with('&');
                let only_reads = !matches!(init, Init::Opaque(code) if !is_borrow(code));
                init.code().into_iter().for_each(|code| scan(code, only_reads));
            }
            Stmt::Call(call) => call.args.iter().for_each(|arg| scan(&arg.code, false)),
            Stmt::Branch { head: Head::If(code), .. } => scan(code, false),
            Stmt::Branch { head: Head::Match(code, patterns), .. } => {
                patterns.iter().chain([code]).for_each(|code| scan(code, false));
            }
            Stmt::Loop(Loop { counter: Some((_, count)), .. }) => {
                count.var().into_iter().for_each(|var| found(var, Mention::Reads));
            }
            _ => {}
        }
    }

    pub fn outside_mentions(&self, inner: &Loop) -> BTreeMap<VarId, Mention> {
        let mut all = BTreeMap::new();
        walk(&inner.body, &mut |stmt| {
            self.mentions_of(stmt, &mut |var, mention| {
                let known = all.entry(var).or_insert(mention);
                if *known != mention {
                    *known = Mention::Changes;
                }
            });
        });
        all.retain(|&var, _| var < inner.first_var);
        all
    }
}
