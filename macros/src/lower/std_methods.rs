//! Which calls are primitive methods of std's types, and those that all the types share.
//!
//! Only what a loop must see through, or what cannot be written in other terms, is here. The rest
//! of std is ordinary `#[autodiff]` code in the runtime, and is called like any other method.

use super::Lowerer;
use super::operand::{Form, Operand, Value, Want};
use crate::ir::{Callee, Init, SeqKind, Step, Ty};
use crate::scalar_rules::PREDICATES;
use crate::source;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Result};

/// Methods whose result holds no float, and which change nothing.
const QUERIES: [&str; 24] = [
    "len",
    "is_empty",
    "capacity",
    "contains",
    "contains_key",
    "is_sorted",
    "is_sorted_by",
    "is_sorted_by_key",
    "partition_point",
    "binary_search",
    "binary_search_by",
    "binary_search_by_key",
    "starts_with",
    "ends_with",
    "is_some",
    "is_none",
    "is_ok",
    "is_err",
    "is_some_and",
    "is_none_or",
    "is_ok_and",
    "is_err_and",
    "to_string",
    "cmp",
];

/// The methods that put a slice in order.
pub(super) const SORTS: [&str; 6] = [
    "sort_by",
    "sort_unstable_by",
    "sort_by_key",
    "sort_unstable_by_key",
    "sort_by_cached_key",
    "select_nth_unstable_by",
];

/// Primitives that are taken to be a slice's, or a `Vec`'s, on any receiver. rustc confirms it.
const SLICE_ONLY: [&str; 8] =
    ["split_at", "split_at_mut", "split_first", "split_last", "extend", "reserve", "shrink_to_fit", "as_flattened"];

impl Lowerer {
    pub(super) fn std_method(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let (name, span, code) = (method.to_string(), method.span(), &receiver.code);
        let ty = receiver.ty.peeled().clone();
        let takes_range = name == "get" && matches!(args, [index] if matches!(super::bare(index), Expr::Range(_)));
        // A vector is extended by a coordinate.
        let is_coordinate = name == "extend" && matches!(args, [argument] if self.guess(argument).is_float());
        let is_of_slices = takes_range || SLICE_ONLY.contains(&name.as_str()) || SORTS.contains(&name.as_str());
        let traced = receiver.active || receiver.place.as_ref().is_some_and(|place| self.is_followed(place.root));
        if *receiver.ty.peeled() == Ty::Unknown && name == "extend" {
            let hinted = self.with_hint(receiver.clone());
            if let Ty::Map(_) = hinted.ty.peeled() {
                return self.map_method(&hinted, method, args, want);
            }
        }
        // A user's method of the same name most often calls std's on a field.
        let is_field = matches!(receiver.last_step(), Some(Step::Field(..)));
        if ty.is_opaque()
            && is_of_slices
            && (is_field || takes_range || !source::defines(method))
            && !is_coordinate
            && (traced || args.iter().any(|argument| !self.is_passive(&self.scan(argument).1)))
        {
            let slice = Operand { ty: Ty::Unknown.seq(SeqKind::Slice), ..receiver.peeled() };
            self.plain(quote!(__ad::len(&#code)));
            return self.std_method(&slice, method, args, want);
        }
        let is_std = matches!(ty, Ty::Seq(..) | Ty::Map(_) | Ty::Option(_) | Ty::Result(_) | Ty::Tuple(_));
        let is_query = QUERIES.contains(&name.as_str()) || PREDICATES.contains(&name.as_str());
        if name == "keys" && args.is_empty() && (is_std || ty == Ty::Unknown) {
            let keys = quote!(__ad::keys((*&#code).#method()));
            return Ok(Some(Operand::passive(keys, Ty::Iterator(Box::default()), Form::Effect, span).into()));
        }
        // A vector's `len` is a float.
        if is_query && (is_std || (ty.is_opaque() && name != "len")) {
            let args = args.iter().map(|argument| Ok(self.cut(argument)?.code)).collect::<Result<Vec<_>>>()?;
            let ty = match name.as_str() {
                "len" | "capacity" | "partition_point" => Ty::Int,
                "partial_cmp" => Ty::Plain.option(),
                _ => Ty::Plain,
            };
            let by_value = name.ends_with("_and") || name.ends_with("_or");
            let code = if by_value { quote!(#code.#method(#(#args),*)) } else { quote!((*&#code).#method(#(#args),*)) };
            let code = if is_std || name.starts_with("binary") { code } else { quote!(__ad::discrete(#code)) };
            return Ok(Some(Operand::passive(code, ty, Form::Effect, span).into()));
        }
        if matches!(name.as_str(), "clone" | "to_owned") && args.is_empty() {
            let ty = match ty {
                Ty::Seq(SeqKind::Slice, element) if name == "to_owned" => element.seq(SeqKind::Vec),
                Ty::Seq(SeqKind::Slice, _) | Ty::Named => Ty::Unknown,
                ty => ty,
            };
            return self.copy(receiver, quote!(#code.#method()), ty).map(Some);
        }
        match (&ty, name.as_str(), args) {
            (Ty::View, "as_ref", []) => {
                let function = Callee::Associated(syn::parse_quote_spanned!(span=> __ad::AsSlice::ad_slice));
                let argument = if receiver.ty.is_ref() { receiver.clone() } else { receiver.borrowed(false) };
                let slice = self.emit_call(function, vec![argument.into()], want, span)?;
                Ok(Some(Operand { ty: Ty::Unknown.seq(SeqKind::Slice).reference(false), ..slice }.into()))
            }
            (_, "clone_from" | "clone_into", [other]) => {
                let other = self.operand(other, &Want::ANY).and_then(|other| self.stable(other))?;
                let argument = &other.code;
                self.plain(quote!(#code.#method(#argument)));
                let (to, from) = if name == "clone_from" { (receiver, &other) } else { (&other, receiver) };
                self.overwrite(&to.peeled(), from).map(|()| Some(Operand::unit().into()))
            }
            (Ty::Plain | Ty::Unknown, "then" | "then_some", [argument]) if !receiver.active || ty == Ty::Plain => {
                let code = if name == "then" {
                    quote!(if value { Some(a()) } else { None })
                } else {
                    quote!(if value { Some(a) } else { None })
                };
                self.expand(code, receiver, &[argument], want).map(Some)
            }
            (Ty::Option(_) | Ty::Result(_) | Ty::Unknown | Ty::Named, ..) => {
                self.fallible_method(receiver, method, args, want)
            }
            (Ty::Seq(kind, element), ..) => self.sequence_method(receiver, (*kind, element), method, args, want),
            (Ty::Map(_), ..) => self.map_method(receiver, method, args, want),
            _ => Ok(None),
        }
    }

    /// A copy of `value`, made by `code`. It does not count as moving the original.
    pub(super) fn copy(&mut self, value: &Operand, code: TokenStream, ty: Ty) -> Result<Value> {
        let var = self.define("t", ty, Init::Opaque(code), value.span);
        self.detail(var).temporary = true;
        if let Some(from) = value.source() {
            self.active.insert(var);
            self.push(crate::ir::Stmt::Move { to: self.place_of(var), from: Some(from), last_use: false });
        }
        Ok(self.read_var(var, value.span).into())
    }

    /// Lowers `code`, in which the receiver is `value` and the arguments are `a` and `b`.
    pub(super) fn expand(
        &mut self,
        code: TokenStream,
        receiver: &Operand,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Value> {
        let receiver = self.before(receiver.clone().into(), args)?;
        let mut values = vec![("value", receiver)];
        for (name, argument) in ["a", "b"].into_iter().zip(args) {
            let is_called = code.to_string().replace(' ', "").contains(&format!("{name}("));
            let value = if is_called { self.callable(argument)? } else { self.value(argument, &Want::ANY)? };
            values.push((
                name,
                match value {
                    Value::Operand(operand) if !is_called && operand.form == Form::Effect => {
                        self.bind(&operand, "t")?.into()
                    }
                    other => other,
                },
            ));
        }
        self.template(code, &values, &Want::of(&want.ty))
    }
}
