//! The schedule of a checkpointed loop's snapshots.

use cotangent::__private::Schedule;
use std::rc::Rc;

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
