//! Stand-ins for the elements of a slice, whose sorting shows where each element goes.

use core::mem::MaybeUninit;

/// An index that looks like a `T` to std's sorts. They choose their algorithm by an element's size, by whether it is
/// `Copy` and by whether it has cells, so they take the same steps for both.
///
/// Its first four bytes always hold the index, and a `MaybeUninit` keeps every byte when it is moved.
#[repr(transparent)]
pub struct Proxy<T>(MaybeUninit<Bytes<T>>);

/// A move may lose the padding of a `T`, but no byte that some field of a union covers.
#[repr(C)]
union Bytes<T> {
    index: [u8; 4],
    layout: core::mem::ManuallyDrop<T>,
}

impl<T: Copy> Clone for Proxy<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy> Copy for Proxy<T> {}

impl<T: Copy> Clone for Bytes<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy> Copy for Bytes<T> {}

impl<T> Proxy<T> {
    pub fn new(index: usize) -> Self {
        let index = u32::try_from(index).expect("cotangent cannot sort more than 2³² elements");
        Proxy(MaybeUninit::new(Bytes { index: index.to_ne_bytes() }))
    }

    pub fn index(&self) -> usize {
        // SAFETY: `new` wrote this field, and nothing writes another.
        u32::from_ne_bytes(unsafe { self.0.assume_init_ref().index }) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_same_ties<T: Clone + PartialEq>(make: impl Fn(usize) -> T, key: impl Fn(&T) -> u8) {
        let values: Vec<T> = (0..500).map(make).collect();
        let mut proxies: Vec<Proxy<T>> = (0..500).map(Proxy::new).collect();
        let mut sorted = values.clone();
        sorted.sort_unstable_by_key(&key);
        proxies.sort_unstable_by_key(|proxy| key(&values[proxy.index()]));
        assert!(proxies.iter().map(|proxy| &values[proxy.index()]).eq(&sorted));
    }

    #[test]
    fn proxies_break_ties_as_their_elements_do() {
        let key = |n: usize| (n * n % 31) as u8;
        assert_same_ties(|n| (key(n), n as u16), |value| value.0);
        assert_same_ties(|n| (key(n), n as f64), |value| value.0);
        assert_same_ties(|n| (key(n), vec![n]), |value| value.0);
        assert_same_ties(|n| (key(n), [n; 20]), |value| value.0);
    }
}
