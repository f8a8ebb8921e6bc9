//! Algorithms that come with rules, written with the public interface.

pub mod quad;
pub mod roots;
