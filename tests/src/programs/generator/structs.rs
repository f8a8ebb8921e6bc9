//! Two structs with random methods: `Pair` is `Copy` and has operators, `Model` has a vector and Const fields.

use super::Generator;
use super::expressions::Expr;
use super::scope::{Returns, Scope, Storage, Type};

const WEIGHTS: usize = 3;

impl Generator {
    pub(super) fn structs(&mut self) {
        if self.rng.chance(0.35) {
            self.define_pair();
            self.has_pair = true;
            self.statements.extend([Self::let_pair, Self::update_pair, Self::update_pair, Self::destructure_pair]);
        }
        if self.rng.chance(0.3) {
            self.define_model();
            self.has_model = true;
            self.statements.extend([Self::let_model, Self::update_model, Self::update_model]);
        }
    }

    /// Gives the current function one value of each struct that the program has.
    pub(super) fn declare_structs(&mut self) {
        if self.has_pair {
            self.let_pair();
        }
        if self.has_model {
            self.let_model();
        }
    }

    fn define_pair(&mut self) {
        self.line("\n#[derive(Clone, Copy, Differentiable)]");
        self.line("struct Pair { a: f64, b: f64 }");
        self.operator("Add", "fn add(self, rhs: Pair) -> Pair", &["rhs.a", "rhs.b"]);
        self.operator("Mul<f64>", "fn mul(self, rhs: f64) -> Pair", &["rhs"]);
        self.operator("Neg", "fn neg(self) -> Pair", &[]);
        self.attribute(Vec::new());
        self.line("impl std::ops::SubAssign for Pair {");
        self.line("fn sub_assign(&mut self, rhs: Pair) { *self = *self + -rhs; }");
        self.line("}");
        self.methods("Pair", Self::pair_fields);
    }

    fn operator(&mut self, name: &str, signature: &str, operands: &[&str]) {
        self.scope = Scope::default();
        self.pair_fields("self", false);
        operands.iter().for_each(|&operand| self.scope.declare(operand, Type::Float, false));
        let (a, b) = (self.value_of("self.a"), self.value_of(operands.last().unwrap_or(&"self.b")));
        self.attribute(Vec::new());
        self.line(format!("impl std::ops::{name} for Pair {{"));
        self.line("type Output = Pair;");
        self.line(format!("{signature} {{ Self {{ a: {a}, b: {b} }} }}"));
        self.line("}");
    }

    fn define_model(&mut self) {
        self.line("\n#[derive(Clone, Differentiable)]");
        self.line("struct Model { weights: Vec<f64>, bias: f64, steps: usize, #[activity(Const)] rate: f64 }");
        self.methods("Model", Self::model_fields);
    }

    /// Both structs get `eval`, which reads `self`, and `update`, which may write to it.
    fn methods(&mut self, name: &str, fields: fn(&mut Self, &str, bool)) {
        self.attribute(Vec::new());
        self.line(format!("impl {name} {{"));
        for (start, writable) in [("eval(&self", false), ("update(&mut self", true)] {
            self.scope = Scope { returns: Returns::Float, ..Scope::default() };
            self.scope.declare("t", Type::Float, false);
            fields(self, "self", writable);
            self.function(&format!("fn {start}, t: f64) -> f64"), 2);
        }
        self.line("}");
    }

    fn pair_fields(&mut self, owner: &str, writable: bool) {
        self.scope.declare(format!("{owner}.a"), Type::Float, writable);
        self.scope.declare(format!("{owner}.b"), Type::Float, writable);
    }

    fn model_fields(&mut self, owner: &str, writable: bool) {
        self.scope.declare(format!("{owner}.weights"), Type::Sequence(Storage::Vec, WEIGHTS), writable);
        self.scope.declare(format!("{owner}.bias"), Type::Float, writable);
        self.scope.declare(format!("{owner}.steps"), Type::Index, false);
        self.scope.declare(format!("{owner}.rate"), Type::Constant, false);
    }

    fn pair(&mut self) -> String {
        let (Some(p), Some(q)) = (self.readable(Type::Pair), self.readable(Type::Pair)) else {
            return format!("Pair {{ a: {}, b: {} }}", self.value(), self.leaf());
        };
        match self.rng.below(5) {
            0 => format!("{p} + {q}"),
            1 => format!("{p} * {}", self.value().operand()),
            2 => format!("-{p} + {q} * {}", self.literal()),
            3 => format!("Pair {{ a: {}, ..{p} }}", self.value()),
            _ => format!("if {} {{ {p} }} else {{ -{q} }}", self.condition()),
        }
    }

    fn let_pair(&mut self) -> Option<()> {
        let (name, pair) = (self.fresh("q"), self.pair());
        self.line(format!("let mut {name} = {pair};"));
        self.scope.declare(&name, Type::Pair, true);
        self.pair_fields(&name, true);
        Some(())
    }

    fn update_pair(&mut self) -> Option<()> {
        let target = self.writable(Type::Pair)?;
        match self.rng.pick(&[Some("="), Some("-="), None]) {
            Some(operator) => {
                let pair = self.pair();
                self.line(format!("{target} {operator} {pair};"));
            }
            None => self.call_update(&target),
        }
        Some(())
    }

    fn destructure_pair(&mut self) -> Option<()> {
        let (a, b, pair) = (self.fresh("v"), self.fresh("v"), self.pair());
        self.line(format!("let Pair {{ a: {a}, b: mut {b} }} = {pair};"));
        self.scope.declare(a, Type::Float, false);
        self.scope.declare(b, Type::Float, true);
        Some(())
    }

    fn let_model(&mut self) -> Option<()> {
        let model = match self.readable(Type::Model).filter(|_| self.rng.chance(0.5)) {
            Some(other) => format!("{other}.clone()"),
            None => {
                let (weights, bias, steps, rate) =
                    (self.elements(WEIGHTS), self.leaf(), self.index(4), self.constant());
                format!("Model {{ weights: vec![{weights}], bias: {bias}, steps: {steps}, rate: {rate} }}")
            }
        };
        let name = self.fresh("m");
        self.line(format!("let mut {name} = {model};"));
        self.scope.declare(&name, Type::Model, true);
        self.model_fields(&name, true);
        Some(())
    }

    fn update_model(&mut self) -> Option<()> {
        let target = self.writable(Type::Model)?;
        self.call_update(&target);
        Some(())
    }

    /// The argument may read the receiver, whose borrow starts after it.
    fn call_update(&mut self, receiver: &str) {
        let call = format!("{receiver}.update({})", self.value());
        if self.rng.chance(0.3) {
            self.line(format!("{call};"));
        } else {
            self.bind("v", Type::Float, call);
        }
    }

    pub(super) fn struct_method(&mut self, depth: usize) -> Option<Expr> {
        let receiver = self.find(|place| matches!(place.ty, Type::Pair | Type::Model))?;
        Some(Expr::stored(format!("{}.eval({})", receiver.text, self.bounded(depth))))
    }
}
