//! The code that every variant shares: the primal statements, and the loans that it returns.

use super::Emitter;
use crate::ir::{Head, Hop, Init, Lending, Loop, Place, Stmt, Ty, VarId, walk};
use crate::names::{Variant, at, derived, local};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Lifetime;

impl Emitter<'_> {
    /// The primal part of a statement that has no blocks and is no call.
    pub(super) fn primal(&mut self, stmt: &Stmt) -> TokenStream {
        match stmt {
            Stmt::Plain(code) => code.clone(),
            Stmt::Let { var, annotation, init } => self.declaration(*var, annotation.as_ref(), init),
            Stmt::Initialised(var) => self.initialised(*var),
            Stmt::Move { to, from, .. } => {
                let is_bare = matches!(self.fusion.init(to.root), Some(Init::ShadowOnly))
                    && to.steps.is_empty()
                    && self.program.vars[to.root].twin_of.is_none();
                let inferred = from.as_ref().filter(|_| is_bare).map(|from| {
                    let (own, source) = (self.kind(to.root), self.kind_at(from));
                    quote!(#own.is(#source.owned());)
                });
                let check = self.check_write(to, from.as_ref());
                quote!(#inferred #check)
            }
            Stmt::Add { to, from, .. } => {
                self.check_write(to, Some(&Place { root: *from, steps: Vec::new(), floats: true, span: to.span }))
            }
            Stmt::Exit { label, repeat: true } => quote!(continue #label;),
            Stmt::Exit { label, repeat: false } => quote!(break #label;),
            _ => TokenStream::new(),
        }
    }

    fn declaration(&mut self, var: VarId, annotation: Option<&TokenStream>, init: &Init) -> TokenStream {
        let (name, marker) = (self.name(var).clone(), self.declare_marker(var));
        let (mutable, annotation) = (self.program.vars[var].mutable.then(|| quote!(mut)), annotation.into_iter());
        let value = match init {
            Init::ShadowOnly => return marker,
            Init::Later => return quote!(let #mutable #name #(: #annotation)*; #marker),
            Init::Opaque(code) | Init::Steady(code, _) | Init::Pure(code, _) | Init::Load { code, .. } => code.clone(),
            Init::Closure(function) => self.closure(function, true),
            Init::Locate { place, collection, index } => {
                let kind = self.kind_at(place);
                let (key, element) =
                    (quote_spanned!(name.span()=> __ad::locate!(#kind, #collection, #index)), self.kind(var));
                // The kind of a key is that of the element that it leads to.
                return quote_spanned!(at(place.span)=> let #name = #key; #element.is(#kind.at(&#name)););
            }
        };
        quote!(let #mutable #name #(: #annotation)* = #value; #marker)
    }

    pub(super) fn initialised(&mut self, var: VarId) -> TokenStream {
        let name = self.name(var).clone();
        let owns = self
            .program
            .owners
            .contains(&var)
            .then(|| quote_spanned!(at(name.span())=> (&__ad::type_of(&#name)).ad_no_loan();));
        let is_located = self.storage.located(self.program).contains(&var);
        if !(self.analysis.flow.has_shadow(var) || is_located) || self.written_region(var).is_some() {
            return quote!(#owns);
        }
        let kind = self.kind(var);
        match self.program.vars[var].ty {
            Ty::Float(_) => quote!(#kind.is(__ad::scalar_kind(&#name));),
            _ => quote!(#kind.is((&__ad::type_of(&#name)).ad_kind()); #owns),
        }
    }

    pub(super) fn branch(head: &Head, arms: &[TokenStream]) -> TokenStream {
        match (head, arms) {
            (Head::If(condition), [then, otherwise]) if otherwise.is_empty() => quote!(if #condition { #then }),
            (Head::If(condition), [then, otherwise]) => quote!(if #condition { #then } else { #otherwise }),
            (Head::If(_), _) => TokenStream::new(),
            (Head::Match(value, patterns), _) => quote!(match #value { #(#patterns => { #arms })* }),
        }
    }

    pub(super) fn repeat(&self, inner: &Loop, body: &TokenStream) -> TokenStream {
        let label = &inner.label;
        // A `break` hidden in a macro would skip the bookkeeping. Inside a labelled block it is an error.
        let guard = syn::Lifetime::new(&format!("{label}_guard"), label.span());
        let body = if self.program.has_unknown_macros { quote!(#guard: { #body }) } else { body.clone() };
        let label = is_target(&inner.body, label).then(|| quote!(#label:));
        match &inner.counter {
            Some((index, count)) => {
                let (index, count) = (self.name(*index), self.program.vars.code(count));
                quote!(#label for #index in 0_usize..#count { #body })
            }
            None => quote!(#label loop { #body }),
        }
    }

    /// The statements of a function, those from its first `return` on inside a labelled block.
    pub(super) fn until_return(stmts: &[Stmt], codes: &[TokenStream], label: &Lifetime) -> TokenStream {
        let leaves = |stmt: &Stmt| stmt.exits().iter().any(|(target, _)| *target == label);
        let (before, rest) = codes.split_at(stmts.iter().position(leaves).unwrap_or(codes.len()));
        if rest.is_empty() { quote!(#(#before)*) } else { quote!(#(#before)* #label: { #(#rest)* }) }
    }

    /// Binds the length that a parameter's shadow is opened to, before the parameter can be moved.
    pub(super) fn measure(&mut self, var: VarId) -> TokenStream {
        let (name, len) = (self.name(self.program.vars.original(var)), derived("ad_len", self.name(var)));
        match self.program.vars[var].ty.peeled() {
            Ty::Seq(crate::ir::SeqKind::Slice, _) => quote!(let #len = #name.len();),
            Ty::Unknown if self.program.vars[var].role == crate::ir::Role::ClosureParam => {
                quote!(let #len = (&__ad::Extent(&#name)).ad_extent_or_zero();)
            }
            _ => TokenStream::new(),
        }
    }

    pub(super) fn extent(&mut self, var: VarId) -> TokenStream {
        let len = derived("ad_len", self.name(var));
        if self.measure(var).is_empty() { quote!(0) } else { quote!(#len) }
    }

    /// Turns a parameter's slot into a `&mut` to its shadow.
    pub(super) fn open(&mut self, var: VarId) -> TokenStream {
        let (name, spare, mut len) = (self.d(var), derived("ad_spare", self.name(var)), self.extent(var));
        let mask = self.analysis.flow.mask(var);
        if !self.analysis.flow.is_written(var) && !self.is_always(mask) && len.to_string() != "0" {
            let flag = self.flag(mask);
            len = quote!(if __ad::on(#flag) { #len } else { 0 });
        }
        quote!(let mut #spare = #name.spare(); let mut #name = #name.open(#len, &mut #spare);)
    }

    /// For each parameter, where the result points into it.
    pub(super) fn loans(&mut self) -> TokenStream {
        let (direction, source, result) = (local("ad_direction"), local("ad_source"), local("ad_result"));
        let program = self.program;
        let params = program.function.params.iter().filter(|&&param| program.vars[param].twin_of.is_none());
        let loans = params.enumerate().map(|(position, &param)| {
            let is_erased = self.signature.params.get(position).is_some_and(|own| self.signature.has_any_loan(own));
            let lendings: Vec<&Lending> =
                program.lendings.iter().filter(|lending| lending.home.root == param).collect();
            if lendings.is_empty() {
                return if is_erased { quote!(__ad::AnyLoan::NONE) } else { quote!(__ad::NoLoan) };
            }
            let puts = lendings.into_iter().map(|lending| {
                let (site, keys) = (&lending.site, self.site_pattern(lending));
                let home = self.follow(&quote!(__ad), quote!(&mut *#source), &lending.home.steps, lending.home.span);
                let copy = self.follow(&quote!(__ad), quote!(&mut *#result), &lending.part, lending.home.span);
                let put = self.put_through(&lending.hops, home, &copy, lending.home.span);
                quote!(if let __ad::Some(#keys) = ::core::clone::Clone::clone(&#site) { #put; })
            });
            let puts: Vec<_> = puts.collect();
            let (len, from, to) = (self.extent(param), self.written_region(param), self.signature.result_region());
            let loan =
                quote!(__ad::lent(#len, move |#direction, #source: &mut #from, #result: &mut #to| { #(#puts)* }));
            if is_erased { quote!(__ad::AnyLoan::new(#loan)) } else { loan }
        });
        let loans: Vec<_> = loans.collect();
        quote!((#(#loans,)*))
    }

    /// Puts `copy` back where `hops` lead from `home`.
    fn put_through(&mut self, hops: &[Hop], home: TokenStream, copy: &TokenStream, span: Span) -> TokenStream {
        let (direction, whole) = (local("ad_direction"), local("ad_whole"));
        let Some((hop, rest)) = hops.split_first() else { return quote!(__ad::put(#direction, #home, #copy)) };
        let (loans, position) = (self.name(hop.loans), syn::Index::from(hop.position));
        let loan = quote!(#loans.get().map(|loans| &loans.#position));
        if hop.steps.is_empty() && rest.is_empty() {
            return quote!(__ad::put_back(#direction, #loan, #home, #copy));
        }
        let inner = self.follow(&quote!(__ad), quote!(#whole), &hop.steps, span);
        let put = self.put_through(rest, inner, copy, span);
        quote!(__ad::edit_lent(#loan, #home, |#whole| #put))
    }

    fn site_pattern(&self, lending: &Lending) -> TokenStream {
        let vars = lending.vars();
        let names = vars.iter().enumerate().map(|(position, &var)| {
            let name = self.name(var);
            if vars[..position].contains(&var) { quote!(_) } else { quote!(#name) }
        });
        quote!((#(#names,)*))
    }

    /// Runs an `index` method for the path of the reference that it returns.
    pub(super) fn locator(&mut self) -> TokenStream {
        debug_assert_eq!(self.variant, Variant::Forward);
        let function = &self.program.function;
        let codes: Vec<_> = function.body.iter().map(|stmt| self.primal_only(stmt)).collect();
        let body = Self::until_return(&function.body, &codes, &function.label);
        let key = self.program.lendings.iter().rev().fold(None, |rest: Option<TokenStream>, lending| {
            let (site, keys) = (&lending.site, self.site_pattern(lending));
            let path = lending.home.steps.iter().map(|step| self.key(step, false)).reduce(|first, second| quote!(__ad::then(#first, #second)));
            let path = path.unwrap_or(quote!(__ad::Whole));
            Some(match rest {
                Some(rest) => quote!(if let __ad::Some(#keys) = #site { __ad::Either::Left(#path) } else { __ad::Either::Right(#rest) }),
                None => quote!({ let #keys = #site.expect("`index` returns a part of `self`"); #path }),
            })
        });
        quote!(#body #key)
    }

    fn primal_only(&mut self, stmt: &Stmt) -> TokenStream {
        let blocks: Vec<TokenStream> =
            stmt.blocks().iter().map(|block| block.iter().map(|stmt| self.primal_only(stmt)).collect()).collect();
        match stmt {
            Stmt::Branch { head, .. } => Self::branch(head, &blocks),
            Stmt::Loop(inner) => self.repeat(inner, &blocks[0]),
            Stmt::Scope { label, .. } => quote!(#label: { #(#blocks)* }),
            Stmt::Call(call) => {
                let (out, plain) = (self.name(call.out).clone(), call.callee.plain_call(&call.args));
                let (marker, kind) = (self.declare_marker(call.out), self.initialised(call.out));
                quote!(let #out = #plain; #marker #kind)
            }
            _ => self.primal(stmt),
        }
    }
}

pub(super) fn is_target(block: &[Stmt], label: &Lifetime) -> bool {
    let mut found = false;
    walk(block, &mut |stmt| found |= matches!(stmt, Stmt::Exit { label: target, .. } if target == label));
    found
}
