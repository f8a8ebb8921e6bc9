//! Grows a program from a seed, by filling the holes of the grammar's forms.
//!
//! Sorts keep it well typed. It passes the borrow checker because a form that uses a variable is taken to borrow it
//! until the form ends: the holes that follow cannot write what it reads, nor see what it writes.

use std::collections::BTreeSet;

use crate::grammar::{BASICS, Form, SECTIONS, Section, Token};
use crate::random::Random;
use crate::tree::{Node, Piece, Variable};

/// How deep an expression grows before only leaves are chosen.
const EXPRESSION_DEPTH: i32 = 3;
/// How many blocks may enclose a statement.
const BLOCK_DEPTH: u32 = 3;
/// The default size. A program that is smaller spends less on its variables and on the basics.
pub const FULL_SIZE: usize = 130;

/// The program of `seed`, which uses none of the kinds in `without`. After `size` nodes, `f` is wound up.
pub fn generate(seed: u64, size: usize, without: &[String]) -> Node {
    let mut random = Random(seed);
    let sections = choose_sections(&mut random, without);
    Generator { random, sections, size, last_id: 0, nodes_left: 0 }.program()
}

/// Each program draws on a few kinds, so that they meet each other often and one refusal does not hide all else.
fn choose_sections(random: &mut Random, without: &[String]) -> Vec<&'static Section> {
    let is_allowed = |section: &&Section| !without.iter().any(|kind| section.kinds.contains(&kind.as_str()));
    let allowed: Vec<_> = SECTIONS.iter().filter(is_allowed).collect();
    let mut kinds = BTreeSet::from([BASICS]);
    for _ in 0..2 + random.below(5) {
        kinds.extend(&allowed[random.below(allowed.len())].kinds);
    }
    // Order is only seen through effects, and most stale values through loops.
    kinds.extend(["effects", "loops"].into_iter().filter(|_| random.percent(40)));
    allowed.into_iter().filter(|section| section.kinds.iter().all(|kind| kinds.contains(kind))).collect()
}

#[derive(Clone, Copy)]
struct Binding {
    variable: Variable,
    writable: bool,
}

/// What a hole may use, and how much room it has.
#[derive(Clone, Default)]
struct Scope {
    bindings: Vec<Binding>,
    depth: i32,
    blocks: u32,
}

impl Scope {
    fn borrow(&mut self, piece: &Piece) {
        match piece {
            Piece::Write(written) => self.bindings.retain(|binding| binding.variable != *written),
            Piece::Read(read) => {
                self.bindings.iter_mut().for_each(|binding| binding.writable &= binding.variable != *read);
            }
            _ => {}
        }
    }

    fn hide(&mut self, sorts: &[&str]) {
        self.bindings.retain(|binding| !sorts.contains(&binding.variable.sort));
    }
}

struct Generator {
    random: Random,
    sections: Vec<&'static Section>,
    size: usize,
    last_id: usize,
    nodes_left: usize,
}

impl Generator {
    fn program(&mut self) -> Node {
        let mut scope = Scope { depth: EXPRESSION_DEPTH, ..Scope::default() };
        let mut pieces = Vec::new();
        for _ in 0..if self.is_small() { 1 } else { 1 + self.random.below(2) } {
            self.nodes_left = self.size * 35 / FULL_SIZE;
            if let Some((item, bound)) = self.any_form("item", &scope) {
                scope.bindings.push(bound[0]);
                pieces.push(Piece::Child(item));
            }
        }
        self.nodes_left = self.size;
        let entry = self.any_form("entry", &scope).expect("the basics have an entry").0;
        if self.is_small()
            && !scope
                .bindings
                .iter()
                .any(|helper| entry.all_pieces().any(|piece| *piece == Piece::Read(helper.variable)))
        {
            pieces.clear();
        }
        pieces.push(Piece::Child(entry));
        self.node("program", pieces)
    }

    fn is_small(&self) -> bool {
        self.size < FULL_SIZE
    }

    fn next_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    fn node(&mut self, sort: &'static str, pieces: Vec<Piece>) -> Node {
        self.nodes_left = self.nodes_left.saturating_sub(1);
        Node { id: self.next_id(), sort, pieces, ..Node::default() }
    }

    /// Tries the forms of `sort` in a random order, until the scope has what one of them needs.
    fn any_form(&mut self, sort: &str, scope: &Scope) -> Option<(Node, Vec<Binding>)> {
        let is_spent = scope.depth <= 0 || self.nodes_left == 0;
        let wants_leaf = scope.depth < -2 || matches!(sort, "num" | "index") && (is_spent || self.random.percent(25));
        let may_nest = scope.blocks < BLOCK_DEPTH && self.nodes_left > 0;
        let is_cramped = self.is_small() && is_spent;
        let fits = |hole| match hole {
            // Conditions, options and iterators would otherwise grow to the full depth.
            "cond" | "option" | "pair" | "iter" | "ends" if is_cramped && hole == sort => false,
            "option" | "iter" if is_cramped && sort == "cond" => false,
            "literal" | "tag" => true,
            // The way out for a sort whose variables are all borrowed.
            "fixed" => sort == "num" || !wants_leaf,
            "block" | "sealed" => may_nest && !wants_leaf,
            _ => !wants_leaf,
        };
        let mut forms = Vec::new();
        for section in &self.sections {
            for form in section.forms.iter().filter(|form| form.sort == sort && form.holes().all(fits)) {
                let is_favoured =
                    self.is_small() && section.kinds != [BASICS] && form.holes().any(|hole| hole != "tag");
                forms.extend(std::iter::repeat_n(form, if is_favoured { 3 * form.weight } else { form.weight }));
            }
        }
        while !forms.is_empty() {
            let form = forms.swap_remove(self.random.below(forms.len()));
            let nodes_left = self.nodes_left;
            if let Some(made) = self.expand(form, scope.clone()) {
                return Some(made);
            }
            self.nodes_left = nodes_left;
        }
        None
    }

    /// Returns the node, and the variables that it bound and that none of its holes took.
    fn expand(&mut self, form: &Form, mut scope: Scope) -> Option<(Node, Vec<Binding>)> {
        let (mut pieces, mut bound, mut named) = (Vec::new(), Vec::new(), Vec::new());
        for token in &form.tokens {
            let piece = match *token {
                Token::Text(text) => Piece::Text(text.into()),
                Token::Again(position) => Piece::Read(named[position]),
                Token::Bind { sort, writable, name } => {
                    let variable = Variable { id: self.next_id(), sort, name };
                    bound.push(Binding { variable, writable });
                    named.push(variable);
                    Piece::Declare(variable)
                }
                Token::Pick { sort, write } => {
                    let variable = self.pick(sort, write, &scope)?;
                    named.push(variable);
                    if write { Piece::Write(variable) } else { Piece::Read(variable) }
                }
                Token::Hole { sort, marks } => {
                    let mut given = bound.split_off(bound.len() - marks.matches('+').count());
                    if marks.contains('*') {
                        // An item's own name comes first, and a call of it might never end.
                        given.extend(&bound[usize::from(form.sort == "item")..]);
                    }
                    let child = self.fill(sort, marks.contains('~'), &given, scope.clone())?;
                    if marks.contains('^') || matches!(sort, "place" | "slice" | "iter" | "ends") {
                        child.all_pieces().for_each(|piece| scope.borrow(piece));
                    }
                    Piece::Child(child)
                }
            };
            scope.borrow(&piece);
            pieces.push(piece);
        }
        Some((Node { loose: form.loose, needs: form.needs, ..self.node(form.sort, pieces) }, bound))
    }

    /// Prefers recent variables, so that a closure tends to use its parameter.
    fn pick(&mut self, sort: &str, write: bool, scope: &Scope) -> Option<Variable> {
        let usable = |binding: &&Binding| binding.variable.sort == sort && (binding.writable || !write);
        let usable: Vec<_> = scope.bindings.iter().filter(usable).collect();
        let count = usable.len();
        (count > 0).then(|| usable[self.random.below(count).max(self.random.below(count))].variable)
    }

    fn fill(&mut self, sort: &'static str, read_only: bool, given: &[Binding], mut scope: Scope) -> Option<Node> {
        scope.bindings.iter_mut().for_each(|binding| binding.writable &= !read_only);
        match sort {
            "block" | "opening" => {}
            "sealed" => scope.hide(&["exit", "loop", "label"]),
            // An expression may be the body of a closure.
            _ => scope.hide(&["exit", "loop", "label", "sum"]),
        }
        scope.bindings.extend(given);
        scope.depth -= 1;
        let text = match sort {
            "literal" => format!("{}.{}5_f64", self.random.below(2), self.random.below(10)),
            "tag" => self.next_id().to_string(),
            "opening" if self.is_small() => return Some(self.block(2, 6, given, scope)),
            "opening" => return Some(self.block(4, 6, given, scope)),
            "block" | "sealed" => return Some(self.block(0, 1, given, scope)),
            // An assignment evaluates its target last, so the target's borrow does not restrict the right side.
            "target" => return self.fill("place", false, &[], scope),
            _ => return Some(self.any_form(sort, &scope)?.0),
        };
        Some(self.node(sort, vec![Piece::Text(text)]))
    }

    /// Ends by adding each of its variables to the running sum, so that a wrong slope anywhere reaches the result.
    fn block(&mut self, declarations: usize, statements: usize, given: &[Binding], mut scope: Scope) -> Node {
        scope.blocks += 1;
        scope.depth = EXPRESSION_DEPTH;
        let (mut pieces, mut own) = (Vec::new(), given.to_vec());
        for position in 0..declarations + statements + self.random.below(3) {
            if self.nodes_left == 0 && position > declarations {
                break;
            }
            if self.is_small() && declarations > 0 && position == declarations {
                self.nodes_left = self.size;
            }
            let is_opening = position < declarations;
            let sort = if is_opening || self.random.percent(20) { "let" } else { "statement" };
            // Small initial values leave room for the statements.
            let depth = if is_opening { 2 - i32::from(self.is_small()) } else { scope.depth };
            let room = Scope { depth, ..scope.clone() };
            if let Some((statement, bound)) = self.any_form(sort, &room) {
                scope.bindings.extend(&bound);
                own.extend(bound);
                pieces.push(Piece::Child(Node { sort: "statement", ..statement }));
            }
        }
        for variable in own.iter().map(|binding| binding.variable).filter(|variable| variable.sort != "sum") {
            pieces.extend(self.absorb(variable, &scope).map(Piece::Child));
        }
        self.node("block", pieces)
    }

    fn absorb(&mut self, variable: Variable, scope: &Scope) -> Option<Node> {
        let mut forms = self.sections.iter().flat_map(|section| &section.forms);
        let picks_it = |token: &Token| matches!(token, Token::Pick { sort, .. } if *sort == variable.sort);
        let form = forms.find(|form| form.sort == "absorb" && form.tokens.iter().any(picks_it))?;
        let mut scope = Scope { depth: 1, ..scope.clone() };
        scope.bindings.retain(|other| other.variable.sort != variable.sort || other.variable == variable);
        Some(Node { sort: "statement", ..self.expand(form, scope)?.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::print::Style::Subject;

    #[test]
    fn a_seed_always_gives_the_same_program_and_no_other_seed_does() {
        let programs =
            || (0..50).map(|seed| Subject.whole(&generate(seed, FULL_SIZE, &[])).concat()).collect::<Vec<_>>();
        assert_eq!(programs(), programs());
        assert_eq!(BTreeSet::from_iter(programs()).len(), 50);
    }

    #[test]
    fn a_kind_can_be_left_out() {
        let uses_vec = |without: &[String]| {
            (0..200).any(|seed| Subject.whole(&generate(seed, FULL_SIZE, without)).concat().contains("vec"))
        };
        assert!(uses_vec(&[]));
        assert!(!uses_vec(&["vecs".into()]));
    }

    #[test]
    fn every_form_is_used() {
        let outline = |node: &Node| -> String {
            node.pieces.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "_" }).collect()
        };
        let outline_of_form = |form: &Form| -> String {
            form.tokens.iter().map(|token| if let Token::Text(text) = token { text } else { "_" }).collect()
        };
        for size in [FULL_SIZE, 10] {
            let mut unused: BTreeSet<_> =
                SECTIONS.iter().flat_map(|section| &section.forms).map(outline_of_form).collect();
            let all_used = (0..10_000).any(|seed| {
                generate(seed, size, &[]).nodes().into_iter().for_each(|node| _ = unused.remove(&outline(node)));
                unused.is_empty()
            });
            assert!(all_used, "{unused:?}");
        }
    }
}
