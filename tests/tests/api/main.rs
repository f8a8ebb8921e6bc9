//! The entry points, the derives, the rules and the options.

#[path = "../support/allocations.rs"]
mod allocations;
#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod check;
pub mod derive;
mod differentiable;
mod entry_points;
mod explain;
mod foreign;
mod jacobians;
mod nested;
mod orders;
mod rules;
mod second_order;
mod small_calls;
mod solver_rules;
mod transposed;
