//! `#[checkpoint]`: a loop that is run again from snapshots, and taped one iteration at a time.
//!
//! The compiler gives an iteration as a function of copies of the loop's variables. `run` does all the iterations that
//! end normally. The loop itself, as the user wrote it, goes on from there, and so takes any `break` or `return`.

mod schedule;
mod variables;

pub use super::shade::mix;
use alloc::vec::Vec;
pub use schedule::budget;
pub use variables::{Local, Uncopied, carried};

use super::cells::{fence, unfence};
use super::shade::{Cells, each_cell};
use crate::runtime::body::FromResidual;
use crate::runtime::flag::{Flag, Inert};
use crate::runtime::memory::Tape;
use crate::runtime::mode::Mode;
use crate::runtime::scalar::Jet;
use crate::runtime::shadow::{Pullback, Real, accumulate, fingerprints, withdraw};
use crate::runtime::witness::Witness;
use alloc::rc::Rc;
use core::any::Any;
use schedule::Schedule;
use variables::{Carried, Variables};

/// Whether an iteration reached its end.
pub struct Ended(pub bool);

impl<R> FromResidual<R> for Ended {
    fn from_residual(_: R) -> Self {
        Ended(false)
    }
}

/// An iteration records its own reverse. If it leaves the loop, it gives a hash of the floats that it can still name.
pub struct Replay<L, F> {
    variables: L,
    iteration: F,
}

pub fn replay<M, L, F: Fn(&mut Tape<M>, usize, &mut L) -> Result<(), u64>>(
    _: Witness<M>,
    variables: L,
    iteration: F,
) -> Replay<L, F> {
    Replay { variables, iteration }
}

type Snapshot = Vec<Rc<dyn Any>>;

fn adjoints<M: Mode>(cells: &Cells<M>) -> Vec<Real<M>> {
    each_cell(cells).map(withdraw).collect()
}

fn give<M: Mode>(cells: &Cells<M>, adjoints: &[Real<M>]) {
    assert_repeats(cells.iter().map(|run| run.len()).sum::<usize>() == adjoints.len());
    each_cell(cells).zip(adjoints).for_each(|(place, adjoint)| accumulate(place, *adjoint));
}

fn assert_repeats(is_same: bool) {
    assert!(
        is_same,
        "cotangent: a checkpointed loop gave other values when it was run again; keep its state in variables, not in \
         a `Cell` or a static, or take `#[checkpoint]` off"
    );
}

/// What a loop needs from its first run to the end of its reversal.
struct Loop<M: Mode, L, F> {
    replay: Replay<L, F>,
    /// Has the shadows of what the loop only reads, whose cells follow.
    lasting: (Tape<M>, Cells<M>),
    /// The cells of the variables themselves before the loop, those that it carries first, and then after it.
    before: [Cells<M>; 2],
    after: Cells<M>,
    slopes: Vec<Real<M>>,
}

impl<M: Mode, L: Variables<M>, F: Fn(&mut Tape<M>, usize, &mut L) -> Result<(), u64>> Loop<M, L, F> {
    fn carried(&mut self, mut visit: impl FnMut(&mut dyn Carried<M>)) {
        self.replay.variables.each(&mut |variable| variable.as_carried().into_iter().for_each(&mut visit));
    }

    fn snapshot(&mut self) -> Snapshot {
        let mut snapshot = Vec::new();
        self.carried(|variable| snapshot.push(variable.snapshot()));
        snapshot
    }

    fn resume(&mut self, snapshot: &Snapshot) {
        let mut values = snapshot.iter();
        self.carried(|variable| values.next().into_iter().for_each(|value| variable.resume(&**value)));
    }

    fn hash(&mut self) -> u64 {
        let mut hash = 0;
        self.carried(|variable| hash = variable.hash(hash));
        hash
    }

    /// Copies what the loop only reads.
    fn copy_fixed(&mut self, lasts: bool) {
        let (tape, cells) = &mut self.lasting;
        cells.clear();
        self.replay.variables.each(&mut |variable| {
            if !variable.is_carried() {
                variable.copy(lasts);
                variable.shade(tape, cells);
            }
        });
    }

    /// Runs an iteration on a tape of its own. It returns that, and the cells that the iteration started from.
    fn advance(&mut self, index: usize) -> Result<(Tape<M>, Cells<M>), u64> {
        let (mut tape, mut cells) = (Tape::default(), Vec::new());
        self.replay.variables.each(&mut |variable| {
            if variable.is_carried() {
                variable.shade(&mut tape, &mut cells);
            }
        });
        tape.push_fence();
        (self.replay.iteration)(&mut tape, index, &mut self.replay.variables).map(|()| (tape, cells))
    }

    /// Runs the iterations that end normally. It returns their number, and a hash that does not depend on their order.
    fn run(&mut self) -> (usize, u64) {
        let (mut count, mut total, mut start) = (0, 0_u64, self.hash());
        loop {
            let before = self.snapshot();
            if let Err(hash) = self.advance(count) {
                self.resume(&before);
                self.copy_fixed(false);
                assert_repeats(self.advance(count).err() == Some(hash));
                self.resume(&before);
                return (count, total);
            }
            let end = self.hash();
            (total, count, start) = (total.wrapping_add(fingerprints([count as u64, start, end])), count + 1, end);
        }
    }

    fn reverse(&mut self, mut schedule: Schedule<Snapshot>, (count, mut total): (usize, u64)) {
        let mut seeds = adjoints(&self.after);
        for last in (0..count).rev() {
            let (first, snapshot) = schedule.resume(last);
            self.resume(&snapshot);
            for index in first..last {
                if schedule.is_due(index) {
                    schedule.record(self.snapshot(), last);
                }
                assert_repeats(self.advance(index).is_ok());
            }
            let (start, taped, mut ends) = (self.hash(), self.advance(last), Vec::new());
            let Ok((mut tape, starts)) = taped else { return assert_repeats(false) };
            total = total.wrapping_sub(fingerprints([last as u64, start, self.hash()]));
            self.carried(|variable| variable.list_copy(&mut ends));
            give(&ends, &seeds);
            tape.unwind();
            seeds = adjoints(&starts);
        }
        assert_repeats(total == 0);
        self.slopes = seeds;
    }
}

/// The number of iterations that it has done. Only a reverse sweep of first order does any.
#[allow(clippy::type_complexity)]
pub fn run<M: Mode, L: Variables<M>, F: Fn(&mut Tape<M>, usize, &mut L) -> Result<(), u64>>(
    tape: &mut Tape<M>,
    (budget, replay): (usize, Replay<L, F>),
    _: (Inert, Inert),
) -> (usize, Inert, impl Pullback<M, Inert, (Inert, Inert)> + use<M, L, F>) {
    fence(tape, true);
    let count = if const { M::REVERSE && <M::Jet as Jet>::IsEmpty::SET } { record(tape, budget, replay) } else { 0 };
    (count, Inert, |tape: &mut Tape<M>, _| {
        unfence(tape, true);
        (Inert, Inert)
    })
}

fn record<M: Mode, L: Variables<M>, F: Fn(&mut Tape<M>, usize, &mut L) -> Result<(), u64>>(
    tape: &mut Tape<M>,
    budget: usize,
    replay: Replay<L, F>,
) -> usize {
    let (lasting, before, after, slopes) = Default::default();
    let mut this = Loop { replay, lasting, before, after, slopes };
    this.replay.variables.each(&mut |variable| {
        variable.list(&mut this.before[usize::from(!variable.is_carried())]);
        if variable.is_carried() {
            variable.copy(true);
        }
    });
    this.copy_fixed(false);
    let (first, run) = (this.snapshot(), this.run());
    if run.0 == 0 {
        return 0;
    }
    this.copy_fixed(true);

    // The new cells may be the old ones again, so the steps that clear them must run between these two.
    let (kept, first) = (tape.keep(this), tape.keep(first));
    tape.push_step(move |tape| {
        let this = tape.take(kept);
        give(&this.before[0], &this.slopes);
        give(&this.before[1], &adjoints(&this.lasting.1));
    });
    tape.find(kept).update(|this| {
        let mut after = Vec::new();
        this.carried(|variable| variable.write_back(tape, &mut after));
        this.after = after;
    });
    tape.push_step(move |tape| {
        let schedule = Schedule::new(run.0, budget, tape.take(first));
        tape.find(kept).update(|this| this.reverse(schedule, run));
    });
    run.0
}
