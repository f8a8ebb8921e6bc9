//! Booleans in the type system, which is where activity is settled.

/// [`Yes`] or [`No`].
pub trait Flag: Copy + Default + Send + Sync + 'static {
    const ON: bool;
    type Or<B: Flag>: Flag;
    type And<B: Flag>: Flag;
    type Not: Flag;
    /// A `T` if the flag is on, and nothing otherwise.
    type Storage<T: 'static>: 'static;

    fn store<T: 'static>(value: impl FnOnce() -> T) -> Self::Storage<T>;
    fn unstore<T: 'static>(storage: Self::Storage<T>) -> Option<T>;
    fn stored<T: 'static>(storage: &Self::Storage<T>) -> Option<&T>;
    fn stored_mut<T: 'static>(storage: &mut Self::Storage<T>) -> Option<&mut T>;
}

#[derive(Clone, Copy, Default)]
pub struct Yes;

#[derive(Clone, Copy, Default)]
pub struct No;

impl Flag for Yes {
    const ON: bool = true;
    type Or<B: Flag> = Yes;
    type And<B: Flag> = B;
    type Not = No;
    type Storage<T: 'static> = T;

    #[inline(always)]
    fn store<T: 'static>(value: impl FnOnce() -> T) -> T {
        value()
    }

    #[inline(always)]
    fn unstore<T: 'static>(storage: T) -> Option<T> {
        Some(storage)
    }

    #[inline(always)]
    fn stored<T: 'static>(storage: &T) -> Option<&T> {
        Some(storage)
    }

    #[inline(always)]
    fn stored_mut<T: 'static>(storage: &mut T) -> Option<&mut T> {
        Some(storage)
    }
}

impl Flag for No {
    const ON: bool = false;
    type Or<B: Flag> = B;
    type And<B: Flag> = No;
    type Not = Yes;
    type Storage<T: 'static> = ();

    #[inline(always)]
    fn store<T: 'static>(_: impl FnOnce() -> T) {}

    #[inline(always)]
    fn unstore<T: 'static>((): ()) -> Option<T> {
        None
    }

    #[inline(always)]
    fn stored<T: 'static>((): &()) -> Option<&T> {
        None
    }

    #[inline(always)]
    fn stored_mut<T: 'static>((): &mut ()) -> Option<&mut T> {
        None
    }
}

#[inline(always)]
pub fn on<F: Flag>(_: F) -> bool {
    F::ON
}

#[inline(always)]
pub fn or<A: Flag, B: Flag>(_: A, _: B) -> A::Or<B> {
    Default::default()
}

#[inline(always)]
pub fn and<A: Flag, B: Flag>(_: A, _: B) -> A::And<B> {
    Default::default()
}

#[inline(always)]
pub fn not<F: Flag>(_: F) -> F::Not {
    Default::default()
}

/// [`Yes`], once rustc knows `Self`. A bound on it waits for the arguments of a call, where one on `Yes`
/// itself would be matched with the caller's own bounds.
pub trait Awaited {
    type Yes;
}

impl<T: ?Sized> Awaited for T {
    type Yes = Yes;
}
