//! The derivatives of libm's functions. The known values are from mpmath, at 60 digits.

use cotangent::check;
use cotangent::prelude::*;
use libm::{erfc, log as natural_log};

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!(found == expected || (found / expected - 1.0).abs() < 1e-14, "{found:e} is not {expected:e}");
}

/// One function for many calls, since each function costs more to compile than a call does. `check!` compares each
/// result on its own: the value to the bit, both modes, and the second derivatives.
macro_rules! calls {
    ($name:ident<$float:ty> |$x:ident, $y:ident| $($call:expr),* $(,)?) => {
        #[autodiff(order = 2)]
        fn $name($x: $float, $y: $float) -> [$float; [$(stringify!($call)),*].len()] {
            [$($call),*]
        }
    };
}

calls!(special<f64> |x, y|
    libm::erf(x), libm::erfc(x), libm::exp10(x), libm::fdim(x, y), libm::fdim(y, x), libm::frexp(x * y).0,
    libm::j0(x), libm::j1(x), libm::jn(3, x), libm::jn(-2, x), libm::ldexp(x * y, 3), libm::lgamma(x),
    libm::lgamma_r(x).0, libm::scalbn(x, -2), libm::sincos(x).0, libm::sincos(x).1, libm::tgamma(x), libm::y0(y),
    libm::y1(y), libm::yn(2, y), libm::yn(-3, y),
);

calls!(elementary<f64> |x, y|
    libm::acos(x), libm::acosh(y), libm::asin(x), libm::asinh(x), libm::atan(x), libm::atan2(x, y), libm::atanh(x),
    libm::cbrt(x), libm::ceil(x), libm::copysign(y, x), libm::cos(x), libm::cosh(x), libm::exp(x), libm::exp2(x),
    libm::expm1(x), libm::fabs(x), libm::floor(x), libm::fma(x, y, y), libm::fmax(x, y), libm::fmaximum(x, y),
    libm::fmaximum_num(x, y), libm::fmin(x, y), libm::fminimum(x, y), libm::fminimum_num(x, y), libm::fmod(y, x),
    libm::hypot(x, y), libm::log(y), libm::log10(y), libm::log1p(x), libm::log2(y), libm::modf(y).0, libm::modf(y).1,
    libm::nextafter(x, y), libm::pow(y, x), libm::remainder(y, x), libm::remquo(y, x).0, libm::rint(x), libm::round(x),
    libm::roundeven(x), libm::sin(x), libm::sinh(x), libm::sqrt(y), libm::tan(x), libm::tanh(x), libm::trunc(y),
);

calls!(special_f32<f32> |x, y|
    libm::erff(x), libm::erfcf(x), libm::exp10f(x), libm::fdimf(x, y), libm::fdimf(y, x), libm::frexpf(x * y).0,
    libm::j0f(x), libm::j1f(x), libm::jnf(3, x), libm::jnf(-2, x), libm::ldexpf(x * y, 3), libm::lgammaf(x),
    libm::lgammaf_r(x).0, libm::scalbnf(x, -2), libm::sincosf(x).0, libm::sincosf(x).1, libm::tgammaf(x), libm::y0f(y),
    libm::y1f(y), libm::ynf(2, y), libm::ynf(-3, y),
);

calls!(elementary_f32<f32> |x, y|
    libm::acosf(x), libm::acoshf(y), libm::asinf(x), libm::asinhf(x), libm::atanf(x), libm::atan2f(x, y),
    libm::atanhf(x), libm::cbrtf(x), libm::ceilf(x), libm::copysignf(y, x), libm::cosf(x), libm::coshf(x),
    libm::expf(x), libm::exp2f(x), libm::expm1f(x), libm::fabsf(x), libm::floorf(x), libm::fmaf(x, y, y),
    libm::fmaxf(x, y), libm::fmaximumf(x, y), libm::fmaximum_numf(x, y), libm::fminf(x, y), libm::fminimumf(x, y),
    libm::fminimum_numf(x, y), libm::fmodf(y, x), libm::hypotf(x, y), libm::logf(y), libm::log10f(y), libm::log1pf(x),
    libm::log2f(y), libm::modff(y).0, libm::modff(y).1, libm::nextafterf(x, y), libm::powf(y, x),
    libm::remainderf(y, x), libm::remquof(y, x).0, libm::rintf(x), libm::roundf(x), libm::roundevenf(x), libm::sinf(x),
    libm::sinhf(x), libm::sqrtf(y), libm::tanf(x), libm::tanhf(x), libm::truncf(y),
);

#[test]
fn every_function_agrees_with_differences() {
    for (x, y) in [(0.7, 1.9), (-0.7, 1.22)] {
        check!(elementary(x, y)).unwrap();
        check!(elementary_f32(x as f32, y as f32)).unwrap();
    }
    for (x, y) in [(0.7, 1.9), (-2.4, 0.6), (3.3, 11.2)] {
        check!(special(x, y)).unwrap();
        check!(special_f32(x as f32, y as f32)).unwrap();
    }
}

#[derive(Clone, Copy)]
enum Function {
    Erf,
    Lgamma,
    Tgamma,
    J(i32),
    Y(i32),
    Ldexp(i32),
    Fdim,
    Fmax,
}

#[autodiff(order = 2, function = Const)]
fn apply(function: Function, x: f64) -> f64 {
    match function {
        Function::Erf => libm::erf(x),
        Function::Lgamma => libm::lgamma(x),
        Function::Tgamma => libm::tgamma(x),
        Function::J(n) => libm::jn(n, x),
        Function::Y(n) => libm::yn(n, x),
        Function::Ldexp(n) => libm::ldexp(x, n),
        Function::Fdim => libm::fdim(x, 1.0),
        Function::Fmax => libm::fmax(x, 1.0),
    }
}

fn tangent(function: Function, x: f64, dx: f64) -> f64 {
    apply::forward(Const(function), Duplicated(x, dx)).1
}

#[track_caller]
fn assert_slope(function: Function, x: f64, expected: f64) {
    assert_close(apply::grad(function, x), expected);
    assert_close(tangent(function, x, 1.0), expected);
}

#[track_caller]
fn assert_curvature(function: Function, x: f64, expected: f64) {
    assert_close(apply::hvp(function, x, 1.0), expected);
}

#[test]
fn digamma_and_trigamma_are_accurate_near_zeros_and_poles() {
    for (x, digamma, trigamma) in [
        (1e-9, -1000000000.5772156, 9.999999999999999e17),
        (0.25, -4.2274535333762655, 17.19732915450711),
        (1.0, -0.5772156649015329, 1.6449340668482264),
        (1.4616321449683622, -9.241265521729427e-17, 0.9676722454476212),
        (1.4616, -3.110625123034165e-5, 0.9677007114650835),
        (9.999, 2.2516474172057355, 0.10517738667672887),
        (10.0, 2.251752589066721, 0.10516633568168575),
        (1e15, 34.538776394910684, 1.0000000000000005e-15),
        (-1e-9, 999999999.4227843, 9.999999999999999e17),
        (-0.5, 0.03648997397857652, 8.934802200544679),
        (-0.75, -2.894120200042932, 18.975106932284888),
        (-2.999999999, -999999916.0035182, 9.999998345192786e17),
        (-7.25, 5.189977214956288, 19.61035453929327),
        (-1000000.5, 13.815511557963816, 9.869603401090359),
    ] {
        assert_slope(Function::Lgamma, x, digamma);
        assert_curvature(Function::Lgamma, x, trigamma);
    }
}

#[test]
fn known_values() {
    assert_slope(Function::Erf, 20.0, 2.1610374743867984e-174);
    assert_slope(Function::Tgamma, -2.5, -1.0428235924606153);
    assert_curvature(Function::Tgamma, -2.5, -10.167930811390322);
    assert_slope(Function::J(3), 2.5, 0.186138589192681);
    assert_curvature(Function::J(3), 2.5, 0.020848736380137553);
    assert_slope(Function::J(5), 1e-3, 1.302083257378474e-15);
    assert_slope(Function::Y(-3), 2.5, -0.525930746862602);
    assert_curvature(Function::Y(0), 2.5, -0.43970310442851757);
}

#[test]
fn kinks_and_extremes() {
    assert_slope(Function::Fdim, 1.0, 0.5);
    assert_slope(Function::Fmax, 1.0, 0.5);
    assert_slope(Function::J(1), 0.0, 0.5);
    assert_curvature(Function::J(0), 0.0, -0.5);
    assert_slope(Function::Y(2), 0.0, f64::INFINITY);
    assert_slope(Function::Y(-3), 0.0, f64::NEG_INFINITY);
    assert_slope(Function::Tgamma, -0.0, f64::NEG_INFINITY);
    assert_curvature(Function::Erf, f64::INFINITY, 0.0);
    assert!(apply::grad(Function::Lgamma, -3.0).is_nan());
    assert!(apply::grad(Function::Y(2), -1.0).is_nan());
    assert_eq!(tangent(Function::Ldexp(1100), 0.0, libm::ldexp(1.0, -1000)), libm::ldexp(1.0, 100));

    for function in [Function::Lgamma, Function::Tgamma, Function::Y(1), Function::Ldexp(5000), Function::Fdim] {
        assert_eq!(tangent(function, 0.0, 0.0), 0.0);
        assert!(tangent(function, 0.0, f64::NAN).is_nan());
    }
}

#[test]
fn calls_work_in_loops_by_name_and_through_imports() {
    #[derive(Clone, Differentiable)]
    struct Sample {
        x: Vec<f64>,
        #[activity(Const)]
        order: i32,
    }

    #[autodiff(order = 2)]
    fn mixture(sample: &Sample) -> f64 {
        let mut state = sample.x.iter().copied().map(libm::erf).fold(0.0, libm::fmax);
        let mut order = sample.order;
        for x in &sample.x {
            let (fraction, exponent) = libm::frexp(state + x);
            let (sine, cosine) = libm::sincos(fraction);
            let (log, sign) = libm::lgamma_r(x - 3.0);
            state = libm::ldexp(sine * cosine, exponent) + f64::from(sign) * log * libm::jn(order, state * x);
            order = 3 - order;
        }
        erfc(0.1 * state) * natural_log(sample.x[0]) * libm::jn(sample.order, sample.x[1])
    }

    check!(mixture(&Sample { x: vec![0.6, 2.3, 1.2], order: 1 })).unwrap();
}

#[test]
fn a_module_named_libm_keeps_its_own_derivatives() {
    #[autodiff]
    fn call(x: f64) -> f64 {
        own::libm::cbrt(x)
    }

    assert_eq!(call::grad(8.0), 2.0);
}

mod own {
    pub mod libm {
        #[cotangent::autodiff]
        pub fn cbrt(x: f64) -> f64 {
            2.0 * x
        }
    }
}

#[test]
fn a_module_of_the_same_name_has_its_own_derivatives() {
    mod libm {
        #[cotangent::autodiff]
        pub fn erf(x: f64) -> f64 {
            x
        }
    }
    #[autodiff]
    fn call(x: f64) -> f64 {
        libm::erf(x)
    }
    assert_eq!(call::value_and_grad(0.5), (0.5, 1.0));
}
