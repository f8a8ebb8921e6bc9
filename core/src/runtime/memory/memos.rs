//! What one call of a rule leaves for the later ones of its sweep.
//!
//! The cells of an entry point's `&` arguments are its *roots*. Their tangents never change, and nothing reads their
//! adjoints before the sweep ends. So a rule's tangent can stand for them until then.

use super::pointer::Ptr;
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::ops::Range;

/// How many memos are kept.
const RECENT: usize = 16;

/// Adds the addresses of the cells that some shadows lead to.
type Lister = fn(Ptr<()>, &mut Vec<Range<usize>>);

#[derive(Default)]
pub struct Memos {
    /// The shadows that lead to the roots, while the forward sweep runs and until they are listed.
    unlisted: Option<(Ptr<()>, Lister)>,
    /// In order.
    roots: Vec<Range<usize>>,
    recent: Vec<Rc<dyn Any>>,
    owed: Vec<Box<dyn FnOnce()>>,
}

impl Memos {
    #[inline]
    pub(super) fn is_used(&self) -> bool {
        self.unlisted.is_some() || !self.recent.is_empty()
    }

    /// Whoever offers the roots takes them back before their shadows go, and later calls [`settle`](Self::settle).
    #[inline]
    pub fn offer_roots(&mut self, shadows: Option<(Ptr<()>, Lister)>) {
        self.unlisted = shadows;
    }

    pub fn is_root(&mut self, cells: Range<usize>) -> bool {
        if let Some((shadows, list)) = self.unlisted.take() {
            list(shadows, &mut self.roots);
            self.roots.sort_by_key(|root| root.start);
            self.roots.dedup_by(|later, first| {
                (later.start <= first.end).then(|| first.end = first.end.max(later.end)).is_some()
            });
        }
        let later = self.roots.partition_point(|root| root.start <= cells.start);
        cells.is_empty() || self.roots[..later].last().is_some_and(|root| cells.end <= root.end)
    }

    /// A recent memo that `suits`, or else the one that `make` gives.
    pub fn recall<T: Any>(&mut self, suits: impl Fn(&T) -> bool, make: impl FnOnce(&mut Self) -> Rc<T>) -> Rc<T> {
        let known = self.recent.iter().rposition(|memo| memo.downcast_ref().is_some_and(&suits));
        let memo: Rc<dyn Any> = match known {
            Some(index) => self.recent.remove(index),
            None => make(self),
        };
        if self.recent.len() == RECENT {
            self.recent.remove(0);
        }
        self.recent.push(memo.clone());
        memo.downcast().expect("it has this type")
    }

    /// Notes what adds to the adjoints of roots when the sweep ends.
    pub fn owe(&mut self, add: impl FnOnce() + 'static) {
        self.owed.push(Box::new(add));
    }

    /// Ends the sweep.
    #[inline]
    pub fn settle(&mut self) {
        #[cold]
        fn pay(memos: &mut Memos) {
            core::mem::take(memos).owed.into_iter().for_each(|add| add());
        }

        if !self.recent.is_empty() {
            pay(self);
        }
    }
}
