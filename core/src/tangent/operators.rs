//! The operators of a derived tangent, which the derive asks for by this macro.

#[macro_export]
#[doc(hidden)]
macro_rules! __tangent_operators {
    ($generics:tt $T:ty, $bounds:tt) => {
        $crate::__tangent_operators!(@sum $generics $T, $bounds Add add AddAssign add_assign 1.0);
        $crate::__tangent_operators!(@sum $generics $T, $bounds Sub sub SubAssign sub_assign -1.0);
        $crate::__tangent_operators!(@multiple $generics $T, $bounds Mul mul MulAssign mul_assign);
        $crate::__tangent_operators!(@multiple $generics $T, $bounds Div div DivAssign div_assign);
        $crate::__tangent_operators!(@unary $generics $T, $T, $bounds);
        $crate::__tangent_operators!(@unary $generics $T, &$T, $bounds);
    };
    (@sum $generics:tt $T:ty, $bounds:tt $Op:ident $op:ident $Assign:ident $assign:ident $sign:literal) => {
        $crate::__tangent_operators!(@binary $generics $T, $T, $bounds $Op $op $Assign $assign
            |__this, __other| $crate::__private::add_tangent(__this, &__other, $sign));
        $crate::__tangent_operators!(@binary $generics $T, &$T, $bounds $Op $op $Assign $assign
            |__this, __other| $crate::__private::add_tangent(__this, __other, $sign));
    };
    (@multiple $generics:tt $T:ty, $bounds:tt $Op:ident $op:ident $Assign:ident $assign:ident) => {
        $crate::__tangent_operators!(@binary $generics $T, ::core::primitive::f64, $bounds $Op $op $Assign $assign
            |__this, __other| $crate::__private::scale_tangent(__this, |__float| ::core::ops::$Op::$op(__float, __other)));
    };
    (@binary [$($generics:tt)*] $T:ty, $Right:ty, [$($bounds:tt)*] $Op:ident $op:ident $Assign:ident $assign:ident
     |$this:ident, $other:ident| $body:expr) => {
        #[automatically_derived]
        impl $($generics)* ::core::ops::$Assign<$Right> for $T $($bounds)* {
            #[inline]
            fn $assign(&mut self, $other: $Right) {
                let $this = self;
                $body;
            }
        }

        #[automatically_derived]
        impl $($generics)* ::core::ops::$Op<$Right> for $T $($bounds)* {
            type Output = $T;

            #[inline]
            fn $op(mut self, $other: $Right) -> $T {
                ::core::ops::$Assign::$assign(&mut self, $other);
                self
            }
        }

        #[automatically_derived]
        impl $($generics)* ::core::ops::$Op<$Right> for &$T $($bounds)* {
            type Output = $T;

            #[inline]
            fn $op(self, $other: $Right) -> $T {
                ::core::ops::$Op::$op(<$T as ::core::clone::Clone>::clone(self), $other)
            }
        }
    };
    (@unary [$($generics:tt)*] $T:ty, $Operand:ty, [$($bounds:tt)*]) => {
        #[automatically_derived]
        impl $($generics)* ::core::ops::Neg for $Operand $($bounds)* {
            type Output = $T;

            #[inline]
            fn neg(self) -> $T {
                self * -1.0
            }
        }

        #[automatically_derived]
        impl $($generics)* ::core::ops::Mul<$Operand> for ::core::primitive::f64 $($bounds)* {
            type Output = $T;

            #[inline]
            fn mul(self, __tangent: $Operand) -> $T {
                __tangent * self
            }
        }
    };
}
