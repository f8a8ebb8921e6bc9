//! The type of an expression, as far as its syntax and the known variables tell.

use super::macros::{self, Arguments, MacroKind};
use super::verbatim::{is_arithmetic, is_assignment, is_constant_call};
use super::{Binding, Lowerer, Value, as_ident, bare};
use crate::ir::{INTEGERS, SeqKind, Ty};
use crate::scalar_rules;
use crate::source::{self, Collection};
use syn::{BinOp, Expr, Lit, Member};

/// Methods that make an iterator out of a collection.
pub(super) const SOURCES: [&str; 19] = [
    "iter",
    "iter_mut",
    "into_iter",
    "windows",
    "chunks",
    "chunks_mut",
    "chunks_exact",
    "chunks_exact_mut",
    "values",
    "values_mut",
    "into_values",
    "keys",
    "drain",
    "chars",
    "bytes",
    "lines",
    "by_ref",
    "rchunks",
    "chunk_by",
];

/// Methods that make an iterator out of an iterator.
pub(super) const ADAPTORS: [&str; 22] = [
    "map",
    "filter",
    "filter_map",
    "flat_map",
    "flatten",
    "zip",
    "enumerate",
    "rev",
    "skip",
    "take",
    "step_by",
    "chain",
    "copied",
    "cloned",
    "scan",
    "take_while",
    "skip_while",
    "map_while",
    "inspect",
    "peekable",
    "fuse",
    "cycle",
];

const INTEGER_METHODS: [&str; 16] = [
    "min",
    "max",
    "abs",
    "pow",
    "clamp",
    "rem_euclid",
    "div_euclid",
    "div_ceil",
    "saturating_sub",
    "saturating_add",
    "wrapping_add",
    "wrapping_sub",
    "wrapping_mul",
    "abs_diff",
    "isqrt",
    "next_power_of_two",
];

impl Value {
    pub(super) fn ty(&self) -> Ty {
        match self {
            Value::Operand(operand) => operand.ty.clone(),
            Value::Tuple(parts) => Ty::Tuple(parts.iter().map(Value::ty).collect()),
            Value::Callable(_) | Value::Variable(_) => Ty::Unknown,
            Value::Iter(_) => Ty::Iterator(Box::default()),
        }
    }
}

pub(super) fn field_ty(base: &Ty, member: &Member) -> Ty {
    match (base.peeled(), member) {
        (Ty::Tuple(parts), Member::Unnamed(index)) => parts.get(index.index as usize).cloned().unwrap_or_default(),
        _ => Ty::Unknown,
    }
}

impl Lowerer {
    pub(super) fn guess(&self, expr: &Expr) -> Ty {
        match bare(expr) {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Float(float) => Ty::Float(syn::parse_str(float.suffix()).ok()),
                Lit::Int(int) if int.suffix().starts_with('f') => Ty::Float(syn::parse_str(int.suffix()).ok()),
                Lit::Int(_) => Ty::Int,
                _ => Ty::Plain,
            },
            Expr::Path(path) => match as_ident(expr).and_then(|name| self.scope.find(name)) {
                Some(Binding::Var(var)) => self.vars[*var].ty.clone(),
                Some(Binding::Value(value)) => value.ty(),
                None => self.guess_constant(&path.path),
            },
            Expr::Unary(inner) => match (inner.op, self.guess(&inner.expr)) {
                (syn::UnOp::Deref(_), Ty::Ref { to, .. }) => *to,
                (syn::UnOp::Neg(_) | syn::UnOp::Not(_), ty) if ty.is_float() || ty.is_discrete() => ty.peeled().clone(),
                _ => Ty::Unknown,
            },
            Expr::Binary(inner) => self.guess_binary(inner),
            Expr::Cast(cast) => Ty::of(&cast.ty, &self.types),
            Expr::Reference(inner) => self.guess(&inner.expr).reference(inner.mutability.is_some()),
            Expr::Tuple(tuple) => Ty::Tuple(tuple.elems.iter().map(|part| self.guess(part)).collect()),
            Expr::Array(array) => self.guess_any(array.elems.iter()).seq(SeqKind::Array),
            Expr::Repeat(array) => self.guess(&array.expr).seq(SeqKind::Array),
            Expr::Field(field) => field_ty(&self.guess(&field.base), &field.member),
            Expr::Index(index) => match (self.guess(&index.expr).element(), bare(&index.index)) {
                (Some(element), Expr::Range(_)) => element.clone().seq(SeqKind::Slice),
                (Some(element), position) if self.guess(position).is_int() => element.clone(),
                _ => Ty::Unknown,
            },
            Expr::Range(range) if self.guess_any(range.start.iter().chain(&range.end).map(|end| &**end)).is_int() => {
                Ty::Plain
            }
            Expr::Struct(_) => Ty::Named,
            Expr::Call(call) => self.guess_call(call),
            Expr::MethodCall(call) => self.guess_method(call),
            Expr::Macro(inner) => match (macros::kind(&inner.mac), macros::parse(&inner.mac)) {
                (MacroKind::Vec, Some(Arguments::List(elements))) => self.guess_any(elements.iter()).seq(SeqKind::Vec),
                (MacroKind::Vec, Some(Arguments::Repeat(element, _))) => self.guess(&element).seq(SeqKind::Vec),
                (MacroKind::Matches, _) => Ty::Plain,
                _ => Ty::Unknown,
            },
            Expr::If(branch)
                if !matches!(
                    bare(&branch.cond),
                    Expr::Let(_) | Expr::Binary(syn::ExprBinary { op: BinOp::And(_), .. })
                ) =>
            {
                match &branch.then_branch.stmts[..] {
                    [syn::Stmt::Expr(value, None)] if self.guess(value).is_numeric() => self.guess(value),
                    _ => Ty::Unknown,
                }
            }
            _ => Ty::Unknown,
        }
    }

    /// The type of expressions that all have the same one.
    fn guess_any<'a>(&self, exprs: impl Iterator<Item = &'a Expr>) -> Ty {
        exprs.fold(Ty::Unknown, |ty, expr| ty.or(&self.guess(expr)))
    }

    fn guess_binary(&self, binary: &syn::ExprBinary) -> Ty {
        use BinOp::*;
        if matches!(binary.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) | And(_) | Or(_)) {
            return Ty::Plain;
        }
        if is_assignment(binary.op) {
            return Ty::unit();
        }
        let (left, right) = (self.guess(&binary.left), self.guess(&binary.right));
        match (left.peeled(), right.peeled()) {
            (Ty::Float(_), Ty::Float(_)) if is_arithmetic(binary.op) => left.peeled().or(right.peeled()),
            (Ty::Int, Ty::Int) => Ty::Int,
            (Ty::Int, Ty::Unknown) | (Ty::Unknown, Ty::Int) if !matches!(binary.op, Mul(_) | Div(_)) => Ty::Int,
            _ => Ty::Unknown,
        }
    }

    /// The type that `path` is an item of, such as `f64` in `f64::MAX` or in `f64::consts::PI`.
    pub(super) fn owner(&self, path: &syn::Path) -> Ty {
        let mut owners = path.segments.iter().rev().skip(1).skip_while(|segment| segment.ident == "consts");
        owners.next().map_or(Ty::Unknown, |owner| Ty::of_path(&owner.clone().into(), &self.types))
    }

    fn guess_constant(&self, path: &syn::Path) -> Ty {
        let name = path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let counts = ["DIGITS", "_EXP", "RADIX"].iter().any(|suffix| name.ends_with(suffix));
        match self.owner(path) {
            _ if name == "None" => Ty::Unknown.option(),
            ty @ (Ty::Float(_) | Ty::Int) if name.starts_with(char::is_uppercase) && !counts => ty,
            _ => Ty::Unknown,
        }
    }

    fn guess_call(&self, call: &syn::ExprCall) -> Ty {
        let Expr::Path(path) = bare(&call.func) else { return Ty::Unknown };
        let name = path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let first = || call.args.first().map(|argument| self.guess(argument)).unwrap_or_default();
        if let Ty::Closure(_, result) = self.guess(&call.func).peeled() {
            return (**result).clone();
        }
        match (self.owner(&path.path), name.as_str()) {
            _ if is_constant_call(call) => first(),
            (_, "empty_map") if path.path.segments[0].ident == "__ad" => Ty::Map(Box::default()),
            (_, "Some") => first().option(),
            (_, "Ok") => Ty::Result(Box::new(first())),
            (ty @ (Ty::Seq(..) | Ty::Map(_)), "new" | "with_capacity" | "from" | "default" | "from_iter") => ty,
            (Ty::Float(Some(float)), "from") if float == "f64" || float == "f32" => Ty::Float(Some(float)),
            (ty @ Ty::Float(_), "zero" | "one" | "epsilon" | "infinity" | "neg_infinity" | "nan" | "from_bits") => ty,
            (ty @ Ty::Float(_), name) if name == "from" || name.strip_prefix("from_").is_some_and(is_primitive) => {
                ty.option()
            }
            (ty @ Ty::Float(_), name) if scalar_rules::find(name).is_some() => ty,
            (Ty::Int, "from") => Ty::Int,
            (Ty::Plain, "new" | "from") => Ty::Plain,
            _ => Ty::Unknown,
        }
    }

    fn guess_method(&self, call: &syn::ExprMethodCall) -> Ty {
        let (receiver, name) = (self.guess(&call.receiver), call.method.to_string());
        let written = call.turbofish.as_ref().and_then(|turbofish| match turbofish.args.first() {
            Some(syn::GenericArgument::Type(ty)) => Some(Ty::of(ty, &self.types)),
            _ => None,
        });
        match (receiver.peeled(), name.as_str()) {
            (Ty::Float(_), name) if scalar_rules::find(name).is_some() => receiver.peeled().clone(),
            (Ty::Float(_), "sin_cos") => Ty::Tuple(vec![receiver.peeled().clone(); 2]),
            (Ty::Float(_), name) if scalar_rules::PREDICATES.contains(&name) => Ty::Plain,
            (Ty::Int, name) if INTEGER_METHODS.contains(&name) => Ty::Int,
            (Ty::Seq(..) | Ty::Map(_) | Ty::Plain, "len") => Ty::Int,
            (Ty::Seq(_, element), "to_vec") => (**element).clone().seq(SeqKind::Vec),
            (Ty::Seq(SeqKind::Vec | SeqKind::Array, _) | Ty::Float(_) | Ty::Int, "clone") => receiver.peeled().clone(),
            (Ty::Option(payload) | Ty::Result(payload), "unwrap" | "expect") => (**payload).clone(),
            (Ty::Iterator(_), "count" | "len") => Ty::Int,
            (Ty::Iterator(_), "clone") => receiver.peeled().clone(),
            (Ty::Iterator(_), "sum" | "product" | "collect") => written.unwrap_or_default(),
            _ if self.yields_items(call, &receiver) => Ty::Iterator(Box::default()),
            _ => Ty::Unknown,
        }
    }

    fn yields_items(&self, call: &syn::ExprMethodCall, receiver: &Ty) -> bool {
        let name = call.method.to_string();
        let iterates = matches!(receiver.peeled(), Ty::Iterator(_)) || matches!(bare(&call.receiver), Expr::Range(_));
        let only_of_iterators = match name.as_str() {
            "enumerate" | "rev" | "filter_map" | "flat_map" | "step_by" | "map_while" | "peekable" => true,
            "take" => {
                call.args.len() == 1 && !self.guess(&call.args[0]).is_float() && !self.is_own_self(&call.receiver)
            }
            "range" => matches!(receiver.peeled(), Ty::Map(_)),
            "split" => receiver.element().is_some(),
            _ => false,
        };
        let is_source = SOURCES.contains(&name.as_str())
            && !(name == "values" && receiver.is_opaque() && !is_map_field(&call.receiver))
            && !self.is_own_source(call);
        is_source
            || only_of_iterators
            || (iterates && ADAPTORS.contains(&name.as_str()))
            || crate::foreign::yields_items(&name)
    }

    pub(super) fn is_iterator(&self, expr: &Expr) -> bool {
        matches!(bare(expr), Expr::Range(_))
            || matches!(bare(expr), Expr::Call(call) if iterator_function(call).is_some())
            || matches!(self.guess(expr).peeled(), Ty::Iterator(_))
            || matches!(bare(expr), Expr::MethodCall(call) if ADAPTORS.contains(&call.method.to_string().as_str()) && self.is_iterator(&call.receiver))
    }
}

fn is_map_field(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Field(syn::ExprField { member: Member::Named(name), .. }) if source::collection(name) == Some(Collection::Map))
}

/// The name of a call of `iter::once` or one of its kin.
pub(super) fn iterator_function(call: &syn::ExprCall) -> Option<String> {
    let Expr::Path(path) = bare(&call.func) else { return None };
    let mut names = path.path.segments.iter().rev().map(|segment| segment.ident.to_string());
    let (name, module) = (names.next()?, names.next());
    let known =
        ["once", "repeat", "repeat_n", "repeat_with", "from_fn", "successors", "zip", "empty"].contains(&name.as_str());
    let is_imported = || path.path.segments.last().is_some_and(|last| source::imports_from_iter(&last.ident));
    (known && module.map_or_else(is_imported, |module| module == "iter")).then_some(name)
}

pub(super) fn is_primitive(name: &str) -> bool {
    INTEGERS.contains(&name) || matches!(name, "f32" | "f64" | "bool" | "char" | "str")
}
