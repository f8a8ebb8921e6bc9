//! Code for a place's shadow, its kind, and its declared activity.

use super::Emitter;
use crate::ir::{Place, Role, Step, Ty, VarId};
use crate::names::{Variant, at, derived, name_hash};
use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;

/// Whether a value is active by the declarations.
#[derive(Clone)]
pub(super) enum Marker {
    Yes,
    No,
    /// A flag whose type rustc works out.
    Ask(TokenStream),
}

impl Marker {
    pub fn or(self, other: Marker) -> Marker {
        match (self, other) {
            (Marker::Yes, _) | (_, Marker::Yes) => Marker::Yes,
            (Marker::No, other) | (other, Marker::No) => other,
            (Marker::Ask(a), Marker::Ask(b)) => Marker::Ask(quote!(__ad::or(#a, #b))),
        }
    }

    pub fn and(&self, flag: TokenStream) -> TokenStream {
        match self {
            Marker::Yes => flag,
            Marker::No => quote!(__ad::No),
            Marker::Ask(marker) => quote!(__ad::and(#marker, #flag)),
        }
    }

    pub fn code(&self) -> TokenStream {
        match self {
            Marker::Yes => quote!(__ad::Yes),
            Marker::No => quote!(__ad::No),
            Marker::Ask(marker) => marker.clone(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn d(&self, var: VarId) -> proc_macro2::Ident {
        derived(self.shadow_prefix, self.name(var))
    }

    /// The module whose functions act on this variant's shadows.
    pub(super) fn runtime(&self) -> TokenStream {
        if self.variant == Variant::Forward { quote!(__ad::batch) } else { quote!(__ad) }
    }

    /// The slot of a constant.
    pub(super) fn absent(&self) -> TokenStream {
        let width = &self.width;
        if self.variant == Variant::Forward {
            quote!(__ad::batch::absent::<_, #width>())
        } else {
            quote!(__ad::Slot::Absent)
        }
    }

    /// `&mut` a shadow that is held in a local.
    pub(super) fn borrow_mut(&self, name: &proc_macro2::Ident) -> TokenStream {
        if self.variant == Variant::Forward { quote!(#name.lent()) } else { quote!(&mut #name) }
    }

    /// The zero of a kind. `sum` picks the one that costs nothing to add to.
    pub(super) fn zero(&self, kind: &TokenStream, sum: bool) -> TokenStream {
        let width = &self.width;
        match self.variant {
            Variant::Forward => quote!(__ad::batch::zero::<_, #width>(#kind)),
            _ if sum => quote!(#kind.sum()),
            _ => quote!(#kind.zero()),
        }
    }

    /// Whether a variable's shadow belongs to the caller.
    pub(super) fn is_slot(&self, var: VarId) -> bool {
        matches!(self.program.vars[var].role, Role::Param(_) | Role::ClosureParam)
    }

    /// The region of a variable's shadow, if the macro can write it down.
    pub(super) fn written_region(&self, var: VarId) -> Option<TokenStream> {
        let var = self.program.vars.original(var);
        let info = &self.program.vars[var];
        match (info.role, &info.ty) {
            (Role::Param(position), _) => Some(self.signature.region(&self.signature.params[position])),
            (_, ty) if matches!(ty.peeled(), Ty::Closure(..)) => Some(quote!(__ad::Captures)),
            (_, Ty::Float(Some(float))) => Some(quote!(#float)),
            _ if var == self.program.function.result => Some(self.signature.result_region()),
            _ => None,
        }
    }

    pub(super) fn kind(&mut self, var: VarId) -> TokenStream {
        let var = self.program.vars.original(var);
        if let (Role::Local, Ty::Float(Some(float))) = (self.program.vars[var].role, &self.program.vars[var].ty) {
            return quote!(__ad::kind::<#float>());
        }
        self.kinds.insert(var);
        let name = derived("kind", self.name(var));
        quote!(#name)
    }

    /// Declares a variable's shadow, as zero. `sum` picks the zero that costs nothing to add to.
    pub(super) fn declare_shadow(&mut self, var: VarId, sum: bool) -> TokenStream {
        let name = self.d(var);
        match &self.program.vars[var].ty {
            Ty::Float(Some(float)) if float == "f64" || float == "f32" => {
                if self.variant == Variant::Forward {
                    let width = &self.width;
                    quote!(let mut #name = __ad::Batch::<#float, #width>([0.0; #width]);)
                } else if sum {
                    quote!(let mut #name: #float = -0.0;)
                } else {
                    quote!(let mut #name: #float = 0.0;)
                }
            }
            _ => {
                let kind = self.kind(var);
                let zero = self.zero(&kind, sum);
                quote!(let mut #name = #zero;)
            }
        }
    }

    /// The key of a step. With `only_type`, no index is evaluated.
    pub(super) fn key(&mut self, step: &Step, only_type: bool) -> TokenStream {
        let hash = |name: String| Literal::u32_unsuffixed(name_hash(&name));
        let atom = |atom| if only_type { quote!(0) } else { self.program.vars.code(atom) };
        match step {
            Step::Field(variant, member) => {
                let variant = variant.as_ref().map_or(Literal::u32_unsuffixed(0), |variant| hash(variant.to_string()));
                let field = hash(quote!(#member).to_string());
                quote!(__ad::Member::<#variant, #field>)
            }
            Step::Payload => quote!(__ad::Member::<0, { __ad::PAYLOAD }>),
            Step::Index(index) => {
                let index = atom(index);
                quote!(__ad::Index(#index))
            }
            Step::Span { start, len } => {
                let (start, len) = (atom(start), atom(len));
                quote!(__ad::Span(#start, #len))
            }
            Step::Key(key) => {
                let key = self.name(*key);
                quote!(#key)
            }
            Step::Capture(position, mirror) => {
                let kind = self.kind(*mirror);
                quote!(__ad::Captured(#position, #kind))
            }
        }
    }

    pub(super) fn kind_at(&mut self, place: &Place) -> TokenStream {
        let root = self.kind(place.root);
        place.steps.iter().fold(root, |kind, step| {
            if let Step::Key(key) = step
                && matches!(self.fusion.init(*key), Some(crate::ir::Init::Locate { .. }))
            {
                return self.kind(*key);
            }
            let key = self.key(step, true);
            quote_spanned!(at(place.span)=> #kind.at(&#key))
        })
    }

    /// `&mut` the part of `root` at the end of `steps`, by the functions of the module `runtime`.
    pub(super) fn follow(
        &mut self,
        runtime: &TokenStream,
        root: TokenStream,
        steps: &[Step],
        span: proc_macro2::Span,
    ) -> TokenStream {
        steps.iter().fold(root, |shadow, step| {
            let key = self.key(step, false);
            quote_spanned!(at(span)=> #runtime::at_mut(#shadow, &#key))
        })
    }

    /// `&mut` a place's shadow.
    pub(super) fn shadow_mut(&mut self, place: &Place) -> TokenStream {
        let name = self.d(place.root);
        // Windows and blocks hold adjoints. A second derivative computes tangents beside them.
        let is_tangent = self.variant == Variant::Forward;
        if let Some(held) = if is_tangent { self.in_view(place, true) } else { self.in_window(place) } {
            return held;
        }
        let root = match self.is_slot(place.root) {
            true if is_tangent => quote!(#name.lent_again()),
            true => quote!(&mut *#name),
            false => self.borrow_mut(&name),
        };
        let shadow = self.follow(&self.runtime(), root, &place.steps, place.span);
        let copy = self.in_block(place).filter(|_| !is_tangent);
        copy.map_or(shadow.clone(), |copy| super::lanes::either(&copy, &shadow))
    }

    /// The shadow of a place that is a whole local.
    pub(super) fn local_shadow(&self, place: &Place) -> Option<proc_macro2::Ident> {
        place.whole().filter(|&var| !self.is_slot(var)).map(|var| self.d(var))
    }

    /// A float's adjoint as a place expression.
    pub(super) fn float_mut(&mut self, place: &Place) -> TokenStream {
        match self.local_shadow(place) {
            Some(name) => quote!(#name),
            None => {
                let shadow = self.shadow_mut(place);
                quote!(*#shadow)
            }
        }
    }

    /// A place's tangents, each as an `Option` of a reference.
    pub(super) fn shadow_ref(&mut self, place: &Place) -> TokenStream {
        if let Some(tangent) = self.in_view(place, false) {
            return tangent;
        }
        let name = self.d(place.root);
        let root = match self.is_slot(place.root) {
            true if !self.analysis.flow.is_written(place.root) => quote!(#name),
            true => quote!(#name.shown_again()),
            false => quote!(#name.shown()),
        };
        place.steps.iter().fold(root, |shadow, step| {
            let key = self.key(step, false);
            quote_spanned!(at(place.span)=> __ad::batch::at(#shadow, &#key))
        })
    }

    fn root_marker(&self, var: VarId) -> Marker {
        let var = self.program.vars.original(var);
        if self.analysis.flow.is_sure(var) {
            return Marker::Yes;
        }
        if self.analysis.flow.sources(var).is_empty() && self.analysis.flow.borrowers(var).is_empty() {
            return Marker::No;
        }
        let name = derived("active", self.name(var));
        Marker::Ask(quote!(#name))
    }

    pub(super) fn marker(&mut self, place: &Place) -> Marker {
        let root = match place.steps.first() {
            Some(Step::Capture(_, mirror)) if !self.program.vars[*mirror].mutable => self.root_marker(*mirror),
            _ => self.root_marker(place.root),
        };
        if place.floats || matches!(root, Marker::No) {
            return root;
        }
        // rustc may not know the type of an integer literal yet, and would take the whole tuple to hold floats.
        if let Some(Ty::Tuple(parts)) = place.whole().map(|var| &self.program.vars[var].ty)
            && parts.iter().any(Ty::is_int)
        {
            let open = parts.iter().enumerate().filter(|(_, part)| !part.is_discrete());
            let places: Vec<_> =
                open.map(|(position, part)| place.then(Step::Field(None, position.into()), part)).collect();
            return places.iter().fold(Marker::No, |marker, part| marker.or(self.marker(part)));
        }
        let kind = self.kind_at(place);
        Marker::Ask(root.and(quote!((&&&#kind).ad_carries())))
    }

    /// Declares `active_x`, where the variable is declared. Sources that do not exist yet stand for theirs.
    pub(super) fn declare_marker(&mut self, var: VarId) -> TokenStream {
        let flow = &self.analysis.flow;
        if !matches!(self.root_marker(var), Marker::Ask(_)) || self.program.vars[var].twin_of.is_some() {
            return TokenStream::new();
        }
        let (mut pending, mut seen, mut asked) = (vec![var], BTreeSet::from([var]), BTreeSet::new());
        let mut marker = Marker::No;
        while let Some(next) = pending.pop() {
            for (function, position) in flow.borrowers(next) {
                let (companion, position) = (self.companion(function), syn::Index::from(*position));
                let own = quote!(__ad::is_lent(#companion.__roles().#position));
                if asked.insert(own.to_string()) {
                    marker = marker.or(Marker::Ask(own));
                }
            }
            for source in flow.sources(next) {
                if source.root >= var {
                    pending.extend(seen.insert(source.root).then_some(source.root));
                    continue;
                }
                let exists = |step: &&Step| !matches!(step, Step::Key(key) | Step::Capture(_, key) if *key > var);
                let source =
                    Place { steps: source.steps.iter().take_while(exists).cloned().collect(), ..source.clone() };
                let own = self.marker(&source);
                if asked.insert(own.code().to_string()) {
                    marker = marker.or(own);
                }
            }
        }
        let (name, marker) = (derived("active", self.name(var)), marker.code());
        quote!(let #name = #marker;)
    }

    /// Refuses an active value in a place that has no room for its derivative.
    pub(super) fn check_write(&mut self, to: &Place, from: Option<&Place>) -> TokenStream {
        let Some(from) = from.filter(|_| self.checks && !to.floats) else { return TokenStream::new() };
        let (kind, marker) = (self.kind_at(to), self.marker(from).code());
        quote_spanned!(at(to.span)=> __ad::accepts((__ad::writable(#kind), #marker));)
    }
}
