//! Operations on a few floats that are written out, and differentiated by running them on jets.

use super::{Block, add, add_jet, k, seeded};
use crate::runtime::scalar::{Jet, Lanes, Num};

/// How many floats of an operand share one evaluation in reverse.
const WIDTH: usize = 4;

/// The floats of all the operands, one after another.
#[inline]
fn inputs<J: Jet, const N: usize>(operands: &[Block<J>]) -> [Num<J>; N] {
    let mut floats = operands.iter().flat_map(|block| block.floats);
    core::array::from_fn(|_| *floats.next().expect("a formula has as many floats as its method"))
}

#[inline]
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

/// Declares formulas as `Name[pattern of the operands' floats; their number] => array of the result's`.
macro_rules! closed {
    ($($(#[$doc:meta])* $Name:ident[$floats:tt; $count:literal] => $result:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $Name;

        const _: () = {
            use $crate::rules::foreign::dense::Shape;
            use $crate::rules::foreign::formulas::{Block, Formula, Reads, closed};
            use $crate::runtime::scalar::{Jet, Num};

            impl Formula for $Name {
                #[inline]
                fn reads(&self) -> Reads {
                    Reads::All
                }

                #[inline]
                fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
                    closed::push(|$floats: [Num<J>; $count]| $result, operands, result);
                }

                #[inline]
                fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], _: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
                    closed::pull(|$floats: [Num<_>; $count]| $result, (side, all), seeds, slopes);
                }
            }
        };
    )*};
}
