//! Recognising a function by the type of its item, so that it may be imported under any name.
//!
//! Such a type cannot be written, only inferred. So each call spells out the table of functions, in code that never
//! runs, and rustc looks in it for the one that is called.

use crate::rules::define::prelude::*;
use crate::runtime::call::End;
use core::marker::PhantomData;

/// The function item `F`, and the body of its rule.
pub struct Entry<Body, F>(pub Body, pub F);

/// A table, as nested pairs, that has an entry for `F`. `Path` leads to it, and is left to inference.
pub trait Lists<F, Path> {
    type Body;
}

pub struct First<Path>(Path);
pub struct Later<Path>(Path);

impl<Body, F> Lists<F, ()> for Entry<Body, F> {
    type Body = Body;
}

impl<F, Path, Head: Lists<F, Path>, Tail> Lists<F, First<Path>> for (Head, Tail) {
    type Body = Head::Body;
}

impl<F, Path, Head, Tail: Lists<F, Path>> Lists<F, Later<Path>> for (Head, Tail) {
    type Body = Tail::Body;
}

pub struct Search<Table, F: ?Sized>(PhantomData<(Table, F)>);

pub fn search<Table, F: ?Sized>(_: Table, _: &F) -> Search<Table, F> {
    unreached()
}

pub trait Listed<Path>: Sized {
    type Body;

    fn outcome(self) -> Yielding<Callee<Self::Body>> {
        unreached()
    }
}

impl<Table: Lists<F, Path>, F, Path> Listed<Path> for Search<Table, F> {
    type Body = Table::Body;
}

pub trait Unlisted {
    fn outcome(&self) -> End {
        End
    }
}

impl<Table, F: ?Sized> Unlisted for Search<Table, F> {}

/// The callee of the function item `$function`: `$own`, unless it has none and a feature gives it one.
#[macro_export]
#[doc(hidden)]
macro_rules! __known_function {
    ($function:expr, $own:expr) => {
        if true {
            ::core::default::Default::default()
        } else {
            use $crate::rules::foreign::libm::{self as __libm, Listed as _, Unlisted as _};
            $crate::runtime::witness::unreached();
            __libm::search($crate::__libm_table!(), &$function).outcome().unless($own)
        }
    };
}

/// Every function that has a rule. The groups keep the search shallow.
#[macro_export]
#[doc(hidden)]
macro_rules! __libm_table {
    () => {
        $crate::__libm_table!(
            [acos acosf acosh acoshf asin asinf asinh asinhf atan atanf atan2 atan2f]
            [atanh atanhf cbrt cbrtf ceil ceilf copysign copysignf cos cosf cosh coshf]
            [erf erff erfc erfcf exp expf exp10 exp10f exp2 exp2f expm1 expm1f]
            [fabs fabsf fdim fdimf floor floorf fma fmaf fmax fmaxf fmaximum fmaximumf]
            [fmaximum_num fmaximum_numf fmin fminf fminimum fminimumf fminimum_num fminimum_numf fmod fmodf]
            [frexp frexpf hypot hypotf j0 j0f j1 j1f jn jnf ldexp ldexpf]
            [lgamma lgammaf lgamma_r lgammaf_r log logf log10 log10f log1p log1pf log2 log2f]
            [modf modff nextafter nextafterf pow powf remainder remainderf remquo remquof rint rintf]
            [round roundf roundeven roundevenf scalbn scalbnf sin sinf sincos sincosf sinh sinhf]
            [sqrt sqrtf tan tanf tanh tanhf tgamma tgammaf trunc truncf]
            [y0 y0f y1 y1f yn ynf]
        )
    };
    ($name:ident) => { __libm::Entry(__libm::bodies::$name, __libm::plain::$name) };
    ([$($names:tt)*]) => { $crate::__libm_table!($($names)*) };
    ($first:tt $($rest:tt)+) => { ($crate::__libm_table!($first), $crate::__libm_table!($($rest)+)) };
}
