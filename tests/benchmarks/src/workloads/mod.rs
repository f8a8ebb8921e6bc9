//! Each workload has a function `f`, its inputs at two sizes, and an adjoint `by_hand`, which a model
//! derived and tuned.

pub mod ba;
pub mod det;
pub mod gmm;
pub mod heat;
pub mod llsq;
pub mod lse;
pub mod lstm;
pub mod nbody;
pub mod ode;
pub mod rosenbrock;
