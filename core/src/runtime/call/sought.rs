//! The position that indexing found, taken apart so that a slice's need not be saved.

use super::index::Found;
use crate::runtime::shadow::Checked;

pub trait Sought: Copy {
    /// What the reverse sweep cannot compute from the index.
    type Residue: Copy;

    fn residue(self) -> Self::Residue;
}

/// The reverse of [`Sought`].
pub trait Residue<Index>: Copy {
    type Position;

    fn position(self, index: Index) -> Self::Position;
}

impl<P: Copy> Sought for Checked<P> {
    type Residue = ();

    #[inline]
    fn residue(self) {}
}

impl Sought for () {
    type Residue = ();

    #[inline]
    fn residue(self) {}
}

impl<Index> Residue<Index> for () {
    type Position = Index;

    #[inline]
    fn position(self, index: Index) -> Index {
        index
    }
}

impl<E: ?Sized> Sought for Found<E> {
    type Residue = Self;

    #[inline]
    fn residue(self) -> Self {
        self
    }
}

impl<E: ?Sized, Index> Residue<Index> for Found<E> {
    type Position = Self;

    #[inline]
    fn position(self, _: Index) -> Self {
        self
    }
}

#[inline]
pub fn residue<P: Sought>(position: P) -> P::Residue {
    position.residue()
}

#[inline]
pub fn sought<R: Residue<Index>, Index>(residue: R, index: Index) -> R::Position {
    residue.position(index)
}
