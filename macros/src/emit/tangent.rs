//! Forward mode as a pass from IR to IR. The reverse of the result gives second derivatives.
//!
//! The tangent of `x` becomes a value, `ad_dot_x`, which primal statements compute. Its own shadow
//! belongs to a new variable, the *twin* of `x`. A linear statement is linear in tangents too, so it
//! is repeated for the twins; only a scalar rule needs more. The twin of an unchanging float also has
//! the tangent as its value, so that the reverse sweep can store or recompute it.

use super::Emitter;
use crate::analysis::Analysis;
use crate::ir::{
    Atom, Block, Call, CallArg, Closure, Function, Init, Place, Program, Role, Step, Stmt, Ty, Var, VarId, Vars,
};
use crate::names::{Variant, derived};
use crate::scalar_rules::{RESULT, Rule, TANGENTS};
use crate::signature::Signature;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use std::collections::BTreeSet;

/// Transforms the closures of nested derivatives, or with `whole`, the function and all its closures.
pub fn with_tangents(mut program: Program, signature: &Signature, whole: bool) -> Program {
    let analysis = Analysis::of(&mut program);
    let mut emitter = Emitter::new(&program, &analysis, signature, Variant::Forward, false);
    emitter.carry_tangent_values();
    let mut pass = Pass { emitter, vars: program.vars.clone(), valued: BTreeSet::new() };
    let mut function = program.function.clone();
    if whole {
        function = pass.function(&function);
    } else {
        pass.nested_closures(&mut function.body);
    }
    let Pass { emitter: Emitter { kinds, flags, .. }, vars, .. } = pass;
    Program { vars, function, mentioned: (kinds, flags), ..program }
}

struct Pass<'a> {
    /// Writes the primal statements that compute tangents.
    emitter: Emitter<'a>,
    vars: Vars,
    /// The variables whose twins have values.
    valued: BTreeSet<VarId>,
}

impl Pass<'_> {
    fn nested_closures(&mut self, block: &mut Block) {
        for stmt in block {
            match stmt {
                Stmt::Let { init: Init::Closure(inner), .. } => self.nested_closures(&mut inner.body),
                Stmt::Call(call) => {
                    for arg in &mut call.args {
                        match &mut arg.closure {
                            Some(Closure::Compiled(inner, _)) if call.callee.is_nested() => {
                                **inner = self.function(inner)
                            }
                            Some(Closure::Compiled(inner, _)) => self.nested_closures(&mut inner.body),
                            _ => {}
                        }
                    }
                }
                _ => stmt.blocks_mut().iter_mut().for_each(|inner| self.nested_closures(inner)),
            }
        }
    }

    fn twin(&mut self, var: VarId) -> VarId {
        let twin = var.twin();
        if self.vars[twin].twin_of.is_none() {
            let name = derived("ad_twin", &self.vars[var].name);
            self.vars[twin] = Var { name, twin_of: Some(var), poly: None, len_of: None, ..self.vars[var].clone() };
        }
        twin
    }

    fn place(&mut self, place: &Place) -> Place {
        Place { root: self.twin(place.root), ..place.clone() }
    }

    fn whole(&self, root: VarId) -> Place {
        let var = &self.vars[root];
        Place { root, steps: Vec::new(), floats: var.ty.has_floats(), span: var.name.span() }
    }

    /// The twins of the parameters and of the result become parameters.
    fn function(&mut self, function: &Function) -> Function {
        let inputs = function.closure.iter().map(|info| &info.captures).chain(&function.params);
        let twins: Vec<VarId> = inputs.chain([&function.result]).map(|&var| self.twin(var)).collect();
        let result = &mut self.vars[function.result.twin()];
        result.name = crate::names::local("ad_twin");
        (result.role, result.ty) =
            (Role::ClosureParam, if matches!(result.ty, Ty::Float(_)) { result.ty.clone() } else { Ty::Named });
        let mut body = vec![Stmt::Plain(self.emitter.open_tangents(function))];
        for &param in function.params.iter().filter(|_| function.closure.is_none()) {
            if self.emitter.has_tangents_in_line(param) {
                body.push(Stmt::Plain(self.emitter.tangents_in_line(param)));
            }
        }
        body.extend(self.block(&function.body));
        Function { params: [&function.params[..], &twins].concat(), body, has_twins: true, ..function.clone() }
    }

    fn block(&mut self, block: &[Stmt]) -> Block {
        let mut out = Block::new();
        for (position, stmt) in block.iter().enumerate() {
            match stmt {
                Stmt::Let { var, .. } => self.declaration(stmt, *var, self.is_defined(block, position), &mut out),
                Stmt::Scalar { out: result, rule, args } => {
                    out.push(stmt.clone());
                    self.scalar(*result, rule, args, &mut out);
                }
                Stmt::Call(call) => self.call(call, &mut out),
                Stmt::Branch { .. } | Stmt::Loop(_) | Stmt::Scope { .. } => {
                    let mut nested = stmt.clone();
                    nested.blocks_mut().iter_mut().for_each(|inner| *inner = self.block(inner));
                    out.push(nested);
                }
                _ if stmt.is_linear() => {
                    out.push(stmt.clone());
                    match position.checked_sub(2).and_then(|earlier| self.is_defined(block, earlier)) {
                        Some(var) => self.load(stmt, var, &mut out),
                        None => out.push(Stmt::Plain(self.emitter.tangent(stmt, false, false))),
                    }
                    out.push(self.for_twins(stmt));
                }
                _ => out.push(stmt.clone()),
            }
        }
        out
    }

    /// The float that is declared at `position`, if it gets its one tangent straight after its value.
    fn is_defined(&self, block: &[Stmt], position: usize) -> Option<VarId> {
        let [Stmt::Let { var, .. }, Stmt::Initialised(_), next, ..] = &block[position..] else { return None };
        let target = match next {
            Stmt::Scalar { out, .. } => Some(*out),
            _ => self.emitter.loads_float(next),
        };
        target.filter(|target| target == var)
    }

    /// The tangent of a float that `stmt` copies, as the value of its twin.
    fn load(&mut self, stmt: &Stmt, var: VarId, out: &mut Block) {
        let twin = self.twin(var);
        self.valued.insert(var);
        if let (Stmt::Move { from: Some(from), .. }, Some(Init::Load { place, at, .. })) =
            (stmt, self.emitter.fusion.init(var))
            && (from.root, &from.steps) == (place.root, &place.steps)
            && self.emitter.has_tangents_in_line(place.root)
            && place.steps.iter().all(|step| matches!(step, Step::Index(_) | Step::Span { .. }))
        {
            let (place, flag) = (self.place(place), self.emitter.flag(self.emitter.analysis.flow.mask(place.root)));
            let element = self.emitter.path(self.vars[place.root].name.to_token_stream(), &place);
            let code = quote!(if __ad::on(#flag) { #element } else { __ad::math::of(0.0) });
            self.define(twin, Init::Load { code, place, at: *at }, out);
            out.push(self.published(var));
        } else {
            out.push(Stmt::Plain(self.emitter.tangent(stmt, false, false)));
            self.define(twin, Init::Opaque(self.value_of(var)), out);
        }
    }

    /// Makes the value of a float's twin its tangent.
    fn published(&self, var: VarId) -> Stmt {
        let (dot, value) = (self.emitter.d(var), &self.vars[var.twin()].name);
        Stmt::Plain(quote!(#dot = __ad::Batch([#value]);))
    }

    fn declaration(&mut self, stmt: &Stmt, var: VarId, defined: Option<VarId>, out: &mut Block) {
        let mut own = stmt.clone();
        if let Stmt::Let { init: Init::Closure(inner), .. } = &mut own {
            **inner = self.function(inner);
        }
        out.push(own);
        if !self.emitter.analysis.flow.has_shadow(var) {
            return;
        }
        out.push(Stmt::Plain(self.emitter.declare_shadow(var, false)));
        let twin = self.twin(var);
        if defined.is_none() && self.vars[twin].role != Role::ClosureParam {
            out.push(Stmt::Let { var: twin, annotation: None, init: Init::ShadowOnly });
        }
    }

    fn define(&self, var: VarId, init: Init, out: &mut Block) {
        out.push(Stmt::Let { var, annotation: None, init });
    }

    /// The tangent of a local float.
    fn value_of(&self, var: VarId) -> TokenStream {
        let dot = self.emitter.d(var);
        quote!(#dot.only())
    }

    fn for_twins(&mut self, stmt: &Stmt) -> Stmt {
        let mut twin = stmt.clone();
        match &mut twin {
            Stmt::Move { to, from, .. } => (*to, *from) = (self.place(to), from.as_ref().map(|from| self.place(from))),
            Stmt::Add { to, from, .. } => (*to, *from) = (self.place(to), self.twin(*from)),
            Stmt::Cast { to, from } => (*to, *from) = (self.twin(*to), self.place(from)),
            Stmt::PutBack { source, result, .. } => (*source, *result) = (self.place(source), self.twin(*result)),
            _ => unreachable!("every linear statement has a twin"),
        }
        twin
    }

    /// A variable whose value is the tangent of `var`, and whose adjoint goes to its twin. It may be made in `spare`.
    fn operand(&mut self, var: VarId, spare: VarId, out: &mut Block) -> VarId {
        let twin = self.twin(var);
        if self.valued.contains(&var) {
            return twin;
        }
        let name = derived(&format!("ad_copy{}", spare.0), &self.vars[var].name);
        self.vars[spare] = Var { name, mutable: false, role: Role::Local, ..self.vars[twin].clone() };
        self.define(spare, Init::Opaque(self.value_of(var)), out);
        out.push(Stmt::Move { to: self.whole(spare), from: Some(self.whole(twin)), last_use: false });
        spare
    }

    fn scalar(&mut self, result: VarId, rule: &'static Rule, args: &[(Atom, bool)], out: &mut Block) {
        let own = rule.of_tangent(args.iter().map(|(_, active)| *active)).expect("every rule has second partials");
        // The result stands at its own position, and wherever the rule has no argument.
        let mut operands = vec![(Atom::Var(result), false); own.terms.len()];
        let (mut terms, mut inputs) = (Vec::new(), Vec::new());
        for (position, (atom, active)) in args.iter().enumerate() {
            operands[position] = (atom.clone(), !own.terms[position].is_empty());
            let Some(var) = atom.var().filter(|_| *active) else { continue };
            let tangent = self.operand(var, result.spare(position), out);
            operands[TANGENTS + position] = (Atom::Var(tangent), true);
            inputs.push(tangent);
            let term = rule.tangent_term(position, &self.vars.code(&Atom::Var(tangent)), &mut |operand| {
                let atom = if operand == RESULT { Atom::Var(result) } else { args[operand].0.clone() };
                inputs.extend(atom.var());
                self.vars.code(&atom)
            });
            terms.push(self.emitter.if_contributes(var, result, term, &quote!(__ad::math::of(-0.0))));
        }
        let (twin, code) = (self.twin(result), quote!(#(#terms)+*));
        let is_cheap = rule.terms.iter().all(|term| !term.contains(','));
        self.define(twin, if is_cheap { Init::Pure(code, inputs) } else { Init::Steady(code, inputs) }, out);
        self.valued.insert(result);
        out.extend([Stmt::Scalar { out: twin, rule: own, args: operands }, self.published(result)]);
    }

    /// The twins of the arguments follow them, and last comes that of the result, which the callee writes.
    fn call(&mut self, call: &Call, out: &mut Block) {
        let mut call = Call { has_twins: true, ..call.clone() };
        let mut twins = Vec::new();
        for arg in &mut call.args {
            if let Some(Closure::Compiled(inner, _)) = &mut arg.closure {
                **inner = self.function(inner);
            }
            let place = arg.shadow().map(|place| self.place(place));
            twins.push(CallArg { written: arg.written, active: arg.active, ..CallArg::shadow_only(place, arg.span) });
        }
        let result = self.twin(call.out);
        twins.push(CallArg { written: true, ..CallArg::shadow_only(Some(self.whole(result)), call.span) });
        call.args.extend(twins);
        out.extend([Stmt::Let { var: result, annotation: None, init: Init::ShadowOnly }, Stmt::Call(Box::new(call))]);
    }
}
