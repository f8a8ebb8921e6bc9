//! Linearisation: the one place where a derivative is taken.
//!
//! Takes primal IR with its activities. Beside each statement it puts the [`Linear`] statements that do the same to
//! the shadows, and the [`Datum`]s that they need. The result is the forward sweep of every mode and order. It also
//! decides each variable's [`Storage`].

mod indexed;

use crate::ir::{
    Atom, Body, Call, Callee, Class, Contents, Datum, Element, Flag, FlagId, Function, Int, Label, Linear, Loop,
    Operand, Origin, Place, Position, Program, Receiver, Rhs, Row, Source, Step, Stmt, Storage, Tables, Var,
};
use indexed::Indexed;
use proc_macro2::Span;
use std::collections::BTreeMap;

pub fn linearise(program: &mut Program) {
    let Program { tables, main } = program;
    main.for_each(&mut |function: &mut Function| {
        let mut pass = Pass {
            tables,
            owner: function.label,
            out: Vec::new(),
            span: Span::call_site(),
            aliases: BTreeMap::new(),
            items: BTreeMap::new(),
        };
        pass.body(&mut function.body);
        pass.has_shadow(function.result);
        for (index, parameter) in function.parameters.iter().enumerate() {
            let Some(out) = *parameter else { continue };
            pass.has_shadow(out);
            if function.label != Label(0) {
                let pullback = pass.datum_variable();
                function.body.statements.insert(0, Stmt::Linear(Linear::Receive { out, index, pullback }));
            }
        }
    });
}

struct Pass<'a> {
    tables: &'a mut Tables,
    owner: Label,
    out: Vec<Stmt>,
    /// That of the latest place, where errors in its data are reported.
    span: Span,
    /// For each reference whose target is known, the datum in scope that points there.
    aliases: BTreeMap<Var, Var>,
    /// For each iterator that a loop draws from, and each variable that holds its item, the row.
    items: BTreeMap<Var, Drawing>,
}

#[derive(Clone, Copy)]
struct Drawing {
    row: Var,
    of: Label,
    is_regular: FlagId,
}

/// A place's pointer, and for each step that peeled it, whether that followed a reference.
struct Pointer {
    place: Var,
    loads: Vec<Flag>,
    indexed: Indexed,
    /// For each index, whether a variant finds the element.
    variants: Vec<Flag>,
}

impl Pass<'_> {
    fn body(&mut self, body: &mut Body) {
        let (outer, aliases) = (std::mem::take(&mut self.out), self.aliases.clone());
        let mut statements = std::mem::take(&mut body.statements).into_iter();
        while let Some(mut statement) = statements.next() {
            self.receive_early(&mut statement, statements.as_mut_slice());
            let rows = if let Stmt::Loop(repeated) = &statement { self.rows(repeated) } else { None };
            statement.bodies_mut().into_iter().for_each(|inner| self.body(inner));
            self.statement(statement);
            self.out.extend(rows.map(Linear::Exhausted).map(Stmt::Linear));
        }
        body.statements = std::mem::replace(&mut self.out, outer);
        self.aliases = aliases;
    }

    /// Finds where the items of a loop will be, if it draws any that are active.
    fn rows(&mut self, repeated: &Loop) -> Option<Vec<Row>> {
        for row in &repeated.rows {
            self.span = self.tables[row.iterator].span;
            let drawing =
                Drawing { row: self.compute(Datum::Row(*row)), of: repeated.label, is_regular: row.is_regular };
            self.items.insert(row.iterator, drawing);
        }
        (!repeated.rows.is_empty()).then(|| repeated.rows.clone())
    }

    fn drawn(&mut self, Drawing { row, of, .. }: Drawing, otherwise: Var, unless: Option<FlagId>) -> Var {
        self.compute(Datum::Drawn { otherwise, row, of, unless })
    }

    fn datum_variable(&mut self) -> Var {
        self.tables.variable(self.owner, Class::Unknown, self.span)
    }

    fn compute(&mut self, datum: Datum) -> Var {
        let out = self.datum_variable();
        self.out.push(Stmt::Compute { out, datum });
        out
    }

    fn linear(&mut self, linear: Linear) {
        self.out.push(Stmt::Linear(linear));
    }

    fn has_shadow(&mut self, var: Var) {
        if self.tables[var].storage == Storage::None {
            self.tables[var].storage = Storage::Local;
        }
    }

    /// A pointer into the variable's shadow may be kept, if `flag` is set.
    fn escapes(&mut self, var: Var, flag: Flag) {
        let variable = &mut self.tables[var];
        variable.storage = match std::mem::take(&mut variable.storage) {
            Storage::Captured => Storage::Captured,
            Storage::Home { escapes } => Storage::Home { escapes: Flag::any([escapes, flag]) },
            Storage::None | Storage::Local => Storage::Home { escapes: flag },
        };
    }

    fn lends(&mut self, place: &Place, flag: Flag) {
        if !place.steps.iter().any(|step| matches!(step, Step::Follow { loads: true })) {
            // What a reference's shadow holds is only read in the forward sweep.
            let is_reference = self.tables[place.root].class == Class::Reference;
            self.escapes(place.root, if is_reference { Flag::Known(false) } else { flag });
        }
    }

    fn is_direct(&self, place: &Place) -> bool {
        let root = &self.tables[place.root];
        place.steps.is_empty() && root.owner == self.owner && root.storage != Storage::Captured
    }

    /// The pointer to a place's shadow. It is `checked` if the value's own bounds checks have not run yet.
    fn pointer(&mut self, place: &Place, checked: bool) -> Pointer {
        self.pointer_for(place, checked, None)
    }

    /// The same for the receiver of a `method`, which has the flags of [`Linear::Seek`] and may lend it or not.
    fn pointer_for(&mut self, place: &Place, checked: bool, method: Option<([FlagId; 2], bool)>) -> Pointer {
        self.span = place.span;
        self.has_shadow(place.root);
        if self.tables[place.root].owner != self.owner {
            self.escapes(place.root, Flag::Known(true));
        }
        let mut pointer = Pointer {
            place: self.compute(Datum::Root(place.root)),
            loads: vec![],
            indexed: Indexed::default(),
            variants: vec![],
        };
        for (index, step) in place.steps.iter().enumerate() {
            if let (0, Step::Follow { .. }, Some(target)) = (index, step, self.aliases.get(&place.root)) {
                pointer.place = *target;
                continue;
            }
            let (outer, item) = (pointer.place, self.items.get(&place.root).copied().filter(|_| index == 0));
            if matches!(step, Step::Peel | Step::Seek { .. }) {
                let start = item.map_or(outer, |item| self.drawn(item, outer, None));
                let key = self.compute(Datum::Key(start));
                pointer.place = self.compute(Datum::Through { place: start, key });
                pointer
                    .loads
                    .push(Flag::any(item.map(|it| Flag::Id(it.is_regular)).into_iter().chain([Flag::Loads(key)])));
            }
            let here = pointer.place;
            pointer.place = match step.clone() {
                Step::Peel => here,
                Step::Follow { loads } => {
                    let of = self.compute(Datum::Follow { place: here, loads });
                    item.map_or(of, |item| {
                        let otherwise = self.compute(Datum::Irregular { of, is_regular: item.is_regular });
                        self.drawn(item, otherwise, None)
                    })
                }
                Step::Field { variant, name } => self.compute(Datum::Field { place: here, variant, name }),
                Step::Element(position) => {
                    let position = self.position(position, checked);
                    self.compute(Datum::Element { place: here, position })
                }
                Step::Seek { base, index: code, lends, formula, components, strided } => {
                    let (position, pullback, pins) = (self.datum_variable(), self.datum_variable(), self.tables.flag());
                    self.lends(&Place { steps: place.steps[..index].to_vec(), ..place.clone() }, Flag::Id(pins));
                    let (lends, method) =
                        (method.map_or(lends, |(_, may_lend)| may_lend), method.map(|(flags, _)| flags));
                    let indexed = pointer.indexed.then(&base, &code, position, place.span);
                    let base = [false, true].map(|lends| pointer.indexed.code(&base, lends));
                    pointer.indexed = indexed;
                    let layout = strided.filter(|_| method.is_none()).map(|(is_strided, zeros)| {
                        let (base, index, arity) = (base[0].clone(), code.clone(), components.len());
                        let zeros = (!self.aliases.contains_key(&place.root)).then_some(zeros);
                        let layout =
                            Datum::Layout { place: here, base, index, lends, arity, is_strided, zeros, found: None };
                        (self.compute(layout), is_strided)
                    });
                    pointer.variants.push(Flag::Id(pins));
                    let (places, span) = ([outer, here], place.span);
                    self.linear(Linear::Seek {
                        position,
                        places,
                        base,
                        index: code,
                        lends,
                        method,
                        pins,
                        pullback,
                        span,
                    });
                    let position = formula.map_or(position, |formula| {
                        let (residue, formula) = (self.compute(Datum::Residue(position)), self.position(formula, true));
                        self.compute(Datum::Sought { residue, formula })
                    });
                    let position = layout.map_or(position, |(layout, is_regular)| {
                        let otherwise = self.compute(Datum::Irregular { of: position, is_regular });
                        let components =
                            components.into_iter().map(|it| self.position(Position::Index(it), false)).collect();
                        self.compute(Datum::Strided { otherwise, layout, components })
                    });
                    self.compute(Datum::Element { place: here, position })
                }
            };
        }
        pointer
    }

    /// Emits `primal`, which reaches the place's value, and returns the pointer to its shadow.
    fn reach(&mut self, place: &Place, mut primal: Stmt) -> Pointer {
        // An `Index` impl must be asked before the value is borrowed.
        if place.seeks() {
            let pointer = self.pointer(place, true);
            match &mut primal {
                Stmt::Assign { place, .. } | Stmt::Let { rhs: Rhs::Borrow { place, is_mutable: true }, .. } => {
                    place.code = pointer.indexed.code(&place.code, true)
                }
                Stmt::Let { rhs: Rhs::Read(place) | Rhs::Borrow { place, .. }, .. } => {
                    place.code = pointer.indexed.code(&place.code, false)
                }
                _ => unreachable!("no other statement reaches a place"),
            }
            // What follows the last index can wait for the value's own bounds checks, if they run here.
            let is_named = matches!(&primal, Stmt::Let { out, .. } if self.tables[*out].code.is_some());
            let last = self.out.iter().rposition(|it| is_named || matches!(it, Stmt::Linear(Linear::Seek { .. })));
            let mut later = self.out.split_off(last.expect("the place has an index") + 1);
            for statement in &mut later {
                if let Stmt::Compute { datum: Datum::Position { checked, .. }, .. } = statement {
                    *checked = false;
                }
            }
            self.out.extend([primal].into_iter().chain(later));
            return pointer;
        }
        self.out.push(primal);
        self.pointer(place, false)
    }

    fn define(&mut self, to: Var, from: &Atom, span: Span) {
        self.has_shadow(to);
        let is_same_type = self.tables[to].activity.declared.is_none()
            || (self.tables.is_real(to) && from.var().is_none_or(|from| self.tables.is_real(from)));
        if is_same_type {
            from.var().into_iter().for_each(|from| self.inherit(to, from));
            return self.linear(Linear::Move { to, from: from.var() });
        }
        let pullback = self.datum_variable();
        self.linear(Linear::Admit { to, from: from.clone(), pullback, span });
    }

    fn statement(&mut self, statement: Stmt) {
        match &statement {
            Stmt::Let { .. } => self.definition(statement),
            Stmt::Define { to, from } => self.define(*to, from, self.tables[from.var().unwrap_or(*to)].span),
            Stmt::Declare { var, .. } => {
                self.has_shadow(*var);
                self.out.push(statement);
            }
            Stmt::Assign { value: Atom::Never, .. } => self.out.push(statement),
            Stmt::Assign { place, value, .. }
                if self.is_direct(place) && self.tables[place.root].activity.declared.is_some() =>
            {
                self.define(place.root, value, place.span);
                self.out.push(statement);
            }
            Stmt::Assign { place, class, value, .. } => {
                let is_real =
                    *class == Class::Float && place.follows_root() && self.tables[place.root].activity.is_certain;
                let (mut shadow, is_float) = (value.var(), *class == Class::Float);
                if !(is_real && shadow.is_none_or(|var| self.tables.is_real(var))) {
                    let (to, pullback) = (self.tables.variable(self.owner, *class, place.span), self.datum_variable());
                    self.has_shadow(to);
                    self.linear(Linear::Admit { to, from: value.clone(), pullback, span: place.span });
                    shadow = Some(to);
                }
                let place = self.reach(&place.clone(), statement).place;
                self.linear(Linear::Write { place, value: shadow, is_float });
            }
            Stmt::Update { place, operator, value } => {
                let (pointer, pullback, pins) = (self.pointer(place, true), self.datum_variable(), self.tables.flag());
                self.lends(place, Flag::Id(pins));
                let (code, operator, value) =
                    (pointer.indexed.code(&place.code, true), operator.clone(), value.clone());
                self.linear(Linear::Update { place: pointer.place, code, operator, value, pins, pullback });
            }
            _ => self.out.push(statement),
        }
    }

    /// The datum for a float that a term reads.
    fn operand(&mut self, value: Atom, kind: Operand, origin: Origin, idle: Flag) -> Var {
        if let Operand::Slope(_) = kind {
            return self.compute(Datum::Num { value, kind, level: None, identity: None, reuse: origin.reuse });
        }
        let is_exponent = kind == Operand::Exponent;
        let identity = origin.identity.or_else(|| self.tables.identity(value.var()?)).filter(|_| !is_exponent);
        let num = |level| Datum::Num { value, kind, level, identity, reuse: origin.reuse };
        match origin.source {
            Source::Literal(literal) => self.compute(Datum::Literal(literal)),
            Source::Element { view, index, stable } if !is_exponent => {
                let (num, view) = (self.compute(num(None)), self.compute(Datum::View(view)));
                self.tables[view].class = Class::Reference;
                let (spare, position) =
                    (self.compute(Datum::Spare { num, stable, idle }), self.position(Position::Index(index), false));
                self.compute(Datum::Reread { spare, source: Some([view, position]) })
            }
            source => {
                let num = self.compute(num(if let Source::Fixed(level) = source { Some(level) } else { None }));
                if idle == Flag::Known(false) {
                    return num;
                }
                let spare = self.compute(Datum::Spare { num, stable: Flag::Known(false), idle });
                self.compute(Datum::Reread { spare, source: None })
            }
        }
    }

    fn position(&mut self, mut position: Position, checked: bool) -> Var {
        for leaf in position.leaves_mut() {
            if let Int::Leaf(integer) = leaf {
                *leaf = Int::Datum(self.compute(Datum::Integer(integer.clone())));
            }
        }
        self.compute(Datum::Position { position, checked })
    }

    /// Whether a variable keeps the one value that it is made with.
    fn is_steady(&self, var: Var) -> bool {
        !self.tables[var].is_mutable && self.tables[var].activity.declared.is_none()
    }

    /// Notes that `to` points wherever `from` does.
    fn inherit(&mut self, to: Var, from: Var) {
        if self.is_steady(to) {
            self.aliases.extend(self.aliases.get(&from).map(|target| (to, *target)));
            self.items.extend(self.items.get(&from).map(|item| (to, *item)));
        }
    }

    fn definition(&mut self, mut statement: Stmt) {
        let Stmt::Let { out, rhs, .. } = &mut statement else { return };
        let out = *out;
        if !matches!(rhs, Rhs::Opaque { .. } | Rhs::Liveness(..) | Rhs::GiveBack { .. }) {
            self.has_shadow(out);
        }
        match rhs {
            Rhs::Read(place) if self.is_direct(place) => {
                let from = Some(place.root);
                self.inherit(out, place.root);
                self.out.push(statement);
                self.linear(Linear::Move { to: out, from });
            }
            Rhs::Read(place) => {
                let place = self.reach(&place.clone(), statement).place;
                self.linear(Linear::Read { out, place, by_reference: Flag::Known(false), may_write: false });
            }
            Rhs::Bound { place, peels } => {
                let Pointer { place, loads, .. } = self.pointer(place, false);
                let by_reference = Flag::any(loads.into_iter().rev().take(*peels));
                self.linear(Linear::Read { out, place, by_reference, may_write: true });
            }
            Rhs::Borrow { place, is_mutable } => {
                let may_write = *is_mutable;
                self.lends(place, Flag::Known(true));
                let place = self.reach(&place.clone(), statement).place;
                self.linear(Linear::Read { out, place, by_reference: Flag::Known(true), may_write });
                self.aliases.extend(self.is_steady(out).then_some((out, place)));
            }
            Rhs::Scalar { scalar, arguments, origins, .. } => {
                let (scalar, arguments, origins) = (*scalar, arguments.clone(), origins.clone());
                self.out.push(statement);
                let active = || arguments.iter().enumerate().filter(|(_, argument)| argument.var().is_some());
                let mut before_result = 0;
                let at = std::array::from_fn(|index| {
                    before_result = self.out.len();
                    let operand = if index == 3 { Some(Atom::Var(out)) } else { arguments.get(index).cloned() };
                    let operand = operand.filter(|_| active().any(|(side, _)| scalar.term_reads(side, index)))?;
                    let kind = match scalar.name {
                        "powi" if index == 1 => Operand::Exponent,
                        _ if scalar.keeps_slope() => Operand::Slope(scalar.rule),
                        _ => Operand::Float,
                    };
                    Some(self.operand(
                        operand,
                        kind,
                        origins.get(index).cloned().unwrap_or_default(),
                        Flag::Known(false),
                    ))
                });
                // The result has its tangents only once the rule has run.
                let result = self.out.split_off(before_result);
                self.linear(Linear::Scalar { out, scalar, arguments, at });
                self.out.extend(result);
            }
            Rhs::GiveBack { from, to } => {
                let (from, to) = (self.pointer(from, true).place, self.pointer(to, true).place);
                self.linear(Linear::GiveBack { from, to });
            }
            Rhs::Capture(original) => {
                let whole = Place { root: *original, steps: vec![], code: Default::default(), span: Span::call_site() };
                let (place, pullback) = (self.pointer(&whole, false).place, self.datum_variable());
                self.linear(Linear::Capture { out, place, pullback });
            }
            Rhs::Call(call) => {
                let linear = self.call(out, call);
                self.out.push(statement);
                self.linear(linear);
            }
            _ => self.out.push(statement),
        }
    }

    /// An operator on floats is given the shadow behind a shared reference, so that its pullback holds no pointer.
    fn read_operands(&mut self, call: &mut Call) {
        for argument in &mut call.arguments {
            let Some(var) = argument.var() else { continue };
            let (is_view, item) = (self.tables[var].contents == Contents::View, self.items.get(&var).copied());
            let target = self.aliases.get(&var).copied().filter(|_| is_view);
            let mut lacks_floats = || *call.lacks_floats.get_or_insert_with(|| self.tables.flag());
            let (place, by_reference) = match (target, item) {
                (Some(place), _) => (place, Flag::Id(lacks_floats())),
                (_, Some(item)) => {
                    let (unless, own) = (lacks_floats(), self.compute(Datum::Root(var)));
                    (self.drawn(item, own, Some(unless)), Flag::Known(false))
                }
                _ => continue,
            };
            let out = self.tables.variable(self.owner, Class::Unknown, self.tables[var].span);
            (self.tables[out].code, self.tables[out].contents) =
                (Some(self.tables.code(argument)), self.tables[var].contents);
            self.has_shadow(out);
            self.linear(Linear::Read { out, place, by_reference, may_write: false });
            *argument = Atom::Var(out);
        }
    }

    /// The operands of a product or a quotient are saved here, where more is known of them than in its rule.
    fn hand_operands(&mut self, call: &mut Call) -> Option<([Option<Var>; 2], FlagId)> {
        let Callee::Operator(name) = &call.callee else { return None };
        let scalar = crate::intrinsics::SCALARS.iter().find(|it| *name == it.rule && matches!(it.name, "*" | "/"))?;
        let lacks_floats = *call.lacks_floats.get_or_insert_with(|| self.tables.flag());
        let at = std::array::from_fn(|index| {
            let readers = call.arguments.iter().enumerate().filter(|(side, _)| scalar.term_reads(*side, index));
            let is_read = Flag::any(readers.filter_map(|(_, reader)| reader.var()).map(Flag::Live));
            (is_read != Flag::Known(false)).then_some(())?;
            let idle = Flag::any([Flag::Id(lacks_floats), Flag::Not(Box::new(is_read))]);
            let origin = call.origins.get(index).cloned().unwrap_or_default();
            Some(self.operand(call.arguments[index].clone(), Operand::Unknown, origin, idle))
        });
        call.is_handed = true;
        Some((at, lacks_floats))
    }

    /// Reads the shadow of a method's receiver.
    fn receive(&mut self, receiver: &mut Receiver) {
        let Some((place, var)) = &receiver.shadow else { return };
        self.has_shadow(*var);
        self.lends(place, Flag::Id(receiver.pins));
        let is_sought = place.seeks().then(|| self.tables.flag());
        let method = is_sought.map(|flag| ([receiver.lends, flag], receiver.may_lend));
        let Pointer { place, indexed, variants, .. } = self.pointer_for(place, true, method);
        receiver.indexed = is_sought.map(|is_sought| Element {
            has_variant: Flag::any(variants),
            is_sought,
            codes: [false, true].map(|lends| indexed.code(&receiver.code, lends)),
        });
        let (by_reference, may_write) = (Flag::Id(receiver.borrows), receiver.may_lend);
        self.linear(Linear::Read { out: *var, place, by_reference, may_write });
    }

    /// Does so at once, if `statement` holds the receiver of a `later` call.
    fn receive_early(&mut self, statement: &mut Stmt, later: &mut [Stmt]) {
        let Stmt::Let { out, rhs: Rhs::Opaque { code, .. }, .. } = statement else { return };
        if !self.tables.held_receivers.contains_key(out) {
            return;
        }
        for statement in later {
            if let Stmt::Let { rhs: Rhs::Call(call), .. } = statement
                && let Callee::Method { receiver, .. } = &mut call.callee
                && let Some(early) = receiver.early.filter(|early| early.held == *out)
            {
                self.receive(receiver);
                *code = early.hold(receiver.shared(), self.tables[*out].span);
                return;
            }
        }
    }

    fn call(&mut self, out: Var, call: &mut Call) -> Linear {
        match &mut call.callee {
            Callee::Method { receiver, .. } if receiver.early.is_none() => self.receive(receiver),
            Callee::Operator(_) => self.read_operands(call),
            Callee::Next { iterator, pins, .. } => {
                self.escapes(*iterator, Flag::Id(*pins));
                self.inherit(out, *iterator);
            }
            _ => {}
        }
        let pullback = *call.pullback.insert(self.datum_variable());
        Linear::Call { out, at: self.hand_operands(call), inputs: call.inputs(), pullback }
    }
}
