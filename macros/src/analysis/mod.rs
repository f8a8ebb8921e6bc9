//! Analyses of the IR. Each is a side table, by variable.

pub mod checkpoint;
pub mod contest;
mod discard;
mod flow;
pub mod fusion;
mod loads;
pub mod mentions;
pub mod motion;
pub mod strips;

pub use flow::{ALWAYS, Flow, Mask};

use crate::ir::{Atom, Block, Closure, Function, Init, Program, Role, Stmt, VarId, walk};
use std::collections::BTreeSet;

pub struct Analysis {
    pub flow: Flow,
    /// The results that control flow may discard, whose adjoint may then be zero beside an infinite partial.
    pub discardable: BTreeSet<VarId>,
}

impl Analysis {
    /// Only the flow, of a program that nothing has been tuned in.
    pub fn of(program: &mut Program) -> Analysis {
        flow::prune(program);
        Analysis { flow: Flow::of(program), discardable: BTreeSet::new() }
    }
}

/// Removes the linear statements that reach no output, and analyses the rest.
pub fn analyse(program: &mut Program) -> Analysis {
    flow::prune(program);
    reciprocals(&mut program.function.body);
    loads::reuse(&mut program.function.body, &program.vars);
    let mut discardable = BTreeSet::new();
    for function in functions(&program.function) {
        discard::find(function, &program.vars, &mut discardable);
    }
    // A tangent reaches an output exactly where its value does.
    for (twin, original) in program.vars.ids().filter_map(|var| Some((var, program.vars[var].twin_of?))) {
        _ = if discardable.contains(&original) { discardable.insert(twin) } else { discardable.remove(&twin) };
    }
    Analysis { flow: Flow::of(program), discardable }
}

/// Refuses the checkpointed loops that cannot run again. With `in_closure`, the program is a closure's.
pub fn validate(program: &Program, analysis: &Analysis, in_closure: bool) -> syn::Result<()> {
    if program.vars.0.iter().all(|var| var.role != Role::Checkpoint) {
        return Ok(());
    }
    let facts = fusion::Fusion::new(program, analysis);
    let mut functions = functions(&program.function).into_iter();
    functions
        .try_for_each(|function| checkpoint::validate(&facts, &function.body, in_closure || function.closure.is_some()))
}

/// Gives `1.0 / x` the rule of `recip`, which needs no second division, and only the result.
fn reciprocals(block: &mut Block) {
    for stmt in block {
        if let Stmt::Scalar { rule, args, .. } = stmt
            && matches!(&args[..], [(Atom::Literal(one), _), _] if rule.name == "/" && one.to_string() == "1.0")
            && let Some(recip) = crate::scalar_rules::find("recip")
        {
            *rule = recip;
            args.remove(0);
        }
        stmt.blocks_mut().iter_mut().for_each(reciprocals);
    }
}

/// A function and every closure that is compiled inside it.
pub fn functions(function: &Function) -> Vec<&Function> {
    let mut found = vec![function];
    walk(&function.body, &mut |stmt| match stmt {
        Stmt::Let { init: Init::Closure(inner), .. } => found.extend(functions(inner)),
        Stmt::Call(call) => {
            for arg in &call.args {
                if let Some(Closure::Compiled(inner, _)) = &arg.closure {
                    found.extend(functions(inner));
                }
            }
        }
        _ => {}
    });
    found
}
