//! Loops, in both directions.

use super::{Printer, mode, numbered, slot, tape};
use crate::ir::{Body, Code, Early, Label, Linear, Loop, Stmt, Var};
use crate::names;

/// Whether a body has calls, whose frames can stay in registers, and no loop, whose frames cannot.
pub fn suits_scratch(body: &Body) -> bool {
    let (mut has_calls, mut has_loops) = (false, false);
    body.walk(&mut |statement| {
        has_calls |= matches!(statement, Stmt::Linear(Linear::Call { .. } | Linear::Update { .. }));
        has_loops |= matches!(statement, Stmt::Loop(_));
    });
    has_calls && !has_loops
}

/// The statements before and after code that leaves the tape as it found it where both sweeps run together.
pub fn on_scratch() -> (Code, Code) {
    let (tape, [room, branch]) = (tape(), ["room", "branch"].map(names::local));
    let before = quote! {
        let mut #room = __rt::memory::Scratch::default();
        let mut #branch = #tape.branch(&mut #room);
        let #tape = if __Runs::SET && __Pulls::SET { &mut *#branch } else { &mut *#tape };
    };
    (before, quote!(if __Runs::SET && __Pulls::SET { #tape.prune(&mut #room); }))
}

impl Printer<'_> {
    /// The seed of the whole function, times `factor`.
    pub(super) fn early_seed(factor: f64) -> Code {
        let seed = names::local("known_seed");
        quote!(__rt::body::scaled(#seed, #factor))
    }

    fn reversed_at_once(&mut self, early: &Early) -> Code {
        let seeded = early.seeds.iter().map(|(sum, factor)| {
            let (seed, pointer) = (Self::early_seed(*factor), self.pointer(*sum));
            let (mode, unread) = (mode(), quote!([__rt::body::unread_num(); 4]));
            quote!(__rt::body::term(#mode, (__rt::scalar::rules::Add, 0, false), __rt::body::seed(#mode, #seed), #unread, #pointer);)
        });
        let cleared = early.seeds.iter().map(|(sum, _)| self.taken(*sum));
        let (seeded, cleared) = (seeded.collect::<Code>(), quote!(#(#cleared;)*));
        self.is_reverse = true;
        let reverse = self.body(&early.reverse);
        self.is_reverse = false;
        quote!(#seeded #reverse #cleared)
    }

    pub(super) fn repetition(&mut self, repeated: &Loop) -> Code {
        let Loop { label, header, body, total, column, early, .. } = repeated;
        let (counter, [begun, items, frames]) =
            (numbered('k', label.0), ['n', 'i', 'c'].map(|letter| numbered(letter, label.0)));
        let (inner, tape, mode) = (self.inside(*label, total.is_some(), body), tape(), mode());
        let (iterator, head) = match header {
            Some((pattern, iterator)) => (quote!(let #items = #iterator;), quote!(for #pattern in #items)),
            None => (Code::new(), quote!(loop)),
        };
        let (start, count) = (quote!(#iterator let mut #begun = 0_usize;), quote!(let #counter = #begun; #begun += 1;));
        let Some(total) = total.map(slot) else { return quote!(#start #head { #count #inner };) };
        let (witness, frame) = (numbered('w', label.0), self.frame(*label));
        let empty = frame.iter().map(|_| quote!(__rt::memory::Slot::empty()));
        let is_taped = if early.is_some() { quote!(!__Pulls::SET) } else { quote!(true) };
        let (reserve, mut keep) = match column {
            true => (
                quote!(let #frames = __rt::body::column(#tape, #mode, #witness, #is_taped, &#items);),
                quote!(__rt::body::put(#mode, #frames, #counter, (#(#frame,)*));),
            ),
            false => (Code::new(), self.push_frame(*label)),
        };
        // The number of frames is saved as it grows, since the loop may be left at any point. No column's loop is.
        let (counted, finished) = match column {
            true => (Code::new(), quote!(#total = __rt::memory::Slot::new(__rt::body::filled(#frames, #begun));)),
            false => (quote!(#total = __rt::memory::Slot::new(#begun);), Code::new()),
        };
        let mut scratch = Default::default();
        if let Some(early) = early {
            let reverse = self.reversed_at_once(early);
            keep = quote!(if __Pulls::SET { #reverse } else { #keep });
            scratch = if suits_scratch(body) { on_scratch() } else { scratch };
        }
        let (branch, prune) = scratch;
        quote! {
            #start #reserve #counted
            #head {
                let (#(mut #frame,)*) = __rt::body::fresh(#witness, (#(#empty,)*));
                #count #counted #branch #inner #keep #prune
            };
            #finished
        }
    }

    pub(super) fn unloop(&mut self, label: Label, total: Var, (column, is_early): (bool, bool), body: &Body) -> Code {
        let (counter, frames, total, tape) =
            (numbered('k', label.0), numbered('c', label.0), self.datum(total), tape());
        let (witness, frame, body) = (numbered('w', label.0), self.frame(label), self.body(body));
        let reversed = match column {
            true => quote! {
                let #frames = #total;
                for #counter in __rt::body::backwards(#frames.count) { let (#(#frame,)*) = #frames.get(#counter); #body }
                #frames.free(#tape);
            },
            false => {
                quote!(for #counter in __rt::body::backwards(#total) { let (#(#frame,)*) = __rt::body::pop(#tape, #witness); #body })
            }
        };
        if is_early { quote!(if !__Runs::SET { #reversed }) } else { reversed }
    }
}
