//! `SymmetricEigen` and `SVD`. Their fields are public, so each has a shadow of its own.

use super::prelude::*;
use super::spectra::{PseudoInverse, Recomposed, Spectrum, Values, Vectors};
use super::systems::Thin;
use super::work::{Work, plane, widened};
use crate::rules::held::{lend, nothing, wrapped};
use crate::runtime::shadow::{Field, Visit, fingerprints, name};
use core::mem::offset_of;
use nalgebra::{DMatrix, DimDiff, DimMin, DimMinimum, DimSub, OVector, SVD, SymmetricEigen};

/// The shadow of a decomposition.
#[derive(Clone, Copy)]
pub struct Factors<M: Mode, U, S, V> {
    left: U,
    values: S,
    right: V,
    /// That of the matrix itself, if singular values are tied. A solve has a derivative there, and the vectors have none.
    source: Heap<M>,
    /// The fingerprint of the fields for which `source` stands, or else zero.
    mark: u64,
}

impl<M: Mode, U: Shadow, S: Shadow, V: Shadow> Shadow for Factors<M, U, S, V> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Factors { left: U::ZERO, values: S::ZERO, right: V::ZERO, source: Heap::ZERO, mark: 0 };
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.left.visit(&mut other.left, visitor);
        self.values.visit(&mut other.values, visitor);
        self.right.visit(&mut other.right, visitor);
        self.source.visit(&mut other.source, visitor);
        visitor.link(&mut self.mark, &mut other.mark);
    }
}

crate::__peeled!([M: Mode, U, S, V] Factors<M, U, S, V>);

macro_rules! fields {
    ($($name:ident => $field:ident: $Shadow:ident),*) => {$(
        impl<M: Mode, U, S, V, const VARIANT: u64> Field<VARIANT, { name(stringify!($name)) }, $Shadow> for Factors<M, U, S, V> {
            const OFFSET: usize = offset_of!(Self, $field);
        }
    )*};
}

fields!(eigenvectors => left: U, eigenvalues => values: S, u => left: U, singular_values => values: S, v_t => right: V);

impl<M: Mode, U: Shadow, S: Shadow, V: Shadow> Factors<M, U, S, V> {
    fn of(
        tape: &mut Tape<M>,
        (left, values, right): (Held<U>, Held<S>, Held<V>),
        source: Heap<M>,
        mark: u64,
    ) -> Held<Self> {
        let cells = (left.cell, values.cell, right.cell);
        let shadow = Factors { left: left.shadow, values: values.shadow, right: right.shadow, source, mark };
        hold(tape, shadow, move |_, seed| {
            accumulate(cells.0, seed.left);
            accumulate(cells.1, seed.values);
            accumulate(cells.2, seed.right);
        })
    }

    fn places(place: Ptr<Self>) -> (Ptr<U>, Ptr<S>, Ptr<V>) {
        (
            place.field(offset_of!(Self, left)),
            place.field(offset_of!(Self, values)),
            place.field(offset_of!(Self, right)),
        )
    }
}

/// Lends the shadow of a value that `borrow` uses up.
fn consume<M: Mode, S: Shadow, R>(
    tape: &mut Tape<M>,
    mut held: Held<S>,
    borrow: impl FnOnce(&mut Tape<M>, Ptr<S>) -> R,
) -> R {
    let result = lend(tape, &mut held, borrow);
    release(tape, held.shadow);
    result
}

impl<T: Entry, D: Dim> Shadowed for SymmetricEigen<T, D>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
    OMatrix<T, D, D>: Shadowed,
    OVector<T, D>: Shadowed,
{
    type Shadow<M: Mode> = Factors<M, Of<OMatrix<T, D, D>, M>, Of<OVector<T, D>, M>, Inert>;
}

impl<N: Mode, T: Entry, D: Dim, U, S> ZeroOf<SymmetricEigen<T, D>> for Factors<N, U, S, Inert>
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
    U: ZeroOf<OMatrix<T, D, D>>,
    S: ZeroOf<OVector<T, D>>,
{
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &SymmetricEigen<T, D>) -> Self {
        Factors {
            left: U::zero_of(tape, &value.eigenvectors),
            values: S::zero_of(tape, &value.eigenvalues),
            ..Self::ZERO
        }
    }
}

fn symmetric<T: Entry, D: Dim>(eigen: &SymmetricEigen<T, D>) -> Spectrum
where
    DefaultAllocator: Allocator<D, D> + Allocator<D>,
{
    Spectrum::symmetric(widened(&eigen.eigenvectors), eigen.eigenvalues.as_slice())
}

/// What an eigendecomposition asks of the allocator.
pub trait Tridiagonal<D: DimSub<U1>>: Allocator<D, D> + Allocator<D> + Allocator<DimDiff<D, U1>> {}

impl<D: DimSub<U1>, A: Allocator<D, D> + Allocator<D> + Allocator<DimDiff<D, U1>>> Tridiagonal<D> for A {}

#[allow(clippy::type_complexity)]
fn eigen<M: Mode, T: Entry, D: DimSub<U1>, S: Storage<T, D, D>>(
    tape: &mut Tape<M>,
    matrix: &Matrix<T, D, D, S>,
    place: Ptr<impl Operand<M, Matrix<T, D, D, S>>>,
) -> (SymmetricEigen<T, D>, Held<Of<SymmetricEigen<T, D>, M>>)
where
    DefaultAllocator: Tridiagonal<D>,
    OMatrix<T, D, D>: Produced<M>,
    OVector<T, D>: Produced<M>,
{
    let (eigen, operand) = (SymmetricEigen::new(matrix.clone_owned()), ((matrix,), (place,)));
    let spectrum = symmetric(&eigen);
    let (eigenvectors, left) = derived(tape, Vectors::left(&spectrum), operand, eigen.eigenvectors);
    let (eigenvalues, values) = derived(tape, Values(spectrum), operand, eigen.eigenvalues);
    (SymmetricEigen { eigenvectors, eigenvalues }, Factors::of(tape, (left, values, nothing()), Heap::ZERO, 0))
}

type Left<T, R, C> = Option<OMatrix<T, R, DimMinimum<R, C>>>;
type Diagonal<T, R, C> = OVector<T, DimMinimum<R, C>>;
type Right<T, R, C> = Option<OMatrix<T, DimMinimum<R, C>, C>>;

impl<T: Entry, R: DimMin<C>, C: Dim> Shadowed for SVD<T, R, C>
where
    DefaultAllocator: Thin<R, C>,
    Left<T, R, C>: Shadowed,
    Diagonal<T, R, C>: Shadowed,
    Right<T, R, C>: Shadowed,
{
    type Shadow<M: Mode> = Factors<M, Of<Left<T, R, C>, M>, Of<Diagonal<T, R, C>, M>, Of<Right<T, R, C>, M>>;
}

impl<N: Mode, T: Entry, R: DimMin<C>, C: Dim, U, S, V> ZeroOf<SVD<T, R, C>> for Factors<N, U, S, V>
where
    DefaultAllocator: Thin<R, C>,
    U: ZeroOf<Left<T, R, C>>,
    S: ZeroOf<Diagonal<T, R, C>>,
    V: ZeroOf<Right<T, R, C>>,
{
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &SVD<T, R, C>) -> Self {
        let (left, values) = (U::zero_of(tape, &value.u), S::zero_of(tape, &value.singular_values));
        Factors { left, values, right: V::zero_of(tape, &value.v_t), ..Self::ZERO }
    }
}

/// The same for a singular value decomposition.
pub trait Bidiagonal<R: DimMin<C, Output: DimSub<U1>>, C: Dim>:
    Thin<R, C> + Allocator<R> + Allocator<C> + Allocator<DimDiff<DimMinimum<R, C>, U1>>
{
}

impl<R: DimMin<C, Output: DimSub<U1>>, C: Dim, A> Bidiagonal<R, C> for A where
    A: Thin<R, C> + Allocator<R> + Allocator<C> + Allocator<DimDiff<DimMinimum<R, C>, U1>>
{
}

/// The fields as plain matrices, which are empty if they are absent.
fn fields<T: Entry, R: DimMin<C>, C: Dim>(svd: &SVD<T, R, C>) -> [DMatrix<f64>; 3]
where
    DefaultAllocator: Thin<R, C>,
{
    let (u, v_t) = (svd.u.as_ref().map(widened), svd.v_t.as_ref().map(widened));
    [u.unwrap_or_default(), widened(&svd.singular_values), v_t.unwrap_or_default()]
}

fn fingerprint(fields: &[DMatrix<f64>; 3]) -> u64 {
    fingerprints(fields.iter().flatten().map(|float| float.to_bits())) | 1
}

#[allow(clippy::type_complexity)]
fn singular<M: Mode, T: Entry, R: DimMin<C>, C: Dim, S: Storage<T, R, C>>(
    tape: &mut Tape<M>,
    (matrix, place): (&Matrix<T, R, C, S>, Ptr<impl Operand<M, Matrix<T, R, C, S>>>),
    svd: SVD<T, R, C>,
) -> (SVD<T, R, C>, Held<Of<SVD<T, R, C>, M>>)
where
    DefaultAllocator: Thin<R, C>,
    Left<T, R, C>: Produced<M>,
    Diagonal<T, R, C>: Produced<M>,
    Right<T, R, C>: Produced<M>,
{
    let given = (svd.u.as_ref().map(widened), svd.singular_values.as_slice(), svd.v_t.as_ref().map(widened));
    let (spectrum, operand) = (Spectrum::singular(matrix, given), ((matrix,), (place,)));
    let (source, mark) = match spectrum.has_ties() {
        true => (derived(tape, joined(), operand, widened(matrix)).1.shadow, fingerprint(&fields(&svd))),
        false => (Heap::ZERO, 0),
    };
    let (u, left) = derived(tape, Vectors::left(&spectrum), operand, svd.u);
    let (v_t, right) = derived(tape, Vectors::right(&spectrum), operand, svd.v_t);
    let (singular_values, values) = derived(tape, Values(spectrum), operand, svd.singular_values);
    (SVD { u, singular_values, v_t }, Factors::of(tape, (left, values, right), source, mark))
}

/// The matrix that a decomposition with both its vectors stands for, or its pseudo-inverse.
#[allow(clippy::type_complexity)]
fn recomposed<M: Mode, T: Entry, R: DimMin<C>, C: Dim>(
    tape: &mut Tape<M>,
    (svd, place): (&SVD<T, R, C>, At<SVD<T, R, C>, M>),
    formula: Recomposed,
) -> (DMatrix<f64>, Held<Heap<M>>)
where
    DefaultAllocator: Thin<R, C>,
    Left<T, R, C>: Produced<M>,
    Diagonal<T, R, C>: Produced<M>,
    Right<T, R, C>: Produced<M>,
{
    let (fields, Factors { source, mark, .. }) = (fields(svd), place.get().unwrap_or(Shadow::ZERO));
    let factors = fields.each_ref().map(Work::<()>::constant);
    let product = |formula: Recomposed| plane(formula.product(&factors.each_ref().map(Work::block)).block(), 0);
    let (is_intact, source) = (mark == fingerprint(&fields), (Ptr::to_shared(&source),));
    match formula {
        Recomposed::Whole if is_intact => derived(tape, joined(), ((&product(formula),), source), product(formula)),
        Recomposed::Inverted(least) if is_intact && fields[1].min() > least => {
            derived(tape, PseudoInverse, ((&product(Recomposed::Whole),), source), product(formula))
        }
        _ => {
            derived(tape, formula, ((&svd.u, &svd.singular_values, &svd.v_t), Factors::places(place)), product(formula))
        }
    }
}

/// The library's `value`, if it has one, with the shadow of the same floats that `make` gives.
#[allow(clippy::type_complexity)]
fn restated<M: Mode, X: Produced<M>>(
    tape: &mut Tape<M>,
    value: Result<X, &'static str>,
    make: impl FnOnce(&mut Tape<M>) -> (DMatrix<f64>, Held<Heap<M>>),
) -> (Result<X, &'static str>, Held<Of<Result<X, &'static str>, M>>) {
    let Ok(value) = value else { return (value, nothing()) };
    let (floats, held) = make(tape);
    let (value, held) = derived(tape, joined(), ((floats,), (held.shadow,)), value);
    (Ok(value), wrapped(held))
}

library! {
    impl<T: Entry, D: DimSub<U1>, S: Storage<T, D, D>> Matrix<T, D, D, S> where DefaultAllocator: Tridiagonal<D> {
        fn symmetric_eigenvalues(&self) -> OVector<T, D> { Values(symmetric(&this.clone_owned().symmetric_eigen())) }

        #[recorded]
        fn symmetric_eigen(self) -> SymmetricEigen<T, D>
        where
            Self: Produced<M>, OMatrix<T, D, D>: Produced<M>, OVector<T, D>: Produced<M>,
        {
            consume(tape, d_this, |tape, place| eigen(tape, &this, place))
        }
    }

    impl<T: Entry, D: DimSub<U1>> SymmetricEigen<T, D> where DefaultAllocator: Tridiagonal<D> {
        #[recorded]
        fn new(matrix: OMatrix<T, D, D>) -> Self where OMatrix<T, D, D>: Produced<M>, OVector<T, D>: Produced<M> {
            consume(tape, d_matrix, |tape, place| eigen(tape, &matrix, place))
        }

        #[recorded]
        fn recompose(&self) -> OMatrix<T, D, D> where OMatrix<T, D, D>: Produced<M>, OVector<T, D>: Produced<M> {
            let ((vectors, values, _), all) = (Factors::places(d_this.shadow), &this.eigenvectors);
            let operands = ((all, &this.eigenvalues, all), (vectors, values, vectors));
            derived(tape, Recomposed::Symmetric, operands, this.recompose())
        }
    }
}

library! {
    impl<T: Entry, R: DimMin<C, Output: DimSub<U1>>, C: Dim, S: Storage<T, R, C>> Matrix<T, R, C, S>
    where
        DefaultAllocator: Bidiagonal<R, C>,
    {
        #[recorded]
        fn svd(self, has_u: bool, has_v: bool) -> SVD<T, R, C>
        where
            Left<T, R, C>: Produced<M>, Diagonal<T, R, C>: Produced<M>, Right<T, R, C>: Produced<M>,
            Self: Produced<M>,
        {
            consume(tape, d_this, |tape, place| singular(tape, (&this, place), this.clone_owned().svd(has_u, has_v)))
        }

        #[recorded]
        fn singular_values(&self) -> Diagonal<T, R, C>
        where
            Left<T, R, C>: Produced<M>, Diagonal<T, R, C>: Produced<M>, Right<T, R, C>: Produced<M>,
            Self: Produced<M>,
        {
            let values = this.singular_values();
            let formula = Values(Spectrum::singular(this, (None, values.as_slice(), None)));
            derived(tape, formula, ((this,), (d_this.shadow,)), values)
        }

        #[recorded]
        fn pseudo_inverse(self, #[constant] least: T) -> Result<OMatrix<T, C, R>, &'static str>
        where
            Left<T, R, C>: Produced<M>, Diagonal<T, R, C>: Produced<M>, Right<T, R, C>: Produced<M>,
            Self: Produced<M>, DefaultAllocator: Allocator<C, R>, OMatrix<T, C, R>: Produced<M>,
        {
            let svd = SVD::new_unordered(this.clone_owned(), true, true);
            let (svd, held) = consume(tape, d_this, |tape, place| singular(tape, (&this, place), svd));
            consume(tape, held, |tape, place| {
                let formula = Recomposed::Inverted(least.widen());
                restated(tape, svd.clone().pseudo_inverse(least), |tape| recomposed(tape, (&svd, place), formula))
            })
        }
    }

    impl<T: Entry, R: DimMin<C, Output: DimSub<U1>>, C: Dim> SVD<T, R, C> where DefaultAllocator: Bidiagonal<R, C> {
        #[recorded]
        fn new(matrix: OMatrix<T, R, C>, has_u: bool, has_v: bool) -> Self
        where
            Left<T, R, C>: Produced<M>, Diagonal<T, R, C>: Produced<M>, Right<T, R, C>: Produced<M>,
            OMatrix<T, R, C>: Produced<M>,
        {
            consume(tape, d_matrix, |tape, place| singular(tape, (&matrix, place), Self::new(matrix.clone(), has_u, has_v)))
        }

        #[recorded]
        fn recompose(self) -> Result<OMatrix<T, R, C>, &'static str>
        where
            Left<T, R, C>: Produced<M>, Diagonal<T, R, C>: Produced<M>, Right<T, R, C>: Produced<M>,
            OMatrix<T, R, C>: Produced<M>,
        {
            consume(tape, d_this, |tape, place| {
                restated(tape, this.clone().recompose(), |tape| recomposed(tape, (&this, place), Recomposed::Whole))
            })
        }

        #[recorded]
        fn pseudo_inverse(self, #[constant] least: T) -> Result<OMatrix<T, C, R>, &'static str>
        where
            Left<T, R, C>: Produced<M>, Diagonal<T, R, C>: Produced<M>, Right<T, R, C>: Produced<M>,
            DefaultAllocator: Allocator<C, R>, OMatrix<T, C, R>: Produced<M>,
        {
            consume(tape, d_this, |tape, place| {
                let formula = Recomposed::Inverted(least.widen());
                restated(tape, this.clone().pseudo_inverse(least), |tape| recomposed(tape, (&this, place), formula))
            })
        }

        #[recorded]
        fn solve<P: Dim, Q: Dim, B: Storage<T, P, Q>>(&self, side: &Matrix<T, P, Q, B>, #[constant] least: T)
            -> Result<OMatrix<T, C, Q>, &'static str>
        where
            Left<T, R, C>: Produced<M>, Diagonal<T, R, C>: Produced<M>, Right<T, R, C>: Produced<M>,
            DefaultAllocator: Allocator<C, Q> + Allocator<DimMinimum<R, C>, Q>, ShapeConstraint: SameNumberOfRows<R, P>,
            Matrix<T, P, Q, B>: Produced<M>, OMatrix<T, C, Q>: Produced<M>,
        {
            restated(tape, this.solve(side, least), |tape| {
                let (inverse, held) = recomposed(tape, (this, d_this.shadow), Recomposed::Inverted(least.widen()));
                let solution = DMatrix::zeros(inverse.nrows(), side.ncols());
                derived(tape, PRODUCT, ((inverse, side), (held.shadow, d_side.shadow)), solution)
            })
        }
    }
}
