//! Operands that write to one another are evaluated in Rust's order, which may depend on their types.

use cotangent::prelude::*;
use std::cell::Cell;
use std::collections::BTreeMap;

const POINT: [f64; 3] = [0.7, 1.3, -0.4];

#[derive(Clone, Copy, Differentiable)]
struct Pair {
    a: f64,
    b: f64,
}

#[autodiff]
impl Pair {
    fn mix(self, other: f64) -> f64 {
        self.a * other + self.b * self.a
    }

    fn scale(&mut self, factor: f64) {
        self.a *= factor;
    }

    fn sum(&self) -> f64 {
        self.a + self.b
    }

    fn bump(&mut self) -> f64 {
        self.a = self.a * self.b + 1.0;
        self.a
    }
}

#[autodiff]
impl std::ops::AddAssign for Pair {
    fn add_assign(&mut self, other: Pair) {
        self.a += other.a;
        self.b += other.b;
    }
}

#[derive(Clone, Differentiable)]
struct State {
    best: f64,
    values: Vec<f64>,
    steps: usize,
}

#[autodiff]
impl State {
    fn step(&mut self) -> f64 {
        self.best *= self.values[1];
        self.values[0] *= self.best;
        self.best.sin()
    }

    fn count(&mut self) -> usize {
        self.steps += 3;
        self.best *= self.best;
        self.steps
    }
}

fn next(counter: &mut usize) -> usize {
    *counter += 1;
    *counter
}

#[test]
fn a_copied_receiver_comes_before_the_arguments() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut option = Some(x[0]);
        let first = option.or(option.replace(x[1] * x[2])).unwrap();
        let mut pair = Pair { a: x[0], b: x[1] };
        let mut pairs = [pair; 2];
        let mut mixed = |factor: f64| pair.mix(pair.bump() * factor);
        first * first + option.unwrap() + mixed(x[2]) * mixed(x[0]) + pairs[1].mix(pairs[1].bump()) * pairs[1].a
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn so_does_a_field_or_an_element_of_what_they_lend() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut state = State { best: x[0], values: x.to_vec(), steps: 1 };
        let mut total = state.steps.min(state.count()) as f64;
        for v in x {
            total += state.best.mul_add(state.step(), *v) * state.values[0].mul_add(state.step(), *v);
        }
        total
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_borrowed_receiver_is_not_copied() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut pair = Pair { a: x[0], b: x[1] };
        pair.scale(pair.sum());
        pair.a * pair.b
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_function_pointer_comes_before_the_arguments() {
    #[autodiff]
    fn square(v: f64) -> f64 {
        v * v
    }
    #[autodiff]
    fn triple(v: f64) -> f64 {
        v * 3.0
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut stages: [fn(f64) -> f64; 2] = [square, triple];
        let first = stages[0]({
            stages.swap(0, 1);
            x[0]
        });
        first + stages[0](x[1])
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn the_target_of_an_overloaded_assignment_comes_before_its_value() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut pairs, mut values) = ([Pair { a: x[0], b: x[1] }; 3], x.to_vec());
        let (mut counter, cell) = (0, Cell::new(0));
        pairs[next(&mut counter) % 3] += Pair { a: x[2] * next(&mut counter) as f64, b: x[0] };
        pairs[cell.replace(1)] += Pair { a: x[2] * cell.replace(2) as f64, b: x[0] };
        values[next(&mut counter) % 3] += &x[next(&mut counter) % 3];
        let mut map = BTreeMap::new();
        *map.entry(next(&mut counter)).or_insert(pairs[0]) += Pair { a: x[2] * next(&mut counter) as f64, b: x[0] };
        let mapped: f64 = map.iter().map(|(key, pair)| *key as f64 * pair.a).sum();
        pairs[0].a * pairs[1].a * pairs[1].b - pairs[2].a + values[0] * values[1].sin() + mapped
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn the_parts_of_a_target_keep_their_order() {
    #[autodiff(counter = Const)]
    fn slot<'a>(pairs: &'a mut [Pair], counter: &mut usize) -> &'a mut Pair {
        &mut pairs[next(counter) % 3]
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut pair, mut counter) = (Pair { a: x[0], b: x[1] }, 0);
        let mut grid = [[pair; 3]; 2];
        pair.a *= x[2];
        grid[counter][next(&mut counter)] += pair;
        *slot(&mut grid[0], &mut counter) += Pair { a: x[2] * next(&mut counter) as f64, b: x[0] };
        slot(&mut grid[1], &mut counter).a += x[2] * next(&mut counter) as f64;
        grid[0][1].a * grid[0][2].a.sin() + grid[1][1].a + grid[1][2].a.powi(2)
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn the_target_of_a_primitive_assignment_comes_after() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut state = State { best: x[0], values: x.to_vec(), steps: 1 };
        let (mut slots, mut counter) = ([x[0]; 5], 0);
        state.values[next(&mut counter) % 3] += x[2] * next(&mut counter) as f64;
        slots[state.count()] += state.step();
        state.values[0] * state.values[1].sin() - state.values[2] + slots[4] * state.best
    }
    assert_derivatives!(f, POINT);
}
