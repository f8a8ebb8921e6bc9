//! How a rule reaches the captures of a closure, which only the closure knows.
//!
//! A rule calls the closure under a *watch*. Each closure that is older than the watch then reports the cells of its
//! captures, or treats them as constants.

use crate::runtime::memory::{Ptr, sweep_local};
use crate::runtime::mode::{Mode, Reverse};
use crate::runtime::shadow::{Buf, Real, Shadow, Visit};
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell};

/// A time, counted in watches.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Epoch(u64);

/// The closures that report are older than the first, and those that are frozen are older than the second.
type Watch = (Epoch, Epoch);

pub type CellRun = Ptr<[Real<Reverse>]>;
type Reports = Vec<(Epoch, CellRun)>;

sweep_local! {
    static NOW: Cell<Epoch> = Cell::new(Epoch(0));
    static WATCH: Cell<Watch> = Cell::new((Epoch(0), Epoch(0)));
    static REPORTED: RefCell<Reports> = RefCell::new(Vec::new());
}

fn with_reports<R>(act: impl FnOnce(&mut Reports) -> R) -> R {
    REPORTED.with(|list| act(&mut list.borrow_mut()))
}

/// The time at which a closure is made.
#[inline]
pub fn now() -> Epoch {
    NOW.with(Cell::get)
}

/// A time that is later than any so far.
pub fn advance() -> Epoch {
    NOW.with(|now| now.update(|now| Epoch(now.0 + 1)));
    now()
}

/// The pointer by which a closure that was `made` then reaches a capture in this call.
#[inline]
pub fn captured<S: Shadow>(made: Epoch, place: Ptr<S>) -> Ptr<S> {
    let (reports, frozen) = WATCH.with(Cell::get);
    if made < reports {
        report(made, place);
    }
    if made < frozen { Ptr::NULL } else { place }
}

#[cold]
fn report<S: Shadow>(made: Epoch, place: Ptr<S>) {
    with_reports(|list| Report(made, list).run(place.run(1)));
}

struct Report<'a>(Epoch, &'a mut Reports);

impl Report<'_> {
    fn run<S: Shadow>(&mut self, run: Ptr<[S]>) {
        match (&run as &dyn Any).downcast_ref() {
            Some(&cells) => self.1.push((self.0, cells)),
            None => run.iter().for_each(|cell| self.cell(cell)),
        }
    }

    fn cell<S: Shadow>(&mut self, place: Ptr<S>) {
        /// Visits a copy, and finds each float's cell by its offset in that.
        struct Parts<'r, 'a, S>(&'r mut Report<'a>, Ptr<S>, usize);

        impl<S> Visit for Parts<'_, '_, S> {
            fn real<M: Mode>(&mut self, this: &mut Real<M>, _: &mut Real<M>) {
                let cell = self.1.field::<Real<M>>(core::ptr::from_mut(this).addr() - self.2).run(1);
                self.0.1.extend((&cell as &dyn Any).downcast_ref().map(|&cell| (self.0.0, cell)));
            }

            fn pointer<T: Shadow>(&mut self, this: &mut Ptr<T>, _: &mut Ptr<T>) {
                self.0.run(this.run(1));
            }

            fn slice<T: Shadow>(&mut self, this: &mut Ptr<[T]>, _: &mut Ptr<[T]>) {
                self.0.run(*this);
            }

            fn buffer<T: Shadow>(&mut self, this: &mut Buf<T>, _: &mut Buf<T>) {
                self.0.run(this.items());
            }

            // A collection's own bookkeeping is one word. An iterator has more, and points where this cannot follow.
            fn link<P: Copy>(&mut self, _: &mut P, _: &mut P) {
                assert!(
                    size_of::<P>() <= size_of::<usize>(),
                    "cotangent: a closure that is given to a rule captures an active iterator; collect it first"
                );
            }
        }

        if let Some(mut copy) = place.get() {
            let (mut other, start) = (copy, (&raw const copy).addr());
            copy.visit(&mut other, &mut Parts(self, place, start));
        }
    }
}

/// Puts back the watch around this one, also after a panic. That one keeps the reports that concern it.
struct Restore(Watch, usize);

impl Drop for Restore {
    fn drop(&mut self) {
        WATCH.with(|watch| watch.set(self.0));
        with_reports(|list| {
            let own = list.split_off(self.1);
            list.extend(own.into_iter().filter(|(made, _)| *made < self.0.0));
            if list.is_empty() {
                *list = Vec::new();
            }
        });
    }
}

fn under<R>(watch: Watch, call: impl FnOnce(usize) -> R) -> R {
    let restore = Restore(WATCH.with(|old| old.replace(watch)), with_reports(|list| list.len()));
    call(restore.1)
}

/// Runs `call`, and lists the cells that the closures which it used have captured. A cell may be listed twice.
pub fn with_captures<R>(call: impl FnOnce() -> R) -> (R, Vec<CellRun>) {
    under((advance(), WATCH.with(Cell::get).1), |start| {
        (call(), with_reports(|list| list[start..].iter().map(|&(_, run)| run).collect()))
    })
}

/// Runs `call` with the captures of every closure that exists held constant.
pub fn frozen<R>(call: impl FnOnce() -> R) -> R {
    under((WATCH.with(Cell::get).0, advance()), |_| call())
}
