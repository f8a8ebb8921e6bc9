//! The macros of nalgebra and ndarray, writes to parts of their arrays, and `mapv`, whose closure is inlined.

use super::operand::{Form, Operand, Value, Want};
use super::{Lowerer, bare, start};
use crate::ir::Ty;
use crate::names::at;
use crate::{foreign, source};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Result, Token};

/// The elements of `matrix![a, b; c, d]`, row by row.
fn rows(input: ParseStream) -> Result<Vec<Vec<Expr>>> {
    let mut rows = vec![Vec::new()];
    while !input.is_empty() {
        if input.parse::<Option<Token![;]>>()?.is_some() {
            rows.push(Vec::new());
        } else if input.parse::<Option<Token![,]>>()?.is_none() {
            rows.last_mut().into_iter().try_for_each(|row| input.parse().map(|element| row.push(element)))?;
        }
    }
    rows.retain(|row| !row.is_empty());
    Ok(rows)
}

/// The rows of `array![[a, b], [c, d]]`, if it has any.
fn nested_rows(call: &syn::Macro) -> Option<Vec<Vec<Expr>>> {
    let rows = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok()?;
    let elements =
        |row: &Expr| if let Expr::Array(row) = bare(row) { Some(row.elems.iter().cloned().collect()) } else { None };
    rows.iter().map(elements).collect()
}

impl Lowerer {
    pub(super) fn foreign_macro(&mut self, expr: &Expr, call: &syn::Macro, want: &Want) -> Result<Option<Value>> {
        let (path, span) = (&call.path, start(expr));
        let Some(last) = path.segments.last().filter(|_| foreign::IS_ON) else { return Ok(None) };
        let name = last.ident.to_string();
        let is_known = matches!(name.as_str(), "s" | "array" | "vector" | "dvector" | "point" | "matrix" | "dmatrix");
        if !is_known || (path.segments.len() == 1 && source::is_own("macro_rules!", &last.ident)) {
            return Ok(None);
        }
        if name == "s" {
            let code = self.cut(expr)?.code;
            return Ok(Some(
                Operand::passive(quote!(__ad::foreign::selection(#code)), Ty::Plain, Form::Effect, span).into(),
            ));
        }
        let nested = nested_rows(call).filter(|_| name == "array");
        let is_nested = nested.is_some();
        let Some(rows) = nested.or_else(|| call.parse_body_with(rows).ok()) else { return Ok(None) };
        let (mut values, mut cells) = (Vec::new(), Vec::new());
        for (i, row) in rows.iter().enumerate() {
            for (j, element) in row.iter().enumerate() {
                let element = self.operand(element, &Want::ANY)?;
                values.push((format!("v{i}_{j}"), self.bind(&element, "t")?.into()));
                cells.push(if name == "array" { (i, j) } else { (j, i) });
            }
        }
        let mut stored: Vec<_> = cells.into_iter().zip(&values).collect();
        stored.sort_by_key(|(cell, _)| *cell);
        let stored: Vec<_> = stored.iter().map(|(_, (name, _))| format_ident!("{name}")).collect();
        let literal = |element: &dyn Fn(Ident) -> TokenStream| {
            let written = rows.iter().enumerate().map(|(i, row)| {
                let elements = (0..row.len()).map(|j| element(format_ident!("v{i}_{j}")));
                if is_nested { quote!([#(#elements),*]) } else { quote!(#(#elements),*) }
            });
            if is_nested { quote!(#path![#(#written),*]) } else { quote!(#path![#(#written);*]) }
        };
        let ordinals = literal(&|name| {
            let position = stored.iter().position(|known| *known == name);
            quote!(__ad::foreign::Ordinal(#position))
        });
        let (written, len) = (literal(&|name| quote!(#name)), stored.len());
        let verify = quote_spanned!(at(span)=> __ad::foreign::verify_literal(&#ordinals, #len));
        let code = quote!(__ad::foreign::Modelled::of(__ad::constant({ #verify; #written }), [#(#stored),*]));
        let values: Vec<(&str, Value)> =
            values.iter().map(|(name, value): &(String, Value)| (name.as_str(), value.clone())).collect();
        self.template(code, &values, want).map(Some)
    }

    pub(super) fn mapped_array(
        &mut self,
        receiver: &Operand,
        method: &Ident,
        args: &[&Expr],
        want: &Want,
    ) -> Result<Option<Value>> {
        let finish: TokenStream = match method.to_string().as_str() {
            _ if !foreign::IS_ON || args.len() != 1 || !receiver.ty.is_opaque() => return Ok(None),
            "mapv" | "mapv_into" => quote!(mapped),
            "mapv_inplace" => quote!(value.assign(&mapped)),
            _ => return Ok(None),
        };
        if source::is_own("fn", method) {
            return Ok(None);
        }
        let code = quote!({
            let frame = __ad::constant(value.ad_frame());
            let items: __ad::Vec<_> = value.ad_visited();
            let results: __ad::Vec<_> = items.into_iter().map(|item| a(item)).collect();
            let mapped = frame.ad_filled(results);
            #finish
        });
        self.expand(code, receiver, args, want).map(Some)
    }

    /// `a.row_mut(i).assign(..)` and its kin. A mutable view has no shadow, so a copy of the part is edited and put back.
    pub(super) fn edited_part(&mut self, call: &syn::ExprMethodCall, want: &Want) -> Result<Option<Value>> {
        let (Expr::MethodCall(view), edit) = (bare(&call.receiver), &call.method) else { return Ok(None) };
        let name = view.method.to_string();
        let is_edit = match edit.to_string().as_str() {
            "assign" | "copy_from" | "scaled_add" => true,
            // A slice has it too.
            "fill" => source::is_named_near(edit),
            _ => false,
        };
        let Some(name) = name.strip_suffix("_mut").filter(|_| foreign::IS_ON && is_edit) else { return Ok(None) };
        let place = match (name, view.args.len()) {
            ("row", 1) => quote!(value.ad_place_of_row(at0)),
            ("column", 1) => quote!(value.ad_place_of_column(at0)),
            ("slice", 1) | ("view", 2) => quote!(at0),
            ("rows", 2) | ("fixed_rows", 1) => quote!((at0, 0)),
            ("columns", 2) | ("fixed_columns", 1) => quote!((0, at0)),
            ("fixed_view", 2) => quote!((at0, at1)),
            _ => return Ok(None),
        };
        if source::is_own("fn", &view.method) || (edit == "fill" && source::is_in_package("fn", &view.method)) {
            return Ok(None);
        }
        let whole = self.destination(&view.receiver)?;
        let mut values = vec![("value", self.stable(whole)?.into())];
        for (name, argument) in ["at0", "at1"].into_iter().zip(&view.args) {
            let argument = self.discrete(argument)?;
            values.push((name, self.bind(&Operand { active: false, ..argument }, "t")?.into()));
        }
        let located = values[1..].iter().map(|(name, _)| format_ident!("{name}")).collect::<Vec<_>>();
        for (name, argument) in ["a", "b"].into_iter().zip(&call.args) {
            let argument = self.operand(argument, &Want::ANY)?;
            values.push((name, self.stable(argument)?.into()));
        }
        let given = values[1 + located.len()..].iter().map(|(name, _)| format_ident!("{name}"));
        let (shared, turbofish) = (Ident::new(name, view.method.span()), &view.turbofish);
        let code = quote!({
            let place = __ad::constant(#place);
            let mut part = value.#shared #turbofish(#(#located),*).into_owned();
            part.#edit(#(#given),*);
            value.ad_put(place, &part)
        });
        self.template(code, &values, want).map(Some)
    }
}
