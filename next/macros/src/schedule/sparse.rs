//! Loops that do all their work in one branch. An iteration that passes it by is left off the tape.

use super::effects::Survey;
use crate::ir::{Body, Function, Linear, Loop, Stmt, Var};
use std::collections::BTreeMap;

/// The statements that each iteration runs.
fn unconditional<'a>(body: &'a Body, found: &mut Vec<&'a Stmt>) {
    for statement in &body.statements {
        match statement {
            Stmt::Block { body, .. } => unconditional(body, found),
            _ => found.push(statement),
        }
    }
}

/// The datum that is zero in an iteration with nothing to reverse.
fn tag(repeated: &Loop, survey: &Survey) -> Option<Var> {
    let (start, mut statements, mut tags) = (repeated.total?, Vec::new(), Vec::new());
    unconditional(&repeated.body, &mut statements);
    for (index, statement) in statements.iter().enumerate() {
        statement.exits().is_empty().then_some(())?;
        match statement {
            // Its result has a seed only if the branch gives it one.
            Stmt::Linear(linear @ (Linear::Scalar { .. } | Linear::Move { .. } | Linear::Read { .. })) => {
                linear.variables().1.filter(|out| !survey.is_older(*out, start))?;
            }
            Stmt::Linear(_) | Stmt::Loop(_) | Stmt::Bind { .. } => return None,
            Stmt::Branch { arms, .. } if index > 0 => {
                let Stmt::Mark { tag, .. } = statements[index - 1] else { continue };
                arms.iter().find(|arm| !matches!(arm.body.statements.first(), Some(Stmt::Mark { .. })))?;
                tags.push(*tag);
            }
            _ => {}
        }
    }
    tags.pop().filter(|_| tags.is_empty())
}

pub fn choose(function: &mut Function, survey: &Survey) {
    let mut tags = BTreeMap::new();
    function.body.walk_mut(&mut |statement| {
        if let Stmt::Loop(repeated @ Loop { early: None, .. }) = statement {
            repeated.taped_if = tag(repeated, survey);
            repeated.column &= repeated.taped_if.is_none();
            tags.extend(repeated.taped_if.map(|tag| (repeated.label, tag)));
        }
    });
    function.reverse.walk_mut(&mut |statement| {
        if let Stmt::Unloop(unloop) = statement {
            unloop.is_sparse = tags.contains_key(&unloop.label);
            unloop.column &= !unloop.is_sparse;
        }
    });
}
