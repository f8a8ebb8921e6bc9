//! The free functions.

use super::prelude::*;
pub use nalgebra as plain;
use nalgebra::Point;

macro_rules! of_two_points {
    ($($name:ident $path:literal -> $R:ty => $S:ty, $formula:expr;)*) => {
        functions! {
            Tied, admitted, tape;
            $(paired $path $name[T; D](a: &Point<T, D> => d_a: Ptr<Fixed<M, D, 1>>, b: &Point<T, D> => d_b: Ptr<Fixed<M, D, 1>>)
                -> $R => $S
            where [T: Entry] {
                indirectly(tape, |tape| compute(tape, $formula, (a, b), (d_a, d_b), |(a, b)| plain::$name(a, b)))
            })*
        }
    };
}

of_two_points! {
    distance "nalgebra::distance" -> T => Real<M>, Length;
    distance_squared "nalgebra::distance_squared" -> T => Real<M>, SquaredLength;
    center "nalgebra::center" -> Point<T, D> => Fixed<M, D, 1>, linear(rules::Midpoint);
}
