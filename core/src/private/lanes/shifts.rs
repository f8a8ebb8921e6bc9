//! Sums of shifted lanes in AVX registers. Left to itself, LLVM shifts every input of the arithmetic
//! that made the lanes, and does that arithmetic once for each shift.
#![allow(unsafe_code)]

use super::LANES;
use core::any::Any;
use core::arch::asm;
use core::arch::x86_64::{__m256d, _mm256_add_pd, _mm256_permute2f128_pd, _mm256_set1_pd, _mm256_shuffle_pd};
use core::mem::transmute;

/// What [`super::Direct::add`] adds to a block, if the lanes hold `f64`s.
#[inline(always)]
pub fn sums<E: Any + Clone, const WIDTH: usize>(
    own: &mut [[E; LANES]; WIDTH],
    carried: &[[E; LANES]; WIDTH],
    is_rising: bool,
) -> Option<[E; LANES]> {
    let own = (own as &mut dyn Any).downcast_mut::<[[f64; LANES]; WIDTH]>().filter(|_| WIDTH > 1)?;
    let carried = (carried as &dyn Any).downcast_ref::<[[f64; LANES]; WIDTH]>()?;
    // SAFETY: this module is compiled only with AVX, any bits are valid in both types, and there are no instructions.
    let sum = unsafe {
        let mut sum = _mm256_set1_pd(-0.0);
        for offset in 0..WIDTH {
            let mut vector = transmute::<[f64; LANES], __m256d>(own[offset]);
            asm!("/* {0} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags));
            own[offset] = transmute::<__m256d, [f64; LANES]>(vector);
            let other = transmute::<[f64; LANES], __m256d>(carried[offset]);
            let (low, high, shift) = if is_rising { (other, vector, LANES) } else { (vector, other, WIDTH - 1) };
            let middle = _mm256_permute2f128_pd::<0x21>(low, high);
            let shifted = match shift - offset {
                0 => low,
                1 => _mm256_shuffle_pd::<0b0101>(low, middle),
                2 => middle,
                3 => _mm256_shuffle_pd::<0b0101>(middle, high),
                _ => high,
            };
            sum = _mm256_add_pd(sum, shifted);
        }
        transmute::<__m256d, [f64; LANES]>(sum)
    };
    (&sum as &dyn Any).downcast_ref().cloned()
}
