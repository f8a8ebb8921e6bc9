//! `partials(x = expr, ..)`: both modes of a scalar function from its partial derivatives.

use crate::companion::label;
use crate::names::{self, local};
use crate::signature::rewrite::{RenameSelf, ReplaceSelf};
use crate::signature::{Options, Signature};
use crate::syntax::is_float;
use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Block, Error, Expr, Result, Token, Type, parse_quote};

/// The partial by each argument that is not Const, with that argument's position.
pub struct Partials(Vec<(usize, Expr)>);

impl Partials {
    pub fn parse(signature: &Signature, list: &Group, owner: Option<&Type>) -> Result<Partials> {
        let entry = |input: ParseStream| -> Result<_> {
            let name = <Ident as syn::ext::IdentExt>::parse_any(input)?;
            input.parse::<Token![=]>()?;
            Ok((name, input.parse::<Expr>()?))
        };
        let all = |input: ParseStream| {
            let mut entries = Punctuated::<_, Token![,]>::new();
            while !input.is_empty() {
                entries.push(entry(input)?);
                input.parse::<Option<Token![,]>>()?;
            }
            Ok(entries)
        };
        let (refuse, mut partials) = (|message: String| Err(Error::new_spanned(list, message)), Vec::new());
        if !is_float(&signature.output, &signature.floats) {
            return refuse(
                "`partials` needs a function that returns a float; write `opaque`, and give it rules".into(),
            );
        }
        for (name, mut expr) in all.parse2(list.stream())? {
            let message = match signature.parameters.iter().position(|it| it.name.as_ref() == Some(&name)) {
                None => format!("there is no argument `{name}`; remove its partial"),
                Some(position) if signature.parameters[position].is_const() => {
                    format!("`{name}` is Const; remove its partial")
                }
                Some(position) if partials.iter().any(|(other, _)| *other == position) => {
                    format!("`{name}` has two partials; remove one")
                }
                Some(position) => {
                    owner
                        .into_iter()
                        .for_each(|ty| ReplaceSelf { ty, types: &[], of_trait: None }.visit_expr_mut(&mut expr));
                    partials.push((position, expr));
                    continue;
                }
            };
            return Err(Error::new_spanned(name, message));
        }
        for (position, parameter) in signature.parameters.iter().enumerate().filter(|(_, it)| !it.is_const()) {
            let name = label(parameter);
            if parameter.ty.to_token_stream().to_string() != signature.output.to_token_stream().to_string() {
                let fix = format!("write `{name} = Const`, or write `opaque` and give the function rules");
                return refuse(format!("`partials` needs `{name}` to be a float of the result's type; {fix}"));
            }
            if partials.iter().all(|(known, _)| *known != position) {
                return refuse(format!("`{name}` has no partial; add `{name} = ..` here, or declare `{name} = Const`"));
            }
        }
        Ok(Partials(partials))
    }

    /// The type that [`Self::block`] gives: the value, and the partials.
    pub fn output(&self, signature: &Signature) -> Type {
        let (float, count) = (&signature.output, self.0.len());
        parse_quote!((#float, [#float; #count]))
    }

    /// Computes the partials, and then calls the plain `function`. A parameter with no name is called by its position.
    pub fn block(&self, signature: &Signature, options: &Options, function: &TokenStream) -> Block {
        let (krate, slopes, float, count) = (&options.krate, local("slopes"), &signature.output, self.0.len());
        let (exprs, names) = (self.0.iter().map(|(_, expr)| expr), names(signature));
        parse_quote!({
            let #slopes: [#float; #count] = [#(#exprs),*];
            (#krate::constant(#function(#(#names),*)), #slopes)
        })
    }

    /// The body of `run`. `differentiated` runs the block with its tangents, if the function has second order.
    pub fn body(
        &self,
        signature: &Signature,
        options: &Options,
        mut block: Block,
        differentiated: Option<TokenStream>,
    ) -> TokenStream {
        let (krate, name, float, count) = (&options.krate, signature.name(), &signature.output, self.0.len());
        let [tape, arguments, shadows, value, slopes, jets, result, back, seed] =
            ["tape", "arguments", "shadows", "value", "slopes", "jets", "result", "back", "seed"].map(local);
        let (names, positions) = (names(signature), self.0.iter().map(|(position, _)| syn::Index::from(*position)));
        RenameSelf.visit_block_mut(&mut block);
        let message =
            format!("`{name}` has `partials`, and no second derivative; add `order = 2` to have them differentiated");
        let second = differentiated.unwrap_or_else(|| {
            quote!({
                const { ::core::assert!(!__M::REVERSE || <__M::Jet as __ad::Jet>::ORDER == 0, #message) };
                ::core::unreachable!()
            })
        });
        let gradients =
            (0..signature.parameters.len()).map(|position| match self.0.iter().position(|(own, _)| *own == position) {
                Some(index) => quote!(#result[#index]),
                None => quote!(__ad::Inert),
            });
        quote! {
            use #krate::__private as __ad;
            let ((#value, #slopes), (_, #jets)): ((#float, [#float; #count]), (__ad::Real<__M>, [__ad::Real<__M>; #count])) =
                if const { __M::REVERSE && <__M::Jet as __ad::Jet>::ORDER > 0 } { #second } else {
                    let (#(#names,)*) = #arguments;
                    (#block, __ad::Shadow::ZERO)
                };
            let #slopes = ::core::array::from_fn(|index| __ad::rules::slope(#slopes[index], #jets[index]));
            let (#result, #back) = __ad::rules::apply_partials(#tape, #slopes, [#(#shadows.#positions),*]);
            (#value, #result, move |#tape: &mut __ad::Tape<__M>, #seed| {
                let #result = #back(#tape, #seed);
                (#(#gradients,)*)
            })
        }
    }
}

/// What each parameter is called in the block.
pub fn names(signature: &Signature) -> Vec<Ident> {
    let name = |(position, parameter): (usize, &crate::signature::Parameter)| match &parameter.name {
        Some(name) if name == "self" => Ident::new(names::SELF, name.span()),
        Some(name) => name.clone(),
        None => local(&format!("unnamed{position}")),
    };
    signature.parameters.iter().enumerate().map(name).collect()
}
