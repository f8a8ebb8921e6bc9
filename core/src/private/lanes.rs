//! Reversing several iterations of an element-wise loop at once, and sliding windows.

#[cfg(all(target_arch = "x86_64", target_feature = "avx", not(miri)))]
mod shifts;

use super::{Contiguous, Flag, Index, Inert, Integer, Kind, NoTangent, Region, Scalar, Space, on};
use core::cell::Cell;

pub const LANES: usize = 4;

/// What each block of a loop's iterations passes over. Sliced before the loop, it needs no bounds checks in it.
pub type Blocks<'a, T> = &'a [[T; LANES]];

#[inline(always)]
pub fn blocks<T>(values: &[T], start: usize, count: usize) -> Blocks<'_, T> {
    &values[start..].as_chunks().0[..count]
}

/// The values of one block, or else of each of its lanes.
#[inline(always)]
pub fn block<T: Copy>(blocks: Option<Blocks<'_, T>>, block: usize, otherwise: impl Fn(usize) -> T) -> [T; LANES] {
    blocks.map_or_else(|| [otherwise(0), otherwise(1), otherwise(2), otherwise(3)], |blocks| blocks[block])
}

#[inline(always)]
pub fn empty_lanes<R: Region + ?Sized>(_: Kind<R>) -> [R::Owned; LANES] {
    [R::blank_sum(), R::blank_sum(), R::blank_sum(), R::blank_sum()]
}

/// Adds up the parts of a sum.
#[inline(always)]
pub fn gather<E: super::Transfer<R>, R: ?Sized>(mut parts: [E; LANES], sum: &mut R) {
    parts.iter_mut().for_each(|part| part.drain(sum));
}

/// The adjoints of `WIDTH` neighbouring elements in each iteration of a block.
pub struct Strip<E, const WIDTH: usize> {
    pub adjoints: [[E; LANES]; WIDTH],
    /// Those of the last block, some of which fall in this one's elements.
    carried: [[E; LANES]; WIDTH],
}

#[inline(always)]
pub fn strip<R: Region + ?Sized, const WIDTH: usize>(kind: Kind<R>) -> Strip<R::Owned, WIDTH> {
    let empty = || core::array::from_fn(|_| empty_lanes(kind));
    Strip { adjoints: empty(), carried: empty() }
}

#[inline(always)]
fn update<T: Space>(cell: &Cell<T>, change: impl FnOnce(&mut T::Core)) {
    let mut element = cell.replace(T::ad_zero());
    change(element.ad_core_mut());
    cell.set(element);
}

/// The layout of a shadow that is a slice in memory.
#[derive(Clone, Copy)]
pub struct Direct;

impl Direct {
    /// Whether blocks can pass over the first `len` elements.
    #[inline(always)]
    pub fn suits<C: Contiguous + ?Sized>(self, shadow: &mut C, len: usize) -> bool {
        C::Element::AD_FIXED_SHAPE && shadow.up_to(len).len() >= len
    }

    /// The elements, in a form that several strips can share.
    #[inline(always)]
    pub fn cells<C: Contiguous + ?Sized>(self, shadow: &mut C) -> &[Cell<C::Element>] {
        Cell::from_mut(shadow.up_to(0)).as_slice_of_cells()
    }

    #[inline(always)]
    pub fn blocks<T>(self, cells: &[T], start: usize, count: usize) -> Blocks<'_, T> {
        blocks(cells, start, count)
    }

    #[inline(always)]
    pub fn load<T: Space>(self, blocks: Blocks<'_, Cell<T>>, block: usize, strip: &mut Strip<T::Core, 1>) {
        for (cell, copy) in blocks[block].iter().zip(&mut strip.adjoints[0]) {
            update(cell, |element| copy.clone_from(element));
        }
    }

    #[inline(always)]
    pub fn store<T: Space>(self, blocks: Blocks<'_, Cell<T>>, block: usize, strip: &mut Strip<T::Core, 1>) {
        for (cell, copy) in blocks[block].iter().zip(&strip.adjoints[0]) {
            update(cell, |element| element.clone_from(copy));
        }
    }

    /// Adds to the elements that no later block reaches. Each is written once, so a stencil is a gather.
    /// If the blocks fall, they start `WIDTH - 1` elements in.
    #[inline(always)]
    pub fn add<T: Space, const WIDTH: usize>(
        self,
        blocks: Blocks<'_, Cell<T>>,
        block: usize,
        strip: &mut Strip<T::Core, WIDTH>,
        is_rising: impl Flag,
    ) {
        let own =
            core::mem::replace(&mut strip.adjoints, core::array::from_fn(|_| empty_lanes(super::kind::<T::Core>())));
        #[cfg(all(target_arch = "x86_64", target_feature = "avx", not(miri)))]
        let mut own = own;
        #[cfg(all(target_arch = "x86_64", target_feature = "avx", not(miri)))]
        if let Some(sums) = shifts::sums(&mut own, &strip.carried, on(is_rising)) {
            for (cell, sum) in blocks[block].iter().zip(&sums) {
                update(cell, |element| element.ad_absorb(sum.clone()));
            }
            strip.carried = own;
            return;
        }
        let (shift, low, high) =
            if on(is_rising) { (LANES, &strip.carried, &own) } else { (WIDTH - 1, &own, &strip.carried) };
        for (position, cell) in blocks[block].iter().enumerate() {
            let mut sum = T::Core::ad_empty_sum();
            for offset in 0..WIDTH {
                let lane = position + shift - offset;
                sum.ad_absorb(if lane < LANES { &low[offset][lane] } else { &high[offset][lane - LANES] }.clone());
            }
            update(cell, |element| element.ad_absorb(sum));
        }
        strip.carried = own;
    }

    /// Adds what the last block left over to the elements from `start`.
    #[inline(always)]
    pub fn finish<T: Space, const WIDTH: usize>(
        self,
        cells: &[Cell<T>],
        start: usize,
        strip: Strip<T::Core, WIDTH>,
        is_rising: impl Flag,
    ) {
        let (cells, skipped) = (&cells[start..][..WIDTH - 1], if on(is_rising) { LANES } else { 0 });
        for offset in 0..WIDTH {
            for lane in 0..LANES {
                if let Some(cell) = cells.get((lane + offset).wrapping_sub(skipped)) {
                    update(cell, |element| element.ad_absorb(strip.carried[offset][lane].clone()));
                }
            }
        }
    }

    /// What must be stored of the key of an element whose position is known.
    #[inline(always)]
    pub fn rest<K>(self, _: &K) -> Self {
        self
    }

    #[inline(always)]
    pub fn key(self, position: usize) -> Index {
        Index(position)
    }
}

/// The layout of any other shadow. With `DROPS`, it belongs to a constant.
#[derive(Clone, Copy)]
pub struct Indirect<const DROPS: bool>;

impl<const DROPS: bool> Indirect<DROPS> {
    #[inline(always)]
    pub fn suits<C: ?Sized>(self, _: &mut C, _: usize) -> bool {
        DROPS
    }

    #[inline(always)]
    pub fn cells<C: ?Sized>(self, _: &mut C) {}

    #[inline(always)]
    pub fn blocks(self, (): (), _: usize, _: usize) {}

    #[inline(always)]
    pub fn load<S>(self, (): (), _: usize, _: S) {}

    #[inline(always)]
    pub fn store<S>(self, (): (), _: usize, _: S) {}

    #[inline(always)]
    pub fn add<S>(self, (): (), _: usize, _: S, _: impl Flag) {}

    #[inline(always)]
    pub fn finish<S>(self, (): (), _: usize, _: S, _: impl Flag) {}

    #[inline(always)]
    pub fn rest<K: Clone>(self, key: &K) -> WholeKey<K> {
        WholeKey(key.clone())
    }
}

/// A key that its position does not tell.
pub struct WholeKey<K>(K);

impl<K> WholeKey<K> {
    #[inline(always)]
    pub fn key<I>(self, _: I) -> K {
        self.0
    }
}

/// The traits that tell how a shadow or a value is laid out, ranked by autoref.
pub mod layouts {
    use super::{Contiguous, Direct, Indirect, Inert, Kind, NoTangent, Scalar};
    use alloc::boxed::Box;
    use alloc::vec::Vec;

    pub trait IfContiguous {
        #[inline(always)]
        fn ad_layout(&self) -> Direct {
            Direct
        }
    }

    impl<C: Contiguous + ?Sized> IfContiguous for &&Kind<C> {}

    pub trait IfConstant {
        #[inline(always)]
        fn ad_layout(&self) -> Indirect<true> {
            Indirect
        }
    }

    impl IfConstant for &Kind<Inert> {}
    impl IfConstant for &Kind<NoTangent> {}

    pub trait Otherwise {
        #[inline(always)]
        fn ad_layout(&self) -> Indirect<false> {
            Indirect
        }
    }

    impl<C: ?Sized> Otherwise for Kind<C> {}

    pub struct Values<'a, C: ?Sized>(pub &'a C);

    pub trait IfFloats<'a, S> {
        fn ad_floats_in_line(&self) -> Option<&'a [S]>;
    }

    macro_rules! floats {
        ($([$($generics:tt)*] $ty:ty),*) => {$(
            impl<'a, S: Scalar, $($generics)*> IfFloats<'a, S> for &Values<'a, $ty> {
                #[inline(always)]
                fn ad_floats_in_line(&self) -> Option<&'a [S]> {
                    Some(&self.0[..])
                }
            }
        )*};
    }

    floats!([] [S], [] Vec<S>, [] Box<[S]>, [const N: usize] [S; N], [] &[S], [] &Vec<S>);

    pub trait IfOther {
        #[inline(always)]
        fn ad_floats_in_line<'a, S>(&self) -> Option<&'a [S]> {
            None
        }
    }

    impl<C: ?Sized> IfOther for Values<'_, C> {}
}

/// Keeps LLVM from unrolling the loop that calls it. Short loops would pay for that on every entry.
#[inline(always)]
#[allow(unsafe_code)]
pub fn rolled() {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: there are no instructions.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Panics unless `len` elements from `start` lie before `end`.
#[inline(always)]
pub fn within(start: usize, len: usize, end: usize) {
    assert!(start < end && len <= end - start, "a block lies within its sequence");
}

/// A position in a sequence, whatever the type of its index.
#[inline(always)]
pub fn position<I: Integer + Default>(index: I) -> usize {
    I::default().ad_steps_to(index)
}

/// The adjoints of the neighbouring elements that a loop is passing over.
pub struct Window<S, const WIDTH: usize> {
    pub adjoints: [S; WIDTH],
    /// The position of the first, once an iteration has run.
    start: Option<usize>,
}

#[inline(always)]
pub fn window<S: Scalar, const WIDTH: usize>(_: Kind<S>) -> Window<S, WIDTH> {
    Window { adjoints: [S::ad_empty_sum(); WIDTH], start: None }
}

impl<S: Scalar, const WIDTH: usize> Window<S, WIDTH> {
    /// Adds the first adjoint, which no later iteration touches, to the element at `position`.
    #[inline(always)]
    pub fn advance<C: Contiguous<Element = S> + ?Sized>(&mut self, shadow: &mut C, position: usize) {
        let adjoints = self.adjoints;
        shadow.up_to(position + 1)[position] += adjoints[0];
        self.adjoints = core::array::from_fn(|i| adjoints.get(i + 1).copied().unwrap_or(S::ad_empty_sum()));
        self.start = Some(position + 1);
    }

    #[inline(always)]
    pub fn finish<C: Contiguous<Element = S> + ?Sized>(self, shadow: &mut C) {
        if let Some(start) = self.start {
            let rest = &mut shadow.up_to(start + WIDTH - 1)[start..start + WIDTH - 1];
            rest.iter_mut().zip(self.adjoints).for_each(|(element, adjoint)| *element += adjoint);
        }
    }
}
