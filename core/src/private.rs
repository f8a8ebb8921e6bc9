//! The names that the code of the derives, the companions and the rules uses.

pub use crate::api::closure::{Lifts, Names, closure, lift, together};
pub use crate::api::nested::{InnerForward, InnerReverse, InnerSecond, holding, nested_closure, with_second};
pub use crate::api::roles::{Fixed, Lent, Shared, Value};
pub use crate::api::rules::closures::{ForwardFn, ReverseFn};
pub use crate::api::rules::{self, closures::Ticket};
pub use crate::api::signature::{AllConst, Elided, Exact, ReturnsBorrow, Spelt, Takes, TakesClosure};
pub use crate::api::{Caller, Closure, Companion, Explained, Name, Repeatable, Variant};
pub use crate::numerics::differences::check;
pub use crate::rules::references::Refers;
pub use crate::runtime::call::open::{Argument, ArgumentAt, Arguments, Fits, HasOpenFields, Open, Opens};
pub use crate::runtime::call::{Collection, Held, Parcels};
pub use crate::runtime::flag::{Flag, Inert, No, Yes};
pub use crate::runtime::memory::{Ptr, Tape};
pub use crate::runtime::mode::{Forward, Mode, Reverse, Second, Wide};
pub use crate::runtime::scalar::Jet;
pub use crate::runtime::shadow::{
    AlwaysVarying, Either, Field, Pointee, Real, Shadow, ShadowOf, Shadowed, Varying, Visit, ZeroOf, fingerprints,
};
pub use crate::runtime::witness::{Witness, witness};
pub use crate::solvers::quad::integrate;
pub use crate::tangent::derived::*;
pub use crate::tangent::floats::{AlwaysFloat, FloatIn};
pub use crate::tangent::transfer::each_value;
pub use crate::tangent::walk::{Label, Packing, Side, Walker, fit, labelled};
pub use crate::tangent::{AddScaled, Differentiable, NoTangent, Target};
pub use crate::{
    __converts_to_itself as converts_to_itself, __first_order as first_order, __parts as parts, __peeled as peeled,
    __second_order as second_order, __tangent_operators as tangent_operators,
};
pub use alloc::vec::Vec;
pub use core::marker::PhantomData;
pub use cotangent_macros::{__nested_differentiable, differentiable};
