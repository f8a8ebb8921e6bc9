//! The methods of an inherent `impl`, and of an `impl` of one of std's traits. Each has a marker that holds its variant.

use super::ruled::{self, Plain};
use super::variant::{Variant, marker};
use crate::errors::Errors;
use crate::names::{self, joined, mentions, names_of, quiet};
use crate::rule::MethodRule;
use crate::signature::rewrite::ReplaceSelf;
use crate::signature::{Options, Receiver, Signature};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{ImplItem, ImplItemFn, ItemImpl, Type, Visibility};

/// The method of a trait of std that has a variant, and the runtime's trait for that variant.
pub fn std_method(path: &syn::Path) -> Option<(String, &'static str)> {
    let name = path.segments.last()?.ident.to_string();
    let (operator, snake) =
        (name.trim_end_matches("Assign"), name.replace("Assign", "_assign").replace("Mut", "_mut").to_lowercase());
    Some(match operator {
        "Add" | "Sub" | "Mul" | "Div" | "Rem" | "Neg" | "Index" | "IndexMut" | "Clone" => (snake, "Variant"),
        "Iterator" => ("next".to_owned(), "Variant"),
        "IntoIterator" => ("into_iter".to_owned(), "Variant"),
        "From" => (snake, "Construct"),
        "TryFrom" => ("try_from".to_owned(), "Construct"),
        "Sum" | "Product" => (snake, "Gather"),
        "FromIterator" => ("from_iter".to_owned(), "Gather"),
        _ => return None,
    })
}

/// Whether the methods of a trait of std are found as a type's own are. A type can have one such `impl` of each.
pub fn is_found_by_name(path: &syn::Path) -> bool {
    let is_it =
        |last: &syn::PathSegment| ["AsRef", "AsMut", "Borrow", "BorrowMut", "Extend"].iter().any(|it| last.ident == it);
    path.segments.last().is_some_and(|last| is_it(last) && !last.arguments.is_none())
}

/// The method and the generics of its `impl`, as they can be written outside it.
pub fn without_self(block: &ItemImpl, method: &ImplItemFn) -> (ImplItemFn, syn::Generics) {
    let (owner, of_trait) = (&*block.self_ty, block.trait_.as_ref().map(|(_, path, _)| path));
    let associated =
        |item: &ImplItem| if let ImplItem::Type(ty) = item { Some((ty.ident.clone(), ty.ty.clone())) } else { None };
    let types: Vec<(Ident, Type)> = block.items.iter().filter_map(associated).collect();
    let (mut method, mut outer) = (method.clone(), block.generics.clone());
    // `IndexMut` names the `Output` of `Index`.
    let index = of_trait.filter(|path| path.segments.last().is_some_and(|last| last.ident == "IndexMut")).map(|path| {
        let arguments = &path.segments.last().expect("it was just seen").arguments;
        syn::parse_quote!(::core::ops::Index #arguments)
    });
    let mut replace = ReplaceSelf { ty: owner, types: &types, of_trait: index.as_ref().or(of_trait) };
    replace.visit_generics_mut(&mut outer);
    replace.visit_block_mut(&mut method.block);
    replace.visit_generics_mut(&mut method.sig.generics);
    replace.visit_return_type_mut(&mut method.sig.output);
    method.sig.inputs.iter_mut().for_each(|input| replace.visit_fn_arg_mut(input));
    (method, outer)
}

pub fn emit(
    block: &ItemImpl,
    method: &ImplItemFn,
    (options, rules): (&Options, &[MethodRule]),
    errors: &mut Errors,
) -> TokenStream {
    let (owner, of_trait) = (&*block.self_ty, block.trait_.as_ref().map(|(_, path, _)| path));
    let (method, outer) = without_self(block, method);
    let mut signature = Signature::new(&method.sig, &method.vis, (&outer, Some(owner)), options, errors);
    let proof = signature.prove(&outer, &options.krate);
    let variant = Variant { signature: &signature, options, outer: &outer, own: &signature.generics };
    let (name, arguments) = (format_ident!("__Variant"), names_of(&outer, true));
    let (body, quiet) = (quote!(#name<#(#arguments),*>), quiet());
    let declaration = marker(&name, &Visibility::Public(Default::default()), &outer);
    let (own_name, own) = (signature.name(), names_of(&method.sig.generics, false));
    let rules = rules.iter().filter(|rule| rule.target() == own_name);
    let rules: TokenStream =
        rules.map(|rule| rule.attach(&body, (&outer, owner), (&signature, options), errors)).collect();
    let may_have_rules = of_trait.is_none() && (!rules.is_empty() || options.opaque || options.partials.is_some());
    let (path, key) = (quote!(<#owner>::#own_name::<#(#own),*>), may_have_rules.then(|| quote!(())));
    let plain = Plain { path, block: &method.block, owner: Some(owner), key };
    let (run, (generics, _, clause)) = (ruled::items(&variant, &plain, errors), outer.split_for_impl());
    let told = variant.told(&body).filter(|_| of_trait.is_none());
    let publication = match of_trait.filter(|path| !is_found_by_name(path)) {
        Some(path) => {
            let arguments = names_of(&outer, false);
            std_variant(&variant, &quote!(#name<#(#arguments),*>), owner, path)
        }
        None => {
            let (descriptor, callee) = (names::descriptor(signature.name()), variant.callee(&body, Some(owner)));
            let visibility =
                if of_trait.is_some() { Visibility::Public(Default::default()) } else { method.vis.clone() };
            let this = if signature.receiver == Some(Receiver::Value) { quote!(self) } else { quote!(&self) };
            quote! {
                #quiet
                impl #generics #owner #clause {
                    #[doc(hidden)]
                    #visibility fn #descriptor(#this) -> #callee {
                        ::core::default::Default::default()
                    }
                }
            }
        }
    };
    quote! {
        const _: () = {
            #declaration
            #proof

            #quiet
            impl #generics #body #clause {
                #run
            }

            #publication
            #told
            #rules
        };
    }
}

/// The impl by which operators and std's rules find the variant.
fn std_variant(variant: &Variant, body: &TokenStream, owner: &Type, path: &syn::Path) -> TokenStream {
    let (signature, krate, quiet) = (variant.signature, &variant.options.krate, quiet());
    let (rt, tag) = (quote!(#krate::runtime), &path.segments.last().expect("a path has a segment").ident);
    let kind = std_method(path).map_or("Variant", |(_, kind)| kind);
    let (output, shadow, parameters) = (&signature.output, &signature.output_shadow, &signature.parameters);
    let [tape, arguments, shadows, seed, result] = ["tape", "arguments", "shadows", "seed", "result"].map(names::local);
    let run = quote!(<#body as ::core::default::Default>::default().run);
    let (advice, tag) = (quote!(#rt::call::advice(())), quote!(#rt::call::tag::#tag));
    let Some(first) = parameters.first() else { return TokenStream::new() };
    let mut own = if kind == "Gather" { syn::Generics::default() } else { variant.own.clone() };
    own.params.push(syn::parse_quote!(__M: #rt::mode::Mode));
    let is_next = signature.name() == "next";
    if is_next {
        // The caller names the iterator's shadow, which has those of the iterators in its fields.
        own.params.push(syn::parse_quote!(__Own));
        for (index, argument) in crate::signature::type_arguments(owner).into_iter().enumerate() {
            let name = format!("__ShadowOf{}", quote!(#argument));
            for shadow in variant.own.type_params().map(|it| &it.ident).filter(|it| *it == &name) {
                own.make_where_clause()
                    .predicates
                    .push(syn::parse_quote!(__Own: #rt::call::open::ArgumentAt<#index, Shadow = #shadow>));
            }
        }
    }
    let mut generics = joined(variant.outer, &own);
    // A method names its own lifetimes for what its `impl` elides.
    let types = parameters.iter().map(|parameter| &parameter.ty);
    let items = (kind == "Gather").then_some(path);
    let header = quote!(#(#types)* #output #owner #items);
    let is_used = |parameter: &syn::GenericParam| !matches!(parameter, syn::GenericParam::Lifetime(own) if !mentions(&header, &own.lifetime.ident.to_string()));
    generics.params = generics.params.into_iter().filter(is_used).collect();
    let (predicates, captured) =
        (generics.where_clause.iter().flat_map(|clause| &clause.predicates), names_of(&generics, true));
    let bounds =
        signature.bounds.iter().filter(|bound| kind != "Gather" || !bound.to_string().starts_with("__ShadowOf"));
    let (first_type, first_shadow, clause) = (&first.ty, &first.shadow, quote!(where #(#predicates,)* #(#bounds,)*));
    let tape_parameter = quote!(#tape: &mut #rt::memory::Tape<__M>);
    let returned = |inputs: &TokenStream, more: TokenStream| quote!((#output, #shadow, impl #rt::shadow::Pullback<__M, #shadow, #inputs> + use<#(#captured,)* #more>));
    match kind {
        "Construct" => {
            let returned = returned(&quote!((#first_shadow,)), quote!());
            quote! {
                #quiet
                impl #generics #rt::call::Construct<#first_type, #tag, __M> for #owner #clause {
                    type Output = #output;
                    type Shadows = (#first_shadow,);
                    type Shadow = #shadow;

                    #[inline]
                    fn run(#tape_parameter, #arguments: (#first_type,), #shadows: (#first_shadow,)) -> #returned {
                        #run(#tape, #arguments, #shadows, #advice)
                    }
                }
            }
        }
        "Gather" => {
            let item =
                path.segments.last().and_then(|last| crate::syntax::first_argument(&last.arguments)).unwrap_or(owner);
            let inputs = quote!((#rt::call::Stream<#rt::shadow::ShadowOf<#item, __M>>,));
            let returned = returned(&inputs, quote!(__I));
            quote! {
                #quiet
                impl #generics #rt::call::Gather<#item, #tag, __M> for #owner #clause {
                    type Shadow = #shadow;

                    #[inline]
                    fn run<__I: ::core::iter::Iterator<Item = #item>>(#tape_parameter, #arguments: (__I,), #shadows: #inputs) -> #returned {
                        let #result = #run(#tape, #arguments, (#rt::shadow::AsIs(#shadows.0),), #advice);
                        (#result.0, #result.1, move |#tape_parameter, #seed| ((#result.2)(#tape, #seed).0.0,))
                    }
                }
            }
        }
        _ => {
            let second = parameters.get(1);
            let nothing = if is_next { quote!(#rt::witness::Witness<__Own>) } else { quote!(()) };
            let (second_type, second_shadow) = second.map_or((nothing, quote!(#rt::flag::Inert)), |second| {
                let (ty, shadow) = (&second.ty, &second.shadow);
                (quote!(#ty), quote!(#shadow))
            });
            let inputs = quote!((#first_shadow, #second_shadow));
            let call = match second {
                Some(_) => quote!(#run(#tape, #arguments, #shadows, #advice)),
                None => quote! {
                    let (#result, #shadows, #arguments) = #run(#tape, (#arguments.0,), (#shadows.0,), #advice);
                    (#result, #shadows, move |#tape_parameter, #seed| (#arguments(#tape, #seed).0, #rt::flag::Inert))
                },
            };
            // The others read no operand.
            let run_with = ["mul", "div", "mul_assign", "div_assign"].iter().any(|it| signature.name() == it).then(|| {
                let (returned, idle) = (returned(&inputs, quote!(__Idle)), quote!(#rt::flag::WithIdle((), __Idle::default())));
                quote! {
                    #[inline]
                    fn run_with<__Idle: #rt::flag::Flags>(#tape_parameter, #arguments: (#first_type, #second_type), #shadows: #inputs) -> #returned {
                        #run(#tape, #arguments, #shadows, #rt::call::advice(#idle))
                    }
                }
            });
            let returned = returned(&inputs, quote!());
            quote! {
                #quiet
                impl #generics #rt::call::Variant<#second_type, #tag, __M> for #first_type #clause {
                    type Output = #output;
                    type Shadows = #inputs;
                    type Shadow = #shadow;

                    #[inline]
                    fn run(#tape_parameter, #arguments: (#first_type, #second_type), #shadows: #inputs) -> #returned {
                        #call
                    }

                    #run_with
                }
            }
        }
    }
}
