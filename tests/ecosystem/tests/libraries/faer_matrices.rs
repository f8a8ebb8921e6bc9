use cotangent::{check, prelude::*};
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Col, ColRef, Mat, MatRef, Scale, Side, mat};

#[test]
fn products_views_and_solves() {
    #[autodiff(order = 2)]
    fn all(a: &Mat<f64>, x: &[f64], t: f64) -> (Mat<f64>, Col<f64>, f64) {
        let (rows, v) = (MatRef::from_row_major_slice(x, 2, 2), Col::from_fn(2, |i| x[i] * t));
        let mut b = Scale(t) * a.transpose() * rows - mat![[t, 1.0], [x[3], x[0]]] / 2.0 + Mat::full(2, 2, t);
        let mut column = b.col_mut(1);
        column += &v;
        b.row_mut(0)[1] *= t;
        b.submatrix_mut(1, 0, 1, 2)[(0, 1)] += a[(1, 0)];
        let c = Mat::from_fn(2, 2, |i, j| b[(i, j)] * x[i]) * MatRef::from_column_major_slice(x, 2, 2).transpose();
        let solutions = a.llt(Side::Upper).unwrap().solve(&b) + a.as_ref().llt(Side::Lower).unwrap().inverse();
        let norms = c.norm_l2() + c.row(0).norm_l1() * c.col(1).norm_max() + c.submatrix(0, 1, 2, 1).squared_norm_l2();
        let parts = rows.row(1).transpose().sum() * rows.submatrix(0, 0, 1, 2).to_owned().col_as_slice(1)[0];
        (
            solutions + a.full_piv_lu().solve(c.clone()) + b.qr().inverse() * v.as_mat().sum(),
            a.partial_piv_lu().solve(v.as_ref()) + a.qr().solve(rows.col(0)),
            norms + parts + v.transpose() * ColRef::from_slice(&x[1..3]),
        )
    }

    check!(all(&mat![[3.0, 0.4], [-0.7, 2.0]], &[0.3, -1.2, 0.9, 0.5], 0.8)).unwrap();
}
