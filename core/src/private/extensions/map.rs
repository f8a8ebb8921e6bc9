//! The methods of `HashMap` and `BTreeMap`.

use crate::autodiff;
use alloc::collections::BTreeMap;
use alloc::vec::{IntoIter, Vec};
use core::borrow::Borrow;
use core::fmt::Debug;
use core::ops::RangeBounds;
#[cfg(feature = "std")]
use std::{collections::HashMap, hash::Hash};

macro_rules! map_methods {
    ($name:ident for $map:ident where K: $($bound:tt)*) => {
        #[autodiff(crate = crate, order = 2, __extension = $name, key = Const)]
        impl<K: $($bound)* + Clone + Debug + 'static, V> $map<K, V> {
            fn len(&self) -> usize {
                self.len()
            }

            fn clear(&mut self) {
                self.clear();
            }

            fn insert(&mut self, key: K, value: V) -> Option<V> {
                self.insert(key, value)
            }

            fn get<Q: $($bound)* + ?Sized>(&self, key: &Q) -> Option<&V>
            where
                K: Borrow<Q>,
            {
                self.get(key)
            }

            #[autodiff(order = 1)]
            fn get_mut<Q: $($bound)* + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
            where
                K: Borrow<Q>,
            {
                if !self.contains_key(key) {
                    return None;
                }
                Some(__ad::entry_mut(self, key))
            }

            #[autodiff(order = 1)]
            fn remove<Q: $($bound)* + ?Sized>(&mut self, key: &Q) -> Option<V>
            where
                K: Borrow<Q>,
            {
                self.remove(key)
            }

            #[autodiff(order = 1)]
            fn into_values(mut self) -> IntoIter<V> {
                let keys: Vec<K> = self.keys().cloned().collect();
                let mut values = Vec::new();
                for key in keys {
                    values.push(self.remove(&key).unwrap());
                }
                __ad::buffer(values)
            }

            #[autodiff(order = 1)]
            fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool)
            where
                K: crate::Differentiable,
            {
                let keys: Vec<K> = self.keys().cloned().collect();
                for key in keys {
                    if !keep(&key, __ad::entry_mut(self, &key)) {
                        self.remove(&key);
                    }
                }
            }
        }
    };
}

#[cfg(feature = "std")]
map_methods!(HashMapMethods for HashMap where K: Eq + Hash);
map_methods!(BTreeMapMethods for BTreeMap where K: Ord);

#[autodiff(crate = crate, order = 2, __extension = OrderedMethods)]
impl<K: Ord + Clone + Debug + 'static, V> BTreeMap<K, V> {
    #[autodiff(order = 1)]
    fn first_key_value(&self) -> Option<(&K, &V)> {
        let key = self.keys().next()?;
        Some((key, &self[key]))
    }

    #[autodiff(order = 1)]
    fn last_key_value(&self) -> Option<(&K, &V)> {
        let key = self.keys().next_back()?;
        Some((key, &self[key]))
    }

    #[autodiff(order = 1)]
    fn pop_first(&mut self) -> Option<(K, V)> {
        let key = self.keys().next().cloned()?;
        let value = self.remove(&key)?;
        Some((key, value))
    }

    #[autodiff(order = 1)]
    fn pop_last(&mut self) -> Option<(K, V)> {
        let key = self.keys().next_back().cloned()?;
        let value = self.remove(&key)?;
        Some((key, value))
    }

    #[autodiff(order = 1, range = Const)]
    fn range<R: RangeBounds<K>>(&self, range: R) -> IntoIter<(&K, &V)> {
        let mut entries = Vec::new();
        for key in crate::constant(self.range(range).map(|(key, _)| key)) {
            entries.push((key, &self[key]));
        }
        __ad::buffer(entries)
    }
}
