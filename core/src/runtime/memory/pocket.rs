//! Room for one value whose type its holder does not know.

use alloc::boxed::Box;
use core::mem::{MaybeUninit, transmute};

type Room = [MaybeUninit<u64>; 8];

/// Holds a `T` that is `Copy`, and lends it as a `View`. Only a large one is boxed.
pub struct Pocket<View: ?Sized> {
    room: Room,
    spilled: Option<Box<dyn core::any::Any>>,
    /// A `fn(&T) -> &View`, and the instance of [`Self::open`] for that `T`. Both were set with the contents.
    #[allow(clippy::type_complexity)]
    opener: Option<(fn(), fn(&Self, fn()) -> &View)>,
}

impl<View: ?Sized> Default for Pocket<View> {
    #[inline]
    fn default() -> Self {
        Pocket { room: [MaybeUninit::uninit(); 8], spilled: None, opener: None }
    }
}

const fn fits<T>() -> bool {
    size_of::<T>() <= size_of::<Room>() && align_of::<T>() <= align_of::<Room>()
}

impl<View: ?Sized> Pocket<View> {
    #[inline]
    pub fn put<T: Copy + 'static>(&mut self, value: T, view: fn(&T) -> &View) {
        // SAFETY: function pointers all have one layout, and `open` casts this one back before calling it.
        self.opener = Some((unsafe { transmute::<fn(&T) -> &View, fn()>(view) }, Self::open::<T>));
        if fits::<T>() {
            // SAFETY: the room has the size and the alignment.
            unsafe { self.room.as_mut_ptr().cast::<T>().write(value) }
        } else {
            self.spilled = Some(Box::new(value));
        }
    }

    #[inline]
    pub fn get(&self) -> Option<&View> {
        self.opener.map(|(view, open)| open(self, view))
    }

    fn open<T: 'static>(&self, view: fn()) -> &View {
        let value = if fits::<T>() {
            // SAFETY: `put` wrote a `T` here when it chose this instance.
            unsafe { &*self.room.as_ptr().cast::<T>() }
        } else {
            self.spilled.as_ref().and_then(|boxed| boxed.downcast_ref()).expect("a large value is boxed")
        };
        // SAFETY: this is the type that `put` cast it from.
        unsafe { transmute::<fn(), fn(&T) -> &View>(view)(value) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use core::fmt::Debug;

    #[test]
    fn the_latest_value_comes_back_whatever_its_layout() {
        let mut pocket = Pocket::<dyn Debug>::default();
        assert!(pocket.get().is_none());
        pocket.put([7_u64; 9], |value| value);
        assert_eq!(format!("{:?}", pocket.get()), format!("{:?}", Some([7; 9])));
        pocket.put((1_u8, 2.5), |value| value);
        assert_eq!(format!("{:?}", pocket.get()), "Some((1, 2.5))");
        pocket.put(u128::MAX, |value| value);
        assert_eq!(format!("{:?}", pocket.get()), format!("{:?}", Some(u128::MAX)));
    }
}
