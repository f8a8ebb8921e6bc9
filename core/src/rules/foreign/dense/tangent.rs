//! The walk that pairs a value, its tangent and its shadow, which may each have other strides.

use super::grid::Grid;
use super::shadow::Memory;
use super::shadow::span;
use super::{Dense, Outer, Shape};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Float;
use crate::runtime::shadow::Real;
use crate::tangent::Differentiable;
use crate::tangent::walk::{Fit, Label, Run, Side, Walker, items_behind};
use core::fmt::Debug;

/// `f32` or `f64`.
pub trait Element: Float + Differentiable<Tangent = Self> + Debug + PartialEq {}

impl<T: Float + Differentiable<Tangent = T> + Debug + PartialEq> Element for T {}

/// How a walk gets at the floats of a value.
pub trait Exposed: Dense {
    /// Whether they can be overwritten.
    const IS_WRITABLE: bool = true;

    /// The floats, if they lie in the order in which they are counted.
    #[inline]
    fn slice(&self) -> Option<&[Self::Float]> {
        None
    }

    #[inline]
    fn slice_mut(&mut self) -> Option<&mut [Self::Float]> {
        None
    }

    /// Tells `walker` the way to the float that is counted as `index`.
    fn enter(&self, index: usize, walker: &mut impl Walker) {
        match self.shape() {
            [1, _] | [_, 1] => walker.enter(Label::Index(index)),
            [rows, _] => walker.enter(Label::Key(&(index % rows, index / rows))),
        }
    }

    /// Overwrites floats that are no slice.
    fn assign(&mut self, _floats: &[Self::Float]) {
        unreachable!("the floats are a slice, or cannot be written")
    }
}

/// Shows `visit` the floats of a side as a slice, which is a copy if they are not one.
#[inline]
fn with_slice<X: Exposed + ?Sized>(side: Side<X>, visit: impl FnOnce(Side<[X::Float]>)) {
    let Some(value) = side.get().filter(|value| value.slice().is_none()) else {
        return visit(side.map(X::slice, X::slice_mut));
    };
    let (len, zero) = (value.shape().iter().product(), X::Float::narrow(0.0));
    let (mut small, mut large) = ([zero; 16], Vec::new());
    let copy = small.get_mut(..len).unwrap_or_else(|| {
        large.resize(len, zero);
        &mut large
    });
    value.floats().enumerate().for_each(|(index, float)| copy[index] = float);
    match side {
        Side::Write(value) if X::IS_WRITABLE => {
            visit(Side::Write(copy));
            value.assign(copy);
        }
        _ => visit(Side::Read(copy)),
    }
}

fn pointer<T>(side: Side<[T]>) -> Ptr<[T]> {
    match side {
        Side::Absent => Ptr::EMPTY,
        Side::Read(floats) => Ptr::to_shared(floats),
        Side::Write(floats) => Ptr::to(floats),
    }
}

/// Whether two floats of a view are one in memory, and so could not each have a tangent.
fn overlaps([rows, columns]: Shape, strides: [isize; 2], outer: &Outer) -> bool {
    let [down, across] = strides.map(isize::unsigned_abs);
    if !outer.lens().is_empty() {
        // Each axis must step over all the faster ones.
        let axes = outer.axes((0, 0)).map(|(len, stride)| (stride.unsigned_abs(), len)).chain([(down, rows)]);
        let mut axes: Vec<_> = axes.filter(|(_, len)| *len > 1).collect();
        axes.sort_unstable();
        let step = |reach, (stride, len)| (stride > reach).then_some(reach + stride * (len - 1));
        return rows * columns > 0 && axes.into_iter().try_fold(0, step).is_none();
    }
    let (mut divisor, mut rest) = (down, across);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    let is_repeated = (rows > 1 && down == 0) || (columns > 1 && across == 0);
    rows * columns > 1 && (is_repeated || (divisor > 0 && across / divisor < rows && down / divisor < columns))
}

/// The lengths of an axis along which two values differ.
#[inline]
fn difference((a, outer): (Shape, Outer), (b, other): (Shape, Outer)) -> Option<(usize, usize)> {
    let further = outer.lens().iter().copied().zip(other.lens().iter().copied());
    a.into_iter().zip(b).chain(further).find(|(a, b)| a != b)
}

#[inline]
pub fn walk<X, W: Walker>(
    value: Side<X>,
    mut tangent: Side<X::Tangent>,
    place: Ptr<impl Memory<W::Mode>>,
    walker: &mut W,
) where
    X: Exposed<Float: Element> + Differentiable<Tangent: Exposed<Float = X::Float>> + ?Sized,
{
    const {
        assert!(
            X::IS_WRITABLE || !W::CHANGES_VALUES,
            "a view or a factorisation cannot be moved along a tangent; use the owned array in its place"
        );
    }
    let Some(array) = value.get() else { return };
    let shape = array.shape();
    if W::NAMES {
        return (0..shape[0] * shape[1]).for_each(|index| {
            array.enter(index, walker);
            walker.floats::<X::Float>(Run { len: 1, values: Ptr::EMPTY, tangents: Ptr::EMPTY, cells: Ptr::EMPTY });
            walker.leave();
        });
    }
    if let Some((len, other)) =
        tangent.get().and_then(|tangent| difference((shape, array.outer()), (tangent.shape(), tangent.outer())))
    {
        if let (Fit::Exactly, Side::Write(tangent)) = (W::FIT, &mut tangent) {
            **tangent = array.zero_tangent();
        } else {
            walker.differ(len, other);
            tangent = Side::Absent;
        }
    }

    let is_packed = array.slice().is_some() && tangent.get().is_none_or(|tangent| tangent.slice().is_some());
    let mut grid = Grid::of(array, place);
    if grid.is_null() && is_packed {
        let (values, tangents) = (value.map(X::slice, X::slice_mut), tangent.map(Exposed::slice, Exposed::slice_mut));
        let made = items_behind(values, tangents, Ptr::EMPTY.start().run(shape[0] * shape[1]), walker);
        return made.into_iter().for_each(|cells| Memory::provide::<X>(place, 0, cells.cast(), 0));
    }
    let (first, len) = span(array);
    if let Some(cells) = grid.is_null().then(|| walker.room::<Real<W::Mode>>(len)).flatten() {
        let is_apart = !overlaps(shape, array.strides(), &array.outer());
        assert!(is_apart, "cotangent: the elements of an active view overlap; pass an owned copy of it");
        Memory::provide::<X>(place, array.layout(), cells, first);
        grid = Grid::of(array, place);
    }
    let value = if W::READS_VALUES { value } else { Side::Absent };
    with_slice(value, |values| with_slice(tangent, |tangents| show(pointer(values), pointer(tangents), grid, walker)));
}

#[inline]
fn show<F: Float, M: Mode>(values: Ptr<[F]>, tangents: Ptr<[F]>, grid: Grid<M>, walker: &mut impl Walker<Mode = M>) {
    match grid.run() {
        Some(cells) if cells.len() == 0 => {}
        Some(cells) => walker.floats(Run { len: cells.len(), values, tangents, cells }),
        None => grid.each(|index, cell| {
            let (values, tangents) = (values.part(index, 1), tangents.part(index, 1));
            walker.floats(Run { len: 1, values, tangents, cells: cell.run(1) });
        }),
    }
}

/// Implements `Differentiable` for types that are [`Exposed`], with the tangent and its zero. One that is `packed` is
/// laid out as its floats, and as its tangent is. If it is `apart`, only its tangent and its shadow are.
macro_rules! differentiable {
    ($([$($generics:tt)*] $X:ty $(where [$($bounds:tt)*])? => $Tangent:ty, |$this:ident| $zero:expr
       $(, packed $Float:ty: $is_packed:expr $(, apart $is_apart:literal)?)?;)*) => {$(
        impl<$($generics)*> Differentiable for $X $(where $($bounds)*)? {
            type Tangent = $Tangent;
            $(const AD_PACKING: Packing = if $is_packed { <$Float>::AD_PACKING } else { Packing::Loose };
            const AD_IS_TANGENT: bool = true $(&& !$is_apart)?;)?

            #[inline]
            fn zero_tangent(&$this) -> $Tangent {
                $zero
            }

            #[inline]
            fn ad_walk<W: Walker>(value: Side<Self>, tangent: Side<$Tangent>, shadow: At<Self, W::Mode>, walker: &mut W) {
                $crate::rules::foreign::dense::tangent::walk(value, tangent, shadow, walker);
            }
        }
    )*};
}
