//! Branches, loops and the jumps out of them.

use super::scope::{Loop, Type};
use super::{Generator, Statement};

/// Deeper nests iterate a map so often that differences lose their accuracy.
const MAX_LOOPS: usize = 3;

pub const KINDS: &[Statement] = &[
    Generator::if_else,
    Generator::if_else,
    Generator::if_let,
    Generator::match_index,
    Generator::match_option,
    Generator::for_range,
    Generator::for_range,
    Generator::while_loop,
    Generator::loop_with_value,
    Generator::labelled_block,
    Generator::early_return,
];

impl Generator {
    fn if_else(&mut self) -> Option<()> {
        let condition = self.condition();
        self.line(format!("if {condition} {{"));
        self.body(|_| ());
        if self.rng.chance(0.25) {
            let condition = self.condition();
            self.line(format!("}} else if {condition} {{"));
            self.body(|_| ());
        }
        if self.rng.chance(0.6) {
            self.line("} else {");
            self.body(|_| ());
        }
        self.line("}");
        Some(())
    }

    fn scrutinee(&mut self) -> String {
        self.readable(Type::Optional).unwrap_or_else(|| format!("({})", self.option()))
    }

    fn if_let(&mut self) -> Option<()> {
        let (option, name) = (self.scrutinee(), self.fresh("v"));
        self.line(format!("if let Some({name}) = {option} {{"));
        self.body(|g| g.scope.declare(name, Type::Float, false));
        self.line("}");
        Some(())
    }

    fn arm(&mut self, pattern: &str, binding: Option<&str>) {
        self.line(format!("{pattern} => {{"));
        self.body(|g| binding.into_iter().for_each(|name| g.scope.declare(name, Type::Float, false)));
        self.line("}");
    }

    fn match_index(&mut self) -> Option<()> {
        let index = self.index(4);
        self.line(format!("match {index} {{"));
        let guarded = format!("1 | 2 if {}", self.condition());
        for pattern in ["0", &guarded, "_"] {
            self.arm(pattern, None);
        }
        self.line("}");
        Some(())
    }

    fn match_option(&mut self) -> Option<()> {
        let (option, name, threshold) = (self.scrutinee(), self.fresh("v"), self.threshold());
        self.line(format!("match {option} {{"));
        if self.rng.chance(0.5) {
            self.arm(&format!("Some({name}) if {name} > {threshold}"), Some(&name));
        }
        self.arm(&format!("Some({name})"), Some(&name));
        self.arm("None", None);
        self.line("}");
        Some(())
    }

    /// `None` if loops are nested too deeply for another.
    pub(super) fn label(&mut self) -> Option<String> {
        (self.scope.loops.len() < MAX_LOOPS).then(|| self.fresh("'l"))
    }

    /// Writes a loop, given its `header` and a way to declare what the header binds.
    pub(super) fn repeat(&mut self, label: String, header: &str, enter: impl FnOnce(&mut Self)) {
        self.line(format!("{label}: {header} {{"));
        self.loop_body(Loop { label, has_value: false }, enter);
        self.line("}");
    }

    /// Jumps are only on offer inside loops, where they get a large share.
    fn loop_body(&mut self, this: Loop, enter: impl FnOnce(&mut Self)) {
        self.body(|g| {
            g.scope.loops.push(this);
            enter(g);
            if g.rng.chance(0.4) {
                g.assign();
                g.jump();
            }
        });
    }

    fn jump(&mut self) {
        let depth = self.rng.below(self.scope.loops.len());
        let Loop { label, has_value } = self.scope.loops[depth].clone();
        let innermost = depth + 1 == self.scope.loops.len();
        let label = if innermost && self.rng.chance(0.5) { String::new() } else { format!(" {label}") };
        let jump = match (self.rng.chance(0.5), has_value) {
            (true, _) => format!("continue{label}"),
            (false, true) => format!("break{label} ({})", self.value()),
            (false, false) => format!("break{label}"),
        };
        let condition = self.condition();
        self.line(format!("if {condition} {{ {jump}; }}"));
    }

    fn for_range(&mut self) -> Option<()> {
        let (label, i, end) = (self.label()?, self.fresh("i"), self.rng.between(2, 4));
        let range = match self.rng.below(7) {
            0 => format!("(0..{end}_usize).rev()"),
            1 => format!("1..={end}_usize"),
            2 => format!("(0..{}_usize).step_by(2)", end + 2),
            3 => format!("0_usize..{}", self.index(4)),
            4 => self.sequence(1).map(|sequence| format!("0..{}.len()", sequence.text))?,
            _ => format!("0..{end}_usize"),
        };
        self.repeat(label, &format!("for {i} in {range}"), |g| g.scope.declare(&i, Type::Index, false));
        Some(())
    }

    /// The counter moves first, so that `continue` cannot skip it.
    fn while_loop(&mut self) -> Option<()> {
        let (label, i, end) = (self.label()?, self.fresh("i"), self.rng.between(2, 4));
        let also = if self.rng.chance(0.4) { format!(" && {}", self.comparison()) } else { String::new() };
        self.line(format!("let mut {i}: usize = 0;"));
        self.scope.declare(&i, Type::Index, false);
        self.repeat(label, &format!("while {i} < {end}{also}"), |g| g.line(format!("{i} += 1;")));
        Some(())
    }

    fn loop_with_value(&mut self) -> Option<()> {
        let (label, i, name, end) = (self.label()?, self.fresh("i"), self.fresh("v"), self.rng.between(1, 3));
        self.line(format!("let mut {i}: usize = 0;"));
        self.scope.declare(&i, Type::Index, false);
        let last = self.value();
        self.line(format!("let {name} = {label}: loop {{"));
        self.line(format!("if {i} == {end} {{ break {last}; }}"));
        self.line(format!("{i} += 1;"));
        self.loop_body(Loop { label, has_value: true }, |_| ());
        self.line("};");
        self.scope.declare(name, Type::Float, false);
        Some(())
    }

    fn labelled_block(&mut self) -> Option<()> {
        let (label, name, condition) = (self.fresh("'b"), self.fresh("v"), self.condition());
        let (early, late) = (self.value().operand(), self.value());
        self.line(format!("let {name} = {label}: {{"));
        self.line(format!("if {condition} {{ break {label} {early}; }}"));
        self.assign();
        self.line(late.to_string());
        self.line("};");
        self.scope.declare(name, Type::Float, false);
        Some(())
    }

    /// Takes two comparisons, so that the code after it usually runs.
    fn early_return(&mut self) -> Option<()> {
        let (first, second, result) = (self.comparison(), self.comparison(), self.result());
        self.line(format!("if {first} && {second} {{ return {result}; }}"));
        Some(())
    }
}
