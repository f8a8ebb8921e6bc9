//! The derivative of a `&` argument, which may be far larger than what one call of the rule touches.
//!
//! A long slice of floats lends its own cells. For anything else that is long, the calls of a sweep take turns with one tangent.
//! If the cells are roots, that is read or filled only once.

use super::forward::{Directions, is_constant};
use super::matrix::Matrix;
use super::reverse::{Port, Row};
use super::roots::span;
use crate::api::roles::Shared;
use crate::runtime::memory::{Ptr, Tape, relabel};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Jet;
use crate::runtime::shadow::Real;
use crate::tangent::transfer::{Fill, Lane, each_run, export, measure};
use crate::tangent::walk::Side;
use crate::tangent::{Differentiable, Target};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;

type Cells<M> = Ptr<[Real<M>]>;

/// The floats from which an argument is long. A shorter one is as soon copied.
const LONG: usize = 64;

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

/// The way to the cells of one value, and the tangents that no rule is using.
pub struct Account<D, M: Mode> {
    port: Port<D, M>,
    /// Whether the cells are roots. A spare tangent is then that of its lane, or a gradient that is still to be added.
    is_root: bool,
    spares: Vec<Cell<Option<D>>>,
}

impl<D: Differentiable<Tangent = D> + Clone + 'static, M: Mode> Account<D, M> {
    /// `may_owe` is unset if each gradient is needed at once.
    fn of<T: Target<Tangent = D> + ?Sized>(
        tape: &mut Tape<M>,
        (value, place): (&T, Ptr<T::Borrowed<M>>),
        may_owe: bool,
    ) -> Rc<Self> {
        let suits = |Account { port, is_root, .. }: &Self| {
            let (mut known, mut is_same) = (port.cells.runs().map(span), may_owe || !is_root);
            let mut compare = each_run::<M, _>(|run| is_same &= known.next() == Some(span(run)));
            T::walk_borrowed(Side::Read(value), Side::Absent, place, &mut compare);
            is_same && known.next().is_none() && port.zero.as_ref().is_some_and(|zero| has_shape(value, zero))
        };
        tape.memos().recall(suits, |memos| {
            let port = Port::new::<Shared, &T>(&value, place);
            let is_root = may_owe && port.cells.runs().all(|run| memos.is_root(span(run)));
            let spares = (0..M::Jet::WIDTH.max(1)).map(|_| Cell::new(None)).collect();
            let account = Rc::new(Account { port, is_root, spares });
            if is_root && M::REVERSE {
                let owed = account.clone();
                memos.owe(move || owed.port.add("", owed.spares[0].take().as_ref(), &mut Row::default()));
            }
            account
        })
    }

    fn settle(&self, what: &str, mut gradient: D, row: &mut Row) {
        // The same argument may have been passed twice.
        let (other, fits) =
            (self.spares[0].take(), self.port.zero.as_ref().is_some_and(|zero| has_shape(zero, &gradient)));
        if !(self.is_root && fits && other.is_none()) {
            self.port.add(what, Some(&gradient), row);
            D::ad_walk(Side::Write(&mut gradient), Side::Absent, Ptr::NULL, &mut Fill(0.0));
        }
        self.spares[0].set(other.or(fits.then_some(gradient)));
    }
}

/// What lends a pullback the shadow of a `&` argument.
pub enum Shadows<D, M: Mode> {
    /// For a short argument, or a constant.
    Port(Port<D, M>),
    Account(Rc<Account<D, M>>),
    Cells(Cells<M>),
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
        let is_apart = |&other: &Cells<M>| span(other).end <= span(cells).start || span(cells).end <= span(other).start;
        if !cells.is_null() && lent.into_iter().flatten().all(is_apart) {
            return Shadows::Cells(cells);
        }
        if measure(value, None).floats < LONG || is_constant::<Shared, &T, M>(&value, place) {
            return Shadows::Port(Port::new::<Shared, &T>(&value, place).input(matrix));
        }
        let account = Account::of(tape, (value, place), !matrix.is_used);
        if matrix.is_used {
            matrix.add_inputs(account.port.cells.each());
        }
        Shadows::Account(account)
    }

    /// Those of its own that it lends.
    #[inline]
    pub fn cells(&self) -> Cells<M> {
        if let Shadows::Cells(cells) = self { *cells } else { Ptr::EMPTY }
    }

    #[inline]
    pub fn lend(&self) -> Loan<D, M> {
        let tangent = match self {
            Shadows::Port(port) => port.zero(),
            Shadows::Account(account) => account.spares[0].take().or_else(|| account.port.zero()),
            Shadows::Cells(_) => None,
        };
        Loan { tangent, cells: self.cells() }
    }

    /// Takes what the pullback has added. `what` names the argument.
    #[inline]
    pub fn settle(&self, what: &str, loan: Loan<D, M>, row: &mut Row) {
        match (self, loan.tangent) {
            (Shadows::Port(port), gradient) => port.add(what, gradient.as_ref(), row),
            (Shadows::Account(account), Some(gradient)) => account.settle(what, gradient, row),
            _ => {}
        }
    }
}

/// What lends an frule the tangent of a `&` argument.
pub struct Tangents<D, M: Mode> {
    account: Option<Rc<Account<D, M>>>,
    cells: Cells<M>,
}

impl<D: Differentiable<Tangent = D> + Clone + 'static, M: Mode> Tangents<D, M> {
    #[inline]
    pub fn new<T: Target<Tangent = D> + ?Sized>(
        tape: &mut Tape<M>,
        value: &T,
        place: Ptr<T::Borrowed<M>>,
        is_slice: bool,
    ) -> Self {
        let is_long =
            !M::REVERSE && measure(value, None).floats >= LONG && !is_constant::<Shared, &T, M>(&value, place);
        let cells = if is_long && is_slice { own_cells::<T, M>(value, place) } else { Ptr::EMPTY };
        Tangents { account: (is_long && cells.is_null()).then(|| Account::of(tape, (value, place), true)), cells }
    }

    /// The tangent in a direction, of an argument that has `first` floats before it.
    #[inline]
    pub fn lend<T: Target<Tangent = D> + ?Sized>(
        &self,
        (directions, direction): (&Directions<M>, usize),
        (value, first): (&T, usize),
        place: Ptr<T::Borrowed<M>>,
    ) -> Loan<D, M> {
        let spare = self.spare(directions, direction).and_then(Cell::take).map(|mut spare| {
            if self.account.as_ref().is_some_and(|account| !account.is_root) {
                let export = &mut export::<M, _>(Lane(direction));
                T::walk_borrowed(Side::Read(value), T::view(Side::Write(&mut spare)), place, export);
            }
            spare
        });
        let fresh = || directions.tangent::<Shared, &T>(direction, (&value, first), place);
        Loan { tangent: if self.cells.is_null() { spare.or_else(fresh) } else { None }, cells: self.cells }
    }

    #[inline]
    fn spare(&self, directions: &Directions<M>, direction: usize) -> Option<&Cell<Option<D>>> {
        self.account.as_ref().filter(|_| !directions.are_units())?.spares.get(direction)
    }

    #[inline]
    pub fn settle(&self, (directions, direction): (&Directions<M>, usize), loan: Loan<D, M>) {
        if let Some(spare) = self.spare(directions, direction) {
            spare.set(loan.tangent);
        }
    }
}
