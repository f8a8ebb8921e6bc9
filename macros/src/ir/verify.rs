//! The invariants that the stages rely on. A build with debug assertions checks them after each stage.

use super::{Body, Function, Label, Linear, Loop, Program, Rhs, Stmt, Storage, Tables, Unloop, Var};
use std::collections::BTreeSet;

/// The last stage that has run.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Stage {
    Lowered,
    Linearised,
    Transposed,
    Scheduled,
}

pub fn verify(program: &Program, stage: Stage) -> Result<(), String> {
    let verifier = Verifier { tables: &program.tables, stage };
    verifier.function(&program.main).map_err(|fault| format!("{fault} ({stage:?})"))
}

struct Verifier<'a> {
    tables: &'a Tables,
    stage: Stage,
}

/// What a statement can name.
#[derive(Clone, Default)]
struct Scope {
    data: BTreeSet<Var>,
    /// The blocks, the loops and the function that are around.
    labels: BTreeSet<Label>,
    is_reverse: bool,
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Verifier<'_> {
    fn function(&self, function: &Function) -> Result<(), String> {
        let scope = Scope { labels: [function.label].into(), ..Scope::default() };
        self.body(&function.body, scope.clone())?;
        self.body(&function.reverse, Scope { is_reverse: true, ..scope })
    }

    /// Whether a datum was computed in scope, or is in a frame that the reverse sweep has open.
    fn has(&self, datum: Var, scope: &Scope) -> Result<(), String> {
        let is_saved = || self.tables.slots.get(&datum).is_some_and(|frame| scope.labels.contains(frame));
        let is_there =
            scope.data.contains(&datum) || (scope.is_reverse && (self.stage < Stage::Scheduled || is_saved()));
        require(is_there, || format!("%{} is used where it is not available", datum.0))
    }

    fn body(&self, body: &Body, mut scope: Scope) -> Result<(), String> {
        for statement in &body.statements {
            let (mut label, mut stages) = (None, Stage::Lowered..=Stage::Scheduled);
            match statement {
                Stmt::Let { rhs: Rhs::Closure { function, .. }, .. } => self.function(function)?,
                Stmt::Define { .. } | Stmt::Update { .. } => stages = Stage::Lowered..=Stage::Lowered,
                Stmt::Block { label: own, .. } => label = *own,
                Stmt::Loop(Loop { label: own, .. }) => label = Some(*own),
                Stmt::Open(frame) => drop(scope.labels.insert(*frame)),
                Stmt::Exit { label, .. } => {
                    require(scope.labels.contains(label), || format!("'{} is left from outside it", label.0))?;
                }
                Stmt::Compute { out, datum } => {
                    datum.operands().into_iter().try_for_each(|operand| self.has(operand, &scope))?;
                    scope.data.insert(*out);
                }
                Stmt::Hoisted { out, steps, datum } => {
                    let last = Stmt::Compute { out: *out, datum: datum.clone() };
                    self.body(&Body::of([&steps.statements[..], &[last]].concat()), scope.clone())?;
                    scope.data.insert(*out);
                }
                Stmt::Linear(linear) | Stmt::Pull(linear) => {
                    require(matches!(statement, Stmt::Pull(_)) == scope.is_reverse, || "the sweeps are mixed".into())?;
                    scope.data.extend(linear.defines().into_iter().filter(|_| !scope.is_reverse));
                    // The forward sweep reads a scalar's operands themselves.
                    if !matches!(statement, Stmt::Linear(Linear::Scalar { .. })) {
                        linear.needs().into_iter().try_for_each(|datum| self.has(datum, &scope))?;
                    }
                    let (inputs, out) = linear.variables();
                    let bare = inputs.into_iter().chain(out).find(|var| self.tables[*var].storage == Storage::None);
                    bare.map_or(Ok(()), |var| Err(format!("%{} has no shadow", var.0)))?;
                    stages = Stage::Linearised..=Stage::Scheduled;
                }
                Stmt::When { tag: datum, .. } | Stmt::Save(datum) => self.has(*datum, &scope)?,
                Stmt::Unloop(Unloop { label: own, total, lanes, .. }) => {
                    self.has(*total, &scope)?;
                    let inside = Scope { labels: &scope.labels | &[*own].into(), ..scope.clone() };
                    lanes.iter().try_for_each(|lanes| self.body(&lanes.opening, inside.clone()))?;
                    label = Some(*own);
                }
                _ => {}
            }
            require(stages.contains(&self.stage), || "a statement is of another stage".into())?;
            for inner in statement.bodies() {
                let mut scope = scope.clone();
                scope.labels.extend(label);
                self.body(inner, scope)?;
            }
        }
        Ok(())
    }
}
