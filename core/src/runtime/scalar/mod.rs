//! The calculus: jets, and the one table of scalar derivatives that serves every mode and order.

#[cfg(not(feature = "std"))]
mod elementary;
mod float;
mod jet;
pub mod rules;
mod series;

#[cfg(not(feature = "std"))]
pub use elementary::Elementary;
pub use float::{Float, Number};
pub use jet::{Jet, Lanes, Num, Rule, Sided, Unguarded};
pub use series::Series;
