//! What generated code runs on. Each module imports only those before it in this list.
//!
//! `flag`, `witness`, `memory`, `scalar`, `mode`, `trial`, `shadow`, `body`, `call`.

pub mod body;
pub mod call;
pub mod flag;
pub mod memory;
pub mod mode;
pub mod scalar;
pub mod shadow;
pub mod trial;
pub mod witness;

pub use crate::{__find_function as find_function, __find_method as find_method};
pub use crate::{__is_frozen as is_frozen, __known_function as known_function, constant};
