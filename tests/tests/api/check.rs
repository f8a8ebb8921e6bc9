//! `check!` passes right derivatives, and fails wrong ones in either mode.

use cotangent::check;
use cotangent::prelude::*;
use std::cell::Cell;

#[derive(Clone, Differentiable)]
struct Model {
    weights: Vec<f64>,
    steps: usize,
    #[activity(Const)]
    rate: f64,
    bias: f64,
}

struct Options {
    power: i32,
}

#[autodiff(data = Const, options = Const)]
fn loss(scale: f64, model: &Model, data: &[f64], options: Options, shift: f64) -> f64 {
    let mut sum = model.bias * model.rate;
    for (weight, datum) in model.weights.iter().zip(data).take(model.steps) {
        sum += (weight * datum - shift).powi(options.power);
    }
    scale * sum
}

#[autodiff]
fn build(x: &[f64], y: f64) -> (Model, Option<f64>) {
    (Model { weights: vec![x[0] * y, x[1].sin()], steps: 2, rate: 0.5, bias: y.exp() }, Some(x[0] * x[1]))
}

#[autodiff]
fn step(state: &mut [f64], dt: f64) {
    state[0] += dt * state[1];
    state[1] -= dt * state[0].sin();
}

#[autodiff]
fn leaky_step(state: &mut [f64], dt: f64) {
    state[1] *= constant(state[0]) * dt;
}

#[autodiff]
fn grow(out: &mut Vec<f64>, x: f64) -> f64 {
    out.push(x * x);
    out[0] * x
}

#[autodiff]
fn cut(a: f64, b: &[f64]) -> f64 {
    a * b[0] * constant(b[1])
}

#[autodiff]
fn slightly_wrong(x: f64) -> f64 {
    x.exp() + 1e-4 * constant(x)
}

#[autodiff]
fn generic<T: num_traits::Float>(x: T, y: T) -> T {
    x.sin() * y.ln()
}

#[autodiff]
fn root(x: f64) -> f64 {
    x.sqrt()
}

mod one_mode {
    use cotangent::prelude::*;

    #[autodiff(forward)]
    pub fn ahead(x: f64, y: f64) -> f64 {
        x * constant(y)
    }

    #[autodiff(reverse)]
    pub fn back(x: f64, y: f64) -> f64 {
        x * constant(y)
    }
}

#[test]
fn passes_every_kind_of_argument_and_result() {
    let (model, data) = (Model { weights: vec![0.5, -1.5], steps: 2, rate: 0.1, bias: 3.0 }, vec![1.0, 2.0]);
    check!(loss(2.0, &model, &data, Options { power: 3 }, 0.25)).unwrap();
    check!(build(&data, 0.3)).unwrap();
    check!(grow(&mut vec![2.0], 3.0)).unwrap();
}

#[test]
fn leaves_a_buffer_as_it_is() {
    let mut state = vec![0.3, 0.7];
    check!(step(&mut state, 0.1)).unwrap();
    assert_eq!(state, [0.3, 0.7]);
}

#[test]
fn adapts_to_scale_and_precision() {
    for (x, y) in [(0.0, 2.0), (1e5, 1e-9), (1e-9, 1e12), (std::f64::consts::FRAC_PI_2, 1.0)] {
        check!(generic(x, y)).unwrap();
    }
    check!(generic(0.7_f32, 2.5)).unwrap();
    check!(slightly_wrong(1.0)).unwrap_err();
}

#[test]
fn names_the_argument_the_element_the_mode_and_the_numbers() {
    let complaint =
        "the derivative of the result with respect to element 1 of `b` is 0.0, but finite differences give 6.0";
    let (forward, reverse) = (format!("forward mode: {complaint}"), format!("reverse mode: {complaint}"));
    assert_eq!(check!(cut(2.0, &[3.0, 4.0]), forward).unwrap_err().to_string(), forward);
    assert_eq!(check!(cut(2.0, &[3.0, 4.0]), reverse).unwrap_err().to_string(), reverse);
    assert_eq!(check!(cut(2.0, &[3.0, 4.0])).unwrap_err().to_string(), format!("{forward}\n{reverse}"));
}

#[test]
fn finds_a_wrong_derivative_of_a_buffer() {
    let error = check!(leaky_step(&mut [2.0, 3.0], 0.5)).unwrap_err().to_string();
    assert_eq!(error.matches("of element 1 of `state` with respect to element 0 of `state`").count(), 2, "{error}");
}

#[test]
fn checks_only_the_modes_that_exist() {
    let error = check!(one_mode::ahead(1.0, 2.0)).unwrap_err().to_string();
    assert!(error.starts_with("forward mode") && !error.contains("reverse"), "{error}");
    let error = check!(one_mode::back(1.0, 2.0)).unwrap_err().to_string();
    assert!(error.starts_with("reverse mode") && !error.contains("forward"), "{error}");
}

#[test]
fn finds_a_value_that_differs_from_the_plain_one() {
    // The same name in the value namespace hides the annotated function, but not its companion.
    fn root(x: f64) -> f64 {
        x.sqrt() + 1.0
    }
    let error = check!(root(4.0), reverse).unwrap_err().to_string();
    assert_eq!(error, "reverse mode: the value of the result is 2.0, but the plain function gives 3.0");
}

#[test]
fn does_not_pass_what_it_cannot_judge() {
    assert!(check!(root(0.0)).unwrap_err().to_string().contains("no number"));
    let calls = Cell::new(1.0);
    assert!(check!(root(calls.replace(calls.get() + 1.0))).unwrap_err().to_string().contains("repeated"));
}

#[derive(Clone, Differentiable)]
enum Shape {
    Circle(f64),
    Box { sides: [f64; 2] },
}

#[autodiff]
fn area(shape: &Shape, prices: &std::collections::HashMap<u8, f64>) -> f64 {
    match shape {
        Shape::Circle(radius) => radius * radius * prices[&0],
        Shape::Box { sides } => sides[0] * sides[1] * prices[&1],
    }
}

#[test]
fn walks_enums_and_maps() {
    let prices: std::collections::HashMap<u8, f64> = (0..8).map(|key| (key, 1e3_f64.powi(key.into()))).collect();
    check!(area(&Shape::Circle(2.0), &prices)).unwrap();
    check!(area(&Shape::Box { sides: [2.0, 3.0] }, &prices)).unwrap();
}

#[autodiff(opaque)]
fn wrong_pullback(gain: f64, signal: &[f64]) -> f64 {
    gain * signal.iter().sum::<f64>()
}

#[rrule(wrong_pullback, gain = Active, signal = Duplicated)]
fn wrong_pullback_rrule(gain: f64, signal: &[f64]) -> (f64, impl FnOnce(f64, Option<&mut [f64]>) -> f64) {
    let sum: f64 = signal.iter().sum();
    (gain * sum, move |seed, d_signal| {
        d_signal.into_iter().flatten().take(1).for_each(|d| *d += gain * seed);
        sum * seed
    })
}

#[autodiff(opaque)]
fn wrong_tangent(width: f64, height: f64) -> f64 {
    width * height
}

#[frule(wrong_tangent, width = Active, height = Active)]
fn wrong_tangent_frule(width: f64, d_width: f64, height: f64, d_height: f64) -> (f64, f64) {
    (width * height, d_width * height - width * d_height)
}

#[test]
fn names_the_argument_that_a_rule_gets_wrong() {
    check!(wrong_pullback(2.0, &[3.0])).unwrap();
    assert_eq!(
        check!(wrong_pullback(2.0, &[3.0, 4.0]), reverse).unwrap_err().to_string(),
        "reverse mode: the derivative of the result with respect to element 1 of `signal` is 0.0, \
         but finite differences give 2.0"
    );
    assert_eq!(
        check!(wrong_tangent(2.0, 3.0), forward).unwrap_err().to_string(),
        "forward mode: the derivative of the result with respect to `height` is -2.0, but finite differences give 2.0"
    );
}

#[autodiff(partials(x = x))]
fn wrong_partial(x: f64) -> f64 {
    x * x
}

#[autodiff(opaque)]
fn without_rules(x: f64) -> f64 {
    x
}

#[test]
fn checks_partials_in_both_modes_and_refuses_to_check_nothing() {
    let error = check!(wrong_partial(3.0)).unwrap_err().to_string();
    assert!(error.contains("forward mode") && error.contains("reverse mode"), "{error}");
    assert!(check!(without_rules(1.0)).unwrap_err().to_string().contains("no mode to check"));
}

#[autodiff(order = 2)]
fn curved(x: &[f64], scale: f32, buffer: &mut [f64]) -> [f64; 2] {
    buffer[0] *= x[0] * buffer[1].sin();
    [x[0] * x[1] * f64::from(scale), buffer[0].exp()]
}

/// Its slope is right, and has the wrong derivative.
#[autodiff(order = 2, partials(x = 2.0 * constant(x) * y, y = x * x))]
fn stiff(x: f64, y: f64) -> f64 {
    x * x * y
}

#[test]
fn second_derivatives_are_checked() {
    check!(curved(&[0.3, 0.8], 1.5, &mut [0.5, 2.0])).unwrap();
    check!(stiff(1.0, 3.0), forward).unwrap();
    assert_eq!(
        check!(stiff(1.0, 3.0)).unwrap_err().to_string(),
        "second order: the derivative of the slope of the result along `x` with respect to `x` is 0.0, \
         but finite differences give 6.0"
    );
}

#[test]
fn tells_rounding_error_from_a_small_slope() {
    #[autodiff(order = 2)]
    fn cancels(x: f64) -> (f64, f64) {
        (x.exp(), (x.sin() * x.exp()) / x.exp() - x.sin())
    }

    #[autodiff]
    fn small_and_wrong(x: f64) -> (f64, f64) {
        (x.exp(), 1e-20 * x * constant(x))
    }

    for i in 1..30 {
        check!(cancels(0.1 * f64::from(i))).unwrap();
    }
    assert!(check!(small_and_wrong(0.7)).unwrap_err().to_string().contains("element 1 of the result"));
}

#[test]
fn names_a_float_by_its_path() {
    #[autodiff]
    fn leak(models: &[Model]) -> Model {
        let mut model = models[0].clone();
        model.bias *= constant(models[1].weights[1]);
        model
    }
    let model = Model { weights: vec![0.5, -1.5], steps: 2, rate: 0.1, bias: 3.0 };
    let error = check!(leak(&[model.clone(), model.clone()]), forward).unwrap_err().to_string();
    assert!(error.contains("of `bias` of the result with respect to `models[1].weights[1]` is 0.0"), "{error}");
}

#[test]
fn takes_a_tolerance() {
    check!(slightly_wrong(1.0), rtol = 1e-3).unwrap();
    check!(slightly_wrong(1.0), rtol = 1e-3, reverse).unwrap();
    check!(slightly_wrong(1.0), forward, rtol = 1e-5,).unwrap_err();
    assert!(check!(root(1.0), rtol = f64::NAN).unwrap_err().to_string().contains("`rtol`"));
}

#[test]
fn tells_a_kink_or_a_narrow_float_from_a_slope_that_is_off() {
    #[autodiff(off = Const)]
    fn bent<T: num_traits::Float>(x: T, off: T) -> T {
        let y = (x - T::one()).abs() * x + (x + x).sin() + x.exp();
        y + off * (y - constant(y))
    }

    for distance in [1e-12, 1e-9, 1e-7, 1e-5, 1e-3, 1e-2, 0.1, 0.7] {
        for x in [1.0 - distance, 1.0 + distance] {
            check!(bent(x, 0.0)).unwrap();
            check!(bent(x, 0.01)).unwrap_err();
            check!(bent(x as f32, 0.0)).unwrap();
            check!(bent(x as f32, 0.01)).unwrap_err();
        }
    }
}
