//! Parameters that may be active, and are given a constant in this call.
//!
//! A variable is *idle* if all the parameters that it comes from are. Its adjoint is of no use, so what only its terms
//! read is not saved. The caller's types tell which parameters those are, and each combination is its own instance.

use super::effects::Survey;
use super::{Definitions, linears};
use crate::ir::{Atom, Body, Callee, Class, Datum, Flag, Function, Linear, Rhs, Stmt, Storage, Tables, Var};
use std::collections::{BTreeMap, BTreeSet};

/// The parameters that each variable comes from. One that may come from anywhere else is left out.
fn sources(function: &Function, survey: &Survey) -> BTreeMap<Var, BTreeSet<usize>> {
    let (linears, mut unknown) = (linears(&function.body), BTreeSet::new());
    function.body.walk(&mut |statement| match statement {
        Stmt::Let { out, rhs: Rhs::Call(call), .. }
            if matches!(call.callee, Callee::Closure(..) | Callee::Next { .. }) =>
        {
            unknown.insert(*out);
        }
        Stmt::Let { out, rhs: Rhs::Closure { .. } | Rhs::Function(_) | Rhs::Construct(_) | Rhs::Tuple(_), .. } => {
            unknown.insert(*out);
        }
        Stmt::Linear(Linear::Read { may_write: false, .. } | Linear::Seek { lends: false, .. }) => {}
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
    let (mut unread, product) = (BTreeMap::new(), crate::intrinsics::scalar("*").expect("it has a rule"));
    for linear in linears(&function.body) {
        let (scalar, arguments, at): (_, Vec<Option<Var>>, &[_]) = match linear {
            Linear::Scalar { scalar, arguments, at, .. } => (*scalar, arguments.iter().map(Atom::var).collect(), at),
            // A quotient has no datum for its first operand, and both its terms read the second.
            Linear::Call { inputs, at: Some((at @ [Some(_), Some(_)], _)), .. } => (product, inputs.clone(), at),
            _ => continue,
        };
        for (index, datum) in at.iter().enumerate().filter_map(|(index, datum)| Some((index, (*datum)?))) {
            let readers = arguments.iter().enumerate().filter(|(side, _)| scalar.term_reads(*side, index));
            let idle = Flag::all(readers.filter_map(|(_, argument)| Some(tables[(*argument)?].is_idle.clone())));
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
                *idle = Flag::any([idle.clone(), flag.clone()]);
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

/// Lets the operands that are one float share a slot, which is left out only if none of them needs it.
pub fn share(function: &mut Function, definitions: &Definitions) {
    let identity =
        |num: &Var| if let Datum::Num { identity, .. } = &definitions[num] { identity.clone() } else { None };
    let mut shared = BTreeMap::<String, Vec<Flag>>::new();
    for datum in definitions.values() {
        if let Datum::Spare { num, idle, .. } = datum {
            identity(num).into_iter().for_each(|identity| shared.entry(identity).or_default().push(idle.clone()));
        }
    }
    function.body.walk_mut(&mut |statement| {
        if let Stmt::Compute { datum: Datum::Spare { num, idle, .. }, .. } = statement
            && let Some(flags) = identity(num).map(|identity| &shared[&identity])
            // Each would have to spell out the flags of all.
            && flags.len() <= 8
        {
            *idle = Flag::all(flags.iter().cloned());
        }
    });
}
