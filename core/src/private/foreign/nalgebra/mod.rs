//! `nalgebra`: matrices and their views, factorisations, points and rotations.

mod cholesky;
mod closures;
mod constructors;
mod factorisations;
mod geometry;
mod kernels;
mod methods;
mod shadow;
mod views;
mod wrappers;

pub mod variants {
    pub use super::closures::variants::*;
    pub use super::constructors::variants::*;
    pub use super::factorisations::variants::*;
    pub use super::geometry::variants::*;
    pub use super::methods::variants::*;
    pub use super::views::variants::*;
}

/// `f32` or `f64`.
pub trait Real: nalgebra::RealField + crate::__private::Scalar {}

impl<T: nalgebra::RealField + crate::__private::Scalar> Real for T {}
