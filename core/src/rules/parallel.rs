//! The sums of rayon's iterators.
//!
//! The compiler gives the sum of a block of items as a function. In a reverse sweep, each thread reverses a block as
//! soon as it has run, with a seed of one, into shadows of its own. The real seed scales their sum later.

use super::cells::{fence, unfence};
use super::shade::{Cells, Reference, each_cell};
use crate::runtime::call::Held;
use crate::runtime::flag::Inert;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Float, Jet, Num, rules};
use crate::runtime::shadow::{Pullback, Real, accumulate, load, withdraw};
use crate::runtime::witness::Witness;
use core::ops::Range;
use rayon::prelude::*;

#[diagnostic::on_unimplemented(
    message = "a parallel sum over `{Self}` has no derivative",
    note = "start it from a slice or a range"
)]
pub trait Source: ParallelIterator {}

macro_rules! sources {
    ($($Source:ty),*) => {$(
        impl<T> Source for $Source where Self: ParallelIterator {}
    )*};
}

sources!(rayon::range::Iter<T>, rayon::range_inclusive::Iter<T>);

macro_rules! slices {
    ($($Source:ident),*) => {$(
        impl<T: Sync> Source for rayon::slice::$Source<'_, T> {}
    )*};
}

slices!(Iter, Chunks, ChunksExact, Windows);

pub fn count(source: impl IntoParallelIterator<Iter: Source>) -> usize {
    source.into_par_iter().opt_len().expect("cotangent: a parallel sum has more items than a `usize` can count")
}

pub fn least<const N: usize>(counts: [usize; N]) -> usize {
    counts.into_iter().min().unwrap_or(0)
}

/// An active variable that the items read, with the shadow that one thread has for it.
pub struct Shared<'a, T, D>(&'a T, D);

impl<T, D: Copy> Clone for Shared<'_, T, D> {
    fn clone(&self) -> Self {
        Shared(self.0, self.1)
    }
}

pub fn shared<T, D>(value: &T, shadow: D) -> Shared<'_, T, D> {
    Shared(value, shadow)
}

impl<T, D> Shared<'_, T, D> {
    pub fn pointer<M: Mode>(&self, _: Witness<M>) -> D::Pointer
    where
        D: Reference<M, T>,
    {
        self.1.pointer()
    }
}

/// A list of such variables, as nested pairs.
pub trait Variables<M: Mode>: Clone + Sync {
    /// Lists their cells. With a tape, they get new ones first.
    fn list(&mut self, tape: Option<&mut Tape<M>>, cells: &mut Cells<M>);
}

impl<M: Mode> Variables<M> for () {
    fn list(&mut self, _: Option<&mut Tape<M>>, _: &mut Cells<M>) {}
}

impl<M: Mode, T: Sync, D: Reference<M, T> + Sync, Rest: Variables<M>> Variables<M> for (Shared<'_, T, D>, Rest) {
    fn list(&mut self, mut tape: Option<&mut Tape<M>>, cells: &mut Cells<M>) {
        let Shared(value, shadow) = &mut self.0;
        if tape.is_some() {
            *shadow = D::ZERO;
        }
        shadow.list(value, tape.as_deref_mut(), cells);
        self.1.list(tape, cells);
    }
}

pub struct Sum<L, F>(L, F);

/// `block` records its own reverse.
pub fn sum<M: Mode, L, T, F>(_: Witness<M>, variables: L, block: F) -> Sum<L, F>
where
    F: Fn(&mut Tape<M>, Range<usize>, &L) -> (T, Held<Real<M>>),
{
    Sum(variables, block)
}

/// The sum of some items, its tangents, and its gradient.
type Part<M> = (f64, Num<<M as Mode>::Jet>, Vec<Num<<M as Mode>::Jet>>);

fn part<M: Mode, L: Variables<M>, T: Float>(
    Sum(variables, block): &Sum<L, impl Fn(&mut Tape<M>, Range<usize>, &L) -> (T, Held<Real<M>>)>,
    originals: &Cells<M>,
    mut items: Range<usize>,
) -> Part<M> {
    let (mut tape, mut variables, mut cells) = (Tape::default(), variables.clone(), Vec::new());
    if M::REVERSE {
        variables.list(Some(&mut tape), &mut cells);
        each_cell(&cells).zip(each_cell(originals)).for_each(|(own, original)| own.set(load(original)));
    }
    let (mut total, mut tangents, mut len) = (-0.0, Num::ZERO, 1);
    while !items.is_empty() {
        let end = items.end.min(items.start + len);
        fence(&mut tape, true);
        let (value, held) = block(&mut tape, items.start..end, &variables);
        (total, items.start) = (total + value.widen(), end);
        tangents.jet = Jet::plus(tangents.jet, held.shadow.jet);
        // A block is as long as the first cache can hold its tape.
        len = if tape.bytes() <= 12 << 10 { 256.min(2 * len) } else { len.div_ceil(2) };
        accumulate(held.cell, Real::from_adjoint(Num::constant(1.0)));
        unfence(&mut tape, M::REVERSE);
    }
    (total, tangents, each_cell(&cells).map(|cell| withdraw(cell).seed()).collect())
}

#[allow(clippy::type_complexity)]
pub fn run<M: Mode, L: Variables<M>, T: Float, F: Fn(&mut Tape<M>, Range<usize>, &L) -> (T, Held<Real<M>>) + Sync>(
    tape: &mut Tape<M>,
    (count, mut sum): (usize, Sum<L, F>),
    _: (Inert, Inert),
) -> (T, Real<M>, impl Pullback<M, Real<M>, (Inert, Inert)> + use<M, L, T, F>) {
    let (mut cells, parts) = (Vec::new(), count.min(4 * rayon::current_num_threads()));
    if M::REVERSE {
        sum.0.list(None, &mut cells);
    }
    let start = |part: usize| (count as u128 * part as u128 / parts as u128) as usize;
    // Each thread fills in its own part.
    let mut all: Vec<Part<M>> = vec![(-0.0, Num::ZERO, Vec::new()); parts];
    let places = Ptr::to(&mut all[..]);
    let fill =
        |index: usize| _ = places.at(index).update(|place| *place = part(&sum, &cells, start(index)..start(index + 1)));
    match <M::Jet as Jet>::IS_NUMBERS {
        true => (0..parts).into_par_iter().with_max_len(1).for_each(fill),
        false => (0..parts).for_each(fill),
    }
    let whole = all.into_iter().reduce(|(total, tangents, mut slopes), other| {
        slopes.iter_mut().zip(other.2).for_each(|(sum, slope)| *sum = *sum + slope);
        (total + other.0, tangents + other.1, slopes)
    });
    let (total, tangents, slopes) = whole.unwrap_or((-0.0, Num::ZERO, Vec::new()));
    let kept = M::REVERSE.then(|| tape.keep((cells, slopes)));
    let pullback = move |tape: &mut Tape<M>, seed: Real<M>| {
        let (cells, slopes) = kept.map(|kept| tape.take(kept)).unwrap_or_default();
        let add =
            |(cell, slope): (Ptr<Real<M>>, _)| accumulate(cell, Real::from_adjoint(rules::times(seed.seed(), slope)));
        each_cell(&cells).zip(slopes).for_each(add);
        (Inert, Inert)
    };
    (T::narrow(total), Real::from_jet(tangents.jet), pullback)
}
