//! Indexing runs once for the shadow and once for the value.
use cotangent::prelude::*;

#[derive(Differentiable)]
struct Ring {
    values: [f64; 3],
    turns: usize,
}

#[autodiff]
impl std::ops::Index<usize> for Ring {
    type Output = f64;

    fn index(&self, at: usize) -> &f64 {
        &self.values[(self.turns + at) % 3]
    }
}

#[autodiff]
impl std::ops::IndexMut<usize> for Ring {
    fn index_mut(&mut self, at: usize) -> &mut f64 {
        self.turns += 1;
        &mut self.values[(self.turns + at) % 3]
    }
}

fn main() {}
