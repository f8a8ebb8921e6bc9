//! A reduction that is applied to each lane of an array.

use super::reductions::Gradient;
use super::{Block, Formula, Reads, Shape, add};
use crate::runtime::scalar::{Jet, Num};

/// Reduces each lane of the first operand, which has `len` floats that are `stride` apart. The last operand, if it is
/// another, is the same for all.
#[derive(Clone, Copy)]
pub struct Along<G> {
    pub reduction: G,
    pub len: usize,
    pub stride: usize,
}

impl<G> Along<G> {
    fn indices(&self, lane: usize) -> impl Iterator<Item = usize> {
        let start = lane / self.stride * self.stride * self.len + lane % self.stride;
        (start..).step_by(self.stride).take(self.len)
    }

    /// Shows `visit` the operands of one lane.
    fn with<J: Jet>(&self, operands: &[Block<J>], lane: usize, visit: impl FnOnce(&[Block<J>])) {
        let floats: Vec<_> = self.indices(lane).map(|index| operands[0].get(index)).collect();
        visit(&[Block::new(&floats, [self.len, 1]), operands[operands.len() - 1]][..operands.len().min(2)]);
    }
}

impl<G: Gradient> Formula for Along<G> {
    fn reads(&self) -> Reads {
        Reads::All
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        for (lane, float) in result.chunks_mut(1).enumerate() {
            self.with(operands, lane, |operands| self.reduction.push(operands, [1, 1], float));
        }
    }

    fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let mut terms = vec![Num::ZERO; if side == 0 { self.len } else { 1 }];
        for (lane, (seed, float)) in seeds.chunks(1).zip(result.floats.chunks(1)).enumerate() {
            terms.fill(Num::ZERO);
            self.with(all, lane, |all| {
                self.reduction.pull(side.min(1), all, Block::new(float, [1, 1]), seed, &mut terms)
            });
            let indices = self.indices(lane).map(|index| if side == 0 { index } else { 0 });
            indices.zip(&terms).for_each(|(index, &term)| add(&mut slopes[index], term));
        }
    }
}
