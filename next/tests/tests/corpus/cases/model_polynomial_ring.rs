use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone, Debug, PartialEq)]
struct Poly(Vec<f64>);

#[autodiff]
impl std::ops::Mul<&Poly> for &Poly {
    type Output = Poly;
    fn mul(self, o: &Poly) -> Poly {
        let mut c = vec![0.0; self.0.len() + o.0.len() - 1];
        for (i, a) in self.0.iter().enumerate() { for (j, b) in o.0.iter().enumerate() { c[i + j] += a * b; } }
        Poly(c)
    }
}

#[autodiff]
impl Poly {
    fn from_roots(roots: impl IntoIterator<Item = f64>) -> Poly { roots.into_iter().fold(Poly(vec![1.0]), |p, r| &p * &Poly(vec![-r, 1.0])) }
    fn integral(&self) -> Poly { Poly(std::iter::once(0.0).chain(self.0.iter().zip(1..).map(|(c, n)| c / n as f64)).collect()) }
    fn at(&self, t: f64) -> f64 { self.0.iter().rev().fold(0.0, |acc, &c| acc * t + c) }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 { let p = Poly::from_roots(x[..4].iter().copied()); let q = (&p * &p).integral(); q.at(x[4]) - q.at(x[5]) }
