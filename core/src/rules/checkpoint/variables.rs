//! The variables of a checkpointed loop, each with a copy that its iterations are run again on.

use crate::rules::shade::{Cells, Reference};
use crate::runtime::flag::{Flag, Or, Yes};
use crate::runtime::memory::{Ptr, Seen, Tape, seen};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Jet;
use crate::runtime::shadow::{Binding, Shadow, load};
use crate::runtime::witness::Witness;
use alloc::borrow::ToOwned;
use alloc::boxed::Box;
use alloc::rc::Rc;
use core::any::Any;
use core::borrow::{Borrow, BorrowMut};
use core::marker::PhantomData;
use core::panic::RefUnwindSafe;

#[diagnostic::on_unimplemented(
    message = "a checkpointed loop keeps copies of its variables, and `{Self}` cannot be copied",
    note = "derive `Clone` for it. If it is a `&mut`, write its type on the `let` that declares it"
)]
pub trait Copyable: ToOwned<Owned: BorrowMut<Self> + 'static> {
    fn restore(&mut self, copy: &Self);
}

#[diagnostic::do_not_recommend]
impl<T: Clone + 'static> Copyable for T {
    fn restore(&mut self, copy: &T) {
        self.clone_from(copy);
    }
}

#[diagnostic::do_not_recommend]
impl<T: Clone + 'static> Copyable for [T] {
    fn restore(&mut self, copy: &[T]) {
        self.clone_from_slice(copy);
    }
}

/// What the schedule does with each variable.
pub trait Variable<M: Mode> {
    /// Whether the loop may change it.
    fn is_carried(&self) -> bool;

    /// Makes the copy from the variable. It `lasts` if it must outlive the variable's scope.
    fn copy(&mut self, lasts: bool);

    /// Gives the copy a shadow of zeros, and lists its cells.
    fn shade(&mut self, tape: &mut Tape<M>, cells: &mut Cells<M>);

    /// Lists the cells of the variable itself.
    fn list(&mut self, cells: &mut Cells<M>);

    /// The rest is only for one that is carried.
    fn as_carried(&mut self) -> Option<&mut dyn Carried<M>> {
        None
    }
}

pub trait Carried<M: Mode> {
    fn snapshot(&self) -> Rc<dyn Any>;
    fn resume(&mut self, snapshot: &dyn Any);
    fn hash(&self, hash: u64) -> u64;
    /// Lists the cells that the copy has now.
    fn list_copy(&mut self, cells: &mut Cells<M>);
    /// Gives the variable the copy's value, and lists its new cells. It records steps.
    fn write_back(&mut self, tape: &mut Tape<M>, cells: &mut Cells<M>);
}

/// A variable that owns its value, or a `&mut`. It has no bound on `T`, which rustc would report at each of its uses.
pub struct Owner<T: ?Sized, O, D> {
    original: (Ptr<T>, D),
    copier: fn(&T) -> O,
    restore: fn(&mut T, &T),
    value: Option<O>,
    pub shadow: D,
    is_carried: bool,
}

fn owner<T: Copyable + ?Sized, D: Shadow>(original: (Ptr<T>, D), is_carried: bool) -> Owner<T, T::Owned, D> {
    Owner { original, copier: T::to_owned, restore: T::restore, value: None, shadow: D::ZERO, is_carried }
}

pub fn carried<T: Copyable + ?Sized, D: Shadow>(value: &mut T, shadow: D) -> Owner<T, T::Owned, D> {
    owner((Ptr::to(value), shadow), true)
}

const PRESENT: &str = "an iteration that ends puts its variables back";

impl<T: ?Sized, O: BorrowMut<T>, D> Owner<T, O, D> {
    pub fn take(&mut self) -> O {
        self.value.take().expect(PRESENT)
    }

    pub fn put(&mut self, value: O) {
        self.value = Some(value);
    }

    pub fn pointer<M: Mode>(&self, _: Witness<M>) -> D::Pointer
    where
        D: Reference<M, T>,
    {
        self.shadow.pointer()
    }

    pub fn lasts<M>(&self, _: Witness<M>) -> Yes {
        Yes
    }

    pub fn lend(&mut self) -> &mut T {
        self.value.as_mut().expect(PRESENT).borrow_mut()
    }

    fn parts(&mut self) -> (&T, &mut D) {
        (self.value.as_ref().expect(PRESENT).borrow(), &mut self.shadow)
    }
}

impl<M: Mode, T: ?Sized, O: BorrowMut<T> + 'static, D: Reference<M, T>> Variable<M> for Owner<T, O, D> {
    fn is_carried(&self) -> bool {
        self.is_carried
    }

    fn copy(&mut self, _: bool) {
        self.value = self.original.0.inspect(self.copier);
    }

    fn shade(&mut self, tape: &mut Tape<M>, cells: &mut Cells<M>) {
        let (value, shadow) = self.parts();
        *shadow = D::ZERO;
        shadow.list(value, Some(tape), cells);
    }

    fn list(&mut self, cells: &mut Cells<M>) {
        let (value, mut shadow) = self.original;
        value.inspect(|value| shadow.list(value, None, cells));
    }

    fn as_carried(&mut self) -> Option<&mut dyn Carried<M>> {
        if self.is_carried { Some(self) } else { None }
    }
}

impl<M: Mode, T: ?Sized, O: BorrowMut<T> + 'static, D: Reference<M, T>> Carried<M> for Owner<T, O, D> {
    fn snapshot(&self) -> Rc<dyn Any> {
        Rc::new((self.copier)(self.value.as_ref().expect(PRESENT).borrow()))
    }

    fn resume(&mut self, snapshot: &dyn Any) {
        let snapshot: &T = snapshot.downcast_ref::<O>().expect("a snapshot has its variable's type").borrow();
        match &mut self.value {
            Some(value) => (self.restore)(value.borrow_mut(), snapshot),
            None => self.value = Some((self.copier)(snapshot)),
        }
    }

    fn hash(&self, hash: u64) -> u64 {
        self.value.as_ref().map_or(hash, |value| D::hash(value.borrow(), hash))
    }

    fn list_copy(&mut self, cells: &mut Cells<M>) {
        let (value, shadow) = self.parts();
        shadow.list(value, None, cells);
    }

    fn write_back(&mut self, tape: &mut Tape<M>, cells: &mut Cells<M>) {
        let (original, mut shadow) = self.original;
        original.update(|original| {
            (self.restore)(original, self.parts().0);
            shadow.renew(original, tape);
            shadow.list(original, Some(tape), cells);
        });
    }
}

/// Only a reverse sweep of first order runs a loop again.
type RunsOnce<M> = Or<<M as Mode>::OnlyForward, <<<M as Mode>::Jet as Jet>::IsEmpty as Flag>::Opposite>;

/// A shared reference. Its target is copied, as an `O`, only if it may be gone before the reverse sweep.
/// It `Lasts` if it has a copier, or is stable.
pub struct Viewer<T: ?Sized, O, D, Lasts> {
    original: (Seen<T>, D),
    copier: Option<fn(&T) -> O>,
    value: Option<O>,
    shadow: D,
    lasts: PhantomData<Lasts>,
}

impl<T: ?Sized, O: Borrow<T>, D: Shadow, Lasts: Flag> Viewer<T, O, D, Lasts> {
    fn new(value: &T, shadow: D, copier: Option<fn(&T) -> O>) -> Self {
        Viewer { original: (seen(value), shadow), copier, value: None, shadow: D::ZERO, lasts: PhantomData }
    }

    /// The build must fail unless this is set.
    pub fn lasts<M: Mode>(&self, _: Witness<M>) -> Or<Lasts, RunsOnce<M>> {
        Default::default()
    }

    pub fn pointer<M>(&mut self, _: Witness<M>) -> Ptr<D> {
        Ptr::to(&mut self.shadow)
    }

    pub fn put(&self, _: &T) {}

    pub fn take(&self) -> &T {
        self.value.as_ref().map_or_else(|| self.original.0.get(), O::borrow)
    }
}

impl<M: Mode, T: ?Sized, O: Borrow<T>, D: Reference<M, T>, Lasts: Flag> Variable<M> for Viewer<T, O, D, Lasts> {
    fn is_carried(&self) -> bool {
        false
    }

    fn copy(&mut self, lasts: bool) {
        if let (true, Some(copier)) = (lasts, self.copier) {
            self.value = Some(copier(self.original.0.get()));
        }
    }

    fn shade(&mut self, tape: &mut Tape<M>, cells: &mut Cells<M>) {
        let mut shadow = D::ZERO;
        shadow.list(self.take(), Some(tape), cells);
        self.shadow = shadow;
    }

    fn list(&mut self, cells: &mut Cells<M>) {
        self.original.1.list(self.original.0.get(), None, cells);
    }
}

// Method lookup chooses how a variable that the loop only reads is kept: by the first of these three that fits.
impl<T: ToOwned<Owned: 'static> + ?Sized> Witness<&T> {
    pub fn fixed<Stable: Flag, D: Shadow>(self, _: Stable, value: &&T, place: Ptr<D>) -> Viewer<T, T::Owned, D, Yes> {
        Viewer::new(value, load(place), (!Stable::SET).then_some(T::to_owned))
    }
}

pub trait Uncopied<T: ?Sized>: Sized {
    fn fixed<Stable: Flag, D: Shadow>(self, _: Stable, value: &&T, place: Ptr<D>) -> Viewer<T, Box<T>, D, Stable> {
        Viewer::new(value, load(place), None)
    }
}

impl<T: ?Sized> Uncopied<T> for Witness<&T> {}

pub trait Local<T> {
    /// What the loop did to a cell in the copy would be lost, so the type must have none.
    fn fixed<Stable, S>(&self, _: Stable, value: &T, place: Ptr<S>) -> Owner<T, T::Owned, <Yes as Binding<S>>::Shadow>
    where
        T: Copyable + RefUnwindSafe,
        Yes: Binding<S>,
    {
        owner((Ptr::to_shared(value), Yes::bind(place)), false)
    }
}

impl<T> Local<T> for Witness<T> {}

/// A list of variables, as nested pairs.
pub trait Variables<M: Mode> {
    fn each(&mut self, visit: &mut dyn FnMut(&mut dyn Variable<M>));
}

impl<M: Mode> Variables<M> for () {
    fn each(&mut self, _: &mut dyn FnMut(&mut dyn Variable<M>)) {}
}

impl<M: Mode, First: Variable<M>, Rest: Variables<M>> Variables<M> for (First, Rest) {
    fn each(&mut self, visit: &mut dyn FnMut(&mut dyn Variable<M>)) {
        visit(&mut self.0);
        self.1.each(visit);
    }
}
