use crate::{assert_close, sample};
use cotangent::check;
use cotangent::prelude::*;
use ndarray::{Array, Array1, Array2, ArrayRef1, ArrayView1, ArrayView2, Axis, ShapeBuilder, array, s};

fn grid(rows: usize, columns: usize, seed: usize) -> Array2<f64> {
    Array::from_shape_fn((rows, columns), |(i, j)| sample(seed + i * columns + j))
}

fn by_columns(array: &Array2<f64>) -> Array2<f64> {
    Array::from_shape_fn(array.dim().f(), |index| array[index])
}

fn line(len: usize, seed: usize) -> Array1<f64> {
    (seed..seed + len).map(sample).collect()
}

fn floats(array: &Array2<f64>) -> Vec<f64> {
    array.iter().copied().collect()
}

#[test]
fn arithmetic_broadcasts() {
    #[autodiff(order = 2)]
    fn all(a: &Array2<f64>, v: &Array1<f64>, t: f64) -> (Vec<Array2<f64>>, Vec<Array1<f64>>) {
        let column = a.sum_axis(Axis(1)).insert_axis(Axis(1));
        let mut b = Array2::zeros(a.raw_dim());
        b[[1, 2]] = t * v[0];
        b += v;
        b *= &column;
        b -= t;
        b.scaled_add(t, a);
        let (mut c, mut w) = (a.clone(), v.clone());
        c.assign(v);
        w.fill(a[(0, 1)]);
        (
            vec![b, c, a + v, v - a, a / v, &column * v, t / a, -a * t, array![[t, v[1]], [1.0, a[[1, 0]]]]],
            vec![
                w,
                v * v + t,
                a.mean_axis(Axis(0)).unwrap(),
                array![a.sum(), v.mean().unwrap()],
                Array1::from_elem(2, t),
            ],
        )
    }

    check!(all(&grid(2, 3, 0), &line(3, 9), 0.6)).unwrap();
    check!(all(&by_columns(&grid(2, 3, 0)), &line(3, 9), 0.6)).unwrap();
}

#[test]
fn views_and_products() {
    #[autodiff(order = 2)]
    fn all(a: &Array2<f64>, v: &Array1<f64>) -> (Vec<Array2<f64>>, Vec<Array1<f64>>, f64) {
        let n = v.len();
        let reshaped = Array2::from_shape_vec((2, 2), v.to_vec()).unwrap();
        let mut lines = vec![a.dot(v), a.column(1).dot(a), &a.row(2) + &v.view(), a.diag().to_owned()];
        lines.extend([
            v.slice(s![1..n;-2]).to_owned(),
            a.slice(s![..;-1, -2]).to_owned(),
            a.index_axis(Axis(1), 3).into_owned(),
        ]);
        (vec![a.t().dot(a), a.slice(s![1.., ..;2]).dot(&reshaped), a.clone().reversed_axes()], lines, v.dot(&a.row(0)))
    }

    check!(all(&grid(3, 4, 0), &line(4, 20))).unwrap();
    check!(all(&by_columns(&grid(3, 4, 0)), &line(4, 20))).unwrap();
}

#[test]
fn closures_and_iterators() {
    #[autodiff(order = 2, data = Const)]
    fn all(a: &Array2<f64>, data: &Array1<f64>, t: f64) -> (Vec<Array2<f64>>, Vec<Array1<f64>>, f64) {
        let mut b = a.t().mapv(|x| (t * x).sin());
        b.mapv_inplace(f64::exp);
        for x in b.iter_mut() {
            *x *= t;
        }
        let mut total: f64 = a.iter().zip(&b).map(|(x, y)| x * y).sum();
        for row in a.rows() {
            total *= row.sum();
        }
        let lengths: Array1<f64> = a.axis_iter(Axis(1)).map(|column| column.dot(&column).sqrt()).collect();
        let built = Array2::from_shape_fn((2, 2), |(i, j)| a[[j, i]] * t);
        (
            vec![
                b,
                built,
                a.map(|x| x * t),
                a.abs().sqrt().ln(),
                a.sin().pow2() + a.cos().exp().powf(t),
                a.tanh().recip().powi(3),
            ],
            vec![lengths, data.mapv(|x| x * t), Array1::from_shape_fn(2, |i| a[[i, i]])],
            total,
        )
    }

    check!(all(&grid(2, 3, 0), &line(2, 7), 0.6)).unwrap();
}

#[test]
fn mapv_visits_elements_in_its_own_order() {
    #[autodiff]
    fn running(a: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut total = 0.0;
        a.mapv(|x| {
            total += x;
            total
        })
    }

    let a = grid(2, 3, 0);
    for view in [a.view(), a.t(), a.slice(s![..;-1, ..]), a.slice(s![.., ..;2])] {
        // The function is linear.
        let (value, tangent) = running::forward(Duplicated(view, view.to_owned()));
        assert_eq!((&value, &tangent, value.strides()), (&running(view), &value, running(view).strides()));
    }
}

#[test]
fn large_products_match_their_formulas() {
    #[autodiff(weights = Const)]
    fn weighted(a: &Array2<f64>, b: &Array2<f64>, weights: &Array2<f64>) -> f64 {
        (a.dot(b) * weights).sum()
    }

    for (m, k, n) in [(9, 11, 10), (1, 9, 12), (12, 9, 1), (3, 1, 2), (1, 1, 1), (2, 0, 2)] {
        let (a, b, weights) = (grid(m, k, 0), by_columns(&grid(k, n, 7)), grid(m, n, 3));
        let (da, db) = weighted::grad(&a, &b, &weights);
        assert_eq!((da.dim(), db.dim()), (a.dim(), b.dim()));
        assert_close(&floats(&da), &floats(&weights.dot(&b.t())));
        assert_close(&floats(&db), &floats(&a.t().dot(&weights)));
        let (value, slope) = weighted::forward(Duplicated(&a, &a), Duplicated(&b, &b), Const(&weights));
        assert_close(&[slope], &[2.0 * value]);
    }
}

#[test]
fn shadows_may_have_any_strides() {
    #[autodiff]
    fn square(v: &ArrayRef1<f64>, scale: ArrayView1<'_, f64>) -> f64 {
        v.dot(v) * scale[1]
    }

    #[autodiff]
    fn mixed(a: &Array2<f64>) -> f64 {
        square(&a.row(0), a.column(2)) + a[[1, 0]]
    }

    let a = array![[1.0, 2.0, 3.0], [4.0, 5.0, 0.5]];
    let mut shadow = by_columns(&array![[10.0, 20.0, 30.0], [40.0, 50.0, 60.0]]);
    assert_eq!(mixed::forward(Duplicated(&a, &shadow)).1, 140.0 + 40.0 + 14.0 * 60.0);
    mixed::reverse(Duplicated(&a, &mut shadow), 1.0);
    assert_eq!(shadow, array![[11.0, 22.0, 33.0], [41.0, 50.0, 74.0]]);
}

#[test]
fn parts_are_overwritten() {
    #[autodiff(order = 2)]
    fn assembled(u: &mut Array1<f64>, t: f64) -> Array2<f64> {
        let n = u.len();
        let mut history = Array2::zeros((3, n));
        for step in 0..3 {
            let curvature = &u.slice(s![2..]) - 2.0 * &u.slice(s![1..n - 1]) + u.slice(s![..-2]);
            u.slice_mut(s![1..n - 1]).scaled_add(t, &curvature);
            history.row_mut(step).assign(u);
        }
        history.slice_mut(s![..;-2, 1..3]).assign(&u.slice(s![..2]));
        history
    }

    check!(assembled(&mut line(4, 0), 0.2)).unwrap();
}

#[test]
fn slices_statistics_and_adapted_iterators() {
    #[autodiff]
    fn all(x: &[f64], t: f64) -> (Vec<Array1<f64>>, Array2<f64>, [f64; 4]) {
        let view = ArrayView2::from_shape((2, 3), x).unwrap();
        let mut a = ArrayView1::from(x).into_shape_with_order((3, 2)).unwrap().to_owned();
        a.row_mut(1).fill(t);
        a.column_mut(0).scaled_add(t, &view.row(1));
        let scaled = Array1::from_iter(view.outer_iter().zip(x).map(|(row, x)| row.sum() * x));
        let last = scaled.as_slice().unwrap()[1];
        let mut weighted = 0.0;
        for ((i, j), element) in view.t().indexed_iter() {
            weighted += element * (i + 3 * j) as f64;
        }
        let firsts: Array1<f64> = view.columns().into_iter().map(|column| column[0]).collect();
        (vec![scaled.mapv_into(f64::sin), firsts], a, [last, weighted, view.var(1.0), view.column(1).std(0.0)])
    }

    check!(all(&line(6, 0).to_vec(), 0.6)).unwrap();
}

#[test]
fn discarded_elements_contribute_nothing() {
    #[autodiff]
    fn observed(design: &Array2<f64>, weights: &Array1<f64>) -> f64 {
        let fitted = design.dot(weights) + weights.dot(&design.t()) + (design * weights).sum_axis(Axis(1));
        fitted.mapv(|y| if y.is_nan() { 0.0 } else { y }).sum()
    }

    let gradient = observed::grad(&array![[1.0, 2.0], [f64::NAN, 4.0], [5.0, 6.0]], &array![0.5, -1.0]);
    assert_eq!(gradient, (array![[1.5, -3.0], [0.0, 0.0], [1.5, -3.0]], array![18.0, 24.0]));
}
