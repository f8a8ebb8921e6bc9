//! Tables: an operand that a loop uses again in each iteration is saved once, by the counters of the loops inside.
//!
//! The bounds are evaluated before that loop, so every loop down to the operand must be sure to be entered.

use super::Definitions;
use crate::ir::{Body, Class, Datum, Function, Label, Linear, Loop, Reuse, Stmt, Tables, Var};
use std::collections::BTreeMap;

/// A loop around, whether it is entered in each iteration of the one around it, and whether it runs to its end.
type Around = Vec<(Label, bool, bool)>;

struct Pass<'a> {
    tables: &'a mut Tables,
    definitions: &'a Definitions,
    /// The tables that each loop is the host of.
    hosted: BTreeMap<Label, Vec<(Var, Datum)>>,
    /// Those that each loop's counter is an index of, and which one.
    counted: BTreeMap<Label, Vec<(Var, usize)>>,
}

pub fn choose(function: &mut Function, tables: &mut Tables, definitions: &Definitions) {
    let mut pass = Pass { tables, definitions, hosted: BTreeMap::new(), counted: BTreeMap::new() };
    pass.body(&mut function.body, &mut Around::new(), true);
    pass.vacate(&mut function.reverse);
    let is_needless = |it: &Stmt| matches!(it, Stmt::Settle { flag, .. } if tables.for_tables.contains(flag));
    function.body.statements.retain(|it| !is_needless(it));
    function.body.walk_mut(&mut |statement| {
        statement.bodies_mut().into_iter().for_each(|body| body.statements.retain(|it| !is_needless(it)));
    });
}

impl Pass<'_> {
    fn reuse(&self, datum: &Datum, around: &Around) -> Option<Reuse> {
        let num = if let Datum::Spare { num, .. } = datum { self.definitions.get(num)? } else { datum };
        let Datum::Num { reuse: Some(reuse), .. } = num else { return None };
        let mut inside = around.iter().filter(|(label, ..)| *label > reuse.host);
        let fits = inside.all(|(_, is_sure, is_whole)| *is_sure && *is_whole);
        (fits || reuse.dimensions.is_empty()).then(|| Reuse { is_even: reuse.is_even && fits, ..reuse.clone() })
    }

    fn body(&mut self, body: &mut Body, around: &mut Around, mut is_sure: bool) {
        let spared = |statement: &Stmt| match statement {
            Stmt::Compute { datum: Datum::Spare { num, .. }, .. } => Some(*num),
            _ => None,
        };
        let spared: Vec<Var> = body.statements.iter().filter_map(spared).collect();
        for mut statement in std::mem::take(&mut body.statements) {
            match &mut statement {
                Stmt::Compute { out, datum } if !spared.contains(out) => {
                    if let Some(Reuse { host, dimensions, is_exact, flags, is_even }) = self.reuse(datum, around) {
                        let (owner, span) = (self.tables[*out].owner, self.tables[*out].span);
                        let [table, value, rest] = [(); 3].map(|()| self.tables.variable(owner, Class::Unknown, span));
                        let (counters, lengths): (Vec<Label>, _) = dimensions.into_iter().unzip();
                        for (index, label) in counters.iter().enumerate() {
                            self.counted.entry(*label).or_default().push((table, index));
                        }
                        self.tables.for_tables.retain(|flag| !flags.contains(flag));
                        self.hosted.entry(host).or_default().push((table, Datum::Table { lengths, is_exact, flags }));
                        let whole = std::mem::replace(datum, Datum::Tabled { table, rest, counters: counters.clone() });
                        let entered =
                            Datum::Entered { table, value, counters, once: (is_even && is_sure).then_some(host) };
                        body.statements
                            .extend([(value, whole), (rest, entered)].map(|(out, datum)| Stmt::Compute { out, datum }));
                    }
                }
                Stmt::Loop(Loop { label, column, body: inner, indexes, .. }) => {
                    around.push((*label, is_sure, *column));
                    self.body(inner, around, true);
                    around.pop();
                    *indexes = self.counted.remove(label).unwrap_or_default();
                    let hosted = self.hosted.get(label).into_iter().flatten().cloned();
                    body.statements.extend(hosted.map(|(out, datum)| Stmt::Compute { out, datum }));
                }
                other => {
                    let is_sure = is_sure && other.is_settled();
                    other.bodies_mut().into_iter().for_each(|inner| self.body(inner, around, is_sure));
                }
            }
            is_sure &= statement.exits().is_empty();
            body.statements.push(statement);
        }
    }

    fn vacate(&self, body: &mut Body) {
        for mut statement in std::mem::take(&mut body.statements) {
            statement.bodies_mut().into_iter().for_each(|inner| self.vacate(inner));
            let hosted = if let Stmt::Unloop(unloop) = &statement { self.hosted.get(&unloop.label) } else { None };
            body.statements.push(statement);
            let hosted = hosted.into_iter().flatten().rev();
            body.statements.extend(hosted.map(|(table, _)| Stmt::Pull(Linear::Vacate(*table))));
        }
    }
}
