//! Calls that may carry a derivative.

use super::{Function, Place, VarId};
use proc_macro2::{Ident, Span, TokenStream};

/// A call that may carry a derivative. It declares `out`, and `loans`.
#[derive(Clone, Debug)]
pub struct Call {
    pub out: VarId,
    pub loans: VarId,
    pub callee: Callee,
    pub args: Vec<CallArg>,
    pub span: Span,
    /// The outermost statement that it belongs to.
    pub at: usize,
    /// Whether the arguments are followed by their twins, and by that of `out`.
    pub has_twins: bool,
}

#[derive(Clone, Debug)]
pub enum Callee {
    Function(syn::Path),
    /// A function of a type or trait.
    Associated(syn::ExprPath),
    /// The receiver is the first argument. In a condition, only a mutating method needs a derivative.
    Method {
        name: Ident,
        turbofish: Option<TokenStream>,
        receiver: Receiver,
        in_condition: bool,
        /// Whether a borrow that shares the receiver's shadow is used afterwards, so that it must not change.
        is_borrowed: bool,
    },
    /// An operator type of the runtime's, with one or two operands.
    Operator(TokenStream),
    /// The closure is the first argument.
    Closure,
}

/// How a method's receiver can be passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Receiver {
    /// A temporary or a reference, passed as it is.
    Value,
    /// A place that could be moved, read or changed.
    Any,
}

#[derive(Clone, Debug)]
pub struct CallArg {
    /// The argument as the plain function takes it.
    pub code: TokenStream,
    /// The argument as a variant takes it, if it is a closure.
    pub closure: Option<Closure>,
    pub place: Option<Place>,
    pub active: bool,
    /// Whether the callee may write to it.
    pub written: bool,
    /// Whether it is known to be a shared reference to `place`.
    pub shared: bool,
    /// Whether it is known to be a `&mut`.
    pub exclusive: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Closure {
    /// With the `&` or `&mut` that it is passed by.
    Compiled(Box<Function>, TokenStream),
    /// The path of a function, perhaps borrowed, whose companion makes the closure.
    Item(syn::Expr),
}

impl CallArg {
    /// An argument that has no value.
    pub fn shadow_only(place: Option<Place>, span: Span) -> CallArg {
        let code = TokenStream::new();
        CallArg { code, closure: None, place, active: false, written: false, shared: false, exclusive: false, span }
    }

    /// The shadow that the callee gets.
    pub fn shadow(&self) -> Option<&Place> {
        self.place.as_ref().filter(|_| self.active || self.written)
    }
}

impl Callee {
    pub fn name(&self) -> Option<&Ident> {
        match self {
            Callee::Function(path) | Callee::Associated(syn::ExprPath { path, .. }) => {
                path.segments.last().map(|last| &last.ident)
            }
            Callee::Method { name, .. } => Some(name),
            Callee::Operator(_) | Callee::Closure => None,
        }
    }

    /// Whether it takes a derivative of its closure, which must then have twins.
    pub fn is_nested(&self) -> bool {
        matches!(self, Callee::Associated(path) if path.path.segments[0].ident == "__ad" && path.path.segments[1].ident == "Nested")
    }

    /// Whether it is the `value_and_grad` or the `forward` of a companion.
    pub fn is_derivative(&self) -> bool {
        let Callee::Associated(path) = self else { return false };
        crate::names::companion_call(&path.path)
            .is_some_and(|name| name == "value_and_grad" || name == crate::names::TANGENT_CALL)
    }

    /// The call as the user wrote it.
    pub fn plain_call(&self, args: &[CallArg]) -> TokenStream {
        use quote::quote;
        let codes: Vec<_> = args.iter().map(|arg| &arg.code).collect();
        let (first, rest) = (codes.first(), codes.get(1..).unwrap_or_default());
        match self {
            Callee::Function(path) => quote!(#path(#(#codes),*)),
            Callee::Associated(path) if self.name().is_some_and(|name| name == crate::names::TANGENT_CALL) => {
                let (companion, (values, tangents)) =
                    (path.path.segments.iter().rev().skip(1).rev(), codes.split_at(codes.len() / 2));
                let (root, generics) = (path.path.leading_colon, path.path.segments.last().map(|last| &last.arguments));
                let turbofish = generics.filter(|generics| !generics.is_none()).map(|generics| quote!(#generics));
                let wrapped = values.iter().zip(tangents).map(|(value, tangent)| {
                    match tangent.to_string().contains("NoDirection") {
                        true => quote!(__ad::Const(#value)),
                        false => quote!(__ad::Duplicated(#value, #tangent)),
                    }
                });
                quote!(#root #(#companion::)* forward #turbofish(#(#wrapped),*))
            }
            Callee::Associated(path) => quote!(#path(#(#codes),*)),
            Callee::Method { name, turbofish, .. } => quote!(#first.#name #turbofish(#(#rest),*)),
            Callee::Operator(operator) => quote!(<#operator as __ad::ops::Apply<_, _>>::apply(#(#codes),*)),
            Callee::Closure => quote!((#first)(#(#rest),*)),
        }
    }
}
