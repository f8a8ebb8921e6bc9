//! `keep(..)`: an argument as it was at the call, for the pullback.
//!
//! What borrows may be gone by the reverse sweep. Unless it is known to *last*, the pullback runs at once on unit seeds.

use crate::api::repeat::Repeatable;
use crate::runtime::memory::relabel;
use alloc::rc::Rc;
use core::ops::Deref;

pub struct Kept<'k, T: ?Sized> {
    value: &'k T,
    /// What `value` points into, if that is not the caller's.
    _copy: Option<Rc<dyn Deref<Target = T> + 'k>>,
    lasts: bool,
}

/// Proves that a type borrows nothing.
#[inline]
pub fn is_owned<T: ?Sized + 'static>() -> bool {
    true
}

/// A value as a pointer to itself.
struct Whole<T>(T);

impl<T> Deref for Whole<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'k, T: ?Sized> Kept<'k, T> {
    /// The caller's own value. One of no size can neither change nor go.
    #[inline]
    pub(super) fn borrowed(value: &T, lasts: bool) -> Self {
        Kept { value: relabel(value), _copy: None, lasts: lasts || size_of_val(value) == 0 }
    }

    #[inline]
    fn holding(owner: impl Deref<Target = T> + 'k, lasts: bool) -> Self {
        let owner = Rc::new(owner);
        Kept { value: relabel::<&T, _>(&**owner), _copy: Some(owner), lasts }
    }

    #[inline]
    pub fn copied(value: &T, is_owned: bool) -> Self
    where
        T: Repeatable,
    {
        Self::holding(value.saved(), is_owned)
    }

    /// Takes a closure over. If it `is_stable`, its maker vouches for its captures. For a reference to a closure, that
    /// flag says nothing of the cells that those may hold.
    #[inline]
    pub fn closure(closure: T, is_stable: bool, is_owned: bool) -> Self
    where
        T: Sized,
    {
        let is_vouched_for = is_stable && !core::any::type_name::<T>().starts_with('&');
        Self::holding(Whole(closure), is_owned || is_vouched_for || size_of::<T>() == 0)
    }

    /// The value, which must not be used once this is dropped.
    #[inline]
    pub fn get(&self) -> &'k T {
        self.value
    }

    /// Whether it will still be as it is when the reverse sweep gets here.
    #[inline]
    pub fn lasts(&self) -> bool {
        self.lasts
    }
}
