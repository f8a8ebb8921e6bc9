use crate::{assert_close, sample};
use cotangent::check;
use cotangent::prelude::*;
use nalgebra::{
    DMatrix, DVector, DVectorView, Matrix2x3, Matrix3, RealField, SMatrix, SVector, Vector2, Vector3, Vector6, dmatrix,
    dvector, matrix, vector,
};

pub fn grid(rows: usize, columns: usize, seed: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |i, j| sample(seed + i + j * rows))
}

pub fn line(len: usize, seed: usize) -> DVector<f64> {
    DVector::from_fn(len, |i, _| sample(seed + i))
}

#[test]
fn fixed_sizes() {
    #[autodiff(order = 2)]
    fn all(
        m: &Matrix3<f64>,
        a: Vector3<f64>,
        t: f64,
    ) -> (Vec<Matrix3<f64>>, Vec<Vector3<f64>>, Vec<f64>, Vector2<f64>) {
        let mut b = Vector3::new(a.z, t, m.m12);
        b += m * a;
        b.y *= m[(2, 1)];
        b[2] -= t;
        let mut n = Matrix3::from_columns(&[a, b, a.cross(&b)]);
        n *= m;
        let total: Vector3<f64> = [a, b].iter().sum();
        let wide = Matrix2x3::new(t, a.x, 1.0, a.y, 2.0, b.x) + matrix![a.x, t, 0.0; 1.0, b.z, a.y];
        (
            vec![
                n,
                a * b.transpose(),
                a.cross_matrix(),
                Matrix3::from_diagonal(&b) - m.transpose() / t,
                m.lower_triangle(),
            ],
            vec![total, -a, t * b, a.normalize(), a.lerp(&b, t), m.tr_mul(&a), m.diagonal(), vector![t, a.x, 1.0]],
            vec![
                a.dot(&b),
                b.norm(),
                m.norm_squared(),
                a.metric_distance(&b),
                m.trace(),
                a.max(),
                a.fixed_rows::<2>(1).perp(&(wide * a)),
            ],
            wide * m.column(1),
        )
    }

    check!(all(&Matrix3::from_fn(|i, j| sample(i + 3 * j)), Vector3::new(0.7, -1.2, 0.4), 0.6)).unwrap();
}

#[test]
fn dynamic_sizes_and_views() {
    #[autodiff(order = 2)]
    fn all(m: &DMatrix<f64>, v: &DVector<f64>, t: f64) -> (Vec<DMatrix<f64>>, Vec<DVector<f64>>, Vec<f64>) {
        let (rows, columns) = m.shape();
        let mut n = DMatrix::zeros(rows, columns);
        n[(1, 2)] = t * v[0];
        n.set_column(0, &(m * v));
        n.set_row(2, &v.transpose());
        n.scale_mut(t);
        let mut w = DVector::from_element(v.len(), t);
        w.axpy(t, v, v[1]);
        let mut filled = v.clone();
        filled.fill(w[2]);
        let mut copy = n.clone();
        copy.copy_from(&m.abs());
        let from_rows = DMatrix::from_row_slice(2, 2, v.as_slice());
        (
            vec![
                m.component_mul(&n),
                n.component_div(m),
                copy,
                m.view((1, 1), (2, 2)) * from_rows,
                m.columns(1, 2).clone_owned(),
            ],
            vec![filled, w.add_scalar(t), m.column_mean(), m.row_sum().transpose(), v.rows(1, 2) + dvector![t, v[3]]],
            vec![m.sum(), m.mean(), m.min(), m.row(1).dot(&n.row(2)), w.try_normalize(0.0).unwrap()[1], m[5]],
        )
    }

    check!(all(&grid(3, 4, 0), &line(4, 20), 0.6)).unwrap();
}

#[test]
fn closures_and_iterators() {
    #[autodiff(order = 2)]
    fn all(m: &DMatrix<f64>, t: f64) -> (DMatrix<f64>, DVector<f64>, SMatrix<f64, 2, 2>, f64) {
        let mut n = m.map(|x| (t * x).sin()).zip_map(m, |a, b| a * b);
        for x in n.iter_mut() {
            *x *= t;
        }
        n += DMatrix::from_fn(m.nrows(), m.ncols(), |i, j| m[(i, 0)] * m[(0, j)]);
        let norms = DVector::from_iterator(m.ncols(), m.column_iter().map(|column| column.norm()));
        let mut total = m.iter().map(|x| x * x).sum::<f64>();
        for row in m.row_iter() {
            total *= row.sum();
        }
        (n, norms, SMatrix::from_fn(|i, j| t * m[(j, i)]), total)
    }

    check!(all(&grid(2, 3, 0), 0.6)).unwrap();
}

#[test]
fn large_products_match_their_formulas() {
    #[autodiff(weights = Const)]
    fn weighted(a: &DMatrix<f64>, b: &DMatrix<f64>, weights: &DMatrix<f64>) -> f64 {
        (a * b).dot(weights) + a.transpose().tr_mul(b).dot(weights)
    }

    for (m, k, n) in [(9, 11, 10), (1, 9, 12), (12, 9, 1), (3, 1, 2), (2, 0, 2)] {
        let (a, b, weights) = (grid(m, k, 0), grid(k, n, 7), grid(m, n, 3));
        let (da, db) = weighted::grad(&a, &b, &weights);
        assert_eq!((da.shape(), db.shape()), (a.shape(), b.shape()));
        assert_close(da.as_slice(), (2.0 * &weights * b.transpose()).as_slice());
        assert_close(db.as_slice(), (2.0 * a.transpose() * &weights).as_slice());
        let (value, slope) = weighted::forward(Duplicated(&a, &a), Duplicated(&b, &b), Const(&weights));
        assert_close(&[slope], &[2.0 * value]);
    }
}

#[test]
fn a_gradient_has_the_shape_of_its_value_however_little_is_read() {
    #[autodiff]
    fn corner(m: &DMatrix<f64>, unused: DVectorView<'_, f64>) -> f64 {
        let copy = m.clone();
        copy[(1, 0)] * 3.0 + unused.len() as f64
    }

    let (dm, dv) = corner::grad(&grid(2, 3, 0), line(5, 0).rows(1, 2));
    assert_eq!((dm, dv), (DMatrix::from_row_slice(2, 3, &[0.0, 0.0, 0.0, 3.0, 0.0, 0.0]), DVector::zeros(2)));
}

#[test]
#[should_panic(expected = "`m`")]
fn a_transposed_shadow_is_refused() {
    #[autodiff]
    fn total(m: &DMatrix<f64>) -> f64 {
        m.sum()
    }

    total::reverse(Duplicated(&grid(2, 3, 0), &mut DMatrix::zeros(3, 2)), 1.0);
}

#[test]
fn a_buffer_is_stepped_in_place_by_generic_code() {
    #[autodiff(order = 2, rates = Const)]
    fn step<T: RealField + Copy, const N: usize>(state: &mut SVector<T, N>, rates: &SMatrix<T, N, N>, dt: T) {
        let change = rates * *state;
        *state += change * dt;
    }

    #[autodiff(order = 2)]
    fn final_length(start: Vector2<f64>, dt: f64) -> f64 {
        let mut state = start;
        for _ in 0..3 {
            step(&mut state, &matrix![0.0, 1.0; -1.0, 0.0], dt);
        }
        state.norm()
    }

    assert_close(&[final_length::grad(Vector2::new(3.0, 4.0), 0.5).1], &[7.5 * 1.25_f64.sqrt()]);
    check!(final_length(Vector2::new(3.0, 4.0), 0.5)).unwrap();
    assert_eq!(final_length::grad(Vector2::zeros(), 0.5), (Vector2::zeros(), 0.0));
}

#[test]
fn parts_are_overwritten() {
    #[autodiff(order = 2)]
    fn assembled(m: &mut DMatrix<f64>, v: &Vector2<f64>) -> Matrix3<f64> {
        let mut block = Matrix3::identity();
        block.fixed_view_mut::<2, 2>(1, 0).copy_from(&(v * v.transpose()));
        block.row_mut(0).copy_from(&m.row(1));
        m.column_mut(2).copy_from(v);
        m.view_mut((0, 0), (1, 2)).copy_from(&block.view((2, 0), (1, 2)));
        block
    }

    check!(assembled(&mut grid(2, 3, 0), &Vector2::new(0.5, -1.5))).unwrap();
}

#[test]
fn constructors_and_parts() {
    #[autodiff]
    fn all(
        m: &Matrix2x3<f64>,
        x: &[f64],
        t: f64,
    ) -> (Vec<Matrix2x3<f64>>, Vec<DMatrix<f64>>, Vec<Vector2<f64>>, [f64; 4]) {
        let mut edited = *m;
        edited.fixed_columns_mut::<2>(1).copy_from(&m.fixed_view::<2, 2>(0, 0));
        edited.row_mut(1).fill(t);
        let column: Vector2<f64> = m.fixed_columns::<1>(2).into();
        let listed = DVector::from(x.to_vec());
        (
            vec![
                edited,
                Matrix2x3::repeat(t) + Matrix2x3::from_diagonal_element(x[0]),
                Matrix2x3::from_vec(x.to_vec()).scale(t) + Matrix2x3::from_row_slice(x),
                Matrix2x3::from_iterator(x.iter().map(|x| x * t)) + m.upper_triangle().unscale(t),
            ],
            vec![
                DMatrix::from_diagonal_element(3, 2, t) + DMatrix::from_column_slice(3, 2, x),
                DMatrix::from_columns(&[listed.clone(), DVector::from_fn(6, |i, _| x[5 - i])]),
                dmatrix![t, x[0], 1.0; x[1], 0.0, x[2]],
            ],
            vec![column, m.column_sum(), m.row_mean().transpose().xy(), Vector2::from([t, x[1]])],
            [
                m.column_iter().map(|column| column.magnitude()).sum(),
                m.row_iter().zip(x).map(|(row, x)| row.magnitude_squared() * x).sum(),
                column.angle(&m.column_mean()),
                Vector6::new(t, 0.0, 0.0, 0.0, x[0], x[1]).b,
            ],
        )
    }

    check!(all(&Matrix2x3::from_fn(|i, j| sample(i + 2 * j)), line(6, 9).as_slice(), 0.6)).unwrap();
}

#[test]
#[should_panic(expected = "orders its elements differently")]
fn a_macro_is_not_trusted_for_its_name() {
    #[autodiff]
    fn first(a: f64, b: f64) -> f64 {
        crate::namesakes::declarations::vector![a, b].x
    }

    first::grad(1.0, 2.0);
}
