//! Every kind of generated item, for clippy and rustdoc alone. What is written here raises no lint of its own.
#![deny(warnings)]

use cotangent::prelude::*;
use std::collections::BTreeMap;
use std::ops::{Add, AddAssign, Index, Mul, Neg};

/// Loops, branches and slices, at second order.
#[autodiff(order = 2, explain, data = Const)]
#[must_use]
pub fn loss(weights: &[f64], scale: f64, data: &[f64], epochs: usize) -> f64 {
    let mut total = 0.0;
    for _ in 0..epochs {
        for (weight, datum) in weights.iter().zip(data) {
            let error = (weight * scale - datum).tanh();
            total += if error > 0.5 { error.abs() } else { error.powi(2).max(0.1) };
        }
    }
    total
}

/// A buffer, a checkpoint and one mode.
#[autodiff(reverse)]
pub fn diffuse(heat: &mut [f64], rate: f64, steps: usize) {
    #[checkpoint]
    for _ in 0..steps {
        for i in 1..heat.len() {
            heat[i] += rate * (heat[i - 1] - heat[i]);
        }
    }
}

/// Collections, and a result that may be absent.
#[autodiff(forward)]
#[must_use]
pub fn scaled(rates: &BTreeMap<u8, f32>, x: &[f32]) -> Option<Vec<f32>> {
    let rate = *rates.get(&0)?;
    Some(x.iter().map(|value| value * rate).collect())
}

/// A companion under another name.
#[autodiff(name = doubled)]
#[must_use]
pub fn double(x: f64) -> f64 {
    x + x
}

/// Recursion.
#[autodiff]
#[must_use]
pub fn power(x: f64, n: u32) -> f64 {
    if n == 0 { 1.0 } else { x * power(x, n - 1) }
}

/// Arguments with the names of those that the entry points add.
#[autodiff(order = 2)]
#[must_use]
pub fn clashing(out: f64, seed: f64, pattern: f64, direction: f64) -> f64 {
    out * seed + pattern * direction
}

/// A closure as an argument.
#[autodiff]
pub fn twice(f: impl Fn(f64) -> f64, x: f64) -> f64 {
    f(f(x))
}

/// Stated partials.
#[autodiff(order = 2, partials(x = 2.0 * x))]
#[must_use]
pub fn square(x: f64) -> f64 {
    x * x
}

/// A derivative inside a derivative.
#[autodiff]
#[must_use]
pub fn slope(x: f64) -> f64 {
    square::grad(x) + twice(|t| t * x, x)
}

/// Has rules.
#[autodiff(opaque, order = 2)]
#[must_use]
pub fn cube(x: f64) -> f64 {
    x * x * x
}

/// A public rule.
#[rrule(cube, x = Active)]
pub fn cube_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
    (cube(x), move |seed| 3.0 * x * x * seed)
}

#[frule(cube, x = Active)]
fn cube_frule(x: f64, dx: f64) -> (f64, f64) {
    (cube(x), 3.0 * x * x * dx)
}

/// A tuple struct with operators.
#[derive(Clone, Copy, Debug, Differentiable)]
pub struct Length(pub f64);

#[autodiff]
impl Add for Length {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[autodiff]
impl AddAssign for Length {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

#[autodiff]
impl Mul<f64> for Length {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

#[autodiff]
impl Neg for Length {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

#[autodiff]
impl From<f64> for Length {
    fn from(metres: f64) -> Self {
        Self(metres)
    }
}

/// A generic struct with a private field.
#[derive(Clone, Debug, Differentiable)]
pub struct Series<T> {
    /// The terms.
    pub terms: Vec<T>,
    position: usize,
}

#[autodiff]
impl Index<usize> for Series<f64> {
    type Output = f64;

    fn index(&self, index: usize) -> &f64 {
        &self.terms[index]
    }
}

#[autodiff]
impl Iterator for Series<f64> {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        self.position += 1;
        self.terms.get(self.position - 1).copied()
    }
}

#[autodiff]
impl std::iter::Sum for Length {
    fn sum<I: Iterator<Item = Self>>(lengths: I) -> Self {
        Self(lengths.map(|length| length.0).sum())
    }
}

/// A struct that borrows, and whose own lints are expected.
#[derive(Clone, Debug, Differentiable)]
#[expect(clippy::struct_field_names)]
pub struct View<'a> {
    view_values: &'a [f64],
    view_scale: f64,
    view_count: usize,
}

#[autodiff]
impl<'a> View<'a> {
    /// Returns a reference.
    #[must_use]
    pub fn head(&self) -> &'a f64 {
        &self.view_values[0]
    }

    /// Has a rule.
    #[must_use]
    pub fn scale(&self) -> f64 {
        self.view_scale
    }

    #[rrule(scale, self = Duplicated)]
    fn scale_rrule(&self) -> (f64, impl FnOnce(f64, Option<&mut ViewTangent>)) {
        (self.scale(), |seed, d_self| {
            if let Some(d_self) = d_self {
                d_self.view_scale += seed;
            }
        })
    }
}

/// A unit struct.
#[derive(Debug, Differentiable)]
pub struct Nothing;

/// An enum.
#[derive(Clone, Debug, Differentiable)]
pub enum Shape {
    /// No fields.
    Point,
    /// Unnamed fields.
    Circle(f64),
    /// Named fields.
    Rectangle {
        /// One side.
        width: f64,
        /// The other.
        #[activity(Const)]
        height: f64,
    },
}

/// A keyword struct.
#[derive(Clone, Debug, Keywords)]
pub struct Settings {
    /// Const.
    pub tolerance: f64,
    /// Active.
    #[activity(Active)]
    pub sharpness: f64,
}

/// A trait.
#[autodiff(order = 2)]
pub trait Area {
    /// A required method.
    fn area(&self) -> f64;

    /// A provided method.
    fn cost(&self, price: f64) -> f64 {
        self.area() * price
    }
}

#[autodiff(order = 2)]
impl Area for Shape {
    fn area(&self) -> f64 {
        match self {
            Self::Point => 0.0,
            Self::Circle(radius) => radius * radius * std::f64::consts::PI,
            Self::Rectangle { width, height } => width * height,
        }
    }
}

/// A generic function.
#[autodiff]
pub fn total<A: Area, const N: usize>(shapes: &[A; N], settings: &Settings) -> f64 {
    shapes.iter().map(|shape| shape.cost(settings.sharpness)).sum()
}

/// An annotated module.
#[autodiff]
pub mod activations {
    /// A function in it.
    #[must_use]
    pub fn relu(x: f64) -> f64 {
        x.max(0.0)
    }
}

/// The macros that are expressions.
///
/// # Errors
/// If a derivative is wrong.
pub fn expressions(shape: &Shape, data: &[f64]) -> Result<f64, cotangent::CheckError> {
    cotangent::check!(loss(&[1.0], 2.0, data, 1))?;
    cotangent::check!(cube(2.0), reverse)?;
    Ok(differentiable!(|price: f64| shape.cost(price)).grad(1.0))
}

/// Some lints fire only on code that a local macro expands to.
macro_rules! wrapped {
    ($function:ident, $rule:ident, $ty:ident, $interface:ident, $float:ty) => {
        /// From a macro.
        #[autodiff(order = 2)]
        #[must_use]
        pub fn $function(x: &[$float], scale: $float) -> $float {
            let mut product = scale;
            for factor in x {
                product *= factor.sin() / scale;
            }
            product
        }

        #[frule($function, x = Duplicated, scale = Active)]
        fn $rule(x: &[$float], _dx: Option<&[$float]>, scale: $float, d_scale: $float) -> ($float, $float) {
            ($function(x, scale), d_scale)
        }

        /// From a macro.
        #[derive(Clone, Debug, Differentiable)]
        pub struct $ty {
            /// A field.
            pub values: Vec<$float>,
        }

        #[autodiff]
        impl $ty {
            /// A method.
            #[must_use]
            pub fn first(&self) -> $float {
                self.values[0]
            }
        }

        /// From a macro.
        #[autodiff]
        pub trait $interface {
            /// A method.
            fn measure(&self) -> $float;
        }

        #[autodiff]
        impl $interface for $ty {
            fn measure(&self) -> $float {
                $function(&self.values, self.first())
            }
        }

        #[autodiff]
        impl Neg for $ty {
            type Output = $float;

            fn neg(self) -> $float {
                -self.first()
            }
        }
    };
}

wrapped!(ripple, ripple_frule, Samples, Measure, f32);
