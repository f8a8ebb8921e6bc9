//! The pipeline.

#[cfg(test)]
mod tests;

use crate::errors::Errors;
use crate::ir::{self, Code, Program, Stage};
use crate::print::Surroundings;
use crate::schedule::Passes;
use crate::syntax::Source;
use crate::{activity, linearise, print, schedule, syntax, transpose};

/// The body of a variant, unless the source has mistakes.
pub fn body(source: Source, surroundings: &Surroundings, errors: &mut Errors) -> Option<Code> {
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
