//! What annotated functions do, seen through the public interface.
#![allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::explicit_counter_loop)]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod calls;
mod control_flow;
mod effects;
mod entry_points;
mod frames;
mod iterators;
mod kinks;
mod long;
mod memory;
mod quadrature;
mod reversal;
mod roots;
mod schedule;
