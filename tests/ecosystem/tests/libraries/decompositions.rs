use crate::{blend, grid};
use cotangent::{check, prelude::*};
use nalgebra::{Cholesky, DMatrix, LU, Matrix3, Matrix3x2, QR, SVD, SymmetricEigen, Vector3};

#[test]
fn square_systems() {
    #[autodiff(order = 2)]
    fn all(a: &DMatrix<f64>, b: &DMatrix<f64>) -> Option<f64> {
        let (qr, lu) = (a.clone().qr(), a.clone().full_piv_lu());
        let solutions = [
            qr.solve(b)?,
            qr.try_inverse()?,
            lu.solve(b)?,
            lu.try_inverse()?,
            a.tr_solve_lower_triangular(b)?,
            a.tr_solve_upper_triangular(b)?,
            LU::new(a.clone()).solve(b)?,
            Cholesky::new(a.tr_mul(a))?.solve(b),
        ];
        Some(blend(&solutions) + lu.determinant())
    }

    check!(all(&grid(3, 3, 4), &grid(3, 2, 1))).unwrap();
}

#[test]
fn factors_of_any_shape() {
    #[autodiff(order = 2)]
    fn all(a: &DMatrix<f64>, b: &DMatrix<f64>, least: usize) -> f64 {
        let (qr, svd, least) = (QR::new(a.clone()), a.clone().svd(true, true), least as f64);
        let ((q, r), mut edited) = (a.clone().qr().unpack(), SVD::new(a.clone(), true, true));
        edited.singular_values[0] = b[0];
        let matrices = [
            qr.q() + q,
            qr.r() + r,
            svd.solve(b, least).unwrap(),
            svd.clone().pseudo_inverse(least).unwrap(),
            a.clone().pseudo_inverse(least).unwrap(),
            svd.clone().recompose().unwrap(),
            edited.recompose().unwrap(),
            a.clone().svd(true, false).u.unwrap(),
            a.clone().svd(false, true).v_t.unwrap(),
            svd.u.unwrap(),
            svd.v_t.unwrap(),
        ];
        blend(&matrices) + a.singular_values().sum() * svd.singular_values[1]
    }

    for (rows, columns) in [(3, 3), (4, 2), (2, 3)] {
        let a = grid(rows, columns, 3);
        check!(all(&a, &grid(rows, 2, 7), 0)).unwrap();
        // The smallest value is dropped.
        let a = &a * (0.9 / a.singular_values().min());
        check!(all(&a, &grid(rows, 1, 7), 1)).unwrap();
    }
}

#[test]
fn eigenvalues_and_their_vectors() {
    #[autodiff(order = 2)]
    fn all(a: Matrix3<f64>) -> ([Matrix3<f64>; 2], [Vector3<f64>; 2]) {
        let (SymmetricEigen { eigenvalues, eigenvectors }, mut edited) = (a.symmetric_eigen(), SymmetricEigen::new(a));
        edited.eigenvalues = edited.eigenvalues.map(|value| value.exp());
        ([eigenvectors, edited.recompose()], [eigenvalues, a.symmetric_eigenvalues()])
    }

    check!(all(Matrix3::from_column_slice(grid(3, 3, 2).as_slice()))).unwrap();
}

#[test]
fn a_smooth_function_of_tied_values_is_exact() {
    #[autodiff(order = 2)]
    fn all(a: Matrix3<f64>) -> f64 {
        let (values, tall): (_, Matrix3x2<f64>) = (a.symmetric_eigenvalues(), a.fixed_columns::<2>(0).into_owned());
        let solution = a.svd(true, true).solve(&a.diagonal(), 1e-9).unwrap();
        let stretch = tall.singular_values().map(|value| (value - 2.0).powi(2)).sum();
        let growth = values.map(|value| value.exp()).sum() * values.product();
        (growth / 20.0 + stretch + tall.pseudo_inverse(0.0).unwrap().sum() + solution.norm() + a.sum()).powi(2)
    }

    let turn = nalgebra::Rotation3::new(Vector3::new(0.3, -0.5, 0.8)).into_inner();
    let pair = Matrix3::from_diagonal(&Vector3::new(2.0, 2.0, 0.5));
    for a in [Matrix3::identity() * 2.0, pair, turn * pair * turn.transpose()] {
        check!(all(a)).unwrap();
    }
}
