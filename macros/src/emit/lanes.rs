//! Puts the reverse of an element-wise loop in the form that LLVM vectorises: blocks of iterations
//! that work on local copies, so that it needs no proof that the shadows do not overlap.
//!
//! The body is emitted once, with both forms of each access, and then taken apart into the body of a
//! block and that of a single iteration.

use super::Emitter;
use crate::analysis::ALWAYS;
use crate::analysis::motion::{Motion, Moving};
use crate::analysis::strips::{Apart, Blocks, Strip};
use crate::ir::{Access, Atom, Init, Loop, Place, SeqKind, Step, Stmt, Ty, VarId};
use crate::names::{derived, local};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote;
use std::collections::BTreeMap;

const EITHER: &str = "__either";

const MAKE_TYPES_OR_STATICS: [&str; 9] = ["static", "const", "fn", "struct", "enum", "union", "impl", "mod", "async"];

/// Fewer operations than this hide behind the latency of the sum that they feed.
const FEWEST_OPERATIONS: usize = 6;

/// A loop that is being emitted in blocks.
pub(super) struct Lanes {
    blocks: Blocks,
    /// Slices the values that the blocks read.
    slices: TokenStream,
    /// Reads those of one block.
    loads: TokenStream,
}

/// The position of an iteration in its block.
pub(super) fn lane() -> Ident {
    local("ad_lane")
}

fn block() -> Ident {
    local("ad_block")
}

fn block_count() -> Ident {
    local("ad_blocks")
}

pub(super) fn numbered(base: &str, position: usize) -> Ident {
    local(&format!("ad_{base}{position}"))
}

/// Code with one form in a block, and another in a single iteration.
pub(super) fn either(in_block: &TokenStream, alone: &TokenStream) -> TokenStream {
    let marker = local(EITHER);
    quote!(#marker (#in_block) (#alone))
}

fn pick(code: TokenStream, in_block: bool) -> TokenStream {
    let (mut picked, mut tokens) = (Vec::new(), code.into_iter());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(name) if name == EITHER => {
                let forms = [tokens.next(), tokens.next()];
                if let Some(TokenTree::Group(form)) = &forms[usize::from(!in_block)] {
                    picked.extend(form.stream());
                }
            }
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), pick(group.stream(), in_block));
                inner.set_span(group.span());
                picked.push(inner.into());
            }
            other => picked.push(other),
        }
    }
    picked.into_iter().collect()
}

/// Whether a second copy of some code has the types and the statics of the first.
fn can_repeat(code: &TokenStream) -> bool {
    code.clone().into_iter().all(|token| match token {
        TokenTree::Group(group) => can_repeat(&group.stream()),
        TokenTree::Ident(word) => !MAKE_TYPES_OR_STATICS.iter().any(|keyword| word == keyword),
        TokenTree::Punct(punct) => !matches!(punct.as_char(), '|' | '!'),
        TokenTree::Literal(_) => true,
    })
}

impl<'a> Emitter<'a> {
    pub(super) fn motion<'f>(&'f self, inner: &Loop) -> Motion<'f, 'a> {
        let index = inner.counter.as_ref().map(|(index, _)| *index);
        Motion { facts: &self.fusion, first_var: inner.first_var, index }
    }

    pub(super) fn lanes(&self, inner: &Loop) -> Option<Lanes> {
        let blocks = crate::analysis::strips::blocks(self.motion(inner), inner)?;
        Some(Lanes { blocks, slices: TokenStream::new(), loads: TokenStream::new() })
    }

    /// The blocks of a loop that is reversed as it runs. They repeat its primal code, so they must be worth it.
    pub(super) fn fused_lanes(&self, inner: &Loop) -> Option<Lanes> {
        let lanes = self.lanes(inner)?;
        let Blocks { strips, sums, .. } = &lanes.blocks;
        let mut operations = 0;
        let is_arithmetic = inner.body.iter().all(|stmt| match stmt {
            Stmt::Scalar { rule, .. } => {
                operations += 1;
                rule.is_cheap() || matches!(rule.name, "square" | "/" | "sqrt" | "tangent")
            }
            Stmt::Call(call) => {
                operations += 1;
                call.args.iter().all(|arg| can_repeat(&arg.code))
            }
            Stmt::Plain(code) => can_repeat(code),
            Stmt::Let { init, .. } => init.code().is_some_and(can_repeat),
            _ => stmt.blocks().is_empty() && stmt.exits().is_empty(),
        });
        (is_arithmetic
            && (operations >= FEWEST_OPERATIONS || strips.iter().any(|strip| strip.width() > 1))
            && strips.iter().all(|strip| strip.access == Access::Read)
            && self.first_positions(inner, strips, sums).is_some())
        .then_some(lanes)
    }

    /// Declares the integers that lead to some strips and places as they are in the first iteration, if
    /// they can be computed before the loop.
    pub(super) fn first_positions<'s>(
        &self,
        inner: &Loop,
        strips: impl IntoIterator<Item = &'s Strip>,
        places: &[Place],
    ) -> Option<TokenStream> {
        let mut pending: Vec<VarId> = places.iter().flat_map(|place| &place.steps).flat_map(Step::vars).collect();
        for Strip { first, .. } in strips {
            pending.extend(
                first.sequence.steps.iter().flat_map(Step::vars).chain(first.terms.iter().filter_map(Atom::var)),
            );
        }
        let (index, mut definitions) = (self.motion(inner).index?, BTreeMap::new());
        while let Some(var) = pending.pop() {
            if var < inner.first_var || var == index || definitions.contains_key(&var) {
                continue;
            }
            let value = match self.fusion.init(var)? {
                Init::Pure(code, inputs) | Init::Steady(code, inputs) => {
                    pending.extend(inputs);
                    code.clone()
                }
                Init::Load { place, .. } => {
                    let field =
                        |step: &Step| if let Step::Field(None, member) = step { Some(member.clone()) } else { None };
                    let (root, fields) =
                        (self.name(place.root), place.steps.iter().map(field).collect::<Option<Vec<_>>>()?);
                    quote!(__ad::value(&#root #(.#fields)*))
                }
                _ => return None,
            };
            let name = self.name(var);
            definitions.insert(var, quote!(let #name = #value;));
        }
        let (index, definitions) = (self.name(index), definitions.into_values());
        Some(quote!(let #index = 0_usize; #(#definitions)*))
    }

    /// `&mut` the copy that a block has of the adjoint of `place`.
    pub(super) fn in_block(&self, place: &Place) -> Option<TokenStream> {
        let (Blocks { strips, sums, .. }, lane) = (&self.storage.lanes.as_ref()?.blocks, lane());
        let is_same = |other: &Place| other.root == place.root && other.steps == place.steps;
        if let Some(position) = sums.iter().position(|sum| is_same(sum) && !self.is_named_sum(sum)) {
            let name = numbered("sum", position);
            return Some(quote!(&mut #name[#lane]));
        }
        strips.iter().enumerate().find_map(|(position, strip)| {
            let (name, (_, offset)) =
                (numbered("strip", position), strip.places.iter().find(|(other, _)| is_same(other))?);
            Some(quote!(&mut #name.adjoints[#offset][#lane]))
        })
    }

    /// Whether the body calls a sum's adjoint by its name.
    fn is_named_sum(&self, sum: &Place) -> bool {
        sum.whole().is_some_and(|var| self.is_local_float(var))
    }

    /// The position of an element in its sequence, in the type of its index.
    pub(super) fn index_of(&self, element: &Moving) -> TokenStream {
        let terms = element.terms.iter().map(|term| self.program.vars.code(term));
        quote!(#(#terms)+*)
    }

    /// How the shadow of a sequence is laid out.
    pub(super) fn layout(&mut self, sequence: &Place) -> TokenStream {
        let ty = sequence.steps.iter().try_fold(self.program.vars[sequence.root].ty.peeled(), |ty, step| match step {
            Step::Index(_) => ty.element().map(Ty::peeled),
            Step::Span { .. } => Some(ty),
            _ => None,
        });
        if matches!(ty, Some(Ty::Seq(kind, element)) if *kind != SeqKind::Deque && element.is_float()) {
            return quote!(__ad::Direct);
        }
        let kind = self.kind_at(sequence);
        quote!(({ use __ad::layouts::*; (&&&#kind).ad_layout() }))
    }

    /// The flag under which a strip's shadow exists.
    fn strip_flag(&mut self, strip: &Strip) -> TokenStream {
        let mask =
            if strip.access == Access::Read { self.analysis.flow.mask(strip.first.sequence.root) } else { ALWAYS };
        self.flag(mask)
    }

    /// Declares how many blocks there are, and where each strip starts. `at_start` declares the positions
    /// of the first iteration.
    fn count_blocks(&mut self, blocks: &Blocks, count: &TokenStream, at_start: &TokenStream) -> TokenStream {
        let (mut declarations, mut starts, mut tests) = (TokenStream::new(), TokenStream::new(), Vec::new());
        for (position, strip) in blocks.strips.iter().enumerate() {
            let (start, layout, sequence) =
                (numbered("start", position), numbered("layout", position), &strip.first.sequence);
            let (index, kind, shadow) = (self.index_of(&strip.first), self.layout(sequence), self.shadow_mut(sequence));
            let (flag, beyond) = (self.strip_flag(strip), strip.width() - 1);
            declarations.extend(quote!(let (mut #start, #layout) = (0, #kind);));
            starts.extend(quote!(#start = __ad::position(#index);));
            tests.push(quote!((!__ad::on(#flag) || #layout.suits(#shadow, #start + #count + #beyond))));
        }
        tests.extend(blocks.conditions.iter().map(|condition| match condition {
            Apart::Indices(a, b) => {
                let [a, b] = [a, b].map(|atom| self.program.vars.code(atom));
                quote!(#a != #b)
            }
            &Apart::Strips(a, b) => {
                let [a, b] = [a, b].map(|strip| numbered("start", strip));
                quote!(usize::abs_diff(#a, #b) >= __ad::LANES)
            }
        }));
        let name = block_count();
        quote! {
            #declarations
            let #name: usize = if #count >= __ad::LANES && { #at_start #starts #(#tests)&&* } { #count / __ad::LANES } else { 0 };
        }
    }

    /// The code before the first block, before and after each, and after the last.
    fn around_blocks(&mut self, blocks: &Blocks, is_rising: bool) -> [TokenStream; 4] {
        let [mut first, mut before, mut after, mut last]: [TokenStream; 4] = Default::default();
        let (block, count, rising) =
            (block(), block_count(), if is_rising { quote!(__ad::Yes) } else { quote!(__ad::No) });
        let mut opened = BTreeMap::new();
        for (position, strip) in blocks.strips.iter().enumerate() {
            let [name, start, layout, view] = ["strip", "start", "layout", "view"].map(|base| numbered(base, position));
            let (width, kind, flag) = (strip.width(), self.kind_at(&strip.places[0].0), self.strip_flag(strip));
            let (shadow, skipped) = (self.shadow_mut(&strip.first.sequence), if is_rising { 0 } else { width - 1 });
            let if_live = |code| quote!(if __ad::on(#flag) { #code } else { ::core::default::Default::default() });
            first.extend(quote!(let mut #name = __ad::strip::<_, #width>(#kind);));
            let mut cells = quote!(#layout.cells(#shadow));
            let mut own = quote!(#layout.blocks(#cells, #start + #skipped + #block * __ad::LANES, 1), 0);
            if strip.is_alone {
                let shared = opened.entry(strip.first.sequence.root).or_insert_with(|| {
                    let name = numbered("cells", position);
                    first.extend(quote!(let #name = #cells;));
                    name
                });
                let sliced = if_live(quote!(#layout.blocks(#shared, #start + #skipped, #count)));
                first.extend(quote!(let #view = #sliced;));
                (cells, own) = (quote!(#shared), quote!(#view, #block));
            }
            if strip.access != Access::Read {
                before.extend(quote!(#layout.load(#own, &mut #name);));
            }
            after.extend(match strip.access {
                Access::Read => quote!(if __ad::on(#flag) { #layout.add(#own, &mut #name, #rising); }),
                Access::Write => quote!(#layout.store(#own, &mut #name);),
                Access::Accumulate => TokenStream::new(),
            });
            if width > 1 {
                let passed = is_rising.then(|| quote!(+ #count * __ad::LANES));
                last.extend(quote!(if __ad::on(#flag) { #layout.finish(#cells, #start #passed, #name, #rising); }));
            }
        }
        for (position, sum) in blocks.sums.iter().enumerate() {
            let (name, kind, shadow) = (numbered("sum", position), self.kind_at(sum), self.shadow_mut(sum));
            first.extend(quote!(let mut #name = __ad::empty_lanes(#kind);));
            last.extend(self.if_live(sum.root, quote!(__ad::gather(#name, #shadow);)));
        }
        [first, before, after, last]
    }

    /// The body of one of a block's iterations.
    fn lane_body(&self, blocks: &Blocks, index: &Ident, body: &TokenStream) -> TokenStream {
        let named = blocks.sums.iter().enumerate().filter(|(_, sum)| self.is_named_sum(sum));
        let (parts, sums): (Vec<_>, Vec<_>) =
            named.map(|(position, sum)| (numbered("sum", position), self.d(sum.root))).unzip();
        let (body, block, lane) = (pick(body.clone(), true), block(), lane());
        quote! {
            let #index = #block * __ad::LANES + #lane;
            #(let mut #sums = #parts[#lane];)*
            { #body }
            #(#parts[#lane] = #sums;)*
        }
    }

    /// The loop around one iteration's `reverse`. `positions` computes integers from the index, and
    /// `per_block` runs before each block.
    pub(super) fn in_lanes(
        &mut self,
        lanes: Option<Lanes>,
        (index, count): (&Ident, &TokenStream),
        (positions, per_block): (&TokenStream, &TokenStream),
        reverse: &TokenStream,
    ) -> TokenStream {
        let Some(Lanes { blocks, slices, loads }) = lanes else {
            return quote!(for #index in (0_usize..#count).rev() { #reverse });
        };
        self.storage.notes.push(format!("reversed in blocks: the loop over `{index}`"));
        let (lane, block, block_count, at_start) =
            (lane(), block(), block_count(), quote!(let #index = 0_usize; #positions));
        let counted = self.count_blocks(&blocks, count, &at_start);
        let [first, before, after, last] = self.around_blocks(&blocks, false);
        let (in_block, alone) = (self.lane_body(&blocks, index, reverse), pick(reverse.clone(), false));
        quote! {
            #counted
            for #index in (#block_count * __ad::LANES..#count).rev() { __ad::rolled(); #alone }
            if #block_count > 0 {
                #at_start #slices #first
                for #block in (0..#block_count).rev() {
                    __ad::rolled();
                    #loads #before #per_block
                    for #lane in (0..__ad::LANES).rev() { #in_block }
                    #after
                }
                #last
            }
        }
    }

    /// A loop whose `body` runs an iteration and reverses it.
    pub(super) fn in_fused_lanes(&mut self, lanes: Lanes, inner: &Loop, body: &TokenStream) -> TokenStream {
        let Some((index, count)) = &inner.counter else { return self.repeat(inner, &pick(body.clone(), false)) };
        let (index, count, blocks) = (self.name(*index).clone(), self.program.vars.code(count), lanes.blocks);
        self.storage.notes.push(format!("run and reversed in blocks: the loop over `{index}`"));
        let at_start = self.first_positions(inner, &blocks.strips, &blocks.sums).unwrap_or_default();
        let (lane, block, block_count) = (lane(), block(), block_count());
        let counted = self.count_blocks(&blocks, &count, &at_start);
        let [first, _, after, last] = self.around_blocks(&blocks, true);
        let (in_block, alone) = (self.lane_body(&blocks, &index, body), pick(body.clone(), false));
        // Never taken. It shows LLVM that the block's own bounds checks hold.
        let bounds = blocks.strips.iter().enumerate().filter_map(|(position, strip)| {
            let (start, reach, root) = (numbered("start", position), strip.width() - 1, strip.first.sequence.whole()?);
            let len = (self.is_slot(root) && !self.measure(root).is_empty()).then(|| self.extent(root))?;
            Some(quote!(__ad::within(#start + #block * __ad::LANES, __ad::LANES + #reach, #len);))
        });
        let bounds: Vec<_> = bounds.collect();
        quote! {
            #counted
            if #block_count > 0 {
                #at_start #first
                for #block in 0..#block_count {
                    #(#bounds)*
                    for #lane in 0..__ad::LANES { #in_block }
                    #after
                }
                #last
            }
            for #index in #block_count * __ad::LANES..#count { #alone }
        }
    }

    /// The value `name` in either form. A single iteration has it from `alone`. A block has it from `column`
    /// if that is in use, and else, if `flag` is on, from a moving element of `values`.
    pub(super) fn by_lanes(
        &mut self,
        name: &Ident,
        column: Option<&Ident>,
        source: Option<(TokenStream, &Moving, TokenStream)>,
        (alone, zero): (TokenStream, &TokenStream),
    ) -> TokenStream {
        let (values, sliced, lane, block, count) =
            (derived("ad_lanes", name), derived("ad_blocks", name), lane(), block(), block_count());
        let mut blocks =
            column.map_or(quote!(__ad::None), |column| quote!(#column.map(|values| __ad::blocks(values, 0, #count))));
        let (mut first, mut otherwise) = (TokenStream::new(), zero.clone());
        if let Some((values, element, flag)) = source {
            let (start, index) = (derived("ad_start", name), self.index_of(element));
            first = quote!(let #start = #index;);
            blocks = quote!(#blocks.or_else(|| {
                use __ad::layouts::*;
                let values = if __ad::on(#flag) { (&&Values(&#values)).ad_floats_in_line() } else { __ad::None };
                values.map(|values| __ad::blocks(values, __ad::position(#start), #count))
            }));
            let position = quote!(__ad::offset(#start, #block * __ad::LANES + #lane));
            otherwise = quote!(if __ad::on(#flag) { __ad::value(&#values[#position]) } else { #zero });
        }
        let Some(lanes) = &mut self.storage.lanes else { return alone };
        lanes.slices.extend(quote!(#first let #sliced = #blocks;));
        lanes.loads.extend(quote!(let #values = __ad::block(#sliced, #block, |#lane| #otherwise);));
        either(&quote!(#values[#lane]), &alone)
    }
}
