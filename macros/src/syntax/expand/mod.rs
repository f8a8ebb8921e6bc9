//! Expands the calls of the `macro_rules!` whose definitions are known. A call that cannot be followed stays as it is.
//!
//! Stable Rust cannot make a span for each expansion, so the variables that a macro declares get new names instead.

mod rules;

use super::forms::last_name;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt};

/// Rustc's own limit.
const DEEPEST: usize = 128;

#[derive(Clone)]
pub struct Definition {
    pub name: Ident,
    pub rules: TokenStream,
    /// The `$crate` of one from outside the item.
    pub krate: Option<Ident>,
}

impl Definition {
    pub fn of(item: &syn::Item) -> Option<Self> {
        let syn::Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. }) = item else { return None };
        Some(Definition { name: name.clone(), rules: mac.tokens.clone(), krate: None })
    }
}

/// The `parameters` are the variables that the body starts with.
pub fn expand(body: &mut Block, outer: &[Definition], parameters: Vec<Ident>) {
    let definitions = outer.iter().map(|definition| (definition.clone(), 0)).collect();
    let mut pass = Expand { definitions, variables: parameters, expansions: 0, depth: 0 };
    pass.visit_block_mut(body);
    if pass.expansions > 0 {
        Parenthesise.visit_block_mut(body);
    }
}

struct Expand {
    /// Those in scope, each with the number of variables that it can see.
    definitions: Vec<(Definition, usize)>,
    variables: Vec<Ident>,
    expansions: usize,
    depth: usize,
}

#[derive(Default)]
struct Variables {
    declared: Vec<Ident>,
    used: Vec<Ident>,
}

impl Visit<'_> for Variables {
    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        self.used.extend(path.path.get_ident().cloned());
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.declared.extend(Some(pattern.ident.clone()).filter(|name| !crate::names::is_capitalised(name)));
        syn::visit::visit_pat_ident(self, pattern);
    }
}

/// Gives a field that has the name of a renamed variable its own name back.
struct Fields<'a>(&'a str);

impl Fields<'_> {
    fn restore(&self, member: &mut syn::Member, colon: &mut Option<syn::Token![:]>) {
        if let syn::Member::Named(name) = member
            && let Some(own) = name.to_string().strip_suffix(self.0)
        {
            (*name, *colon) = (Ident::new(own, name.span()), Some(Default::default()));
        }
    }
}

impl VisitMut for Fields<'_> {
    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.restore(&mut field.member, &mut field.colon_token);
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        self.restore(&mut field.member, &mut field.colon_token);
        visit_mut::visit_field_pat_mut(self, field);
    }
}

impl Expand {
    fn statements(&mut self, call: &syn::Macro) -> Option<Vec<Stmt>> {
        let is_meant = |(definition, _): &&(Definition, usize)| {
            definition.name == *last_name(&call.path) && (call.path.get_ident().is_some() || definition.krate.is_some())
        };
        let (definition, seen) = self.definitions.iter().rfind(is_meant).filter(|_| self.depth < DEEPEST)?;
        let suffix = format!("_{}_", self.expansions);
        let renamed = |name: &Ident| Ident::new(&format!("{name}{suffix}"), name.span());
        let with = |is_renamed: &dyn Fn(&Ident) -> bool| {
            let spell = |name: &Ident, may_be_variable: bool| {
                if may_be_variable && is_renamed(name) { renamed(name) } else { name.clone() }
            };
            let tokens = rules::expansion(&definition.rules, definition.krate.as_ref(), &call.tokens, &spell)?;
            Block::parse_within.parse2(tokens).ok()
        };
        let is_word = |name: &Ident| syn::parse2::<Ident>(quote!(#name)).is_ok() && !name.to_string().starts_with("r#");
        let mut variables = Variables::default();
        with(&is_word)?.iter().for_each(|statement| variables.visit_stmt(statement));
        let is_own = |name: &Ident| is_word(name) && variables.declared.contains(&renamed(name));
        // The macro cannot see a variable that was declared after it, and its expansion would.
        if self.variables[*seen..].iter().any(|it| is_word(it) && !is_own(it) && variables.used.contains(&renamed(it)))
        {
            return None;
        }
        let mut statements = with(&is_own)?;
        statements.iter_mut().for_each(|statement| Fields(&suffix).visit_stmt_mut(statement));
        self.expansions += 1;
        Some(statements)
    }

    fn extend(&mut self, done: &mut Vec<Stmt>, statements: Vec<Stmt>) {
        for mut statement in statements {
            if let Stmt::Macro(call) = &statement
                && let Some(mut inner) = self.statements(&call.mac)
            {
                if let Some(Stmt::Expr(_, semi) | Stmt::Macro(syn::StmtMacro { semi_token: semi, .. })) =
                    inner.last_mut()
                {
                    *semi = semi.or(call.semi_token);
                }
                self.depth += 1;
                self.extend(done, inner);
                self.depth -= 1;
                continue;
            }
            self.visit_stmt_mut(&mut statement);
            done.push(statement);
        }
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let (definitions, variables) = (self.definitions.len(), self.variables.len());
        inside(self);
        self.definitions.truncate(definitions);
        self.variables.truncate(variables);
    }
}

impl VisitMut for Expand {
    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        self.definitions.extend(Definition::of(item).map(|definition| (definition, self.variables.len())));
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.variables.push(pattern.ident.clone());
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let statements = std::mem::take(&mut block.stmts);
        self.scoped(|this| this.extend(&mut block.stmts, statements));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let (tokens, earlier) = (&call.tokens, self.expansions);
        if crate::names::is_std_macro(call, "vec")
            && !self.definitions.is_empty()
            && let Ok(mut array) = syn::parse2::<Expr>(quote!([#tokens]))
        {
            self.visit_expr_mut(&mut array);
            Parenthesise.visit_expr_mut(&mut array);
            if let Some(proc_macro2::TokenTree::Group(list)) = array.into_token_stream().into_iter().next() {
                call.tokens = if self.expansions > earlier { list.stream() } else { tokens.clone() };
            }
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let statements = if let Expr::Macro(call) = expr { self.statements(&call.mac) } else { None };
        let is_expanded = usize::from(statements.is_some());
        if let Some(statements) = statements {
            *expr = syn::parse_quote!(({ #(#statements)* }));
            if let [Stmt::Expr(only, None)] = &statements[..] {
                *expr = syn::parse_quote!((#only));
            }
        }
        self.depth += is_expanded;
        match expr {
            Expr::Let(_) => visit_mut::visit_expr_mut(self, expr),
            _ => self.scoped(|this| visit_mut::visit_expr_mut(this, expr)),
        }
        self.depth -= is_expanded;
    }
}

/// Puts parentheses around each `$fragment` of a `macro_rules!`, whose grouping rustc forgets when a macro returns it.
pub struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            let inner = (*group.expr).clone();
            let binds_loosely = matches!(
                inner,
                Expr::Binary(_)
                    | Expr::Unary(_)
                    | Expr::Cast(_)
                    | Expr::Range(_)
                    | Expr::Reference(_)
                    | Expr::Closure(_)
            );
            *expr = if binds_loosely {
                syn::parse_quote_spanned!(crate::names::reported_at(group.group_token.span)=> (#inner))
            } else {
                inner
            };
        }
    }
}
