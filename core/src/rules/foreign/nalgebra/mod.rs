//! `nalgebra`: its matrices and views, the types that wrap one, and its factorisations.

mod blas;
mod constructors;
mod decompositions;
mod edits;
pub mod functions;
mod geometry;
mod methods;
mod poses;
mod powers;
mod rotations;
mod solves;
mod spectra;
mod systems;
mod types;
mod views;
mod work;

/// What the modules above share.
mod prelude {
    pub use super::types::{Entry, KERNEL, Linear, PRODUCT};
    pub use crate::rules::foreign::dense::prelude::*;
    pub use nalgebra::allocator::Allocator;
    pub use nalgebra::constraint::{DimEq, SameNumberOfColumns, SameNumberOfRows, ShapeConstraint};
    pub use nalgebra::storage::{IsContiguous, RawStorage, RawStorageMut, Storage, StorageMut};
    pub use nalgebra::{Const, DefaultAllocator, Dim, Dyn, Matrix, OMatrix, SMatrix, SVector, U1, U2, U3, Vector};
}
