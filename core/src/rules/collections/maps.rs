//! The methods of maps. A key is a constant, so an active one is refused.

use super::table::{Keyed, Lookup, Ordered, Table};
use crate::rules::define::prelude::*;
use crate::rules::held::{apply, consult, join, lent, nothing, optional};
use crate::rules::iter::{Answering, Pair, answering, on_tape, pairs, start, with_tape};
use crate::runtime::call::{Construct, Finding, Gather, HoldAll, IntoIterate, Queue, Stream, Variant, tag};
use alloc::collections::{BTreeMap, btree_map};
use core::borrow::Borrow;
use core::iter::Map;
use core::ops::RangeBounds;
#[cfg(feature = "std")]
use {
    super::table::Hashed,
    core::hash::{BuildHasher, Hash},
    std::collections::{HashMap, hash_map},
};

#[cfg(feature = "std")]
observers! {
    [K, V, H] HashMap<K, V, H>: __std_len __std_is_empty __std_contains_key __std_keys __std_into_keys __std_new
        __std_with_capacity;
}

observers! {
    [K, V] BTreeMap<K, V>: __std_len __std_is_empty __std_contains_key __std_keys __std_into_keys __std_new;
}

type Lent<V, M> = Ptr<Table<Of<V, M>>>;

/// Keeps these impls of `IntoIterate` apart from that for iterators.
pub struct Maps;

impl crate::rules::iter::AnyLength for Maps {}

/// A type that holds no float.
#[diagnostic::on_unimplemented(message = "a key of a map cannot be active", note = "wrap the key in `constant(..)`")]
pub trait Constant {}

impl Constant for No {}

/// Moves the shadows of a map that is consumed into a buffer, in the order of its `keys`. Each goes to `offset`
/// in its cell.
fn line_up<'a, M: Mode, K: Clone + 'a, S: Shadow, Cell: Shadow, Kind: Lookup<K>>(
    tape: &mut Tape<M>,
    (mut table, _): (Table<S>, Kind),
    keys: impl ExactSizeIterator<Item = &'a K> + Clone,
    offset: usize,
) -> Held<Queue<Cell>> {
    let (finder, buffer) =
        (Keyed::<S, Kind>::open(tape, Ptr::to(&mut table), keys.clone()), Buf::zeros(tape, keys.len()));
    for (key, cell) in keys.zip(buffer.items().iter()) {
        Held::read(tape, finder.find(key)).write(tape, cell.field(offset));
    }
    release(tape, table);
    Held::bare(Queue::new(buffer))
}

/// Stores the shadow of an entry that is about to go into a map, whose table has a directory.
fn enter<M: Mode, K: Shadowed, V: Shadowed, Kind: Lookup<K>>(
    table: Lent<V, M>,
    (entry, held): Pair<(K, V), Of<(K, V), M>>,
) -> (K, V) {
    with_tape::<M, _>(|tape| {
        let place = Keyed::<_, Kind>::of(table).place(tape, table, &entry.0);
        HoldAll::split(held).1.write(tape, place);
    });
    entry
}

fn build<M: Mode, K: Clone + Shadowed, V: Shadowed, Kind: Lookup<K>, C: FromIterator<(K, V)>>(
    tape: &mut Tape<M>,
    pairs: impl Iterator<Item = Pair<(K, V), Of<(K, V), M>>>,
) -> Pair<C, Table<Of<V, M>>> {
    let mut shadow = Table::ZERO;
    let table = Ptr::to(&mut shadow);
    Keyed::<_, Kind>::open::<M, K>(tape, table, core::iter::empty());
    (on_tape(tape, || pairs.map(|pair| enter::<M, K, V, Kind>(table, pair)).collect()), Held::bare(load(table)))
}

/// The entry of either map. Its shadow is the place of its value.
pub trait Entry: Sized {
    type Value: Shadowed;
    type Place;

    fn or_insert_with(self, make: impl FnOnce() -> Self::Value) -> Self::Place;
    fn and_modify(self, change: impl FnOnce(&mut Self::Value)) -> Self;
}

fn or_insert_with<M: Mode, E: Entry>(
    tape: &mut Tape<M>,
    (entry, place): Pair<E, At<E::Value, M>>,
    make: impl FnOnce(&mut Tape<M>) -> Pair<E::Value, Of<E::Value, M>>,
) -> Pair<E::Place, At<E::Value, M>> {
    let value = entry.or_insert_with(|| {
        let (value, held) = make(tape);
        held.write(tape, place.shadow);
        value
    });
    (value, place)
}

rules! {
    extension Entries [E] E where [E: Entry], Tied, admitted, tape;
    recorded ByValue [Yes] __ad_or_insert[](
        entry: E => place: At<E::Value, M>, value: E::Value => held: Of<E::Value, M>
    ) -> E::Place => At<E::Value, M> {
        or_insert_with(tape, (entry, place), |_| (value, held))
    }
    recorded ByValue [Yes] __ad_or_insert_with[F](entry: E => place: At<E::Value, M>, make: F => _: Lifted)
        -> E::Place => At<E::Value, M> where [F: FnOnce() -> E::Value] {
        or_insert_with(tape, (entry, place), |tape| apply(tape, (), make))
    }
    recorded ByValue __ad_or_default[](entry: E => place: At<E::Value, M>) -> E::Place => At<E::Value, M>
    where [E::Value: Default] {
        or_insert_with(tape, (entry, place), |tape| {
            let value = Default::default();
            let held = Held::constant(tape, &value);
            (value, held)
        })
    }
    recorded ByValue [Yes] __ad_and_modify[F](entry: E => place: At<E::Value, M>, change: F => _: Lifted)
        -> E => At<E::Value, M>
    where [F: FnOnce(&mut E::Value)] {
        (entry.and_modify(|value| apply::<M, _, ()>(tape, (place,), || change(value)).0), place)
    }
}

/// Defines the rules of one kind of map. `$Key` are the bounds of a key, and `$H` is the hasher.
macro_rules! maps {
    ($Map:ident [$($H:ident)?] $module:ident $Kind:ident [$($Key:tt)*]) => {
        maps!(@borrowed $Map [$($H)?] $module $Kind [$($Key)*] ByRef [];
            Iter __std_iter iter, __std_values, __std_get get);
        maps!(@borrowed $Map [$($H)?] $module $Kind [$($Key)*] ByMut [Yes mut];
            IterMut __std_iter_mut iter_mut, __std_values_mut, __std_get_mut get_mut);

        rules! {
            inherent [K, V $(, $H)?] $Map<K, V $(, $H)?> where [K: Clone + $($Key)*, V: Shadowed, $($H: BuildHasher)?],
            Tied, admitted, tape;
            recorded ByMut [Yes] __std_insert[](
                map: &'a mut $Map<K, V $(, $H)?> => table: Lent<V, M>, key: K, value: V => held: Of<V, M>
            ) -> Option<V> => Maybe<Of<V, M>> {
                let place = Keyed::<_, $Kind>::open(tape, table.shadow, map.keys()).place(tape, table.shadow, &key);
                let old = map.insert(key, value).map(|old| (old, Held::read(tape, place)));
                held.write(tape, place);
                optional(old)
            }
            recorded ByMut __std_remove[Q](map: &'a mut $Map<K, V $(, $H)?> => table: Lent<V, M>, key: &Q)
                -> Option<V> => Maybe<Of<V, M>> where [K: Borrow<Q>, Q: ?Sized + $($Key)*] {
                let finder = Keyed::<_, $Kind>::open(tape, table.shadow, map.keys());
                optional(map.remove_entry(key).map(|(key, value)| (value, Held::read(tape, finder.find(&key)))))
            }
            recorded ByMut __std_clear[](map: &'a mut $Map<K, V $(, $H)?> => table: Lent<V, M>) -> () => Inert {
                map.clear();
                nothing().write(tape, table.shadow);
                ((), nothing())
            }
            recorded ByMut [Yes] __std_entry[](map: &'a mut $Map<K, V $(, $H)?> => table: Lent<V, M>, key: K)
                -> $module::Entry<'a, K, V> => At<V, M> {
                let place = Keyed::<_, $Kind>::open(tape, table.shadow, map.keys()).place(tape, table.shadow, &key);
                (map.entry(key), Held::bare(place))
            }
            recorded ByMut [Yes] __std_retain[F](
                map: &'a mut $Map<K, V $(, $H)?> => table: Lent<V, M>, test: F => _: Lifted
            ) -> () => Inert where [F: FnMut(&K, &mut V) -> bool] {
                let (finder, mut test) = (Keyed::<_, $Kind>::open(tape, table.shadow, map.keys()), test);
                map.retain(|key, value| {
                    consult(tape, (nothing::<Inert>(), Held::bare(finder.find(key))), || test(key, value))
                });
                ((), nothing())
            }
            recorded ByValue __std_into_values[](map: $Map<K, V $(, $H)?> => table: Table<Of<V, M>>)
                -> $module::IntoValues<K, V> => Queue<Of<V, M>> {
                let queue = line_up(tape, (table.shadow, $Kind), map.keys(), 0);
                (map.into_values(), queue)
            }
        }

        rules! {
            inherent [K, V $(, $H)?] $Map<K, V $(, $H)?> where [K: Clone + $($Key)*, V: Shadowed, $($H: BuildHasher)?],
            Tied, verbatim, tape;
            recorded ByMut [Yes] __std_extend[I, P, D, By](
                map: &'a mut $Map<K, V $(, $H)?> => table: P, more: I => held: D
            ) -> () => Inert
            where [
                I: IntoIterator<Item = (K, V)>, K: Shadowed<Shadow<M>: Shadow<Live: Constant>>, P: Shadow,
                D: IntoIterate<M, I, By>
            ] {
                let ((iterator, held), table) = (start(tape, more, held), lent(table));
                Keyed::<_, $Kind>::open(tape, table, map.keys());
                on_tape(tape, || map.extend(pairs(iterator, held).map(|pair| enter::<M, K, V, $Kind>(table, pair))));
                ((), nothing())
            }
        }

        impl<'a, 'b, M: Mode, K, Q, V: Shadowed $(, $H: BuildHasher)?> Variant<&'b Q, tag::Index, M>
            for &'a $Map<K, V $(, $H)?>
        where
            K: Clone + Borrow<Q> + $($Key)*,
            Q: ?Sized + $($Key)*,
        {
            type Output = &'a V;
            type Shadows = (Lent<V, M>, Inert);
            type Shadow = At<V, M>;

            #[track_caller]
            fn run(
                tape: &mut Tape<M>,
                (map, key): (Self, &'b Q),
                (table, _): Self::Shadows,
            ) -> (&'a V, At<V, M>, impl Pullback<M, At<V, M>, Self::Shadows> + use<'a, 'b, M, K, Q, V $(, $H)?>) {
                let (key, value) = map.get_key_value(key).expect("no entry found for key");
                (value, Keyed::<_, $Kind>::open(tape, table, map.keys()).find(key), no_seeds)
            }
        }

        impl<M: Mode, K: Clone + $($Key)*, V, S: ZeroOf<V> $(, $H)?> IntoIterate<M, $Map<K, V $(, $H)?>, Maps>
            for Table<S> {
            type Shadow = Queue<(Inert, S)>;

            fn iterate(
                self,
                tape: &mut Tape<M>,
                map: $Map<K, V $(, $H)?>,
            ) -> ($module::IntoIter<K, V>, Self::Shadow, impl Pullback<M, Self::Shadow, (Self,)> + use<M, K, V, S $(, $H)?>) {
                recorded!(tape, (self,), |tape, _| {
                    let queue = line_up(tape, (self, $Kind), map.keys(), core::mem::offset_of!((Inert, S), 1));
                    (map.into_iter(), queue)
                })
            }
        }

        gather! {
            [K, V $(, $H)?] tag::FromIterator: (K, V) => $Map<K, V $(, $H)?>, Table<Of<V, M>>
            where [K: Clone + Shadowed<Shadow<M>: Shadow<Live: Constant>> + $($Key)*, V: Shadowed,
                $($H: BuildHasher + Default)?]
            |tape, pairs| {
                build::<M, K, V, $Kind, _>(tape, pairs)
            }
        }

        construct! {
            tape;
            recorded From [K, V; N] (entries: [(K, V); N] => all: [Of<(K, V), M>; N])
                -> $Map<K, V>, Self => Table<Of<V, M>>
            where [K: Clone + Shadowed<Shadow<M>: Shadow<Live: Constant>> + $($Key)*, V: Shadowed] {
                let held = |index| Held { shadow: all.shadow[index], cell: Follow::follow(all.cell).at(index) };
                build::<M, K, V, $Kind, _>(tape, entries.into_iter().zip((0..N).map(held)))
            }
        }

        impl<'a, K: $($Key)*, V: Shadowed> Entry for $module::Entry<'a, K, V> {
            type Value = V;
            type Place = &'a mut V;

            fn or_insert_with(self, make: impl FnOnce() -> V) -> &'a mut V {
                self.or_insert_with(make)
            }

            fn and_modify(self, change: impl FnOnce(&mut V)) -> Self {
                self.and_modify(change)
            }
        }
    };
    (@borrowed $Map:ident [$($H:ident)?] $module:ident $Kind:ident [$($Key:tt)*]
     $Receiver:ident [$($writes:ident $mut:tt)?];
     $Iter:ident $iter_name:ident $iter:ident, $values_name:ident, $get_name:ident $get:ident) => {
        rules! {
            inherent [K, V $(, $H)?] $Map<K, V $(, $H)?> where [K: Clone + $($Key)*, V: Shadowed, $($H: BuildHasher)?],
            Tied, admitted, tape;
            linked $Receiver $([$writes])? $get_name[Q](
                map: &'a $($mut)? $Map<K, V $(, $H)?> => table: Lent<V, M>, key: &Q
            ) -> Option<&'a $($mut)? V> => Maybe<At<V, M>> where [K: Borrow<Q>, Q: ?Sized + $($Key)*] {
                let finder = Keyed::<_, $Kind>::open(tape, table, map.keys());
                let place = map.get_key_value(key).map_or(Ptr::NULL, |(key, _)| finder.find(key));
                (map.$get(key), Maybe(place))
            }
            linked $Receiver $([$writes])? $iter_name[](map: &'a $($mut)? $Map<K, V $(, $H)?> => table: Lent<V, M>)
                -> $module::$Iter<'a, K, V> => Finding<Keyed<Of<V, M>, $Kind>> {
                let finder = Keyed::open(tape, table, map.keys());
                (map.$iter(), Finding(finder))
            }
        }

        rules! {
            inherent [K, V $(, $H)?] $Map<K, V $(, $H)?>
            where [K: Clone + $($Key)*, V: Shadowed], Untied, admitted, tape;
            recorded $Receiver $([$writes])? $values_name[](map: &'a $($mut)? $Map<K, V $(, $H)?> => table: Lent<V, M>)
                -> Answering<
                    Map<
                        $module::$Iter<'a, K, V>,
                        impl Fn((&'a K, &'a $($mut)? V)) -> Pair<&'a $($mut)? V, At<V, M>> + Copy
                            + use<'a, K, V, $($H,)? M, Stable, Seeded>,
                    >,
                    &'a $($mut)? V,
                    At<V, M>,
                > => Stream<At<V, M>> {
                let finder = Keyed::<_, $Kind>::open(tape, table.shadow, map.keys());
                let pair_up = move |(key, value): (&'a K, &'a $($mut)? V)| (value, Held::bare(finder.find(key)));
                answering(map.$iter().map(pair_up))
            }
        }

        impl<'a, M: Mode, K: Clone + $($Key)*, V, S: Shadow $(, $H)?>
            IntoIterate<M, &'a $($mut)? $Map<K, V $(, $H)?>, Maps> for Ptr<Table<S>>
        {
            type Shadow = Finding<Keyed<S, $Kind>>;

            fn iterate(
                self,
                tape: &mut Tape<M>,
                map: &'a $($mut)? $Map<K, V $(, $H)?>,
            ) -> ($module::$Iter<'a, K, V>, Self::Shadow,
                impl Pullback<M, Self::Shadow, (Self,)> + use<'a, M, K, V, S $(, $H)?>) {
                let finder = Keyed::open(tape, self, map.keys());
                (map.$iter(), Finding(finder), no_seeds)
            }
        }
    };
}

#[cfg(feature = "std")]
maps!(HashMap [H] hash_map Hashed [Hash + Eq]);
maps!(BTreeMap [] btree_map Ordered [Ord]);

macro_rules! ordered {
    ($($peek_name:ident $peek:ident $pop_name:ident $pop:ident
       $Receiver:ident $([$writes:ident] $mut:tt)? $range_name:ident $range:ident $Range:ident;)*) => {
        rules! {
            inherent [K, V] BTreeMap<K, V> where [K: Clone + Ord, V: Shadowed], Tied, admitted, tape;
            $(linked ByRef $peek_name[](map: &'a BTreeMap<K, V> => table: Lent<V, M>)
                -> Option<(&'a K, &'a V)> => Maybe<(At<K, M>, At<V, M>)> where [K: Shadowed] {
                let (finder, entry) = (Keyed::<_, Ordered>::open(tape, table, map.keys()), map.$peek());
                (entry, Maybe((Ptr::NULL, entry.map_or(Ptr::NULL, |(key, _)| finder.find(key)))))
            }
            recorded ByMut $pop_name[](map: &'a mut BTreeMap<K, V> => table: Lent<V, M>)
                -> Option<(K, V)> => Maybe<Of<(K, V), M>>
            where [K: Shadowed] {
                let finder = Keyed::<_, Ordered>::open(tape, table.shadow, map.keys());
                optional(map.$pop().map(|entry| {
                    let (key, value) = (Held::constant(tape, &entry.0), Held::read(tape, finder.find(&entry.0)));
                    (entry, join(tape, key, value))
                }))
            }
            linked $Receiver $([$writes])? $range_name[Q, R](
                map: &'a $($mut)? BTreeMap<K, V> => table: Lent<V, M>, range: R
            ) -> btree_map::$Range<'a, K, V> => Finding<Keyed<Of<V, M>, Ordered>>
            where [K: Borrow<Q>, Q: ?Sized + Ord, R: RangeBounds<Q>] {
                let finder = Keyed::open(tape, table, map.keys());
                (map.$range(range), Finding(finder))
            })*
        }
    };
}

ordered! {
    __std_first_key_value first_key_value __std_pop_first pop_first ByRef __std_range range Range;
    __std_last_key_value last_key_value __std_pop_last pop_last ByMut [Yes] mut __std_range_mut range_mut RangeMut;
}
