//! Hints from the text of the file that a token was written in.
//!
//! A few choices depend on an item that the macro is not given, and cannot be left to rustc, since each
//! choice is different code. rustc checks whichever is made, so a missing or misleading hint can cost
//! a refusal, and never a derivative. The book lists each, with the way to do without it.

use proc_macro2::Ident;
use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

/// The file that `name` was written in, on one line and without comments.
fn text(name: &Ident) -> Rc<str> {
    thread_local! {
        static LAST: RefCell<Option<(PathBuf, SystemTime, Rc<str>)>> = const { RefCell::new(None) };
    }
    let read = || {
        let file = proc_macro::is_available().then(|| name.span().unwrap().local_file())??;
        let changed = fs::metadata(&file).and_then(|about| about.modified()).ok()?;
        LAST.with_borrow_mut(|last| {
            if last.as_ref().is_none_or(|known| (&known.0, known.1) != (&file, changed)) {
                let text = fs::read_to_string(&file).ok()?;
                let lines = text.lines().filter_map(|line| line.split("//").next()).map(str::trim);
                *last = Some((file, changed, lines.collect::<Vec<_>>().join(" ").into()));
            }
            last.as_ref().map(|known| known.2.clone())
        })
    };
    read().unwrap_or_default()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// What follows each occurrence of `start` that begins a word.
fn after<'a>(text: &'a str, start: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let parts = text.match_indices(start).map(|(at, _)| (&text[..at], &text[at + start.len()..]));
    parts.filter(|(before, _)| !before.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_'))
}

/// Whether the file that declares a trait also implements it for a slice.
pub fn is_implemented_for_slices(interface: &Ident) -> bool {
    let text = text(interface);
    after(&text, "impl").filter_map(|(_, rest)| rest.split('{').next()?.split_once(" for [")).any(|(header, ty)| {
        let without_bounds = header.rsplit("> ").next().unwrap_or(header);
        !ty.contains(';') && words(without_bounds).any(|word| interface == word)
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Collection {
    Map,
    Set,
    Option,
}

/// What a field of this name is declared as, if that is no sequence.
pub fn collection(field: &Ident) -> Option<Collection> {
    let (text, start) = (text(field), format!("{field}: "));
    let structs = after(&text, "struct ").filter_map(|(_, rest)| rest.split('}').next()?.split_once('{'));
    let fields = structs.filter(|(header, _)| !header.contains(';')).flat_map(|(_, fields)| after(fields, &start));
    let types = fields.map(|(_, ty)| ty.split(['<', '[', '(', ',']).next().and_then(|path| words(path).last()));
    let mut kinds = types.map(|ty| match ty {
        Some("HashMap" | "BTreeMap") => Some(Collection::Map),
        Some("HashSet" | "BTreeSet") => Some(Collection::Set),
        Some("Option") => Some(Collection::Option),
        _ => None,
    });
    let first = kinds.next()??;
    kinds.all(|kind| kind == Some(first)).then_some(first)
}

/// The signature of each function of this name, with the text before it.
fn definitions<'a>(text: &'a str, start: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let found = after(text, start).filter(|(_, rest)| rest.starts_with(['(', '<']));
    found.filter_map(|(before, rest)| Some((before, rest.split('{').next()?)))
}

/// Whether a function of this name is generic over something that a slice can be.
pub fn takes_collections(function: &Ident) -> bool {
    let (text, start) = (text(function), format!("fn {function}"));
    let mut signatures = definitions(&text, &start).flat_map(|(_, signature)| words(signature));
    signatures.any(|word| matches!(word, "IntoIterator" | "AsRef" | "Sized"))
}

/// Whether a method that is named like that of the operator trait `interface` is that trait's, if the file says.
pub fn is_operator(method: &Ident, interface: &str) -> Option<bool> {
    let (text, start) = (text(method), format!("fn {method}"));
    let is_operator = |before: &str| {
        let header = after(before, "impl").last().and_then(|(_, rest)| rest.split('{').next());
        header.is_some_and(|header| words(header).any(|word| word == interface))
    };
    let found: Vec<bool> = definitions(&text, &start).map(|(before, _)| is_operator(before)).collect();
    (!found.is_empty()).then(|| found.iter().all(|&is_operator| is_operator))
}

/// Whether every method of this name takes `&mut self`.
pub fn changes_receiver(method: &Ident) -> bool {
    let (text, start) = (text(method), format!("fn {method}"));
    let mut signatures = definitions(&text, &start).peekable();
    signatures.peek().is_some() && signatures.all(|(_, signature)| signature.contains("&mut self"))
}

/// Whether every function of this name returns a closure.
pub fn returns_closure(function: &Ident) -> bool {
    let (text, start) = (text(function), format!("fn {function}"));
    let mut signatures = definitions(&text, &start).peekable();
    signatures.peek().is_some() && signatures.all(|(_, signature)| signature.contains("-> impl Fn"))
}

/// Whether the file defines a function of this name.
pub fn defines(function: &Ident) -> bool {
    definitions(&text(function), &format!("fn {function}")).next().is_some()
}
