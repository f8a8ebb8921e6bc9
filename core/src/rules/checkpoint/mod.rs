//! `#[checkpoint]`: a loop that is run again from snapshots, and taped one stretch of iterations at a time.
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

/// Whether there was an iteration to run, unless it left the loop.
pub struct Ended(pub Option<bool>);

impl<R> FromResidual<R> for Ended {
    fn from_residual(_: R) -> Self {
        Ended(None)
    }
}

/// The same. One that leaves takes its variables along, and gives a hash of the floats that it can still name.
type Outcome = Result<bool, u64>;

/// An iteration records its own reverse.
pub struct Replay<L, F> {
    variables: L,
    iteration: F,
}

pub fn replay<M, L, F: Fn(&mut Tape<M>, usize, &mut L) -> Outcome>(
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

fn count<M: Mode>(cells: &Cells<M>) -> usize {
    cells.iter().map(|run| run.len()).sum()
}

fn give<M: Mode>(cells: &Cells<M>, adjoints: &[Real<M>]) {
    assert_repeats(count(cells) == adjoints.len());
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
    /// The first iteration of each stretch, and then the number of iterations.
    starts: Vec<usize>,
}

/// Moving to a stretch costs several passes over the state, so its tape may grow to this many times the size of that.
const MOST_STATES: usize = 16;
const LEAST_BYTES: usize = 16 << 10;

impl<M: Mode, L: Variables<M>, F: Fn(&mut Tape<M>, usize, &mut L) -> Outcome> Loop<M, L, F> {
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

    /// An empty tape, and new cells for what the loop carries.
    fn begin(&mut self) -> (Tape<M>, Cells<M>) {
        let (mut tape, mut cells) = (Tape::default(), Vec::new());
        self.replay.variables.each(&mut |variable| {
            if variable.is_carried() {
                variable.shade(&mut tape, &mut cells);
            }
        });
        tape.push_fence();
        (tape, cells)
    }

    fn iterate(&mut self, tape: &mut Tape<M>, index: usize) -> Outcome {
        (self.replay.iteration)(tape, index, &mut self.replay.variables)
    }

    /// Runs a stretch again on a tape of its own. It returns that, and the cells that the stretch started from.
    fn advance(&mut self, stretch: usize) -> (Tape<M>, Cells<M>) {
        let (mut tape, cells) = self.begin();
        (self.starts[stretch]..self.starts[stretch + 1])
            .for_each(|index| assert_repeats(self.iterate(&mut tape, index) == Ok(true)));
        (tape, cells)
    }

    /// Adds a stretch, which goes on until its tape is long enough or the loop ends. It returns the hash at its end.
    fn explore(&mut self, mut hash: u64, (states, may_leave): (usize, bool)) -> (u64, Outcome) {
        let ((mut tape, cells), mut index) = (self.begin(), self.starts[self.starts.len() - 1]);
        let (enough, mut outcome) = (LEAST_BYTES.max(states * size_of::<Real<M>>() * count(&cells)), Ok(true));
        while outcome == Ok(true) && tape.bytes() < enough {
            outcome = self.iterate(&mut tape, index);
            if outcome == Ok(true) {
                index += 1;
                hash = if may_leave { self.hash() } else { hash };
            }
        }
        self.starts.push(index);
        (if may_leave { hash } else { self.hash() }, outcome)
    }

    /// Runs the iterations that end normally. It returns a hash that does not depend on the order of the stretches.
    fn run(&mut self, stretching: (usize, bool)) -> u64 {
        let (mut total, mut start) = (0_u64, self.hash());
        loop {
            let (stretch, before) = (self.starts.len() - 1, self.snapshot());
            let (end, outcome) = self.explore(start, stretching);
            (total, start) = (total.wrapping_add(fingerprints([stretch as u64, start, end])), end);
            if outcome.is_err() {
                self.resume(&before);
                self.copy_fixed(false);
                self.advance(stretch);
                let (after, (mut tape, _)) = (self.snapshot(), self.begin());
                assert_repeats(self.hash() == end && self.iterate(&mut tape, self.starts[stretch + 1]) == outcome);
                self.resume(&after);
            }
            if outcome != Ok(true) {
                return total;
            }
        }
    }

    fn reverse(&mut self, mut schedule: Schedule<Snapshot>, mut total: u64) {
        let mut seeds = adjoints(&self.after);
        for last in (0..self.starts.len() - 1).rev() {
            let (first, snapshot) = schedule.resume(last);
            self.resume(&snapshot);
            for stretch in first..last {
                if schedule.is_due(stretch) {
                    schedule.record(self.snapshot(), last);
                }
                self.advance(stretch);
            }
            let (start, (mut tape, starts), mut ends) = (self.hash(), self.advance(last), Vec::new());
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

/// Takes the budget, and whether an iteration may leave the loop. Returns the number of iterations that it has done.
/// Only a reverse sweep of first order does any.
#[allow(clippy::type_complexity)]
pub fn run<M: Mode, L: Variables<M>, F: Fn(&mut Tape<M>, usize, &mut L) -> Outcome>(
    tape: &mut Tape<M>,
    (plan, replay): ((usize, bool), Replay<L, F>),
    _: (Inert, Inert),
) -> (usize, Inert, impl Pullback<M, Inert, (Inert, Inert)> + use<M, L, F>) {
    fence(tape, true);
    let count = if const { M::REVERSE && <M::Jet as Jet>::IsEmpty::SET } { record(tape, plan, replay) } else { 0 };
    (count, Inert, |tape: &mut Tape<M>, _| {
        unfence(tape, true);
        (Inert, Inert)
    })
}

fn record<M: Mode, L: Variables<M>, F: Fn(&mut Tape<M>, usize, &mut L) -> Outcome>(
    tape: &mut Tape<M>,
    (budget, may_leave): (usize, bool),
    replay: Replay<L, F>,
) -> usize {
    let (lasting, before, after, slopes) = Default::default();
    let mut this = Loop { replay, lasting, before, after, slopes, starts: alloc::vec![0] };
    this.replay.variables.each(&mut |variable| {
        variable.list(&mut this.before[usize::from(!variable.is_carried())]);
        if variable.is_carried() {
            variable.copy(true);
        }
    });
    this.copy_fixed(false);
    let (first, total) =
        (this.snapshot(), this.run((if budget == 0 { MOST_STATES } else { budget.min(MOST_STATES) }, may_leave)));
    let (stretches, iterations) = (this.starts.len() - 1, this.starts[this.starts.len() - 1]);
    if iterations == 0 {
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
        let schedule = Schedule::new(stretches, budget, tape.take(first));
        tape.find(kept).update(|this| this.reverse(schedule, total));
    });
    iterations
}
