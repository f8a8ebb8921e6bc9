//! The variables that the rest of a region uses: how a trial is given each, and which of them outlast the region.

use super::sites::{Site, Survey};
use super::variables::{self, Key, Usage, Use};
use crate::ir::Code;
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::{self, Id, Scopes};
use crate::syntax::types::Ty;
use crate::syntax::{Parameter, Source};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Pat, Stmt, Type, parse_quote};

/// Why a test's other side can never be tried.
pub type Obstacle = &'static str;

/// A variable, or a field of one, that the rest of the region uses.
pub struct Input {
    pub key: Key,
    /// That of its variable among those in scope.
    pub position: usize,
    pub usage: Usage,
    /// What it is in the sweep, and what it is called in the trial.
    pub place: Code,
    pub name: Ident,
    pub ty: Ty,
    pub way: Way,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Borrowed,
    /// Its type is known to be `Copy`.
    Copied,
    Cloned,
    /// It has no value yet.
    Declared,
}

/// A test, and the number that keeps its variables apart from those of the others.
#[derive(Clone, Copy)]
pub struct Place<'a, 'b> {
    pub survey: &'b Survey<'a>,
    pub site: &'b Site<'a>,
    pub number: usize,
}

impl<'a> Place<'a, '_> {
    pub fn name(&self, stem: &str, index: usize) -> Ident {
        names::local(&format!("{stem}_{}_{index}", self.number))
    }

    /// What the rest of the region is compiled from. Its parameters are the variables in scope, by their own names.
    pub fn draft(&self, body: syn::Block) -> Source {
        let Survey { source, scopes, .. } = self.survey;
        let variable = |id: &Id| {
            let (name, mutability) = (&scopes[*id].name, scopes[*id].is_mutable.then(|| quote!(mut)));
            parameter(quote!(#mutability #name), scopes[*id].ty.spelt(), false)
        };
        Source {
            parameters: self.site.visible.iter().map(variable).collect(),
            output: parse_quote!(_),
            returns_callable: false,
            body,
            floats: source.floats.clone(),
            has_captures: source.has_captures,
            generics: source.generics.clone(),
        }
    }

    /// The closures from before the test that `code` can make again, and the names that it cannot use.
    pub fn closures(&self, code: &Code) -> (Vec<&'a Stmt>, Vec<Ident>) {
        let Survey { scopes, origins, generic, source, .. } = self.survey;
        let (mut made, mut barred, mut code) = (Vec::new(), Vec::new(), code.clone());
        let visible = &self.site.visible;
        let is_seen = |id: Id| visible.iter().rfind(|it| scopes[**it].name == scopes[id].name) == Some(&id);
        for id in visible.iter().rev().copied().filter(|id| is_seen(*id)) {
            let (binding, origin) = (&scopes[id], &origins[&id]);
            let is_fixed = |value: &Expr| {
                let mut captures =
                    scopes.mentions(value).into_iter().map(|(it, _)| it).filter(|it| *it < id && visible.contains(it));
                matches!(bare(value), Expr::Closure(_)) && captures.all(|it| is_seen(it) && !scopes[it].is_mutable)
            };
            let is_lazy = matches!(binding.ty.peeled(), Ty::Closure | Ty::Iterator(_)) && !binding.ty.is_plain()
                || origin.statement.and(origin.value).is_some_and(forms::is_chain) && !binding.ty.is_plain()
                || is_called(&code, &binding.name);
            match origin.statement {
                _ if !names::mentions(&code, &binding.name) => {}
                Some(statement) if !binding.is_mutable && origin.value.is_some_and(is_fixed) => {
                    made.insert(0, statement);
                    statement.to_tokens(&mut code);
                }
                _ if is_lazy || generic.contains(&id) => barred.push(binding.name.clone()),
                _ => {}
            }
        }
        barred.extend(
            source.generics.iter().filter(|it| !source.floats.contains(it) && names::mentions(&code, *it)).cloned(),
        );
        (made, barred)
    }

    /// What a draft uses of the variables around it, and the names in it.
    pub fn inputs(&self, draft: &Source) -> (Vec<Input>, Scopes) {
        let (scopes, outer) = (scopes::resolve(draft), self.survey.scopes);
        let input = |(index, ((inner, field), usage)): (usize, (Key, Usage))| {
            let position = scopes[inner].parameter?;
            let id = *self.site.visible.get(position)?;
            let (variable, member) = (&outer[id].name, usage.field.iter());
            let (name, ty) = match field {
                Some(_) => (self.name("field", index), Ty::Unknown),
                None => (variable.clone(), outer[id].ty.clone()),
            };
            let origin = &self.survey.origins[&id];
            let way = match ty {
                _ if origin.statement.is_some() && origin.value.is_none() && usage.is_assigned_first => Way::Declared,
                Ty::Float | Ty::Ref(false, _) => Way::Copied,
                _ if usage.most == Use::Read && ty != Ty::Plain => Way::Borrowed,
                _ => Way::Cloned,
            };
            Some(Input { place: quote!(#variable #(.#member)*), key: (id, field), position, usage, name, ty, way })
        };
        let inputs = variables::uses_in(&draft.body, &scopes).into_iter().enumerate().filter_map(input).collect();
        (inputs, scopes)
    }

    /// Whether what the region may write to a variable can be seen after it.
    pub fn outlasts(&self, input: &Input, depth: usize) -> bool {
        let (id, site) = (input.key.0, self.site);
        let repeats = |outer: &usize| {
            matches!(site.expr(*outer), Some(Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) | Expr::Closure(_)))
        };
        let is_carried = (0..depth).rfind(repeats).is_some_and(|outer| !self.is_inside(id, outer));
        let is_used = is_carried || site.expr(depth).is_some_and(|region| self.survey.is_used_after(id, region));
        input.usage.most >= Use::Lent && (self.is_loan(input) || is_used && !self.is_inside(id, depth))
    }

    /// One that may be shared at the end of the region cannot be written there, and so is only compared.
    pub fn is_restored(&self, output: &Input, depth: usize) -> bool {
        let Survey { scopes, origins, .. } = self.survey;
        let shares =
            |value: &Expr| variables::uses(value, scopes).keys().any(|key| variables::overlap(key, &output.key));
        let is_live = |id: &&Id| {
            let is_item = origins[*id].statement.is_none();
            is_item
                || scopes[**id].ty.is_open()
                    && self.site.expr(depth).is_some_and(|it| self.survey.is_used_after(**id, it))
        };
        let mut sharers = self.site.visible.iter().filter(is_live).filter_map(|id| origins[id].value);
        output.usage.most == Use::Written
            || !sharers.any(|value| !matches!(bare(value), Expr::Range(_)) && shares(value))
    }

    pub fn rule_out_aliases(&self, inputs: &[Input], depth: usize) -> Result<(), Obstacle> {
        let is_alias = |input: &Input| {
            let (id, is_written) = (input.key.0, input.usage.most >= Use::Lent);
            let is_used = |lent: &Key| inputs.iter().any(|other| variables::overlap(&other.key, lent));
            self.survey.origins[&id].lent.iter().any(is_used)
                || is_written && self.is_loan(input) && self.is_inside(id, depth)
                || input.usage.is_passed && self.is_loan(input) && input.ty == Ty::Unknown && input.key.1.is_none()
                || is_written && self.survey.scopes[id].is_mutable && matches!(input.ty, Ty::Ref(..))
        };
        if inputs.iter().any(is_alias) { Err("it changes a variable through a borrow") } else { Ok(()) }
    }

    fn is_inside(&self, id: Id, depth: usize) -> bool {
        self.site.visible[self.site.path[depth].1..].contains(&id)
    }

    fn is_loan(&self, input: &Input) -> bool {
        let binding = &self.survey.scopes[input.key.0];
        matches!(binding.ty, Ty::Ref(true, _)) || !binding.is_mutable && input.usage.most == Use::Written
    }
}

pub fn parameter(pattern: Code, ty: Type, is_const: bool) -> Parameter {
    Parameter { pattern: parse_quote!(#pattern), ty, is_const, is_callable: false }
}

fn is_called(code: &Code, name: &Ident) -> bool {
    let calls = &mut |it: &Expr| matches!(it, Expr::Call(call) if forms::as_path(&call.func).is_some_and(|it| it.path.is_ident(name)));
    syn::parse2(quote!({ #code })).is_ok_and(|code| forms::contains(&code, calls))
}

/// The variables in a block whose first value may leave their type open.
pub fn open_variables(block: &syn::Block) -> Vec<Ident> {
    struct Search(Vec<Ident>);
    impl syn::visit::Visit<'_> for Search {
        fn visit_local(&mut self, local: &syn::Local) {
            let is_open = local.init.as_ref().is_none_or(|init| {
                ["new", "with_capacity", "default", "None", "vec", "collect", "sum", "product", "into"].iter().any(
                    |it| {
                        matches!(bare(&init.expr), Expr::Call(_) | Expr::MethodCall(_) | Expr::Path(_) | Expr::Macro(_))
                            && names::mentions(&init.expr, it)
                    },
                )
            });
            if let (Pat::Ident(name), true) = (&local.pat, is_open) {
                self.0.push(name.ident.clone());
            }
            syn::visit::visit_local(self, local);
        }
    }
    let mut search = Search(Vec::new());
    syn::visit::Visit::visit_block(&mut search, block);
    search.0
}

/// Makes a draft name its inputs as the trial has them.
pub struct Rename<'a> {
    pub scopes: &'a Scopes,
    pub inputs: &'a [Input],
}

impl VisitMut for Rename<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token = Some(Default::default());
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let (base, field) = match &*expr {
            Expr::Field(field) => (&*field.base, Some(field.member.to_token_stream().to_string())),
            other => (other, None),
        };
        let variable = self.scopes.named(base).map(|(id, _)| &self.scopes[id]).filter(|it| it.parameter.is_some());
        let is_meant =
            |input: &&Input| variable.is_some_and(|it| it.parameter == Some(input.position)) && input.key.1 == field;
        match self.inputs.iter().find(is_meant) {
            Some(Input { name, way: Way::Borrowed, .. }) => *expr = parse_quote!((*#name)),
            Some(Input { name, .. }) => *expr = parse_quote!(#name),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
