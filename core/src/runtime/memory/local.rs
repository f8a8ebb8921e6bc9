//! State that a sweep shares with the closures and iterators that it calls.
//!
//! With std each thread has its own. Without, there is one copy, and a sweep may use it only while no other is running.

#[cfg(not(feature = "std"))]
use core::sync::atomic::{AtomicUsize, Ordering};

/// Declares such state, which is reached by `with`.
macro_rules! sweep_local {
    ($(static $NAME:ident: $Type:ty = $value:expr;)*) => {$(
        #[cfg(feature = "std")]
        thread_local!(static $NAME: $Type = const { $value });
        #[cfg(not(feature = "std"))]
        static $NAME: $crate::runtime::memory::Exclusive<$Type> = $crate::runtime::memory::Exclusive::new($value);
    )*};
}

pub(crate) use sweep_local;

/// The number of [`Running`] values. It stays zero on a processor that cannot count atomically.
#[cfg(not(feature = "std"))]
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Held by an entry point for as long as it runs a sweep.
#[must_use]
pub struct Running(());

impl Running {
    #[inline]
    pub fn start() -> Self {
        #[cfg(all(not(feature = "std"), target_has_atomic = "ptr"))]
        RUNNING.fetch_add(1, Ordering::AcqRel);
        Running(())
    }
}

#[cfg(all(not(feature = "std"), target_has_atomic = "ptr"))]
impl Drop for Running {
    #[inline]
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::AcqRel);
    }
}

#[cfg(not(feature = "std"))]
pub struct Exclusive<T>(T);

// SAFETY: only code inside a sweep calls `with`, and goes on only if that sweep is the one that is running. A sweep that
// starts meanwhile is turned away until this one has ended, and then sees all that it wrote.
#[cfg(not(feature = "std"))]
unsafe impl<T> Sync for Exclusive<T> {}

#[cfg(not(feature = "std"))]
impl<T> Exclusive<T> {
    pub(crate) const fn new(value: T) -> Self {
        Exclusive(value)
    }

    #[inline]
    pub(crate) fn with<R>(&self, act: impl FnOnce(&T) -> R) -> R {
        assert!(
            RUNNING.load(Ordering::Acquire) == 1,
            "cotangent: without std, a derivative that passes closures or iterators around needs atomics, and no other \
             derivative may be running; enable the feature `std`, or take the derivatives in turn"
        );
        act(&self.0)
    }
}
