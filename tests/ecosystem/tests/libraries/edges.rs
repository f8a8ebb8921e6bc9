use crate::sample;
use cotangent::{check, prelude::*};
use faer::Mat;
use nalgebra::{Isometry3, Matrix3, Point3, Rotation3, UnitQuaternion, Vector3};
use ndarray::{Array2, Axis, Zip, concatenate};

const V: Vector3<f64> = Vector3::new(0.7, -1.2, 0.4);

#[test]
fn what_has_no_slope_at_a_tie_gets_nan() {
    #[autodiff]
    fn part(a: Matrix3<f64>, which: usize) -> f64 {
        let eigen = a.symmetric_eigen();
        [eigen.eigenvalues[0], eigen.eigenvectors[(1, 0)], eigen.eigenvectors[(0, 2)]][which]
    }

    let pair = Matrix3::from_diagonal(&Vector3::new(2.0, 2.0, 0.5));
    assert!(part::grad(pair, 0).m21.is_nan() && part::grad(pair, 1).m21.is_nan());
    assert!(part::forward(Duplicated(pair, Matrix3::repeat(1.0)), Const(1)).1.is_nan());
    // The third vector is not tied.
    assert_eq!(part::grad(pair, 2).m31.abs(), 1.0 / 1.5);
}

#[test]
fn a_namesake_of_a_free_function_is_the_users() {
    #[autodiff]
    fn distance(a: f64, b: f64) -> f64 {
        a - 2.0 * b
    }

    fn center(a: f64) -> f64 {
        a - 1.0
    }

    #[autodiff]
    fn both(x: f64) -> f64 {
        if center(x) > 0.0 { distance(x, x) * center(3.0) } else { 0.0 }
    }

    assert_eq!(both::grad(2.0), -2.0);
}

#[test]
#[should_panic = "call `to_owned()`"]
fn a_write_that_would_move_the_floats_is_loud() {
    #[autodiff]
    fn doubled(a: &Array2<f64>) -> f64 {
        let column = a.column(0);
        let mut shaped = column.to_shape((2, 1)).unwrap();
        shaped.mapv_inplace(|x| 2.0 * x);
        shaped[[1, 0]]
    }

    doubled::grad(&Array2::ones((2, 3)));
}

#[test]
fn a_large_product_uses_the_kernel() {
    #[autodiff]
    fn total(a: &Mat<f64>, b: &Mat<f64>) -> f64 {
        (a * b).squared_norm_l2()
    }

    let (a, b) = (Mat::from_fn(9, 10, |i, j| sample(i + 9 * j)), Mat::from_fn(10, 11, |i, j| sample(3 * i + j)));
    let (seed, (d_a, d_b)) = (2.0 * &a * &b, total::grad(&a, &b));
    assert!((d_a - &seed * b.transpose()).norm_max() < 1e-10 && (d_b - a.transpose() * &seed).norm_max() < 1e-10);
}

#[test]
fn rotations_that_meet_keep_their_slopes() {
    #[autodiff]
    fn all(v: Vector3<f64>) -> [Vector3<f64>; 2] {
        [
            Rotation3::new(v).scaled_axis(),
            4.0 * UnitQuaternion::identity().slerp(&UnitQuaternion::new(v), 0.25).scaled_axis(),
        ]
    }

    for size in [0.0, 1e-9, 0.02, 0.06, 1.0] {
        let (_, slopes) = all::forward(Duplicated(V * size, V.yzx()));
        assert!(slopes.iter().all(|slope| (slope - V.yzx()).norm() < 1e-10), "{size}: {slopes:?}");
    }
}

#[test]
fn a_zip_fills_an_array_of_three_dimensions() {
    #[autodiff]
    fn total(a: &ndarray::Array3<f64>) -> f64 {
        let joined = concatenate![Axis(1), a.view(), a.sum_axis(Axis(1)).insert_axis(Axis(1))];
        let mut squares = ndarray::Array3::<f64>::zeros((2, 3, 2));
        Zip::from(&mut squares).and(&joined).for_each(|square, &x| *square = x * x);
        squares.sum()
    }

    let a = ndarray::Array3::from_shape_fn((2, 2, 2), |(i, j, k)| (4 * i + 2 * j + k) as f64);
    assert_eq!(total::grad(&a), 2.0 * (&a + &a.sum_axis(Axis(1)).insert_axis(Axis(1))));
}

#[test]
fn slices_of_poses_and_points() {
    #[autodiff]
    fn seen(poses: &[Isometry3<f64>], points: &[Point3<f64>]) -> f64 {
        (poses[0].inv_mul(&poses[1]) * points[1] - points[0]).norm_squared()
    }

    check!(seen(&[Isometry3::new(V, V.zxy()), Isometry3::new(-V, V)], &[V.yzx().into(), V.into()])).unwrap();
}
