//! What the programs run on. These files are also copied into the scratch crate, so they use nothing else.

pub mod check;
pub mod dual;
pub mod effects;
pub mod memory;
