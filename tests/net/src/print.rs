//! Prints a program's items as Rust: for cotangent, as plain Rust, or over dual numbers.

use crate::items::{self, Item};
use crate::tree::{Node, Piece, Variable};

/// A way to print items.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Over `f64`, with cotangent's attributes.
    Subject,
    /// Over `f64`, without attributes.
    Plain,
    /// Without attributes, for a module in which `f64` names the dual number.
    Oracle,
}

impl Style {
    /// The program's items, after the fixed ones that it needs.
    pub fn whole(self, program: &Node) -> Vec<String> {
        fixed(program).iter().map(|item| self.convert(item.source)).chain(self.own(program)).collect()
    }

    /// The program's items, without the fixed ones.
    pub(crate) fn own(self, program: &Node) -> Vec<String> {
        program.children().map(|item| self.convert(&source(item, self == Self::Oracle))).collect()
    }

    pub(crate) fn convert(self, item: &str) -> String {
        match self {
            Self::Subject => item.into(),
            Self::Plain => without_attributes(item),
            Self::Oracle => lift_literals(&without_attributes(item))
                .replace(" as f64)", " as u32).lift()")
                .replace(".floor() as usize", ".value.floor() as usize"),
        }
    }
}

/// The fixed items that the program needs.
pub(crate) fn fixed(program: &Node) -> Vec<Item> {
    let needs: Vec<_> = program.nodes().iter().map(|node| node.needs).collect();
    items::named_in(&format!("{} {}", source(program, false), needs.join(" ")))
}

fn source(node: &Node, dual: bool) -> String {
    // `+=` evaluates its right side first for primitives only, so the dual numbers have to be told to.
    if let (true, [Piece::Child(target), Piece::Text(operator), ..]) = (dual, &node.pieces[..])
        && let Some(("+" | "-" | "*" | "/", _)) = operator.trim_start().split_once("= ")
    {
        let (operator, start) = operator.split_at(" += ".len());
        let mut right = Node { pieces: node.pieces[1..].to_vec(), ..Node::default() };
        right.pieces[0] = Piece::Text(start.into());
        return format!(
            "match ({}) {{ right => {}{operator}right }};",
            source(&right, dual).trim_end_matches(';'),
            source(target, dual)
        );
    }
    let mut text = String::new();
    for (position, piece) in node.pieces.iter().enumerate() {
        text += &match piece {
            Piece::Text(text) => text.clone(),
            Piece::Declare(variable) | Piece::Read(variable) | Piece::Write(variable) => name(variable),
            Piece::Child(child) if node.is_list() => format!("\n{}\n", source(child, dual)),
            Piece::Child(child) if child.loose && !is_delimited(child.sort, &text, node.pieces.get(position + 1)) => {
                format!("({})", source(child, dual))
            }
            Piece::Child(child) => source(child, dual),
        };
    }
    text.replace("\n\n", "\n")
}

/// Whether an expression needs no parentheses here. Users write no spare ones, so nor should the programs.
fn is_delimited(sort: &str, before: &str, after: Option<&Piece>) -> bool {
    let Some(Piece::Text(after)) = after else { return false };
    let opens =
        ["(", "[", "{ ", "; ", ", ", " = ", "+= ", "-= ", "=> ", "| "].iter().any(|start| before.ends_with(start));
    let closes = [")", "]", " }", ",", ";"].iter().any(|end| after.starts_with(end));
    let is_lent_place = sort == "place" && before.ends_with("&mut ") && closes;
    opens && closes || is_lent_place || before.ends_with("if ") && after.starts_with(" {")
}

fn name(variable: &Variable) -> String {
    match (variable.name, variable.sort) {
        (Some(name), _) => name.into(),
        (_, "exit" | "loop") => String::new(),
        (_, sort) => format!("{sort}{}", variable.id),
    }
}

fn without_attributes(item: &str) -> String {
    let mut text = item.to_owned();
    for attribute in ["#[autodiff", "#[activity", "#[derive(Differentiable"] {
        while let Some(start) = text.find(attribute) {
            let length = text[start..].find(']').expect("an attribute ends");
            text.replace_range(start..=start + length, "");
        }
    }
    text
}

/// Wraps each float literal in a call of `lit`.
fn lift_literals(mut rest: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let word_length = |text: &str| text.find(|c| !is_word(c)).unwrap_or(text.len());
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let mut text = String::new();
    while !rest.is_empty() {
        let mut length = word_length(rest).max(1);
        match rest[length..].strip_prefix('.') {
            // After a dot, digits are the fields of tuples.
            Some(fraction) if is_number(rest) && is_number(fraction) && !text.ends_with('.') => {
                length += 1 + word_length(fraction);
                text += &format!("lit({})", &rest[..length]);
            }
            _ => text += &rest[..length],
        }
        rest = &rest[length..];
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn lifts_float_literals_only() {
        let lifted = super::lift_literals("0.5 * v1.0.1 + 1.25_f64.sin() - x[0..2].len() + t.0.cos()");
        assert_eq!(lifted, "lit(0.5) * v1.0.1 + lit(1.25_f64).sin() - x[0..2].len() + t.0.cos()");
    }
}
