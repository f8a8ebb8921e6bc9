//! Iterators, which exist only while lowering: a chain is fused into the loop that consumes it.

use super::access::Surplus;
use super::operand::{Operand, Value};
use crate::ir::{Atom, Ty, VarId};
use proc_macro2::TokenStream;
use std::rc::Rc;

pub(super) type Bindings = Vec<(&'static str, Value)>;

pub(super) enum Iter {
    /// The items of `source` at `0..count`.
    Indexed {
        source: Source,
        count: Atom,
    },
    /// The same, from the position in a variable on.
    Cursor {
        source: Source,
        count: Atom,
        position: VarId,
    },
    /// A plain iterator, in a variable.
    Plain(VarId),
    /// Items that `code` gives, until it breaks.
    Generated {
        code: TokenStream,
        bindings: Bindings,
        item: Ty,
        /// Whether it may never break.
        endless: bool,
    },
    /// The items in a `Vec`, last first, so that the next one can be looked at.
    Stacked(Value),
    /// Each item becomes the value of `code`, which may also `continue` or `break`.
    Adapted {
        inner: Rc<Iter>,
        code: TokenStream,
        bindings: Bindings,
        shape: Shape,
    },
    Zip(Rc<Iter>, Rc<Iter>, Surplus),
    Chain(Rc<Iter>, Rc<Iter>),
    /// The items of each item.
    Flat(Rc<Iter>),
    /// Stops before the next item once the variable is zero.
    Take(Rc<Iter>, VarId),
}

/// How an adaptor's items relate to those that it is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    OneEach,
    AtMostOneEach,
    /// Depends on the items before.
    Ordered,
}

/// Items that can be had by position.
#[derive(Clone)]
pub(super) enum Source {
    Range(Atom),
    /// References to the elements, with whether they are mutable, or else copies.
    Elements(Operand, Option<bool>),
    /// Elements moved out of a real iterator, so only in order.
    Moved(Operand, VarId),
    /// Slices that start `stride` apart. With `end`, the last may be short.
    Slices {
        base: Operand,
        stride: Atom,
        size: Atom,
        end: Option<Atom>,
        mutable: bool,
    },
    Zip(Box<Source>, Box<Source>),
    Enumerate(Box<Source>),
    /// The item at `start + stride * k`.
    Strided {
        inner: Box<Source>,
        start: Atom,
        stride: Atom,
    },
    Reversed(Box<Source>, Atom),
    /// The first `count` items. To reach the last from the back, std makes and drops the rest of each of the
    /// `longer` sources, which come with their lengths.
    Shortened {
        inner: Box<Source>,
        count: Atom,
        longer: Vec<(Source, Atom)>,
    },
    /// The item at `k` modulo a length.
    Cycled(Box<Source>, Atom),
    Adapted(Box<Source>, TokenStream, Bindings),
}

impl Source {
    /// Whether items can be skipped, or taken out of order, without anyone noticing.
    pub(super) fn is_free(&self, allow_closures: bool) -> bool {
        match self {
            Source::Range(_) | Source::Elements(..) | Source::Slices { .. } => true,
            Source::Moved(..) => false,
            Source::Zip(a, b) => a.is_free(allow_closures) && b.is_free(allow_closures),
            Source::Adapted(inner, _, bindings) => {
                (bindings.is_empty() || allow_closures) && inner.is_free(allow_closures)
            }
            Source::Enumerate(inner)
            | Source::Strided { inner, .. }
            | Source::Shortened { inner, .. }
            | Source::Reversed(inner, _)
            | Source::Cycled(inner, _) => inner.is_free(allow_closures),
        }
    }

    /// This source and all that it is made of.
    pub(super) fn parts(&self) -> Vec<&Source> {
        let inner = match self {
            Source::Zip(a, b) => [a.parts(), b.parts()].concat(),
            Source::Adapted(inner, ..)
            | Source::Enumerate(inner)
            | Source::Strided { inner, .. }
            | Source::Shortened { inner, .. }
            | Source::Reversed(inner, _)
            | Source::Cycled(inner, _) => inner.parts(),
            _ => Vec::new(),
        };
        [vec![self], inner].concat()
    }

    pub(super) fn real_iterators_mut(&mut self) -> Vec<&mut VarId> {
        match self {
            Source::Moved(_, iterator) => vec![iterator],
            Source::Zip(a, b) => a.real_iterators_mut().into_iter().chain(b.real_iterators_mut()).collect(),
            Source::Adapted(inner, ..)
            | Source::Enumerate(inner)
            | Source::Reversed(inner, _)
            | Source::Shortened { inner, .. } => inner.real_iterators_mut(),
            _ => Vec::new(),
        }
    }

    /// The closures and other values that its adaptors hold.
    pub(super) fn values(&self) -> Vec<&Value> {
        let bindings = self.parts().into_iter().flat_map(|part| match part {
            Source::Adapted(.., bindings) => &bindings[..],
            _ => &[],
        });
        bindings.map(|(_, value)| value).collect()
    }

    pub(super) fn has_closures(&self) -> bool {
        !self.values().is_empty()
    }
}

impl Iter {
    pub(super) fn counting(count: Atom) -> Rc<Iter> {
        indexed(Source::Range(Atom::int(0)), count)
    }

    /// The closures and other values that its adaptors hold.
    pub(super) fn values(&self) -> Vec<&Value> {
        match self {
            Iter::Indexed { source, .. } | Iter::Cursor { source, .. } => source.values(),
            Iter::Plain(_) | Iter::Stacked(_) => Vec::new(),
            Iter::Generated { bindings, .. } => bindings.iter().map(|(_, value)| value).collect(),
            Iter::Adapted { inner, bindings, .. } => {
                inner.values().into_iter().chain(bindings.iter().map(|(_, value)| value)).collect()
            }
            Iter::Zip(a, b, _) | Iter::Chain(a, b) => [a.values(), b.values()].concat(),
            Iter::Flat(inner) | Iter::Take(inner, _) => inner.values(),
        }
    }
}

pub(super) fn indexed(source: Source, count: Atom) -> Rc<Iter> {
    Rc::new(Iter::Indexed { source, count })
}
