//! The function under test, its helpers, and calls to them.

use super::expressions::Expr;
use super::scope::{Returns, Scope, Storage, Type};
use super::{Generator, Statement};

/// The length of every slice that a helper takes and every vector that it returns.
const LEN: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Parameter {
    Float,
    Reference,
    Slice,
    Constant,
    Index,
    MutableFloat,
    MutableSlice,
}

#[derive(Clone)]
pub struct Helper {
    name: String,
    parameters: Vec<Parameter>,
    returns: Returns,
}

impl Helper {
    /// Whether a call can be part of a float expression.
    fn is_pure(&self) -> bool {
        let mutates = |parameter: &Parameter| matches!(parameter, Parameter::MutableFloat | Parameter::MutableSlice);
        self.returns == Returns::Float && !self.parameters.iter().any(mutates)
    }
}

impl Generator {
    pub(super) fn subject(&mut self, inputs: usize) {
        self.scope = Scope::default();
        self.scope.declare("x", Type::Sequence(Storage::Slice, inputs), false);
        self.attribute(Vec::new());
        self.line("pub fn f(x: &[f64]) -> f64 {");
        self.line("let mut acc = 0.0;");
        // Most statements need something to write to.
        let declarations: [Statement; 2] = [Self::let_array, Self::let_vec];
        self.rng.pick(&declarations)(self);
        self.declare_structs();
        let budget = self.rng.between(4, 12);
        self.spend(budget);
        // No helper goes unused.
        for helper in self.helpers.clone() {
            while self.call(&helper).is_none() {
                self.let_array();
            }
        }
        self.spend(2);
        self.finish(&["x".to_owned()]);
    }

    pub(super) fn helper(&mut self) {
        use Parameter::*;

        let mut parameters = vec![self.rng.pick(&[Float, Slice, MutableFloat, MutableSlice])];
        for _ in 0..self.rng.between(1, 3) {
            parameters.push(self.rng.pick(&[Float, Reference, Slice, Slice, Constant, Index, MutableSlice]));
        }
        let returns = self.rng.pick(&[Returns::Float, Returns::Float, Returns::Optional, Returns::Tuple, Returns::Vec]);
        self.scope = Scope { returns, ..Scope::default() };
        let declared: Vec<String> = parameters.iter().map(|&parameter| self.parameter(parameter)).collect();
        let constants = self.scope.places.iter().filter(|place| place.ty == Type::Constant);
        let options: Vec<String> = constants.map(|place| format!("{} = Const", place.text)).collect();
        let output = match returns {
            Returns::Total | Returns::Float => "f64",
            Returns::Optional => "Option<f64>",
            Returns::Tuple => "(f64, f64)",
            Returns::Vec => "Vec<f64>",
        };

        let name = self.fresh("helper");
        self.attribute(options);
        self.function(&format!("fn {name}({}) -> {output}", declared.join(", ")), 4);
        self.helpers.push(Helper { name, parameters, returns });
        self.statements.push(Self::call_any);
    }

    /// Declares a parameter, and returns it as it stands in the signature.
    fn parameter(&mut self, parameter: Parameter) -> String {
        let slice = Type::Sequence(Storage::Slice, LEN);
        let (written, ty, writable) = match parameter {
            Parameter::Float => ("f64", Type::Float, true),
            Parameter::Reference => ("&f64", Type::Float, false),
            Parameter::Slice => ("&[f64]", slice, false),
            Parameter::Constant => ("f64", Type::Constant, false),
            Parameter::Index => ("usize", Type::Index, false),
            Parameter::MutableFloat => ("&mut f64", Type::Float, true),
            Parameter::MutableSlice => ("&mut [f64]", slice, true),
        };
        let name = self.fresh("p");
        let indirect = matches!(parameter, Parameter::Reference | Parameter::MutableFloat);
        self.scope.declare(if indirect { format!("*{name}") } else { name.clone() }, ty, writable);
        format!("{}{name}: {written}", if parameter == Parameter::Float { "mut " } else { "" })
    }

    /// Writes a function whose parameters are already in scope.
    pub(super) fn function(&mut self, signature: &str, max_statements: usize) {
        self.line(format!("{signature} {{"));
        self.line("let mut acc = 0.0;");
        let budget = self.rng.between(1, max_statements);
        self.spend(budget);
        self.assign();
        self.finish(&[]);
    }

    fn spend(&mut self, budget: usize) {
        self.budget = budget;
        while self.budget > 0 {
            self.statement();
        }
    }

    fn finish(&mut self, unobserved: &[String]) {
        self.observe(unobserved);
        let result = self.result();
        self.line(result);
        self.line("}");
    }

    /// What the current function returns if it ends here.
    pub(super) fn result(&mut self) -> String {
        const SQUASHED: &str = "f64::sin(0.5 * acc)";
        match self.scope.returns {
            Returns::Total => format!("acc + {}", self.value().operand()),
            Returns::Float => SQUASHED.to_owned(),
            Returns::Optional => format!("if {} {{ Some({SQUASHED}) }} else {{ None }}", self.condition()),
            Returns::Tuple => format!("({SQUASHED}, {})", self.value()),
            Returns::Vec => format!("vec![{SQUASHED}, {}]", self.elements(LEN - 1)),
        }
    }

    pub(super) fn pure_call(&mut self, depth: usize) -> Option<Expr> {
        let helper = self.rng.pick_recent(&self.helpers).filter(Helper::is_pure)?;
        self.call_text(&helper, depth).map(Expr::stored)
    }

    fn call_any(&mut self) -> Option<()> {
        let helper = self.rng.pick_recent(&self.helpers)?;
        self.call(&helper)
    }

    fn call(&mut self, helper: &Helper) -> Option<()> {
        let call = self.call_text(helper, 1)?;
        match helper.returns {
            Returns::Tuple => self.bind_tuple(&call),
            Returns::Total | Returns::Float => _ = self.bind("v", Type::Float, call),
            Returns::Optional => _ = self.bind("o", Type::Optional, call),
            Returns::Vec => _ = self.bind("a", Type::Sequence(Storage::Vec, LEN), call),
        }
        Some(())
    }

    fn call_text(&mut self, helper: &Helper, depth: usize) -> Option<String> {
        self.scoped(|g| {
            // Mutable arguments are chosen first, since no other argument may mention them.
            let lent: Vec<Option<String>> = helper.parameters.iter().map(|&p| g.lend(p)).collect::<Option<_>>()?;
            let mut arguments: Vec<String> = Vec::new();
            for (&parameter, lent) in helper.parameters.iter().zip(lent) {
                let twin = helper.parameters[..arguments.len()].iter().position(|&earlier| earlier == parameter);
                arguments.push(match (lent, twin) {
                    (Some(lent), _) => lent,
                    (None, Some(twin)) if g.rng.chance(0.4) => arguments[twin].clone(),
                    (None, _) => g.argument(parameter, depth),
                });
            }
            Some(format!("{}({})", helper.name, arguments.join(", ")))
        })
    }

    /// The argument for a `&mut` parameter, `Some(None)` for any other, and `None` if nothing can be lent.
    fn lend(&mut self, parameter: Parameter) -> Option<Option<String>> {
        let place = match parameter {
            Parameter::MutableFloat => self.float_place(true)?,
            Parameter::MutableSlice => self.writable_sequence(LEN).map(|sequence| self.part(&sequence, LEN))?,
            _ => return Some(None),
        };
        self.scope.hide(&place);
        Some(Some(format!("&mut {place}")))
    }

    fn argument(&mut self, parameter: Parameter, depth: usize) -> String {
        match parameter {
            Parameter::Float if self.rng.chance(0.2) => self.constant(),
            Parameter::Float => self.bounded(depth).to_string(),
            Parameter::Reference => format!("&{}", self.leaf().operand()),
            Parameter::Slice => self.slice_argument(LEN),
            Parameter::Constant => self.constant(),
            Parameter::Index => self.index(4),
            Parameter::MutableFloat | Parameter::MutableSlice => unreachable!("`lend` has chosen it"),
        }
    }
}
