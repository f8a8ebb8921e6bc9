//! How generic code calls a function's variant.
//!
//! A parameter's type may hide a lifetime, or be more private than its function, so no impl can name it. The caller
//! takes the types from the companion's `fn` pointer, the variant infers its own, and they meet here.

use super::lists::Nest;
use super::rules::roots::{Roots, offering, settle};
use crate::runtime::call::{Advice, Callee, advice};
use crate::runtime::flag::{Flag, Flags, Yes};
use crate::runtime::memory::{Tape, relabel};
use crate::runtime::mode::Mode;
use crate::runtime::shadow::{Pullback, Shadow};
use core::any::Any;
use core::marker::PhantomData;

/// A function that has a derivative in the mode `M`.
#[diagnostic::on_unimplemented(message = "this function cannot be differentiated for these types")]
pub trait Variant<M: Mode> {
    /// Those of the parameters.
    const NAMES: &'static [&'static str] = &[];

    fn visit<C: Caller<M>>(&self, _: C) -> C::Output {
        unreachable!("the signature of this function keeps every entry point from compiling")
    }

    /// The same, but `None` where `visit` would fail the build because the function lacks this mode.
    #[inline]
    fn try_visit<C: Caller<M>>(&self, caller: C) -> Option<C::Output> {
        Some(self.visit(caller))
    }
}

impl<M: Mode, B: Variant<M>, R, W, L, S> Variant<M> for Callee<B, R, W, L, S> {
    const NAMES: &'static [&'static str] = B::NAMES;

    #[inline]
    fn visit<C: Caller<M>>(&self, caller: C) -> C::Output {
        self.body.visit(caller)
    }

    #[inline]
    fn try_visit<C: Caller<M>>(&self, caller: C) -> Option<C::Output> {
        self.body.try_visit(caller)
    }
}

pub trait Caller<M: Mode> {
    type Stable: Flags;
    type Seeded: Flag;
    type Output;

    fn call<B, A: Nest, S: Nest<List: Shadow>, R, SR: Shadow, P: Pullback<M, SR, S>>(
        self,
        body: B,
        run: impl FnOnce(B, &mut Tape<M>, A, S, Advice<M, Self::Stable, Self::Seeded>) -> (R, SR, P),
    ) -> Self::Output;
}

/// A pullback whose own data is on the tape.
pub type Back<M, Seed, Shadows> = fn(&mut Tape<M>, Seed) -> Shadows;

struct Call<'t, M: Mode, Values, Shadows, Stable, Seeded, Results> {
    tape: &'t mut Tape<M>,
    values: Values,
    shadows: Shadows,
    advice: Advice<M, Stable, Seeded>,
    results: PhantomData<Results>,
}

impl<M: Mode, Values, Shadows: Roots, Stable: Flags, Seeded: Flag, Value, Seed: Shadow> Caller<M>
    for Call<'_, M, Values, Shadows, Stable, Seeded, (Value, Seed)>
{
    type Stable = Stable;
    type Seeded = Seeded;
    type Output = (Value, Seed, Back<M, Seed, Shadows>);

    #[inline]
    fn call<B, A: Nest, S: Nest<List: Shadow>, R, SR: Shadow, P: Pullback<M, SR, S>>(
        self,
        body: B,
        run: impl FnOnce(B, &mut Tape<M>, A, S, Advice<M, Stable, Seeded>) -> (R, SR, P),
    ) -> Self::Output {
        let (values, shadows) = (A::from_list(relabel(self.values)), S::from_list(same(self.shadows)));
        let run = |tape: &mut _| run(body, tape, values, shadows, self.advice);
        let (value, shadow, pullback) = offering::<M, Stable, _, _>(self.tape, self.shadows, run);
        if M::REVERSE {
            self.tape.push(pullback);
        } else {
            settle::<M, Shadows>(self.tape);
        }
        (relabel(value), same(shadow), |tape, seed| {
            let seeds = tape.pop::<P>()(tape, same(seed));
            settle::<M, Shadows>(tape);
            same(seeds.into_list())
        })
    }
}

/// A call whose seed is known, so that its pullback runs at once and is never stored.
struct Joint<'t, M: Mode, Values, Shadows, Stable, Value>(Call<'t, M, Values, Shadows, Stable, Yes, Value>);

impl<M: Mode, Values, Shadows: Roots, Stable: Flags, Value> Caller<M> for Joint<'_, M, Values, Shadows, Stable, Value> {
    type Stable = Stable;
    type Seeded = Yes;
    type Output = (Value, Shadows);

    #[inline]
    fn call<B, A: Nest, S: Nest<List: Shadow>, R, SR: Shadow, P: Pullback<M, SR, S>>(
        self,
        body: B,
        run: impl FnOnce(B, &mut Tape<M>, A, S, Advice<M, Stable, Yes>) -> (R, SR, P),
    ) -> Self::Output {
        let Call { tape, values, shadows, advice, .. } = self.0;
        let seed = advice.seed;
        let run = |tape: &mut _| run(body, tape, A::from_list(relabel(values)), S::from_list(same(shadows)), advice);
        let (value, _, pullback) = offering::<M, Stable, _, _>(tape, shadows, run);
        let seeds = pullback(tape, same(seed));
        settle::<M, Shadows>(tape);
        (relabel(value), same(seeds.into_list()))
    }
}

/// Runs both sweeps of a function that returns a float. Gives its value, and the adjoints of its arguments.
#[inline]
pub fn invoke_both<M: Mode, Values, Shadows: Roots, Value>(
    function: &impl Variant<M>,
    tape: &mut Tape<M>,
    values: Values,
    shadows: Shadows,
    advice: Advice<M, impl Flags, Yes>,
) -> (Value, Shadows) {
    function.visit(Joint(Call { tape, values, shadows, advice, results: PhantomData }))
}

#[inline]
pub(crate) fn same<From: Shadow, To: Shadow>(shadow: From) -> To {
    // A result that plainly holds no float has the shadow of a constant, whatever its type.
    if !From::Live::SET && !To::Live::SET {
        return To::ZERO;
    }
    *(&shadow as &dyn Any).downcast_ref().expect("cotangent: a variant and its companion disagree on a shadow")
}

/// Runs the forward sweep. The `values` and the `Value` must be those of the function's own signature.
#[inline]
pub fn invoke<M: Mode, Values, Shadows: Roots, Value, Seed: Shadow>(
    function: &impl Variant<M>,
    tape: &mut Tape<M>,
    values: Values,
    shadows: Shadows,
    advice: Advice<M, impl Flags, impl Flag>,
) -> (Value, Seed, Back<M, Seed, Shadows>) {
    function.visit(Call { tape, values, shadows, advice, results: PhantomData })
}

/// Like [`invoke`], for a mode that the function may lack.
pub fn try_invoke<M: Mode, Values, Shadows: Roots, Value, Seed: Shadow>(
    function: &impl Variant<M>,
    tape: &mut Tape<M>,
    values: Values,
    shadows: Shadows,
    stable: impl Flags,
) -> Option<(Value, Seed, Back<M, Seed, Shadows>)> {
    function.try_visit(Call { tape, values, shadows, advice: advice(stable), results: PhantomData })
}
