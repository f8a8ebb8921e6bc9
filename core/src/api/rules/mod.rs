//! What the code of `#[rrule]`, `#[frule]` and `partials` runs on.

pub mod closures;
#[allow(missing_docs)]
mod dispatch;
#[allow(missing_docs)]
mod forward;
mod partials;
#[allow(missing_docs)]
mod reverse;

pub use dispatch::{HasOneRule, IsNamed, NoRule, Rule, Rules, Site, Target, Unannotated, frule, missing, probe, rrule};
pub use forward::{Again, CannotRepeat, Lanes, output, renew, tangent, view, write};
pub use partials::{apply_partials, in_mode, slope};
pub use reverse::{Port, keep, ones, owned, pullback};
