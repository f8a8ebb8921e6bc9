//! The pipeline.

use crate::errors::Errors;
use crate::ir::Code;
use crate::print::Surroundings;
use crate::syntax::Source;
use crate::{activity, linearise, print, schedule, syntax, transpose};

/// The body of a variant, unless the source has mistakes.
pub fn body(source: Source, surroundings: &Surroundings, errors: &mut Errors) -> Option<Code> {
    let earlier = errors.count();
    let mut program = syntax::lower(source, errors);
    if errors.count() > earlier {
        return None;
    }
    activity::analyse(&mut program);
    linearise::linearise(&mut program);
    transpose::transpose(&mut program);
    schedule::schedule(&mut program, schedule::Passes::ALL);
    Some(print::print(&program, surroundings))
}
