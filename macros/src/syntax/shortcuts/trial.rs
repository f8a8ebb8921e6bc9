//! The code that tries the sides of one test, and that puts the plain function's values back at the end of its region.

use super::conditions::{leaves, with_leaves};
use super::continuation::{Confine, Continuation, may_borrow};
use super::sites::{Node, Site, Survey, Tested};
use super::variables::{self, Key, Usage, Use};
use super::{AllEdits, Compile, Region, hidden};
use crate::ir::Code;
use crate::names;
use crate::syntax::forms::{self, bare};
use crate::syntax::scopes::{self, Id, Scopes};
use crate::syntax::types::Ty;
use crate::syntax::{Parameter, Source, checkpoint, desugar};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Member, Pat, Stmt, Type, parse_quote};

/// Why a test's other side can never be tried.
type Obstacle = &'static str;

/// A variable, or a field of one, that the rest of the region uses.
struct Input {
    key: Key,
    /// That of its variable among those in scope.
    position: usize,
    usage: Usage,
    /// What it is in the sweep, and what it is called in the trial.
    place: Code,
    name: Ident,
    ty: Ty,
    way: Way,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Borrowed,
    /// Its type is known to be `Copy`.
    Copied,
    Cloned,
    /// It has no value yet.
    Declared,
}

struct Trial<'a, 'b> {
    survey: &'b Survey<'a>,
    site: &'b Site<'a>,
    number: usize,
    /// The variables of which the sweep has to say whether they are active.
    asked: Vec<Id>,
}

pub fn edit<'a>(survey: &Survey<'a>, site: &Site<'a>, number: usize, compile: Compile, edits: &mut AllEdits) {
    let mut trial = Trial { survey, site, number, asked: vec![] };
    let [own, side] = ["own", "side"].map(|stem| trial.name(stem, 0));
    let choice = match trial.choice(compile, edits) {
        Ok(None) => return,
        Ok(Some(choice)) => choice,
        Err(_) if crate::syntax::holds_no_float(&survey.source.output) && !trial.may_write() => return,
        Err(obstacle) => quote!(__rules::shortcuts::cannot_try(#obstacle)),
    };
    let [hits, varies] =
        ["hit", "varies"].map(|stem| (0..site.equalities.len()).map(|at| trial.name(stem, at)).collect::<Vec<_>>());
    let noted = with_leaves(&site.test.cond, &mut |leaf| match trial.position(leaf) {
        Some(at) => {
            let (hit, nearby, found) = (&hits[at], &site.equalities[at].equality.nearby, names::local("found"));
            quote!({ let #found: bool = #leaf; #hit = #found != #nearby; #found })
        }
        None => leaf.to_token_stream(),
    });
    let liveness: Vec<Code> = site.equalities.iter().map(|tested| trial.varies(tested)).collect();
    let differs = trial.differs(&own);
    let chosen = hidden(quote!({
        use __rules::shortcuts::fallbacks::*;
        #(let #varies = #liveness;)*
        if (false #(|| #hits && #varies)*) && #differs { #choice } else { #own }
    }));
    let live = syn::Ident::new(names::LIVE, names::here());
    let (flags, asked): (Vec<_>, Vec<_>) =
        trial.asked.iter().map(|id| (trial.name("live", id.0), &survey.scopes[*id].name)).unzip();
    let before = quote! {
        #(let mut #hits = false;)*
        let #own = if #noted { true } else { false };
        #(let #flags = __rules::shortcuts::#live!(#asked);)*
        let #side: bool = #chosen;
    };
    let test = site.expr(site.path.len() - 1).expect("a path ends at its test");
    edits.entry(test).or_default().test = Some((before, quote!(#side)));
}

/// The witness of a place's type, which neither reads nor borrows it.
fn type_of(place: &Code) -> Code {
    quote!((if true { __rt::witness::witness() } else { __rt::witness::unreached(); __rt::witness::type_of(&#place) }))
}

fn trial_mode() -> Code {
    quote!(__rt::witness::witness::<__rules::shortcuts::Trial>())
}

impl<'a> Trial<'a, '_> {
    fn name(&self, stem: &str, index: usize) -> Ident {
        names::local(&format!("{stem}_{}_{index}", self.number))
    }

    fn position(&self, leaf: &Expr) -> Option<usize> {
        self.site.equalities.iter().position(|tested| std::ptr::eq(tested.leaf, leaf))
    }

    fn may_write(&self) -> bool {
        self.survey.source.parameters.iter().any(|it| !it.is_const && !crate::syntax::is_read_only(&it.ty, &[]))
    }

    /// The flag that says whether some fields of a variable are active.
    fn is_live(&mut self, id: Id, fields: &[Member]) -> Code {
        if !self.asked.contains(&id) {
            self.asked.push(id);
        }
        let (flag, variable, mode) = (self.name("live", id.0), &self.survey.scopes[id].name, trial_mode());
        if fields.is_empty() || self.survey.generic.contains(&id) {
            return quote!(#flag.0);
        }
        let (ty, variant, pointer) = (type_of(&quote!(#variable)), names::hash(""), names::local("pointer"));
        let fields =
            fields.iter().map(|field| names::hash(field.to_token_stream().to_string().trim_start_matches("r#")));
        quote!(__rt::flag::and(#flag.0, {
            let #pointer = __rules::shortcuts::full(#ty.kind(#mode), #flag.0);
            #(let #pointer = __rt::shadow::field::<#variant, #fields, _, _>(
                __rt::shadow::through(#pointer, __rt::shadow::key(#pointer)),
            );)*
            __rt::body::live(#pointer)
        }))
    }

    /// Whether an equality is of floats, and one of them is active.
    fn varies(&mut self, tested: &Tested) -> Code {
        let stems = tested.stems.iter().map(|(id, fields)| {
            let (is_live, flag) = (self.is_live(*id, fields), self.name("live", id.0));
            quote!(__rt::flag::is_set(#is_live) && !#flag.1)
        });
        let any = stems.fold(quote!(false), |any, stem| quote!(#any || #stem));
        let is_held = self.survey.scopes.named(tested.leaf).is_some();
        let operand = tested.equality.operands.first().filter(|_| !tested.equality.has_floats && !is_held);
        let ty = operand.map(|operand| type_of(&quote!((#operand)))).into_iter();
        quote!((#any) #(&& __rt::flag::is_set(#ty.is_number()))*)
    }

    /// The condition at the points nearby.
    fn nearby(&self) -> Code {
        let is_sole = leaves(&self.site.test.cond).len() == 1;
        with_leaves(&self.site.test.cond, &mut |leaf| match self.position(leaf) {
            Some(at) if is_sole => self.site.equalities[at].equality.nearby.clone(),
            Some(at) => {
                let (varies, nearby) = (self.name("varies", at), &self.site.equalities[at].equality.nearby);
                quote!(if #varies { #nearby } else { #leaf })
            }
            None => leaf.to_token_stream(),
        })
    }

    /// Whether the points nearby take the other side, given that an equality was found.
    fn differs(&self, own: &Ident) -> Code {
        let (condition, nearby) = (&self.site.test.cond, self.nearby());
        match leaves(condition).len() {
            1 => quote!(true),
            _ if desugar::may_write(condition) && leaves(condition).iter().any(|leaf| self.may_act(leaf)) => {
                quote!(__rules::shortcuts::cannot_try("its condition may have an effect"))
            }
            _ => quote!(#nearby != #own),
        }
    }

    fn may_act(&self, leaf: &Expr) -> bool {
        variables::uses(leaf, self.survey.scopes).values().any(|usage| usage.most >= Use::Lent)
    }

    /// What the rest of the region is compiled from. Its parameters are the variables in scope, by their own names.
    fn draft(&self, body: syn::Block) -> Source {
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
    fn closures(&self, code: &Code) -> (Vec<&'a Stmt>, Vec<Ident>) {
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

    /// The expression that tries the sides. It is not needed if the region has no active outcome.
    fn choice(&mut self, compile: Compile, edits: &mut AllEdits) -> Result<Option<Code>, Obstacle> {
        let (survey, site) = (self.survey, self.site);
        let depth = site.region().ok_or("a side returns a borrow, or leaves a loop around")?;
        let region = site.expr(depth).expect("a region is an expression");
        let is_in_closure = (0..depth).any(|depth| matches!(site.expr(depth), Some(Expr::Closure(_))));
        let ty = site.expected(depth, &survey.source.output).filter(|ty| !names::mentions(ty, "_"));
        let is_unit = ty.as_ref().is_some_and(|ty| matches!(ty, Type::Tuple(tuple) if tuple.elems.is_empty()));
        let [side, passes, own, plan, value] = ["tried", "passes", "own", "plan", "value"].map(|it| self.name(it, 0));
        let (condition, nearby, found) = (&site.test.cond, self.nearby(), names::local("found"));
        let later = quote!({
            let #found: bool = #condition;
            if #passes > 0 && #found != #nearby { #passes -= 1; !#found } else { #found }
        });
        let conditions = [quote!(#side), later];
        let mut continuation = Continuation { survey, site, conditions, counters: vec![], number: self.number };
        let (rest, annotation) = (continuation.rest(depth), ty.iter());
        let (closures, mut barred) = self.closures(&rest);
        let mut body: syn::Block = parse_quote!({ #(#closures)* let #value #(: #annotation)* = #rest; });
        let unbarred = self.inputs(&self.draft(body.clone())).0;
        let is_active = |input: &Input| input.usage.most >= Use::Lent && survey.taint.since(input.key.0).is_some();
        let has_value = !is_unit
            && survey.taint.reaches(survey.scopes, region)
            && !ty.as_ref().is_some_and(crate::syntax::holds_no_float)
            && !(matches!(region, Expr::If(_))
                && forms::sides(region).iter().all(|it| !survey.taint.reaches(survey.scopes, it)));
        if !has_value && !unbarred.iter().any(|input| is_active(input) && self.outlasts(input, depth)) {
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
        let mut draft = self.draft(body);
        let (inputs, scopes) = self.inputs(&draft);
        self.rule_out_aliases(&inputs, depth)?;
        Rename { scopes: &scopes, inputs: &inputs }.visit_block_mut(&mut draft.body);

        let outputs: Vec<&Input> = inputs.iter().filter(|input| self.outlasts(input, depth)).collect();
        let sweep = self.sweep(draft, &inputs, &outputs, compile).ok_or("it cannot be differentiated apart")?;
        let results = outputs.iter().map(|output| (&output.place, self.is_restored(output, depth)));
        let results: Vec<(Code, bool)> =
            [(quote!(#value), !is_unit)].into_iter().chain(results.map(|(it, is)| (it.clone(), is))).collect();
        let (before, closure) = self.closure(&inputs, &sweep, &results);

        let restored = results.iter().filter(|(_, is_restored)| *is_restored);
        let (copies, places): (Vec<_>, Vec<_>) =
            restored.enumerate().map(|(at, (place, _))| (self.name("copy", at), place)).unzip();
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

    /// What a draft uses of the variables around it, and the names in it.
    fn inputs(&self, draft: &Source) -> (Vec<Input>, Scopes) {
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

    fn is_inside(&self, id: Id, depth: usize) -> bool {
        self.site.visible[self.site.path[depth].1..].contains(&id)
    }

    fn is_loan(&self, input: &Input) -> bool {
        let binding = &self.survey.scopes[input.key.0];
        matches!(binding.ty, Ty::Ref(true, _)) || !binding.is_mutable && input.usage.most == Use::Written
    }

    /// Whether what the region may write to a variable can be seen after it.
    fn outlasts(&self, input: &Input, depth: usize) -> bool {
        let (id, site) = (input.key.0, self.site);
        let repeats = |outer: &usize| {
            matches!(site.expr(*outer), Some(Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) | Expr::Closure(_)))
        };
        let is_carried = (0..depth).rfind(repeats).is_some_and(|outer| !self.is_inside(id, outer));
        let is_used = is_carried || site.expr(depth).is_some_and(|region| self.survey.is_used_after(id, region));
        input.usage.most >= Use::Lent && (self.is_loan(input) || is_used && !self.is_inside(id, depth))
    }

    /// One that may be shared at the end of the region cannot be written there, and so is only compared.
    fn is_restored(&self, output: &Input, depth: usize) -> bool {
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

    fn rule_out_aliases(&self, inputs: &[Input], depth: usize) -> Result<(), Obstacle> {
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

    /// The block that runs the rest of the region in the mode of a trial, and gives its value and its `outputs`.
    fn sweep(&self, mut draft: Source, inputs: &[Input], outputs: &[&Input], compile: Compile) -> Option<Code> {
        let (mut start, mut parameters) = (Code::new(), Vec::new());
        for (index, Input { key: (id, _), name, ty, way, usage, .. }) in inputs.iter().enumerate() {
            let is_mutable = self.survey.scopes[*id].is_mutable || usage.field.is_some() && usage.most >= Use::Lent;
            let (mutability, given) =
                ((is_mutable && *way != Way::Borrowed).then(|| quote!(mut)), self.name("given", index));
            if *way == Way::Declared {
                start.extend(quote!(let mut #name;));
                continue;
            }
            // A parameter is taken to be active, and a field of one only if its shadow says so.
            let ty = if *way == Way::Borrowed { ty.clone().behind(false) } else { ty.clone() }.spelt();
            parameters.push(parameter(quote!(#given), parse_quote!((#ty,)), !self.is_tainted(*id)));
            start.extend(quote!(let #mutability #name = #given.0;));
        }
        let (value, results) = (self.name("value", 0), outputs.iter().map(|output| &output.name));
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
        let point = self.site.path.iter().rev().find_map(|(node, _)| match node {
            Node::Stmt(block, index) => Some(self.survey.scopes.point(&block.stmts[*index])),
            Node::Expr(_) => None,
        });
        point.is_some_and(|point| self.survey.taint.holds((id, point)))
    }

    /// The body of the closure that runs a side, after the statements that it needs. Each of the `results` is a place,
    /// and whether its value is kept.
    fn closure(&mut self, inputs: &[Input], sweep: &Code, results: &[(Code, bool)]) -> (Code, Code) {
        let (mut before, mut start, mut values, mut shadows) = (Code::new(), Code::new(), Vec::new(), Vec::new());
        let ([tape, input, seed, floats, target], mode) =
            (["tape", "input", "seed", "floats", "target"].map(names::local), trial_mode());
        for (index, Input { key: (id, _), usage, place, ty, way, .. }) in inputs.iter().enumerate() {
            let [held, copy, holding] = ["held", "copy", "holding"].map(|stem| self.name(stem, index));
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
                    let #holding = __rt::witness::type_of(&#place).holding();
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
                    let (flag, is_live) = (self.name("flag", index), self.is_live(*id, usage.field.as_slice()));
                    before.extend(quote!(let #flag = #is_live;));
                    let holding =
                        if *way == Way::Cloned { quote!(#holding) } else { quote!(__rules::shortcuts::Owning) };
                    quote!(__rt::shadow::AsIs((#holding.shadow(#tape, (#kind, #flag), &#held),)))
                }
            });
        }
        let names: Vec<Ident> = (0..results.len()).map(|index| self.name("result", index)).collect();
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

fn parameter(pattern: Code, ty: Type, is_const: bool) -> Parameter {
    Parameter { pattern: parse_quote!(#pattern), ty, is_const, is_callable: false }
}

fn is_called(code: &Code, name: &Ident) -> bool {
    let calls = &mut |it: &Expr| matches!(it, Expr::Call(call) if forms::as_path(&call.func).is_some_and(|it| it.path.is_ident(name)));
    syn::parse2(quote!({ #code })).is_ok_and(|code| forms::contains(&code, calls))
}

/// The variables in a block whose first value may leave their type open.
fn open_variables(block: &syn::Block) -> Vec<Ident> {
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
struct Rename<'a> {
    scopes: &'a Scopes,
    inputs: &'a [Input],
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
