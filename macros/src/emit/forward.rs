//! Forward mode: each linear statement runs where it stands.

use super::Emitter;
use crate::ir::{Atom, Function, Init, Role, Stmt, Ty, VarId};
use crate::names::at;
use crate::scalar_rules::{RESULT, Rule};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

impl Emitter<'_> {
    pub(super) fn forward_variant(&mut self) -> TokenStream {
        let function = &self.program.function;
        let (body, loans) = (self.forward_function(function), self.loans());
        // A closure's result may have no written type to take its kind from.
        let kind = self.signature.captures.then(|| self.kind(function.result)).into_iter();
        let (result, tangent) = (self.name(function.result), self.d(function.result));
        quote!(#body #(#kind.is(#tangent.kind());)* (#result, #tangent, #loans))
    }

    /// A function's statements, after which its result and that result's tangent are set.
    pub(super) fn forward_function(&mut self, function: &Function) -> TokenStream {
        let (opened, codes) = (self.open_tangents(function), self.forward_stmts(&function.body));
        let body = Self::until_return(&function.body, &codes, &function.label);
        quote!(#opened #body)
    }

    /// Turns the parameters' slots into references.
    pub(super) fn open_tangents(&mut self, function: &Function) -> TokenStream {
        let mut code = TokenStream::new();
        for &param in function.params.iter().chain(function.closure.iter().map(|info| &info.captures)) {
            let name = self.d(param);
            if self.analysis.flow.is_written(param)
                || self.program.lendings.iter().any(|lending| lending.home.root == param)
            {
                code.extend(self.measure(param));
            }
            if self.analysis.flow.is_written(param) {
                code.extend(self.open(param));
            } else if self.analysis.flow.has_shadow(param) {
                code.extend(self.if_constant_none(param, &name));
            }
        }
        code
    }

    fn if_constant_none(&mut self, param: VarId, name: &proc_macro2::Ident) -> TokenStream {
        let mask = self.analysis.flow.mask(param);
        if self.is_always(mask) {
            return quote!(let #name = #name.read(););
        }
        let flag = self.flag(mask);
        quote!(let #name = #name.read_if(#flag);)
    }

    fn forward_stmts(&mut self, block: &[Stmt]) -> Vec<TokenStream> {
        let defined_next = |position: usize, var| {
            block.get(position + 2).is_some_and(|next| match next {
                Stmt::Scalar { out, .. } => *out == var,
                _ => self.loads_float(next) == Some(var),
            })
        };
        let declared: Vec<bool> = (0..block.len())
            .map(|position| matches!(&block[position], Stmt::Let { var, .. } if !defined_next(position, *var)))
            .collect();
        let mut codes = Vec::new();
        for (position, stmt) in block.iter().enumerate() {
            let is_first_write = position >= 2
                && matches!(block[position - 2], Stmt::Let { var, .. } if !declared[position - 2] && self.loads_float(stmt) == Some(var));
            let mut code = self.primal(stmt);
            code.extend(self.tangent(stmt, declared[position], is_first_write));
            codes.push(code);
        }
        codes
    }

    /// The local float that a statement copies a tangent into.
    pub(super) fn loads_float(&self, stmt: &Stmt) -> Option<VarId> {
        let Stmt::Move { to, from: Some(from), .. } = stmt else { return None };
        let var = to.whole().filter(|&var| !self.is_slot(var) && !self.program.vars[var].mutable)?;
        (from.floats
            && matches!(self.program.vars[var].ty, Ty::Float(_))
            && !matches!(self.fusion.init(var), Some(Init::ShadowOnly)))
        .then_some(var)
    }

    fn forward_block(&mut self, block: &[Stmt]) -> TokenStream {
        self.forward_stmts(block).into_iter().collect()
    }

    pub(super) fn tangent(&mut self, stmt: &Stmt, declares: bool, is_first_write: bool) -> TokenStream {
        match stmt {
            Stmt::Let { var, .. } if declares && self.analysis.flow.has_shadow(*var) => {
                self.declare_shadow(*var, false)
            }
            Stmt::Scalar { out, rule, args } => {
                let value =
                    if rule.is_choice() { self.choice(*out, args) } else { self.sum_of_terms(*out, rule, args) };
                let name = self.d(*out);
                let kind = self.kind(*out);
                let pin =
                    matches!(self.program.vars[*out].ty, Ty::Float(None)).then(|| quote!(#kind.is(#name.kind());));
                quote!(let mut #name = #value; #pin)
            }
            Stmt::Move { to, from: Some(from), .. } if is_first_write => {
                let name = self.d(to.root);
                let value = match from.whole().filter(|&var| !self.is_slot(var)) {
                    Some(var) => self.d(var).into_token_stream(),
                    None => {
                        let source = self.shadow_ref(from);
                        quote!(__ad::batch::read(#source))
                    }
                };
                quote!(let mut #name = #value;)
            }
            Stmt::Move { to, from: None, .. } => {
                let target = self.shadow_mut(to);
                quote!(__ad::batch::clear(#target);)
            }
            Stmt::Move { to, from: Some(from), last_use } => {
                if let Some(var) = from.whole().filter(|&var| self.is_local_float(var) && to.floats) {
                    let source = self.d(var);
                    if let Some(target) = self.local_shadow(to) {
                        return quote!(#target = #source;);
                    }
                    let target = self.shadow_mut(to);
                    return quote!(__ad::batch::write(#target, #source););
                }
                let target = self.shadow_mut(to);
                if *last_use && (!self.is_slot(from.root) || self.analysis.flow.is_written(from.root)) {
                    let source = self.shadow_mut(from);
                    return quote_spanned!(at(to.span)=> __ad::batch::steal(#target, #source););
                }
                let source = self.shadow_ref(from);
                quote_spanned!(at(to.span)=> __ad::batch::assign(#target, #source);)
            }
            Stmt::Add { to, from, negate } => {
                let (source, sign) = (self.d(*from), negate.then(|| quote!(-)));
                let target = self.shadow_mut(to);
                match self.local_shadow(to) {
                    _ if !to.floats => quote!(__ad::batch::add_cast(#target, (#sign #source).shown());),
                    Some(sum) if *negate => quote!(#sum -= #source;),
                    Some(sum) => quote!(#sum += #source;),
                    None => quote!(__ad::batch::add(#target, #sign #source);),
                }
            }
            Stmt::Cast { to, from } => {
                let (target, source) = (self.d(*to), self.shadow_ref(from));
                quote_spanned!(at(from.span)=> __ad::batch::add_cast(#target.lent(), #source);)
            }
            Stmt::PutBack { .. } => self.put_back(stmt, &quote!(Forward)),
            Stmt::Call(call) => self.forward_call(call),
            Stmt::Branch { head, arms } => {
                let arms: Vec<_> = arms.iter().map(|arm| self.forward_block(arm)).collect();
                Self::branch(head, &arms)
            }
            Stmt::Loop(inner) if self.fusion.is_marked(inner, Role::Parallel) => {
                let body = self.forward_block(&inner.body);
                match self.parallel(inner) {
                    Some(parallel) => self.parallel_forward(inner, &parallel, &body),
                    None => self.repeat(inner, &body),
                }
            }
            Stmt::Loop(inner) if stmt.is_linear() => self.with_views(inner, |this| this.forward_block(&inner.body)),
            Stmt::Loop(inner) => {
                let body = self.forward_block(&inner.body);
                self.repeat(inner, &body)
            }
            Stmt::Scope { label, body } => {
                let body = self.forward_block(body);
                quote!(#label: { #body })
            }
            _ => TokenStream::new(),
        }
    }

    fn sum_of_terms(&mut self, out: VarId, rule: &Rule, args: &[(Atom, bool)]) -> TokenStream {
        let vars = &self.program.vars;
        let active = args.iter().enumerate().filter(|(_, (_, active))| *active);
        let terms = active.filter_map(|(position, (atom, _))| {
            let (var, result) = (atom.var()?, Atom::Var(out));
            let mut operand = |operand: usize| vars.code(if operand == RESULT { &result } else { &args[operand].0 });
            let term = rule.batched_term(position, &self.d(var).into_token_stream(), &mut operand);
            if rule.terms[position] == "d" {
                return Some(term);
            }
            Some(self.if_contributes(var, out, term, &quote!(__ad::batch::math::nothing())))
        });
        quote!(#(#terms)+*)
    }

    /// The tangent of a `max` or a `min`, which is cheaper to pick than to sum.
    fn choice(&mut self, out: VarId, args: &[(Atom, bool)]) -> TokenStream {
        let nothing = quote!(__ad::batch::math::nothing());
        let [d_first, d_second] = [&args[0], &args[1]].map(|(atom, active)| match atom.var().filter(|_| *active) {
            Some(var) => self.if_contributes(var, out, self.d(var).into_token_stream(), &nothing),
            None => nothing.clone(),
        });
        let [first, second, result] =
            [&args[0].0, &args[1].0, &Atom::Var(out)].map(|atom| self.program.vars.code(atom));
        quote!(__ad::batch::math::chosen(#d_first, #d_second, #first, #second, #result))
    }

    /// The `term` of `var` in the tangent of `out`, or `nothing` if `var` is a constant in this instance.
    pub(super) fn if_contributes(
        &mut self,
        var: VarId,
        out: VarId,
        term: TokenStream,
        nothing: &TokenStream,
    ) -> TokenStream {
        let mask = self.analysis.flow.mask(var);
        if self.is_always(mask) || mask == self.analysis.flow.mask(out) {
            return term;
        }
        let flag = self.flag(mask);
        quote!((if __ad::on(#flag) { #term } else { #nothing }))
    }

    pub(super) fn is_local_float(&self, var: VarId) -> bool {
        !self.is_slot(var) && matches!(self.program.vars[var].ty, Ty::Float(_))
    }

    pub(super) fn put_back(&mut self, stmt: &Stmt, direction: &TokenStream) -> TokenStream {
        let Stmt::PutBack { loans, position, source, result } = stmt else { return TokenStream::new() };
        let (home, position) = (self.shadow_mut(source), syn::Index::from(*position));
        let (loans, result, runtime) = (self.name(*loans), self.borrow_mut(&self.d(*result)), self.runtime());
        quote!(#runtime::put_back(__ad::Direction::#direction, #loans.get().map(|loans| &loans.#position), #home, #result);)
    }
}
