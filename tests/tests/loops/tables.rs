//! Nests of loops that use an operand again, and sums whose reversal is skipped.

use cotangent::prelude::*;
use std::cell::Cell;
use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const POINT: [f64; 6] = [0.3, -1.2, 2.0, 0.7, 1.1, -0.4];

#[derive(Clone, Differentiable)]
struct Grid {
    rows: usize,
    columns: usize,
    data: Vec<f64>,
}

#[autodiff]
impl Index<(usize, usize)> for Grid {
    type Output = f64;

    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.data[i * self.columns + j]
    }
}

#[autodiff]
impl IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.data[i * self.columns + j]
    }
}

#[autodiff]
fn grid(rows: usize, data: &[f64]) -> Grid {
    Grid { rows, columns: data.len() / rows, data: data.iter().map(|v| v.sin() + 0.5).collect() }
}

#[autodiff]
fn checksum(values: &[f64]) -> f64 {
    values.iter().enumerate().map(|(i, v)| (v * (i + 1) as f64).cos()).sum()
}

#[test]
fn a_product_of_temporaries() {
    #[autodiff]
    fn product(a: &Grid, b: &Grid) -> Grid {
        let mut c = Grid { rows: a.rows, columns: b.columns, data: vec![0.0; a.rows * b.columns] };
        for i in 0..c.rows {
            for j in 0..c.columns {
                c[(i, j)] = (0..a.columns).map(|k| a[(i, k)] * b[(k, j)]).sum();
            }
        }
        c
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        checksum(&product(&product(&grid(2, x), &grid(3, x)), &grid(2, x)).data)
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_filter_slides_over_rows_of_vecs() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let rows: Vec<Vec<f64>> = x.chunks(3).map(|row| row.iter().map(|v| v.exp()).collect()).collect();
        let (taps, mut out) = ([x[0] * x[1], x[2]], [0.0; 4]);
        for pass in 1..=2 {
            for start in 0..2 {
                for r in 0..rows.len() {
                    let row = &rows[r];
                    for (t, tap) in taps.iter().enumerate() {
                        out[2 * r + start] += tap * row[start + t] / (pass as f64 + taps[t] * taps[t]);
                    }
                }
            }
        }
        checksum(&out)
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn an_operand_that_the_outer_loop_changes_is_saved_each_time() {
    #[autodiff]
    fn halve(values: &mut [f64]) {
        values.iter_mut().for_each(|v| *v *= 0.5);
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut a, mut b, mut g, mut total) = (x.to_vec(), x.to_vec(), grid(2, x), 1.0);
        let lent = &mut b;
        for i in 0..3 {
            for k in 0..3 {
                total = (total * a[k]).sin() + lent[k] * g[(1, k)] * total;
            }
            a[i] += total;
            g[(1, i)] *= total;
            halve(lent);
        }
        total
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn the_first_iteration_may_not_reach_every_operand() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (v, mut total) = (grid(1, x).data, 0.5);
        for i in 0..4_usize {
            for k in 0..6 {
                if (i + k) % 2 == 0 {
                    total = (total * v[k]).cos();
                }
            }
            for _ in 0..i {
                for k in 0..6 {
                    total = (total * v[k]).cos();
                }
            }
            for (a, b) in v.iter().zip(&x[..i]) {
                total = (total * a + b).cos();
            }
            for k in 0..6 {
                if k > i {
                    continue;
                }
                total = (total * v[k]).cos();
            }
        }
        total
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn ranges_may_be_empty_negative_or_left_early() {
    #[autodiff]
    fn f(x: &[f64], n: usize) -> f64 {
        let (v, mut total, low) = (grid(1, x).data, 0.5, -2_i32);
        for _ in 0..n {
            for k in 0..n - 1 {
                total = (total * v[k]).cos();
            }
            for k in low..=1 {
                total = (total * v[(k + 2) as usize]).cos();
            }
            for k in 0..usize::MAX {
                total = (total * v[k]).cos();
                if k == 2 {
                    break;
                }
            }
        }
        total
    }
    #[autodiff]
    fn both(x: &[f64]) -> f64 {
        f(x, 0) * f(x, 3)
    }
    assert_derivatives!(both, POINT);
}

#[test]
fn an_index_with_state_gives_each_value_once() {
    struct Ticking(Cell<usize>, [f64; 5]);
    impl Index<usize> for Ticking {
        type Output = f64;

        fn index(&self, at: usize) -> &f64 {
            &self.1[(at + self.0.replace(self.0.get() + 1)) % 5]
        }
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (weights, mut total) = (Ticking(Cell::new(0), [1.0, -2.0, 0.5, 3.0, 0.25]), 0.1);
        for i in 0..3 {
            for k in 0..2 {
                total = (total + x[2 * i + k] * weights[k]).sin();
            }
        }
        total
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_sum_behind_a_rectifier_that_is_off_leaves_the_tape_in_order() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (g, mut state) = (grid(2, x), x[0]);
        for unit in 0..5 {
            let mut sum = g[(0, 0)];
            // Enough to cross from one block of the tape to the next.
            for i in 0..300 {
                for k in 0..g.columns {
                    sum += (state * 0.001 * i as f64) * g[(i % 2, k)] * 0.01;
                }
            }
            let sign = if unit % 2 == 0 { 1.0 } else { -1.0 };
            state = (state * x[unit]).cos() + (sign * sum).max(0.0);
        }
        state
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_rule_in_a_sum_runs_whatever_its_seed() {
    thread_local!(static PULLED: Cell<usize> = const { Cell::new(0) });
    #[autodiff]
    fn twice(x: f64) -> f64 {
        2.0 * x
    }
    #[rrule(twice, x = Active)]
    fn twice_rule(x: f64) -> (f64, impl FnOnce(f64) -> f64) {
        (2.0 * x, |seed| {
            PULLED.set(PULLED.get() + 1);
            2.0 * seed
        })
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let sum: f64 = x.iter().map(|&v| twice(v)).sum();
        (-sum).max(0.0)
    }
    assert_eq!((f::grad(&[1.0, 2.0]), PULLED.get()), (vec![0.0; 2], 2));
}

#[autodiff]
impl Grid {
    fn size(&self) -> usize {
        self.data.len()
    }

    fn squares(&self) -> Vec<f64> {
        (0..self.size()).map(|i| self.data[i] * self.data[i]).collect()
    }
}

#[test]
fn a_range_may_end_at_a_method_of_self() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        checksum(&grid(2, x).squares())
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_mean_calls_a_len_of_the_users_once_and_last() {
    struct Counter(Cell<usize>);
    impl Counter {
        fn len(&self) -> usize {
            self.0.replace(0)
        }
    }
    struct Data {
        counter: Counter,
        weights: Vec<f64>,
    }
    #[autodiff(data = Const)]
    fn f(x: &[f64], data: &Data) -> f64 {
        let (mut first, mut second) = (0.0, 0.0);
        for v in x {
            data.counter.0.set(data.counter.0.get() + 2);
            first += v * v;
        }
        for (v, weight) in x.iter().zip(&data.weights) {
            second += v * weight;
        }
        first / data.counter.len() as f64 + second / data.weights.len() as f64
    }
    let data = Data { counter: Counter(Cell::new(0)), weights: vec![2.0, 6.0] };
    assert_eq!(f::value_and_grad(&[1.0, 3.0], &data), (12.5, vec![1.5, 4.5]));
}

#[test]
fn a_closure_keeps_a_sum_on_the_tape_only_if_it_writes() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut v, mut scratch, scale) = (grid(1, x).data, vec![0.0; 2], x[0] * x[1]);
        let (mut first, mut second) = (0.0, 0.0);
        let term = |i: usize| (v[i] * scale).sin();
        for i in 0..6 {
            first += term(i) * term(5 - i);
        }
        let mut spoil = || v[2] *= scale;
        spoil();
        for i in 0..6 {
            let read = || scratch[1] * scale;
            let earlier = read();
            scratch[0] = v[i];
            scratch[1] = v[i] * x[i];
            second += earlier * scratch[0] + (0..2).map(|k| scratch[k] * v[k]).sum::<f64>();
        }
        first + second
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_square_of_what_is_overwritten_is_saved_for_each_use() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (mut v, mut s) = (x.to_vec(), x[0]);
        for i in 0..v.len() {
            v[i] = v[i] * v[i] + s * s;
            s = (s * s).sin();
            v[i] = v[i] * v[i] - s / s;
        }
        for y in v.iter_mut() {
            *y -= 0.1 * (*y * *y);
            *y -= 0.01 * (*y * *y);
        }
        checksum(&v)
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_table_may_be_zipped_with_a_held_iterator() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (a, mut s) = (x.to_vec(), 1.0);
        for _ in 0..2 {
            let positive = x.iter().filter(|v| **v > 0.0);
            for (q, p) in a.iter().zip(positive) {
                s = s * q + p;
            }
            let squares = x.iter().map(|v| v * v);
            for (k, p) in (0..4).zip(squares) {
                s = s * a[k] + p;
            }
        }
        s
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_field_behind_a_deref_may_change() {
    struct Page {
        weights: [f64; 4],
        count: usize,
    }
    struct Pages(AtomicUsize, [Page; 2]);
    impl std::ops::Deref for Pages {
        type Target = Page;

        fn deref(&self) -> &Page {
            &self.1[self.0.load(Relaxed)]
        }
    }
    #[autodiff(pages = Const)]
    fn run(x: &[f64], pages: &Pages) -> f64 {
        let (a, mut s) = (x.to_vec(), 1.0_f64);
        for j in 0..2 {
            pages.0.store(j, Relaxed);
            for k in 0..4 {
                s = (s * pages.weights[k]).sin() + x[k];
            }
            for k in 0..pages.count {
                s = (s * a[k]).sin();
            }
        }
        s
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let pages =
            [Page { weights: [1.0, 2.0, 3.0, 4.0], count: 2 }, Page { weights: [0.5, 0.1, 0.2, 0.3], count: 5 }];
        run(x, &Pages(AtomicUsize::new(0), pages))
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_table_takes_only_the_room_that_is_used() {
    #[autodiff]
    fn run(x: &[f64], none: usize, huge: usize) -> f64 {
        let (a, mut s) = (x.to_vec(), 1.0_f64);
        for j in 0..3 {
            for (k, p) in (0..usize::MAX).zip(a.iter()) {
                s = (s * p).sin() + x[k];
            }
            for (k, p) in (0..huge).zip(&x[2 - j..]) {
                s = (s * a[k]).sin() + p;
            }
        }
        for j in 0..none {
            for k in 0..huge {
                s = (s * a[k % 4]).sin() + x[j];
            }
        }
        for _ in 0..2 {
            for i in 0..3 {
                for k in huge..none {
                    s = (s * a[i + k]).sin();
                }
            }
        }
        s
    }
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        run(x, 0, 1 << 50)
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_large_table_grows_and_is_used_again() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let mut v: Vec<f64> = (0..200).map(|i| (x[i % 6] + i as f64).sin()).collect();
        let weights = v.clone();
        for _ in 0..3 {
            let mut next = vec![0.0; 200];
            for (row, length) in [3, 70, 10, 200, 150].into_iter().enumerate() {
                for (w, input) in weights[..length].iter().zip(v.iter()) {
                    next[row] += 0.01 * w * input;
                }
                for i in 0..10 {
                    for k in 0..9 {
                        next[10 * row + i] += next[row].cos() * v[9 * i + k];
                    }
                }
            }
            v = next;
        }
        checksum(&v)
    }
    assert_derivatives!(f, POINT);
}

#[test]
fn a_condition_of_the_users_may_skip_the_first_turn_whatever_its_name() {
    #[autodiff]
    fn f(x: &[f64]) -> f64 {
        let (a, mut s) = (x.to_vec(), 1.0_f64);
        for j in 0..3 {
            let is_fused = j > 0;
            if is_fused {
                for k in 0..3 {
                    s = (s * a[k]).sin() + x[k];
                }
            }
        }
        s
    }
    assert_derivatives!(f, POINT);
}
