//! Continuations whose bounds generic code cannot prove. The type that they are on calls them, if it meets those.

macro_rules! continuation {
    ($Name:ident [$($generics:tt)*] where [$($bound:tt)*]) => {
        pub trait $Name<$($generics)*> {
            type Output;

            fn then(self) -> Self::Output where $($bound)*;
        }
    };
}

pub(super) use continuation;

pub trait IfSized<T: ?Sized> {
    type Output;

    fn then(self) -> Self::Output
    where
        T: Sized;
    fn otherwise(self) -> Self::Output;
}

/// Fails the build of whatever instance calls it.
pub fn unmet<T>() -> T {
    const {
        assert!(
            size_of::<T>() == usize::MAX,
            "a generic `impl` of a trait is differentiated for a type argument that holds no float; declare that \
             parameter Const, as in `#[autodiff(T = Const)]`"
        );
    }
    unreachable!()
}
