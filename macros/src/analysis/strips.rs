//! Finds the element-wise loops whose reverse can run in blocks of several iterations.
//!
//! Blocks keep the order of the iterations, and work on local copies of the adjoints that they pass
//! over. That is right unless something else reaches a copied element before the block ends.

use super::motion::{Motion, Moving};
use crate::ir::{Access, Atom, Callee, Loop, Place, Step, Stmt, Ty, VarId};
use std::collections::BTreeMap;

/// How many iterations a block has, as in the runtime.
const LANES: i64 = 4;

/// A loop that passes over more strips has too few registers for them.
const MOST_STRIPS: usize = 24;

/// Neighbouring elements that a loop passes over.
pub struct Strip {
    /// The one that comes first in the sequence.
    pub first: Moving,
    /// Each, with its distance from the first.
    pub places: Vec<(Place, usize)>,
    /// `Read` if the loop only reads them, so that its reverse only adds to their adjoints.
    pub access: Access,
    /// Whether the loop reaches nothing else in the variable but strips of the same sequence.
    pub is_alone: bool,
    /// Whether the loop writes nothing in the variable.
    pub is_only_read: bool,
}

impl Strip {
    pub fn width(&self) -> usize {
        self.places.iter().map(|(_, offset)| offset + 1).max().unwrap_or(1)
    }
}

/// What keeps two strips from meeting within a block, if it holds when the loop runs.
pub enum Apart {
    /// They are in the sequences at these indices.
    Indices(Atom, Atom),
    /// They are these strips of one sequence, a block or more from each other.
    Strips(usize, usize),
}

#[derive(Default)]
pub struct Blocks {
    pub strips: Vec<Strip>,
    /// The places whose adjoints every iteration adds to.
    pub sums: Vec<Place>,
    pub conditions: Vec<Apart>,
}

/// Whether the linear statements of a loop's body form one straight line of arithmetic.
pub fn is_element_wise(inner: &Loop) -> bool {
    let counted = inner.body.iter().skip_while(|stmt| !stmt.is_linear());
    let continues = inner.body.iter().flat_map(Stmt::exits).any(|exit| exit == (&inner.label, true));
    !continues
        && counted.into_iter().all(|stmt| match stmt {
            Stmt::Call(call) => matches!(call.callee, Callee::Operator(_)),
            Stmt::PutBack { .. } => false,
            _ => stmt.exits().is_empty() && (stmt.blocks().is_empty() || !stmt.is_linear()),
        })
}

pub fn blocks(motion: Motion, inner: &Loop) -> Option<Blocks> {
    if !is_element_wise(inner) {
        return None;
    }
    let vars = &motion.facts.program.vars;
    let mut roots: BTreeMap<VarId, Vec<(Place, Access)>> = BTreeMap::new();
    for stmt in &inner.body {
        for (root, place, access) in stmt.accesses().into_iter().filter(|(root, ..)| *root < inner.first_var) {
            let whole = || Place { root, steps: Vec::new(), floats: true, span: vars[root].name.span() };
            let place = place.cloned().unwrap_or_else(whole);
            // A recurrence gains nothing.
            if matches!(stmt, Stmt::Move { .. }) && access == Access::Write && motion.moving(&place).is_none() {
                return None;
            }
            roots.entry(root).or_default().push((place, access));
        }
    }
    let is_small =
        |place: &Place| !place.steps.is_empty() || matches!(vars[place.root].ty.peeled(), Ty::Float(_) | Ty::Unknown);
    let mut blocks = Blocks::default();
    for accesses in roots.into_values() {
        let is_only_read = accesses.iter().all(|(_, access)| *access == Access::Read);
        let (start, mut has_others) = (blocks.strips.len(), false);
        for (place, access) in accesses {
            match motion.moving(&place).and_then(|moving| moving.flattened(motion.facts)) {
                Some(moving) => blocks.add(start, moving, place, access, if is_only_read { LANES } else { 0 }),
                None if is_only_read && is_small(&place) && motion.is_fixed(&place.steps) => {
                    let is_known = blocks.sums.iter().any(|sum| sum.root == place.root && sum.steps == place.steps);
                    blocks.sums.extend((!is_known).then_some(place));
                }
                None => has_others = true,
            }
        }
        if blocks.strips.len() > MOST_STRIPS || (!is_only_read && has_others && blocks.strips.len() > start) {
            return None;
        }
        let own = &mut blocks.strips[start..];
        let is_alone = !has_others && own.iter().all(|strip| strip.first.sequence.steps == own[0].first.sequence.steps);
        own.iter_mut().for_each(|strip| (strip.is_alone, strip.is_only_read) = (is_alone, is_only_read));
        if !is_only_read {
            blocks.keep_apart(start)?;
        }
    }
    (!blocks.strips.is_empty()).then_some(blocks)
}

impl Blocks {
    /// Adds an element to a strip from `start` on that stays within `reach`, or else to one of its own.
    fn add(&mut self, start: usize, moving: Moving, place: Place, access: Access, reach: i64) {
        for strip in self.strips[start..].iter_mut().filter(|strip| strip.first.sequence.steps == moving.sequence.steps)
        {
            let distance = moving.position.plus(-1, &strip.first.position).and_then(|distance| distance.as_constant());
            let Some(distance) = distance.filter(|d| (strip.width() as i64 - 1 - reach..=reach).contains(d)) else {
                continue;
            };
            if distance < 0 {
                strip.places.iter_mut().for_each(|(_, offset)| *offset += distance.unsigned_abs() as usize);
                strip.first = moving;
            }
            strip.places.push((place, distance.max(0) as usize));
            if strip.access != access {
                strip.access = Access::Write;
            }
            return;
        }
        self.strips.push(Strip {
            first: moving,
            places: vec![(place, 0)],
            access,
            is_alone: false,
            is_only_read: false,
        });
    }

    /// Notes what keeps the strips from `start` on apart. Fails if nothing can.
    fn keep_apart(&mut self, start: usize) -> Option<()> {
        for second in start..self.strips.len() {
            for first in start..second {
                let (a, b) = (&self.strips[first], &self.strips[second]);
                if a.access == b.access && a.access != Access::Write {
                    continue;
                }
                let (a, b) = (&a.first, &b.first);
                self.conditions.push(match a.sequence.steps.iter().zip(&b.sequence.steps).find(|(a, b)| a != b) {
                    Some((Step::Field(None, _), Step::Field(None, _))) => continue,
                    Some((Step::Index(a), Step::Index(b))) => Apart::Indices(a.clone(), b.clone()),
                    None if a.sequence.steps.len() == b.sequence.steps.len() => {
                        let distance = a.position.plus(-1, &b.position).and_then(|distance| distance.as_constant());
                        distance.is_none_or(|distance| distance.unsigned_abs() >= LANES as u64).then_some(())?;
                        Apart::Strips(first, second)
                    }
                    _ => return None,
                });
            }
        }
        Some(())
    }
}
