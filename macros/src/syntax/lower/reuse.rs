//! Floats that are the same in each iteration of an outer loop, and differ only with the counters of inner ones.
//!
//! `a[i][k]` is such a one in the loop over `j` of a matrix product. The reverse sweep needs it once for each `k`.

use super::Lower;
use crate::ir::{Code, FlagId, Label, Reuse, Stmt, described};
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::{Id, Scopes};
use crate::syntax::types::{Context, Ty};
use crate::{intrinsics, names};
use quote::quote;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lit, RangeLimits, UnOp};

/// A value is settled by the iteration of the loop `floor`, and by the `counters` of loops inside that.
#[derive(Clone)]
pub struct Variation {
    floor: Label,
    counters: BTreeSet<Label>,
    /// That is so only if these flags are set, and if the types of these expressions are built in.
    flags: Vec<FlagId>,
    unknowns: Vec<Code>,
}

impl Variation {
    fn at(floor: Label) -> Variation {
        Variation { floor, counters: BTreeSet::new(), flags: vec![], unknowns: vec![] }
    }

    fn and(mut self, other: Variation) -> Variation {
        self.floor = self.floor.max(other.floor);
        self.counters.extend(other.counters);
        self.flags.extend(other.flags);
        self.unknowns.extend(other.unknowns);
        self
    }
}

/// What is known of a `for` loop.
struct Nest {
    writes: Writes,
    /// Bounds on the number of its iterations, each of which can be evaluated before any loop inside its floor.
    counts: Vec<(Code, Variation)>,
    sources: usize,
}

#[derive(Default)]
pub struct Nests {
    loops: HashMap<Label, Nest>,
    variables: HashMap<Id, Variation>,
    /// For an index by a tuple, the flag that says whether it only computes a position.
    pub strided: HashMap<*const Expr, FlagId>,
}

/// The variables that a block does more with than read or share. With each, the number of indices in `it[(i, j)] = ..` if
/// that is all that it does.
type Writes = BTreeMap<Id, Option<usize>>;

/// A block that declares items is not followed.
fn written_in(block: &Block, scopes: &Scopes) -> Option<Writes> {
    struct Search<'a>(&'a Scopes, Option<Writes>);
    impl Search<'_> {
        fn write(&mut self, id: Id, indices: Option<usize>) {
            let Some(writes) = &mut self.1 else { return };
            let is_alike = writes.get(&id).is_none_or(|earlier| *earlier == indices);
            writes.insert(id, indices.filter(|_| is_alike));
        }

        fn assign(&mut self, target: &Expr) {
            let Expr::Index(access) = bare(target) else { return self.visit_expr(target) };
            let (Some((id, _)), Expr::Tuple(index)) = (self.0.named(&access.expr), bare(&access.index)) else {
                return self.visit_expr(target);
            };
            self.write(id, Some(index.elems.len()));
            index.elems.iter().for_each(|part| self.read(part));
        }

        fn read(&mut self, expr: &Expr) {
            if let Expr::Index(access) = bare(expr) {
                self.read(&access.index);
            }
            match forms::parent(expr) {
                Some(parent) => self.read(parent),
                None if forms::as_path(expr).is_some() => {}
                None => self.visit_expr(expr),
            }
        }
    }
    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            let shares = |call: &syn::ExprMethodCall| {
                self.0.ty(&call.receiver).element().is_some() && intrinsics::shares_a_slice(&call.method.to_string())
            };
            match expr {
                Expr::Path(_) => self.0.named(expr).into_iter().for_each(|(id, _)| self.write(id, None)),
                Expr::Assign(assignment) => {
                    self.assign(&assignment.left);
                    self.visit_expr(&assignment.right);
                }
                Expr::Reference(borrow) if borrow.mutability.is_none() => self.read(&borrow.expr),
                Expr::Binary(binary) => {
                    for (side, is_target) in [(&binary.left, forms::assignment(expr).is_some()), (&binary.right, false)]
                    {
                        // A variable of another type might be a `&mut` that is lent to an operator.
                        let is_number =
                            matches!(self.0.ty(side), Ty::Float | Ty::Plain) || forms::parent(side).is_some();
                        match (is_target, is_number) {
                            (true, _) => self.assign(side),
                            (_, true) => self.read(side),
                            _ => self.visit_expr(side),
                        }
                    }
                }
                Expr::Range(range) => range.start.iter().chain(&range.end).for_each(|end| self.read(end)),
                Expr::Index(access) => {
                    self.visit_expr(&access.expr);
                    self.read(&access.index);
                }
                Expr::MethodCall(call) if shares(call) => {
                    self.read(&call.receiver);
                    call.args.iter().for_each(|argument| self.visit_expr(argument));
                }
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            self.0.named_in(call).into_iter().for_each(|(id, _)| self.write(id, None));
        }

        fn visit_item(&mut self, item: &syn::Item) {
            // Fusion imports names of its own.
            let is_ours = matches!(item, syn::Item::Use(import) if names::mentions(import, "__rules"));
            self.1 = self.1.take().filter(|_| is_ours);
        }
    }
    let mut search = Search(scopes, Some(Writes::new()));
    search.visit_block(block);
    search.1
}

/// The slice whose elements a loop's source gives in turn.
fn slice_of<'a>(source: &'a Expr, scopes: &Scopes) -> Option<&'a Expr> {
    match bare(source) {
        Expr::MethodCall(call) if call.method == "iter" => scopes.ty(&call.receiver).element().map(|_| &*call.receiver),
        _ => matches!(scopes.ty(source), ty @ Ty::Ref(false, _) if ty.element().is_some()).then_some(source),
    }
}

impl Lower<'_> {
    /// Notes the body of the outermost function.
    pub(super) fn note_body(&mut self, label: Label) {
        let nest =
            written_in(&self.source.body, self.facts.scopes).map(|writes| Nest { writes, counts: vec![], sources: 0 });
        self.nests.loops.extend(nest.map(|nest| (label, nest)));
    }

    /// Whether nothing can be written to a variable, or through it.
    pub(super) fn is_fixed(&self, id: Id) -> bool {
        !self.facts.scopes[id].is_mutable && !self.is_changed(id, Label(0))
    }

    /// Notes a loop that is about to be entered, and gives the variation of each source's items.
    pub(super) fn note_nest(&mut self, label: Label, sources: &[&Expr], body: &Block) -> Vec<Option<Variation>> {
        let scopes = self.facts.scopes;
        let counts: Vec<_> = sources.iter().filter_map(|source| self.count_of(source)).collect();
        let counts = counts.into_iter().map(|(count, variation)| (count, self.settled(variation))).collect();
        self.nests
            .loops
            .extend(written_in(body, scopes).map(|writes| (label, Nest { writes, counts, sources: sources.len() })));
        let item = |source: &&Expr| {
            let start = if let Expr::Range(range) = bare(source) { range.start.as_deref() } else { None };
            let mut variation = self.variation(start.or(slice_of(source, scopes))?)?;
            variation.counters.insert(label);
            Some(variation)
        };
        let items: Vec<_> = sources.iter().map(item).collect();
        items.into_iter().map(|item| item.map(|it| self.settled(it))).collect()
    }

    /// Notes what a variable that cannot change is bound to.
    pub(super) fn note_variation(&mut self, id: Id, variation: Option<Variation>) {
        let variation = variation.filter(|_| !self.facts.scopes[id].is_mutable).map(|it| self.settled(it));
        self.nests.variables.extend(variation.map(|variation| (id, variation)));
    }

    /// Asks rustc about the unknown types, here where they can be named.
    fn settled(&mut self, mut variation: Variation) -> Variation {
        for unknown in std::mem::take(&mut variation.unknowns) {
            let flag = self.is_built_in(&unknown);
            self.tables.for_tables.insert(flag);
            variation.flags.push(flag);
        }
        variation
    }

    pub(super) fn is_built_in(&mut self, value: &Code) -> FlagId {
        let (flag, code) = (self.tables.flag(), described(quote!(__rt::witness::type_of(&(#value)).is_built_in())));
        self.push(Stmt::Settle { flag, code });
        flag
    }

    fn is_changed(&self, id: Id, within: Label) -> bool {
        let binding = &self.facts.scopes[id];
        (binding.is_mutable || binding.may_lend)
            && self.nests.loops.get(&within).is_none_or(|nest| nest.writes.contains_key(&id))
    }

    /// The innermost loop in which a variable may be declared or changed.
    fn floor(&self, id: Id) -> Label {
        let changed = self.origins.loops.iter().rfind(|label| self.is_changed(id, **label));
        self.declared_in(id).max(changed.copied().unwrap_or(self.origins.loops[0]))
    }

    /// Code for an integer that has no effects and cannot panic.
    fn fixed_integer(&mut self, expr: &Expr) -> Option<(Code, Variation)> {
        let (scopes, code) = (self.facts.scopes, self.facts.as_written(expr));
        let variation = match bare(expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => {
                let number = number.base10_parse::<usize>().ok()?;
                return Some((quote!(#number), Variation::at(self.origins.loops[0])));
            }
            Expr::Binary(binary) if scopes.ty(expr) == Ty::Plain => {
                let method = match binary.op {
                    BinOp::Add(_) => quote!(wrapping_add),
                    BinOp::Sub(_) => quote!(wrapping_sub),
                    BinOp::Mul(_) => quote!(wrapping_mul),
                    _ => return None,
                };
                let ((left, first), (right, second)) =
                    (self.fixed_integer(&binary.left)?, self.fixed_integer(&binary.right)?);
                return Some((quote!(usize::#method(#left, #right)), first.and(second)));
            }
            Expr::MethodCall(call) if call.method == "len" && scopes.ty(&call.receiver).element().is_some() => {
                self.fixed_place(&call.receiver)?
            }
            other => self.extent_of_a_grid(other).or(self.fixed_place(other))?,
        };
        Some((quote!(__rt::body::integer(&(#code))), variation))
    }

    /// A field stays as it is while elements are assigned, if its owner's `IndexMut` only computes a position.
    fn extent_of_a_grid(&mut self, field: &Expr) -> Option<Variation> {
        let Expr::Field(syn::ExprField { base: owner, .. }) = field else { return None };
        let (id, mut floor, mut indices) = (self.own_variable(owner)?, self.origins.loops[0], None);
        for label in self.origins.loops.iter().filter(|label| self.is_changed(id, **label)) {
            match self.nests.loops.get(label).and_then(|nest| nest.writes[&id]) {
                Some(count) => indices = Some(count),
                None => floor = *label,
            }
        }
        let (indices, flag, base) = (indices?, self.tables.flag(), self.facts.as_written(owner));
        let zeros = vec![0_usize; indices];
        let types = quote!(__rt::witness::type_of(&#base), __rt::witness::type_of(&(#(#zeros,)*)));
        let code = quote!(__rt::call::indexing::<_, _, _, #indices>(#types, __rt::call::tag::IndexMut).is_strided());
        self.push(Stmt::Settle { flag, code: described(code) });
        self.tables.for_tables.insert(flag);
        Some(self.field_of(owner, Variation { flags: vec![flag], ..Variation::at(floor.max(self.declared_in(id))) }))
    }

    fn fixed_place(&self, place: &Expr) -> Option<Variation> {
        match (bare(place), self.facts.scopes.named(place)) {
            (Expr::Field(field), _) => Some(self.field_of(&field.base, self.fixed_place(&field.base)?)),
            (Expr::Reference(borrow), _) if borrow.mutability.is_none() => self.fixed_place(&borrow.expr),
            (_, Some((id, _))) => Some(Variation::at(self.floor(id))),
            (Expr::Path(path), _) => {
                names::is_capitalised(forms::last_name(&path.path)).then(|| Variation::at(self.origins.loops[0]))
            }
            _ => None,
        }
    }

    /// A field varies as its `base` does, unless it is behind a `Deref`.
    fn field_of(&self, base: &Expr, mut variation: Variation) -> Variation {
        let owner = self.owner_of_fields(base);
        variation.unknowns.push(quote!(__rt::witness::conjure_place(#owner)));
        variation
    }

    fn count_of(&mut self, source: &Expr) -> Option<(Code, Variation)> {
        let Expr::Range(range) = bare(source) else {
            let slice = slice_of(source, self.facts.scopes)?;
            let code = self.facts.as_written(slice);
            return Some((quote!((#code)[..].len()), self.fixed_place(slice)?));
        };
        let (start, first) = self.fixed_integer(range.start.as_deref()?)?;
        let (end, second) = self.fixed_integer(range.end.as_deref()?)?;
        let is_closed = matches!(range.limits, RangeLimits::Closed(_));
        Some((quote!(__rt::body::between(#start, #end, #is_closed)), first.and(second)))
    }

    /// The same as `variation`, for what an operator or an index is applied to. A type of the user's may have state.
    fn operand_variation(&self, operand: &Expr) -> Option<Variation> {
        let mut variation = self.variation(operand)?;
        let is_made = matches!(bare(operand), Expr::Binary(_) | Expr::Range(_));
        if *self.facts.ty(operand).peeled() == Ty::Unknown && !is_made {
            variation.unknowns.push(self.facts.as_written(operand));
        }
        Some(variation)
    }

    pub(super) fn variation(&self, expr: &Expr) -> Option<Variation> {
        match bare(expr) {
            Expr::Lit(_) => Some(Variation::at(self.origins.loops[0])),
            Expr::Path(_) => {
                let is_unwritten = |id: &Id| !self.is_changed(*id, self.declared_in(*id));
                let known = self.own_variable(expr).filter(is_unwritten).and_then(|id| self.nests.variables.get(&id));
                known.cloned().or_else(|| self.fixed_place(expr))
            }
            Expr::Field(field) => Some(self.field_of(&field.base, self.variation(&field.base)?)),
            Expr::Cast(cast) => self.variation(&cast.expr),
            Expr::Reference(borrow) if borrow.mutability.is_none() => self.variation(&borrow.expr),
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Not(_)) => self.operand_variation(&unary.expr),
            Expr::Binary(binary) if forms::arithmetic(&binary.op).is_some_and(|(_, _, assigns)| !assigns) => {
                Some(self.operand_variation(&binary.left)?.and(self.operand_variation(&binary.right)?))
            }
            Expr::Range(range) => {
                let mut ends = range.start.iter().chain(&range.end);
                ends.try_fold(Variation::at(self.origins.loops[0]), |whole, end| Some(whole.and(self.variation(end)?)))
            }
            Expr::Index(access) => match self.nests.strided.get(&std::ptr::from_ref(bare(expr))) {
                Some(flag) => {
                    let mut whole = self.variation(&access.expr)?;
                    whole.flags.push(*flag);
                    let parts = forms::parts(&access.index)?;
                    parts.into_iter().try_fold(whole, |whole, part| Some(whole.and(self.operand_variation(part)?)))
                }
                None => Some(self.operand_variation(&access.expr)?.and(self.operand_variation(&access.index)?)),
            },
            _ => None,
        }
    }

    /// The bounds on the iterations of a loop that are known before `host` starts.
    fn counts_before(&self, host: Label, label: Label) -> impl Iterator<Item = &(Code, Variation)> {
        let counts = self.nests.loops.get(&label).into_iter().flat_map(|nest| &nest.counts);
        counts.filter(move |(_, variation)| variation.floor < host)
    }

    fn has_exact_count(&self, host: Label, label: Label) -> bool {
        self.nests.loops.get(&label).is_some_and(|nest| nest.sources == self.counts_before(host, label).count())
    }

    /// The outermost loop whose iterations all have the same values for an operand.
    pub(super) fn reuse(&mut self, operand: &Expr) -> Option<Reuse> {
        let mut variation = self.variation(operand)?;
        let can_host = |host: &Label| {
            // A table can grow in one dimension only, so with more the bounds must be exact.
            let has_bound = |label: &Label| match variation.counters.range(host..).count() {
                1 => self.counts_before(*host, *label).next().is_some(),
                _ => self.has_exact_count(*host, *label),
            };
            let is_apart = *host > variation.floor && !variation.counters.contains(host);
            is_apart && self.nests.loops.contains_key(host) && variation.counters.range(host..).all(has_bound)
        };
        let (host, mut dimensions) = (self.origins.loops.iter().copied().find(can_host)?, Vec::new());
        for &label in variation.counters.range(host..) {
            let counts = self.counts_before(host, label).map(|(count, _)| count.clone());
            dimensions.extend(counts.reduce(|a, b| quote!(usize::min(#a, #b))).map(|least| (label, least)));
            variation.flags.extend(self.counts_before(host, label).flat_map(|(_, count)| &count.flags));
        }
        let is_exact = dimensions.iter().all(|(label, _)| self.has_exact_count(host, *label));
        // A host that does not run needs no room. The first length is no stride, so the others stay constant.
        // Beside a second source, its count may name what that has borrowed.
        let turns = Some(&self.nests.loops[&host]).filter(|nest| nest.sources == 1).and_then(|it| it.counts.first());
        if let Some(((_, first), (turns, of))) = dimensions.first_mut().zip(turns) {
            *first = quote!(if #turns == 0 { 0 } else { #first });
            variation.flags.extend(&of.flags);
        }
        let mut inside = self.origins.loops.iter().filter(|label| **label > host);
        let is_even = inside.all(|label| variation.counters.contains(label) && self.has_exact_count(host, *label));
        Some(Reuse { host, dimensions, is_exact, is_even, flags: self.settled(variation).flags })
    }
}
