use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Default)]
struct Csr { offsets: Vec<usize>, columns: Vec<u32>, values: Vec<f64> }

#[autodiff]
impl Csr {
    fn from_triplets(n: usize, mut triplets: Vec<(usize, usize, f64)>) -> Self {
        triplets.sort_by_key(|&(i, j, _)| (i, j));
        let mut m = Csr { offsets: vec![0; n + 1], ..Default::default() };
        for (i, j, v) in triplets { m.offsets[i + 1] += 1; m.columns.push(j as u32); m.values.push(v); }
        for i in 0..n { m.offsets[i + 1] += m.offsets[i]; }
        m
    }
    fn apply(&self, x: &[f64]) -> Vec<f64> {
        self.offsets.windows(2).map(|w| (w[0]..w[1]).map(|k| self.values[k] * x[self.columns[k] as usize]).sum()).collect()
    }
}

#[autodiff]
fn dot(a: &[f64], b: &[f64]) -> f64 { a.iter().zip(b).map(|(a, b)| a * b).sum() }

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let n = x.len();
    let mut t = vec![];
    for (i, &k) in x.iter().enumerate() {
        t.push((i, i, 3.0 + k));
        if i + 1 < n { t.extend([(i, i + 1, -k / 2.0), (i + 1, i, -k / 2.0)]); }
    }
    let a = Csr::from_triplets(n, t);
    let (mut u, mut r) = (vec![0.0; n], vec![1.0; n]);
    let mut p = r.clone();
    for _ in 0..3 {
        let (ap, rr) = (a.apply(&p), dot(&r, &r));
        let alpha = rr / dot(&p, &ap);
        u.iter_mut().zip(&p).for_each(|(u, p)| *u += alpha * p);
        r.iter_mut().zip(&ap).for_each(|(r, q)| *r -= alpha * q);
        let beta = dot(&r, &r) / rr;
        p = r.iter().zip(&p).map(|(r, p)| r + beta * p).collect();
    }
    u.into_iter().sum()
}
