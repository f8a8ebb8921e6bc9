//! A scalar rule, applied to each element. An operand is repeated along an axis of length one.

use super::{Block, Formula, Reads, Shape, add, add_jet, k, seeded};
use crate::runtime::scalar::{Jet, Num, Rule, rules};
use core::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Elementwise<R> {
    rule: PhantomData<R>,
    reads: Reads,
    /// Which operand each argument of the rule is. One that is not there is `constant`.
    sides: [usize; 3],
    constant: f64,
}

macro_rules! constructors {
    ($($name:ident $reads:ident),*) => {$(
        #[inline]
        pub fn $name<R: Rule>(_: R) -> Elementwise<R> {
            Elementwise { rule: PhantomData, reads: Reads::$reads, sides: [0, 1, 2], constant: 0.0 }
        }
    )*};
}

constructors!(linear Nothing, bilinear Others, curved All);

/// The result is the operand `side`.
#[inline]
pub fn copy(side: usize) -> Elementwise<rules::Identity> {
    linear(rules::Identity).of([side])
}

impl<R: Rule> Elementwise<R> {
    /// Takes these operands, in place of the first ones.
    #[inline]
    pub fn of<const N: usize>(self, sides: [usize; N]) -> Self {
        Self { sides: core::array::from_fn(|index| sides.get(index).copied().unwrap_or(usize::MAX)), ..self }
    }

    /// Takes the first operand and a constant.
    #[inline]
    pub fn with(self, constant: impl Into<f64>) -> Self {
        Self { constant: constant.into(), ..self.of([0]) }
    }

    /// Shows `visit` the index of each element of the result, and the indices and the floats of its arguments.
    #[inline]
    fn each<J: Jet>(
        &self,
        operands: &[Block<J>],
        [rows, columns]: Shape,
        mut visit: impl FnMut(usize, [usize; 3], [Num<J>; 3]),
    ) {
        let constant = [k(self.constant)];
        let blocks = self.sides.map(|side| operands.get(side).copied().unwrap_or(Block::new(&constant, [1, 1])));
        let steps = blocks.map(|Block { shape, .. }| [usize::from(shape[0] > 1), usize::from(shape[1] > 1) * shape[0]]);
        for column in 0..columns {
            for row in 0..rows {
                let index = |argument: usize| row * steps[argument][0] + column * steps[argument][1];
                let [a, b, c] = [index(0), index(1), index(2)];
                visit(row + column * rows, [a, b, c], [blocks[0].get(a), blocks[1].get(b), blocks[2].get(c)]);
            }
        }
    }
}

impl<R: Rule> Formula for Elementwise<R> {
    #[inline]
    fn reads(&self) -> Reads {
        self.reads
    }

    #[inline]
    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        self.each(operands, shape, |index, _, arguments| {
            // A constant has a shadow of zeros here, which must not meet an infinite partial.
            let varying = (0..3).fold(0, |bits, side| bits | u8::from(!arguments[side].jet.is_zero()) << side);
            let value = result[index].value;
            add_jet(&mut result[index], Num { value, jet: J::chain::<R>(arguments, varying, value) });
        });
    }

    #[inline]
    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    ) {
        let mut pull = |argument: usize| {
            self.each(operands, result.shape, |index, indices, [a, b, c]| {
                let term = R::term(argument, seeds[index], [a, b, c, result.get(index)]);
                add(&mut slopes[indices[argument]], seeded(seeds[index], term));
            });
        };
        self.sides.iter().position(|taken| *taken == side).into_iter().for_each(&mut pull);
    }
}

/// The sum of two, neither of which reads the result.
impl<R: Rule, S: Rule> Formula for (Elementwise<R>, Elementwise<S>) {
    #[inline]
    fn reads(&self) -> Reads {
        Reads::Others
    }

    #[inline]
    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        self.0.push(operands, shape, result);
        self.1.push(operands, shape, result);
    }

    #[inline]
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
    #[inline]
    fn value(a: f64, b: f64, c: f64) -> f64 {
        a * (1.0 - c) + b * c
    }

    #[inline]
    fn term<J: Jet>(side: usize, d: Num<J>, [a, b, c, _]: [Num<J>; 4]) -> Num<J> {
        rules::times(d, [k(1.0) - c, c, b - a][side])
    }
}
