//! Tangent spaces, and the regions of them that generated code points at.
//!
//! A shadow may leave zeros out: a `Vec` may be shorter than its value, and an `Option` may be
//! `None` while its value is `Some`. So every shadow starts as [`Space::ad_zero`] whatever its
//! value's shape, and a constant costs nothing where an active value could stand.

use super::{Differentiable, Flag, No};
use alloc::vec::Vec;
use core::fmt::Debug;

/// A type of tangents.
pub trait Space: Clone + Debug + PartialEq + 'static {
    /// This type without the `Box`es around it. Generated code only ever holds cores, which is
    /// why it need not know whether a `*` opens a reference or a `Box`.
    type Core: Space<Core = Self::Core>;
    /// Whether it can hold a float.
    type Live: Flag;
    /// Whether every value has the same shape.
    const AD_FIXED_SHAPE: bool = false;

    fn ad_core(&self) -> &Self::Core;
    fn ad_core_mut(&mut self) -> &mut Self::Core;
    fn ad_zero() -> Self;
    /// Zero with its sign bits set: LLVM folds `-0.0 + x` to `x`, but not `0.0 + x`.
    #[inline(always)]
    fn ad_empty_sum() -> Self {
        Self::ad_zero()
    }
    fn ad_absorb(&mut self, other: Self);
    fn ad_is_zero(&self) -> bool;
    /// Visits the floats that are present, in declaration order, and as many at once as lie side by side.
    fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64]));
    fn ad_visit_elements(elements: &mut [Self], visit: &mut dyn FnMut(&mut [f64])) {
        elements.iter_mut().for_each(|element| element.ad_visit_runs(visit));
    }
    /// The inner product, where `self` has every zero present. A zero in `other` hides an infinity.
    fn ad_inner(&self, other: &Self) -> f64 {
        let (mut own, mut padded, mut floats) = (self.clone(), self.clone(), Vec::new());
        padded.ad_visit(&mut |float| *float = 0.0);
        padded.ad_absorb(other.clone());
        own.ad_visit_runs(&mut |run| floats.extend_from_slice(run));
        let (mut floats, mut sum) = (floats.into_iter(), 0.0);
        padded.ad_visit(&mut |float| sum += super::math::times(*float, floats.next().unwrap_or(0.0)));
        sum
    }
    fn ad_visit(&mut self, visit: &mut dyn FnMut(&mut f64)) {
        self.ad_visit_runs(&mut |run| run.iter_mut().for_each(&mut *visit));
    }
}

/// The items of a [`Space`] that is its own core.
#[doc(hidden)]
#[macro_export]
macro_rules! __unboxed {
    () => {
        type Core = Self;

        #[inline(always)]
        fn ad_core(&self) -> &Self {
            self
        }

        #[inline(always)]
        fn ad_core_mut(&mut self) -> &mut Self {
            self
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __for_tuples {
    ($implement:ident) => {
        $implement! {
            (A 0)
            (A 0, B 1)
            (A 0, B 1, C 2)
            (A 0, B 1, C 2, D 3)
            (A 0, B 1, C 2, D 3, E 4)
            (A 0, B 1, C 2, D 3, E 4, F 5)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
        }
    };
}

/// The shadow that generated code keeps for a `T`.
pub type Shadow<T> = <<T as Differentiable>::Tangent as Space>::Core;

/// The shadow of a Const field or argument, and of a type without a derivative. It is not a
/// [`Space`]: whatever is written to it is dropped, and activity checks keep active values out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inert;

/// A place in a shadow: a [`Space`], a slice of one, or [`Inert`].
pub trait Region: 'static {
    /// What a variable of this shape is kept in.
    type Owned: Region<Owned = Self::Owned> + Clone;
    type Carries: Flag;
    /// Off only for [`Inert`].
    type Writable: Flag;

    fn blank() -> Self::Owned;
    fn blank_sum() -> Self::Owned {
        Self::blank()
    }
    /// Borrows `owned` as a region of `len` elements, if it is a slice.
    fn open(owned: &mut Self::Owned, len: usize) -> &mut Self;
    fn view(owned: &Self::Owned) -> &Self;
    /// A slice's first `len` elements, so that LLVM sees it to be as long as its value.
    #[inline(always)]
    fn trim(&mut self, _len: usize) -> &mut Self {
        self
    }
    fn copy(&self) -> Self::Owned;
    fn clear(&mut self);
    fn all_zero(&self) -> bool;
    /// See [`Space::ad_inner`].
    fn inner(&self, _other: &Self) -> f64 {
        0.0
    }
}

impl<S: Space> Region for S {
    type Owned = S;
    type Carries = S::Live;
    type Writable = super::Yes;

    #[inline(always)]
    fn blank() -> S {
        S::ad_zero()
    }

    #[inline(always)]
    fn blank_sum() -> S {
        S::ad_empty_sum()
    }

    #[inline(always)]
    fn open(owned: &mut S, _: usize) -> &mut S {
        owned
    }

    #[inline(always)]
    fn view(owned: &S) -> &S {
        owned
    }

    #[inline(always)]
    fn copy(&self) -> S {
        self.clone()
    }

    #[inline(always)]
    fn clear(&mut self) {
        *self = S::ad_zero();
    }

    #[inline(always)]
    fn all_zero(&self) -> bool {
        self.ad_is_zero()
    }

    #[inline(always)]
    fn inner(&self, other: &S) -> f64 {
        self.ad_inner(other)
    }
}

impl<S: Space> Region for [S] {
    type Owned = Vec<S>;
    type Carries = S::Live;
    type Writable = super::Yes;

    #[inline(always)]
    fn blank() -> Vec<S> {
        Vec::new()
    }

    #[inline(always)]
    fn open(owned: &mut Vec<S>, len: usize) -> &mut [S] {
        &mut padded(owned, len)[..len]
    }

    #[inline(always)]
    fn view(owned: &Vec<S>) -> &[S] {
        owned
    }

    #[inline(always)]
    fn trim(&mut self, len: usize) -> &mut [S] {
        &mut self[..len]
    }

    fn copy(&self) -> Vec<S> {
        self.to_vec()
    }

    #[inline]
    fn clear(&mut self) {
        self.fill_with(S::ad_zero);
    }

    fn all_zero(&self) -> bool {
        self.iter().all(S::ad_is_zero)
    }

    #[inline(always)]
    fn inner(&self, other: &[S]) -> f64 {
        self.iter().zip(other).map(|(own, other)| own.ad_inner(other)).sum()
    }
}

impl Region for Inert {
    type Owned = Inert;
    type Carries = No;
    type Writable = No;

    #[inline(always)]
    fn blank() -> Inert {
        Inert
    }

    #[inline(always)]
    fn open(owned: &mut Inert, _: usize) -> &mut Inert {
        owned
    }

    #[inline(always)]
    fn view(owned: &Inert) -> &Inert {
        owned
    }

    #[inline(always)]
    fn copy(&self) -> Inert {
        Inert
    }

    #[inline(always)]
    fn clear(&mut self) {}

    #[inline(always)]
    fn all_zero(&self) -> bool {
        true
    }
}

/// `shadow`, with the zeros that it left out restored up to at least `len`.
#[inline(always)]
pub fn padded<S: Space>(shadow: &mut Vec<S>, len: usize) -> &mut [S] {
    // By value, so that the vector's fields can stay in registers on the fast path.
    #[cold]
    #[inline(never)]
    fn grown<S: Space>(mut shadow: Vec<S>, len: usize) -> Vec<S> {
        shadow.resize_with(len, S::ad_zero);
        shadow
    }
    if shadow.len() < len {
        *shadow = grown(core::mem::take(shadow), len);
    }
    shadow
}

/// The lengths of a value and of a shadow that should have had its shape.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    pub value: usize,
    pub shadow: usize,
}

pub fn first_mismatch<'a, T: Differentiable + 'a>(
    values: impl ExactSizeIterator<Item = &'a T>,
    tangents: impl ExactSizeIterator<Item = &'a T::Tangent>,
) -> Option<Mismatch> {
    if values.len() != tangents.len() {
        Some(Mismatch { value: values.len(), shadow: tangents.len() })
    } else if T::Tangent::AD_FIXED_SHAPE {
        None
    } else {
        values.zip(tangents).find_map(|(value, tangent)| value.ad_mismatch(tangent))
    }
}

#[inline(always)]
pub fn is_zero<R: Region + ?Sized>(region: &R) -> bool {
    region.all_zero()
}

#[inline(always)]
pub fn clear<R: Region + ?Sized>(region: &mut R) {
    region.clear();
}

/// Moves a region's contents out, and leaves zero.
#[inline(always)]
pub fn take<R: Region<Owned = R>>(region: &mut R) -> R {
    core::mem::replace(region, R::blank_sum())
}
