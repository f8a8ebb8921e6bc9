//! Fusion keeps the user's own call beside its loop, for the types that the loop does not fit. That side seldom runs, so
//! it gets a frame of its own, and takes no room in those of the loops around.

use crate::ir::{Function, Label, Stmt, Tables, Test, Var};
use std::collections::BTreeMap;

pub fn set_aside(function: &mut Function, tables: &mut Tables) {
    let mut frames = BTreeMap::<(Var, u32), Label>::new();
    function.body.walk_mut(&mut |statement| {
        let is_fusion = statement.is_settled();
        let Stmt::Branch { arms, .. } = statement else { return };
        let Some(body) = arms.last_mut().filter(|_| is_fusion).map(|arm| &mut arm.body) else { return };
        let mut is_straight = body.statements.iter().all(|statement| statement.exits().is_empty());
        body.walk(&mut |statement| is_straight &= !matches!(statement, Stmt::Loop(_)));
        let statements = &mut body.statements;
        if let (Some(&Stmt::Mark { tag, value }), true) = (statements.first(), is_straight) {
            let label = *frames.entry((tag, value)).or_insert(tables.label());
            statements.insert(1, Stmt::Open(label));
            statements.push(Stmt::Close(label));
        }
    });
    function.reverse.walk_mut(&mut |statement| {
        if let Stmt::When { tag, test: Test::Is(value), body } = statement {
            body.statements.splice(..0, frames.get(&(*tag, *value)).copied().map(Stmt::Open));
        }
    });
}
