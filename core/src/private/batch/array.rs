//! Loops over lanes that leave no loop behind for a single one, and cost little to compile.
#![allow(unsafe_code)]

use core::mem::{ManuallyDrop, MaybeUninit, transmute_copy};

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn each<const N: usize>(mut visit: impl FnMut(usize)) {
    if const { N == 1 } {
        return visit(0);
    }
    let mut lane = 0;
    while lane < N {
        visit(lane);
        lane += 1;
    }
}

/// Like `std::array::from_fn`, but a panic leaks the lanes that were made.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn from_fn<T, const N: usize>(mut make: impl FnMut(usize) -> T) -> [T; N] {
    let mut lanes = [const { MaybeUninit::<T>::uninit() }; N];
    if const { N == 1 } {
        lanes[0] = MaybeUninit::new(make(0));
    } else {
        let mut lane = 0;
        while lane < N {
            lanes[lane] = MaybeUninit::new(make(lane));
            lane += 1;
        }
    }
    // SAFETY: every lane was written, and the source is never dropped.
    unsafe { transmute_copy(&lanes) }
}

/// Like `array::map`, with the lane's number. A panic leaks the lanes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn map<T, U, const N: usize>(lanes: [T; N], mut convert: impl FnMut(usize, T) -> U) -> [U; N] {
    let lanes = ManuallyDrop::new(lanes);
    from_fn(
        #[cfg_attr(not(debug_assertions), inline(always))]
        // SAFETY: `from_fn` asks for each lane once, and the source is never dropped.
        |lane| convert(lane, unsafe { core::ptr::read(&lanes[lane]) }),
    )
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn each_mut<T, const N: usize>(lanes: &mut [T; N]) -> [&mut T; N] {
    let first = lanes.as_mut_ptr();
    // SAFETY: `from_fn` asks for each lane once, so the references are in bounds and disjoint.
    from_fn(|lane| unsafe { &mut *first.add(lane) })
}
