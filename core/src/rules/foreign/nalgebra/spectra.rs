//! The formulas of eigenvalues, singular values and their vectors.
//!
//! Both decompositions are `U Σ Vᵀ`, where a symmetric matrix has `U` for `V`. Where values are tied, a function that
//! treats them alike is smooth, and its derivatives here are exact. Their vectors have no derivative, and get NaN.

use super::prelude::*;
use super::work::{Work, plane, widened};
use crate::rules::foreign::formulas::{Block, Reads, k, part};
use crate::runtime::scalar::Jet;
use nalgebra::DMatrix;

#[derive(Clone)]
pub struct Spectrum {
    u: DMatrix<f64>,
    values: Vec<f64>,
    v: DMatrix<f64>,
    /// `Symmetric` for eigenvalues, and `Whole` for singular values.
    part: Part,
    /// That of the library's floats.
    epsilon: f64,
}

fn epsilon<T>() -> f64 {
    if size_of::<T>() == size_of::<f32>() { f32::EPSILON.into() } else { f64::EPSILON }
}

/// A quotient that is zero if the dividend is.
fn over<J: Jet>(dividend: Num<J>, divisor: Num<J>) -> Num<J> {
    if dividend.is_zero() { Num::ZERO } else { dividend / divisor }
}

/// NaN in every plane.
fn missing<J: Jet>() -> Num<J> {
    let mut float = Num::ZERO;
    (0..=J::WIDTH).for_each(|plane| *part(&mut float, plane) = f64::NAN);
    float
}

impl Spectrum {
    pub fn symmetric<T: Float>(vectors: DMatrix<f64>, values: &[T]) -> Self {
        let values = values.iter().map(|value| value.widen()).collect();
        Spectrum { u: vectors.clone(), values, v: vectors, part: Part::Symmetric, epsilon: epsilon::<T>() }
    }

    /// From the library's sorted decomposition of `matrix`. Vectors that it was not asked for are found afresh.
    pub fn singular<T: Float, R: Dim, C: Dim>(
        matrix: &Matrix<T, R, C, impl RawStorage<T, R, C>>,
        (u, values, v_t): (Option<DMatrix<f64>>, &[T], Option<DMatrix<f64>>),
    ) -> Self {
        let (u, v) = match (u, v_t.map(|v_t| v_t.transpose())) {
            (Some(u), Some(v)) => (u, v),
            (given_u, given_v) => {
                let (mut u, mut v) = vectors(widened(matrix));
                for index in 0..values.len() {
                    let is_opposed = |given: &Option<DMatrix<f64>>, fresh: &DMatrix<f64>| {
                        given.as_ref().is_some_and(|given| given.column(index).dot(&fresh.column(index)) < 0.0)
                    };
                    if is_opposed(&given_u, &u) || is_opposed(&given_v, &v) {
                        u.column_mut(index).neg_mut();
                        v.column_mut(index).neg_mut();
                    }
                }
                (u, v)
            }
        };
        let values = values.iter().map(|value| value.widen()).collect();
        Spectrum { u, values, v, part: Part::Whole, epsilon: epsilon::<T>() }
    }

    /// Whether two values are so close that a quotient by their difference would lose half its digits.
    fn are_tied(&self, i: usize, j: usize, largest: f64) -> bool {
        let (a, b) = (self.values[i], self.values[j]);
        (a - b).abs() <= self.epsilon.sqrt() * a.abs().max(b.abs()) + 16.0 * self.epsilon * largest
    }

    fn ties(&self) -> DMatrix<bool> {
        let largest = self.values.iter().fold(0.0, |most, value| value.abs().max(most));
        DMatrix::from_fn(self.values.len(), self.values.len(), |i, j| i != j && self.are_tied(i, j, largest))
    }

    pub fn has_ties(&self) -> bool {
        self.ties().iter().any(|is_tied| *is_tied)
    }

    /// The same decomposition, with the vectors of tied values turned so that `change` does not mix them, and `Uᵀ change V`.
    fn aligned(&self, change: &DMatrix<f64>) -> (DMatrix<f64>, DMatrix<f64>, DMatrix<f64>) {
        let (mut u, mut v, ties) = (self.u.clone(), self.v.clone(), self.ties());
        let mut inner = u.tr_mul(change) * &v;
        let pairs: Vec<_> = (0..ties.len()).map(|at| (at % ties.nrows(), at / ties.nrows())).collect();
        // Jacobi's rotations, which leave in their order the values that are not mixed.
        for _ in 0..JACOBI_SWEEPS {
            let (mut is_done, least) = (true, f64::EPSILON * inner.amax());
            for &(i, j) in pairs.iter().filter(|&&(i, j)| i < j && ties[(i, j)]) {
                let mixing = inner[(i, j)] + inner[(j, i)];
                if mixing.abs() > least {
                    let (sine, cosine) = ((mixing / (inner[(i, i)] - inner[(j, j)])).atan() / 2.0).sin_cos();
                    let turn = |matrix: &mut DMatrix<f64>| {
                        for mut row in matrix.row_iter_mut() {
                            (row[i], row[j]) = (cosine * row[i] + sine * row[j], cosine * row[j] - sine * row[i]);
                        }
                    };
                    for _ in 0..2 {
                        turn(&mut inner);
                        inner.transpose_mut();
                    }
                    turn(&mut u);
                    turn(&mut v);
                    is_done = false;
                }
            }
            if is_done {
                break;
            }
        }
        (u, v, inner)
    }

    /// The slopes of the matrix, from the `seeds` of the values.
    fn slopes(&self, seeds: &[f64]) -> DMatrix<f64> {
        let largest = seeds.iter().fold(0.0, |most, seed| seed.abs().max(most));
        let is_kink = |i: usize, j: usize| {
            self.values[i] == self.values[j] && (seeds[i] - seeds[j]).abs() > self.epsilon.sqrt() * largest
        };
        let middle = Work::<()>::from_fn([seeds.len(); 2], |i, j| match () {
            () if i == j => k(seeds[i]),
            () if is_kink(i, j) => missing(),
            () => Num::ZERO,
        });
        plane((Work::constant(&self.u) * &middle * &Work::constant(&self.v.transpose())).block(), 0)
    }

    /// How those slopes move along `change`, while the seeds move by `drifts`.
    fn curvature(&self, change: &DMatrix<f64>, seeds: &[f64], drifts: &[f64]) -> DMatrix<f64> {
        let ((u, v, inner), ties, values) = (self.aligned(change), self.ties(), &self.values);
        let quotient = |a: f64, b: f64| over::<()>(k(a), k(b)).value;
        let middle = inner.map_with_location(|i, j, float| {
            let (even, odd) = (0.5 * (float + inner[(j, i)]), 0.5 * (float - inner[(j, i)]));
            let apart = if ties[(i, j)] { 0.0 } else { quotient(even * (seeds[i] - seeds[j]), values[i] - values[j]) };
            let spin =
                if self.part == Part::Whole { odd * ((seeds[i] + seeds[j]) / (values[i] + values[j])) } else { 0.0 };
            if i == j { drifts[i] } else { apart + spin }
        });
        let ratios = DMatrix::from_fn(seeds.len(), seeds.len(), |i, j| if i == j { seeds[i] / values[i] } else { 0.0 });
        let within = &u * middle * v.transpose();
        match change.nrows().cmp(&change.ncols()) {
            core::cmp::Ordering::Equal => within,
            core::cmp::Ordering::Greater => within + (change * &v - &u * inner) * ratios * v.transpose(),
            core::cmp::Ordering::Less => within + &u * ratios * (u.tr_mul(change) - inner * v.transpose()),
        }
    }

    /// That of the transposed matrix.
    fn transposed(&self) -> Self {
        Spectrum { u: self.v.clone(), v: self.u.clone(), ..self.clone() }
    }

    /// `U` and the values, with the jets that those of `change` give them.
    fn lifted<J: Jet>(&self, change: &Work<J>) -> (Work<J>, Vec<Num<J>>) {
        let (u, ties) = (Work::constant(&self.u), self.ties());
        if J::WIDTH == 0 {
            return (u, self.values.iter().map(|value| k(*value)).collect());
        }
        let moved = change * &Work::constant(&self.v);
        let (inner, value) = (u.transposed() * &moved, |index: usize| k(self.values[index]));
        let spin = inner.map(|i, j, float| {
            let (even, odd) = ((float + inner.at(j, i)) * k(0.5), (float - inner.at(j, i)) * k(0.5));
            let spin = if self.part == Part::Whole { over(odd, value(i) + value(j)) } else { Num::ZERO };
            let gap = if ties[(i, j)] { k(f64::NAN) } else { value(j) - value(i) };
            if i == j { Num::ZERO } else { Num { value: 0.0, ..over(even, gap) + spin } }
        });
        let mut lifted = &u * &spin;
        if u.shape[0] > u.shape[1] {
            lifted = lifted + (moved - &u * &inner).map(|_, j, float| Num { value: 0.0, ..over(float, value(j)) });
        }
        (lifted + u, (0..self.values.len()).map(|index| value(index) + inner.at(index, index)).collect())
    }
}

const JACOBI_SWEEPS: usize = 30;

/// The thin `U` and `V` of a matrix. nalgebra's iteration may not end unless its floats are finite.
fn vectors(matrix: DMatrix<f64>) -> (DMatrix<f64>, DMatrix<f64>) {
    let (rows, columns) = matrix.shape();
    let found = (!matrix.is_empty() && matrix.iter().all(|float| float.is_finite())).then(|| matrix.svd(true, true));
    let unknown = |size| DMatrix::repeat(size, rows.min(columns), f64::NAN);
    found.and_then(|svd| Some((svd.u?, svd.v_t?.transpose()))).unwrap_or_else(|| (unknown(rows), unknown(columns)))
}

/// The eigenvalues or the singular values.
#[derive(Clone)]
pub struct Values(pub Spectrum);

impl Formula for Values {
    fn reads(&self) -> Reads {
        Reads::Nothing
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let change = self.0.part.change(operands[0]);
        for lane in 1..=J::WIDTH {
            let (.., inner) = self.0.aligned(&plane(change.block(), lane));
            result.iter_mut().enumerate().for_each(|(index, value)| *part(value, lane) = inner[(index, index)]);
        }
    }

    fn pull<J: Jet>(&self, _: usize, operands: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let (change, seeds) = (self.0.part.change(operands[0]), |at| plane(Block::new(seeds, result.shape), at));
        let found = Work::from_planes(operands[0].shape, |at| match at {
            0 => self.0.slopes(seeds(0).as_slice()),
            lane => self.0.curvature(&plane(change.block(), lane), seeds(0).as_slice(), seeds(lane).as_slice()),
        });
        self.0.part.fold(&found, |index, slope| slopes[index] = slope);
    }
}

/// The eigenvectors or `U`, or if it `is_right` then `Vᵀ`, which is the transpose of the `U` of the transpose.
#[derive(Clone)]
pub struct Vectors {
    spectrum: Spectrum,
    is_right: bool,
}

impl Vectors {
    pub fn left(spectrum: &Spectrum) -> Self {
        Vectors { spectrum: spectrum.clone(), is_right: false }
    }

    pub fn right(spectrum: &Spectrum) -> Self {
        Vectors { spectrum: spectrum.transposed(), is_right: true }
    }

    fn oriented<J: Jet>(&self, matrix: Work<J>) -> Work<J> {
        if self.is_right { matrix.transposed() } else { matrix }
    }
}

impl Formula for Vectors {
    fn reads(&self) -> Reads {
        Reads::Nothing
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let change = self.oriented(self.spectrum.part.change(operands[0]));
        self.oriented(self.spectrum.lifted(&change).0).add_jets_to(result);
    }

    fn pull<J: Jet>(&self, _: usize, operands: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let (spectrum, ties) = (&self.spectrum, self.spectrum.ties());
        let change = self.oriented(spectrum.part.change(operands[0]));
        let ((u, values), (v, _)) = (spectrum.lifted(&change), spectrum.transposed().lifted(&change.transposed()));
        let seed = self.oriented(Work::copy_of(Block::new(seeds, result.shape)));
        let is_used: Vec<_> =
            seed.floats.chunks(seed.shape[0]).map(|it| !it.iter().all(|seed| seed.is_zero())).collect();
        let inner = u.transposed() * &seed;
        let middle = inner.map(|i, j, float| {
            let odd = (float - inner.at(j, i)) * k(0.5);
            let spin = if spectrum.part == Part::Whole { over(odd, values[i] + values[j]) } else { Num::ZERO };
            match () {
                () if i == j => Num::ZERO,
                () if ties[(i, j)] && (is_used[i] || is_used[j]) => missing(),
                () => over(odd, values[j] - values[i]) + spin,
            }
        });
        let mut left = &u * &middle;
        if u.shape[0] > u.shape[1] {
            left = left + (seed - &u * &inner).map(|_, j, float| over(float, values[j]));
        }
        spectrum.part.fold(&self.oriented(left * &v.transposed()), |index, slope| slopes[index] = slope);
    }
}

/// The product `U Σ Vᵀ` of three operands.
#[derive(Clone, Copy)]
pub enum Recomposed {
    /// The third operand is `V`.
    Symmetric,
    Whole,
    /// Its pseudo-inverse instead, from the values that are above this one.
    Inverted(f64),
}

impl Recomposed {
    /// `U`, the diagonal and `Vᵀ`, with zeros for all that belongs to a value that is dropped.
    fn factors<J: Jet>(self, operands: &[Block<J>]) -> (Work<J>, Vec<Num<J>>, Work<J>) {
        let [u, values, last] = [0, 1, 2].map(|side| Work::copy_of(operands[side]));
        let Self::Inverted(least) = self else {
            return (u, values.floats, if matches!(self, Self::Symmetric) { last.transposed() } else { last });
        };
        let kept = |index: usize, float| if values.floats[index].value > least { float } else { Num::ZERO };
        let inverses = values.map(|index, _, value| kept(index, k(1.0) / value)).floats;
        (u.map(|_, j, float| kept(j, float)), inverses, last.map(|i, _, float| kept(i, float)))
    }

    fn oriented<J: Jet>(self, matrix: Work<J>) -> Work<J> {
        if matches!(self, Self::Inverted(_)) { matrix.transposed() } else { matrix }
    }

    pub fn product<J: Jet>(self, operands: &[Block<J>]) -> Work<J> {
        let (u, diagonal, v_t) = self.factors(operands);
        self.oriented(u.map(|_, j, float| float * diagonal[j]) * &v_t)
    }
}

impl Formula for Recomposed {
    fn reads(&self) -> Reads {
        Reads::Operands
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        self.product(operands).add_jets_to(result);
    }

    fn pull<J: Jet>(&self, side: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let ((u, diagonal, v_t), seed) =
            (self.factors(all), self.oriented(Work::copy_of(Block::new(seeds, result.shape))));
        let found = match (side, self) {
            (0, _) => (seed * &v_t.transposed()).map(|_, j, float| float * diagonal[j]),
            (1, _) => {
                let inner = u.transposed() * &seed * &v_t.transposed();
                let slope =
                    |i: usize| if matches!(self, Self::Inverted(_)) { -diagonal[i] * diagonal[i] } else { k(1.0) };
                Work::from_fn(all[1].shape, |i, _| inner.at(i, i) * slope(i))
            }
            (_, Self::Symmetric) => (seed.transposed() * &u).map(|_, j, float| float * diagonal[j]),
            _ => (u.transposed() * &seed).map(|i, _, float| float * diagonal[i]),
        };
        slopes.copy_from_slice(&found.floats);
    }
}

/// The pseudo-inverse of a matrix of full rank. It needs no vectors, so ties do not matter to it.
#[derive(Clone, Copy)]
pub struct PseudoInverse;

impl PseudoInverse {
    /// The slopes of `inverse` along a `change` of the matrix `a`. With both of them transposed, it is the pullback.
    fn slopes<J: Jet>(a: &Work<J>, inverse: &Work<J>, change: &Work<J>) -> Work<J> {
        let (flipped, first) = (change.transposed(), inverse * change * inverse);
        let outside = if a.shape[0] > a.shape[1] {
            let term = inverse * &inverse.transposed() * &flipped;
            let within = &term * a * inverse;
            term - within
        } else {
            let term = flipped * &(inverse.transposed() * inverse);
            let within = inverse * &(a * &term);
            term - within
        };
        outside - first
    }
}

impl Formula for PseudoInverse {
    fn reads(&self) -> Reads {
        Reads::All
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], shape: Shape, result: &mut [Num<J>]) {
        let [a, inverse] = [operands[0], Block::new(result, shape)].map(|block| Work::constant(&plane(block, 0)));
        Self::slopes(&a, &inverse, &Part::Whole.change(operands[0])).add_jets_to(result);
    }

    fn pull<J: Jet>(&self, _: usize, all: &[Block<J>], result: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let [a, inverse] = [all[0], result].map(|block| Work::copy_of(block).transposed());
        slopes.copy_from_slice(&Self::slopes(&a, &inverse, &Work::copy_of(Block::new(seeds, result.shape))).floats);
    }
}
