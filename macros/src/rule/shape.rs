//! Checks the tangents and the pullback in a rule's signature, and says what to write in place of a wrong one.

use super::closure::{Closure, call_of};
use super::head::Mode;
use super::model::{Rule, bare, is_closure, is_mutable, is_named, referent};
use crate::companion::label;
use crate::names::{is_capitalised, mentions};
use crate::signature::{Activity, Parameter, is_reference};
use crate::syntax::is_float;
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Block, Error, Expr, Ident, ParenthesizedGenericArguments, Pat, Result, ReturnType, Stmt, Type};

pub fn check(rule: &Rule) -> Result<()> {
    let (mode, parameters) = (rule.head.mode, &rule.signature.parameters);
    for (parameter, written) in parameters.iter().zip(&rule.written) {
        if is_closure(parameter) && Closure::of(written, mode).is_none() {
            let name = mode.closure_type();
            let fix = format!("write `{name}<A, R>` for an `impl Fn(A) -> R`, or `{name}<dyn Fn(A, B)>` for any other");
            return Err(Error::new_spanned(written, format!("a rule takes a closure with its derivative; {fix}")));
        }
    }
    rule.tangents.iter().try_for_each(|(position, tangent)| check_shadow(&parameters[*position], tangent, mode))?;
    if mode == Mode::Reverse { check_pullback(rule) } else { Ok(()) }
}

/// The parameters and the result of an rrule's pullback, if they are written.
pub fn pullback_call(rule: &Rule) -> Option<&ParenthesizedGenericArguments> {
    let Type::ImplTrait(pullback) = bare(&rule.second) else { return None };
    call_of(&pullback.bounds)
}

fn check_pullback(rule: &Rule) -> Result<()> {
    let Some(call) = pullback_call(rule) else { return Ok(()) };
    let (active, first_shadow) = (rule.with(Activity::Active).count(), 1 + rule.keep.len());
    let returned = match &call.output {
        ReturnType::Default => Some(0),
        ReturnType::Type(_, ty) => match bare(ty) {
            Type::Tuple(tuple) if active != 1 => Some(tuple.elems.len()),
            ty => is_float(ty, &rule.signature.floats).then_some(1),
        },
    };
    if call.inputs.len() != first_shadow + rule.with(Activity::Duplicated).count()
        || returned.is_some_and(|count| count != active)
    {
        let message = "a pullback takes the seed, the kept arguments and a shadow for each Duplicated one, and returns \
                       a gradient for each Active one";
        return Err(Error::new_spanned(&rule.second, format!("{message}; write `{}`", expected_pullback(rule))));
    }
    let mut shadows = rule.with(Activity::Duplicated).zip(call.inputs.iter().skip(first_shadow));
    shadows.try_for_each(|((_, parameter), shadow)| check_shadow(parameter, shadow, Mode::Reverse))
}

fn expected_pullback(rule: &Rule) -> String {
    let kept =
        rule.keep.iter().map(|&position| &rule.written[position]).map(|ty| is_reference(ty).map_or(ty, |it| &it.elem));
    let inputs: Vec<_> = std::iter::once(tangent_text(&rule.signature.output))
        .chain(kept.map(|referent| format!("&{}", text(referent))))
        .chain(rule.with(Activity::Duplicated).map(|(_, parameter)| shadow_text(parameter, Mode::Reverse)))
        .collect();
    let gradient =
        |(_, it): (_, &Parameter)| if is_closure(it) { "CapturesGradient".into() } else { tangent_text(&it.ty) };
    let output = match &rule.with(Activity::Active).map(gradient).collect::<Vec<_>>()[..] {
        [] => String::new(),
        [one] => format!(" -> {one}"),
        several => format!(" -> ({})", several.join(", ")),
    };
    format!("impl FnOnce({}){output}", inputs.join(", "))
}

/// Checks that the shadow of a `&T` is an `Option`, and that of a `&mut T` is not.
fn check_shadow(parameter: &Parameter, shadow: &Type, mode: Mode) -> Result<()> {
    let reason = match bare(shadow) {
        Type::Reference(_) if referent(parameter).is_some() && !is_mutable(parameter) => {
            "is `None` when a constant is passed"
        }
        _ if is_mutable(parameter) && is_named(shadow, "Option") => "is always there",
        _ => return Ok(()),
    };
    let (name, expected) = (label(parameter), shadow_text(parameter, mode));
    Err(Error::new_spanned(shadow, format!("the shadow of `{name}` {reason}; write `{expected}`")))
}

fn text(ty: &Type) -> String {
    let spaced = ty.to_token_stream().to_string();
    [(" <", "<"), ("< ", "<"), (" >", ">"), (" :: ", "::"), (" ,", ","), (" ;", ";"), ("& ", "&")]
        .iter()
        .fold(spaced, |text, (loose, tight)| text.replace(loose, tight))
}

fn tangent_text(ty: &Type) -> String {
    match (bare(ty), text(ty)) {
        (Type::Slice(slice), _) => format!("[{}]", tangent_text(&slice.elem)),
        (_, text) if ["f64", "f32", "()"].contains(&text.as_str()) => text,
        (_, text) => format!("Tangent<{text}>"),
    }
}

fn shadow_text(parameter: &Parameter, mode: Mode) -> String {
    let held = tangent_text(referent(parameter).unwrap_or(&parameter.ty));
    match mode {
        _ if is_mutable(parameter) => format!("&mut {held}"),
        Mode::Forward => format!("Option<&{held}>"),
        Mode::Reverse => format!("Option<&mut {held}>"),
    }
}

/// Whether the pullback that ends `body` hands its seed to a free function.
pub fn delegates(body: &Block) -> bool {
    struct Search<'a>(&'a Ident, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_expr_call(&mut self, call: &syn::ExprCall) {
            let is_free = |path: &syn::Path| {
                let mut last = path.segments.iter().rev().take(2).map(|it| &it.ident);
                last.all(|name| !is_capitalised(name) && name != "f64" && name != "f32")
            };
            self.1 |= matches!(&*call.func, Expr::Path(it) if is_free(&it.path)) && mentions(&call.args, self.0);
            syn::visit::visit_expr_call(self, call);
        }
    }
    let Some(Stmt::Expr(Expr::Tuple(pair), None)) = body.stmts.last() else { return false };
    let Some(Expr::Closure(pullback)) = pair.elems.last() else { return false };
    let seed = pullback.inputs.first().map(|it| if let Pat::Type(typed) = it { &*typed.pat } else { it });
    let Some(Pat::Ident(seed)) = seed else { return false };
    let mut search = Search(&seed.ident, false);
    search.visit_expr(&pullback.body);
    search.1
}
