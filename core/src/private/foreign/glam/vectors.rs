//! `Vec2`, `Vec3`, `Vec3A`, `Vec4` and their `f64` namesakes.

use super::modules;
use crate::__private::foreign::Modelled;
use crate::__private::foreign::operators::{Elements, conversions};
use crate::__private::foreign::packed::{fields, packed, totals};
use crate::__private::foreign::rules::{
    Absolute, AxisTurn, Block, Chosen, Clamped, ComplexProduct, Cross, Dot, Extreme, Filled, Interpolated, Joined,
    Length, Midway, Normalised, QuarterTurn, Reciprocals, SquaredLength, Total, Wedge,
};
use crate::__private::{Index, Key, Locate};
use crate::{autodiff, constant};
use cotangent_macros::primitives;
use glam::{DVec2, DVec3, DVec4, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};

macro_rules! vector {
    ($ty:ident = [$float:ident; $len:literal], [$($field:ident)*] $($own:tt)*) => {
        packed!([] $ty = [$float; $len, 1], Elements, $ty::to_array, $ty::from_array);
        fields!([] $ty, |vector| $($field: $float = vector.$field),*);
        conversions!($float: [] [$float; $len] => $ty; [] $ty => [$float; $len];);
        totals!([] $ty, $ty::ZERO);

        impl Locate<usize> for $ty {
            type Outer = Self;
            type Inner = $float;

            #[inline(always)]
            #[allow(refining_impl_trait)]
            fn ad_locate(&self, index: &usize) -> Index {
                Index(*index)
            }
        }

        impl Key<$ty, $float> for Index {
            #[inline(always)]
            fn get<'a>(&self, shadow: &'a $ty) -> Option<&'a $float> {
                shadow.as_ref().get(self.0)
            }

            #[inline(always)]
            fn get_mut<'a>(&self, shadow: &'a mut $ty) -> &'a mut $float {
                &mut shadow[self.0]
            }
        }

        #[primitives(Methods, $float)]
        impl $ty {
            fn new($($field: $float),*) -> Self { Joined }
            fn splat(value: $float) -> Self { Filled::<false> }
            fn from_array(floats: [$float; $len]) -> Self { Joined }
            fn from_slice(floats: &[$float]) -> Self { Joined }
            fn to_array(&self) -> [$float; $len] { Joined }
            fn dot(self, other: Self) -> $float { Dot }
            fn length(self) -> $float { Length }
            fn length_squared(self) -> $float { SquaredLength }
            fn distance(self, other: Self) -> $float { Length }
            fn distance_squared(self, other: Self) -> $float { SquaredLength }
            fn normalize(self) -> Self { Normalised }
            fn normalize_or_zero(self) -> Self { Normalised }
            fn try_normalize(self) -> Option<Self> { Normalised }
            fn lerp(self, other: Self, share: $float) -> Self { Interpolated }
            fn element_sum(self) -> $float { Total::<false> }
            fn abs(self) -> Self { Absolute }
            fn min(self, other: Self) -> Self { Chosen }
            fn max(self, other: Self) -> Self { Chosen }
            fn clamp(self, least: Self, most: Self) -> Self { Clamped }
            fn recip(self) -> Self { Reciprocals }
            fn midpoint(self, other: Self) -> Self { Midway }
            fn min_element(self) -> $float { Extreme }
            fn max_element(self) -> $float { Extreme }
            $($own)*
        }
    };
}

macro_rules! planar {
    ($ty:ident, $float:ident, $longer:ident) => {
        vector! {
            $ty = [$float; 2], [x y]
            fn perp_dot(self, other: Self) -> $float { Wedge }
            fn perp(self) -> Self { QuarterTurn }
            fn rotate(self, other: Self) -> Self { ComplexProduct }
            fn from_angle(angle: $float) -> Self { AxisTurn::<2> }
            fn extend(self, z: $float) -> $longer { Joined }
        }
    };
}

macro_rules! spatial {
    ($ty:ident, $float:ident, $shorter:ident, $longer:ident) => {
        vector! {
            $ty = [$float; 3], [x y z]
            fn cross(self, other: Self) -> Self { Cross }
            fn truncate(self) -> $shorter { Joined }
            fn extend(self, w: $float) -> $longer { Joined }
            fn xy(self) -> $shorter { Joined }
            fn xz(self) -> $shorter { Block::new(0, [2, 0]) }
            fn yz(self) -> $shorter { Block::new(1, [1, 0]) }
        }

        #[autodiff(crate = crate, order = 2, __extension = Formulas)]
        impl $ty {
            #[inline]
            fn reflect(self, normal: Self) -> Self {
                let twice: $float = 2.0 * self.dot(normal);
                Modelled::of(constant(self.reflect(normal)), self - normal * twice)
            }

            #[inline]
            fn project_onto(self, other: Self) -> Self {
                let share: $float = self.dot(other) / other.length_squared();
                Modelled::of(constant(self.project_onto(other)), other * share)
            }
        }
    };
}

macro_rules! homogeneous {
    ($ty:ident, $float:ident, $shorter:ident) => {
        vector! {
            $ty = [$float; 4], [x y z w]
            fn truncate(self) -> $shorter { Joined }
            fn xyz(self) -> $shorter { Joined }
        }
    };
}

modules! {
    vec2 [Methods] { planar!(Vec2, f32, Vec3); }
    vec3 [Methods Formulas] { spatial!(Vec3, f32, Vec2, Vec4); }
    vec3a [Methods Formulas] { spatial!(Vec3A, f32, Vec2, Vec4); }
    vec4 [Methods] { homogeneous!(Vec4, f32, Vec3); }
    dvec2 [Methods] { planar!(DVec2, f64, DVec3); }
    dvec3 [Methods Formulas] { spatial!(DVec3, f64, DVec2, DVec4); }
    dvec4 [Methods] { homogeneous!(DVec4, f64, DVec3); }
}

conversions!(f32: [] Vec3 => Vec3A; [] Vec3A => Vec3;);
