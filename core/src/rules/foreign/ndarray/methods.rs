//! The methods of arrays that compute.

use super::prelude::*;
use super::types::layout;
use crate::rules::foreign::formulas::linear::{At, Sum};
use crate::rules::foreign::formulas::product::{Kernel, Plain};
use crate::rules::foreign::formulas::{Block, Reads, add_jet, scaled, seeded};
use crate::runtime::scalar::Jet;
use ndarray::linalg::{Dot as Multiplies, general_mat_mul};
use ndarray::{ArrayView2, ArrayViewMut2, CowRepr, Data, NdIndex, ShapeArg, ShapeBuilder, ShapeError};
use num_traits::FromPrimitive;

/// The length of an axis, and how far apart its floats are counted.
fn lane(lens: &[usize], axis: Axis) -> (usize, usize) {
    (lens[axis.index()], lens[axis.index() + 1..].iter().product())
}

/// Sums along an axis.
fn summed(lens: &[usize], axis: Axis) -> Sum<impl Fn(At) -> Option<usize> + Clone + use<>> {
    let (len, stride) = lane(lens, axis);
    let (is_last, is_first) = (axis.index() + 1 == lens.len(), lens.len() == 2);
    sum(move |at| match (is_last, is_first) {
        (true, _) => Some(at.column),
        (_, true) => Some(at.row),
        _ => Some(at.index() / (stride * len) * stride + at.index() % stride),
    })
}

fn along<G>(lens: &[usize], axis: Axis, reduction: G) -> Along<G> {
    let (len, stride) = lane(lens, axis);
    Along { reduction, len, stride }
}

/// The floats of an array as the library rearranges their indices.
fn moved<D: Dimension>(indices: &ArrayRef<usize, D>) -> Picked {
    Picked(indices.iter().copied().collect())
}

const KERNEL: Option<Kernel> = Some(|[rows, inner, columns], a, b, out| {
    // Transposed, the result is in standard order.
    fn transposed((floats, [down, across]): Plain<'_>, shape: (usize, usize)) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape(shape.strides((across, down)), floats).expect("it has as many floats")
    }
    let mut out = ArrayViewMut2::from_shape((columns, rows), out).expect("it has as many floats");
    general_mat_mul(1.0, &transposed(b, (columns, inner)), &transposed(a, (inner, rows)), 0.0, &mut out);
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

/// The square of each element, which a general power would compute several times as slowly.
#[derive(Clone, Copy)]
struct Square;

impl Formula for Square {
    fn reads(&self) -> Reads {
        Reads::Operands
    }

    fn push<J: Jet>(&self, operands: &[Block<J>], _: Shape, result: &mut [Num<J>]) {
        result.iter_mut().zip(operands[0].floats).for_each(|(square, &x)| add_jet(square, scaled(x, 2.0 * x.value)));
    }

    fn pull<J: Jet>(&self, _: usize, operands: &[Block<J>], _: Block<J>, seeds: &[Num<J>], slopes: &mut [Num<J>]) {
        let terms = seeds.iter().zip(operands[0].floats).map(|(&seed, &x)| seeded(seed, seed * (x + x)));
        slopes.iter_mut().zip(terms).for_each(|(slope, term)| *slope = term);
    }
}

type Cow<'a, T, D> = ArrayBase<CowRepr<'a, T>, D, T>;

/// Functions of each element alone.
macro_rules! elementwise {
    ($($name:ident $Rule:ident),*) => {
        library! {
            impl<T: Entry, D: Dimension> ArrayRef<T, D> {
                $(fn $name(&self) -> Array<T, D> { curved(rules::$Rule) })*
            }
        }
    };
}

elementwise!(abs Abs, recip Recip, sqrt Sqrt, cbrt Cbrt, exp Exp, exp2 Exp2, exp_m1 ExpM1);
elementwise!(ln Ln, ln_1p Ln1p, log2 Log2, log10 Log10, sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan);
elementwise!(sinh Sinh, cosh Cosh, tanh Tanh, asinh Asinh, acosh Acosh, atanh Atanh);
elementwise!(floor Flat, ceil Flat, round Flat, trunc Flat, signum Flat, to_degrees ToDegrees, to_radians ToRadians);

library! {
    impl<T: Float, D: Dimension> Array<T, D> {
        fn from_elem<S: ShapeBuilder<Dim = D>>(#[constant] shape: S, value: T) -> Self { copy::<1>() }
    }

    impl<T: Float> Array1<T> {
        fn from_vec(floats: Vec<T>) -> Self { joined() }
    }

    impl<T: Float> Array<T, Ix2> {
        fn from_diag<S: Data<Elem = T>>(diagonal: &ArrayBase<S, Ix1, T>) -> Self where T: Entry { Select(|at| at.diagonal()) }
    }

    impl<T: Float> ArrayRef<T, Ix1> {
        fn to_vec(&self) -> Vec<T> { joined() }
    }

    impl<T: Float, S: Data<Elem = T>, D: Dimension> ArrayBase<S, D, T> {
        fn to_owned(&self) -> Array<T, D> { joined() }
        fn into_owned(self) -> Array<T, D> { joined() }
    }

    impl<T: Float, D: Dimension> ArrayRef<T, D> {
        fn to_owned(&self) -> Array<T, D> { joined() }
        fn flatten(&self) -> Cow<'a, T, Ix1> { joined() }
        fn as_standard_layout(&self) -> Cow<'a, T, D> { joined() }
        fn to_shape<E: ShapeArg + Clone>(&self, #[constant] shape: E) -> Result<Cow<'a, T, E::Dim>, ShapeError> {
            Picked(tags(this, 0).to_shape(shape.clone()).iter().flatten().copied().collect())
        }
        fn select(&self, #[constant] axis: Axis, indices: &[usize]) -> Array<T, D> where D: RemoveAxis {
            moved(&tags(this, 0).select(axis, indices))
        }
        fn swap<I: NdIndex<D> + Clone>(&mut self, #[constant] first: I, #[constant] second: I) {
            let mut indices = tags(this, 0);
            indices.swap(first.clone(), second.clone());
            moved(&indices)
        }
        fn fill(&mut self, value: T) { copy::<1>() }
        fn assign<E: Dimension>(&mut self, other: &ArrayRef<T, E>) { copy::<1>() }
    }

    impl<T: Entry, D: Dimension> ArrayRef<T, D> {
        fn scaled_add<E: Dimension>(&mut self, factor: T, other: &ArrayRef<T, E>) { (copy::<0>(), bilinear(rules::Mul).of::<1, 2>()) }
        fn sum(&self) -> T { sum(|_| Some(0)) }
        fn sum_axis(&self, #[constant] axis: Axis) -> Array<T, D::Smaller> where D: RemoveAxis { summed(layout(this).shape(), axis) }
        fn product(&self) -> T { Multiple }
        fn product_axis(&self, #[constant] axis: Axis) -> Array<T, D::Smaller> where D: RemoveAxis {
            along(layout(this).shape(), axis, Multiple)
        }
        fn clamp(&self, least: T, most: T) -> Array<T, D> { curved(rules::Clamp) }
        fn hypot(&self, other: T) -> Array<T, D> { curved(rules::Hypot) }
        fn log(&self, base: T) -> Array<T, D> { curved(rules::Log) }
        fn pow2(&self) -> Array<T, D> { Square }
        fn powi(&self, exponent: i32) -> Array<T, D> { curved(rules::Powi).with(exponent) }
        fn powf(&self, exponent: T) -> Array<T, D> { curved(rules::Powf) }
    }

    impl<T: Entry + FromPrimitive, D: Dimension> ArrayRef<T, D> {
        fn mean(&self) -> Option<T> { sum(|_| Some(0)).mean() }
        fn var(&self, ddof: T) -> T { Variance { is_root: false } }
        fn std(&self, ddof: T) -> T { Variance { is_root: true } }
        fn mean_axis(&self, #[constant] axis: Axis) -> Option<Array<T, D::Smaller>> where D: RemoveAxis {
            summed(layout(this).shape(), axis).mean()
        }
        fn var_axis(&self, #[constant] axis: Axis, ddof: T) -> Array<T, D::Smaller> where D: RemoveAxis {
            along(layout(this).shape(), axis, Variance { is_root: false })
        }
        fn std_axis(&self, #[constant] axis: Axis, ddof: T) -> Array<T, D::Smaller> where D: RemoveAxis {
            along(layout(this).shape(), axis, Variance { is_root: true })
        }
    }
}
