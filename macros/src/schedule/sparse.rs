//! Loops that do all their work in one branch. An iteration that passes it by is left off the tape.

use super::effects::Survey;
use super::levels::{Levels, is_formula};
use super::linears;
use crate::ir::{Body, Function, Linear, Loop, Sparse, Stmt, Var};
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

/// The running maximum that an arm leaves as it is, if it does nothing else.
fn passes_over(arm: &Body) -> Option<Var> {
    match linears(arm)[..] {
        [Linear::Scalar { scalar, arguments, .. }, Linear::Move { to, .. } | Linear::Admit { to, .. }]
            if scalar.rule == "Passed" =>
        {
            arguments[0].var().filter(|best| best == to)
        }
        _ => None,
    }
}

fn plan(repeated: &Loop, survey: &Survey, levels: &Levels) -> Option<Sparse> {
    let (start, mut statements, mut plans, mut needs_no_data) = (repeated.total?, Vec::new(), Vec::new(), true);
    unconditional(&repeated.body, &mut statements);
    for (index, statement) in statements.iter().enumerate() {
        statement.exits().is_empty().then_some(())?;
        match statement {
            // Its result has a seed only if the branch gives it one.
            Stmt::Linear(linear @ (Linear::Scalar { .. } | Linear::Move { .. } | Linear::Read { .. })) => {
                linear.variables().1.filter(|out| !survey.is_older(*out, start))?;
                needs_no_data &=
                    linear.needs().iter().all(|datum| is_formula(*datum, repeated.label, survey.definitions, levels));
            }
            Stmt::Linear(_) | Stmt::Loop(_) | Stmt::Bind { .. } => return None,
            Stmt::Branch { arms, .. } if index > 0 => {
                let Stmt::Mark { tag, .. } = statements[index - 1] else { continue };
                let is_empty = arms.iter().any(|arm| !matches!(arm.body.statements.first(), Some(Stmt::Mark { .. })));
                let unless_nan = if is_empty { None } else { Some(passes_over(&arms.first()?.body)?) };
                plans.push(Sparse { tag: *tag, idle: u32::from(!is_empty), unless_nan });
            }
            _ => {}
        }
    }
    plans.pop().filter(|plan| plans.is_empty() && (needs_no_data || plan.unless_nan.is_none()))
}

pub fn choose(function: &mut Function, survey: &Survey, levels: &Levels) {
    let mut plans = BTreeMap::new();
    function.body.walk_mut(&mut |statement| {
        if let Stmt::Loop(repeated @ Loop { early: None, .. }) = statement {
            repeated.sparse = plan(repeated, survey, levels);
            repeated.column &= repeated.sparse.is_none();
            plans.insert(repeated.label, repeated.sparse);
        }
    });
    function.reverse.walk_mut(&mut |statement| {
        if let Stmt::Unloop(unloop) = statement {
            unloop.sparse = plans.get(&unloop.label).copied().flatten();
            unloop.column &= unloop.sparse.is_none();
        }
    });
}
