//! `&mut` references whose target the macro cannot name: chosen by a branch, or returned by a call.
//!
//! Such a reference has a shadow of its own, a copy of its target's. Each write through it is
//! followed by putting that shadow back at its [`Origin`].

use super::operand::Operand;
use super::{Lowerer, Origin};
use crate::ir::{Atom, Head, Init, Place, Step, Stmt, Ty, VarId};
use quote::quote;
use syn::Result;

impl Lowerer {
    /// Whether a value is known, or may be, a `&mut` to something whose derivative is traced.
    pub(super) fn lends(&self, value: &Operand) -> bool {
        let Some(place) = value.place.as_ref().filter(|_| !value.ty.is_discrete()) else { return false };
        let traced = value.active || self.is_followed(place.root) || !self.about(place.root).origins.is_empty();
        // The derives refuse a `&mut` field, so one can only have been put there in sight of the macro.
        let is_field = matches!(place.steps.last(), Some(Step::Field(_, syn::Member::Named(_))))
            && self.about(place.root).origins.iter().all(|origin| origin.part.is_empty());
        traced && (value.ty.is_mut_ref() || (value.ty.may_lend() && !is_field && self.could_be_loan(place.root)))
    }

    /// The passive variables that a value may hold a `&mut` to.
    pub(super) fn lenders_of(&self, value: &Operand) -> Vec<VarId> {
        if !value.ty.may_lend() || self.lends(value) {
            return Vec::new();
        }
        let root = value.place.as_ref().map(|place| place.root);
        let through_root = root.filter(|&root| value.ty.is_mut_ref() || !self.about(root).lenders.is_empty());
        value.lenders.iter().copied().chain(through_root).collect()
    }

    /// Records where the references in `value` point, now that it has been stored at `to`.
    pub(super) fn inherit_origins(&mut self, to: &Place, value: &Operand) -> Result<()> {
        if value.is_referent && !value.ty.is_ref() {
            // What is copied out of a reference holds no `&mut`.
            return Ok(());
        }
        let holder = to.root;
        let lenders = self.lenders_of(value);
        self.detail(holder).lenders.extend(lenders);
        let locates = self.locates && self.about(holder).returned;
        let Some(place) = value.place.clone().filter(|_| self.lends(value) || locates) else { return Ok(()) };
        let known = value.ty.is_mut_ref() || locates;
        let own = self.about(place.root).origins.clone();
        let escapes = place.root > holder || self.about(holder).returned;
        let origins = if place.steps.is_empty() && !own.is_empty() && (escapes || !known) {
            own
        } else if known || (to.steps.is_empty() && !escapes) {
            vec![Origin { part: Vec::new(), home: place, through: None, when: None }]
        } else {
            self.owners.push(holder);
            Vec::new()
        };
        for origin in origins {
            let part = to.steps.iter().cloned().chain(origin.part.clone()).collect();
            let origin = Origin { part, ..origin };
            if self.about(holder).returned {
                self.return_loan(holder, origin, value)?;
            } else if origin.through.is_some_and(|(loans, _)| loans > holder || !to.steps.is_empty())
                || origin.home.root > holder
            {
                self.owners.push(holder);
            } else if self.about(holder).delivered {
                self.choose(holder, origin, known, value)?;
            } else {
                let when = origin.when.or_else(|| {
                    (!known && origin.through.is_none() && origin.part.is_empty()).then(|| {
                        let name = self.name(holder);
                        let test = quote!(usize::from((&__ad::type_of(&#name)).ad_holds_loan()));
                        (self.define("is_loan", Ty::Int, Init::Opaque(test), value.span), 1)
                    })
                });
                self.detail(holder).origins.push(Origin { when, ..origin });
            }
        }
        Ok(())
    }

    /// Adds an origin that holds only if the current arm of a branch is the one that ran.
    fn choose(&mut self, holder: VarId, mut origin: Origin, known: bool, value: &Operand) -> Result<()> {
        let hoisted = |this: &mut Self, base: &str, code: proc_macro2::TokenStream| {
            let var = this.temp(base, Ty::Int, value.span);
            this.vars[var].mutable = true;
            this.preludes.push((holder, Stmt::Let { var, annotation: None, init: Init::Opaque(quote!(0_usize)) }));
            let name = this.name(var);
            this.plain(quote!(#name = #code));
            var
        };
        for step in &mut origin.home.steps {
            let atoms = match step {
                Step::Index(index) => vec![index],
                Step::Span { start, len } => vec![start, len],
                Step::Key(key) if *key > holder => {
                    let (kept, name) = (self.temp("key", Ty::Plain, value.span), self.name(*key));
                    self.vars[kept].mutable = true;
                    self.preludes.push((
                        holder,
                        Stmt::Let { var: kept, annotation: None, init: Init::Opaque(quote!(__ad::None)) },
                    ));
                    let kept_name = self.name(kept);
                    self.plain(quote!(#kept_name = __ad::Some(::core::clone::Clone::clone(&#name))));
                    *key = kept;
                    Vec::new()
                }
                _ => Vec::new(),
            };
            for atom in atoms.into_iter().filter(|atom| atom.var().is_some_and(|var| var > holder)) {
                let code = self.vars.code(atom);
                *atom = Atom::Var(hoisted(self, "at", code));
            }
        }
        let (arm, name) = (self.about(holder).origins.len() + 1, self.name(holder));
        let mut tests = Vec::new();
        tests.extend((!known).then(|| quote!((&__ad::type_of(&#name)).ad_holds_loan())));
        tests.extend(origin.when.map(|(var, wanted)| {
            let var = self.name(var);
            quote!(#var == #wanted)
        }));
        let choice = hoisted(self, "chosen", quote!(if true #(&& #tests)* { #arm } else { 0 }));
        self.detail(holder).origins.push(Origin { when: Some((choice, arm)), ..origin });
        Ok(())
    }

    /// Follows a write to `holder` with writes to everything that it may point to.
    pub(super) fn put_back(&mut self, holder: VarId) -> Result<()> {
        for origin in self.about(holder).origins.clone() {
            let (block, ()) = self.nested(|this| {
                let home = this.pinned(&origin.home);
                this.activate(home.root, home.span, true)?;
                let copy = Place { steps: origin.part.clone(), floats: home.floats, ..this.place_of(holder) };
                this.push(match origin.through {
                    Some((loans, position)) => Stmt::PutBack { loans, position, source: home.clone(), result: holder },
                    None => Stmt::Move { to: home.clone(), from: Some(copy), last_use: false },
                });
                this.put_back(home.root)
            })?;
            match origin.when {
                Some((var, wanted)) => {
                    let var = self.name(var);
                    self.push(Stmt::Branch { head: Head::If(quote!(#var == #wanted)), arms: vec![block, Vec::new()] });
                }
                None => block.into_iter().for_each(|stmt| self.push(stmt)),
            }
        }
        Ok(())
    }

    /// `place`, with copies of the indices that a branch assigned.
    fn pinned(&mut self, place: &Place) -> Place {
        let mut place = place.clone();
        for step in &mut place.steps {
            let atoms = match step {
                Step::Index(index) => vec![index],
                Step::Span { start, len } => vec![start, len],
                Step::Key(key) if self.vars[*key].mutable => {
                    let name = self.name(*key);
                    *key = self.define(
                        "key",
                        Ty::Plain,
                        Init::Opaque(quote!(::core::clone::Clone::clone(&#name))),
                        place.span,
                    );
                    Vec::new()
                }
                _ => Vec::new(),
            };
            for atom in atoms {
                if atom.var().is_some_and(|var| self.vars[var].mutable) {
                    *atom = Atom::Var(self.define("t", Ty::Int, Init::Opaque(self.vars.code(atom)), place.span));
                }
            }
        }
        place
    }
}
