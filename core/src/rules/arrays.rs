//! The methods of arrays that slices lack.

use super::define::prelude::*;
use super::held::{apply, lend, nothing};

/// Builds the shadow of an array in place, while `fill` makes the array.
pub fn build<M: Mode, R, S: Shadow, const N: usize>(
    tape: &mut Tape<M>,
    fill: impl FnOnce(&mut Tape<M>, Ptr<[S]>) -> R,
) -> (R, Held<[S; N]>) {
    let mut held = nothing::<[S; N]>();
    (lend(tape, &mut held, |tape, place| fill(tape, Follow::follow(place))), held)
}

type Whole<T, M, const N: usize> = Ptr<[Of<T, M>; N]>;

rules! {
    inherent [T; N] [T; N] where [T: Shadowed], Tied, admitted, tape;
    linked ByRef __std_as_slice[](values: &'a [T; N] => place: Whole<T, M, N>) -> &'a [T] => Run<T, M> {
        (values.as_slice(), Follow::follow(place))
    }
    linked ByMut [Yes] __std_as_mut_slice[](values: &'a mut [T; N] => place: Whole<T, M, N>)
        -> &'a mut [T] => Run<T, M> {
        (values.as_mut_slice(), Follow::follow(place))
    }
    linked ByRef __std_each_ref[](values: &'a [T; N] => place: Whole<T, M, N>) -> [&'a T; N] => [At<T, M>; N] {
        (values.each_ref(), core::array::from_fn(|index| Follow::follow(place).at(index)))
    }
    linked ByMut [Yes] __std_each_mut[](values: &'a mut [T; N] => place: Whole<T, M, N>)
        -> [&'a mut T; N] => [At<T, M>; N] {
        (values.each_mut(), core::array::from_fn(|index| Follow::follow(place).at(index)))
    }
    recorded ByValue __std_map[U, F](values: [T; N] => all: [Of<T, M>; N], f: F => _: Lifted) -> [U; N] => [Of<U, M>; N]
    where [U: Shadowed, F: FnMut(T) -> U] {
        let (mut f, mut index) = (f, 0);
        build(tape, |tape, cells| {
            values.map(|value| {
                let argument = Held { shadow: all.shadow[index], cell: Follow::follow(all.cell).at(index) };
                let (result, held) = apply(tape, (argument,), || f(value));
                held.write(tape, cells.at(index));
                index += 1;
                result
            })
        })
    }
}
