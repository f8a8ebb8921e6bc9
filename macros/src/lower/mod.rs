//! Lowering: from `syn` to the IR, deciding on the way which values are active.
//!
//! Whatever touches no active value stays the user's own tokens, with its variables renamed. Some
//! facts turn up only after the code that needs them (a loop makes a variable active for its next
//! iteration), so the body is lowered again until [`Facts`] stops growing.

mod access;
mod adapt;
mod assign;
mod block;
mod buffer;
mod call;
mod chain;
mod closure;
mod consume;
mod control;
mod convert;
mod drive;
mod expr;
mod fallible;
mod foreign;
mod guess;
mod intrinsic;
mod items;
mod iter;
mod lending;
mod libm;
mod loan;
mod macros;
mod map;
mod memory;
mod method;
mod nested;
mod operand;
mod outlive;
mod pattern;
mod place;
mod rename;
mod scalar;
mod sequence;
mod std_methods;
mod verbatim;

pub use control::{budget, loop_attributes};
pub use verbatim::is_constant_call;

use crate::ir::{
    Atom, Block, Function, Init, Lending, Place, Program, Role, Step, Stmt, Ty, TypeNames, Var, VarId, Vars,
};
use crate::names::{self, RESERVED_PREFIXES};
use crate::signature::{Activity, Signature};
use closure::Callable;
use iter::Iter;
use operand::{Value, Want};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::{Error, Lifetime, Result};

pub fn lower(signature: &Signature, body: &syn::Block) -> Result<Program> {
    let (mut facts, mut body) = (Facts { has_twins: signature.has_twins, ..Facts::default() }, nested::rewrite(body));
    if signature.result_ty.holds_mut_ref() {
        lending::return_from_arms(&mut body);
    }
    loop {
        let mut lowerer = Lowerer::new(signature, facts.clone());
        let mut outcome = lowerer.function(signature, &body);
        outcome.iter_mut().for_each(|function| lowerer.find_outliving_borrows(function));
        if lowerer.facts == facts {
            return outcome.map(|function| lowerer.finish(function));
        }
        facts = lowerer.facts;
    }
}

/// Names a declaration or a loop in the same way in every pass: by its text and place in the source.
type Site = String;

/// What earlier passes found out.
#[derive(Clone, Default, PartialEq)]
struct Facts {
    /// Variables that are active when a loop starts over, with the loop.
    carried: BTreeSet<(Site, Site)>,
    /// Variables that become active through a reference or a closure, so every `&mut` of them is followed.
    followed: BTreeSet<Site>,
    /// Closure variables that are given active values.
    inlined: BTreeSet<Site>,
    /// Whether any variable will get a twin, so that all need a gap after them.
    has_twins: bool,
    /// Variables that are used as iterators, so that a `map` in their initialiser is `Iterator`'s.
    iterators: BTreeSet<Site>,
    /// Variables of unknown type that index a sequence.
    integers: BTreeSet<Site>,
    /// Variables of unseen type in which a `&` may be replaced, while borrows through it live on.
    rebound: BTreeSet<Site>,
    /// Variables that are written while a borrow from them is still to be used.
    outlived: BTreeSet<Site>,
}

#[derive(Clone)]
enum Binding {
    Var(VarId),
    /// Exists only while lowering.
    Value(Value),
}

/// The bindings in scope, innermost first. Closures share the tail that they were defined in.
#[derive(Clone, Default)]
struct Scope(Option<Rc<(String, Span, Binding, Scope)>>);

impl Scope {
    fn with(&self, name: &Ident, binding: Binding) -> Scope {
        Scope(Some(Rc::new((name.unraw().to_string(), name.span(), binding, self.clone()))))
    }

    fn entries(&self) -> impl Iterator<Item = &(String, Span, Binding, Scope)> {
        std::iter::successors(self.0.as_deref(), |entry| entry.3.0.as_deref())
    }

    fn find(&self, name: &Ident) -> Option<&Binding> {
        // `macro_rules!` can give two variables one name. Stable Rust shows hygiene only in `Debug`.
        let hygiene = |span: Span| format!("{span:?}").split_once(' ').map(|(context, _)| context.to_owned());
        let text = name.unraw().to_string();
        let mut candidates = self.entries().filter(|entry| entry.0 == text).peekable();
        let first = candidates.next()?;
        let wanted = candidates.peek().is_some().then(|| hygiene(name.span()));
        match wanted {
            Some(wanted) if hygiene(first.1) != wanted => {
                Some(&candidates.find(|entry| hygiene(entry.1) == wanted).unwrap_or(first).2)
            }
            _ => Some(&first.2),
        }
    }
}

impl Drop for Scope {
    // A long function would overflow the stack if its bindings were dropped recursively.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut entry) = next.and_then(Rc::into_inner) {
            next = entry.3.0.take();
        }
    }
}

/// What lowering knows about a variable beyond [`Var`].
#[derive(Clone, Default)]
struct Detail {
    site: Option<Site>,
    /// The place that this reference, or unchanging copy, stands for. It has no shadow of its own.
    alias: Option<Place>,
    /// Where to put back what is written through this variable, if it holds a `&mut`.
    origins: Vec<Origin>,
    /// The variables that a passive initialiser may have borrowed mutably.
    lenders: Vec<VarId>,
    /// Made by the macro and used once, so its shadow can be moved.
    temporary: bool,
    /// Read out of the `Err` of an active `Result`.
    from_error: bool,
    /// Set on the result of a function or compiled closure.
    returned: bool,
    /// Set on the result of a construct that has been given a value other than `()`.
    delivered: bool,
    /// A Const parameter, or a reference into one.
    constant: Option<Ident>,
    /// A passive closure, which must be inlined if it is given an active value.
    closure_site: Option<Site>,
    /// A count, or a plain iterator, that may have no end.
    endless: bool,
    /// The position in the second side of a `zip`, which only that `zip` advances.
    is_fresh: bool,
    /// A plain iterator with a closure that can be seen to have effects.
    has_effects: bool,
    /// The result of a call, which could be a collection or an iterator.
    from_call: bool,
    /// Set once a value of unknown type may be a `&mut` into it.
    lent_untyped: bool,
    /// Set if its initialiser ends in a method that both iterators and other types have.
    mapped_at: Option<Site>,
}

/// A `&mut` inside a variable, at `part`, and the place that it points to.
#[derive(Clone)]
struct Origin {
    part: Vec<Step>,
    home: Place,
    /// Set if only the callee knows the exact place: the call's loans, and the argument's position.
    through: Option<(VarId, usize)>,
    /// The origin holds only if this variable has this value.
    when: Option<(VarId, usize)>,
}

/// Where `break`, `continue` and `return` can go.
#[derive(Clone)]
struct Target {
    kind: TargetKind,
    user_label: Option<String>,
    /// The labels for `break`, and for `continue`.
    stop: Lifetime,
    next: Option<Lifetime>,
    result: Option<VarId>,
    want: Ty,
}

#[derive(Clone, Copy, PartialEq)]
enum TargetKind {
    Loop,
    Block,
    Function,
}

struct Lowerer {
    vars: Vars,
    details: Vec<Detail>,
    names_used: HashMap<String, usize>,
    types: TypeNames,
    scope: Scope,
    /// The blocks being filled, outermost first.
    blocks: Vec<Block>,
    active: BTreeSet<VarId>,
    /// Whether the current position cannot be reached.
    diverged: bool,
    /// The active variables at the exits to each label: by `break`, and by `continue`.
    arrivals: BTreeMap<(String, bool), BTreeSet<VarId>>,
    targets: Vec<Target>,
    /// The first variable of the closure being compiled, and those before it that it may write.
    closure_floor: VarId,
    facts: Facts,
    items: Vec<syn::Item>,
    lendings: Vec<Lending>,
    traversed: Vec<VarId>,
    has_unknown_macros: bool,
    has_returned: bool,
    loop_depth: usize,
    /// Declarations that must precede the construct whose result is the given variable.
    preludes: Vec<(VarId, Stmt)>,
    /// The variables that were declared without a value.
    late: Vec<VarId>,
    /// The operands of each integer sum, difference and product.
    inputs: HashMap<VarId, [Atom; 2]>,
    /// Variables that are taken to hold no `&mut`. rustc is asked to confirm it.
    owners: Vec<VarId>,
    /// The types that the results of branches are declared with.
    annotations: HashMap<VarId, TokenStream>,
    /// The numbers that the open blocks have read from places that never change.
    loads: Vec<(Place, VarId)>,
    equalities: Vec<String>,
    /// Those of the variables that may hold iterators, by their declarations.
    outlines: HashMap<String, access::Outline>,
    /// Set for the next `for`, if it stands for a consumer that does not call `next`.
    demand: Option<access::Demand>,
    /// Tells apart the uses of one template.
    context: String,
    /// Whether a returned shared reference is traced to its place, as for `Index`.
    locates: bool,
    in_operator: bool,
    /// Whether a name that is not in scope may be a captured variable.
    captures: bool,
    /// How many calls of closures have been inlined.
    inlined: usize,
    /// How many numbers to leave free after each variable.
    gap: usize,
}

impl Lowerer {
    fn new(signature: &Signature, facts: Facts) -> Lowerer {
        Lowerer {
            vars: Vars::default(),
            details: Vec::new(),
            names_used: HashMap::new(),
            types: signature.types.clone(),
            scope: Scope::default(),
            blocks: vec![Vec::new()],
            active: BTreeSet::new(),
            diverged: false,
            arrivals: BTreeMap::new(),
            targets: Vec::new(),
            closure_floor: VarId(0),
            items: Vec::new(),
            lendings: Vec::new(),
            traversed: Vec::new(),
            has_unknown_macros: false,
            has_returned: false,
            loop_depth: 0,
            preludes: Vec::new(),
            annotations: HashMap::new(),
            late: Vec::new(),
            equalities: Vec::new(),
            loads: Vec::new(),
            owners: Vec::new(),
            inputs: HashMap::new(),
            outlines: HashMap::new(),
            demand: None,
            context: String::new(),
            locates: signature.locates,
            in_operator: signature.in_operator,
            captures: signature.captures,
            inlined: 0,
            gap: if facts.has_twins { VarId::GAP as usize } else { 0 },
            facts,
        }
    }

    fn function(&mut self, signature: &Signature, body: &syn::Block) -> Result<Function> {
        let mut params = Vec::new();
        for (position, param) in signature.params.iter().enumerate() {
            self.names_used.insert(param.local.to_string(), 1);
            let var = self.add_var(param.local.clone(), param.ty.clone(), param.mutates_captures);
            self.vars[var].role = Role::Param(position);
            match param.activity {
                Activity::Const => self.detail(var).constant = Some(param.name.clone()),
                _ if param.ty.is_discrete() => {}
                _ => drop(self.active.insert(var)),
            }
            params.push(var);
        }
        for (param, &var) in signature.params.iter().zip(&params) {
            self.bind_param(&param.pattern, var)?;
        }
        let (label, result) =
            self.function_body(&signature.result_ty, signature.written_result(), |lowerer, want| {
                lowerer.statements(body, want)
            })?;
        Ok(Function {
            params,
            body: self.blocks.pop().unwrap_or_default(),
            label,
            result,
            closure: None,
            has_twins: false,
        })
    }

    fn finish(self, function: Function) -> Program {
        let Lowerer { vars, items, lendings, traversed, owners, equalities, has_unknown_macros, .. } = self;
        let mentioned = Default::default();
        Program { vars, function, items, lendings, traversed, owners, equalities, has_unknown_macros, mentioned }
    }

    fn site(&self, name: &str, span: Span) -> Site {
        format!("{name}{span:?}{}", self.context)
    }

    fn detail(&mut self, var: VarId) -> &mut Detail {
        &mut self.details[var.0 as usize]
    }

    fn about(&self, var: VarId) -> &Detail {
        &self.details[var.0 as usize]
    }

    fn unique(&mut self, base: &str, span: Span) -> Ident {
        let reserved = RESERVED_PREFIXES.iter().any(|prefix| base.starts_with(prefix));
        let base =
            if reserved || syn::parse_str::<Ident>(base).is_err() { format!("my_{base}") } else { base.to_owned() };
        let mut name = base.clone();
        while self.names_used.contains_key(&name) {
            let count = self.names_used.entry(base.clone()).or_default();
            *count += 1;
            name = format!("{base}{}{count}", if base == "t" { "" } else { "_" });
        }
        self.names_used.insert(name.clone(), 1);
        Ident::new(&name, names::at(span))
    }

    fn label(&mut self, base: &str) -> Lifetime {
        let name = self.unique(base, Span::call_site());
        Lifetime { apostrophe: name.span(), ident: name }
    }

    fn add_var(&mut self, name: Ident, ty: Ty, mutable: bool) -> VarId {
        let var = self.vars.next_id();
        let outermost = self.blocks.len() == 1 && !self.has_returned;
        let disturbed_at = self.clock();
        self.vars.0.push(Var {
            name,
            ty,
            mutable,
            role: Role::Local,
            poly: None,
            len_of: None,
            outermost,
            disturbed_at,
            twin_of: None,
        });
        let unused = Var { name: names::local("ad_unused"), ty: Ty::Plain, ..self.vars[var].clone() };
        self.vars.0.extend(std::iter::repeat_n(unused, self.gap));
        self.details.resize(self.vars.0.len(), Detail::default());
        var
    }

    /// A variable for one of the user's bindings. It is not yet in scope.
    fn user_var(&mut self, name: &Ident, ty: Ty, mutable: bool) -> VarId {
        let text = name.unraw().to_string();
        let unique = self.unique(if text == "self" { "this" } else { &text }, name.span());
        let site = self.site(&text, name.span());
        let ty = if self.facts.integers.contains(&site) { ty.or(&Ty::Int) } else { ty };
        let var = self.add_var(unique, ty, mutable);
        self.detail(var).site = Some(site);
        var
    }

    fn temp(&mut self, base: &str, ty: Ty, span: Span) -> VarId {
        let name = self.unique(base, span);
        self.add_var(name, ty, false)
    }

    /// Declares a temporary.
    fn define(&mut self, base: &str, ty: Ty, init: Init, span: Span) -> VarId {
        let var = self.temp(base, ty, span);
        self.declare(var, None, init);
        var
    }

    fn declare(&mut self, var: VarId, annotation: Option<TokenStream>, init: Init) {
        let has_value = !matches!(init, Init::Later | Init::ShadowOnly);
        self.push(Stmt::Let { var, annotation, init });
        if has_value {
            self.push(Stmt::Initialised(var));
        }
    }

    /// An integer that is computed from others by `code`.
    fn int(&mut self, base: &str, code: TokenStream, inputs: &[&Atom], poly: Option<crate::ir::Poly>) -> Atom {
        let inputs = inputs.iter().filter_map(|atom| atom.var()).collect();
        let var = self.define(base, Ty::Int, Init::Pure(code, inputs), Span::call_site());
        self.vars[var].poly = poly;
        Atom::Var(var)
    }

    fn push(&mut self, stmt: Stmt) {
        if let Some(block) = self.blocks.last_mut() {
            block.push(stmt);
        }
    }

    fn plain(&mut self, code: impl ToTokens) {
        self.push(Stmt::Plain(quote!(#code;)));
    }

    /// The position among the outermost statements.
    fn clock(&self) -> usize {
        self.blocks[0].len()
    }

    fn disturb(&mut self, var: VarId) {
        self.vars[var].disturbed_at = self.clock().max(self.vars[var].disturbed_at);
    }

    fn name(&self, var: VarId) -> Ident {
        self.vars[var].name.clone()
    }

    /// Lowers into a new block, with a scope of its own.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Block, T)> {
        let (scope, loads) = (self.scope.clone(), self.loads.len());
        self.blocks.push(Vec::new());
        let value = lower(self);
        self.loads.truncate(loads);
        self.scope = scope;
        Ok((self.blocks.pop().unwrap_or_default(), value?))
    }

    /// Lowers code of the macro's own, in which the given names stand for the given values.
    fn template(&mut self, code: TokenStream, values: &[(&str, Value)], want: &Want) -> Result<Value> {
        let outer = std::mem::take(&mut self.scope);
        for (name, value) in values {
            let binding = match value {
                Value::Variable(var) => Binding::Var(*var),
                other => Binding::Value(other.clone()),
            };
            self.scope = self.scope.with(&Ident::new(name, Span::call_site()), binding);
        }
        let value = syn::parse2(code).and_then(|expr| self.value(&expr, want));
        self.scope = outer;
        value
    }
}

fn refuse<T>(tokens: impl ToTokens, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

fn refuse_at<T>(span: Span, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(span, message))
}

/// Removes parentheses, and the invisible groups of `macro_rules!`.
fn bare(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Paren(inner) => bare(&inner.expr),
        syn::Expr::Group(inner) => bare(&inner.expr),
        other => other,
    }
}

/// The identifier that `expr` consists of.
fn as_ident(expr: &syn::Expr) -> Option<&Ident> {
    match bare(expr) {
        syn::Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The span of the first token, which is found without printing the whole expression.
fn start(expr: &syn::Expr) -> Span {
    use syn::Expr;
    use syn::spanned::Spanned;
    match expr {
        Expr::Binary(inner) => start(&inner.left),
        Expr::MethodCall(inner) => start(&inner.receiver),
        Expr::Field(inner) => start(&inner.base),
        Expr::Index(inner) => start(&inner.expr),
        Expr::Call(inner) => start(&inner.func),
        Expr::Cast(inner) => start(&inner.expr),
        Expr::Paren(inner) => inner.paren_token.span.join(),
        Expr::Block(inner) => inner.block.brace_token.span.open(),
        Expr::If(inner) => inner.if_token.span,
        Expr::Match(inner) => inner.match_token.span,
        Expr::ForLoop(inner) => inner.for_token.span,
        Expr::While(inner) => inner.while_token.span,
        other => other.span(),
    }
}
