//! Finds where an active value may be stored in a constant, which would lose its derivative.

use super::{READERS, Renamer};
use crate::lower::verbatim::is_assignment;
use crate::lower::{Binding, as_ident, bare, start};
use crate::names::{self, at};
use crate::source;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;

/// `call`, with dead code that fails the build if its callee is annotated after all.
fn confirmed_plain(call: &Expr) -> TokenStream {
    let check = match call {
        Expr::MethodCall(call) => {
            let (receiver, descriptor) = (&call.receiver, names::descriptor(&call.method, call.args.len() + 1));
            let ty = names::local("ad_type");
            // The fallback ends a lookup at its first type, so each type behind a pointer gets its own.
            let lookup = quote_spanned! {at(call.method.span())=>
                __ad::hint::is_plain({ (*__ad::hint::place(&#ty)).#descriptor() });
                let #ty = (&#ty).ad_target();
            };
            quote! {
                use __ad::hint::{NoPointer as _, Pointer as _};
                trait __Unannotated {
                    fn #descriptor(&mut self) -> __ad::Callee<__ad::Missing, __ad::Yes> { __ad::never() }
                }
                impl<__T: ?::core::marker::Sized> __Unannotated for __T {}
                let #ty = __ad::type_of(&#receiver);
                #lookup #lookup #lookup #lookup
            }
        }
        Expr::Call(syn::ExprCall { func, .. }) => quote_spanned! {at(start(func))=>
            use __ad::Unannotated as __Callee;
            { use #func as __Callee; __ad::hint::is_plain({ (__Callee {}).__describe() }); }
        },
        _ => TokenStream::new(),
    };
    // Unlike a block, a tuple leaves the call's temporaries alive.
    quote!((if false { __ad::never(); #check }, #call).1)
}

impl Renamer<'_> {
    /// Runs `visit`, and records a leak if what it read may reach a constant that `expr` writes to.
    pub(super) fn watching_stores(&mut self, expr: &mut Expr, visit: impl FnOnce(&mut Self, &mut Expr)) {
        let (store, before) = (self.store_in_constant(expr), self.flows);
        let seems_plain = store.is_some() && self.seems_plain(expr);
        visit(self, expr);
        if seems_plain {
            let own_may_be_active = self.flows.1 > before.1 && (self.reads_active || self.closure_depth > 0);
            if (self.flows.0 > before.0 || own_may_be_active) && !self.is_cut_for_good {
                *expr = Expr::Verbatim(confirmed_plain(expr));
            }
            return;
        }
        self.uses.leaks = self.uses.leaks.or(store.filter(|_| self.flows.0 > before.0));
        self.uses.may_leak = self.uses.may_leak.or(store.filter(|_| self.flows.1 > before.1));
    }

    /// Whether a place is part of a variable that is not active, and that an active value could be written to.
    fn is_writable_constant(&self, place: &Expr) -> bool {
        let mut root = bare(place);
        while let Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: inner, .. }) = root
        {
            root = bare(inner);
        }
        if let Expr::Tuple(tuple) = root {
            return tuple.elems.iter().any(|part| self.is_writable_constant(part));
        }
        let Some(Binding::Var(var)) = as_ident(root).and_then(|name| self.binding(name)) else { return false };
        let (operand, lowerer) = (self.lowerer.read_var(var, Span::call_site()), self.lowerer);
        !operand.active
            && (operand.writable || lowerer.vars[var].mutable)
            && !operand.ty.is_discrete()
            && !lowerer.guess(place).is_discrete()
            && lowerer.about(lowerer.place_of(var).root).constant.is_none()
    }

    /// The place in a constant that `expr` may store its other operands in.
    fn store_in_constant(&self, expr: &Expr) -> Option<Span> {
        let lent = |argument: &&Expr| match bare(argument) {
            Expr::Reference(borrow) => borrow.mutability.is_some() && self.is_writable_constant(&borrow.expr),
            other => self.lowerer.guess(other).is_mut_ref() && self.is_writable_constant(other),
        };
        let place = match expr {
            Expr::Assign(assign) => Some(&*assign.left).filter(|left| self.is_writable_constant(left)),
            Expr::Binary(update) if is_assignment(update.op) => {
                Some(&*update.left).filter(|left| self.is_writable_constant(left))
            }
            Expr::Call(call) => call.args.iter().find(lent),
            Expr::MethodCall(call) if !call.args.is_empty() => {
                let name = call.method.to_string();
                let only_reads = READERS.contains(&name.as_str()) || self.lowerer.guess(&call.receiver).is_float();
                let receiver =
                    Some(&*call.receiver).filter(|receiver| !only_reads && self.is_writable_constant(receiver));
                receiver.or_else(|| call.args.iter().find(lent))
            }
            _ => None,
        };
        place.map(start)
    }

    /// Whether the file suggests that a callee has no derivative. In a condition, it may then be given anything.
    fn seems_plain(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Call(call) => as_ident(&call.func).is_some_and(|name| {
                source::is_plain(name) && self.scope.find(name).is_none() && !self.inner.iter().any(|own| name == own)
            }),
            Expr::MethodCall(call) => {
                let draws = ["gen_", "random", "sample"].iter().any(|stem| call.method.to_string().starts_with(stem));
                source::is_plain(&call.method) || (draws && !source::defines(&call.method))
            }
            _ => false,
        }
    }
}
