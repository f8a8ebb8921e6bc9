//! The options of `#[autodiff(..)]`.

use super::Activity;
use crate::names::Variant;
use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::Flag;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Meta, Path, Result, Token};

#[derive(Clone, Default, FromMeta)]
#[darling(default)]
pub struct Settings {
    pub forward: Flag,
    pub reverse: Flag,
    pub recursive: Flag,
    pub explain: Flag,
    pub opaque: Flag,
    pub order: Option<darling::util::SpannedValue<u8>>,
    pub slices: Flag,
    pub name: Option<Path>,
    #[darling(rename = "crate")]
    pub runtime: Option<Path>,
    /// Used by the runtime alone: puts the variants of std's methods in a trait of this name.
    #[darling(rename = "__extension")]
    pub extension: Option<Path>,
}

impl Settings {
    fn knows(name: &Ident) -> bool {
        let alone = NestedMeta::Meta(Meta::Path(name.clone().into()));
        !Settings::from_list(&[alone]).is_err_and(|error| error.to_string().starts_with("Unknown field"))
    }
}

fn unknown_option(name: &Ident, meta: &Meta) -> Error {
    let fix = match meta {
        Meta::NameValue(_) => format!("for an argument, write `{name} = Const`, `Active` or `Duplicated`"),
        _ => {
            "write `forward`, `reverse`, `opaque`, `partials(..)`, `order = 2`, `recursive`, `slices`, `explain`, `name = ..` or `crate = ..`"
                .into()
        }
    };
    Error::new_spanned(name, format!("#[autodiff] has no option `{name}`; {fix}"))
}

#[derive(Clone, Default)]
pub struct Options {
    pub activities: Vec<(Ident, Activity)>,
    /// How many of the activities come from an enclosing item, and so may name no argument.
    pub inherited: usize,
    pub settings: Settings,
    pub partials: Option<Partials>,
}

/// `partials(x = expr, ..)`.
#[derive(Clone)]
pub struct Partials {
    pub span: proc_macro2::Span,
    pub list: Vec<(Ident, Expr)>,
}

impl Partials {
    fn parse(list: &syn::MetaList) -> Result<Partials> {
        let pairs = list.parse_args_with(Punctuated::<syn::MetaNameValue, Token![,]>::parse_terminated)?;
        let pairs = pairs.into_iter().map(|pair| Ok((pair.path.require_ident()?.clone(), pair.value)));
        Ok(Partials { span: list.path.require_ident()?.span(), list: pairs.collect::<Result<_>>()? })
    }
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Options> {
        let mut options = Options::default();
        let mut settings = Vec::new();
        for meta in Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens)? {
            if let Meta::List(list) = &meta
                && list.path.is_ident("partials")
            {
                options.partials = Some(Partials::parse(list)?);
                continue;
            }
            let activity = match &meta {
                Meta::NameValue(syn::MetaNameValue { value: Expr::Path(value), .. }) => {
                    value.path.get_ident().and_then(Activity::named)
                }
                _ => None,
            };
            match (meta.path().get_ident(), activity) {
                (Some(name), Some(_)) if options.activities.iter().any(|(known, _)| known == name) => {
                    return Err(Error::new_spanned(name, format!("`{name}` is given two activities; remove one")));
                }
                (Some(name), Some(activity)) => options.activities.push((name.clone(), activity)),
                (Some(name), None) if !Settings::knows(name) => return Err(unknown_option(name, &meta)),
                _ => settings.push(NestedMeta::Meta(meta)),
            }
        }
        options.settings = Settings::from_list(&settings)?;
        if let Some(order) = options.settings.order.filter(|order| !matches!(**order, 1 | 2)) {
            return Err(Error::new(order.span(), "derivatives go up to the second order; write `order = 2`"));
        }
        Ok(options)
    }

    /// These options, refined by an inner item's own `#[autodiff]`, which is removed.
    pub fn refined(&self, attributes: &mut Vec<Attribute>) -> Result<Options> {
        let is_ours =
            |attribute: &Attribute| attribute.path().segments.last().is_some_and(|last| last.ident == "autodiff");
        let own = attributes.iter().find(|attribute| is_ours(attribute)).map(|attribute| attribute.meta.clone());
        attributes.retain(|attribute| !is_ours(attribute));
        let mut options = match own {
            Some(Meta::List(list)) => Options::parse(list.tokens)?,
            _ => Options::default(),
        };
        options.activities.splice(0..0, self.activities.iter().cloned());
        options.inherited = self.activities.len();
        let (own, outer) = (&mut options.settings, &self.settings);
        if !own.forward.is_present() && !own.reverse.is_present() {
            (own.forward, own.reverse) = (outer.forward, outer.reverse);
        }
        own.recursive = if own.recursive.is_present() { own.recursive } else { outer.recursive };
        own.opaque = if own.opaque.is_present() { own.opaque } else { outer.opaque };
        own.order = own.order.or(outer.order);
        own.runtime = own.runtime.take().or_else(|| outer.runtime.clone());
        Ok(options)
    }

    /// Refuses the options that need a companion, for an item that gets none.
    pub fn without_companion(self) -> Result<Options> {
        if self.settings.explain.is_present() {
            let message = "`explain` reports on one free function; move the code in question to one, and explain that";
            return Err(Error::new(self.settings.explain.span(), message));
        }
        match &self.settings.name {
            Some(name) => Err(Error::new_spanned(name, "only a free function has a companion to name; remove this")),
            None => Ok(self),
        }
    }

    /// The path of the runtime's hidden module.
    pub fn private(&self) -> TokenStream {
        self.settings.runtime.as_ref().map_or(quote!(::cotangent::__private), |path| quote!(#path::__private))
    }

    /// The names that are declared Const. On an `impl` block or a trait, one may be a type parameter's.
    pub fn constants(&self) -> Vec<Ident> {
        let constants = self.activities.iter().filter(|(_, activity)| *activity == Activity::Const);
        constants.map(|(name, _)| name.clone()).collect()
    }

    pub fn wants(&self, variant: Variant) -> bool {
        let (forward, reverse) = (self.settings.forward.is_present(), self.settings.reverse.is_present());
        if variant == Variant::Forward { forward || !reverse } else { reverse || !forward }
    }
}
