//! A program as a tree of source text, in which only what the shrinker needs is structured.

/// A variable, or anything else that has a scope: a function, a label, or the right to `break` or `return`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    /// Unique in its program.
    pub id: usize,
    /// Its type, in the grammar's words.
    pub sort: &'static str,
    /// The name that it must have, such as `self`. Otherwise it is named after its sort.
    pub name: Option<&'static str>,
}

/// A part of a [`Node`].
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// Source text.
    Text(String),
    /// Where a variable is bound.
    Declare(Variable),
    /// A use that needs no more than `&`.
    Read(Variable),
    /// A use that needs `&mut`.
    Write(Variable),
    /// A subtree.
    Child(Node),
}

impl Piece {
    /// The variable that it binds.
    pub fn declared(&self) -> Option<Variable> {
        if let Self::Declare(variable) = self { Some(*variable) } else { None }
    }
}

/// A program, an item, a block, a statement or an expression.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// Unique in its program, and kept while the program shrinks.
    pub id: usize,
    /// What it is, in the grammar's words. Nodes of one sort can replace each other.
    pub sort: &'static str,
    /// Whether it needs parentheses as an operand.
    pub loose: bool,
    /// The fixed items that it needs but does not name, separated by spaces.
    pub needs: &'static str,
    /// Its source, in order.
    pub pieces: Vec<Piece>,
}

impl Node {
    /// Whether it is a list, which stays valid without any of its children.
    pub fn is_list(&self) -> bool {
        matches!(self.sort, "program" | "block")
    }

    /// The subtrees directly below it.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.pieces.iter().filter_map(|piece| if let Piece::Child(child) = piece { Some(child) } else { None })
    }

    /// Itself and every node below it, parents first.
    pub fn nodes(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children().flat_map(Node::nodes)).collect()
    }

    /// Its pieces and those of every node below it.
    pub fn all_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.nodes().into_iter().flat_map(|node| &node.pieces)
    }

    /// What the shrinker lowers: about the length of its source.
    pub fn size(&self) -> usize {
        self.all_pieces().map(|piece| if let Piece::Text(text) = piece { text.len() } else { 4 }).sum()
    }
}
