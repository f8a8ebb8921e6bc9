use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[autodiff]
trait System { const DIM: usize; fn rhs(&self, t: f64, y: &[f64], dy: &mut [f64]); }

#[derive(Differentiable)] struct Lorenz { sigma: f64, rho: f64, beta: f64 }

#[autodiff]
impl System for Lorenz {
    const DIM: usize = 3;
    fn rhs(&self, _t: f64, y: &[f64], dy: &mut [f64]) { dy.copy_from_slice(&[self.sigma * (y[1] - y[0]), y[0] * (self.rho - y[2]) - y[1], y[0] * y[1] - self.beta * y[2]]); }
}

#[derive(Clone, Copy, Differentiable)] enum Method { Euler, Heun }

#[derive(Differentiable)] struct Solver<S> { system: S, method: Method, k: [Vec<f64>; 2] }

#[autodiff]
impl<S: System> Solver<S> {
    fn new(system: S, method: Method) -> Self { Solver { system, method, k: [vec![0.0; S::DIM], vec![0.0; S::DIM]] } }
    fn step(&mut self, t: f64, y: &mut Vec<f64>, h: f64) {
        let [k1, k2] = &mut self.k;
        self.system.rhs(t, y, k1);
        let guess: Vec<f64> = y.iter().zip(k1.iter()).map(|(y, k)| y + h * k).collect();
        if matches!(self.method, Method::Euler) { *y = guess; return; }
        self.system.rhs(t + h, &guess, k2);
        for i in 0..S::DIM { y[i] += 0.5 * h * (k1[i] + k2[i]); }
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let mut ends = vec![];
    for method in [Method::Euler, Method::Heun] {
        let mut solver = Solver::new(Lorenz { sigma: x[0], rho: x[1], beta: x[2] }, method);
        let mut y = x[3..].to_vec();
        for n in 0..10 { solver.step(n as f64 * 0.05, &mut y, 0.05); }
        ends.push(y);
    }
    ends[0].iter().zip(&ends[1]).map(|(a, b)| (a - b).abs()).sum()
}
