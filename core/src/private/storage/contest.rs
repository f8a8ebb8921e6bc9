//! What the reverse of a running maximum or minimum needs: the last winner, and the ties since.

use crate::__private::math::{FIRST, SECOND};
use crate::__private::{Frames, Scalar};

pub struct Contest {
    /// One past the last iteration in which the held value lost.
    lost: usize,
    /// Whether both sides were NaN, so that neither won.
    is_void: bool,
    ties: Frames<usize>,
}

impl Contest {
    /// Finds the winners again from the first and last values that were held. The loop itself records
    /// nothing, which leaves it vectorisable.
    #[inline(always)]
    pub fn of<S: Scalar>([first, last]: [S; 2], count: usize, candidate: impl Fn(usize) -> S) -> Self {
        let (mut winners, mut lost) = (0_usize, 0_usize);
        for iteration in 0..count {
            let wins = candidate(iteration) == last;
            winners += usize::from(wins);
            lost = lost.wrapping_add(if wins { iteration + 1 } else { 0 });
        }
        let mut contest = Self { lost, is_void: last.partial_cmp(&last).is_none(), ties: Frames::default() };
        if contest.is_void || winners + usize::from(first == last) > 1 {
            contest.lost = if contest.is_void { count } else { 0 };
            for iteration in (0..count).filter(|&iteration| candidate(iteration) == last) {
                if contest.lost == 0 && first != last {
                    contest.lost = iteration + 1;
                } else {
                    contest.ties.push(iteration);
                }
            }
        }
        contest
    }

    /// The iteration to reverse after `later`, with its winners. `held` is the side of the held value.
    /// With `every`, the iterations that pass no adjoint on are not skipped.
    #[inline(always)]
    pub fn before(&mut self, later: usize, held: u8, every: bool) -> Option<(usize, u8)> {
        let tie = self.ties.as_slice().last().map_or(0, |tie| tie + 1);
        let next = match later {
            _ if every => later,
            _ if later < self.lost => 0,
            _ => tie.max(self.lost),
        };
        let iteration = next.checked_sub(1)?;
        if next == tie {
            return Some((self.ties.pop(), FIRST | SECOND));
        }
        let winners = match next == self.lost {
            true if self.is_void => 0,
            true => (FIRST | SECOND) - held,
            false => held,
        };
        Some((iteration, winners))
    }
}
