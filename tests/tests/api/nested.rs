//! Derivatives inside differentiated functions, in every pair of modes.

use cotangent::prelude::*;

#[autodiff(order = 2, data = Const)]
fn energy(x: &[f64], scale: f64, data: &[f64]) -> f64 {
    x.iter().zip(data).map(|(v, d)| (scale * v * d).sin() * x[0]).sum()
}

#[autodiff(order = 2, shift = Const)]
fn polar(radius: f64, angle: f64, shift: &f64) -> [f64; 2] {
    [radius * (angle + shift).cos(), radius * radius * angle.sin()]
}

const POINT: [f64; 3] = [0.7, -0.4, 1.3];

#[autodiff]
fn inner_gradient(x: &[f64]) -> f64 {
    let mut y = x[..2].to_vec();
    for _ in 0..3 {
        let (value, (dy, d_scale)) = energy::value_and_grad(&y, x[2], &[1.0, 2.0]);
        y[0] -= 0.1 * dy[0] * value;
        y[1] -= 0.1 * dy[1] * d_scale;
    }
    y[0] * y[1] + energy::grad(&[0.5, 0.25], x[0], &[3.0, 1.0]).0[1]
}

#[autodiff]
fn inner_forward(x: &[f64]) -> f64 {
    let (value, slope) = energy::forward(Duplicated(&x[..2], &[x[2], 1.0]), Const(x[1]), Const(&[1.0, 2.0]));
    let (point, velocity) = polar::forward(Duplicated(x[0], slope), Duplicated(value, x[2]), Const(&0.5));
    point[0] * velocity[1] + velocity[0]
}

#[autodiff]
fn inner_reverse(x: &[f64]) -> f64 {
    let (point, (d_radius, d_angle)) = polar::reverse(Active(x[0]), Active(x[1]), Const(&0.5), [x[2], x[0] * x[1]]);
    point[1] * d_radius + d_angle * energy::reverse(Const(&x[1..]), Active(x[0]), Const(&[1.0]), x[2]).1
}

#[autodiff]
fn inner_closures(x: &[f64]) -> f64 {
    let mut centre = x[0] * x[1];
    let bowl = differentiable!(move |y: &[f64], n: usize| (y[n] - centre).powi(3) * y[0] * x[2]);
    centre += 1.0;
    let (value, gradient) = bowl.value_and_grad(&x[1..], 1);
    let slope = differentiable!(|t: f64| (t * centre).exp()).forward(Duplicated(x[2], value)).1;
    gradient[0] * gradient[1] + slope + bowl.grad(&[1.0, 2.0], 0)[0]
}

#[test]
fn a_gradient_inside() {
    assert_derivatives!(inner_gradient, POINT);
}

#[test]
fn a_tangent_inside() {
    assert_derivatives!(inner_forward, POINT);
}

#[test]
fn a_pullback_inside() {
    assert_derivatives!(inner_reverse, POINT);
}

#[test]
fn closures_inside() {
    assert_derivatives!(inner_closures, POINT);
}

#[autodiff]
fn confusion(x: f64) -> f64 {
    x * differentiable!(|y: f64| x + y).grad(1.0) + x * differentiable!(|y: f64| x + y).forward(Duplicated(x, 1.0)).1
}

#[test]
fn the_two_perturbations_are_kept_apart() {
    assert_eq!((confusion::grad(3.0), confusion::forward(Duplicated(3.0, 1.0))), (2.0, (6.0, 2.0)));
}

#[autodiff]
fn first_order(x: f64) -> f64 {
    x * x
}

#[autodiff(at = Const)]
fn of_constants(x: f64, at: f64) -> f64 {
    let line = differentiable!(|y: f64| y * at);
    x * first_order::grad(at) * line.jacobian(1.0)[(0, 0)]
}

#[test]
fn a_derivative_of_constants_needs_no_second_order() {
    assert_eq!(of_constants::grad(1.0, 3.0), 18.0);
}

#[autodiff]
fn wave(x: f64, k: f64) -> f64 {
    (k * x).sin()
}

#[test]
fn any_depth_in_any_mix_of_modes() {
    #[autodiff]
    fn first(x: f64, k: f64) -> f64 {
        wave::grad(x, k).0
    }
    #[autodiff]
    fn second(x: f64, k: f64) -> f64 {
        first::forward(Duplicated(x, 1.0), Const(k)).1
    }
    #[autodiff]
    fn third(x: f64, k: f64) -> f64 {
        differentiable!(|y: f64| second(y, k)).grad(x)
    }
    let (x, k) = (0.3_f64, 2.0_f64);
    let fourth = k.powi(4) * (k * x).sin();
    for found in [third::grad(x, k).0, third::forward(Duplicated(x, 1.0), Const(k)).1] {
        assert!((found - fourth).abs() < 1e-12, "{found} is not {fourth}");
    }
    assert!((third::hessian(x, k)[(0, 0)] - k.powi(5) * (k * x).cos()).abs() < 1e-12);
}

#[test]
fn a_function_of_a_module_may_have_the_name_of_an_entry_point() {
    #[cotangent::autodiff]
    mod model {
        pub fn grad(x: f64) -> f64 {
            x * x
        }

        pub fn forward(x: f64) -> f64 {
            3.0 * x
        }
    }
    #[autodiff]
    fn f(x: f64) -> f64 {
        model::grad(x) + model::forward(x)
    }
    assert_eq!(f::grad(2.0), 7.0);
}
