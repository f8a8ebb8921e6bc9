//! Small questions about the form of an expression.

use crate::intrinsics;
use crate::names;
use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, ExprPath, Pat, Stmt, UnOp};

/// The expression inside any parentheses.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// The place that a field, an index or a `*` is taken of.
pub fn parent(expr: &Expr) -> Option<&Expr> {
    match bare(expr) {
        Expr::Field(field) => Some(&field.base),
        Expr::Index(index) => Some(&index.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&unary.expr),
        _ => None,
    }
}

/// What a path of fields, indices and dereferences starts from.
pub fn root(expr: &Expr) -> &Expr {
    parent(expr).map_or(bare(expr), root)
}

pub fn as_path(expr: &Expr) -> Option<&ExprPath> {
    if let Expr::Path(path) = bare(expr) { Some(path) } else { None }
}

pub fn last_name(path: &syn::Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// The name of the segment before the last.
pub fn qualifier(path: &syn::Path) -> Option<&Ident> {
    path.segments.iter().rev().nth(1).map(|segment| &segment.ident)
}

/// The arguments, if this is a call of one of the functions that fusion writes.
pub fn pseudo_call<'a>(expr: &'a Expr, name: &str) -> Option<Vec<&'a Expr>> {
    let Expr::Call(call) = bare(expr) else { return None };
    (*as_path(&call.func)?.path.get_ident()? == names::local(name)).then(|| call.args.iter().collect())
}

/// The one around the value of a body that is of use only if that is a float.
pub const OBJECTIVE: &str = "objective";

/// The argument, if this is taken for a call of `cotangent::constant`.
pub fn constant_call(expr: &Expr) -> Option<(&ExprPath, &Expr)> {
    let Expr::Call(call) = bare(expr) else { return None };
    let path = as_path(&call.func)?;
    let is_ours = last_name(&path.path) == "constant" && !qualifier(&path.path).is_some_and(names::is_capitalised);
    (is_ours && call.args.len() == 1).then(|| (path, &call.args[0]))
}

/// Whether this stands for a `differentiable!`.
pub fn is_nested(call: &syn::Macro) -> bool {
    last_name(&call.path) == names::NESTED
}

/// Whether a path to a constructor may be a variant's under another name. Only a module can rename one.
pub fn may_be_renamed(path: &syn::Path) -> bool {
    !qualifier(path).is_some_and(names::is_capitalised)
        && !["Some", "Ok", "Err", "Self"].iter().any(|name| last_name(path) == name)
}

/// The payload, if this is taken for `Result::Err`.
pub fn error_payload(expr: &Expr) -> Option<&Expr> {
    let Expr::Call(call) = bare(expr) else { return None };
    let path = &as_path(&call.func)?.path;
    let is_std = last_name(path) == "Err" && qualifier(path).is_none_or(|name| name == "Result");
    (is_std && call.args.len() == 1).then(|| &call.args[0])
}

/// Whether this is taken for an iterator with std's adaptors.
pub fn is_chain(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Range(_) => true,
        Expr::MethodCall(call) => {
            let name = call.method.to_string();
            intrinsics::starts_a_chain(&name) || (intrinsics::adapts(&name) && is_chain(&call.receiver))
        }
        _ => false,
    }
}

/// The expressions that a branch may take its value from.
pub fn sides(expr: &Expr) -> Vec<&Expr> {
    match bare(expr) {
        Expr::If(_) | Expr::Match(_) | Expr::Block(_) => parts(expr).into_iter().flatten().flat_map(sides).collect(),
        other => vec![other],
    }
}

/// The symbol and the trait of an arithmetic operator, and whether it assigns.
pub fn arithmetic(op: &BinOp) -> Option<(&'static str, &'static str, bool)> {
    Some(match op {
        BinOp::Add(_) => ("+", "Add", false),
        BinOp::Sub(_) => ("-", "Sub", false),
        BinOp::Mul(_) => ("*", "Mul", false),
        BinOp::Div(_) => ("/", "Div", false),
        BinOp::Rem(_) => ("%", "Rem", false),
        BinOp::AddAssign(_) => ("+", "AddAssign", true),
        BinOp::SubAssign(_) => ("-", "SubAssign", true),
        BinOp::MulAssign(_) => ("*", "MulAssign", true),
        BinOp::DivAssign(_) => ("/", "DivAssign", true),
        BinOp::RemAssign(_) => ("%", "RemAssign", true),
        _ => return None,
    })
}

pub fn compares(op: &BinOp) -> bool {
    matches!(op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_))
}

/// The target and the value of an assignment, plain or compound.
pub fn assignment(expr: &Expr) -> Option<(&Expr, &Expr)> {
    use BinOp::{BitAndAssign, BitOrAssign, BitXorAssign, ShlAssign, ShrAssign};
    match expr {
        Expr::Assign(assign) => Some((&assign.left, &assign.right)),
        Expr::Binary(binary)
            if arithmetic(&binary.op).is_some_and(|(_, _, assigns)| assigns)
                || matches!(
                    binary.op,
                    BitAndAssign(_) | BitOrAssign(_) | BitXorAssign(_) | ShlAssign(_) | ShrAssign(_)
                ) =>
        {
            Some((&binary.left, &binary.right))
        }
        _ => None,
    }
}

/// The receiver and the arguments of a call. The callee counts as one if it is not a path to an item.
pub fn operands(expr: &Expr) -> Option<Vec<&Expr>> {
    match expr {
        Expr::Call(call) => Some([&*call.func].into_iter().chain(&call.args).collect()),
        Expr::MethodCall(call) => Some([&*call.receiver].into_iter().chain(&call.args).collect()),
        _ => None,
    }
}

pub fn tail(block: &Block) -> Option<&Expr> {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last() { Some(tail) } else { None }
}

/// The expressions whose value is, or is a part of, that of a block, a branch or a constructor.
pub fn parts(expr: &Expr) -> Option<Vec<&Expr>> {
    Some(match bare(expr) {
        Expr::Block(block) if block.label.is_none() => tail(&block.block).into_iter().collect(),
        Expr::If(branch) => {
            tail(&branch.then_branch).into_iter().chain(branch.else_branch.iter().map(|(_, other)| &**other)).collect()
        }
        Expr::Match(branch) => branch.arms.iter().map(|arm| &*arm.body).collect(),
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        Expr::Array(array) => array.elems.iter().collect(),
        Expr::Struct(value) => value.fields.iter().map(|field| &field.expr).chain(value.rest.as_deref()).collect(),
        Expr::Try(inner) => vec![&inner.expr],
        _ => return None,
    })
}

/// Whether `test` holds for the expression or any inside it. Items inside are left out.
pub fn contains(expr: &Expr, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
    struct Search<'a>(&'a mut dyn FnMut(&Expr) -> bool, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.1 = self.1 || (self.0)(expr);
            if !self.1 {
                visit::visit_expr(self, expr);
            }
        }

        fn visit_stmt_macro(&mut self, call: &syn::StmtMacro) {
            self.visit_expr(&syn::ExprMacro { attrs: Vec::new(), mac: call.mac.clone() }.into());
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search(test, false);
    search.visit_expr(expr);
    search.1
}

/// The loops and labelled blocks that a visitor is inside.
#[derive(Default)]
pub struct Nesting {
    loops: usize,
    labels: Vec<Ident>,
}

impl Nesting {
    /// Goes inside `expr`, and gives what [`Self::leave`] needs.
    pub fn enter(&mut self, expr: &Expr) -> (usize, usize) {
        let (label, is_loop) = match expr {
            Expr::Block(block) => (block.label.as_ref(), false),
            Expr::Loop(syn::ExprLoop { label, .. })
            | Expr::While(syn::ExprWhile { label, .. })
            | Expr::ForLoop(syn::ExprForLoop { label, .. }) => (label.as_ref(), true),
            _ => (None, false),
        };
        let outer = (self.loops, self.labels.len());
        self.loops += usize::from(is_loop);
        self.labels.extend(label.map(|label| label.name.ident.clone()));
        outer
    }

    pub fn leave(&mut self, (loops, labels): (usize, usize)) {
        self.loops = loops;
        self.labels.truncate(labels);
    }

    /// Whether a `break` or a `continue` with this label goes out of them all.
    pub fn is_left_by(&self, label: Option<&syn::Lifetime>) -> bool {
        label.map_or(self.loops == 0, |label| !self.labels.contains(&label.ident))
    }
}

/// Whether control may leave the expression by `return`, `?`, `break` or `continue`.
pub fn exits(expr: &Expr) -> bool {
    #[derive(Default)]
    struct Search {
        nesting: Nesting,
        found: bool,
    }
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => return,
                Expr::Return(_) | Expr::Try(_) => return self.found = true,
                Expr::Break(syn::ExprBreak { label, .. }) | Expr::Continue(syn::ExprContinue { label, .. }) => {
                    self.found |= self.nesting.is_left_by(label.as_ref());
                }
                _ => {}
            }
            let outer = self.nesting.enter(expr);
            visit::visit_expr(self, expr);
            self.nesting.leave(outer);
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search::default();
    search.visit_expr(expr);
    search.found
}

pub fn has_calls(expr: &Expr) -> bool {
    contains(expr, &mut |inner| matches!(inner, Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_)))
}

/// Whether an expression calls or assigns anything.
pub fn has_effects(expr: &Expr) -> bool {
    has_calls(expr) || contains(expr, &mut |inner| assignment(inner).is_some())
}

/// A pattern without its type, and that type.
pub fn untyped(pattern: &Pat) -> (&Pat, Option<&syn::Type>) {
    if let Pat::Type(typed) = pattern { (&typed.pat, Some(&typed.ty)) } else { (pattern, None) }
}

/// The identifiers of a pattern, each of which binds a variable or names a constant.
pub fn identifiers(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct Search<'a>(Vec<&'a syn::PatIdent>);
    impl<'a> Visit<'a> for Search<'a> {
        fn visit_pat_ident(&mut self, pattern: &'a syn::PatIdent) {
            self.0.push(pattern);
            visit::visit_pat_ident(self, pattern);
        }
    }
    let mut search = Search(Vec::new());
    search.visit_pat(pattern);
    search.0
}

/// The iterators that a `for` loop draws from in step, each with its pattern.
pub fn sources(each: &syn::ExprForLoop) -> Vec<(&Pat, &Expr)> {
    marked_sources(each).into_iter().map(|(pattern, source)| (pattern, fused_method(source).0)).collect()
}

/// The same, with the marks of [`with_fused_method`].
pub fn marked_sources(each: &syn::ExprForLoop) -> Vec<(&Pat, &Expr)> {
    match (pseudo_call(&each.expr, "sources"), &*each.pat) {
        (Some(sources), Pat::Tuple(patterns)) => patterns.elems.iter().zip(sources).collect(),
        _ => vec![(&*each.pat, &*each.expr)],
    }
}

/// Whether drawing from a chain runs a closure that may have an effect. `may_act` says so of a variable.
pub fn acts(chain: &Expr, may_act: &dyn Fn(&Ident) -> bool) -> bool {
    let mut has_effect = |inner: &Expr| match inner {
        Expr::MethodCall(call) => intrinsics::scalar(&call.method.to_string()).is_none(),
        _ => matches!(inner, Expr::Call(_) | Expr::Macro(_)) || assignment(inner).is_some(),
    };
    let call = match bare(chain) {
        Expr::MethodCall(call) => call,
        other => return as_path(other).and_then(|path| path.path.get_ident()).is_some_and(may_act),
    };
    let name = call.method.to_string();
    ((intrinsics::adapts(&name) || name == "into_iter" || name == "by_ref") && acts(&call.receiver, may_act))
        || call.args.iter().any(|argument| match (bare(argument), name.as_str()) {
            (Expr::Closure(closure), _) => contains(&closure.body, &mut has_effect),
            (other, "zip" | "chain") => acts(other, may_act),
            _ => intrinsics::adapts(&name) && !matches!(name.as_str(), "skip" | "take" | "step_by"),
        })
}

/// The source of a fused loop, marked with the method that was called on it and was taken for `Iterator`'s.
pub fn with_fused_method(source: &Expr, method: Option<&Ident>) -> Expr {
    method.map_or_else(|| source.clone(), |method| syn::parse_quote!(#[__fused(#method)] (#source)))
}

/// The reverse of [`with_fused_method`].
pub fn fused_method(source: &Expr) -> (&Expr, Option<Ident>) {
    let Expr::Paren(marked) = source else { return (source, None) };
    let mark = marked.attrs.first().filter(|mark| mark.path().is_ident("__fused"));
    mark.map_or((source, None), |mark| (&marked.expr, mark.parse_args().ok()))
}
