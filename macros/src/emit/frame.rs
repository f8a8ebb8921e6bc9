//! What the reverse sweep needs from the forward sweep, and how it gets it.
//!
//! Statements are emitted last to first, so every use of a value is known when its definition is
//! reached. There it is recomputed, read again from memory that has not changed, or stored in the
//! [`Frame`] of the enclosing function or loop iteration.

use super::Emitter;
use crate::analysis::{ALWAYS, Mask, functions};
use crate::ir::{Init, Place, Program, Role, SeqKind, Step, Stmt, Ty, VarId, walk};
use crate::names::{Variant, derived};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Storage {
    /// The values that the reverse sweep uses, each with the parameters that make it do so.
    pub needs: BTreeMap<VarId, Mask>,
    /// The frames that are being emitted, outermost first.
    pub frames: Vec<Frame>,
    pub reread: BTreeSet<usize>,
    /// The slice parameters that are copied if they will not be handed over again, and when.
    pub snapshots: BTreeMap<VarId, Mask>,
    pub in_closure: bool,
    pub windows: BTreeMap<VarId, super::window::Window>,
    /// The shadows that stand for the slice of themselves that the current loop runs over.
    pub views: BTreeSet<VarId>,
    pub notes: Vec<String>,
    pub names_made: usize,
    located: Option<BTreeSet<VarId>>,
}

impl Storage {
    /// The roots of places whose keys are computed at run time. They need a kind.
    pub fn located(&mut self, program: &Program) -> &BTreeSet<VarId> {
        self.located.get_or_insert_with(|| {
            let mut roots = BTreeSet::new();
            for function in functions(&program.function) {
                walk(&function.body, &mut |stmt| {
                    if let Stmt::Let { init: Init::Locate { place, .. }, .. } = stmt {
                        roots.insert(place.root);
                    }
                });
            }
            roots
        })
    }
}

/// The storage of one call of a function, or of one iteration of a loop.
#[derive(Default)]
pub(super) struct Frame {
    /// Set for a loop whose iterations are all run before any is reversed.
    pub tape: Option<Tape>,
    /// Declarations of the variables that hold what a conditional statement stored.
    pub slots: Vec<TokenStream>,
    /// The variables that move to the reverse sweep.
    pub saved: Vec<Ident>,
    /// Numbers that are stored in a column each, with the flag under which they are.
    pub columns: Vec<(Ident, TokenStream)>,
}

pub(super) struct Tape {
    pub index: Ident,
    pub first_var: VarId,
    /// Whether it stores pullbacks, beside which a number costs less than in a column of its own.
    pub has_calls: bool,
}

/// Whether a place can be read in the reverse sweep.
pub(super) enum Stability {
    Never,
    Always,
    /// If the caller hands this parameter over again.
    IfHandedBack(VarId),
}

/// Costs in thirds of a stored value. Reading a parameter again is usually free.
const STORE: usize = 3;
const REREAD: usize = 1;

/// More columns than this are slower than one stack of tuples.
const MOST_PLAIN_COLUMNS: usize = 3;

impl Emitter<'_> {
    pub(super) fn need(&mut self, var: VarId, when: Mask) {
        let when = if self.program.vars[var].ty.is_float() { when } else { ALWAYS };
        *self.storage.needs.entry(var).or_default() |= when;
    }

    pub(super) fn need_steps(&mut self, place: &Place) {
        place.steps.iter().flat_map(Step::vars).for_each(|var| self.need(var, ALWAYS));
    }

    pub(super) fn fresh(&mut self, base: &str) -> Ident {
        self.storage.names_made += 1;
        crate::names::local(&format!("ad_{base}{}", self.storage.names_made))
    }

    fn frame(&mut self) -> &mut Frame {
        if self.storage.frames.is_empty() {
            self.storage.frames.push(Frame::default());
        }
        let last = self.storage.frames.len() - 1;
        &mut self.storage.frames[last]
    }

    /// Declares a variable of the current frame, which the reverse sweep sees under the same name.
    pub(super) fn slot(&mut self, name: &Ident, initial: TokenStream) {
        self.frame().slots.push(quote!(let mut #name = #initial;));
        self.frame().saved.push(name.clone());
    }

    /// Moves the variable `name` to the reverse sweep. Returns the code after its definition, and before its use.
    pub(super) fn save(&mut self, name: &Ident, direct: bool) -> (TokenStream, TokenStream) {
        if direct {
            self.frame().saved.push(name.clone());
            return Default::default();
        }
        let kept = derived("kept", name);
        self.slot(&kept, quote!(__ad::None));
        (quote!(#kept = __ad::Some(#name);), quote!(let #name = __ad::ran(#kept);))
    }

    pub(super) fn stability(&self, place: &Place, at: usize) -> Stability {
        let root = &self.program.vars[place.root];
        let is_plain_path =
            place.steps.iter().all(|step| matches!(step, Step::Field(None, _) | Step::Index(_) | Step::Span { .. }));
        let is_joint = self.variant == Variant::Joint;
        match (root.role, &root.ty) {
            _ if self.storage.in_closure || !is_plain_path || root.twin_of.is_some() => Stability::Never,
            (Role::Param(_), Ty::Ref { mutable: false, .. }) if is_joint => Stability::Always,
            (Role::Param(position), _) if self.signature.reread_type(&self.signature.params[position]).is_some() => {
                Stability::IfHandedBack(place.root)
            }
            (Role::Local, ty @ Ty::Seq(SeqKind::Vec | SeqKind::Array, _))
                if root.outermost && root.disturbed_at < at && (is_joint || ty.is_numeric()) =>
            {
                Stability::Always
            }
            _ => Stability::Never,
        }
    }

    /// `place` as primal code, starting from `root`.
    pub(super) fn path(&mut self, root: TokenStream, place: &Place) -> TokenStream {
        self.need_steps(place);
        place.steps.iter().fold(root, |base, step| match step {
            Step::Field(_, member) => quote!(#base.#member),
            Step::Index(index) => {
                let index = self.program.vars.code(index);
                quote!(#base[#index])
            }
            Step::Span { start, len } => {
                let (start, len) = (self.program.vars.code(start), self.program.vars.code(len));
                quote!(#base[#start..#start + #len])
            }
            _ => base,
        })
    }

    /// Notes that the pullback reads a parameter. Returns the flag under which it can, unless it always can.
    pub(super) fn hand_back(&mut self, param: VarId, when: Mask) -> Option<TokenStream> {
        let info = &self.program.vars[param];
        if let Role::Param(position) = info.role {
            self.storage.reread.insert(position);
        }
        // A loop over the whole slice costs as much as copying it.
        if self.program.traversed.contains(&param)
            && matches!(info.ty.peeled(), Ty::Seq(SeqKind::Slice, element) if matches!(**element, Ty::Float(_)))
        {
            *self.storage.snapshots.entry(param).or_default() |= when;
            return None;
        }
        let usage = derived("use", &info.name);
        Some(quote!(__ad::stable(#usage)))
    }

    /// What it costs to have `var` in the reverse sweep of the loop that starts at `first_var`.
    fn cost(&self, var: VarId, first_var: VarId, depth: usize) -> usize {
        if var < first_var || self.storage.needs.contains_key(&var) {
            return 0;
        }
        match self.fusion.init(var) {
            None if self.program.vars[var].ty == Ty::Int => 0,
            Some(Init::Pure(_, inputs)) if depth < 6 => self.inputs_cost(inputs, first_var, depth + 1).min(STORE),
            Some(Init::Load { place, at, .. }) => match self.stability(place, *at) {
                Stability::Always => 0,
                Stability::IfHandedBack(_) => REREAD,
                Stability::Never => STORE,
            },
            _ => STORE,
        }
    }

    fn inputs_cost(&self, inputs: &[VarId], first_var: VarId, depth: usize) -> usize {
        inputs.iter().collect::<BTreeSet<_>>().into_iter().map(|&input| self.cost(input, first_var, depth)).sum()
    }

    /// Arranges for the reverse sweep to have `var`, if it needs it. Returns code as [`Self::save`] does.
    pub(super) fn provide(
        &mut self,
        var: VarId,
        annotation: Option<&TokenStream>,
        direct: bool,
    ) -> (TokenStream, TokenStream) {
        let Some(when) = self.storage.needs.remove(&var) else { return Default::default() };
        let (name, ty) = (self.name(var).clone(), &self.program.vars[var].ty);
        let tape = self.frame().tape.as_ref().map(|tape| (tape.index.clone(), tape.first_var));
        let annotation = annotation.into_iter();
        match (&tape, self.fusion.init(var)) {
            (Some((_, first_var)), Some(Init::Pure(code, inputs)))
                if *ty == Ty::Int || self.inputs_cost(inputs, *first_var, 0) < STORE =>
            {
                inputs.iter().for_each(|&input| self.need(input, when));
                self.storage.notes.push(format!("recomputed: `{name} = {code}`"));
                return (TokenStream::new(), quote!(let #name #(: #annotation)* = #code;));
            }
            (Some((index, _)), Some(Init::Load { place, at, code })) => {
                if let Some(restore) = self.reread(var, (place, *at), when, direct.then_some(index)) {
                    self.storage.notes.push(format!("read again: `{code}`"));
                    return (TokenStream::new(), quote!(let #name = #restore;));
                }
            }
            (None, Some(Init::Pure(code, inputs)))
                if *ty == Ty::Int && inputs.iter().all(|&input| self.is_length(input)) =>
            {
                inputs.iter().for_each(|&input| self.need(input, when));
                return (TokenStream::new(), quote!(let #name #(: #annotation)* = #code;));
            }
            (None, _) if direct && self.is_length(var) => {
                if let Some(param) = self.program.vars[var].len_of {
                    return self.length_again(&name, param);
                }
            }
            _ => {}
        }
        if tape.is_some() {
            self.storage.notes.push(format!("stored in each iteration: `{name}`"));
        }
        let kept = derived("kept", &name);
        let is_number = matches!(ty, Ty::Float(_) | Ty::Int);
        let copy = match ty {
            _ if is_number => quote!(#name),
            Ty::Plain => quote!(::core::clone::Clone::clone(&#name)),
            _ => quote!(__ad::value(&#name)),
        };
        let plain_columns = self.frame().columns.iter().filter(|(_, flag)| flag.to_string().ends_with("Yes")).count();
        let has_room =
            plain_columns < MOST_PLAIN_COLUMNS && !self.frame().tape.as_ref().is_some_and(|tape| tape.has_calls);
        match tape {
            Some((index, _)) if direct && is_number && (!self.is_always(when) || has_room) => {
                let (flag, column) = (self.flag(when), derived("ad_column", &name));
                self.frame().columns.push((name.clone(), flag));
                let otherwise = if ty.is_float() { quote!(__ad::math::of(0.0)) } else { quote!(0) };
                (TokenStream::new(), quote!(let #name = __ad::recall(#column, #index, || #otherwise);))
            }
            _ if direct && is_number => self.save(&name, true),
            _ if direct => {
                self.save(&kept, true);
                (quote!(let #kept = #copy;), quote!(let #name = #kept;))
            }
            _ if is_number => {
                self.slot(&kept, if ty.is_float() { quote!(__ad::math::of(0.0)) } else { quote!(0) });
                (quote!(#kept = #name;), quote!(let #name = #kept;))
            }
            _ => {
                self.slot(&kept, quote!(__ad::None));
                (quote!(#kept = __ad::Some(#copy);), quote!(let #name = __ad::ran(#kept);))
            }
        }
    }

    /// Whether `var` is the length of a slice that the pullback may be handed again.
    fn is_length(&self, var: VarId) -> bool {
        self.program.vars[var].len_of.is_some_and(|param| self.can_measure_again(param))
    }

    pub(super) fn can_measure_again(&self, param: VarId) -> bool {
        let whole = Place { root: param, steps: Vec::new(), floats: false, span: self.name(param).span() };
        matches!(self.program.vars[param].ty.peeled(), Ty::Seq(SeqKind::Slice, _))
            && matches!(self.stability(&whole, 0), Stability::IfHandedBack(_))
    }

    /// Keeps `name`, the length of `param`, only if `param` will not be handed over again.
    pub(super) fn length_again(&mut self, name: &Ident, param: VarId) -> (TokenStream, TokenStream) {
        if let Role::Param(position) = self.program.vars[param].role {
            self.storage.reread.insert(position);
        }
        let (kept, usage, again) =
            (derived("kept", name), derived("use", self.name(param)), derived("ad_again", self.name(param)));
        (
            quote!(let #kept = __ad::keep(__ad::not(__ad::stable(#usage)), || #name);),
            quote!(let #name = #kept.into_inner().unwrap_or_else(|| __ad::reread(#again).len());),
        )
    }

    /// Code that reads a load again, if that is possible. `index` is set if a column can back it up.
    fn reread(
        &mut self,
        var: VarId,
        (place, at): (&Place, usize),
        when: Mask,
        index: Option<&Ident>,
    ) -> Option<TokenStream> {
        let (name, root) = (self.name(var).clone(), self.name(place.root).clone());
        match self.stability(place, at) {
            Stability::Never => None,
            Stability::Always => {
                let path = self.path(quote!(#root), place);
                Some(quote!(__ad::value(&#path)))
            }
            Stability::IfHandedBack(param) => {
                let index = index.filter(|_| self.program.vars[var].ty.is_float())?;
                let (again, flag) = (derived("ad_again", &root), self.flag(when));
                let path = self.path(quote!(__ad::reread(#again)), place);
                let mut value = quote!(__ad::value(&#path));
                if let Some(stable) = self.hand_back(param, when) {
                    let column = derived("ad_column", &name);
                    self.frame().columns.push((name, quote!(__ad::and(#flag, __ad::not(#stable)))));
                    value = quote!(__ad::recall(#column, #index, || #value));
                }
                Some(if self.is_always(when) {
                    value
                } else {
                    quote!(if __ad::on(#flag) { #value } else { __ad::math::of(0.0) })
                })
            }
        }
    }
}
