//! Operations that make one float of many, and are given by their partials. Normalising is here for its length.

use super::{Block, Formula, Reads, Shape, add_jet, k, scaled};
use crate::runtime::scalar::rules::{Abs, abs, damped, over, powi, sqrt};
use crate::runtime::scalar::{Jet, Num, Rule};

pub trait Gradient: Clone {
    const READS: Reads = Reads::All;

    /// Shows `visit` the partial by each float of the operand `side`. Those that it leaves out are zero.
    fn partials<J: Jet>(&self, side: usize, operands: &[Block<J>], result: Num<J>, visit: impl FnMut(usize, Num<J>));
}

impl<G: Gradient> Formula for G {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        G::READS
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let value = k(result[0].value);
        for (side, block) in operands.iter().enumerate() {
            if !block.floats.iter().all(|float| float.jet.is_zero()) {
                self.partials(side, operands, value, |index, partial| {
                    add_jet(&mut result[0], scaled(block.floats[index], partial.value));
                });
            }
        }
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
        self.partials(side, operands, result.get(0), |index, partial| slopes[index] = damped(seeds[0], partial));
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn total<J: Jet>(terms: impl Iterator<Item = Num<J>>) -> Num<J> {
    terms.fold(Num::ZERO, |sum, term| sum + term)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn dot<J: Jet>(a: &[Num<J>], b: &[Num<J>]) -> Num<J> {
    total(a.iter().zip(b).map(|(&a, &b)| a * b))
}

/// The floats of the operand `side`, less those of the other one if there are two.
#[cfg_attr(not(debug_assertions), inline(always))]
fn offsets<J: Jet>(side: usize, operands: &[Block<J>]) -> impl Iterator<Item = (usize, Num<J>)> {
    let other = operands.get(1 - side).copied();
    let floats = operands[side].floats.iter().enumerate();
    floats.map(move |(index, &float)| (index, other.map_or(float, |other| float - other.floats[index])))
}

/// How fast a vector drifts.
#[inline]
fn speed<J: Jet>(floats: impl Iterator<Item = Num<J>>) -> f64 {
    if J::IS_SIDED { floats.fold(0.0, |speed, float| float.jet.drift().hypot(speed)) } else { 0.0 }
}

/// A partial of a length at the origin: that of the side which the vector drifts to, or else zero.
#[inline]
fn heading<J: Jet>(float: Num<J>, speed: f64) -> Num<J> {
    k(if speed > 0.0 && speed.is_finite() { float.jet.drift() / speed } else { 0.0 })
}

/// Declares formulas by their partials, as an iterator of indices and floats.
macro_rules! gradients {
    ($side:ident, $operands:ident, $result:ident; $($(#[$doc:meta])* $Name:ident reads $reads:ident $partials:block)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $Name;

        #[allow(unused_variables)]
        impl Gradient for $Name {
            const READS: Reads = Reads::$reads;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn partials<J: Jet>(&self, $side: usize, $operands: &[Block<J>], $result: Num<J>, mut visit: impl FnMut(usize, Num<J>)) {
                $partials.for_each(|(index, partial)| visit(index, partial));
            }
        }
    )*};
}

gradients! {
    side, operands, result;
    Dot reads Others {
        operands[1 - side].floats.iter().copied().enumerate()
    }
    /// That of the operand, or of the difference of two.
    SquaredLength reads All {
        offsets(side, operands).map(|(index, offset)| (index, offset + offset))
    }
    /// The same for the length, whose slope at the origin is zero.
    Length reads All {
        let is_origin = result.value == 0.0;
        let speed = if is_origin { speed(offsets(side, operands).map(|(_, offset)| offset)) } else { 0.0 };
        offsets(side, operands).map(move |(index, offset)| (index, if is_origin { heading(offset, speed) } else { offset / result }))
    }
    /// The angle between two vectors. It has slope zero where they are parallel, or one is zero.
    Angle reads All {
        let (own, other) = (operands[side].floats, operands[1 - side].floats);
        let square = dot(own, own);
        let along = over(dot(own, other), square);
        let normal = own.iter().zip(other).map(move |(&own, &other)| other - along * own);
        let divisor = sqrt(total(normal.clone().map(|float| float * float))) * sqrt(square);
        normal.map(move |float| if divisor.value == 0.0 { k(0.0) } else { -float / divisor }).enumerate()
    }
}

/// The float that this function picks. Ties share equally, and a NaN that was passed over has no part.
#[derive(Clone, Copy)]
pub struct Extreme(pub fn(f64, f64) -> f64);

impl Gradient for Extreme {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn partials<J: Jet>(&self, _: usize, all: &[Block<J>], result: Num<J>, mut visit: impl FnMut(usize, Num<J>)) {
        let floats = all[0].floats.iter();
        let drifts = floats.clone().filter(|float| float.value == result.value).map(|float| float.jet.drift());
        let lead = if J::IS_SIDED && drifts.clone().all(f64::is_finite) { drifts.reduce(self.0) } else { None };
        let wins = |float: &Num<J>| float.value == result.value && lead.is_none_or(|lead| float.jet.drift() == lead);
        let share = 1.0 / floats.clone().filter(|float| wins(float)).count() as f64;
        let counted = floats.enumerate().filter(|(_, float)| !float.value.is_nan() || result.value.is_nan());
        counted.for_each(|(index, float)| visit(index, k(if wins(float) { share } else { 0.0 })));
    }
}

/// A reduction of the absolute values.
#[derive(Clone, Copy)]
pub struct OfMagnitudes<G>(pub G);

impl<G: Gradient> Gradient for OfMagnitudes<G> {
    fn partials<J: Jet>(&self, _: usize, all: &[Block<J>], result: Num<J>, mut visit: impl FnMut(usize, Num<J>)) {
        let magnitudes: Vec<_> = all[0].floats.iter().map(|&float| abs(float)).collect();
        self.0.partials(0, &[Block::new(&magnitudes, all[0].shape)], result, |index, partial| {
            visit(index, Abs::term(0, partial, [all[0].get(index), Num::ZERO, Num::ZERO, magnitudes[index]]));
        });
    }
}

/// The norm with this power, of floats that are not negative. Its slope at the origin is zero.
#[derive(Clone, Copy)]
pub struct PowerNorm(pub i32);

impl Gradient for PowerNorm {
    fn partials<J: Jet>(&self, _: usize, all: &[Block<J>], result: Num<J>, mut visit: impl FnMut(usize, Num<J>)) {
        let speed = all[0].floats.iter().map(|float| float.jet.drift().abs().powi(self.0)).sum::<f64>();
        for (index, &float) in all[0].floats.iter().enumerate() {
            let share =
                if result.value == 0.0 { heading(float, speed.powf(1.0 / f64::from(self.0))) } else { float / result };
            visit(index, powi(share, k(f64::from(self.0) - 1.0)));
        }
    }
}

/// The product of the floats. It never divides by one, which may be zero.
#[derive(Clone, Copy)]
pub struct Multiple;

impl Gradient for Multiple {
    fn partials<J: Jet>(&self, _: usize, operands: &[Block<J>], _: Num<J>, mut visit: impl FnMut(usize, Num<J>)) {
        let floats = operands[0].floats;
        let running = |product: &mut Num<J>, &float: &Num<J>| Some(core::mem::replace(product, *product * float));
        let later: Vec<_> = floats.iter().rev().scan(k(1.0), running).collect();
        let pairs = floats.iter().scan(k(1.0), running).zip(later.into_iter().rev());
        pairs.enumerate().for_each(|(index, (earlier, later))| visit(index, earlier * later));
    }
}

/// The variance of the first operand, or its root. The second, if there is one, is what is taken off the number of floats.
#[derive(Clone, Copy)]
pub struct Variance {
    pub is_root: bool,
}

impl Gradient for Variance {
    fn partials<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Num<J>,
        mut visit: impl FnMut(usize, Num<J>),
    ) {
        let (floats, count) = (operands[0].floats, k(operands[0].count() as f64));
        // Measured from the first float, a small spread is not lost in the rounding of a large mean.
        let shifted = floats.iter().map(|&float| float - floats[0]);
        let (freedom, mean) =
            (count - operands.get(1).map_or(Num::ZERO, |ddof| ddof.get(0)), total(shifted.clone()) / count);
        let deviations = shifted.map(|float| float - mean);
        if side == 1 {
            visit(0, result / freedom * k(if self.is_root { 0.5 } else { 1.0 }));
        } else if !self.is_root || result.value != 0.0 {
            let divisor = freedom * if self.is_root { result } else { k(0.5) };
            deviations.enumerate().for_each(|(index, deviation)| visit(index, deviation / divisor));
        } else {
            let speed = speed(deviations.clone()) * freedom.value.sqrt();
            deviations.enumerate().for_each(|(index, deviation)| visit(index, heading(deviation, speed)));
        }
    }
}

/// The first operand over its length. A result of zeros is a library's fallback, and a constant.
#[derive(Clone, Copy)]
pub struct Normalised;

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_fallback<J: Jet>(result: &[Num<J>]) -> bool {
    result.iter().all(|float| float.value == 0.0)
}

impl Formula for Normalised {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        Reads::All
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let floats = operands[0].floats;
        if !is_fallback(result) {
            let length = sqrt(dot(floats, floats));
            result.iter_mut().zip(floats).for_each(|(unit, &float)| add_jet(unit, float / length));
        }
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
        if side == 0 && !is_fallback(result.floats) {
            let (length, along) = (sqrt(dot(operands[0].floats, operands[0].floats)), dot(result.floats, seeds));
            for ((slope, &seed), &unit) in slopes.iter_mut().zip(seeds).zip(result.floats) {
                *slope = over(seed - unit * along, length);
            }
        }
    }
}
