//! A sum that rayon computes. Each worker reverses its iterations as it runs them, from a seed of
//! one, into shadows of its own. The reverse sweep scales those by the real seed and adds them up.

use super::Emitter;
use super::lanes::numbered;
use super::reverse::{Exit, Position};
use crate::analysis::fusion::Seeds;
use crate::ir::{Access, Loop, Place, Role, Stmt, Ty, VarId, walk};
use crate::names::{derived, local};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;
use syn::Lifetime;

/// A loop whose iterations meet only in a sum.
pub(super) struct Parallel {
    sum: VarId,
    /// The variables whose shadows it reads.
    read: BTreeSet<VarId>,
}

impl Emitter<'_> {
    /// What a loop that is marked as parallel shares, unless it has to run in order after all.
    pub(super) fn parallel(&self, inner: &Loop) -> Option<Parallel> {
        let vars = &self.program.vars;
        let (mut read, mut written) = (BTreeSet::new(), BTreeSet::new());
        walk(&inner.body, &mut |stmt| {
            for (root, _, access) in stmt.accesses().into_iter().filter(|(root, ..)| *root < inner.first_var) {
                match access {
                    Access::Read => drop(read.insert(root)),
                    _ => drop(written.insert((root, access == Access::Accumulate))),
                }
            }
        });
        let sum = written.first().filter(|&&(sum, adds)| written.len() == 1 && adds && !read.contains(&sum))?.0;
        // The user's closures change nothing, but an iterator that is not indexed has a state.
        let marker = self.fusion.marker(inner).filter(|&marker| vars[marker].role == Role::Parallel)?;
        let has_state =
            self.fusion.outside_mentions(inner).keys().any(|&var| var != sum && var > marker && vars[var].mutable);
        let only_continues = inner.body.iter().flat_map(Stmt::exits).all(|exit| exit == (&inner.label, true));
        let is_float = matches!(vars[sum].ty, Ty::Float(_));
        (inner.counter.is_some() && only_continues && is_float && !has_state).then_some(Parallel { sum, read })
    }

    /// Runs `body` for each index on some worker, and binds `ad_parts` to each worker's sum and `outputs`.
    fn in_workers(&self, inner: &Loop, sum: VarId, [setup, body, outputs]: [&TokenStream; 3]) -> TokenStream {
        let Some((index, count)) = &inner.counter else { return TokenStream::new() };
        let (index, count, sum) = (self.name(*index), self.program.vars.code(count), self.name(sum));
        let [parts, share, part] = ["ad_parts", "ad_share", "ad_part"].map(local);
        let label = &inner.label;
        quote! {
            let #parts = __ad::parallel::run(#count, &mut #sum, |#share, mut #sum| {
                #setup
                #label: for #index in #share { #body }
                let #part = #outputs;
                (#sum, #part)
            });
        }
    }

    pub(super) fn parallel_forward(&mut self, inner: &Loop, sum: &Parallel, body: &TokenStream) -> TokenStream {
        let (tangent, [parts, part]) = (self.d(sum.sum), ["ad_parts", "ad_part"].map(local));
        let zero = self.declare_shadow(sum.sum, false);
        let run = self.in_workers(inner, sum.sum, [&zero, body, &quote!(#tangent)]);
        quote!({ #run for #part in #parts { #tangent += #part; } })
    }

    pub(super) fn parallel_sweeps(
        &mut self,
        inner: &Loop,
        parallel: &Parallel,
        position: &Position,
    ) -> (TokenStream, TokenStream) {
        self.storage.notes.push("reversed in parallel, one iteration at a time: a sum that rayon computes".to_owned());
        let (kind, seed) = (self.kind(parallel.sum), derived("ad_seed", self.name(parallel.sum)));
        let next = Lifetime::new(&format!("'next_{}", inner.label.ident), inner.label.span());
        let known = Seeds::from([(parallel.sum, quote!(#seed))]);
        let position =
            position.only(&inner.label, Exit::Fused(next.clone())).seeded(self.fusion.plan(&inner.body, &known), known);
        // Whatever the variant, the workers run while the function's variables are in scope.
        let (needs, in_place) =
            (std::mem::take(&mut self.storage.needs), std::mem::replace(&mut self.storage.in_place, true));
        let body = self.iteration(inner, position, &next);
        (self.storage.needs, self.storage.in_place) = (needs, in_place);

        let (mut setup, mut outputs, mut merge) =
            (quote!(let #seed = __ad::parallel::one(#kind);), Vec::new(), TokenStream::new());
        let (total, part) = (self.d(parallel.sum), local("ad_part"));
        for (position, &root) in parallel.read.iter().enumerate() {
            let (name, kind, own) = (self.d(root), self.kind(root), numbered("own", position));
            if self.is_slot(root) {
                let (len, flag) = (self.extent(root), self.flag(self.analysis.flow.mask(root)));
                setup.extend(quote!(let mut #own = #kind.sum(); let #name = __ad::parallel::open(#kind, #flag, #len, &mut #own);));
                outputs.push(own);
            } else {
                setup.extend(quote!(let mut #name = #kind.sum();));
                outputs.push(name);
            }
            let whole = Place { root, steps: Vec::new(), floats: false, span: self.name(root).span() };
            let (shadow, member) = (self.shadow_mut(&whole), syn::Index::from(position));
            merge.extend(self.if_live(root, quote!(__ad::parallel::add_scaled(&mut #part.#member, #total, #shadow);)));
        }
        let (run, parts, kept) = (
            self.in_workers(inner, parallel.sum, [&setup, &body, &quote!((#(#outputs,)*))]),
            local("ad_parts"),
            self.fresh("parts"),
        );
        self.slot(&kept, quote!(__ad::Vec::new()));
        (quote!({ #run #kept = #parts; }), quote!(for mut #part in #kept { #merge }))
    }
}
