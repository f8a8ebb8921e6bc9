//! Traversals of the IR.

use super::{Block, Place, Stmt, VarId};
use syn::Lifetime;

/// What a statement does to a shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    /// Replaced, or changed in any way.
    Write,
    /// Added to.
    Accumulate,
}

impl Stmt {
    /// The blocks directly inside it. The bodies of closures are functions of their own.
    pub fn blocks(&self) -> &[Block] {
        match self {
            Stmt::Branch { arms, .. } => arms,
            Stmt::Loop(inner) => std::slice::from_ref(&inner.body),
            Stmt::Scope { body, .. } => std::slice::from_ref(body),
            _ => &[],
        }
    }

    pub fn blocks_mut(&mut self) -> &mut [Block] {
        match self {
            Stmt::Branch { arms, .. } => arms,
            Stmt::Loop(inner) => std::slice::from_mut(&mut inner.body),
            Stmt::Scope { body, .. } => std::slice::from_mut(body),
            _ => &mut [],
        }
    }

    /// The shadows that this statement itself touches: each root, with the place if it has one.
    pub fn accesses(&self) -> Vec<(VarId, Option<&Place>, Access)> {
        fn at(place: &Place, access: Access) -> (VarId, Option<&Place>, Access) {
            (place.root, Some(place), access)
        }
        match self {
            Stmt::Scalar { out, args, .. } => {
                let active = args.iter().filter(|(_, active)| *active).filter_map(|(atom, _)| atom.var());
                active.map(|var| (var, None, Access::Read)).chain([(*out, None, Access::Write)]).collect()
            }
            Stmt::Move { to, from, .. } => {
                from.iter().map(|from| at(from, Access::Read)).chain([at(to, Access::Write)]).collect()
            }
            Stmt::Add { to, from, .. } => vec![(*from, None, Access::Read), at(to, Access::Accumulate)],
            Stmt::Cast { to, from } => vec![at(from, Access::Read), (*to, None, Access::Write)],
            Stmt::PutBack { source, result, .. } => vec![(*result, None, Access::Read), at(source, Access::Write)],
            Stmt::Call(call) => {
                let mut accesses = Vec::new();
                for arg in &call.args {
                    accesses.extend(arg.shadow().filter(|_| arg.active).map(|place| at(place, Access::Read)));
                    accesses.extend(arg.shadow().filter(|_| arg.written).map(|place| at(place, Access::Write)));
                }
                accesses.push((call.out, None, Access::Write));
                accesses
            }
            _ => Vec::new(),
        }
    }

    /// Whether it, or anything inside it, touches a shadow.
    pub fn is_linear(&self) -> bool {
        match self {
            Stmt::Plain(_) | Stmt::Let { .. } | Stmt::Initialised(_) | Stmt::Exit { .. } => false,
            Stmt::Branch { .. } | Stmt::Loop(_) | Stmt::Scope { .. } => {
                self.blocks().iter().flatten().any(Stmt::is_linear)
            }
            _ => true,
        }
    }

    /// The exits that leave this statement: each label, and whether it is a `continue`.
    pub fn exits(&self) -> Vec<(&Lifetime, bool)> {
        let own = match self {
            Stmt::Exit { label, repeat } => return vec![(label, *repeat)],
            Stmt::Loop(inner) => Some(&inner.label),
            Stmt::Scope { label, .. } => Some(label),
            _ => None,
        };
        let mut exits: Vec<_> = self.blocks().iter().flatten().flat_map(Stmt::exits).collect();
        exits.retain(|(label, _)| Some(*label) != own);
        exits
    }
}

/// Visits every statement of `block`, outer ones first, but not those of closures.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().iter().for_each(|inner| walk(inner, visit));
    }
}
