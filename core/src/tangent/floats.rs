//! What a variant asks of a type parameter that it takes for a float. A rule of the function needs the tangent too.

use super::walk::Differentiable;
use crate::runtime::mode::Mode;
use crate::runtime::shadow;

pub trait FloatIn<M: Mode>: shadow::FloatIn<M> + Differentiable<Tangent = Self> {}

impl<M: Mode, T: shadow::FloatIn<M> + Differentiable<Tangent = T>> FloatIn<M> for T {}

pub trait AlwaysFloat: shadow::AlwaysFloat + Differentiable<Tangent = Self> {}

impl<T: shadow::AlwaysFloat + Differentiable<Tangent = T>> AlwaysFloat for T {}
