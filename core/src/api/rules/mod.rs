//! What the code of `#[rrule]`, `#[frule]` and `partials` runs on.

#[allow(missing_docs)]
mod again;
pub mod closures;
#[allow(missing_docs)]
mod dispatch;
#[allow(missing_docs)]
mod forward;
#[allow(missing_docs)]
mod keep;
#[allow(missing_docs)]
mod matrix;
mod partials;
#[allow(missing_docs)]
mod reverse;
#[allow(missing_docs)]
pub(super) mod roots;
#[allow(missing_docs)]
mod shared;

pub use again::{Again, Otherwise, Outcome, digest, further, repeats};
pub use dispatch::{
    Bare, Declared, HasOneRule, IsNamed, NoRule, OfOpaque, OwnParameters, Rule, Rules, Site, Target, frule, missing,
    probe, rrule, sought,
};
pub use forward::{Directions, is_constant, renew, tangent, view, write};
pub use keep::{Kept, is_owned};
pub use matrix::Matrix;
pub use partials::{apply_partials, in_mode, slope};
pub use reverse::{Port, Row, ordinary, owned, pullback, transposed};
pub use shared::{Shadows, Tangents};
