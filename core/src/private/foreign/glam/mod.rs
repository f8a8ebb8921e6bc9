//! `glam`: its vectors, matrices and quaternions of `f32` and of `f64`.

mod matrices;
mod quaternions;
mod vectors;

pub mod variants {
    pub use super::matrices::variants::*;
    pub use super::quaternions::variants::*;
    pub use super::vectors::variants::*;
}

/// Puts one type's impls in a module, and its traits among the `variants`.
macro_rules! modules {
    ($($module:ident $traits:tt { $($items:tt)* })*) => {
        $(mod $module {
            use super::*;

            $($items)*
        })*

        pub mod variants {
            $($crate::__private::foreign::glam::modules!(@export $module $traits);)*
        }
    };
    (@export $module:ident [$($name:ident)*]) => {
        pub use super::$module::{$($name as _),*};
    };
}

use modules;
