//! Writes the program of a seed.
//!
//! Programs are valid by construction:
//! - A stored float is within [`LIMIT`]. An expression carries a bound, and is squashed before it is stored.
//! - Lengths are known here, indices are reduced modulo them, and every loop has a counter.
//! - A borrow lasts for a block, in which the scope withholds what was borrowed.
//! - Expressions have no effects, and a function calls only those written before it.
//!
//! Each function adds values to a local `acc` as it goes, so that most of its work reaches its result.

mod borrows;
mod control;
mod expressions;
mod functions;
mod iterators;
mod rng;
mod scope;
mod sequences;
mod statements;
mod structs;

use functions::Helper;
use rng::Rng;
use scope::Scope;

const LIMIT: f64 = 4.0;

/// Writes one statement. If the scope lacks what it needs, it writes nothing and returns `None`.
type Statement = fn(&mut Generator) -> Option<()>;

struct Generator {
    rng: Rng,
    text: String,
    indent: usize,
    /// How many names have been made up.
    names: usize,
    scope: Scope,
    /// The kinds of statement that this program uses.
    statements: Vec<Statement>,
    /// How many more statements the current function may have.
    budget: usize,
    helpers: Vec<Helper>,
    has_pair: bool,
    has_model: bool,
    has_second_order: bool,
}

/// The source of a module with `f(x: &[f64]) -> f64` and the `POINTS` at which to check it.
/// One program in four is of second order, and has a `HESSIAN`.
pub fn generate(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    generator.line(format!("//! Random program {seed}."));
    generator.line("use cotangent::prelude::*;\n");
    let inputs = generator.rng.between(3, 5);
    generator.points(inputs);
    generator.structs();
    for _ in 0..generator.rng.below(3) {
        generator.helper();
    }
    generator.subject(inputs);
    let hessian = if generator.has_second_order { "Some(|x| f::hessian(x).into_vec())" } else { "None" };
    generator.line(format!("\npub const HESSIAN: Option<fn(&[f64]) -> Vec<f64>> = {hessian};"));
    generator.text
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        // With only some kinds in each program, they meet more often, and one defect does not fail every seed.
        let optional = [statements::KINDS, sequences::KINDS, iterators::KINDS, borrows::KINDS, control::KINDS].concat();
        let mut statements: Vec<Statement> = optional.into_iter().filter(|_| rng.chance(0.35)).collect();
        statements.extend(statements::ESSENTIAL);
        Self {
            rng,
            text: String::new(),
            indent: 0,
            names: 0,
            scope: Scope::default(),
            statements,
            budget: 0,
            helpers: Vec::new(),
            has_pair: false,
            has_model: false,
            has_second_order: seed.is_multiple_of(4),
        }
    }

    fn points(&mut self, inputs: usize) {
        self.line("pub const POINTS: &[&[f64]] = &[");
        for _ in 0..4 {
            // More digits than any literal has keep the points off the kinks.
            let point = self.list(inputs, |g| format!("{:.7}", 3.0 * g.rng.unit() - 1.5));
            self.line(format!("    &[{point}],"));
        }
        self.line("];");
    }

    /// Writes a line, indented by the braces that are open.
    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.indent -= usize::from(line.starts_with('}'));
        self.text += &format!("{}{line}\n", "    ".repeat(self.indent));
        self.indent += usize::from(line.ends_with('{'));
    }

    fn attribute(&mut self, mut options: Vec<String>) {
        options.extend(self.has_second_order.then(|| "order = 2".to_owned()));
        let options = if options.is_empty() { String::new() } else { format!("({})", options.join(", ")) };
        self.line(format!("\n#[autodiff{options}]"));
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn list(&mut self, len: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        (0..len).map(|_| item(self)).collect::<Vec<_>>().join(", ")
    }

    /// Undoes what `inner` does to the scope.
    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = inner(self);
        self.scope = outer;
        result
    }
}
