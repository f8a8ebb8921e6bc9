//! `array::from_fn`, and `map` on what is evidently an array.

use super::{Draft, Fuser, Item};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::types::Ty;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, Type, TypeArray, UnOp, parse_quote};

/// Whether a call is taken for `array::from_fn`, and then whether its path starts at std.
fn is_from_fn(call: &ExprCall) -> Option<bool> {
    let segments = forms::as_path(&call.func).filter(|_| call.args.len() == 1)?.path.segments.iter();
    let names: Vec<String> = segments.map(|segment| segment.ident.to_string()).collect();
    match names.join("::").as_str() {
        "std::array::from_fn" | "core::array::from_fn" => Some(true),
        "array::from_fn" => Some(false),
        _ => None,
    }
}

fn as_array(ty: &Type) -> Option<&TypeArray> {
    match ty {
        Type::Array(array) => Some(array),
        Type::Group(inner) => as_array(&inner.elem),
        _ => None,
    }
}

impl Fuser<'_> {
    /// The type, if it is written in full and is an array of floats, or of such arrays.
    fn float_array<'a>(&self, ty: &'a Type) -> Option<&'a TypeArray> {
        let array = as_array(ty).filter(|array| !matches!(array.len, Expr::Infer(_)))?;
        (Ty::written(&array.elem, self.floats) == Ty::Float || self.float_array(&array.elem).is_some()).then_some(array)
    }

    /// The written type of a variable, or of what it refers to.
    fn written(&self, expr: &Expr) -> Option<&Type> {
        match bare(expr) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => match self.written(&unary.expr)? {
                Type::Reference(reference) => Some(&reference.elem),
                _ => None,
            },
            _ => self.declaration(expr)?.ty.as_ref(),
        }
    }

    fn is_array(&self, expr: &Expr, depth: usize) -> bool {
        match (bare(expr), self.written(expr)) {
            (_, Some(ty)) => as_array(ty).is_some(),
            (Expr::Array(_) | Expr::Repeat(_), _) => true,
            (Expr::Call(call), _) => is_from_fn(call) == Some(true),
            (Expr::MethodCall(call), _) => call.method == "map" && self.is_array(&call.receiver, depth),
            // The limit ends the search where a variable is made from an outer one of its name.
            _ => self
                .declaration(expr)
                .and_then(|it| it.value.as_ref())
                .is_some_and(|value| depth < self.declarations.len() && self.is_array(value, depth + 1)),
        }
    }

    pub(super) fn tabulated(&mut self, call: &ExprCall, expected: Option<&Type>) -> Option<TokenStream> {
        let (is_rooted, path, span) = (is_from_fn(call)?, &call.func, names::reported_at(call.func.span()));
        let (mut draft, index) = (Draft::default(), self.name("index"));
        let element = self.apply(&mut draft, &call.args[0], &[Item::One(quote!(#index))])?;
        let before = draft.before;
        let each = |len, store| quote!(#before for #index in 0_usize..#len { #store });
        match expected.and_then(|ty| self.float_array(ty)).filter(|_| is_rooted) {
            Some(ty) => {
                let proof = quote_spanned! {span=>
                    if false {
                        let _: #ty = __rules::functions::fused::one_of(#path, ::core::array::from_fn)(|_| __rt::witness::unreached());
                    }
                };
                Some(self.filled(ty, proof, (&index, element), each))
            }
            None => self.planned(quote!(.of_from_fn(#path)), &parse_quote!(#call), (&index, element), each),
        }
    }

    pub(super) fn mapped(&mut self, call: &ExprMethodCall, expected: Option<&Type>) -> Option<TokenStream> {
        let receiver = &call.receiver;
        // The receiver gets a statement of its own, at whose end any temporaries would be dropped.
        let is_lasting = !matches!(bare(receiver), Expr::Array(_) | Expr::Repeat(_)) || !forms::has_calls(receiver);
        let borrows = forms::contains(receiver, &mut |inner| matches!(inner, Expr::Reference(_)));
        if call.method != "map" || call.args.len() != 1 || !self.is_array(receiver, 0) || !is_lasting || borrows {
            return None;
        }
        let [source, index, item] = ["source", "index", "item"].map(|stem| self.name(stem));
        let mut draft = Draft::default();
        let element = self.apply(&mut draft, &call.args[0], &[Item::One(quote!(#item))])?;
        let before = draft.before;
        let has_floats = self.written(receiver).and_then(|ty| self.float_array(ty)).is_some();
        let each = |len, store| match has_floats {
            true => quote!(#before for #index in 0_usize..#len { let #item = #source[#index]; #store }),
            false => quote!(#before let mut #index = 0_usize; for #item in #source { #store #index += 1; }),
        };
        let result = match expected.and_then(|ty| self.float_array(ty)) {
            Some(ty) => self.filled(ty, quote!(), (&index, element), each),
            None => {
                let unfused = ExprMethodCall { receiver: parse_quote!(#source), ..call.clone() };
                self.planned(quote!(), &unfused.into(), (&index, element), each)?
            }
        };
        Some(quote!({ let #source = #receiver; #result }))
    }

    /// An array of a written type. `each` writes the loop, from its length and its body.
    fn filled(
        &mut self,
        ty: &TypeArray,
        proof: TokenStream,
        (index, element): (&syn::Ident, TokenStream),
        each: impl FnOnce(TokenStream, TokenStream) -> TokenStream,
    ) -> TokenStream {
        let ([result, value], TypeArray { elem, len, .. }) = (["result", "value"].map(|stem| self.name(stem)), ty);
        let each = each(quote!((#len)), quote!(let #value: #elem = #element; #result[#index] = #value;));
        quote!({ #proof let mut #result: #ty = __rules::functions::fused::Zeros::zeros(); #each; #result })
    }

    /// An array whose type is not written.
    fn planned(
        &mut self,
        condition: TokenStream,
        unfused: &Expr,
        (index, element): (&syn::Ident, TokenStream),
        each: impl FnOnce(TokenStream, TokenStream) -> TokenStream,
    ) -> Option<TokenStream> {
        let [plan, result, value] = ["plan", "result", "value"].map(|stem| self.name(stem));
        let store =
            quote!(let #value: f64 = __rules::functions::fused::term(&#plan, #element); #result[#index] = #value;);
        let start = quote! {
            let #plan = __rules::functions::fused::plan(::core::marker::PhantomData::<__rules::functions::fused::Array>) #condition;
            let mut #result = #plan.zeros();
        };
        self.either((&plan, &result), start, each(quote!(#plan.count()), store), unfused)
    }
}
