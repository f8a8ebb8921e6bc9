//! The methods of `Box`, `Rc` and `Arc`.

use crate::autodiff;
use alloc::boxed::Box;
use alloc::rc::Rc;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc;

macro_rules! pointer_methods {
    ($($name:ident for $pointer:ident),*) => {$(
        #[autodiff(crate = crate, order = 2, __extension = $name)]
        impl<T> $pointer<T> {
            fn as_ref(&self) -> &T {
                &**self
            }
        }
    )*};
}

pointer_methods!(BoxMethods for Box, RcMethods for Rc);
#[cfg(target_has_atomic = "ptr")]
pointer_methods!(ArcMethods for Arc);

#[autodiff(crate = crate, order = 2, __extension = UniqueMethods)]
impl<T> Box<T> {
    fn as_mut(&mut self) -> &mut T {
        &mut **self
    }
}
