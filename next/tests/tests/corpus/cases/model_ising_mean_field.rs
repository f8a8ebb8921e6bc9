use cotangent::prelude::*;

pub const POINTS: &[&[f64]] = &[&[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], &[1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone)]
struct Grid { width: usize, cells: Box<[f64]> }

#[autodiff] impl std::ops::Index<(isize, isize)> for Grid { type Output = f64; fn index(&self, (i, j): (isize, isize)) -> &f64 { let w = self.width as isize; &self.cells[(i.rem_euclid(w) * w + j.rem_euclid(w)) as usize] } }

#[autodiff] impl std::ops::IndexMut<(isize, isize)> for Grid { fn index_mut(&mut self, (i, j): (isize, isize)) -> &mut f64 { let w = self.width as isize; &mut self.cells[(i.rem_euclid(w) * w + j.rem_euclid(w)) as usize] } }

#[autodiff]
pub fn f(x: &[f64]) -> f64 {
    let mut m = Grid { width: 3, cells: vec![0.1; 9].into_boxed_slice() };
    for _sweep in 0..3 {
        for (i, j) in (0..3).flat_map(|i| (0..3).map(move |j| (i, j))) {
            let field: f64 = [(1, 0), (-1, 0), (0, 1), (0, -1)].iter().map(|(di, dj)| m[(i + di, j + dj)]).sum();
            m[(i, j)] = ((0.2 * x[0] * field + 0.1 * x[2 + i as usize]) / x[1]).tanh();
        }
    }
    m.cells.iter().sum::<f64>() / m.cells.len() as f64
}
