//! The shadow of a map.
//!
//! A map moves its values about, so their shadows are in a buffer of slots, which a directory of cloned keys leads to.
//! A key keeps its slot even while it is absent, so the clones of a map can share one directory.
//!
//! What the keys borrow lasts as long as any clone of the map is used, but may be gone when the sweep ends. So a key
//! whose destructor could read it is never dropped.

use crate::__peeled;
use crate::rules::cells::lengthen;
use crate::rules::define::prelude::*;
use crate::rules::vecs::append_constants;
use crate::runtime::call::{Collection, Locate};
use crate::runtime::shadow::{Visit, owner_of};
use alloc::collections::BTreeMap;
use core::any::type_name;
use core::borrow::Borrow;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::mem::offset_of;
#[cfg(feature = "std")]
use std::collections::HashMap;

/// The directory, without the type of its keys, which a shadow cannot name if they borrow.
type Erased = Ptr<()>;

#[derive(Clone, Copy)]
pub struct Table<S> {
    pub slots: Buf<S>,
    /// Null while the slots are in the order of the map's own iterator. The tape keeps it until the sweep ends.
    pub directory: Erased,
}

impl<S: Shadow> Shadow for Table<S> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Table { slots: Buf::ZERO, directory: Ptr::NULL };
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.slots.visit(&mut other.slots, visitor);
        visitor.link(&mut self.directory, &mut other.directory);
    }
}

impl<S: Shadow> Collection for Table<S> {}

__peeled!([S] Table<S>);

/// A key in a directory. It is empty only while it is dropped.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Cloned<K>(Option<K>);

impl<K: Clone> Cloned<K> {
    fn of(key: &K) -> Self {
        Cloned(Some(key.clone()))
    }
}

impl<K> Borrow<K> for Cloned<K> {
    fn borrow(&self) -> &K {
        self.0.as_ref().expect("a key is there until it is dropped")
    }
}

impl<K: Hash> Hash for Cloned<K> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Borrow::<K>::borrow(self).hash(hasher);
    }
}

impl<K> Drop for Cloned<K> {
    fn drop(&mut self) {
        if core::mem::needs_drop::<K>() && may_read_a_borrow(type_name::<K>()) {
            core::mem::forget(self.0.take());
        }
    }
}

/// Whether the destructor of the type with this name may follow a reference. None of std's keys does so by itself.
fn may_read_a_borrow(name: &str) -> bool {
    let shows_lifetimes = type_name::<core::fmt::Arguments<'static>>().contains('\'');
    let is_foreign =
        |path: &str| path.split_once("::").is_some_and(|(root, _)| !["core", "alloc", "std"].contains(&root));
    let mut paths = name.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    name.contains("dyn ") || paths.any(is_foreign) && (!shows_lifetimes || name.contains(['\'', '&']))
}

/// How a kind of map looks a `K` up.
pub trait Lookup<K>: Copy + 'static {
    type Directory: FromIterator<(Cloned<K>, usize)>;

    /// The slot of `key`, which is given the next one if it is new.
    fn slot(directory: &mut Self::Directory, key: &K) -> usize;
}

macro_rules! kinds {
    ($($Kind:ident $Map:ident [$($H:ident)?] [$($bounds:tt)*];)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $Kind;

        impl<K: Clone + $($bounds)*> Lookup<K> for $Kind {
            type Directory = $Map<Cloned<K>, usize>;

            fn slot(directory: &mut Self::Directory, key: &K) -> usize {
                let next = directory.len();
                directory.get(key).copied().unwrap_or_else(|| *directory.entry(Cloned::of(key)).or_insert(next))
            }
        }

        impl<K, V: Shadowed $(, $H)?> Shadowed for $Map<K, V $(, $H)?> {
            type Shadow<M: Mode> = Table<Of<V, M>>;
            owner_of!(V, |this| this.values());
        }

        impl<K, V, S: ZeroOf<V> $(, $H)?> ZeroOf<$Map<K, V $(, $H)?>> for Table<S> {
            fn zero_of<M: Mode>(tape: &mut Tape<M>, map: &$Map<K, V $(, $H)?>) -> Self {
                let mut slots = Buf::ZERO;
                append_constants(tape, Ptr::to(&mut slots), map.values());
                Table { slots, directory: Ptr::NULL }
            }
        }
    )*};
}

kinds! {
    Ordered BTreeMap [] [Ord];
}

#[cfg(feature = "std")]
kinds! {
    Hashed HashMap [H] [Hash + Eq];
}

/// Finds the shadows of a map's values by their keys.
#[derive(Clone, Copy)]
pub struct Keyed<S, Kind> {
    slots: Ptr<[S]>,
    directory: Erased,
    kind: PhantomData<Kind>,
}

impl<S: Shadow, Kind> Keyed<S, Kind> {
    /// The finder for a table as it is, whether it has a directory or not.
    pub fn of(table: Ptr<Table<S>>) -> Self {
        let Table { slots, directory } = table.get().unwrap_or(Shadow::ZERO);
        Keyed { slots: slots.items(), directory, kind: PhantomData }
    }

    /// The finder for the map that has these `keys`. It must be made before the map is changed.
    pub fn open<'a, M, K: Clone + 'a>(
        tape: &mut Tape<M>,
        table: Ptr<Table<S>>,
        keys: impl Iterator<Item = &'a K>,
    ) -> Self
    where
        Kind: Lookup<K>,
    {
        if S::Live::SET && table.get().is_some_and(|table| table.directory.is_null()) {
            let kept = tape.keep(keys.map(Cloned::of).zip(0..).collect::<Kind::Directory>());
            let directory = tape.find(kept).field(0);
            table.update(|table| table.directory = directory);
        }
        Self::of(table)
    }

    /// The slot of `key`, if there is a directory.
    pub fn slot<K>(&self, key: &K) -> Option<usize>
    where
        Kind: Lookup<K>,
    {
        self.directory.field::<Kind::Directory>(0).update(|directory| Kind::slot(directory, key))
    }

    /// The place for a key that the map has.
    pub fn find<K>(&self, key: &K) -> Ptr<S>
    where
        Kind: Lookup<K>,
    {
        self.slot(key).map_or(Ptr::NULL, |slot| self.slots.at(slot))
    }

    /// The place for a key that may be new. It records steps.
    pub fn place<M: Mode, K>(self, tape: &mut Tape<M>, table: Ptr<Table<S>>, key: &K) -> Ptr<S>
    where
        Kind: Lookup<K>,
    {
        let (Some(slot), slots) = (self.slot(key), table.field(offset_of!(Table<S>, slots))) else { return Ptr::NULL };
        if slot >= self.slots.len() {
            lengthen::<M, S>(tape, slots, self.slots.len(), slot + 1);
        }
        Follow::follow(slots).at(slot)
    }
}

impl<S: Shadow, Kind: Copy + 'static> Shadow for Keyed<S, Kind> {
    type Live = S::Live;
    type Holds = S::Holds;
    const ZERO: Self = Keyed { slots: Ptr::EMPTY, directory: Ptr::NULL, kind: PhantomData };

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.link(self, other);
    }
}

impl<K, R, S: Shadow, Kind: Lookup<K>> Locate<(&K, R)> for Keyed<S, Kind> {
    type Item = (Inert, Ptr<S>);
    type Direct = Yes;

    fn locate(self, (key, _): &(&K, R)) -> Self::Item {
        (Inert, self.find(*key))
    }
}
