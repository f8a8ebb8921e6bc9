//! Loops whose bodies draw their own items.

use super::{Printer, mode, numbered, tape};
use crate::ir::{Code, Flag, FlagId, Row, Var};
use crate::names;

/// The innermost loop, while its draws are printed.
#[derive(Default)]
pub struct Drawing {
    pub is_exact: Code,
    pub are_direct: Code,
    /// Those of the iteration's draws so far.
    pub pullbacks: Vec<Var>,
    /// Takes back the start of the iteration, and leaves the loop.
    pub leave: Code,
}

impl Printer<'_> {
    pub(super) fn are_set(&mut self, flags: impl IntoIterator<Item = FlagId>) -> Code {
        self.is_set(&Flag::all(flags.into_iter().map(Flag::Id)))
    }

    pub(super) fn are_direct(&mut self, rows: &[Row]) -> Code {
        self.are_set(rows.iter().map(|row| row.is_direct))
    }

    pub(super) fn row(&mut self, Row { iterator, is_direct, is_regular, is_dense }: Row) -> Code {
        let (mode, row, pointer, iterator) =
            (mode(), names::local("row"), self.pointer(iterator), iterator.temporary());
        let flags = [(is_direct, quote!(is_direct)), (is_regular, quote!(is_regular)), (is_dense, quote!(is_dense))];
        let flags = flags.map(|(flag, fact)| self.define_flag(flag, quote!(#row.#fact())));
        quote!({
            let #row = __rt::call::row(#mode, __rt::witness::type_of(&#iterator).pace(), &#iterator, #pointer);
            #(#flags)*
            #row
        })
    }

    pub(super) fn drawn(&mut self, (row, otherwise): (Var, Var), of: crate::ir::Label, unless: Option<FlagId>) -> Code {
        let unless = self.flag(&unless.map_or(Flag::Known(false), Flag::Id));
        let (row, otherwise, counter) = (self.datum(row), self.datum(otherwise), numbered('k', of.0));
        quote!(__rt::call::drawn(#row, #unless, #counter, #otherwise))
    }

    pub(super) fn draw(&self, pattern: &Code, source: &Code) -> Code {
        let (Drawing { is_exact, are_direct, pullbacks, leave }, tape) = (&self.drawing, tape());
        let slots = pullbacks.iter().rev().map(|pullback| self.slot(*pullback));
        quote! {
            let ::core::option::Option::Some(#pattern) = __rt::memory::expected(#is_exact, #source) else {
                __rt::call::exhaust(#tape, #are_direct, move |#tape| {
                    #(__rt::body::pull(__rt::memory::Slot::get(#slots), __rt::shadow::zero(), #tape);)*
                });
                #leave
            };
        }
    }
}
