//! Finds the fixed items of `grammar/items.txt` that a program needs.

use std::collections::BTreeSet;

/// A fixed item.
pub struct Item {
    pub name: &'static str,
    pub source: &'static str,
    /// Its source, and the names of the items that go with it.
    entry: &'static str,
}

impl Item {
    /// Itself, and the items that it names.
    pub fn needs(&self) -> Vec<Item> {
        named_in(self.entry)
    }
}

pub fn all() -> impl Iterator<Item = Item> {
    include_str!("../grammar/items.txt")
        .split("\n//# ")
        .skip(1)
        .filter_map(|entry| Some(Item { name: words(entry).next()?, source: entry.split_once('\n')?.1.trim(), entry }))
}

/// Each item that `text` names, directly or through other items.
pub fn named_in(text: &str) -> Vec<Item> {
    let mut wanted: BTreeSet<_> = words(text).collect();
    loop {
        let chosen: Vec<_> = all().filter(|item| wanted.contains(item.name)).collect();
        let before = wanted.len();
        wanted.extend(chosen.iter().flat_map(|item| words(item.entry)));
        if wanted.len() == before {
            return chosen;
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
