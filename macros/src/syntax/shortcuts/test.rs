//! What stands in place of a test's condition.

use super::conditions::{leaves, with_leaves};
use super::inputs::Place;
use super::sites::{Site, Survey, Tested};
use super::trial::{Trial, trial_mode};
use super::variables::{self, Use};
use super::{AllEdits, Compile, hidden};
use crate::ir::Code;
use crate::names;
use crate::syntax::desugar;
use crate::syntax::scopes::Id;
use quote::{ToTokens, quote};
use syn::{Expr, Ident, Member};

pub fn edit<'a>(survey: &Survey<'a>, site: &Site<'a>, number: usize, compile: Compile, edits: &mut AllEdits) {
    let mut trial = Trial { at: Place { survey, site, number }, asked: vec![] };
    let [own, side] = ["own", "side"].map(|stem| trial.at.name(stem, 0));
    let choice = match trial.choice(compile, edits) {
        Ok(None) => return,
        Ok(Some(choice)) => choice,
        Err(_) if crate::syntax::holds_no_float(&survey.source.output) && !trial.may_write() => return,
        Err(obstacle) => quote!(__rules::shortcuts::cannot_try(#obstacle)),
    };
    let [hits, varies] =
        ["hit", "varies"].map(|stem| (0..site.equalities.len()).map(|at| trial.at.name(stem, at)).collect::<Vec<_>>());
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
        trial.asked.iter().map(|id| (trial.at.name("live", id.0), &survey.scopes[*id].name)).unzip();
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

impl Trial<'_, '_> {
    fn position(&self, leaf: &Expr) -> Option<usize> {
        self.at.site.equalities.iter().position(|tested| std::ptr::eq(tested.leaf, leaf))
    }

    fn may_write(&self) -> bool {
        self.at.survey.source.parameters.iter().any(|it| !it.is_const && !crate::syntax::is_read_only(&it.ty, &[]))
    }

    /// The flag that says whether some fields of a variable are active.
    pub fn is_live(&mut self, id: Id, fields: &[Member]) -> Code {
        if !self.asked.contains(&id) {
            self.asked.push(id);
        }
        let (flag, variable, mode) = (self.at.name("live", id.0), &self.at.survey.scopes[id].name, trial_mode());
        if fields.is_empty() || self.at.survey.generic.contains(&id) {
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
            let (is_live, flag) = (self.is_live(*id, fields), self.at.name("live", id.0));
            quote!(__rt::flag::is_set(#is_live) && !#flag.1)
        });
        let any = stems.fold(quote!(false), |any, stem| quote!(#any || #stem));
        let is_held = self.at.survey.scopes.named(tested.leaf).is_some();
        let operand = tested.equality.operands.first().filter(|_| !tested.equality.has_floats && !is_held);
        let ty = operand.map(|operand| type_of(&quote!((#operand)))).into_iter();
        quote!((#any) #(&& __rt::flag::is_set(#ty.is_number()))*)
    }

    /// The condition at the points nearby.
    pub fn nearby(&self) -> Code {
        let is_sole = leaves(&self.at.site.test.cond).len() == 1;
        with_leaves(&self.at.site.test.cond, &mut |leaf| match self.position(leaf) {
            Some(at) if is_sole => self.at.site.equalities[at].equality.nearby.clone(),
            Some(at) => {
                let (varies, nearby) = (self.at.name("varies", at), &self.at.site.equalities[at].equality.nearby);
                quote!(if #varies { #nearby } else { #leaf })
            }
            None => leaf.to_token_stream(),
        })
    }

    /// Whether the points nearby take the other side, given that an equality was found.
    fn differs(&self, own: &Ident) -> Code {
        let (condition, nearby) = (&self.at.site.test.cond, self.nearby());
        match leaves(condition).len() {
            1 => quote!(true),
            _ if desugar::may_write(condition) && leaves(condition).iter().any(|leaf| self.may_act(leaf)) => {
                quote!(__rules::shortcuts::cannot_try("its condition may have an effect"))
            }
            _ => quote!(#nearby != #own),
        }
    }

    fn may_act(&self, leaf: &Expr) -> bool {
        variables::uses(leaf, self.at.survey.scopes).values().any(|usage| usage.most >= Use::Lent)
    }
}
