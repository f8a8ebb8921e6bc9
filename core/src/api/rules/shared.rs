//! The derivative of a `&` argument, which may be far larger than what one call of the rule touches.
//!
//! A long slice of floats lends its own cells. For anything else, the calls of a sweep take turns with one tangent.

use super::forward::{Directions, is_constant};
use super::matrix::Matrix;
use super::reverse::{Port, Row};
use crate::api::roles::Shared;
use crate::runtime::memory::{Ptr, Tape, relabel};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::Real;
use crate::tangent::transfer::{Fill, Lane, each_run, export, measure};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Tangent, Target};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::Cell;

type Cells<M> = Ptr<[Real<M>]>;

/// The floats from which a slice lends its cells. A shorter one is as soon copied.
const LONG: usize = 64;

/// How many arguments of recent calls a tape remembers.
const REMEMBERED: usize = 16;

/// What the tape remembers that `suits`, or else what `make` gives.
fn recall<M, T: Any>(tape: &mut Tape<M>, suits: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> Rc<T> {
    let memos = tape.memos();
    let known = memos.iter().rposition(|memo| memo.downcast_ref().is_some_and(&suits));
    let memo = known.map_or_else(|| Rc::new(make()) as Rc<dyn Any>, |index| memos.remove(index));
    if memos.len() == REMEMBERED {
        memos.remove(0);
    }
    memos.push(memo.clone());
    memo.downcast().expect("it has this type")
}

fn has_shape<T: Differentiable + ?Sized>(value: &T, tangent: &T::Tangent) -> bool {
    let measured = measure(value, Some(tangent));
    measured.mismatch.is_none() && [measured.matched, measure(tangent, None).floats] == [measured.floats; 2]
}

/// The cells of a slice, if it is long and they are laid out as its tangent. If not, it is null.
#[inline]
fn own_cells<T: Target + ?Sized, M: Mode>(value: &T, place: Ptr<T::Borrowed<M>>) -> Cells<M> {
    let mut cells = Ptr::EMPTY;
    if T::PACKING.is_shadow::<M>() {
        T::walk_borrowed(Side::Read(value), Side::Absent, place, &mut each_run(|run| cells = run));
    }
    if cells.len() < LONG { Ptr::EMPTY } else { cells }
}

/// The tangent or the shadow of an argument, for one run of a rule or of its pullback.
pub struct Loan<D, M: Mode> {
    tangent: Option<D>,
    cells: Cells<M>,
}

impl<D, M: Mode> Loan<D, M> {
    /// As the rule takes it, which is `None` for a constant.
    #[inline]
    pub fn view<T: Target<Tangent = D> + ?Sized>(&mut self) -> Option<&mut T::View> {
        self.tangent.as_mut().map(super::view::<T>)
    }
}

impl<D, M: Mode> Loan<Vec<D>, M> {
    /// The same for a slice.
    #[inline]
    pub fn slice(&mut self) -> Option<&mut [D]> {
        let len = self.cells.len() * size_of::<f64>() / size_of::<D>().max(1);
        self.cells.start().field::<D>(0).run(len).update(|items| relabel(items)).or(self.tangent.as_deref_mut())
    }
}

/// The way to the adjoints of one value, and a tangent of zeros that no pullback is using.
struct Account<D, M: Mode> {
    port: Port<D, M>,
    spare: Cell<Option<D>>,
}

/// What lends a pullback the shadow of a `&` argument.
pub struct Shadows<D, M: Mode> {
    account: Option<Rc<Account<D, M>>>,
    pub cells: Cells<M>,
}

impl<D: Differentiable<Tangent = D> + Clone + 'static, M: Mode> Shadows<D, M> {
    /// For a slice that may lend its own cells, `lent` has those that earlier arguments lend.
    #[inline]
    pub fn new<T: Target<Tangent = D> + ?Sized>(
        (tape, matrix): (&mut Tape<M>, &mut Matrix<M>),
        value: &T,
        place: Ptr<T::Borrowed<M>>,
        lent: Option<&[Cells<M>]>,
    ) -> Self {
        let cells = if lent.is_some() && !matrix.is_used { own_cells::<T, M>(value, place) } else { Ptr::EMPTY };
        let span = |run: Cells<M>| run.start().address()..run.start().address() + run.len() * size_of::<f64>();
        let is_apart = |&other: &Cells<M>| span(other).end <= span(cells).start || span(cells).end <= span(other).start;
        if !cells.is_null() && lent.into_iter().flatten().all(is_apart) {
            return Shadows { account: None, cells };
        }
        if is_constant::<Shared, &T, M>(&value, place) {
            return Shadows { account: None, cells: Ptr::EMPTY };
        }
        let suits = |Account { port, .. }: &Account<D, M>| {
            let (mut known, mut is_same) = (port.cells.runs().map(span), true);
            let mut compare = each_run::<M, _>(|run| is_same &= known.next() == Some(span(run)));
            T::walk_borrowed(Side::Read(value), Side::Absent, place, &mut compare);
            is_same && known.next().is_none() && port.zero.as_ref().is_some_and(|zero| has_shape(value, zero))
        };
        let account =
            recall(tape, suits, || Account { port: Port::new::<Shared, &T>(&value, place), spare: Cell::new(None) });
        if matrix.is_used {
            matrix.add_inputs(account.port.cells.each());
        }
        Shadows { account: Some(account), cells: Ptr::EMPTY }
    }

    #[inline]
    pub fn lend(&self) -> Loan<D, M> {
        let tangent = self.account.as_ref().and_then(|account| account.spare.take().or_else(|| account.port.zero()));
        Loan { tangent, cells: self.cells }
    }

    /// Takes what the pullback has added. `what` names the argument.
    #[inline]
    pub fn settle(&self, what: &str, loan: Loan<D, M>, row: &mut Row) {
        let (Some(Account { port, spare }), Some(mut gradient)) = (self.account.as_deref(), loan.tangent) else {
            return;
        };
        port.add(what, Some(&gradient), row);
        D::ad_walk(Side::Write(&mut gradient), Side::Absent, Ptr::NULL, &mut Fill(0.0));
        spare.set(Some(gradient).filter(|gradient| port.zero.as_ref().is_some_and(|zero| has_shape(zero, gradient))));
    }
}

/// What lends an frule the tangent of a `&` argument.
pub struct Tangents<D>(Option<Rc<Cell<Option<D>>>>);

impl<D: Differentiable<Tangent = D> + 'static> Tangents<D> {
    /// A tangent that is worth using again has memory of its own.
    #[inline]
    pub fn new<M>(tape: &mut Tape<M>) -> Self {
        Tangents(core::mem::needs_drop::<D>().then(|| recall(tape, |_| true, Cell::default)))
    }

    /// The tangent in a direction, of an argument that has `first` floats before it.
    #[inline]
    pub fn lend<T: Target<Tangent = D> + ?Sized, M: Mode>(
        &self,
        (directions, direction): (&Directions<M>, usize),
        (value, first): (&T, usize),
        place: Ptr<T::Borrowed<M>>,
        is_slice: bool,
    ) -> Loan<Tangent<T>, M> {
        let is_lane = !directions.are_units() && !is_constant::<Shared, &T, M>(&value, place);
        let cells = if is_lane && is_slice { own_cells::<T, M>(value, place) } else { Ptr::EMPTY };
        if !cells.is_null() {
            return Loan { tangent: None, cells };
        }
        let spare = self.0.as_ref().filter(|_| is_lane).and_then(|spare| spare.take());
        let tangent = spare.filter(|spare| has_shape(value, spare)).map(|mut spare| {
            let export = &mut export::<M, _>(Lane(direction));
            T::walk_borrowed(Side::Read(value), T::view(Side::Write(&mut spare)), place, export);
            spare
        });
        Loan { tangent: tangent.or_else(|| directions.tangent::<Shared, &T>(direction, (&value, first), place)), cells }
    }

    #[inline]
    pub fn settle<M: Mode>(&self, loan: Loan<D, M>) {
        if let (Some(spare), Some(tangent)) = (&self.0, loan.tangent) {
            spare.set(Some(tangent));
        }
    }
}
