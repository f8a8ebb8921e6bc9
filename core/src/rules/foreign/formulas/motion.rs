//! Motions in two or three dimensions, which turn, scale and then shift: their products, inverses and actions.
//!
//! An operand has those of the three parts that its flags name. Arrays are padded to the largest size, and a release
//! build drops what is not used.

use super::geometry::{NonUnit, hamilton, inner, rotated, rotated_back};
use super::{Block, Formula, Reads, Shape, add_jet, k};
use crate::runtime::scalar::{Jet, Num};

pub const TURN: u8 = 1;
pub const SHIFT: u8 = 2;
pub const SCALE: u8 = 4;
pub const RIGID: u8 = TURN | SHIFT;
pub const SIMILAR: u8 = RIGID | SCALE;
/// The operand's inverse is meant.
pub const INVERSE: u8 = 8;
/// A right operand that is moved, and one that is moved but not shifted.
pub const POINT: u8 = SHIFT | 16;
pub const VECTOR: u8 = POINT | 32;

type Turn<J> = [Num<J>; 9];
type Shift<J> = [Num<J>; 3];

/// A way to write a rotation. Its `inverse` is a transpose, which is what gives `compose` and `apply` their pullbacks.
pub trait Turning: Copy + Default {
    const FLOATS: usize;
    const DIMENSIONS: usize;

    fn compose<J: Jet>(a: Turn<J>, b: Turn<J>) -> Turn<J>;
    fn inverse<J: Jet>(turn: Turn<J>) -> Turn<J>;
    fn apply<J: Jet>(turn: Turn<J>, vector: Shift<J>) -> Shift<J>;
    /// The pullback of `apply` to the rotation.
    fn slope<J: Jet>(turn: Turn<J>, vector: Shift<J>, seed: Shift<J>) -> Turn<J>;
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn padded<J: Jet, const N: usize>(floats: &[Num<J>]) -> [Num<J>; N] {
    let mut all = [Num::ZERO; N];
    all[..floats.len()].copy_from_slice(floats);
    all
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sum<J: Jet, const N: usize>(mut a: [Num<J>; N], b: [Num<J>; N]) -> [Num<J>; N] {
    (0..N).for_each(|index| a[index] = a[index] + b[index]);
    a
}

#[derive(Clone, Copy, Default)]
pub struct ByQuaternion;

#[derive(Clone, Copy, Default)]
pub struct ByComplex;

#[derive(Clone, Copy, Default)]
pub struct ByMatrix<const D: usize>;

impl Turning for ByQuaternion {
    const FLOATS: usize = 4;
    const DIMENSIONS: usize = 3;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compose<J: Jet>(a: Turn<J>, b: Turn<J>) -> Turn<J> {
        padded(&hamilton(padded(&a[..4]), padded(&b[..4])))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inverse<J: Jet>([x, y, z, w, ..]: Turn<J>) -> Turn<J> {
        padded(&[-x, -y, -z, w])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply<J: Jet>(turn: Turn<J>, vector: Shift<J>) -> Shift<J> {
        rotated(padded(&turn[..4]), vector, NonUnit::Assumed)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope<J: Jet>(turn: Turn<J>, vector: Shift<J>, seed: Shift<J>) -> Turn<J> {
        padded(&rotated_back(padded(&turn[..4]), vector, seed, NonUnit::Assumed)[..4])
    }
}

impl Turning for ByComplex {
    const FLOATS: usize = 2;
    const DIMENSIONS: usize = 2;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compose<J: Jet>(a: Turn<J>, b: Turn<J>) -> Turn<J> {
        padded(&Self::apply(a, padded(&b[..2])))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inverse<J: Jet>([cosine, sine, ..]: Turn<J>) -> Turn<J> {
        padded(&[cosine, -sine])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply<J: Jet>([cosine, sine, ..]: Turn<J>, [x, y, _]: Shift<J>) -> Shift<J> {
        [cosine * x - sine * y, sine * x + cosine * y, Num::ZERO]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope<J: Jet>(_: Turn<J>, [x, y, _]: Shift<J>, seed: Shift<J>) -> Turn<J> {
        padded(&Self::apply(padded(&[x, -y]), seed))
    }
}

impl<const D: usize> ByMatrix<D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_fn<J: Jet>(float: impl Fn(usize, usize) -> Num<J>) -> Turn<J> {
        let mut turn = [Num::ZERO; 9];
        (0..D * D).for_each(|index| turn[index] = float(index % D, index / D));
        turn
    }
}

impl<const D: usize> Turning for ByMatrix<D> {
    const FLOATS: usize = D * D;
    const DIMENSIONS: usize = D;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compose<J: Jet>(a: Turn<J>, b: Turn<J>) -> Turn<J> {
        Self::from_fn(|row, column| (0..D).fold(Num::ZERO, |sum, at| sum + a[row + at * D] * b[at + column * D]))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inverse<J: Jet>(turn: Turn<J>) -> Turn<J> {
        Self::from_fn(|row, column| turn[column + row * D])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply<J: Jet>(turn: Turn<J>, vector: Shift<J>) -> Shift<J> {
        padded(&Self::compose(turn, padded(&vector[..D]))[..D])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slope<J: Jet>(_: Turn<J>, vector: Shift<J>, seed: Shift<J>) -> Turn<J> {
        Self::from_fn(|row, column| seed[row] * vector[column])
    }
}

/// A motion, or its slopes. The parts that it lacks are zeros, and are passed over.
#[derive(Clone, Copy)]
struct Motion<G, J> {
    turning: G,
    parts: u8,
    turn: Turn<J>,
    shift: Shift<J>,
    scale: Num<J>,
}

impl<G: Turning, J: Jet> Motion<G, J> {
    /// Where the turn, the shift and the scale end among the floats.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ends(parts: u8) -> [usize; 3] {
        let size = |part: u8, size: usize| if parts & part == 0 { 0 } else { size };
        let (turn, shift) = (size(TURN, G::FLOATS), size(SHIFT, G::DIMENSIONS));
        [turn, turn + shift, turn + shift + size(SCALE, 1)]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(parts: u8, floats: &[Num<J>]) -> Self {
        let [a, b, c] = Self::ends(parts);
        let (turn, shift, [scale]) = (padded(&floats[..a]), padded(&floats[a..b]), padded(&floats[b..c]));
        Motion { turning: G::default(), parts, turn, shift, scale }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, parts: u8, mut visit: impl FnMut(usize, Num<J>)) {
        let [a, b, c] = Self::ends(parts);
        (0..a).for_each(|index| visit(index, self.turn[index]));
        (a..b).for_each(|index| visit(index, self.shift[index - a]));
        (b..c).for_each(|index| visit(index, self.scale));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has(&self, part: u8) -> bool {
        self.parts & part != 0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn turned(&self, vector: Shift<J>) -> Shift<J> {
        if self.has(TURN) { G::apply(self.turn, vector) } else { vector }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scaled(&self, [x, y, z]: Shift<J>) -> Shift<J> {
        if self.has(SCALE) { [x * self.scale, y * self.scale, z * self.scale] } else { [x, y, z] }
    }

    /// This motion after `other`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn after(self, other: Self) -> Self {
        let shift = if other.has(SHIFT) { sum(self.shift, self.scaled(self.turned(other.shift))) } else { self.shift };
        let both = self.parts & other.parts;
        let turn = if both & TURN != 0 { G::compose(self.turn, other.turn) } else { sum(self.turn, other.turn) };
        let scale = if both & SCALE != 0 { self.scale * other.scale } else { self.scale + other.scale };
        Motion { turning: self.turning, parts: self.parts | other.parts, turn, shift, scale }
    }

    /// The pullback of [`after`](Self::after) to this motion.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn outer_slopes(self, other: Self, seed: Self) -> Self {
        let mut slopes = seed;
        if other.has(TURN) {
            slopes.turn = G::compose(seed.turn, G::inverse(other.turn));
        }
        if other.has(SCALE) {
            slopes.scale = seed.scale * other.scale;
        }
        if other.has(SHIFT) {
            slopes.turn = sum(slopes.turn, G::slope(self.turn, other.shift, self.scaled(seed.shift)));
            slopes.scale = slopes.scale + inner(self.turned(other.shift), seed.shift);
        }
        slopes
    }

    /// The same to the other one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inner_slopes(self, seed: Self) -> Self {
        Motion { turn: G::inverse(self.turn), shift: [Num::ZERO; 3], ..self }.after(seed)
    }

    /// The inverse is the first of these after the second.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn undone(self) -> [Self; 2] {
        let ([x, y, z], none) = (self.shift, Self::read(0, &[]));
        let scale = if self.has(SCALE) { k(1.0) / self.scale } else { self.scale };
        [
            Motion { parts: self.parts & !SHIFT, turn: G::inverse(self.turn), scale, ..none },
            Motion {
                parts: self.parts & SHIFT,
                shift: if self.has(SHIFT) { [-x, -y, -z] } else { none.shift },
                ..none
            },
        ]
    }

    /// The motion that the flags mean.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn meant(self) -> Self {
        let [outer, inner] = self.undone();
        if self.has(INVERSE) { outer.after(inner) } else { self }
    }

    /// The pullback of [`meant`](Self::meant).
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn given_slopes(self, seed: Self) -> Self {
        let [outer, inner] = self.undone();
        let (slopes, [x, y, z]) = (outer.outer_slopes(inner, seed), outer.inner_slopes(seed).shift);
        let (turn, scale) = (G::inverse(slopes.turn), -slopes.scale * outer.scale * outer.scale);
        let shift = if self.has(SHIFT) { [-x, -y, -z] } else { self.shift };
        if self.has(INVERSE) { Motion { turn, shift, scale, ..seed } } else { seed }
    }
}

/// The product of two operands that have these flags. Without a `RIGHT` one, it is the left one alone.
#[derive(Clone, Copy, Default)]
pub struct Moved<G, const LEFT: u8, const RIGHT: u8>(G);

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn moved<G: Turning, const LEFT: u8, const RIGHT: u8>() -> Moved<G, LEFT, RIGHT> {
    Moved::default()
}

impl<G: Turning, const LEFT: u8, const RIGHT: u8> Moved<G, LEFT, RIGHT> {
    const RESULT: u8 = if RIGHT & POINT == POINT { SHIFT } else { (LEFT | RIGHT) & SIMILAR };

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn operands<J: Jet>(operands: &[Block<J>]) -> [Motion<G, J>; 2] {
        let mut left = Motion::read(LEFT, operands[0].floats);
        if RIGHT == VECTOR {
            (left.parts, left.shift) = (LEFT & !SHIFT, [Num::ZERO; 3]);
        }
        [left, Motion::read(RIGHT, operands[operands.len() - 1].floats)]
    }
}

impl<G: Turning, const LEFT: u8, const RIGHT: u8> Formula for Moved<G, LEFT, RIGHT> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        Reads::Operands
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let [left, right] = Self::operands(operands);
        left.meant().after(right.meant()).write(Self::RESULT, |index, float| add_jet(&mut result[index], float));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<J: Jet>(&self, side: usize, operands: &[Block<J>], _: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let ([left, right], seed) = (Self::operands(operands), Motion::read(Self::RESULT, seeds));
        if side == 0 {
            let mut found = left.given_slopes(left.meant().outer_slopes(right.meant(), seed));
            found.shift = if RIGHT == VECTOR { [Num::ZERO; 3] } else { found.shift };
            found.write(LEFT, |index, slope| slopes[index] = slope);
        } else {
            right.given_slopes(left.meant().inner_slopes(seed)).write(RIGHT, |index, slope| slopes[index] = slope);
        }
    }
}
