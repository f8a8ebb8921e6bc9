//! The variables that carry a value from the forward sweep to the reverse one.

use core::mem::{MaybeUninit, transmute_copy};

/// One value of a frame. It is left empty where the statement that fills it did not run.
#[derive(Clone, Copy)]
pub struct Slot<T: Copy>(MaybeUninit<T>);

/// Gives `value` the type `To`, which must be its own but for lifetimes. What it borrows must outlast its use.
#[inline]
pub fn relabel<From, To>(value: From) -> To {
    const { assert!(size_of::<From>() == size_of::<To>()) };
    // SAFETY: the types differ in lifetimes only, and the original is not dropped.
    unsafe { transmute_copy(&core::mem::ManuallyDrop::new(value)) }
}

/// A slot, or a tuple of them.
pub trait Vacant: Copy {
    fn vacant() -> Self;
}

impl<T: Copy> Vacant for Slot<T> {
    #[inline]
    fn vacant() -> Self {
        Slot(MaybeUninit::uninit())
    }
}

impl<T: Copy> Slot<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Slot(MaybeUninit::new(value))
    }

    /// Like `new`, for a `U` that is `T` with other lifetimes, so that the slot does not keep a borrow alive.
    /// The value either reads nothing that it borrows, or borrows what outlives the reverse sweep.
    #[inline]
    pub fn detached<U: Copy>(value: U) -> Self {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        // SAFETY: the types differ in lifetimes only.
        Slot(unsafe { transmute_copy(&value) })
    }

    #[inline]
    pub fn get(self) -> T {
        // SAFETY: by the mirror invariant, the slot was filled.
        unsafe { self.0.assume_init() }
    }
}

/// No other type has this name, since that of any but a primitive starts with its crate's.
#[inline]
pub fn is_f64<T>() -> bool {
    core::any::type_name::<T>() == "f64"
}

/// An `f64` as itself, in code that must also compile for types that may borrow.
#[inline]
pub fn recast<A, B>(value: A) -> B {
    assert!(is_f64::<A>() && is_f64::<B>());
    // SAFETY: the two are one type, which is `Copy`.
    unsafe { transmute_copy(&value) }
}
