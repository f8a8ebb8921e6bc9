//! What the macro must know by name of nalgebra, ndarray, glam and num-complex. A wrong guess is a compile error.

use crate::names::at;
use crate::source;
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

/// Whether the runtime has any of those crates.
pub const IS_ON: bool = cfg!(feature = "foreign");

/// Their types, without any size at the end.
#[rustfmt::skip]
const TYPES: [&str; 33] = [
    "Cholesky", "DMatrix", "DVector", "Matrix", "OMatrix", "OVector", "Point", "Quaternion", "Rotation", "RowVector",
    "SMatrix", "SVector", "Unit", "UnitQuaternion", "UnitVector", "Vector",
    "Array", "ArrayView",
    "DMat", "DQuat", "DVec", "Mat", "Quat", "Vec2", "Vec3", "Vec3A", "Vec4",
    "Complex", "Complex32", "Complex64", "c32", "c64",
    "Modelled",
];

/// Their constructors that take floats, and the methods that are often named by a path.
#[rustfmt::skip]
const FUNCTIONS: [&str; 58] = [
    "new", "new_normalize", "new_unchecked", "try_new", "repeat", "splat", "cis", "of",
    "from_angle", "from_array", "from_axis_angle", "from_cols", "from_cols_array", "from_cols_slice",
    "from_column_slice", "from_columns", "from_diagonal", "from_elem", "from_element", "from_euler_angles", "from_fn",
    "from_iter", "from_iterator", "from_matrix_unchecked", "from_parts", "from_polar", "from_quat", "from_quaternion",
    "from_rotation_translation", "from_rotation_x", "from_rotation_y", "from_rotation_z", "from_row_slice",
    "from_scaled_axis", "from_shape", "from_shape_fn", "from_shape_vec", "from_slice", "from_translation", "from_vec",
    "from_vec4", "from_xyzw", "from_diagonal_element", "from_mat3", "from_scale", "from_scale_rotation_translation",
    "new_translation",
    "conj", "cross", "distance", "dot", "length", "length_squared", "norm", "norm_squared", "normalize", "sum", "transpose",
];

/// The constructors that take only sizes.
const SIZED: [&str; 6] = ["default", "eye", "identity", "ones", "with_capacity", "zeros"];

/// Whether a method of this name is taken to return an iterator.
pub fn yields_items(method: &str) -> bool {
    IS_ON && matches!(method, "axis_iter" | "column_iter" | "indexed_iter" | "outer_iter" | "row_iter")
}

fn names_one_of(path: &syn::Path, functions: &[&str], types: &[&str]) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let (Some(name), Some(owner)) = (names.next(), names.next()) else { return false };
    let is_listed = |ty: String| {
        let stem = ty.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or_default();
        types.contains(&ty.as_str()) || types.contains(&stem)
    };
    functions.iter().any(|known| name == known)
        && source::imported_type(owner).is_some_and(is_listed)
        && (owner == "Modelled" || !source::is_own("struct", owner))
}

/// Whether a path is taken to name one of those functions, whose variants are in a trait.
pub fn has_variants(path: &syn::Path) -> bool {
    IS_ON && names_one_of(path, &FUNCTIONS, &TYPES)
}

/// Whether a path is taken to name another function of those types, whose lack of variants a stand-in can report.
pub fn lacks_variants(path: &syn::Path) -> bool {
    let name = path.segments.last().map(|last| &last.ident).filter(|name| !source::defines(name));
    IS_ON && !has_variants(path) && name.is_some_and(|name| names_one_of(path, &[&name.to_string()], &TYPES))
}

/// Whether a path is taken to name a function that has no variants, and returns its own generic type.
pub fn takes_sizes(path: &syn::Path) -> bool {
    names_one_of(path, &SIZED, &["HashMap", "Vec", "VecDeque"]) || (IS_ON && names_one_of(path, &SIZED, &TYPES))
}

/// The index of the item at `position`, for a collection of unknown type, which could have two dimensions.
pub fn index(collection: &TokenStream, position: &TokenStream, span: Span) -> Option<TokenStream> {
    IS_ON.then(|| quote_spanned!(at(span)=> (&__ad::foreign::Iterated(&#collection)).ad_index_at(#position)))
}
