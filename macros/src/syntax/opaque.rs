//! The rule that code which stays as written cannot touch a derivative.
//!
//! Such code may read active values, where its result is known to hold no float or is wrapped in `constant(..)`. It is
//! given two kinds of proof, which rustc checks and which cost nothing:
//!
//! - Each variable that a call in it could write is *frozen*: a shared borrow of it is held throughout.
//! - Each constant that is passed beside an active value is *inspected*: its type must have no interior mutability.

use super::forms::{self, bare};
use super::fuse::{self, Originals};
use super::scopes::{Id, Scopes};
use super::taint::Taint;
use super::types::{Context, Ty};
use crate::errors::Errors;
use crate::intrinsics::{self, Macro};
use crate::ir::Code;
use crate::names;
use proc_macro2::{Ident, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Stmt};

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub scopes: &'a Scopes,
    pub taint: &'a Taint,
    pub originals: &'a Originals,
}

#[derive(Default)]
pub struct Proofs {
    frozen: Vec<Code>,
    inspected: Vec<Code>,
    /// Whether a frozen place is one that an annotated callee might rightly write.
    pub may_write: bool,
    /// What plainly writes an active value, or lets one out.
    pub mistakes: Vec<syn::Error>,
    unseen: Vec<(syn::Path, String)>,
}

impl Proofs {
    /// The places to freeze, and those to inspect.
    pub fn into_places(self) -> (Vec<Code>, Vec<Code>) {
        (self.frozen, self.inspected)
    }

    pub fn around(self, code: Code, errors: &mut Errors) -> Code {
        let Proofs { frozen, inspected, mistakes, unseen, .. } = self;
        errors.unseen.extend(unseen);
        mistakes.into_iter().for_each(|mistake| errors.push(mistake));
        if frozen.is_empty() && inspected.is_empty() {
            return code;
        }
        let inspected = inspected.iter().map(
            |place| quote_spanned!(names::reported_at(place.span())=> __rt::body::inspect(__rt::flag::Yes, &#place);),
        );
        let [borrows, value] = ["frozen", "value"].map(names::local);
        quote!({ #(#inspected)* let #borrows = (#(&#frozen,)*); let #value = #code; __rt::body::thaw(#borrows); #value })
    }
}

impl Facts<'_> {
    pub fn reaches(self, expr: &Expr) -> bool {
        self.taint.reaches(self.scopes, expr)
    }

    pub fn touches(self, expr: &Expr) -> bool {
        self.taint.touches(self.scopes, expr)
    }

    pub fn ty(self, expr: &Expr) -> Ty {
        self.scopes.ty(expr)
    }

    pub fn as_written(self, expr: &Expr) -> Code {
        self.originals.restore(expr).into_token_stream()
    }

    /// The proofs for an expression that stays as written. Only `constant(..)` `may_leak` what it reads.
    pub fn proofs(self, expr: &Expr, may_leak: bool) -> Proofs {
        let mut search = Search { facts: self, proofs: Proofs::default(), inner: Vec::new(), may_leak };
        search.visit_expr(expr);
        search.proofs
    }

    pub fn macro_proofs(self, call: &syn::Macro) -> Proofs {
        let mut search = Search { facts: self, proofs: Proofs::default(), inner: Vec::new(), may_leak: false };
        search.visit_macro(call);
        search.proofs
    }

    /// The proofs for one call, whose operands are these places and other values that were made before.
    pub fn call_proofs(self, call: &Expr) -> Proofs {
        let mut search = Search { facts: self, proofs: Proofs::default(), inner: Vec::new(), may_leak: false };
        search.call(call);
        search.proofs
    }

    pub fn statement_touches(self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Local(local) => local.init.as_ref().is_some_and(|init| {
                let mut parts = [&init.expr].into_iter().chain(init.diverge.iter().map(|(_, otherwise)| otherwise));
                parts.any(|part| self.touches(part) || forms::exits(part))
            }),
            Stmt::Expr(expr, _) => self.touches(expr) || forms::exits(expr),
            Stmt::Macro(call) => self.scopes.named_in(&call.mac).into_iter().any(|named| self.taint.holds(named)),
            Stmt::Item(_) => false,
        }
    }
}

struct Search<'a> {
    facts: Facts<'a>,
    proofs: Proofs,
    /// The variables that the code declares itself.
    inner: Vec<Id>,
    may_leak: bool,
}

/// The longest start of a place that is only fields, and so can be borrowed without running any code.
fn stem(place: &Expr) -> &Expr {
    let path: Vec<&Expr> = std::iter::successors(Some(bare(place)), |place| forms::parent(place).map(bare)).collect();
    path.into_iter().rev().take_while(|step| !matches!(step, Expr::Index(_))).last().unwrap_or(place)
}

/// What a tuple, an array, a struct or a constructor is made of, or else the expression itself.
fn unwrapped(expr: &Expr) -> Vec<&Expr> {
    match bare(expr) {
        Expr::Reference(borrow) if forms::as_path(forms::root(&borrow.expr)).is_none() => unwrapped(&borrow.expr),
        Expr::Call(call)
            if forms::as_path(&call.func).is_some_and(|it| names::is_capitalised(forms::last_name(&it.path))) =>
        {
            call.args.iter().flat_map(unwrapped).collect()
        }
        whole @ (Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_)) => {
            forms::parts(whole).into_iter().flatten().flat_map(unwrapped).collect()
        }
        _ => vec![expr],
    }
}

/// Each use of `variable` in a macro's tokens, with the fields that follow it.
fn fields_in(tokens: Code, variable: &Ident, places: &mut Vec<Code>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let (mut place, mut rest) = (quote!(#variable), &tokens[index + 1..]);
        match token {
            TokenTree::Group(group) => fields_in(group.stream(), variable, places),
            TokenTree::Ident(name) if name == variable => {
                while let [TokenTree::Punct(dot), TokenTree::Ident(field), after @ ..] = rest
                    && dot.as_char() == '.'
                    && !after.first().is_some_and(|next| next.to_string().starts_with(['(', ':']))
                {
                    (place, rest) = (quote!(#place.#field), after);
                }
                places.push(place);
            }
            _ => {}
        }
    }
}

impl Search<'_> {
    fn outer_root(&self, place: &Expr) -> Option<Id> {
        self.facts.scopes.root(place).filter(|id| !self.inner.contains(id))
    }

    fn mistake(&mut self, tokens: impl ToTokens, message: &str) {
        self.proofs.mistakes.push(syn::Error::new_spanned(tokens, message));
    }

    fn call(&mut self, call: &Expr) {
        // An operator of the user's is a call too.
        let operands = match call {
            Expr::Binary(binary) if !matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                vec![&*binary.left, &*binary.right]
            }
            Expr::Index(access) => vec![&*access.expr, &*access.index],
            _ => forms::operands(call).unwrap_or_default(),
        };
        let (scopes, is_operator) = (self.facts.scopes, forms::operands(call).is_none());
        let method = if let Expr::MethodCall(call) = call { Some(call.method.to_string()) } else { None };
        let has_active = operands.iter().any(|operand| self.facts.reaches(operand));
        let operands = operands
            .into_iter()
            .enumerate()
            .flat_map(|(index, whole)| unwrapped(whole).into_iter().map(move |it| (index, it)));
        for (index, operand) in operands.filter(|_| has_active) {
            let is_receiver = index == 0 && method.is_some();
            let (place, borrow) = match bare(operand) {
                Expr::Reference(borrow) => (&*borrow.expr, Some(borrow.mutability.is_some())),
                other => (other, None),
            };
            let (Some(root), ty) = (self.outer_root(place), scopes.ty(place)) else { continue };
            let is_active = self.facts.reaches(place);
            if ty.is_plain() || (self.may_leak && !is_active) {
                continue;
            }
            let may_write = match borrow {
                Some(is_mutable) => is_mutable,
                None if is_operator => false,
                None if is_receiver || (index == 0 && ty == Ty::Closure) => scopes.is_writable(place),
                None => scopes.may_lend(place) && scopes.is_writable(place),
            };
            if may_write && (is_active || !scopes[root].is_sealed()) {
                let name = method.as_deref().unwrap_or_default();
                let is_std = is_receiver
                    && (ty.element().is_some() && intrinsics::shares_a_slice(name)
                        || ty.is_number() && (intrinsics::observes(name) || intrinsics::scalar(name).is_some()));
                self.proofs.may_write |= !is_std;
                self.proofs.frozen.push(self.facts.as_written(stem(place)));
            }
            let is_known = ty.is_number() || ty.element().is_some_and(Ty::is_number) || ty == Ty::Closure;
            if !self.may_leak && !is_known && !is_active && !scopes[root].is_object {
                self.proofs.inspected.push(self.facts.as_written(stem(place)));
            }
        }
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.inner.extend(self.facts.scopes.declared(pattern));
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        if let Some((_, inner)) = forms::constant_call(expr) {
            let outer = std::mem::replace(&mut self.may_leak, true);
            self.visit_expr(inner);
            self.may_leak = outer;
            return;
        }
        visit::visit_expr(self, expr);
        let is_outer = |place: &Expr| self.facts.scopes.root(place).is_none_or(|id| !self.inner.contains(&id));
        if let Some((target, value)) = forms::assignment(expr) {
            let writes_through = forms::parent(target).is_some();
            let leaks =
                !self.may_leak && is_outer(target) && self.facts.reaches(value) && !self.facts.ty(target).is_plain();
            if leaks || (self.facts.reaches(target) && (is_outer(target) || writes_through)) {
                self.mistake(expr, STORE);
            }
        } else if let Expr::Reference(borrow) = expr {
            if borrow.mutability.is_some() && is_outer(&borrow.expr) && self.facts.reaches(&borrow.expr) {
                self.mistake(expr, STORE);
            }
        } else if let Expr::Unsafe(block) = expr {
            if !self.may_leak && self.facts.touches(expr) {
                self.mistake(block.unsafe_token, UNSAFE);
            }
        } else if forms::pseudo_call(expr, "sources").is_none() {
            self.call(expr);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let (scopes, name) = (self.facts.scopes, forms::last_name(&call.path).to_string());
        let named = scopes.named_in(call);
        if name == names::HIDDEN || name == names::LIVE || !named.iter().any(|named| self.facts.taint.holds(*named)) {
            return;
        }
        let kind = intrinsics::known_macro(&name);
        if kind.is_none() && !self.may_leak {
            let name = if forms::is_nested(call) { "differentiable" } else { &name };
            let message = format!(
                "an active value is used inside the macro `{name}!`, whose expansion cannot be seen; add `#[autodiff]` \
                 to its `macro_rules!`, call a function, or wrap the whole call in `constant(..)`"
            );
            let may_be_annotated = !["differentiable", "dbg", "vec"].contains(&name) && !scopes.defines(&call.path);
            self.proofs.unseen.extend(may_be_annotated.then(|| (call.path.clone(), message.clone())));
            return self.mistake(call, &message);
        }
        // The arguments are not resolved, so whatever they name is frozen, but for where `write!` writes.
        let arguments = fuse::macro_arguments(call).unwrap_or_default();
        let sink =
            arguments.first().filter(|_| kind == Some(Macro::Writes)).map(|sink| sink.to_token_stream().to_string());
        let has_calls = arguments.is_empty() || arguments.iter().any(forms::has_calls);
        let returns = kind != Some(Macro::Panics);
        for (id, point) in named.into_iter().filter(|(id, _)| !self.inner.contains(id)) {
            let (binding, is_active) = (&scopes[id], self.facts.taint.holds((id, point)));
            let is_sink = sink.as_ref().is_some_and(|sink| sink.split([' ', '.']).any(|word| binding.name == word));
            let variable = &binding.name;
            if is_sink || binding.ty.is_plain() || !(is_active || (has_calls && !self.may_leak)) {
                continue;
            }
            if (binding.is_mutable || binding.may_lend) && returns {
                let mut places = Vec::new();
                // A variable that the macro declares may have the same name, and other fields.
                let declares = |inner: &Expr| matches!(inner, Expr::Closure(_) | Expr::Block(_) | Expr::Match(_));
                if !arguments.is_empty() && !arguments.iter().any(|it| forms::contains(it, &mut { declares })) {
                    fields_in(call.tokens.clone(), variable, &mut places);
                }
                self.proofs.frozen.extend(if places.is_empty() { vec![quote!(#variable)] } else { places });
            }
            if !is_active && binding.ty == Ty::Unknown && binding.parameter.is_none() {
                self.proofs.inspected.push(quote!(#variable));
            }
        }
    }
}

const STORE: &str = "an active value is changed or stored in code that is not differentiated, such as a guard, a \
                     macro's argument or `constant(..)`; move this to a statement of its own";

pub const UNSAFE: &str = "an `unsafe` block uses an active value, and cannot be differentiated; move it to a function \
                          and give that a rule, or wrap it in `constant(..)`";

/// Refuses to take an active float's bits, from which the float can be made again without its derivative.
pub fn refuse_bit_casts(body: &syn::Block, facts: Facts, errors: &mut Errors) {
    struct Search<'a>(Facts<'a>, &'a mut Errors);

    impl Visit<'_> for Search<'_> {
        fn visit_item(&mut self, _: &syn::Item) {}

        fn visit_expr(&mut self, expr: &Expr) {
            let name = match expr {
                _ if forms::constant_call(expr).is_some() => return,
                Expr::MethodCall(call) => Some(&call.method),
                Expr::Call(call) => {
                    if let Expr::Path(path) = &*call.func {
                        Some(forms::last_name(&path.path))
                    } else {
                        None
                    }
                }
                _ => None,
            };
            if let Some(name) = name.filter(|name| intrinsics::is_bit_cast(&name.to_string()))
                && forms::operands(expr).into_iter().flatten().any(|operand| self.0.reaches(operand))
            {
                let fix = "move it to a function with rules, or wrap the call in `constant(..)`";
                self.1.at(name, format!("`{name}` keeps an active value and loses its derivative; {fix}"));
            }
            visit::visit_expr(self, expr);
        }
    }

    Search(facts, errors).visit_block(body);
}
