//! The jet by which an inner derivative carries what the outer one needs.

use crate::runtime::flag::{Flag, No};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::{Forward, Mode, Reverse};
use crate::runtime::scalar::{Jet, Lanes, Num, Rule};
use crate::runtime::shadow::Real;
use alloc::vec::Vec;

/// The modes of a derivative inside one of the mode `M`.
pub type InnerForward<M> = Forward<Lanes<1, Outer<M>>>;
pub type InnerReverse<M> = Reverse<Outer<M>>;
pub type InnerSecond<M> = Reverse<Lanes<1, Outer<M>>>;

/// The tangents of the mode `M`. If that is a reverse one, also where the float is in a [`Graph`].
#[derive(Clone, Copy)]
pub struct Outer<M: Mode> {
    pub jet: M::Jet,
    node: Option<Position<M>>,
}

type Position<M> = <<M as Mode>::Reverses as Flag>::If<(Ptr<Graph<M>>, usize)>;

/// A derivative has a reverse sweep of its own, so the outer one cannot be compiled. Each operation is noted instead.
pub struct Graph<M: Mode> {
    /// For each node, where its edges end.
    ends: Vec<usize>,
    /// The nodes of the arguments, and the partial by each.
    edges: Vec<(usize, Num<M::Jet>)>,
    /// The nodes that stand for a cell of the outer mode.
    inputs: Vec<(usize, Ptr<Real<M>>)>,
    outputs: Vec<(usize, Ptr<Real<M>>)>,
}

impl<M: Mode> Default for Graph<M> {
    fn default() -> Self {
        Graph { ends: Vec::new(), edges: Vec::new(), inputs: Vec::new(), outputs: Vec::new() }
    }
}

impl<M: Mode> Graph<M> {
    fn node(&mut self, edges: impl IntoIterator<Item = (usize, Num<M::Jet>)>) -> usize {
        self.edges.extend(edges);
        self.ends.push(self.edges.len());
        self.ends.len() - 1
    }

    /// Moves the adjoints of the outputs' cells to those of the inputs.
    pub fn pull(self) {
        let mut adjoints = vec![Num::<M::Jet>::ZERO; self.ends.len()];
        for &(node, cell) in &self.outputs {
            adjoints[node] = adjoints[node] + cell.get().map_or(Num::ZERO, Real::seed);
        }
        for node in (0..self.ends.len()).rev() {
            let (start, adjoint) = (node.checked_sub(1).map_or(0, |before| self.ends[before]), adjoints[node]);
            // What was discarded contributes nothing, even where its partial is infinite.
            for &(argument, partial) in self.edges[start..self.ends[node]].iter().filter(|_| !adjoint.is_zero()) {
                if !partial.is_zero() {
                    adjoints[argument] = adjoints[argument] + adjoint * partial;
                }
            }
        }
        for (node, cell) in self.inputs {
            crate::runtime::shadow::accumulate(cell, Real::from_adjoint(adjoints[node]));
        }
    }
}

impl<M: Mode> Outer<M> {
    fn position(self) -> Option<(Ptr<Graph<M>>, usize)> {
        self.node.and_then(M::Reverses::unwrap)
    }

    fn at(jet: M::Jet, position: Option<(Ptr<Graph<M>>, usize)>) -> Self {
        Outer { jet, node: position.map(|position| M::Reverses::wrap(|| position)) }
    }

    /// The jet of the float whose shadow in the outer mode is `cell`.
    pub fn input(graph: Ptr<Graph<M>>, cell: Ptr<Real<M>>) -> Self {
        let Some(real) = cell.get() else { return Self::ZERO };
        let node = graph.update(|graph| {
            let node = graph.node([]);
            graph.inputs.push((node, cell));
            node
        });
        Self::at(real.jet, node.map(|node| (graph, node)))
    }

    /// Makes `cell` the shadow in the outer mode of the float that has this jet.
    pub fn output(self, cell: Ptr<Real<M>>) {
        cell.update(|real| real.jet = self.jet);
        if let Some((graph, node)) = self.position() {
            graph.update(|graph| graph.outputs.push((node, cell)));
        }
    }

    /// A float that is made from `arguments`.
    fn of<const N: usize>(jet: M::Jet, arguments: [Option<Self>; N], partial: impl Fn(usize) -> Num<M::Jet>) -> Self {
        let positions = arguments.map(|argument| argument.and_then(Self::position));
        let Some(&(graph, _)) = positions.iter().flatten().next() else { return Self::at(jet, None) };
        let edges: [_; N] = core::array::from_fn(|side| positions[side].map(|(_, node)| (node, partial(side))));
        Self::at(jet, graph.update(|nodes| (graph, nodes.node(edges.into_iter().flatten()))))
    }
}

impl<M: Mode> Jet for Outer<M> {
    // A rule is written for lanes, which a graph is not.
    const ORDER: usize = M::Jet::ORDER + if M::REVERSE { 2 } else { 0 };
    const WIDTH: usize = M::Jet::WIDTH;
    const ZERO: Self = Outer { jet: Jet::ZERO, node: None };
    type IsEmpty = No;

    #[inline]
    fn chain<R: Rule>(arguments: [Num<Self>; 3], varying: u8, result: f64) -> Self {
        let [a, b, c] = arguments.map(|it| Num { value: it.value, jet: it.jet.jet });
        let jet = M::Jet::chain::<R>([a, b, c], varying, result);
        let counts = |side: usize| varying >> side & 1 == 1 && !R::discards(side, [a.value, b.value, c.value, result]);
        let at = [a, b, c, Num { value: result, jet }];
        let arguments = [0, 1, 2].map(|side| (M::REVERSE && counts(side)).then_some(arguments[side].jet));
        Self::of(jet, arguments, |side| R::term(side, Num::constant(1.0), at))
    }

    #[inline]
    fn plus(self, other: Self) -> Self {
        let jet = self.jet.plus(other.jet);
        match (self.position(), other.position()) {
            (None, only) | (only, None) => Self::at(jet, only),
            _ => Self::of(jet, [Some(self), Some(other)], |_| Num::constant(1.0)),
        }
    }

    #[inline]
    fn lane(&mut self, index: usize) -> &mut f64 {
        self.jet.lane(index)
    }

    #[inline]
    fn is_zero(self) -> bool {
        self.jet.is_zero() && self.position().is_none()
    }
}
