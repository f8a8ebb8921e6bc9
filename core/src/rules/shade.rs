//! Second shadows for a variable, and the cells by which derivatives go from one to the other.

use crate::runtime::flag::Inert;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Real, Shadow};
use crate::tangent::Target;
use crate::tangent::transfer::{Build, each_run, each_value};
use crate::tangent::walk::Side;
use alloc::vec::Vec;

/// Runs of cells, in the order of a value's floats. A constant's run is null.
pub type Cells<M> = Vec<Ptr<[Real<M>]>>;

pub fn each_cell<M: Mode>(cells: &Cells<M>) -> impl Iterator<Item = Ptr<Real<M>>> {
    cells.iter().flat_map(|run| (0..run.len()).map(|index| run.at(index)))
}

/// Adds a float to a hash of those before it.
#[inline]
pub fn mix(hash: u64, float: f64) -> u64 {
    hash.rotate_left(23).wrapping_add(float.to_bits())
}

/// The shadow of a reference to a `T`.
#[diagnostic::on_unimplemented(
    message = "a checkpointed loop or a parallel sum cannot use an active `{T}`",
    note = "if it is a closure or an iterator, make it inside"
)]
pub trait Reference<M: Mode, T: ?Sized>: Shadow {
    /// The pointer to the shadow of the `T`.
    type Pointer;

    fn pointer(self) -> Self::Pointer;

    /// Lists the cells of the floats. With a tape, it first makes those that are missing.
    fn list(&mut self, _value: &T, _tape: Option<&mut Tape<M>>, _cells: &mut Cells<M>) {}

    /// Gives the target's shadow the shape that the value has now. It records steps.
    fn renew(self, _value: &T, _tape: &mut Tape<M>) {}

    fn hash(_value: &T, hash: u64) -> u64 {
        hash
    }
}

impl<M: Mode, T: ?Sized> Reference<M, T> for Inert {
    type Pointer = Ptr<Inert>;

    fn pointer(self) -> Ptr<Inert> {
        Ptr::NULL
    }
}

#[diagnostic::do_not_recommend]
impl<M: Mode, T: Target<Borrowed<M> = Self> + ?Sized, S: ?Sized> Reference<M, T> for Ptr<S>
where
    Self: Shadow,
{
    type Pointer = Self;

    fn pointer(self) -> Self {
        self
    }

    fn list(&mut self, value: &T, tape: Option<&mut Tape<M>>, cells: &mut Cells<M>) {
        let (value, mut walker) = (Side::Read(value), each_run(|run| cells.push(run)));
        match tape {
            Some(tape) => T::walk_borrowed(value, Side::Absent, Ptr::to(self), &mut Build::new(tape, walker)),
            None => T::walk_borrowed(value, Side::Absent, Ptr::to(self), &mut walker),
        }
    }

    fn renew(mut self, value: &T, tape: &mut Tape<M>) {
        T::renew(tape, value, Ptr::to(&mut self));
    }

    fn hash(value: &T, mut hash: u64) -> u64 {
        T::ad_walk(Side::Read(value), Side::Absent, Ptr::NULL, &mut each_value(|float, _| hash = mix(hash, float)));
        hash
    }
}
