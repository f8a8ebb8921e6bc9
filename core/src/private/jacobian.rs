//! Jacobians and Hessians, from repeated evaluations of a variant.
//!
//! Generated code supplies a closure that runs one [`Sweep`]: it seeds tangents, calls the variant and
//! collects what comes out, all in declaration order. A [`Job`] decides which sweeps to run.

use super::{Batch, Differentiable, Guard, Pass, Region, Shadow, Slots, Space, batch, publish, unbox};
pub use crate::Matrix;
pub use crate::sparse::{Pattern, SparseMatrix};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

/// How many tangents share one evaluation.
pub const WIDTH: usize = 4;

/// The direction in each lane.
#[derive(Clone, Copy)]
pub struct Seeds<'a> {
    /// The group of each float. Without them, each float is a group of its own.
    groups: Option<&'a [u32]>,
    /// The group that the first lane seeds.
    first: usize,
    value: f64,
}

impl<'a> Seeds<'a> {
    pub(crate) fn groups(groups: &'a [u32], first: usize, value: f64) -> Self {
        Self { groups: Some(groups), first, value }
    }

    /// Seeds the floats from `start` on.
    fn write(self, lane: usize, start: usize, floats: &mut [f64]) {
        let (wanted, value) = (self.first + lane, self.value);
        match self.groups.and_then(|groups| groups.get(start..start + floats.len())) {
            Some(groups) => {
                let pairs = floats.iter_mut().zip(groups);
                pairs.for_each(|(float, &group)| *float = if group == wanted as u32 { value } else { 0.0 });
            }
            None => {
                floats.fill(0.0);
                let own = wanted.checked_sub(start).filter(|_| self.groups.is_none());
                own.and_then(|own| floats.get_mut(own)).into_iter().for_each(|float| *float = value);
            }
        }
    }
}

/// One evaluation of a variant.
pub struct Sweep<'a> {
    seeds: Seeds<'a>,
    /// How many floats have been seeded.
    seeded: usize,
    is_first: bool,
    /// The floats that each lane in use has collected.
    images: &'a mut [Vec<f64>],
}

type Tangents<T, const N: usize> = Batch<<T as Differentiable>::Tangent, N>;

/// Tangents that [`Sweep::seed`] or [`Sweep::zero`] will give a shape.
#[inline(always)]
pub fn tangents<T: Differentiable + ?Sized, const N: usize>(_: &T) -> Tangents<T, N> {
    Batch::from_fn(|_| Space::ad_zero())
}

#[inline(always)]
pub fn slots<D: Space<Core: Pass<R>>, R: Region + ?Sized, const N: usize>(
    tangents: &mut Batch<D, N>,
) -> Slots<'_, R, N> {
    batch::lend(tangents.lent().map(|_, tangent| tangent.ad_core_mut()))
}

impl Sweep<'_> {
    pub fn guard(&self) -> Guard {
        if self.seeds.value.is_nan() { Guard::NONE } else { Guard::ZERO }
    }

    pub fn seed<T: Differentiable + ?Sized, const N: usize>(&mut self, value: &T, tangents: &mut Tangents<T, N>) {
        let start = self.seeded;
        tangents.0.iter_mut().for_each(|tangent| value.ad_fit(tangent));
        for (lane, tangent) in tangents.0.iter_mut().enumerate().take(self.images.len()) {
            self.seeded = start;
            tangent.ad_visit_runs(&mut |floats| {
                self.seeds.write(lane, self.seeded, floats);
                self.seeded += floats.len();
            });
        }
    }

    pub fn seed_result<T: Differentiable>(&mut self, value: &T) -> Shadow<T> {
        let mut seed = tangents(value);
        self.seed(value, &mut seed);
        unbox(seed.only())
    }

    pub fn zero<T: Differentiable + ?Sized, const N: usize>(&self, value: &T, tangents: &mut Tangents<T, N>) {
        for tangent in &mut tangents.0 {
            tangent.ad_visit_runs(&mut |floats| floats.fill(0.0));
            value.ad_fit(tangent);
        }
    }

    /// Gives a buffer the contents that it had on entry.
    pub fn restore<T: Repeatable + ?Sized>(&self, buffer: &mut T, saved: &T) {
        if !self.is_first {
            buffer.ad_restore(saved);
        }
    }

    pub fn collect<T: Differentiable + ?Sized, const N: usize>(&mut self, value: &T, tangents: &mut Tangents<T, N>) {
        for (tangent, image) in tangents.0.iter_mut().zip(&mut *self.images) {
            value.ad_fit(tangent);
            match (tangent as &mut dyn Any).downcast_mut::<Vec<f64>>() {
                // The next sweep overwrites the tangent, so its floats can move.
                Some(floats) if image.is_empty() => core::mem::swap(floats, image),
                _ => tangent.ad_visit_runs(&mut |floats| image.extend_from_slice(floats)),
            }
        }
    }

    pub fn collect_result<T: Differentiable, const N: usize>(&mut self, value: &T, shadows: Batch<Shadow<T>, N>) {
        self.collect(value, &mut shadows.map(|_, shadow| publish(value, shadow)));
    }
}

/// A derivative, as a function from flat seeds to flat images.
pub(crate) struct LinearMap<'a> {
    run: &'a mut dyn FnMut(&mut Sweep<'_>),
    images: &'a mut [Vec<f64>],
    /// How many floats were seeded, and how many collected.
    shape: Option<(usize, usize)>,
}

impl LinearMap<'_> {
    pub(crate) fn width(&self) -> usize {
        self.images.len()
    }

    /// The number of floats that were seeded, and the image in each lane.
    pub(crate) fn apply(&mut self, seeds: Seeds<'_>) -> (usize, &[Vec<f64>]) {
        self.apply_in(self.width(), seeds)
    }

    /// Like [`Self::apply`], in as many of the lanes as are wanted.
    pub(crate) fn apply_in(&mut self, wanted: usize, seeds: Seeds<'_>) -> (usize, &[Vec<f64>]) {
        let lanes = wanted.clamp(1, self.width());
        self.images.iter_mut().for_each(Vec::clear);
        let mut sweep = Sweep { seeds, seeded: 0, is_first: self.shape.is_none(), images: &mut self.images[..lanes] };
        (self.run)(&mut sweep);
        let shape = (sweep.seeded, self.images[0].len());
        let is_repeated = *self.shape.get_or_insert(shape) == shape;
        assert!(is_repeated, "two evaluations differ in shape; a Jacobian needs a call that can be repeated");
        (shape.0, &self.images[..lanes])
    }

    /// Makes the image of each unit seed a column of `matrix`, or else a row.
    fn fill(&mut self, matrix: &mut Matrix, by_rows: bool) {
        for first in (0..).step_by(self.width()) {
            let (seeded, images) = self.apply(Seeds { groups: None, first, value: 1.0 });
            let (collected, images) = (images[0].len(), &images[..images.len().min(seeded - first)]);
            if by_rows {
                matrix.reshape(seeded, collected);
                let rows = matrix.as_mut_slice()[first * collected..].chunks_mut(collected.max(1));
                rows.zip(images).for_each(|(row, image)| row.copy_from_slice(image));
            } else {
                matrix.reshape(collected, seeded);
                for (output, row) in matrix.as_mut_slice().chunks_mut(seeded.max(1)).enumerate() {
                    row[first..].iter_mut().zip(images).for_each(|(entry, image)| *entry = image[output]);
                }
            }
            if first + images.len() == seeded {
                break;
            }
        }
    }
}

/// What to compute, and where to put it.
pub enum Job<'a> {
    Columns(&'a mut Matrix),
    Rows(&'a mut Matrix),
    Sparse(&'a mut SparseMatrix),
    Symmetric(&'a mut SparseMatrix),
    Detect(&'a mut Pattern),
}

impl Job<'_> {
    /// Runs sweeps of `N` lanes, at least one, and returns the value of the last.
    pub fn run<R, const N: usize>(self, mut sweep: impl FnMut(&mut Sweep<'_>) -> R) -> R {
        let mut last = None;
        self.finish(&mut |next| last = Some(sweep(next)), &mut [const { Vec::new() }; N]);
        last.expect("a job runs a sweep")
    }

    fn finish(self, run: &mut dyn FnMut(&mut Sweep<'_>), images: &mut [Vec<f64>]) {
        let map = &mut LinearMap { run, images, shape: None };
        match self {
            Self::Columns(matrix) => map.fill(matrix, false),
            Self::Rows(matrix) => map.fill(matrix, true),
            Self::Sparse(matrix) => matrix.fill(map, false),
            Self::Symmetric(matrix) => matrix.fill(map, true),
            Self::Detect(pattern) => *pattern = crate::sparse::detect(map),
        }
    }
}

/// An argument that each evaluation consumes or changes.
#[diagnostic::on_unimplemented(
    message = "this call evaluates the function repeatedly, and `{Self}` cannot be copied",
    note = "add `#[derive(Clone)]` to the type, or pass it by shared reference"
)]
pub trait Repeatable {
    fn ad_saved(&self) -> Box<Self>;
    fn ad_restore(&mut self, saved: &Self);
    fn ad_again(&self) -> Self
    where
        Self: Sized;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Repeatable for T {
    fn ad_saved(&self) -> Box<T> {
        Box::new(self.clone())
    }

    fn ad_restore(&mut self, saved: &T) {
        self.clone_from(saved);
    }

    #[inline(always)]
    fn ad_again(&self) -> T {
        self.clone()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Repeatable for [T] {
    fn ad_saved(&self) -> Box<[T]> {
        self.into()
    }

    fn ad_restore(&mut self, saved: &[T]) {
        self.clone_from_slice(saved);
    }
}
