//! Methods that return a `&mut`, and what is done through it.

use cotangent::prelude::*;
use std::ops::{Index, IndexMut};

const POINT: [f64; 6] = [0.7, 1.3, 0.4, 2.1, 0.9, 1.7];

#[derive(Clone, Differentiable)]
struct Grid {
    width: usize,
    cells: Vec<f64>,
}

#[autodiff(order = 2)]
impl Grid {
    fn new(cells: &[f64]) -> Self {
        Self { width: 3, cells: cells.to_vec() }
    }

    fn row_mut(&mut self, row: usize) -> &mut [f64] {
        let width = self.width;
        &mut self.cells[row * width..][..width]
    }

    fn cells_mut(&mut self) -> &mut Vec<f64> {
        &mut self.cells
    }

    fn middle(&self) -> usize {
        self.cells.len() / 2
    }

    fn middle_mut(&mut self) -> Option<&mut f64> {
        let position = self.middle();
        self.cells.get_mut(position)
    }

    fn first_above(&mut self, bound: f64) -> Option<&mut f64> {
        self.cells.iter_mut().find(|cell| **cell > bound)
    }

    fn drain(&mut self, share: f64) -> f64 {
        let lost = self.cells[0] * share;
        self.cells[0] -= lost;
        lost
    }

    fn take(&mut self, amount: f64) -> f64 {
        self.cells[2] -= amount;
        amount * self.cells[2]
    }

    fn take_from(&mut self, other: &mut Grid) {
        self.cells[1] *= other.drain(0.5);
    }

    fn extend(&mut self, cells: &[f64]) {
        self.cells.extend(cells.iter().map(|cell| 2.0 * cell));
    }

    fn head(&mut self) -> &mut [f64] {
        &mut self.cells[..2]
    }

    /// Tells the cells apart.
    fn moment(&self) -> f64 {
        self.cells.iter().fold(0.0, |total, cell| 0.7 * total + cell * cell)
    }
}

#[autodiff]
impl Index<usize> for Grid {
    type Output = [f64];

    fn index(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width..][..self.width]
    }
}

#[autodiff]
impl IndexMut<usize> for Grid {
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.cells[row * self.width..][..self.width]
    }
}

#[autodiff]
impl<'a> IntoIterator for &'a Grid {
    type Item = &'a f64;
    type IntoIter = std::slice::Iter<'a, f64>;

    fn into_iter(self) -> Self::IntoIter {
        self.cells.iter()
    }
}

#[test]
fn a_constant_becomes_active_through_an_accessor() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut grid = Grid { width: 1, cells: vec![1.0; 3] };
        grid.head().fill(x[2]);
        grid.extend(&x[3..]);
        let mut total = 0.0;
        for cell in &grid {
            total = 0.5 * total + cell * cell;
        }
        total
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn methods_of_std_through_a_returned_reference() {
    #[autodiff(order = 2)]
    fn f(x: &[f64]) -> f64 {
        let mut grid = Grid::new(x);
        grid.row_mut(1).rotate_left(1);
        grid.row_mut(0).fill(x[0] * x[3]);
        let cells = grid.cells_mut();
        cells.reverse();
        cells.swap(0, 4);
        grid.moment()
    }
    assert_derivatives!(f, POINT);
    cotangent::check!(f(&POINT)).unwrap();
}

#[test]
fn methods_of_an_element_without_a_size() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut grid = Grid::new(x);
        grid[1].reverse();
        let row = grid[1].to_vec();
        grid[0].swap(0, 2);
        grid.moment() * row[0]
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn references_that_are_searched_for() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut grid = Grid::new(x);
        *grid.middle_mut().unwrap() *= x[0];
        for bound in [1.5, 1.0, 9.0] {
            if let Some(cell) = grid.first_above(bound) {
                *cell *= x[2];
            }
        }
        grid.moment()
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_reference_from_a_method_that_takes_a_closure() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut spare, scale) = (None, x[0] * x[1]);
        let grid = spare.get_or_insert_with(|| Grid { width: 1, cells: vec![scale, x[2]] });
        let lost = grid.drain(x[4]);
        spare.map_or(0.0, |grid: Grid| grid.moment() * lost)
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_reference_from_a_trait() {
    #[autodiff]
    trait Weights {
        fn weights_mut(&mut self) -> &mut [f64];

        fn first_weight(&mut self) -> &mut f64;

        fn decay(&mut self, rate: f64) {
            self.weights_mut().iter_mut().for_each(|weight| *weight *= rate);
            self.weights_mut().reverse();
            *self.first_weight() += rate;
        }
    }

    #[autodiff]
    impl Weights for Grid {
        fn weights_mut(&mut self) -> &mut [f64] {
            &mut self.cells[1..]
        }

        fn first_weight(&mut self) -> &mut f64 {
            &mut self.cells[1]
        }
    }

    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut grid = Grid::new(x);
        grid.decay(x[2]);
        grid.weights_mut()[2] *= x[0];
        grid.moment()
    }
    assert_derivatives!(f, POINT);
}

#[derive(Clone, Differentiable)]
struct Stack {
    grids: Vec<Grid>,
}

#[autodiff(order = 2)]
impl Stack {
    fn new(x: &[f64]) -> Self {
        Self { grids: vec![Grid::new(x), Grid { width: 2, cells: x.iter().map(|x| x * x).collect() }] }
    }

    fn grid_mut(&mut self, level: usize) -> &mut Grid {
        &mut self.grids[level]
    }

    fn cell_mut(&mut self, level: usize, row: usize, column: usize) -> &mut f64 {
        &mut self.grid_mut(level).row_mut(row)[column]
    }

    fn top_mut(&mut self) -> &mut Vec<f64> {
        &mut self.grids.last_mut().unwrap().cells
    }

    fn either(&mut self, is_first: bool) -> &mut [f64] {
        let (first, second) = self.grids.split_at_mut(1);
        let (first, second) = (first[0].row_mut(0), second[0].row_mut(1));
        let chosen = if is_first { first } else { second };
        chosen
    }

    fn pair(&mut self) -> (&mut Grid, &mut Grid) {
        let (first, second) = self.grids.split_at_mut(1);
        (&mut first[0], &mut second[0])
    }

    fn moment(&self) -> f64 {
        self.grids[0].moment() * self.grids[1].moment().ln()
    }
}

#[test]
fn an_accessor_that_goes_through_others() {
    #[autodiff(order = 2)]
    fn f(x: &[f64]) -> f64 {
        let mut stack = Stack::new(x);
        *stack.cell_mut(0, 1, 2) *= x[0];
        *stack.cell_mut(1, 2, 0) = x[1].sin();
        let taken = stack.grid_mut(0).take(x[3]);
        stack.top_mut().push(taken);
        stack.moment()
    }
    assert_derivatives!(f, POINT);
    cotangent::check!(f(&POINT)).unwrap();
}

#[test]
fn an_accessor_that_chooses_between_others() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut stack = Stack::new(x);
        stack.either(true)[1] *= x[0];
        stack.either(false)[0] *= x[4];
        stack.moment()
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn two_references_from_one_call() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut stack = Stack::new(x);
        let (first, second) = stack.pair();
        first.take_from(second);
        second.cells.reverse();
        stack.moment()
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_recursive_accessor() {
    #[derive(Clone, Differentiable)]
    struct Node {
        value: f64,
        children: Vec<Node>,
    }

    #[autodiff]
    impl Node {
        fn at(&mut self, path: &[usize]) -> &mut Node {
            match path.split_first() {
                None => self,
                Some((&first, rest)) => self.children[first].at(rest),
            }
        }

        fn total(&self) -> f64 {
            self.value * (1.0 + self.children.iter().map(|child| child.total()).sum::<f64>())
        }
    }

    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut root = Node { value: x[0], children: Vec::new() };
        root.at(&[]).children.push(Node { value: x[1], children: Vec::new() });
        root.at(&[0]).children.push(Node { value: x[2], children: Vec::new() });
        root.at(&[0, 0]).value *= x[3];
        root.total()
    }
    assert_derivatives!(f, POINT);
}
