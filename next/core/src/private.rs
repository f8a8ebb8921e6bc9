//! The names that the code of the derives, the companions and the rules uses.

pub use crate::api::roles::{Fixed, Lent, Shared, Value};
pub use crate::api::signature::{AllConst, ReturnsBorrow, Takes, TakesClosure};
pub use crate::api::{Caller, Closure, Companion, Explained, Name, Second, Variant, Wide};
pub use crate::numerics::differences::check;
pub use crate::runtime::call::Collection;
pub use crate::runtime::flag::{Flag, Inert, No, Or, Yes};
pub use crate::runtime::memory::{Ptr, Tape};
pub use crate::runtime::mode::{Forward, Mode, Reverse};
pub use crate::runtime::shadow::{Field, Pointee, Shadow, ShadowOf, Shadowed, Visit, ZeroOf, fingerprints};
pub use crate::tangent::derived::*;
pub use crate::tangent::transfer::each_value;
pub use crate::tangent::walk::{Packing, Side, Walker, fit, part};
pub use crate::tangent::{AddScaled, Differentiable, NoTangent, Target};
pub use crate::runtime::witness::{Witness, witness};
pub use crate::{__converts_to_itself as converts_to_itself, __parts as parts, __peeled as peeled};
pub use core::marker::PhantomData;
