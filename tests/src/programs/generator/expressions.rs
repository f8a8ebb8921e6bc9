//! Float expressions with a bound on their size, conditions and indices.

use std::fmt;

use super::scope::Type;
use super::{Generator, LIMIT};

/// An expression whose type rustc knows to be `f64`, so that methods can be called on it.
pub struct Expr {
    text: String,
    /// No value is larger in magnitude.
    pub bound: f64,
    /// Whether it can be an operand or a receiver without parentheses.
    tight: bool,
}

impl Expr {
    pub fn tight(text: String, bound: f64) -> Self {
        Self { text, bound, tight: true }
    }

    pub fn loose(text: String, bound: f64) -> Self {
        Self { text, bound, tight: false }
    }

    pub fn stored(text: String) -> Self {
        Self { tight: !text.starts_with('*'), text, bound: LIMIT }
    }

    pub fn operand(&self) -> String {
        if self.tight { self.text.clone() } else { format!("({})", self.text) }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// Functions of a stored float `#`, well inside their domains, with their bounds.
const UNARY: &[(&str, f64)] = &[
    ("#.sin()", 1.0),
    ("#.cos()", 1.0),
    ("#.tanh()", 1.0),
    ("#.atan()", 1.6),
    ("#.asinh()", 2.1),
    ("#.abs()", LIMIT),
    ("#.powi(2)", 16.0),
    ("#.clamp(-0.9137, 1.2713)", 1.3),
    ("#.sin_cos().1", 1.0),
    ("f64::sin(#)", 1.0),
    ("(0.3 * #).exp()", 3.4),
    ("(0.4 * #).exp2()", 3.1),
    ("(0.3 * #).exp_m1()", 2.4),
    ("(0.5 * #).sinh()", 3.7),
    ("(0.5 * #).cosh()", 3.8),
    ("(0.25 * #).tan()", 1.6),
    ("(0.2 * #).asin()", 1.0),
    ("(0.2 * #).acos()", 2.5),
    ("(0.2 * #).atanh()", 1.1),
    ("(0.2 * #).ln_1p()", 1.7),
    ("(# / 2.5).powi(3)", 4.1),
    ("(# + 5.0).ln()", 2.2),
    ("(# + 5.0).log2()", 3.2),
    ("(# + 5.0).log10()", 1.0),
    ("(# + 5.0).sqrt()", 3.0),
    ("(# + 5.0).cbrt()", 2.1),
    ("(# + 5.0).recip()", 1.0),
    ("(# + 5.0).powf(0.6)", 3.8),
    ("(# + 6.0).acosh()", 3.0),
];

/// Likewise for two stored floats, `#` and `@`.
const BINARY: &[(&str, f64)] = &[
    ("#.max(@)", LIMIT),
    ("#.min(@)", LIMIT),
    ("#.hypot(@ + 5.0)", 9.9),
    ("#.atan2(@ + 5.0)", 1.6),
    ("#.mul_add(@, 0.5)", 16.5),
    ("(# + 5.0).powf(0.15 * @)", 3.8),
    ("(# + 5.0).log(@ + 7.0)", 2.0),
];

impl Generator {
    /// Between 0.3 and 1.5 in magnitude.
    pub(super) fn literal(&mut self) -> String {
        let sign = if self.rng.chance(0.3) { "-" } else { "" };
        format!("{sign}{:.2}", 0.3 + 1.2 * self.rng.unit())
    }

    /// A float that a Const argument or field accepts.
    pub(super) fn constant(&mut self) -> String {
        self.readable(Type::Constant).unwrap_or_else(|| self.literal())
    }

    /// An expression that may be stored.
    pub(super) fn value(&mut self) -> Expr {
        let depth = self.rng.between(1, 2);
        self.bounded(depth)
    }

    pub(super) fn bounded(&mut self, depth: usize) -> Expr {
        let expr = self.expression(depth);
        self.squash(expr)
    }

    /// A storable expression that is sure to use `name`, which may be a float or a reference to one.
    pub(super) fn value_of(&mut self, name: &str) -> Expr {
        let other = self.bounded(1).operand();
        let (operator, bound) = self.rng.pick(&[("*", LIMIT * LIMIT), ("+", 2.0 * LIMIT), ("-", 2.0 * LIMIT)]);
        self.squash(Expr::loose(format!("{name} {operator} {other}"), bound))
    }

    pub(super) fn squash(&mut self, expr: Expr) -> Expr {
        if expr.bound <= LIMIT {
            return expr;
        }
        // Scaling by a large bound would leave too little of a typical value.
        if expr.bound <= 3.0 * LIMIT && self.rng.chance(0.6) {
            return Expr::loose(format!("{} / {:.1}", expr.operand(), (expr.bound / LIMIT).ceil()), LIMIT);
        }
        let (method, bound) = self.rng.pick(&[("sin", 1.0), ("cos", 1.0), ("atan", 1.6)]);
        Expr::tight(format!("{}.{method}()", expr.operand()), bound)
    }

    pub(super) fn expression(&mut self, depth: usize) -> Expr {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf() };
        let special = match self.rng.below(20) {
            0..=3 => Some(self.method(inner)),
            4 => Some(self.choice(inner)),
            5 => self.reduction(),
            6 | 7 => self.pure_call(inner),
            8 => self.struct_method(inner),
            9 | 10 => self.closure_call(inner),
            11 => self.unwrapped(),
            _ => None,
        };
        special.unwrap_or_else(|| self.arithmetic(inner))
    }

    pub(super) fn leaf(&mut self) -> Expr {
        let found = match self.rng.below(12) {
            0 => self.readable(Type::Index).map(|i| Expr::loose(format!("({i} % 4) as f64"), 3.0)),
            1 | 2 => self.readable(Type::Constant).map(Expr::stored),
            _ => None,
        };
        let found = found.or_else(|| self.float_place(false).map(Expr::stored));
        found.unwrap_or_else(|| Expr::loose(format!("{}_f64", self.literal()), 1.5))
    }

    fn arithmetic(&mut self, depth: usize) -> Expr {
        let right_depth = self.rng.between(0, depth);
        let (left, right) = (self.expression(depth), self.expression(right_depth));
        let (a, b) = (left.operand(), right.operand());
        let (text, bound) = match self.rng.below(10) {
            0 | 1 => (format!("{a} + {b}"), left.bound + right.bound),
            2 => (format!("{a} - {b}"), left.bound + right.bound),
            3..=5 => (format!("{a} * {b}"), left.bound * right.bound),
            6 => (format!("{a} / (2.0 + {b}.cos())"), left.bound),
            7 => (format!("{} * {a}", self.literal()), 1.5 * left.bound),
            8 => (format!("{a} + {}", self.literal()), left.bound + 1.5),
            _ => (format!("-{a}"), left.bound),
        };
        Expr::loose(text, bound)
    }

    fn method(&mut self, depth: usize) -> Expr {
        let table = if self.rng.chance(0.75) { UNARY } else { BINARY };
        let (template, bound) = self.rng.pick(table);
        let (first, second) = (self.bounded(depth).operand(), self.leaf().operand());
        Expr::tight(template.replace('#', &first).replace('@', &second), bound)
    }

    fn choice(&mut self, depth: usize) -> Expr {
        let (condition, yes, no) = (self.condition(), self.expression(depth), self.leaf());
        Expr::loose(format!("if {condition} {{ {yes} }} else {{ {no} }}"), yes.bound.max(no.bound))
    }

    fn closure_call(&mut self, depth: usize) -> Option<Expr> {
        let closure = self.readable(Type::Closure)?;
        Some(Expr::stored(format!("{closure}({})", self.bounded(depth))))
    }

    fn unwrapped(&mut self) -> Option<Expr> {
        let (option, default, t) = (self.readable(Type::Optional)?, self.leaf(), self.fresh("t"));
        Some(Expr::stored(match self.rng.below(3) {
            0 => format!("{option}.unwrap_or({default})"),
            1 => format!("{option}.map_or({default}, |{t}| {})", self.value_of(&t)),
            _ => format!("{option}.map(|{t}| {}).unwrap_or_else(|| {default})", self.value_of(&t)),
        }))
    }

    /// No sum of literals has a fourth decimal, so rounding never decides a comparison with this.
    pub(super) fn threshold(&mut self) -> String {
        format!("{:.3}7", self.rng.unit() - 0.5)
    }

    pub(super) fn condition(&mut self) -> String {
        match self.rng.below(8) {
            0 => format!("{} && {}", self.comparison(), self.comparison()),
            1 => format!("{} || {}", self.comparison(), self.comparison()),
            _ => self.comparison(),
        }
    }

    pub(super) fn comparison(&mut self) -> String {
        if let Some(index) = self.readable(Type::Index).filter(|_| self.rng.chance(0.3)) {
            return format!("{index} % 2 == {}", self.rng.below(2));
        }
        let (left, operator) = (self.leaf().operand(), self.rng.pick(&["<", ">", "<=", ">="]));
        let offset = if self.rng.chance(0.4) { format!(" + {}", self.leaf().operand()) } else { String::new() };
        format!("{left} {operator} {}{offset}", self.threshold())
    }

    /// An index below `len`. Lengths are small, so two indices often coincide.
    pub(super) fn index(&mut self, len: usize) -> String {
        let offset = self.rng.below(len);
        match self.readable(Type::Index).filter(|_| self.rng.chance(0.7)) {
            Some(index) if offset == 0 => format!("{index} % {len}"),
            Some(index) => format!("({index} + {offset}) % {len}"),
            None => offset.to_string(),
        }
    }
}
