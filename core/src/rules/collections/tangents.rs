//! The tangents of deques and maps.

use super::ring::{Deque, Ring};
use super::table::{Keyed, Ordered, Table};
use crate::rules::define::prelude::*;
use crate::tangent::walk::{Fit, Label, Side, Walker, labelled};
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
            labelled(Label::Index(index), value, tangent, Deque(ring).items().at(index), walker);
        }
    }
}

impl<T: AddScaled> AddScaled for VecDeque<T> {}

macro_rules! maps {
    ($($Map:ident [$($H:ident)?] $Kind:ident [$($Key:tt)*] $order:expr;)*) => {$(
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
                let Some(len) = value.get().map($Map::len) else { return };
                let slots = || table.get().map_or(Ptr::EMPTY, |table| table.slots.items());
                if let Some(room) = slots().is_null().then(|| walker.room(len)).flatten() {
                    table.set(Table { slots: Buf::borrowed(room), directory: Ptr::NULL });
                }
                let mut visit = |position, key: &K, value: Side<V>| {
                    let slot = Keyed::<_, $Kind>::of(table).slot(key).unwrap_or(position);
                    let tangent = tangent.lend().map(|all| all.get(key), |all| all.get_mut(key));
                    labelled(Label::Key(key), value, tangent, slots().at(slot), walker);
                };
                match value {
                    Side::Absent => {}
                    Side::Read(map) => $order(map.iter()).for_each(|(at, (key, value))| visit(at, key, Side::Read(value))),
                    Side::Write(map) => {
                        $order(map.iter_mut()).for_each(|(at, (key, value))| visit(at, key, Side::Write(value)));
                    }
                }
            }
        }

        impl<K: Clone + Debug + 'static + $($Key)*, V: AddScaled $(, $H)?> AddScaled for $Map<K, V $(, $H)?> {}
    )*};
}

maps! {
    BTreeMap [] Ordered [Ord] Iterator::enumerate;
}

#[cfg(feature = "std")]
maps! {
    HashMap [H] Hashed [Hash + Eq] sorted;
}

/// A value and its tangent must list their floats in one order, and the keys of a hash map need not have one. So they
/// go by their text, in which integers compare as numbers.
#[cfg(feature = "std")]
fn sorted<K: Debug, V>(entries: impl Iterator<Item = (K, V)>) -> impl Iterator<Item = (usize, (K, V))> {
    let mut entries: Vec<_> = entries.enumerate().collect();
    entries.sort_by_cached_key(|(_, (key, _))| {
        let text = format!("{key:?}");
        let words = text.split([' ', ',', '(', ')', '[', ']']).filter(|_| !text.starts_with('"'));
        (words.map(|word| word.parse::<i128>().map_err(|_| word.to_owned())).collect::<Vec<_>>(), text)
    });
    entries.into_iter()
}
