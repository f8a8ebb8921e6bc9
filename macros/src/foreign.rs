//! What the macro must know by name of nalgebra, ndarray, glam and num-complex. A wrong guess is a compile error.

use crate::names::at;
use crate::source;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote_spanned;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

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

/// Answers a question about the file that `name` was written in, once for each version of that file.
fn about_file(name: &Ident, question: String, answer: impl FnOnce(&Path) -> bool) -> bool {
    thread_local! {
        static KNOWN: RefCell<HashMap<(PathBuf, SystemTime, String), bool>> = RefCell::default();
    }
    let ask = || {
        let file = std::path::absolute(proc_macro::is_available().then(|| name.span().unwrap().local_file())??).ok()?;
        let changed = fs::metadata(&file).and_then(|about| about.modified()).ok()?;
        let key = (file.clone(), changed, question);
        Some(KNOWN.with_borrow_mut(|known| *known.entry(key).or_insert_with(|| answer(&file))))
    };
    ask().unwrap_or(false)
}

/// Whether a Rust file, or one in a folder, has one of these phrases as whole words outside comments.
fn has_phrase(path: &Path, phrases: &[&str]) -> bool {
    if let Ok(entries) = fs::read_dir(path) {
        let mut entries = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
        return !path.ends_with("target") && entries.any(|entry| has_phrase(&entry.path(), phrases));
    }
    let is_rust = path.extension().is_some_and(|extension| extension == "rs");
    let text = is_rust.then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default();
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.lines().filter_map(|line| line.split("//").next()).any(|line| {
        let mut found = phrases.iter().flat_map(|phrase| line.match_indices(phrase));
        found.any(|(at, phrase)| !line[..at].ends_with(is_letter) && !line[at + phrase.len()..].starts_with(is_letter))
    })
}

/// Whether the file that `name` was written in names one of those crates.
pub fn is_named_near(name: &Ident) -> bool {
    about_file(name, String::new(), |file| has_phrase(file, &["nalgebra", "ndarray", "glam", "num_complex"]))
}

/// Whether `name` is declared after `keyword` in the package's `src`, or in the other top folder that it was written in.
pub fn is_in_package(keyword: &str, name: &Ident) -> bool {
    let declaration = format!("{keyword} {name}");
    about_file(name, format!("package {declaration}"), |file| {
        let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let top = file.ancestors().find(|folder| folder.parent() == Some(&package)).or(file.parent()).unwrap_or(file);
        has_phrase(top, &[&declaration]) || (!top.ends_with("src") && has_phrase(&package.join("src"), &[&declaration]))
    })
}

/// Whether `name` is taken to mean an item of the user's. Another crate may have turned a feature on.
pub fn is_own(keyword: &str, name: &Ident) -> bool {
    let declaration = format!("{keyword} {name}");
    about_file(name, declaration.clone(), |file| has_phrase(file, &[&declaration]))
        || (!is_named_near(name) && is_in_package(keyword, name))
}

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
        && (owner == "Modelled" || !is_own("struct", owner))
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
