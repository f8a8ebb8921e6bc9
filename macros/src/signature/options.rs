//! The arguments of `#[autodiff(..)]`.

use crate::errors::Errors;
use crate::syntax::Definition;
use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Token};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Const,
    Active,
    Duplicated,
}

impl Activity {
    pub fn named(name: &Ident) -> Option<Activity> {
        [("Const", Activity::Const), ("Active", Activity::Active), ("Duplicated", Activity::Duplicated)]
            .into_iter()
            .find_map(|(text, activity)| (name == text).then_some(activity))
    }
}

#[derive(Clone)]
pub struct Options {
    /// The names, of arguments and of type parameters, that this attribute gives an activity.
    pub activities: Vec<(Ident, Activity)>,
    /// Those of the attributes around it, which apply where they fit.
    pub inherited: Vec<(Ident, Activity)>,
    pub krate: syn::Path,
    pub opaque: bool,
    /// Whether a mode without a rule of its own differentiates the body.
    pub fallback: bool,
    /// `forward` or `reverse`, if only that mode may be used.
    pub only: Option<Ident>,
    pub partials: Option<proc_macro2::Group>,
    /// The function of another crate that this one stands in for.
    pub foreign: Option<syn::ExprPath>,
    /// Its name, if that function is declared in an `extern` block.
    pub declared: Option<Ident>,
    pub name: Option<Ident>,
    pub explain: Option<Ident>,
    /// Whether a trait may be implemented for slices, at the price of `dyn`.
    pub slices: bool,
    /// Whether a trait dictates the function's signature.
    pub is_in_trait: bool,
    /// Up to this order, rules are differentiated and `check!` compares.
    pub order: u32,
    /// The definitions that are known of the macros in scope.
    pub macros: Vec<Definition>,
}

impl Default for Options {
    fn default() -> Self {
        let (activities, inherited, krate) = (Vec::new(), Vec::new(), syn::parse_quote!(::cotangent));
        Options {
            activities,
            inherited,
            krate,
            opaque: false,
            fallback: false,
            only: None,
            partials: None,
            foreign: None,
            declared: None,
            name: None,
            explain: None,
            slices: false,
            is_in_trait: false,
            order: 1,
            macros: Vec::new(),
        }
    }
}

const OPTIONS: &[&str] = &[
    "forward",
    "reverse",
    "order",
    "opaque",
    "fallback",
    "partials",
    "foreign",
    "recursive",
    "slices",
    "name",
    "explain",
    "crate",
];

/// "unknown `what` `name`", with the nearest of the `known` names if one is near.
pub fn unknown(what: &str, name: &Ident, known: &[String]) -> String {
    let suggestion = darling::Error::unknown_field_with_alts(&name.to_string(), known).to_string();
    let nearest = suggestion.split_once("Did you mean").map(|(_, nearest)| format!("did you mean{nearest}"));
    format!(
        "there is no {what} `{name}`; {}",
        nearest.unwrap_or_else(|| format!("write one of `{}`", known.join("`, `")))
    )
}

impl Options {
    /// The options of an item inside this one's, whose own attribute has these arguments.
    pub fn refined(&self, arguments: TokenStream, errors: &mut Errors) -> Options {
        let inherited = self.activities.iter().chain(&self.inherited).cloned().collect();
        let mut options = Options {
            inherited,
            krate: self.krate.clone(),
            opaque: self.opaque,
            fallback: self.fallback,
            order: self.order,
            slices: self.slices,
            is_in_trait: self.is_in_trait,
            only: self.only.clone(),
            macros: self.macros.clone(),
            ..Options::default()
        };
        let parse = |input: ParseStream| {
            while !input.is_empty() {
                options.option(input, errors)?;
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        if let Err(error) = parse.parse2(arguments) {
            errors.push(error);
        }
        options
    }

    /// Takes the `#[autodiff]` attribute off an inner item, and refines these options by it.
    pub fn for_inner(&self, attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Options {
        let is_ours =
            |attribute: &Attribute| attribute.path().segments.last().is_some_and(|last| last.ident == "autodiff");
        let list = attributes.iter().find(|attribute| is_ours(attribute)).and_then(|own| own.meta.require_list().ok());
        let options = self.refined(list.map(|list| list.tokens.clone()).unwrap_or_default(), errors);
        attributes.retain(|attribute| !is_ours(attribute));
        options
    }

    /// Only a free function has a companion.
    pub fn refuse_those_of_a_companion(&self, errors: &mut Errors) {
        if let Some(key) = &self.explain {
            errors
                .at(key, "`explain` reports on one free function; move the code in question to one, and explain that");
        }
        if let Some(path) = &self.foreign {
            errors.at(path, crate::rule::foreign::MISPLACED);
        }
        if let Some(name) = &self.name {
            errors.at(name, "only a free function has a companion to name; remove this");
        }
    }

    pub fn activity(&self, name: &Ident) -> Option<Activity> {
        self.activities.iter().chain(&self.inherited).find(|(named, _)| named == name).map(|(_, activity)| *activity)
    }

    fn option(&mut self, input: ParseStream, errors: &mut Errors) -> syn::Result<()> {
        let key = Ident::parse_any(input)?;
        let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?;
        let path = if let Some(syn::Expr::Path(value)) = &value { Some(&value.path) } else { None };
        let word = path.and_then(syn::Path::get_ident);
        if let Some(activity) = word.and_then(Activity::named) {
            if self.activities.iter().any(|(named, _)| *named == key) {
                errors.at(&key, format!("`{key}` is given an activity twice; keep one"));
            }
            self.activities.push((key, activity));
            return Ok(());
        }
        match (key.to_string().as_str(), &value) {
            ("forward" | "reverse", None) => self.only = self.only.take().filter(|other| *other != key).xor(Some(key)),
            ("opaque", None) => self.opaque = true,
            ("fallback", None) => self.fallback = true,
            ("explain", None) => self.explain = Some(key),
            ("partials", None) => self.partials = Some(input.parse()?),
            ("__macro", None) => self.macros.push(definition(input)?),
            ("slices", None) => self.slices = true,
            // Every function may recurse.
            ("recursive", None) => {}
            ("order", Some(syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(order), .. }))) => {
                self.order = order.base10_parse()?
            }
            ("foreign", Some(syn::Expr::Path(function))) => self.foreign = Some(function.clone()),
            ("name", Some(_)) if word.is_some() => self.name = word.cloned(),
            ("crate", Some(_)) if path.is_some() => self.krate = path.cloned().expect("it is a path"),
            (name, Some(value)) if !OPTIONS.contains(&name) => {
                let message =
                    format!("`{}` is no activity; write `Const`, `Active` or `Duplicated`", value.to_token_stream());
                errors.at(value, message);
            }
            (name, _) if OPTIONS.contains(&name) => {
                errors.at(&key, format!("the option `{name}` is not written this way; see the book's list of options"))
            }
            _ => errors.at(&key, unknown("option", &key, &OPTIONS.iter().map(ToString::to_string).collect::<Vec<_>>())),
        }
        Ok(())
    }
}

/// What an annotated macro says of itself: the name that it was called by, its `$crate`, and the text of its rules.
fn definition(input: ParseStream) -> syn::Result<Definition> {
    let inner;
    syn::parenthesized!(inner in input);
    let (name, krate, text) = (inner.parse::<Ident>()?, inner.call(Ident::parse_any)?, inner.parse::<syn::LitStr>()?);
    let rules = crate::names::moved_to(name.span(), text.value().parse::<TokenStream>()?);
    Ok(Definition { name, rules, krate: Some(krate) })
}
