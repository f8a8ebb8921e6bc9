//! Cuts a failing program down for as long as it fails in the same way.

use std::collections::{BTreeMap, BTreeSet};

use crate::tree::{Node, Piece};

/// Shrinks `program` until no single edit keeps the fault.
///
/// `has_fault` is given up to `batch` programs at a time, since a build is slow, and says which of them still fail.
pub fn shrink<E>(
    mut program: Node,
    batch: usize,
    mut has_fault: impl FnMut(&[Node]) -> Result<Vec<bool>, E>,
) -> Result<Node, E> {
    // For each edit that lost the fault, how large the program was then.
    let mut failed: BTreeMap<Edit, usize> = BTreeMap::new();
    loop {
        let size = program.size();
        let untried = edits(&program).into_iter().filter(|edit| failed.get(edit) != Some(&size));
        let mut candidates: Vec<_> = untried.filter_map(|edit| Some((edit, edit.apply(&program)?))).collect();
        // An edit that failed before will most likely fail again, so it waits until nothing else is left.
        if candidates.iter().any(|(edit, _)| !failed.contains_key(edit)) {
            candidates.retain(|(edit, _)| !failed.contains_key(edit));
        }
        candidates.sort_by_cached_key(|(_, smaller)| smaller.size());
        candidates.truncate(batch);
        if candidates.is_empty() {
            return Ok(program);
        }

        let (edits, programs): (Vec<_>, Vec<_>) = candidates.into_iter().unzip();
        // Each step adds one more of the edits that worked alone.
        let mut steps: Vec<Node> = Vec::new();
        for (edit, kept_fault) in edits.into_iter().zip(has_fault(&programs)?) {
            if kept_fault {
                steps.extend(edit.apply(steps.last().unwrap_or(&program)));
            } else {
                failed.insert(edit, size);
            }
        }
        if !steps.is_empty() {
            let combined = if steps.len() > 1 { has_fault(&steps[1..])? } else { Vec::new() };
            program = steps.swap_remove(combined.iter().rposition(|&kept| kept).map_or(0, |last| last + 1));
        }
    }
}

/// A change to the node with an id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edit(usize, Change);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Delete,
    /// Put the descendant with this id in its place.
    Hoist(usize),
    /// Replace a statement by one that adds the float with this id to the function's running sum.
    Absorb(usize),
    Replace(&'static str),
}

/// The simplest source of a sort, if there is one that needs no variable.
fn simplest(sort: &str) -> Option<&'static str> {
    Some(match sort {
        "num" | "fixed" => "0.5_f64",
        "index" => "1",
        "cond" => "true",
        "option" => "None::<f64>",
        "vec" => "vec![0.5_f64; 3]",
        "iter" | "ends" => "[0.5_f64].into_iter()",
        _ => return None,
    })
}

fn edits(program: &Node) -> Vec<Edit> {
    let mut edits = Vec::new();
    for item in program.children() {
        for node in item.nodes() {
            let mut changes = Vec::from_iter(simplest(node.sort).map(Change::Replace));
            match node.sort {
                "item" => changes.push(Change::Delete),
                "statement" => {
                    changes.extend(replacements(node, "num").into_iter().map(Change::Absorb).chain([Change::Delete]))
                }
                "cond" => changes.push(Change::Replace("false")),
                "num" if item.sort == "entry" => changes.push(Change::Replace("x[0]")),
                _ => {}
            }
            changes.extend(replacements(node, node.sort).into_iter().map(Change::Hoist));
            edits.extend(changes.into_iter().map(|change| Edit(node.id, change)));
        }
    }
    edits
}

/// The nearest nodes below `node` that can stand where `sort` is wanted.
fn replacements(node: &Node, sort: &str) -> Vec<usize> {
    let fits = |child: &Node| child.sort == sort || (sort, child.sort) == ("statement", "block");
    node.children().flat_map(|child| if fits(child) { vec![child.id] } else { replacements(child, sort) }).collect()
}

impl Edit {
    /// The edited program, less whatever used the variables that it lost, if that is smaller.
    fn apply(self, program: &Node) -> Option<Node> {
        let Self(id, change) = self;
        let mut edited = rewrite(program, &|node| match change {
            _ if node.id != id => Some(node),
            Change::Delete => None,
            Change::Replace(text) => Some(leaf(&node, text)),
            Change::Hoist(below) => find(&node, below).cloned(),
            Change::Absorb(below) => {
                let item = program.children().find(|item| find(item, id).is_some())?;
                let sum = item.all_pieces().filter_map(Piece::declared).find(|variable| variable.sort == "sum")?;
                let float = Piece::Child(find(&node, below)?.clone());
                let pieces = vec![Piece::Write(sum), Piece::Text(" += ".into()), float, Piece::Text(";".into())];
                Some(Node { id, sort: node.sort, pieces, ..Node::default() })
            }
        })?;
        loop {
            let declared: BTreeSet<_> = edited.all_pieces().filter_map(Piece::declared).map(|bound| bound.id).collect();
            let dangles =
                |piece: &Piece| matches!(piece, Piece::Read(used) | Piece::Write(used) if !declared.contains(&used.id));
            if !edited.all_pieces().any(dangles) {
                return (edited.size() < program.size()).then_some(edited);
            }
            edited = rewrite(&edited, &|node| (!node.pieces.iter().any(dangles)).then_some(node))?;
        }
    }
}

fn find(node: &Node, id: usize) -> Option<&Node> {
    node.nodes().into_iter().find(|node| node.id == id)
}

fn leaf(node: &Node, text: &str) -> Node {
    Node { id: node.id, sort: node.sort, pieces: vec![Piece::Text(text.into())], ..Node::default() }
}

/// Maps each node, children first. One that is dropped leaves its list, or becomes a leaf, or takes its parent along.
fn rewrite(node: &Node, map: &impl Fn(Node) -> Option<Node>) -> Option<Node> {
    let mut pieces = Vec::new();
    for piece in &node.pieces {
        let Piece::Child(child) = piece else {
            pieces.push(piece.clone());
            continue;
        };
        match rewrite(child, map) {
            Some(block) if node.is_list() && block.is_list() => pieces.extend(block.pieces),
            Some(child) => pieces.push(Piece::Child(child)),
            None if node.is_list() => {}
            None => pieces.push(Piece::Child(leaf(child, simplest(child.sort)?))),
        }
    }
    map(Node { pieces, ..*node })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::{FULL_SIZE, generate};
    use crate::print::Style::Subject;

    #[test]
    fn keeps_the_fault_and_little_else() {
        let has_fault = |program: &Node| Subject.whole(program).last().is_some_and(|entry| entry.contains(".tanh()"));
        for program in (0..).map(|seed| generate(seed, FULL_SIZE, &[])).filter(has_fault).take(3) {
            let judge = |programs: &[Node]| {
                assert!(programs.len() <= 20);
                Ok::<_, ()>(programs.iter().map(has_fault).collect())
            };
            let small = shrink(program.clone(), 20, judge).unwrap();
            assert!(has_fault(&small));
            assert!(small.size() < 150 && program.size() > 500, "{}", Subject.whole(&small).concat());
        }
    }

    #[test]
    fn leaves_a_program_whose_every_part_matters() {
        let program = generate(1, FULL_SIZE, &[]);
        assert_eq!(shrink(program.clone(), 500, |programs| Ok::<_, ()>(vec![false; programs.len()])), Ok(program));
    }
}
