//! Loops, in both directions.

use super::draws::Drawing;
use super::lanes::Strips;
use super::{Printer, lifetime, mode, numbered, tape};
use crate::ir::{Body, Code, Early, Flag, Label, Linear, Loop, Proviso, Rhs, Seed, Skip, Sparse, Stmt, Unloop, Var};
use crate::names;

/// Whether a body has calls, whose frames can stay in registers, and no loop, whose frames cannot.
pub fn suits_scratch(body: &Body) -> bool {
    let (mut has_calls, mut has_loops) = (false, false);
    body.walk(&mut |statement| {
        has_calls |= match statement {
            Stmt::Let { rhs: Rhs::Call(call), .. } => call.seed.is_none() && call.has_floats.is_none(),
            other => matches!(other, Stmt::Linear(Linear::Update { .. })),
        };
        has_loops |= matches!(statement, Stmt::Loop(Loop { count: None, .. }));
    });
    has_calls && !has_loops
}

/// The statements before and after code that leaves the tape as it found it where it `is_joint`.
pub fn on_scratch(is_joint: &Code) -> (Code, Code) {
    let (tape, [room, branch]) = (tape(), ["room", "branch"].map(names::local));
    let before = quote! {
        let mut #room = __rt::memory::Scratch::default();
        let mut #branch = #tape.branch(&mut #room);
        let #tape = if #is_joint { &mut *#branch } else { &mut *#tape };
    };
    (before, quote!(if #is_joint { #tape.prune(&mut #room); }))
}

impl Printer<'_> {
    /// The value of a seed, and the flag that says whether both sweeps run together and it is right.
    pub(super) fn early_seed(&mut self, seed: &Seed) -> (Code, Code) {
        let (own, scale) = (names::local("known_seed"), seed.scale);
        let floats = self.flag(&Flag::all(seed.floats.iter().copied().map(Flag::Id)));
        let value = seed.factors.iter().fold(quote!(__rt::body::scaled(#own, #scale)), |seed, factor| {
            let (value, divides) = (self.code(&factor.value), factor.divides);
            let shadow = factor
                .value
                .var()
                .map_or(quote!(__rt::memory::Ptr::<__rt::flag::Inert>::NULL), |var| self.pointer(var));
            quote!(__rt::call::times(#floats, #seed, (&(#value), #shadow), #divides))
        });
        (value, quote!(__rt::flag::and(<__rt::flag::And<__Runs, __Pulls>>::default(), #floats)))
    }

    pub(super) fn proviso(&mut self, proviso: &Proviso) -> Code {
        let is_flat = |this: &Self, var: Var| {
            let pointer = this.pointer(var);
            quote!(__rt::body::is_flat(#pointer))
        };
        let is_set = |this: &mut Self, id| {
            let flag = this.flag_name(id);
            quote!(__rt::flag::is_set(#flag))
        };
        match *proviso {
            Proviso::Set(id) => is_set(self, id),
            Proviso::Unset(id) => {
                let is_set = is_set(self, id);
                quote!(!#is_set)
            }
            Proviso::Flat(var) => is_flat(self, var),
            Proviso::LeadsToFlat(var) => {
                let pointer = self.pointer(var);
                quote!(__rt::body::leads_to_flat(#pointer))
            }
            Proviso::Shared { receiver, borrows, lends } => {
                let (is_flat, borrows, lends) = (is_flat(self, receiver), is_set(self, borrows), is_set(self, lends));
                quote!((#is_flat || (#borrows && !#lends)))
            }
        }
    }

    /// The reversal of a loop's iterations as they end.
    fn reversed_at_once(&mut self, (early, label): (&Early, Label), is_wide: bool) -> Strips {
        let (mut before, mut seeded, mut cleared) = (Code::new(), Code::new(), Code::new());
        for (sum, seed) in &early.seeds {
            let (name, (value, _)) = (numbered('e', sum.0), self.early_seed(seed));
            let taken = self.taken(*sum);
            before.extend(quote!(let #name = #value;));
            seeded.extend(self.sown(*sum, quote!(#name)));
            cleared.extend(quote!(#taken;));
        }
        let iteration = |this: &mut Self| [seeded, this.body(&early.reverse), cleared].into_iter().collect();
        self.is_reverse = true;
        let mut strips = match &early.lanes {
            Some(lanes) => self.strips((lanes, label), (true, is_wide), &Code::new(), iteration),
            None => Strips { iteration: iteration(self), ..Strips::default() },
        };
        self.is_reverse = false;
        strips.declare.extend(before);
        strips
    }

    /// Makes room in the tables that a loop's counter is an index of, if the `condition` holds.
    fn fitted(&self, repeated: &Loop, condition: &Code, method: Code, count: &Code) -> Code {
        let fit = |(table, dimension): &(Var, usize)| {
            let (slot, table, tape) = (self.slot(*table), self.datum(*table), tape());
            let (old, fit) = (quote!(__rt::memory::Slot::get(#slot)), quote!(__rt::body::Table::#method));
            quote! {
                if #condition { #slot = __rt::memory::Slot::new(#fit(#old, #tape, #dimension, #count)); }
                let #table = #old;
            }
        };
        repeated.indexes.iter().map(fit).collect()
    }

    pub(super) fn repetition(&mut self, repeated: &Loop) -> Code {
        let Loop { label, header, body, total, column, early, sparse, can_unroll, .. } = repeated;
        let (counter, [begun, items, frames]) =
            (numbered('k', label.0), ['n', 'i', 'c'].map(|letter| numbered(letter, label.0)));
        let is_left_midway = total.is_some() && repeated.is_left_midway();
        let (is_exact, draws, own) =
            (self.are_set(repeated.is_exact.clone()), !repeated.rows.is_empty(), lifetime(*label));
        let recount = total.map(|total| self.slot(total)).filter(|_| draws && is_left_midway);
        let earlier = names::local("earlier");
        let (remember, recount) =
            recount.map(|total| (quote!(let #earlier = #total;), quote!(#total = #earlier;))).unzip();
        let (are_direct, leave) = (self.are_direct(&repeated.rows), quote!(#begun = #counter; #recount break #own;));
        self.drawing = Drawing { is_exact: is_exact.clone(), are_direct, pullbacks: vec![], leave };
        self.is_in_lanes = repeated.has_lanes;
        let (inner, tape, mode) = (self.inside(*label, is_left_midway, body), tape(), mode());
        self.is_in_lanes = false;
        let (iterator, head) = match header {
            Some((pattern, iterator)) => (quote!(let #items = #iterator;), quote!(#own: for #pattern in #items)),
            None => (Code::new(), quote!(loop)),
        };
        let is_counted = if draws { is_exact.clone() } else { quote!(#can_unroll) };
        let length = quote!(::core::iter::Iterator::size_hint(&#items).0);
        let expected = self.fitted(repeated, &is_counted, quote!(fit), &length);
        let grown = self.fitted(repeated, &quote!(!#is_counted), quote!(fit_turn), &quote!(#counter));
        let mark =
            repeated.mark.map(|mark| self.slot(mark)).map(|it| quote!(#it = __rt::memory::Slot::new(#tape.mark());));
        let (start, count) = (
            quote!(#iterator #expected #mark let mut #begun = 0_usize;),
            quote!(let #counter = #begun; #begun += 1; #grown #remember),
        );
        let Some(total) = total.map(|total| self.slot(total)) else { return quote!(#start #head { #count #inner };) };

        let (witness, frame) = (numbered('w', label.0), self.frame(*label));
        let empty = frame.iter().map(|_| quote!(__rt::memory::Vacant::vacant()));
        let provisos: Vec<Code> = early.iter().flat_map(|early| &early.provisos).map(|it| self.proviso(it)).collect();
        let is_early =
            if early.is_some() { quote!(__Runs::SET && __Pulls::SET #(&& #provisos)*) } else { quote!(false) };
        // The number of frames is saved as it grows, since the loop may be left at any point. No column's loop is.
        let counted = quote!(#total = __rt::memory::Slot::new(#begun););
        let ran = if *can_unroll { quote!(#begun) } else { quote!((#begun, #frames.len())) };
        let ran = repeated.count.clone().unwrap_or(ran);
        let (push, sure) = (self.push_frame(*label), *can_unroll || draws);
        let put = quote!(__rt::body::put(#mode, #frames, (#counter, #sure), (#(#frame,)*)););
        let mut filled = quote!(__rt::body::filled(#frames, #ran));
        // The frames of such a loop often have no size, and then it leaves little or nothing in those around it.
        let is_nested = repeated.total.is_some_and(|total| self.tables.slots[&total] != self.function);
        // An iterator that is drawn from records its end, which must stay on top.
        if *column && is_nested && !draws && (repeated.count.is_some() || !repeated.indexes.is_empty()) {
            self.parked.insert(*label);
            filled = quote!(#filled.park(#tape, !(#is_early)));
        }
        let (reserve, begin, keep, finish) = match column {
            true => (
                quote!(let #frames = __rt::body::column(#tape, #mode, #witness, !(#is_early), &#items);),
                None,
                if draws { quote!(if #is_exact { #put } else { #push }) } else { put },
                Some(quote!(#total = __rt::memory::Slot::new(#filled);)),
            ),
            false => match sparse {
                None => (counted.clone(), is_left_midway.then_some(&counted), quote!(#push #counted), None),
                Some(Sparse { tag, idle, .. }) => {
                    // The body opens the group of the tag, which is out of scope here.
                    let named = self.groups.named.take();
                    let (tag, idle) = (self.slot(*tag), *idle as u16);
                    self.groups.named.replace(named);
                    (
                        quote!(let mut #frames = __rt::body::Sparse::default();),
                        None,
                        quote!(if __rt::memory::Slot::get(#tag) != #idle { #push #frames.note(#tape, #counter); }),
                        Some(quote!(#total = __rt::memory::Slot::new(#frames.of(#begun));)),
                    )
                }
            },
        };
        let (slots, fresh) = (quote!((#(#frame,)*)), quote!(__rt::body::fresh(#witness, (#(#empty,)*))));
        let open = quote!(let (#(mut #frame,)*) = #fresh;);
        let Some(early) = early else {
            return quote!(#start #reserve #head { #open #count #begin #inner #keep }; #finish);
        };

        let pattern =
            header.as_ref().map(|(pattern, _)| pattern).filter(|_| repeated.can_unroll && early.lanes.is_some());
        let Strips { declare, aim, fetch, iteration, flush, finish: drain } =
            self.reversed_at_once((early, *label), pattern.is_some());
        let [first, len, lane, strip] = ["first", "len", "lane", "strip"].map(names::local);
        let repeated = match pattern {
            Some(pattern) => quote! {
                let mut #items = #items;
                #begun = ::core::iter::Iterator::size_hint(&#items).0;
                __rt::body::rising_strips(#begun, #is_early, #[cfg_attr(not(debug_assertions), inline(always))] |#first, #len| {
                    let mut #strip = __rt::body::strip_of(#fresh);
                    for #lane in 0..#len {
                        let (#counter, #pattern) = (#first + #lane, __rt::memory::promised(&mut #items));
                        #open #inner
                        if #is_early { #strip[#lane] = #slots; } else { #keep }
                    }
                    if #is_early {
                        let #slots = #strip[0];
                        #aim #fetch
                        for #lane in __rt::body::backwards(#len) { let (#counter, #slots) = (#first + #lane, #strip[#lane]); #iteration }
                        #flush
                    }
                });
            },
            None => {
                let uncounted = is_left_midway.then(|| quote!(#total = __rt::memory::Slot::new(0);));
                let single = early.lanes.is_some().then(|| quote!(let (#first, #lane, #len) = (#counter, 0, 1);));
                let (branch, prune) =
                    if suits_scratch(body) && !is_left_midway { on_scratch(&is_early) } else { Default::default() };
                quote!(#head {
                    #open #count #begin #branch #inner
                    if #is_early { #single #aim #fetch #iteration #flush #uncounted } else { #keep }
                    #prune
                };)
            }
        };
        self.early.insert(*label, (is_early.clone(), is_left_midway));
        quote!(#start #reserve #declare #repeated if #is_early { #drain } #finish)
    }

    fn is_skipped(&mut self, Skip { sums, provisos, .. }: &Skip) -> Code {
        let (mode, provisos): (_, Vec<_>) = (mode(), provisos.iter().map(|it| self.proviso(it)).collect());
        let sums = sums.iter().map(|sum| self.pointer(*sum));
        quote!(#(#provisos &&)* #(__rt::body::has_no_adjoint(#mode, #sums))&&*)
    }

    pub(super) fn unloop(
        &mut self,
        Unloop { label, total, column, is_exact, sparse, lanes, skip, body }: &Unloop,
    ) -> Code {
        let (counter, frames, total, tape) =
            (numbered('k', label.0), numbered('c', label.0), self.datum(*total), tape());
        let (witness, frame, early) = (numbered('w', label.0), self.frame(*label), self.early.get(label).cloned());
        let (get, pop) = (quote!(#frames.get(#counter)), quote!(__rt::body::pop(#tape, #witness)));
        let source = match (column, is_exact.is_empty(), self.are_set(is_exact.clone())) {
            (false, ..) => pop,
            (true, true, _) => get,
            (true, false, is_exact) => quote!(if #is_exact { #get } else { #pop }),
        };
        if let Some(Sparse { tag, idle, unless_nan }) = sparse {
            let (is_taped, tag, idle, mode) = (names::local("is_taped"), self.slot(*tag), *idle as u16, mode());
            let all = unless_nan
                .map(|var| self.pointer(var))
                .map_or(quote!(false), |pointer| quote!(__rt::body::has_nan(#mode, #pointer)));
            let (empty, body) = (frame.iter().map(|_| quote!(__rt::memory::Vacant::vacant())), self.body(body));
            return quote! {
                let mut #frames = #total;
                while let ::core::option::Option::Some((#counter, #is_taped)) = #frames.previous(#tape, #all) {
                    let (#(mut #frame,)*) = if #is_taped { #source } else { (#(#empty,)*) };
                    if !#is_taped { #tag = __rt::memory::Slot::new(#idle); }
                    #body
                }
            };
        }
        let open = quote!(let (#(#frame,)*) = #source;);
        let iteration = |this: &mut Self| {
            let body = this.body(body);
            quote!(#open #body)
        };
        let count = if *column { quote!(#frames.count()) } else { total.clone() };
        let mut reversed = match (lanes, &early) {
            (Some(lanes), _) => {
                let Strips { declare, aim, fetch, iteration, flush, finish } =
                    self.strips((lanes, *label), (false, true), &open, iteration);
                let [first, len, lane] = ["first", "len", "lane"].map(names::local);
                quote!(if #count > 0 {
                    #declare #aim
                    __rt::body::strips(#count, #[cfg_attr(not(debug_assertions), inline(always))] |#first, #len| {
                        #fetch
                        for #lane in __rt::body::backwards(#len) { let #counter = #first + #lane; #iteration }
                        #flush
                    });
                    #finish
                })
            }
            // Only an iteration that was left midway is on the tape.
            (None, Some((is_early, true))) => {
                let iteration = iteration(self);
                return quote!(for #counter in __rt::body::backwards(#count) { #iteration if #is_early { break; } });
            }
            (None, _) => {
                let iteration = iteration(self);
                quote!(for #counter in __rt::body::backwards(#count) { #iteration })
            }
        };
        let skip = skip.as_ref().map(|skip| (self.is_skipped(skip), skip.mark.map(|mark| self.datum(mark))));
        if let Some((is_skipped, None)) = &skip {
            reversed = quote!(if !(#is_skipped) { #reversed });
        }
        if *column {
            let fetch = self.parked.contains(label).then(|| quote!(.fetch(#tape)));
            reversed = quote!(let #frames = #total #fetch; #reversed #frames.free(#tape););
        }
        if let Some((is_skipped, Some(mark))) = &skip {
            reversed = quote!(if #is_skipped { #tape.rewind(#mark); } else { #reversed });
        }
        early.map_or(reversed.clone(), |(is_early, _)| quote!(if !(#is_early) { #reversed }))
    }
}
