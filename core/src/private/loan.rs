//! A returned `&mut` has a shadow of its own. After each write through it, the caller puts that
//! shadow back where the reference points, by the path that the callee left in a [`Loan`].

use super::{Inert, Pass, Region, Slot, Transfer};
use alloc::rc::Rc;
use core::marker::PhantomData;

#[derive(Clone, Copy)]
pub enum Direction {
    Forward,
    Reverse,
}

/// `home = copy`, or the transpose of that.
#[inline(always)]
pub fn put<H: Transfer<C> + ?Sized, C: ?Sized>(direction: Direction, home: &mut H, copy: &mut C) {
    match direction {
        Direction::Forward => home.assign(Some(copy)),
        Direction::Reverse => home.drain(copy),
    }
}

/// Where in one argument a call's result points.
pub trait Loan: Clone + 'static {
    type Source: Region + ?Sized;
    type Result: Region;
    fn put_back(&self, direction: Direction, source: Slot<'_, Self::Source>, result: Slot<'_, Self::Result>);
}

#[derive(Clone, Copy)]
pub struct NoLoan;

impl Loan for NoLoan {
    type Source = Inert;
    type Result = Inert;

    #[inline(always)]
    fn put_back(&self, _: Direction, _: Slot<'_, Inert>, _: Slot<'_, Inert>) {}
}

pub struct Lent<S: ?Sized, R, F> {
    len: usize,
    put: F,
    regions: PhantomData<fn(&S, &R)>,
}

/// A loan from an argument of `len` elements, if it is a slice.
#[inline(always)]
pub fn lent<S: ?Sized, R, F: Fn(Direction, &mut S, &mut R)>(len: usize, put: F) -> Lent<S, R, F> {
    Lent { len, put, regions: PhantomData }
}

impl<S: ?Sized, R, F: Clone> Clone for Lent<S, R, F> {
    fn clone(&self) -> Self {
        Self { len: self.len, put: self.put.clone(), regions: PhantomData }
    }
}

impl<S: Region + ?Sized, R: Region, F: Fn(Direction, &mut S, &mut R) + Clone + 'static> Loan for Lent<S, R, F> {
    type Source = S;
    type Result = R;

    #[inline(always)]
    fn put_back(&self, direction: Direction, source: Slot<'_, S>, result: Slot<'_, R>) {
        let (mut spare_source, mut spare_result) = (S::blank(), R::blank());
        (self.put)(direction, source.open(self.len, &mut spare_source), result.open(0, &mut spare_result));
    }
}

type PutBack<S, R> = dyn Fn(Direction, Slot<'_, S>, Slot<'_, R>);

/// A loan whose type does not depend on the function that made it.
pub struct AnyLoan<S: Region + ?Sized, R: Region>(Option<Rc<PutBack<S, R>>>);

impl<S: Region + ?Sized, R: Region> AnyLoan<S, R> {
    pub const NONE: Self = Self(None);

    pub fn new(loan: impl Loan<Source = S, Result = R>) -> Self {
        Self(Some(Rc::new(move |direction, source, result| loan.put_back(direction, source, result))))
    }
}

impl<S: Region + ?Sized, R: Region> Clone for AnyLoan<S, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: Region + ?Sized, R: Region> Loan for AnyLoan<S, R> {
    type Source = S;
    type Result = R;

    fn put_back(&self, direction: Direction, source: Slot<'_, S>, result: Slot<'_, R>) {
        if let Some(put_back) = &self.0 {
            put_back(direction, source, result);
        }
    }
}

#[inline(always)]
pub fn put_back<L, S, R>(direction: Direction, loan: Option<&L>, source: &mut S, result: &mut R)
where
    L: Loan,
    S: Pass<L::Source> + ?Sized,
    R: Pass<L::Result> + ?Sized,
{
    if let Some(loan) = loan {
        loan.put_back(direction, source.exclusive(), result.exclusive());
    }
}

/// Moves the shadow of a call's result out of `source` for `edit`, and then back. That is its own transpose.
#[inline(always)]
pub fn edit_lent<L: Loan, S>(loan: Option<&L>, source: &mut S, edit: impl FnOnce(&mut L::Result))
where
    L::Result: Region<Owned = L::Result>,
    S: Pass<L::Source> + ?Sized,
{
    let Some(loan) = loan else { return };
    let mut whole = L::Result::blank();
    loan.put_back(Direction::Reverse, source.exclusive(), Slot::Exact(&mut whole));
    edit(&mut whole);
    loan.put_back(Direction::Forward, source.exclusive(), Slot::Exact(&mut whole));
}

/// Fails the build where generic code would lose track of a `&mut`.
#[inline(always)]
pub fn holds_no_loan<T: super::Differentiable + ?Sized>() {
    const {
        assert!(
            !T::AD_HOLDS_LOAN,
            "cotangent cannot follow a `&mut` through a generic parameter or a collection; pass an index instead"
        );
    }
}

pub trait NoLoanIfDifferentiable<T: super::Differentiable + ?Sized> {
    #[inline(always)]
    fn ad_no_loan(&self) {
        holds_no_loan::<T>();
    }
}

impl<T: super::Differentiable + ?Sized> NoLoanIfDifferentiable<T> for super::TypeOf<T> {}

pub trait NoLoanOtherwise {
    #[inline(always)]
    fn ad_no_loan(&self) {}
}

impl<T: ?Sized> NoLoanOtherwise for &super::TypeOf<T> {}
