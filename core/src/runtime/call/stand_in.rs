//! The functions that stand in for those of other crates, which a call asks for when it has found no variant.
//!
//! They are found by name and by the owner's type. So they need no import, and may be in any crate.

use super::callee::Missing;
use crate::runtime::witness::{Witness, witness};
use core::marker::PhantomData;

/// A call of the method of `Owner` whose name has this hash.
pub struct Called<const NAME: u64, Owner: ?Sized>(Witness<Owner>);

/// The owner of a free function.
pub struct Free;

pub const FREE: Witness<Free> = witness();

/// `Own` is the stand-in's marker, for the orphan rule, and is inferred.
pub trait StandIn<Own> {
    type Callee: Default;
}

pub struct Search<Found, Call, Own>(Found, PhantomData<(Call, Own)>);

#[inline]
pub fn stand_in<const NAME: u64, Found, Owner: ?Sized, Own>(
    found: Found,
    _: Witness<Owner>,
) -> Search<Found, Called<NAME, Owner>, Own> {
    Search(found, PhantomData)
}

// Method lookup prefers this to the trait below, where its bound holds.
impl<Call: StandIn<Own>, Own> Search<Missing, Call, Own> {
    #[inline]
    pub fn __or_stand_in(self) -> Call::Callee {
        Default::default()
    }
}

pub trait NoStandIn<Found> {
    fn __or_stand_in(self) -> Found;
}

impl<Found, Call> NoStandIn<Found> for Search<Found, Call, ()> {
    #[inline]
    fn __or_stand_in(self) -> Found {
        self.0
    }
}

/// Whether `item`, the type name of a function, is an instance of one called `name` in the crate `root`.
#[inline]
pub fn is_instance(item: &str, root: &str, name: &str) -> bool {
    let mut path = item.split('<').next().unwrap_or(item).split("::");
    let first = path.next();
    (first == Some(root) || ["crate", "self", "super"].contains(&root)) && path.last() == Some(name)
}
