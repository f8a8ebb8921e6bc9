//! A function's arguments with their activities, and the types of their shadows.

pub mod bounds;
pub mod options;
mod owner;
mod pullback;
pub mod types;

pub use owner::Owner;

use crate::ir::{Ty, TypeNames};
use crate::names::{RESERVED_PREFIXES, at, local, mentions};
use bounds::{is_stateful_closure, type_names};
use options::Options;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, FnArg, Pat, Result, Type};
use types::{RevealLifetimes, as_closure, buffered_result, fix_map_keys, name_conversions, without_lifetimes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Const,
    Active,
    Duplicated,
}

impl Activity {
    pub fn named(name: &Ident) -> Option<Activity> {
        [Activity::Const, Activity::Active, Activity::Duplicated]
            .into_iter()
            .find(|activity| *name == format!("{activity:?}"))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    First,
    Second,
    /// A callee that lacks the second order is an error only for code that uses it.
    SecondIfUsed,
}

#[derive(Clone)]
pub struct Param {
    /// What the user calls it.
    pub name: Ident,
    /// What generated code calls it.
    pub local: Ident,
    pub pattern: Pat,
    pub written: Type,
    pub ty: Ty,
    pub activity: Activity,
    /// Whether it is a closure that a call may change.
    pub mutates_captures: bool,
    pub receiver: Option<syn::Receiver>,
}

impl Param {
    pub fn is_closure(&self) -> bool {
        matches!(self.ty.peeled(), Ty::Closure(..))
    }

    /// What it refers to, if it is a reference.
    pub fn referent(&self) -> Option<&Type> {
        match bare(&self.written) {
            Type::Reference(reference) => Some(bare(&reference.elem)),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Signature {
    pub name: Ident,
    pub generics: syn::Generics,
    pub params: Vec<Param>,
    pub result: Type,
    pub result_ty: Ty,
    /// Whether the variants return another iterator than the function, as a rule with its items computed ahead.
    pub returns_buffer: bool,
    pub types: TypeNames,
    pub owner: Owner,
    /// The path of the runtime's hidden module.
    pub private: TokenStream,
    /// Whether the pullback is boxed: its type must not mention borrows, or itself.
    pub boxed: bool,
    /// Whether the variants follow the operators' convention, which hands no argument over again.
    pub in_operator: bool,
    /// Whether only the path of the returned reference is wanted, as for `Index`.
    pub locates: bool,
    /// Whether the function asks to be inlined, which then holds for its pullback too.
    pub inlined: bool,
    /// Whether the body is a closure's, so that a name that it does not declare may be a variable.
    pub captures: bool,
    /// The types that [`Self::declare_proofs`] has given a constant.
    pub proofs: Vec<Type>,
    pub order: Order,
    /// Whether it stands for the function that also computes a tangent.
    pub has_twins: bool,
}

pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare(&inner.elem),
        Type::Group(inner) => bare(&inner.elem),
        other => other,
    }
}

impl Signature {
    pub fn new(source: &syn::Signature, options: &Options, owner: &Owner) -> Result<Signature> {
        if let Some(token) = source.asyncness {
            return Err(Error::new_spanned(
                token,
                "an `async fn` cannot be differentiated; move the arithmetic to a plain `fn`",
            ));
        }
        if let Some(token) = source.unsafety {
            return Err(Error::new_spanned(
                token,
                "an `unsafe fn` cannot be differentiated; move the arithmetic to a safe `fn`",
            ));
        }
        let mut source = source.clone();
        source.inputs.iter_mut().for_each(|input| RevealLifetimes.visit_fn_arg_mut(input));
        RevealLifetimes.visit_return_type_mut(&mut source.output);
        let mut generics = source.generics.clone();
        let types = type_names(owner, &generics);
        let mut params: Vec<Param> = Vec::new();
        for (position, input) in source.inputs.iter().enumerate() {
            let (pattern, mut written, receiver) = match input {
                FnArg::Receiver(receiver) => {
                    let (name, mutable) = (
                        Ident::new("self", receiver.self_token.span),
                        receiver.mutability.filter(|_| receiver.reference.is_none()),
                    );
                    let binding = syn::PatIdent {
                        attrs: Vec::new(),
                        by_ref: None,
                        mutability: mutable,
                        ident: name,
                        subpat: None,
                    };
                    (Pat::Ident(binding), (*receiver.ty).clone(), Some(receiver.clone()))
                }
                FnArg::Typed(typed) => ((*typed.pat).clone(), (*typed.ty).clone(), None),
            };
            let is_constant = |(name, activity): &(Ident, Activity)| {
                *activity == Activity::Const && matches!(&pattern, Pat::Ident(binding) if binding.ident == *name)
            };
            if !options.activities.iter().any(is_constant) {
                written = as_closure(&written).unwrap_or(written);
            }
            let ty = Ty::of(&written, &types);
            fix_map_keys(&mut written);
            let mutates_captures = is_stateful_closure(&written, &generics);
            name_conversions(&mut written, &mut generics, mentions(&source.output, "impl"));
            let ty = if ty.is_opaque() { Ty::of(&written, &type_names(owner, &generics)) } else { ty };
            let name = match &pattern {
                Pat::Ident(binding) => binding.ident.clone(),
                other => Ident::new(&format!("argument{position}"), other.span()),
            };
            let text = name.unraw().to_string();
            let is_usable = !RESERVED_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
                && syn::parse_str::<Ident>(&text).is_ok()
                && text != "this";
            let is_usable = is_usable && params.iter().all(|other| other.name != name);
            let own = if receiver.is_some() {
                "this".to_owned()
            } else if is_usable {
                text
            } else {
                format!("my_{text}{position}")
            };
            let activity = activity(&name, &ty, options, owner.is_trait)?;
            params.push(Param {
                local: Ident::new(&own, at(name.span())),
                name,
                pattern,
                written,
                ty,
                activity,
                mutates_captures,
                receiver,
            });
        }
        check_names(options, &params)?;
        let types = type_names(owner, &generics);
        let result = match &source.output {
            syn::ReturnType::Default => syn::parse_quote!(()),
            syn::ReturnType::Type(_, ty) => (**ty).clone(),
        };
        let has_active = params.iter().any(|param| param.activity != Activity::Const);
        let buffered = buffered_result(&owner.resolved(&result), &options.private()).filter(|_| has_active);
        let (returns_buffer, result) = (buffered.is_some(), buffered.unwrap_or(result));
        let result_ty = Ty::of(&owner.resolved(&result), &types);
        let mut signature = Signature {
            name: source.ident.clone(),
            generics,
            params,
            result,
            result_ty,
            returns_buffer,
            types,
            owner: owner.clone(),
            private: options.private(),
            boxed: options.settings.recursive.is_present(),
            in_operator: false,
            locates: false,
            inlined: false,
            captures: false,
            proofs: Vec::new(),
            order: if options.settings.order.is_some_and(|order| *order == 2) { Order::Second } else { Order::First },
            has_twins: false,
        };
        signature.boxed |= signature.may_borrow();
        Ok(signature)
    }

    /// An `impl Iterator` that is plainly a struct of the user's can stay one, and need not run ahead.
    pub fn return_own_iterator(&mut self, body: &syn::Block) {
        let is_generic = self.generics.type_params().chain(self.owner.generics.type_params()).next().is_some();
        if let Some(syn::Stmt::Expr(syn::Expr::Struct(syn::ExprStruct { path, .. }), None)) = body.stmts.last()
            && self.returns_buffer
            && !is_generic
            && !self.owner.is_trait
        {
            (self.result, self.result_ty) = (syn::parse_quote!(#path), Ty::Named);
        }
    }

    /// Whether a loan from `param` has its type erased: a trait's impls must agree on it, and it must name neither
    /// itself nor a closure.
    pub fn has_any_loan(&self, param: &Param) -> bool {
        let is_lent = param.ty.is_mut_ref() && param.activity != Activity::Const;
        let is_recursive = self.boxed && !self.may_borrow();
        (self.owner.is_trait || is_recursive || self.params.iter().any(Param::is_closure))
            && is_lent
            && self.result_ty.holds_mut_ref()
    }

    pub fn has_active(&self) -> bool {
        self.params.iter().any(|param| param.activity != Activity::Const)
    }

    pub fn returns_closure(&self) -> bool {
        matches!(self.result_ty, Ty::Closure(..))
    }

    /// The result's type, if a `let` can be annotated with it.
    pub fn written_result(&self) -> Option<TokenStream> {
        (!mentions(&self.result, "impl")).then(|| self.owner.resolved(&self.result).into_token_stream())
    }

    /// The region of the shadow of a value of type `ty`. A slice's is a slice only if it is borrowed from the caller.
    pub fn region_of(&self, ty: &Type, is_param: bool) -> TokenStream {
        let (private, mut ty) = (&self.private, bare(ty));
        while let (Type::Reference(reference), false) = (ty, self.owner.is_rigid(ty)) {
            ty = bare(&reference.elem);
        }
        let resolved = if self.owner.interface.is_some() { ty.clone() } else { self.owner.resolved(ty) };
        match (bare(&resolved), Ty::of(&resolved, &self.types)) {
            (Type::Infer(_), _) => quote!(_),
            (_, Ty::Closure(..)) => quote!(#private::Captures),
            (_, Ty::Float(Some(float))) if float == "f64" || float == "f32" => quote!(#float),
            (Type::Reference(_), _) if !self.owner.is_rigid(ty) => self.region_of(&resolved, is_param),
            (Type::Slice(slice), _) if is_param => {
                let element = self.tangent_of(&slice.elem);
                quote!([#element])
            }
            _ => {
                let tangent = self.tangent_of(&resolved);
                quote!(<#tangent as #private::Space>::Core)
            }
        }
    }

    /// The tangent of `ty`. If it has none, rustc says so once, however many items mention it.
    pub fn tangent_of(&self, ty: &Type) -> TokenStream {
        let (private, ty) = (&self.private, without_lifetimes(ty, &self.owner));
        let mut names = Self::names_of(&self.owner.generics).into_iter().chain(Self::names_of(&self.generics));
        let is_generic = names.any(|name| mentions(&ty, &name.to_string())) || mentions(&ty, "Self");
        if is_generic || mentions(&ty, "'") && self.owner.interface.is_some() || Ty::of(&ty, &self.types).is_numeric() {
            return quote_spanned!(at(ty.span())=> #private::Tangent<#ty>);
        }
        let proof = match self.proofs.iter().position(|known| known == element(&ty)) {
            Some(position) => proof_name(position).into_token_stream(),
            None => quote!(#private::has_derivative::<#ty>()),
        };
        quote!(<#ty as #private::Checked<{ #proof }>>::Tangent)
    }

    /// Constants that fail to compile if an argument or the result has no derivative. Code generated from
    /// now on mentions them in place of checks of its own, so it must be put in their scope.
    pub fn declare_proofs(&mut self) -> TokenStream {
        let actives = self.params.iter().filter(|param| param.activity != Activity::Const);
        let written = actives.map(|param| &param.written).chain(self.has_active().then_some(&self.result));
        let mut proofs = Vec::new();
        for ty in written.filter(|ty| mentions(&self.region_of(ty, true), "has_derivative")) {
            let ty = without_lifetimes(element(ty), &self.owner);
            if !proofs.contains(&ty) {
                proofs.push(ty);
            }
        }
        self.proofs = proofs;
        let (private, types, names) = (&self.private, &self.proofs, (0..self.proofs.len()).map(proof_name));
        quote!(#(const #names: ::core::primitive::bool = #private::has_derivative::<#types>();)*)
    }

    pub fn region(&self, param: &Param) -> TokenStream {
        let private = &self.private;
        if param.activity == Activity::Const { quote!(#private::Inert) } else { self.region_of(&param.written, true) }
    }

    pub fn result_region(&self) -> TokenStream {
        let private = &self.private;
        if self.has_active() { self.region_of(&self.result, false) } else { quote!(#private::Inert) }
    }

    /// The type that the pullback can take a reference argument again as.
    pub fn reread_type(&self, param: &Param) -> Option<Type> {
        let referent = self.owner.resolved(param.referent().filter(|_| !param.ty.is_mut_ref() && !param.is_closure())?);
        let is_simple = !["'", "dyn", "impl", "&", "str"].iter().any(|word| mentions(&referent, word));
        (is_simple && !self.boxed && !self.in_operator).then_some(referent)
    }
}

fn proof_name(position: usize) -> Ident {
    quote::format_ident!("__HAS_DERIVATIVE_{position}")
}

/// What is inside any references and slices.
fn element(ty: &Type) -> &Type {
    match bare(ty) {
        Type::Reference(reference) => element(&reference.elem),
        Type::Slice(slice) => element(&slice.elem),
        other => other,
    }
}

fn activity(name: &Ident, ty: &Ty, options: &Options, in_trait: bool) -> Result<Activity> {
    let declared = options.activities.iter().rev().find(|(known, _)| known == name);
    match (declared, ty.is_ref()) {
        (Some((key, Activity::Active)), true) => Err(Error::new_spanned(
            key,
            format!("`{name}` is a reference, so it cannot be Active; write `{name} = Duplicated`"),
        )),
        (Some((key, Activity::Duplicated)), false) => Err(Error::new_spanned(
            key,
            format!("`{name}` is passed by value, so it cannot be Duplicated; write `{name} = Active`"),
        )),
        (Some((_, activity)), _) => Ok(*activity),
        // An impl cannot tell which of its integers the trait has a type parameter for.
        (None, _) if is_plainly_constant(ty) && (!in_trait || ty.is_mut_ref() && name != "self") => Ok(Activity::Const),
        (None, true) => Ok(Activity::Duplicated),
        (None, false) => Ok(Activity::Active),
    }
}

/// Whether a written type is on the final list of those that are Const without being named.
fn is_plainly_constant(ty: &Ty) -> bool {
    match ty {
        Ty::Map(_) | Ty::Seq(crate::ir::SeqKind::Deque, _) => false,
        Ty::Ref { to: part, .. } | Ty::Seq(_, part) | Ty::Option(part) => is_plainly_constant(part),
        Ty::Tuple(parts) => parts.iter().all(is_plainly_constant),
        other => other.is_discrete(),
    }
}

fn check_names(options: &Options, params: &[Param]) -> Result<()> {
    let names: Vec<String> = params.iter().map(|param| param.name.to_string()).collect();
    match options.activities[options.inherited..].iter().find(|(name, _)| !names.contains(&name.to_string())) {
        Some((name, _)) => {
            let list = names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
            Err(Error::new_spanned(name, format!("there is no argument `{name}`; name one of {list}")))
        }
        None => Ok(()),
    }
}

/// The seed of a reverse sweep.
pub fn seed() -> Ident {
    local("ad_seed")
}
