//! The second derivative of a rule, which comes from differentiating the rule's own code.
//!
//! The rule and its pullback are joined into one `#[autodiff]` function, the *gradient*, from the
//! arguments, a seed and the incoming shadows to the gradient of each argument. That is linear in the
//! seed, so its pullback along the arguments' tangents gives both the result's tangent and the curvature.

use super::Rule;
use crate::front::second::Second;
use crate::ir::Ty;
use crate::names::{Variant, derived, local, mentions};
use crate::signature::options::Options;
use crate::signature::{Activity, Param, Signature, bare, seed};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Expr, FnArg, Result, Stmt, Type};

/// Why a rule for this signature cannot be differentiated.
pub fn obstacle(signature: &Signature) -> Option<String> {
    let borrows = |ty: &Type| ["&", "'", "impl", "dyn"].iter().any(|word| mentions(ty, word));
    let cause = signature.params.iter().find_map(|param| match param.referent() {
        _ if param.is_closure() => Some("takes a closure"),
        Some(_) if param.ty.is_mut_ref() && param.activity == Activity::Const => Some("takes a Const `&mut`"),
        referent => borrows(referent.unwrap_or(&param.written)).then_some("takes a type that borrows"),
    });
    let cause = cause.or((!signature.shadowed_params().is_empty()).then_some("is generic over more than floats"));
    let cause = cause.or(signature.owner.is_trait.then_some("belongs to a trait"))?;
    Some(format!(
        "`{}` has no second derivative, since its rule {cause}; use a function without a rule",
        signature.name
    ))
}

fn actives(signature: &Signature) -> impl Iterator<Item = &Param> {
    signature.params.iter().filter(|param| param.activity != Activity::Const)
}

fn references(signature: &Signature) -> impl Iterator<Item = &Param> {
    signature.params.iter().filter(|param| param.activity == Activity::Duplicated)
}

/// A tangent's type, in words that the macro understands where there are any.
fn tangent(signature: &Signature, ty: &Type) -> TokenStream {
    fn only_floats(ty: &Ty) -> bool {
        match ty {
            Ty::Seq(_, part) => only_floats(part),
            Ty::Tuple(parts) => parts.iter().all(only_floats),
            other => matches!(other, Ty::Float(_)),
        }
    }
    let private = &signature.private;
    match bare(ty) {
        Type::Slice(slice) => {
            let element = tangent(signature, &slice.elem);
            quote!(#private::Vec<#element>)
        }
        ty if only_floats(&Ty::of(ty, &signature.types)) => quote!(#ty),
        ty => quote!(#private::Tangent<#ty>),
    }
}

/// A name of the gradient function's own. That function is read again, so the name goes by its text.
fn own(prefix: &str, param: &Param) -> Ident {
    format_ident!("__{prefix}_{}", param.local, span = Span::call_site())
}

pub fn gradient_name(signature: &Signature) -> Ident {
    format_ident!("__gradient_of_{}", signature.name, span = Span::call_site())
}

/// The gradient function. `body` binds each Active argument's gradient, and adds to the shadows.
fn gradient(signature: &Signature, options: &Options, patterns: &[TokenStream], body: &TokenStream) -> TokenStream {
    let (mut inputs, mut bindings, mut constants) = (Vec::new(), Vec::new(), Vec::new());
    for (param, pattern) in signature.params.iter().zip(patterns) {
        let (argument, copy, written) = (own("argument", param), own("copy", param), &param.written);
        constants.extend((param.activity == Activity::Const).then(|| argument.clone()));
        match param.referent().filter(|_| param.ty.is_mut_ref()) {
            Some(referent) => {
                let method = if matches!(referent, Type::Slice(_)) { quote!(to_vec) } else { quote!(clone) };
                inputs.push(quote!(#argument: &#referent));
                bindings.push(quote!(let mut #copy = #argument.#method(); let #pattern: #written = &mut #copy;));
            }
            None => {
                inputs.push(quote!(#argument: #written));
                bindings.push(quote!(let #pattern: #written = #argument;));
            }
        }
    }
    let subject = |param: &Param| tangent(signature, param.referent().unwrap_or(&param.written));
    let shadows = references(signature).map(|param| (own("gradient", param), subject(param)));
    let shadows = shadows.map(|(name, ty)| quote!(mut #name: #ty));
    let (results, types): (Vec<_>, Vec<_>) =
        actives(signature).map(|param| (own("gradient", param), subject(param))).unzip();
    let (private, runtime, name) = (&signature.private, options.settings.runtime.iter(), gradient_name(signature));
    let (generics, clause, seed) =
        (&signature.generics, &signature.generics.where_clause, tangent(signature, &signature.result));
    let lints = crate::front::variants::allowed_lints();
    quote! {
        #[#private::autodiff(reverse, order = 1, #(crate = #runtime,)* #(#constants = Const),*)]
        #[doc(hidden)]
        #lints
        fn #name #generics(#(#inputs,)* __seed: #seed, #(#shadows),*) -> (#(#types,)*) #clause {
            #(#bindings)*
            #body
            (#(#results,)*)
        }
    }
}

/// The gradient function is no method, so its receiver needs another name.
fn without_self(code: TokenStream) -> TokenStream {
    let mut tokens = code.into_iter().peekable();
    let mut renamed = TokenStream::new();
    while let Some(token) = tokens.next() {
        let is_path = matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        renamed.extend([match token {
            TokenTree::Ident(name) if name == "self" && !is_path => Ident::new("__self", Span::call_site()).into(),
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), without_self(group.stream()));
                inner.set_span(group.span());
                inner.into()
            }
            other => other,
        }]);
    }
    renamed
}

pub fn gradient_of_partials(signature: &Signature, options: &Options) -> TokenStream {
    let patterns: Vec<_> = signature.params.iter().map(|param| without_self(param.name.to_token_stream())).collect();
    let partials = options.partials.iter().flat_map(|partials| &partials.list).filter_map(|(name, partial)| {
        let (param, result) = (signature.params.iter().find(|param| param.name == *name)?, &signature.result);
        let (gradient, partial) = (own("gradient", param), without_self(partial.to_token_stream()));
        Some(quote!(let #gradient: #result = #partial; let #gradient = #gradient * __seed;))
    });
    gradient(signature, options, &patterns, &partials.collect())
}

impl Rule {
    /// A pullback with the types of its parameters written, which the rule's signature no longer supplies.
    fn typed(&self, pullback: &Expr) -> Expr {
        let (Expr::Closure(closure), signature) = (pullback, &self.signature) else { return pullback.clone() };
        let kept = self.keep.iter().filter_map(|&position| signature.params[position].referent());
        let shadows = references(signature).filter_map(|param| {
            let held = match param.referent()? {
                Type::Slice(slice) => {
                    Group::new(proc_macro2::Delimiter::Bracket, tangent(signature, &slice.elem)).into_token_stream()
                }
                other => tangent(signature, other),
            };
            Some(if param.ty.is_mut_ref() { quote!(&mut #held) } else { quote!(::core::option::Option<&mut #held>) })
        });
        let types =
            [tangent(signature, &signature.result)].into_iter().chain(kept.map(|ty| quote!(&#ty))).chain(shadows);
        let mut closure = closure.clone();
        for (input, ty) in closure.inputs.iter_mut().zip(types).filter(|(input, _)| !matches!(input, syn::Pat::Type(_)))
        {
            *input = syn::Pat::Type(syn::parse_quote!(#input: #ty));
        }
        Expr::Closure(closure)
    }

    pub fn gradient(&self, options: &Options, written: &syn::Signature, body: &syn::Block) -> Result<TokenStream> {
        let (Some((Stmt::Expr(Expr::Tuple(pair), None), before)), signature) =
            (body.stmts.split_last(), &self.signature)
        else {
            let message = "a second derivative goes through this rule; end it with `(value, |seed, ..| ..)`";
            return Err(Error::new_spanned(&written.ident, message));
        };
        let (value, pullback) = (pair.elems.first(), pair.elems.last().map(|pullback| self.typed(pullback)));
        let patterns = written.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) if receiver.reference.is_none() => quote!(mut __self),
            FnArg::Receiver(_) => quote!(__self),
            FnArg::Typed(typed) => typed.pat.to_token_stream(),
        });
        // The value matters only if computing it could change what the pullback captures.
        let may_change = before.iter().any(|stmt| mentions(stmt, "mut")) || mentions(&written.inputs, "mut");
        let value = value.filter(|_| may_change).map(|value| quote!(let _ = #value;));
        let kept = self.keep.iter().map(|&position| own("argument", &signature.params[position]));
        let shadows = references(signature).map(|param| {
            let (shadow, whole) =
                (own("gradient", param), matches!(param.referent(), Some(Type::Slice(_))).then(|| quote!([..])));
            if param.ty.is_mut_ref() { quote!(&mut #shadow #whole) } else { quote!(Some(&mut #shadow #whole)) }
        });
        let gradients = self.active().map(|param| own("gradient", param));
        let code = without_self(quote!(#(#before)* #value let __pullback = #pullback;));
        let body = quote!(#code let (#(#gradients),*) = __pullback(__seed, #(#kept,)* #(#shadows),*););
        Ok(gradient(signature, options, &patterns.collect::<Vec<_>>(), &body))
    }
}

/// The `Second` variant of a function whose reverse mode is a rule.
pub fn adaptor(signature: &Signature) -> Second {
    let twins = Signature { has_twins: true, ..signature.clone() };
    let [value, back, outline, tangent] = ["ad_value", "ad_back", "ad_outline", "ad_tangent"].map(local);
    let (values, slots, seed): (Vec<_>, _, _) =
        (signature.params.iter().map(|param| &param.local).collect(), signature.slots(), seed());
    let usages = values.iter().map(|own| derived("use", own)).map(|usage| quote!(&__ad::unstable(#usage)));
    let split = variant_of(signature, &signature.name, values.len(), quote!(self));
    let [mut before, mut after, mut finish] = [const { Vec::<TokenStream>::new() }; 3];
    before.extend(signature.params.iter().map(|param| keep(param, &quote!(false))));
    for param in actives(signature) {
        let (own, [dot, direction]) =
            (&param.local, ["ad_dot", "ad_direction"].map(|prefix| derived(prefix, &param.local)));
        let whole = if param.ty.is_ref() { quote!(&*#own) } else { quote!(&#own) };
        before.push(quote!(let #dot = #dot.only(); let #direction = __ad::direction(#whole, &#dot);));
        if param.ty.is_mut_ref() {
            let [shape, new] = ["ad_shape", "ad_new"].map(|prefix| derived(prefix, own));
            after.push(quote!(let #shape = __ad::shape(&*#own); let mut #new = __ad::shadow_like(&*#own);));
            finish.push(quote!(__ad::overwrite(&*#own, #dot, &#new);));
        }
    }
    let gone = vec![quote!(__ad::gone()); values.len()];
    let (along_seed, along_arguments) =
        (Pull { signature, by_seed: true }.code(), Pull { signature, by_seed: false }.code());
    let reverse = quote! {
        let (#(mut #slots,)*) = (#(#slots,)*);
        #back(#seed, (#(#gone,)*), #(#slots.again()),*);
        #along_arguments
    };
    let (pullback, loans) = (twins.pullback(&Default::default(), &reverse), signature.no_loans());
    let split = quote! {
        #(#before)*
        let (#value, #back, ..) = #split(#(#values,)* #(#usages),*);
        let (#outline, mut #tangent) = (__ad::shape(&#value), __ad::shadow_like(&#value));
        #(#after)*
        #along_seed
        #(#finish)*
        ((#value, __ad::Batch([#tangent]), __ad::Yes), #pullback, __ad::kind(), #loans)
    };
    Second { split, ..Second::default() }
}

/// Saves an argument for a pullback. A reference is copied unless `is_stable`.
pub fn keep(param: &Param, is_stable: &TokenStream) -> TokenStream {
    let (own, kept) = (&param.local, derived("kept", &param.local));
    if param.ty.is_ref() {
        quote!(let #kept = __ad::keep_argument(&*#own, #is_stable);)
    } else {
        quote!(let #kept = __ad::jacobian::Repeatable::ad_again(&#own);)
    }
}

/// The argument that [`keep`] saved.
pub fn kept(param: &Param, again: &TokenStream) -> TokenStream {
    let kept = derived("kept", &param.local);
    if param.ty.is_ref() { quote!(#kept.get(#again)) } else { quote!(__ad::jacobian::Repeatable::ad_again(&#kept)) }
}

/// The split variant of a function with this signature's generics and owner. `companion` is that of a free one.
fn variant_of(signature: &Signature, name: &Ident, arity: usize, companion: TokenStream) -> TokenStream {
    let (generics, blanks) = (Signature::names_of(&signature.generics), vec![quote!(_); arity]);
    let turbofish = quote!(::<#(#generics,)* #(#blanks),*>);
    if signature.owner.self_ty.is_some() {
        let method = Variant::Split.of_method(name, arity);
        return quote!(Self::#method #turbofish);
    }
    let function = Variant::Split.of_function(arity, Span::call_site());
    quote!(#companion.#function #turbofish)
}

/// A call of the gradient function, pulled back along the arguments' tangents.
struct Pull<'a> {
    signature: &'a Signature,
    /// Whether it is pulled back to the seeds, which gives the tangents, or else to the arguments.
    by_seed: bool,
}

impl Pull<'_> {
    /// Each argument of the gradient function, with its slot if it is live.
    fn arguments(&self) -> Vec<(TokenStream, Option<TokenStream>)> {
        // Any seed would do for the tangents, but a rule may treat zero as a special case.
        let seed = |shape: Ident, twin: Ident, tangent: Ident| match self.by_seed {
            true => (quote!(#shape.ones()), Some(quote!(__ad::lend(&mut #tangent)))),
            false => (quote!(#shape.drained(&mut #twin)), None),
        };
        let own = self.signature.params.iter().map(|param| {
            let slot = derived("d", &param.local);
            (
                kept(param, &quote!(__ad::None)),
                (!self.by_seed && param.activity != Activity::Const).then(|| quote!(#slot)),
            )
        });
        let shadows = references(self.signature).map(|param| {
            let [shape, twin, new] = ["ad_shape", "d_ad_twin", "ad_new"].map(|prefix| derived(prefix, &param.local));
            let kept = kept(param, &quote!(__ad::None));
            if param.ty.is_mut_ref() {
                seed(shape, twin, new)
            } else {
                (quote!(__ad::Differentiable::zero_tangent(#kept)), None)
            }
        });
        let result = seed(local("ad_outline"), crate::names::result_twin(), local("ad_tangent"));
        own.chain([result]).chain(shadows).collect()
    }

    fn code(&self) -> TokenStream {
        let (signature, [gradients, pull]) = (self.signature, ["ad_gradients", "ad_pull"].map(local));
        let (values, slots): (Vec<_>, Vec<_>) = self.arguments().into_iter().unzip();
        let usages =
            slots.iter().map(|slot| if slot.is_some() { quote!(&__ad::LIVE) } else { quote!(&__ad::CONSTANT) });
        let slots = slots.iter().map(|slot| slot.clone().unwrap_or(quote!(__ad::Slot::Absent)));
        let name = gradient_name(signature);
        let function = variant_of(signature, &name, values.len(), quote!((#name {})));
        let (gone, directions) = (
            vec![quote!(__ad::gone()); values.len()],
            actives(signature).map(|param| derived("ad_direction", &param.local)),
        );
        let call = quote! {
            let (#gradients, #pull, ..) = #function(#(#values,)* #(#usages),*);
            #pull((#(::core::clone::Clone::clone(&#directions),)*), (#(#gone,)*), #(#slots),*);
        };
        if self.by_seed {
            return call;
        }
        let twins: Vec<_> = actives(signature).map(|param| derived("d_ad_twin", &param.local)).collect();
        let (positions, result) = ((0..twins.len()).map(syn::Index::from), crate::names::result_twin());
        quote! {
            let (mut #result, #(mut #twins,)*) = (#result, #(#twins,)*);
            #call
            #(__ad::add_to(#twins, #gradients.#positions);)*
        }
    }
}
