//! The pipeline.

#[cfg(test)]
mod tests;

use crate::errors::Errors;
use crate::ir::{self, Code, Program, Stage};
use crate::print::Surroundings;
use crate::schedule::Passes;
use crate::signature::rewrite::replace_word;
use crate::syntax::Source;
use crate::{activity, linearise, names, print, schedule, syntax, transpose};
use quote::quote;

/// The body of a variant, unless the source has mistakes.
pub fn body(mut source: Source, surroundings: &Surroundings, errors: &mut Errors) -> Option<Code> {
    syntax::mark_effects(&mut source);
    syntax::rewrite_shortcuts(&mut source, &|side| trial(side, &surroundings.krate));
    sweeps(source, surroundings, errors)
}

/// The value of a function, computed in the mode of a trial. Any mistake in it is reported where it was copied from.
fn trial(source: Source, krate: &syn::Path) -> Option<Code> {
    let (rt, outcome) = (quote!(#krate::runtime), names::local("outcome"));
    let surroundings = Surroundings {
        krate: krate.clone(),
        output: None,
        output_shadow: quote!(#rt::flag::Inert),
        takes_as_is: source.parameters.iter().map(|parameter| !parameter.is_const).collect(),
        returns_loan: false,
    };
    let body = sweeps(source, &surroundings, &mut Errors::default())?;
    let body = replace_word(body, "__M", &|_| quote!(#rt::trial::Trial));
    Some(quote!({
        type __Stable = ();
        type __Runs = #rt::flag::Yes;
        type __Pulls = #rt::flag::No;
        use #rt::{flag::Flag as _, mode::Mode as _};
        let (#outcome, _): (_, #rt::body::Given<__Pulls, _>) = { #body };
        #rt::body::supplied::<__Runs, _>(#outcome).0
    }))
}

fn sweeps(source: Source, surroundings: &Surroundings, errors: &mut Errors) -> Option<Code> {
    let passes = if cfg!(feature = "unoptimised") { Passes::NONE } else { Passes::ALL };
    Some(print::print(&program(source, Stage::Scheduled, passes, errors)?, surroundings))
}

/// The IR after the stage `last`.
pub fn program(source: Source, last: Stage, passes: Passes, errors: &mut Errors) -> Option<Program> {
    let earlier = errors.count();
    let mut program = syntax::lower(source, errors);
    if errors.count() > earlier {
        return None;
    }
    let stages = [Stage::Lowered, Stage::Linearised, Stage::Transposed, Stage::Scheduled];
    for stage in stages.into_iter().take_while(|stage| *stage <= last) {
        match stage {
            Stage::Lowered => activity::analyse(&mut program),
            Stage::Linearised => linearise::linearise(&mut program),
            Stage::Transposed => transpose::transpose(&mut program),
            Stage::Scheduled => schedule::schedule(&mut program, passes),
        }
        debug_assert_eq!(ir::verify(&program, stage), Ok(()), "in\n{program}");
    }
    Some(program)
}
