//! Hints from the text of the file that a token was written in.
//!
//! A few choices depend on an item that the macro is not given, and cannot be left to rustc, since each
//! choice is different code. A wrong choice must be a compile error. The book lists each, with the way to do
//! without it.

mod package;

pub use package::{is_in_package, is_named_near, is_own};

use proc_macro2::Ident;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collection {
    Map,
    Set,
    Option,
}

struct Function {
    /// The header of the last `impl` before it.
    owner: Rc<str>,
    signature: String,
    /// Whether no `#[autodiff]` is in sight of it.
    is_plain: bool,
}

impl Function {
    /// Whether its signature has this text, however either is spaced.
    fn has(&self, text: &str) -> bool {
        self.signature.replace(' ', "").contains(&text.replace(' ', ""))
    }
}

/// What a file declares, as far as its text shows.
#[derive(Default)]
struct Outline {
    impls: Vec<Rc<str>>,
    /// The words of every `use` of something in `iter`.
    iter_imports: Vec<String>,
    /// What is imported from `libm`, as the local name and libm's. A glob is `*`.
    libm_imports: Vec<(String, String)>,
    /// The words of every other `use`.
    other_imports: Vec<String>,
    functions: HashMap<String, Vec<Function>>,
    /// `None` for a field of any other type.
    fields: HashMap<String, Vec<Option<Collection>>>,
    /// The fields whose types name a lifetime.
    borrowing: Vec<String>,
    /// How many lifetime parameters each type of a name has.
    lifetimes: HashMap<String, Vec<usize>>,
    /// The name of the type that each alias stands for.
    aliases: HashMap<String, String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

impl Outline {
    fn new(text: &str) -> Outline {
        let lines: Vec<&str> = text.lines().filter_map(|line| line.split("//").next()).map(str::trim).collect();
        let (text, mut outline) = (lines.join(" "), Outline::default());
        let imports = text.split("use ").skip(1).filter_map(|rest| rest.split(';').next()?.split_once("iter::"));
        outline.iter_imports = imports.flat_map(|(_, names)| words(names)).map(str::to_owned).collect();
        text.split("use ").skip(1).filter_map(|rest| rest.split(';').next()).for_each(|tree| outline.add_import(tree));
        ["struct ", "enum ", "type "]
            .iter()
            .flat_map(|word| text.split(word).skip(1))
            .for_each(|rest| outline.add_type(rest));
        let aliases = text.split("type ").skip(1).filter_map(|rest| rest.split(';').next()?.split_once('='));
        let names = |(alias, ty): (&str, &str)| {
            Some((words(alias).next()?.into(), words(ty.split('<').next()?).last()?.into()))
        };
        outline.aliases = aliases.filter_map(names).collect();
        let mut pieces = text.split_inclusive(['{', '}']).peekable();
        let mut in_annotated_item = false;
        while let Some(piece) = pieces.next() {
            // Where a module or a trait ends is not followed.
            in_annotated_item |=
                piece.contains("autodiff") && words(piece).any(|word| word == "mod" || word == "trait");
            let mut is_header = true;
            for declaration in piece.split("fn ").skip(1) {
                let owner = outline.impls.last().cloned().unwrap_or_default();
                let name = declaration.split(['(', '<']).next().unwrap_or_default().to_owned();
                let is_plain = !in_annotated_item && !piece.contains("autodiff") && !owner.contains("autodiff");
                let function = Function { owner, signature: declaration.to_owned(), is_plain };
                outline.functions.entry(name).or_default().push(function);
                is_header = false;
            }
            match words(piece).filter(|word| matches!(*word, "impl" | "struct")).last().filter(|_| is_header) {
                Some("impl") => outline.impls.push(piece.into()),
                Some(_) => outline.add_fields(pieces.peek().unwrap_or(&"")),
                None => {}
            }
        }
        outline
    }

    fn add_import(&mut self, tree: &str) {
        let Some(names) = tree.trim_start_matches("::").strip_prefix("libm::") else {
            return self.other_imports.extend(words(tree).map(str::to_owned));
        };
        for name in names.trim_matches(['{', '}']).split(',').map(str::trim) {
            let (own, local) = name.split_once(" as ").unwrap_or((name, name));
            self.libm_imports.push((local.to_owned(), own.to_owned()));
        }
    }

    fn name_in_libm(&self, name: &str) -> Option<String> {
        if self.functions.contains_key(name) || self.other_imports.iter().any(|word| word == name) {
            return None;
        }
        let imported = |name: &str| self.libm_imports.iter().find(|(local, _)| local == name);
        imported(name).map(|(_, own)| own.clone()).or_else(|| imported("*").map(|_| name.to_owned()))
    }

    fn add_type(&mut self, declaration: &str) {
        let name = words(declaration).next().unwrap_or_default();
        let parameters = declaration.strip_prefix(name).and_then(|rest| rest.strip_prefix('<')?.split('>').next());
        let lifetimes = parameters.unwrap_or_default().split(',').take_while(|each| each.trim().starts_with('\''));
        self.lifetimes.entry(name.to_owned()).or_default().push(lifetimes.count());
    }

    fn add_fields(&mut self, body: &str) {
        let parts: Vec<&str> = body.split(": ").collect();
        for pair in parts.windows(2) {
            let kind = match pair[1].split(['<', '[', '(', ',']).next().and_then(|path| words(path).last()) {
                Some("HashMap" | "BTreeMap") => Some(Collection::Map),
                Some("HashSet" | "BTreeSet") => Some(Collection::Set),
                Some("Option") => Some(Collection::Option),
                _ => None,
            };
            let name = words(pair[0]).last().unwrap_or_default().to_owned();
            self.borrowing.extend(pair[1].contains('\'').then(|| name.clone()));
            self.fields.entry(name).or_default().push(kind);
        }
    }

    /// That of the file that `name` was written in.
    fn around(name: &Ident) -> Rc<Outline> {
        thread_local! {
            static KNOWN: RefCell<HashMap<PathBuf, (SystemTime, Rc<Outline>)>> = RefCell::default();
        }
        let read = || {
            let file = proc_macro::is_available().then(|| name.span().unwrap().local_file())??;
            // An editor's server outlives the text.
            let changed = fs::metadata(&file).and_then(|about| about.modified()).ok()?;
            KNOWN.with_borrow_mut(|known| {
                if known.get(&file).is_none_or(|(read, _)| *read != changed) {
                    known.insert(file.clone(), (changed, Rc::new(Outline::new(&fs::read_to_string(&file).ok()?))));
                }
                Some(known[&file].1.clone())
            })
        };
        read().unwrap_or_default()
    }
}

/// Whether every function of this name passes `test`, unless there is none.
fn all(name: &Ident, test: impl Fn(&Function) -> bool) -> Option<bool> {
    Outline::around(name).functions.get(&name.to_string()).map(|functions| functions.iter().all(test))
}

pub fn defines(function: &Ident) -> bool {
    all(function, |_| true).is_some()
}

pub fn imports_from_iter(function: &Ident) -> bool {
    !defines(function) && Outline::around(function).iter_imports.iter().any(|name| function == name)
}

/// libm's name for a function, if the file imports it from there and has nothing else of its name.
pub fn name_in_libm(function: &Ident) -> Option<String> {
    Outline::around(function).name_in_libm(&function.to_string())
}

/// Whether a function of this name is generic over something that a slice can be.
pub fn takes_collections(function: &Ident) -> bool {
    let is_generic = |word: &str| matches!(word, "IntoIterator" | "AsRef" | "Sized");
    all(function, |function| !words(&function.signature).any(is_generic)) == Some(false)
}

/// Whether a method that is named like that of the operator trait `interface` is that trait's, if the file says.
pub fn is_operator(method: &Ident, interface: &str) -> Option<bool> {
    all(method, |function| words(&function.owner).any(|word| word == interface))
}

pub fn changes_receiver(method: &Ident) -> bool {
    all(method, |function| function.has("&mut self")) == Some(true)
}

pub fn is_plain(function: &Ident) -> bool {
    all(function, |function| function.is_plain) == Some(true)
}

/// Whether every inherent `impl` of `ty` that has this function lacks `#[autodiff]`, unless there is none.
pub fn is_plain_in(ty: &Ident, function: &Ident) -> bool {
    let outline = Outline::around(function);
    let is_own = |function: &&Function| {
        let header = function.owner.rsplit("impl").next().unwrap_or_default();
        words(header).any(|word| ty == word) && words(header).all(|word| word != "for")
    };
    let mut own = outline.functions.get(&function.to_string()).into_iter().flatten().filter(is_own).peekable();
    own.peek().is_some() && own.all(|function| function.is_plain)
}

/// Whether a function of this name takes its closures by value, if the file says.
pub fn owns_closures(function: &Ident) -> Option<bool> {
    all(function, |function| {
        function.signature.split('&').skip(1).all(|referent| {
            let mut words = words(referent).skip_while(|word| *word == "mut");
            match (words.next().unwrap_or_default(), words.next()) {
                ("impl" | "dyn", bound) => !bound.is_some_and(|bound| bound.starts_with("Fn")),
                (name, _) => !function.has(&format!("{name}: Fn")),
            }
        })
    })
}

pub fn returns_closure(function: &Ident) -> bool {
    all(function, |function| function.has("-> impl Fn")) == Some(true)
}

/// Whether the file at `span` implements `IntoIterator` for a reference.
pub fn iterates_a_reference(span: proc_macro2::Span) -> bool {
    Outline::around(&Ident::new("file", span)).impls.iter().any(|header| header.contains("IntoIterator for &"))
}

/// Whether the file that declares a trait also implements it for a slice.
pub fn is_implemented_for_slices(interface: &Ident) -> bool {
    let outline = Outline::around(interface);
    outline.impls.iter().filter_map(|header| header.split_once(" for [")).any(|(header, ty)| {
        let without_bounds = header.rsplit("> ").next().unwrap_or(header);
        !ty.contains(';') && words(without_bounds).any(|word| interface == word)
    })
}

/// The name of the type that `ty` stands for, unless the file defines that.
pub fn imported_type(ty: &Ident) -> Option<String> {
    let (outline, name) = (Outline::around(ty), ty.to_string());
    let meaning = outline.aliases.get(&name).unwrap_or(&name);
    (outline.aliases.contains_key(meaning) || !outline.lifetimes.contains_key(meaning)).then(|| meaning.clone())
}

/// Whether a field of this name is declared to borrow.
pub fn borrows(field: &Ident) -> bool {
    Outline::around(field).borrowing.iter().any(|name| field == name)
}

/// How many lifetime parameters the types of this name have, or zero unless they agree.
pub fn lifetimes(ty: &Ident) -> usize {
    let outline = Outline::around(ty);
    let counts = outline.lifetimes.get(&ty.to_string());
    counts.filter(|counts| counts.iter().all(|count| *count == counts[0])).map_or(0, |counts| counts[0])
}

/// What every field of this name is declared as, if that is no sequence.
pub fn collection(field: &Ident) -> Option<Collection> {
    let outline = Outline::around(field);
    let kinds = outline.fields.get(&field.to_string())?;
    kinds[0].filter(|_| kinds.iter().all(|kind| *kind == kinds[0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_has_declarations_and_not_their_uses() {
        let outline = Outline::new(
            "pub struct Plant {
                /// flow: Vec<f64>
                pub flow: std::collections::HashMap<u8, f64>,
                rate: [f64; 2],
            }
            impl Add for Plant {
                fn add(self, other: impl Into<Self>) -> Self { Plant { flow: [(0, 1.0)].into(), rate: other.rate } }
            }",
        );
        assert_eq!(outline.fields["flow"], [Some(Collection::Map)]);
        assert_eq!(outline.fields["rate"], [None]);
        assert_eq!(outline.functions["add"][0].owner.trim(), "impl Add for Plant {");
    }

    #[test]
    fn an_outline_counts_lifetimes() {
        let outline = Outline::new("struct A<'a, 'b: 'a, T>(&'a T); pub enum B<T> {} type C<'a> = &'a str; struct D;");
        assert_eq!(["A", "B", "C", "D"].map(|name| outline.lifetimes[name][0]), [2, 0, 1, 0]);
    }

    #[test]
    fn a_name_is_from_libm_only_if_nothing_else_has_it() {
        let listed = Outline::new("use libm::{erf, log as ln};");
        assert_eq!(
            ["erf", "ln", "log"].map(|name| listed.name_in_libm(name)),
            [Some("erf".into()), Some("log".into()), None]
        );
        let glob = Outline::new("use ::libm::*; use crate::libm::exp; fn sin() {}");
        assert_eq!(["erf", "exp", "sin"].map(|name| glob.name_in_libm(name)), [Some("erf".into()), None, None]);
    }
}
