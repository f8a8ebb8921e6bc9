//! Finds the loops that only keep a running maximum or minimum.
//!
//! The adjoint of the result goes to the last candidate that won and to those that tied with it
//! since, so the reverse sweep visits those iterations alone.

use super::strips::is_element_wise;
use crate::ir::{Access, Loop, Stmt, Ty, VarId, Vars};

pub struct Contest {
    /// The running extreme.
    pub total: VarId,
    /// Which argument of the choice is the value held so far.
    pub held: usize,
    pub candidate: VarId,
    pub winners: VarId,
}

/// Whether a statement is about the tangents of a second derivative, which go wherever their values do.
fn is_of_tangents(stmt: &Stmt, vars: &Vars) -> bool {
    match stmt {
        Stmt::Plain(code) => code.to_string().contains("ad_dot_"),
        Stmt::Call(_) => false,
        _ => stmt.accesses().iter().any(|(root, ..)| vars[*root].twin_of.is_some()),
    }
}

pub fn find(inner: &Loop, vars: &Vars) -> Option<Contest> {
    let body: Vec<&Stmt> = inner.body.iter().filter(|stmt| !is_of_tangents(stmt, vars)).collect();
    let has_exits = inner.body.iter().any(|stmt| !stmt.exits().is_empty());
    // Any plain statement but the assignment might change the total.
    let is_pure = body.iter().filter(|stmt| matches!(stmt, Stmt::Plain(_)) || !stmt.blocks().is_empty()).count() == 1;
    if inner.counter.is_none() || has_exits || !is_pure || !is_element_wise(inner) {
        return None;
    }
    let accesses: Vec<_> = body.iter().flat_map(|stmt| stmt.accesses()).collect();
    let uses = |var: VarId| accesses.iter().filter(|(root, ..)| *root == var).count();
    let mut written = accesses.iter().filter(|(root, _, access)| *root < inner.first_var && *access != Access::Read);
    let total = written.next().filter(|_| written.next().is_none())?.0;
    let copies = || {
        body.iter().enumerate().filter_map(|(position, stmt)| match stmt {
            Stmt::Move { to, from: Some(from), .. } => Some((position, to.whole()?, from.whole()?)),
            _ => None,
        })
    };
    let (read_at, held, _) = copies().find(|&(_, _, from)| from == total)?;
    let (written_at, _, result) = copies().find(|&(_, to, _)| to == total)?;
    let args = body.iter().find_map(|stmt| match stmt {
        Stmt::Scalar { out, rule, args } if *out == result && rule.is_choice() => Some(args),
        _ => None,
    })?;
    let is_chain = read_at < written_at && [total, held, result].into_iter().all(|var| uses(var) == 2);
    let is_local = matches!(vars[total].ty, Ty::Float(_)) && vars[total].role == crate::ir::Role::Local;
    let held = args[..2].iter().position(|(atom, active)| *active && atom.var() == Some(held))?;
    let candidate = args[1 - held].0.var().filter(|&candidate| candidate >= inner.first_var)?;
    (is_chain && is_local).then_some(Contest { total, held, candidate, winners: args.get(2)?.0.var()? })
}
