//! The streams of a reverse loop.

use super::{Printer, numbered};
use crate::ir::{Code, Flag, Label, Lanes, Stream, Var};
use crate::names;
use proc_macro2::{Ident, Span};

pub fn stream(start: Var) -> Ident {
    numbered('q', start.0)
}

fn declared(name: Ident, width: usize, start: Code) -> Code {
    quote!(let mut #name = __rt::body::Stream::<_, #width>::at(#start);)
}

/// Calls on each stream the method for its kind, of those for one that is written, one that is read and one that stays.
fn each(streams: &[Stream], [written, read, fixed]: [&str; 3], strip: &Code) -> Code {
    let call = |it: &Stream| {
        let method = if it.is_written { written } else if it.advances { read } else { fixed };
        let (name, strip) = (stream(it.start), (it.is_written || method == "flush").then_some(strip));
        (!method.is_empty()).then(|| Ident::new(method, Span::call_site())).map(|method| quote!(#name.#method(#strip);))
    };
    streams.iter().filter_map(call).collect()
}

impl Printer<'_> {
    fn condition(&mut self, lanes: &Lanes) -> Option<Code> {
        let (is_on, flags) = (names::local("has_streams"), self.flag(&Flag::any(lanes.unless.iter().copied().map(Flag::Id))));
        (!lanes.unless.is_empty()).then(|| quote!(let #is_on = !__rt::flag::is_set(#flags);))
    }

    fn start(&self, stream: &Stream, lanes: &Lanes) -> Code {
        let (is_on, start) = (names::local("has_streams"), self.datum(stream.start));
        if lanes.unless.is_empty() { start } else { quote!(if #is_on { #start } else { __rt::memory::Ptr::NULL }) }
    }

    /// Reverses the `count` iterations of a loop, each by what `iteration` prints. `open` names the slots of one.
    pub(super) fn in_strips(&mut self, label: Label, lanes: &Lanes, (count, open): (Code, &Code), iteration: impl FnOnce(&mut Self) -> Code) -> Code {
        let (counter, [first, len, lane]) = (numbered('k', label.0), ["first", "len", "lane"].map(names::local));
        let (opening, strip) = (self.body(&lanes.opening), quote!(#first, #len));
        let (condition, start) = (self.condition(lanes), |it: &Stream| self.start(it, lanes));
        let streams = lanes.streams.iter().map(|it| declared(stream(it.start), it.width, start(it)));
        let sums = lanes.sums.iter().map(|sum| declared(stream(*sum), 1, self.pointer(*sum)));
        let declarations: Code = streams.chain(sums).collect();
        self.sums.clone_from(&lanes.sums);
        self.is_in_lanes = true;
        let iteration = iteration(self);
 self.is_in_lanes = false;
        let sums = std::mem::take(&mut self.sums).into_iter().map(stream);
        let [fetch, flush, finish] = [["fetch", "", ""], ["replace", "flush", ""], ["", "drain", "total"]]
            .map(|methods| each(&lanes.streams, methods, &strip));
        quote!(if #count > 0 {
            let #counter = 0_usize;
            #open #opening #condition
            #declarations
            __rt::body::strips(#count, #[inline(always)] |#first, #len| {
                #fetch
                for #lane in __rt::body::backwards(#len) { let #counter = #first + #lane; #iteration }
                #flush
            });
            #finish
            #(#sums.total();)*
        })
    }

    /// For a loop that is reversed early, what comes before it, before and after each reversal, and after it.
    pub(super) fn sliding(&mut self, lanes: &Lanes) -> [Code; 4] {
        let declarations = lanes.streams.iter().map(|it| declared(stream(it.start), it.width, quote!(__rt::memory::Ptr::NULL)));
        let (opening, condition, lane) = (self.body(&lanes.opening), self.condition(lanes), names::local("lane"));
        let moves = lanes.streams.iter().map(|it| {
            let (name, start) = (stream(it.start), self.start(it, lanes));
            quote!(#name.move_to(#start);)
        });
        let [fetch, slide, finish] = [["fetch", "", ""], ["replace", "slide", ""], ["", "settle", "total"]]
            .map(|methods| each(&lanes.streams, methods, &quote!(0, 1)));
        [declarations.collect(), quote!(let #lane = 0; #opening #condition #(#moves)* #fetch), slide, finish]
    }
}
