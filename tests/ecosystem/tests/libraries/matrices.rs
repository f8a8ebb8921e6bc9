use crate::{blend, grid};
use cotangent::{check, prelude::*};
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut, DVector, DVectorView, Dyn, Matrix2, RowDVector};

#[test]
fn reductions_and_products() {
    #[autodiff(order = 2)]
    fn all(a: &DMatrix<f64>, t: f64) -> ([f64; 7], [DVector<f64>; 3], RowDVector<f64>, f64) {
        let (mut c, mut v) = (a.map_with_location(|i, j, x| x * t * (i + 2 * j) as f64), a.column_product());
        c.gemm(t, &(a * a.adjoint()), a, t * t);
        c.ger(t, &v, &a.row_sum_tr(), a[0]);
        v.gemv(t, a, &a.row_mean_tr(), 0.0);
        let length = v.normalize_mut();
        c.component_mul_assign(a);
        c.add_scalar_mut(t);
        c.component_div_assign(a);
        c.unscale_mut(t);
        c.neg_mut();
        c.apply(|x| *x = x.sin() * t);
        let square = a.columns_range(1..).into_owned();
        (
            [a.amax(), a.amin(), a.product(), a.variance(), a.lp_norm(3), a.fold(t, |sum, x| sum * x + t), length],
            [v, a.column_variance(), a.column(0).push(t)],
            a.row_variance() + a.row_product(),
            blend(&[
                c,
                a.kronecker(&square.transpose()),
                a.inf(&(a * t)) + a.sup(&-a),
                (&square * t).exp(),
                square.pow(3),
            ]),
        )
    }

    check!(all(&grid(2, 3, 1), 0.8)).unwrap();
}

#[test]
fn edits_and_views() {
    #[autodiff(order = 2)]
    fn all(x: &[f64], t: f64) -> (f64, Matrix2<f64>, f64) {
        let mut a = DMatrixView::from_slice(x, 3, 3).map(|x| x * x);
        a.swap_rows(0, 2);
        a.swap_columns(1, 2);
        a.swap((0, 1), (2, 2));
        a.transpose_mut();
        let (mut b, mut c, mut floats) = (a.clone(), a.clone(), x.to_vec());
        b.fill_lower_triangle_with_upper_triangle();
        b.fill_diagonal(t);
        b.fill_row(0, t * t);
        c.copy_from_slice(x);
        c.fill_upper_triangle_with_lower_triangle();
        c.set_diagonal(&DVectorView::from_slice(&x[2..], 3));
        c.fill_column(2, t);
        c.view_range_mut(1.., ..2).scale_mut(t);
        *c.get_mut((0, 1)).unwrap() *= t;
        DMatrixViewMut::from_slice(&mut floats, 3, 3).rows_range_mut(1..).scale_mut(t);
        (
            blend(&[
                a.select_rows(&[2, 0, 2]).select_columns(&[1, 1]),
                a.clone().remove_row(1).remove_column(0).insert_row(1, t).insert_column(2, x[0]),
                b.resize(2, 4, t).reshape_generic(Dyn(4), Dyn(2)),
                DMatrix::from_rows(&[a.row(2), a.row(0)]),
                a.view_range(..2, 1..) * a.rows_range(1..) * floats[4],
                c,
            ]),
            Matrix2::new(t, x[0], x[1], x[2]).exp(),
            a.get((1, 2)).unwrap() * a.index((1.., 0)).norm(),
        )
    }

    check!(all(grid(3, 3, 2).as_slice(), 0.8)).unwrap();
}

#[test]
fn large_products_use_the_kernel() {
    #[autodiff(order = 2)]
    fn both(t: f64, u: f64) -> f64 {
        let (a, b) = (grid(9, 10, 0) * t, grid(10, 8, 3).add_scalar(u));
        let rows = ndarray::Array2::from_shape_fn((9, 10), |(i, j)| a[(i, j)]);
        let columns = ndarray::Array2::from_shape_fn((10, 8), |(i, j)| b[(i, j)]);
        a.tr_mul(&(&a * b)).norm() + rows.dot(&columns).sin().sum()
    }

    check!(both(0.3, 0.2)).unwrap();
}
