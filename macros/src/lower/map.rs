//! The primitive methods of `HashMap` and `BTreeMap`.

use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, bare, start};
use crate::ir::{Init, Step, Ty};
use proc_macro2::{Ident, Span};
use quote::quote;
use syn::{Expr, Result};

fn receiving_call<'a>(call: &'a syn::ExprMethodCall, name: &str) -> Option<&'a syn::ExprMethodCall> {
    match bare(&call.receiver) {
        Expr::MethodCall(inner) if inner.method == name && inner.args.len() == 1 => Some(inner),
        _ => None,
    }
}

impl Lowerer {
    /// `map.entry(key).or_insert(value)` and its kin, perhaps with `and_modify` between: a `&mut` to the entry.
    pub(super) fn map_entry(&mut self, call: &syn::ExprMethodCall) -> Result<Option<Value>> {
        let modification = receiving_call(call, "and_modify");
        let Some(entry) = receiving_call(modification.unwrap_or(call), "entry") else { return Ok(None) };
        let default = match call.method.to_string().as_str() {
            "or_insert" => quote!(argument),
            "or_insert_with" => quote!(argument()),
            "or_default" => quote!(::core::default::Default::default()),
            _ => return Ok(None),
        };
        let span = start(&entry.receiver);
        let mut map = self.destination(&entry.receiver)?;
        if map.ty.is_opaque() {
            map.ty = Ty::Map(Box::default());
        }
        let key = Operand { active: false, ..self.discrete(&entry.args[0])? };
        let key = self.bind(&key, "key")?;
        let mut values = vec![("map", map.clone().into()), ("key", key.clone().into())];
        if let Some(modification) = modification {
            if let Some(place) = &map.place
                && !self.is_passive(&self.scan(&modification.args[0]).1)
            {
                self.activate(place.root, span, true)?;
                values[0].1 = Operand { active: true, ..map.clone() }.into();
            }
            values.push(("modify", self.callable(&modification.args[0])?));
            let code = quote!(if map.contains_key(&key) {
                modify(__ad::entry_mut(map, &key));
            });
            let modified = self.template(code, &values, &Want::ANY)?;
            self.discard(modified);
        }
        for argument in &call.args {
            let value = if call.method == "or_insert" {
                self.value(argument, &Want::ANY).and_then(|value| self.settle_parts(value))?
            } else {
                self.callable(argument)?
            };
            values.push(("argument", value));
        }
        let code = quote!(if !map.contains_key(&key) { map.insert(key.clone(), #default); });
        let inserted = self.template(code, &values, &Want::ANY)?;
        self.discard(inserted);
        let value = self.map_value(&map, &key.borrowed(false), true, span)?;
        Ok(Some(value.into()))
    }

    /// A reference to the value that `map` certainly has under `key`, itself a reference.
    pub(super) fn map_value(&mut self, map: &Operand, key: &Operand, mutable: bool, span: Span) -> Result<Operand> {
        let (map, key) = (map.peeled(), &key.code);
        let (code, ty) = (&map.code, if let Ty::Map(value) = &map.ty { (**value).clone() } else { Ty::Unknown });
        let borrow = if mutable { quote!(#code.get_mut(#key).unwrap()) } else { quote!(&#code[#key]) };
        let Some(place) = map.place.clone() else {
            return Ok(Operand::passive(quote!((#borrow)), ty.reference(mutable), Form::Effect, span));
        };
        let located =
            self.define("key", Ty::Plain, Init::Locate { place, collection: code.clone(), index: key.clone() }, span);
        Ok(self.view(&map.project(quote!(), Step::Key(located), ty.clone()), borrow, ty.reference(mutable)))
    }

    fn map_get_mut(&mut self, map: &Operand, key: &Operand, span: Span) -> Result<Operand> {
        let (code, key) = (&map.code, &key.code);
        let entry = quote!(#code.get_key_value(#key).map(|(key, _)| __ad::Entry(::core::clone::Clone::clone(key))));
        let entry = self.define("key", Ty::Plain, Init::Opaque(entry), span);
        let name = self.name(entry);
        let present = self.define("present", Ty::Int, Init::Opaque(quote!(usize::from(#name.is_some()))), span);
        let ty = if let Ty::Map(value) = map.ty.peeled() { (**value).clone() } else { Ty::Unknown };
        let found =
            self.define("found", ty.clone().reference(true).option(), Init::Opaque(quote!(#code.get_mut(#key))), span);
        let value = map.project(quote!(), Step::Key(entry), ty.clone());
        let copy = self.read_var(found, span).project(quote!(), Step::Payload, ty);
        let (block, ()) = self.nested(|this| this.store_shadow(&copy, &value))?;
        self.push(crate::ir::Stmt::Branch {
            head: crate::ir::Head::If(quote!(#name.is_some())),
            arms: vec![block, Vec::new()],
        });
        let origin = value.place.map(|home| super::Origin {
            part: vec![Step::Payload],
            home,
            through: None,
            when: Some((present, 1)),
        });
        self.detail(found).origins.extend(origin);
        Ok(self.read_var(found, span))
    }

    pub(super) fn map_method(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let (name, span, code) = (method.to_string(), method.span(), &receiver.code);
        if name == "clear" {
            self.plain(quote!(#code.clear()));
            return self.store_shadow(&receiver.peeled(), &Operand::unit()).map(|()| Some(Operand::unit().into()));
        }
        if let ("extend", [entries]) = (name.as_str(), args) {
            let values = [("map", receiver.clone().into()), ("entries", Value::Iter(self.iterator(entries)?))];
            let code = quote!(for (key, value) in entries {
                map.insert(key, value);
            });
            return self.template(code, &values, want).map(Some);
        }
        let Some(key) =
            args.first().filter(|_| matches!(name.as_str(), "get" | "get_mut" | "insert" | "ad_insert" | "remove"))
        else {
            return Ok(None);
        };
        let key = Operand { active: false, place: None, ..self.discrete(key)? };
        let key = self.bind(&key, "key")?;
        let key_code = &key.code;
        if name == "get_mut" {
            return self.map_get_mut(receiver, &key, span).map(|found| Some(found.into()));
        }
        if name == "get" {
            let values = [("map", receiver.clone().into()), ("key", key.into())];
            return self
                .template(quote!(if map.contains_key(key) { Some(&map[key]) } else { None }), &values, want)
                .map(Some);
        }
        let new = args
            .get(1)
            .map(|value| self.operand(value, &Want::ANY).and_then(|value| self.bind(&value, "t")))
            .transpose()?;
        let mut map = receiver.peeled();
        if let (Some(new), Some(var)) = (&new, self.whole_var(receiver)) {
            map.ty = map.ty.or(&Ty::Map(Box::new(new.ty.clone())));
            self.vars[var].ty = self.vars[var].ty.or(&map.ty);
        }
        let ty = if let Ty::Map(value) = &map.ty { (**value).clone() } else { Ty::Unknown };
        let (located, call) = match &new {
            Some(new) => {
                let new = &new.code;
                let call = if name == "insert" {
                    quote!(#code.insert(#key_code, #new))
                } else {
                    quote!(__ad::Insert::ad_insert(&mut #code, #key_code, #new))
                };
                (quote!(__ad::Entry(::core::clone::Clone::clone(&#key_code))), call)
            }
            None => (
                quote!(#code.get_key_value(#key_code).map(|(key, _)| __ad::Entry(::core::clone::Clone::clone(key)))),
                quote!(#code.remove(#key_code)),
            ),
        };
        let located = self.define("key", Ty::Plain, Init::Opaque(located), span);
        let old = self.define("t", ty.clone().option(), Init::Opaque(call), span);
        let (old, found) = (self.read_var(old, span), self.name(located));
        let (block, ()) = self.nested(|this| {
            let key = if new.is_some() {
                located
            } else {
                this.define("key", Ty::Plain, Init::Opaque(quote!(#found.unwrap())), span)
            };
            let shadow = this.take_shadow(&map.project(quote!(), Step::Key(key), ty.clone()))?;
            this.store_shadow(&old.project(quote!(), Step::Payload, ty.clone()), &shadow)
        })?;
        let test = &old.code;
        self.push(crate::ir::Stmt::Branch {
            head: crate::ir::Head::If(quote!(#test.is_some())),
            arms: vec![block, Vec::new()],
        });
        new.iter().try_for_each(|new| {
            self.store_shadow(&Operand { active: false, ..map.project(quote!(), Step::Key(located), ty.clone()) }, new)
        })?;
        Ok(Some(Operand { active: map.active, ..old }.into()))
    }
}
