//! Traits that are used as `dyn`. `runtime::call::object` says how a call finds the object's sweeps.

use super::slices;
use super::traits::sweep_name;
use super::variant::Variant;
use crate::errors::Errors;
use crate::names::{self, mentions, quiet};
use crate::signature::{Options, Signature};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ImplItem, ImplItemFn, ItemImpl, ItemTrait, TraitItem, TraitItemFn, Type, parse_quote};

/// The type of the trait's objects, if it is sure to have any.
fn object(declaration: &ItemTrait, options: &Options) -> Option<Type> {
    let is_allowed = |item: &TraitItem| match item {
        TraitItem::Fn(it) => slices::is_dispatchable(&it.sig) || mentions(&it.sig.generics.where_clause, "Sized"),
        _ => false,
    };
    let is_simple = declaration.generics.params.is_empty() && declaration.generics.where_clause.is_none();
    let name = &declaration.ident;
    (is_simple
        && !options.slices
        && slices::has_harmless_supertraits(declaration)
        && declaration.items.iter().all(is_allowed))
    .then(|| parse_quote!((dyn #name + '__object)))
}

/// Gives pointers to the trait's objects their shadows.
pub fn shadows(declaration: &ItemTrait, options: &Options) -> TokenStream {
    let (krate, name, quiet) = (&options.krate, &declaration.ident, quiet());
    let (shadow, mode) = (quote!(#krate::runtime::shadow), quote!(#krate::runtime::mode::Mode));
    let call = quote!(#krate::runtime::call);
    let markers = [quote!(), quote!(+ ::core::marker::Send), quote!(+ ::core::marker::Send + ::core::marker::Sync)];
    let markers = markers.iter().filter(|_| object(declaration, options).is_some());
    quote!(#(
        #quiet
        impl #shadow::Pointee for dyn #name #markers + '_ {
            type Borrowed<__M: #mode> = #krate::runtime::memory::Ptr<#shadow::Object>;
            type Boxed<__M: #mode> = #shadow::Boxed<#shadow::Object>;

            #[inline]
            fn if_pointed<__M: #mode, __C: #shadow::IfPointed<Self, __M>>(continuation: __C) -> __C::Output {
                continuation.then()
            }
        }

        impl #call::IsObject for dyn #name #markers + '_ {}

        impl #call::ToObject for dyn #name #markers + '_ {
            type Object = Self;

            #[inline]
            fn object(&self) -> &Self {
                self
            }
        }

        impl #call::ToObjectMut for dyn #name #markers + '_ {
            #[inline]
            fn object_mut(&mut self) -> &mut Self {
                self
            }
        }
    )*)
}

/// The variant of a method whose `self` is Const, for the trait's objects. It is on the type that `marker` names.
pub fn with_constant_self(
    (declaration, method): (&ItemTrait, &TraitItemFn),
    marker: &syn::Ident,
    options: &Options,
) -> Option<TokenStream> {
    let is_const = slices::is_dispatchable(&method.sig) && !slices::is_listed(&method.sig, options);
    let (object, errors) = (object(declaration, options).filter(|_| is_const)?, &mut Errors::default());
    let outer = parse_quote!(<'__object>);
    let signature = Signature::new(&method.sig, &declaration.vis, (&outer, Some(&object)), options, errors);
    let variant = Variant { signature: &signature, options, outer: &outer, own: &signature.generics };
    let (holder, krate, quiet) = (quote!(#marker<#object>), &options.krate, quiet());
    let [by_default, routed] = ["by_default", "routed"].map(|name| format_ident!("{name}"));
    let default = method.default.as_ref().filter(|block| !mentions(block, "Self")).map(|block| {
        let (head, body) = (variant.sweep_head(&by_default, quote!()), variant.sweep_body(block, errors));
        quote!(#[inline] #head #body)
    });
    let ([tape, input, seed], name) = (["tape", "input", "seed"].map(names::local), &declaration.ident);
    let route = slices::listed(
        &variant,
        (&object, &parse_quote!(#name)),
        quote!((#tape, #input, #seed)),
        default.as_ref().map(|_| quote!(Self::#by_default)),
    );
    let (head, run) = (variant.sweep_head(&routed, quote!()), variant.run(&quote!(Self::#routed), false));
    let callee = variant.callee(&holder, Some(&object));
    Some(quote! {
        #quiet
        impl<'__object> #holder { #default #[inline] #head { #route } #run }

        #quiet
        impl<'__object> #krate::runtime::call::Implemented<#object> for #marker<()> { type Callee = #callee; }
    })
}

/// The members by which an `impl` lists its sweeps for the trait's objects. They are compiled only for a vtable.
pub fn lists(block: &ItemImpl, methods: &[ImplItemFn], options: &Options) -> Option<TokenStream> {
    // The trait's sweeps have bounds on its parameters and on its associated types, which these might not meet.
    let (Type::Path(owner), (_, path, _)) = (&*block.self_ty, block.trait_.as_ref()?) else { return None };
    let owner = &owner.path.segments.last()?.ident;
    let is_simple = block.generics.type_params().next().is_none()
        && path.segments.iter().all(|segment| segment.arguments.is_none())
        && block.items.iter().all(|item| matches!(item, ImplItem::Fn(_)))
        && names::is_capitalised(owner)
        && !crate::intrinsics::is_std_type(&owner.to_string());
    let is_listed = |method: &&ImplItemFn| slices::is_dispatchable(&method.sig) && !mentions(&method.sig, "Self");
    let methods: Vec<&ImplItemFn> = methods.iter().filter(is_listed).collect();
    let (krate, [name, width]) = (&options.krate, ["method", "width"].map(names::local));
    let arms = |mode: &TokenStream| {
        let arm = |method: &&ImplItemFn| {
            let (text, sweep) = (method.sig.ident.to_string(), sweep_name(&method.sig.ident));
            let (sweeps, cfgs) = (slices::instances(&quote!(<Self as #path>::#sweep), mode, krate), &method.attrs);
            let cfgs = cfgs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            quote!(#(#cfgs)* #text => #sweeps.for_object(),)
        };
        let arms = methods.iter().map(arm);
        quote!(match #name { #(#arms)* _ => #krate::runtime::call::Listing::Inherited })
    };
    // A vtable has every method compiled, and a rule may lack a second derivative that nobody asks for.
    let list = |modes: &[TokenStream]| match modes {
        [one, wide] => {
            let (one, wide) = (arms(one), arms(wide));
            quote!(if #width == 1 { #one } else { #wide })
        }
        [second] if mentions(second, "Second") => quote!(#krate::runtime::call::Listing::OfFirstOrder),
        modes => modes.iter().map(arms).collect(),
    };
    (is_simple && !options.slices && options.only.is_none()).then(|| slices::lists(krate, list))
}
