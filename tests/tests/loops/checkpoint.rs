//! `#[checkpoint]`: the same derivatives as a tape gives, in bounded memory.

use cotangent::{check, prelude::*};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::VecDeque;

thread_local! {
    /// The bytes that this thread holds, and the most that it has.
    static HEAP: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Metered;

fn meter(change: isize) {
    let (live, peak) = HEAP.get();
    HEAP.set((live + change, peak.max(live + change)));
}

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        meter(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        meter(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Metered = Metered;

fn peak_bytes(call: impl FnOnce()) -> isize {
    cotangent::release_memory();
    HEAP.set((0, 0));
    call();
    HEAP.get().1
}

#[autodiff]
fn relax(state: &mut [f64], rates: &[f64], h: f64) {
    for (y, rate) in state.iter_mut().zip(rates) {
        *y += h * (rate - *y * *y);
    }
}

#[autodiff]
fn taped(rates: &[f64], steps: usize) -> f64 {
    let mut state = vec![0.5; rates.len()];
    for _ in 0..steps {
        relax(&mut state, rates, 1e-3);
    }
    state.iter().map(|y| y * y).sum()
}

#[autodiff]
fn checkpointed(rates: &[f64], steps: usize, budget: usize) -> f64 {
    let mut state = vec![0.5; rates.len()];
    #[checkpoint(snapshots = budget)]
    for _ in 0..steps {
        relax(&mut state, rates, 1e-3);
    }
    state.iter().map(|y| y * y).sum()
}

#[test]
fn any_budget_gives_the_gradient_of_a_tape() {
    let rates = [0.3, 1.1, 2.0, 0.7, 0.9];
    for (steps, budget) in [(0, 1), (1, 1), (2, 5), (17, 1), (17, 2), (100, 4), (100, 1000)] {
        assert_eq!(checkpointed::value_and_grad(&rates, steps, budget), taped::value_and_grad(&rates, steps));
        assert_eq!(checkpointed::vjp(&rates, steps, budget).1(1.0), taped::grad(&rates, steps));
    }
}

#[test]
#[should_panic = "at least one snapshot"]
fn a_budget_of_zero_is_refused() {
    checkpointed::grad(&[1.0], 3, 0);
}

#[test]
fn memory_is_that_of_the_snapshots() {
    let rates = [1.0; 100];
    assert!(peak_bytes(|| drop(taped::grad(&rates, 2000))) > 2000 * 800);
    assert!(peak_bytes(|| drop(checkpointed::grad(&rates, 2000, 20))) < 30 * 800 + (64 << 10));
}

#[test]
fn a_repeated_call_allocates_no_tape() {
    let (rates, mut gradient) = ([1.0; 100], [0.0; 100]);
    taped::grad_into(&rates, 2000, &mut gradient);
    HEAP.set((0, 0));
    taped::grad_into(&rates, 2000, &mut gradient);
    assert!(HEAP.get().1 < 10 * 800);
}

/// Not `Clone`, so that a gradient must do without a copy of it.
struct Data {
    observed: Vec<f64>,
    h: f64,
}

#[derive(Clone)]
struct Noise(u64);

impl Noise {
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 40) as f64 / f64::from(1 << 24)
    }
}

#[derive(Clone, Differentiable)]
struct Body {
    place: f64,
    speed: f64,
}

#[autodiff]
impl Body {
    fn kick(&mut self, force: f64, h: f64) {
        self.speed += h * force;
        self.place += h * self.speed;
    }

    fn coast(&mut self, stiffness: f64, steps: usize) {
        #[checkpoint(2)]
        for _ in 0..steps {
            self.kick(-stiffness * self.place.sin(), 0.1);
        }
    }
}

#[autodiff(data = Const)]
fn fitted(x: &[f64], data: &Data) -> f64 {
    let (start, forces) = x.split_at(2);
    let scaled: Vec<f64> = forces.iter().map(|force| force.exp()).collect();
    let mut body = Body { place: start[0], speed: start[1] };
    let (mut noise, mut time, mut loss, h) = (Noise(7), 0.0, 0.0, data.h);
    #[checkpoint]
    for (i, observed) in data.observed.iter().enumerate() {
        time += h;
        if i % 4 == 3 {
            continue;
        }
        body.kick(scaled[i % 2] * (time + noise.next()) - forces[0] * body.place, h);
        body.coast(forces[1], 3);
        loss += (body.place - observed).powi(2);
    }
    loss + time * noise.next()
}

#[test]
fn constants_that_the_loop_changes_are_restored_too() {
    let (x, data) = ([0.2, -0.1, 0.4, 0.3], Data { observed: (0..23).map(|i| f64::from(i).cos()).collect(), h: 0.05 });
    let (value, gradient) = fitted::value_and_grad(&x, &data);
    assert_eq!(value, fitted(&x, &data));
    for (input, slope) in gradient.into_iter().enumerate() {
        let unit: [f64; 4] = std::array::from_fn(|i| f64::from(u8::from(i == input)));
        let expected = fitted::forward(Duplicated(&x, &unit), Const(&data)).1;
        assert!((slope - expected).abs() < 1e-10 * expected.abs(), "{slope} is not {expected}");
    }
}

#[autodiff]
fn exits(x: f64, limit: usize) -> f64 {
    let (mut y, mut total, mut turns) = (x, 0.0, 0);
    for round in 0..3 {
        #[checkpoint(snapshots = 3)]
        'inner: while y < 50.0 {
            y = y * 1.1 + x.sin();
            turns += 1;
            for _ in 0..2 {
                total += y.sqrt();
                if turns == 5 + round {
                    break 'inner;
                }
            }
            if turns == limit {
                return total * y;
            }
            y += 0.1 * total.ln();
        }
        y *= 0.5;
    }
    let last = #[checkpoint]
    loop {
        y *= 0.9 * x.cos();
        if y < 1.0 {
            break y * x;
        }
    };
    total + last
}

#[autodiff]
fn in_place(state: &mut [f64], rates: &[f64]) {
    let (left, right) = state.split_at_mut(2);
    #[checkpoint(3)]
    for _ in 0..9 {
        relax(left, right, 0.1);
        relax(right, rates, 0.1);
    }
}

#[test]
fn loops_may_end_early_nest_and_write_to_arguments() {
    for limit in [2, 9, 1000] {
        check!(exits(0.6, limit)).unwrap();
    }
    check!(in_place(&mut [0.1, 0.2, 0.3, 0.4], &[1.0, 2.0])).unwrap();
}

fn draw(hidden: &Cell<usize>, period: usize) -> f64 {
    hidden.set((hidden.get() + 1) % period);
    hidden.get() as f64
}

#[autodiff(hidden = Const)]
fn noisy(x: f64, hidden: &Cell<usize>, period: usize, stop: usize) -> f64 {
    let mut y = 0.0;
    #[checkpoint(2)]
    for turn in 0..12 {
        y += x * draw(hidden, period);
        if turn == stop {
            return y;
        }
    }
    y
}

#[test]
fn a_loop_that_does_not_repeat_itself_panics() {
    for (period, stop) in [(1000, usize::MAX), (1000, 5), (1000, 0), (5, usize::MAX), (7, 10)] {
        let panic = std::panic::catch_unwind(|| noisy::grad(1.0, &Cell::new(0), period, stop)).unwrap_err();
        assert!(panic.downcast_ref::<&str>().unwrap().contains("gave other values"));
    }
}

#[test]
fn a_rule_that_rounds_differently_is_not_taken_for_hidden_state() {
    #[autodiff(opaque)]
    fn tenth(x: f64) -> f64 {
        x / 10.0
    }
    #[rrule(tenth, x = Active)]
    fn tenth_rrule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
        (tenth(x).next_up(), |seed| seed / 10.0)
    }
    #[autodiff]
    fn f(mut x: f64) -> f64 {
        #[checkpoint]
        for _ in 0..2 {
            x = tenth(x);
        }
        x
    }
    assert_eq!(f::grad(3.0), 0.01);
}

#[autodiff(data = Const)]
fn reshaped(x: &[f64], data: &[f64; 9]) -> Option<f64> {
    let (observed, mut history, mut queue) = (data.as_slice(), vec![x[0]], VecDeque::from([x[1], 1.0]));
    let mut count = 7;
    #[checkpoint(2)]
    for (i, weight) in (0..count).map(|i| (i, observed[i] + x[2])).filter(|(i, _)| *i != 2) {
        count -= 1;
        let oldest = queue.pop_front()?;
        queue.push_back(oldest * weight);
        history = history.iter().map(|v| (v * oldest).sin()).collect();
        history.push(*x.get(i % 3)?);
        assert!(i < 7, "{observed:?}");
    }
    Some(history.iter().sum::<f64>() + queue[0] * queue[1] + count as f64)
}

#[test]
fn the_state_may_change_its_shape() {
    let (x, data) = ([0.2, -0.1, 0.4], std::array::from_fn(|i| (i as f64).cos()));
    check!(reshaped(&x, &data)).unwrap();
}

#[test]
fn the_loop_may_run_over_a_chain() {
    #[autodiff]
    fn product(a: &[f64], b: &[f64]) -> f64 {
        let mut p = 1.0;
        #[checkpoint]
        for v in a.iter().chain(b) {
            p *= v;
        }
        p
    }
    assert_eq!(product::grad(&[2.0, 3.0], &[5.0]), (vec![15.0, 10.0], vec![6.0]));
}

#[test]
fn the_loop_may_call_local_closures_and_consume_a_vec() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (rate, weights, mut calls) = (x[1], x.to_vec(), 0.0);
        let scale = |y| y * rate;
        let mut step = |y: f64| {
            calls += rate;
            f64::sin(scale(y))
        };
        let mut y = scale(x[0]);
        #[checkpoint(2)]
        for (i, weight) in weights.into_iter().enumerate() {
            let rate = weight + i as f64;
            y = step(y) + rate;
        }
        y * calls
    }
    assert_derivatives!(f, [0.7, 1.3, -0.4]);
}

#[test]
fn the_loop_may_read_generic_floats() {
    #[autodiff]
    fn orbit<T: num_traits::Float>(mut y: T, rate: T, shifts: Vec<T>) -> T {
        #[checkpoint(2)]
        for i in 0..5 {
            y = (y * rate + shifts[i % 2]).sin();
        }
        y
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        orbit(x[0], x[1], x.to_vec())
    }
    assert_derivatives!(f, [0.7, 1.3]);
}

#[test]
fn a_loop_that_fills_an_output_repeats_few_iterations() {
    fn note(runs: &Cell<usize>) {
        runs.set(runs.get() + 1);
    }
    #[autodiff(runs = Const)]
    fn filled(x: f64, steps: usize, runs: &Cell<usize>) -> f64 {
        let mut path = vec![x];
        #[checkpoint]
        for step in 0..steps {
            note(runs);
            path.push(path[step] + x);
        }
        path[steps]
    }
    let runs = Cell::new(0);
    assert_eq!(filled::grad(0.5, 20_000, &runs), 20_001.0);
    assert!(runs.get() < 5 * 20_000, "{runs:?}");
}

#[test]
fn a_first_run_that_differs_from_all_repeats_panics() {
    #[autodiff(hidden = Const)]
    fn once(x: f64, hidden: &Cell<f64>, stop: usize) -> f64 {
        let mut state = [x; 3];
        #[checkpoint]
        for turn in 0..4 {
            if turn == stop {
                break;
            }
            state[1] *= hidden.replace(1.0);
        }
        state[1]
    }
    for stop in [2, 9] {
        let panic = std::panic::catch_unwind(|| once::grad(1.0, &Cell::new(5.0), stop)).unwrap_err();
        assert!(panic.downcast_ref::<&str>().unwrap().contains("gave other values"));
    }
}
