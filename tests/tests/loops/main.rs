//! How loops are reversed: early, in lanes, from checkpoints and in parallel.
#![allow(clippy::needless_range_loop, clippy::manual_memcpy)]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod checkpoint;
mod compiler;
mod memory;
mod parallel;
mod reversal;
mod rows;
mod scheduling;
mod strides;
mod tables;
