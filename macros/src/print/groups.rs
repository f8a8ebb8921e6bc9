//! The names of a long function's cells and slots.
//!
//! They are declared before their types are known, and rustc goes through all such variables at each step of inference.
//! So most are fields of tuples, and each tuple is one unknown type until a statement first needs a field of it.

use super::numbered;
use crate::ir::{Code, Label, Storage, Tables, Var};
use proc_macro2::Ident;
use quote::ToTokens;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// How many cells of a function, or slots of a frame, are variables of their own.
const SINGLES: usize = 48;
const GROUP: usize = 16;

/// The letter of a cell or of a slot, and its variable. A group has those of its first member.
pub type Name = (char, Var);

#[derive(Default)]
pub struct Groups {
    /// The first member of each member's group, and its own position.
    members: BTreeMap<Name, (Var, usize)>,
    sizes: BTreeMap<Name, usize>,
    /// Those that the present statement names, and those that are known to be tuples where it is.
    pub named: RefCell<BTreeSet<Name>>,
    pub opened: BTreeSet<Name>,
}

impl Groups {
    /// The cells of `outermost` are named before the body.
    pub fn of(tables: &Tables, outermost: &[Var]) -> Groups {
        let is_open = |var: &Var| tables[*var].storage == Storage::Local && !tables.is_real(*var);
        let cells =
            tables.vars().filter(is_open).filter(|var| !outermost.contains(var) && !tables.exports.contains_key(var));
        let slots = tables.slots.iter().filter(|(var, _)| !tables.twins.contains_key(var));
        let mut lists = BTreeMap::<(char, Label), Vec<Var>>::new();
        cells.for_each(|var| lists.entry(('d', tables[var].owner)).or_default().push(var));
        slots.for_each(|(var, frame)| lists.entry(('s', *frame)).or_default().push(*var));
        let mut groups = Groups::default();
        for ((letter, _), list) in lists {
            for group in list[SINGLES.min(list.len())..].chunks(GROUP) {
                groups.sizes.insert((letter, group[0]), group.len());
                groups.members.extend(group.iter().enumerate().map(|(at, var)| ((letter, *var), (group[0], at))));
            }
        }
        groups
    }

    /// The variable to declare for a name, unless that is an earlier one's.
    pub fn declared(&self, name @ (letter, var): Name) -> Option<Ident> {
        self.members.get(&name).is_none_or(|(first, _)| *first == var).then(|| numbered(letter, var.0))
    }

    pub fn place(&self, name @ (letter, var): Name) -> Code {
        let Some(&(first, position)) = self.members.get(&name) else {
            return numbered(letter, var.0).into_token_stream();
        };
        self.named.borrow_mut().insert((letter, first));
        let (group, position) = (numbered(letter, first.0), syn::Index::from(position));
        quote!(#group.#position)
    }

    /// Tells rustc of the groups that were just named.
    pub fn open(&mut self) -> Code {
        let new = self.named.take().into_iter().filter(|name| self.opened.insert(*name));
        let open = |name @ (letter, first): Name| {
            let (holes, group) = (vec![quote!(_); self.sizes[&name]], numbered(letter, first.0));
            quote!(let (#(#holes,)*) = #group;)
        };
        new.map(open).collect()
    }
}
