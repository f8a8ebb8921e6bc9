//! Parameters that may be active, and are given a constant in this call.
//!
//! A variable is *idle* if all the parameters that it comes from are. Its adjoint is of no use, so what only its terms
//! read is not saved. The caller's types tell which parameters those are, and each combination is its own instance.

use super::effects::Survey;
use super::{Definitions, linears};
use crate::ir::{Body, Callee, Class, Datum, Flag, Function, Linear, Rhs, Stmt, Storage, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

/// The parameters that each variable comes from. One that may come from anywhere else is left out.
fn sources(function: &Function, survey: &Survey) -> BTreeMap<Var, BTreeSet<usize>> {
    let (linears, mut unknown) = (linears(&function.body), BTreeSet::new());
    function.body.walk(&mut |statement| match statement {
        Stmt::Let { out, rhs: Rhs::Call(call), .. }
            if matches!(call.callee, Callee::Closure(_) | Callee::Next { .. }) =>
        {
            unknown.insert(*out);
        }
        Stmt::Let { out, rhs: Rhs::Closure { .. } | Rhs::Function(_) | Rhs::Construct(_) | Rhs::Tuple(_), .. } => {
            unknown.insert(*out);
        }
        Stmt::Linear(Linear::Read { may_write: false, .. }) => {}
        Stmt::Linear(linear) => unknown.extend(survey.root(linear)),
        _ => {}
    });
    let may_be_captured = |var: &Var| survey.tables[*var].is_mutable && survey.tables[*var].storage != Storage::Local;
    let outs = linears.iter().filter_map(|linear| linear.variables().1).map(|out| (out, BTreeSet::new()));
    let parameters = function.parameters.iter().enumerate().filter_map(|(index, var)| Some(((*var)?, [index].into())));
    let mut sources: BTreeMap<Var, BTreeSet<usize>> = outs.chain(parameters).collect();
    sources.retain(|var, _| !unknown.contains(var) && !may_be_captured(var));
    loop {
        let before = sources.clone();
        for linear in &linears {
            let Some(out) = linear.variables().1.filter(|out| sources.contains_key(out)) else { continue };
            match survey.mentions(linear).iter().map(|var| sources.get(var).cloned()).collect::<Option<Vec<_>>>() {
                Some(inputs) => sources.entry(out).or_default().extend(inputs.into_iter().flatten()),
                None => drop(sources.remove(&out)),
            }
        }
        if sources == before {
            return sources;
        }
    }
}

pub fn omit(function: &mut Function, tables: &mut Tables, definitions: &Definitions) {
    let all = function.parameters.iter().flatten().count();
    // A call whose arguments are all constant runs the plain function.
    for (var, from) in sources(function, &Survey::of(function, tables, definitions)) {
        if !from.is_empty() && from.len() < all {
            tables[var].is_idle = Flag::all(from.into_iter().map(Flag::Idle));
        }
    }
    let mut unread = BTreeMap::new();
    for linear in linears(&function.body) {
        let Linear::Scalar { scalar, arguments, at, .. } = linear else { continue };
        for (index, datum) in at.iter().enumerate().filter_map(|(index, datum)| Some((index, (*datum)?))) {
            let readers = arguments.iter().enumerate().filter(|(side, _)| scalar.term_reads(*side, index));
            let idle = Flag::all(readers.filter_map(|(_, argument)| Some(tables[argument.var()?].is_idle.clone())));
            match definitions[&datum] {
                _ if idle == Flag::Known(false) => None,
                Datum::Reread { spare, .. } => unread.insert(spare, idle),
                Datum::Num { level: None, .. } => unread.insert(datum, idle),
                _ => None,
            };
        }
    }
    spare(&mut function.body, &unread, tables);
}

fn spare(body: &mut Body, unread: &BTreeMap<Var, Flag>, tables: &mut Tables) {
    for mut statement in std::mem::take(&mut body.statements) {
        statement.bodies_mut().into_iter().for_each(|inner| spare(inner, unread, tables));
        if let Stmt::Compute { out, datum } = &mut statement
            && let Some(flag) = unread.get(out)
        {
            if let Datum::Spare { idle, .. } = datum {
                *idle = flag.clone();
            } else {
                let (owner, span) = (tables[*out].owner, tables[*out].span);
                let [num, spare] = [(); 2].map(|()| tables.variable(owner, Class::Unknown, span));
                let whole = std::mem::replace(datum, Datum::Reread { spare, source: None });
                let omitted = Datum::Spare { num, stable: Flag::Known(false), idle: flag.clone() };
                body.statements
                    .extend([(num, whole), (spare, omitted)].map(|(out, datum)| Stmt::Compute { out, datum }));
            }
        }
        body.statements.push(statement);
    }
}
