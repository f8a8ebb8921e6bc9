//! Calls: how rustc is made to find a callee's variant, and how shadows travel to it.
//!
//! A variant takes its arguments and their shadows as two tuples, and returns its value, that value's shadow and a
//! [`Pullback`](super::shadow::Pullback). The pullback of a generated variant has no size: what it needs is on the tape.

mod arguments;
mod callee;
mod closure;
mod construct;
mod early;
mod index;
mod iterate;
mod locate;
mod lookup;
mod object;
pub mod open;
mod operator;
mod pace;
mod presumed;
mod queue;
mod recorded;
mod row;
mod scheduling;
mod selfless;
mod site;
mod sought;
mod stand_in;
mod strided;
mod unsized_self;
pub mod watch;

pub use arguments::{AdmitAll, Verbatim};
pub use callee::{
    Absent, Advice, ByCopy, ByMut, ByRef, ByValue, Callee, Decider, Declared, Lifts, Missing, NoBody, NoCompanion,
    NoReceiver, Observer, Observes, Skipped, Tied, Untied, advice, confirm, is_beside, loosen, plain_impl,
};
pub use closure::{Incoming, admit_pure, ask, call, lifted, relay, unshared};
pub use construct::{Construct, Gather};
pub use early::{held, taken, updated};
pub use index::{Access, Collection, Found, Seek, seek};
pub use iterate::{Adapts, Annotation, Cursor, IntoIterate, Iterate, Pull, adaptor, draw, iterate, next};
pub use locate::{Addressed, Answered, Choice, Finding, Locate, Located, Stream, collect_answer, latest};
pub use lookup::{AtLevel, Deeper, End, Levels, NotFound, TwoItems, Unfit, UnhiddenClone, items, levels, tie, trial};
pub use object::{IsObject, ToObject, ToObjectMut};
pub use operator::{Variant, operands, tag};
pub use pace::{Turns, Vacancy};
pub use presumed::{Agrees, only_if};
pub use queue::{Queue, Row};
#[allow(unused_imports)]
pub(crate) use recorded::recorded;
pub use recorded::{Held, HoldAll, Parcels, hold, record_rule, replay};
pub use row::{drawn, exhaust, row};
pub use scheduling::{OperatorRule, hand, has_floats, lacks_floats, operand_if, times};
pub use selfless::{Implemented, Selfless};
pub use site::{Arbitrary, Site, gate, site};
pub use sought::{residue, sought};
pub use stand_in::{Called, FREE, Free, StandIn, is_instance, stand_in};
pub use strided::{Named, Strided, indexing, strided};
pub use unsized_self::{Listing, Sweeps, by_address, look_up};

/// The traits that method lookup falls back on. Generated code imports them all.
pub mod fallbacks {
    pub use super::callee::Lend as _;
    pub use super::early::{LeftInPlace as _, Overloaded as _};
    pub use super::lookup::{ArrayStep as _, LastStep as _, NoTie as _, NotLent as _, Owner as _, TieInside as _};
    pub use super::object::NoObject as _;
    pub use super::open::{AnyLiteral as _, HeldIterator as _, OpenLiteral as _};
    pub use super::operator::{AnnotatedOperator as _, PlainOperator as _};
    pub use super::pace::AnyPace as _;
    pub use super::presumed::NotPresumed as _;
    pub use super::scheduling::NoNumber as _;
    pub use super::selfless::Borrowed as _;
    pub use super::site::{ClosedGate as _, GenericGate as _};
    pub use super::stand_in::NoStandIn as _;
    pub use super::strided::AnyIndexing as _;
    pub use crate::runtime::body::{AnyKind as _, AnyName as _, NotBuiltIn as _, NotDeref as _, Uneven as _};
}
