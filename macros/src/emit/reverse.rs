//! Reverse mode: the primal statements in order, then the transposes of the linear ones backwards.

use super::Emitter;
use super::frame::{Frame, named_operands};
use super::sink::declared;
use crate::analysis::ALWAYS;
use crate::analysis::fusion::{Seeds, seed_name};
use crate::ir::{Atom, Function, Head, Loop, Place, Role, Stmt, Ty, VarId};
use crate::names::{at, derived, local};
use crate::scalar_rules::RESULT;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::Lifetime;

/// The two sweeps of a block.
#[derive(Default)]
pub(super) struct Sweeps {
    /// One for each statement.
    pub forward: Vec<TokenStream>,
    /// Declares the adjoints of the block's variables.
    pub adjoints: TokenStream,
    pub reverse: TokenStream,
}

/// Where a block stands.
#[derive(Clone, Default)]
pub(super) struct Position {
    /// Whether it is a frame's outermost block, whose variables the reverse sweep can take as they are.
    outermost: bool,
    /// How many leading statements can end a loop before the iteration counts.
    silent: usize,
    /// The adjoints that were known before the enclosing loop ran.
    seeds: Seeds,
    /// The statements to reverse early.
    plan: BTreeMap<usize, Seeds>,
    /// The labels between here and the function, innermost last, each with whether it is a taped loop.
    enclosing: Vec<(Lifetime, Exit)>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Exit {
    Plain,
    /// Leaving it pushes its frame.
    Taped,
    /// `continue` goes to this block's end, where the iteration is reversed.
    Fused(Lifetime),
    /// Any exit goes to this block's end, since the loop is running again.
    Replayed(Lifetime),
}

pub(super) fn push_marker(label: &Lifetime) -> Ident {
    format_ident!("__push_{}", label.ident)
}

/// How many statements open a loop's body that can only end the loop, with nothing to reverse.
fn silent_prefix(inner: &Loop) -> usize {
    let is_silent = |stmt: &&Stmt| !stmt.is_linear() && !stmt.exits().contains(&(&inner.label, true));
    inner.body.iter().take_while(is_silent).count()
}

impl Emitter<'_> {
    pub(super) fn split_variant(&mut self) -> TokenStream {
        let function = &self.program.function;
        self.storage.results = named_operands(&function.body, &self.fusion);
        let (mut forward, reverse) = self.sweeps(function, Position::default());
        let (mut snapshots, mut restores) = (TokenStream::new(), self.tangents_handed_back());
        let mut finish = TokenStream::new();
        for (param, when) in std::mem::take(&mut self.storage.snapshots) {
            let (flag, name, usage) = (self.flag(when), self.name(param), self.usage(param));
            let (copy, again) = (derived("ad_copy", name), derived("ad_again", name));
            let code = quote!(let #copy = __ad::snapshot(__ad::and(#flag, __ad::not(__ad::stable(#usage))), #name););
            // A twin's values are declared by the body.
            if self.program.vars[param].twin_of.is_some() { &mut forward } else { &mut snapshots }.extend(code);
            restores.extend(quote!(let #again = #copy.values().or(#again);));
            finish = quote!(#copy.finish(); #finish);
        }
        let (result, loans) = (self.returned(function), self.loans());
        let mut reverse = quote!(#restores #reverse #finish);
        if self.is_long() {
            reverse = quote!(__ad::run_from_stack(#[inline(always)] move || { #reverse }););
        }
        let pullback = self.signature.pullback(&self.storage.reread, &reverse);
        let loans_name = local("ad_loans");
        quote!(#snapshots #forward let #loans_name = #loans; (#result, #pullback, __ad::kind(), #loans_name))
    }

    pub(super) fn joint_variant(&mut self) -> Option<TokenStream> {
        let function = &self.program.function;
        let seed = local("ad_seed");
        let mut seeds = Seeds::from([(function.result, quote!(#seed))]);
        if function.has_twins {
            let adjoint = self.d(function.result.twin());
            seeds.insert(function.result.twin(), quote!((*#adjoint)));
        }
        let plan = self.fusion.plan(&function.body, &seeds);
        if plan.is_empty() || !matches!(self.signature.result_ty, Ty::Float(_)) {
            return None;
        }
        let (forward, reverse) = self.sweeps(function, Position { plan, ..Position::default() });
        let result = self.returned(function);
        Some(quote!(#forward #reverse #result))
    }

    pub(super) fn closure_sweeps(&mut self, function: &Function) -> (TokenStream, TokenStream) {
        let in_closure = std::mem::replace(&mut self.storage.in_closure, true);
        let sweeps = self.sweeps(function, Position::default());
        self.storage.in_closure = in_closure;
        sweeps
    }

    /// The sweeps of a function. The reverse one starts from `ad_seed` and the parameters' slots.
    fn sweeps(&mut self, function: &Function, position: Position) -> (TokenStream, TokenStream) {
        let is_joint = !position.plan.is_empty();
        self.storage.frames.push(Frame::default());
        let sweeps = self.block(&function.body, &Position { outermost: true, ..position });
        let (mut entry, mut opened, mut restores) = (TokenStream::new(), TokenStream::new(), TokenStream::new());
        for &param in function.params.iter().chain(function.closure.iter().map(|info| &info.captures)) {
            let (save, restore) = self.provide(param, None, true);
            entry.extend(save);
            restores.extend(restore);
            if self.analysis.flow.has_shadow(param) {
                entry.extend(self.measure(param));
                if self.can_measure_again(param) {
                    let (save, restore) = self.length_again(&derived("ad_len", self.name(param)), param);
                    entry.extend(save);
                    opened.extend(restore);
                }
                opened.extend(self.open(param));
            }
        }
        let slots = self.storage.frames.pop().unwrap_or_default().slots;
        let body = Self::until_return(&function.body, &sweeps.forward, &function.label);
        let (Sweeps { adjoints, reverse, .. }, seed, result) = (sweeps, local("ad_seed"), self.d(function.result));
        let kind = self.kind(function.result);
        let seeded = quote!(#restores #kind.is(__ad::kind_of(&#seed)); #result = #seed; #reverse);
        if is_joint {
            let body = declared(quote!(#adjoints #(#slots)*), body);
            (quote!(#entry #opened #body), quote!({ #seeded }))
        } else {
            let body = declared(quote!(#(#slots)*), body);
            (quote!(#entry #body), quote!(#opened #adjoints #seeded))
        }
    }

    fn block(&mut self, block: &[Stmt], position: &Position) -> Sweeps {
        let leaves: Vec<bool> =
            block.iter().enumerate().map(|(i, stmt)| i >= position.silent && !stmt.exits().is_empty()).collect();
        if !leaves.contains(&true) {
            self.pair_sines(block);
        }
        let first_exit = leaves.iter().position(|&leaves| leaves).unwrap_or(block.len());
        let mut sweeps = Sweeps { forward: vec![TokenStream::new(); block.len()], ..Sweeps::default() };
        // Each is in the order of the reverse sweep, for the statements since the last exit.
        let (mut restores, mut transposes): (Vec<TokenStream>, TokenStream) = Default::default();
        for (i, stmt) in block.iter().enumerate().rev() {
            let mut passed = TokenStream::new();
            if leaves[i] && !transposes.is_empty() {
                let flag = self.fresh("passed");
                self.slot(&flag, quote!(false));
                passed = quote!(#flag = true;);
                let restores = restores.drain(..).rev();
                transposes = quote!(if #flag { #(#restores)* #transposes });
            }
            let direct = position.outermost && i < first_exit;
            let declares = match stmt {
                Stmt::Let { var, annotation, .. } => vec![(*var, annotation.as_ref())],
                Stmt::Call(call) => vec![(call.out, None), (call.loans, None)],
                _ => Vec::new(),
            };
            let mut saves = TokenStream::new();
            for (var, annotation) in declares {
                let (save, restore) = self.provide(var, annotation, direct);
                saves.extend(save);
                restores.push(restore);
                if self.analysis.flow.has_shadow(var) {
                    sweeps.adjoints.extend(self.declare_shadow(var, true));
                }
            }
            let inner = Position {
                outermost: false,
                silent: 0,
                seeds: position.seeds.clone(),
                plan: BTreeMap::new(),
                enclosing: position.enclosing.clone(),
            };
            let (forward, reverse) = match position.plan.get(&i) {
                Some(seeds) => (self.fused(stmt, seeds, inner), TokenStream::new()),
                None if i < position.silent => self.stmt(stmt, direct, &inner.without_tape(), &mut restores),
                None => self
                    .scheduled(&block[..=i], &inner)
                    .unwrap_or_else(|| self.stmt(stmt, direct, &inner, &mut restores)),
            };
            sweeps.forward[i] = quote!(#forward #saves #passed);
            transposes.extend(reverse);
        }
        let restores = restores.iter().rev();
        sweeps.reverse = if transposes.is_empty() { transposes } else { quote!(#(#restores)* #transposes) };
        sweeps
    }

    /// The sweeps of the last of `stmts`, if it is a loop that is checkpointed or parallel.
    fn scheduled(&mut self, stmts: &[Stmt], position: &Position) -> Option<(TokenStream, TokenStream)> {
        let (stmt @ Stmt::Loop(inner), before) = stmts.split_last()? else { return None };
        let marker = self.fusion.marker(inner).filter(|_| stmt.is_linear())?;
        if self.fusion.is_marked(inner, Role::Checkpoint) {
            return Some(self.checkpointed(inner, (marker, before), position));
        }
        let parallel = self.parallel(inner).filter(|_| !self.storage.in_closure)?;
        Some(self.parallel_sweeps(inner, &parallel, position))
    }

    /// Runs one iteration and reverses it. An exit from it goes to the end of the block `next`.
    pub(super) fn iteration(&mut self, inner: &Loop, position: Position, next: &Lifetime) -> TokenStream {
        self.storage.frames.push(Frame::default());
        let Sweeps { forward, adjoints, reverse } = self.block(&inner.body, &position);
        let slots = self.storage.frames.pop().unwrap_or_default().slots;
        let leaves =
            inner.body.iter().enumerate().position(|(i, stmt)| i >= position.silent && !stmt.exits().is_empty());
        let (before, rest) = forward.split_at(leaves.unwrap_or(forward.len()));
        let rest = (!rest.is_empty()).then(|| quote!(#next: { #(#rest)* }));
        declared(quote!(#adjoints #(#slots)*), quote!(#(#before)* #rest { #reverse }))
    }

    /// Where a block takes both the sine and the cosine of a value, each is the other's slope.
    fn pair_sines(&mut self, block: &[Stmt]) {
        let mut seen = BTreeMap::new();
        for stmt in block {
            let Stmt::Scalar { out, rule, args } = stmt else { continue };
            let Some(angle) = args[0].0.var().filter(|_| matches!(rule.name, "sin" | "cos")) else { continue };
            let is_declared = block.iter().any(|stmt| matches!(stmt, Stmt::Let { var, .. } if var == out));
            if !is_declared {
                continue;
            }
            seen.insert((angle, rule.name == "sin"), *out);
            if let Some(&other) = seen.get(&(angle, rule.name != "sin")) {
                self.storage.partners.extend([(*out, other), (other, *out)]);
                [*out, other].into_iter().for_each(|var| self.need(var, self.analysis.flow.mask(angle)));
            }
        }
    }

    /// A nested block's sweeps, each as one piece.
    pub(super) fn nested(&mut self, block: &[Stmt], position: &Position) -> (TokenStream, TokenStream) {
        let Sweeps { forward, adjoints, reverse } = self.block(block, position);
        (quote!(#(#forward)*), if reverse.is_empty() { reverse } else { quote!(#adjoints #reverse) })
    }

    fn stmt(
        &mut self,
        stmt: &Stmt,
        direct: bool,
        position: &Position,
        restores: &mut Vec<TokenStream>,
    ) -> (TokenStream, TokenStream) {
        match stmt {
            Stmt::Call(call) => {
                let (forward, pullback, reverse) =
                    if call.has_twins { self.second_call(call) } else { self.split_call(call) };
                let (save, restore) = self.save_pullback(call, &pullback, direct);
                restores.push(restore);
                (quote!(#forward #save), reverse)
            }
            Stmt::Branch { head, arms } => self.both_branches(head, arms, position),
            Stmt::Loop(inner) if stmt.is_linear() => self.taped(inner, position),
            Stmt::Loop(inner) => {
                let (body, _) = self.nested(&inner.body, &position.inside(&inner.label, Exit::Plain));
                (self.repeat(inner, &body), TokenStream::new())
            }
            Stmt::Scope { label, body } => {
                let (forward, reverse) = self.nested(body, &position.inside(label, Exit::Plain));
                (quote!(#label: { #forward }), if reverse.is_empty() { reverse } else { quote!({ #reverse }) })
            }
            Stmt::Exit { label, repeat } => (position.exit(label, *repeat), TokenStream::new()),
            _ => (self.primal(stmt), self.transpose(stmt, &position.seeds)),
        }
    }

    fn both_branches(&mut self, head: &Head, arms: &[Vec<Stmt>], position: &Position) -> (TokenStream, TokenStream) {
        let (mut forward, reverse): (Vec<_>, Vec<_>) = arms.iter().map(|arm| self.nested(arm, position)).unzip();
        if reverse.iter().all(TokenStream::is_empty) {
            return (Self::branch(head, &forward), TokenStream::new());
        }
        let taken = self.fresh("taken");
        self.slot(&taken, if arms.len() < 255 { quote!(0_u8) } else { quote!(0_u32) });
        let mut cases = TokenStream::new();
        for (arm, reverse) in reverse.iter().enumerate().filter(|(_, reverse)| !reverse.is_empty()) {
            let (number, own) = (Literal::usize_unsuffixed(arm + 1), &forward[arm]);
            forward[arm] = quote!(#taken = #number; #own);
            cases.extend(quote!(#number => { #reverse }));
        }
        (Self::branch(head, &forward), quote!(match #taken { #cases _ => {} }))
    }

    /// A statement that is reversed as it runs, from the given adjoints.
    fn fused(&mut self, stmt: &Stmt, seeds: &Seeds, position: Position) -> TokenStream {
        let mut code = TokenStream::new();
        let mut known = Seeds::new();
        for (&var, seed) in seeds {
            let name = seed_name(self.program, var);
            code.extend(quote!(let #name = #seed;));
            known.insert(var, quote!(#name));
        }
        // The variables of enclosing blocks are still in scope, so they need no storage.
        let needs = std::mem::take(&mut self.storage.needs);
        match stmt {
            Stmt::Call(call) if call.has_twins => code.extend(self.second_joint_call(call, &known)),
            Stmt::Call(call) => code.extend(self.joint_call(call, &known[&call.out])),
            Stmt::Loop(inner) => {
                self.storage
                    .notes
                    .push("reversed one iteration at a time: a loop whose seed is known before it runs".to_owned());
                let next = Lifetime::new(&format!("'next_{}", inner.label.ident), inner.label.span());
                let (silent, plan) = (silent_prefix(inner), self.fusion.plan(&inner.body, &known));
                let position = Position {
                    outermost: true,
                    silent,
                    seeds: known,
                    plan,
                    ..position.inside(&inner.label, Exit::Fused(next.clone()))
                };
                self.storage.lanes = self.fused_lanes(inner);
                let windows = if self.storage.lanes.is_some() { BTreeMap::new() } else { self.windows(inner) };
                let slides: Vec<_> = windows.iter().map(|(&root, window)| self.slide(root, window)).collect();
                let [opened, advanced, closed] =
                    [0, 1, 2].map(|part| slides.iter().map(|slide| slide[part].clone()).collect::<TokenStream>());
                // An enclosing loop's windows are read by none of this loop's statements.
                let outer_windows = std::mem::replace(&mut self.storage.windows, windows);
                let iteration = self.iteration(inner, position, &next);
                self.storage.windows = outer_windows;
                let body = quote!(#iteration #advanced);
                let body = match self.storage.lanes.take() {
                    Some(lanes) => self.in_fused_lanes(lanes, inner, &body),
                    None => self.repeat(inner, &body),
                };
                code.extend(quote!(#opened #body #closed));
            }
            _ => {}
        }
        self.storage.needs = needs;
        code
    }

    fn transpose(&mut self, stmt: &Stmt, seeds: &Seeds) -> TokenStream {
        for place in stmt.accesses().into_iter().filter_map(|(_, place, _)| place) {
            self.need_steps(place);
        }
        match stmt {
            Stmt::Scalar { out, rule, args } => {
                let (seed, guarded) = (self.d(*out).into_token_stream(), self.analysis.discardable.contains(out));
                let guarded = guarded && args.iter().all(|(atom, _)| atom.var().is_some());
                let mut code = TokenStream::new();
                for (position, (atom, active)) in args.iter().enumerate() {
                    let Some(var) = atom.var().filter(|_| *active) else { continue };
                    let term = match self.storage.partners.get(out).map(|&partner| self.name(partner)) {
                        Some(cosine) if rule.name == "sin" => quote!(__ad::math::times(#seed, #cosine)),
                        Some(sine) => quote!(__ad::math::times(#seed, -#sine)),
                        None => rule.term(position, &seed, guarded, &mut |operand| {
                            let atom = if operand == RESULT { Atom::Var(*out) } else { args[operand].0.clone() };
                            atom.var().into_iter().for_each(|operand| self.need(operand, self.analysis.flow.mask(var)));
                            self.program.vars.code(&atom)
                        }),
                    };
                    let adjoint = self.d(var);
                    code.extend(self.if_live(var, quote!(#adjoint += #term;)));
                }
                code
            }
            Stmt::Move { to, from, .. } => self.drain(to, from.as_ref()),
            Stmt::Add { to, from, negate } => {
                let seed = match to.whole().and_then(|sum| seeds.get(&sum)) {
                    Some(seed) => seed.clone(),
                    None if to.floats => self.float_mut(to),
                    None => {
                        let shadow = self.shadow_mut(to);
                        quote!(__ad::math::of(__ad::Castable::widen(#shadow)))
                    }
                };
                let adjoint = self.d(*from);
                if *negate { quote!(#adjoint -= #seed;) } else { quote!(#adjoint += #seed;) }
            }
            Stmt::Cast { to, from } => {
                let (seed, target) = (self.d(*to), self.shadow_mut(from));
                self.if_live(from.root, quote!(__ad::add_cast(#target, __ad::Some(&#seed));))
            }
            Stmt::PutBack { loans, .. } => {
                self.need(*loans, ALWAYS);
                self.put_back(stmt, &quote!(Reverse))
            }
            _ => TokenStream::new(),
        }
    }

    /// The transpose of `to = from`.
    fn drain(&mut self, to: &Place, from: Option<&Place>) -> TokenStream {
        let is_written_once = |var: &VarId| !self.is_slot(*var) && !self.program.vars[*var].mutable;
        let (once, target) = (to.whole().filter(is_written_once), self.shadow_mut(to));
        let clear = if once.is_some() { TokenStream::new() } else { quote!(__ad::clear(#target);) };
        let Some(from) = from else { return clear };
        let is_float = |place: &Place| place.whole().is_some_and(|var| self.is_local_float(var));
        let code = if to.floats && from.floats && (is_float(to) || is_float(from)) {
            let seed = once.map_or(quote!(__ad::take(#target)), |var| self.d(var).into_token_stream());
            let source = self.float_mut(from);
            quote!(#source += #seed;)
        } else {
            let source = self.shadow_mut(from);
            quote_spanned!(at(to.span)=> __ad::drain(#target, #source);)
        };
        let guarded = self.if_live(from.root, code.clone());
        if clear.is_empty() || self.is_always(self.analysis.flow.mask(from.root)) {
            guarded
        } else {
            quote!(#guarded else { #clear })
        }
    }
}

impl Position {
    pub(super) fn inside(&self, label: &Lifetime, exit: Exit) -> Position {
        let mut position = self.clone();
        position.enclosing.push((label.clone(), exit));
        position
    }

    /// The position of a taped loop's body.
    pub(super) fn taped(&self, inner: &Loop) -> Position {
        Position { outermost: true, silent: silent_prefix(inner), ..self.inside(&inner.label, Exit::Taped) }
    }

    /// The position of a loop's body that is emitted apart from the loops around it.
    pub(super) fn only(&self, label: &Lifetime, exit: Exit) -> Position {
        Position {
            outermost: true,
            seeds: self.seeds.clone(),
            enclosing: vec![(label.clone(), exit)],
            ..Position::default()
        }
    }

    pub(super) fn seeded(self, plan: BTreeMap<usize, Seeds>, seeds: Seeds) -> Position {
        Position { plan, seeds, ..self }
    }

    /// The position of a statement that ends the innermost loop before its iteration counts.
    fn without_tape(mut self) -> Position {
        self.enclosing
            .last_mut()
            .into_iter()
            .filter(|(_, exit)| *exit == Exit::Taped)
            .for_each(|(_, exit)| *exit = Exit::Plain);
        self
    }

    /// Leaves for `label`, after pushing the frame of each loop on the way.
    pub(super) fn exit(&self, label: &Lifetime, repeat: bool) -> TokenStream {
        let target = self.enclosing.iter().rposition(|(own, _)| own == label);
        let crossed = self.enclosing[target.unwrap_or(0)..].iter().rev();
        let pushes = crossed.filter(|(_, exit)| *exit == Exit::Taped).map(|(own, _)| push_marker(own));
        if let (None | Some(0), Some((_, Exit::Replayed(next)))) = (target, self.enclosing.first()) {
            return quote!(#(#pushes)* break #next;);
        }
        match target.map(|target| &self.enclosing[target].1) {
            Some(Exit::Fused(next)) if repeat => quote!(#(#pushes)* break #next;),
            _ if repeat => quote!(#(#pushes)* continue #label;),
            _ => quote!(#(#pushes)* break #label;),
        }
    }
}
