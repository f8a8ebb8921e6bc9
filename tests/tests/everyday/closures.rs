//! Closures that are moved, returned, and change their captures.

use crate::fixtures::POINTS;
use cotangent::prelude::*;

#[test]
fn returned_closure_keeps_its_state() {
    #[autodiff]
    fn smoother(alpha: f64) -> impl FnMut(f64) -> f64 {
        let mut level = 0.0;
        move |v| {
            level += alpha * (v - level);
            level
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut smooth = smoother(0.3 * x[1]);
        smooth(x[0]);
        smooth(x[2])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn composition() {
    #[autodiff]
    fn compose(first: impl Fn(f64) -> f64, second: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
        move |v| second(first(v))
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let k = x[0];
        let s = compose(move |v| v * k, f64::tanh);
        s(x[1])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn returned_closure_is_lent() {
    #[autodiff]
    fn counter(alpha: f64) -> impl FnMut(f64) -> f64 {
        let mut level = alpha;
        move |v| {
            level *= v;
            level
        }
    }
    #[autodiff]
    fn run(mut g: impl FnMut(f64) -> f64, a: f64) -> f64 {
        g(a);
        g(a * a)
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut c = counter(x[1]);
        c(x[0]);
        let a = run(&mut c, x[3]);
        let v: f64 = x.iter().copied().map(&mut c).sum();
        c(x[2]) * a + v + run(c, x[4])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn moved_parameter_changes_its_captures() {
    #[autodiff]
    fn run(g: impl FnMut(f64) -> f64, a: f64) -> f64 {
        let mut h = g;
        h(a);
        h(a * a)
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut l = x[3];
        run(
            |v| {
                l *= v;
                l
            },
            x[1],
        ) + l
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn reassigned_closure() {
    #[autodiff]
    fn mk(a: f64) -> impl Fn(f64) -> f64 {
        move |v| v * a
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut g = mk(x[0]);
        let mut s = 0.0;
        for i in 1..4 {
            s += g(x[i]);
            g = mk(s);
        }
        s
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn chosen_dyn_closure() {
    #[autodiff]
    fn run(g: &dyn Fn(f64) -> f64, h: &dyn Fn(f64) -> f64, a: f64) -> f64 {
        let mut k = g;
        let s = k(a);
        k = h;
        s * k(a) * (if a > 1.0 { g } else { h })(a)
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        run(&|v| v * x[0], &|v| v + x[2], x[1])
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn parameter_is_passed_on() {
    #[autodiff]
    fn inner(mut g: impl FnMut(f64) -> f64, a: f64) -> f64 {
        g(a);
        g(a * a)
    }
    #[autodiff]
    fn run(g: impl FnMut(f64) -> f64, a: f64) -> f64 {
        inner(g, a)
    }
    #[autodiff]
    fn each(g: impl FnMut(f64), a: &[f64]) {
        a.iter().copied().for_each(g)
    }
    #[autodiff]
    fn once(g: impl FnOnce(f64) -> f64, a: f64) -> f64 {
        g(a)
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut l = x[3];
        let a = run(
            |v| {
                l *= v;
                l
            },
            x[1],
        );
        each(|v| l = l.sin() + v, x);
        a + once(
            |v| {
                l *= v;
                l
            },
            x[2],
        ) + l
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn closure_of_a_reference_needs_no_types() {
    #[derive(Differentiable)]
    struct Decay {
        rate: f64,
    }
    #[autodiff]
    impl Decay {
        fn rhs(&self, y: &[f64; 1]) -> f64 {
            -self.rate * y[0]
        }
    }
    #[autodiff]
    fn euler(rhs: impl Fn(&[f64; 1]) -> f64, y: f64) -> f64 {
        y + 0.1 * rhs(&[y])
    }
    #[autodiff]
    fn advance(model: &Decay) -> f64 {
        euler(|y| model.rhs(y), 2.0) * euler(|y| y[0] * model.rate, model.rate)
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        advance(&Decay { rate: x[0] * x[1] })
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
#[rustfmt::skip]
fn a_returned_closure_is_known_however_it_is_spaced() {
    #[autodiff]
    fn leaky(rate:f64)->impl FnMut(f64)->f64 { let mut total=0.0; move |x| { total=rate*total+x; total } }

    #[autodiff]
    fn f(x:&[f64])->f64 { let mut add=leaky(x[0]); add(x[1])*add(x[2]) }

    assert_derivatives!(f, [0.7, 1.3, 0.4]);
}

#[test]
fn a_closure_that_calls_a_method_leaves_its_capture_readable() {
    #[derive(Differentiable)]
    struct Line {
        slope: f64,
    }
    #[autodiff]
    impl Line {
        fn at(&self, t: f64) -> f64 {
            self.slope * t.sin()
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut line = Line { slope: x[0] };
        line.slope *= x[1];
        let at = |t: f64| line.at(t);
        let mut total = at(line.slope) * at(x[2]);
        x.iter().map(|v| v * x[3]).skip(1).for_each(|a| {
            std::iter::repeat_with(|| a.cos()).take(2).for_each(|b| total += a * b);
        });
        total
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_closure_that_is_made_from_constants_takes_active_arguments() {
    #[autodiff]
    fn scaler(scale: f64) -> impl Fn(f64) -> f64 {
        move |value| scale * value.sin()
    }
    #[autodiff]
    fn apply(g: impl Fn(f64) -> f64, at: f64) -> f64 {
        g(at) * at
    }
    #[autodiff]
    fn gap(a: f64, b: f64) -> f64 {
        b - a.sin()
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut scale = 1.75;
        scale += 0.25;
        let (first, second) = (scaler(scale), scaler(2.5));
        let (third, fourth) = (scaler(scale), scaler(3.0));
        let passed = apply(&fourth, x[4]) * apply(scaler(0.25), x[5]);
        first(gap(x[1], scale)) * second(x[2]) + third(gap(x[0], scale)) + scaler(0.5)(x[3]) + passed
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_closures_result_takes_its_type_from_around_the_call() {
    #[autodiff]
    fn corner(rows: Vec<Vec<f64>>) -> f64 {
        rows[0][0] * rows[1][1]
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        corner(x.windows(2).map(|pair| pair.iter().map(|v| v * pair[0]).collect()).collect())
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_closure_reads_self_in_a_method_that_may_change_it() {
    #[derive(Clone, Differentiable)]
    struct Rule {
        width: f64,
    }
    #[derive(Differentiable)]
    struct Model {
        rate: f64,
        rule: Rule,
        states: Vec<f64>,
    }
    #[autodiff]
    impl Rule {
        fn integrate(&self, g: impl Fn(f64) -> f64) -> f64 {
            self.width * (g(0.0) + g(self.width))
        }
    }
    #[autodiff]
    impl Model {
        fn slope(&self, t: f64) -> f64 {
            (self.rate * t).cos()
        }

        fn step(&mut self) {
            let rule = self.rule.clone();
            self.rate += rule.integrate(|t| self.slope(t));
            self.rate *= self.rule.integrate(|t| self.slope(t));
            self.rate += self.states.iter().map(|v| self.slope(*v)).reduce(f64::max).unwrap();
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut model = Model { rate: x[0], rule: Rule { width: x[1] }, states: x[2..].to_vec() };
        model.step();
        model.rate
    }
    assert_derivatives!(f, POINTS[0], POINTS[1]);
}

#[test]
fn a_mapped_constant_stays_one() {
    #[autodiff(t = Const)]
    fn wave(a: f64, t: f64) -> f64 {
        (a * t).sin()
    }
    #[derive(Differentiable)]
    struct Twice(f64);
    #[autodiff]
    impl Twice {
        fn map(&self, step: impl Fn(f64) -> f64) -> f64 {
            step(step(self.0))
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let times = [0.5, 0.7];
        let [a, b] = times.map(|t| wave(x[0], t));
        let product = times.iter().map(|&t| wave(x[1], t)).reduce(|a, b| a * b).unwrap();
        a * b + product + times.first().map_or(0.0, |&t| wave(x[1], t)) + Twice(0.3).map(|v| v * x[0])
    }
    assert_derivatives!(f, [0.3, 1.5]);
}

#[test]
fn a_closure_returns_an_iterator() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let edges = || x.iter().zip(x.iter().cycle().skip(1));
        let scaled = |k: f64| x.iter().map(move |v| v * k);
        edges().map(|(p, q)| p * q).sum::<f64>() * edges().map(|(p, q)| p / q).sum::<f64>() + scaled(x[0]).sum::<f64>()
    }
    assert_derivatives!(f, [0.3, 1.5, 0.8]);
}

#[test]
fn a_closure_reads_what_a_loop_goes_through() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut queue: std::collections::VecDeque<f64> = x.iter().copied().collect();
        queue.push_front(x[1]);
        let mut total = 0.0;
        for (i, v) in queue.iter().enumerate() {
            total += v * i.checked_sub(1).and_then(|j| queue.get(j)).unwrap_or(&1.0);
        }
        total
    }
    assert_derivatives!(f, [0.3, 1.5]);
}
