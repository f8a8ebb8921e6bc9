//! Data, and linear statements in both directions.

use super::{Printer, mode, numbered, tape};
use crate::intrinsics::Scalar;
use crate::ir::{Atom, Code, Datum, Flag, Int, Leaf, Linear, Operand, Position, Var};
use crate::names;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, format_ident};

fn rule(name: &str) -> Code {
    let name = Ident::new(name, Span::call_site());
    quote!(__rt::scalar::rules::#name)
}

impl Printer<'_> {
    fn integer(&self, formula: &Int) -> Code {
        match formula {
            Int::Literal(value) => quote!(#value),
            Int::Datum(var) => self.datum(*var),
            Int::Counter(label) => numbered('k', label.0).into_token_stream(),
            Int::Binary(operator, left, right) => {
                let (left, right) = (self.integer(left), self.integer(right));
                let name = format_ident!(
                    "wrapping_{}",
                    match operator {
                        '+' => "add",
                        '-' => "sub",
                        _ => "mul",
                    }
                );
                quote!(usize::#name(#left, #right))
            }
            Int::Leaf(_) => unreachable!("linearisation makes data of the leaves"),
        }
    }

    pub(super) fn computation(&mut self, out: Var, datum: &Datum) -> Code {
        self.literals.extend(matches!(datum, Datum::Literal(_)).then_some(out));
        let with_flags = match datum {
            Datum::Spare { stable, idle, .. } => vec![self.flag(stable), self.flag(idle)],
            Datum::Irregular { is_regular, .. } => vec![self.flag_name(*is_regular)],
            Datum::Layout { is_strided, .. } => {
                let layout = names::local("layout");
                vec![self.define_flag(*is_strided, quote!(#layout.is_strided()))]
            }
            Datum::Table { flags, .. } => vec![self.flag(&Flag::all(flags.iter().copied().map(Flag::Id)))],
            Datum::Row(row) => vec![self.row(*row)],
            Datum::Drawn { otherwise, row, of, unless } => vec![self.drawn((*row, *otherwise), *of, *unless)],
            _ => vec![],
        };
        let (mode, at) = (mode(), |var: &Var| self.datum(*var));
        match datum {
            Datum::Num { value, kind: Operand::Unknown, .. } => {
                let shadow =
                    value.var().map_or(quote!(__rt::memory::Ptr::<__rt::flag::Inert>::NULL), |var| self.pointer(var));
                let value = self.code(value);
                quote!(__rt::call::operand_if(#mode, __rt::witness::type_of(&#value).is_number(), (&#value, #shadow)))
            }
            Datum::Num { value, kind: Operand::Float, .. } => {
                let (value, shadow) = (self.code(value), self.tangents(value.var()));
                quote!(__rt::body::operand(#mode, &#value, #shadow))
            }
            Datum::Num { value, kind: Operand::Slope(name), .. } => {
                let (rule, value, shadow) = (rule(name), self.code(value), self.tangents(value.var()));
                quote!(__rt::scalar::rules::slope(#rule, __rt::body::operand(#mode, &#value, #shadow), __M::REVERSE))
            }
            Datum::Table { lengths, is_exact, .. } => {
                let (tape, count) = (tape(), lengths.len());
                let lengths = quote!(if __rt::flag::is_set(#(#with_flags)*) { [#(#lengths),*] } else { [0; #count] });
                quote!(__rt::body::table::<_, _, _, #count, #is_exact>(#tape, #(#with_flags)*, #lengths))
            }
            Datum::Entered { table, value, counters, once } => {
                let (table, value, counters) = (at(table), at(value), counters.iter().map(|it| numbered('k', it.0)));
                let is_new = once.map(|host| numbered('k', host.0)).map_or(quote!(true), |turn| quote!(#turn == 0));
                quote!(__rt::body::Table::enter(#table, __M::REVERSE && #is_new, [#(#counters),*], #value))
            }
            Datum::Tabled { table, rest, counters } => {
                let (table, rest, counters) = (at(table), at(rest), counters.iter().map(|it| numbered('k', it.0)));
                quote!(__rt::body::Table::get(#table, [#(#counters),*], #rest))
            }
            Datum::Num { value, .. } => {
                let value = self.code(value);
                quote!(__rt::body::num(#mode, __rt::body::exponent(#value), __rt::flag::Inert))
            }
            Datum::Literal(value) => quote!(__rt::body::num(#mode, #value, __rt::flag::Inert)),
            Datum::Integer(Leaf { code, .. }) => quote!(__rt::body::integer(&(#code))),
            Datum::View(Leaf { code, .. }) => quote!(__rt::memory::seen_from(#code)),
            Datum::Spare { num, .. } => {
                let num = at(num);
                quote!(__rt::body::spare(#mode, #(#with_flags,)* #num))
            }
            Datum::Reread { spare, source: None } => {
                let spare = at(spare);
                quote!(__rt::body::recall(#spare))
            }
            Datum::Reread { spare, source: Some([view, position]) } => {
                let (spare, view, position) = (at(spare), at(view), at(position));
                quote!(__rt::body::reread(#spare, #view, #position))
            }
            Datum::Lane { stream, offset, place: None } => Self::lane(*stream, *offset),
            Datum::Lane { stream, offset, place: Some(place) } => {
                let (is_on, cell, place) = (names::local("has_streams"), Self::lane(*stream, *offset), at(place));
                quote!(if #is_on { #cell } else { #place })
            }
            Datum::Residue(position) => {
                let position = at(position);
                quote!(__rt::call::residue(#position))
            }
            Datum::Sought { residue, formula } => {
                let (residue, formula) = (at(residue), at(formula));
                quote!(__rt::call::sought(#residue, #formula))
            }
            Datum::Row(_) | Datum::Drawn { .. } => quote!(#(#with_flags)*),
            Datum::Layout { place, base, index, lends, arity, found, .. } => {
                let (layout, place, tag) =
                    (names::local("layout"), at(place), if *lends { quote!(IndexMut) } else { quote!(Index) });
                let types =
                    quote!(__rt::witness::type_of(&#base), __rt::witness::type_of(&(#index)), __rt::call::tag::#tag);
                let find = found.as_ref().map(at).map_or(quote!(strides(&#base).over(#place)), |it| quote!(found(#it)));
                quote!({
                    let #layout = __rt::call::indexing::<_, _, _, #arity>(#types).#find;
                    #(#with_flags)*
                    #layout
                })
            }
            Datum::Strided { otherwise, layout, components } => {
                let (otherwise, layout, components) = (at(otherwise), at(layout), components.iter().map(at));
                quote!(__rt::call::strided(#layout, [#(#components),*], #otherwise))
            }
            Datum::Irregular { of, .. } => {
                let of = at(of);
                quote!(__rt::flag::unless(#(#with_flags,)* #of))
            }
            Datum::Root(var) => self.pointer(*var),
            Datum::Follow { place, .. } => {
                let place = at(place);
                quote!(__rt::shadow::follow(#place))
            }
            Datum::Key(place) => {
                let place = at(place);
                quote!(__rt::shadow::key(#place))
            }
            Datum::Through { place, key } => {
                let (place, key) = (at(place), at(key));
                quote!(__rt::shadow::through(#place, #key))
            }
            Datum::Field { place, variant, name } => {
                let (place, variant, name) = (at(place), names::hash(variant), names::hash(name));
                quote!(__rt::shadow::field::<#variant, #name, _, _>(#place))
            }
            Datum::Position { position, checked } => {
                let position = match position {
                    Position::Index(index) => self.integer(index),
                    Position::Range(start, end) => {
                        let end = end.as_ref().map(|end| self.integer(end));
                        let (start, end) = (self.integer(start), end.map_or(quote!(None), |end| quote!(Some(#end))));
                        quote!(__rt::shadow::Bounds(#start, ::core::option::Option::#end))
                    }
                    Position::Code(code) => quote!(__rt::shadow::position(&(#code))),
                    Position::FromEnd(count) => quote!(__rt::shadow::FromEnd(#count)),
                    Position::Middle(front, back) => quote!(__rt::shadow::Middle(#front, #back)),
                };
                // The forward sweep would have panicked.
                if *checked && !self.is_reverse { quote!(__rt::shadow::Checked(#position)) } else { position }
            }
            Datum::Element { place, position } => {
                let (place, position) = (at(place), at(position));
                quote!(__rt::shadow::element(#place, #position))
            }
        }
    }

    pub(super) fn forward(&mut self, linear: &Linear) -> Code {
        let (tape, mode, [shadow, back, pins_flag]) =
            (tape(), mode(), ["shadow", "pullback", "pins"].map(names::local));
        let keep = linear.pullback().map(|pullback| self.keep_pullback(pullback));
        match linear {
            Linear::Scalar { out, scalar, arguments, .. } => {
                let (rule, result) = (rule(scalar.rule), Atom::Var(*out));
                let operands = [arguments.first(), arguments.get(1), arguments.get(2), Some(&result)];
                let values = operands.iter().enumerate().map(|(index, operand)| {
                    let is_read = (0..arguments.len()).any(|side| scalar.term_reads(side, index));
                    match operand.filter(|_| is_read).map(|operand| self.code(operand)) {
                        Some(value) if scalar.name == "powi" && index == 1 => quote!(__rt::body::exponent(#value)),
                        Some(value) => quote!(__rt::body::widen(&#value)),
                        None => quote!(__rt::body::UNREAD),
                    }
                });
                let inputs = [0, 1, 2].map(|index| arguments.get(index).and_then(Atom::var));
                let (values, has_two) = (quote!([#(#values),*]), inputs.iter().flatten().count() > 1);
                let idle = inputs.map(|input| input.filter(|_| has_two).map(|var| self.tables[var].is_idle.clone()));
                let idle = idle.map(|flag| self.is_set(&flag.unwrap_or(Flag::Known(false))));
                let shadows = inputs.map(|input| self.tangents(input));
                let arguments = quote!(#mode, #rule, #values, (#(#shadows,)*), [#(#idle),*]);
                match self.real(*out) {
                    Some(cell) => quote!(#cell.jet = __rt::body::jet(#arguments);),
                    None => self.set(*out, quote!(__rt::body::tangent_without(#arguments))),
                }
            }
            Linear::Move { to, from: Some(from) } if self.real(*to).and(self.real(*from)).is_some() => {
                let (to, from) = (self.real(*to), self.real(*from));
                quote!(#to.jet = #from.jet;)
            }
            Linear::Move { to, from: None } => self.set(*to, quote!(__rt::shadow::zero())),
            Linear::Move { to, from } => self.set(*to, self.moved(*from)),
            Linear::Admit { to, from, .. } => {
                let is_pure = from.var().is_some_and(|var| self.tables[var].is_pure);
                let admit = if is_pure { quote!(call::admit_pure) } else { quote!(shadow::admit) };
                let (from, value, set) = (self.moved(from.var()), self.code(from), self.set(*to, quote!(#shadow)));
                let admit = quote!(__rt::#admit(#tape, { #from }, &#value));
                quote!({ let (#shadow, #back) = #admit; #set #keep })
            }
            Linear::Read { out, place, by_reference, .. } => {
                let (flag, place) = (self.flag(by_reference), self.datum(*place));
                self.set(*out, quote!(__rt::shadow::read(#flag, #place)))
            }
            Linear::Write { place, value, .. } => {
                let (place, value) =
                    (self.datum(*place), value.map_or(quote!(__rt::shadow::zero()), |var| self.moved(Some(var))));
                quote!(__rt::shadow::store(#tape, #place, #value);)
            }
            Linear::Call { .. } | Linear::Exhausted(_) | Linear::Vacate(_) => Code::new(),
            Linear::Update { place, code, operator, value, pins, .. } => {
                let (place, shadow, value) = (self.datum(*place), self.moved(value.var()), self.code(value));
                let (target, pins) = (names::local("target"), self.define_flag(*pins, quote!(#pins_flag)));
                let types = quote!(__rt::witness::type_of(&#target), __rt::witness::type_of(&#value));
                let rule =
                    self.in_its_lanes(quote!(__rt::call::operands(#mode, __rt::call::tag::#operator, #types).rule()));
                quote!({
                    let #target = &mut #code;
                    let (#pins_flag, #back) = #rule.assign(#tape, (#target, #value), (#place, #shadow));
                    #pins #keep
                })
            }
            Linear::Seek { position, places, base, index, lends, method, pins, .. } => {
                let (found, base) = (names::found(position.0), self.collection(base, *lends, *method, *pins));
                let (position, [outer, inner]) = (numbered('v', position.0), places.map(|place| self.datum(place)));
                let pins = self.define_flag(*pins, quote!(#pins_flag));
                quote!(let (#position, #found) = {
                    let (#position, #found, #pins_flag, #back) = __rt::call::seek(#tape, (#outer, #inner), #base, &(#index));
                    #pins #keep (#position, #found)
                };)
            }
            Linear::GiveBack { from, to } => {
                let (from, to) = (self.datum(*from), self.datum(*to));
                quote!(__rt::body::give_back(#from, #to);)
            }
            Linear::Capture { out, place, .. } => {
                let (pointer, place) = (numbered('p', out.0), self.datum(*place));
                quote!(let #pointer = { let (#pointer, #back) = __rt::body::capture(#tape, __rt::shadow::alias(#place)); #keep #pointer };)
            }
            Linear::Receive { out, index, .. } => {
                let (incoming, value, set) =
                    (names::local("incoming"), self.code(&Atom::Var(*out)), self.set(*out, quote!(#shadow)));
                let is_read =
                    if self.tables[*out].is_mapped { self.declared_flag(*out) } else { quote!(__rt::flag::Yes) };
                quote!({ let (#shadow, #back) = #incoming.receive(#tape, (#index, __rt::flag::is_set(#is_read)), &#value); #set #keep })
            }
        }
    }

    /// Calls a pullback with `seed`, and adds what it returns to the adjoints of `inputs`.
    fn pull(&self, pullback: Var, seed: Code, inputs: &[Option<Var>]) -> Code {
        let (tape, pullback, seeds) = (tape(), self.datum(pullback), names::local("seeds"));
        let added = inputs.iter().enumerate().filter(|(_, input)| input.is_some()).map(|(index, input)| {
            let index = syn::Index::from(index);
            self.added(*input, quote!(#seeds.#index))
        });
        let holes = inputs.iter().map(|_| quote!(_));
        quote!({ let #seeds: (#(#holes,)*) = __rt::body::pull(#pullback, #seed, #tape); #(#added)* })
    }

    /// Whether the term of an argument is of any use. One that reads nothing costs nothing.
    fn is_wanted(&mut self, var: Var, scalar: &Scalar) -> Code {
        let (variable, mut tests) = (&self.tables[var], Vec::new());
        tests.extend((!variable.activity.is_certain).then(|| (quote!(), self.is_set(&Flag::Live(var)))));
        tests.extend((variable.is_idle != Flag::Known(false)).then(|| (quote!(!), self.is_set(&variable.is_idle))));
        let tests = tests.iter().filter(|_| scalar.reads.iter().any(|reads| !reads.is_empty()));
        let tests = tests.map(|(not, flag)| quote!(&& #not #flag));
        quote!(true #(#tests)*)
    }

    pub(super) fn backward(&mut self, linear: &Linear) -> Code {
        let (mode, inert) = (mode(), quote!(__rt::flag::Inert));
        match linear {
            Linear::Scalar { out, scalar, arguments, at } => {
                let rule = rule(if scalar.keeps_slope() { "Sloped" } else { scalar.rule });
                let (taken, in_lanes) = (self.taken(*out), self.is_in_lanes);
                let inputs = [0, 1, 2].map(|side| arguments.get(side).and_then(Atom::var));
                // Every other rule that reads a value has a guard of its own.
                let products = scalar.rule == "Mul" && !at.iter().flatten().any(|datum| self.literals.contains(datum));
                let at = at.map(|datum| datum.map_or(quote!(__rt::scalar::Num::UNREAD), |datum| self.datum(datum)));
                let wanted = inputs.map(|input| input.map_or(quote!(false), |var| self.is_wanted(var, scalar)));
                let (guard, terms) = (
                    quote!(__rt::body::Guard { products: #products, in_lanes: #in_lanes }),
                    ["a", "b", "c"].map(names::local),
                );
                let sown =
                    inputs.iter().zip(&terms).filter_map(|(input, term)| Some(self.sown((*input)?, quote!(#term))));
                let seed = if self.tables.is_real(*out) { taken } else { quote!(__rt::body::seed(#mode, #taken)) };
                quote!({
                    let [#(#terms),*] = __rt::body::terms((#rule, #guard), #seed, [#(#at),*], [#(#wanted),*]);
                    #(#sown)*
                })
            }
            Linear::Move { to, from } => self.added(*from, self.taken(*to)),
            Linear::Admit { to, from, pullback, .. } => self.pull(*pullback, self.taken(*to), &[from.var()]),
            Linear::Read { out, place, by_reference, .. } => {
                let (flag, place, seed) = (self.flag(by_reference), self.datum(*place), self.taken(*out));
                let unread = quote!(__rt::shadow::unread(#flag, #place, #seed););
                match &self.tables[*out].is_idle {
                    Flag::Known(false) => unread,
                    is_idle => {
                        let is_idle = self.is_set(is_idle);
                        quote!(if #is_idle { #seed; } else { #unread })
                    }
                }
            }
            Linear::Write { place, value, .. } => {
                let place = self.datum(*place);
                self.added(*value, quote!(__rt::shadow::withdraw(#place)))
            }
            Linear::Call { out, inputs, pullback, at: None } => self.pull(*pullback, self.taken(*out), inputs),
            Linear::Call { out, inputs, pullback, at: Some((at, lacks_floats)) } => {
                let at = at.map(|datum| datum.map_or(quote!(__rt::scalar::Num::UNREAD), |datum| self.datum(datum)));
                let (flag, seed) = (self.flag_name(*lacks_floats), self.taken(*out));
                self.pull(*pullback, quote!(__rt::call::hand(#mode, #flag, #seed, [#(#at),*])), inputs)
            }
            Linear::Update { place, value, pullback, .. } => self.pull(*pullback, self.datum(*place), &[value.var()]),
            Linear::Seek { pullback, .. } => self.pull(*pullback, inert, &[]),
            Linear::Capture { place, pullback, .. } => {
                let (place, pullback, tape) = (self.datum(*place), self.datum(*pullback), tape());
                quote!(__rt::body::gather(__rt::body::pull(#pullback, #inert, #tape).0, #place);)
            }
            Linear::Receive { out, pullback, .. } => self.pull(*pullback, self.taken(*out), &[]),
            Linear::GiveBack { .. } => Code::new(),
            Linear::Vacate(table) => {
                let (table, tape) = (self.datum(*table), tape());
                quote!(__rt::body::Table::vacate(#table, #tape);)
            }
            Linear::Exhausted(rows) => {
                let (are_direct, tape) = (self.are_direct(rows), tape());
                quote!(if !#are_direct { #tape.step_back(); })
            }
        }
    }
}
