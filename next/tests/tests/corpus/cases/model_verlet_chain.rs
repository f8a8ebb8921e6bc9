use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone, Default)]
struct Particle { position: f64, velocity: f64, force: f64, pinned: bool }

#[derive(Differentiable)]
struct Chain { particles: Vec<Particle>, stiffness: f64 }

#[autodiff]
impl Chain {
    fn pair_mut(&mut self, i: usize) -> (&mut Particle, &mut Particle) { let (a, b) = self.particles.split_at_mut(i + 1); (&mut a[i], &mut b[0]) }
    fn forces(&mut self) {
        for p in &mut self.particles { p.force = 0.0; }
        let k = self.stiffness;
        for i in 0..self.particles.len() - 1 {
            let (a, b) = self.pair_mut(i);
            let d = b.position - a.position;
            let tension = k * d + 0.25 * d.powi(3);
            a.force += tension; b.force -= tension;
        }
    }
    fn step(&mut self, dt: f64) {
        self.forces();
        for p in self.particles.iter_mut().filter(|p| !p.pinned) { p.velocity += dt * p.force; p.position += dt * p.velocity; }
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let mut chain = Chain { particles: x[1..].iter().map(|&position| Particle { position, ..Particle::default() }).collect(), stiffness: x[0] };
    if let Some(p) = chain.particles.first_mut() { p.pinned = true; }
    (0..10).for_each(|_| chain.step(0.05));
    chain.particles.iter().map(|Particle { velocity, .. }| 0.5 * velocity * velocity).sum()
}
