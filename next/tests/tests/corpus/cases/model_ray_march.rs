use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone, Copy)]
struct Sphere { centre: [f64; 3], radius: f64 }

#[derive(Differentiable)]
struct Hit<'a> { distance: f64, sphere: &'a Sphere }

#[autodiff]
impl Sphere {
    fn intersect(&self, direction: &[f64; 3]) -> Option<Hit<'_>> {
        let b: f64 = (0..3).map(|i| direction[i] * self.centre[i]).sum();
        let c = self.centre.iter().map(|v| v * v).sum::<f64>() - self.radius * self.radius;
        let discriminant = b * b - c;
        if discriminant < 0.0 { return None; }
        [b - discriminant.sqrt(), b + discriminant.sqrt()].into_iter().find(|&t| t > 0.0).map(|distance| Hit { distance, sphere: self })
    }
}

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let scene = [Sphere { centre: [0.1 * x[0], 0.0, 4.0 + x[1]], radius: x[2] }, Sphere { centre: [0.0, 0.2 * x[3], 6.0 + x[4]], radius: 2.0 + x[5] }];
    let mut light = 0.0;
    for degrees in [-20.0_f64, 0.0, 5.0, 60.0] {
        let direction = [degrees.to_radians().sin(), 0.0, degrees.to_radians().cos()];
        let Some(hit) = scene.iter().filter_map(|s| s.intersect(&direction)).min_by(|a, b| a.distance.total_cmp(&b.distance)) else { continue };
        light += (hit.sphere.centre[2] - hit.distance * direction[2]) / hit.sphere.radius;
    }
    light
}
