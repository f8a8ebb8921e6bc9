//! Which states of a checkpointed loop to keep: Griewank's binomial schedule, which repeats the
//! fewest iterations for a number of snapshots.

use alloc::vec::Vec;
/// The most snapshots of a loop that names no budget.
const DEFAULT_MOST: usize = 256;

/// # Panics
/// If the budget is zero.
#[inline]
#[track_caller]
pub fn budget(snapshots: usize) -> usize {
    assert!(snapshots > 0, "a checkpointed loop needs at least one snapshot");
    snapshots
}

pub struct Schedule<S> {
    /// Each state, with the iteration that starts from it.
    snapshots: Vec<(usize, S)>,
    budget: usize,
    due: Option<usize>,
}

/// How far to advance before the next snapshot, to reverse `steps` from one with `budget - 1` more.
fn stride(steps: usize, budget: usize) -> usize {
    // With `repeats` runs of each step, `reach` steps can be reversed: (budget + repeats) choose repeats.
    let (steps, budget) = (steps as u128, budget.min(steps) as u128);
    let (mut repeats, mut reach, mut before) = (0, 1, [0, 0]);
    while reach < steps {
        repeats += 1;
        before = [reach, before[0]];
        reach = reach * (budget + repeats) / repeats;
    }
    let with_one_fewer = reach - before[0];
    before[1].max(steps.saturating_sub(with_one_fewer)).max(1) as usize
}

impl<S: Clone> Schedule<S> {
    /// A budget of zero stands for the default.
    pub fn new(steps: usize, budget: usize, first: S) -> Self {
        let budget = if budget == 0 { (steps.saturating_mul(2).isqrt() + 1).min(DEFAULT_MOST) } else { budget };
        Self { snapshots: vec![(0, first)], budget, due: None }
    }

    /// The latest state from which iteration `last` can be reached, with its own iteration.
    pub fn resume(&mut self, last: usize) -> (usize, S) {
        self.plan(last);
        let is_needed_again = self.snapshots.last().is_some_and(|(start, _)| *start < last);
        let latest = if is_needed_again { self.snapshots.last().cloned() } else { self.snapshots.pop() };
        latest.expect("the first snapshot is kept until the first iteration")
    }

    #[inline]
    pub fn is_due(&self, iteration: usize) -> bool {
        self.due == Some(iteration)
    }

    /// Keeps the state that is due, on the way to iteration `last`.
    pub fn record(&mut self, state: S, last: usize) {
        self.snapshots.extend(self.due.map(|due| (due, state)));
        self.plan(last);
    }

    fn plan(&mut self, last: usize) {
        let (start, free) = (self.snapshots.last().map_or(0, |(start, _)| *start), self.budget - self.snapshots.len());
        self.due = (free > 0 && start < last).then(|| start + stride(last + 1 - start, free + 1));
    }
}

#[cfg(test)]
mod tests {
    use super::Schedule;
    use alloc::rc::Rc;

    /// The iterations that are run only to reach another, and the most snapshots at once.
    fn run(steps: usize, budget: usize) -> (usize, usize) {
        // Each snapshot holds a copy of this.
        let counter = Rc::new(());
        let (mut schedule, mut advances, mut most) = (Schedule::new(steps, budget, (0, Rc::clone(&counter))), 0, 1);
        for last in (0..steps).rev() {
            let (first, (mut state, _)) = schedule.resume(last);
            for iteration in first..last {
                if schedule.is_due(iteration) {
                    schedule.record((state, Rc::clone(&counter)), last);
                    most = most.max(Rc::strong_count(&counter) - 1);
                }
                (state, advances) = (state + 1, advances + 1);
            }
            assert_eq!(state, last);
        }
        (advances, most)
    }

    #[test]
    fn no_schedule_repeats_fewer_iterations() {
        const STEPS: usize = 120;
        let mut fewest: Vec<usize> = (0..=STEPS).map(|steps| steps * steps.saturating_sub(1) / 2).collect();
        for budget in 1..=12 {
            for (steps, &advances) in fewest.iter().enumerate().skip(1) {
                assert!(
                    matches!(run(steps, budget), (found, most) if found == advances && most <= budget),
                    "{steps} {budget}"
                );
            }
            let with_one_fewer = fewest.clone();
            for steps in 2..=STEPS {
                let splits = (1..steps).map(|first| first + fewest[first] + with_one_fewer[steps - first]);
                fewest[steps] = splits.min().unwrap_or(0);
            }
        }
    }

    #[test]
    fn a_million_steps_are_repeated_under_three_times() {
        assert!(matches!(run(1_000_000, 0), (advances, 256) if advances < 3_000_000));
        assert_eq!(run(10, usize::MAX).0, 9);
    }
}
