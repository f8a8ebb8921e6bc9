//! A user's `Index` and `IndexMut`. Differentiated code runs the variant to find the shadow, and then the plain method
//! to find the value, so the variant must have no effect.

use crate::errors::Errors;
use crate::intrinsics::Macro;
use crate::names::mentions;
use syn::visit_mut::{self, VisitMut};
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
        Stmt::Expr(Expr::Call(call), Some(_)) => !mentions(call, "self") && !mentions(call, "mut"),
        _ => false,
    }
}

/// The method as its variant has it: without what only the plain one is to do. What it cannot leave out is refused.
pub fn without_effects(method: &ImplItemFn, errors: &mut Errors) -> ImplItemFn {
    struct Strip;
    impl VisitMut for Strip {
        fn visit_item_mut(&mut self, _: &mut syn::Item) {}

        fn visit_block_mut(&mut self, block: &mut Block) {
            block.stmts.retain(|statement| !is_aside(statement));
            visit_mut::visit_block_mut(self, block);
        }
    }
    let (name, mut stripped) = (&method.sig.ident, method.clone());
    if name != "index" && name != "index_mut" {
        return stripped;
    }
    for statement in &method.block.stmts {
        if let Stmt::Expr(expr, Some(_)) = statement
            && accumulates(expr)
        {
            let fix = "move it to a named method, and call that in place of indexing";
            errors
                .at(expr, format!("differentiated code may run `{name}` twice, which would repeat this change; {fix}"));
        }
    }
    Strip.visit_block_mut(&mut stripped.block);
    stripped
}
