//! How a function finds its rules.
//!
//! A rule may be anywhere in the crate, and reaches the function's marker through the companion. It implements [`HasOneRule`]
//! and [`Rule`] for that marker. The first has no bounds, so a rule that does not fit is an error, and never unused.

use crate::api::entries::{Companion, Name};
use crate::runtime::call::{Callee, Held, HoldAll, Parcels};
use crate::runtime::flag::{And, Flag, Flags, No, Or, Yes};
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Pullback, Shadow, accumulate, release, withdraw};
use crate::runtime::trial;
use crate::runtime::witness::Witness;
use core::marker::PhantomData;

// These are spelt as the attributes, since rustc names them when a function has two rules.
#[allow(non_camel_case_types)]
pub struct frule;
#[allow(non_camel_case_types)]
pub struct rrule;

/// What a rule's path names as a type.
pub trait Target {
    type Marker;
    /// The lists of the parameters' roles and names, or else [`Bare`].
    type Parameters;
}

impl<B, R, W, L, S, P, K, const ARITY: usize, Curved, Names, Lifetimes> Target
    for Companion<Callee<B, R, W, L, S>, P, K, ARITY, (Curved, Names, Lifetimes)>
{
    type Marker = B;
    type Parameters = (K, Names);
}

/// The marker of a function that has no companion, by the hash of its name. One in an `extern` block cannot have any.
pub struct Bare<const NAME: u64>;

/// Such a declaration. `Own` is inferred, as for [`HasOneRule`].
pub trait Declared<Own> {
    type Parameters;
}

/// The parameters that a rule's function has, if it is annotated at all.
pub struct Sought<P, Own>(PhantomData<(P, Own)>);

pub fn sought<P, Own>() -> Sought<P, Own> {
    Sought(PhantomData)
}

impl<P: Declared<Own>, Own> Sought<P, Own> {
    pub fn parameters(self) -> PhantomData<P::Parameters> {
        PhantomData
    }
}

pub trait OwnParameters<P>: Sized {
    fn parameters(self) -> PhantomData<P> {
        PhantomData
    }
}

impl<P> OwnParameters<P> for Sought<P, ()> {}

pub trait IsNamed<const HASH: u64> {}

impl<const HASH: u64> IsNamed<HASH> for Name<HASH> {}

/// A parameter that is declared by a pattern goes by any name.
impl<const HASH: u64> IsNamed<HASH> for () {}

/// `Own` is a type of the rule's, for the orphan rule, and is inferred. `Key` lists the marker's generic arguments,
/// which an impl cannot otherwise name.
pub trait HasOneRule<Tag, Own, Key> {
    /// Whether it is an rrule whose pullback hands its seed to another function.
    type Delegates: Flag;
}

#[diagnostic::on_unimplemented(
    message = "this function's `{Tag}` does not fit it",
    label = "this takes `{A}` and returns `{R}`",
    note = "give the rule the same types, generics and bounds as the function"
)]
pub trait Rule<Tag, Own, Key, A, R> {
    /// Runs the rule, and records its reverse.
    fn apply<M: Mode, S: Shadow>(tape: &mut Tape<M>, arguments: A, site: Site<'_, impl Parcels>) -> (R, Held<S>);
}

/// What a rule knows of its call.
pub struct Site<'a, H> {
    shadows: &'a H,
    /// A bit for each reference whose target stays as it is until the pullback has run.
    stable: u32,
    /// A bit for each argument that is a constant in this call.
    idle: u32,
}

impl<H: Parcels> Site<'_, H> {
    /// The shadow of an argument, where its adjoint gathers too.
    #[inline]
    pub fn place<S: Shadow>(&self, index: usize) -> Ptr<S> {
        Held::<S>::from_parcel(self.shadows.get(index)).map_or(Ptr::NULL, |held| held.cell)
    }

    #[inline]
    pub fn is_stable(&self, index: usize) -> bool {
        self.stable >> index & 1 == 1
    }

    #[inline]
    pub fn is_active(&self, index: usize) -> bool {
        self.idle >> index & 1 == 0
    }
}

#[inline]
fn bits<L: Flags>() -> u32 {
    if L::Any::SET { u32::from(L::Head::SET) | bits::<L::Tail>() << 1 } else { 0 }
}

pub struct Probe<B, Tag, Own, Key>(PhantomData<(B, Tag, Own, Key)>);
pub struct Found<B, Tag, Own, Key>(PhantomData<(B, Tag, Own, Key)>);
pub struct Lacking;

#[inline]
pub fn probe<B, Tag, Own, Key>() -> Probe<B, Tag, Own, Key> {
    Probe(PhantomData)
}

// Method lookup prefers this to the trait below, where its bound holds.
impl<B: HasOneRule<Tag, Own, Key>, Tag, Own, Key> Probe<B, Tag, Own, Key> {
    #[inline]
    pub fn __rule(self) -> Found<B, Tag, Own, Key> {
        Found(PhantomData)
    }
}

pub trait NoRule {
    #[inline]
    fn __rule(&self) -> Lacking {
        Lacking
    }
}

impl<B, Tag, Key> NoRule for Probe<B, Tag, (), Key> {}

pub trait Lookup {
    type Exists: Flag;
    type Lacks: Flag;
    type Delegates: Flag;
}

impl Lookup for Lacking {
    type Exists = No;
    type Lacks = Yes;
    type Delegates = No;
}

impl<B: HasOneRule<Tag, Own, Key>, Tag, Own, Key> Lookup for Found<B, Tag, Own, Key> {
    type Exists = Yes;
    type Lacks = No;
    type Delegates = B::Delegates;
}

/// Whether a function with the rrule `G` leaves a mode that has no rule to its body.
pub trait Policy {
    type FallsBack<G: Lookup>: Flag;
}

impl<FallsBack: Flag> Policy for FallsBack {
    type FallsBack<G: Lookup> = FallsBack;
}

/// An opaque function's adjoint routine may be foreign code with state, which transposing would run again and again.
#[derive(Default)]
pub struct OfOpaque;

impl Policy for OfOpaque {
    type FallsBack<G: Lookup> = G::Delegates;
}

pub trait Apply<A, R>: Lookup {
    fn apply<M: Mode, S: Shadow>(_: &mut Tape<M>, _: A, _: Site<'_, impl Parcels>) -> (R, Held<S>) {
        unreachable!("a rule that is lacking is not chosen")
    }
}

impl<A, R> Apply<A, R> for Lacking {}

impl<B: HasOneRule<Tag, Own, Key>, Tag, Own: Owns<B, Tag, Key, A, R>, Key, A, R> Apply<A, R>
    for Found<B, Tag, Own, Key>
{
    #[inline]
    fn apply<M: Mode, S: Shadow>(tape: &mut Tape<M>, arguments: A, site: Site<'_, impl Parcels>) -> (R, Held<S>) {
        Own::apply(tape, arguments, site)
    }
}

/// [`Rule`], which rustc asks for only once it knows `Self`. So a second rule does not make that ambiguous too.
pub trait Owns<B, Tag, Key, A, R> {
    fn apply<M: Mode, S: Shadow>(tape: &mut Tape<M>, arguments: A, site: Site<'_, impl Parcels>) -> (R, Held<S>);
}

impl<B: Rule<Tag, Own, Key, A, R>, Tag, Own, Key, A, R> Owns<B, Tag, Key, A, R> for Own {
    #[inline]
    fn apply<M: Mode, S: Shadow>(tape: &mut Tape<M>, arguments: A, site: Site<'_, impl Parcels>) -> (R, Held<S>) {
        B::apply(tape, arguments, site)
    }
}

/// What was found of a function's frule, and of its rrule.
pub struct Rules<F, G>(pub F, pub G);

/// `Forward` in a forward mode, and else `Reverse`.
type ByMode<M, Forward, Reverse> = Or<And<<M as Mode>::OnlyForward, Forward>, And<<M as Mode>::Reverses, Reverse>>;

/// Whether the mode `M` has no rule of its own, and the function `FallsBack` on its body then.
type ByBody<M, F, G, FallsBack> =
    And<<FallsBack as Policy>::FallsBack<G>, ByMode<M, <F as Lookup>::Lacks, <G as Lookup>::Lacks>>;

/// Whether a rule serves the mode `M`, if it is the one that `Serves`.
type ByRule<M, F, G, FallsBack, Serves> = And<<ByBody<M, F, G, FallsBack> as Flag>::Opposite, Serves>;

impl<F: Lookup, G: Lookup> Rules<F, G> {
    /// Runs `then` if a rule serves the mode `M`, or the body has it. If not, `then` is never compiled.
    #[inline]
    pub fn if_any<M: Mode, Derived: Flag, FallsBack: Policy, T>(self, then: impl FnOnce() -> T) -> Option<T> {
        Or::<Derived, ByRule<M, F, G, FallsBack, Or<F::Exists, G::Exists>>>::then(|| Some(then()))
    }
}

impl Rules<Lacking, Lacking> {
    /// The caller calls `body` itself, since rustc limits how often one function can be in a chain of calls.
    #[inline(always)]
    pub fn choose<M, A, D, Out, Body: FnOnce(&mut Tape<M>, A, D) -> Out>(
        self,
        _: (Witness<Tape<M>>, Witness<A>, Witness<D>, impl Sized, impl Sized),
        body: Body,
    ) -> Body {
        body
    }
}

macro_rules! choose {
    ($([$($generics:ident),*] $F:ty, $G:ty;)*) => {$(
        impl<$($generics),*> Rules<$F, $G> {
            /// What runs the rule of the mode `M`, or else the other rule or `body`. The rest is never compiled.
            #[inline]
            pub fn choose<M: Mode, Stable: Flags, FallsBack: Policy, A, D: HoldAll, R, S: Shadow, P: Pullback<M, S, D>>(
                self,
                _: (Witness<Tape<M>>, Witness<A>, Witness<D>, Stable, FallsBack),
                body: impl FnOnce(&mut Tape<M>, A, D) -> (R, S, P),
            ) -> impl FnOnce(&mut Tape<M>, A, D) -> (R, S, Back<M, S, D>)
            where
                $F: Apply<A, R>,
                $G: Apply<A, R>,
            {
                |tape: &mut Tape<M>, arguments, shadows| {
                    let facts = (bits::<Stable>(), bits::<Stable::Idle>());
                    // A rule may run foreign code, whose effects a trial could not hold back.
                    <M::Tries as Flag>::Opposite::then(|| {
                        Some(choose::<$F, $G, M, FallsBack, A, D, R, S, P>(tape, arguments, shadows, facts, body))
                    })
                    .unwrap_or_else(|| trial::stop("it calls a rule"))
                }
            }
        }
    )*};
}

choose! {
    [B, Own, Key, G] Found<B, frule, Own, Key>, G;
    [B, Own, Key] Lacking, Found<B, rrule, Own, Key>;
}

type Back<M, S, D> = fn(&mut Tape<M>, S) -> D;

#[inline]
fn choose<
    F: Apply<A, R>,
    G: Apply<A, R>,
    M: Mode,
    FallsBack: Policy,
    A,
    D: HoldAll,
    R,
    S: Shadow,
    P: Pullback<M, S, D>,
>(
    tape: &mut Tape<M>,
    arguments: A,
    mut shadows: D,
    (stable, idle): (u32, u32),
    body: impl FnOnce(&mut Tape<M>, A, D) -> (R, S, P),
) -> (R, S, Back<M, S, D>) {
    if ByBody::<M, F, G, FallsBack>::SET {
        let derived = ByBody::<M, F, G, FallsBack>::then(|| Some(body(tape, arguments, shadows)));
        let (value, shadow, pullback) = derived.expect("the flag is set");
        if M::REVERSE {
            tape.push(pullback);
        }
        return (value, shadow, |tape, seed| tape.pop::<P>()(tape, seed));
    }
    let (whole, mut cell) = (shadows, Ptr::to(&mut shadows));
    if M::REVERSE {
        cell = tape.reserve(1).start();
        cell.set(whole);
        tape.push_fence();
    }
    let site = Site { shadows: &D::split(Held { shadow: whole, cell }), stable, idle };
    let applied = match ByMode::<M, F::Exists, G::Lacks>::SET {
        true => {
            ByRule::<M, F, G, FallsBack, ByMode<M, F::Exists, G::Lacks>>::then(|| Some(F::apply(tape, arguments, site)))
        }
        false => {
            ByRule::<M, F, G, FallsBack, ByMode<M, F::Lacks, G::Exists>>::then(|| Some(G::apply(tape, arguments, site)))
        }
    };
    let (value, result): (R, Held<S>) = applied.expect("the flag is set");
    release(tape, whole);
    if M::REVERSE {
        tape.push(result.cell);
    }
    (value, result.shadow, |tape, seed| {
        accumulate(tape.pop(), seed);
        tape.unwind();
        withdraw(tape.vacate::<D>(1).start())
    })
}

/// The body of an opaque function. What calls this fails to compile, unless it is a trial.
pub fn missing<M, R, S, D>() -> (R, S, Back<M, S, D>) {
    trial::stop("it calls an opaque function")
}

/// Picks the second of two blocks. A function with `order = 2` has the other macro under its own name.
#[macro_export]
#[doc(hidden)]
macro_rules! __first_order {
    ($second:tt $first:tt) => {
        $first
    };
}

#[macro_export]
#[doc(hidden)]
macro_rules! __second_order {
    ($second:tt $first:tt) => {
        $second
    };
}
