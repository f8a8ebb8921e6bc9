//! The derivatives of operations on lists of floats. Matrices are stored column by column.

mod complex;
mod elementwise;
mod linear;
mod matrix;
mod product;
mod vector;

pub use complex::*;
pub use elementwise::*;
pub use linear::*;
pub use matrix::*;
pub use product::*;
pub use vector::*;

use super::Dims;
use crate::__private::{Flag, Guard, No, Scalar, Yes, math};

/// The number by which [`At`] knows the result.
pub const RESULT: usize = usize::MAX;

/// The point at which a rule is applied, or its tangent.
pub trait At<S> {
    /// Zero for an argument that holds no float.
    fn dims(&self, operand: usize) -> Dims;
    /// Panics unless the rule said that it [`Reads`] them.
    fn floats(&self, operand: usize) -> &[S];

    #[inline(always)]
    fn count(&self, operand: usize) -> usize {
        let [inner, outer] = self.dims(operand);
        inner * outer
    }
}

/// What a call keeps for its rule.
pub trait Form {
    type Operands: Flag;
    type Result: Flag;
}

/// The partials are constants.
pub enum Linear {}
/// The partials of each of two operands are linear in the other.
pub enum Bilinear {}
pub enum Curved {}

impl Form for Linear {
    type Operands = No;
    type Result = No;
}

impl Form for Bilinear {
    type Operands = Yes;
    type Result = No;
}

impl Form for Curved {
    type Operands = Yes;
    type Result = Yes;
}

pub trait Reads: 'static {
    type Form: Form;
    /// Whether the operation changes its first operand as [`Rule::update`] changes that operand's shadow.
    const UPDATES: bool = false;
    /// Whether it picks among floats. One that loses passes on a NaN, but not an infinity.
    const SELECTS: bool = false;

    /// Whether the derivative with respect to `wanted` reads `operand`.
    #[inline(always)]
    fn reads(wanted: usize, operand: usize) -> bool {
        <Self::Form as Form>::Result::ON || wanted != operand
    }
}

/// The derivatives with respect to one operand at a time. Each method adds to its output.
pub trait Rule<S: Scalar>: Reads {
    fn push(&self, at: &impl At<S>, operand: usize, tangent: &[S], out: &mut [S]);
    fn pull(&self, at: &impl At<S>, operand: usize, seed: &[S], shadow: &mut [S]);
    /// How `pull` changes, as the first point moves along the second.
    fn bend(&self, points: [&impl At<S>; 2], operand: usize, seed: &[S], shadow: &mut [S], guard: Guard);

    fn update(&self, _at: &impl At<S>, _shadow: &mut [S]) {}
}

/// A rule that lists its partials, as `visit(output, input, partial)`. One list serves both modes.
pub trait Partials: Reads {
    fn partials<S: Scalar>(&self, at: &impl At<S>, operand: usize, visit: impl FnMut(usize, usize, S));

    /// How the partials change, as the first point moves along the second.
    #[inline(always)]
    fn changes<S: Scalar>(&self, [_, dots]: [&impl At<S>; 2], operand: usize, visit: impl FnMut(usize, usize, S)) {
        const { assert!(!<Self::Form as Form>::Result::ON, "a curved rule must say how its partials change") };
        if <Self::Form as Form>::Operands::ON {
            self.partials(dots, operand, visit);
        }
    }

    /// The outputs that an update overwrites.
    #[inline(always)]
    fn overwritten<S>(&self, _at: &impl At<S>, _visit: impl FnMut(usize)) {}
}

/// As for scalars, only sums and products let a zero seed meet an infinite partial, unless it `may_be_discarded`.
#[inline(always)]
fn apply<P: Reads, S: Scalar>(seed: S, partial: S, may_be_discarded: bool) -> S {
    if P::SELECTS {
        math::damped(seed, partial)
    } else if <P::Form as Form>::Result::ON || (<P::Form as Form>::Operands::ON && may_be_discarded) {
        math::times(seed, partial)
    } else {
        seed * partial
    }
}

impl<S: Scalar, P: Partials> Rule<S> for P {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(&self, at: &impl At<S>, operand: usize, tangent: &[S], out: &mut [S]) {
        self.partials(at, operand, |output, input, partial| {
            out[output] += apply::<P, S>(tangent[input], partial, false)
        });
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull(&self, at: &impl At<S>, operand: usize, seed: &[S], shadow: &mut [S]) {
        // The caller skips a result that is discarded whole, but control flow may also pick among its floats.
        let has_parts = at.count(RESULT) > 1;
        self.partials(at, operand, |output, input, partial| {
            shadow[input] += apply::<P, S>(seed[output], partial, has_parts)
        });
    }

    #[inline]
    fn bend(&self, points: [&impl At<S>; 2], operand: usize, seed: &[S], shadow: &mut [S], guard: Guard) {
        self.changes(points, operand, |output, input, change| shadow[input] += guard.apply(seed[output], change));
    }

    #[inline]
    fn update(&self, at: &impl At<S>, shadow: &mut [S]) {
        self.overwritten(at, |output| shadow[output] = S::ad_zero());
    }
}

/// Declares rules without state, by their partials and, if they are curved, by how those change.
macro_rules! partials {
    ($(
        $(#[$doc:meta])*
        $name:ident $(<$flag:ident>)?: $form:ident $([$property:ident])?,
        |$at:pat_param, $operand:pat_param, $visit:ident| $partials:expr
        $(, |$point:pat_param, $dots:pat_param| $changes:expr)?;
    )*) => {$(
        $(#[$doc])*
        #[derive(Default)]
        pub struct $name $(<const $flag: bool>)?;

        impl $(<const $flag: bool>)? super::Reads for $name $(<$flag>)? {
            type Form = super::$form;
            $(const $property: bool = true;)?
        }

        impl $(<const $flag: bool>)? super::Partials for $name $(<$flag>)? {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn partials<S: Scalar>(&self, $at: &impl At<S>, $operand: usize, mut $visit: impl FnMut(usize, usize, S)) {
                $partials
            }

            super::partials!(@changes $operand, $visit $(, $point, $dots, $changes)?);
        }
    )*};
    (@changes $operand:pat_param, $visit:ident) => {};
    (@changes $operand:pat_param, $visit:ident, $point:pat_param, $dots:pat_param, $changes:expr) => {
        #[inline]
        #[allow(unused_mut, unused_variables)]
        fn changes<S: Scalar>(&self, [$point, $dots]: [&impl At<S>; 2], $operand: usize, mut $visit: impl FnMut(usize, usize, S)) {
            $changes
        }
    };
}

use partials;

/// `-1` if `is_negative`, and otherwise `1`.
#[inline(always)]
fn sign<S: Scalar>(is_negative: bool) -> S {
    math::of(if is_negative { -1.0 } else { 1.0 })
}

/// A term `±left[i] * right[j]` of an output, as `(output, i, j, sign)`.
type Term = (usize, usize, usize, f64);

/// The partials of a sum of such terms.
#[cfg_attr(not(debug_assertions), inline(always))]
fn of_terms<S: Scalar>(terms: &[Term], at: &impl At<S>, operand: usize, mut visit: impl FnMut(usize, usize, S)) {
    let other = at.floats(1 - operand);
    for &(output, left, right, sign) in terms {
        let (own, factor) = if operand == 0 { (left, right) } else { (right, left) };
        visit(output, own, math::of::<S>(sign) * other[factor]);
    }
}

/// Runs `work` on `len` zeros, which are on the stack if they are few.
#[inline(always)]
pub fn with_zeros<S: Scalar, T>(len: usize, work: impl FnOnce(&mut [S]) -> T) -> T {
    let (mut few, mut many) = ([S::ad_zero(); 16], Vec::new());
    work(few.get_mut(..len).unwrap_or_else(|| {
        many.resize(len, S::ad_zero());
        &mut many
    }))
}

#[inline(always)]
pub fn is_zero<S: Scalar>(floats: &[S]) -> bool {
    floats.iter().all(S::ad_is_zero)
}

#[inline(always)]
pub fn add_to<S: Scalar>(sums: &mut [S], terms: &[S]) {
    sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += term);
}

/// The inner product, summed in lanes.
#[inline(always)]
fn inner<S: Scalar>(a: &[S], b: &[S]) -> S {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut lanes = [S::ad_empty_sum(); 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| a * b);
    lanes.into_iter().chain(rest).fold(S::ad_empty_sum(), |sum, term| sum + term)
}
