//! One file for each table.

mod adjoints;
mod build;
mod checkpoint;
mod parallel;
#[cfg(feature = "peers")]
mod peers;
mod scaling;

pub const ALL: &[(&str, fn())] = &[
    ("adjoints", adjoints::run),
    #[cfg(feature = "peers")]
    ("peers", peers::run),
    ("scaling", scaling::run),
    ("checkpoint", checkpoint::run),
    ("parallel", parallel::run),
    ("build", build::run),
];
