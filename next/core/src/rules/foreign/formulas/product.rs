//! Products of matrices.

use super::{Block, Formula, Reads, Shape, add, scaled, seeded};
use crate::runtime::scalar::{Jet, Num};

/// A library's product of two matrices of plain floats, all three column by column. It takes `[rows, inner, columns]`.
pub type Kernel = fn([usize; 3], &[f64], &[f64]) -> Vec<f64>;

/// Below this size in any direction, copying the factors costs more than a kernel saves.
const LARGE: usize = 8;

/// A factor of a product.
#[derive(Clone, Copy)]
pub struct Factor<'a, J> {
    floats: &'a [Num<J>],
    pub shape: Shape,
    strides: [usize; 2],
    /// Whether it is a seed, whose zeros discard whatever they meet.
    is_seed: bool,
}

impl<'a, J: Jet> Block<'a, J> {
    #[inline]
    pub fn factor(self) -> Factor<'a, J> {
        Factor { floats: self.floats, shape: self.shape, strides: [1, self.shape[0]], is_seed: false }
    }

    #[inline]
    pub fn seed(self) -> Factor<'a, J> {
        Factor { is_seed: true, ..self.factor() }
    }
}

impl<J: Jet> Factor<'_, J> {
    #[inline]
    pub fn transposed(self) -> Self {
        self.transposed_if(true)
    }

    #[inline]
    pub fn transposed_if(self, is_transposed: bool) -> Self {
        let flip = |[a, b]: [usize; 2]| if is_transposed { [b, a] } else { [a, b] };
        Factor { shape: flip(self.shape), strides: flip(self.strides), ..self }
    }

    #[inline]
    pub fn at(self, row: usize, column: usize) -> Num<J> {
        self.floats[row * self.strides[0] + column * self.strides[1]]
    }

    fn plane(self, plane: usize) -> Vec<f64> {
        let mut floats = Vec::with_capacity(self.floats.len());
        for column in 0..self.shape[1] {
            floats.extend((0..self.shape[0]).map(|row| *part(&mut self.at(row, column), plane)));
        }
        floats
    }
}

/// The value as plane zero, and then each lane of the jet.
#[inline]
pub fn part<J: Jet>(float: &mut Num<J>, plane: usize) -> &mut f64 {
    if plane == 0 { &mut float.value } else { float.jet.lane(plane - 1) }
}

/// Overwrites `out` with the product of `a` and `b`.
#[inline]
pub fn multiply<J: Jet>(kernel: Option<Kernel>, a: Factor<J>, b: Factor<J>, out: &mut [Num<J>]) {
    let sizes = [a.shape[0], a.shape[1], b.shape[1]];
    out.fill(Num::ZERO);
    if sizes.contains(&0) {
        return;
    }
    match kernel {
        Some(kernel) if sizes.iter().all(|size| *size >= LARGE) => by_kernel(kernel, sizes, a, b, out),
        _ => by_loops(a, b, out, |a, b| a * b),
    }
    let is_finite = |mut float: Num<J>| (0..=J::WIDTH).all(|plane| part(&mut float, plane).is_finite());
    if !out.iter().fold(true, |all, &float| all & is_finite(float)) {
        carefully(a, b, out);
    }
}

/// Zeros that stand for what is constant or discarded must not meet an infinity or a NaN.
#[cold]
fn carefully<J: Jet>(a: Factor<J>, b: Factor<J>, out: &mut [Num<J>]) {
    out.fill(Num::ZERO);
    by_loops(a, b, out, |x, y| {
        let term = Num { value: x.value * y.value, jet: (scaled(x, y.value) + scaled(y, x.value)).jet };
        let term = if a.is_seed { seeded(x, term) } else { term };
        if b.is_seed { seeded(y, term) } else { term }
    });
}

/// The inner loop runs along whichever direction of `a` lies together in memory.
#[inline]
fn by_loops<J: Jet>(a: Factor<J>, b: Factor<J>, out: &mut [Num<J>], times: impl Fn(Num<J>, Num<J>) -> Num<J>) {
    let [rows, inner] = a.shape;
    for (column, sums) in out.chunks_exact_mut(rows).enumerate() {
        if a.strides[0] == 1 && rows > 1 {
            for (step, line) in a.floats.chunks_exact(rows).enumerate() {
                let factor = b.at(step, column);
                sums.iter_mut().zip(line).for_each(|(sum, &float)| add(sum, times(float, factor)));
            }
        } else {
            for (sum, line) in sums.iter_mut().zip(a.floats.chunks_exact(inner)) {
                line.iter().enumerate().for_each(|(step, &float)| add(sum, times(float, b.at(step, column))));
            }
        }
    }
}

fn by_kernel<J: Jet>(kernel: Kernel, sizes: [usize; 3], a: Factor<J>, b: Factor<J>, out: &mut [Num<J>]) {
    let values = (a.plane(0), b.plane(0));
    let mut add = |plane: usize, left: &[f64], right: &[f64]| {
        out.iter_mut().zip(kernel(sizes, left, right)).for_each(|(sum, term)| *part(sum, plane) += term);
    };
    let moves = |floats: &Vec<f64>| floats.iter().any(|float| *float != 0.0);
    // The values of a factor whose partner is a constant are not read, and are zeros.
    if (moves(&values.0) && moves(&values.1)) || values.0.iter().chain(&values.1).any(|float| float.is_nan()) {
        add(0, &values.0, &values.1);
    }
    for plane in 1..=J::WIDTH {
        Some(a.plane(plane)).filter(moves).into_iter().for_each(|left| add(plane, &left, &values.1));
        Some(b.plane(plane)).filter(moves).into_iter().for_each(|right| add(plane, &values.0, &right));
    }
}

/// The product of two operands.
#[derive(Clone, Copy)]
pub struct Product {
    pub kernel: Option<Kernel>,
    /// Which operand is the left factor, and whether it is transposed.
    pub left: usize,
    pub is_transposed: bool,
}

impl Product {
    /// The first times the second, by loops.
    pub const SMALL: Self = Product { kernel: None, left: 0, is_transposed: false };
}

impl Formula for Product {
    #[inline]
    fn reads(&self) -> Reads {
        Reads::Others
    }

    #[inline]
    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let left = operands[self.left].factor().transposed_if(self.is_transposed);
        multiply(self.kernel, left, operands[1 - self.left].factor(), result);
    }

    #[inline]
    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    ) {
        let (seed, other) = (Block::new(seeds, result.shape).seed(), operands[1 - side].factor());
        match (side == self.left, self.is_transposed) {
            (true, false) => multiply(self.kernel, seed, other.transposed(), slopes),
            (true, true) => multiply(self.kernel, other, seed.transposed(), slopes),
            (false, _) => multiply(self.kernel, other.transposed_if(!self.is_transposed), seed, slopes),
        }
    }
}
