//! Finds the fixed items of `grammar/items.txt` that a program needs.

use std::collections::BTreeSet;

/// The source of each item that `text` names, directly or through other items.
pub fn named_in(text: &str) -> Vec<&'static str> {
    // An entry's first line has its name, and then those of the items that go with it.
    let entries: Vec<_> = include_str!("../grammar/items.txt").split("\n//# ").skip(1).collect();
    let mut wanted: BTreeSet<_> = words(text).collect();
    loop {
        let is_wanted = |entry: &&str| words(entry).next().is_some_and(|name| wanted.contains(name));
        let chosen: Vec<_> = entries.iter().copied().filter(is_wanted).collect();
        let before = wanted.len();
        wanted.extend(chosen.iter().copied().flat_map(words));
        if wanted.len() == before {
            return chosen.iter().filter_map(|entry| Some(entry.split_once('\n')?.1.trim())).collect();
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
