//! Puts the reverse of an element-wise loop in the form that LLVM vectorises: each shadow is sliced
//! once, before the loop, and iterations that do not depend on each other run side by side.

use super::Emitter;
use crate::ir::{Access, Loop, Place, Poly, SeqKind, Step, Stmt, Ty, VarId};
use crate::names::{derived, local};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::BTreeMap;

pub(super) struct Lanes {
    /// The shadows that are sliced, each with the path to the sequence that the loop runs over.
    pub views: BTreeMap<VarId, Place>,
    /// Whether the iterations can be reversed in any order.
    pub independent: bool,
    /// The floats whose adjoints every iteration adds to.
    pub sums: Vec<VarId>,
}

/// The position in each view of the current element.
pub(super) fn lane() -> Ident {
    local("ad_lane")
}

impl Emitter<'_> {
    pub(super) fn lanes(&self, inner: &Loop) -> Lanes {
        let is_simple = inner
            .body
            .iter()
            .all(|stmt| stmt.blocks().is_empty() && !matches!(stmt, Stmt::Call(_) | Stmt::Exit { .. }));
        let Some((index, _)) = inner.counter.as_ref().filter(|_| is_simple) else {
            return Lanes { views: BTreeMap::new(), independent: false, sums: Vec::new() };
        };
        let mut roots: BTreeMap<VarId, Vec<(Option<&Place>, Access)>> = BTreeMap::new();
        for (root, place, access) in
            inner.body.iter().flat_map(Stmt::accesses).filter(|(root, ..)| *root < inner.first_var)
        {
            roots.entry(root).or_default().push((place, access));
        }
        let mut lanes = Lanes { views: BTreeMap::new(), independent: true, sums: Vec::new() };
        for (root, accesses) in roots {
            let sequences: Option<Vec<Place>> =
                accesses.iter().map(|(place, _)| self.sequence_of((*place)?, *index, inner)).collect();
            match sequences.filter(|sequences| sequences.iter().all(|sequence| sequence.steps == sequences[0].steps)) {
                Some(mut sequences) => drop(lanes.views.insert(root, sequences.swap_remove(0))),
                None => {
                    lanes.independent &=
                        accesses.iter().all(|(_, access)| *access == accesses[0].1 && *access != Access::Write);
                    lanes.sums.extend((accesses[0].1 == Access::Read && self.is_local_float(root)).then_some(root));
                }
            }
        }
        lanes
    }

    /// The sequence that `place` is the current element of, if it is the same in every iteration.
    fn sequence_of(&self, place: &Place, index: VarId, inner: &Loop) -> Option<Place> {
        let (Step::Index(position), path) = place.steps.split_last()? else { return None };
        let is_current = self.program.vars.poly(position) == Some(Poly::var(index));
        let is_fixed = path.iter().all(|step| {
            matches!(step, Step::Index(_) | Step::Span { .. }) && step.vars().all(|var| var < inner.first_var)
        });
        let is_slice = path.iter().try_fold(self.program.vars[place.root].ty.peeled(), |ty, step| match step {
            Step::Index(_) => ty.element().map(Ty::peeled),
            _ => Some(ty),
        });
        let is_slice =
            matches!(is_slice, Some(Ty::Seq(kind, element)) if *kind != SeqKind::Deque && element.is_float());
        (is_current && is_fixed && is_slice).then(|| Place { steps: path.to_vec(), ..place.clone() })
    }

    /// The loop around one iteration's `reverse`. Independent iterations run four at a time, on copies
    /// of the viewed elements, so that LLVM needs no proof that the shadows do not overlap.
    pub(super) fn in_lanes(
        &mut self,
        lanes: &Lanes,
        index: &Ident,
        count: &TokenStream,
        reverse: &TokenStream,
    ) -> TokenStream {
        let (lane, base) = (lane(), local("ad_base"));
        if !lanes.independent || lanes.views.is_empty() {
            let alias = (!lanes.views.is_empty()).then(|| quote!(let #lane = #index;));
            return quote!(for #index in (0_usize..#count).rev() { #alias #reverse });
        }
        let (views, lives): (Vec<_>, Vec<_>) =
            lanes.views.keys().map(|&root| (self.d(root), self.is_opened(root))).unzip();
        let (copies, sums): (Vec<_>, Vec<_>) = (
            views.iter().map(|view| derived("ad_lanes", view)).collect(),
            lanes.sums.iter().map(|&sum| self.d(sum)).collect(),
        );
        let parts: Vec<_> = sums.iter().map(|sum| derived("ad_lanes", sum)).collect();
        quote! {
            #(let mut #parts = __ad::lanes_like(&#sums);)*
            for #base in 0..#count / __ad::LANES {
                let #base = #base * __ad::LANES;
                #(let mut #copies = __ad::load_lanes(#lives, #views, #base);)*
                // From the last, whose bounds checks cover the others.
                for #lane in (0..__ad::LANES).rev() {
                    let #index = #base + #lane;
                    #(let #views = &mut #copies;)*
                    #(let mut #sums = #parts[#lane];)*
                    { #reverse }
                    #(#parts[#lane] = #sums;)*
                }
                #(__ad::store_lanes(#lives, #views, #base, #copies);)*
            }
            #(#sums += __ad::sum_lanes(#parts);)*
            for #lane in 0..#count % __ad::LANES {
                let #index = #count - 1 - #lane;
                let #lane = #index;
                #reverse
            }
        }
    }

    /// The flag under which a shadow has its value's length.
    fn is_opened(&mut self, root: VarId) -> TokenStream {
        let mask = self.analysis.flow.mask(root);
        if self.analysis.flow.is_written(root) { quote!(__ad::Yes) } else { self.flag(mask) }
    }

    /// Rebinds each viewed shadow to the part that a loop of `count` iterations visits.
    pub(super) fn slice_views(&mut self, lanes: &Lanes, count: &TokenStream) -> TokenStream {
        let mut code = TokenStream::new();
        for (&root, sequence) in &lanes.views {
            self.need_steps(sequence);
            let (name, shadow, live) = (self.d(root), self.shadow_mut(sequence), self.is_opened(root));
            // With no iterations, the path may lead nowhere.
            let is_needed =
                if sequence.steps.is_empty() { quote!(__ad::on(#live)) } else { quote!(__ad::on(#live) && #count > 0) };
            code.extend(quote!(let #name = if #is_needed { __ad::leading(#shadow, #count) } else { &mut [] };));
        }
        code
    }
}
