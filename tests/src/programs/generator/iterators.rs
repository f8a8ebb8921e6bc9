//! Iterator chains: reduced to a float, collected, or driving a loop.

use super::expressions::Expr;
use super::scope::{Storage, Type};
use super::{Generator, LIMIT, Statement};

pub const KINDS: &[Statement] = &[
    Generator::let_reduction,
    Generator::let_reduction,
    Generator::let_collected,
    Generator::for_chain,
    Generator::for_zip,
    Generator::for_iter_mut,
    Generator::for_each_mut,
];

/// An iterator over stored floats, by value.
struct Chain {
    text: String,
    /// Exact, unless the chain may filter.
    len: usize,
}

impl Generator {
    /// `.rev()`, `.skip(..)`, `.take(..)` or nothing, and the length after it, which is never 0.
    fn reorder(&mut self, len: usize) -> (String, usize) {
        let kept = self.rng.between(len.div_ceil(2), len);
        match self.rng.below(6) {
            0 => (".rev()".to_owned(), len),
            1 => (format!(".skip({})", len - kept), kept),
            2 => (format!(".take({kept})"), kept),
            _ => (String::new(), len),
        }
    }

    /// Closures inside a chain stay shallow, or chains would nest without end.
    fn element_function(&mut self, name: &str) -> Expr {
        if self.rng.chance(0.3) {
            return self.value_of(name);
        }
        let (other, operator) = (self.leaf().operand(), self.rng.pick(&["*", "+", "-"]));
        self.squash(Expr::loose(format!("{name} {operator} {other}"), LIMIT * LIMIT))
    }

    fn source(&mut self) -> Option<Chain> {
        let (first, second) = (self.sequence(1)?, self.sequence(1)?);
        let (a, b) = (self.fresh("e"), self.fresh("e"));
        let (adaptor, mut len) = self.reorder(first.len());
        let start = format!("{}.iter(){adaptor}", first.text);
        let text = match self.rng.below(6) {
            0 => format!("{start}.copied()"),
            1 => format!("{start}.map(|&{a}| {})", self.element_function(&a)),
            2 => format!("{start}.map(|{a}| {})", self.element_function(&a)),
            3 => format!("{start}.enumerate().map(|({b}, {a})| {a} / ({b} + 1) as f64)"),
            _ => {
                len = len.min(second.len());
                let (other, body) = (&second.text, self.element_function(&format!("({a} * {b}).sin()")));
                format!("{start}.zip({other}.iter()).map(|({a}, {b})| {body})")
            }
        };
        Some(Chain { text, len })
    }

    fn chain(&mut self, may_filter: bool) -> Option<Chain> {
        let Chain { mut text, len } = self.source()?;
        let (adaptor, len) = self.reorder(len);
        text += &adaptor;
        if may_filter && self.rng.chance(0.3) {
            let e = self.fresh("e");
            text += &format!(".filter(|&{e}| {e} > {})", self.threshold());
        }
        if self.rng.chance(0.25) {
            let e = self.fresh("e");
            text += &format!(".map(|{e}| {})", self.element_function(&e));
        }
        Some(Chain { text, len })
    }

    pub(super) fn reduction(&mut self) -> Option<Expr> {
        let Chain { text, len } = self.chain(true)?;
        let (state, e) = (self.fresh("s"), self.fresh("e"));
        Some(match self.rng.below(7) {
            0 => Expr::tight(format!("{text}.map(f64::cos).product::<f64>()"), 1.0),
            1 => Expr::stored(format!("{text}.fold(-3.5, f64::max)")),
            2 | 3 => {
                let (start, step) = (self.leaf(), self.element_function(&format!("({state} + {e}).sin()")));
                Expr::stored(format!("{text}.fold({start}, |{state}, {e}| {step})"))
            }
            _ => Expr::tight(format!("{text}.sum::<f64>()"), len as f64 * LIMIT),
        })
    }

    fn let_reduction(&mut self) -> Option<()> {
        let reduction = self.reduction()?;
        let value = self.squash(reduction);
        self.bind("v", Type::Float, value);
        Some(())
    }

    fn let_collected(&mut self) -> Option<()> {
        let (Chain { text, len }, name) = (self.chain(false)?, self.fresh("a"));
        self.line(format!("let mut {name}: Vec<f64> = {text}.collect();"));
        self.scope.declare(name, Type::Sequence(Storage::Vec, len), true);
        Some(())
    }

    /// The chain may borrow anything, so the body writes only to `acc`, one new variable and its own locals.
    fn for_chain(&mut self) -> Option<()> {
        let (label, Chain { text, .. }) = (self.label()?, self.chain(true)?);
        let (e, state, start) = (self.fresh("e"), self.fresh("v"), self.leaf());
        self.line(format!("let mut {state} = {start};"));
        self.repeat(label, &format!("for {e} in {text}"), |g| {
            g.scope.places.iter_mut().for_each(|place| place.writable = false);
            g.scope.declare(&state, Type::Float, true);
            g.scope.declare(&e, Type::Float, false);
        });
        self.scope.declare(state, Type::Float, true);
        Some(())
    }

    fn for_zip(&mut self) -> Option<()> {
        let (label, first, second) = (self.label()?, self.sequence(1)?, self.sequence(1)?);
        let (i, a, b, (adaptor, _)) = (self.fresh("i"), self.fresh("e"), self.fresh("e"), self.reorder(second.len()));
        let header =
            format!("for ({i}, (&{a}, {b})) in {}.iter().zip({}.iter(){adaptor}).enumerate()", first.text, second.text);
        self.repeat(label, &header, |g| {
            g.scope.freeze(&first.text);
            g.scope.freeze(&second.text);
            g.scope.declare(i, Type::Index, false);
            g.scope.declare(a, Type::Float, false);
            g.scope.declare(format!("*{b}"), Type::Float, false);
        });
        Some(())
    }

    fn for_iter_mut(&mut self) -> Option<()> {
        let (label, target) = (self.label()?, self.writable_sequence(1)?);
        let (e, partner, (adaptor, _)) = (self.fresh("e"), self.fresh("e"), self.reorder(target.len()));
        let start = format!("{}.iter_mut(){adaptor}", target.text);
        self.without(&target.text, |g| {
            let header = match (g.rng.below(3), g.sequence(1)) {
                (0, _) => format!("for {e} in {start}"),
                (1, Some(other)) => {
                    g.scope.freeze(&other.text);
                    g.scope.declare(&partner, Type::Float, false);
                    format!("for ({e}, &{partner}) in {start}.zip({}.iter())", other.text)
                }
                _ => {
                    g.scope.declare(&partner, Type::Index, false);
                    format!("for ({partner}, {e}) in {start}.enumerate()")
                }
            };
            g.repeat(label, &header, |g| {
                g.scope.declare(format!("*{e}"), Type::Float, true);
                let value = g.value_of(&format!("*{e}"));
                g.line(format!("*{e} = {value};"));
            });
        });
        Some(())
    }

    fn for_each_mut(&mut self) -> Option<()> {
        let (target, e) = (self.writable_sequence(1)?, self.fresh("e"));
        let value = self.without(&target.text, |g| g.value_of(&format!("*{e}")));
        self.line(format!("{}.iter_mut().for_each(|{e}| *{e} = {value});", target.text));
        Some(())
    }
}
