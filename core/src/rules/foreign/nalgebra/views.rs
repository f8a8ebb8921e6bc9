//! The methods of matrices that lend their floats, or that visit them with a closure.

use super::prelude::*;
use crate::rules::held::apply;
use nalgebra::indexing::{MatrixIndex, MatrixIndexMut};
use nalgebra::iter::{ColumnIter, ColumnIterMut, MatrixIter, MatrixIterMut, RowIter, RowIterMut};
use nalgebra::{DimRange, MatrixView, MatrixViewMut, Scalar as Any};

iterators! {
    [T, R: Dim, C: Dim, S: RawStorage<T, R, C>] MatrixIter<'_, T, R, C, S>,
    [T, R: Dim, C: Dim, S: RawStorage<T, R, C>] RowIter<'_, T, R, C, S>,
    [T, R: Dim, C: Dim, S: RawStorage<T, R, C>] ColumnIter<'_, T, R, C, S>,
    [T, R: Dim, C: Dim, S: RawStorageMut<T, R, C>] MatrixIterMut<'_, T, R, C, S>,
    [T, R: Dim, C: Dim, S: RawStorageMut<T, R, C>] RowIterMut<'_, T, R, C, S>,
    [T, R: Dim, C: Dim, S: RawStorageMut<T, R, C>] ColumnIterMut<'_, T, R, C, S>,
}

iterables! {
    [T: Any, R: Dim, C: Dim, S: RawStorage<T, R, C>] &Matrix<T, R, C, S> => At<Matrix<T, R, C, S>, M>
        where [Matrix<T, R, C, S>: Mirrored<M>];
    [T: Any, R: Dim, C: Dim, S: RawStorageMut<T, R, C>] &mut Matrix<T, R, C, S> => At<Matrix<T, R, C, S>, M>
        where [Matrix<T, R, C, S>: Mirrored<M>];
}

/// The shared and the mutable form of each method that gives a view of so many rows and columns.
macro_rules! parts {
    ($($shared:ident $mutable:ident [$($N:ident),*] ($($argument:ident: $A:ty),*) -> $Rows:ty, $Columns:ty;)*) => {
        library! {
            impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>> Matrix<T, R, C, S> {
                $(#[borrows]
                fn $shared<$(const $N: usize),*>(&self, $($argument: $A),*)
                    -> MatrixView<'a, T, $Rows, $Columns, S::RStride, S::CStride>;)*
            }

            impl<T: Float, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> Matrix<T, R, C, S> {
                $(#[borrows]
                fn $mutable<$(const $N: usize),*>(&mut self, $($argument: $A),*)
                    -> MatrixViewMut<'a, T, $Rows, $Columns, S::RStride, S::CStride>;)*
            }
        }
    };
}

parts! {
    row row_mut [] (index: usize) -> U1, C;
    column column_mut [] (index: usize) -> R, U1;
    rows rows_mut [] (first: usize, count: usize) -> Dyn, C;
    columns columns_mut [] (first: usize, count: usize) -> R, Dyn;
    view view_mut [] (start: (usize, usize), shape: (usize, usize)) -> Dyn, Dyn;
    fixed_rows fixed_rows_mut [N] (first: usize) -> Const<N>, C;
    fixed_columns fixed_columns_mut [N] (first: usize) -> R, Const<N>;
    fixed_view fixed_view_mut [N, K] (row: usize, column: usize) -> Const<N>, Const<K>;
}

/// The same for the methods that take ranges.
macro_rules! ranges {
    ($($shared:ident $mutable:ident ($($argument:ident: $A:ident in $Whole:ident),*) -> $Rows:ty, $Columns:ty;)*) => {
        library! {
            impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>> Matrix<T, R, C, S> {
                $(#[borrows]
                fn $shared<$($A: DimRange<$Whole>),*>(&self, $(#[constant] $argument: $A),*)
                    -> MatrixView<'a, T, $Rows, $Columns, S::RStride, S::CStride>;)*
            }

            impl<T: Float, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> Matrix<T, R, C, S> {
                $(#[borrows]
                fn $mutable<$($A: DimRange<$Whole>),*>(&mut self, $(#[constant] $argument: $A),*)
                    -> MatrixViewMut<'a, T, $Rows, $Columns, S::RStride, S::CStride>;)*
            }
        }
    };
}

ranges! {
    rows_range rows_range_mut (rows: P in R) -> P::Size, C;
    columns_range columns_range_mut (columns: Q in C) -> R, Q::Size;
    view_range view_range_mut (rows: P in R, columns: Q in C) -> P::Size, Q::Size;
}

/// Views of a slice, which take the sizes that the type leaves open.
macro_rules! viewed {
    ($([$($generics:tt)*] $R:ty, $C:ty, ($($size:ident)*);)*) => {
        library! {
            $(impl<'v, T: Float + Any, $($generics)*> MatrixView<'v, T, $R, $C> {
                #[borrows] fn from_slice(floats: &'v [T], $($size: usize),*) -> Self;
            }

            impl<'v, T: Float + Any, $($generics)*> MatrixViewMut<'v, T, $R, $C> {
                #[borrows] fn from_slice(floats: &'v mut [T], $($size: usize),*) -> Self;
            })*
        }
    };
}

viewed! {
    [const R: usize, const C: usize] Const<R>, Const<C>, ();
    [const C: usize] Dyn, Const<C>, (rows);
    [const R: usize] Const<R>, Dyn, (columns);
    [] Dyn, Dyn, (rows columns);
}

library! {
    impl<T: Float + Any, R: Dim, C: Dim, S: RawStorage<T, R, C>> Matrix<T, R, C, S> {
        #[borrows] fn get<I: MatrixIndex<'a, T, R, C, S>>(&self, #[constant] index: I) -> Option<I::Output>;
        #[borrows] fn index<I: MatrixIndex<'a, T, R, C, S>>(&self, #[constant] index: I) -> I::Output;
        #[borrows] fn iter(&self) -> MatrixIter<'a, T, R, C, S>;
        #[borrows] fn row_iter(&self) -> RowIter<'a, T, R, C, S>;
        #[borrows] fn column_iter(&self) -> ColumnIter<'a, T, R, C, S>;
        #[borrows] fn as_slice(&self) -> &[T] where S: IsContiguous;

        #[recorded]
        fn map<U: Float + Any, F: FnMut(T) -> U>(&self, #[shadow(Lifted)] f: F) -> OMatrix<U, R, C>
        where
            DefaultAllocator: Allocator<R, C>, Self: Mirrored<M>, OMatrix<U, R, C>: Mirrored<M>,
        {
            let (mut f, cells, mut indices) = (f, Grid::of(this, d_this.shadow), 0..);
            Results::build(tape, |tape, results| this.map(|float| {
                let held = Held::read(tape, cells.nth(indices.next().unwrap_or_default()));
                results.call(tape, (held,), || f(float))
            }))
        }

        #[recorded]
        fn map_with_location<U: Float + Any, F: FnMut(usize, usize, T) -> U>(&self, #[shadow(Lifted)] f: F) -> OMatrix<U, R, C>
        where
            DefaultAllocator: Allocator<R, C>, Self: Mirrored<M>, OMatrix<U, R, C>: Mirrored<M>,
        {
            let (mut f, cells, index) = (f, Grid::of(this, d_this.shadow), Held::bare(Inert));
            Results::build(tape, |tape, results| this.map_with_location(|row, column, float| {
                let held = Held::read(tape, cells.row(row).nth(column));
                results.call(tape, (index, index, held), || f(row, column, float))
            }))
        }

        #[recorded]
        fn fold<B: Shadowed, F: FnMut(B, T) -> B>(&self, first: B, #[shadow(Lifted)] f: F) -> B where Self: Mirrored<M> {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            this.iter().fold((first, d_first), |(sum, held), float| {
                let item = Held::read(tape, anchor.locate(&float));
                apply(tape, (held, item), || f(sum, *float))
            })
        }

        #[recorded]
        fn zip_map<V: Float + Any, U: Float + Any, B: RawStorage<V, R, C>, F: FnMut(T, V) -> U>(
            &self, other: &Matrix<V, R, C, B>, #[shadow(Lifted)] f: F,
        ) -> OMatrix<U, R, C>
        where
            DefaultAllocator: Allocator<R, C>, Self: Mirrored<M>, Matrix<V, R, C, B>: Mirrored<M>,
            OMatrix<U, R, C>: Mirrored<M>,
        {
            let (mut f, mut indices) = (f, 0..);
            let cells = [Grid::of(this, d_this.shadow), Grid::of(other, d_other.shadow)];
            Results::build(tape, |tape, results| this.zip_map(other, |a, b| {
                let index = indices.next().unwrap_or_default();
                let [first, second] = cells.map(|cells| Held::read(tape, cells.nth(index)));
                results.call(tape, (first, second), || f(a, b))
            }))
        }
    }

    impl<T: Float + Any, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> Matrix<T, R, C, S> {
        #[borrows] fn get_mut<I: MatrixIndexMut<'a, T, R, C, S>>(&mut self, #[constant] index: I) -> Option<I::OutputMut>;
        #[borrows] fn index_mut<I: MatrixIndexMut<'a, T, R, C, S>>(&mut self, #[constant] index: I) -> I::OutputMut;
        #[borrows] fn iter_mut(&mut self) -> MatrixIterMut<'a, T, R, C, S>;
        #[borrows] fn row_iter_mut(&mut self) -> RowIterMut<'a, T, R, C, S>;
        #[borrows] fn column_iter_mut(&mut self) -> ColumnIterMut<'a, T, R, C, S>;
        #[borrows] fn as_mut_slice(&mut self) -> &mut [T] where S: IsContiguous;

        #[recorded]
        fn apply<F: FnMut(&mut T)>(&mut self, #[shadow(Lifted)] f: F) where Self: Mirrored<M> {
            let (mut f, anchor) = (f, Anchor::of(this, d_this.shadow));
            (this.apply(|float| effect(tape, (Held::bare(anchor.locate(&float)),), || f(float))), Held::bare(()))
        }

        #[recorded]
        fn set_row<N: Dim, B: RawStorage<T, U1, N>>(&mut self, index: usize, row: &Matrix<T, U1, N, B>)
        where
            ShapeConstraint: SameNumberOfColumns<C, N>, Self: Mirrored<M>, Matrix<T, U1, N, B>: Mirrored<M>,
        {
            this.set_row(index, row);
            Grid::of(this, d_this.shadow).row(index).copy_from(tape, Grid::of(row, d_row.shadow));
            ((), Held::bare(()))
        }

        #[recorded]
        fn set_column<N: Dim, B: RawStorage<T, N>>(&mut self, index: usize, column: &Vector<T, N, B>)
        where
            ShapeConstraint: SameNumberOfRows<R, N>, Self: Mirrored<M>, Vector<T, N, B>: Mirrored<M>,
        {
            this.set_column(index, column);
            Grid::of(this, d_this.shadow).column(index).copy_from(tape, Grid::of(column, d_column.shadow));
            ((), Held::bare(()))
        }
    }
}
