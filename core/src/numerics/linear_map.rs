//! A derivative, as a function from flat seeds to flat images that is evaluated one [`Sweep`] at a time.

use super::matrix::Matrix;
use alloc::vec::Vec;

/// The direction in each lane.
#[derive(Clone, Copy)]
pub struct Seeds<'a> {
    /// The group of each float. Without them, each float is a group of its own.
    groups: Option<&'a [u32]>,
    /// The group that the first lane seeds.
    first: usize,
    value: f64,
    /// The number of a further group, which seeds every float with its [`probe`].
    probe: Option<usize>,
}

impl<'a> Seeds<'a> {
    pub fn groups(groups: &'a [u32], first: usize, value: f64) -> Self {
        Self { groups: Some(groups), first, value, probe: None }
    }

    pub fn with_probe(self, group: usize) -> Self {
        Self { probe: Some(group), ..self }
    }

    #[inline]
    pub fn at(self, lane: usize, position: usize) -> f64 {
        let group = self.groups.map_or(Some(position), |groups| groups.get(position).map(|&group| group as usize));
        match Some(self.first + lane) {
            wanted if wanted == self.probe => probe(position),
            wanted if wanted == group => self.value,
            _ => 0.0,
        }
    }
}

/// A weight between one and two, which no two positions share.
#[inline]
pub fn probe(position: usize) -> f64 {
    let mixed = (position as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    f64::from_bits(1.0_f64.to_bits() | mixed >> 12)
}

/// One evaluation of a variant.
pub struct Sweep<'a> {
    pub seeds: Seeds<'a>,
    /// How many floats have been seeded.
    pub seeded: usize,
    /// The floats that each lane in use has collected.
    pub images: &'a mut [Vec<f64>],
    /// The floats of the function's outputs.
    pub values: &'a mut Vec<f64>,
}

pub struct LinearMap<'a> {
    run: &'a mut dyn FnMut(&mut Sweep<'_>),
    images: Vec<Vec<f64>>,
    values: Vec<f64>,
    /// How many floats the first sweep seeded and collected, and its outputs.
    first: Option<(usize, usize, Vec<f64>)>,
}

/// Whether two runs gave the same output, but for the order of a parallel sum.
#[inline]
pub fn is_repeated(first: f64, again: f64) -> bool {
    first == again || (first - again).abs() <= 1e-9 * first.abs() || (first.is_nan() && again.is_nan())
}

impl<'a> LinearMap<'a> {
    pub fn new(width: usize, run: &'a mut dyn FnMut(&mut Sweep<'_>)) -> Self {
        Self { run, images: vec![Vec::new(); width], values: Vec::new(), first: None }
    }

    pub fn width(&self) -> usize {
        self.images.len()
    }

    /// The number of floats that were seeded, and the image in each lane.
    pub fn apply(&mut self, seeds: Seeds<'_>) -> (usize, &[Vec<f64>]) {
        self.apply_in(self.width(), seeds)
    }

    /// Like [`Self::apply`], in as many of the lanes as are wanted.
    pub fn apply_in(&mut self, wanted: usize, seeds: Seeds<'_>) -> (usize, &[Vec<f64>]) {
        let lanes = wanted.clamp(1, self.width());
        self.images.iter_mut().for_each(Vec::clear);
        self.values.clear();
        let mut sweep = Sweep { seeds, seeded: 0, images: &mut self.images[..lanes], values: &mut self.values };
        (self.run)(&mut sweep);
        let (seeded, collected) = (sweep.seeded, self.images[0].len());
        match &self.first {
            None => self.first = Some((seeded, collected, core::mem::take(&mut self.values))),
            Some((inputs, outputs, values)) => {
                let has_shape = (*inputs, *outputs, values.len()) == (seeded, collected, self.values.len());
                assert!(has_shape, "two evaluations differ in shape; a Jacobian needs a call that can be repeated");
                let agrees = values.iter().zip(&self.values).all(|(first, again)| is_repeated(*first, *again));
                assert!(agrees, "two evaluations differ in value; a Jacobian needs a call that can be repeated");
            }
        }
        (seeded, &self.images[..lanes])
    }

    /// Makes the image of each unit seed a row of `matrix`.
    pub fn fill(&mut self, matrix: &mut Matrix) {
        for first in (0..).step_by(self.width()) {
            let (seeded, images) = self.apply(Seeds { groups: None, first, value: 1.0, probe: None });
            let (collected, images) = (images[0].len(), &images[..images.len().min(seeded - first)]);
            matrix.reshape(seeded, collected);
            let rows = matrix.as_mut_slice()[first * collected..].chunks_mut(collected.max(1));
            rows.zip(images).for_each(|(row, image)| row.copy_from_slice(image));
            if first + images.len() == seeded {
                break;
            }
        }
    }
}
