//! Blocks, and the statements on scalars, tuples, options and closures.

use super::scope::{Returns, Type};
use super::{Generator, Statement};

/// The kinds that every program has.
pub const ESSENTIAL: &[Statement] = &[Generator::let_float, Generator::assign, Generator::assign_with_operator];

pub const KINDS: &[Statement] = &[
    Generator::shadow,
    Generator::let_literal,
    Generator::let_deferred,
    Generator::let_index,
    Generator::let_tuple,
    Generator::assign_tuple,
    Generator::let_option,
    Generator::assign_option,
    Generator::move_closure,
    Generator::borrowing_closure,
    Generator::mutating_closure,
];

impl Generator {
    pub(super) fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        // `let_float` always succeeds, so this ends.
        while self.rng.pick(&self.statements)(self).is_none() {}
    }

    /// Writes a few statements in the scope that `enter` prepares. Most of what is new there reaches `acc`.
    pub(super) fn body(&mut self, enter: impl FnOnce(&mut Self)) {
        self.scoped(|g| {
            let outer: Vec<String> = g.scope.places.iter().map(|place| place.text.clone()).collect();
            enter(g);
            for _ in 0..g.rng.between(1, 3) {
                if g.budget > 0 {
                    g.statement();
                }
            }
            if g.rng.chance(0.7) {
                g.assign();
            }
            g.observe(&outer);
        });
    }

    /// Adds most places to `acc`. The rest may be dead, which the compiler must get right too.
    pub(super) fn observe(&mut self, except: &[String]) {
        let mut terms = Vec::new();
        for place in self.scope.places.clone() {
            if except.contains(&place.text) || self.rng.chance(0.15) {
                continue;
            }
            let text = &place.text;
            match place.ty {
                Type::Float => terms.push(text.clone()),
                Type::Optional => terms.push(format!("{text}.unwrap_or(0.25)")),
                Type::Closure => terms.push(format!("{text}({})", self.leaf())),
                Type::Sequence(_, len) => terms.extend((0..len).map(|i| format!("{text}[{i}]"))),
                Type::Constant | Type::Index | Type::Pair | Type::Model => {}
            }
        }
        if terms.is_empty() {
            terms.push(self.value().operand());
        }
        for terms in terms.chunks(5) {
            // Distinct weights expose derivatives that land in the wrong place.
            let weighted: Vec<String> = terms.iter().map(|term| format!("{} * {term}", self.literal())).collect();
            self.line(format!("acc += {};", weighted.join(" + ")));
        }
    }

    /// Declares a new variable, usually mutable.
    pub(super) fn bind(&mut self, prefix: &str, ty: Type, value: impl ToString) -> String {
        let (name, writable) = (self.fresh(prefix), self.rng.chance(0.8));
        self.line(format!("let {}{name} = {};", if writable { "mut " } else { "" }, value.to_string()));
        self.scope.declare(&name, ty, writable);
        name
    }

    fn let_float(&mut self) -> Option<()> {
        let depth = self.rng.between(1, 3);
        let value = self.bounded(depth);
        self.bind("v", Type::Float, value);
        Some(())
    }

    fn shadow(&mut self) -> Option<()> {
        let name = self.find(|place| place.ty == Type::Float && place.is_variable())?.text;
        let value = self.value_of(&name);
        self.line(format!("let mut {name} = {value};"));
        self.scope.declare(name, Type::Float, true);
        Some(())
    }

    /// A variable that is constant until something is written to it.
    fn let_literal(&mut self) -> Option<()> {
        let (name, value) = (self.fresh("v"), self.literal());
        self.line(format!("let mut {name}: f64 = {value};"));
        self.scope.declare(name, Type::Float, true);
        Some(())
    }

    fn let_deferred(&mut self) -> Option<()> {
        let (name, condition, yes, no) = (self.fresh("v"), self.condition(), self.value(), self.literal());
        self.line(format!("let {name}: f64;"));
        self.line(format!("if {condition} {{ {name} = {yes}; }} else {{ {name} = {no}; }}"));
        self.scope.declare(name, Type::Float, false);
        Some(())
    }

    fn let_index(&mut self) -> Option<()> {
        let (name, condition, yes, no) = (self.fresh("i"), self.condition(), self.index(4), self.index(4));
        self.line(format!("let {name}: usize = if {condition} {{ {yes} }} else {{ {no} }};"));
        self.scope.declare(name, Type::Index, false);
        Some(())
    }

    pub(super) fn assign(&mut self) -> Option<()> {
        let target = self.float_place(true)?;
        let value = match self.rng.below(8) {
            0 => self.literal(),
            1 => self.leaf().to_string(),
            2 | 3 => self.value().to_string(),
            _ => self.value_of(&target).to_string(),
        };
        self.line(format!("{target} = {value};"));
        Some(())
    }

    fn assign_with_operator(&mut self) -> Option<()> {
        let (target, value) = (self.float_place(true)?, self.value());
        match self.rng.pick(&["+", "-", "*", "/"]) {
            "*" => self.line(format!("{target} *= {}.cos();", value.operand())),
            "/" => self.line(format!("{target} /= 2.0 + {}.sin();", value.operand())),
            operator => {
                self.line(format!("{target} {operator}= {value};"));
                self.line(format!("{target} *= 0.5;"));
            }
        }
        Some(())
    }

    fn let_tuple(&mut self) -> Option<()> {
        let tuple = format!("({}, {})", self.value(), self.leaf());
        self.bind_tuple(&tuple);
        Some(())
    }

    /// Keeps a tuple of two floats whole, or takes it apart.
    pub(super) fn bind_tuple(&mut self, tuple: &str) {
        let (first, second) = (self.fresh("v"), self.fresh("v"));
        let places = if self.rng.chance(0.5) {
            self.line(format!("let (mut {first}, mut {second}) = {tuple};"));
            [first, second]
        } else {
            self.line(format!("let mut {first} = {tuple};"));
            [format!("{first}.0"), format!("{first}.1")]
        };
        for place in places {
            self.scope.declare(place, Type::Float, true);
        }
    }

    fn assign_tuple(&mut self) -> Option<()> {
        let (first, second) = (self.float_place(true)?, self.float_place(true)?);
        let value = self.value_of(&first);
        self.line(format!("({first}, {second}) = ({second}, {value});"));
        Some(())
    }

    pub(super) fn option(&mut self) -> String {
        let (condition, value) = (self.condition(), self.value());
        match (self.rng.below(5), self.sequence(1)) {
            (0, Some(sequence)) => format!("{}.get({}).copied()", sequence.text, self.index(sequence.len() + 1)),
            (1, _) => format!("({condition}).then(|| {value})"),
            (2, _) => format!("Some({value})"),
            _ => format!("if {condition} {{ Some({value}) }} else {{ None }}"),
        }
    }

    fn let_option(&mut self) -> Option<()> {
        let option = self.option();
        let name = self.bind("o", Type::Optional, option);
        if self.scope.returns == Returns::Optional {
            self.bind("v", Type::Float, format!("{name}?"));
        }
        Some(())
    }

    fn assign_option(&mut self) -> Option<()> {
        let target = self.writable(Type::Optional)?;
        if self.rng.chance(0.3) {
            self.bind("o", Type::Optional, format!("{target}.take()"));
        } else {
            let option = self.option();
            self.line(format!("{target} = {option};"));
        }
        Some(())
    }

    fn closure(&mut self) -> String {
        let t = self.fresh("t");
        format!("|{t}: f64| {}", self.value_of(&t))
    }

    /// The closure copies its captures, which may then change while it lives.
    fn move_closure(&mut self) -> Option<()> {
        let closure = self.scoped(|g| {
            g.scope.places.retain(|place| place.ty == Type::Float && place.is_variable());
            g.closure()
        });
        self.bind("g", Type::Closure, format!("move {closure}"));
        Some(())
    }

    fn borrowing_closure(&mut self) -> Option<()> {
        self.line("{");
        self.body(|g| {
            g.scope.places.iter_mut().for_each(|place| place.writable = false);
            let closure = g.closure();
            g.bind("g", Type::Closure, closure);
        });
        self.line("}");
        Some(())
    }

    fn mutating_closure(&mut self) -> Option<()> {
        let (target, name, t) = (self.float_place(true)?, self.fresh("g"), self.fresh("t"));
        let (update, result) = (self.value_of(&t), self.value_of(&target));
        self.line(format!("let mut {name} = |{t}: f64| {{"));
        self.line(format!("{target} = 0.5 * ({target} + {});", update.operand()));
        self.line(result.to_string());
        self.line("};");
        for _ in 0..self.rng.between(1, 3) {
            let (weight, argument) = (self.literal(), self.without(&target, Self::leaf));
            self.line(format!("acc += {weight} * {name}({argument});"));
        }
        Some(())
    }
}
