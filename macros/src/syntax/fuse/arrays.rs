//! `array::from_fn`, and `map` on what may be an array.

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

/// What comes before the loop, its counter, and the element at that.
type Element = (TokenStream, syn::Ident, TokenStream);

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
        let element = (draft.before, index, element);
        match expected.and_then(|ty| self.float_array(ty)).filter(|_| is_rooted) {
            Some(ty) => {
                let proof = quote_spanned! {span=>
                    if false { let _: #ty = __rules::functions::fused::one_of(#path, ::core::array::from_fn)(|_| __rt::witness::unreached()); }
                };
                let filled = self.filled(ty, element);
                Some(quote!({ #proof #filled }))
            }
            None => {
                let [plan, value] = ["plan", "value"].map(|stem| self.name(stem));
                let start = self.unread(quote! {{
                    let #value = __rt::witness::witness();
                    if false { __rt::witness::unreached(); __rt::witness::like(#value, #call); }
                    __rules::functions::tabulate::tabulated(#value, #path)
                }});
                self.planned((&plan, start), element, &parse_quote!(#call))
            }
        }
    }

    /// A `map` whose result is `expected` to be indexed is not a lazy one.
    pub(super) fn mapped(&mut self, call: &ExprMethodCall, expected: Option<&Type>) -> Option<TokenStream> {
        let receiver = &call.receiver;
        let may_be_array = self.is_array(receiver, 0) || expected.and_then(as_array).is_some();
        // The receiver gets a statement of its own, at whose end any temporaries would be dropped.
        let leaves_temporaries = forms::contains(receiver, &mut |inner| match inner {
            Expr::Reference(borrow) => forms::has_calls(&borrow.expr),
            Expr::MethodCall(call) => forms::has_calls(&call.receiver) && !self.is_array(&call.receiver, 0),
            _ => matches!(inner, Expr::Macro(_)) || forms::parent(inner).is_some_and(forms::has_calls),
        });
        (call.method == "map" && call.args.len() == 1 && may_be_array && !leaves_temporaries).then_some(())?;
        let [plan, source, index, item] = ["plan", "source", "index", "item"].map(|stem| self.name(stem));
        let mut draft = Draft::default();
        let element = self.apply(&mut draft, &call.args[0], &[Item::One(quote!(#item))])?;
        let (before, has_floats) = (draft.before, self.written(receiver).and_then(|ty| self.float_array(ty)).is_some());
        if let Some(ty) = expected.and_then(|ty| self.float_array(ty)).filter(|_| has_floats) {
            let element = quote!({ let #item = #source[#index]; #element });
            return Some(self.filled(ty, (quote!(let #source = #receiver; #before), index, element)));
        }
        // Only the closure, called by whichever `map` this is, shows the types of the items and of what they become.
        let [kind, value] = ["kind", "value"].map(|stem| self.name(stem));
        let typed = quote! {{
            let #kind = __rt::witness::witness();
            let #value = __rt::witness::witness();
            if false {
                __rt::witness::unreached();
                use __rules::functions::tabulate::AnyMapping as _;
                __rt::witness::like(#kind, __rt::witness::type_of(&(#receiver)).mapping());
                #before
                __rt::witness::like(#value, #receiver.map(|#item| {
                    let #item = #kind.given(#item);
                    #kind.takes(__rt::witness::type_of(&#item).has_shadow());
                    #kind.made(#element)
                }));
            }
            __rules::functions::tabulate::planned(#kind, #value)
        }};
        let start = self.unread(typed);
        let element = quote!({ let #item = __rules::functions::tabulate::item(&#plan, #source, #index); #element });
        let before = quote!(let #source = &(#receiver); #before);
        self.planned((&plan, start), (before, index, element), &call.clone().into())
    }

    /// An array of a written type.
    fn filled(&mut self, ty: &TypeArray, (before, index, element): Element) -> TokenStream {
        let ([result, value], TypeArray { elem, len, .. }) = (["result", "value"].map(|stem| self.name(stem)), ty);
        quote!({
            #before
            let mut #result: #ty = __rules::functions::fused::Zeros::zeros();
            for #index in 0_usize..(#len) { let #value: #elem = #element; #result[#index] = #value; };
            #result
        })
    }

    /// An array whose type is not written. `start` makes its `plan`.
    fn planned(
        &mut self,
        (plan, start): (&syn::Ident, TokenStream),
        (before, index, element): Element,
        unfused: &Expr,
    ) -> Option<TokenStream> {
        let result = self.name("result");
        let start = quote!(let #plan = #start; let mut #result = #plan.vacancies(););
        let each = quote! {
            #before for #index in 0_usize..#plan.count() { #result[#index] = ::core::option::Option::Some(#element); }
        };
        self.either((plan, quote!(__rules::functions::tabulate::gathered(#result))), start, each, unfused)
    }
}
