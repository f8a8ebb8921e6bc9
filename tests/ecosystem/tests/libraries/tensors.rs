use crate::sample;
use cotangent::{check, prelude::*};
use ndarray::{Data, Order, Slice, Zip, aview1, concatenate, prelude::*, stack};

fn tensor<S: ShapeBuilder>(shape: S) -> Array<f64, S::Dim> {
    let mut next = 0..;
    Array::from_shape_simple_fn(shape, || sample(next.next().unwrap()))
}

/// As `crate::blend`.
#[autodiff(order = 2)]
fn blend(array: ArrayViewD<f64>) -> f64 {
    (&array * &tensor(array.shape())).sum()
}

#[test]
fn any_number_of_dimensions() {
    #[autodiff(order = 2)]
    fn all(a: &Array3<f64>, t: f64) -> f64 {
        let turned = a.view().permuted_axes([2, 0, 1]);
        let mut b = a * &a.slice(s![.., ..1, ..]) + &a.slice(s![0, .., ..;-1]) * &a.slice(s![..1, .., 1..2]);
        b.slice_axis_mut(Axis(1), Slice::from(1..)).assign(&a.slice(s![.., 2..;-1, ..1]));
        b.swap([0, 1, 0], [1, 2, 1]);
        b[(1, 0, 1)] *= t;
        *b.get_mut([0, 0, 0]).unwrap() += t;
        let wide = a.view().insert_axis(Axis(1)).into_dyn();
        let shaped = turned.to_shape(((2, 2, 3), Order::ColumnMajor)).unwrap();
        let tensors = [
            b.clone().slice_move(s![1.., ..;2, ..]),
            &turned * t,
            a.select(Axis(1), &[2, 2, 0]),
            shaped.sin(),
            &a.slice(s![0, 0, ..]).broadcast((2, 2, 2)).unwrap() * t,
            b,
        ];
        let matrices = [
            turned.sum_axis(Axis(1)) * turned.mean_axis(Axis(0)).unwrap(),
            a.var_axis(Axis(1), t),
            a.std_axis(Axis(2), 0.0) + a.product_axis(Axis(2)),
            turned.as_standard_layout().into_owned().index_axis_move(Axis(1), 1),
            wide.sum_axis(Axis(0)).remove_axis(Axis(0)).into_dimensionality::<Ix2>().unwrap(),
        ];
        let ends = a.first().unwrap() * a.last().unwrap() * a.get((1, 1, 0)).unwrap();
        let mut total = blend((&wide * &a.sum_axis(Axis(0))).view()) + ends + turned.flatten()[3] * a.product();
        for tensor in &tensors {
            total = 0.7 * total + blend(tensor.view().into_dyn());
        }
        for matrix in &matrices {
            total = 0.7 * total + blend(matrix.view().into_dyn());
        }
        total
    }

    check!(all(&tensor((2, 3, 2)), 0.8)).unwrap();
    check!(all(&tensor((2, 3, 2).f()), 0.8)).unwrap();
}

#[test]
fn closures_and_zips() {
    #[autodiff(order = 2, mask = Const)]
    fn all(a: &Array2<f64>, mask: &Array2<bool>, t: f64) -> ([Array2<f64>; 4], [Array1<f64>; 3], [f64; 3]) {
        let (mut b, mut c, mut total) = (Array2::<f64>::zeros(a.raw_dim()), a.to_owned(), 0.0);
        Zip::from(&mut b).and(a).and(mask).and_broadcast(a.row(0)).for_each(|b, &a, &on, &top| {
            *b = if on { a * top } else { t };
        });
        Zip::indexed(&mut b).for_each(|(i, j), b| *b *= t + (i + 2 * j) as f64);
        let mut norms = Array1::<f64>::zeros(a.nrows());
        Zip::from(&mut norms).and(a.rows()).for_each(|norm, row| *norm = row.dot(&row));
        c.zip_mut_with(&a.row(1), |c, &a| *c *= a + t);
        c.map_inplace(|c| *c = c.sin());
        c.accumulate_axis_inplace(Axis(1), |&before, c| *c *= before);
        for mut lane in c.lanes_mut(Axis(0)) {
            lane *= t;
        }
        for ((i, _), c) in c.indexed_iter_mut() {
            *c += t * i as f64;
        }
        c.diag_mut().fill(t);
        a.for_each(|a| total += a * t);
        for window in a.windows((2, 2)) {
            total += window.product();
        }
        for chunk in a.axis_chunks_iter(Axis(1), 2) {
            total *= chunk.sum();
        }
        let (left, right) = a.view().split_at(Axis(1), 1);
        let mixed = Zip::from(mask).and(a).and(&b).map_collect(|&on, &a, &b| if on { a / b } else { a * t });
        (
            [b, c, mixed, &left * &right],
            [norms, a.map_axis(Axis(0), |lane| lane.product() * t), a.fold_axis(Axis(1), t, |&sum, &a| sum * a + t)],
            [total, a.t().fold(t, |sum, &a| sum.sin() * a), Zip::from(a).and(mask).fold(0.0, |sum, a, _| sum + a * t)],
        )
    }

    let mask = array![[true, false, true], [false, true, true]];
    check!(all(&tensor((2, 3)), &mask, 0.8)).unwrap();
    check!(all(&tensor((2, 3).f()), &mask, 0.8)).unwrap();
}

#[test]
fn joins_and_functions_of_elements() {
    #[autodiff(order = 2)]
    fn all(x: &[f64], t: f64) -> ([Array2<f64>; 5], [Array1<f64>; 5]) {
        let (a, fixed) = (arr2(&[[x[0], t], [x[1], x[2]]]), array![[1.0, 2.0]]);
        let (v, small) = (arr1(x), &aview1(x) * 0.5);
        let positive = v.abs();
        let matrices = [
            concatenate![Axis(0), a, fixed, a.t()],
            stack![Axis(1), v, small],
            concatenate(Axis(1), &[a.view(), a.t()]).unwrap(),
            stack(Axis(0), &[small.view(), v.view()]).unwrap(),
            Array2::from_diag(&v),
        ];
        let vectors = [
            v.cbrt() + v.exp2() + v.exp_m1() + v.tan() + v.atan() + v.sinh() + v.cosh() + v.asinh(),
            small.ln_1p() + small.asin() + 2.0 * small.acos() + small.atanh() + (&positive + 1.0).acosh(),
            positive.log2() + positive.log10() + positive.log(t) + v.hypot(t) + v.clamp(-t, t),
            v.floor() + v.ceil() + v.round() + v.trunc() + v.signum(),
            v.to_degrees() + v.to_radians(),
        ];
        (matrices, vectors)
    }

    check!(all(&[0.3, -1.2, 0.9], 0.8)).unwrap();
}

#[test]
fn any_storage() {
    #[autodiff(order = 2)]
    fn energy<S: Data<Elem = f64>>(v: &ArrayBase<S, Ix1>) -> f64 {
        v.dot(v) * v[0]
    }

    #[autodiff(order = 2)]
    fn all(a: &Array2<f64>) -> f64 {
        energy(&a.column(1)) * energy(&a.sum_axis(Axis(0))) + energy(&a.flatten())
    }

    check!(all(&tensor((2, 3)))).unwrap();
}
