//! What `tests/across_crates.rs` imports. The rules give slopes that their functions' bodies do not,
//! so a test can tell which of the two ran.

use cotangent::prelude::*;

pub use cotangent as ad;
pub use hidden::{energy, quantise as snap};

mod hidden {
    use cotangent::prelude::*;

    /// Its body has slope 0, and its rules say 1.
    #[autodiff]
    #[inline(always)]
    pub fn quantise(x: f64) -> f64 {
        x.round()
    }

    #[autodiff(opaque, options = Const)]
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
            dx.into_iter().flatten().zip(x).for_each(|(d, v)| *d += slope * v * seed)
        })
    }

    #[frule(energy, x = Duplicated, options = Const)]
    fn energy_frule(x: &[f64], dx: Option<&[f64]>, options: &Options) -> (f64, f64) {
        let dot: f64 = dx.into_iter().flatten().zip(x).map(|(d, v)| d * v).sum();
        (energy(x, options), 2.0 * options.scale * dot)
    }
}

pub struct Options {
    pub scale: f64,
}

#[autodiff]
pub fn snapped_square(x: f64) -> f64 {
    snap(x) * snap(x)
}

#[derive(Clone, Differentiable)]
pub struct Spring {
    pub stiffness: f64,
    #[activity(Const)]
    pub rest: f64,
}

#[autodiff]
impl Spring {
    pub fn force(&self, x: f64) -> f64 {
        self.stiffness * (x - self.rest)
    }

    /// Its body has slope 0, and its rule says 1.
    pub fn notch(&self) -> f64 {
        self.stiffness.floor()
    }

    #[rrule(notch, self = Duplicated)]
    fn notch_rrule(&self) -> (f64, impl FnOnce(f64, Option<&mut Tangent<Self>>)) {
        (self.notch(), |seed, d_self| d_self.into_iter().for_each(|d| d.stiffness += seed))
    }
}
