//! Slices, `Vec`, `VecDeque` and maps.

use super::{AddScaled, Differentiable};
use crate::__private::check::Float;
use crate::__private::{Mismatch, Space, first_mismatch};
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::fmt::Debug;
#[cfg(feature = "std")]
use std::{collections::HashMap, hash::Hash};

macro_rules! sequences {
    ($($ty:ty => $tangent:ident),*) => {$(
        impl<T: Differentiable> Differentiable for $ty {
            type Tangent = $tangent<T::Tangent>;
            const AD_HOLDS_LOAN: bool = T::AD_HOLDS_LOAN;

            fn ad_floats(&self, out: &mut Vec<Float>) {
                self.iter().for_each(|value| value.ad_floats(out));
            }

            fn ad_fit(&self, tangent: &mut Self::Tangent) {
                tangent.resize_with(self.len(), Space::ad_zero);
                if !T::Tangent::AD_FIXED_SHAPE {
                    self.iter().zip(tangent).for_each(|(value, tangent)| value.ad_fit(tangent));
                }
            }

            fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
                first_mismatch(self.iter(), tangent.iter())
            }

            #[inline]
            fn ad_extent(&self) -> usize {
                self.len()
            }
        }

        impl<T: AddScaled> AddScaled for $ty {
            fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
                assert_eq!(self.len(), tangent.len(), "a value and its tangent differ in length");
                self.iter_mut().zip(tangent).for_each(|(value, tangent)| value.add_scaled(tangent, factor));
            }
        }
    )*};
}

sequences!([T] => Vec, Vec<T> => Vec, VecDeque<T> => VecDeque);

impl<T: Differentiable> Differentiable for alloc::vec::IntoIter<T> {
    type Tangent = Vec<T::Tangent>;
    const AD_HOLDS_LOAN: bool = T::AD_HOLDS_LOAN;

    fn ad_floats(&self, out: &mut Vec<Float>) {
        self.as_slice().ad_floats(out);
    }

    fn ad_fit(&self, tangent: &mut Self::Tangent) {
        self.as_slice().ad_fit(tangent);
    }

    fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
        self.as_slice().ad_mismatch(tangent)
    }
}

macro_rules! sequence_spaces {
    ($($ty:ident $elements:ident),*) => {$(
        impl<S: Space> Space for $ty<S> {
            crate::__unboxed!();
            type Live = S::Live;

            #[inline]
            fn ad_zero() -> Self {
                Self::new()
            }

            #[inline]
            fn ad_absorb(&mut self, mut other: Self) {
                if self.len() < other.len() {
                    core::mem::swap(self, &mut other);
                }
                self.iter_mut().zip(other).for_each(|(sum, other)| sum.ad_absorb(other));
            }

            fn ad_is_zero(&self) -> bool {
                self.iter().all(S::ad_is_zero)
            }

            fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
                S::ad_visit_elements(self.$elements(), visit);
            }
        }
    )*};
}

sequence_spaces!(Vec as_mut_slice, VecDeque make_contiguous);

macro_rules! maps {
    ($($map:ident<$($hasher:ident)?> where K: $first:ident $(+ $bound:ident)*;)*) => {$(
        impl<K, V $(, $hasher)?> Differentiable for $map<K, V $(, $hasher)?>
        where
            K: $first $(+ $bound)* + Clone + Debug + 'static,
            V: Differentiable,
        {
            type Tangent = $map<K, V::Tangent>;
            const AD_HOLDS_LOAN: bool = V::AD_HOLDS_LOAN;

            fn ad_floats(&self, out: &mut Vec<Float>) {
                let mut entries: Vec<_> = self.iter().collect();
                entries.sort_by_cached_key(|(key, _)| format!("{key:?}"));
                entries.into_iter().for_each(|(_, value)| value.ad_floats(out));
            }

            fn ad_fit(&self, tangent: &mut Self::Tangent) {
                let mut known = core::mem::take(tangent);
                for (key, value) in self {
                    let mut inner = known.remove(key).unwrap_or_else(Space::ad_zero);
                    value.ad_fit(&mut inner);
                    tangent.insert(key.clone(), inner);
                }
            }

            fn ad_mismatch(&self, tangent: &Self::Tangent) -> Option<Mismatch> {
                self.iter().find_map(|(key, value)| value.ad_mismatch(tangent.get(key)?))
            }
        }

        impl<K, V $(, $hasher)?> AddScaled for $map<K, V $(, $hasher)?>
        where
            K: $first $(+ $bound)* + Clone + Debug + 'static,
            V: AddScaled,
        {
            fn add_scaled(&mut self, tangent: &Self::Tangent, factor: f64) {
                for (key, value) in self {
                    if let Some(tangent) = tangent.get(key) {
                        value.add_scaled(tangent, factor);
                    }
                }
            }
        }

        impl<K: $first $(+ $bound)* + Clone + Debug + 'static, S: Space> Space for $map<K, S> {
            crate::__unboxed!();
            type Live = S::Live;

            fn ad_zero() -> Self {
                Self::new()
            }

            fn ad_absorb(&mut self, other: Self) {
                for (key, other) in other {
                    self.entry(key).or_insert_with(S::ad_zero).ad_absorb(other);
                }
            }

            fn ad_is_zero(&self) -> bool {
                self.values().all(S::ad_is_zero)
            }

            fn ad_visit_runs(&mut self, visit: &mut dyn FnMut(&mut [f64])) {
                // Two hash maps with the same keys iterate differently, so order by the keys' text.
                let mut entries: Vec<_> = self.iter_mut().collect();
                entries.sort_by_cached_key(|(key, _)| format!("{key:?}"));
                entries.into_iter().for_each(|(_, inner)| inner.ad_visit_runs(visit));
            }
        }
    )*};
}

#[cfg(feature = "std")]
maps!(HashMap<H> where K: Eq + Hash;);
maps!(BTreeMap<> where K: Ord;);
