//! A loop that stores a frame for each iteration, and is reversed afterwards.

use super::Emitter;
use super::frame::{Frame, Tape, named_operands};
use super::reverse::{Position, push_marker};
use crate::analysis::{ALWAYS, contest};
use crate::ir::{Callee, Loop, Stmt};
use crate::names::{derived, local};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::BTreeMap;

fn replace(code: TokenStream, marker: &Ident, with: &TokenStream) -> TokenStream {
    code.into_iter()
        .flat_map(|token| match token {
            TokenTree::Ident(name) if name == *marker => with.clone(),
            TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::Brace => {
                let mut inner = Group::new(group.delimiter(), replace(group.stream(), marker, with));
                inner.set_span(group.span());
                inner.into_token_stream()
            }
            other => other.into(),
        })
        .collect()
}

impl Emitter<'_> {
    pub(super) fn taped(&mut self, inner: &Loop, position: &Position) -> (TokenStream, TokenStream) {
        let index =
            inner.counter.as_ref().map(|(index, _)| self.name(*index).clone()).unwrap_or_else(|| self.fresh("k"));
        let has_calls = inner
            .body
            .iter()
            .any(|stmt| matches!(stmt, Stmt::Call(call) if !matches!(call.callee, Callee::Operator(_))));
        let (counter, factors) = (self.motion(inner).index, named_operands(&inner.body, &self.fusion));
        let contest = contest::find(inner, &self.program.vars);
        let (first_var, candidate) = (inner.first_var, contest.as_ref().map(|contest| contest.candidate));
        let tape = Tape {
            index: index.clone(),
            counter,
            first_var,
            factors,
            candidate,
            positions: BTreeMap::new(),
            has_calls,
        };
        candidate.into_iter().for_each(|candidate| self.need(candidate, ALWAYS));
        self.storage.supplied.extend(contest.iter().map(|contest| contest.winners));
        self.storage.lanes = self.lanes(inner).filter(|_| contest.is_none());
        self.storage.frames.push(Frame { tape: Some(tape), ..Frame::default() });
        let position = position.taped(inner);
        let (body, reverse) = self.nested(&inner.body, &position);
        let lanes = self.storage.lanes.take();
        let Frame { slots, saved, columns, tape } = self.storage.frames.pop().unwrap_or_default();
        let positions: TokenStream = tape.into_iter().flat_map(|tape| tape.positions.into_values()).collect();
        self.storage.needs.retain(|&var, _| var < inner.first_var);

        let exits: Vec<_> = inner.body.iter().flat_map(Stmt::exits).collect();
        let full_count = inner
            .counter
            .as_ref()
            .map(|(_, count)| count)
            .filter(|_| exits.iter().all(|exit| *exit == (&inner.label, true)));
        let capacity = match (&inner.counter, &inner.size_hint) {
            (Some((_, count)), _) if full_count.is_some() => self.program.vars.code(count),
            (Some((_, count)), _) => {
                let count = self.program.vars.code(count);
                quote!(__ad::at_most(#count))
            }
            (None, Some(hint)) if exits.len() == 1 => hint.clone(),
            (None, _) => quote!(0),
        };
        let method = if full_count.is_some() { quote!(push_within) } else { quote!(push) };
        let (mut setup, mut push, mut views, mut pop) = Default::default();
        let [setup, push, views, pop]: [&mut TokenStream; 4] = [&mut setup, &mut push, &mut views, &mut pop];
        let count = match full_count {
            Some(count) => {
                count.var().into_iter().for_each(|count| self.need(count, ALWAYS));
                self.program.vars.code(count)
            }
            None => {
                let turns = self.fresh("turns");
                self.slot(&turns, quote!(0_usize));
                push.extend(quote!(#turns += 1;));
                quote!(#turns)
            }
        };
        for (name, flag) in &columns {
            let column = derived("ad_column", name);
            self.slot(&column, quote!(__ad::column(#flag, 0)));
            setup.extend(quote!(#column = __ad::column(#flag, #capacity);));
            push.extend(quote!(#column.#method(#name);));
            views.extend(quote!(let #column = #column.first(#count);));
        }
        // Freeing in the opposite order of taking is the fast path.
        let mut finish: Vec<_> = columns.iter().map(|(name, _)| derived("ad_column", name)).collect();
        let (mut finished, mut taken) = (Vec::new(), TokenStream::new());
        if !saved.is_empty() {
            let frames = self.fresh("frames");
            self.slot(&frames, quote!(__ad::Frames::with_capacity(0)));
            setup.extend(quote!(#frames = __ad::Frames::with_capacity(#capacity);));
            push.extend(quote!(#frames.#method((#(#saved,)*));));
            taken = quote!(let mut #frames = #frames;);
            finished.push(frames.clone());
            finish.push(frames.clone());
            pop.extend(quote!(let (#(#saved,)*) = #frames.pop();));
        }
        let reverse = quote!(#pop #reverse);
        let mut ended = TokenStream::new();
        let reverse = match &contest {
            Some(contest) => {
                let (held, total) = (self.fresh("held"), self.name(contest.total).clone());
                self.slot(&held, quote!([__ad::math::of(0.0); 2]));
                setup.extend(quote!(#held[0] = #total;));
                ended = quote!(#held[1] = #total;);
                self.contested(contest, (&index, &count), (&held, &positions), !saved.is_empty(), &reverse)
            }
            None => self.in_lanes(
                lanes,
                (&index, &count),
                (&positions, &quote!(#(#finished.holds(__ad::LANES);)*)),
                &reverse,
            ),
        };
        finish.reverse();
        let body = if exits.is_empty() { body } else { replace(body, &push_marker(&inner.label), push) };
        let forward = self.repeat(inner, &quote!(#(#slots)* #body #push));
        (quote!(#setup #forward #ended), quote!({ #taken { #views #reverse } #(#finish.finish();)* }))
    }

    /// The reverse of a running extreme, from its first and last values in `held`. `restores` declares the candidate.
    fn contested(
        &mut self,
        contest: &contest::Contest,
        (index, count): (&Ident, &TokenStream),
        (held, restores): (&Ident, &TokenStream),
        has_frames: bool,
        reverse: &TokenStream,
    ) -> TokenStream {
        self.storage.notes.push(format!("reversed only where it was won: the loop over `{index}`"));
        let [record, later, every] = ["ad_contest", "ad_later", "ad_every"].map(local);
        let (candidate, winners, seed) =
            (self.name(contest.candidate), self.name(contest.winners), self.d(contest.total));
        let side = if contest.held == 0 { quote!(FIRST) } else { quote!(SECOND) };
        let has_twin = self.program.vars.ids().any(|var| self.program.vars[var].twin_of == Some(contest.total));
        let second = has_twin.then(|| (self.d(contest.total.twin()), crate::names::guard()));
        let second = second.map(|(twin, guard)| quote!(|| #twin != #twin || !#guard.skips(&0.0_f64)));
        // NaN reaches every candidate.
        quote! {
            let mut #record = __ad::Contest::of(#held, #count, |#index| { #restores #candidate });
            let (mut #later, #every) = (#count, #has_frames || #seed != #seed #second);
            while let __ad::Some((#index, #winners)) = #record.before(#later, __ad::math::#side, #every) {
                #later = #index;
                #reverse
            }
        }
    }
}
