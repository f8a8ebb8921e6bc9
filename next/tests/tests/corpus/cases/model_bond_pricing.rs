use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone)]
struct Curve { pillars: Vec<(f64, f64)> }

#[derive(Clone, Copy, Differentiable)]
enum Leg { Fixed { coupon: f64 }, Floating { spread: f64 }, Zero }

#[autodiff]
impl Curve {
    fn rate(&self, t: f64) -> f64 {
        let k = self.pillars.partition_point(|&(time, _)| time < t);
        match (k.checked_sub(1).and_then(|j| self.pillars.get(j)), self.pillars.get(k)) {
            (Some(&(t0, r0)), Some(&(t1, r1))) => r0 + (r1 - r0) * (t - t0) / (t1 - t0),
            (Some(&(_, r)), None) | (None, Some(&(_, r))) => r,
            (None, None) => 0.0,
        }
    }
    fn discount(&self, t: f64) -> f64 { (-self.rate(t) * t).exp() }
}

#[autodiff]
fn value(leg: Leg, curve: &Curve, years: u32) -> f64 {
    let flows: f64 = (1..=years).map(f64::from).map(|t| curve.discount(t) * match leg {
        Leg::Fixed { coupon } => coupon,
        Leg::Floating { spread } => curve.discount(t - 1.0) / curve.discount(t) - 1.0 + spread,
        Leg::Zero => 0.0,
    }).sum();
    flows + curve.discount(years.into())
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let curve = Curve { pillars: [0.5, 2.5, 4.5, 6.5].into_iter().zip(x.iter().map(|r| r / 50.0)).collect() };
    [Leg::Fixed { coupon: x[4] / 20.0 }, Leg::Floating { spread: x[5] / 100.0 }, Leg::Zero].iter().map(|&leg| value(leg, &curve, 8)).sum()
}
