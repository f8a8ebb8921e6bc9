//! What syntax shows of types. `Unknown` is always a safe answer, and any other is a guess from a name: what is built
//! on one either fails to compile if it is wrong, or carries a proof.

use super::forms::{self, bare};
use crate::intrinsics;
use crate::ir::{Class, Contents};
use proc_macro2::Ident;
use syn::{Expr, GenericArgument, Lit, PathArguments, Type, UnOp};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ty {
    Float,
    /// An integer, a `bool` or text.
    Plain,
    Ref(bool, Box<Ty>),
    Slice(Box<Ty>),
    Array(Box<Ty>),
    Vec(Box<Ty>),
    Tuple(Vec<Ty>),
    Iterator(Box<Ty>),
    Closure,
    #[default]
    Unknown,
}

/// The first type argument of a path.
pub fn first_argument(arguments: &PathArguments) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = arguments else { return None };
    list.args.iter().find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
}

/// Whether a written type plainly holds no float, which makes a parameter of it Const.
pub fn holds_no_float(ty: &Type) -> bool {
    Ty::written(ty, &[]).is_plain()
}

pub fn is_float(ty: &Type, floats: &[Ident]) -> bool {
    Ty::written(ty, floats) == Ty::Float
}

/// Whether a written type plainly lets nothing be written through it.
pub fn is_read_only(ty: &Type, floats: &[Ident]) -> bool {
    !Ty::written(ty, floats).may_lend()
}

impl Ty {
    pub fn written(ty: &Type, floats: &[Ident]) -> Ty {
        let inner = |ty| Box::new(Ty::written(ty, floats));
        match ty {
            Type::Paren(ty) => Ty::written(&ty.elem, floats),
            Type::Group(ty) => Ty::written(&ty.elem, floats),
            Type::Reference(ty) => Ty::Ref(ty.mutability.is_some(), inner(&ty.elem)),
            Type::Slice(ty) => Ty::Slice(inner(&ty.elem)),
            Type::Array(ty) => Ty::Array(inner(&ty.elem)),
            Type::Tuple(ty) => Ty::Tuple(ty.elems.iter().map(|ty| *inner(ty)).collect()),
            Type::Path(ty) if ty.qself.is_none() => {
                let last = ty.path.segments.last().expect("a path has a segment");
                let argument = first_argument(&last.arguments).map(inner);
                match (last.ident.to_string().as_str(), argument) {
                    ("f32" | "f64", None) => Ty::Float,
                    _ if floats.iter().any(|float| ty.path.is_ident(float)) => Ty::Float,
                    ("bool" | "char" | "str" | "String", None) => Ty::Plain,
                    (name, None) if intrinsics::is_integer(name) => Ty::Plain,
                    ("Vec", Some(element)) => Ty::Vec(element),
                    ("Box" | "Option", Some(inner)) if inner.is_plain() => Ty::Plain,
                    ("Range" | "RangeInclusive", Some(inner)) if inner.is_plain() => Ty::Iterator(inner),
                    _ => Ty::Unknown,
                }
            }
            _ => Ty::Unknown,
        }
    }

    pub fn is_plain(&self) -> bool {
        match self {
            Ty::Plain => true,
            Ty::Iterator(item) => **item == Ty::Plain,
            Ty::Ref(_, inner) | Ty::Slice(inner) | Ty::Array(inner) | Ty::Vec(inner) => inner.is_plain(),
            Ty::Tuple(parts) => parts.iter().all(Ty::is_plain),
            _ => false,
        }
    }

    /// Whether a value of it may hold a `&mut` or a closure.
    pub fn may_lend(&self) -> bool {
        match self {
            Ty::Float | Ty::Plain => false,
            Ty::Ref(false, inner) => **inner == Ty::Closure,
            Ty::Slice(inner) | Ty::Array(inner) | Ty::Vec(inner) => inner.may_lend(),
            Ty::Tuple(parts) => parts.iter().any(Ty::may_lend),
            _ => !self.is_plain(),
        }
    }

    /// Whether a part of it is not known.
    pub fn is_open(&self) -> bool {
        match self {
            Ty::Float | Ty::Plain => false,
            Ty::Ref(_, inner) | Ty::Slice(inner) | Ty::Array(inner) | Ty::Vec(inner) => inner.is_open(),
            Ty::Tuple(parts) => parts.iter().any(Ty::is_open),
            _ => true,
        }
    }

    /// A type that [`written`](Self::written) takes for this one. It is not fit to be printed.
    pub fn spelt(&self) -> Type {
        let inner = if let Ty::Ref(_, it) | Ty::Slice(it) | Ty::Array(it) | Ty::Vec(it) = self {
            Some(it.spelt())
        } else {
            None
        };
        match self {
            Ty::Float => syn::parse_quote!(f64),
            Ty::Plain => syn::parse_quote!(usize),
            Ty::Ref(false, _) => syn::parse_quote!(&#inner),
            Ty::Ref(true, _) => syn::parse_quote!(&mut #inner),
            Ty::Slice(_) => syn::parse_quote!([#inner]),
            Ty::Array(_) => syn::parse_quote!([#inner; 0]),
            Ty::Vec(_) => syn::parse_quote!(Vec<#inner>),
            Ty::Tuple(parts) => {
                let parts = parts.iter().map(Ty::spelt);
                syn::parse_quote!((#(#parts,)*))
            }
            _ => syn::parse_quote!(_),
        }
    }

    pub fn contents(&self) -> Contents {
        let has_numbers = |ty: &Ty| ty.contents() == Contents::Numbers;
        match self {
            Ty::Float | Ty::Plain => Contents::Numbers,
            Ty::Ref(false, _) => Contents::View,
            Ty::Array(inner) | Ty::Vec(inner) if has_numbers(inner) => Contents::Numbers,
            Ty::Tuple(parts) if parts.iter().all(has_numbers) => Contents::Numbers,
            _ => Contents::Unknown,
        }
    }

    pub fn peeled(&self) -> &Ty {
        if let Ty::Ref(_, inner) = self { inner.peeled() } else { self }
    }

    pub fn is_number(&self) -> bool {
        *self.peeled() == Ty::Float
    }

    /// The element of a slice, an array or a `Vec`, or of a reference to one.
    pub fn element(&self) -> Option<&Ty> {
        if let Ty::Slice(inner) | Ty::Array(inner) | Ty::Vec(inner) = self.peeled() { Some(inner) } else { None }
    }

    /// What a `for` loop over it binds.
    pub fn item(&self) -> Ty {
        match (self, self.element()) {
            (Ty::Iterator(item), _) => (**item).clone(),
            (Ty::Ref(is_mutable, _), Some(element)) => element.clone().behind(*is_mutable),
            (_, Some(element)) => element.clone(),
            _ => Ty::Unknown,
        }
    }

    pub fn behind(self, is_mutable: bool) -> Ty {
        Ty::Ref(is_mutable, Box::new(self))
    }

    pub fn class(&self) -> Class {
        match self {
            Ty::Float => Class::Float,
            Ty::Ref(..) => Class::Reference,
            _ => Class::Unknown,
        }
    }

    fn or(self, other: impl FnOnce() -> Ty) -> Ty {
        if self == Ty::Unknown { other() } else { self }
    }
}

/// What is known around an expression.
pub trait Context {
    /// The type of an expression inside it, or of the variable that it names.
    fn ty(&self, expr: &Expr) -> Ty;
    fn floats(&self) -> &[Ident];
}

/// The type of an expression, from those of its parts.
pub fn infer(expr: &Expr, context: &impl Context) -> Ty {
    let ty = |expr| context.ty(expr);
    let boxed = |expr: Option<&Expr>| Box::new(expr.map(|expr| context.ty(expr)).unwrap_or_default());
    match expr {
        Expr::Paren(_) | Expr::Group(_) => ty(bare(expr)),
        Expr::Lit(literal) => match &literal.lit {
            Lit::Float(_) => Ty::Float,
            Lit::Int(number) if number.suffix().starts_with('f') => Ty::Float,
            _ => Ty::Plain,
        },
        Expr::Path(path) => match forms::qualifier(&path.path) {
            Some(owner)
                if names_a_float(owner, context) && crate::names::is_capitalised(forms::last_name(&path.path)) =>
            {
                let name = forms::last_name(&path.path).to_string();
                if name.contains("_EXP") || name.contains("DIGITS") || name == "RADIX" { Ty::Plain } else { Ty::Float }
            }
            _ => Ty::Unknown,
        },
        Expr::Cast(cast) => Ty::written(&cast.ty, context.floats()),
        Expr::Reference(borrow) => ty(&borrow.expr).behind(borrow.mutability.is_some()),
        Expr::Unary(unary) => match (&unary.op, ty(&unary.expr)) {
            (UnOp::Deref(_), Ty::Ref(_, inner)) => *inner,
            (UnOp::Neg(_), operand) if operand.is_number() => Ty::Float,
            (UnOp::Not(_), _) | (_, Ty::Plain) => Ty::Plain,
            _ => Ty::Unknown,
        },
        _ if forms::assignment(expr).is_some() => Ty::Tuple(Vec::new()),
        Expr::Binary(binary) if forms::arithmetic(&binary.op).is_none() => Ty::Plain,
        Expr::Binary(binary) => match (ty(&binary.left).peeled(), ty(&binary.right).peeled()) {
            (Ty::Float, Ty::Float) => Ty::Float,
            (Ty::Plain, Ty::Plain) => Ty::Plain,
            _ => Ty::Unknown,
        },
        Expr::Range(range) if range.start.iter().chain(&range.end).any(|end| ty(end) == Ty::Plain) => {
            Ty::Iterator(Box::new(Ty::Plain))
        }
        Expr::Index(index) => match (ty(&index.expr).element(), bare(&index.index)) {
            (Some(element), Expr::Range(_)) => Ty::Slice(Box::new(element.clone())),
            (Some(element), position) if is_integer(position, context) => element.clone(),
            _ => Ty::Unknown,
        },
        Expr::Field(field) => match (ty(&field.base).peeled(), &field.member) {
            (Ty::Tuple(parts), syn::Member::Unnamed(at)) => parts.get(at.index as usize).cloned().unwrap_or_default(),
            _ => Ty::Unknown,
        },
        Expr::Tuple(tuple) => Ty::Tuple(tuple.elems.iter().map(ty).collect()),
        Expr::Array(array) => Ty::Array(Box::new(array.elems.iter().fold(Ty::Unknown, |known, e| known.or(|| ty(e))))),
        Expr::Repeat(array) => Ty::Array(boxed(Some(&array.expr))),
        Expr::Closure(_) => Ty::Closure,
        Expr::Block(_) | Expr::If(_) | Expr::Match(_) => {
            // A reference may be coerced on its way out of a branch, so only scalars carry over from one.
            let mut types = forms::parts(expr).unwrap_or_default().into_iter().map(ty);
            types.find(|ty| matches!(expr, Expr::Block(_)) || matches!(ty, Ty::Float | Ty::Plain)).unwrap_or_default()
        }
        Expr::Call(call) => {
            if let Some((_, inner)) = forms::constant_call(expr) {
                ty(inner)
            } else if forms::pseudo_call(expr, "parallel").is_some() {
                Ty::Float
            } else if let Some(parts) = forms::pseudo_call(expr, "repeat") {
                Ty::Vec(boxed(parts.first().copied()))
            } else if let Some(parts) = forms::pseudo_call(expr, "vec_from") {
                Ty::Vec(Box::new(ty(parts[0]).item()))
            } else {
                function_result(call, context)
            }
        }
        Expr::MethodCall(call) => method_result(call, context),
        _ => Ty::Unknown,
    }
}

fn names_a_float(name: &Ident, context: &impl Context) -> bool {
    name == "f64" || name == "f32" || context.floats().contains(name)
}

/// Whether an index into a slice is one position. Only a variable or a call may be a range in disguise.
pub fn is_integer(index: &Expr, context: &impl Context) -> bool {
    matches!(index, Expr::Binary(_)) || *context.ty(index).peeled() == Ty::Plain
}

fn function_result(call: &syn::ExprCall, context: &impl Context) -> Ty {
    let Some(path) = forms::as_path(&call.func) else { return Ty::Unknown };
    let name = forms::last_name(&path.path).to_string();
    match forms::qualifier(&path.path) {
        Some(owner) if owner == "Vec" && matches!(name.as_str(), "new" | "with_capacity") => Ty::Vec(Box::default()),
        Some(owner)
            if (owner == "f64" || owner == "f32") && (name == "from" || intrinsics::scalar(&name).is_some()) =>
        {
            Ty::Float
        }
        Some(owner) if names_a_float(owner, context) && matches!(name.as_str(), "zero" | "one") => Ty::Float,
        _ => Ty::Unknown,
    }
}

fn method_result(call: &syn::ExprMethodCall, context: &impl Context) -> Ty {
    let (receiver, name) = (context.ty(&call.receiver), call.method.to_string());
    if forms::is_chain(&call.receiver) && intrinsics::summarises(&name) {
        return Ty::Plain;
    }
    if receiver.is_number() || receiver.element().is_some() {
        if intrinsics::observes(&name) {
            return Ty::Plain;
        }
        if receiver.is_number() && intrinsics::scalar(&name).is_some() {
            return Ty::Float;
        }
        if receiver.is_number() && name == "sin_cos" {
            return Ty::Tuple(vec![Ty::Float; 2]);
        }
    }
    let iterator = |item: Ty| Ty::Iterator(Box::new(item));
    if let Some(element) = receiver.element().cloned() {
        let is_mutable = name.ends_with("_mut");
        let part = Ty::Slice(Box::new(element.clone())).behind(is_mutable);
        return match name.trim_end_matches("_mut") {
            "iter" => iterator(element.behind(is_mutable)),
            "windows" | "chunks" | "chunks_exact" => iterator(part),
            "split_at" => Ty::Tuple(vec![part; 2]),
            "into_iter" => iterator(receiver.item()),
            "to_vec" => Ty::Vec(Box::new(element)),
            _ => Ty::Unknown,
        };
    }
    match (receiver, name.as_str()) {
        (Ty::Plain, "min" | "max" | "pow" | "abs" | "abs_diff" | "saturating_sub" | "trailing_zeros" | "ilog2") => {
            Ty::Plain
        }
        (chain @ Ty::Iterator(_), "rev" | "skip" | "take" | "step_by") => chain,
        (Ty::Iterator(item), "enumerate") => iterator(Ty::Tuple(vec![Ty::Plain, *item])),
        (Ty::Iterator(item), "copied") => iterator(if let Ty::Ref(_, inner) = *item { *inner } else { Ty::Unknown }),
        (Ty::Iterator(item), "zip") if call.args.len() == 1 => {
            iterator(Ty::Tuple(vec![*item, context.ty(&call.args[0]).item()]))
        }
        _ => Ty::Unknown,
    }
}
