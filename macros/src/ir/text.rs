//! The IR as text, for tests and for people. A variable is `%n`, or its name if it has one, and a label is `'n`.

use super::{Atom, Body, Callee, Datum, Function, Int, Linear, Loop, Place, Position, Program, Rhs, Step, Stmt};
use super::{Seed, Tables, Test, Unloop, Var};
use std::fmt::{self, Display, Formatter};

impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&Text(&self.tables).function(&self.main))
    }
}

struct Text<'a>(&'a Tables);

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

impl Text<'_> {
    fn var(&self, var: Var) -> String {
        let name = self.0[var].code.as_ref().map(ToString::to_string).filter(|name| !name.starts_with("__"));
        name.filter(|name| syn::parse_str::<syn::Ident>(name).is_ok()).unwrap_or(format!("%{}", var.0))
    }

    fn vars(&self, vars: impl IntoIterator<Item = Option<Var>>) -> String {
        list(vars.into_iter().map(|var| var.map_or("const".into(), |var| self.var(var))))
    }

    fn atoms(&self, atoms: &[Atom]) -> String {
        self.vars(atoms.iter().map(Atom::var))
    }

    fn int(&self, int: &Int) -> String {
        match int {
            Int::Literal(value) => value.to_string(),
            Int::Leaf(leaf) => leaf.code.to_string(),
            Int::Datum(var) => self.var(*var),
            Int::Counter(label) => format!("#{}", label.0),
            Int::Binary(operator, left, right) => format!("({} {operator} {})", self.int(left), self.int(right)),
        }
    }

    fn position(&self, position: &Position) -> String {
        match position {
            Position::Index(index) => self.int(index),
            Position::Range(start, end) => {
                format!("{}..{}", self.int(start), list(end.iter().map(|end| self.int(end))))
            }
            Position::Code(_) => "?".into(),
            Position::FromEnd(count) => format!("-{count}"),
            Position::Middle(front, back) => format!("{front}..-{back}"),
        }
    }

    fn seed(&self, seed: &Seed) -> String {
        let factors = seed.factors.iter().map(|factor| {
            let value = factor.value.var().map_or_else(|| self.0.code(&factor.value).to_string(), |var| self.var(var));
            format!(" {} {value}", if factor.divides { '/' } else { '*' })
        });
        format!("{}{}", seed.scale, factors.collect::<String>())
    }

    fn place(&self, place: &Place) -> String {
        let steps = place.steps.iter().map(|step| match step {
            Step::Peel => ".**".into(),
            Step::Follow { .. } => ".*".into(),
            Step::Field { name, .. } => format!(".{name}"),
            Step::Element(position) => format!("[{}]", self.position(position)),
            Step::Seek { .. } => "[seek]".into(),
        });
        self.var(place.root) + &steps.collect::<String>()
    }

    fn rhs(&self, rhs: &Rhs) -> String {
        match rhs {
            Rhs::Opaque { .. } | Rhs::Liveness(..) => "const".into(),
            Rhs::Read(place) | Rhs::Bound { place, .. } => self.place(place),
            Rhs::Borrow { place, is_mutable } => {
                format!("&{}{}", if *is_mutable { "mut " } else { "" }, self.place(place))
            }
            Rhs::Scalar { scalar, arguments, .. } => format!("{}({})", scalar.rule, self.atoms(arguments)),
            Rhs::Construct(_) => "construct".into(),
            Rhs::Tuple(parts) => {
                format!("({})", self.atoms(&parts.iter().map(|(part, _)| part.clone()).collect::<Vec<_>>()))
            }
            Rhs::GiveBack { from, to } => format!("give {} to {}", self.place(from), self.place(to)),
            Rhs::Capture(var) => format!("capture {}", self.var(*var)),
            Rhs::Closure { function, .. } => self.function(function),
            Rhs::Function(_) => "function".into(),
            Rhs::Call(call) => {
                let name = match &call.callee {
                    Callee::Function(path) | Callee::OfTrait(path) | Callee::Associated { path, .. } => {
                        path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
                    }
                    Callee::Method { name, .. } | Callee::Operator(name) => name.to_string(),
                    Callee::Closure(closure, _) => self.vars([closure.var()]),
                    Callee::Intrinsic(path) => {
                        path.clone().into_iter().last().map(|last| last.to_string()).unwrap_or_default()
                    }
                    Callee::Next { iterator, .. } => format!("next {}", self.var(*iterator)),
                };
                let seed = call.seed.as_ref().map(|seed| format!(" seeded {}", self.seed(seed))).unwrap_or_default();
                format!("call {name}({}){seed}", self.vars(call.inputs()))
            }
        }
    }

    fn datum(&self, datum: &Datum) -> String {
        let (name, detail) = match datum {
            Datum::Num { value, .. } => ("value", self.vars([value.var()])),
            Datum::Literal(value) => ("literal", value.to_string()),
            Datum::Integer(_) => ("integer", String::new()),
            Datum::View(_) => ("view", String::new()),
            Datum::Table { lengths, .. } => ("table", lengths.len().to_string()),
            Datum::Entered { .. } => ("entered", String::new()),
            Datum::Tabled { counters, .. } => ("tabled", list(counters.iter().map(|it| format!("#{}", it.0)))),
            Datum::Spare { .. } => ("spare", String::new()),
            Datum::Reread { .. } => ("reread", String::new()),
            Datum::Residue(_) => ("residue", String::new()),
            Datum::Sought { .. } => ("sought", String::new()),
            Datum::Lane { stream, offset, .. } => ("lane", format!("{} + {offset}", self.var(*stream))),
            Datum::Row(row) => ("row", self.var(row.iterator)),
            Datum::Layout { .. } => ("layout", String::new()),
            Datum::Strided { .. } => ("strided", String::new()),
            Datum::Irregular { .. } => ("irregular", String::new()),
            Datum::Drawn { of, .. } => ("drawn", format!("#{}", of.0)),
            Datum::Root(var) => ("root", self.var(*var)),
            Datum::Follow { .. } => ("follow", String::new()),
            Datum::Key(_) => ("key", String::new()),
            Datum::Through { .. } => ("through", String::new()),
            Datum::Field { name, .. } => ("field", name.clone()),
            Datum::Position { position, .. } => return format!("position({})", self.position(position)),
            Datum::Element { .. } => ("element", String::new()),
        };
        let operands = datum.operands().into_iter().map(|var| self.var(var));
        format!("{name}({})", list(operands.chain((!detail.is_empty()).then_some(detail))))
    }

    fn linear(&self, linear: &Linear) -> String {
        let name = match linear {
            Linear::Scalar { scalar, .. } => scalar.rule,
            Linear::Move { .. } => "move",
            Linear::Admit { .. } => "admit",
            Linear::Read { .. } => "read",
            Linear::Write { .. } => "write",
            Linear::Call { .. } => "call",
            Linear::Update { .. } => "update",
            Linear::Seek { .. } => "seek",
            Linear::GiveBack { .. } => "give_back",
            Linear::Capture { .. } => "capture",
            Linear::Receive { .. } => "receive",
            Linear::Exhausted(_) => "exhausted",
            Linear::Vacate(_) => "vacate",
        };
        let ((inputs, out), needs) = (linear.variables(), linear.needs());
        let out = out.map(|out| format!("{} = ", self.var(out))).unwrap_or_default();
        let at =
            if needs.is_empty() { String::new() } else { format!(" at {}", self.vars(needs.into_iter().map(Some))) };
        format!("{out}{name}({}){at}", self.vars(inputs.into_iter().map(Some)))
    }

    /// The line of a statement, without the bodies inside it.
    fn head(&self, statement: &Stmt) -> Option<String> {
        let column = |is_set: &bool| if *is_set { " column" } else { "" };
        Some(match statement {
            Stmt::Opaque(_)
            | Stmt::Settle { .. }
            | Stmt::Declare { .. }
            | Stmt::Let { rhs: Rhs::Opaque { .. }, .. } => return None,
            Stmt::Let { out, rhs, .. } => format!("{} = {}", self.var(*out), self.rhs(rhs)),
            Stmt::Bind { .. } => "unless matched".into(),
            Stmt::Draw { .. } => "draw".into(),
            Stmt::Define { to, from } => format!("{} := {}", self.var(*to), self.vars([from.var()])),
            Stmt::Assign { place, value, .. } => format!("{} <- {}", self.place(place), self.vars([value.var()])),
            Stmt::Update { place, operator, value } => {
                format!("{} {operator} {}", self.place(place), self.vars([value.var()]))
            }
            Stmt::Refuse { var, .. } => format!("refuse {}", self.var(*var)),
            Stmt::Block { label, .. } => label.map_or("block".into(), |label| format!("block '{}", label.0)),
            Stmt::Branch { .. } => "branch".into(),
            Stmt::Loop(Loop { label, column: is_column, early, .. }) => {
                let seeds = early.iter().flat_map(|early| &early.seeds);
                let seeds = seeds.map(|(sum, seed)| format!(" early({}: {})", self.var(*sum), self.seed(seed)));
                format!("loop '{}{}{}", label.0, column(is_column), seeds.collect::<String>())
            }
            Stmt::Exit { label, .. } => format!("exit '{}", label.0),
            Stmt::Compute { out, datum } => format!("{} = {}", self.var(*out), self.datum(datum)),
            Stmt::Hoisted { out, datum, .. } => format!("{} = hoisted {}", self.var(*out), self.datum(datum)),
            Stmt::Linear(linear) => format!("d {}", self.linear(linear)),
            Stmt::Pull(linear) => format!("pull {}", self.linear(linear)),
            Stmt::Mark { tag, value } => format!("mark {} {value}", self.var(*tag)),
            Stmt::When { tag, test: Test::Is(value), .. } => format!("when {} == {value}", self.var(*tag)),
            Stmt::When { tag, test: Test::AtLeast(value), .. } => format!("when {} >= {value}", self.var(*tag)),
            Stmt::Unloop(Unloop { label, column: is_column, sparse, lanes, skip, .. }) => {
                let streams = lanes.iter().flat_map(|lanes| &lanes.streams).map(|stream| {
                    let kind = if stream.is_written {
                        "written"
                    } else if stream.advances {
                        "read"
                    } else {
                        "fixed"
                    };
                    format!(" {kind}({})", stream.width)
                });
                let sums = lanes.iter().flat_map(|lanes| &lanes.sums).map(|sum| format!(" sum({})", self.var(*sum)));
                let sums = sums.chain(
                    skip.iter().map(|skip| format!(" needs({})", self.vars(skip.sums.iter().copied().map(Some)))),
                );
                format!(
                    "unloop '{}{}{}",
                    label.0,
                    if sparse.is_some() { " sparse" } else { column(is_column) },
                    streams.chain(sums).collect::<String>()
                )
            }
            Stmt::Open(label) => format!("open '{}", label.0),
            Stmt::Close(label) => format!("close '{}", label.0),
            Stmt::Save(var) => format!("save {} in '{}", self.var(*var), self.0.slots[var].0),
        })
    }

    fn body(&self, body: &Body) -> String {
        let statements = body.statements.iter().filter_map(|statement| {
            let bodies = statement.bodies().into_iter().map(|body| format!(" {}", self.body(body)));
            Some(self.head(statement)? + &bodies.collect::<String>())
        });
        let lines = statements.map(|text| text.lines().map(|line| format!("  {line}\n")).collect::<String>());
        format!("{{\n{}}}", lines.collect::<String>())
    }

    fn function(&self, function: &Function) -> String {
        let Function { label, parameters, result, body, reverse, .. } = function;
        let (parameters, result) = (self.vars(parameters.iter().copied()), self.var(*result));
        let reverse =
            if reverse.statements.is_empty() { String::new() } else { format!(" reverse {}", self.body(reverse)) };
        format!("fn '{}({parameters}) -> {result} {}{reverse}", label.0, self.body(body))
    }
}
