//! The streams of a reverse loop.

use super::{Printer, numbered};
use crate::ir::{Code, Label, Lanes, Stream, Var};
use crate::names;
use proc_macro2::{Ident, Span};
use quote::ToTokens;

pub fn stream(start: Var) -> Ident {
    numbered('q', start.0)
}

/// Calls on each stream the method for its kind, of those for one that is written, one that is read and one that stays.
fn each(streams: &[Stream], [written, read, fixed]: [&str; 3], strip: &Code) -> Code {
    let call = |it: &Stream| {
        let method = if it.is_written {
            written
        } else if it.advances {
            read
        } else {
            fixed
        };
        let (name, strip) = (stream(it.start), (it.advances).then_some(strip));
        (!method.is_empty()).then(|| Ident::new(method, Span::call_site())).map(|method| quote!(#name.#method(#strip);))
    };
    streams.iter().filter_map(call).collect()
}

/// The pieces of a reversal in strips.
#[derive(Default)]
pub struct Strips {
    pub declare: Code,
    /// Points the streams to their starts.
    pub aim: Code,
    pub fetch: Code,
    pub iteration: Code,
    pub flush: Code,
    pub finish: Code,
}

impl Printer<'_> {
    /// The rule of an operator, which in lanes must not branch.
    pub(super) fn in_its_lanes(&self, rule: Code) -> Code {
        if self.is_in_lanes { quote!(__rt::call::OperatorRule::in_lanes(#rule)) } else { rule }
    }

    /// `iteration` prints the reverse of one, and `open` opens its frame. Unless the strips can be `wide`, each has one iteration.
    pub(super) fn strips(
        &mut self,
        (lanes, label): (&Lanes, Label),
        (rises, wide): (bool, bool),
        open: &Code,
        iteration: impl FnOnce(&mut Self) -> Code,
    ) -> Strips {
        let ([is_on, first, len], sums) =
            (["has_streams", "first", "len"].map(names::local), if wide { &lanes.sums[..] } else { &[] });
        let null = quote!(__rt::memory::Ptr::NULL);
        let starts = lanes.streams.iter().map(|it| (stream(it.start), it.width, null.clone()));
        let declare = starts.chain(sums.iter().map(|sum| (stream(*sum), 1, self.pointer(*sum))));
        let declare = declare
            .map(|(name, width, start)| quote!(let mut #name = __rt::body::Stream::<_, #width, #rises>::at(#start);))
            .collect();
        let (opening, provisos): (_, Vec<_>) =
            (self.body(&lanes.opening), lanes.provisos.iter().map(|it| self.proviso(it)).collect());
        let (names, starts): (Vec<_>, Vec<_>) =
            lanes.streams.iter().map(|it| (stream(it.start), self.datum(it.start))).unzip();
        let condition = quote!(let #is_on = true #(&& #provisos)*;);
        let counter = numbered('k', label.0);
        let aim =
            quote!({ #condition if #is_on { let #counter = 0_usize; #open #opening #(#names.move_to(#starts);)* } });

        (self.sums, self.is_in_lanes) = (sums.to_vec(), wide);
        let iteration = iteration(self);
        (self.sums, self.is_in_lanes) = (Vec::new(), false);
        let (strip, count) =
            (quote!(#first, #len), if rises { numbered('n', label.0).into_token_stream() } else { quote!(0) });
        let [fetch, flush] =
            [["fetch", "", ""], ["replace", "flush", ""]].map(|methods| each(&lanes.streams, methods, &strip));
        let finish = each(&lanes.streams, ["", "drain", "total"], &count);
        let sums = sums.iter().map(|sum| stream(*sum));
        Strips {
            declare,
            aim,
            fetch,
            iteration: quote!(#condition #iteration),
            flush,
            finish: quote!(#finish #(#sums.total();)*),
        }
    }
}
