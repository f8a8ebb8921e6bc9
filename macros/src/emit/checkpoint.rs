//! A checkpointed loop. The forward sweep runs it as plain Rust, and keeps a copy of what it started
//! from. The reverse sweep runs it again from snapshots, and reverses one iteration at a time.

use super::Emitter;
use super::reverse::{Exit, Position};
use crate::analysis::ALWAYS;
use crate::analysis::checkpoint::{self, Input, Source};
use crate::ir::{Init, Loop, Role, Stmt, VarId, walk};
use crate::names::{Variant, at, derived, local};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Lifetime;

impl Emitter<'_> {
    /// `budget` holds the number of snapshots, and `before` is the statements before the loop in its block.
    pub(super) fn checkpointed(
        &mut self,
        inner: &Loop,
        (budget, before): (VarId, &[Stmt]),
        position: &Position,
    ) -> (TokenStream, TokenStream) {
        let inputs = checkpoint::inputs(&self.fusion, inner, before);
        let state: Vec<VarId> = inputs.iter().filter(|(_, input)| input.is_state).map(|(&var, _)| var).collect();
        let names: Vec<_> = state.iter().map(|&var| format!("`{}`", self.name(var))).collect();
        self.storage.notes.push(format!("checkpointed: a loop whose snapshots hold {}", names.join(", ")));
        let index = inner.counter.as_ref().map_or(local("ad_turn"), |(index, _)| self.name(*index).clone());

        let next = Lifetime::new(&format!("'next_{}", inner.label.ident), inner.label.span());
        let iteration = self.iteration(inner, position.only(&inner.label, Exit::Replayed(next.clone())), &next);
        self.storage.needs.retain(|&var, _| var < inner.first_var);
        self.need(budget, ALWAYS);

        let (mut keep, mut restore, mut unset) = (TokenStream::new(), TokenStream::new(), TokenStream::new());
        for (&var, input) in &inputs {
            let (kept, restored) = self.carry(var, *input);
            keep.extend(kept);
            if input.source == Source::Unset { &mut unset } else { &mut restore }.extend(restored);
        }
        // The reverse sweep cannot borrow what describes the arguments.
        for param in &self.signature.params {
            let (usage, copy) = (derived("use", &param.local), self.fresh("use"));
            self.slot(&copy, quote!(*#usage));
            restore.extend(quote!(let #usage = &#copy;));
        }
        let turns = self.fresh("turns");
        self.slot(&turns, quote!(0_usize));
        let (expected, digests, count) = (self.fresh("expected"), self.digests(&state), state.len());
        let blank = quote!([<__ad::audit::Digest as ::core::default::Default>::default(); #count]);
        self.slot(&expected, blank.clone());
        let outer = position.inside(&inner.label, Exit::Plain);
        let plain = self.plain_block(&inner.body, inner, &|label, repeat| {
            let (record, exit) =
                ((*label != inner.label).then(|| quote!(#expected = #digests;)), outer.exit(label, repeat));
            quote!(#record #exit)
        });
        let forward = self.repeat(inner, &quote!(#turns += 1; #plain));

        let advance = self.plain_block(&inner.body, inner, &|_, _| quote!(break #next;));
        let [schedule, last, first, snapshot] = ["ad_schedule", "ad_last", "ad_first", "ad_snapshot"].map(local);
        let copies: Vec<_> = state.iter().map(|&var| self.copy_of(var)).collect();
        let (names, parts) = (state.iter().map(|&var| self.name(var)), (0..state.len()).map(syn::Index::from));
        let (budget, [end, start]) = (self.name(budget), ["ad_end", "ad_start"].map(local));
        let reverse = quote! {{
            #restore
            let mut #end = #expected;
            let mut #schedule = __ad::Schedule::new(#turns, #budget, (#(#copies,)*));
            for #last in (0..#turns).rev() {
                let (#first, mut #snapshot) = #schedule.resume(#last);
                #(let mut #names = #snapshot.#parts.open();)*
                #unset
                for #index in #first..#last {
                    if #schedule.is_due(#index) {
                        #schedule.record((#(#copies,)*), #last);
                    }
                    #next: { #advance }
                }
                let #index = #last;
                let #start = if __ad::audit::is_due(#last, #turns) { #digests } else { #blank };
                #iteration
                if __ad::audit::is_due(#last + 1, #turns) {
                    __ad::audit::compare(&#end, &#digests);
                }
                #end = #start;
            }
        }};
        (quote!(#keep #forward #expected = #digests;), reverse)
    }

    /// A summary of each variable, by which a loop that does not repeat itself is found out.
    fn digests(&self, state: &[VarId]) -> TokenStream {
        let names = state.iter().map(|&var| self.name(var));
        quote!({
            use __ad::audit::{DigestIfDifferentiable as _, DigestOtherwise as _};
            [#((&__ad::type_of(&#names)).ad_digest(&#names)),*]
        })
    }

    /// An owned copy of a variable, which can be opened as a value of the variable's type.
    fn copy_of(&self, var: VarId) -> TokenStream {
        let (name, info) = (self.name(var), &self.program.vars[var]);
        // Only state may be lent, since any other copy is made once.
        let value = quote_spanned!(at(name.span())=> (&&__ad::type_of(&#name)).ad_copier().copy(&#name));
        match info.mutable || info.ty.is_mut_ref() {
            true => quote!({ use __ad::copiers::{Lent as _, Owned as _, Shared as _}; #value }),
            false => quote!({ use __ad::copiers::{Owned as _, Shared as _}; #value }),
        }
    }

    /// The code that keeps a variable before the loop, and that declares it again in the reverse sweep.
    fn carry(&mut self, var: VarId, input: Input) -> (TokenStream, TokenStream) {
        let (name, mut annotation) = (self.name(var).clone(), None);
        walk(&self.program.function.body, &mut |stmt| match stmt {
            Stmt::Let { var: own, annotation: Some(written), .. } if *own == var => {
                annotation = Some(quote!(: #written))
            }
            _ => {}
        });
        let (copy, opened) = match input.source {
            Source::Number => {
                self.need(var, ALWAYS);
                return Default::default();
            }
            Source::Param if self.variant == Variant::Joint => return Default::default(),
            Source::Unset => return (TokenStream::new(), quote!(let mut #name #annotation;)),
            Source::Replayed => {
                let code = self.fusion.init(var).and_then(Init::code);
                return (TokenStream::new(), quote!(let mut #name #annotation = #code;));
            }
            Source::Param => self.param_again(var),
            Source::Copied => (self.copy_of(var), quote!(open())),
        };
        let kept = self.fresh("copy");
        self.slot(&kept, quote!(__ad::None));
        (quote!(#kept = __ad::Some(#copy);), quote!(let mut #kept = __ad::ran(#kept); let #name = #kept.#opened;))
    }

    /// A shared parameter is copied unless the pullback is handed it again.
    fn param_again(&mut self, var: VarId) -> (TokenStream, TokenStream) {
        let (name, info) = (self.name(var).clone(), &self.program.vars[var]);
        let position = if let Role::Param(position) = info.role { position } else { 0 };
        let (mut stable, mut again) = (quote!(__ad::No), quote!(__ad::None));
        if self.signature.reread_type(&self.signature.params[position]).is_some() {
            self.storage.reread.insert(position);
            let [usage, handed] = ["use", "ad_again"].map(|prefix| derived(prefix, &name));
            (stable, again) = (quote!(__ad::stable(#usage)), quote!(#handed));
        }
        let copy = quote_spanned!(at(name.span())=> {
            use __ad::copiers::{Keepable as _, Unkeepable as _};
            (&__ad::type_of(&*#name)).ad_keeper().keep(#stable, &*#name)
        });
        (copy, quote!(get(#again)))
    }

    /// A block of `inner` as plain Rust. `exit` gives the code of an exit from an iteration.
    fn plain_block(&self, block: &[Stmt], inner: &Loop, exit: &dyn Fn(&Lifetime, bool) -> TokenStream) -> TokenStream {
        let leaving: Vec<_> = inner.body.iter().flat_map(Stmt::exits).map(|(label, _)| label).collect();
        let code = block.iter().map(|stmt| {
            let blocks: Vec<_> = stmt.blocks().iter().map(|block| self.plain_block(block, inner, exit)).collect();
            let binding = |var: VarId| {
                let (name, mutable) = (self.name(var), self.program.vars[var].mutable.then(|| quote!(mut)));
                quote!(#mutable #name)
            };
            match stmt {
                Stmt::Plain(code) => code.clone(),
                Stmt::Let { init: Init::ShadowOnly | Init::Locate { .. }, .. } => TokenStream::new(),
                Stmt::Let { var, annotation, init } => {
                    let (binding, annotation, value) = (binding(*var), annotation.iter(), init.code().into_iter());
                    quote!(let #binding #(: #annotation)* #(= #value)*;)
                }
                Stmt::Call(call) => {
                    let (binding, plain) = (binding(call.out), call.callee.plain_call(&call.args));
                    quote!(let #binding = #plain;)
                }
                Stmt::Branch { head, .. } => Self::branch(head, &blocks),
                Stmt::Loop(nested) => self.repeat(nested, &blocks[0]),
                Stmt::Scope { label, .. } => quote!(#label: { #(#blocks)* }),
                Stmt::Exit { label, repeat } if leaving.contains(&label) => exit(label, *repeat),
                Stmt::Exit { label, repeat: true } => quote!(continue #label;),
                Stmt::Exit { label, repeat: false } => quote!(break #label;),
                _ => TokenStream::new(),
            }
        });
        code.collect()
    }
}
