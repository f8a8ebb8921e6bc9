//! Keeps the adjoints of a sliding window in registers, in a loop that is reversed as it runs.
//!
//! Adding to neighbouring elements in memory makes each iteration wait for the last one's stores.
//! Instead an element is written once, when the window leaves it.

use super::Emitter;
use crate::ir::{Access, Loop, Place, Poly, Step, Stmt, VarId, walk};
use crate::names::derived;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeMap;

const WIDEST: i64 = 8;

pub(super) struct Window {
    /// The window's first element.
    first: Place,
    position: Poly,
    width: usize,
}

/// A place's path up to its last index, or to the span that this indexes.
fn split(place: &Place) -> (&[Step], &[Step]) {
    let tail = if matches!(place.steps[..], [.., Step::Span { .. }, Step::Index(_)]) { 2 } else { 1 };
    place.steps.split_at(place.steps.len().saturating_sub(tail))
}

impl Emitter<'_> {
    fn position(&self, place: &Place) -> Option<Poly> {
        let vars = &self.program.vars;
        match split(place) {
            ([], [Step::Index(index)]) => vars.poly(index),
            ([], [Step::Span { start, .. }, Step::Index(index)]) => vars.poly(start)?.plus(1, &vars.poly(index)?),
            _ => None,
        }
    }

    /// The slices of floats that every iteration reads a few neighbours of, one further along each time.
    pub(super) fn windows(&self, inner: &Loop) -> BTreeMap<VarId, Window> {
        let Some((index, _)) = inner.counter.as_ref().filter(|_| inner.body.iter().all(|stmt| stmt.exits().is_empty()))
        else {
            return BTreeMap::new();
        };
        let mut reads: BTreeMap<VarId, Option<Vec<&Place>>> = BTreeMap::new();
        for stmt in &inner.body {
            walk(std::slice::from_ref(stmt), &mut |nested| {
                for (root, place, access) in nested.accesses().into_iter().filter(|(root, ..)| *root < inner.first_var)
                {
                    let is_load = matches!(stmt, Stmt::Move { .. }) && access == Access::Read;
                    let places = reads.entry(root).or_insert_with(|| Some(Vec::new()));
                    *places = places
                        .take()
                        .zip(place.filter(|_| is_load))
                        .map(|(places, place)| [places, vec![place]].concat());
                }
            });
        }
        let window = |(root, places): (VarId, Option<Vec<&Place>>)| {
            let (places, ty) = (places?, self.program.vars[root].ty.peeled());
            matches!(ty, crate::ir::Ty::Seq(kind, element) if *kind != crate::ir::SeqKind::Deque && element.is_float())
                .then_some(())?;
            let anchor = self.position(places[0])?;
            let offsets = places
                .iter()
                .map(|place| self.position(place)?.plus(-1, &anchor)?.as_constant())
                .collect::<Option<Vec<_>>>()?;
            let (first, last) =
                (offsets.iter().zip(&places).min_by_key(|(offset, _)| **offset)?, offsets.iter().max()?);
            let slides = anchor.plus(-1, &Poly::var(*index))?.vars().all(|var| var < inner.first_var);
            let (width, position) = (last - first.0 + 1, self.position(first.1)?);
            (slides && (2..=WIDEST).contains(&width))
                .then(|| (root, Window { first: (*first.1).clone(), position, width: width as usize }))
        };
        reads.into_iter().filter_map(window).collect()
    }

    /// `&mut` the adjoint of `place` in its window, if it has one.
    pub(super) fn in_window(&self, place: &Place) -> Option<TokenStream> {
        let window = self.storage.windows.get(&place.root)?;
        let offset = self.position(place)?.plus(-1, &window.position)?.as_constant()? as usize;
        let name = derived("ad_window", self.name(place.root));
        Some(quote!(&mut #name.adjoints[#offset]))
    }

    /// The code for a window before the loop, after each iteration, and after the loop.
    pub(super) fn slide(&mut self, root: VarId, window: &Window) -> [TokenStream; 3] {
        let (name, width) = (derived("ad_window", self.name(root)), window.width);
        let position = split(&window.first).1.iter().filter_map(|step| match step {
            Step::Index(atom) | Step::Span { start: atom, .. } => Some(self.program.vars.code(atom)),
            _ => None,
        });
        let position = quote!(#(#position)+*);
        let shadow = self.shadow_mut(&Place { steps: Vec::new(), ..window.first.clone() });
        let (kind, advance) =
            (self.kind_at(&window.first), self.if_live(root, quote!(#name.advance(#shadow, #position);)));
        [quote!(let mut #name = __ad::window::<_, #width>(#kind);), advance, quote!(#name.finish(#shadow);)]
    }
}
