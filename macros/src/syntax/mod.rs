//! From the user's syntax to primal IR.
//!
//! Takes a body and what is declared of its parameters. Returns IR that behaves as the body does: the same value, and
//! the same effects and drops in the same order. Only code that may touch an active value is taken apart.
//!
//! | Step | Job |
//! |---|---|
//! | `expand` | Expands the user's own macros |
//! | `failures` | Rewrites what error libraries return early with |
//! | `desugar` | Rewrites the macros whose arguments the compiler has to see |
//! | `shortcuts` | Lets an exact test of an active float try its other side |
//! | `fuse` | Writes common iterator chains as loops, and remembers the originals |
//! | `checkpoint`, `parallel` | Write some iterations of a loop apart, for the runtime to call |
//! | `scopes` | Finds the declaration of each variable, and what syntax shows of its type |
//! | `taint` | Finds the variables that may be active, and from which statement on |
//! | `opaque` | Proves that code which stays as written does not touch a derivative |
//! | `lower` | Builds the IR |

mod checkpoint;
mod desugar;
mod expand;
mod failures;
mod forms;
mod fuse;
mod literals;
mod lower;
mod opaque;
mod parallel;
mod scopes;
mod shortcuts;
mod taint;

mod types;

pub use checkpoint::remove_marks;
pub use desugar::desugar;
pub use expand::{Definition, Parenthesise, expand};
pub use failures::rewrite as rewrite_failures;
pub use forms::{OBJECTIVE, bare, exits, identifiers};
pub use lower::argument;
pub use shortcuts::{mark_effects, rewrite as rewrite_shortcuts};
pub use types::{first_argument, holds_no_float, is_float, is_read_only};

use crate::errors::Errors;
use crate::ir::Program;
use proc_macro2::Ident;
use syn::{Block, Pat, Type};

pub struct Parameter {
    pub pattern: Pat,
    pub ty: Type,
    pub is_const: bool,
    /// Whether its type is a closure's.
    pub is_callable: bool,
}

pub struct Source {
    pub parameters: Vec<Parameter>,
    pub output: Type,
    /// Whether the result is a closure, whose caller may pass it active values.
    pub returns_callable: bool,
    pub body: Block,
    /// The type parameters that are taken for floats.
    pub floats: Vec<Ident>,
    /// Whether a bare name that the body does not declare is a variable around it, rather than a function.
    pub has_captures: bool,
    /// All the type parameters in scope.
    pub generics: Vec<Ident>,
}

pub fn lower(mut source: Source, errors: &mut Errors) -> Program {
    checkpoint::prepare(&mut source);
    let originals = fuse::fuse(&mut source);
    let scopes = scopes::resolve(&source);
    let taint = taint::analyse(&source, &scopes);
    let facts = opaque::Facts { scopes: &scopes, taint: &taint, originals: &originals };
    opaque::refuse_bit_casts(&source.body, facts, errors);

    lower::function(&source, facts, errors)
}
