//! How std would run a chain, where that decides which items its closures run for.
//!
//! `zip` takes an item from its first side before it finds the second empty, and so makes one too many.
//! It does not if it can index both sides, or if it knows both lengths and is run by `fold`.

use super::guess::iterator_function;
use super::iter::Iter;
use super::{Lowerer, as_ident, bare};
use crate::ir::Ty;
use crate::names::mentions;
use crate::scalar_rules;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Expr, RangeLimits};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Sequential,
    /// std's `TrustedLen`.
    Counted,
    /// std's `TrustedRandomAccess`.
    Random,
}

/// How a consumer asks for items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Demand {
    /// By `next`.
    Steps,
    /// By `fold` if the number of items is known.
    Collects,
    Folds,
}

impl Demand {
    pub(super) fn of(consumer: &str) -> Demand {
        let folds = ["for_each", "fold", "reduce", "count", "last", "unzip", "partition"].contains(&consumer);
        if folds || consumer.starts_with("max") || consumer.starts_with("min") { Demand::Folds } else { Demand::Steps }
    }

    /// What an adaptor with this code asks for in turn.
    pub(super) fn through(self, code: &TokenStream) -> Demand {
        match self {
            _ if mentions(code, "break") || mentions(code, "stride") => Demand::Steps,
            Demand::Collects if mentions(code, "continue") => Demand::Steps,
            same => same,
        }
    }
}

/// What becomes of the item that the first side of a `zip` has to spare.
#[derive(Clone, Copy)]
pub(super) enum Surplus {
    Made,
    /// It is not made under this demand, or a greater one.
    SkippedFrom(Demand),
    /// Only rustc knows the first side, so std's own `zip` takes the last step. This is the second's access.
    LeftToStd(Access),
}

#[derive(Clone, Copy)]
pub(super) struct Outline {
    /// `None` if its type is out of sight.
    pub access: Option<Access>,
    /// Those of making an item.
    pub effects: Effects,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effects {
    None,
    /// A function is called, which may have some.
    Possible,
    Evident,
}

impl Outline {
    const SEQUENTIAL: Outline = Outline { access: Some(Access::Sequential), effects: Effects::Possible };
    const UNSEEN: Outline = Outline { access: None, effects: Effects::Possible };

    pub(super) fn acts(self) -> bool {
        self.effects != Effects::None
    }

    fn quiet(access: Access) -> Outline {
        Outline { access: Some(access), effects: Effects::None }
    }

    /// That of an adaptor over both.
    pub(super) fn with(self, other: Outline) -> Outline {
        let is_sequential = [self.access, other.access].contains(&Some(Access::Sequential));
        let access = if is_sequential { Some(Access::Sequential) } else { self.access.min(other.access) };
        Outline { access, effects: self.effects.max(other.effects) }
    }
}

/// Whether `next` makes no spare item if both sides can be indexed. In Rust 1.88 it does make one, and the
/// macro is built with the same std as the code that it expands.
pub(super) fn indexing_skips() -> bool {
    let mut is_made = false;
    (0..1_usize).map(|_| is_made = true).zip(0..0_usize).next();
    !is_made
}

/// Whether a function that is given to an adaptor may do more than arithmetic.
fn may_act(function: &Expr) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= match expr {
                Expr::MethodCall(call) => !is_arithmetic(&call.method),
                Expr::Binary(binary) => super::verbatim::is_assignment(binary.op),
                other => matches!(other, Expr::Call(_) | Expr::Assign(_)),
            };
            visit::visit_expr(self, expr);
        }

        fn visit_macro(&mut self, _: &syn::Macro) {
            self.0 = true;
        }
    }
    fn is_arithmetic(method: &Ident) -> bool {
        scalar_rules::find(&method.to_string()).is_some()
    }
    let mut finder = Finder(!matches!(bare(function), Expr::Closure(_)));
    finder.visit_expr(function);
    finder.0
}

impl Lowerer {
    /// Remembers the outline of a variable that may hold an iterator.
    pub(super) fn note_outline(&mut self, name: &Ident, init: &Expr) {
        let is_chain = matches!(bare(init), Expr::MethodCall(_) | Expr::Call(_) | Expr::Range(_));
        if let Some(outline) = is_chain.then(|| self.outline(init)).filter(|outline| outline.access.is_some()) {
            self.outlines.insert(format!("{name}{:?}", name.span()), outline);
        }
    }

    /// The condition on which a `zip` ends without asking its first side for an item.
    pub(super) fn end_of_zip(&self, [a, b]: [&Iter; 2], surplus: Surplus, demand: Demand) -> Option<TokenStream> {
        match (surplus, a) {
            (Surplus::SkippedFrom(least), _) if demand >= least => self.is_spent(b),
            (Surplus::LeftToStd(access), &Iter::Plain(var)) => {
                let (spent, name, folds) = (self.is_spent(b)?, self.name(var), demand > Demand::Steps);
                let like =
                    if access == Access::Random { quote!(0..0_usize) } else { quote!(::core::iter::empty::<()>()) };
                Some(quote!((#spent && #name.finish(#like, #folds))))
            }
            _ => None,
        }
    }

    /// A condition that holds only if no item is left.
    fn is_spent(&self, items: &Iter) -> Option<TokenStream> {
        let either = |a: Option<TokenStream>, b| a.into_iter().chain(b).reduce(|a, b| quote!((#a || #b)));
        match items {
            Iter::Cursor { count, position, .. } => {
                let (position, count) = (self.name(*position), self.vars.code(count));
                Some(quote!((#position >= #count)))
            }
            Iter::Plain(var) => {
                let name = self.name(*var);
                Some(quote!((::core::iter::Iterator::size_hint(&#name).1 == __ad::Some(0))))
            }
            Iter::Adapted { inner, .. } => self.is_spent(inner),
            Iter::Zip(a, b, _) => either(self.is_spent(a), self.is_spent(b)),
            Iter::Chain(a, b) => self.is_spent(a).zip(self.is_spent(b)).map(|(a, b)| quote!((#a && #b))),
            Iter::Take(inner, left) => {
                let left = self.name(*left);
                either(Some(quote!((#left == 0))), self.is_spent(inner))
            }
            _ => None,
        }
    }

    /// That of `expr.into_iter()`.
    pub(super) fn outline(&self, expr: &Expr) -> Outline {
        match bare(expr) {
            Expr::Range(range) if range.end.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_)) => {
                Outline::quiet(Access::Random)
            }
            Expr::Range(_) => Outline::quiet(Access::Counted),
            Expr::MethodCall(call) => self.outline_of_method(call),
            Expr::Call(call) => match (iterator_function(call).as_deref(), &call.args.iter().collect::<Vec<_>>()[..]) {
                (Some("zip"), [a, b]) => self.outline(a).with(self.outline(b)),
                (Some("repeat_with"), [function]) => {
                    Outline { access: Some(Access::Counted), effects: self.effects(function) }
                }
                (Some("from_fn" | "successors"), _) => Outline::SEQUENTIAL,
                (Some(_), _) => Outline::quiet(Access::Counted),
                (None, _) => Outline::UNSEEN,
            },
            other => {
                let binding = as_ident(other).and_then(|name| self.scope.entries().find(|entry| *name == entry.0));
                let noted = binding.and_then(|(name, span, ..)| self.outlines.get(&format!("{name}{span:?}")));
                let ty = self.guess(other);
                match (ty.peeled(), noted) {
                    (Ty::Seq(..), _) => Outline::quiet(if ty.is_ref() { Access::Random } else { Access::Counted }),
                    (Ty::Map(_), _) => Outline::quiet(Access::Sequential),
                    (_, Some(noted)) => *noted,
                    _ if matches!(other, Expr::Reference(borrow) if borrow.mutability.is_none()) => {
                        Outline::quiet(Access::Random)
                    }
                    _ => Outline::UNSEEN,
                }
            }
        }
    }

    fn effects(&self, function: &Expr) -> Effects {
        match may_act(function) {
            false => Effects::None,
            true if super::buffer::shows_effects(function, &self.scan(function).1) => Effects::Evident,
            true => Effects::Possible,
        }
    }

    fn outline_of_method(&self, call: &syn::ExprMethodCall) -> Outline {
        let (name, inner) = (call.method.to_string(), || self.outline(&call.receiver));
        let effects = || call.args.last().map_or(Effects::None, |function| self.effects(function));
        match (name.strip_suffix("_mut").unwrap_or(&name), call.args.first()) {
            ("iter", _) if matches!(self.guess(&call.receiver).peeled(), Ty::Map(_)) => {
                Outline::quiet(Access::Sequential)
            }
            ("iter" | "windows" | "chunks" | "chunks_exact" | "rchunks", _) => Outline::quiet(Access::Random),
            ("keys" | "values" | "into_values", _) => Outline::quiet(Access::Sequential),
            ("into_iter" | "enumerate" | "copied" | "cloned" | "fuse", _) => inner(),
            ("map", _) => inner().with(Outline { access: Some(Access::Random), effects: effects() }),
            ("zip", Some(other)) => inner().with(self.outline(other)),
            ("chain", Some(other)) => inner().with(self.outline(other)).with(Outline::quiet(Access::Counted)),
            ("rev" | "take" | "peekable", _) => inner().with(Outline::quiet(Access::Counted)),
            (name @ ("skip" | "step_by"), _) => {
                let inner = inner();
                let best = if name == "skip" { Access::Random } else { Access::Counted };
                let access =
                    inner.access.map(|access| if access == Access::Random { best } else { Access::Sequential });
                Outline { access, ..inner }
            }
            ("by_ref", _) => Outline::SEQUENTIAL,
            (name, _) if super::guess::ADAPTORS.contains(&name) => {
                inner().with(Outline { access: Some(Access::Sequential), effects: effects() })
            }
            _ => Outline::UNSEEN,
        }
    }
}
