//! Calls of functions, methods and closures. Which code a name means is left to rustc.

use super::Lower;
use super::place;
use crate::intrinsics;
use crate::ir::{Atom, Call, Callee, Class, Code, Contents, Expected, Flag, Receiver, Rhs, Stmt, Var, either};
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::types::Ty;
use proc_macro2::{Ident, Span};
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall, GenericArgument};

const NOTHING: &Expected = &Expected::Nothing;

/// The path, if a call is taken for the constructor of a tuple struct or a variant.
pub fn constructor(call: &ExprCall) -> Option<&syn::ExprPath> {
    forms::as_path(&call.func).filter(|path| names::is_capitalised(forms::last_name(&path.path)))
}

/// The closure that an argument is, and whether it is behind a `&` or a `&mut`.
pub fn as_closure(argument: &Expr) -> Option<(&ExprClosure, Option<bool>)> {
    match bare(argument) {
        Expr::Closure(closure) => Some((closure, None)),
        Expr::Reference(borrow) => {
            as_closure(&borrow.expr).map(|(closure, _)| (closure, Some(borrow.mutability.is_some())))
        }
        _ => None,
    }
}

/// Whether an argument wraps a reference that may have to be coerced. It has no effects, so it can be evaluated last.
fn wraps_a_reference(argument: &Expr) -> bool {
    let Expr::Call(call) = bare(argument) else { return false };
    let borrows = |inner: &Expr| matches!(bare(inner), Expr::Reference(_)) && !forms::has_calls(inner);
    constructor(call).is_some() && call.args.iter().all(|inner| borrows(inner) || wraps_a_reference(inner))
}

/// A shared reference to a float as a `&f64`, however many lie between.
fn innermost_reference(ty: &Ty, code: Code) -> Option<Code> {
    match ty {
        Ty::Ref(false, target) if **target == Ty::Float => Some(quote!((&*#code))),
        Ty::Ref(_, target) => innermost_reference(target, quote!((*#code))),
        _ => None,
    }
}

/// Whether only its use may settle the type of a value. That type holds no closure, so it is the same in a variant.
fn has_open_type(value: &Expr) -> bool {
    let mut is_lazy = |it: &Expr| as_closure(it).is_some() || forms::is_chain(it);
    forms::sides(value).into_iter().any(|side| match side {
        Expr::MethodCall(call) => {
            call.turbofish.is_none() && ["collect", "sum", "product", "into"].iter().any(|it| call.method == it)
        }
        Expr::Call(_) | Expr::Tuple(_) | Expr::Array(_) if forms::contains(side, &mut is_lazy) => false,
        Expr::Call(call) => forms::as_path(&call.func).is_some_and(|function| {
            // Either variant of a `Result` leaves the other's type open, and so may `Type::new` its arguments.
            let is_new = function.path.segments.iter().all(|it| it.arguments.is_none())
                && forms::qualifier(&function.path).is_some_and(|it| names::is_capitalised(it) && it != "Self")
                && ["new", "default", "zero", "zeros"].iter().any(|it| forms::last_name(&function.path) == it)
                && forms::qualifier(&function.path).is_some_and(|it| !intrinsics::is_std_type(&it.to_string()));
            is_new || function.path.is_ident("Ok") || function.path.is_ident("Err")
        }),
        Expr::Tuple(_) | Expr::Array(_) => forms::parts(side).into_iter().flatten().any(has_open_type),
        _ => false,
    })
}

/// The type of the array that an expected `Vec` is made from.
fn as_array(expected: &Expected, len: usize) -> Option<Expected> {
    let Expected::Type(written) = expected else { return None };
    let last = syn::parse2::<syn::Path>(written.clone()).ok()?.segments.pop()?.into_value();
    let element = crate::syntax::first_argument(&last.arguments).filter(|_| last.ident == "Vec")?;
    Some(Expected::Type(quote!([#element; #len])))
}

impl Lower<'_> {
    pub(super) fn call(&mut self, callee: Callee, arguments: Vec<Atom>, class: Class, span: Span) -> Var {
        self.define(Rhs::Call(Box::new(Call::new(callee, arguments, span))), class, NOTHING, span)
    }

    pub(super) fn function_call(&mut self, expr: &Expr, call: &ExprCall, expected: &Expected) -> Atom {
        if let Some(value) = self.outlined(expr) {
            return value;
        }
        let (arguments, span, class) =
            (call.args.iter().collect::<Vec<_>>(), call.func.span(), self.facts.ty(expr).class());
        let elements = forms::pseudo_call(expr, "vec_from").and_then(|array| forms::parts(array[0]));
        let of_array = elements.and_then(|elements| as_array(expected, elements.len())).unwrap_or_default();
        let by_value = |this: &mut Self| {
            this.operands(&arguments, |this, argument, can_defer| this.operand(argument, &of_array, can_defer))
        };
        if forms::pseudo_call(expr, forms::OBJECTIVE).is_some() {
            let result = self.function.out.expect("a function has a result");
            self.tables[result].class = Class::Float;
            let (tag, values) = (Ident::new("Identity", span), [by_value(self), vec![Atom::unit()]].concat());
            return Atom::Var(self.call(Callee::Operator(tag), values, Class::Unknown, span));
        }
        for name in ["repeat", "vec_from", "push", "stream", "literal"] {
            if forms::pseudo_call(expr, name).is_some() {
                let (values, name) = (by_value(self), Ident::new(name, names::reported_at(span)));
                return Atom::Var(self.call(Callee::Intrinsic(quote!(rules::intrinsics::#name)), values, class, span));
            }
        }
        let Some(path) = forms::as_path(&call.func).filter(|_| self.facts.scopes.named(&call.func).is_none()) else {
            return self.closure_call(expr, call);
        };
        if let Some(payload) = forms::error_payload(expr) {
            // An error's derivative is never used: whatever is read out of an active `Result`'s is refused.
            let payload = self.observe(payload);
            let (payload, out) = (self.tables.code(&payload), self.temporary(Class::Unknown, span));
            let code = quote::quote_spanned!(names::reported_at(span)=> __rt::body::error(#path(#payload)));
            self.tables[out].activity.is_certain = true;
            self.push(Stmt::Let { out, rhs: Rhs::Construct(code), expected: expected.clone() });
            self.push(Stmt::Declare { var: out, initial: None, is_exact: false });
            return Atom::Var(out);
        }
        if constructor(call).is_some() {
            return self.constructor((expr, path), &arguments, expected);
        }
        let (name, owner) = (forms::last_name(&path.path), forms::qualifier(&path.path));
        let text = name.to_string();
        if class == Class::Float
            && intrinsics::scalar(&text).is_some_and(|scalar| scalar.reads.len() == arguments.len())
        {
            return self.scalar(&text, &arguments, span, |arguments| quote!(#path(#(#arguments),*)));
        }
        let is_type = |owner: &Ident| {
            names::is_capitalised(owner)
                || intrinsics::is_integer(&owner.to_string())
                || owner == "f64"
                || owner == "f32"
        };
        let callee = match (&path.qself, owner) {
            (Some(qself), Some(owner)) if !intrinsics::is_std_trait(&owner.to_string()) && qself.position > 0 => {
                Callee::OfTrait(path.clone())
            }
            (Some(qself), _) => {
                let ty = &qself.ty;
                Callee::Associated { owner: Some(quote!(<#ty>::__type)), path: path.clone() }
            }
            (None, Some(owner)) if intrinsics::is_std_trait(&owner.to_string()) && !arguments.is_empty() => {
                Callee::Associated { owner: None, path: path.clone() }
            }
            (None, Some(owner)) if is_type(owner) => {
                Callee::Associated { owner: Some(self.owner_of(&path.path)), path: path.clone() }
            }
            _ if super::nested::may_be_entry(&path.path, call) => {
                Callee::Associated { owner: Some(Code::new()), path: path.clone() }
            }
            _ => Callee::Function(path.clone()),
        };
        self.dispatch(expr, callee, &arguments, None, span)
    }

    /// The function that witnesses the type, or stands for the trait, that a function's path goes through.
    fn owner_of(&self, function: &syn::Path) -> Code {
        let mut owner = function.clone();
        owner.segments.pop();
        owner.segments.pop_punct();
        let name = forms::last_name(&owner);
        if name == "Self" || self.source.generics.contains(name) || intrinsics::is_std_type(&name.to_string()) {
            return quote!(#owner::__type);
        }
        // An annotated trait has a member of this name. A type has only the one declared here, whatever it implements.
        let getter = names::owner(name);
        quote!(({
            #[allow(dead_code, non_snake_case)]
            trait __Owner { #[inline] fn #getter() -> __rt::witness::Witness<Self> { __rt::witness::witness() } }
            impl<T: ?::core::marker::Sized> __Owner for T {}
            #owner::#getter
        }))
    }

    fn constructor(&mut self, (expr, path): (&Expr, &syn::ExprPath), arguments: &[&Expr], expected: &Expected) -> Atom {
        let values = self.operands(arguments, |this, argument, can_defer| this.operand(argument, NOTHING, can_defer));
        let codes = values.iter().map(|value| self.tables.code(value));
        let (code, variant) = (quote!(#path(#(#codes),*)), forms::last_name(&path.path).to_string());
        if values.iter().all(|value| value.var().is_none()) {
            return self.constant(code, false, expected, path.span());
        }
        let paths: Vec<_> = (0..values.len()).map(|index| vec![place::field(&variant, index)]).collect();
        let open_fields = self.open_fields(expr, &paths, &values);
        let fields = values.into_iter().zip(arguments.iter().map(|argument| argument.span())).collect();
        let value = self.construct(Rhs::Construct(code), paths, fields, None, expected, path.span());
        value.var().into_iter().for_each(|var| self.tables[var].open_fields = open_fields.clone());
        // Only a constructor can be a pattern.
        let name = self.tables.code(&value);
        self.hint(quote!(if let #path(..) = #name {}));
        self.check_name(&value, &path.path);
        value
    }

    fn closure_call(&mut self, expr: &Expr, call: &ExprCall) -> Atom {
        let closure = self.place(&call.func, false);
        let closure = self.indexed_once(closure, false);
        let early = self.hold_callee(&closure.code, call);
        if self.is_observed && closure.shadow.is_none() {
            let values =
                self.operands(&call.args.iter().collect::<Vec<_>>(), |this, argument, _| this.observe(argument));
            self.release(early);
            let values: Vec<Code> = values.iter().map(|value| self.tables.code(value)).collect();
            let code = either(early, &closure.code, |function| quote!((#function)(#(#values),*)));
            let code = self.facts.call_proofs(expr).around(code, self.errors);
            return self.constant(code, false, NOTHING, call.span());
        }
        let span = call.func.span();
        let function = match closure.shadow {
            Some(place) => {
                let out = self.named(closure.code, Class::Reference, span);
                // A closure that can be called without being `mut` changes nothing.
                let binding = self.facts.scopes.named(&call.func).map(|(id, _)| &self.facts.scopes[id]);
                if binding.is_some_and(|binding| binding.is_closure && !binding.is_mutable) {
                    self.tables[out].contents = Contents::View;
                }
                self.push(Stmt::Let {
                    out,
                    rhs: Rhs::Borrow { place, is_mutable: false },
                    expected: Expected::Nothing,
                });
                Atom::Var(out)
            }
            None => Atom::Constant(closure.code),
        };
        let arguments: Vec<&Expr> = call.args.iter().collect();
        let values = self.operands(&arguments, |this, argument, can_defer| this.operand(argument, NOTHING, can_defer));
        self.release(early);
        let out = self.call(Callee::Closure(function, early), values, Class::Unknown, span);
        if self.facts.scopes.named(&call.func).is_some_and(|(id, _)| self.facts.scopes[id].makes_a_chain) {
            let (value, mode) = (out.temporary(), names::local("mode"));
            let at = names::reported_at(span);
            self.tables[out].kind =
                Some(quote::quote_spanned!(at=> __rules::intrinsics::returned_kind(#mode, &#value)));
        }
        self.push(Stmt::Declare { var: out, initial: None, is_exact: false });
        Atom::Var(out)
    }

    pub(super) fn method_call(&mut self, expr: &Expr, call: &ExprMethodCall) -> Atom {
        let (name, span, ty) = (&call.method, call.method.span(), self.facts.ty(&call.receiver));
        let (text, operands) = (name.to_string(), forms::operands(expr).unwrap_or_default());
        // In generic code a float's methods are those of a trait, which rustc has to find.
        let is_concrete = ty.is_number() && self.source.floats.is_empty();
        if is_concrete && intrinsics::scalar(&text).is_some_and(|scalar| scalar.reads.len() == operands.len()) {
            // To spell out a `&mut` of a capture, or beside another argument, could conflict with other borrows.
            let is_local = self
                .facts
                .scopes
                .named(&call.receiver)
                .is_some_and(|(id, _)| self.facts.scopes[id].closures == self.closures);
            let lent = ty == Ty::Float.behind(true) && is_local && call.args.is_empty();
            return self.scalar(&text, &operands, span, |codes| {
                let (receiver, arguments) = (&codes[0], &codes[1..]);
                let rest = quote!(.#name(#(#arguments),*));
                let (at, own) = (names::reported_at(span), quote!(__rt::body::float(&#receiver) #rest));
                match innermost_reference(&ty, receiver.clone()).or(lent.then(|| quote!((&mut *#receiver)))) {
                    // A trait's method would be found on the reference before the float's own.
                    Some(reference) => quote::quote_spanned!(at=> __rules::intrinsics::unless_hidden(
                        { use __rules::intrinsics::OnReference as _; #reference #rest }, #own, #text
                    )),
                    None if ty == Ty::Float => quote!(#receiver #rest),
                    None => own,
                }
            });
        }
        let is_place = forms::parent(&call.receiver).is_some() || self.facts.scopes.named(&call.receiver).is_some();
        let located = self.place(&call.receiver, false);
        let scopes = self.facts.scopes;
        let root = scopes.root(&call.receiver);
        // A variable from around a `differentiable!` is in no scope of ours.
        let is_variable =
            |path: &syn::ExprPath| path.path.get_ident().is_some_and(|it| !crate::names::is_capitalised(it));
        let is_outside = root.is_none() && matches!(forms::root(&call.receiver), Expr::Path(path) if is_variable(path));
        let is_captured =
            is_outside || root.is_some_and(|id| scopes[id].is_captured || scopes[id].closures < self.closures);
        let is_behind = std::iter::successors(Some(&*call.receiver), |place| forms::parent(place))
            .any(|step| matches!(bare(step), Expr::Index(_) | Expr::Unary(_)));
        let shadow = located.shadow.map(|place| (place, self.temporary(Class::Unknown, span)));
        let is_shared = ty.element().is_some() && intrinsics::shares_a_slice(&text);
        let is_immutable =
            scopes.named(&call.receiver).is_some_and(|(id, _)| scopes[id].is_literal && !scopes[id].is_mutable);
        let may_lend =
            !is_shared && !is_immutable && !is_outside && (root.is_none() || scopes.is_writable(&call.receiver));
        // A closure that spells out a `&mut` of its capture keeps all else from using that, even if it never takes one.
        let only_reads =
            intrinsics::scalar(&text).is_some() || intrinsics::observes(&text) || intrinsics::shares_a_slice(&text);
        let is_fixed = root.is_some_and(|id| !scopes[id].is_mutable && scopes[id].ty == Ty::Unknown);
        let is_taken_as_shared =
            may_lend && is_captured && (scopes.is_shared_capture(&call.receiver) || (is_fixed && only_reads));
        let [borrows, lends, pins] = [(); 3].map(|()| self.tables.flag());
        let receiver = Receiver {
            code: located.code,
            shadow,
            may_move: !(is_captured || (is_place && is_behind)),
            may_lend: may_lend && !is_taken_as_shared,
            is_taken_as_shared,
            borrows,
            lends,
            pins,
            early: None,
            indexed: None,
        };
        let callee =
            Callee::Method { receiver: Box::new(receiver), name: name.clone(), turbofish: call.turbofish.clone() };
        self.dispatch(expr, callee, &operands[1..], Some(call), span)
    }

    /// Whether a call has the name and the arity of one of `Float`'s methods, where it may be another trait's.
    fn may_be_presumed(&self, call: &Expr, arity: usize) -> bool {
        let name = match call {
            Expr::MethodCall(call) => Some(&call.method),
            Expr::Call(call) => forms::as_path(&call.func).map(|function| forms::last_name(&function.path)),
            _ => None,
        };
        let name = name.map(Ident::to_string).unwrap_or_default();
        let is_scalar = name == "sin_cos" || intrinsics::scalar(&name).is_some_and(|it| it.reads.len() == arity);
        name == "to_f32" || name == "to_f64" || (is_scalar && !self.source.floats.is_empty())
    }

    /// The parameters that a method's turbofish fills, for when the method has no use for it, and the turbofish.
    fn told(&self, callee: &Callee) -> Option<(Code, Code)> {
        let list = match callee {
            Callee::Method { turbofish, name, .. } if !["collect", "sum", "product"].iter().any(|it| name == it) => {
                turbofish.as_ref()?
            }
            Callee::Associated { path, .. } | Callee::OfTrait(path) => match &path.path.segments.last()?.arguments {
                syn::PathArguments::AngleBracketed(list) => list,
                _ => return None,
            },
            _ => return None,
        };
        let is_length = |name: &Ident| {
            !self.source.generics.contains(name) && name.to_string().chars().all(|it| it.is_uppercase() || it == '_')
        };
        let parameter = |(index, argument): (usize, &GenericArgument)| {
            let name = format_ident!("T{index}");
            match argument {
                GenericArgument::Const(Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(_), .. })) => {
                    quote!(const #name: bool)
                }
                GenericArgument::Const(_) => quote!(const #name: usize),
                GenericArgument::Type(syn::Type::Path(ty)) if ty.path.get_ident().is_some_and(is_length) => {
                    quote!(const #name: usize)
                }
                _ => quote!(#name: ?::core::marker::Sized),
            }
        };
        let parameters = list.args.iter().enumerate().map(parameter);
        let is_sure =
            !self.source.has_captures && !list.args.iter().any(|it| matches!(it, GenericArgument::Lifetime(_)));
        is_sure.then(|| (quote!(#(#parameters),*), quote!(#list)))
    }

    fn witness(&mut self, span: Span) -> Ident {
        let name = self.temporary(Class::Unknown, span).temporary();
        self.push(Stmt::Opaque(quote!(let #name = __rt::witness::lasting(__rt::witness::witness());)));
        name
    }

    /// A closure stays in the call, where rustc deduces its signature. So the plain call and the variant each have one.
    /// The plain one, which is returned too, tells the other the types of its parameters.
    fn closure_argument(&mut self, argument: &Expr, is_predicate: bool, is_to_function: bool) -> (Atom, Code) {
        let (closure, borrow) = as_closure(argument).expect("the caller checked");
        if is_to_function && borrow.is_none() && self.is_formula(closure) {
            return (self.formula_closure(closure, &Expected::InPlace(Code::new())), self.facts.as_written(argument));
        }
        let witnesses: Vec<Ident> = closure.inputs.iter().map(|input| self.witness(input.span())).collect();
        let names: Vec<Ident> = (0..witnesses.len()).map(super::argument).collect();
        let result = has_open_type(&closure.body)
            .then(|| self.witness(closure.span()))
            .map(|it| quote!(return __rt::witness::conjure(*#it);));
        let ties =
            quote!(if false { __rt::witness::unreached(); #(__rt::witness::like(*#witnesses, #names);)* #result });
        let (head, body) = (super::closure::head(closure, borrow), self.facts.as_written(&closure.body));
        let patterns = closure.inputs.iter().map(|input| forms::untyped(input).0);
        let plain = quote!(#head { #ties #(let #patterns = #names;)* #body });
        if !self.involves(argument) {
            return (Atom::Constant(plain.clone()), plain);
        }
        let expected = Expected::InPlace(ties);
        (
            if is_predicate { self.predicate(closure, &expected) } else { self.closure(closure, borrow, &expected) },
            plain,
        )
    }

    fn dispatch(
        &mut self,
        expr: &Expr,
        mut callee: Callee,
        arguments: &[&Expr],
        method: Option<&ExprMethodCall>,
        span: Span,
    ) -> Atom {
        let receiver = method.and_then(|call| self.facts.scopes.root(&call.receiver));
        let has_closures = arguments.iter().any(|argument| as_closure(argument).is_some());
        let early = match (&mut callee, method) {
            (Callee::Method { receiver, .. }, Some(call)) => self.hold_receiver(receiver, call),
            _ => None,
        };
        let mut values = self.operands(arguments, |this, argument, can_defer| {
            // The receiver is borrowed before the arguments are read, so what they read of it is copied first.
            let is_in_receiver =
                receiver.is_some() && this.facts.scopes.root(argument) == receiver && forms::parent(argument).is_some();
            let is_late = as_closure(argument).is_some() || wraps_a_reference(argument);
            if is_late { Atom::Never } else { this.operand(argument, NOTHING, can_defer && !is_in_receiver) }
        });
        let mut plain: Vec<Code> = values.iter().map(|value| self.tables.code(value)).collect();
        self.release(early);
        let is_predicate = method.is_some_and(|call| intrinsics::takes_a_predicate(&call.method.to_string()));
        let maps = method.is_some_and(|call| intrinsics::closure_arity(&call.method.to_string()) == Some(1));
        let is_to_function = match &callee {
            Callee::Function(path) => {
                intrinsics::std_function(None, &forms::last_name(&path.path).to_string()).is_none()
            }
            _ => false,
        };
        let mut lasting: Vec<_> = arguments.iter().map(|argument| self.lasting_variable(argument)).collect();
        for (index, argument) in arguments.iter().enumerate().filter(|(_, argument)| as_closure(argument).is_some()) {
            (values[index], plain[index]) = self.closure_argument(argument, is_predicate, is_to_function);
            lasting[index] = self.fit_for_rules(argument, &mut values[index], method);
            if let Some(Stmt::Let { rhs: Rhs::Closure { function, .. }, .. }) = self.scope.statements.last() {
                function.parameters.iter().flatten().for_each(|var| self.tables[*var].is_mapped = maps);
            }
        }
        let wrappers: Vec<usize> = (0..arguments.len()).filter(|index| wraps_a_reference(arguments[*index])).collect();
        let witness = (has_closures || !wrappers.is_empty()).then(|| self.witness(span));
        if !wrappers.is_empty() {
            let witnesses: Vec<Ident> = wrappers.iter().map(|_| self.witness(span)).collect();
            wrappers
                .iter()
                .zip(&witnesses)
                .for_each(|(index, name)| plain[*index] = quote!(__rt::witness::conjure(*#name)));
            let call = callee.applied_to(&plain);
            self.hint(quote!(__rt::witness::like(*#witness, #call);));
            for (index, name) in wrappers.into_iter().zip(witnesses) {
                values[index] = self.value(arguments[index], &Expected::Witness(name));
                plain[index] = self.tables.code(&values[index]);
            }
        }
        let has_receiver = matches!(&callee, Callee::Method { receiver, .. } if receiver.shadow.is_some());
        let is_constant = !has_receiver && values.iter().all(|value| value.var().is_none());
        if is_constant && !self.makes_closure(expr) {
            return self.constant(
                callee.applied_to(&plain),
                false,
                &witness.map_or(Expected::Nothing, Expected::Witness),
                span,
            );
        }
        let gate = is_constant.then_some(Flag::Known(false));
        let mut call = Call { plain, witness, has_closures, gate, ..Call::new(callee, values, span) };
        call.told = self.told(&call.callee);
        call.feeds = (has_closures && maps).then(|| self.tables.flag());
        call.is_presumed = !has_closures && self.may_be_presumed(expr, call.inputs().len());
        call.accepts = call.inputs().iter().map(|input| input.map(|_| self.tables.flag())).collect();
        let operands = method.map(|call| &*call.receiver).into_iter().chain(arguments.iter().copied());
        call.stable = operands.map(|operand| self.stable_argument(operand)).collect();
        call.stable
            .iter_mut()
            .rev()
            .zip(lasting.into_iter().rev())
            .for_each(|(flag, lasts)| *flag = lasts.unwrap_or(flag.clone()));
        call.observed = self.is_observed.then(|| self.facts.call_proofs(expr).into_places());
        Atom::Var(self.define(Rhs::Call(Box::new(call)), self.facts.ty(expr).class(), NOTHING, span))
    }
}
