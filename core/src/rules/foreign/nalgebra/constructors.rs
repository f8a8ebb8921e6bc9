//! The functions that make a matrix.

use super::prelude::*;
use super::types::OnHeap;
use crate::rules::iter::{Source, on_tape, pairs, start, with_tape};
use crate::runtime::call::IntoIterate;
use nalgebra::{DMatrix, Matrix4};

/// The functions that take the sizes which the type leaves open. Those that are given all the floats take only `$both`.
macro_rules! sized {
    ($([$($generics:tt)*] $X:ty, $Rows:ty, $Columns:ty, ($($size:ident)*) ($($both:ident)*);)*) => {$(
        library! {
            impl<T: Entry, $($generics)*> $X {
                fn from_element($($size: usize,)* value: T) -> Self { Select(|_| Some(0)) }
                fn repeat($($size: usize,)* value: T) -> Self { Select(|_| Some(0)) }
                fn from_diagonal_element($($size: usize,)* value: T) -> Self { Select(|at| at.diagonal().map(|_| 0)) }
                fn from_vec($($both: usize,)* floats: Vec<T>) -> Self { joined() }
                fn from_column_slice($($both: usize,)* floats: &[T]) -> Self { joined() }
                fn from_row_slice($($both: usize,)* floats: &[T]) -> Self { transposed() }

                #[recorded]
                fn from_fn<F: FnMut(usize, usize) -> T>($($size: usize,)* #[shadow(Lifted)] f: F) -> Self {
                    let (mut f, index) = (f, Held::bare(Inert));
                    Results::build(tape, |tape, results| {
                        Self::from_fn($($size,)* |row, column| results.call(tape, (index, index), || f(row, column)))
                    })
                }

                #[recorded(verbatim)]
                fn from_iterator<V: IntoIterator<Item = T>, D, By>($($size: usize,)* #[shadow(D)] items: V) -> Self
                where
                    D: IntoIterate<M, V, By, Shadow: Source<M, V::IntoIter>>,
                {
                    let (items, held) = start(tape, items, d_items);
                    Results::build(tape, |tape, results| {
                        let floats = pairs::<M, _, _, Real<M>>(items, held).map(|(float, held)| {
                            with_tape::<M, _>(|tape| results.add(tape, held));
                            float
                        });
                        on_tape(tape, || Self::from_iterator($($size,)* floats))
                    })
                }

                #[recorded]
                fn from_rows<B: RawStorage<T, U1, $Columns>>(rows: &[Matrix<T, U1, $Columns, B>]) -> Self
                where
                    Matrix<T, U1, $Columns, B>: Mirrored<M>,
                {
                    Results::build(tape, |tape, results| {
                        let matrix = Self::from_rows(rows);
                        for (column, row) in (0..matrix.len()).map(|index| (index / rows.len(), index % rows.len())) {
                            let held = Held::read(tape, Grid::of(&rows[row], d_rows.shadow.at(row)).nth(column));
                            results.add(tape, held);
                        }
                        matrix
                    })
                }

                #[recorded]
                fn from_columns<B: RawStorage<T, $Rows>>(columns: &[Vector<T, $Rows, B>]) -> Self
                where
                    Vector<T, $Rows, B>: Mirrored<M>,
                {
                    Results::build(tape, |tape, results| {
                        let matrix = Self::from_columns(columns);
                        for (index, column) in columns.iter().enumerate() {
                            Grid::of(column, d_columns.shadow.at(index)).each(|_, cell| {
                                let held = Held::read(tape, cell);
                                results.add(tape, held);
                            });
                        }
                        matrix
                    })
                }
            }
        }
    )*};
}

sized! {
    [const R: usize, const C: usize] SMatrix<T, R, C>, Const<R>, Const<C>, () ();
    [const C: usize] OnHeap<T, Dyn, Const<C>>, Dyn, Const<C>, (rows) ();
    [const R: usize] OnHeap<T, Const<R>, Dyn>, Const<R>, Dyn, (columns) ();
    [] DMatrix<T>, Dyn, Dyn, (rows columns) (rows columns);
}

/// `new` takes the floats row by row.
macro_rules! listed {
    ($($R:literal $C:literal: $($float:ident)*;)*) => {
        library! {
            $(impl<T: Float> SMatrix<T, $R, $C> {
                fn new($($float: T),*) -> Self { transposed() }
            })*
        }
    };
}

listed! {
    1 1: a;
    2 1: a b;
    1 2: a b;
    3 1: a b c;
    1 3: a b c;
    4 1: a b c d;
    1 4: a b c d;
    2 2: a b c d;
    5 1: a b c d e;
    1 5: a b c d e;
    6 1: a b c d e f;
    1 6: a b c d e f;
    2 3: a b c d e f;
    3 2: a b c d e f;
    2 4: a b c d e f g h;
    4 2: a b c d e f g h;
    3 3: a b c d e f g h i;
    2 5: a b c d e f g h i j;
    5 2: a b c d e f g h i j;
    2 6: a b c d e f g h i j k l;
    6 2: a b c d e f g h i j k l;
    3 4: a b c d e f g h i j k l;
    4 3: a b c d e f g h i j k l;
    3 5: a b c d e f g h i j k l m n o;
    5 3: a b c d e f g h i j k l m n o;
    4 4: a b c d e f g h i j k l m n o p;
}

library! {
    impl<T: Entry, const N: usize> SMatrix<T, N, N> {
        fn from_diagonal<B: RawStorage<T, Const<N>>>(diagonal: &Vector<T, Const<N>, B>) -> Self {
            Select(|at| at.diagonal())
        }
    }

    impl<T: Entry> DMatrix<T> {
        fn from_diagonal<B: RawStorage<T, Dyn>>(diagonal: &Vector<T, Dyn, B>) -> Self { Select(|at| at.diagonal()) }
    }

    impl<T: Entry> Matrix4<T> {
        fn new_translation<B: Storage<T, U3>>(shift: &Vector<T, U3, B>) -> Self {
            Select(|at| (at.column == 3).then_some(at.row))
        }
    }
}
