//! Reads `grammar/forms.txt`, the templates that programs are made of.

use std::collections::BTreeSet;
use std::sync::LazyLock;

/// The kind that every program may use.
pub const BASICS: &str = "basics";

/// Every section of the grammar.
pub(crate) static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| parse(include_str!("../grammar/forms.txt")));

/// Forms that a program may use if it may use all of `kinds`.
pub(crate) struct Section {
    pub kinds: Vec<&'static str>,
    pub forms: Vec<Form>,
}

/// One way to make a node of a sort.
pub(crate) struct Form {
    pub sort: &'static str,
    pub weight: usize,
    pub loose: bool,
    pub needs: &'static str,
    pub tokens: Vec<Token>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Token {
    Text(&'static str),
    /// `$sort`, and the marks after it.
    Hole {
        sort: &'static str,
        marks: &'static str,
    },
    /// `%sort`, `%!sort` or `%sort=name`.
    Bind {
        sort: &'static str,
        writable: bool,
        name: Option<&'static str>,
    },
    /// `@sort` or `@!sort`.
    Pick {
        sort: &'static str,
        write: bool,
    },
    /// `#n`.
    Again(usize),
}

impl Form {
    /// The sorts of its holes.
    pub fn holes(&self) -> impl Iterator<Item = &'static str> {
        self.tokens.iter().filter_map(|token| if let Token::Hole { sort, .. } = token { Some(*sort) } else { None })
    }
}

/// The names of the kinds of construct that can be left out.
pub fn kinds() -> BTreeSet<&'static str> {
    SECTIONS.iter().flat_map(|section| section.kinds.iter().copied()).filter(|&kind| kind != BASICS).collect()
}

fn parse(text: &'static str) -> Vec<Section> {
    let mut sections = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        match line.strip_prefix('[') {
            Some(kinds) => {
                sections.push(Section { kinds: kinds.trim_end_matches(']').split(' ').collect(), forms: Vec::new() });
            }
            None => sections.last_mut().expect("a section comes first").forms.push(form(line)),
        }
    }
    sections
}

fn form(line: &'static str) -> Form {
    let (head, rest) = line.split_once(' ').expect("a form has a sort and a template");
    let (sort, weight) = head.split_once('*').unwrap_or((head, "1"));
    let (template, needs) = rest.split_once(" // ").unwrap_or((rest, ""));
    Form {
        sort: sort.trim_matches(['(', ')']),
        weight: weight.parse().expect("a weight is a number"),
        loose: sort.starts_with('('),
        needs,
        tokens: tokens(template.trim()),
    }
}

fn tokens(mut rest: &'static str) -> Vec<Token> {
    let mut tokens = Vec::new();
    // Rust's own `%`, `@` and `#` are followed by a space or a bracket.
    let starts_token =
        |text: &str| matches!(text.as_bytes(), [b'$' | b'%' | b'@' | b'#', next, ..] if !b" [".contains(next));
    while let Some(start) = (0..rest.len()).find(|&at| starts_token(&rest[at..])) {
        tokens.extend((start > 0).then_some(Token::Text(&rest[..start])));
        let sigil = &rest[start..=start];
        rest = &rest[start + 1..];
        if sigil == "#" {
            tokens.push(Token::Again(eat(&mut rest, |c| c.is_ascii_digit()).parse().expect("a number follows `#`")));
            continue;
        }
        let exclusive = !eat(&mut rest, |c| c == '!').is_empty();
        let word = eat(&mut rest, |c| c.is_ascii_lowercase() || c == '=');
        let (sort, name) = word.split_once('=').map_or((word, None), |(sort, name)| (sort, Some(name)));
        tokens.push(match sigil {
            "$" => Token::Hole { sort, marks: eat(&mut rest, |c| "+*~^".contains(c)) },
            "%" => Token::Bind { sort, writable: exclusive, name },
            _ => Token::Pick { sort, write: exclusive },
        });
    }
    tokens.extend((!rest.is_empty()).then_some(Token::Text(rest)));
    tokens
}

fn eat(rest: &mut &'static str, wanted: impl Fn(char) -> bool) -> &'static str {
    let eaten;
    (eaten, *rest) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    eaten
}

#[cfg(test)]
mod tests {
    use super::Token::*;

    #[test]
    fn tells_the_notation_from_rust() {
        let expected = [
            Text("#[a] "),
            Bind { sort: "model", writable: true, name: Some("self") },
            Text(" "),
            Pick { sort: "vec", write: false },
            Text("["),
            Hole { sort: "index", marks: "+~" },
            Text(" % "),
            Again(1),
            Text("]"),
        ];
        assert_eq!(super::tokens("#[a] %!model=self @vec[$index+~ % #1]"), expected);
    }
}
