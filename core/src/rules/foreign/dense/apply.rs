//! The variant of a call whose value a library computes, and whose derivative a formula gives.
//!
//! In a release build it is all inlined, so that the loops over a small value's floats unroll and its copies stay in registers.

use super::operand::{Gathered, Operands, Outcome, Room};
use crate::rules::cells::{fence, unfence};
use crate::rules::define::prelude::*;
use crate::rules::foreign::formulas::{Block, Formula};
use crate::runtime::scalar::{Jet, Num, rules};
use crate::runtime::shadow::Real;
use core::mem::needs_drop;

/// For a `call` that returns the formula's result.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn compute<M: Mode, F: Formula, A, D: Operands<M, A>, R, S: Outcome<M, R>, C: FnOnce(A) -> R>(
    tape: &mut Tape<M>,
    formula: F,
    arguments: A,
    shadows: D,
    call: C,
) -> (R, S, impl Pullback<M, S, D> + use<M, F, A, D, R, S, C>) {
    let operands = shadows.gather(&arguments, formula.reads());
    let value = call(arguments);
    fence(tape, S::OWNS);
    let mut shadow = S::zero_of(tape, &value);
    push::<M, F, A, D, R, S>(tape, formula, operands, &value, Ptr::to(&mut shadow));
    release(tape, shadows);
    (
        value,
        shadow,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |tape: &mut Tape<M>, mut seed| {
            let seeds = pull::<M, F, A, D, R, S>(tape, Ptr::to(&mut seed));
            unfence(tape, S::OWNS);
            seeds
        },
    )
}

/// For a `call` that writes the formula's result over its first argument, whose shadow is at `place`, and returns that.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
pub fn update<
    'a,
    M: Mode,
    F: Formula,
    A,
    D: Operands<M, A>,
    X: ?Sized + 'a,
    S: Outcome<M, X>,
    C: FnOnce(A) -> &'a mut X,
>(
    tape: &mut Tape<M>,
    formula: F,
    arguments: A,
    shadows: D,
    place: Ptr<S>,
    call: C,
) -> ((), Inert, impl Pullback<M, Inert, D> + use<'a, M, F, A, D, X, S, C>) {
    let operands = shadows.gather(&arguments, formula.reads());
    let old_shape = D::blocks(&operands).as_ref()[0].shape;
    let value = &*call(arguments);
    fence(tape, S::OWNS);
    // `*=` replaces a matrix by one of another shape.
    if S::grid(S::ZERO.way(value), Ptr::NULL).shape != old_shape {
        let renewed = S::zero_of(tape, value);
        store(tape, place, renewed);
    }
    push::<M, F, A, D, X, S>(tape, formula, operands, value, place);
    release(tape, shadows);
    if M::REVERSE {
        tape.push(place);
    }
    (
        (),
        Inert,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |tape: &mut Tape<M>, _| {
            let place = tape.pop();
            let seeds = pull::<M, F, A, D, X, S>(tape, place);
            unfence(tape, S::OWNS);
            seeds
        },
    )
}

/// A type that a formula can give.
pub trait Produced<M: Mode>: Sized + Shadowed<Shadow<M>: Outcome<M, Self>> {}

impl<M: Mode, X: Shadowed<Shadow<M>: Outcome<M, X>>> Produced<M> for X {}

/// [`compute`] as a recorded step, for a `value` that is known. The operands' cells must be behind pointers.
pub fn derived<M: Mode, A, R: Produced<M>>(
    tape: &mut Tape<M>,
    formula: impl Formula,
    (arguments, shadows): (A, impl Operands<M, A>),
    value: R,
) -> (R, Held<Of<R, M>>) {
    let (value, shadow, back) = compute(tape, formula, arguments, shadows, |_| value);
    (value, hold(tape, shadow, move |tape, seed| _ = back(tape, seed)))
}

/// Writes the jets of the result, and saves what [`pull`] needs.
#[cfg_attr(not(debug_assertions), inline(always))]
#[track_caller]
fn push<M: Mode, F: Formula, A, D: Operands<M, A>, R: ?Sized, S: Outcome<M, R>>(
    tape: &mut Tape<M>,
    formula: F,
    operands: D::Gathered,
    value: &R,
    place: Ptr<S>,
) {
    const { assert!(M::Jet::ORDER <= 1, "the rules for other crates' types have derivatives up to the second") };
    let way = place.get().unwrap_or(S::ZERO).way(value);
    let (grid, is_read, has_jets) = (S::grid(way, place), formula.reads().result(), M::Jet::WIDTH > 0);
    let mut room = S::Room::zeros(grid.shape, is_read || has_jets);
    if !grid.shape.contains(&0) {
        let floats = room.floats_mut();
        if is_read {
            S::read(value, floats);
        }
        if has_jets {
            let blocks = D::blocks(&operands);
            formula.push(blocks.as_ref(), grid.shape, floats);
            keep_still(blocks.as_ref(), floats);
            grid.each(|index, cell| store(tape, cell, Real::<M>::from_jet(floats[index].jet)));
        } else if grid.is_null() {
            // It panics, since a constant has no room for a derivative.
            store(tape, Ptr::NULL, Real::<M>::ZERO);
        }
    }
    if M::REVERSE {
        save(tape, (formula, operands, Gathered { room, way }));
    }
}

/// A lane in which no operand moves stays zero, even where a partial is infinite or NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
fn keep_still<J: Jet>(operands: &[Block<J>], result: &mut [Num<J>]) {
    for lane in 0..J::WIDTH {
        if operands.iter().flat_map(|block| block.floats).all(|float| *{ float.jet }.lane(lane) == 0.0) {
            result.iter_mut().for_each(|float| *float.jet.lane(lane) = -0.0);
        }
    }
}

/// Takes the adjoints out of the result's cells, and hands them to the operands.
#[cfg_attr(not(debug_assertions), inline(always))]
fn pull<M: Mode, F: Formula, A, D: Operands<M, A>, R: ?Sized, S: Outcome<M, R>>(
    tape: &mut Tape<M>,
    place: Ptr<S>,
) -> D {
    let (formula, operands, result): (F, D::Gathered, Gathered<S::Room, S::Way>) = restore(tape);
    let grid = S::grid(result.way, place);
    if grid.shape.contains(&0) {
        return D::ZERO;
    }
    let mut room = S::Room::zeros(grid.shape, true);
    let seeds = room.floats_mut();
    grid.each(|index, cell| seeds[index] = withdraw(cell).seed());
    let is_discarded = seeds.iter().all(|seed| seed.is_zero());
    let (blocks, result) = (D::blocks(&operands), Block::new(result.room.floats(), grid.shape));
    D::scatter(
        &operands,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |side, slopes| {
            formula.pull(side, blocks.as_ref(), result, seeds, slopes);
            if is_discarded {
                slopes.iter_mut().for_each(|slope| *slope = rules::discarded(*slope));
            }
        },
    )
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn save<M, T>(tape: &mut Tape<M>, value: T) {
    if needs_drop::<T>() {
        let kept = tape.keep(value);
        tape.push(kept);
    } else {
        tape.reserve(1).start().set(value);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn restore<M, T: Clone>(tape: &mut Tape<M>) -> T {
    if needs_drop::<T>() {
        let kept = tape.pop();
        tape.take(kept)
    } else {
        tape.vacate::<T>(1).start().update(|value| value.clone()).expect("the tape is not null")
    }
}

/// A pullback whose type names nothing but its shadows.
pub type Back<M, Seed, Shadows> = fn(&mut Tape<M>, Seed) -> Shadows;

/// Gives a variant such a pullback.
#[inline]
pub fn indirectly<M: Mode, R, S, D, P: Pullback<M, S, D>>(
    tape: &mut Tape<M>,
    variant: impl FnOnce(&mut Tape<M>) -> (R, S, P),
) -> (R, S, Back<M, S, D>) {
    let (value, shadow, pullback) = variant(tape);
    if M::REVERSE {
        tape.push(pullback);
    }
    (value, shadow, |tape, seed| tape.pop::<P>()(tape, seed))
}
