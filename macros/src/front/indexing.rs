//! A user's `Index` and `IndexMut`. Differentiated code runs the variant to find the shadow, and then the plain method
//! to find the value, so the variant must have no effect.

use crate::errors::Errors;
use crate::intrinsics::Macro;
use crate::names::mentions;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ImplItemFn, Stmt};

/// The methods of std that do something again when they are called again.
const ACCUMULATING: &str = "push push_back push_front pop pop_back pop_front extend swap reverse rotate_left \
                            rotate_right update fetch_add fetch_sub";

/// Whether running it twice differs from running it once.
fn accumulates(expr: &Expr) -> bool {
    match expr {
        Expr::Assign(assignment) => mentions(&assignment.left, "self") && mentions(&assignment.right, "self"),
        Expr::Binary(operation) => crate::syntax::assignment(expr).is_some() && mentions(&operation.left, "self"),
        Expr::MethodCall(call) if mentions(&call.receiver, "self") => {
            let stores_again = (call.method == "set" || call.method == "replace") && mentions(&call.args, "self");
            stores_again || ACCUMULATING.split(' ').any(|name| call.method == name)
        }
        _ => false,
    }
}

/// Whether a statement prints, or calls something on other things than `self`, and so is there for its effect alone.
fn is_aside(statement: &Stmt) -> bool {
    match statement {
        Stmt::Macro(call) => {
            let name = call.mac.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
            crate::intrinsics::known_macro(&name) == Some(Macro::Reads) && !name.contains("assert")
        }
        Stmt::Expr(Expr::Call(call), Some(_)) => !mentions(call, "self"),
        _ => false,
    }
}

/// Takes the statements that are there for their effects out of a body.
#[derive(Default)]
struct Strip {
    /// The variables that may be, or lead to, something mutable.
    mutable: Vec<syn::Ident>,
    refused: Vec<Stmt>,
}

impl VisitMut for Strip {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_block_mut(&mut self, block: &mut Block) {
        let is_mutable = mentions(block, "mut");
        block.stmts.retain_mut(|statement| {
            if let (Stmt::Local(local), true) = (&*statement, is_mutable) {
                self.mutable.extend(crate::syntax::identifiers(&local.pat).iter().map(|it| it.ident.clone()));
            }
            let is_aside = is_aside(statement);
            let may_change = is_aside && self.mutable.iter().any(|name| mentions(statement, name));
            if may_change {
                self.refused.push(statement.clone());
            }
            self.visit_stmt_mut(statement);
            !is_aside
        });
    }
}

/// The method as its variant has it: without what only the plain one is to do. What it cannot leave out is refused.
pub fn without_effects(method: &ImplItemFn, errors: &mut Errors) -> ImplItemFn {
    let (name, mut stripped, mut strip) = (&method.sig.ident, method.clone(), Strip::default());
    if name == "index" || name == "index_mut" {
        // What is in a branch or a loop may stop once it has been done, as growing to a length does.
        let always =
            method.block.stmts.iter().filter(|it| matches!(it, Stmt::Expr(expr, Some(_)) if accumulates(expr)));
        strip.refused.extend(always.cloned());
        strip.visit_block_mut(&mut stripped.block);
    }
    for statement in strip.refused {
        let Stmt::Expr(expr, _) = statement else { continue };
        let fix = "move it to a named method, and call that in place of indexing";
        errors.at(expr, format!("differentiated code may run `{name}` twice, which would repeat this change; {fix}"));
    }
    stripped
}
