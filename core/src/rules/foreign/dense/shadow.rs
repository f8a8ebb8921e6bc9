//! The two shadows: one for floats that a value holds inline, and one for floats behind a pointer.

use super::{Dense, Outer, Shape};
use crate::rules::define::prelude::*;
use crate::runtime::call::Collection;
use crate::runtime::shadow::{Real, Shapeless, Visit};

/// The shadow of `R` by `C` floats that are inline.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Fixed<M: Mode, const R: usize, const C: usize>(pub [[Real<M>; R]; C]);

/// The shadow of an array on the heap, which owns its cells, or of a view, which borrows them.
#[derive(Clone, Copy)]
pub struct Heap<M: Mode> {
    owned: Buf<Real<M>>,
    borrowed: Ptr<[Real<M>]>,
    first: usize,
    /// The [`Dense::layout`] that the cells mirror.
    layout: usize,
}

pub const MOVED: &str = "cotangent: an active array that is shared or has spare room was laid out anew, by a write or a \
                         clone; call `to_owned()` on it first";

impl<M: Mode> Heap<M> {
    #[inline]
    pub fn owning(owned: Buf<Real<M>>, first: usize) -> Self {
        Heap { owned, borrowed: Ptr::EMPTY, first, layout: 0 }
    }

    #[inline]
    pub fn borrowing(borrowed: Ptr<[Real<M>]>, first: usize) -> Self {
        Heap { owned: Buf::ZERO, borrowed, first, layout: 0 }
    }

    #[inline]
    pub fn starting_at(self, first: usize) -> Self {
        Heap { first, ..self }
    }
}

impl<M: Mode, const R: usize, const C: usize> Shadow for Fixed<M, R, C> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Fixed(Shadow::ZERO);

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        self.0.visit(&mut other.0, visitor);
    }
}

impl<M: Mode> Shadow for Heap<M> {
    type Live = Yes;
    type Holds = Yes;
    const ZERO: Self = Heap { owned: Buf::ZERO, borrowed: Ptr::EMPTY, first: 0, layout: 0 };
    const OWNS: bool = true;

    #[inline]
    fn visit(&mut self, other: &mut Self, visitor: &mut impl Visit) {
        visitor.buffer(&mut self.owned, &mut other.owned);
        visitor.slice(&mut self.borrowed, &mut other.borrowed);
        visitor.link(&mut self.first, &mut other.first);
        visitor.link(&mut self.layout, &mut other.layout);
    }
}

impl<M: Mode, const R: usize, const C: usize> Shapeless for Fixed<M, R, C> {}

impl<N: Mode, X: Dense + ?Sized> ZeroOf<X> for Heap<N> {
    fn zero_of<M: Mode>(tape: &mut Tape<M>, value: &X) -> Self {
        let (first, len) = span(value);
        if X::BORROWS {
            Self::ZERO
        } else {
            Heap { layout: value.layout(), ..Self::owning(Buf::zeros(tape, len), first) }
        }
    }
}

/// One of the two shadows.
pub trait Memory<M: Mode>: Shadow {
    /// The cells of the shadow at `place`, and which of them is the first float's. They are null for a constant.
    fn cells(place: Ptr<Self>, value: &(impl Dense + ?Sized)) -> (Ptr<[Real<M>]>, usize);

    /// The shadow that has the cells of `buffer`. It records steps.
    fn adopt(tape: &mut Tape<M>, buffer: Buf<Real<M>>, first: usize) -> Held<Self>;

    /// Gives a shadow that has no cells some that outlive the sweep.
    #[inline]
    fn provide<X: Dense + ?Sized>(_place: Ptr<Self>, _layout: usize, _cells: Ptr<[Real<M>]>, _first: usize) {}
}

impl<M: Mode, const R: usize, const C: usize> Memory<M> for Fixed<M, R, C> {
    #[inline]
    fn cells(place: Ptr<Self>, _: &(impl Dense + ?Sized)) -> (Ptr<[Real<M>]>, usize) {
        (place.field(0).run(R * C), 0)
    }

    #[inline]
    fn adopt(tape: &mut Tape<M>, buffer: Buf<Real<M>>, _: usize) -> Held<Self> {
        assert!(buffer.items().len() == R * C, "cotangent: a matrix was not made from one float for each element");
        let held = Held::read(tape, buffer.items().start().field(0));
        release(tape, buffer);
        held
    }
}

impl<M: Mode> Memory<M> for Heap<M> {
    #[inline]
    fn cells(place: Ptr<Self>, value: &(impl Dense + ?Sized)) -> (Ptr<[Real<M>]>, usize) {
        let Heap { owned, borrowed, first, layout } = place.get().unwrap_or(Self::ZERO);
        assert!(layout == 0 || layout == value.layout(), "{MOVED}");
        (if borrowed.is_null() { owned.items() } else { borrowed }, first)
    }

    #[inline]
    fn adopt(_: &mut Tape<M>, buffer: Buf<Real<M>>, first: usize) -> Held<Self> {
        Held::bare(Self::owning(buffer, first))
    }

    #[inline]
    fn provide<X: Dense + ?Sized>(place: Ptr<Self>, layout: usize, cells: Ptr<[Real<M>]>, first: usize) {
        let shadow = if X::BORROWS { Self::borrowing(cells, first) } else { Self::owning(Buf::borrowed(cells), first) };
        place.set(Heap { layout, ..shadow });
    }
}

/// A type that has one of the two shadows.
pub trait Mirrored<M: Mode>: Dense + Shadowed<Shadow<M>: Memory<M>> {}

impl<M: Mode, X: Dense + Shadowed<Shadow<M>: Memory<M>> + ?Sized> Mirrored<M> for X {}

/// A wrapper such as nalgebra's `Unit` has the shadow of what it dereferences to.
macro_rules! transparent {
    ($([$($generics:tt)*] $Shadow:ty),*) => {$(
        crate::__peeled!([$($generics)*] $Shadow);

        impl<$($generics)*> Collection for $Shadow {}

        impl<$($generics)*> Follow for $Shadow {
            type Target = Self;

            #[inline]
            fn follow(this: Ptr<Self>) -> Ptr<Self> {
                this
            }
        }
    )*};
}

transparent!([M: Mode, const R: usize, const C: usize] Fixed<M, R, C>, [M: Mode] Heap<M>);

/// The position of the first float in the stretch of memory that a value covers, and the length of that stretch.
#[inline]
pub fn span(value: &(impl Dense + ?Sized)) -> (usize, usize) {
    extent(value.shape(), value.strides(), &value.outer())
}

#[inline]
fn extent(shape: Shape, strides: [isize; 2], outer: &Outer) -> (usize, usize) {
    if shape.contains(&0) {
        return (0, 0);
    }
    let axes = outer.axes((shape[1], strides[1])).chain([(shape[0], strides[0])]);
    let reaches = axes.map(|(len, stride)| (len - 1) as isize * stride);
    reaches.fold((0, 1), |(first, len), reach| (first + reach.min(0).unsigned_abs(), len + reach.unsigned_abs()))
}
