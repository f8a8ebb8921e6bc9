use crate::assert_close;
use crate::nalgebra_matrices::{grid, line};
use cotangent::check;
use cotangent::prelude::*;
use nalgebra::{DMatrix, DVector, Matrix3, Vector3};

fn dominant(size: usize) -> DMatrix<f64> {
    grid(size, size, 2) + DMatrix::identity(size, size) * 2.0 * size as f64
}

#[test]
fn cholesky_reads_the_lower_triangle() {
    #[autodiff(order = 2)]
    fn all(a: &DMatrix<f64>, b: &DMatrix<f64>) -> Option<(Vec<DMatrix<f64>>, f64, f64)> {
        let factors = a.clone().cholesky()?;
        Some((
            vec![factors.solve(b), factors.l(), factors.inverse(), a.clone().cholesky()?.unpack()],
            factors.determinant(),
            factors.ln_determinant(),
        ))
    }

    check!(all(&dominant(3), &grid(3, 2, 5))).unwrap();
    assert_eq!(all::forward(Duplicated(&-dominant(2), &dominant(2)), Const(&grid(2, 1, 0))), (None, None));
}

#[test]
fn general_and_triangular_systems() {
    #[autodiff(order = 2)]
    fn all(a: &DMatrix<f64>, b: &DVector<f64>) -> (Vec<DVector<f64>>, Vec<DMatrix<f64>>, [f64; 2]) {
        let factors = a.clone().lu();
        (
            vec![factors.solve(b).unwrap(), a.solve_lower_triangular(b).unwrap(), a.solve_upper_triangular(b).unwrap()],
            vec![a.clone().try_inverse().unwrap(), factors.try_inverse().unwrap()],
            [a.determinant(), factors.determinant()],
        )
    }

    // These rows are swapped by the elimination.
    let pivoted = DMatrix::from_row_slice(3, 3, &[0.5, 2.0, -0.3, 0.4, -0.6, 3.0, 2.5, 0.2, 0.7]);
    check!(all(&pivoted, &line(3, 1))).unwrap();
    check!(all(&(dominant(5) / 10.0), &line(5, 1))).unwrap();
}

#[test]
fn a_singular_matrix_has_its_cofactors() {
    #[autodiff]
    fn volume(a: &DMatrix<f64>) -> f64 {
        a.determinant()
    }

    for size in [3, 6] {
        let mut singular = DMatrix::identity(size, size) * 2.0;
        singular[(1, 1)] = 0.0;
        let mut expected = DMatrix::zeros(size, size);
        expected[(1, 1)] = 2.0_f64.powi(size as i32 - 1);
        assert_eq!(volume::grad(&singular), expected);
    }
}

#[test]
fn a_fixed_system_with_a_constant_side() {
    #[autodiff(b = Const)]
    fn energy(a: Matrix3<f64>, b: &Vector3<f64>) -> f64 {
        a.lu().solve(b).unwrap().dot(b)
    }

    let gradient = energy::grad(Matrix3::from_diagonal(&Vector3::new(1.0, 2.0, 4.0)), &Vector3::new(1.0, 2.0, 8.0));
    assert_close(gradient.as_slice(), &[-1.0, -1.0, -2.0, -1.0, -1.0, -2.0, -2.0, -2.0, -4.0]);
}
