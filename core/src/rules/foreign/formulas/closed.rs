//! Operations on a few floats that are written out, and differentiated by running them on jets.

use super::{Block, add, add_jet, are_finite, k, seeded};
use crate::runtime::scalar::{Jet, Lanes, Num};

/// How many floats of an operand share one evaluation in reverse.
const WIDTH: usize = 4;

/// The floats of all the operands, one after another.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn inputs<J: Jet, const N: usize>(operands: &[Block<J>]) -> [Num<J>; N] {
    let (mut floats, mut start) = ([Num::ZERO; N], 0);
    for block in operands {
        floats[start..start + block.count()].copy_from_slice(block.floats);
        start += block.count();
    }
    floats
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn push<J: Jet, const N: usize, const K: usize>(
    evaluate: impl Fn([Num<J>; N]) -> [Num<J>; K],
    operands: &[Block<J>],
    result: &mut [Num<J>],
) {
    result.iter_mut().zip(evaluate(inputs(operands))).for_each(|(float, model)| add_jet(float, model));
}

#[inline]
pub fn pull<J: Jet, const N: usize, const K: usize>(
    evaluate: impl Fn([Num<Lanes<WIDTH, J>>; N]) -> [Num<Lanes<WIDTH, J>>; K],
    (side, operands): (usize, &[Block<J>]),
    seeds: &[Num<J>],
    slopes: &mut [Num<J>],
) {
    let (start, floats) = (operands[..side].iter().map(|block| block.count()).sum::<usize>(), inputs::<J, N>(operands));
    for (slopes, first) in slopes.chunks_mut(WIDTH).zip((start..).step_by(WIDTH)) {
        let outputs = evaluate(core::array::from_fn(|index| {
            let lanes = core::array::from_fn(|lane| k(f64::from(index == first + lane)));
            Num { value: floats[index].value, jet: Lanes { inner: floats[index].jet, lanes } }
        }));
        for (output, &seed) in outputs.iter().zip(seeds) {
            slopes
                .iter_mut()
                .zip(output.jet.lanes)
                .for_each(|(slope, partial)| add(slope, seeded(seed, seed * partial)));
        }
    }
}

/// Takes the `slopes` of one operand from those of `all`, and says whether they can be trusted. They cannot if a zero
/// seed may have met an infinity.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn pick<J: Jet, const N: usize>(
    all: [Num<J>; N],
    (side, operands): (usize, &[Block<J>]),
    slopes: &mut [Num<J>],
) -> bool {
    let start: usize = operands[..side].iter().map(|block| block.count()).sum();
    let own = &all[start..start + slopes.len()];
    let is_trusted = are_finite(own);
    if is_trusted {
        slopes.copy_from_slice(own);
    }
    is_trusted
}

/// Declares formulas as `Name[pattern of the operands' floats; their number] => array of the result's`, which may leave
/// out constants at its end. One that is often in a hot loop goes on with `, back [pattern of the seeds] => array of the operands' slopes`.
macro_rules! closed {
    ($($(#[$doc:meta])* $Name:ident[$floats:tt; $count:literal] => $result:expr $(, back $seeds:tt => $slopes:expr)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $Name;

        const _: () = {
            use $crate::rules::foreign::formulas::Shape;
            use $crate::rules::foreign::formulas::{Block, Formula, Reads, closed};
            use $crate::runtime::scalar::{Jet, Num};

            impl Formula for $Name {
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn reads(&self) -> Reads {
                    Reads::Operands
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
                    closed::push(|$floats: [Num<J>; $count]| $result, operands, result);
                }

                #[cfg_attr(not(debug_assertions), inline(always))]
                fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], _: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
                    closed!(@back (side, all, seeds, slopes) $floats $count $($seeds $slopes)?);
                    closed::pull(|$floats: [Num<_>; $count]| $result, (side, all), seeds, slopes);
                }
            }
        };
    )*};
    (@back $names:tt $floats:tt $count:literal) => {};
    (@back ($side:ident, $all:ident, $given:ident, $out:ident) $floats:tt $count:literal $seeds:tt $slopes:expr) => {
        let ($floats, &$seeds) = (closed::inputs::<J, $count>($all), $given) else { unreachable!("each float has a seed") };
        if closed::pick($slopes, ($side, $all), $out) {
            return;
        }
    };
}
