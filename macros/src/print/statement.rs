//! Primal statements and control flow.

use super::{Printer, lifetime, mode, numbered, tape, unreached};
use crate::ir::{
    Atom, Body, Callee, Class, Code, Datum, Expected, Flag, Function, Label, Linear, Place, Rhs, Stmt, Test, Var,
};
use crate::names;
use proc_macro2::{Span, TokenTree};

fn expecting(expected: &Expected, code: Code) -> Code {
    match expected {
        Expected::Nothing | Expected::InPlace(_) => code,
        Expected::Type(ty) => quote!(__rt::witness::like(__rt::witness::witness::<#ty>(), #code)),
        Expected::Witness(witness) => quote!(__rt::witness::like(*#witness, #code)),
    }
}

/// A statement that gives `out` the value of `code`.
fn binding(out: Option<Var>, expected: &Expected, code: Code) -> Code {
    let Some(name) = out.map(Var::temporary) else { return quote!(#code;) };
    match expected {
        Expected::Type(ty) => quote!(let mut #name: #ty = #code;),
        _ => {
            let code = expecting(expected, code);
            quote!(let mut #name = #code;)
        }
    }
}

/// Puts a value in its slot. The two have one type, but the slot must not keep the value's lifetimes alive, so they
/// are equated in code that is not borrow-checked.
pub(super) fn detached(slot: impl quote::ToTokens, value: impl quote::ToTokens) -> Code {
    quote! {
        #slot = __rt::memory::Slot::detached(#value);
        if false {
            __rt::witness::unreached();
            #slot = __rt::memory::Slot::new(#value);
        }
    }
}

impl Printer<'_> {
    pub(super) fn body(&mut self, body: &Body) -> Code {
        let mut printed: Vec<(Code, Option<(Code, Var)>)> = Vec::new();
        let (mut shared, mut pending) = (Vec::new(), Code::new());
        let (opened, named) = (self.groups.opened.clone(), self.groups.named.take());
        for statement in &body.statements {
            let (code, scrutinee) = match statement {
                Stmt::Compute { out, datum } => {
                    let (name, value) =
                        (numbered('v', out.0), names::located(self.span(statement), || self.computation(*out, datum)));
                    if self.is_reverse {
                        pending.extend(quote!(let #name = #value;));
                        continue;
                    }
                    // Only the reverse sweep reads a table.
                    let is_late = |var: &Var| self.late.contains(var);
                    if matches!(datum, Datum::Tabled { .. }) || datum.operands().iter().any(is_late) {
                        self.late.insert(*out);
                        continue;
                    }
                    shared.push((printed.len(), quote!(#name)));
                    (quote!(#name = #value;), None)
                }
                Stmt::Hoisted { out, steps, datum } => {
                    let (name, steps) = (numbered('v', out.0), self.body(steps));
                    let value = names::located(self.tables[*out].span, || self.computation(*out, datum));
                    shared.push((printed.len(), quote!(#name)));
                    (quote!(#name = { #steps #value };), None)
                }
                Stmt::Pull(_) if !pending.is_empty() => {
                    let (data, pull) = (
                        std::mem::take(&mut pending),
                        names::located(self.span(statement), || self.statement(statement)),
                    );
                    (quote!({ #data #pull }), None)
                }
                Stmt::Let { out, rhs, expected: Expected::Nothing } if self.number(*out, rhs).is_some() => {
                    let (name, code) = (out.temporary(), self.number(*out, rhs));
                    shared.push((printed.len(), quote!(mut #name)));
                    (quote!(#name = #code;), None)
                }
                Stmt::Let { out, rhs: Rhs::Opaque { code, has_temporaries: true }, expected } => {
                    (Code::new(), Some((expecting(expected, code.clone()), *out)))
                }
                Stmt::Let { out, rhs, expected: Expected::InPlace(start) } => {
                    let (closure, shadow) = self.closure(*out, rhs, start);
                    self.in_place.insert(*out, closure);
                    (shadow, None)
                }
                Stmt::Let { out, rhs: rhs @ Rhs::Closure { is_borrowed: true, .. }, expected } => {
                    let (closure, shadow) = self.closure(*out, rhs, &Code::new());
                    (shadow, Some((expecting(expected, closure), *out)))
                }
                _ => (names::located(self.span(statement), || self.statement(statement)), None),
            };
            let opening = if self.is_reverse { Code::new() } else { self.groups.open() };
            printed.extend([(opening, None), (code, scrutinee)]);
        }
        self.groups.opened = opened;
        self.groups.named.replace(named);
        // Each `let` opens a scope, and rustc recurses through them. So values without a destructor share one.
        for batch in shared.chunks(32) {
            let (names, (first, _)) = (batch.iter().map(|(_, name)| name), &mut printed[batch[0].0]);
            first.extend(quote!(let (#(#names,)*);));
        }
        let tail = body.tail.as_ref().map(|tail| self.code(tail)).unwrap_or_default();
        // The temporaries of a scrutinee last to the end of its `match`, which is here the end of the body.
        let (mut rest, mut run) = (quote!(#pending #tail), Vec::new());
        for (code, scrutinee) in printed.into_iter().rev() {
            if let Some((scrutinee, out)) = scrutinee {
                let (name, following) = (out.temporary(), run.drain(..).rev().collect::<Code>());
                rest = quote!(match (#scrutinee) { mut #name => { #following #rest } });
            }
            run.push(code);
        }
        run.into_iter().rev().chain([rest]).collect()
    }

    /// The code of a temporary that is sure to be a number.
    fn number<'a>(&self, out: Var, rhs: &'a Rhs) -> Option<&'a Code> {
        let is_arithmetic = |token| matches!(token, TokenTree::Literal(_) | TokenTree::Punct(_));
        match rhs {
            _ if self.tables[out].code.is_some() => None,
            Rhs::Scalar { code, .. } => Some(code),
            Rhs::Read(place) if self.tables[out].class == Class::Float => Some(&place.code),
            Rhs::Opaque { code, has_temporaries: false } => code.clone().into_iter().all(is_arithmetic).then_some(code),
            _ => None,
        }
    }

    fn span(&self, statement: &Stmt) -> Span {
        match statement {
            Stmt::Let { out: var, .. } | Stmt::Declare { var, .. } | Stmt::Compute { out: var, .. } => {
                self.tables[*var].span
            }
            Stmt::Refuse { span, .. } => *span,
            Stmt::Linear(linear) | Stmt::Pull(linear) => match linear {
                Linear::Admit { span, .. } | Linear::Seek { span, .. } => *span,
                Linear::Update { operator, .. } => operator.span(),
                Linear::Exhausted(_) | Linear::Vacate(_) => names::here(),
                Linear::Scalar { out: var, .. }
                | Linear::Move { to: var, .. }
                | Linear::Read { out: var, .. }
                | Linear::Write { place: var, .. }
                | Linear::Call { out: var, .. }
                | Linear::GiveBack { to: var, .. }
                | Linear::Capture { out: var, .. }
                | Linear::Receive { out: var, .. } => self.tables[*var].span,
            },
            _ => names::here(),
        }
    }

    pub(super) fn inside(&mut self, label: Label, has_frame: bool, body: &Body) -> Code {
        self.enclosing.push((label, has_frame));
        let body = self.body(body);
        self.enclosing.pop();
        body
    }

    pub(super) fn push_frame(&self, label: Label) -> Code {
        let (tape, witness, frame) = (tape(), numbered('w', label.0), self.frame(label));
        quote!(__rt::body::push(#tape, #witness, (#(#frame,)*));)
    }

    fn statement(&mut self, statement: &Stmt) -> Code {
        match statement {
            Stmt::Opaque(code) => code.clone(),
            Stmt::Let { out, rhs, expected } => self.definition(*out, rhs, expected),
            Stmt::Bind { pattern, source, otherwise } => {
                let otherwise = self.body(&Body { tail: Some(Atom::Never), ..otherwise.clone() });
                quote!(let #pattern = (#source) else { #otherwise };)
            }
            Stmt::Draw { pattern, source } => self.draw(pattern, source),
            Stmt::Declare { var, initial, .. } => {
                let declaration = self.declaration(*var, &self.code(&Atom::Var(*var)), *initial);
                if declaration.is_empty() { declaration } else { unreached(declaration) }
            }
            Stmt::Assign { place, value, moves, .. } => {
                let (place, value) = (&place.code, self.code(value));
                if *moves { quote!(#place = #value;) } else { Code::new() }
            }
            Stmt::Refuse { var, message, span } => {
                let (refuse, pointer) =
                    (self.lookups.refusal(message, "this value is active", *span), self.pointer(*var));
                quote!(#refuse(__rt::body::live(#pointer));)
            }
            Stmt::Block { label: None, out, expected, body } => {
                let body = self.body(body);
                binding(*out, expected, quote!({ #body }))
            }
            Stmt::Block { label: Some(label), out, expected, body } => {
                let (body, label) = (self.inside(*label, false, body), lifetime(*label));
                binding(*out, expected, quote!(#label: { #body }))
            }
            Stmt::Branch { out, expected, scrutinee, arms } => {
                let (patterns, bodies) =
                    (arms.iter().map(|arm| &arm.pattern), arms.iter().map(|arm| self.body(&arm.body)));
                binding(*out, expected, quote!(match #scrutinee { #(#patterns => { #bodies })* }))
            }
            Stmt::Loop(repeated) => self.repetition(repeated),
            Stmt::Exit { label, value } => {
                let left = self.enclosing.iter().rev().take_while(|(enclosing, _)| enclosing != label);
                let pushes = left.filter(|(_, has_frame)| *has_frame).map(|(frame, _)| self.push_frame(*frame));
                let (label, value) = (lifetime(*label), value.as_ref().map(|value| self.code(value)));
                quote!(#(#pushes)* break #label #value;)
            }
            Stmt::Compute { .. } | Stmt::Hoisted { .. } => unreachable!("its body prints it"),
            Stmt::Linear(linear) => self.forward(linear),
            Stmt::Pull(linear) => self.backward(linear),
            Stmt::Mark { tag, value } => {
                let (slot, value) = (self.slot(*tag), proc_macro2::Literal::u16_suffixed(*value as u16));
                quote!(#slot = __rt::memory::Slot::new(#value);)
            }
            Stmt::When { tag, test, body } => {
                let (tag, body) = (self.datum(*tag), self.body(body));
                let (test, value) = match test {
                    Test::Is(value) => (quote!(==), *value as u16),
                    Test::AtLeast(value) => (quote!(>=), *value as u16),
                };
                quote!(if #tag #test #value { #body })
            }
            Stmt::Settle { flag, code } => self.define_flag(*flag, code.clone()),
            Stmt::Unloop(unloop) => self.unloop(unloop),
            Stmt::Open(label) => {
                let (tape, witness, frame) = (tape(), numbered('w', label.0), self.frame(*label));
                let empty = frame.iter().map(|_| quote!(__rt::memory::Vacant::vacant()));
                let source = match self.is_reverse {
                    true => quote!(__rt::body::pop(#tape, #witness)),
                    false => quote!(__rt::body::fresh(#witness, (#(#empty,)*))),
                };
                quote!(let (#(mut #frame,)*) = #source;)
            }
            Stmt::Close(label) => self.push_frame(*label),
            Stmt::Save(var) => {
                let (slot, value) = (self.slot(*var), self.datum(*var));
                if self.tables[*var].class == Class::Reference {
                    detached(slot, value)
                } else {
                    quote!(#slot = __rt::memory::Slot::new(#value);)
                }
            }
            Stmt::Define { .. } | Stmt::Update { .. } => unreachable!("linearisation replaces these"),
        }
    }

    fn kind(&self, class: Class, value: &Code) -> Code {
        let mode = mode();
        match class {
            Class::Float => quote!(__rt::body::float_kind(#mode)),
            _ => quote!(__rt::witness::type_of(&#value).kind(#mode)),
        }
    }

    fn declared_as(&mut self, var: Var, kind: Code, initial: Option<Var>) -> Code {
        let Some(flag) = self.tables[var].activity.declared.as_ref().filter(|_| !self.tables.is_real(var)) else {
            return Code::new();
        };
        let (pointer, flag, initial) = (self.pointer(var), self.flag(flag), self.moved(initial));
        quote!(__rt::body::declare(#pointer, #kind, #flag, &#initial);)
    }

    /// Settles the type of the shadow of `var`, whose value is `value`.
    pub(super) fn declaration(&mut self, var: Var, value: &Code, initial: Option<Var>) -> Code {
        let (mode, fields) = (mode(), &self.tables[var].open_fields);
        if fields.is_empty() {
            let kind = self.tables[var].kind.clone().unwrap_or_else(|| self.kind(self.tables[var].class, value));
            return self.declared_as(var, kind, initial);
        }
        let fields = fields.iter().map(|(name, field)| {
            let (name, value, shadow) = (names::hash(name), self.code(field), self.moved(field.var()));
            quote!(.with::<#name, _>(__rt::witness::type_of(&#value).held(#mode, #shadow)))
        });
        self.declared_as(var, quote!(__rt::witness::type_of(&#value).literal(#mode) #(#fields)*), initial)
    }

    pub(super) fn declared_flag(&mut self, var: Var) -> Code {
        self.flag(self.tables[var].activity.declared.as_ref().expect("a closure or a function is declared"))
    }

    /// Whether a function in the closure `outermost` lends one of the captures to a method or to a pattern.
    fn changes_captures(&self, function: &Function, outermost: Label) -> Flag {
        let (is_capture, mut flags) = (|place: &Place| self.tables[place.root].owner < outermost, Vec::new());
        function.body.walk(&mut |statement| {
            let Stmt::Let { rhs, .. } = statement else { return };
            flags.extend(match rhs {
                Rhs::Borrow { place, is_mutable } if is_capture(place) => Some(Flag::Known(*is_mutable)),
                Rhs::Closure { function, .. } => Some(self.changes_captures(function, outermost)),
                Rhs::Call(call) => match &call.callee {
                    Callee::Method { receiver, .. } if receiver.may_lend => receiver
                        .shadow
                        .as_ref()
                        .filter(|(place, _)| is_capture(place))
                        .map(|_| Flag::Id(receiver.lends)),
                    _ => None,
                },
                _ => None,
            });
        });
        Flag::any(flags)
    }

    /// A closure, and the statement that sets its shadow.
    fn closure(&mut self, out: Var, rhs: &Rhs, start: &Code) -> (Code, Code) {
        let Rhs::Closure { head, is_borrowed, function, writes_captures } = rhs else {
            unreachable!("it is a closure")
        };
        if let Some(outlined) = &function.outlined {
            return (self.outlined(function, outlined), self.set(out, quote!(__rt::flag::Inert)));
        }
        let (flag, name) = (self.declared_flag(out), names::local(&format!("lifted{}", out.0)));
        let shadow = if *is_borrowed {
            quote!(__rt::memory::Ptr::<__rt::shadow::Lifted>::NULL)
        } else {
            quote!(__rt::shadow::Lifted)
        };
        // A closure that names no flag captures nothing, and can become a function pointer.
        let is_certain =
            function.parameters.iter().flatten().chain([&out]).any(|it| self.tables[*it].activity.is_certain);
        let is_active = if is_certain { quote!(__rt::flag::Yes) } else { quote!(*#name) };
        let changes =
            if *writes_captures { Flag::Known(true) } else { self.changes_captures(function, function.label) };
        let writes = names::local(&format!("writes{}", out.0));
        let (writes, note) = match (&changes, &function.plain) {
            (Flag::Known(_), _) | (_, None) => (self.flag(&Flag::Known(changes != Flag::Known(false))), None),
            _ => (
                quote!(*#writes),
                Some(self.flag(&changes)).map(|it| quote!(let #writes = __rt::witness::lasting(#it);)),
            ),
        };
        let (body, set) = (
            self.closure_body(function, [is_active, writes], *writes_captures),
            self.set(out, quote!(__rt::body::keep_if(*#name, #shadow))),
        );
        // Copies of a `move` closure would each change their own value, and share one shadow.
        let is_move = head.clone().into_iter().any(|token| token.to_string() == "move");
        let state = (is_move && changes != Flag::Known(false)).then(|| self.flag(&changes));
        let held = names::local(&format!("changing_active_state{}", out.0));
        let (make, hold) =
            state.map(|flag| (quote!(let #held = __rt::call::unshared(#flag);), quote!(let _ = &#held;))).unzip();
        (quote!(#head { #start #hold #body }), quote!(let #name = __rt::witness::lasting(#flag); #note #make #set))
    }

    fn definition(&mut self, out: Var, rhs: &Rhs, expected: &Expected) -> Code {
        let code = match rhs {
            Rhs::Call(call) => self.call(out, call),
            _ if self.tables[out].code.is_some() => return Code::new(),
            Rhs::Opaque { code, .. } | Rhs::Scalar { code, .. } | Rhs::Construct(code) => code.clone(),
            Rhs::Read(place) => place.code.clone(),
            Rhs::Borrow { place, is_mutable } => {
                let (code, mutability) = (&place.code, is_mutable.then(|| quote!(mut)));
                quote!( &#mutability #code)
            }
            Rhs::Tuple(parts) => {
                let components = parts.iter().map(|(part, class)| {
                    // The type of a float literal is settled too late to be asked for its shadow.
                    let class = part.var().map_or(*class, |var| self.tables[var].class);
                    let (kind, shadow) = (self.kind(class, &self.code(part)), self.moved(part.var()));
                    quote!(__rt::body::component(#kind, &#shadow))
                });
                let kind = quote!(__rt::body::tuple_of((#(#components,)*)));
                let parts = parts.iter().map(|(part, _)| self.code(part));
                let value = binding(Some(out), expected, quote!((#(#parts,)*)));
                let declaration = match expected {
                    Expected::Nothing => self.declared_as(out, kind, None),
                    _ => self.declaration(out, &self.code(&Atom::Var(out)), None),
                };
                return [value, unreached(declaration)].into_iter().collect();
            }
            Rhs::Closure { .. } => {
                let (closure, shadow) = self.closure(out, rhs, &Code::new());
                return [shadow, binding(Some(out), expected, closure)].into_iter().collect();
            }
            Rhs::Liveness(var, flag) => {
                let (flag, is_idle) = (self.flag(flag), self.is_set(&self.tables[*var].is_idle));
                quote!((#flag, #is_idle))
            }
            Rhs::Function(path) => self.function_value(out, path),
            Rhs::Bound { .. } | Rhs::GiveBack { .. } | Rhs::Capture(_) => unreachable!("linearisation replaces these"),
        };
        binding(Some(out), expected, code)
    }
}
