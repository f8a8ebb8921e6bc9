//! Name resolution: which declaration each use of a variable means, and its type as far as syntax shows.
//!
//! The tables are keyed by the address of a node, so the tree must not change or move while they are in use.

mod resolver;

pub use resolver::resolve;

use super::forms::{self, bare};
use super::types::{Context, Ty};
use crate::{intrinsics, names};
use proc_macro2::Ident;
use std::collections::{HashMap, HashSet};
use syn::visit::{self, Visit};
use syn::{Expr, Pat, PatIdent, Stmt};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub usize);

/// The number of a statement, in the order of the source.
pub type Point = usize;

pub struct Binding {
    pub name: Ident,
    pub ty: Ty,
    pub is_mutable: bool,
    /// Whether it may hold a `&mut` or a closure, so that it can be written through or called.
    pub may_lend: bool,
    /// The number of the parameter that declares it.
    pub parameter: Option<usize>,
    /// Whether it is indexed or has a method called on it, which may borrow it mutably.
    pub is_receiver: bool,
    /// How many blocks are around it, if a `let` with a value declares it. Only then can it become active later on.
    pub depth: Option<usize>,
    /// How many closures are around it.
    pub closures: usize,
    /// Whether it may be a closure or an iterator, or hold one in a field.
    is_lazy: bool,
    /// Whether it is a closure that is written in its `let`, and borrows what it captures.
    pub is_closure: bool,
    /// Whether it is an argument of a function's call.
    pub is_passed: bool,
    /// Whether it is a closure that returns a chain of iterators.
    pub makes_a_chain: bool,
    /// Whether it is a struct that is made in place, and so no `&mut`, whatever it holds.
    pub is_literal: bool,
    /// How many of its uses are not operands of a call that is a condition.
    open_uses: isize,
    /// Whether it is a variable around a `differentiable!`, of which only the shadow is passed in.
    pub is_captured: bool,
    /// Whether it is a parameter whose type has a `dyn`, of which no bound can tell whether it has cells.
    pub is_object: bool,
}

impl Binding {
    /// Whether all that can ever be had from it is a `bool`, whatever is put in it.
    pub fn is_sealed(&self) -> bool {
        self.open_uses == 0 && self.depth.is_some() && !self.may_lend
    }
}

#[derive(Default)]
pub struct Scopes {
    pub bindings: Vec<Binding>,
    declarations: HashMap<*const PatIdent, Id>,
    uses: HashMap<*const Expr, (Id, Point)>,
    in_macros: HashMap<*const syn::Macro, (Vec<Id>, Point)>,
    points: HashMap<*const Stmt, Point>,
    types: HashMap<*const Expr, Ty>,
    /// The receivers that a closure captures and is taken not to change.
    shared_captures: HashSet<*const Expr>,
    /// The calls whose result may be a closure, as it is called or passed on. Each is with the variable that holds it meanwhile.
    makers: HashMap<*const Expr, Option<Id>>,
    /// The macros that the body defines.
    macros: Vec<Ident>,
    floats: Vec<Ident>,
    has_captures: bool,
}

impl std::ops::Index<Id> for Scopes {
    type Output = Binding;

    fn index(&self, id: Id) -> &Binding {
        &self.bindings[id.0]
    }
}

impl Context for Scopes {
    fn ty(&self, expr: &Expr) -> Ty {
        self.types.get(&std::ptr::from_ref(expr)).cloned().unwrap_or_default()
    }

    fn floats(&self) -> &[Ident] {
        &self.floats
    }
}

impl Scopes {
    pub fn declared(&self, pattern: &PatIdent) -> Option<Id> {
        self.declarations.get(&std::ptr::from_ref(pattern)).copied()
    }

    pub fn bound_by(&self, pattern: &Pat) -> Vec<Id> {
        forms::identifiers(pattern).into_iter().filter_map(|identifier| self.declared(identifier)).collect()
    }

    /// The variable that an expression names, and the statement that it is in.
    pub fn named(&self, expr: &Expr) -> Option<(Id, Point)> {
        self.uses.get(&std::ptr::from_ref(bare(expr))).copied()
    }

    /// The variable that a place is a part of.
    pub fn root(&self, place: &Expr) -> Option<Id> {
        self.named(forms::root(place)).map(|(id, _)| id)
    }

    pub fn named_in(&self, call: &syn::Macro) -> Vec<(Id, Point)> {
        let (ids, point) = self.in_macros.get(&std::ptr::from_ref(call)).cloned().unwrap_or_default();
        ids.into_iter().map(|id| (id, point)).collect()
    }

    /// Every use of a variable inside an expression.
    pub fn mentions(&self, expr: &Expr) -> Vec<(Id, Point)> {
        struct Search<'a>(&'a Scopes, Vec<(Id, Point)>);
        impl Visit<'_> for Search<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                self.1.extend(self.0.uses.get(&std::ptr::from_ref(expr)));
                visit::visit_expr(self, expr);
            }

            fn visit_macro(&mut self, call: &syn::Macro) {
                self.1.extend(self.0.named_in(call));
            }
        }
        let mut search = Search(self, Vec::new());
        search.visit_expr(expr);
        search.1
    }

    pub fn defines(&self, path: &syn::Path) -> bool {
        self.macros.iter().any(|name| path.is_ident(name))
    }

    pub fn point(&self, statement: &Stmt) -> Point {
        self.points[&std::ptr::from_ref(statement)]
    }

    /// Whether a place may be written to, or through, by a call that is given it.
    pub fn is_writable(&self, place: &Expr) -> bool {
        let mut path = std::iter::successors(Some(place), |place| forms::parent(place)).skip(1);
        let is_shared = matches!(self.ty(place), Ty::Ref(false, _)) && !self.ty(place).may_lend()
            || path.any(|parent| matches!(self.ty(parent), Ty::Ref(false, _)));
        !is_shared && self.root(place).is_some_and(|id| self[id].is_mutable || self[id].may_lend)
    }

    /// Whether a receiver is in a closure that, from how it is used, is unlikely to change it.
    pub fn is_shared_capture(&self, receiver: &Expr) -> bool {
        self.shared_captures.contains(&std::ptr::from_ref(receiver))
    }

    /// If this is a call that gives a closure, the variable that holds it.
    pub fn maker(&self, expr: &Expr) -> Option<Option<Id>> {
        self.makers.get(&std::ptr::from_ref(bare(expr))).copied()
    }

    /// The variable that an operand is or borrows, if that may hold a closure from a call.
    pub fn closure_in(&self, operand: &Expr) -> Option<Id> {
        let (id, _) = self.named(unborrowed(operand))?;
        self.makers.values().any(|holder| *holder == Some(id)).then_some(id)
    }

    /// Whether a value may be a closure or an iterator, or hold one in a field.
    pub fn is_lazy(&self, expr: &Expr) -> bool {
        match (self.ty(expr), bare(expr)) {
            (Ty::Closure | Ty::Iterator(_), _) => true,
            (Ty::Unknown, Expr::MethodCall(call)) => {
                intrinsics::adapts(&call.method.to_string()) || forms::is_chain(expr)
            }
            (Ty::Unknown, Expr::Call(call)) => self.is_free_call(expr) || call.args.iter().any(|it| self.is_lazy(it)),
            (Ty::Unknown, Expr::Struct(literal)) => literal.fields.iter().any(|field| self.is_lazy(&field.expr)),
            (Ty::Unknown, _) => self.named(expr).is_some_and(|(id, _)| self[id].is_lazy) || self.is_function(expr),
            _ => false,
        }
    }

    fn is_free_call(&self, expr: &Expr) -> bool {
        let is_free = |path: &syn::ExprPath| forms::qualifier(&path.path).is_none_or(|it| !names::is_capitalised(it));
        matches!(expr, Expr::Call(call) if self.is_function(&call.func) && forms::as_path(&call.func).is_some_and(is_free))
            && forms::constant_call(expr).is_none()
            && self.ty(expr) == Ty::Unknown
    }

    /// Whether a path names a function, by the convention that constants are capitalised.
    pub fn is_function(&self, expr: &Expr) -> bool {
        self.named(expr).is_none()
            && !(self.has_captures && forms::as_path(expr).is_some_and(|p| p.path.get_ident().is_some()))
            && forms::as_path(expr).is_some_and(|p| {
                let name = forms::last_name(&p.path);
                !names::is_capitalised(name) && !names::is_local(name)
            })
    }

    /// Whether the value of an expression may hold a `&mut` to a variable, or a closure.
    pub fn may_lend(&self, expr: &Expr) -> bool {
        let expr = bare(expr);
        self.ty(expr).may_lend()
            && match expr {
                Expr::Reference(borrow) => borrow.mutability.is_some() || self.may_lend(&borrow.expr),
                Expr::Closure(_) | Expr::Loop(_) => true,
                Expr::Cast(cast) => self.may_lend(&cast.expr),
                Expr::Path(_) => self.named(expr).map_or(self.is_function(expr), |(id, _)| self[id].may_lend),
                Expr::Call(call) => call.args.iter().any(|argument| self.may_lend(argument)),
                Expr::MethodCall(call) => {
                    self.is_writable(&call.receiver)
                        || forms::operands(expr).into_iter().flatten().any(|operand| self.may_lend(operand))
                }
                _ => forms::parent(expr)
                    .into_iter()
                    .chain(forms::parts(expr).into_iter().flatten())
                    .any(|e| self.may_lend(e)),
            }
    }
}

fn unborrowed(expr: &Expr) -> &Expr {
    if let Expr::Reference(borrow) = bare(expr) { bare(&borrow.expr) } else { bare(expr) }
}
