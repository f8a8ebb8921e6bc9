//! The derives that `#[cotangent(derive(..))]` adds to a tangent.

use super::model::{Field, Item};
use super::types::Content;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Path, Type};

fn is_named(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

fn find<'a>(item: &'a Item, name: &str) -> Option<&'a Path> {
    item.derives.iter().find(|path| is_named(path, name))
}

fn has_serde(item: &Item) -> bool {
    find(item, "Serialize").or(find(item, "Deserialize")).is_some()
}

/// The attributes of the tangent type.
pub fn of_type(item: &Item) -> TokenStream {
    let is_missing = |path: &&Path| !["Clone", "Debug", "PartialEq"].iter().any(|name| is_named(path, name));
    let derives: Vec<_> = item.derives.iter().filter(is_missing).collect();
    let derives = (!derives.is_empty()).then(|| quote!(#[derive(#(#derives),*)]));
    // Left alone, serde would bound the parameters rather than their tangents.
    let (krate, parameters) = (&item.krate, &item.parameters.differentiated);
    let bounds = |name, lifetime: TokenStream| {
        let bound = find(item, name).map(|path| quote!(#(#krate::Tangent<#parameters>: #path #lifetime),*));
        bound.to_token_stream().to_string()
    };
    let (written, read) = (bounds("Serialize", quote!()), bounds("Deserialize", quote!(<'de>)));
    let bounds = has_serde(item).then(|| quote!(#[serde(bound(serialize = #written, deserialize = #read))]));
    quote!(#derives #bounds)
}

/// The attribute that hides a field from serde, if its tangent is plainly `NoTangent`.
pub fn of_field(item: &Item, field: &Field) -> Option<TokenStream> {
    let is_scalar = |ty: &Type| match ty {
        Type::Path(ty) => ty.path.segments.iter().all(|it| it.arguments.is_none() || it.ident == "PhantomData"),
        _ => false,
    };
    let is_empty = field.derivative.as_ref().is_none_or(|it| it.content == Content::NoFloat && is_scalar(&it.ty));
    (is_empty && has_serde(item)).then(|| quote!(#[serde(skip)]))
}
