//! Inverses, determinants and linear systems.

use super::{At, Curved, Factor, Kernels, RESULT, Reads, Rule, add_product, add_to, inner, is_zero, sign, with_zeros};
use crate::__private::{Guard, Scalar};
use core::marker::PhantomData;

#[inline(always)]
fn negate<S: Scalar>(floats: &mut [S]) {
    floats.iter_mut().for_each(|float| *float = -*float);
}

/// `out -= a * b * c`, for square matrices.
#[inline]
fn subtract_triple<S: Scalar, K: Kernels<S>>(out: &mut [S], [a, b, c]: [Factor<'_, S>; 3]) {
    with_zeros(out.len(), |partial| {
        add_product::<S, K>(partial, a, b);
        negate(partial);
        add_product::<S, K>(out, Factor::new(partial, [a.rows, a.rows]), c);
    });
}

macro_rules! with_kernels {
    ($($name:ident),*) => {$(
        pub struct $name<K>(PhantomData<K>);

        impl<K> $name<K> {
            #[inline(always)]
            pub fn new() -> Self {
                Self(PhantomData)
            }
        }
    )*};
}

with_kernels!(Inverse, Determinant);

impl<K: 'static> Reads for Inverse<K> {
    type Form = Curved;

    fn reads(_: usize, _: usize) -> bool {
        false
    }
}

impl<S: Scalar, K: Kernels<S>> Rule<S> for Inverse<K> {
    #[inline]
    fn push(&self, at: &impl At<S>, _: usize, tangent: &[S], out: &mut [S]) {
        let inverse = Factor::new(at.floats(RESULT), at.dims(0));
        if !is_zero(tangent) {
            subtract_triple::<S, K>(out, [inverse, Factor::new(tangent, at.dims(0)), inverse]);
        }
    }

    #[inline]
    fn pull(&self, at: &impl At<S>, _: usize, seed: &[S], shadow: &mut [S]) {
        let inverse = Factor::new(at.floats(RESULT), at.dims(0)).t();
        if !is_zero(seed) {
            subtract_triple::<S, K>(shadow, [inverse, Factor::new(seed, at.dims(0)), inverse]);
        }
    }

    fn bend(&self, [at, dots]: [&impl At<S>; 2], _: usize, seed: &[S], shadow: &mut [S], _: Guard) {
        let [inverse, change, seed] =
            [at.floats(RESULT), dots.floats(RESULT), seed].map(|floats| Factor::new(floats, at.dims(0)));
        subtract_triple::<S, K>(shadow, [change.t(), seed, inverse.t()]);
        subtract_triple::<S, K>(shadow, [inverse.t(), seed, change.t()]);
    }
}

/// The signed determinant of a matrix without one row and one column.
#[inline]
pub fn cofactor<S: Scalar, K: Kernels<S> + ?Sized>(matrix: &[S], size: usize, row: usize, column: usize) -> S {
    let get = |i: usize, j: usize| matrix[i + usize::from(i >= row) + (j + usize::from(j >= column)) * size];
    // Of two rows, in the two columns from `j` on.
    let wedge = |a: usize, b: usize, j: usize| get(a, j) * get(b, j + 1) - get(b, j) * get(a, j + 1);
    let minor = match size - 1 {
        0 => sign(false),
        1 => get(0, 0),
        2 => wedge(0, 1, 0),
        3 => get(0, 0) * wedge(1, 2, 1) - get(1, 0) * wedge(0, 2, 1) + get(2, 0) * wedge(0, 1, 1),
        rest => K::determinant(&(0..rest * rest).map(|i| get(i % rest, i / rest)).collect::<Vec<_>>(), rest),
    };
    sign::<S>((row + column) % 2 == 1) * minor
}

/// Shows the partials of a determinant. They exist for a singular matrix too.
#[inline]
fn with_cofactors<S: Scalar, K: Kernels<S>>(matrix: &[S], size: usize, read: impl FnOnce(&[S])) {
    with_zeros(matrix.len(), |cofactors| {
        if size <= 4 || !K::cofactors(matrix, size, cofactors) {
            (0..size)
                .for_each(|j| (0..size).for_each(|i| cofactors[i + j * size] = cofactor::<S, K>(matrix, size, i, j)));
        }
        read(cofactors);
    });
}

impl<K: 'static> Reads for Determinant<K> {
    type Form = Curved;
}

impl<S: Scalar, K: Kernels<S>> Rule<S> for Determinant<K> {
    #[inline]
    fn push(&self, at: &impl At<S>, _: usize, tangent: &[S], out: &mut [S]) {
        if !is_zero(tangent) {
            with_cofactors::<S, K>(at.floats(0), at.dims(0)[0], |cofactors| out[0] += inner(cofactors, tangent));
        }
    }

    #[inline]
    fn pull(&self, at: &impl At<S>, _: usize, seed: &[S], shadow: &mut [S]) {
        if !is_zero(seed) {
            with_cofactors::<S, K>(at.floats(0), at.dims(0)[0], |cofactors| {
                shadow.iter_mut().zip(cofactors).for_each(|(sum, &cofactor)| *sum += seed[0] * cofactor);
            });
        }
    }

    /// A cofactor is linear in each column but its own.
    fn bend(&self, [at, dots]: [&impl At<S>; 2], _: usize, seed: &[S], shadow: &mut [S], _: Guard) {
        let [size, _] = at.dims(0);
        for column in (0..size).map(|j| j * size..(j + 1) * size) {
            if is_zero(&dots.floats(0)[column.clone()]) {
                continue;
            }
            let mut moved = at.floats(0).to_vec();
            moved[column.clone()].copy_from_slice(&dots.floats(0)[column.clone()]);
            with_cofactors::<S, K>(&moved, size, |cofactors| {
                (0..size * size).filter(|i| !column.contains(i)).for_each(|i| shadow[i] += seed[0] * cofactors[i]);
            });
        }
    }
}

/// A square matrix, in a form that solves systems.
pub trait System<S: Scalar>: 'static {
    type Kernels: Kernels<S>;

    /// Overwrites each of the columns `b` with `A⁻¹ b`, or with `A⁻ᵀ b`.
    fn solve(&self, columns: &mut [S], is_transposed: bool);

    /// Turns a change of the operand into that of `A`, where `A` is only part of it. It is its own transpose.
    fn restrict(&self, _change: &mut [S]) {}
}

/// The solution `x` of `A x = b`, for the operands `(A, b)`.
pub struct Solution<A>(A);

impl<A> Solution<A> {
    #[inline(always)]
    pub fn of(system: A) -> Self {
        Self(system)
    }
}

impl<A: 'static> Reads for Solution<A> {
    type Form = Curved;

    fn reads(_: usize, _: usize) -> bool {
        false
    }
}

impl<A> Solution<A> {
    fn solved<S: Scalar>(&self, columns: &[S], is_transposed: bool) -> Vec<S>
    where
        A: System<S>,
    {
        let mut columns = columns.to_vec();
        self.0.solve(&mut columns, is_transposed);
        columns
    }

    /// `-change * columns`, where `change` is a tangent of the first operand.
    fn moved<S: Scalar>(&self, at: &impl At<S>, change: &[S], columns: &[S], is_transposed: bool) -> Vec<S>
    where
        A: System<S>,
    {
        let (mut change, mut product) = (change.to_vec(), vec![S::ad_zero(); columns.len()]);
        self.0.restrict(&mut change);
        let change = Factor::new(&change, at.dims(0));
        let change = if is_transposed { change.t() } else { change };
        add_product::<S, A::Kernels>(&mut product, change, Factor::new(columns, at.dims(1)));
        negate(&mut product);
        product
    }

    /// `shadow -= adjoint * solutionᵀ`.
    fn subtract_outer<S: Scalar>(&self, at: &impl At<S>, mut adjoint: Vec<S>, solution: &[S], shadow: &mut [S])
    where
        A: System<S>,
    {
        negate(&mut adjoint);
        with_zeros(shadow.len(), |outer| {
            add_product::<S, A::Kernels>(
                outer,
                Factor::new(&adjoint, at.dims(1)),
                Factor::new(solution, at.dims(1)).t(),
            );
            self.0.restrict(outer);
            add_to(shadow, outer);
        });
    }
}

impl<S: Scalar, A: System<S>> Rule<S> for Solution<A> {
    fn push(&self, at: &impl At<S>, operand: usize, tangent: &[S], out: &mut [S]) {
        match operand {
            _ if is_zero(tangent) => {}
            0 => add_to(out, &self.solved(&self.moved(at, tangent, at.floats(RESULT), false), false)),
            _ => add_to(out, &self.solved(tangent, false)),
        }
    }

    fn pull(&self, at: &impl At<S>, operand: usize, seed: &[S], shadow: &mut [S]) {
        match operand {
            _ if is_zero(seed) => {}
            0 => self.subtract_outer(at, self.solved(seed, true), at.floats(RESULT), shadow),
            _ => add_to(shadow, &self.solved(seed, true)),
        }
    }

    fn bend(&self, [at, dots]: [&impl At<S>; 2], operand: usize, seed: &[S], shadow: &mut [S], _: Guard) {
        let adjoint = self.solved(seed, true);
        let change = self.solved(&self.moved(at, dots.floats(0), &adjoint, true), true);
        if operand == 1 {
            return add_to(shadow, &change);
        }
        self.subtract_outer(at, change, at.floats(RESULT), shadow);
        self.subtract_outer(at, adjoint, dots.floats(RESULT), shadow);
    }
}
