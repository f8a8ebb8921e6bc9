//! Refuses an `Index` or `IndexMut` that plainly does more than find a place. Differentiated code runs it twice: once
//! for the shadow, and once for the value.

use crate::errors::Errors;
use crate::names::mentions;
use syn::{Expr, ImplItemFn, Stmt};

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

pub fn refuse_effects(method: &ImplItemFn, errors: &mut Errors) {
    let name = &method.sig.ident;
    for statement in method.block.stmts.iter().filter(|_| name == "index" || name == "index_mut") {
        if let Stmt::Expr(expr, Some(_)) = statement
            && accumulates(expr)
        {
            let fix = "move it to a named method, and call that in place of indexing";
            errors
                .at(expr, format!("differentiated code may run `{name}` twice, which would repeat this change; {fix}"));
        }
    }
}
