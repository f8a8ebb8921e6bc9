//! What a piece of code may do to each variable from around it.

use crate::intrinsics::{self, Macro};
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::{Id, Scopes};
use crate::syntax::types::{Context, Ty};
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::visit::{self, Visit};
use syn::{Expr, Member};

/// A variable, or one field of it.
pub type Key = (Id, Option<String>);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    #[default]
    Read,
    Moved,
    /// It is given to a call that could write to it.
    Lent,
    Written,
}

#[derive(Clone, Default)]
pub struct Usage {
    pub most: Use,
    pub field: Option<Member>,
    /// Whether it is used as a value, which may be a move.
    pub is_passed: bool,
    /// Whether the first thing done to it is to assign all of it.
    pub is_assigned_first: bool,
}

pub fn overlap(a: &Key, b: &Key) -> bool {
    a.0 == b.0 && (a.1.is_none() || b.1.is_none() || a.1 == b.1)
}

pub fn uses(expr: &Expr, scopes: &Scopes) -> BTreeMap<Key, Usage> {
    found(scopes, |search| search.visit_expr(expr))
}

pub fn uses_in(block: &syn::Block, scopes: &Scopes) -> BTreeMap<Key, Usage> {
    found(scopes, |search| search.visit_block(block))
}

/// The fields of a variable count apart, unless it is also used as a whole.
fn found(scopes: &Scopes, visit: impl FnOnce(&mut Search)) -> BTreeMap<Key, Usage> {
    let mut search = Search { scopes, uses: BTreeMap::new(), is_moving: false };
    visit(&mut search);
    let mut uses = BTreeMap::<Key, Usage>::new();
    for (key, usage) in search.uses {
        match uses.get_mut(&(key.0, None)) {
            Some(whole) => whole.most = whole.most.max(usage.most),
            None => drop(uses.insert(key, usage)),
        }
    }
    uses
}

/// The field of a variable that a place starts with.
fn first_field(place: &Expr) -> Option<&syn::ExprField> {
    let steps: Vec<&Expr> = std::iter::successors(Some(bare(place)), |it| forms::parent(it).map(bare)).collect();
    if let [.., Expr::Field(field), _] = steps[..] { Some(field) } else { None }
}

struct Search<'a> {
    scopes: &'a Scopes,
    uses: BTreeMap<Key, Usage>,
    /// Whether it is in a `move` closure.
    is_moving: bool,
}

impl Search<'_> {
    fn note(&mut self, id: Id, field: Option<Member>, how: Use) -> &mut Usage {
        let binding = &self.scopes[id];
        let (field, how) = match (&binding.ty, how) {
            (Ty::Ref(false, _), _) if !binding.is_mutable => (None, Use::Read),
            (Ty::Ref(false, _), _) => (None, how),
            (Ty::Ref(true, _), Use::Moved) => (field, Use::Lent),
            (Ty::Ref(true, _), _) => (field, how),
            // If it is a `&mut` even so, it cannot be cloned, and the trial stops.
            (_, Use::Lent) if !binding.is_mutable => (field, Use::Moved),
            _ => (field, how),
        };
        let usage = self.uses.entry((id, field.as_ref().map(|it| it.to_token_stream().to_string()))).or_default();
        (usage.most, usage.field) = (usage.most.max(how), field);
        usage
    }

    fn place(&mut self, place: &Expr, how: Use) {
        let steps: Vec<&Expr> = std::iter::successors(Some(bare(place)), |it| forms::parent(it).map(bare)).collect();
        for step in &steps {
            if let Expr::Index(access) = step {
                self.visit_expr(&access.index);
            }
        }
        let Some(id) = self.scopes.root(place) else { return self.made(forms::root(place)) };
        let is_behind = steps.iter().any(|step| matches!(step, Expr::Index(_) | Expr::Unary(_)));
        let is_passed = how == Use::Moved && !is_behind || self.is_moving;
        let is_copy = matches!(self.scopes.ty(place), Ty::Float | Ty::Ref(false, _));
        let how = if how == Use::Moved && (is_behind || is_copy) { Use::Read } else { how };
        let how = if self.is_moving { how.max(Use::Moved) } else { how };
        let field = first_field(place).map(|field| field.member.clone());
        self.note(id, field, how).is_passed |= is_passed;
    }

    /// An expression that is no place in a variable.
    fn made(&mut self, expr: &Expr) {
        if let Some((target, value)) = forms::assignment(expr) {
            self.visit_expr(value);
            let targets = forms::parts(target).unwrap_or(vec![target]);
            for target in targets {
                let first =
                    self.scopes.named(target).map(|(id, _)| (id, None)).filter(|it| !self.uses.contains_key(it));
                self.place(target, Use::Written);
                let usage = first.and_then(|key| self.uses.get_mut(&key));
                usage.into_iter().for_each(|usage| usage.is_assigned_first = matches!(expr, Expr::Assign(_)));
            }
            return;
        }
        match expr {
            Expr::Reference(it) => self.place(&it.expr, if it.mutability.is_some() { Use::Written } else { Use::Read }),
            Expr::Binary(test) if forms::compares(&test.op) => {
                [&test.left, &test.right].into_iter().for_each(|operand| self.place(operand, Use::Read));
            }
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let how = match name.as_str() {
                    _ if intrinsics::shares_a_slice(&name) || name == "clone" => Use::Read,
                    _ if intrinsics::scalar(&name).is_some() || name.starts_with("into") => Use::Moved,
                    _ if name.ends_with("_mut") || intrinsics::changes_a_slice(&name) => Use::Written,
                    _ => Use::Lent,
                };
                self.place(&call.receiver, how);
                call.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            Expr::Closure(closure) => {
                let outer = self.is_moving;
                self.is_moving |= closure.capture.is_some();
                self.visit_expr(&closure.body);
                self.is_moving = outer;
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        self.place(expr, Use::Moved);
    }

    /// A macro has to find its variables as they were, and not behind a reference.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let writes = intrinsics::known_macro(&forms::last_name(&call.path).to_string()) == Some(Macro::Writes);
        for (index, (id, _)) in self.scopes.named_in(call).into_iter().enumerate() {
            self.note(id, None, if writes && index == 0 { Use::Written } else { Use::Moved });
        }
    }
}
