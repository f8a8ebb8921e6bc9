//! `differentiable!` in plain code.

use cotangent::prelude::*;

#[derive(Differentiable)]
struct Model {
    weights: Vec<f64>,
}

#[autodiff]
impl Model {
    #[autodiff(data = Const)]
    fn loss(&self, x: &[f64], data: &[f64]) -> f64 {
        (0..x.len()).map(|i| (self.weights[i] * x[i] - data[i]).powi(2)).sum()
    }
}

impl Model {
    fn slope(&self, x: &[f64]) -> Vec<f64> {
        differentiable!(|x: &[f64]| self.loss(x, &[0.0, 0.0]) + self.weights[0] * x[0]).grad(x)
    }
}

#[test]
fn has_every_entry_point() {
    let (model, data, x) = (Model { weights: vec![1.0, 2.0] }, vec![0.0, 1.0], [1.0, 1.0]);
    let loss = differentiable!(|x: &[f64]| model.loss(x, &data));
    assert_eq!(loss.grad(&x), [2.0, 4.0]);
    assert_eq!(loss.value_and_grad(&x), (2.0, vec![2.0, 4.0]));
    let mut out = [9.0; 2];
    assert_eq!((loss.grad_into(&x, &mut out), out), (2.0, [2.0, 4.0]));
    assert_eq!(loss.vjp(&x).1(0.5), [1.0, 2.0]);
    assert_eq!((loss.reverse(Duplicated(&x, &mut out), 1.0).0, out), (2.0, [4.0, 8.0]));
    assert_eq!(loss.forward(Duplicated(&x, &[1.0, 1.0])), (2.0, 6.0));
    assert_eq!(loss.forward(Const(&x)), (2.0, 0.0));
    assert_eq!(differentiable!(|model: &Model| model.loss(&x, &data)).grad(&model).weights, [2.0, 2.0]);
    assert_eq!(model.slope(&x), [3.0, 8.0]);
}

#[test]
fn captures_are_constants() {
    let (data, scale): (Vec<f64>, f64) = (vec![2.0, 3.0], 0.5);
    let f = differentiable!(|x: &[f64]| {
        let mut sum = 0.0;
        for i in 0..data.len() {
            sum += scale * data[i] * x[i] * x[i];
        }
        sum
    });
    assert_eq!(f.grad(&[1.0, 2.0]), [2.0, 6.0]);
    let g = differentiable!(|x: &[f64]| x.iter().zip(&data).map(|(x, d)| x * d).sum::<f64>());
    assert_eq!(g.grad(&[1.0, 2.0]), data);
    assert_eq!(differentiable!(move |x: f64| scale * x.powi(2)).grad(3.0), 3.0);
}

#[test]
fn a_capture_is_read_at_the_call() {
    let scale = std::cell::Cell::new(2.0_f64);
    let f = differentiable!(|x: f64| scale.get() * x);
    let (_, back) = f.vjp(1.0);
    scale.set(5.0);
    assert_eq!((back(1.0), f.grad(1.0)), (2.0, 5.0));
}

#[test]
fn takes_several_parameters() {
    let f = differentiable!(|x: f64, n: i32, (a, b): (f64, f64)| x.powi(n) * a + b);
    assert_eq!(f.grad(2.0, 3, (1.0, 0.0)), (12.0, (8.0, 1.0)));
    assert_eq!(f.forward(Const(2.0), Const(3), Duplicated((1.0, 0.0), (1.0, 1.0))), (8.0, 9.0));
    assert_eq!(f.reverse(Active(2.0), Const(3), Const((1.0, 0.0)), 1.0).1.0, 12.0);
}

#[test]
fn returns_any_differentiable_type() {
    assert_eq!(differentiable!(|x: f64| (x * x, 3.0 * x)).vjp(2.0).1((1.0, 1.0)), 7.0);
    assert_eq!(differentiable!(|x: f64| vec![x, x * x]).forward(Duplicated(2.0, 1.0)).1, [1.0, 4.0]);
    let relu = differentiable!(|x: f32| -> f32 {
        if x < 0.0 {
            return 0.0;
        }
        x
    });
    assert_eq!((relu.grad(-1.0), relu.grad(1.0)), (0.0, 1.0));
    assert_eq!(differentiable!(|x: f64| if x < 0.0 { 0.0 } else { x * x }).grad(2.0), 4.0);
    assert_eq!(differentiable!(|_x: f64| 1.5).grad(2.0), 0.0);
}

#[test]
fn writes_to_a_buffer() {
    let square = differentiable!(|y: &mut [f64]| y[0] *= y[0]);
    let (mut y, mut dy) = ([3.0], [1.0]);
    square.reverse(Duplicated(&mut y, &mut dy), ());
    assert_eq!((y, dy), ([9.0], [6.0]));
}

#[derive(Clone, Copy, Differentiable)]
struct Gain(f64);

#[autodiff]
impl Gain {
    fn apply(self, x: f64) -> f64 {
        self.0 * x
    }
}

#[test]
fn borrows_captured_receivers() {
    let models = [Model { weights: vec![1.0] }, Model { weights: vec![2.0] }];
    let pair = (Model { weights: vec![3.0] }, String::new());
    let f = differentiable!(|x: &[f64]| models[1].loss(x, &[0.0]) + pair.0.loss(x, &[0.0]));
    assert_eq!(f.grad(&[1.0]), [26.0]);
    let g = differentiable!(|x: &[f64]| models.iter().map(|model| model.loss(x, &[0.0])).sum::<f64>());
    assert_eq!(g.grad(&[1.0]), [10.0]);
    let (gain, base) = (Gain(2.0), 1.0_f64.exp());
    assert_eq!(differentiable!(|x: f64| gain.apply(x)).grad(1.0), 2.0);
    assert!((differentiable!(|x: f64| base.powf(x)).grad(0.0) - 1.0).abs() < 1e-15);
}

#[test]
fn captures_can_change_between_uses() {
    let mut data = [2.0_f64, 3.0];
    let mut scale = 1.0;
    for _ in 0..2 {
        let f = differentiable!(|x: &[f64]| (0..2).map(|i| x[i] * data[i] * scale).sum::<f64>());
        assert_eq!(f.grad(&[1.0, 1.0]), [data[0] * scale, data[1] * scale]);
        data[0] += 1.0;
        scale += 1.0;
    }
}

#[test]
fn outlives_the_borrows_in_its_parameters() {
    let f = differentiable!(|x: f64, names: &[&str]| x * names.len() as f64);
    assert_eq!(f.grad(1.0, &[&String::from("a"), "b"]), 2.0);
    assert_eq!(std::thread::spawn(move || f.grad(1.0, &["a"])).join().unwrap(), 1.0);
}

#[test]
fn a_parameter_may_be_of_type_self() {
    #[derive(Differentiable)]
    struct Square(f64);
    impl Square {
        fn slope(&self) -> f64 {
            differentiable!(|square: &Self| square.0 * square.0).grad(self).0
        }
    }
    assert_eq!(Square(3.0).slope(), 6.0);
}
