//! A library's value, with the derivative of a formula.

use super::Joined;
use crate::__private::Scalar;
use cotangent_macros::primitives;

pub struct Modelled;

impl Modelled {
    /// `value`, whose floats change as those of `model` do.
    #[inline(always)]
    pub fn of<V, M>(value: V, _model: M) -> V {
        value
    }
}

#[primitives(ModelledVariants, S)]
impl Modelled {
    fn of<S: Scalar, V, M>(#[constant] value: V, model: M) -> V {
        Joined
    }
}
