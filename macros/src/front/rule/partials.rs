//! `partials(x = expr, ..)`: both modes of a scalar function from its partial derivatives.

use super::second;
use crate::front::variants::Compiled;
use crate::ir::Ty;
use crate::names::{Variant, derived, local};
use crate::signature::options::{Options, Partials};
use crate::signature::{Activity, Order, Signature, seed};
use quote::quote;
use syn::{Error, Result};

pub fn compile(signature: &Signature, options: &Options, partials: &Partials) -> Result<Compiled> {
    check(signature, partials)?;
    let [function, value, tangent] = ["ad_function", "ad_value", "ad_tangent"].map(local);
    let (name, result, seed, loans) = (&signature.name, &signature.result, seed(), signature.no_loans());
    let owner = (signature.owner.self_ty.is_some() || signature.owner.is_trait).then(|| quote!(Self::));
    // The expressions know the arguments by the user's names, and `self` is still in scope.
    let named = signature.params.iter().filter(|param| param.receiver.is_none());
    let (names, locals): (Vec<_>, Vec<_>) = named.map(|param| (&param.name, &param.local)).unzip();
    let arguments =
        signature.params.iter().map(|param| if param.receiver.is_some() { &param.local } else { &param.name });
    let (mut slopes, mut slots, mut lets) = (Vec::new(), Vec::new(), Vec::new());
    for param in &signature.params {
        let Some((_, expr)) = partials.list.iter().find(|(name, _)| *name == param.name) else { continue };
        let (slope, usage) = (derived("ad_slope", &param.local), derived("use", &param.local));
        lets.push(
            quote!(let #slope: #result = if __ad::on(__ad::live(#usage)) { #expr } else { __ad::Space::ad_zero() };),
        );
        slopes.push(slope);
        slots.push(derived("d", &param.local));
    }
    let primal = quote! {
        let #function = #owner #name;
        let (#(#names,)*) = (#(#locals,)*);
        #(#lets)*
        let #value: #result = #function(#(#arguments),*);
    };
    let mut compiled = Compiled::default();
    if signature.order == Order::Second && second::obstacle(signature).is_none() {
        (compiled.second, compiled.gradient) =
            (Some(second::adaptor(signature)), Some(second::gradient_of_partials(signature, options)));
    }
    let reverse = quote!(#(__ad::add_gradient::<#result, #result>(#slots, __ad::along(#slopes, __ad::Some(&#seed)));)*);
    let pullback = signature.pullback(&compiled.reread, &reverse);
    for variant in Variant::ALL.into_iter().filter(|&variant| options.wants(variant)) {
        compiled.bodies[variant as usize] = Some(match variant {
            Variant::Forward => {
                let terms = quote!(#(#slots.map(|_, #slots| __ad::along(#slopes, #slots.read())))+*);
                quote!(#primal let #tangent = #terms; (#value, #tangent, #loans))
            }
            Variant::Split => quote!(#primal (#value, #pullback, __ad::kind(), #loans)),
            _ => quote!(#primal #reverse #value),
        });
    }
    Ok(compiled)
}

fn check(signature: &Signature, partials: &Partials) -> Result<()> {
    let refuse = |message: String| Err(Error::new(partials.span, message));
    if signature.in_operator || !matches!(signature.result_ty, Ty::Float(_)) {
        return refuse("`partials` needs a function that returns a float; write `opaque`, and give it rules".into());
    }
    for (position, (name, _)) in partials.list.iter().enumerate() {
        let message = match signature.params.iter().find(|param| param.name == *name) {
            None => format!("there is no argument `{name}`; remove its partial"),
            Some(param) if param.activity == Activity::Const => format!("`{name}` is Const; remove its partial"),
            _ if partials.list[..position].iter().any(|(other, _)| other == name) => {
                format!("`{name}` has two partials; remove one")
            }
            _ => continue,
        };
        return Err(Error::new_spanned(name, message));
    }
    for param in signature.params.iter().filter(|param| param.activity != Activity::Const) {
        let name = &param.name;
        if param.ty != signature.result_ty {
            let fix = format!("write `{name} = Const`, or write `opaque` and give the function rules");
            return refuse(format!("`partials` needs `{name}` to be a float of the result's type; {fix}"));
        }
        if partials.list.iter().all(|(known, _)| known != name) {
            return refuse(format!("`{name}` has no partial; add `{name} = ..` here, or declare `{name} = Const`"));
        }
    }
    Ok(())
}
