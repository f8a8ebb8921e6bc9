//! A hint that four floats belong in one vector register.

/// Returns `lanes`, which LLVM has had to compute as one vector if they are `Float`s, which wrap an `f64`.
///
/// Left to itself, it shifts the inputs of lanes that are used at several offsets, and computes them once for each.
#[cfg(all(target_arch = "x86_64", target_feature = "avx", not(miri)))]
#[inline(always)]
pub fn as_one_vector<S: Copy + 'static, Float: 'static>(mut lanes: [S; 4]) -> [S; 4] {
    use core::arch::{asm, x86_64::__m256d};
    if size_of::<Float>() == size_of::<f64>()
        && let Some(floats) = (&mut lanes as &mut dyn core::any::Any).downcast_mut::<[Float; 4]>()
    {
        let place = core::ptr::from_mut(floats).cast::<__m256d>();
        // SAFETY: the array has the size of the vector, and gets back the bits that it had. There is no instruction.
        unsafe {
            let mut vector = place.read_unaligned();
            asm!("/* {0} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags));
            place.write_unaligned(vector);
        }
    }
    lanes
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "avx", not(miri))))]
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn as_one_vector<S, Float>(lanes: [S; 4]) -> [S; 4] {
    lanes
}
