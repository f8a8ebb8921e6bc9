//! One file for each table.

mod adjoints;
#[cfg(feature = "arrays")]
mod arrays;
mod build;
mod checkpoint;
mod gradbench;
mod hessians;
mod parallel;
#[cfg(feature = "peers")]
mod peers;
mod scaling;
mod solvers;
mod sparse;

pub const ALL: &[(&str, fn())] = &[
    ("adjoints", adjoints::run),
    #[cfg(feature = "peers")]
    ("peers", peers::run),
    #[cfg(feature = "arrays")]
    ("arrays", arrays::run),
    ("scaling", scaling::run),
    ("checkpoint", checkpoint::run),
    ("parallel", parallel::run),
    ("hessians", hessians::run),
    ("sparse", sparse::run),
    ("solvers", solvers::run),
    ("gradbench", gradbench::run),
    ("build", build::run),
];
