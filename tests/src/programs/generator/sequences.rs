//! Arrays and vectors: making them, slicing them and editing them in place.

use super::scope::{Place, Storage, Type};
use super::{Generator, Statement};

pub const KINDS: &[Statement] = &[
    Generator::let_array,
    Generator::let_vec,
    Generator::let_copy,
    Generator::let_pushed,
    Generator::push_and_pop,
    Generator::rearrange,
    Generator::copy_from_slice,
];

impl Generator {
    /// `len` elements of `sequence`, as a place to put `&` or `&mut` before.
    pub(super) fn part(&mut self, sequence: &Place, len: usize) -> String {
        let (text, spare) = (&sequence.text, sequence.len() - len);
        match self.rng.below(4) {
            0 => format!("{text}[..{len}]"),
            1 => format!("{text}[{spare}..]"),
            2 => format!("{text}[{}..][..{len}]", self.index(spare + 1)),
            _ => {
                let start = self.rng.between(0, spare);
                format!("{text}[{start}..{}]", start + len)
            }
        }
    }

    /// An argument for a `&[f64]` of length `len`.
    pub(super) fn slice_argument(&mut self, len: usize) -> String {
        match self.sequence(len) {
            Some(whole) if whole.ty == Type::Sequence(Storage::Slice, len) => whole.text,
            Some(whole) if whole.len() == len => format!("&{}", whole.text),
            Some(longer) => format!("&{}", self.part(&longer, len)),
            None => format!("&[{}]", self.elements(len)),
        }
    }

    pub(super) fn elements(&mut self, len: usize) -> String {
        self.list(len, |g| {
            let depth = g.rng.below(2);
            g.bounded(depth).to_string()
        })
    }

    pub(super) fn let_array(&mut self) -> Option<()> {
        self.let_sequence(Storage::Array, "")
    }

    pub(super) fn let_vec(&mut self) -> Option<()> {
        self.let_sequence(Storage::Vec, "vec!")
    }

    fn let_sequence(&mut self, storage: Storage, prefix: &str) -> Option<()> {
        let len = self.rng.between(2, 4);
        let contents = match self.rng.below(5) {
            0 => format!("0.0_f64; {len}"),
            1 => format!("{}; {len}", self.value()),
            _ => self.elements(len),
        };
        self.bind("a", Type::Sequence(storage, len), format!("{prefix}[{contents}]"));
        Some(())
    }

    fn let_copy(&mut self) -> Option<()> {
        let source = self.sequence(1)?;
        let (ty, method) = match source.ty {
            Type::Sequence(Storage::Array, _) => (source.ty, ""),
            Type::Sequence(Storage::Vec, _) => (source.ty, ".clone()"),
            _ => (Type::Sequence(Storage::Vec, source.len()), ".to_vec()"),
        };
        self.bind("a", ty, format!("{}{method}", source.text));
        Some(())
    }

    /// A recurrence, in which each element is made from the one before.
    fn let_pushed(&mut self) -> Option<()> {
        let (name, i, len, first) = (self.fresh("a"), self.fresh("i"), self.rng.between(2, 4), self.leaf());
        let next = self.value_of(&format!("{name}[{i} - 1]"));
        self.line(format!("let mut {name} = vec![{first}];"));
        self.line(format!("for {i} in 1..{len}_usize {{ {name}.push({next}); }}"));
        self.scope.declare(name, Type::Sequence(Storage::Vec, len), true);
        Some(())
    }

    /// Leaves the length as it was.
    fn push_and_pop(&mut self) -> Option<()> {
        let vec = self.find(|place| matches!(place.ty, Type::Sequence(Storage::Vec, _)) && place.writable)?;
        let (text, value, index) = (&vec.text, self.value(), self.index(vec.len()));
        let (grow, shrink) = match self.rng.below(3) {
            0 => (format!("push({value})"), format!("remove({index})")),
            1 => (format!("push({value})"), format!("swap_remove({index})")),
            _ => (format!("insert({index}, {value})"), "pop().unwrap()".to_owned()),
        };
        self.line(format!("{text}.{grow};"));
        self.bind("v", Type::Float, format!("{text}.{shrink}"));
        Some(())
    }

    fn rearrange(&mut self) -> Option<()> {
        let sequence = self.writable_sequence(2)?;
        let (text, len) = (&sequence.text, sequence.len());
        let call = self.without(text, |g| match g.rng.below(6) {
            0 => ".reverse()".to_owned(),
            1 => ".rotate_left(1)".to_owned(),
            2 => format!("[1..].fill({})", g.value()),
            3 => format!(".copy_within(..{}, 1)", len - 1),
            _ => format!(".swap({}, {})", g.index(len), g.index(len)),
        });
        self.line(format!("{text}{call};"));
        Some(())
    }

    fn copy_from_slice(&mut self) -> Option<()> {
        let target = self.writable_sequence(1)?;
        let len = self.rng.between(1, target.len());
        let (part, source) = self.without(&target.text, |g| (g.part(&target, len), g.slice_argument(len)));
        self.line(format!("{part}.copy_from_slice({source});"));
        Some(())
    }
}
