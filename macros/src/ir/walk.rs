//! Ways through the tree.

use super::{Body, Function, Label, Loop, Rhs, Stmt, Unloop};

impl Stmt {
    /// The bodies directly inside, but not that of a closure.
    pub fn bodies(&self) -> Vec<&Body> {
        match self {
            Stmt::Bind { otherwise: body, .. }
            | Stmt::Block { body, .. }
            | Stmt::Loop(Loop { body, .. })
            | Stmt::When { body, .. }
            | Stmt::Unloop(Unloop { body, .. }) => vec![body],
            Stmt::Branch { arms, .. } => arms.iter().map(|arm| &arm.body).collect(),
            _ => vec![],
        }
    }

    pub fn bodies_mut(&mut self) -> Vec<&mut Body> {
        match self {
            Stmt::Bind { otherwise: body, .. }
            | Stmt::Block { body, .. }
            | Stmt::Loop(Loop { body, .. })
            | Stmt::When { body, .. }
            | Stmt::Unloop(Unloop { body, .. }) => vec![body],
            Stmt::Branch { arms, .. } => arms.iter_mut().map(|arm| &mut arm.body).collect(),
            _ => vec![],
        }
    }

    /// Whether types alone say which of the bodies inside run. Fusion chooses so between its loop and the user's call.
    pub fn is_settled(&self) -> bool {
        // The name is a reserved one, so that no condition of the user's is taken for it.
        let is_fusion = |scrutinee| crate::names::mentions(scrutinee, "__is_fused");
        matches!(self, Stmt::Block { .. }) || matches!(self, Stmt::Branch { scrutinee, .. } if is_fusion(scrutinee))
    }

    pub fn closure_mut(&mut self) -> Option<&mut Function> {
        if let Stmt::Let { rhs: Rhs::Closure { function, .. }, .. } = self { Some(function) } else { None }
    }

    /// The blocks around this statement that it may jump to the end of.
    pub fn exits(&self) -> Vec<Label> {
        match self {
            Stmt::Exit { label, .. } => vec![*label],
            _ => {
                let own = if let Stmt::Block { label, .. } = self { *label } else { None };
                let inner = self.bodies().into_iter().flat_map(|body| &body.statements).flat_map(Stmt::exits);
                inner.filter(|label| Some(*label) != own).collect()
            }
        }
    }
}

impl Loop {
    /// Whether an iteration may be left after it has done something that the reverse sweep must undo.
    pub fn is_left_midway(&self) -> bool {
        /// Whether the end of a body, if it is reached, may follow a linear statement. Those that a jump may follow go to `left`.
        fn ends_midway(body: &Body, mut is_midway: bool, left: &mut Vec<Label>) -> bool {
            for statement in &body.statements {
                let mut inner = |is_midway| {
                    statement.bodies().into_iter().fold(false, |any, body| any | ends_midway(body, is_midway, left))
                };
                is_midway |= match statement {
                    Stmt::Exit { label, .. } => {
                        left.extend(is_midway.then_some(*label));
                        return false;
                    }
                    Stmt::Linear(_) => true,
                    Stmt::Loop(_) => inner(true) | true,
                    Stmt::Block { label: Some(label), .. } => inner(is_midway) | left.contains(label),
                    _ => inner(is_midway),
                };
            }
            is_midway
        }
        let mut left = Vec::new();
        ends_midway(&self.body, false, &mut left);
        self.body.statements.iter().flat_map(Stmt::exits).any(|label| left.contains(&label))
    }
}

impl Body {
    pub fn of(statements: Vec<Stmt>) -> Body {
        Body { statements, tail: None }
    }

    /// Visits each statement before those inside it, and leaves closures out.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        for statement in &self.statements {
            visit(statement);
            statement.bodies().into_iter().for_each(|body| body.walk(visit));
        }
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        for statement in &mut self.statements {
            visit(statement);
            statement.bodies_mut().into_iter().for_each(|body| body.walk_mut(visit));
        }
    }
}

impl Function {
    /// Runs `pass` on each closure inside, innermost first, and then on this function.
    pub fn for_each(&mut self, pass: &mut impl FnMut(&mut Function)) {
        self.body.walk_mut(&mut |statement| statement.closure_mut().into_iter().for_each(|f| f.for_each(pass)));
        pass(self);
    }
}
