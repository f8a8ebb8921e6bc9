//! Hints from the other files of a package: whether a name is the user's own, or another crate's.

use proc_macro2::Ident;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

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

/// Whether the file that `name` was written in names nalgebra, ndarray, glam or num-complex.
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
