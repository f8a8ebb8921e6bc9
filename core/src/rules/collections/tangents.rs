//! The tangents of deques and maps.

use super::ring::{Deque, Ring};
use super::table::{Keyed, Ordered, Table};
use crate::rules::define::prelude::*;
use crate::tangent::walk::{Fit, Side, Walker};
use crate::tangent::{AddScaled, Differentiable};
use alloc::collections::{BTreeMap, VecDeque};
use core::fmt::Debug;
#[cfg(feature = "std")]
use {super::table::Hashed, core::hash::Hash, std::collections::HashMap};

impl<T: Differentiable> Differentiable for VecDeque<T> {
    type Tangent = VecDeque<T::Tangent>;

    fn zero_tangent(&self) -> Self::Tangent {
        self.iter().map(T::zero_tangent).collect()
    }

    fn ad_walk<W: Walker>(
        mut value: Side<Self>,
        mut tangent: Side<Self::Tangent>,
        ring: At<Self, W::Mode>,
        walker: &mut W,
    ) {
        let Some(values) = value.get() else { return };
        let len = values.len();
        match (tangent.get().map(VecDeque::len).filter(|&other| other != len), &mut tangent) {
            (Some(_), Side::Write(tangent)) if W::FIT == Fit::Exactly => **tangent = values.zero_tangent(),
            (Some(other), _) => walker.differ(len, other),
            (None, _) => {}
        }
        if let Some(room) = Deque(ring).items().is_null().then(|| walker.room(len)).flatten() {
            ring.set(Ring { buffer: Buf::borrowed(room), head: 0 });
        }
        for index in 0..len {
            let value = value.lend().map(|all| all.get(index), |all| all.get_mut(index));
            let tangent = tangent.lend().map(|all| all.get(index), |all| all.get_mut(index));
            T::ad_walk(value, tangent, Deque(ring).items().at(index), walker);
        }
    }
}

impl<T: AddScaled> AddScaled for VecDeque<T> {}

macro_rules! maps {
    ($($Map:ident [$($H:ident)?] $Kind:ident [$($Key:tt)*] |$entries:ident| $sort:expr;)*) => {$(
        impl<K: Clone + Debug + 'static + $($Key)*, V: Differentiable $(, $H)?> Differentiable for $Map<K, V $(, $H)?> {
            type Tangent = $Map<K, V::Tangent>;

            fn zero_tangent(&self) -> Self::Tangent {
                self.iter().map(|(key, value)| (key.clone(), value.zero_tangent())).collect()
            }

            // A key that the tangent lacks has a zero there.
            fn ad_walk<W: Walker>(
                value: Side<Self>,
                mut tangent: Side<Self::Tangent>,
                table: At<Self, W::Mode>,
                walker: &mut W,
            ) {
                if let (Some(map), Side::Write(tangent), false) = (value.get(), &mut tangent, W::FIT == Fit::Never) {
                    let mut known = core::mem::take(*tangent);
                    let mut fitted = |key, value: &V| known.remove(key).unwrap_or_else(|| value.zero_tangent());
                    tangent.extend(map.iter().map(|(key, value)| (key.clone(), fitted(key, value))));
                    tangent.extend(known.into_iter().filter(|_| W::FIT == Fit::Grow));
                }
                #[allow(unused_mut)] // An ordered map needs no sort.
                let mut $entries: Vec<_> = match value {
                    Side::Absent => return,
                    Side::Read(map) => map.iter().map(|(key, value)| (key, Side::Read(value))).enumerate().collect(),
                    Side::Write(map) => {
                        map.iter_mut().map(|(key, value)| (key, Side::Write(value))).enumerate().collect()
                    }
                };
                let slots = || table.get().map_or(Ptr::EMPTY, |table| table.slots.items());
                if let Some(room) = slots().is_null().then(|| walker.room($entries.len())).flatten() {
                    table.set(Table { slots: Buf::borrowed(room), directory: Ptr::NULL });
                }
                $sort;
                for (position, (key, value)) in $entries {
                    let slot = Keyed::<_, $Kind>::of(table).slot(key).unwrap_or(position);
                    let tangent = tangent.lend().map(|all| all.get(key), |all| all.get_mut(key));
                    V::ad_walk(value, tangent, slots().at(slot), walker);
                }
            }
        }

        impl<K: Clone + Debug + 'static + $($Key)*, V: AddScaled $(, $H)?> AddScaled for $Map<K, V $(, $H)?> {}
    )*};
}

maps! {
    BTreeMap [] Ordered [Ord] |entries| {};
}

// A value and its tangent must list their floats in one order, and a hash map has none of its own.
#[cfg(feature = "std")]
maps! {
    HashMap [H] Hashed [Hash + Eq] |entries| entries.sort_by_cached_key(|(_, (key, _))| format!("{key:?}"));
}
