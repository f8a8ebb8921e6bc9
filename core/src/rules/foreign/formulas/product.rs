//! Products of matrices.

use super::{Block, Formula, Reads, Shape, add, are_finite, part, scaled, seeded};
use crate::runtime::memory::Ptr;
use crate::runtime::scalar::{Jet, Num};

/// Writes a library's product of two matrices over a third, which lies column by column. It takes `[rows, inner, columns]`.
pub type Kernel = fn([usize; 3], Plain, Plain, &mut [f64]);

/// The plain floats of a matrix, and the steps to its next row and to its next column.
pub type Plain<'a> = (&'a [f64], [usize; 2]);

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
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn factor(self) -> Factor<'a, J> {
        Factor { floats: self.floats, shape: self.shape, strides: [1, self.shape[0]], is_seed: false }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn seed(self) -> Factor<'a, J> {
        Factor { is_seed: true, ..self.factor() }
    }
}

impl<J: Jet> Factor<'_, J> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn transposed(self) -> Self {
        self.transposed_if(true)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn transposed_if(self, is_transposed: bool) -> Self {
        let flip = |[a, b]: [usize; 2]| if is_transposed { [b, a] } else { [a, b] };
        Factor { shape: flip(self.shape), strides: flip(self.strides), ..self }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at(self, row: usize, column: usize) -> Num<J> {
        self.floats[row * self.strides[0] + column * self.strides[1]]
    }
}

/// Overwrites `out` with the product of `a` and `b`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn multiply<J: Jet>(kernel: Option<Kernel>, a: Factor<J>, b: Factor<J>, out: &mut [Num<J>]) {
    let sizes = [a.shape[0], a.shape[1], b.shape[1]];
    if sizes.contains(&0) {
        return out.fill(Num::ZERO);
    }
    match kernel {
        Some(kernel) if sizes.iter().all(|size| *size >= LARGE) => by_kernel(kernel, sizes, a, b, out),
        _ => by_loops(a, b, out, |a, b| a * b),
    }
    if !are_finite(out) {
        carefully(a, b, out);
    }
}

/// Zeros that stand for what is constant or discarded must not meet an infinity or a NaN.
#[cold]
fn carefully<J: Jet>(a: Factor<J>, b: Factor<J>, out: &mut [Num<J>]) {
    by_loops(a, b, out, |x, y| {
        let term = Num { value: x.value * y.value, jet: (scaled(x, y.value) + scaled(y, x.value)).jet };
        let term = if a.is_seed { seeded(x, term) } else { term };
        if b.is_seed { seeded(y, term) } else { term }
    });
}

/// The inner loop runs along whichever direction of `a` lies together in memory.
#[cfg_attr(not(debug_assertions), inline(always))]
fn by_loops<J: Jet>(a: Factor<J>, b: Factor<J>, out: &mut [Num<J>], times: impl Fn(Num<J>, Num<J>) -> Num<J>) {
    let [rows, inner] = a.shape;
    out.fill(Num::ZERO);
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
    if size_of::<Num<J>>() == size_of::<f64>() {
        let [left, right] = [a, b].map(|factor| Ptr::to_shared(factor.floats).cast::<f64>());
        let mut multiply = |left: &[f64], right: &[f64]| {
            Ptr::to(out).cast().update(|out| kernel(sizes, (left, a.strides), (right, b.strides), out))
        };
        left.inspect(|left| right.inspect(|right| multiply(left, right)));
        return;
    }
    out.fill(Num::ZERO);
    let plane = |factor: Factor<J>, plane| Block::new(factor.floats, factor.shape).plane(plane);
    let values = (plane(a, 0), plane(b, 0));
    let mut add = |plane: usize, left: &[f64], right: &[f64]| {
        let mut terms = vec![0.0; out.len()];
        kernel(sizes, (left, a.strides), (right, b.strides), &mut terms);
        out.iter_mut().zip(terms).for_each(|(sum, term)| *part(sum, plane) += term);
    };
    let moves = |floats: &Vec<f64>| floats.iter().any(|float| *float != 0.0);
    // The values of a factor whose partner is a constant are not read, and are zeros.
    if (moves(&values.0) && moves(&values.1)) || values.0.iter().chain(&values.1).any(|float| float.is_nan()) {
        add(0, &values.0, &values.1);
    }
    for lane in 1..=J::WIDTH {
        Some(plane(a, lane)).filter(moves).into_iter().for_each(|left| add(lane, &left, &values.1));
        Some(plane(b, lane)).filter(moves).into_iter().for_each(|right| add(lane, &values.0, &right));
    }
}

/// The product of two operands. `LEFT` says which is the left factor, and `TRANSPOSED` whether that is transposed.
#[derive(Clone, Copy)]
pub struct Product<const LEFT: usize = 0, const TRANSPOSED: bool = false>(pub Option<Kernel>);

impl Product {
    /// The first times the second, by loops.
    pub const SMALL: Self = Product(None);
}

impl<const LEFT: usize, const TRANSPOSED: bool> Formula for Product<LEFT, TRANSPOSED> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn reads(&self) -> Reads {
        Reads::Others
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        let left = operands[LEFT].factor().transposed_if(TRANSPOSED);
        multiply(self.0, left, operands[1 - LEFT].factor(), result);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pull<J: Jet>(
        &self,
        side: usize,
        operands: &[Block<J>],
        result: Block<J>,
        seeds: &[Num<J>],
        slopes: &mut [Num<J>],
    ) {
        let (seed, other) = (Block::new(seeds, result.shape).seed(), operands[1 - side].factor());
        match (side == LEFT, TRANSPOSED) {
            (true, false) => multiply(self.0, seed, other.transposed(), slopes),
            (true, true) => multiply(self.0, other, seed.transposed(), slopes),
            (false, _) => multiply(self.0, other.transposed_if(!TRANSPOSED), seed, slopes),
        }
    }
}
