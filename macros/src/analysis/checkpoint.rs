//! What a checkpointed loop needs in order to run again in the reverse sweep.

use super::fusion::Fusion;
use super::mentions::Mention;
use crate::ir::{Init, Loop, Role, Stmt, Ty, VarId, walk};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeMap;
use syn::{Error, Result};

/// How the reverse sweep gets a variable that the loop names.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// It is a number that never changes.
    Number,
    /// It is a shared reference that the function was given.
    Param,
    /// It only borrows, so its initialiser runs again.
    Replayed,
    Copied,
    /// The loop assigns it and never reads it.
    Unset,
}

#[derive(Clone, Copy)]
pub struct Input {
    pub source: Source,
    /// Whether it is part of each snapshot.
    pub is_state: bool,
}

/// The functions that a replayed initialiser may call.
const VIEWS: [&str; 20] = [
    "as_slice",
    "chunks",
    "chunks_exact",
    "cloned",
    "copied",
    "enumerate",
    "identity",
    "into_iter",
    "iter",
    "leading",
    "len",
    "rev",
    "skip",
    "split_at",
    "step_by",
    "take",
    "value",
    "windows",
    "zip",
    "count",
];

fn only_views(code: &TokenStream) -> bool {
    let tokens: Vec<TokenTree> = code.clone().into_iter().collect();
    tokens.iter().enumerate().all(|(position, token)| {
        match (token, position.checked_sub(1).map(|before| &tokens[before])) {
            (TokenTree::Group(group), before) => {
                let is_call = match before.filter(|_| group.delimiter() == Delimiter::Parenthesis) {
                    Some(TokenTree::Ident(name)) => !VIEWS.iter().any(|view| name == view),
                    Some(TokenTree::Punct(punct)) => punct.as_char() == '>',
                    other => other.is_some(),
                };
                !is_call && group.delimiter() != Delimiter::Brace && only_views(&group.stream())
            }
            (TokenTree::Punct(punct), _) => !matches!(punct.as_char(), '!' | '|'),
            (TokenTree::Ident(name), _) => name != "mut",
            (TokenTree::Literal(_), _) => true,
        }
    })
}

/// The variables that `var` is a view of, if its initialiser gives the same value again. `uses` is how
/// often `before`, the statements before the loop, may name it if it can change.
fn viewed(facts: &Fusion, var: VarId, before: &[Stmt], uses: usize) -> Option<Vec<VarId>> {
    let vars = &facts.program.vars;
    let (Init::Opaque(code) | Init::Steady(code, _)) = facts.init(var)? else { return None };
    let (mut parts, mut found) = (Vec::new(), 0);
    facts.mentions_in(code, &mut |part, _| parts.push(part));
    walk(before, &mut |stmt| facts.mentions_of(stmt, &mut |other, _| found += usize::from(other == var)));
    let is_near = before.iter().any(|stmt| matches!(stmt, Stmt::Let { var: own, .. } if *own == var));
    let is_fresh = !vars[var].mutable || (is_near && found <= uses);
    let is_whole = |&part: &VarId| {
        let is_known = matches!(vars[part].ty, Ty::Int | Ty::Float(_) | Ty::Ref { mutable: false, .. } | Ty::Seq(..));
        (is_known && !vars[part].mutable) || viewed(facts, part, before, 1).is_some()
    };
    let is_view = only_views(code) && !vars[var].ty.is_numeric() && !vars[var].ty.is_mut_ref() && !parts.is_empty();
    (is_view && is_fresh && parts.iter().all(is_whole)).then_some(parts)
}

/// The variables that `inner` needs. `before` is the statements before it in its block.
pub fn inputs(facts: &Fusion, inner: &Loop, before: &[Stmt]) -> BTreeMap<VarId, Input> {
    let mut pending: Vec<_> =
        facts.outside_mentions(inner).into_iter().map(|(var, mention)| (var, mention, 0)).collect();
    let mut inputs: BTreeMap<VarId, Input> = BTreeMap::new();
    while let Some((var, mention, uses)) = pending.pop() {
        let info = &facts.program.vars[var];
        let can_change = info.mutable || info.ty.is_mut_ref();
        let source = match (&info.ty, info.role, viewed(facts, var, before, uses)) {
            _ if mention == Mention::Assigns => Source::Unset,
            (Ty::Int | Ty::Float(_), ..) if !can_change => Source::Number,
            (Ty::Ref { mutable: false, .. }, Role::Param(_), _) if !can_change => Source::Param,
            (.., Some(parts)) => {
                pending.extend(parts.into_iter().map(|part| (part, Mention::Reads, 1)));
                Source::Replayed
            }
            _ => Source::Copied,
        };
        let is_state = can_change && mention == Mention::Changes;
        inputs.entry(var).and_modify(|known| known.is_state |= is_state).or_insert(Input { source, is_state });
    }
    inputs
}

/// Refuses a checkpointed loop in `block` that cannot run again.
pub fn validate(facts: &Fusion, block: &[Stmt], in_closure: bool) -> Result<()> {
    let vars = &facts.program.vars;
    for (position, stmt) in block.iter().enumerate() {
        stmt.blocks().iter().try_for_each(|inner| validate(facts, inner, in_closure))?;
        let Stmt::Loop(inner) = stmt else { continue };
        let Some(marker) = facts.marker(inner).filter(|&marker| vars[marker].role == Role::Checkpoint) else {
            continue;
        };
        let inputs = inputs(facts, inner, &block[..position]);
        let mut has_closure = inputs.keys().any(|&var| matches!(vars[var].ty.peeled(), Ty::Closure(..)));
        walk(&inner.body, &mut |stmt| {
            has_closure |= matches!(stmt, Stmt::Call(call) if call.args.iter().any(|arg| arg.code.is_empty()));
        });
        let is_iterator =
            |var| facts.init(var).and_then(Init::code).is_some_and(|code| code.to_string().contains("IntoIterator"));
        let message = if in_closure {
            "a loop in a closure cannot be checkpointed; move it to an #[autodiff] function"
        } else if has_closure {
            "a checkpointed loop runs again in the reverse sweep, which cannot keep a closure that was passed in; \
             call an #[autodiff] function by name, or remove `#[checkpoint]`"
        } else if inputs.iter().any(|(&var, input)| input.source == Source::Copied && is_iterator(var)) {
            "a checkpointed loop runs again in the reverse sweep, and this one's iterator cannot be restarted; \
             loop over a range or a slice"
        } else {
            continue;
        };
        return Err(Error::new(vars[marker].name.span(), message));
    }
    Ok(())
}
