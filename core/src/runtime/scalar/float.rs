//! The proof that a value is a float.

/// A float, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is used as a float here, and is not one",
    note = "write its type on the `let` that declares it"
)]
pub trait Number {
    type Float: Float;

    fn widen(&self) -> f64;
}

/// `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float that cotangent can differentiate",
    note = "derivatives of functions over a float type exist for `f32` and `f64`"
)]
pub trait Float: sealed::Sealed + Number<Float = Self> + Copy + core::panic::RefUnwindSafe + 'static {
    fn narrow(value: f64) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl sealed::Sealed for $float {}

        impl Number for $float {
            type Float = $float;

            #[inline]
            fn widen(&self) -> f64 {
                f64::from(*self)
            }
        }

        impl Float for $float {
            #[inline]
            fn narrow(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

floats!(f32, f64);

impl<T: Number + ?Sized> Number for &T {
    type Float = T::Float;

    #[inline]
    fn widen(&self) -> f64 {
        T::widen(self)
    }
}

impl<T: Number + ?Sized> Number for &mut T {
    type Float = T::Float;

    #[inline]
    fn widen(&self) -> f64 {
        T::widen(self)
    }
}
