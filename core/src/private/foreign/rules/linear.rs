//! Rules that copy, rearrange and add up.

use super::{At, Linear, Partials, RESULT, Reads, partials, sign};
use crate::__private::foreign::Dims;
use crate::__private::{Scalar, math::of};

/// Visits an operand's floats, with their places in the list of all the operands' floats.
#[inline(always)]
fn in_sequence<S>(at: &impl At<S>, operand: usize, mut visit: impl FnMut(usize, usize)) {
    let start: usize = (0..operand).map(|earlier| at.count(earlier)).sum();
    (0..at.count(operand).min(at.count(RESULT).saturating_sub(start))).for_each(|input| visit(start + input, input));
}

partials! {
    /// The operands one after another, cut to the length of the result.
    Joined: Linear, |at, operand, visit| in_sequence(at, operand, |place, input| visit(place, input, of(1.0)));
    /// The same, filling a matrix row by row.
    JoinedByRows: Linear, |at, operand, visit| {
        let [rows, columns] = at.dims(RESULT);
        in_sequence(at, operand, |place, input| visit(place % columns * rows + place / columns, input, of(1.0)));
    };
    /// The same, with the first float moved to the end, as a quaternion stores its real part.
    JoinedRealLast: Linear, |at, operand, visit| in_sequence(at, operand, |place, input| visit((place + 3) % 4, input, of(1.0)));
    /// Every output is the one float of the operand. In place, it is the last operand.
    Filled<IN_PLACE>: Linear, |at, operand, visit| if !IN_PLACE || operand > 0 {
        (0..at.count(RESULT)).for_each(|output| visit(output, 0, of(1.0)));
    };
    /// The one float of the operand, all along the diagonal.
    OnDiagonal: Linear, |at, _, visit| {
        let [rows, columns] = at.dims(RESULT);
        (0..rows.min(columns)).for_each(|i| visit(i * (rows + 1), 0, of(1.0)));
    };
    Midway: Linear, |at, _, visit| (0..at.count(0)).for_each(|i| visit(i, i, of(0.5)));
    QuarterTurn: Linear, |_, _, visit| (0..2).for_each(|i| visit(i, 1 - i, sign(i == 0)));
    Negated: Linear, |at, _, visit| (0..at.count(0)).for_each(|i| visit(i, i, of(-1.0)));
    /// The imaginary parts negated. The real part is the first, or else the last.
    Conjugate<REAL_FIRST>: Linear, |at, _, visit| {
        let real = if REAL_FIRST { 0 } else { at.count(0) - 1 };
        (0..at.count(0)).for_each(|i| visit(i, i, sign(i != real)));
    };
    /// A sum or difference of operands whose floats line up with the first of the result.
    Padded<SUBTRACTS>: Linear[UPDATES], |at, operand, visit| {
        (0..at.count(operand)).for_each(|i| visit(i, i, sign(SUBTRACTS && operand == 1)));
    };
    Transposed: Linear, |at, _, visit| {
        let [rows, columns] = at.dims(0);
        (0..columns).for_each(|j| (0..rows).for_each(|i| visit(j + i * columns, i + j * rows, of(1.0))));
    };
    /// The symmetric matrix that has the operand's lower triangle.
    Mirrored: Linear, |at, _, visit| {
        let [size, _] = at.dims(RESULT);
        (0..size).for_each(|j| (0..size).for_each(|i| visit(i + j * size, i.max(j) + i.min(j) * size, of(1.0))));
    };
    /// The lower triangle, or else the upper one.
    Triangle<LOWER>: Linear, |at, _, visit| {
        let [rows, columns] = at.dims(0);
        for j in 0..columns {
            let kept = if LOWER { j.min(rows)..rows } else { 0..rows.min(j + 1) };
            kept.for_each(|i| visit(i + j * rows, i + j * rows, of(1.0)));
        }
    };
    /// The sum of all floats, or their mean.
    Total<MEAN>: Linear, |at, _, visit| {
        let weight = of(if MEAN { 1.0 / at.count(0) as f64 } else { 1.0 });
        (0..at.count(0)).for_each(|input| visit(0, input, weight));
    };
    Trace: Linear, |at, _, visit| {
        let [size, _] = at.dims(0);
        (0..size).for_each(|i| visit(0, i * (size + 1), of(1.0)));
    };
    /// The matrix of the cross product with a vector.
    CrossMatrix: Linear, |_, _, visit| for axis in 0..3 {
        let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
        visit(last + 3 * next, axis, of(1.0));
        visit(next + 3 * last, axis, of(-1.0));
    };
}

/// Where the floats of one matrix lie in a list.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: usize,
    pub strides: [isize; 2],
}

impl Window {
    #[inline(always)]
    pub fn new(start: usize, strides: Dims) -> Self {
        Self { start, strides: strides.map(usize::cast_signed) }
    }

    /// Visits each float of a matrix of these dimensions, with its place.
    #[inline(always)]
    fn each(self, [inner, outer]: Dims, mut visit: impl FnMut(usize, usize)) {
        for j in 0..outer {
            let first = self.start.wrapping_add_signed(j.cast_signed() * self.strides[1]);
            (0..inner).for_each(|i| visit(i + j * inner, first.wrapping_add_signed(i.cast_signed() * self.strides[0])));
        }
    }
}

/// A part of the first operand.
pub struct Block(Window);

impl Block {
    #[inline(always)]
    pub fn of(window: Window) -> Self {
        Self(window)
    }

    #[inline(always)]
    pub fn new(start: usize, strides: Dims) -> Self {
        Self(Window::new(start, strides))
    }
}

impl Reads for Block {
    type Form = Linear;
}

impl Partials for Block {
    #[inline(always)]
    fn partials<S: Scalar>(&self, at: &impl At<S>, _: usize, mut visit: impl FnMut(usize, usize, S)) {
        self.0.each(at.dims(RESULT), |output, input| visit(output, input, of(1.0)));
    }
}

/// The operand, divided by a number and added into a part of the result. A stride of zero sums along an axis.
pub struct Scattered(Window, usize);

impl Scattered {
    #[inline(always)]
    pub fn new(strides: Dims, divisor: usize) -> Self {
        Self(Window::new(0, strides), divisor)
    }

    #[inline(always)]
    pub fn at(start: usize, strides: Dims) -> Self {
        Self(Window::new(start, strides), 1)
    }
}

impl Reads for Scattered {
    type Form = Linear;
}

impl Partials for Scattered {
    #[inline(always)]
    fn partials<S: Scalar>(&self, at: &impl At<S>, operand: usize, mut visit: impl FnMut(usize, usize, S)) {
        let weight = of(1.0 / self.1 as f64);
        self.0.each(at.dims(operand), |input, output| visit(output, input, weight));
    }
}

/// The first operand, with a part overwritten by the third. The second says where.
pub struct Overwritten(Window);

impl Overwritten {
    #[inline(always)]
    pub fn at(window: Window) -> Self {
        Self(window)
    }
}

impl Reads for Overwritten {
    type Form = Linear;
    const UPDATES: bool = true;
}

impl Partials for Overwritten {
    #[inline(always)]
    fn partials<S: Scalar>(&self, at: &impl At<S>, operand: usize, mut visit: impl FnMut(usize, usize, S)) {
        if operand > 0 {
            return self.0.each(at.dims(operand), |input, output| visit(output, input, of(1.0)));
        }
        let mut is_kept = vec![true; at.count(0)];
        self.overwritten(at, |output| is_kept[output] = false);
        (0..at.count(0)).filter(|&i| is_kept[i]).for_each(|i| visit(i, i, of(1.0)));
    }

    #[inline(always)]
    fn overwritten<S>(&self, at: &impl At<S>, mut visit: impl FnMut(usize)) {
        self.0.each(at.dims(2), |_, output| visit(output));
    }
}

/// The operand in another order: its float `i` is the output `order[i]`, or with `INVERSE` the reverse.
/// Without an order, it is a copy.
pub struct Permuted<const INVERSE: bool>(Option<Vec<usize>>);

impl<const INVERSE: bool> Permuted<INVERSE> {
    #[inline(always)]
    pub fn new(order: Option<Vec<usize>>) -> Self {
        Self(order)
    }
}

impl<const INVERSE: bool> Reads for Permuted<INVERSE> {
    type Form = Linear;
}

impl<const INVERSE: bool> Partials for Permuted<INVERSE> {
    #[inline(always)]
    fn partials<S: Scalar>(&self, at: &impl At<S>, _: usize, mut visit: impl FnMut(usize, usize, S)) {
        match &self.0 {
            None => (0..at.count(RESULT)).for_each(|i| visit(i, i, of(1.0))),
            Some(order) if INVERSE => order.iter().enumerate().for_each(|(i, &input)| visit(i, input, of(1.0))),
            Some(order) => order.iter().enumerate().for_each(|(i, &output)| visit(output, i, of(1.0))),
        }
    }
}
