use cotangent::prelude::*;

#[derive(Differentiable)]
pub struct Scene {
    pub gain: f64,
    #[activity(Const)]
    pub height: f64,
}

pub struct Vec3(pub f64);

impl Vec3 {
    pub fn new(a: f64, b: f64) -> Self {
        Self(a + b)
    }
}

#[derive(Differentiable)]
pub struct Matrix(pub f64);

#[autodiff]
impl Matrix {
    pub fn new(element: f64) -> Self {
        Self(element)
    }

    pub fn mapv(&self, function: impl Fn(f64) -> f64) -> Self {
        Self(function(self.0))
    }
}

macro_rules! backwards {
    ($a:expr, $b:expr) => {
        nalgebra::Vector2::new($b, $a)
    };
}

pub(crate) use backwards as vector;
