//! Times, peak memory, and the tables that show them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::{Duration, Instant};

thread_local! {
    /// The bytes that this thread has taken since the meter was reset, and the most at any time.
    static HEAP: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Metered;

fn meter(freed: usize, taken: usize) {
    let (live, peak) = HEAP.get();
    let live = live + taken as isize - freed as isize;
    HEAP.set((live, peak.max(live)));
}

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        meter(0, layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        meter(0, layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        meter(layout.size(), size);
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        meter(layout.size(), 0);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Metered = Metered;

/// The peak heap of a call that finds no tape to reuse, in KiB.
pub fn peak_kib(call: impl FnOnce()) -> f64 {
    cotangent::release_memory();
    HEAP.set((0, 0));
    call();
    HEAP.get().1 as f64 / 1024.0
}

pub fn seconds(repeats: u32, mut call: impl FnMut()) -> f64 {
    let start = Instant::now();
    (0..repeats).for_each(|_| call());
    start.elapsed().as_secs_f64() / f64::from(repeats)
}

/// The best time of each call, in seconds. They take turns, so that a noisy machine slows them alike.
pub fn best<const N: usize>(mut calls: [&mut dyn FnMut(); N]) -> [f64; N] {
    let repeats = calls.each_mut().map(|call| (1e-3 / seconds(1, call)).clamp(1.0, 1e4) as u32);
    let (mut best, start, mut round) = ([f64::INFINITY; N], Instant::now(), 0);
    while round < 8 || start.elapsed() < Duration::from_millis(800) {
        // Each leaves the caches in some state for the next, so the order varies.
        for turn in 0..N {
            let which = (round / 2 + if round % 2 == 0 { turn } else { N - turn }) % N;
            best[which] = best[which].min(seconds(repeats[which], &mut calls[which]));
        }
        round += 1;
    }
    best
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

/// Panics unless two gradients agree. A fast wrong answer is not worth timing.
#[track_caller]
pub fn assert_agree(found: &[f64], expected: &[f64]) {
    let largest = expected.iter().fold(0.0_f64, |most, slope| most.max(slope.abs()));
    let agree = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-8 * largest);
    assert!(agree && found.len() == expected.len(), "two derivatives disagree");
}

/// Starts a table with some columns of text, and then some of figures.
pub fn header(texts: &[&str], figures: &[&str]) {
    println!("| {} |", [texts, figures].concat().join(" | "));
    println!("|{}{}", "---|".repeat(texts.len()), "--:|".repeat(figures.len()));
}
