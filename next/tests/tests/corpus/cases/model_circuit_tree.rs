use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone)]
enum Network { Resistor(f64), Thermistor { r0: f64, beta: f64 }, Series(Vec<Network>), Parallel(Box<Network>, Box<Network>) }

#[autodiff]
impl Network {
    fn resistance(&self, t: f64) -> f64 {
        use Network::*;
        match self {
            Resistor(r) => *r,
            Thermistor { r0, beta } => r0 * (beta * (1.0 / t - 1.0)).exp(),
            Series(parts) => parts.iter().map(|p| p.resistance(t)).sum(),
            Parallel(a, b) => { let (a, b) = (a.resistance(t), b.resistance(t)); a * b / (a + b) }
        }
    }
    fn age(&mut self, factor: f64) {
        match self {
            Self::Resistor(r) | Self::Thermistor { r0: r, .. } => *r *= factor,
            Self::Series(parts) => parts.iter_mut().for_each(|p| p.age(factor)),
            Self::Parallel(a, b) => { a.age(factor); b.age(factor); }
        }
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let mut ladder = Network::Thermistor { r0: x[0], beta: x[1] };
    for &r in &x[2..4] { ladder = Network::Series(vec![Network::Resistor(r), Network::Parallel(Box::new(ladder), Box::new(Network::Resistor(2.0 * r)))]); }
    ladder.age(x[4]);
    ladder.resistance(x[5])
}
