use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Default, Clone)]
struct Moments { count: u64, mean: f64, m2: f64 }

#[autodiff]
impl Moments {
    fn push(&mut self, v: f64) { self.count += 1; let d = v - self.mean; self.mean += d / self.count as f64; self.m2 += d * (v - self.mean); }
    fn variance(&self) -> Option<f64> { (self.count > 1).then(|| self.m2 / (self.count - 1) as f64) }
}

#[autodiff]
impl std::ops::AddAssign<&Moments> for Moments {
    fn add_assign(&mut self, o: &Moments) {
        let (n, m) = (self.count as f64, o.count as f64);
        let d = o.mean - self.mean;
        *self = Moments { count: self.count + o.count, mean: self.mean + d * m / (n + m), m2: self.m2 + o.m2 + d * d * n * m / (n + m) };
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let mut groups: std::collections::BTreeMap<&str, Moments> = Default::default();
    for (label, &v) in ["a", "b"].into_iter().cycle().zip(x) { groups.entry(label).or_default().push(v); }
    let mut all = Moments::default();
    for g in groups.values() { all += g; }
    groups.values().filter_map(Moments::variance).sum::<f64>() / all.variance().unwrap()
}
