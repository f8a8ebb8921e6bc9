//! [`Differentiable`], and the one traversal that it offers: of a value, its tangent and its shadow together.

use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Float;
use crate::runtime::shadow::{Real, Shadow, ShadowOf, Shadowed};
use core::fmt::Debug;

/// A type whose values can carry a derivative. Implement it by deriving it.
///
/// ```
/// use cotangent::prelude::*;
///
/// #[derive(Differentiable)]
/// struct Layer {
///     weights: Vec<f64>,
///     updates: usize,
/// }
///
/// let layer = Layer { weights: vec![1.0, 2.0], updates: 0 };
/// assert_eq!(layer.zero_tangent().weights, [0.0, 0.0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no derivative",
    label = "neither differentiable nor Const",
    note = "add `#[derive(Differentiable)]` to the type, or declare it Const: `#[autodiff(argument = Const)]` \
            for an argument, `#[activity(Const)]` for a field"
)]
pub trait Differentiable: Shadowed {
    /// The type of this type's gradients and tangents.
    type Tangent: Differentiable<Tangent = Self::Tangent> + Clone + Debug + PartialEq + 'static;

    /// A tangent of this value's shape, filled with zeros.
    fn zero_tangent(&self) -> Self::Tangent;

    #[doc(hidden)]
    const AD_PACKING: Packing = Packing::Loose;

    /// Whether the type is its own tangent, so that its packing is the value's too.
    #[doc(hidden)]
    const AD_IS_TANGENT: bool = false;

    #[doc(hidden)]
    const AD_IS_FLOAT: bool = false;

    /// Shows `walker` the floats of `value` in declaration order, with those of the other two where they have them.
    #[doc(hidden)]
    fn ad_walk<W: Walker>(
        value: Side<'_, Self>,
        tangent: Side<'_, Self::Tangent>,
        shadow: Ptr<ShadowOf<Self, W::Mode>>,
        walker: &mut W,
    );
}

/// Whether a type's tangent and its shadow are both laid out as an array of its floats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    /// Neither has a size.
    Empty,
    F32,
    F64,
    Loose,
}

impl Packing {
    /// The packing of two fields of a `repr(C)` struct.
    pub const fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Empty, only) | (only, Self::Empty) => only,
            (Self::F32, Self::F32) | (Self::F64, Self::F64) => self,
            _ => Self::Loose,
        }
    }

    /// Whether the tangent can serve as the shadow, with no copy.
    pub const fn is_shadow<M: Mode>(self) -> bool {
        matches!(self, Self::F64) && size_of::<Real<M>>() == size_of::<f64>()
    }
}

/// A value or a tangent that a walk may read, or change. An absent tangent is zero.
#[derive(Default)]
pub enum Side<'a, T: ?Sized> {
    #[default]
    Absent,
    Read(&'a T),
    Write(&'a mut T),
}

impl<'a, T: ?Sized> Side<'a, T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        match self {
            Self::Absent => None,
            Self::Read(part) => Some(part),
            Self::Write(part) => Some(part),
        }
    }

    #[inline]
    pub fn map<U: ?Sized>(
        self,
        read: impl FnOnce(&'a T) -> Option<&'a U>,
        write: impl FnOnce(&'a mut T) -> Option<&'a mut U>,
    ) -> Side<'a, U> {
        match self {
            Self::Absent => Side::Absent,
            Self::Read(whole) => read(whole).map_or(Side::Absent, Side::Read),
            Self::Write(whole) => write(whole).map_or(Side::Absent, Side::Write),
        }
    }

    #[inline]
    pub fn lend(&mut self) -> Side<'_, T> {
        match self {
            Self::Absent => Side::Absent,
            Self::Read(part) => Side::Read(part),
            Self::Write(part) => Side::Write(part),
        }
    }

    #[inline]
    fn pointer(self) -> Option<Ptr<T>> {
        match self {
            Self::Absent => None,
            Self::Read(part) => Some(Ptr::to_shared(part)),
            Self::Write(part) => Some(Ptr::to(part)),
        }
    }
}

impl<'a, T> Side<'a, T> {
    /// A slice of one.
    #[inline]
    pub fn alone(self) -> Side<'a, [T]> {
        self.map(|one| Some(core::slice::from_ref(one)), |one| Some(core::slice::from_mut(one)))
    }
}

impl<T> Side<'_, [T]> {
    #[inline]
    pub fn count(&self) -> usize {
        self.get().map_or(0, <[T]>::len)
    }

    #[inline]
    fn item(&mut self, index: usize) -> Side<'_, T> {
        self.lend().map(|items| items.get(index), |items| items.get_mut(index))
    }

    /// The same memory as `len` of `U`. It may be written only if this side may.
    #[inline]
    pub(super) fn recast<U>(self, len: usize) -> Ptr<[U]> {
        self.pointer().map_or(Ptr::EMPTY, |items| items.start().field::<U>(0).run(len))
    }
}

/// Floats that are adjacent in each of the three. A part that is absent is null.
pub struct Run<F, M: Mode> {
    pub len: usize,
    /// May be null unless the walker reads values.
    pub values: Ptr<[F]>,
    pub tangents: Ptr<[F]>,
    pub cells: Ptr<[Real<M>]>,
}

/// What a walk does to a writable tangent whose shape is not the value's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Never,
    /// Gives it the variants that it had left out as zeros.
    Grow,
    Exactly,
}

/// A step on the way from a value to one of its floats.
pub enum Label<'a> {
    Field(&'a str),
    Index(usize),
    Key(&'a dyn Debug),
}

pub trait Walker: Sized {
    type Mode: Mode;
    const READS_VALUES: bool = false;
    const CHANGES_VALUES: bool = false;
    const FIT: Fit = Fit::Never;
    /// Whether it is shown one float at a time, and is told the way to each.
    const NAMES: bool = false;

    fn floats<F: Float>(&mut self, run: Run<F, Self::Mode>);

    fn enter(&mut self, _label: Label<'_>) {}

    fn leave(&mut self) {}

    /// A collection and its tangent differ in length.
    #[inline]
    fn differ(&mut self, _value: usize, _tangent: usize) {}

    /// Zeroed memory for the shadows behind a pointer, if this walk builds the shadow.
    #[inline]
    fn room<S: Shadow>(&mut self, _len: usize) -> Option<Ptr<[S]>> {
        None
    }

    /// Whether a tangent of so many floats is to be the shadow itself. They are then not shown to the walker.
    #[inline]
    fn adopts(&mut self, _floats: usize) -> bool {
        false
    }

    /// Hears of so many floats that another walker has adopted.
    #[inline]
    fn skip(&mut self, _floats: usize) {}
}

/// Replaces the tangent of an enum by a zero of the value's variant, if the walker asks for that.
#[inline]
pub fn fit<W: Walker, T: Differentiable + ?Sized>(
    value: &Side<'_, T>,
    tangent: &mut Side<'_, T::Tangent>,
    is_blank: impl FnOnce(&T) -> bool,
    agree: impl FnOnce(&T, &T::Tangent) -> bool,
) {
    if let (Fit::Grow | Fit::Exactly, Some(value), Side::Write(tangent)) = (W::FIT, value.get(), tangent)
        && !agree(value, tangent)
        && (W::FIT == Fit::Exactly || !is_blank(value))
    {
        **tangent = value.zero_tangent();
    }
}

/// Walks a part of a value, unless that is absent.
#[inline]
pub fn part<T: Differentiable + ?Sized, W: Walker>(
    value: Side<'_, T>,
    tangent: Side<'_, T::Tangent>,
    shadow: Ptr<ShadowOf<T, W::Mode>>,
    walker: &mut W,
) {
    if value.get().is_some() {
        T::ad_walk(value, tangent, shadow, walker);
    }
}

/// Walks a part that has a name.
#[inline]
pub fn labelled<T: Differentiable + ?Sized, W: Walker>(
    label: Label<'_>,
    value: Side<'_, T>,
    tangent: Side<'_, T::Tangent>,
    shadow: Ptr<ShadowOf<T, W::Mode>>,
    walker: &mut W,
) {
    if W::NAMES {
        walker.enter(label);
    }
    part(value, tangent, shadow, walker);
    if W::NAMES {
        walker.leave();
    }
}

/// Walks the elements of a slice, in one run if they are packed.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn items<T: Differentiable, W: Walker>(
    mut values: Side<'_, [T]>,
    mut tangents: Side<'_, [T::Tangent]>,
    cells: Ptr<[ShadowOf<T, W::Mode>]>,
    walker: &mut W,
) {
    let len = values.count();
    let is_even = tangents.get().is_none_or(|tangents| tangents.len() == len);
    if !is_even {
        walker.differ(len, tangents.count());
    }
    match const { if (T::AD_IS_TANGENT || !W::READS_VALUES) && !W::NAMES { T::AD_PACKING } else { Packing::Loose } } {
        Packing::Empty => {}
        Packing::F32 if is_even => packed::<f32, T, W>(values, tangents, cells, walker),
        Packing::F64 if is_even => packed::<f64, T, W>(values, tangents, cells, walker),
        _ => (0..len).for_each(|index| {
            labelled(Label::Index(index), values.item(index), tangents.item(index), cells.at(index), walker);
        }),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn packed<F: Float, T: Differentiable, W: Walker>(
    values: Side<'_, [T]>,
    tangents: Side<'_, [T::Tangent]>,
    cells: Ptr<[ShadowOf<T, W::Mode>]>,
    walker: &mut W,
) {
    let len = values.count() * (size_of::<T::Tangent>() / size_of::<F>());
    if len > 0 {
        let values = if T::AD_IS_TANGENT { values.recast(len) } else { Ptr::EMPTY };
        let cells = cells.start().field::<Real<W::Mode>>(0).run(len);
        walker.floats::<F>(Run { len, values, tangents: tangents.recast(len), cells });
    }
}

/// Walks elements whose shadows are behind a pointer. Gives that pointer, if this walk made it.
#[cfg_attr(not(debug_assertions), inline(always))]
#[allow(clippy::type_complexity)]
pub fn items_behind<T: Differentiable, W: Walker>(
    values: Side<'_, [T]>,
    tangents: Side<'_, [T::Tangent]>,
    cells: Ptr<[ShadowOf<T, W::Mode>]>,
    walker: &mut W,
) -> Option<Ptr<[ShadowOf<T, W::Mode>]>> {
    let len = values.count();
    if const { T::AD_PACKING.is_shadow::<W::Mode>() }
        && len > 0
        && tangents.count() == len
        && walker.adopts(len * (size_of::<T::Tangent>() / size_of::<f64>()))
    {
        return Some(tangents.recast(len));
    }
    let made = if cells.is_null() { walker.room(len) } else { None };
    items(values, tangents, made.unwrap_or(cells), walker);
    made
}

/// The same for the one value behind a pointer, which has no index.
#[cfg_attr(not(debug_assertions), inline(always))]
#[allow(clippy::type_complexity)]
pub fn one_behind<T: Differentiable, W: Walker>(
    value: Side<'_, T>,
    tangent: Side<'_, T::Tangent>,
    cell: Ptr<ShadowOf<T, W::Mode>>,
    walker: &mut W,
) -> Option<Ptr<[ShadowOf<T, W::Mode>]>> {
    if W::NAMES {
        part(value, tangent, cell, walker);
        return None;
    }
    items_behind(value.alone(), tangent.alone(), cell.run(1), walker)
}

/// The fields that `$pattern` binds, each as a [`Side`]. They are absent if it does not match.
#[macro_export]
#[doc(hidden)]
macro_rules! __parts {
    ($side:expr, $pattern:pat, $($field:ident)*) => {
        match $side {
            $crate::__private::Side::Read($pattern) => ($($crate::__private::Side::Read($field),)*),
            $crate::__private::Side::Write($pattern) => ($($crate::__private::Side::Write($field),)*),
            _ => ($($crate::__parts!(@absent $field),)*),
        }
    };
    (@absent $field:ident) => { $crate::__private::Side::Absent };
}
