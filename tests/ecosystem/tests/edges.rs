//! Layouts, borrows and extremes of other crates' types, and users' own items beside them.

#![allow(clippy::type_complexity)]

use cotangent::check;
use cotangent::prelude::*;
use nalgebra::{Cholesky, DMatrix, DVector, Dyn, Matrix2, Point3, Rotation3, SVector, UnitQuaternion, Vector3};
use ndarray::{Array1, Array2, ArrayRef1, ArrayView1, ArrayView2, Axis, ShapeBuilder, array, s};
use num_complex::Complex64;
use std::ops::{Index, Mul};

fn sample(i: usize) -> f64 {
    (1.7 * i as f64 + 0.3 * (i * i) as f64 + 0.4).sin()
}

fn matrix(rows: usize, columns: usize, seed: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |i, j| sample(seed + i + j * rows))
}

fn table(rows: usize, columns: usize, seed: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, columns), |(i, j)| sample(seed + i * columns + j))
}

#[test]
fn kernels_give_second_derivatives() {
    #[autodiff]
    fn by_nalgebra(a: &DMatrix<f64>, b: &DMatrix<f64>) -> f64 {
        (a * b).norm_squared() + a.tr_mul(a).norm_squared()
    }

    #[autodiff]
    fn by_ndarray(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
        a.dot(b).pow2().sum() + a.t().dot(a).pow2().sum()
    }

    let (a, b, da, db) = (matrix(9, 8, 0), matrix(8, 10, 3), matrix(9, 8, 5), matrix(8, 10, 7));
    let (product, change) = (&a * &b, &da * &b + &a * &db);
    let quartic = &da * a.tr_mul(&a) + &a * da.tr_mul(&a) + &a * a.tr_mul(&da);
    let expected = (
        2.0 * (&change * b.transpose() + &product * db.transpose()) + 4.0 * quartic,
        2.0 * (da.tr_mul(&product) + a.tr_mul(&change)),
    );
    let found = by_nalgebra::hvp(&a, &b, (&da, &db));
    assert!((found.0 - &expected.0).norm() + (found.1 - &expected.1).norm() < 1e-10);

    let [a, b, da, db] = [a, b, da, db].map(|m| Array2::from_shape_fn(m.shape(), |index| m[index]));
    let found = by_ndarray::hvp(&a, &b, (&da, &db));
    for (found, expected) in [(found.0, expected.0), (found.1, expected.1)] {
        assert!(found.indexed_iter().all(|(index, float)| (float - expected[index]).abs() < 1e-10));
    }
}

#[test]
fn a_product_in_place_may_change_the_shape() {
    #[autodiff(order = 2)]
    fn widened(a: &mut DMatrix<f64>, b: &DMatrix<f64>) -> f64 {
        *a *= b;
        a[(1, 3)] *= b[0];
        a.norm()
    }

    #[autodiff(order = 2)]
    fn total(a: &DMatrix<f64>, b: &DMatrix<f64>) -> f64 {
        let mut copy = a.clone();
        widened(&mut copy, b) * copy.sum()
    }

    check!(total(&matrix(2, 3, 0), &matrix(3, 4, 9))).unwrap();
}

#[test]
fn buffers_are_reused_across_iterations() {
    #[autodiff(order = 2, fixed = Const)]
    fn iterated(a: &DMatrix<f64>, fixed: &DMatrix<f64>, start: DVector<f64>) -> DVector<f64> {
        let (mut x, mut history) = (start, Vec::new());
        for step in 0..4 {
            let y = a * &x + fixed * x.clone();
            history.push(y.clone());
            x = if step % 2 == 0 { y.normalize() } else { -y - &history[step - 1] };
        }
        x + &history[0]
    }

    check!(iterated(&matrix(3, 3, 0), &matrix(3, 3, 4), DVector::from_fn(3, |i, _| sample(i + 20)))).unwrap();
}

#[test]
fn mutable_views_are_values() {
    #[autodiff(order = 2)]
    fn by_nalgebra(t: f64, v: &Vector3<f64>) -> (Matrix2<f64>, DMatrix<f64>) {
        let mut small = Matrix2::<f64>::identity();
        small.column_mut(0)[1] = t;
        let mut large = DMatrix::from_element(3, 3, t);
        let mut block = large.view_mut((1, 1), (2, 2));
        block += &small;
        block *= v.x;
        for mut column in large.column_iter_mut() {
            column[0] *= v.y;
        }
        for float in &mut large {
            *float *= t;
        }
        (small, large)
    }

    #[autodiff(order = 2)]
    fn by_ndarray(a: &mut Array2<f64>, t: f64) -> f64 {
        for mut row in a.rows_mut() {
            let total = row.sum();
            row *= total * t;
        }
        let mut corner = a.slice_mut(s![..;-1, 1..]);
        corner.mapv_inplace(|x| (x * t).sin());
        corner[[0, 1]] *= t;
        let mut total = 0.0;
        for float in a.column(1) {
            total += float * float;
        }
        total
    }

    check!(by_nalgebra(0.7, &Vector3::new(0.3, -1.2, 0.5))).unwrap();
    check!(by_ndarray(&mut table(2, 3, 0), 0.7)).unwrap();
}

#[test]
fn an_owned_array_may_have_any_layout() {
    #[autodiff(order = 2)]
    fn all(a: Array2<f64>, t: f64) -> Vec<Array2<f64>> {
        let by_columns = Array2::from_shape_vec((2, 2).f(), vec![t, a[[0, 0]], 1.0, t * t]).unwrap();
        let mapped = a.slice(s![..;-1, ..;-1]).mapv(|x| x * t);
        let made = Array2::from_shape_fn((2, 2).f(), |(i, j)| a[[i, j]] * t);
        let copy = a.clone();
        vec![mapped.clone() * &a, mapped.to_owned(), made, by_columns.dot(&copy), copy.mapv_into(f64::exp), a * t]
    }

    let mut backwards = table(2, 3, 0);
    backwards.invert_axis(Axis(1));
    for a in [backwards, table(4, 5, 0).slice_move(s![..;-2, 1..;2]), table(3, 2, 0).reversed_axes()] {
        check!(all(a.clone(), 0.7)).unwrap();
    }
}

#[autodiff]
fn squares(a: ArrayView2<'_, f64>) -> f64 {
    a.iter().map(|x| x * x).sum()
}

#[test]
fn a_view_is_an_argument_with_any_strides() {
    #[autodiff]
    fn cubes(v: &ArrayRef1<f64>) -> f64 {
        v.powi(3).sum()
    }

    let a = table(4, 5, 0);
    for view in [a.view(), a.t(), a.slice(s![..;-2, 1..;3]), a.slice(s![1..2, ..]), a.slice(s![..0, ..])] {
        assert_eq!(squares::grad(view), 2.0 * &view);
    }
    assert_eq!(cubes::grad(&array![[1.0, 2.0], [3.0, 4.0]].column(1)), array![12.0, 48.0]);
    assert_eq!(cubes::hessian(&array![1.0, 2.0]).as_slice(), [6.0, 0.0, 0.0, 12.0]);
}

#[test]
#[should_panic = "the elements of an active view overlap"]
fn a_broadcast_view_is_no_argument() {
    squares::grad(array![1.0, 2.0].broadcast((3, 2)).unwrap());
}

#[test]
fn a_factorisation_has_the_gradient_of_its_matrix() {
    #[autodiff]
    fn of_factors(factors: &Cholesky<f64, Dyn>, b: &DVector<f64>) -> f64 {
        factors.solve(b).dot(b) + factors.ln_determinant()
    }

    #[autodiff]
    fn of_matrix(a: &DMatrix<f64>, b: &DVector<f64>) -> f64 {
        of_factors(&a.clone().cholesky().unwrap(), b)
    }

    let (a, b) = (matrix(3, 3, 0) + DMatrix::identity(3, 3) * 4.0, DVector::from_vec(vec![1.0, -2.0, 0.5]));
    assert_eq!(of_factors::grad(&a.clone().cholesky().unwrap(), &b), of_matrix::grad(&a, &b));
    check!(of_matrix(&a, &b)).unwrap();
}

#[test]
fn a_singular_matrix_has_second_derivatives() {
    #[autodiff(order = 2)]
    fn volume(a: &DMatrix<f64>) -> f64 {
        // The sum keeps the slopes, which may all be zero, above the noise of differences.
        a.determinant() + a.sum()
    }

    for rank in [4, 3] {
        check!(volume(&(matrix(5, rank, 0) * matrix(rank, 5, 30)))).unwrap();
    }
    let mut diagonal = DMatrix::identity(5, 5) * 2.0;
    (diagonal[(1, 1)], diagonal[(3, 3)]) = (0.0, 0.0);
    let hessian = volume::hessian(&diagonal);
    assert_eq!((hessian[(6, 18)], hessian[(8, 16)]), (8.0, -8.0));
}

#[test]
fn fields_of_a_struct() {
    #[derive(Clone, Differentiable)]
    struct Scene {
        points: Vec<Point3<f64>>,
        speeds: Vec<Vector3<f64>>,
        corners: Vec<glam::DVec3>,
        turn: UnitQuaternion<f64>,
        frame: Rotation3<f64>,
        weights: Array1<f64>,
        phase: Option<Complex64>,
        #[activity(Const)]
        design: DMatrix<f64>,
    }

    #[autodiff(order = 2)]
    fn energy(scene: &Scene) -> f64 {
        let mut total = scene.phase.map_or(0.0, |phase| phase.norm());
        for (i, point) in scene.points.iter().enumerate() {
            let moved = scene.turn * (scene.frame * point) + scene.speeds[i];
            total += scene.weights[i] * (&scene.design * moved.coords).norm() * scene.corners[i].length();
        }
        total
    }

    let vector = |seed| Vector3::from_fn(|i, _| sample(seed + i));
    let mut scene = Scene {
        points: vec![vector(0).into(), vector(3).into()],
        speeds: vec![vector(6), vector(9)],
        corners: vec![glam::DVec3::new(1.0, 2.0, 3.0), glam::DVec3::NEG_ONE],
        turn: UnitQuaternion::new(vector(12)),
        frame: Rotation3::new(vector(15)),
        weights: array![0.5, 1.5],
        phase: Some(Complex64::new(0.3, -0.8)),
        design: matrix(2, 3, 18),
    };
    check!(energy(&scene)).unwrap();
    let (before, gradient) = energy::value_and_grad(&scene);
    scene.add_scaled(&gradient, -1e-3);
    assert!(energy(&scene) < before);
}

#[test]
fn a_rule_takes_and_gives_arrays() {
    #[autodiff(opaque)]
    fn doubled(v: ArrayView1<'_, f64>, m: &DVector<f64>) -> Array1<f64> {
        &v * m.sum()
    }

    #[rrule(doubled, v = Active, m = Duplicated)]
    fn doubled_rrule(
        v: ArrayView1<'_, f64>,
        m: &DVector<f64>,
    ) -> (Array1<f64>, impl FnOnce(Array1<f64>, Option<&mut DVector<f64>>) -> Array1<f64> + use<>) {
        let (copy, total) = (v.to_owned(), m.sum());
        (doubled(v, m), move |seed, shadow| {
            shadow.into_iter().for_each(|shadow| shadow.add_scalar_mut(seed.dot(&copy)));
            seed * total
        })
    }

    #[autodiff(reverse)]
    fn total(a: &Array2<f64>, m: &DVector<f64>) -> f64 {
        doubled(a.column(1), &(m * a[[0, 0]])).pow2().sum()
    }

    check!(total(&table(3, 2, 0), &DVector::from_vec(vec![0.5, 1.5]))).unwrap();
}

#[test]
fn own_operators_stand_beside_the_libraries() {
    #[derive(Clone, Copy, Differentiable)]
    struct Gain(f64);

    struct Last;

    #[autodiff]
    impl Mul<Gain> for Vector3<f64> {
        type Output = Vector3<f64>;

        fn mul(self, gain: Gain) -> Vector3<f64> {
            self * gain.0.exp()
        }
    }

    #[autodiff]
    impl Mul<&Gain> for f64 {
        type Output = f64;

        fn mul(self, gain: &Gain) -> f64 {
            self * gain.0.exp()
        }
    }

    impl Index<Last> for Vector3<f64> {
        type Output = f64;

        fn index(&self, _: Last) -> &f64 {
            &self.z
        }
    }

    #[autodiff]
    fn twice<V: std::ops::Add<Output = V> + Copy>(v: V) -> V {
        v + v
    }

    #[autodiff(order = 2, fixed = Const)]
    fn all(v: Vector3<f64>, gain: Gain, fixed: &Vector3<f64>) -> (Vector3<f64>, f64, SVector<f64, 2>) {
        let pair: SVector<f64, 2> = SVector::from_fn(|i, _| v[i] * gain.0);
        (twice(v * gain), v.x * fixed[Last] * &gain, pair)
    }

    check!(all(Vector3::new(0.3, -1.2, 0.5), Gain(0.4), &Vector3::new(1.0, 2.0, 3.0))).unwrap();
}

#[test]
fn single_precision() {
    #[autodiff(order = 2)]
    fn all(a: &DMatrix<f32>, v: &Array1<f32>) -> (DMatrix<f32>, Array1<f32>) {
        (a.clone().lu().solve(&(a.transpose() * v[0])).unwrap(), v.slice(s![..;-1]).mapv(f32::sin) * a.norm())
    }

    check!(all(&(matrix(2, 2, 0).cast() + DMatrix::identity(2, 2) * 3.0), &array![0.5, 1.5])).unwrap();
}

#[test]
fn a_complex_power_has_slopes_at_zero() {
    #[autodiff(exponent = Const)]
    fn power(z: Complex64, exponent: f64) -> f64 {
        z.powf(exponent).re
    }

    let origin = Complex64::default();
    assert_eq!([0.0, 1.0, 1.5, 2.0, 3.5].map(|exponent| power::grad(origin, exponent).re), [0.0, 1.0, 0.0, 0.0, 0.0]);
    assert_eq!(power::hessian(origin, 2.0).as_slice(), [2.0, 0.0, 0.0, -2.0]);
}

#[test]
fn a_full_turn_keeps_its_slope() {
    #[autodiff]
    fn recovered(angle: f64) -> f64 {
        glam::DQuat::from_rotation_z(angle).to_scaled_axis().z
    }

    assert!((recovered::grad(std::f64::consts::TAU) - 1.0).abs() < 1e-12);
}

#[test]
fn a_discarded_element_of_a_cross_product_contributes_nothing() {
    #[autodiff]
    fn first(a: Vector3<f64>, b: Vector3<f64>) -> f64 {
        a.cross(&b).x
    }

    let slopes = first::grad(Vector3::new(f64::NAN, 2.0, 3.0), Vector3::new(4.0, 5.0, 6.0));
    assert_eq!(slopes, (Vector3::new(0.0, 6.0, -5.0), Vector3::new(0.0, -3.0, 2.0)));
}

#[test]
fn a_discarded_result_contributes_nothing() {
    #[autodiff]
    fn guarded(v: Vector3<f64>, m: &DMatrix<f64>) -> f64 {
        let (unit, large) = (v.normalize(), (m * m.component_div(m)).row_sum());
        let first = if unit.x.is_nan() { v.y } else { unit.x };
        first + large[1]
    }

    let mut m = DMatrix::from_element(8, 8, 2.0);
    m[(0, 0)] = 0.0;
    let (dv, dm) = guarded::grad(Vector3::zeros(), &m);
    assert_eq!((dv, dm[(3, 3)], dm[(0, 0)]), (Vector3::y(), 1.0, 1.0));
}

#[test]
fn a_smooth_function_of_a_length_or_an_extreme_has_its_curvature() {
    #[autodiff]
    fn spring(v: Vector3<f64>) -> f64 {
        v.norm().powi(2)
    }
    #[autodiff]
    fn product(v: &DVector<f64>) -> f64 {
        v.min() * v.max()
    }
    #[autodiff]
    fn elementwise(v: glam::DVec2) -> f64 {
        let zero = glam::DVec2::ZERO;
        v.min(zero).length_squared() + v.max(zero).length_squared() + v.abs().length().powi(2)
    }
    #[autodiff]
    fn spread(v: &Array1<f64>) -> f64 {
        v.std(1.0).powi(2)
    }
    #[autodiff]
    fn parts(x: f64) -> f64 {
        libm::fdim(x, 0.0).powi(2) + libm::fmin(x, 0.0).powi(2)
    }

    assert_eq!(spring::hvp(Vector3::zeros(), Vector3::new(3.0, 0.0, -4.0)), Vector3::new(6.0, 0.0, -8.0));
    assert_eq!(product::hessian(&DVector::from_element(2, 3.0)).as_slice(), [0.0, 1.0, 1.0, 0.0]);
    assert_eq!(elementwise::hessian(glam::DVec2::ZERO).as_slice(), [4.0, 0.0, 0.0, 4.0]);
    assert!((spread::hvp(&array![0.1, 0.1], &array![1.0, 0.0]) - array![1.0, -1.0]).abs().sum() < 1e-14);
    assert_eq!([parts::hvp(0.0, 1.0), parts::hvp(0.0, -1.0)], [2.0, -2.0]);
}

#[test]
fn a_nan_that_a_method_passes_over_contributes_nothing() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (missing, one) = (x[0].sqrt(), glam::DVec2::ONE);
        let replaced = Vector3::from_element(missing).lerp(&Vector3::from_element(x[1]), 1.0);
        replaced.x + glam::DVec2::splat(missing).clamp(one * x[2], one * 9.0).x
    }

    assert_eq!(f::grad(&[-1.0, 2.0, 3.0]), [0.0, 1.0, 1.0]);
    assert_eq!(f::jacobian(&[-1.0, 2.0, 3.0]).as_slice(), [0.0, 1.0, 1.0]);
}

#[test]
fn a_slope_survives_the_rounding_of_the_value() {
    #[autodiff]
    fn volume(a: &DMatrix<f64>) -> f64 {
        a.clone().cholesky().unwrap().determinant()
    }
    #[autodiff]
    fn variance(v: &Array1<f64>) -> f64 {
        v.var(0.0)
    }

    assert!((volume::grad(&(DMatrix::identity(2, 2) * 1e-200))[0] / 1e-200 - 1.0).abs() < 1e-14);
    assert_eq!(variance::grad(&array![1e16, 1e16 + 2.0]), array![-1.0, 1.0]);
}
