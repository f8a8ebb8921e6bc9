//! What annotated functions do, seen through the public interface.
#![allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::explicit_counter_loop)]

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod calls;
mod control_flow;
mod effects;
mod entry_points;
mod indexing;
mod iterators;
mod kinks;
mod long;
mod namesakes;
mod order;
mod quadrature;
mod roots;
mod shortcuts;
