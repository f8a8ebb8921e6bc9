//! Indices that are no `usize`. A loop over `iter()` indexes its collection, which may have two dimensions.

/// A collection that is iterated row by row, and indexed by row and column.
pub trait Grid {
    fn ad_row_length(&self) -> usize;
}

impl<G: Grid + ?Sized> Grid for &G {
    #[inline(always)]
    fn ad_row_length(&self) -> usize {
        G::ad_row_length(self)
    }
}

impl<G: Grid + ?Sized> Grid for &mut G {
    #[inline(always)]
    fn ad_row_length(&self) -> usize {
        G::ad_row_length(self)
    }
}

/// A collection, for which autoref picks [`InGrid`] or else [`InLine`].
pub struct Iterated<'a, C: ?Sized>(pub &'a C);

pub trait InGrid {
    fn ad_index_at(&self, position: usize) -> (usize, usize);
}

impl<C: Grid + ?Sized> InGrid for Iterated<'_, C> {
    #[inline(always)]
    fn ad_index_at(&self, position: usize) -> (usize, usize) {
        let length = self.0.ad_row_length();
        (position / length, position % length)
    }
}

pub trait InLine {
    #[inline(always)]
    fn ad_index_at<I>(&self, position: I) -> I {
        position
    }
}

impl<C: ?Sized> InLine for &Iterated<'_, C> {}

/// What ndarray's `s![..]` makes.
#[diagnostic::on_unimplemented(
    message = "cotangent cannot see inside the macro `s!`, which is given an active value",
    note = "write its expansion out, make it an #[autodiff] function, or wrap the call in `constant(..)`"
)]
pub trait Selection {}

#[inline(always)]
pub fn selection<S: Selection>(selection: S) -> S {
    selection
}

/// The position of an element in a literal such as `vector![..]`. A macro that accepts these computes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ordinal(pub usize);

#[diagnostic::on_unimplemented(
    message = "cotangent cannot see inside this macro, which is given an active value",
    note = "write its expansion out, make it an #[autodiff] function, or wrap the call in `constant(..)`"
)]
pub trait Literal {
    fn ordinals(&self) -> impl Iterator<Item = &Ordinal>;
}

/// Tells a library's macro from another of its name.
#[inline(always)]
#[track_caller]
pub fn verify_literal(literal: &impl Literal, len: usize) {
    let is_in_order = literal.ordinals().map(|ordinal| ordinal.0).eq(0..len);
    assert!(is_in_order, "this macro has the name of nalgebra's or ndarray's, but orders its elements differently");
}
