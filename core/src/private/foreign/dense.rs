//! Values and shadows as lists of floats.

use super::operators::Reals;
use crate::__private::{Contiguous, Inert, NoTangent, Scalar, Space};

/// The lengths of two axes. The first is the one along which the list advances.
pub type Dims = [usize; 2];

/// Dimensions, which take no room where the type has them.
pub trait Layout: Copy + 'static {
    fn dims(self) -> Dims;
}

#[derive(Clone, Copy)]
pub struct Fixed<const INNER: usize, const OUTER: usize>;

impl<const INNER: usize, const OUTER: usize> Layout for Fixed<INNER, OUTER> {
    #[inline(always)]
    fn dims(self) -> Dims {
        [INNER, OUTER]
    }
}

impl Layout for Dims {
    #[inline(always)]
    fn dims(self) -> Dims {
        self
    }
}

impl<L: Layout> Layout for Option<L> {
    #[inline(always)]
    fn dims(self) -> Dims {
        self.map_or([0, 0], L::dims)
    }
}

/// A shadow that is one list of floats. Like a `Vec`'s, it may leave trailing zeros out.
pub trait Flat<S> {
    /// Shows the floats that are present.
    fn ad_read(&self, read: impl FnOnce(&[S]));
    /// Lends exactly `len` floats.
    fn ad_edit(&mut self, len: usize, edit: impl FnOnce(&mut [S]));
}

/// A value that is one list of floats, in the order of its shadow's.
#[diagnostic::on_unimplemented(
    message = "this operation has no derivative for `{Self}`",
    note = "it needs `f32` or `f64` elements, at most two dimensions, and no mutable view; or wrap the call in `constant(..)`"
)]
pub trait Dense {
    type Float: Scalar;
    /// Its tangent.
    type Flat: Space<Core = Self::Flat> + Flat<Self::Float>;
    type Layout: Layout;
    type List: Space + Contiguous<Element = Self::Float>;
    /// Selects what the operators mean.
    type Algebra;

    fn ad_layout(&self) -> Self::Layout;
    fn ad_list(&self) -> Self::List;
}

impl<S> Flat<S> for Inert {
    #[inline(always)]
    fn ad_read(&self, _: impl FnOnce(&[S])) {}

    #[inline(always)]
    fn ad_edit(&mut self, _: usize, _: impl FnOnce(&mut [S])) {}
}

impl<S: Scalar> Flat<S> for S {
    #[inline(always)]
    fn ad_read(&self, read: impl FnOnce(&[S])) {
        read(core::slice::from_ref(self));
    }

    #[inline(always)]
    fn ad_edit(&mut self, _: usize, edit: impl FnOnce(&mut [S])) {
        edit(core::slice::from_mut(self));
    }
}

impl<S: Scalar> Dense for S {
    type Float = S;
    type Flat = S;
    type Layout = Fixed<1, 1>;
    type List = [S; 1];
    type Algebra = Reals;

    #[inline(always)]
    fn ad_layout(&self) -> Fixed<1, 1> {
        Fixed
    }

    #[inline(always)]
    fn ad_list(&self) -> [S; 1] {
        [*self]
    }
}

/// Implements [`Flat`] for a [`Contiguous`] shadow.
macro_rules! contiguous {
    ([$($generics:tt)*] $ty:ty, $float:ty) => {
        impl<$($generics)*> $crate::__private::foreign::Flat<$float> for $ty {
            #[inline(always)]
            fn ad_read(&self, read: impl FnOnce(&[$float])) {
                read($crate::__private::Contiguous::present(self));
            }

            #[inline(always)]
            fn ad_edit(&mut self, len: usize, edit: impl FnOnce(&mut [$float])) {
                edit(&mut $crate::__private::Contiguous::up_to(self, len)[..len]);
            }
        }
    };
}

/// Implements [`Dense`] for a type that has the floats and the tangent of another.
macro_rules! wrapper {
    ([$($generics:tt)*] $ty:ty => $inner:ty, |$this:ident| $unwrap:expr) => {
        $crate::__private::foreign::dense::wrapper!(
            [$($generics)*] $ty => $inner, |$this| $unwrap, <$inner as $crate::__private::foreign::Dense>::Algebra
        );
    };
    ([$($generics:tt)*] $ty:ty => $inner:ty, |$this:ident| $unwrap:expr, $algebra:ty) => {
        impl<$($generics)*> $crate::__private::foreign::Dense for $ty
        where
            $inner: $crate::__private::foreign::Dense,
        {
            type Float = <$inner as $crate::__private::foreign::Dense>::Float;
            type Flat = <$inner as $crate::__private::foreign::Dense>::Flat;
            type Layout = <$inner as $crate::__private::foreign::Dense>::Layout;
            type List = <$inner as $crate::__private::foreign::Dense>::List;
            type Algebra = $algebra;

            #[inline(always)]
            fn ad_layout(&self) -> Self::Layout {
                let $this = self;
                <$inner as $crate::__private::foreign::Dense>::ad_layout($unwrap)
            }

            #[inline(always)]
            fn ad_list(&self) -> Self::List {
                let $this = self;
                <$inner as $crate::__private::foreign::Dense>::ad_list($unwrap)
            }
        }
    };
}

pub(super) use {contiguous, wrapper};

wrapper!([] &f32 => f32, |this| this);
wrapper!([] &f64 => f64, |this| this);
wrapper!([S: Scalar] &[S] => [S], |this| this);

contiguous!([S: Scalar] [S], S);
contiguous!([S: Scalar] Vec<S>, S);
contiguous!([S: Scalar, const N: usize] [S; N], S);

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty => $owned:ty, $layout:ty, |$this:pat_param| $dims:expr;)*) => {$(
        impl<S: Scalar, $($generics)*> Dense for $ty {
            type Float = S;
            type Flat = $owned;
            type Layout = $layout;
            type List = $owned;
            type Algebra = ();

            #[inline(always)]
            fn ad_layout(&self) -> $layout {
                let $this = self;
                $dims
            }

            #[inline(always)]
            fn ad_list(&self) -> $owned {
                self.to_owned()
            }
        }
    )*};
}

lists! {
    [] [S] => Vec<S>, Dims, |this| [this.len(), 1];
    [] Vec<S> => Vec<S>, Dims, |this| [this.len(), 1];
    [const N: usize] [S; N] => [S; N], Fixed<N, 1>, |_| Fixed;
}

macro_rules! fallible {
    ($([$($generics:tt)*] $ty:ty, $shadow:ident[$($error:ty)?], $present:ident;)*) => {$(
        impl<S, F: Space + Flat<S>> Flat<S> for $shadow<F $(, $error)?> {
            #[inline(always)]
            fn ad_read(&self, read: impl FnOnce(&[S])) {
                if let $present(inner) = self {
                    inner.ad_read(read);
                }
            }

            #[inline(always)]
            fn ad_edit(&mut self, len: usize, edit: impl FnOnce(&mut [S])) {
                if self.iter().len() == 0 {
                    *self = $present(F::ad_zero());
                }
                if let $present(inner) = self {
                    inner.ad_edit(len, edit);
                }
            }
        }

        impl<D: Dense, $($generics)*> Dense for $ty {
            type Float = D::Float;
            type Flat = $shadow<D::Flat $(, $error)?>;
            type Layout = Option<D::Layout>;
            type List = D::List;
            type Algebra = ();

            #[inline(always)]
            fn ad_layout(&self) -> Self::Layout {
                self.iter().next().map(D::ad_layout)
            }

            #[inline(always)]
            fn ad_list(&self) -> D::List {
                self.iter().next().map_or_else(Space::ad_zero, D::ad_list)
            }
        }
    )*};
}

fallible! {
    [] Option<D>, Option[], Some;
    [E] Result<D, E>, Result[NoTangent], Ok;
}
