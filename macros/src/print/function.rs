//! What is around a body: its variables, its frame, and the choice of sweeps.

use super::{Printer, Surroundings, lifetime, mode, numbered, tape, unreached};
use crate::ir::{Class, Code, Datum, Flag, Function, Label, Linear, Loop, Rhs, Stmt, Storage, Var};
use crate::names;

/// The pieces that a function and a closure share.
pub(super) struct Parts {
    /// Declares the flags and the witnesses of the frames.
    pub prologue: Code,
    pub cells: Vec<proc_macro2::Ident>,
    pub zeros: Code,
    pub frame: Vec<proc_macro2::Ident>,
    pub reserve: Code,
    pub locate: Code,
    /// Ties the exported flags to their variables.
    pub exports: Code,
    pub forward: Code,
    pub reverse: Code,
    pub leave: Code,
    pub release: Code,
}

impl Printer<'_> {
    pub(super) fn frame(&self, label: Label) -> Vec<proc_macro2::Ident> {
        self.tables
            .slots
            .iter()
            .filter(|(var, frame)| **frame == label && !self.tables.twins.contains_key(var))
            .filter_map(|(var, _)| self.groups.declared(('s', *var)))
            .collect()
    }

    pub(super) fn parts(&mut self, function: &Function) -> Parts {
        let outer = (self.function, std::mem::take(&mut self.enclosing));
        self.function = function.label;
        let (tables, tape, mode) = (self.tables, tape(), mode());
        let [runs, pulls] = ["runs", "pulls"].map(names::local);
        let has_cell = |var: &Var| matches!(tables[*var].storage, Storage::Local | Storage::Home { .. });
        let own: Vec<Var> = tables.vars().filter(|var| tables[*var].owner == function.label).filter(has_cell).collect();

        let (mut frame, mut reserve, mut locate, mut leave) = (self.frame(function.label), vec![], vec![], vec![]);
        for var in &own {
            let Storage::Home { escapes } = &tables[*var].storage else { continue };
            let [cell, pointer, home] = ['d', 'p', 'h'].map(|letter| numbered(letter, var.0));
            if *escapes == Flag::Known(false) {
                locate.push(quote!(let #pointer = __rt::memory::Ptr::to(&mut #cell);));
                continue;
            }
            let escapes = self.flag(escapes);
            let flags = quote!((#escapes, #runs, #pulls));
            reserve.push(quote!(#home = __rt::memory::Slot::new(__rt::body::home(#tape, #flags, &#cell));));
            locate.push(
                quote!(let #pointer = __rt::body::locate(#mode, #flags, __rt::memory::Slot::get(#home), &mut #cell);),
            );
            leave.insert(0, quote!(__rt::body::leave(#tape, #flags, #pointer);));
            frame.push(home);
        }
        let exported = own.iter().filter_map(|var| Some((*tables.exports.get(var)?, Flag::Live(*var))));
        let exports = exported.collect::<Vec<_>>().into_iter().map(|(id, live)| {
            let live = self.flag(&live);
            self.define_flag(id, live)
        });
        let exports = exports.collect();
        self.enclosing.push((function.label, false));
        let (forward, label) = (self.body(&function.body), lifetime(function.label));
        let named = self.groups.named.take();
        let may_own = own.iter().filter(|var| tables[**var].class == Class::Unknown && !tables[**var].is_pinned);
        let release =
            may_own.map(|var| self.pointer(*var)).map(|pointer| quote!(__rt::body::end(#pointer, #tape);)).collect();

        self.is_reverse = true;
        let reverse = self.body(&function.reverse);
        self.is_reverse = false;
        self.groups.named.replace(named);

        // A flag that several functions use is declared outside them all.
        let is_ours = |users: &std::collections::BTreeSet<Label>| {
            function.label == if users.len() > 1 { Label(0) } else { *users.first().expect("it has a user") }
        };
        let flags = self.flag_users.iter().filter(|(_, users)| is_ours(users)).map(|(id, _)| numbered('f', id.0));
        let mut frames = vec![function.label];
        function.body.walk(&mut |statement| {
            if let Stmt::Loop(Loop { label, total: Some(_), .. }) | Stmt::Open(label) = statement {
                frames.push(*label);
            }
        });
        let witnesses = frames.iter().map(|label| (numbered('w', label.0), quote!(__rt::witness::witness())));
        let (names, values): (Vec<_>, Vec<_>) =
            flags.map(|name| (name, quote!(__rt::witness::lasting(__rt::flag::flag())))).chain(witnesses).unzip();
        (self.function, self.enclosing) = outer;
        let real = names::local("zero");
        let zero = |var: &Var| {
            if tables.is_real(*var) { quote!(#real) } else { quote!(__rt::shadow::zero()) }
        };
        let own: Vec<Var> = own.iter().copied().filter(|var| self.groups.declared(('d', *var)).is_some()).collect();
        let zeros = own.iter().map(|var| names::located(tables[*var].span, || zero(var)));
        let (made, mut lends_shadows) = (numbered('m', function.label.0), false);
        function.body.walk(&mut |statement| {
            if let Stmt::Let { rhs: Rhs::Closure { function, .. }, .. } = statement {
                lends_shadows |= !self.captures(function).is_empty();
            }
        });
        let clock = lends_shadows.then(|| quote!(let #made = __rt::call::watch::now();));
        Parts {
            prologue: quote!(let #mode = __rt::witness::witness::<__M>(); #clock let (#(#names,)*) = (#(#values,)*);),
            cells: own.iter().map(|var| names::located(tables[*var].span, || numbered('d', var.0))).collect(),
            zeros: quote!({ let #real = __rt::shadow::zero::<__rt::shadow::Real<__M>>(); (#(#zeros,)*) }),
            frame,
            reserve: reserve.into_iter().collect(),
            locate: locate.into_iter().collect(),
            exports,
            forward: quote!(#label: { #forward }),
            reverse,
            leave: leave.into_iter().collect(),
            release,
        }
    }

    pub(super) fn main(&mut self, main: &Function, surroundings: &Surroundings) -> Code {
        let Parts { prologue, cells, zeros, frame, reserve, locate, exports, forward, reverse, leave, release } =
            self.parts(main);
        let Surroundings { krate, output, output_shadow, returns_loan, .. } = surroundings;
        let [runs, pulls, input, seed, shadows, value, result, gradients] =
            ["runs", "pulls", "input", "seed", "shadows", "value", "result", "gradients"].map(names::local);
        let (tape, witness, lookups) = (tape(), numbered('w', main.label.0), self.lookups.items(krate));
        let arguments = (0..main.parameters.len()).map(crate::syntax::argument);
        let (mut received, mut returned) = (Vec::new(), Vec::new());
        for (index, parameter) in main.parameters.iter().enumerate() {
            let index = syn::Index::from(index);
            let (unwrap, wrap) = match surroundings.takes_as_is[index.index as usize] {
                true => (quote!(__rt::body::as_it_is), quote!(__rt::shadow::AsIs)),
                false => (quote!(__rt::body::collapse), quote!(__rt::body::expand)),
            };
            received.extend(parameter.map(|var| self.set(var, quote!(#unwrap(#shadows.#index)))));
            returned.push(
                parameter.map(|var| self.taken(var)).map_or(quote!(__rt::flag::Inert), |seed| quote!(#wrap(#seed))),
            );
        }
        let (annotation, pointer) = (output.as_ref().map(|ty| quote!(: #ty)), self.pointer(main.result));
        let (shadow, seeded) =
            (self.moved(Some(main.result)), self.added(Some(main.result), quote!(__rt::body::supplied(#seed))));
        let name = names::local("known_seed");
        let known_seed = self.tables.is_real(main.result).then(|| quote!(let #name = __rt::body::known(&#seed);));
        let is_small = known_seed.is_some() && super::loops::suits_scratch(&main.body);
        let (branch, prune) =
            if is_small { super::loops::on_scratch(&quote!(__Runs::SET && __Pulls::SET)) } else { Default::default() };
        let mut loans = Code::new();
        main.body.walk(&mut |statement| match statement {
            Stmt::Linear(Linear::Admit { to, from, span, .. }) if *returns_loan && *to == main.result => {
                let shadow =
                    from.var().map_or(quote!(__rt::memory::Ptr::<__rt::flag::Inert>::NULL), |var| self.pointer(var));
                loans.extend(
                    quote::quote_spanned!(names::reported_at(*span)=> __rt::body::returns_loan::<__M, _>(#shadow);),
                );
            }
            _ => {}
        });
        let empty = frame.iter().map(|_| quote!(__rt::memory::Vacant::vacant()));
        quote! {
            use #krate::{constant as __constant, rules::traits::*, runtime::call::fallbacks::*};
            use #krate::{rules as __rules, runtime as __rt};
            #lookups
            #known_seed
            #branch
            let (#runs, #pulls) = (__rt::flag::flag::<__Runs>(), __rt::flag::flag::<__Pulls>());
            #prologue
            let (#(mut #cells,)*) = #zeros;
            let (#(mut #frame,)*) = __rt::body::resume(#tape, #runs, #witness, (#(#empty,)*));
            if __Runs::SET { #reserve }
            #locate
            #exports
            let _: __rt::memory::Ptr<#output_shadow> = #pointer;
            let (mut #result, mut #gradients) = (::core::option::Option::None, ::core::option::Option::None);
            if __Runs::SET {
                let ((#(mut #arguments,)*), #shadows) = __rt::body::supplied(#input);
                #(#received)*
                let #value #annotation = #forward;
                #loans
                #result = ::core::option::Option::Some((#value, #shadow));
                if !__Pulls::SET {
                    __rt::body::push(#tape, #witness, (#(#frame,)*));
                }
            }
            if __Pulls::SET && __M::REVERSE {
                #seeded
                #reverse
                #gradients = ::core::option::Option::Some((#(#returned,)*));
                #leave
            }
            if __Runs::SET { #release }
            #prune
            (__rt::body::given_if(#result), __rt::body::given_if(#gradients))
        }
    }

    /// The variables outside a closure whose shadows it, or a closure in it, reaches.
    fn captures(&self, function: &Function) -> std::collections::BTreeSet<Var> {
        let mut roots = std::collections::BTreeSet::new();
        function.body.walk(&mut |statement| match statement {
            Stmt::Compute { datum: Datum::Root(root), .. } => roots.extend([*root]),
            Stmt::Let { rhs: Rhs::Closure { function, .. }, .. } => roots.extend(self.captures(function)),
            _ => {}
        });
        roots.retain(|root| self.tables[*root].owner != function.label);
        roots
    }

    /// What follows a closure's head.
    pub(super) fn closure_body(
        &mut self,
        function: &Function,
        [is_active, changes]: [Code; 2],
        writes_captures: bool,
    ) -> Code {
        let Parts { prologue, cells, zeros, frame, reserve, locate, exports, forward, reverse, leave, release } =
            self.parts(function);
        let [runs, pulls, incoming, seed, value, result, types] =
            ["runs", "pulls", "incoming", "seed", "value", "result", "types"].map(names::local);
        let (tape, witness) = (tape(), numbered('w', function.label.0));
        // The closure's groups are not in scope in the statement around it.
        let (outer, named) = (std::mem::replace(&mut self.function, function.label), self.groups.named.take());
        let mut initial = None;
        function.body.walk(&mut |statement| match statement {
            Stmt::Linear(Linear::Admit { to, from, .. }) if *to == function.result => initial = initial.or(from.var()),
            _ => {}
        });
        let declared = unreached(self.declaration(function.result, &quote!(#value), initial));
        self.function = outer;
        let (shadow, seeded) = (self.moved(Some(function.result)), self.added(Some(function.result), quote!(#seed)));
        self.groups.named.replace(named);
        let empty = frame.iter().map(|_| quote!(__rt::memory::Vacant::vacant()));
        let captures: Vec<_> = self.captures(function).into_iter().map(|var| self.pointer(var)).collect();
        let (made, lifting) = (numbered('m', self.function.0), names::local("lifting"));
        let plain = function.plain.as_ref().map(|body| quote!(if #lifting.is_plain(#changes) { #body }));
        quote!({
            let mut #lifting = __rt::call::lifted::<__M, _>(#is_active);
            #(let #captures = __rt::call::watch::captured(#made, #captures);)*
            #plain
            let (#tape, #incoming) = #lifting.begin(#writes_captures);
            let (#runs, #pulls) = (__rt::flag::Yes, __rt::flag::No);
            #prologue
            let (#(mut #cells,)*) = #zeros;
            let #types = __rt::witness::type_of(&(#(#cells,)*));
            let (#(mut #frame,)*) = __rt::body::fresh(#witness, (#(#empty,)*));
            #reserve
            #locate
            #exports
            let #value = #forward;
            #declared
            let #result = #shadow;
            #release
            __rt::body::push(#tape, #witness, (#(#frame,)*));
            #incoming.reply(#tape, #result, move |#tape, #seed| {
                let (#runs, #pulls) = (__rt::flag::No, __rt::flag::Yes);
                let (#(mut #cells,)*) = __rt::witness::like(#types, #zeros);
                let (#(#frame,)*) = __rt::body::pop(#tape, #witness);
                #locate
                #seeded
                #reverse
                #leave
            });
            #value
        })
    }
}
