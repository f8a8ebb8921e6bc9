//! The methods of arrays that compute.

use super::prelude::*;
use crate::rules::foreign::formulas::linear::{At, Sum};
use crate::rules::foreign::formulas::product::Kernel;
use ndarray::linalg::Dot as Multiplies;
use ndarray::{ArrayView2, Data, ShapeBuilder};
use num_traits::FromPrimitive;

/// Sums along an axis of an array with this many.
fn along(axis: Axis, axes: usize) -> Sum<impl Fn(At) -> Option<usize> + Clone> {
    sum(move |at| Some(if axis.index() + 1 == axes { at.column } else { at.row }))
}

/// The product of the transposes, in the other order, has the same floats.
const KERNEL: Option<Kernel> = Some(|[rows, inner, columns], a, b| {
    let view = |shape: (usize, usize), floats| ArrayView2::from_shape(shape, floats).expect("it has as many floats");
    let product = view((columns, inner), b).dot(&view((inner, rows), a));
    if product.is_standard_layout() { product.into_raw_vec_and_offset().0 } else { product.iter().copied().collect() }
});

/// The second operand of `dot`. A formula sees a matrix transposed, and a vector as a column.
pub trait Factor {
    type Product: Formula;
    const PRODUCT: Self::Product;
}

macro_rules! factors {
    ($($D:ident $Product:ty),*) => {$(
        impl<T> Factor for ArrayRef<T, $D> {
            type Product = $Product;
            const PRODUCT: $Product = Product(KERNEL);
        }

        impl<S: Data> Factor for ArrayBase<S, $D> {
            type Product = $Product;
            const PRODUCT: $Product = Product(KERNEL);
        }
    )*};
}

factors!(Ix1 Product<0, true>, Ix2 Product<1, false>);

macro_rules! dots {
    ($($D:ident)*) => {
        library! {
            $(impl<T: Entry> ArrayRef<T, $D> {
                fn dot<B: Factor + ?Sized, R>(&self, other: &B) -> R where Self: Multiplies<B, Output = R> {
                    B::PRODUCT
                }
            })*
        }
    };
}

dots!(Ix1 Ix2);

library! {
    impl<T: Float, D: Axes> Array<T, D> {
        fn from_elem<S: ShapeBuilder<Dim = D>>(#[constant] shape: S, value: T) -> Self { copy::<1>() }
    }

    impl<T: Float> Array1<T> {
        fn from_vec(floats: Vec<T>) -> Self { joined() }
    }

    impl<T: Float> ArrayRef<T, Ix1> {
        fn to_vec(&self) -> Vec<T> { joined() }
    }

    impl<T: Float, S: Data<Elem = T>, D: Axes> ArrayBase<S, D, T> {
        fn to_owned(&self) -> Array<T, D> { joined() }
        fn into_owned(self) -> Array<T, D> { joined() }
    }

    impl<T: Float, D: Axes> ArrayRef<T, D> {
        fn to_owned(&self) -> Array<T, D> { joined() }
        fn fill(&mut self, value: T) { copy::<1>() }
        fn assign<E: Axes>(&mut self, other: &ArrayRef<T, E>) { copy::<1>() }
    }

    impl<T: Entry, D: Axes> ArrayRef<T, D> {
        fn scaled_add<E: Axes>(&mut self, factor: T, other: &ArrayRef<T, E>) { (copy::<0>(), bilinear(rules::Mul).of::<1, 2>()) }
        fn sum(&self) -> T { sum(|_| Some(0)) }
        fn sum_axis(&self, #[constant] axis: Axis) -> Array<T, D::Smaller> where D: RemoveAxis { along(axis, this.ndim()) }
        fn abs(&self) -> Array<T, D> { curved(rules::Abs) }
        fn sqrt(&self) -> Array<T, D> { curved(rules::Sqrt) }
        fn exp(&self) -> Array<T, D> { curved(rules::Exp) }
        fn ln(&self) -> Array<T, D> { curved(rules::Ln) }
        fn sin(&self) -> Array<T, D> { curved(rules::Sin) }
        fn cos(&self) -> Array<T, D> { curved(rules::Cos) }
        fn tanh(&self) -> Array<T, D> { curved(rules::Tanh) }
        fn recip(&self) -> Array<T, D> { curved(rules::Recip) }
        fn pow2(&self) -> Array<T, D> { curved(rules::Powi).with(2) }
        fn powi(&self, exponent: i32) -> Array<T, D> { curved(rules::Powi).with(exponent) }
        fn powf(&self, exponent: T) -> Array<T, D> { curved(rules::Powf) }
    }

    impl<T: Entry + FromPrimitive, D: Axes> ArrayRef<T, D> {
        fn mean(&self) -> Option<T> { sum(|_| Some(0)).mean() }
        fn var(&self, ddof: T) -> T { Variance { is_root: false } }
        fn std(&self, ddof: T) -> T { Variance { is_root: true } }
        fn mean_axis(&self, #[constant] axis: Axis) -> Option<Array<T, D::Smaller>> where D: RemoveAxis {
            along(axis, this.ndim()).mean()
        }
    }
}
