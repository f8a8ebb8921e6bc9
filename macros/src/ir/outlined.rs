//! Iterations of a loop that are a function of their own, which the runtime calls with other shadows.

use super::{Code, Flag, Var};
use crate::names;
use proc_macro2::Ident;

#[derive(Clone)]
pub enum Outlined {
    /// One iteration of a checkpointed loop, on copies of these variables.
    Replay(Vec<Replayed>),
    /// A block of a parallel sum, which reads these variables.
    Parallel(Vec<Replayed>),
}

#[derive(Clone)]
pub struct Replayed {
    pub name: Ident,
    /// `None` for a constant.
    pub var: Option<Var>,
    pub keeping: Keeping,
}

#[derive(Clone)]
pub enum Keeping {
    /// It is `mut`, and so a part of each snapshot.
    Carried { is_float: bool },
    /// So is the target of a `&mut`.
    Lent,
    /// Anything else is copied once. So is the target of a shared reference, unless it is stable.
    Fixed(Flag),
}

impl Replayed {
    /// What holds the copy of the variable at this index.
    pub fn holder(index: usize) -> Ident {
        names::local(&format!("copy{index}"))
    }

    pub fn put_back(&self, index: usize) -> Option<Code> {
        let (holder, name) = (Self::holder(index), &self.name);
        (!matches!(self.keeping, Keeping::Lent)).then(|| quote::quote!(#holder.put(#name);))
    }
}
