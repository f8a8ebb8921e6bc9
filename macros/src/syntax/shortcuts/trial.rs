//! The code that tries the sides of one test, and that puts the plain function's values back at the end of its region.

use super::continuation::{Confine, Continuation, may_borrow};
use super::inputs::{Input, Obstacle, Place, Rename, Way, open_variables, parameter};
use super::sites::Node;
use super::variables::Use;
use super::{AllEdits, Compile, Region, hidden};
use crate::ir::Code;
use crate::names;
use crate::syntax::forms;
use crate::syntax::scopes::Id;
use crate::syntax::types::Ty;
use crate::syntax::{Source, checkpoint};
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Stmt, Type, parse_quote};

pub struct Trial<'a, 'b> {
    pub at: Place<'a, 'b>,
    /// The variables of which the sweep has to say whether they are active.
    pub asked: Vec<Id>,
}

pub fn trial_mode() -> Code {
    quote!(__rt::witness::witness::<__rules::shortcuts::Trial>())
}

impl Trial<'_, '_> {
    /// The expression that tries the sides. It is not needed if the region has no active outcome.
    pub fn choice(&mut self, compile: Compile, edits: &mut AllEdits) -> Result<Option<Code>, Obstacle> {
        let (survey, site) = (self.at.survey, self.at.site);
        let depth = site.region().ok_or("a side returns a borrow, or leaves a loop around")?;
        let region = site.expr(depth).expect("a region is an expression");
        let is_in_closure = (0..depth).any(|depth| matches!(site.expr(depth), Some(Expr::Closure(_))));
        let ty = site.expected(depth, &survey.source.output).filter(|ty| !names::mentions(ty, "_"));
        let is_unit = ty.as_ref().is_some_and(|ty| matches!(ty, Type::Tuple(tuple) if tuple.elems.is_empty()));
        let [side, passes, own, plan, value] =
            ["tried", "passes", "own", "plan", "value"].map(|it| self.at.name(it, 0));
        let (condition, nearby, found) = (&site.test.cond, self.nearby(), names::local("found"));
        let later = quote!({
            let #found: bool = #condition;
            if #passes > 0 && #found != #nearby { #passes -= 1; !#found } else { #found }
        });
        let conditions = [quote!(#side), later];
        let mut continuation = Continuation { survey, site, conditions, counters: vec![], number: self.at.number };
        let (rest, annotation) = (continuation.rest(depth), ty.iter());
        let (closures, mut barred) = self.at.closures(&rest);
        let mut body: syn::Block = parse_quote!({ #(#closures)* let #value #(: #annotation)* = #rest; });
        let unbarred = self.at.inputs(&self.at.draft(body.clone())).0;
        let is_active = |input: &Input| input.usage.most >= Use::Lent && survey.taint.since(input.key.0).is_some();
        let is_constant = ty.as_ref().is_some_and(crate::syntax::holds_no_float)
            || matches!(region, Expr::If(_))
                && !forms::sides(region).iter().any(|it| survey.taint.reaches(survey.scopes, it));
        let has_value = !is_unit && !is_constant && survey.taint.reaches(survey.scopes, region);
        if !has_value && !unbarred.iter().any(|input| is_active(input) && self.at.outlasts(input, depth)) {
            return Ok(None);
        }
        if !is_unit && may_borrow(region, ty.as_ref(), survey) {
            return Err("it gives a borrow");
        }
        if site.loops(depth).any(|repeated| checkpoint::unmark(&mut repeated.clone()).is_some()) {
            return Err("it leaves a checkpointed loop");
        }

        // The type of a variable may be settled only by what is cut off.
        if !barred.is_empty() {
            barred.extend(open_variables(&body));
        }
        let is_option = |ty: &Type| matches!(ty, Type::Path(it) if forms::last_name(&it.path) == "Option");
        let tries_options = (!is_in_closure).then(|| is_option(&survey.source.output));
        Confine { labels: vec![], tries_options, barred: &barred }.visit_block_mut(&mut body);
        if !matches!(body.stmts.last(), Some(Stmt::Local(_))) {
            return Err("it uses a closure, an iterator or a generic value from before the test");
        }
        let mut draft = self.at.draft(body);
        let (inputs, scopes) = self.at.inputs(&draft);
        self.at.rule_out_aliases(&inputs, depth)?;
        Rename { scopes: &scopes, inputs: &inputs }.visit_block_mut(&mut draft.body);

        let outputs: Vec<&Input> = inputs.iter().filter(|input| self.at.outlasts(input, depth)).collect();
        let sweep = self.sweep(draft, &inputs, &outputs, compile).ok_or("it cannot be differentiated apart")?;
        let results = outputs.iter().map(|output| (&output.place, self.at.is_restored(output, depth)));
        let results: Vec<(Code, bool)> =
            [(quote!(#value), !is_unit)].into_iter().chain(results.map(|(it, is)| (it.clone(), is))).collect();
        let (before, closure) = self.closure((&inputs, depth), &sweep, &results);

        let restored = results.iter().filter(|(_, is_restored)| *is_restored);
        let (copies, places): (Vec<_>, Vec<_>) =
            restored.enumerate().map(|(at, (place, _))| (self.at.name("copy", at), place)).unzip();
        let place = names::local("place");
        let after = hidden(quote!(if let ::core::option::Option::Some((#(#copies,)*)) = #plan.values() {
            use __rules::shortcuts::fallbacks::*;
            #(let #place = #places.__lend(); __rt::witness::type_of(&*#place).put_back(#copies, #place);)*
        }));
        let is_moved = |it: &&&Input| it.usage.is_passed && it.key.1.is_none() && matches!(it.ty, Ty::Ref(true, _));
        let moved = outputs.iter().filter(is_moved).map(|it| &it.name);
        edits.entry(region).or_default().regions.push(Region {
            before: quote!(let mut #plan = __rules::shortcuts::plan();),
            reborrows: moved.map(|name| quote!(let #name = &mut *#name;)).collect(),
            value: (!is_unit).then_some((value, ty)),
            after: quote!(let _: () = #after;),
        });
        for (repeated, counter) in continuation.counters {
            edits.entry(repeated).or_default().counters.push(counter);
        }
        Ok(Some(quote!({ #before #plan.choose(#own, |#side: bool, mut #passes: u32| #closure) })))
    }

    /// The block that runs the rest of the region in the mode of a trial, and gives its value and its `outputs`.
    fn sweep(&self, mut draft: Source, inputs: &[Input], outputs: &[&Input], compile: Compile) -> Option<Code> {
        let (mut start, mut parameters) = (Code::new(), Vec::new());
        for (index, Input { key: (id, _), name, ty, way, usage, .. }) in inputs.iter().enumerate() {
            let is_mutable = self.at.survey.scopes[*id].is_mutable || usage.field.is_some() && usage.most >= Use::Lent;
            let (mutability, given) =
                ((is_mutable && *way != Way::Borrowed).then(|| quote!(mut)), self.at.name("given", index));
            if *way == Way::Declared {
                start.extend(quote!(let mut #name;));
                continue;
            }
            // A parameter is taken to be active, and a field of one only if its shadow says so.
            let ty = if *way == Way::Borrowed { ty.clone().behind(false) } else { ty.clone() }.spelt();
            parameters.push(parameter(quote!(#given), parse_quote!((#ty,)), !self.is_tainted(*id)));
            start.extend(quote!(let #mutability #name = #given.0;));
        }
        let (value, results) = (self.at.name("value", 0), outputs.iter().map(|output| &output.name));
        let is_moved = |it: &&&Input| it.usage.is_passed && matches!(it.ty, Ty::Ref(true, _));
        let moved = outputs.iter().filter(is_moved).map(|it| &it.name).collect::<Vec<_>>();
        if let (Some(Stmt::Local(syn::Local { init: Some(init), .. })), false) =
            (draft.body.stmts.last_mut(), moved.is_empty())
        {
            let region = &init.expr;
            *init.expr = parse_quote!({ #(let #moved = &mut *#moved;)* #region });
        }
        let statements = &draft.body.stmts;
        draft.body = parse_quote!({
            #start #(#statements)* ::core::option::Option::Some(__rules::shortcuts::constant((#value, #(#results,)*)))
        });
        draft.parameters = parameters;
        compile(draft)
    }

    fn is_tainted(&self, id: Id) -> bool {
        let point = self.at.site.path.iter().rev().find_map(|(node, _)| match node {
            Node::Stmt(block, index) => Some(self.at.survey.scopes.point(&block.stmts[*index])),
            Node::Expr(_) => None,
        });
        point.is_some_and(|point| self.at.survey.taint.holds((id, point)))
    }

    /// The body of the closure that runs a side, after the statements that it needs. Each of the `results` is a place,
    /// and whether its value is kept.
    fn closure(&mut self, (inputs, depth): (&[Input], usize), sweep: &Code, results: &[(Code, bool)]) -> (Code, Code) {
        let (mut before, mut start, mut values, mut shadows) = (Code::new(), Code::new(), Vec::new(), Vec::new());
        let ([tape, input, seed, floats, target], mode) =
            (["tape", "input", "seed", "floats", "target"].map(names::local), trial_mode());
        for (index, whole @ Input { key: (id, _), usage, place, ty, way, .. }) in inputs.iter().enumerate() {
            // What is written through a `&mut` has to be compared, so any other cannot be copied.
            let may_lend = *way == Way::Cloned && (self.at.outlasts(whole, depth) || matches!(ty, Ty::Ref(true, _)));
            let held_as = match may_lend {
                true => quote!(__rt::witness::type_of(&#place).holding()),
                false => quote!(__rules::shortcuts::Owning),
            };
            let [held, copy, holding] = ["held", "copy", "holding"].map(|stem| self.at.name(stem, index));
            start.extend(
                ty.is_open()
                    .then(|| quote!(__rt::witness::type_of(&#place).rule_out_cells();))
                    .filter(|_| *way != Way::Declared),
            );
            match way {
                Way::Declared => continue,
                // A float whose address a closure holds could not stay in a register.
                Way::Copied => before.extend(quote!(let #held = #place;)),
                Way::Borrowed => start.extend(quote!(let #held = &#place;)),
                Way::Cloned => start.extend(quote! {
                    let #holding = #held_as;
                    let #target = #holding.target(&#place);
                    let mut #copy = ::core::option::Option::Some(__rt::witness::type_of(#target).boxed(#target));
                    let #held = #holding.variable(&mut #copy);
                }),
            }
            values.push(quote!((#held,)));
            shadows.push(match ty {
                _ if !self.is_tainted(*id) => quote!(__rt::flag::Inert),
                _ => {
                    let kind = match ty {
                        Ty::Float => quote!(__rt::body::float_kind(#mode)),
                        _ => quote!(__rt::witness::type_of(&#held).kind(#mode)),
                    };
                    let (flag, is_live) = (self.at.name("flag", index), self.is_live(*id, usage.field.as_slice()));
                    before.extend(quote!(let #flag = #is_live;));
                    let holding =
                        if *way == Way::Cloned { quote!(#holding) } else { quote!(__rules::shortcuts::Owning) };
                    quote!(__rt::shadow::AsIs((#holding.shadow(#tape, (#kind, #flag), &#held),)))
                }
            });
        }
        let names: Vec<Ident> = (0..results.len()).map(|index| self.at.name("result", index)).collect();
        let kept: Vec<_> =
            names.iter().zip(results).filter(|(_, (_, is_kept))| *is_kept).map(|(name, _)| name).collect();
        let closure = quote!({
            #start
            let #tape = &mut __rt::memory::Tape::<__rules::shortcuts::Trial>::default();
            let #input = (#(#shadows,)*);
            let (#input, #seed) = (__rt::body::given(((#(#values,)*), #input)), __rt::body::absent::<__rt::flag::Inert>());
            let (#(#names,)*) = (#sweep)?;
            let mut #floats = __rules::shortcuts::Floats::default();
            #(let #target = __rt::witness::type_of(&#names).holding().target(&#names);
              __rt::witness::type_of(#target).list(#target, &mut #floats);)*
            ::core::option::Option::Some(((#({
                let #input = __rt::witness::type_of(&#kept).holding();
                #input.kept(#kept, |#target| __rt::witness::type_of(#input.target(#target)).boxed(#input.target(#target)))
            },)*), #floats))
        });
        (before, closure)
    }
}
