//! Support for custom rules, and for modes that a function lacks.

/// The error of a mode that a function lacks.
pub trait Lacking {
    const MESSAGE: &'static str;
}

/// Fails the build if it is instantiated, which it is only for code that uses the missing mode.
#[inline(never)]
pub fn lacking<L: Lacking>() -> ! {
    const { panic!("{}", L::MESSAGE) }
}
