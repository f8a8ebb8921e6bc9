//! Slices each tangent once, before an element-wise loop, so that forward mode checks no bounds in it
//! and LLVM vectorises the tangents with the values.

use super::Emitter;
use super::lanes::numbered;
use crate::analysis::strips::{self, Strip};
use crate::ir::{Loop, Place, VarId};
use crate::names::local;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;

/// The strips that the current loop reaches through views.
#[derive(Default)]
pub(super) struct Views {
    strips: Vec<Strip>,
    index: Option<VarId>,
}

impl Emitter<'_> {
    /// A loop of the forward variant. `body` emits its statements.
    pub(super) fn with_views(&mut self, inner: &Loop, body: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        let runs_through = inner.body.iter().all(|stmt| stmt.exits().is_empty());
        let blocks = strips::blocks(self.motion(inner), inner).filter(|_| runs_through);
        let mut strips = blocks.map(|blocks| blocks.strips).unwrap_or_default();
        let roots: Vec<VarId> = strips.iter().map(|strip| strip.first.sequence.root).collect();
        strips.retain(|strip| {
            let is_only = roots.iter().filter(|&&root| root == strip.first.sequence.root).count() == 1;
            (strip.is_only_read || (strip.is_alone && is_only)) && self.first_positions(inner, [strip], &[]).is_some()
        });
        let (Some((index, count)), Some(positions), false) =
            (&inner.counter, self.first_positions(inner, &strips, &[]), strips.is_empty())
        else {
            let body = body(self);
            return self.repeat(inner, &body);
        };
        let (count, copies, mut views) = (self.program.vars.code(count), local("ad_copies"), TokenStream::new());
        if strips.iter().any(|strip| strip.is_only_read) {
            views.extend(quote!(let #copies = __ad::batch::Copies::none();));
        }
        for (position, strip) in strips.iter().enumerate() {
            let (layout, sequence, start) =
                (numbered("layout", position), &strip.first.sequence, self.index_of(&strip.first));
            let kind = self.layout(sequence);
            views.extend(quote!(let #layout = #kind;));
            for offset in strip.places.iter().map(|(_, offset)| *offset).collect::<BTreeSet<_>>() {
                let [view, spare] = ["view", "spare"].map(|base| numbered(&format!("{base}{position}_"), offset));
                let span = quote!(__ad::Span(__ad::position(#start) + #offset, #count));
                let value = if strip.is_only_read {
                    let (shadow, flag) = (self.shadow_ref(sequence), self.flag(self.analysis.flow.mask(sequence.root)));
                    quote!(#layout.shown(#flag, #shadow, #span, &#copies))
                } else {
                    views.extend(quote!(let mut #spare = __ad::batch::spares();));
                    let shadow = self.shadow_mut(sequence);
                    quote!(#layout.lent(#shadow, #span, &mut #spare))
                };
                views.extend(quote!(let mut #view = #value;));
            }
        }
        self.storage.views = Views { strips, index: Some(*index) };
        let body = body(self);
        self.storage.views = Views::default();
        let repeated = self.repeat(inner, &body);
        quote!(if #count > 0 { #positions #views #repeated })
    }

    /// The tangents of `place`, lent or shown, if a view has them.
    pub(super) fn in_view(&mut self, place: &Place, is_lent: bool) -> Option<TokenStream> {
        let Views { strips, index } = &self.storage.views;
        let (position, offset, is_only_read) = strips.iter().enumerate().find_map(|(position, strip)| {
            let is_same = |(other, _): &&(Place, usize)| other.root == place.root && other.steps == place.steps;
            Some((position, strip.places.iter().find(is_same)?.1, strip.is_only_read))
        })?;
        let (view, layout) = (numbered(&format!("view{position}_"), offset), numbered("layout", position));
        let (index, own) = (self.name((*index)?).clone(), self.key(place.steps.last()?, false));
        let key = quote!(&#layout.within(#index, &#own));
        Some(match (is_lent, is_only_read) {
            (true, _) => quote!(__ad::batch::at_mut(#view.lent_again(), #key)),
            (false, true) => quote!(#layout.at(&#view, #index, &#own)),
            (false, false) => quote!(__ad::batch::at(#view.shown_again(), #key)),
        })
    }
}
