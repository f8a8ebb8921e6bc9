//! The methods that make a matrix, reduce one, or lend a part of it.

use super::prelude::*;
use crate::rules::held::apply;

/// The shadow of a matrix whose floats a closure made, column by column. It records steps.
fn filled<M: Mode, X: Dense>(tape: &mut Tape<M>, matrix: X, floats: &[Held<Real<M>>]) -> (X, Held<Heap<M>>) {
    let shadow = Heap::zero_of(tape, &matrix);
    Grid::of(&matrix, Ptr::to_shared(&shadow)).each(|index, cell| floats[index].write(tape, cell));
    (matrix, Held::bare(shadow))
}

macro_rules! reductions {
    ($([$($lifetime:lifetime)?] $X:ty => $Owned:ty),*) => {
        library! {
            $(impl<$($lifetime,)? T: Entry> $X {
                fn to_owned(&self) -> $Owned { joined() }
                fn sum(&self) -> T { sum(|_| Some(0)) }
                fn norm_l2(&self) -> T { Length }
                fn squared_norm_l2(&self) -> T { SquaredLength }
                fn norm_l1(&self) -> T { OfMagnitudes(PowerNorm(1)) }
                fn norm_max(&self) -> T { OfMagnitudes(Extreme(f64::max)) }
            })*
        }
    };
}

reductions!(['v] MatRef<'v, T> => Mat<T>, ['v] ColRef<'v, T> => Col<T>, ['v] RowRef<'v, T> => Row<T>);
reductions!(['v] MatMut<'v, T> => Mat<T>, ['v] ColMut<'v, T> => Col<T>, ['v] RowMut<'v, T> => Row<T>);
reductions!([] Mat<T> => Mat<T>, [] Col<T> => Col<T>, [] Row<T> => Row<T>);

library! {
    impl<T: Entry> Mat<T> {
        fn full(rows: usize, columns: usize, value: T) -> Self { Select(|_| Some(0)) }

        #[recorded]
        fn from_fn<F: FnMut(usize, usize) -> T>(rows: usize, columns: usize, #[shadow(Lifted)] f: F) -> Self {
            let (mut f, mut floats, index) = (f, vec![Held::bare(Real::ZERO); rows * columns], Held::bare(Inert));
            let matrix = Self::from_fn(rows, columns, |row, column| {
                let float;
                (float, floats[row + column * rows]) = apply(tape, (index, index), || f(row, column));
                float
            });
            filled(tape, matrix, &floats)
        }

        #[borrows] fn as_ref(&self) -> MatRef<'a, T>;
        #[borrows] fn transpose(&self) -> MatRef<'a, T>;
        #[borrows] fn row(&self, index: usize) -> RowRef<'a, T>;
        #[borrows] fn col(&self, index: usize) -> ColRef<'a, T>;
        #[borrows] fn submatrix(&self, row: usize, column: usize, rows: usize, columns: usize) -> MatRef<'a, T>;
        #[borrows] fn row_mut(&mut self, index: usize) -> RowMut<'a, T>;
        #[borrows] fn col_mut(&mut self, index: usize) -> ColMut<'a, T>;
        #[borrows] fn submatrix_mut(&mut self, row: usize, column: usize, rows: usize, columns: usize) -> MatMut<'a, T>;
        #[borrows] fn col_as_slice(&self, index: usize) -> &[T];
    }

    impl<'v, T: Entry> MatRef<'v, T> {
        #[borrows] fn from_column_major_slice(floats: &'v [T], rows: usize, columns: usize) -> Self;
        #[borrows] fn from_row_major_slice(floats: &'v [T], rows: usize, columns: usize) -> Self;
        #[borrows] fn transpose(self) -> Self;
        #[borrows] fn row(self, index: usize) -> RowRef<'v, T>;
        #[borrows] fn col(self, index: usize) -> ColRef<'v, T>;
        #[borrows] fn submatrix(self, row: usize, column: usize, rows: usize, columns: usize) -> Self;
    }

    impl<T: Entry> Col<T> {
        #[recorded]
        fn from_fn<F: FnMut(usize) -> T>(rows: usize, #[shadow(Lifted)] f: F) -> Self {
            let (mut f, mut floats) = (f, vec![Held::bare(Real::ZERO); rows]);
            let column = Self::from_fn(rows, |row| {
                let float;
                (float, floats[row]) = apply(tape, (Held::bare(Inert),), || f(row));
                float
            });
            filled(tape, column, &floats)
        }

        #[borrows] fn as_ref(&self) -> ColRef<'a, T>;
        #[borrows] fn as_mat(&self) -> MatRef<'a, T>;
        #[borrows] fn transpose(&self) -> RowRef<'a, T>;
    }

    impl<'v, T: Entry> ColRef<'v, T> {
        #[borrows] fn from_slice(floats: &'v [T]) -> Self;
        #[borrows] fn transpose(self) -> RowRef<'v, T>;
    }

    impl<'v, T: Entry> RowRef<'v, T> {
        #[borrows] fn transpose(self) -> ColRef<'v, T>;
    }
}
