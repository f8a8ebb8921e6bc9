use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone, Copy)]
struct Biquad { b: [f64; 3], a: [f64; 2], z: [f64; 2] }

#[autodiff]
impl Biquad {
    fn low_pass(omega: f64, q: f64) -> Self {
        let alpha = omega.sin() / (2.0 * q);
        let a0 = 1.0 + alpha;
        let k = (1.0 - omega.cos()) / a0;
        Self { b: [k / 2.0, k, k / 2.0], a: [-2.0 * omega.cos() / a0, (1.0 - alpha) / a0], z: Default::default() }
    }
    fn process(&mut self, input: f64) -> f64 {
        let Self { b, a, z } = self;
        let out = b[0].mul_add(input, z[0]);
        *z = [b[1] * input - a[0] * out + z[1], b[2] * input - a[1] * out];
        out
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let mut stages: Vec<_> = x.chunks_exact(2).map(|p| Biquad::low_pass(p[0], p[1])).collect();
    let response: Vec<f64> = std::iter::once(1.0).chain(std::iter::repeat(0.0)).take(16).map(|s| stages.iter_mut().fold(s, |v, stage| stage.process(v))).collect();
    10.0 * response.iter().map(|v| v * v).sum::<f64>().log10()
}
