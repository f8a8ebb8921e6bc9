//! Impls of std's traits, which cannot hold variants. Some are mirrored by an impl of a trait of the runtime's.

use crate::ir::type_arguments;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{FnArg, ImplItem, ImplItemFn, ItemImpl, Type, parse_quote};

/// Those whose methods carry no derivative, or whose effect on shadows is built in.
pub const UNDIFFERENTIATED: [&str; 32] = [
    "BitAnd",
    "BitAndAssign",
    "BitOr",
    "BitOrAssign",
    "BitXor",
    "BitXorAssign",
    "Borrow",
    "BorrowMut",
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Deref",
    "DerefMut",
    "Display",
    "Drop",
    "Eq",
    "Error",
    "ExactSizeIterator",
    "Extend",
    "FromIterator",
    "FromStr",
    "FusedIterator",
    "Hash",
    "LowerExp",
    "Not",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Send",
    "Sync",
    "UpperExp",
];

/// Those whose variants are inherent methods of the implementing type.
pub const INHERENT: [&str; 7] = ["AsMut", "AsRef", "DoubleEndedIterator", "Iterator", "One", "TryFrom", "Zero"];

/// Those that have no variants but their mirror's.
pub const MIRRORED: [&str; 3] = ["IntoIterator", "Product", "Sum"];

fn function<'a>(block: &'a ItemImpl, name: &str) -> Option<&'a ImplItemFn> {
    block.items.iter().find_map(|item| match item {
        ImplItem::Fn(function) if function.sig.ident == name => Some(function),
        _ => None,
    })
}

fn item_type(block: &ItemImpl) -> Option<&Type> {
    block.items.iter().find_map(|item| match item {
        ImplItem::Type(item) if item.ident == "Item" => Some(&item.ty),
        _ => None,
    })
}

/// The impls, yet to be annotated, through which generic code and loops reach the derivatives of `block`.
pub fn mirrors(block: &ItemImpl, private: &TokenStream) -> Option<Vec<ItemImpl>> {
    let (generics, _, clause) = block.generics.split_for_impl();
    let (own, interface) = (&block.self_ty, block.trait_.as_ref()?.1.segments.last()?);
    Some(match interface.ident.to_string().as_str() {
        "Iterator" => {
            let item = item_type(block)?;
            vec![
                parse_quote!(impl #generics #private::IntoItems for #own #clause {
                    type Element = #item;
                    type Items = Self;
                    fn ad_items(self) -> Self { self }
                }),
                parse_quote!(impl #generics #private::NextItem for #own #clause {
                    type Element = #item;
                    fn ad_next(&mut self) -> #private::Option<#item> { self.next() }
                }),
            ]
        }
        "IntoIterator" => {
            let (item, function) = (item_type(block)?, function(block, "into_iter")?);
            let (receiver, body) = (function.sig.receiver()?, &function.block);
            vec![parse_quote!(impl #generics #private::IntoItems for #own #clause {
                type Element = #item;
                type Items = #private::Vec<#item>;
                fn ad_items(#receiver) -> #private::Vec<#item> {
                    let mut items: #private::Vec<#item> = (#body).collect();
                    items.reverse();
                    items
                }
            })]
        }
        name @ ("Sum" | "Product") => {
            let function = function(block, &name.to_lowercase())?;
            let FnArg::Typed(input) = function.sig.inputs.first()? else { return None };
            let term = type_arguments(&interface.arguments).next().unwrap_or(own).to_token_stream();
            let (pattern, body, is_product) = (&input.pat, &function.block, name == "Product");
            vec![parse_quote!(impl #generics #private::Total<#term, #is_product> for #own #clause {
                fn ad_total(#pattern: #private::IntoIter<#term>) -> Self #body
            })]
        }
        _ => return None,
    })
}
