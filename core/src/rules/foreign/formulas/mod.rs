//! The derivatives of operations on arrays. They know no library and no shadow, only floats beside their jets.
//!
//! A pullback computes with those too, which is what gives second derivatives.
#![allow(unused_macros, reason = "each library uses a part")]

#[macro_use]
pub mod closed;
pub mod elementwise;
pub mod geometry;
pub mod lanes;
pub mod linear;
pub mod motion;
pub mod product;
pub mod reductions;
pub mod solve;
pub mod square;

use crate::runtime::scalar::{Jet, Num, rules};

/// The floats of an operand or a result, column by column.
#[derive(Clone, Copy)]
pub struct Block<'a, J> {
    /// Values that the formula does not read are zero. If there are no jets either, this may be empty.
    pub floats: &'a [Num<J>],
    pub shape: Shape,
    /// The lengths of the axes that lie along an operand's columns, fastest first, if there are several.
    pub outer: &'a [usize],
}

impl<'a, J: Jet> Block<'a, J> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(floats: &'a [Num<J>], shape: Shape) -> Self {
        Block { floats, shape, outer: &[] }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn count(self) -> usize {
        self.shape[0] * self.shape[1]
    }

    /// The values as plane zero, and then each lane of the jets.
    pub fn plane(self, plane: usize) -> Vec<f64> {
        self.floats.iter().map(|float| *part(&mut { *float }, plane)).collect()
    }

    /// Zero if the float is not there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, index: usize) -> Num<J> {
        self.floats.get(index).copied().unwrap_or(Num::ZERO)
    }
}

/// The values that a formula needs. Only those are copied.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    Nothing,
    /// The partials by each operand read only the others.
    Others,
    Operands,
    Result,
    All,
}

impl Reads {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn operand(self, another_is_active: bool) -> bool {
        matches!(self, Self::Operands | Self::All) || (self == Self::Others && another_is_active)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn result(self) -> bool {
        matches!(self, Self::Result | Self::All)
    }
}

/// The derivative of an operation whose result is not empty.
pub trait Formula: Clone {
    fn reads(&self) -> Reads;

    /// Writes the jets of the `result`, which has this `shape`. They start as zeros. Values that it reads must stay.
    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]);

    /// Adds to the `slopes` of the operand `side`, which start as zeros.
    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    );
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn k<J: Jet>(value: f64) -> Num<J> {
    Num::constant(value)
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add<J: Jet>(sum: &mut Num<J>, term: Num<J>) {
    *sum = *sum + term;
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn add_jet<J: Jet>(sum: &mut Num<J>, term: Num<J>) {
    sum.jet = sum.jet.plus(term.jet);
}

/// The value as plane zero, and then each lane of the jet.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn part<J: Jet>(float: &mut Num<J>, plane: usize) -> &mut f64 {
    if plane == 0 { &mut float.value } else { float.jet.lane(plane - 1) }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn are_finite<J: Jet>(floats: &[Num<J>]) -> bool {
    let mut all = true;
    for float in floats {
        for plane in 0..=J::WIDTH {
            all &= part(&mut { *float }, plane).is_finite();
        }
    }
    all
}

/// The jet of `float` times a partial. A zero on either side gives zero, but NaN gets through.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn scaled<J: Jet>(float: Num<J>, partial: f64) -> Num<J> {
    Num::apply::<rules::Damped>([float, k(partial), Num::ZERO], 1)
}

/// A term of a pullback, which is nothing if its seed is.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn seeded<J: Jet>(seed: Num<J>, term: Num<J>) -> Num<J> {
    if seed.is_zero() { rules::discarded(term) } else { term }
}

/// The formulas that the libraries' methods name.
pub mod prelude {
    pub use super::Formula;
    pub use super::elementwise::{Lerp, bilinear, copy, curved, linear};
    pub use super::geometry::*;
    pub use super::lanes::Along;
    pub use super::linear::{Picked, Select, joined, sum, transposed};
    pub use super::product::Product;
    pub use super::reductions::{Angle, Dot, Extreme, Length, Multiple, Normalised, OfMagnitudes};
    pub use super::reductions::{PowerNorm, SquaredLength, Variance};
    pub use super::solve::{Factored, Solve};
    pub use super::square::{Inverse, Part, SmallDeterminant};
}

/// The numbers of rows and of columns. Floats are counted column by column, so a row-major array is seen transposed.
pub type Shape = [usize; 2];
