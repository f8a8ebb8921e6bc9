//! The item being derived for: parsed, checked, and ready to be spelt.

use super::generics::Parameters;
use super::types::{self, Content};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Member, Path, Token, Type, Visibility, parse_quote};

/// The variant of an enum's tangent that stands for a zero of any variant.
const ZERO: &str = "__Zero";

/// Which derive is expanding, and so what an unmarked field is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defaults {
    /// Fields are differentiable unless marked.
    Differentiable,
    /// Fields are Const unless marked.
    Keywords,
}

/// The user's type or its tangent. Both are differentiable, and have the same variants and fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Value,
    Tangent,
}

pub struct Item {
    pub krate: Path,
    /// The path of `__private`.
    pub private: TokenStream,
    /// What the tangent is to derive.
    pub derives: Vec<Path>,
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub name: Ident,
    pub tangent: Ident,
    pub parameters: Parameters,
    pub is_enum: bool,
    pub variants: Vec<Variant>,
}

pub struct Variant {
    /// `None` for a struct.
    pub name: Option<Ident>,
    pub attrs: Vec<Attribute>,
    pub style: Style,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy)]
pub enum Style {
    Named,
    Tuple,
    Unit,
}

pub struct Field {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub member: Member,
    /// What patterns call this field in `self`, and in the other operand.
    pub this: Ident,
    pub other: Ident,
    /// `None` for a Const field, or one that holds closures.
    pub derivative: Option<Derivative>,
    /// For a field that holds closures, a type with the same shadow.
    pub closures: Option<Type>,
}

pub struct Derivative {
    pub written: Type,
    /// See [`types::detach`].
    pub ty: Type,
    pub content: Content,
    pub borrows: bool,
    pub generic: bool,
    /// Whether its shadow is a parameter of the item's. The type parameters in it then need not be `'static`.
    pub is_parameter: bool,
}

impl Item {
    /// Mistakes that leave the rest of the item usable go to `errors`.
    pub fn parse(input: &DeriveInput, defaults: Defaults, errors: &mut Vec<Error>) -> syn::Result<Self> {
        let mut parser = Parser { input, defaults, errors };
        let (krate, derives) = parser.options();
        let variants = parser.variants()?;
        parser.refuse(&input.attrs, "activity", "a field");
        let private = quote!(#krate::__private);

        let fields = variants.iter().flat_map(Variant::active);
        let types: Vec<_> = fields.map(|(_, derivative)| (&derivative.ty, derivative.is_parameter)).collect();
        let name = generated(&input.ident);
        Ok(Self {
            parameters: Parameters::new(&name, &input.generics, &types, &private)?,
            krate,
            private,
            derives,
            attrs: mirrored(&input.attrs),
            vis: input.vis.clone(),
            tangent: format_ident!("{}Tangent", name),
            name,
            is_enum: matches!(input.data, Data::Enum(_)),
            variants,
        })
    }

    pub fn zero_variant(&self) -> Option<Ident> {
        self.is_enum.then(|| Ident::new(ZERO, Span::call_site()))
    }

    /// The differentiable fields of every variant.
    pub fn derivatives(&self) -> impl Iterator<Item = &Derivative> {
        self.variants.iter().flat_map(Variant::active).map(|(_, derivative)| derivative)
    }

    /// `ty`, which is the field's, in a form that is reported only once if it has no derivative.
    pub fn proven(&self, derivative: &Derivative, ty: &Type) -> TokenStream {
        let (private, detached) = (&self.private, &derivative.ty);
        if derivative.content == Content::Unknown && !derivative.generic {
            quote!(#private::Proven<#ty, { #private::has_derivative::<#detached>() }>)
        } else {
            quote!(#ty)
        }
    }

    pub fn tangent_of(&self, derivative: &Derivative) -> TokenStream {
        let (krate, ty) = (&self.krate, self.proven(derivative, &derivative.ty));
        quote!(#krate::Tangent<#ty>)
    }

    /// The type of a differentiable field of the subject.
    pub fn type_of(&self, subject: Subject, derivative: &Derivative) -> TokenStream {
        match subject {
            Subject::Value => self.proven(derivative, &derivative.written),
            Subject::Tangent => self.tangent_of(derivative),
        }
    }

    pub fn name_of(&self, subject: Subject) -> &Ident {
        if subject == Subject::Value { &self.name } else { &self.tangent }
    }

    pub fn impl_for_tangent(&self, interface: &TokenStream, body: &TokenStream) -> TokenStream {
        implement(&self.parameters.tangent, interface, &self.tangent, body)
    }
}

pub fn implement(generics: &syn::Generics, interface: &TokenStream, ty: &Ident, body: &TokenStream) -> TokenStream {
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #interface for #ty #arguments #bounds { #body }
    }
}

impl Variant {
    pub fn active(&self) -> impl Iterator<Item = (&Field, &Derivative)> {
        self.fields.iter().filter_map(|field| Some((field, field.derivative.as_ref()?)))
    }

    /// This variant of the type called `ty`.
    pub fn path(&self, ty: &impl ToTokens) -> TokenStream {
        let name = self.name.iter();
        quote!(#ty #(::#name)*)
    }

    /// Binds the differentiable fields of a `ty` to their [`Field::this`].
    pub fn this(&self, ty: &impl ToTokens) -> TokenStream {
        self.pattern(ty, |field| &field.this)
    }

    /// Binds the differentiable fields of a `ty` to their [`Field::other`].
    pub fn other(&self, ty: &impl ToTokens) -> TokenStream {
        self.pattern(ty, |field| &field.other)
    }

    fn pattern(&self, ty: &impl ToTokens, binding: fn(&Field) -> &Ident) -> TokenStream {
        let path = self.path(ty);
        let (members, bindings): (Vec<_>, Vec<_>) =
            self.active().map(|(field, _)| (&field.member, binding(field))).unzip();
        quote!(#path { #(#members: #bindings,)* .. })
    }

    /// Builds this variant of the tangent, from a `value` for each differentiable field.
    pub fn build(&self, item: &Item, value: impl Fn(&Field, &Derivative) -> TokenStream) -> TokenStream {
        let path = self.path(&item.tangent);
        let members = self.fields.iter().map(|field| &field.member);
        let values = self.fields.iter().map(|field| match &field.derivative {
            Some(derivative) => value(field, derivative),
            None => quote!(__ad::NoTangent),
        });
        quote!(#path { #(#members: #values),* })
    }
}

impl Field {
    pub fn label(&self) -> String {
        match &self.member {
            Member::Named(name) => label(name),
            Member::Unnamed(index) => index.index.to_string(),
        }
    }
}

/// A name without its `r#`.
pub fn label(name: &Ident) -> String {
    syn::ext::IdentExt::unraw(name).to_string()
}

/// The user's name, marked as generated so that lints about it fire only on the original.
fn generated(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    name
}

/// The attributes that limit an interface, which the tangent must not widen.
fn mirrored(attrs: &[Attribute]) -> Vec<Attribute> {
    let is_hidden = |attr: &Attribute| attr.parse_args::<Ident>().is_ok_and(|word| word == "hidden");
    let limits =
        |attr: &&Attribute| attr.path().is_ident("non_exhaustive") || (attr.path().is_ident("doc") && is_hidden(attr));
    attrs.iter().filter(limits).cloned().collect()
}

struct Parser<'a> {
    input: &'a DeriveInput,
    defaults: Defaults,
    errors: &'a mut Vec<Error>,
}

impl Parser<'_> {
    fn error(&mut self, at: impl ToTokens, message: impl std::fmt::Display) {
        self.errors.push(Error::new_spanned(at, message));
    }

    fn variants(&mut self) -> syn::Result<Vec<Variant>> {
        match &self.input.data {
            Data::Struct(data) => Ok(vec![self.variant(None, &[], &data.fields)?]),
            Data::Enum(data) => {
                if self.defaults == Defaults::Keywords {
                    self.error(data.enum_token, "`Keywords` is for structs; derive `Differentiable` instead");
                }
                data.variants.iter().map(|each| self.variant(Some(&each.ident), &each.attrs, &each.fields)).collect()
            }
            Data::Union(data) => Err(Error::new_spanned(data.union_token, "a union has no derivative; use an enum")),
        }
    }

    fn variant(&mut self, name: Option<&Ident>, attrs: &[Attribute], fields: &Fields) -> syn::Result<Variant> {
        if name.is_some_and(|name| name == ZERO) {
            return Err(Error::new_spanned(name, "the tangent needs this name for itself; rename the variant"));
        }
        self.refuse(attrs, "activity", "a field");
        self.refuse(attrs, "cotangent", "the type");
        Ok(Variant {
            name: name.map(generated),
            attrs: mirrored(attrs),
            style: match fields {
                Fields::Named(_) => Style::Named,
                Fields::Unnamed(_) => Style::Tuple,
                Fields::Unit => Style::Unit,
            },
            fields: fields.iter().enumerate().map(|(index, field)| self.field(index, field)).collect(),
        })
    }

    fn field(&mut self, index: usize, field: &syn::Field) -> Field {
        self.refuse(&field.attrs, "cotangent", "the type");
        let is_active = self.is_active(&field.attrs).unwrap_or_else(|error| {
            self.errors.push(error);
            false
        });
        let closures = types::closures(&field.ty, &self.input.generics).filter(|_| is_active);
        let derivative = (is_active && closures.is_none()).then(|| self.derivative(field)).transpose();
        Field {
            attrs: mirrored(&field.attrs),
            vis: field.vis.clone(),
            member: field.ident.as_ref().map_or_else(|| index.into(), |name| generated(name).into()),
            this: format_ident!("__this_{index}", span = Span::mixed_site()),
            other: format_ident!("__other_{index}", span = Span::mixed_site()),
            closures,
            derivative: derivative.unwrap_or_else(|error| {
                self.errors.push(error);
                None
            }),
        }
    }

    fn is_active(&mut self, attrs: &[Attribute]) -> syn::Result<bool> {
        let Some(attr) = self.only(attrs, "activity") else { return Ok(self.defaults == Defaults::Differentiable) };
        let message =
            "unknown activity; write `#[activity(Const)]`, `#[activity(Active)]` or `#[activity(Duplicated)]`";
        match attr.parse_args::<Ident>() {
            Ok(word) if word == "Const" => Ok(false),
            Ok(word) if word == "Active" || word == "Duplicated" => Ok(true),
            Ok(word) => Err(Error::new_spanned(word, message)),
            Err(_) => Err(Error::new_spanned(&attr.meta, message)),
        }
    }

    fn derivative(&self, field: &syn::Field) -> syn::Result<Derivative> {
        let (DeriveInput { ident, generics, vis, .. }, written) = (self.input, &field.ty);
        let references = types::references(written);
        // A reference has the tangent of its target, so it does not break a cycle as a `Box` does.
        if !references.is_empty() && types::embeds(written, ident) {
            let message = "a type that borrows itself has a tangent of infinite size; hold it in a `Box` or a slice";
            return Err(Error::new_spanned(written, message));
        }
        let ty = types::detach(written, &generated(ident), generics)?;
        let generic = generics.type_params().any(|param| crate::names::mentions(&ty, &param.ident))
            || generics.const_params().any(|param| crate::names::mentions(&ty, &param.ident));
        // An associated type can name neither a type that is more private than its own, nor itself.
        let is_nameable = matches!(vis, Visibility::Inherited) || matches!(field.vis, Visibility::Public(_));
        let is_parameter = generic && types::cannot_recur(&ty, generics, is_nameable);
        Ok(Derivative {
            written: syn::parse2(types::expand_self(written, &generated(ident), generics))?,
            content: types::content(&ty),
            borrows: references.iter().any(|reference| reference.mutability.is_none()),
            generic,
            is_parameter,
            ty,
        })
    }

    /// The path of the crate, and the tangent's derives.
    fn options(&mut self) -> (Path, Vec<Path>) {
        let (mut crates, mut derives) = (Vec::new(), Vec::new());
        for attr in self.input.attrs.iter().filter(|attr| attr.path().is_ident("cotangent")) {
            let parsed = attr.parse_nested_meta(|option| {
                if option.path.is_ident("crate") {
                    crates.push((attr, option.value()?.call(Path::parse_mod_style)?));
                } else if option.path.is_ident("derive") {
                    let paths;
                    syn::parenthesized!(paths in option.input);
                    derives.extend(Punctuated::<_, Token![,]>::parse_terminated_with(&paths, Path::parse_mod_style)?);
                } else {
                    return Err(option.error("unknown"));
                }
                Ok(())
            });
            if parsed.is_err() {
                let message = "unknown option; write `#[cotangent(crate = path)]` or `#[cotangent(derive(A, B))]`";
                self.error(&attr.meta, message);
            }
        }
        if let Some((second, _)) = crates.get(1) {
            self.error(second, "`crate` is given twice; remove one");
        }
        (crates.into_iter().next().map_or_else(|| parse_quote!(::cotangent), |(_, path)| path), derives)
    }

    /// The attribute called `name`, which may be given once.
    fn only<'t>(&mut self, attrs: &'t [Attribute], name: &str) -> Option<&'t Attribute> {
        let mut found = attrs.iter().filter(|attr| attr.path().is_ident(name));
        let first = found.next();
        if let Some(second) = found.next() {
            self.error(second, format_args!("`{name}` is given twice; remove one"));
        }
        first
    }

    fn refuse(&mut self, attrs: &[Attribute], name: &str, home: &str) {
        for attr in attrs.iter().filter(|attr| attr.path().is_ident(name)) {
            self.error(attr, format_args!("`{name}` has no meaning here; move it to {home}"));
        }
    }
}
