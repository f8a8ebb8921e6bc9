//! Factorisations. Each has the shadow of the matrix that it factors.

use super::prelude::*;
use crate::rules::foreign::formulas::product::Kernel;
use faer::Side as Triangle;
use faer::linalg::solvers::{DenseSolveCore, FullPivLu, Llt, LltError, PartialPivLu, Qr, ShapeCore, Solve as _};
use faer::mat::AsMatRef;

macro_rules! factorisations {
    ($($X:ident $part:ident),*) => {$(
        impl<T: Entry> Dense for $X<T> {
            type Float = T;

            fn shape(&self) -> Shape {
                [self.nrows(), self.ncols()]
            }

            fn floats(&self) -> impl Iterator<Item = T> {
                self.reconstruct().floats().collect::<Vec<_>>().into_iter()
            }
        }

        impl<T: Entry> Shadowed for $X<T> {
            type Shadow<M: Mode> = Heap<M>;
        }

        impl<T: Entry> Factored for $X<T> {
            const KERNEL: Option<Kernel> = KERNEL;

            fn part(&self) -> Part {
                Part::$part
            }

            fn divide(&self, floats: Vec<f64>, [rows, columns]: Shape, is_transposed: bool) -> Vec<f64> {
                let mut x = Mat::from_fn(rows, columns, |row, column| T::narrow(floats[row + column * rows]));
                if is_transposed { self.solve_transpose_in_place(&mut x) } else { self.solve_in_place(&mut x) }
                x.floats().map(|float| float.widen()).collect()
            }
        }

        library! {
            impl<T: Entry> $X<T> {
                fn inverse(&self) -> Mat<T> { Inverse(Part::$part, KERNEL) }

                fn solve<B: AsMatRef<T = T, Rows = usize>>(&self, side: B) -> B::Owned {
                    Solve { system: this.clone(), is_transposed: false }
                }
            }
        }
    )*};
}

factorisations!(Llt Symmetric, PartialPivLu Whole, FullPivLu Whole, Qr Whole);

macro_rules! factored {
    ($([$($lifetime:lifetime)?] $X:ty),*) => {
        library! {
            $(impl<$($lifetime,)? T: Entry> $X {
                fn partial_piv_lu(&self) -> PartialPivLu<T> { joined() }
                fn full_piv_lu(&self) -> FullPivLu<T> { joined() }
                fn qr(&self) -> Qr<T> { joined() }

                // A solve reads the lower triangle of the shadow.
                fn llt(&self, #[constant] triangle: Triangle) -> Result<Llt<T>, LltError> {
                    Select(move |at| Some(if triangle == Triangle::Lower { at.index() } else { at.by_rows() }))
                }
            })*
        }
    };
}

factored!([] Mat<T>, ['v] MatRef<'v, T>);
