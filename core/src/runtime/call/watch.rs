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
use core::marker::PhantomData;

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

#[inline]
fn with_reports<R>(act: impl FnOnce(&mut Reports) -> R) -> R {
    REPORTED.with(|list| act(&mut list.borrow_mut()))
}

/// The time at which a closure is made.
#[inline]
pub fn now() -> Epoch {
    NOW.with(Cell::get)
}

/// A time that is later than any so far.
#[inline]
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
    const LOST: &str = "cotangent: a closure that is given to a rule captures an active iterator; collect it first";
    with_reports(|list| each_cell_run(place.run(1), &mut |run| list.push((made, run.expect(LOST)))));
}

/// Shows `visit` the cells of the mode `M` in some shadows, and behind their pointers. It gets `None` for what
/// cannot be followed.
#[inline]
pub fn each_cell_run<M: Mode, S: Shadow, V: FnMut(Option<Ptr<[Real<M>]>>)>(run: Ptr<[S]>, visit: &mut V) {
    /// Visits a copy, and finds each float's cell by its offset in that.
    struct Parts<'v, M, S, V>(&'v mut V, Ptr<S>, usize, PhantomData<M>);

    impl<M: Mode, S, V: FnMut(Option<Ptr<[Real<M>]>>)> Visit for Parts<'_, M, S, V> {
        fn real<N: Mode>(&mut self, this: &mut Real<N>, _: &mut Real<N>) {
            let cell = self.1.field::<Real<N>>(core::ptr::from_mut(this).addr() - self.2).run(1);
            (&cell as &dyn Any).downcast_ref().into_iter().for_each(|&cell| self.0(Some(cell)));
        }

        fn pointer<T: Shadow>(&mut self, this: &mut Ptr<T>, _: &mut Ptr<T>) {
            each_cell_run(this.run(1), self.0);
        }

        fn slice<T: Shadow>(&mut self, this: &mut Ptr<[T]>, _: &mut Ptr<[T]>) {
            each_cell_run(*this, self.0);
        }

        fn buffer<T: Shadow>(&mut self, this: &mut Buf<T>, _: &mut Buf<T>) {
            each_cell_run(this.items(), self.0);
        }

        // A collection's own bookkeeping is one word. An iterator has more, and points where this cannot follow.
        fn link<P: Copy>(&mut self, _: &mut P, _: &mut P) {
            if size_of::<P>() > size_of::<usize>() {
                self.0(None);
            }
        }
    }

    if let Some(&cells) = (&run as &dyn Any).downcast_ref() {
        return visit(Some(cells));
    }
    for (place, mut copy) in run.iter().filter_map(|place| Some((place, place.get()?))) {
        let (mut other, start) = (copy, (&raw const copy).addr());
        copy.visit(&mut other, &mut Parts(visit, place, start, PhantomData));
    }
}

/// Whether a shadow has a pointer to one that owns a buffer, as that of a `&Vec` does.
#[inline]
pub fn borrows_buffer<S: Shadow>() -> bool {
    struct Owns(bool);

    impl Visit for Owns {
        #[inline]
        fn pointer<T: Shadow>(&mut self, _: &mut Ptr<T>, _: &mut Ptr<T>) {
            self.0 |= T::OWNS;
        }

        #[inline]
        fn slice<T: Shadow>(&mut self, _: &mut Ptr<[T]>, _: &mut Ptr<[T]>) {
            self.0 |= T::OWNS;
        }
    }

    let mut owns = Owns(false);
    { S::ZERO }.visit(&mut { S::ZERO }, &mut owns);
    owns.0
}

/// Puts back the watch around this one, also after a panic. That one keeps the reports that concern it.
struct Restore(Watch, usize);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        WATCH.with(|watch| watch.set(self.0));
        with_reports(|list| {
            let mut position = 0..;
            list.retain(|(made, _)| position.next() < Some(self.1) || *made < self.0.0);
        });
    }
}

fn under<R>(watch: Watch, call: impl FnOnce(usize) -> R) -> R {
    let restore = Restore(WATCH.with(|old| old.replace(watch)), with_reports(|list| list.len()));
    call(restore.1)
}

/// Runs `call`, and shows `note` the cells that the closures which it used have captured. A cell may be shown twice.
pub fn with_captures<R>(call: impl FnOnce() -> R, mut note: impl FnMut(CellRun)) -> R {
    under((advance(), WATCH.with(Cell::get).1), |start| {
        let result = call();
        with_reports(|list| list[start..].iter().for_each(|&(_, run)| note(run)));
        result
    })
}

/// Frees the list of reports, if none is in it.
pub fn trim() {
    with_reports(|list| {
        if list.is_empty() {
            *list = Vec::new();
        }
    });
}

/// Runs `call` with the captures of every closure that exists held constant.
pub fn frozen<R>(call: impl FnOnce() -> R) -> R {
    under((WATCH.with(Cell::get).0, advance()), |_| call())
}
