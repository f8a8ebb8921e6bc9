//! Transposition: writes the reverse sweep. It knows no calculus.
//!
//! Takes linearised IR. Each function's `reverse` gets its linear statements, last first, inside the control flow
//! that led to them. The forward sweep gets the marks that this reads: which arm ran, how many iterations, and how far
//! a body got before it was left.

use crate::ir::{Body, Class, Flag, Label, Linear, Loop, Program, Stmt, Tables, Test, Unloop, Var};
use proc_macro2::Span;

pub fn transpose(program: &mut Program) {
    let Program { tables, main } = program;
    main.for_each(&mut |function| {
        function.reverse = Body::of(Pass { tables, owner: function.label }.body(&mut function.body));
    });
}

struct Pass<'a> {
    tables: &'a mut Tables,
    owner: Label,
}

impl Pass<'_> {
    fn datum(&mut self) -> Var {
        self.tables.variable(self.owner, Class::Unknown, Span::call_site())
    }

    fn body(&mut self, body: &mut Body) -> Vec<Stmt> {
        // A run of statements ends with one that may leave the body.
        let mut runs: Vec<(Vec<Stmt>, Vec<Vec<Stmt>>)> = vec![Default::default()];
        for mut statement in std::mem::take(&mut body.statements) {
            let (forward, reverse) = runs.last_mut().expect("there is a run");
            reverse.push(self.statement(&mut statement, forward));
            let may_leave = !statement.exits().is_empty();
            forward.push(statement);
            if may_leave {
                runs.push(Default::default());
            }
        }
        let (mut progress, mut reversed) = (None, Vec::new());
        for (index, (forward, reverse)) in (0..).zip(runs) {
            let reverse: Vec<Stmt> = reverse.into_iter().rev().flatten().collect();
            if index == 0 {
                reversed.push(reverse);
            } else if !reverse.is_empty() {
                let tag = *progress.get_or_insert_with(|| self.datum());
                body.statements.push(Stmt::Mark { tag, value: index });
                reversed.push(vec![Stmt::When { tag, test: Test::AtLeast(index), body: Body::of(reverse) }]);
            }
            body.statements.extend(forward);
        }
        if let Some(tag) = progress {
            body.statements.insert(0, Stmt::Mark { tag, value: 0 });
        }
        reversed.into_iter().rev().flatten().collect()
    }

    /// The reverse of one statement. Marks that must come before it go to `forward`.
    fn statement(&mut self, statement: &mut Stmt, forward: &mut Vec<Stmt>) -> Vec<Stmt> {
        match statement {
            Stmt::Linear(Linear::GiveBack { .. } | Linear::Read { by_reference: Flag::Known(true), .. }) => vec![],
            // A pointer has no adjoint.
            Stmt::Linear(Linear::Move { to, .. }) if self.tables[*to].class == Class::Reference => vec![],
            Stmt::Linear(linear) => vec![Stmt::Pull(linear.clone())],
            Stmt::Block { body, .. } => self.body(body),
            Stmt::Branch { .. } | Stmt::Bind { .. } => {
                let (mut taken, mut reversed) = (None, Vec::new());
                for (value, arm) in (1..).zip(statement.bodies_mut()) {
                    let reverse = self.body(arm);
                    if !reverse.is_empty() {
                        let tag = *taken.get_or_insert_with(|| self.datum());
                        arm.statements.insert(0, Stmt::Mark { tag, value });
                        reversed.push(Stmt::When { tag, test: Test::Is(value), body: Body::of(reverse) });
                    }
                }
                forward.extend(taken.map(|tag| Stmt::Mark { tag, value: 0 }));
                reversed
            }
            Stmt::Loop(Loop { label, total, body, is_exact, .. }) => {
                let reverse = self.body(body);
                if reverse.is_empty() {
                    return vec![];
                }
                let total = *total.insert(self.datum());
                vec![Stmt::Unloop(Unloop {
                    label: *label,
                    total,
                    column: false,
                    is_exact: is_exact.clone(),
                    sparse: None,
                    lanes: None,
                    skip: None,
                    body: Body::of(reverse),
                })]
            }
            _ => vec![],
        }
    }
}
