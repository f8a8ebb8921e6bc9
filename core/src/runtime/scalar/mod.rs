//! The calculus: jets, and the one table of scalar derivatives that serves every mode and order.

mod float;
mod jet;
pub mod rules;

pub use float::{Float, Number};
pub use jet::{Jet, Lanes, Num, Rule, Unguarded};
