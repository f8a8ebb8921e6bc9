//! Calls.

use super::{Printer, mode, tape};
use crate::intrinsics;
use crate::ir::{Atom, Call, Callee, Code, Flag, FlagId, Receiver, Var, described, either};
use crate::names;
use crate::rule::foreign::or_stand_in;
use proc_macro2::Ident;
use quote::format_ident;
use syn::{GenericArgument, PathArguments};

/// The methods of std's blanket impls, which a wrapper does not pass on to what it wraps.
const OF_EVERY_TYPE: &[&str] = &["into", "try_into", "borrow", "borrow_mut", "type_id", "deref", "deref_mut"];

fn last(path: &syn::ExprPath) -> &syn::PathSegment {
    path.path.segments.last().expect("a path has a segment")
}

/// The callee of the `function` at `path`: its `own`, or else that of what stands in for it.
fn known(function: &Code, path: &syn::ExprPath, own: Code) -> Code {
    let found = or_stand_in(&last(path).ident, &quote!(__rt::call::FREE), own);
    quote!(__rt::known_function!(#function, #found))
}

impl Printer<'_> {
    /// `inner`, where `__Callee` is the companion of the function `path`, or else `fallback`.
    fn with_companion(&self, path: &syn::ExprPath, may_be_std: bool, inner: impl FnOnce(Code) -> Code) -> Code {
        let (mut import, krate) = (path.path.clone(), self.krate);
        let turbofish = import.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
        let module = import.segments.iter().rev().nth(1).map(|segment| segment.ident.to_string());
        let std = intrinsics::std_function(module.as_deref(), &last(path).ident.to_string()).filter(|_| may_be_std);
        if let Some(name) = std.map(|name| format_ident!("{}", name)) {
            // An import cannot choose between the prelude's function and a user's that has an attribute.
            if import.is_ident("drop") {
                let inner = inner(quote!(#import));
                return quote!({ use #krate::rules::functions::#name; { use self::*; #inner } });
            }
            let inner = inner(quote!(__Callee));
            return quote!({ use #krate::rules::functions::#name as __Callee; { use #import as __Callee; #inner } });
        }
        let (mut parameters, mut types) = (Vec::new(), Vec::new());
        if let Some(PathArguments::AngleBracketed(list)) = &turbofish {
            for (index, argument) in list.args.iter().enumerate() {
                let name = format_ident!("T{}", index);
                match argument {
                    GenericArgument::Const(_) => parameters.push(quote!(const #name: usize)),
                    _ => {
                        parameters.push(quote!(#name));
                        types.push(name);
                    }
                }
            }
        }
        let inner = inner(quote!(__Callee #turbofish));
        quote!({ type __Callee<#(#parameters),*> = __rt::call::NoCompanion<(#(#types,)*)>; { use #import as __Callee; #inner } })
    }

    pub(super) fn function_value(&mut self, out: Var, path: &syn::ExprPath) -> Code {
        let ([value, shadow], flag, mode) = (["value", "shadow"].map(names::local), self.declared_flag(out), mode());
        let is_free =
            path.qself.is_none() && path.path.segments.iter().all(|segment| !names::is_capitalised(&segment.ident));
        let is_primitive = path.path.segments.first().is_some_and(|first| {
            let name = first.ident.to_string();
            path.path.segments.len() > 1
                && (intrinsics::is_integer(&name) || matches!(name.as_str(), "f32" | "f64" | "str"))
        });
        let callee = match is_free && !is_primitive {
            true => self.with_companion(path, false, |it| known(&quote!(#path), path, quote!(#it::__callee()))),
            false => quote!(__rt::call::Missing::default()),
        };
        let set = self.set(out, quote!(__rt::body::keep_if(#flag, #shadow)));
        quote!({ let (#value, #shadow) = #callee.body.lift(#mode, #path); #set #value })
    }

    pub(super) fn call(&mut self, out: Var, call: &Call) -> Code {
        let (tape, mode) = (tape(), mode());
        let [value, shadow, pullback, pins_flag] = ["value", "shadow", "pullback", "pins"].map(names::local);
        let mut argument = |atom: &Atom| {
            atom.var().and_then(|var| self.in_place.remove(&var)).unwrap_or_else(|| self.tables.code(atom))
        };
        let arguments: Vec<Code> = call.arguments.iter().map(&mut argument).collect();
        let shadows = call.inputs().into_iter().map(|input| self.moved(input));
        let shadows = quote!((#(#shadows,)*));
        let finish = [
            self.set(out, quote!(#shadow)),
            self.keep_pullback(call.pullback.expect("it is linearised")),
            quote!(#value),
        ];
        let finish: Code = finish.into_iter().collect();
        let run = match &call.callee {
            Callee::Operator(tag) => {
                let mut rule = quote!(__rt::call::operands(#mode, __rt::call::tag::#tag, #(__rt::witness::type_of(&#arguments)),*).rule());
                if let Some(flag) = call.has_floats.map(|id| self.flag_name(id)) {
                    rule = quote!(__rt::call::has_floats(#flag, #rule));
                }
                if let Some(flag) = call.lacks_floats.map(|id| self.flag_name(id)) {
                    rule = quote!(__rt::call::lacks_floats(#flag, #rule));
                }
                let rule = self.in_its_lanes(rule);
                let rule = if call.is_handed { quote!(__rt::call::OperatorRule::handed(#rule)) } else { rule };
                quote!(#rule.apply(#tape, (#(#arguments,)*), #shadows))
            }
            Callee::Intrinsic(path) => {
                let krate = self.krate;
                quote!(#krate::#path(#tape, (#(#arguments,)*), #shadows))
            }
            Callee::Closure(function, early) => {
                let (flag, function) =
                    (self.flag(&function.var().map_or(Flag::Known(false), Flag::Live)), self.code(function));
                let call = either(*early, &function, |function| quote!((#function)(#(#arguments),*)));
                quote!(__rt::call::call(#tape, #flag, #shadows, || #call))
            }
            Callee::Next { iterator, pins, .. } => {
                let (pointer, iterator) = (self.pointer(*iterator), iterator.temporary());
                let pins = self.define_flag(*pins, quote!(#pins_flag));
                self.drawing.pullbacks.extend(call.pullback);
                return quote!({
                    let (#value, #shadow, #pins_flag, #pullback) = __rt::call::next(#tape, &mut #iterator, #pointer);
                    #pins #finish
                });
            }
            _ => return self.site(call, &arguments, shadows, finish),
        };
        quote!({ let (#value, #shadow, #pullback) = #run; #finish })
    }

    /// What differs between the kinds of call: the name, what comes first, the plain call, and the lookup.
    fn lookup(&mut self, call: &Call, arguments: &[Code]) -> (Ident, Code, Code, Code) {
        let [function, owner, value] = ["function", "owner", "value"].map(names::local);
        let plain = call.callee.applied_to(arguments);
        match &call.callee {
            Callee::Function(path) => {
                let (site, text) = (names::local("site"), last(path).ident.to_string());
                let found = self.with_companion(path, true, |companion| {
                    let own = crate::library::free::callee(&text, &quote!(*#function), quote!(#companion::__callee()));
                    let known = known(&quote!(*#function), path, own);
                    quote!({
                        let #value = #known;
                        #site.confirm(#value.body.is(::core::any::type_name_of_val(#function)), #text);
                        #value
                    })
                });
                (
                    last(path).ident.clone(),
                    quote!(let ref #function = #path;),
                    quote!((*#function)(#(#arguments),*)),
                    found,
                )
            }
            Callee::OfTrait(path) => {
                let mut descriptor = path.clone();
                let name = &last(path).ident;
                descriptor.path.segments.pop();
                descriptor.path.segments.push(names::descriptor(name).into());
                let (this, ty) = (quote!(__rt::witness::witness()), path.qself.as_ref().map(|qself| &qself.ty));
                let found = described(quote!(#descriptor(__rt::witness::conjure_place(#this)).of(<#ty>::__type())));
                (name.clone(), Code::new(), plain, found)
            }
            // The owner is a companion or a module, which have nothing in common but this kind of path.
            Callee::Associated { owner: Some(none), path } if none.is_empty() => {
                let (mut descriptor, name) = (path.clone(), &last(path).ident);
                descriptor.path.segments.pop();
                descriptor.path.segments.push(names::descriptor(name).into());
                (name.clone(), Code::new(), plain, described(quote!(#descriptor())))
            }
            Callee::Associated { owner: ty, path } => {
                let (name, first) = (&last(path).ident, arguments.first());
                let descriptors = self.lookups.method(name);
                let Some(ty) = ty else {
                    let found = described(quote!(__rt::find_function!(__rt::witness::type_of(&#first), #descriptors)));
                    return (name.clone(), Code::new(), plain, found);
                };
                // The owner's type arguments may be left out, and are then taken from the result.
                let tied = quote!({ let #value = #plain; __rt::call::tie(#owner, &#value).attempt(); #value });
                let plain = if call.has_closures { plain } else { tied };
                let found =
                    described(or_stand_in(name, &quote!(#owner), quote!(__rt::find_function!(#owner, #descriptors))));
                (name.clone(), quote!(let #owner = #ty();), plain, found)
            }
            Callee::Method { receiver, name, .. } => {
                let (code, descriptors) = (&receiver.code, self.lookups.method(name));
                let this = quote!(__rt::witness::type_of(&#code));
                let found = described(or_stand_in(name, &this, quote!(__rt::find_method!(#this, #descriptors))));
                (name.clone(), Code::new(), plain, found)
            }
            _ => unreachable!("the other callees need no lookup"),
        }
    }

    /// What a `Seek` is given of its collection. That is only borrowed if a variant is to index it.
    pub(super) fn collection(
        &mut self,
        [shared, lent]: &[Code; 2],
        lends: bool,
        method: Option<[FlagId; 2]>,
        pins: FlagId,
    ) -> Code {
        let (pins, is_sought) =
            (self.flag_name(pins), self.flag(&method.map_or(Flag::Known(true), |[_, is_sought]| Flag::Id(is_sought))));
        let base = match method {
            _ if !lends => quote!(&#shared),
            None => quote!(&mut #lent),
            Some([lends, _]) => {
                let lends = self.flag_name(lends);
                quote!(if __rt::flag::is_set(#lends) {
                    __rt::call::only_if(#lends);
                    __rt::call::Access::lent(#lends, &mut #lent)
                } else {
                    __rt::call::Access::shared(#lends, &#shared)
                })
            }
        };
        let (asks, option) =
            (quote!(__rt::flag::is_set(__rt::flag::and(#is_sought, #pins))), quote!(::core::option::Option));
        quote!((#is_sought, if #asks { #option::Some(#base) } else { #option::None }))
    }

    /// The receiver, as the method takes it. Only the arm for the way that it does is borrow-checked.
    fn adjusted(receiver: &Receiver) -> Code {
        let (callee, how, code) = (names::local("callee"), names::local("how"), &receiver.code);
        let lent = receiver.indexed.as_ref().map_or(code, |element| &element.codes[1]);
        let (moved, shared) = (
            either(receiver.early, code, Code::clone),
            either(receiver.early, receiver.shared(), |place| quote!(&#place)),
        );
        let in_place = (!receiver.may_move).then(|| quote!(.in_place()));
        let moving = receiver.may_move.then(|| quote!(0 => #how.moving().pass(#moved),));
        let lending = receiver.may_lend.then(|| quote!(1 => #how.lending().pass(#lent.__lend()),));
        quote!({ let #how = &#callee.receiver #in_place; match #how.way() { #moving #lending _ => #how.sharing().pass(#shared) } })
    }

    /// The plain call of a method of an element. A plain `IndexMut` could change its active collection unseen, so the
    /// method is either known to take `&mut self`, and gets what the variant found, or is proven not to.
    fn on_an_element(&mut self, call: &Call, mut plain: Code) -> Code {
        let Callee::Method { receiver, name, turbofish } = &call.callee else { return plain };
        let Some(element) = receiver.indexed.as_ref().filter(|_| receiver.may_lend) else { return plain };
        let ([frozen, value], arguments) = (["frozen", "value"].map(names::local), &call.plain);
        let (is_sought, has_variant) = (self.flag_name(element.is_sought), self.flag(&element.has_variant));
        let (code, lent, rest) = (&receiver.code, &element.codes[1], quote!(.#name #turbofish(#(#arguments),*)));
        if !call.has_closures {
            let lends = self.flag_name(receiver.lends);
            plain = quote!(if !__rt::flag::is_set(#lends) { #plain } else { __rt::call::only_if(#lends); #lent #rest });
        }
        if OF_EVERY_TYPE.iter().any(|it| name == it) {
            return plain;
        }
        // A result may hold its closure, which has another type here.
        let result = if call.has_closures { quote!(__rt::witness::unreached()) } else { quote!(#value) };
        quote!(if true { #plain } else {
            __rt::witness::unreached();
            let mut #frozen = __rt::body::frozen(&mut #code);
            let #value = #frozen #rest;
            __rt::body::frozen_if(__rt::flag::and(#has_variant, __rt::flag::not(#is_sought)), #frozen);
            #result
        })
    }

    /// What runs the plain call before a rule that was chosen by its name alone, and what compares their values.
    fn bearing_out(name: &Ident, plain: &Code) -> (Code, Code) {
        let ([callee, flag, expected, value], name) =
            (["callee", "is_presumed", "expected", "value"].map(names::local), name.to_string());
        let expect = quote! {
            let #flag = #callee.body.__is_presumed();
            let #expected = if __rt::flag::is_set(#flag) {
                __rt::call::only_if(#flag);
                ::core::option::Option::Some(#plain)
            } else {
                ::core::option::Option::None
            };
        };
        (expect, quote!(let #value = #flag.__borne_out(#expected, #value, #name);))
    }

    fn site(&mut self, call: &Call, arguments: &[Code], shadows: Code, finish: Code) -> Code {
        let tape = tape();
        let [site, callee, from, to, admitted, this, value, shadow, pullback, frozen] =
            ["site", "callee", "from", "to", "admitted", "this", "value", "shadow", "pullback", "frozen"]
                .map(names::local);
        let (name, before, mut plain, found) = self.lookup(call, &call.plain);
        let (expect, compare) = match &call.callee {
            _ if !call.is_presumed => Default::default(),
            Callee::Method { receiver, turbofish, .. } => {
                let arguments = &call.plain;
                let plain = |receiver: &Code| quote!(#receiver.#name #turbofish(#(#arguments),*));
                Self::bearing_out(&name, &either(receiver.early, receiver.shared(), plain))
            }
            _ => Self::bearing_out(&name, &plain),
        };
        plain = self.on_an_element(call, plain);
        if let Some(witness) = &call.witness {
            plain = quote!(__rt::witness::like(*#witness, #plain));
        }
        let refusal = match &call.observed {
            Some((borrows, inspected)) => {
                if let Callee::Method { receiver, name, turbofish } = &call.callee
                    && borrows.first().is_some_and(|place| place.to_string() == receiver.code.to_string())
                    && !call.has_closures
                    && !OF_EVERY_TYPE.iter().any(|it| name == it)
                {
                    let (receiver, arguments) = (&receiver.code, &call.plain);
                    plain = quote!(if true { #plain } else {
                        __rt::witness::unreached();
                        let mut #frozen = __rt::body::frozen(&mut #receiver);
                        let #value = #frozen.#name #turbofish(#(#arguments),*);
                        __rt::body::frozen_if(#site.refuses(), #frozen);
                        #value
                    });
                }
                plain = quote!({
                    #(__rt::body::inspect(#site.refuses(), &#inspected);)*
                    let #frozen = if __rt::flag::is_set(#site.refuses()) {
                        #site.if_refused();
                        ::core::option::Option::Some((#(&#borrows,)*))
                    } else {
                        ::core::option::Option::None
                    };
                    let #value = #plain;
                    __rt::body::thaw(#frozen);
                    #value
                });
                Code::new()
            }
            None => {
                let fix = match &call.callee {
                    Callee::Associated { owner: Some(none), .. } if none.is_empty() => {
                        "call `grad`, `forward`, `reverse`, `vjp`, `jacobian` or `hessian`"
                    }
                    _ => "add `#[autodiff]` to it",
                };
                let message = format!(
                    "`{name}` has no derivative, and is given an active value; {fix}, or wrap the call in \
                     `constant(..)` if its derivative is meant to be dropped"
                );
                let refuse = self.lookups.refusal(&message, "an active value is passed here", call.span);
                quote!(#refuse(#site.loses(&#from));)
            }
        };
        let (mut values, mut facts, mut receive) = (arguments.to_vec(), Code::new(), None);
        if let Callee::Method { receiver, .. } = &call.callee {
            for (flag, fact) in
                [(receiver.borrows, quote!(borrows)), (receiver.lends, quote!(lends)), (receiver.pins, quote!(pins))]
            {
                facts.extend(self.define_flag(flag, quote!(#callee.#fact())));
            }
            if let Some(element) = &receiver.indexed {
                let lends = if call.has_closures { quote!(__rt::flag::No) } else { quote!(#callee.lends()) };
                facts.extend(self.define_flag(element.is_sought, quote!(__rt::flag::or(#site.runs(), #lends))));
            }
            if receiver.is_taken_as_shared {
                let message = format!(
                    "`{name}` changes a variable that its closure was taken only to read; declare the closure with \
                     `let mut`, or write the receiver as `(&mut *receiver)`"
                );
                let refuse = self.lookups.refusal(&message, "this takes `&mut self`", call.span);
                facts.extend(quote!(#refuse(#callee.lends());));
            }
            let adjusted = Self::adjusted(receiver);
            receive = Some(quote!(let #this = #adjusted;));
            values.insert(0, quote!(#this));
        }
        let gate = call
            .gate
            .as_ref()
            .map(|flag| self.flag(flag))
            .map(|flag| quote!(let #callee = __rt::call::gate(#callee, #flag).open();));
        let (mut list, mut accepts) = (quote!(#callee.accepts()), Code::new());
        for flag in &call.accepts {
            accepts.extend(flag.map(|flag| self.define_flag(flag, quote!(__rt::flag::head(#list)))));
            list = quote!(__rt::flag::tail(#list));
        }
        if let Some(feeds) = call.feeds {
            let takes = self.flag(&call.accepts.last().copied().flatten().map_or(Flag::Known(true), Flag::Id));
            accepts.extend(self.define_flag(feeds, quote!(__rt::flag::and(#callee.is_declared(), #takes))));
        }
        let advice = self.advice(call);
        let body = call.told.as_ref().map_or(quote!(#callee.body), |(parameters, turbofish)| {
            quote!(({
                trait __Untold: ::core::marker::Sized { #[inline] fn __told<#parameters>(self) -> Self { self } }
                impl<T> __Untold for T {}
                #callee.body.__told #turbofish()
            }))
        });
        let is_closure = |code: &Code| code.clone().into_iter().any(|token| token.to_string() == "|");
        let seen = values.iter().map(|value| if is_closure(value) { quote!(&()) } else { quote!(&#value) });
        let (loosen, tie) = match (&call.witness, call.has_closures) {
            (Some(witness), true) => {
                // An owner may hold the closure, and then it is the variant's.
                let has_owner = matches!(&call.callee, Callee::Associated { owner: Some(ty), .. } if !ty.is_empty());
                let owner = has_owner
                    .then(|| names::local("owner"))
                    .map(|owner| quote!(__rt::call::tie(#owner, &#value).attempt();));
                (
                    quote!(let #callee = __rt::call::loosen(#callee);),
                    quote!(__rt::call::tie(*#witness, &#value).attempt(); #owner),
                )
            }
            _ => Default::default(),
        };
        quote!({
            let #site = __rt::call::site();
            #before
            if #site.is_plain() {
                #site.plain(#plain)
            } else {
                let #callee = #found;
                #facts #gate #loosen #accepts let #from = #shadows;
                #refusal
                #site.enter(&#callee, &#from);
                #expect #receive
                let (#to, #admitted) = #site.admit(#tape, &#callee, #from, (#(__rt::memory::seen(#seen),)*));
                match #body.run(#tape, (#(#values,)*), #to, #advice) {
                    (#value, #shadow, #pullback) => {
                        #tie #compare
                        let (#shadow, #pullback) = #site.finish(#tape, #admitted, #shadow, #pullback);
                        #finish
                    }
                }
            }
        })
    }
}
