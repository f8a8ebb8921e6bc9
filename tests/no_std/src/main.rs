//! Takes derivatives on top of the C library alone. If anything linked std, the panic handler would be a duplicate.
#![no_std]
#![no_main]
#![deny(warnings)]

extern crate alloc;

mod arithmetic;
#[cfg(feature = "libm")]
mod elementary;
mod runtime;

#[unsafe(no_mangle)]
extern "C" fn main() -> core::ffi::c_int {
    arithmetic::run();
    #[cfg(feature = "libm")]
    elementary::run();
    assert_eq!(runtime::bytes_in_use(), 0, "every tape is freed");
    0
}
