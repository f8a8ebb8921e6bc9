//! What the code of `#[rrule]`, `#[frule]` and `partials` runs on.

#[allow(missing_docs)]
mod again;
pub mod closures;
#[allow(missing_docs)]
mod dispatch;
#[allow(missing_docs)]
mod forward;
#[allow(missing_docs)]
mod matrix;
mod partials;
#[allow(missing_docs)]
mod reverse;

pub use again::{Again, Otherwise, Outcome, further};
pub use dispatch::{
    HasOneRule, IsNamed, NoRule, OfOpaque, Rule, Rules, Site, Target, Unannotated, frule, missing, probe, rrule,
};
pub use forward::{Directions, renew, tangent, view, write};
pub use matrix::Matrix;
pub use partials::{apply_partials, in_mode, slope};
pub use reverse::{Port, Row, keep, ones, owned, pullback, transposed};
