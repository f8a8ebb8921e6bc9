//! What a formula can take or give: anything whose floats and cells can be listed.

use super::grid::Grid;
use super::shadow::{Fixed, Heap};
use super::{Dense, Shape};
use crate::rules::define::prelude::*;
use crate::rules::foreign::formulas::{Block, Reads};
use crate::runtime::scalar::{Float, Jet, Num, Number};
use crate::runtime::shadow::{Fallible, Real, for_tuples};
use core::mem::offset_of;

/// Memory for the floats of an operand, which is inline if their number is fixed.
pub trait Room<J>: Clone {
    /// It may stay empty unless it `is_used`.
    fn zeros(shape: Shape, is_used: bool) -> Self;
    fn floats(&self) -> &[Num<J>];
    fn floats_mut(&mut self) -> &mut [Num<J>];
}

impl<J: Jet, const R: usize, const C: usize> Room<J> for [[Num<J>; R]; C] {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zeros(_: Shape, _: bool) -> Self {
        [[Num::ZERO; R]; C]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats(&self) -> &[Num<J>] {
        self.as_flattened()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats_mut(&mut self) -> &mut [Num<J>] {
        self.as_flattened_mut()
    }
}

impl<J: Jet> Room<J> for Vec<Num<J>> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn zeros([rows, columns]: Shape, is_used: bool) -> Self {
        vec![Num::ZERO; if is_used { rows * columns } else { 0 }]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats(&self) -> &[Num<J>] {
        self
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn floats_mut(&mut self) -> &mut [Num<J>] {
        self
    }
}

/// The shadow of an `X` that a formula can take.
#[diagnostic::on_unimplemented(
    message = "this method has no derivative for an argument of type `{X}`",
    note = "its elements must be `f32` or `f64`"
)]
pub trait Operand<M: Mode, X: ?Sized>: Shadow {
    type Room: Room<M::Jet>;
    /// What the reverse sweep needs to find the cells.
    type Way: Copy;

    fn way(self, value: &X) -> Self::Way;
    fn values(value: &X) -> impl Iterator<Item = f64>;
    /// Cells that are inline are those at `place`.
    fn grid(way: Self::Way, place: Ptr<Self>) -> Grid<M>;

    /// Writes the values to `room`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(value: &X, room: &mut [Num<M::Jet>]) {
        Self::values(value).enumerate().for_each(|(index, value)| room[index].value = value);
    }

    /// The lengths of the axes that lie along the columns, if there are several.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn outer(_way: &Self::Way) -> &[usize] {
        &[]
    }
}

/// The shadow of an `X` that a formula can give.
pub trait Outcome<M: Mode, X: ?Sized>: Operand<M, X> + ZeroOf<X> {}

impl<M: Mode, X: ?Sized, S: Operand<M, X> + ZeroOf<X>> Outcome<M, X> for S {}

/// An argument that is a constant. It counts as an operand without floats.
pub struct Unseen<T>(pub T);

macro_rules! inline {
    ($([$($generics:tt)*] $Shadow:ty, $X:ty, [$R:expr, $C:expr], |$value:pat_param| $floats:expr;)*) => {$(
        impl<M: Mode, $($generics)*> Operand<M, $X> for $Shadow {
            type Room = [[Num<M::Jet>; $R]; $C];
            type Way = ();

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn way(self, _: &$X) {}

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn values($value: &$X) -> impl Iterator<Item = f64> {
                $floats.map(|float| float.widen())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn grid((): (), place: Ptr<Self>) -> Grid<M> {
                Grid::packed(if size_of::<Self::Room>() == 0 { Ptr::EMPTY } else { place.field(0).run($R * $C) }, [$R, $C])
            }
        }
    )*};
}

inline! {
    [T] Inert, Unseen<T>, [0, 0], |_| core::iter::empty::<f64>();
    [T: Float] Real<M>, T, [1, 1], |float| core::iter::once(float);
    [T: Float, const R: usize] [Real<M>; R], [T; R], [R, 1], |floats| floats.iter();
    [T: Float, const R: usize, const C: usize] [[Real<M>; R]; C], [[T; R]; C], [R, C], |all| all.as_flattened().iter();
    [T: Float] Triple<M>, (T, T, T), [3, 1], |&(a, b, c)| in_order::<M, T>([a, b, c]);
    [X: Dense, const R: usize, const C: usize] Fixed<M, R, C>, X, [R, C], |value| value.floats();
}

type Triple<M> = (Real<M>, Real<M>, Real<M>);

/// The floats of a tuple, whose cells the compiler would be free to reorder.
#[inline]
fn in_order<M: Mode, T>(floats: [T; 3]) -> impl Iterator<Item = T> {
    const { assert!(offset_of!(Triple<M>, 0) == 0 && offset_of!(Triple<M>, 1) == size_of::<Real<M>>()) };
    floats.into_iter()
}

macro_rules! indirect {
    ($([$($generics:tt)*] $Shadow:ty, $X:ty, |$this:ident, $value:ident| $grid:expr, $floats:expr $(, $read:path)?;)*) => {$(
        impl<M: Mode, $($generics)*> Operand<M, $X> for $Shadow {
            type Room = Vec<Num<M::Jet>>;
            type Way = Grid<M>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn way($this, $value: &$X) -> Grid<M> {
                $grid
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn values($value: &$X) -> impl Iterator<Item = f64> {
                $floats.map(|float| float.widen())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn grid(way: Grid<M>, _: Ptr<Self>) -> Grid<M> {
                way
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn outer(way: &Grid<M>) -> &[usize] {
                way.outer.lens()
            }

            $(#[cfg_attr(not(debug_assertions), inline(always))]
            fn read(value: &$X, room: &mut [Num<M::Jet>]) {
                $read(value, room);
            })?
        }
    )*};
}

indirect! {
    [X: Dense + ?Sized] Heap<M>, X, |self, value| Grid::of(value, Ptr::to_shared(&self)), value.floats(), X::read;
    [T: Float] Ptr<[Real<M>]>, &[T], |self, floats| Grid::packed(self, [floats.len(), 1]), floats.iter();
    [T: Float, const N: usize] Ptr<[[Real<M>; N]]>, &[[T; N]],
        |self, rows| Grid::packed(self.start().field(0).run(N * rows.len()), [N, rows.len()]), rows.as_flattened().iter();
    [T: Float] Buf<Real<M>>, Vec<T>, |self, floats| Grid::packed(self.items(), [floats.len(), 1]), floats.iter();
}

macro_rules! references {
    ($($Reference:ty),*) => {$(
        impl<M: Mode, X: ?Sized, S: Operand<M, X>> Operand<M, $Reference> for Ptr<S> {
            type Room = S::Room;
            type Way = (Self, S::Way);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn way(self, value: &$Reference) -> Self::Way {
                (self, self.get().unwrap_or(S::ZERO).way(value))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn values(value: &$Reference) -> impl Iterator<Item = f64> {
                S::values(value)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn grid((place, way): Self::Way, _: Ptr<Self>) -> Grid<M> {
                S::grid(way, place)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn outer((_, way): &Self::Way) -> &[usize] {
                S::outer(way)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn read(value: &$Reference, room: &mut [Num<M::Jet>]) {
                S::read(value, room);
            }
        }
    )*};
}

references!(&X, &mut X);

macro_rules! optional {
    ($($Shadow:ident [$($E:ident)?] $X:ty),*) => {$(
        impl<M: Mode, X, S: Operand<M, X>, $($E)?> Operand<M, $X> for $Shadow<S> {
            type Room = S::Room;
            type Way = Option<S::Way>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn way(self, value: &$X) -> Self::Way {
                value.iter().next().map(|value| self.0.way(value))
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn values(value: &$X) -> impl Iterator<Item = f64> {
                value.iter().flat_map(S::values)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn grid(way: Self::Way, place: Ptr<Self>) -> Grid<M> {
                way.map_or(Grid::packed(Ptr::EMPTY, [0, 0]), |way| S::grid(way, place.field(0)))
            }
        }
    )*};
}

optional!(Maybe [] Option<X>, Fallible [E] Result<X, E>);

/// The floats of an operand or a result, as they were at the call.
#[derive(Clone)]
pub struct Gathered<Room, Way> {
    pub room: Room,
    pub way: Way,
}

/// The values of `value` if they are `read`, and the jets of the cells at `place`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn gather<M: Mode, X: ?Sized, S: Operand<M, X>>(value: &X, place: Ptr<S>, read: bool) -> Gathered<S::Room, S::Way> {
    let way = place.get().unwrap_or(S::ZERO).way(value);
    let (grid, has_jets) = (S::grid(way, place), M::Jet::WIDTH > 0);
    let mut room = S::Room::zeros(grid.shape, read || has_jets);
    let floats = room.floats_mut();
    if read {
        S::read(value, floats);
    }
    if has_jets && !grid.is_null() {
        grid.each(|index, cell| floats[index].jet = load(cell).jet);
    }
    Gathered { room, way }
}

/// The shadows of the tuple `A` of a formula's operands.
pub trait Operands<M: Mode, A>: Shadow {
    type Gathered: Clone;

    fn gather(self, arguments: &A, reads: Reads) -> Self::Gathered;
    fn blocks(gathered: &Self::Gathered) -> impl AsRef<[Block<'_, M::Jet>]>;
    /// Lets `pull` write the adjoints of each active operand, and adds them to its cells or to the seed that it returns.
    fn scatter(gathered: &Self::Gathered, pull: impl FnMut(usize, &mut [Num<M::Jet>])) -> Self;
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_active<M: Mode, X, S: Operand<M, X>>(mut shadow: S, value: &X) -> bool {
    !S::grid(shadow.way(value), Ptr::to(&mut shadow)).is_null()
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn scatter<M: Mode, X, S: Operand<M, X>>(way: S::Way, pull: impl FnOnce(&mut [Num<M::Jet>])) -> S {
    let mut seed = S::ZERO;
    let grid = S::grid(way, Ptr::to(&mut seed));
    if !grid.is_null() {
        let mut room = S::Room::zeros(grid.shape, true);
        let slopes = room.floats_mut();
        pull(slopes);
        grid.each(|index, cell| accumulate(cell, Real::from_adjoint(slopes[index])));
    }
    seed
}

macro_rules! tuple {
    () => {};
    ($($S:ident $T:ident $V:ident $index:tt)*) => {
        impl<M: Mode, $($T, $S: Operand<M, $T>),*> Operands<M, ($($T,)*)> for ($($S,)*) {
            type Gathered = ($(Gathered<$S::Room, $S::Way>,)*);

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn gather(self, arguments: &($($T,)*), reads: Reads) -> Self::Gathered {
                let active = [$(usize::from(is_active(self.$index, &arguments.$index))),*];
                let is_read = |side: usize| reads.operand(active.iter().sum::<usize>() > active[side]);
                ($(gather(&arguments.$index, Ptr::to_shared(&self.$index), is_read($index)),)*)
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn blocks(gathered: &Self::Gathered) -> impl AsRef<[Block<'_, M::Jet>]> {
                [$({
                    let Gathered { room, way } = &gathered.$index;
                    Block { floats: room.floats(), shape: $S::grid(*way, Ptr::NULL).shape, outer: $S::outer(way) }
                }),*]
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn scatter(gathered: &Self::Gathered, mut pull: impl FnMut(usize, &mut [Num<M::Jet>])) -> Self {
                ($(scatter::<M, $T, $S>(gathered.$index.way, #[cfg_attr(not(debug_assertions), inline(always))] |slopes| pull($index, slopes)),)*)
            }
        }
    };
}

for_tuples!(tuple);
