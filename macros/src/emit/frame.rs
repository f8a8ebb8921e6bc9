//! What the reverse sweep needs from the forward sweep, and how it gets it.
//!
//! Statements are emitted last to first, so every use of a value is known when its definition is
//! reached. There it is recomputed, read again from memory that has not changed, or stored in the
//! [`Frame`] of the enclosing function or loop iteration.

use super::Emitter;
use crate::analysis::motion::Motion;
use crate::analysis::{ALWAYS, Mask, functions};
use crate::ir::{Call, Init, Place, Program, Role, SeqKind, Step, Stmt, Ty, VarId, walk};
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
    /// Set while code is reversed where it runs, whatever the variant.
    pub in_place: bool,
    pub windows: BTreeMap<VarId, super::window::Window>,
    /// Set while the current loop is emitted in blocks.
    pub lanes: Option<super::lanes::Lanes>,
    pub views: super::views::Views,
    /// The cosine of each sine's argument, and the other way round, where the function takes both.
    pub partners: BTreeMap<VarId, VarId>,
    /// The results that their own rules need.
    pub results: BTreeSet<VarId>,
    /// The variables that the reverse of their loop declares itself.
    pub supplied: BTreeSet<VarId>,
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
    pub counter: Option<VarId>,
    pub first_var: VarId,
    /// The values that some product of the body will need.
    pub factors: BTreeSet<VarId>,
    /// The candidate of a running extreme, which must be had from the index alone.
    pub candidate: Option<VarId>,
    /// How the reverse sweep gets that, and the integers that follow from the index.
    pub positions: BTreeMap<VarId, TokenStream>,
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

    /// Like [`Self::save`]. The pullback of a number's product with an invariant constant is stored once.
    pub(super) fn save_pullback(&mut self, call: &Call, pullback: &Ident, direct: bool) -> (TokenStream, TokenStream) {
        let (save, restore) = self.save(pullback, direct);
        let Some(inputs) = self.tape().and_then(|tape| self.motion_of(tape).invariant_factor(call)) else {
            return (save, restore);
        };
        let once = derived("kept_once", pullback);
        self.outer_slot(&once, &quote!(__ad::None), &inputs);
        (
            quote!(let #pullback = __ad::unless_of_numbers(#pullback, &mut #once); #save),
            quote!(#restore let #pullback = __ad::or_of_numbers(#pullback, &#once);),
        )
    }

    pub(super) fn stability(&self, place: &Place, at: usize) -> Stability {
        let root = &self.program.vars[place.root];
        let is_plain_path = place.steps.iter().all(|step| {
            matches!(step, Step::Field(None, _) | Step::Span { .. }) || self.fusion.position(step).is_some()
        });
        let is_joint = self.variant == Variant::Joint || self.storage.in_place;
        match (root.role, &root.ty) {
            _ if self.storage.in_closure || !is_plain_path => Stability::Never,
            _ if root.twin_of.is_some_and(|param| !self.has_tangents_in_line(param)) => Stability::Never,
            // A value is handed over again only with its tangent.
            (Role::Param(_), _)
                if self.signature.has_twins && (root.mutable || self.analysis.flow.is_written(place.root)) =>
            {
                Stability::Never
            }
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
        place.steps.iter().fold(root, |base, step| match (step, self.fusion.position(step)) {
            (Step::Field(_, member), _) => quote!(#base.#member),
            (_, Some(index)) => {
                index.var().into_iter().for_each(|var| self.need(var, ALWAYS));
                let index = self.program.vars.code(&index);
                let index = crate::foreign::index(&base, &index, place.span).filter(|_| !place.floats).unwrap_or(index);
                quote!(#base[#index])
            }
            (Step::Span { start, len }, _) => {
                step.vars().for_each(|var| self.need(var, ALWAYS));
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
        if self.program.traversed.contains(&self.program.vars.original(param))
            && matches!(info.ty.peeled(), Ty::Seq(SeqKind::Slice, element) if matches!(**element, Ty::Float(_)))
        {
            *self.storage.snapshots.entry(param).or_default() |= when;
            return None;
        }
        let usage = self.usage(param);
        Some(quote!(__ad::stable(#usage)))
    }

    /// The `Arg` of a parameter, or of its twin.
    pub(super) fn usage(&self, param: VarId) -> Ident {
        derived("use", self.name(self.program.vars.original(param)))
    }

    fn tape(&self) -> Option<&Tape> {
        self.storage.frames.last()?.tape.as_ref()
    }

    fn motion_of(&self, tape: &Tape) -> Motion<'_, '_> {
        Motion { facts: &self.fusion, first_var: tape.first_var, index: tape.counter }
    }

    fn is_invariant(&self, var: VarId) -> bool {
        self.tape().is_some_and(|tape| self.motion_of(tape).is_invariant(var))
    }

    /// Declares a variable outside the innermost loops in which each of `vars` is invariant.
    pub(super) fn outer_slot(&mut self, name: &Ident, initial: &TokenStream, vars: &[VarId]) {
        let is_invariant = |tape| vars.iter().all(|&var| self.motion_of(tape).is_invariant(var));
        let home = self.storage.frames.iter().rposition(|frame| !frame.tape.as_ref().is_some_and(is_invariant));
        if let Some(frame) = self.storage.frames.get_mut(home.unwrap_or(0)) {
            frame.slots.push(quote!(let mut #name = #initial;));
            frame.saved.push(name.clone());
        }
    }

    /// What it costs to have `var` in the reverse sweep of the loop that starts at `first_var`.
    fn cost(&self, var: VarId, first_var: VarId, depth: usize) -> usize {
        let is_factor = self.tape().is_some_and(|tape| tape.factors.contains(&var));
        if var < first_var || is_factor || self.storage.needs.contains_key(&var) || self.is_invariant(var) {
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
        let (save, restore) = self.choose(var, annotation, direct);
        let is_position =
            self.tape().is_some_and(|tape| tape.candidate == Some(var) || self.motion_of(tape).is_derived(var));
        if let Some(tape) = self.frame().tape.as_mut().filter(|_| is_position) {
            tape.positions.insert(var, restore.clone());
        }
        (save, restore)
    }

    fn choose(&mut self, var: VarId, annotation: Option<&TokenStream>, direct: bool) -> (TokenStream, TokenStream) {
        let Some(when) = self.storage.needs.remove(&var).filter(|_| !self.storage.supplied.contains(&var)) else {
            return Default::default();
        };
        let (name, ty) = (self.name(var).clone(), &self.program.vars[var].ty);
        let tape = self.frame().tape.as_ref().map(|tape| (tape.index.clone(), tape.first_var));
        let annotation = annotation.into_iter();
        let is_candidate = self.tape().is_some_and(|tape| tape.candidate == Some(var));
        let is_moving = |place| self.tape().is_some_and(|tape| self.motion_of(tape).moving(place).is_some());
        match (&tape, self.fusion.init(var)) {
            (_, Some(Init::Load { place, .. })) if is_candidate && !is_moving(place) => {}
            (_, Some(Init::Pure(..))) if is_candidate => {}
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
            (Some(_), Some(Init::Locate { place, .. })) => {
                if let Some(position) = self.fusion.position(&Step::Key(var)) {
                    position.var().into_iter().for_each(|position| self.need(position, ALWAYS));
                    let (rest, layout, position) =
                        (derived("ad_rest", &name), self.layout(place), self.program.vars.code(&position));
                    let (save, restore) = self.save(&rest, direct);
                    return (
                        quote!(let #rest = #layout.rest(&#name); #save),
                        quote!(#restore let #name = #rest.key(#position);),
                    );
                }
            }
            // A pullback may be stored in its caller's loop.
            (None, Some(Init::Pure(code, inputs)))
                if (*ty == Ty::Int && inputs.iter().all(|&input| self.is_length(input)))
                    || (ty.is_float() && self.is_free(inputs)) =>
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
        let kept = derived("kept", &name);
        let is_number = matches!(ty, Ty::Float(_) | Ty::Int);
        let copy = match ty {
            _ if is_number => quote!(#name),
            Ty::Plain => quote!(::core::clone::Clone::clone(&#name)),
            _ => quote!(__ad::value(&#name)),
        };
        let zero = if ty.is_float() { quote!(__ad::math::of(0.0)) } else { quote!(0) };
        if self.is_invariant(var) && *ty != Ty::Plain {
            self.storage.notes.push(format!("stored once for its loop: `{name}`"));
            self.outer_slot(&kept, &if is_number { zero } else { quote!(__ad::None) }, &[var]);
            return match is_number {
                true => (quote!(#kept = #name;), quote!(let #name = #kept;)),
                false => (quote!(#kept = __ad::Some(#copy);), quote!(let #name = __ad::ran(#kept);)),
            };
        }
        if tape.is_some() {
            self.storage.notes.push(format!("stored in each iteration: `{name}`"));
        }
        let plain_columns = self.frame().columns.iter().filter(|(_, flag)| flag.to_string().ends_with("Yes")).count();
        let has_room =
            plain_columns < MOST_PLAIN_COLUMNS && !self.frame().tape.as_ref().is_some_and(|tape| tape.has_calls);
        match tape {
            Some((index, _)) if direct && is_number && (!self.is_always(when) || has_room || is_candidate) => {
                let (flag, column) = (self.flag(when), derived("ad_column", &name));
                self.frame().columns.push((name.clone(), flag));
                let alone = quote!(__ad::recall(#column, #index, || #zero));
                let value = self.by_lanes(&name, Some(&column), None, (alone, &zero));
                (TokenStream::new(), quote!(let #name = #value;))
            }
            _ if direct && is_number => self.save(&name, true),
            _ if direct => {
                self.save(&kept, true);
                (quote!(let #kept = #copy;), quote!(let #name = #kept;))
            }
            _ if is_number => {
                self.slot(&kept, zero);
                (quote!(#kept = #name;), quote!(let #name = #kept;))
            }
            _ => {
                self.slot(&kept, quote!(__ad::None));
                (quote!(#kept = __ad::Some(#copy);), quote!(let #name = __ad::ran(#kept);))
            }
        }
    }

    /// Whether a split variant's reverse sweep has each of `inputs` in any case.
    fn is_free(&self, inputs: &[VarId]) -> bool {
        let is_free = |input: &VarId| self.storage.needs.contains_key(input) || self.storage.results.contains(input);
        self.variant == Variant::Split && inputs.iter().all(is_free)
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
        let (kept, usage, again) = (
            derived("kept", name),
            self.usage(param),
            derived("ad_again", self.name(self.program.vars.original(param))),
        );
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
        let (source, param) = match self.stability(place, at) {
            Stability::Never => return None,
            Stability::Always => (quote!(#root), None),
            Stability::IfHandedBack(param) => {
                let again = derived("ad_again", &root);
                let index = index.filter(|_| self.program.vars[var].ty.is_float())?;
                (quote!((*__ad::reread(#again))), Some((param, index)))
            }
        };
        let path = self.path(source.clone(), place);
        let moving =
            self.tape().filter(|_| self.storage.lanes.is_some()).and_then(|tape| self.motion_of(tape).moving(place));
        let (mut alone, mut column) = (quote!(__ad::value(&#path)), None);
        let zero = quote!(__ad::math::of(0.0));
        let mut conditions = Vec::from_iter(param.map(|_| when));
        // The tangents of a constant are not there.
        conditions.extend(self.program.vars[place.root].twin_of.map(|param| self.analysis.flow.mask(param)));
        conditions.retain(|&mask| !self.is_always(mask));
        let flags = conditions.iter().map(|&mask| self.flag(mask));
        let flag = flags.reduce(|a, b| quote!(__ad::and(#a, #b))).unwrap_or(quote!(__ad::Yes));
        if let Some((param, index)) = param
            && let Some(stable) = self.hand_back(param, when)
        {
            let name = column.insert(derived("ad_column", &name));
            alone = quote!(__ad::recall(#name, #index, || #alone));
            let name = self.name(var).clone();
            self.frame().columns.push((name, quote!(__ad::and(#flag, __ad::not(#stable)))));
        }
        if !conditions.is_empty() {
            alone = quote!(if __ad::on(#flag) { #alone } else { #zero });
        }
        let Some(moving) = moving.filter(|_| self.program.vars[var].ty.is_float()) else { return Some(alone) };
        let values = self.path(source, &moving.sequence);
        Some(self.by_lanes(&name, column.as_ref(), Some((values, &moving, flag)), (alone, &zero)))
    }
}

/// The operands that the rules of a block's own statements name, and that cannot be computed again.
pub(super) fn named_operands(block: &[Stmt], fusion: &crate::analysis::fusion::Fusion) -> BTreeSet<VarId> {
    let mut named = BTreeSet::new();
    for stmt in block {
        let Stmt::Scalar { out, rule, args } = stmt else { continue };
        for (position, _) in args.iter().enumerate().filter(|(_, (_, active))| *active) {
            rule.term(position, &TokenStream::new(), false, &mut |operand| {
                named.extend(args.get(operand).map_or(Some(*out), |(atom, _)| atom.var()));
                TokenStream::new()
            });
        }
    }
    named.retain(|&var| !matches!(fusion.init(var), Some(Init::Pure(_, inputs)) if inputs.len() != 1));
    named
}
