//! Sorting. Std's own sort orders proxies of the elements, and then the elements and their shadows follow together.

use super::cells::{exchange, exchange_back};
use super::define::prelude::*;
use super::held::nothing;
use super::views::{about, about_both};
use crate::runtime::call::Addressed;
use crate::runtime::memory::Proxy;
use core::cmp::Ordering;

/// Moves the element `order[k].index()` to position `k`.
fn permute<M: Mode, T, S: Shadow>(tape: &mut Tape<M>, values: &mut [T], items: Ptr<[S]>, order: &mut [Proxy<T>]) {
    for start in 0..order.len() {
        let mut hole = start;
        loop {
            let source = core::mem::replace(&mut order[hole], Proxy::new(hole)).index();
            if source == start {
                break;
            }
            values.swap(hole, source);
            let (a, b) = (items.at(hole), items.at(source));
            exchange(tape, a, b);
            record(tape, move |_| exchange_back(a, b));
            hole = source;
        }
    }
}

/// Runs `$sort` on the elements themselves if they have no shadows, and else on their proxies.
///
/// In it, `$element` turns what std hands to a closure into a reference to an element.
macro_rules! sorted {
    ($tape:ident, $values:ident, $items:expr, |$slice:ident, $element:ident, $finder:ident| $sort:expr) => {{
        let $finder = Addressed::new($values, $items);
        if $items.is_null() || !<Of<T, M> as Shadow>::Live::SET {
            let $finder = Addressed::<Inert>::new($values, Ptr::EMPTY);
            let ($slice, $element) = (&mut *$values, Itself);
            $sort;
        } else {
            let mut order: Vec<Proxy<T>> = (0..$values.len()).map(Proxy::new).collect();
            let ($slice, $element) = (&mut order[..], Among(&*$values));
            $sort;
            permute($tape, $values, $items, &mut order);
        }
    }};
}

struct Itself;

impl Itself {
    fn of<'a, T>(&self, value: &'a T) -> &'a T {
        value
    }
}

struct Among<'a, T>(&'a [T]);

impl<T> Among<'_, T> {
    fn of(&self, proxy: &Proxy<T>) -> &T {
        &self.0[proxy.index()]
    }
}

macro_rules! sorts {
    (by [$($by_name:ident $by:ident)*] key [$($key_name:ident $key:ident)*] ord [$($ord_name:ident $ord:ident)*]) => {
        rules! {
            inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
            $(recorded ByMut $by_name[F](values: &'a mut [T] => items: Run<T, M>, order: F => _: Lifted) -> () => Inert
            where [F: FnMut(&T, &T) -> Ordering] {
                let mut compare = order;
                sorted!(tape, values, items.shadow, |slice, element, finder| slice.$by(|a, b| {
                    let (a, b) = (element.of(a), element.of(b));
                    about_both(tape, finder, (a, b), || compare(a, b))
                }));
                ((), nothing())
            })*
            $(recorded ByMut $key_name[K, F](values: &'a mut [T] => items: Run<T, M>, key: F => _: Lifted)
                -> () => Inert
            where [K: Ord, F: FnMut(&T) -> K] {
                let mut key = key;
                sorted!(tape, values, items.shadow, |slice, element, finder| slice.$key(|a| {
                    about(tape, finder, element.of(a), || key(element.of(a)))
                }));
                ((), nothing())
            })*
            $(recorded ByMut $ord_name[](values: &'a mut [T] => items: Run<T, M>) -> () => Inert where [T: Ord] {
                // Std only asks whether one is less, and `lt` need not agree with `cmp`.
                let order = |less| if less { Ordering::Less } else { Ordering::Greater };
                sorted!(tape, values, items.shadow, |slice, element, finder| {
                    slice.$ord(|a, b| order(element.of(a).lt(element.of(b))))
                });
                ((), nothing())
            })*
        }
    };
}

sorts! {
    by [__std_sort_by sort_by __std_sort_unstable_by sort_unstable_by]
    key [
        __std_sort_by_key sort_by_key __std_sort_unstable_by_key sort_unstable_by_key
        __std_sort_by_cached_key sort_by_cached_key
    ]
    ord [__std_sort sort_by __std_sort_unstable sort_unstable_by]
}

type Parts<'a, T> = (&'a mut [T], &'a mut T, &'a mut [T]);

#[allow(clippy::type_complexity)]
fn parts<T, S: Shadow>(
    values: &mut [T],
    items: Ptr<[S]>,
    index: usize,
) -> (Parts<'_, T>, Held<(Ptr<[S]>, Ptr<S>, Ptr<[S]>)>) {
    let (before, rest) = values.split_at_mut(index);
    let (chosen, after) = rest.split_first_mut().expect("std has checked the index");
    let shadow = (items.part(0, index), items.at(index), items.part(index + 1, after.len()));
    ((before, chosen, after), Held::bare(shadow))
}

rules! {
    inherent [T] [T] where [T: Shadowed], Tied, admitted, tape;
    recorded ByMut __std_select_nth_unstable_by[F](
        values: &'a mut [T] => items: Run<T, M>, index: usize, compare: F => _: Lifted
    ) -> Parts<'a, T> => (Run<T, M>, At<T, M>, Run<T, M>) where [F: FnMut(&T, &T) -> Ordering] {
        let mut compare = compare;
        sorted!(tape, values, items.shadow, |slice, element, finder| slice.select_nth_unstable_by(index, |a, b| {
            let (a, b) = (element.of(a), element.of(b));
            about_both(tape, finder, (a, b), || compare(a, b))
        }));
        parts(values, items.shadow, index)
    }
    recorded ByMut __std_select_nth_unstable_by_key[K, F](
        values: &'a mut [T] => items: Run<T, M>, index: usize, key: F => _: Lifted
    ) -> Parts<'a, T> => (Run<T, M>, At<T, M>, Run<T, M>) where [K: Ord, F: FnMut(&T) -> K] {
        let mut key = key;
        sorted!(tape, values, items.shadow, |slice, element, finder| slice.select_nth_unstable_by_key(index, |a| {
            about(tape, finder, element.of(a), || key(element.of(a)))
        }));
        parts(values, items.shadow, index)
    }
}
