//! The free functions, and the macros that join arrays.

use super::prelude::*;
use crate::rules::foreign::dense::literal::Elements;
use ndarray::ShapeError;
pub use ndarray::{self as plain, ArrayView as View};

/// The indices of the floats of some arrays, which are counted one after another.
fn numbered<T, D: Dimension>(parts: &[ArrayView<T, D>]) -> Vec<Array<usize, D>> {
    parts.iter().scan(0, |next, part| Some(tags(part, core::mem::replace(next, *next + part.len())))).collect()
}

/// The shadow of an array that has the floats of `parts` at these `indices`. It records steps.
#[allow(clippy::type_complexity)]
fn gathered<M: Mode, T: Float, D: Dimension, E: Dimension>(
    tape: &mut Tape<M>,
    (parts, shadows): (&[ArrayView<T, D>], Ptr<[Heap<M>]>),
    array: &Array<T, E>,
    indices: impl Iterator<Item = usize>,
) -> Held<Heap<M>> {
    let (mut sources, shadow) = (Vec::new(), Heap::zero_of(tape, array));
    for (index, part) in parts.iter().enumerate() {
        Grid::of(part, shadows.at(index)).each(|_, cell| sources.push(cell));
    }
    let indices: Vec<_> = indices.collect();
    Grid::of(array, Ptr::to_shared(&shadow))
        .each(|index, cell| Held::read(tape, sources[indices[index]]).write(tape, cell));
    Held::bare(shadow)
}

macro_rules! joins {
    ($($name:ident $path:literal -> $E:ty where [$($bounds:tt)*];)*) => {
        functions! {
            Tied, admitted, tape;
            $(recorded $path $name[T, D](axis: Axis, parts: &[ArrayView<T, D>] => shadows: Ptr<[Heap<M>]>)
                -> Result<Array<T, $E>, ShapeError> => Of<Result<Array<T, $E>, ShapeError>, M>
            where [T: Float, $($bounds)*] {
                let (array, tags) = (plain::$name(axis, parts), numbered(parts));
                let indices = plain::$name(axis, &tags.iter().map(|tags| tags.view()).collect::<Vec<_>>());
                let held = array.as_ref().map_or(Held::bare(Heap::ZERO), |array| {
                    gathered(tape, (parts, shadows.shadow), array, indices.iter().flatten().copied())
                });
                (array, crate::rules::held::wrapped(held))
            })*
        }
    };
}

joins! {
    concatenate "ndarray::stacking::concatenate" -> D where [D: RemoveAxis];
    stack "ndarray::stacking::stack" -> D::Larger where [D: Dimension<Larger: RemoveAxis>];
}

functions! {
    Tied, admitted, tape;
    recorded "ndarray::free_functions::arr1" arr1[T](floats: &[T] => cells: Ptr<[Real<M>]>) -> Array1<T> => Heap<M>
    where [T: Float] {
        derived(tape, joined(), ((floats,), (cells.shadow,)), plain::arr1(floats))
    }
    recorded "ndarray::free_functions::arr2" arr2[T; N](rows: &[[T; N]] => cells: Ptr<[[Real<M>; N]]>)
        -> Array<T, Ix2> => Heap<M>
    where [T: Float] {
        derived(tape, joined(), ((rows,), (cells.shadow,)), plain::arr2(rows))
    }
    linked "ndarray::free_functions::aview1" aview1[T](floats: &'a [T] => cells: Ptr<[Real<M>]>)
        -> ArrayView1<'a, T> => Heap<M>
    where [T: Float] {
        (plain::aview1(floats), Heap::borrowing(cells, 0))
    }
}

/// What a macro such as `concatenate!` is run on, to show where each float goes. No arithmetic compiles on it.
pub fn tagged<T, D: Dimension, const N: usize>(parts: &[ArrayView<T, D>; N]) -> Vec<Array<(usize,), D>> {
    numbered(parts).iter().map(|tags| tags.mapv(|tag| (tag,))).collect()
}

impl<'v, M: Mode, T: Float, D: Dimension, E: Dimension, const N: usize>
    Elements<M, Array<T, E>, ArrayView<'v, T, D>, Array<(usize,), E>, N> for [Heap<M>; N]
{
    type Array = Heap<M>;

    fn build(
        self,
        tape: &mut Tape<M>,
        (array, parts, tags): (Array<T, E>, [ArrayView<'v, T, D>; N], Array<(usize,), E>),
    ) -> (Array<T, E>, Heap<M>, fn(&mut Tape<M>, Heap<M>) -> (Self,)) {
        let (array, shadow) = record_all(tape, (self,), |tape, _| {
            let held = gathered(tape, (&parts, Ptr::to_shared(&self[..])), &array, tags.iter().map(|tag| tag.0));
            (array, held)
        });
        (array, shadow, replay_all)
    }
}
