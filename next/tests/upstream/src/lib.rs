//! What `tests/across_crates.rs` imports. The rules give slopes that their functions' bodies do not,
//! so a test can tell which of the two ran.
//!
//! It is also where generated code meets strict lints.
#![deny(missing_docs, missing_debug_implementations, unreachable_pub, clippy::pedantic)]
#![forbid(unsafe_code)]

#[cfg(any(clippy, doc))]
pub mod sample;

use cotangent::prelude::*;

pub use cotangent as ad;
pub use hidden::{energy, quantise as snap};

mod hidden {
    use cotangent::prelude::*;

    /// Its body has slope 0, and its rules say 1.
    #[autodiff]
    #[inline(always)]
    #[must_use]
    #[expect(clippy::inline_always)]
    pub fn quantise(x: f64) -> f64 {
        x.round()
    }

    /// Has only its rules.
    #[autodiff(opaque, options = Const)]
    #[must_use]
    pub fn energy(x: &[f64], options: &super::Options) -> f64 {
        options.scale * x.iter().map(|v| v * v).sum::<f64>()
    }
}

mod rules {
    use crate::{Options, energy, snap};
    use cotangent::prelude::*;

    #[rrule(snap, x = Active)]
    fn snap_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
        (snap(x), |seed| seed)
    }

    #[frule(crate::hidden::quantise, x = Active)]
    fn snap_frule(x: f64, dx: f64) -> (f64, f64) {
        (snap(x), dx)
    }

    #[rrule(energy, x = Duplicated, options = Const, keep(x))]
    fn energy_rrule(x: &[f64], options: &Options) -> (f64, impl FnOnce(f64, &[f64], Option<&mut [f64]>)) {
        let slope = 2.0 * options.scale;
        (energy(x, options), move |seed, x, dx| {
            dx.into_iter().flatten().zip(x).for_each(|(d, v)| *d += slope * v * seed);
        })
    }

    #[frule(energy, x = Duplicated, options = Const)]
    fn energy_frule(x: &[f64], dx: Option<&[f64]>, options: &Options) -> (f64, f64) {
        let dot: f64 = dx.into_iter().flatten().zip(x).map(|(d, v)| d * v).sum();
        (energy(x, options), 2.0 * options.scale * dot)
    }
}

/// A Const argument.
#[derive(Debug)]
pub struct Options {
    /// Multiplies the energy.
    pub scale: f64,
}

/// Uses the rules from another module.
#[autodiff]
#[must_use]
pub fn snapped_square(x: f64) -> f64 {
    snap(x) * snap(x)
}

/// A type with methods.
#[derive(Clone, Debug, Differentiable)]
pub struct Spring {
    /// The force for each unit of extension.
    pub stiffness: f64,
    /// The length with no force.
    #[activity(Const)]
    pub rest: f64,
}

#[autodiff]
impl Spring {
    /// Has derived variants.
    #[must_use]
    pub fn force(&self, x: f64) -> f64 {
        self.stiffness * (x - self.rest)
    }

    /// Its body has slope 0, and its rule says 1.
    #[must_use]
    pub fn notch(&self) -> f64 {
        self.stiffness.floor()
    }

    #[rrule(notch, self = Duplicated)]
    fn notch_rrule(&self) -> (f64, impl FnOnce(f64, Option<&mut Tangent<Self>>)) {
        (self.notch(), |seed, d_self| d_self.into_iter().for_each(|d| d.stiffness += seed))
    }
}
