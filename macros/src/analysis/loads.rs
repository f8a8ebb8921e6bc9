//! Replaces a load of a float by the variable that already holds it, so that the reverse sweep
//! stores it once. Its shadow is still read where it stands.

use crate::ir::{Block, Init, Place, Step, Stmt, Ty, VarId, Vars};
use quote::ToTokens;

/// Keeps the search from growing with the block.
const MOST_REMEMBERED: usize = 32;

pub fn reuse(block: &mut Block, vars: &Vars) {
    let is_fixed = |var: VarId| matches!(vars[var].ty, Ty::Float(_)) && !vars[var].mutable;
    let mut known: Vec<(Place, VarId)> = Vec::new();
    for stmt in block {
        match stmt {
            Stmt::Let { var, init, .. } => match init {
                Init::Load { place, .. } if is_fixed(*var) && !place.steps.is_empty() => {
                    match known.iter().rev().take(MOST_REMEMBERED).find(|(other, _)| is_same(place, other, vars)) {
                        Some(&(_, same)) => *init = Init::Pure(vars[same].name.to_token_stream(), vec![same]),
                        None => known.push((place.clone(), *var)),
                    }
                }
                Init::Opaque(_) | Init::Locate { .. } => known.clear(),
                _ => {}
            },
            Stmt::Call(call) if call.args.iter().all(|arg| is_number(arg.place.as_ref(), vars) && !arg.written) => {}
            Stmt::Initialised(_) | Stmt::Scalar { .. } | Stmt::Move { .. } | Stmt::Add { .. } | Stmt::Cast { .. } => {}
            _ => {
                known.clear();
                stmt.blocks_mut().iter_mut().for_each(|inner| reuse(inner, vars));
            }
        }
    }
}

fn is_number(place: Option<&Place>, vars: &Vars) -> bool {
    place.and_then(Place::whole).is_some_and(|var| matches!(vars[var].ty, Ty::Float(_) | Ty::Int))
}

/// Whether two paths through known sequences lead to one element.
fn is_same(a: &Place, b: &Place, vars: &Vars) -> bool {
    let equal = |a, b| vars.poly(a).is_some_and(|poly| Some(poly) == vars.poly(b));
    let is_known = a.floats && b.floats && vars[a.root].ty.has_floats();
    is_known
        && a.root == b.root
        && a.steps.len() == b.steps.len()
        && a.steps.iter().zip(&b.steps).all(|steps| match steps {
            (Step::Index(a), Step::Index(b)) | (Step::Span { start: a, .. }, Step::Span { start: b, .. }) => {
                a == b || equal(a, b)
            }
            _ => false,
        })
}
