//! Room for one parcel whose type its holder does not know.

use super::mailbox::Parcel;
use alloc::boxed::Box;
use core::any::{Any, TypeId};
use core::mem::MaybeUninit;

type Room = MaybeUninit<[u64; 24]>;
type Word = MaybeUninit<*const ()>;

/// Only a large parcel is boxed.
#[repr(C)] // Beside a field that starts as zero, the room would be zeroed too.
pub struct Pocket {
    room: Room,
    label: TypeId,
    /// The instance of [`Self::view`] for that type.
    view: fn(&Self) -> Option<&dyn Parcel>,
    spilled: Option<Box<dyn Any>>,
}

const fn fits<T>() -> bool {
    size_of::<T>() <= size_of::<Room>() && align_of::<T>() <= align_of::<Room>()
}

/// Copies a value that was written a moment ago. LLVM would use wide loads, and one that spans two stores has to wait
/// until both have reached the cache.
#[inline]
pub fn by_words<T: Copy>(value: &T) -> T {
    if !fits::<T>() || align_of::<T>() < size_of::<Word>() {
        return *value;
    }
    let mut copy = MaybeUninit::<T>::uninit();
    let (from, to) = (core::ptr::from_ref(value).cast::<Word>(), copy.as_mut_ptr().cast::<Word>());
    // SAFETY: a `T` is aligned to words, so it is a whole number of them, and all are copied.
    unsafe {
        for index in 0..size_of::<T>() / size_of::<Word>() {
            to.add(index).write(from.add(index).read_volatile());
        }
        copy.assume_init()
    }
}

impl Pocket {
    #[inline]
    pub fn empty() -> Self {
        Pocket { room: MaybeUninit::uninit(), spilled: None, label: TypeId::of::<()>(), view: |_| None }
    }

    #[inline]
    pub fn put<T: Parcel + Copy>(&mut self, parcel: T) {
        if fits::<T>() {
            // SAFETY: the room has the size and the alignment.
            unsafe { self.room.as_mut_ptr().cast::<T>().write(parcel) }
        } else if let Some(spilled) = self.spilled.as_mut().and_then(|boxed| boxed.downcast_mut()) {
            *spilled = parcel;
        } else {
            self.spilled = Some(Box::new(parcel));
        }
        (self.label, self.view) = (TypeId::of::<T>(), Self::view::<T>);
    }

    /// The contents, if they are a `T`.
    #[inline]
    pub fn get<T: Parcel>(&self) -> Option<&T> {
        if self.label != TypeId::of::<T>() {
            return None;
        }
        if !fits::<T>() {
            return self.spilled.as_ref()?.downcast_ref();
        }
        // SAFETY: `put` wrote a `T` here when it wrote the label.
        Some(unsafe { &*self.room.as_ptr().cast::<T>() })
    }

    /// The contents, of whatever type.
    #[inline]
    pub fn open(&self) -> Option<&dyn Parcel> {
        (self.view)(self)
    }

    fn view<T: Parcel>(&self) -> Option<&dyn Parcel> {
        Some(self.get::<T>()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use core::fmt::Debug;

    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Wrapped<T>(T);

    impl<T: 'static> Parcel for Wrapped<T> {
        fn is_live(&self) -> bool {
            true
        }

        fn unpack(&self, _: &mut dyn Any, _: &mut dyn Any) {}
    }

    fn comes_back<T: Copy + Debug + PartialEq + 'static>(pocket: &mut Pocket, value: T) {
        pocket.put(Wrapped(value));
        assert_eq!(pocket.get().map(by_words), Some(Wrapped(value)));
        assert_eq!((pocket.open().unwrap() as &dyn Any).downcast_ref(), Some(&Wrapped(value)));
    }

    #[test]
    fn the_latest_value_comes_back_whatever_its_layout() {
        let pocket = &mut Pocket::empty();
        assert!(pocket.open().is_none());
        comes_back(pocket, [7_u64; 25]);
        comes_back(pocket, [8_u64; 25]);
        comes_back(pocket, (1_u8, 2.5));
        assert!(pocket.get::<Wrapped<[u64; 25]>>().is_none());
        comes_back(pocket, u128::MAX);
        comes_back(pocket, [1_u8; 3]);
    }
}
