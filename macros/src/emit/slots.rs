//! Lending the arguments' shadows to a call.

use super::Emitter;
use crate::ir::{Call, CallArg, Place, Step};
use crate::names::{at, local};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

impl Emitter<'_> {
    /// `let pattern = call(slots)`. Where two arguments share a shadow, all but one get a copy.
    pub(super) fn with_slots(
        &mut self,
        call: &Call,
        forward: bool,
        pattern: &TokenStream,
        make: &mut dyn FnMut(&mut Self, &[TokenStream]) -> TokenStream,
    ) -> TokenStream {
        let (runtime, absent) = (self.runtime(), self.absent());
        let mut slots = vec![absent.clone(); call.args.len()];
        let mut shadows: Vec<(usize, &CallArg, &Place)> =
            call.args.iter().enumerate().filter_map(|(i, arg)| Some((i, arg, arg.shadow()?))).collect();
        shadows.sort_by_key(|(_, arg, _)| !arg.written);
        if !forward {
            shadows.iter().for_each(|(.., place)| self.need_steps(place));
        }
        let (mut before, mut after, mut groups) = (TokenStream::new(), TokenStream::new(), Vec::new());
        // Shadows are moved out only after every copy has been taken.
        let mut moved = TokenStream::new();
        for (position, &(i, arg, place)) in shadows.iter().enumerate() {
            let sharing: Vec<_> = shadows.iter().filter(|(_, _, other)| other.root == place.root).collect();
            let is_shared_read = forward && sharing.iter().all(|(_, other, _)| !other.written);
            let spans = sharing.iter().map(|(.., other)| self.as_span(other)).collect::<Option<Vec<_>>>();
            let spans = spans
                .filter(|spans| !forward && spans.len() > 1 && spans.iter().all(|(prefix, _)| *prefix == spans[0].0));
            let is_first = shadows[..position].iter().all(|(_, _, other)| other.root != place.root);
            let part = local(&format!("ad_part{i}"));
            slots[i] = if is_shared_read {
                let shadow = self.shadow_ref(place);
                quote_spanned!(at(arg.span)=> __ad::batch::show(#shadow))
            } else if let Some(spans) = spans {
                if is_first {
                    let parts: Vec<_> = sharing.iter().map(|(i, ..)| local(&format!("ad_part{i}"))).collect();
                    let whole = self.shadow_mut(&Place { steps: spans[0].0.to_vec(), ..place.clone() });
                    groups.push((whole, spans.into_iter().map(|(_, span)| span).collect::<Vec<_>>(), parts));
                }
                quote!(__ad::lend(#part))
            } else if is_first {
                let shadow = self.shadow_mut(place);
                let lent = quote_spanned!(at(arg.span)=> #runtime::lend(#shadow));
                let mask = self.analysis.flow.mask(place.root);
                let flag = (!self.is_always(mask) && !arg.written).then(|| self.flag(mask));
                flag.map_or(lent.clone(), |flag| quote!(if __ad::on(#flag) { #lent } else { #absent }))
            } else {
                let (kind, shadow) = (self.kind_at(place), self.shadow_mut(place));
                let (zero, copy) = (self.zero(&kind, true), self.borrow_mut(&part));
                before.extend(quote!(let mut #part = #zero;));
                if arg.written && !forward {
                    moved.extend(quote!(#runtime::drain(#shadow, #copy);));
                } else if forward {
                    let source = self.shadow_ref(place);
                    before.extend(quote!(#runtime::assign(#copy, #source);));
                }
                if !forward {
                    after.extend(self.if_live(place.root, quote!(#runtime::drain(#copy, #shadow);)));
                } else if arg.written {
                    after.extend(quote!(#runtime::steal(#shadow, #copy);));
                }
                quote_spanned!(at(arg.span)=> #runtime::lend(#copy))
            };
        }
        let code = groups.into_iter().fold(
            make(self, &slots),
            |code, (whole, spans, parts)| quote!(__ad::lend_spans(#whole, [#(#spans),*], |[#(#parts),*]| #code)),
        );
        if pattern.to_string() == "()" {
            quote!(#before #moved #code; #after)
        } else {
            quote!(#before #moved let #pattern = #code; #after)
        }
    }

    /// A place of known floats that ends in spans, as the path before them and one span.
    fn as_span<'p>(&self, place: &'p Place) -> Option<(&'p [Step], TokenStream)> {
        let spans = place.steps.iter().rev().take_while(|step| matches!(step, Step::Span { .. })).count();
        let (prefix, spans) = place.steps.split_at(place.steps.len() - spans);
        let bounds = spans.iter().filter_map(|step| match step {
            Step::Span { start, len } => Some((self.program.vars.code(start), self.program.vars.code(len))),
            _ => None,
        });
        let (starts, lens): (Vec<_>, Vec<_>) = bounds.unzip();
        let is_opened = self.is_always(self.analysis.flow.mask(place.root));
        lens.last().filter(|_| place.floats && is_opened).map(|len| (prefix, quote!(__ad::Span(#(#starts)+*, #len))))
    }
}
