//! The formulas of the products that only nalgebra has.

use super::prelude::*;
use super::work::Work;
use crate::rules::foreign::formulas::{Block, Reads, add, add_jet, seeded};
use crate::runtime::scalar::Jet;
use crate::runtime::scalar::rules::times;

/// `factor · a · b + kept · old`, from the operands `old`, `factor`, `a`, `b` and `kept`. Where `kept` is zero, the old
/// contents are ignored, and may be NaN.
#[derive(Clone, Copy)]
pub struct Accumulated {
    /// Whether `b` is transposed.
    pub is_outer: bool,
}

impl Accumulated {
    fn oriented<J: Jet>(self, b: Work<J>) -> Work<J> {
        if self.is_outer { b.transposed() } else { b }
    }

    fn factors<J: Jet>(self, operands: &[Block<J>]) -> (Work<J>, Work<J>) {
        (Work::copy_of(operands[2]), self.oriented(Work::copy_of(operands[3])))
    }
}

impl Formula for Accumulated {
    fn reads(&self) -> Reads {
        Reads::Operands
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let ((a, b), [factor, kept]) = (self.factors(operands), [1, 4].map(|side| operands[side].get(0)));
        for ((float, term), &old) in result.iter_mut().zip((a * &b).floats).zip(operands[0].floats) {
            add_jet(float, factor * term + times(kept, old));
        }
    }

    fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let ((a, b), seed) = (self.factors(all), Work::copy_of(Block::new(seeds, result.shape)));
        let dot = |other: &[Num<J>]| {
            seeds.iter().zip(other).fold(Num::ZERO, |sum, (&seed, &it)| sum + seeded(seed, seed * it))
        };
        let (found, factor) = match side {
            0 => (seed, all[4].get(0)),
            1 => return slopes[0] = dot(&(a * &b).floats),
            2 => (seed * &b.transposed(), all[1].get(0)),
            3 => (self.oriented(a.transposed() * &seed), all[1].get(0)),
            _ => return slopes[0] = dot(all[0].floats),
        };
        slopes.iter_mut().zip(found.floats).for_each(|(slope, term)| *slope = seeded(term, term * factor));
    }
}

#[derive(Clone, Copy)]
pub struct Kronecker;

/// The index of each float of the result, and those of its two factors.
fn pairs<J>(operands: &[Block<J>]) -> impl Iterator<Item = (usize, [usize; 2])> {
    let ([a_rows, a_columns], [rows, columns]) = (operands[0].shape, operands[1].shape);
    (0..a_rows * a_columns * rows * columns).map(move |index| {
        let (row, column) = (index % (a_rows * rows), index / (a_rows * rows));
        (index, [row / rows + column / columns * a_rows, row % rows + column % columns * rows])
    })
}

impl Formula for Kronecker {
    fn reads(&self) -> Reads {
        Reads::Others
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        pairs(operands)
            .for_each(|(index, [a, b])| add_jet(&mut result[index], operands[0].get(a) * operands[1].get(b)));
    }

    fn pull<J: Jet>(&self, side: usize, operands: &[Block<J>], _: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        for (index, at) in pairs(operands) {
            add(&mut slopes[at[side]], seeded(seeds[index], seeds[index] * operands[1 - side].get(at[1 - side])));
        }
    }
}
