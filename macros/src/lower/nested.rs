//! Derivatives inside a differentiated function, rewritten before they are lowered.
//!
//! `g::grad(..)` becomes `g::value_and_grad(..).1`, and `g::forward(..)` loses its wrappers; both have
//! variants of their own. Any other call is
//! made as plain Rust, and its value is then handed to the runtime's `Nested`, with the function as a
//! closure. That gives the value a derivative, from the closure's second variant.

use super::{as_ident, bare, refuse};
use crate::ir::Ty;
use crate::names::{TANGENT_CALL, companion_call, local};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprClosure, Pat, Result, Stmt, parse_quote};

/// The calls of a companion that have no derivative of their own.
const UNSUPPORTED: [&str; 9] = [
    "grad_into",
    "vjp",
    "forward_batch",
    "jacobian",
    "jacobian_into",
    "jacobian_reverse",
    "jacobian_reverse_into",
    "hessian",
    "hvp",
];

/// `body` with its uses of `differentiable!` rewritten.
pub fn rewrite(body: &Block) -> Block {
    let mut body = body.clone();
    Rewriter { bound: Vec::new() }.visit_block_mut(&mut body);
    body
}

/// What a call that has an active argument stands for, if it is a derivative.
pub fn function(path: &syn::ExprPath, args: &[&Expr]) -> Result<Option<Expr>> {
    if path.path.segments[0].ident == "__ad" && path.path.segments.last().is_some_and(|last| last.ident == "escaping") {
        let fix =
            "call `grad`, `value_and_grad`, `forward` or `reverse` on it here, or wrap its captures in `constant(..)`";
        return refuse(
            args[0],
            format!("a `differentiable!` that captures an active value cannot be passed on; {fix}"),
        );
    }
    let (Some(name), mut function) = (companion_call(&path.path), path.path.clone()) else { return Ok(None) };
    let Some(mut last) = function.segments.pop().map(syn::punctuated::Pair::into_value) else { return Ok(None) };
    if name == "grad" {
        last.ident = Ident::new("value_and_grad", last.ident.span());
        return Ok(Some(parse_quote!(#function #last(#(#args),*).1)));
    }
    let is_wrapped = |argument| Argument::unwrapped(argument, &["Const", "Active", "Duplicated"]).is_some();
    if !(UNSUPPORTED.contains(&name.as_str())
        || (["forward", "reverse"].contains(&name.as_str()) && is_wrapped(args[0])))
    {
        return Ok(None);
    }
    let arguments: Option<Vec<_>> =
        args.iter().map(|argument| Argument::unwrapped(argument, &["Const", "Duplicated"])).collect();
    if let Some(arguments) = arguments.filter(|_| name == "forward") {
        last.ident = Ident::new(TANGENT_CALL, last.ident.span());
        let (values, tangents): (Vec<_>, Vec<_>) = arguments
            .into_iter()
            .map(|argument| (argument.value, argument.tangent.unwrap_or(parse_quote!(__ad::NoDirection))))
            .unzip();
        return Ok(Some(parse_quote!(#function #last(#(#values,)* #(#tangents),*))));
    }
    function.segments.pop_punct();
    function.segments.last_mut().into_iter().for_each(|own| own.arguments = last.arguments.clone());
    match nest(&name, args.iter().copied().cloned().collect(), Vec::new(), &quote!(#path), &quote!(#function)) {
        Some(nested) => Ok(Some(nested)),
        None => {
            let fix = "call `grad`, `value_and_grad`, `forward`, or `reverse` with `Active` and `Const` arguments";
            refuse(last.ident, format!("this call of `{name}` has no derivative of its own; {fix}"))
        }
    }
}

struct Rewriter {
    /// The variables in scope, innermost last, each with its closure if `differentiable!` made it.
    bound: Vec<(Ident, Option<ExprClosure>)>,
}

fn differentiable(expr: &Expr) -> Option<ExprClosure> {
    let Expr::Macro(call) = bare(expr) else { return None };
    call.mac.path.segments.last().filter(|last| last.ident == "differentiable")?;
    let closures =
        call.mac.parse_body_with(syn::punctuated::Punctuated::<ExprClosure, syn::Token![,]>::parse_terminated);
    closures.ok()?.into_iter().next()
}

impl VisitMut for Rewriter {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.bound.push((binding.ident.clone(), None));
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.bound.len();
        for stmt in std::mem::take(&mut block.stmts) {
            let Stmt::Local(mut local) = stmt else {
                block.stmts.push(stmt);
                block.stmts.last_mut().into_iter().for_each(|stmt| self.visit_stmt_mut(stmt));
                continue;
            };
            let closure = local.init.as_ref().and_then(|init| differentiable(&init.expr));
            local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
            if let (Pat::Ident(binding), Some(closure), Some(init)) = (&local.pat, closure, &mut local.init) {
                // The closure is made here too, where its captures mean what the user meant.
                let (function, value) = (function_of(&binding.ident), &init.expr);
                block.stmts.push(parse_quote!(let #function = #closure;));
                init.expr = parse_quote!(__ad::constant(#value));
                self.bound.push((binding.ident.clone(), Some(closure)));
            } else {
                self.visit_pat_mut(&mut local.pat);
            }
            block.stmts.push(Stmt::Local(local));
        }
        self.bound.truncate(outer);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Call(call) = expr
            && super::verbatim::is_constant_call(call)
        {
            return;
        }
        if let Some(name) = as_ident(expr).filter(|name| self.closure_of(name).is_some()).cloned() {
            // Its captures would lose their derivatives, unless they have none.
            let function = function_of(&name);
            *expr = parse_quote!(__ad::Nested::escaping(#name, &#function));
            return;
        }
        let outer = self.bound.len();
        match self.method(expr) {
            Some(nested) => *expr = nested,
            None => visit_mut::visit_expr_mut(self, expr),
        }
        if !matches!(expr, Expr::Let(_) | Expr::Binary(_)) {
            self.bound.truncate(outer);
        }
    }
}

fn function_of(name: &Ident) -> Ident {
    quote::format_ident!("closure_of_{}", name, span = crate::names::at(name.span()))
}

/// One argument of a derivative.
struct Argument {
    wrapper: String,
    value: Expr,
    tangent: Option<Expr>,
    written: Option<syn::Type>,
}

impl Argument {
    /// Reads `Const(v)`, `Active(v)` or `Duplicated(v, tangent)`.
    fn unwrapped(expr: &Expr, wrappers: &[&str]) -> Option<Argument> {
        let Expr::Call(call) = bare(expr) else { return None };
        let Expr::Path(path) = &*call.func else { return None };
        let wrapper =
            Some(path.path.segments.last()?.ident.to_string()).filter(|name| wrappers.contains(&name.as_str()))?;
        Some(Argument { wrapper, value: call.args.first()?.clone(), tangent: call.args.get(1).cloned(), written: None })
    }
}

impl Rewriter {
    fn closure_of(&self, name: &Ident) -> Option<ExprClosure> {
        self.bound.iter().rev().find(|(known, _)| known == name)?.1.clone()
    }

    /// A method of `differentiable!(..)`, or of a variable that holds one.
    fn method(&mut self, expr: &Expr) -> Option<Expr> {
        let Expr::MethodCall(call) = expr else { return None };
        let (closure, function) = match as_ident(&call.receiver) {
            Some(name) => (self.closure_of(name)?, function_of(name).into_token_stream()),
            None => differentiable(&call.receiver).map(|closure| (closure.clone(), quote!((#closure))))?,
        };
        let mut args: Vec<Expr> = call.args.iter().cloned().collect();
        args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        let types = closure
            .inputs
            .iter()
            .map(|input| if let Pat::Type(typed) = input { Some((*typed.ty).clone()) } else { None });
        let (receiver, method) = (&call.receiver, &call.method);
        let method = if method == "grad" { quote!(value_and_grad) } else { quote!(#method) };
        nest(&call.method.to_string(), args, types.collect(), &quote!(#receiver.#method), &function)
    }
}

/// The call `entry(args)` of the derivative `name`, of the plain `function` whose parameters have these `types`.
fn nest(
    name: &str,
    mut args: Vec<Expr>,
    types: Vec<Option<syn::Type>>,
    entry: &TokenStream,
    function: &TokenStream,
) -> Option<Expr> {
    let seed = if name == "reverse" { args.pop()? } else { parse_quote!(__ad::constant(__ad::UnitSeed::ad_one())) };
    let arguments = args.into_iter().enumerate().map(|(position, value)| {
        let written = types.get(position).cloned().flatten();
        let is_discrete = written.as_ref().is_some_and(|ty| Ty::of(ty, &Vec::new()).is_discrete());
        let argument = match name {
            "grad" | "value_and_grad" => {
                Argument { wrapper: if is_discrete { "Const" } else { "" }.into(), value, tangent: None, written: None }
            }
            "forward" => Argument::unwrapped(&value, &["Const", "Duplicated"])?,
            "reverse" => Argument::unwrapped(&value, &["Const", "Active"])?,
            _ => return None,
        };
        Some(Argument { written, ..argument })
    });
    let arguments = arguments.collect::<Option<Vec<_>>>().filter(|arguments| !arguments.is_empty())?;
    syn::parse2(nested(name, &arguments, &seed, entry, function)).ok()
}

fn nested(name: &str, arguments: &[Argument], seed: &Expr, entry: &TokenStream, function: &TokenStream) -> TokenStream {
    let is_wrapped = name == "forward" || name == "reverse";
    let [mut bindings, mut passed, mut types, mut tangents] = [const { Vec::<TokenStream>::new() }; 4];
    let (mut values, mut inputs) = (Vec::new(), Vec::new());
    for (position, argument) in arguments.iter().enumerate() {
        let [value, tangent] = ["nested_point", "nested_direction"].map(|stem| local(&format!("{stem}{position}")));
        let (code, written) = (&argument.value, argument.written.iter());
        bindings.push(quote!(let #value #(: #written)* = #code;));
        let direction = argument.tangent.as_ref().map(|code| {
            bindings.push(quote!(let #tangent = #code;));
            tangents.push(quote!(#tangent));
            let copy = copy(&tangent);
            quote!(, #copy)
        });
        let wrapper = is_wrapped.then(|| quote::format_ident!("{}", argument.wrapper)).into_iter();
        let own = copy(&value);
        passed.push(quote!(#(__ad::#wrapper)*(#own #direction)));
        values.push(quote!(#value));
        if argument.wrapper != "Const" {
            types.push(argument.written.as_ref().map_or(quote!(_), ToTokens::to_token_stream));
            inputs.push(value);
        }
    }
    let [seed_name, value, gradient] = ["nested_seed", "nested_value", "nested_gradient"].map(local);
    let closure = quote!(|(#(#inputs,)*): (#(#types,)*)| #function(#(#values),*));
    if name == "forward" {
        let plain = quote!(__ad::constant(#entry(#(#passed),*)));
        return quote!({ #(#bindings)* __ad::Nested::push(#plain, (#(#inputs,)*), (#(#tangents,)*), #closure) });
    }
    let own_seed = (name == "reverse").then(|| quote!(, ::core::clone::Clone::clone(&#seed_name)));
    // One gradient is bare, and `Nested` takes a tuple.
    let (tuple, only) =
        if inputs.len() == 1 { (quote!((#gradient,)), Some(quote!(.0))) } else { (quote!(#gradient), None) };
    let result = if name == "grad" { quote!(#gradient #only) } else { quote!((#value, #gradient #only)) };
    quote!({
        #(#bindings)*
        let #seed_name = #seed;
        let (#value, #gradient) = __ad::constant(#entry(#(#passed),* #own_seed));
        let (#value, #gradient) = __ad::Nested::pull((#value, #tuple), (#(#inputs,)*), #seed_name, #closure);
        #result
    })
}

/// Bound first, so that a coercion applies to the copy and not to the original.
fn copy(name: &Ident) -> TokenStream {
    quote!({ let #name = __ad::jacobian::Repeatable::ad_again(&#name); #name })
}
