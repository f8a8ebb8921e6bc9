//! The streams of a reverse loop.

use super::{Printer, numbered};
use crate::ir::{Code, Label, Lanes, Stream, Var};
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
    /// Reverses the `count` iterations of a loop, each by what `iteration` prints.
    pub(super) fn in_strips(&mut self, label: Label, lanes: &Lanes, count: Code, iteration: impl FnOnce(&mut Self) -> Code) -> Code {
        let (counter, [first, len, lane]) = (numbered('k', label.0), ["first", "len", "lane"].map(names::local));
        let (opening, strip) = (self.body(&lanes.opening), quote!(#first, #len));
        let streams = lanes.streams.iter().map(|it| declared(stream(it.start), it.width, self.datum(it.start)));
        let sums = lanes.sums.iter().map(|sum| declared(stream(*sum), 1, self.pointer(*sum)));
        let declarations: Code = streams.chain(sums).collect();
        self.sums.clone_from(&lanes.sums);
        let iteration = iteration(self);
        let sums = std::mem::take(&mut self.sums).into_iter().map(stream);
        let [fetch, flush, finish] = [["fetch", "", ""], ["replace", "flush", ""], ["", "drain", "total"]]
            .map(|methods| each(&lanes.streams, methods, &strip));
        quote!(if #count > 0 {
            let #counter = 0_usize;
            #opening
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
        let (opening, lane) = (self.body(&lanes.opening), names::local("lane"));
        let moves = lanes.streams.iter().map(|it| {
            let (name, start) = (stream(it.start), self.datum(it.start));
            quote!(#name.move_to(#start);)
        });
        let [fetch, slide, finish] = [["fetch", "", ""], ["replace", "slide", ""], ["", "settle", "total"]]
            .map(|methods| each(&lanes.streams, methods, &quote!(0, 1)));
        [declarations.collect(), quote!(let #lane = 0; #opening #(#moves)* #fetch), slide, finish]
    }
}
