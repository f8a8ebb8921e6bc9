//! A scalar rule, applied to each element. An operand is repeated along an axis of length one.

use super::{Block, Formula, Reads, Shape, add, add_jet, k, seeded};
use crate::runtime::scalar::{Jet, Num, Rule, rules};
use core::marker::PhantomData;

/// An argument of a rule that is no operand, but the constant.
const NONE: usize = usize::MAX;

/// `A`, `B` and `C` say which operand each argument of the rule is, and `READS` indexes `ALL_READS`. They are in the type so
/// that the reverse sweep knows them too when it is compiled.
#[derive(Clone, Copy)]
pub struct Elementwise<R, const READS: usize, const A: usize = 0, const B: usize = 1, const C: usize = 2> {
    rule: PhantomData<R>,
    constant: f64,
}

const ALL_READS: [Reads; 3] = [Reads::Nothing, Reads::Others, Reads::All];

macro_rules! constructors {
    ($($name:ident $reads:literal),*) => {$(
        #[cfg_attr(not(debug_assertions), inline(always))]
        pub fn $name<R: Rule>(_: R) -> Elementwise<R, $reads> {
            Elementwise { rule: PhantomData, constant: 0.0 }
        }
    )*};
}

constructors!(linear 0, bilinear 1, curved 2);

/// The result is the operand `SIDE`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn copy<const SIDE: usize>() -> Elementwise<rules::Identity, 0, SIDE, NONE, NONE> {
    linear(rules::Identity).of()
}

impl<R: Rule, const READS: usize> Elementwise<R, READS> {
    /// Takes these operands, in place of the first ones.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of<const A: usize, const B: usize>(self) -> Elementwise<R, READS, A, B, NONE> {
        Elementwise { rule: PhantomData, constant: self.constant }
    }

    /// Takes the first operand and a constant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn with(self, constant: impl Into<f64>) -> Elementwise<R, READS, 0, NONE, NONE> {
        Self { constant: constant.into(), ..self }.of()
    }
}

impl<R: Rule, const READS: usize, const A: usize, const B: usize, const C: usize> Elementwise<R, READS, A, B, C> {
    /// Shows `visit` the index of each element of the result, and the indices and the floats of its arguments.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn each<J: Jet>(
        &self,
        operands: &[Block<J>],
        [rows, columns]: Shape,
        mut visit: impl FnMut(usize, [usize; 3], [Num<J>; 3]),
    ) {
        let constant = [k(self.constant)];
        let block = |side: usize| operands.get(side).copied().unwrap_or(Block::new(&constant, [1, 1]));
        let blocks = [block(A), block(B), block(C)];
        let step = |argument: usize| usize::from(blocks[argument].shape[0] > 1);
        let steps = [step(0), step(1), step(2)];
        let has_outer = has_outer(operands);
        for column in 0..columns {
            let start = |argument: usize| match blocks[argument].shape {
                [_, 1] => 0,
                [rows, own] if has_outer && own != columns => rows * repeated(blocks[argument], operands, column),
                [rows, _] => rows * column,
            };
            let starts = [start(0), start(1), start(2)];
            for row in 0..rows {
                let index = |argument: usize| row * steps[argument] + starts[argument];
                let [a, b, c] = [index(0), index(1), index(2)];
                visit(row + column * rows, [a, b, c], [blocks[0].get(a), blocks[1].get(b), blocks[2].get(c)]);
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn has_outer<J>(operands: &[Block<J>]) -> bool {
    operands.iter().any(|block| !block.outer.is_empty())
}

/// The column of `block` that stands for this one of the result, where it is repeated along some of several axes.
fn repeated<J>(block: Block<J>, operands: &[Block<J>], mut column: usize) -> usize {
    let len = |block: &Block<J>, axis: usize| match (block.outer, axis) {
        ([], 0) => block.shape[1].max(1),
        (outer, _) => outer.get(axis).copied().unwrap_or(1),
    };
    let (mut found, mut stride) = (0, 1);
    for axis in 0..block.outer.len().max(1) {
        let (own, full) = (len(&block, axis), operands.iter().map(|other| len(other, axis)).fold(1, usize::max));
        found += column % full % own * stride;
        (column, stride) = (column / full, stride * own);
    }
    found
}

impl<R: Rule, const READS: usize, const A: usize, const B: usize, const C: usize> Formula
    for Elementwise<R, READS, A, B, C>
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        ALL_READS[READS]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        self.each(operands, shape, |index, _, arguments| {
            // A constant has a shadow of zeros here, which must not meet an infinite partial.
            let varying = (0..3).fold(0, |bits, side| bits | u8::from(!arguments[side].jet.is_zero()) << side);
            let value = result[index].value;
            add_jet(&mut result[index], Num { value, jet: J::chain::<R>(arguments, varying, value) });
        });
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    ) {
        let Some(argument) = [A, B, C].iter().position(|taken| *taken == side) else { return };
        self.each(
            operands,
            result.shape,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |index, indices, [a, b, c]| {
                let (seed, at) = (seeds[index], [a, b, c, result.get(index)]);
                let term = R::term(argument, seed, at);
                add(&mut slopes[indices[argument]], if READS == 0 { term } else { seeded(seed, term) });
            },
        );
    }
}

/// The sum of two formulas that are linear in each operand.
impl<F: Formula, G: Formula> Formula for (F, G) {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        Reads::Others
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        self.0.push(operands, shape, result);
        self.1.push(operands, shape, result);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    ) {
        self.0.pull(side, operands, result, seeds, slopes);
        self.1.pull(side, operands, result, seeds, slopes);
    }
}

/// The point between `a` and `b` at the fraction `c`.
#[derive(Clone, Copy, Default)]
pub struct Lerp;

impl Rule for Lerp {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(a: f64, b: f64, c: f64) -> f64 {
        a * (1.0 - c) + b * c
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn term<J: Jet>(side: usize, d: Num<J>, [a, b, c, _]: [Num<J>; 4]) -> Num<J> {
        rules::times(d, [k(1.0) - c, c, b - a][side])
    }

    /// At the fraction one, nalgebra does not read `a`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn discards(side: usize, [a, .., result]: [f64; 4]) -> bool {
        side == 0 && !a.is_finite() && result.is_finite()
    }
}
