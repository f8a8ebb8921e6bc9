//! Adaptors from a [`differentiable!`](crate::differentiable) to the solvers of other crates.
//!
//! | Feature and crate | Version | Adaptor | Closure |
//! |---|---|---|---|
//! | `argmin` | 0.11 | `Objective` | `\|x: &[f64]\| -> f64` |
//! | `levenberg-marquardt` | 0.15 | `LeastSquares` | `\|p: &[f64]\| -> Vec<f64>` |
//! | `nuts-rs` | 0.19 | `LogDensity` | `\|x: &[f64]\| -> f64` |
//! | `diffsol` | 0.20 | `OdeBuilderExt` | `\|y: &[f64], p: &[f64], t: f64, dy: &mut [f64]\|` |
//!
//! The traits in the adaptors' bounds describe these closures, and cannot be named. A function that is generic over
//! an adaptor can use the solver's own traits.

#[cfg(feature = "argmin")]
mod argmin;
#[cfg(feature = "diffsol")]
mod diffsol;
#[cfg(feature = "levenberg-marquardt")]
mod levenberg_marquardt;
#[cfg(feature = "nuts-rs")]
mod nuts_rs;
#[doc(hidden)]
pub mod quad;
#[doc(hidden)]
pub mod roots;
#[cfg(any(feature = "argmin", feature = "diffsol", feature = "levenberg-marquardt", feature = "nuts-rs"))]
#[allow(dead_code, reason = "each solver uses a part")]
mod shapes;

#[cfg(feature = "argmin")]
pub use self::argmin::Objective;
#[cfg(feature = "diffsol")]
pub use self::diffsol::OdeBuilderExt;
#[cfg(feature = "levenberg-marquardt")]
pub use self::levenberg_marquardt::LeastSquares;
#[cfg(feature = "nuts-rs")]
pub use self::nuts_rs::LogDensity;
