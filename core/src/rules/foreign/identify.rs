//! Tells a library's generic function from a namesake, by the type of its item.
//!
//! A call whose name is one of theirs compares its function with the library's, in code that never runs.

use crate::runtime::witness::unreached;

/// The function that is called and the library's. Method lookup prefers the inherent method, where they are one.
pub struct Pair<Called, Known>(Called, Known);

pub fn pair<Called: ?Sized, Known>(_: &Called, _: Known) -> Pair<*const Called, Known> {
    unreached()
}

impl<F> Pair<*const F, F> {
    pub fn choose<Instance, Rule, Own>(self, _: Instance, _rule: Rule, _: Own) -> Rule {
        unreached()
    }
}

pub trait Namesake {
    type Known;

    /// Nothing else settles the generics of the library's function, so it is given an arbitrary instance.
    fn choose<Rule, Own>(&self, _instance: Self::Known, _: Rule, _: Own) -> Own {
        unreached()
    }
}

impl<Called, Known> Namesake for Pair<Called, Known> {
    type Known = Known;
}
