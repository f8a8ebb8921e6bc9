//! Translations, isometries and similarities. Their floats are the rotation's, the translation's and the scaling.

use super::geometry::{Orthogonal, Planar, Position, Versor};
use super::prelude::*;
use super::rotations::{ComplexOfAngle, slerp};
use crate::rules::foreign::formulas::k;
use crate::rules::foreign::formulas::motion::*;
use crate::runtime::scalar::Jet;
use crate::runtime::scalar::rules::{cos, sin};
use crate::runtime::shadow::{Field, name};
use core::marker::PhantomData;
use nalgebra::{Isometry, Isometry2, Isometry3, IsometryMatrix2, IsometryMatrix3, Matrix3, Matrix4, Point};
use nalgebra::{Rotation2, Rotation3, Scalar as Any, Similarity, Similarity2, Similarity3, Translation};
use nalgebra::{UnitComplex, UnitQuaternion, Vector2, Vector3};

/// The kinds of a translation, and of a motion that has these `PARTS`.
pub struct Shifting<const D: usize>;
pub struct Moving<G, const PARTS: u8>(PhantomData<G>);

terms!([T, const D: usize] Translation<T, D> => Shifting<D>;);
algebra! {
    Shifting<D>, Mul Shifting<D> => linear(rules::Add), for [const D: usize];
    Shifting<D>, Div Shifting<D> => linear(rules::Sub), for [const D: usize];
    Shifting<D>, Mul Position => linear(rules::Add), for [const D: usize];
}

conversions! {
    [T: Float + Any, const D: usize,] SVector<T, D> => Translation<T, D>;
    [T: Float + Any, const D: usize,] Point<T, D> => Translation<T, D>;
    [T: Float + Any, const D: usize,] [T; D] => Translation<T, D>;
}

/// Each row is a field, its shadow, that of its owner, and how many floats come before it.
macro_rules! fields {
    ($($field:ident: $Shadow:ty, in $N:literal at $start:expr;)*) => {$(
        impl<M: Mode, const VARIANT: u64> Field<VARIANT, { name(stringify!($field)) }, $Shadow> for Fixed<M, $N, 1> {
            const OFFSET: usize = $start * size_of::<Real<M>>();
        }
    )*};
}

/// Gives a type its shadow, and a vector of its floats for a tangent.
macro_rules! motion {
    ($X:ty, $N:literal, $Kind:ty, |$this:ident, $given:ident| $floats:expr, $assign:block, $fields:expr) => {
        impl<T: Entry> Dense for $X {
            type Float = T;

            #[inline]
            fn shape(&self) -> Shape {
                [$N, 1]
            }

            #[inline]
            fn floats(&$this) -> impl Iterator<Item = T> {
                $floats
            }
        }

        impl<T: Entry> Exposed for $X {
            fn enter(&self, index: usize, walker: &mut impl Walker) {
                walker.enter(Label::Field(&field(index, $fields)));
            }

            fn assign(&mut $this, $given: &[T]) $assign
        }

        impl<T: Entry> Shadowed for $X {
            type Shadow<M: Mode> = Fixed<M, $N, 1>;
        }

        differentiable!([T: Entry + Element] $X => SVector<T, $N>, |self| SVector::zeros(), packed T: true, apart true;);
        impl<T: Entry + Element> AddScaled for $X {}
        terms!([T: Entry] $X => $Kind;);
        conversions!([T: Entry,] $X => $X;);
    };
}

/// The path of a float in a motion whose rotation and translation have so many.
fn field(index: usize, (owner, turn, shift): (&str, usize, usize)) -> String {
    match index {
        _ if index < turn => format!("{owner}rotation[{index}]"),
        _ if index < turn + shift => format!("{owner}translation[{}]", index - turn),
        _ => "scaling".to_owned(),
    }
}

/// Products and quotients between kinds, each with its parts.
macro_rules! products {
    ($G:ty: $($Left:ty, $left:ident, $Right:ty, $right:ident $(, $Div:ident)?;)*) => {$(
        algebra!($Left, Mul $Right => moved::<$G, $left, $right>(););
        $(algebra!($Left, $Div $Right => moved::<$G, $left, { $right | INVERSE }>(););)?
    )*};
}

/// The methods that an isometry and a similarity share.
macro_rules! actions {
    ($X:ty, $G:ty, $D:literal, $parts:ident) => {
        library! {
            impl<T: Entry> $X {
                fn inverse(&self) -> Self { moved::<$G, { $parts | INVERSE }, 0>() }
                fn inverse_mut(&mut self) { moved::<$G, { $parts | INVERSE }, 0>() }
                fn transform_point(&self, point: &Point<T, $D>) -> Point<T, $D> { moved::<$G, $parts, POINT>() }
                fn transform_vector(&self, vector: &SVector<T, $D>) -> SVector<T, $D> { moved::<$G, $parts, VECTOR>() }
                fn inverse_transform_point(&self, point: &Point<T, $D>) -> Point<T, $D> {
                    moved::<$G, { $parts | INVERSE }, POINT>()
                }
                fn inverse_transform_vector(&self, vector: &SVector<T, $D>) -> SVector<T, $D> {
                    moved::<$G, { $parts | INVERSE }, VECTOR>()
                }
            }
        }
    };
}

/// Each row is a rotation, its kind and its shadow, and then the numbers of its floats and of the motions' with it.
macro_rules! poses {
    ($($R:ty, $Kind:ty, $Shadow:ty, $G:ty, $D:literal, $turn:literal $rigid:literal $similar:literal, $build:expr;)*) => {$(
        motion!(Isometry<T, $R, $D>, $rigid, Moving<$G, RIGID>,
            |self, floats| self.rotation.floats().chain(self.translation.floats()),
            { *self = Self::from_parts(SVector::<T, $D>::from_column_slice(&floats[$turn..]).into(), $build(&floats[..$turn])) },
            ("", $turn, $D));
        motion!(Similarity<T, $R, $D>, $similar, Moving<$G, SIMILAR>,
            |self, floats| self.isometry.floats().chain([self.scaling()]),
            { self.isometry.assign(&floats[..$rigid]); self.set_scaling(floats[$rigid]) },
            ("isometry.", $turn, $D));
        fields! {
            rotation: $Shadow, in $rigid at 0;
            translation: Fixed<M, $D, 1>, in $rigid at $turn;
            isometry: Fixed<M, $rigid, 1>, in $similar at 0;
        }
        products! { $G:
            $Kind, TURN, Shifting<$D>, SHIFT;
            $Kind, TURN, Moving<$G, RIGID>, RIGID, Div;
            $Kind, TURN, Moving<$G, SIMILAR>, SIMILAR, Div;
            Shifting<$D>, SHIFT, $Kind, TURN;
            Shifting<$D>, SHIFT, Moving<$G, RIGID>, RIGID;
            Shifting<$D>, SHIFT, Moving<$G, SIMILAR>, SIMILAR;
        }
        poses!(@left RIGID $G, $D, $Kind);
        poses!(@left SIMILAR $G, $D, $Kind);
        algebra!($Kind, Div $Kind => moved::<$G, TURN, { TURN | INVERSE }>(););
        actions!(Isometry<T, $R, $D>, $G, $D, RIGID);
        actions!(Similarity<T, $R, $D>, $G, $D, SIMILAR);
        library! {
            impl<T: Entry> Isometry<T, $R, $D> {
                fn from_parts(translation: Translation<T, $D>, rotation: $R) -> Self {
                    Select(|at| Some((at.row + $D) % $rigid))
                }
                fn inv_mul(&self, other: &Self) -> Self { moved::<$G, { RIGID | INVERSE }, RIGID>() }
            }

            impl<T: Entry> Similarity<T, $R, $D> {
                fn from_parts(translation: Translation<T, $D>, rotation: $R, scaling: T) -> Self {
                    Select(|at| Some(if at.row < $rigid { (at.row + $D) % $rigid } else { at.row }))
                }
                fn from_isometry(isometry: Isometry<T, $R, $D>, scaling: T) -> Self { joined() }
                fn scaling(&self) -> T { Select(|_| Some($rigid)) }
            }
        }
    )*};
    (@left $parts:ident $G:ty, $D:literal, $Kind:ty) => {
        products! { $G:
            Moving<$G, $parts>, $parts, $Kind, TURN, Div;
            Moving<$G, $parts>, $parts, Shifting<$D>, SHIFT;
            Moving<$G, $parts>, $parts, Moving<$G, RIGID>, RIGID, Div;
            Moving<$G, $parts>, $parts, Moving<$G, SIMILAR>, SIMILAR, Div;
            Moving<$G, $parts>, $parts, Position, POINT;
            Moving<$G, $parts>, $parts, Linear, VECTOR;
        }
    };
}

poses! {
    UnitQuaternion<T>, Versor, Fixed<M, 4, 1>, ByQuaternion, 3, 4 7 8,
        |floats| UnitQuaternion::new_unchecked(SVector::<T, 4>::from_column_slice(floats).into());
    UnitComplex<T>, Planar, Fixed<M, 2, 1>, ByComplex, 2, 2 4 5,
        |floats: &[T]| UnitComplex::from_cos_sin_unchecked(floats[0], floats[1]);
    Rotation3<T>, Orthogonal<3>, Fixed<M, 3, 3>, ByMatrix<3>, 3, 9 12 13,
        |floats| Rotation3::from_matrix_unchecked(Matrix3::from_column_slice(floats));
    Rotation2<T>, Orthogonal<2>, Fixed<M, 2, 2>, ByMatrix<2>, 2, 4 6 7,
        |floats| Rotation2::from_matrix_unchecked(SMatrix::<T, 2, 2>::from_column_slice(floats));
}

library! {
    impl<T: Entry, const D: usize> Translation<T, D> {
        fn inverse(&self) -> Self { linear(rules::Neg) }
        fn transform_point(&self, point: &Point<T, D>) -> Point<T, D> { linear(rules::Add) }
        fn inverse_transform_point(&self, point: &Point<T, D>) -> Point<T, D> { linear(rules::Sub).of::<1, 0>() }
    }

    impl<T: Entry> Translation<T, 2> {
        fn new(x: T, y: T) -> Self { joined() }
        fn to_homogeneous(&self) -> Matrix3<T> { Select(|at| (at.column == 2).then_some(at.row)) }
    }

    impl<T: Entry> Translation<T, 3> {
        fn new(x: T, y: T, z: T) -> Self { joined() }
        fn to_homogeneous(&self) -> Matrix4<T> { Select(|at| (at.column == 3).then_some(at.row)) }
    }

    impl<T: Entry> Isometry3<T> {
        fn new(translation: Vector3<T>, turn: Vector3<T>) -> Self { SpatialPose }
        fn translation(x: T, y: T, z: T) -> Self { Select(|at| at.row.checked_sub(4)) }
        fn rotation(turn: Vector3<T>) -> Self { QuaternionOfTurn }
        fn to_homogeneous(&self) -> Matrix4<T> { SpatialMatrix }
        fn to_matrix(&self) -> Matrix4<T> { SpatialMatrix }
        fn lerp_slerp(&self, other: &Self, share: T) -> Self { PoseBetween }
    }

    impl<T: Entry> Isometry2<T> {
        fn new(translation: Vector2<T>, angle: T) -> Self { PlanarPose }
        fn translation(x: T, y: T) -> Self { Select(|at| at.row.checked_sub(2)) }
        fn rotation(angle: T) -> Self { ComplexOfAngle }
        fn to_homogeneous(&self) -> Matrix3<T> { PlanarMatrix }
        fn to_matrix(&self) -> Matrix3<T> { PlanarMatrix }
    }

    impl<T: Entry> IsometryMatrix3<T> {
        fn new(translation: Vector3<T>, turn: Vector3<T>) -> Self { SpatialPoseByMatrix }
        fn to_homogeneous(&self) -> Matrix4<T> { Select(|at| (at.row < 3).then_some(at.row + 3 * at.column)) }
    }

    impl<T: Entry> IsometryMatrix2<T> {
        fn new(translation: Vector2<T>, angle: T) -> Self { PlanarPoseByMatrix }
        fn to_homogeneous(&self) -> Matrix3<T> { Select(|at| (at.row < 2).then_some(at.row + 2 * at.column)) }
    }

    impl<T: Entry> Similarity3<T> {
        fn new(translation: Vector3<T>, turn: Vector3<T>, scaling: T) -> Self { SpatialSimilarity }
        fn to_homogeneous(&self) -> Matrix4<T> { SpatialScaledMatrix }
    }

    impl<T: Entry> Similarity2<T> {
        fn new(translation: Vector2<T>, angle: T, scaling: T) -> Self { PlanarSimilarity }
    }
}

closed! {
    SpatialPose[[x, y, z, turn @ ..]; 6] => join::<_, 7>(&exponential(turn), &[x, y, z]);
    SpatialPoseByMatrix[[x, y, z, turn @ ..]; 6] => {
        join::<_, 12>(&rotation_matrix(exponential(turn), NonUnit::Assumed), &[x, y, z])
    };
    SpatialSimilarity[[x, y, z, turn @ .., scale]; 7] => join::<_, 8>(&exponential(turn), &[x, y, z, scale]);
    SpatialMatrix[[turn @ .., x, y, z]; 7] => homogeneous(rotation_matrix(turn, NonUnit::Scales), [x, y, z]);
    SpatialScaledMatrix[[turn @ .., x, y, z, scale]; 8] => {
        homogeneous(rotation_matrix(turn, NonUnit::Scales).map(|float| float * scale), [x, y, z])
    };
    PoseBetween[[a, b, c, d, x, y, z, other @ .., u, v, w, t]; 15] => {
        join::<_, 7>(&slerp([a, b, c, d], other, t), &[x + (u - x) * t, y + (v - y) * t, z + (w - z) * t])
    };
    PlanarPose[[x, y, angle]; 3] => [cos(angle), sin(angle), x, y];
    PlanarPoseByMatrix[[x, y, angle]; 3] => [cos(angle), sin(angle), -sin(angle), cos(angle), x, y];
    PlanarSimilarity[[x, y, angle, scale]; 4] => [cos(angle), sin(angle), x, y, scale];
    PlanarMatrix[[cosine, sine, x, y]; 4] => [cosine, sine, k(0.0), -sine, cosine, k(0.0), x, y];
}

#[inline]
fn join<J: Jet, const N: usize>(first: &[Num<J>], second: &[Num<J>]) -> [Num<J>; N] {
    core::array::from_fn(|index| first.get(index).copied().unwrap_or_else(|| second[index - first.len()]))
}

#[inline]
pub fn homogeneous<J: Jet>(matrix: [Num<J>; 9], shift: [Num<J>; 3]) -> [Num<J>; 16] {
    let columns = join::<J, 12>(&matrix, &shift);
    core::array::from_fn(|index| if index % 4 < 3 { columns[index % 4 + index / 4 * 3] } else { Num::ZERO })
}
