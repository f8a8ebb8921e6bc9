//! Where each shadow's contents come from.
//!
//! Lowering decided which values *may* be active. Two finer questions remain. Whether a value is
//! active by the declarations can depend on a type (a Const field), so [`Flow::sources`] names the
//! places that rustc must ask. Whether it is active in one instance of the variant depends on the
//! caller's arguments, which [`Flow::mask`] lists.

use super::functions;
use crate::ir::{Access, Block, Callee, Place, Program, Role, Stmt, Ty, VarId, walk};
use std::collections::BTreeSet;

/// A set of parameters, one bit each.
pub type Mask = u64;

/// The bit of what is active whatever the caller passes.
pub const ALWAYS: Mask = 1 << 63;

pub struct Flow {
    /// The places that each variable's shadow is computed from.
    sources: Vec<Vec<Place>>,
    /// The functions that each variable is lent to, with the position. It is active if that parameter is not Const.
    borrowers: Vec<Vec<(syn::Path, usize)>>,
    masks: Vec<Mask>,
    sure: Vec<bool>,
    has_shadow: Vec<bool>,
    is_written: Vec<bool>,
}

/// Each root that a statement writes, with the places that it reads.
fn edges<'a>(stmt: &'a Stmt, program: &Program) -> impl Iterator<Item = (VarId, Vec<Place>)> + use<'a> {
    let whole = |root: VarId| Place { root, steps: Vec::new(), floats: true, span: program.vars[root].name.span() };
    let (reads, writes): (Vec<_>, Vec<_>) =
        stmt.accesses().into_iter().partition(|(.., access)| *access == Access::Read);
    let reads: Vec<Place> =
        reads.into_iter().map(|(root, place, _)| place.cloned().unwrap_or_else(|| whole(root))).collect();
    writes.into_iter().map(move |(root, ..)| (root, reads.clone()))
}

/// The parameters of a free function that a call lends `root` to, if it writes `root` in no other way.
fn borrowers(stmt: &Stmt, root: VarId) -> Vec<(syn::Path, usize)> {
    let Stmt::Call(call) = stmt else { return Vec::new() };
    let Callee::Function(path) = &call.callee else { return Vec::new() };
    let written = call
        .args
        .iter()
        .enumerate()
        .filter(|(_, arg)| arg.written && arg.shadow().is_some_and(|place| place.root == root));
    written
        .map(|(position, arg)| arg.exclusive.then(|| (path.clone(), position)))
        .collect::<Option<_>>()
        .unwrap_or_default()
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let count = program.vars.0.len();
        let mut flow = Flow {
            sources: vec![Vec::new(); count],
            borrowers: vec![Vec::new(); count],
            masks: vec![0; count],
            sure: vec![false; count],
            has_shadow: vec![false; count],
            is_written: vec![false; count],
        };
        let mut readers = vec![Vec::new(); count];
        for function in functions(&program.function) {
            flow.has_shadow[function.result.0 as usize] = true;
            walk(&function.body, &mut |stmt| {
                for (root, _, access) in stmt.accesses() {
                    flow.has_shadow[root.0 as usize] = true;
                    flow.is_written[root.0 as usize] |= access != Access::Read;
                }
                for (root, reads) in edges(stmt, program) {
                    let borrowers = borrowers(stmt, root);
                    for place in &reads {
                        readers[place.root.0 as usize].push((root, place.floats && borrowers.is_empty()));
                    }
                    if borrowers.is_empty() {
                        flow.sources[root.0 as usize].extend(reads);
                    }
                    flow.borrowers[root.0 as usize].extend(borrowers);
                }
            });
        }
        let mut pending = Vec::new();
        for var in program.vars.ids() {
            let info = &program.vars[var];
            flow.masks[var.0 as usize] = match info.role {
                Role::Param(position) => 1 << position.min(63),
                Role::ClosureParam => ALWAYS,
                // Only an error went in, and it counts as active.
                _ if matches!(info.ty, Ty::Result(_)) && flow.has_shadow(var) && flow.sources(var).is_empty() => ALWAYS,
                _ => continue,
            };
            flow.sure[var.0 as usize] = true;
            pending.push(var.0 as usize);
        }
        while let Some(source) = pending.pop() {
            for &(reader, floats) in &readers[source] {
                let reader = reader.0 as usize;
                let joined =
                    (flow.masks[reader] | flow.masks[source], flow.sure[reader] || (flow.sure[source] && floats));
                if joined != (flow.masks[reader], flow.sure[reader]) {
                    (flow.masks[reader], flow.sure[reader]) = joined;
                    pending.push(reader);
                }
            }
        }
        flow
    }

    pub fn sources(&self, var: VarId) -> &[Place] {
        &self.sources[var.0 as usize]
    }

    pub fn borrowers(&self, var: VarId) -> &[(syn::Path, usize)] {
        &self.borrowers[var.0 as usize]
    }

    pub fn mask(&self, var: VarId) -> Mask {
        self.masks[var.0 as usize]
    }

    /// Whether a variable is active by the declarations, with no need to ask rustc.
    pub fn is_sure(&self, var: VarId) -> bool {
        self.sure[var.0 as usize]
    }

    pub fn has_shadow(&self, var: VarId) -> bool {
        self.has_shadow[var.0 as usize]
    }

    pub fn is_written(&self, var: VarId) -> bool {
        self.is_written[var.0 as usize]
    }
}

pub fn prune(program: &mut Program) {
    let mut sources = vec![Vec::new(); program.vars.0.len()];
    let mut pending: Vec<VarId> = program.vars.ids().filter(|&var| program.vars[var].role != Role::Local).collect();
    for function in functions(&program.function) {
        pending.push(function.result);
        walk(&function.body, &mut |stmt| {
            // A call stays whatever becomes of its result, so that its arguments are checked.
            // So does a write that rustc may refuse, which plain code could otherwise read back.
            let is_checked = matches!(stmt, Stmt::Move { to, .. } | Stmt::Add { to, .. } if !to.floats);
            if is_checked || matches!(stmt, Stmt::Call(_) | Stmt::PutBack { .. }) {
                pending.extend(stmt.accesses().iter().map(|(root, ..)| *root));
            }
            edges(stmt, program)
                .for_each(|(root, reads)| sources[root.0 as usize].extend(reads.iter().map(|place| place.root)));
        });
    }
    let mut useful = BTreeSet::new();
    while let Some(var) = pending.pop() {
        if useful.insert(var) {
            pending.extend(&sources[var.0 as usize]);
        }
    }
    retain(&mut program.function.body, &useful);
}

fn retain(block: &mut Block, useful: &BTreeSet<VarId>) {
    block.retain(|stmt| {
        stmt.accesses().iter().all(|(root, _, access)| *access == Access::Read || useful.contains(root))
    });
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| retain(inner, useful));
}
