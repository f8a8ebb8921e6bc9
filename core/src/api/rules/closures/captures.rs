//! The gradient of what a closure captures.

use crate::api::rules::reverse::Row;
use crate::runtime::call::watch::{self, CellRun, Epoch};
use crate::runtime::memory::Ptr;
use crate::runtime::mode::Reverse;
use crate::runtime::shadow::Real;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt;

const FOREIGN: &str = "a `CapturesGradient` belongs to another closure, or to another call of the rule";

/// Stands for one closure in one call of a rule, until that call's pullback has run.
#[doc(hidden)]
pub struct Ticket(pub(super) Rc<Ledger>);

impl Default for Ticket {
    fn default() -> Self {
        Ticket(Rc::new(Ledger { owner: watch::advance(), known: RefCell::default() }))
    }
}

impl Ticket {
    /// Hands on what the pullback returned for the captures.
    pub fn redeem(&self, gradient: CapturesGradient, row: &mut Row) {
        common(gradient.owner, Some(self.0.owner));
        row.add_captures(gradient.entries.into_values());
    }
}

/// The cells that a closure has captured, in the order of a buffer of their gradient.
pub(super) struct Ledger {
    owner: Epoch,
    known: RefCell<Known>,
}

/// It grows if a closure that is captured is first called late. Runs may overlap.
#[derive(Default)]
struct Known {
    runs: Vec<CellRun>,
    listed: BTreeSet<(usize, usize)>,
    floats: usize,
}

impl Drop for Ledger {
    fn drop(&mut self) {
        watch::trim();
    }
}

impl Ledger {
    /// Runs `call`, and notes the captures of the closures that it uses.
    #[inline]
    pub fn watching<R>(&self, call: impl FnOnce() -> R) -> R {
        let (key, mut next) = (|run: CellRun| (run.start().address(), run.len()), 0);
        watch::with_captures(call, |run| {
            let known = &mut *self.known.borrow_mut();
            // Most calls report what the first one did.
            if known.runs.get(next).is_some_and(|&usual| key(usual) == key(run)) {
                next += 1;
            } else if !run.is_null() && known.listed.insert(key(run)) {
                known.runs.push(run);
                known.floats += run.len();
            }
        })
    }

    #[inline]
    pub fn floats(&self) -> usize {
        self.known.borrow().floats
    }

    /// Runs `reverse` with `buffer` in the place of the captures' adjoints, which are left as they were.
    #[inline]
    pub fn gather(&self, buffer: &mut [f64], reverse: impl FnOnce()) {
        let (known, mut end) = (self.known.borrow(), 0);
        let mut exchange = |run: CellRun, end: usize| {
            run.cast::<f64>().update(|cells| cells.swap_with_slice(&mut buffer[end - run.len()..end]));
        };
        for &run in &known.runs {
            end += run.len();
            exchange(run, end);
        }
        reverse();
        for &run in known.runs.iter().rev() {
            exchange(run, end);
            end -= run.len();
        }
    }

    /// The gradient that such a buffer stands for.
    pub fn gradient(&self, buffer: &[f64]) -> CapturesGradient {
        let known = self.known.borrow();
        assert!(buffer.len() <= known.floats, "this buffer is longer than the list of the closure's captures");
        self.gradient_of(known.runs.iter().flat_map(|run| run.iter()).zip(buffer.iter().copied()))
    }

    /// The gradient that adds each slope to its cell.
    pub fn gradient_of(&self, slopes: impl Iterator<Item = (Ptr<Real<Reverse>>, f64)>) -> CapturesGradient {
        let mut slopes: Vec<_> = slopes.filter(|(cell, slope)| *slope != 0.0 && !cell.is_null()).collect();
        slopes.sort_by_key(|(cell, _)| cell.address());
        slopes.dedup_by(|later, first| (later.0.address() == first.0.address()).then(|| first.1 += later.1).is_some());
        let entries = slopes.into_iter().map(|entry| (entry.0.address(), entry)).collect();
        CapturesGradient { owner: Some(self.owner), entries }
    }
}

/// The gradient of a closure's captures. The default is zero. Only those of one closure can be added.
///
/// ```
/// use cotangent::closures::{CapturesGradient, ReverseFn};
///
/// fn mean_gradient(f: &ReverseFn<f64, f64>, points: &[f64]) -> CapturesGradient {
///     let mut sum = CapturesGradient::default();
///     for &x in points {
///         sum += f.vjp(x).1(1.0).0;
///     }
///     sum * (1.0 / points.len() as f64)
/// }
/// ```
#[derive(Clone, Default)]
pub struct CapturesGradient {
    owner: Option<Epoch>,
    /// The slopes that are not zero, each with its cell, by that cell's address.
    entries: BTreeMap<usize, (Ptr<Real<Reverse>>, f64)>,
}

impl fmt::Debug for CapturesGradient {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("CapturesGradient")?;
        formatter.debug_list().entries(self.entries.values().map(|(_, slope)| slope)).finish()
    }
}

/// The owner of two gradients that are put together.
fn common(one: Option<Epoch>, other: Option<Epoch>) -> Option<Epoch> {
    assert!(one.zip(other).is_none_or(|(one, other)| one == other), "{FOREIGN}");
    one.or(other)
}

impl core::ops::AddAssign for CapturesGradient {
    fn add_assign(&mut self, other: Self) {
        self.owner = common(self.owner, other.owner);
        for (address, (cell, slope)) in other.entries {
            self.entries.entry(address).or_insert((cell, 0.0)).1 += slope;
        }
    }
}

impl core::ops::Add for CapturesGradient {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

/// Zero stays zero whatever the other factor, as it does in derived code.
impl core::ops::Mul<f64> for CapturesGradient {
    type Output = Self;

    fn mul(mut self, factor: f64) -> Self {
        self.entries.retain(|_, (_, slope)| factor != 0.0 && *slope != 0.0);
        self.entries.values_mut().for_each(|(_, slope)| *slope *= factor);
        self
    }
}

/// Turns the gradients of one closure into lists of numbers and back.
///
/// A gradient holds only what its call read. A layout gives each float a position when it first sees
/// it, so a later list may be longer than an earlier one, whose missing entries are zero.
///
/// ```
/// use cotangent::closures::{CapturesGradient, Layout};
///
/// fn clipped(gradient: CapturesGradient) -> CapturesGradient {
///     let mut layout = Layout::default();
///     let numbers: Vec<f64> = layout.flatten(gradient).iter().map(|v| v.clamp(-1.0, 1.0)).collect();
///     layout.unflatten(&numbers)
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Every float seen so far, holding its position.
    positions: CapturesGradient,
}

impl Layout {
    /// The floats of `gradient`, each at its position.
    pub fn flatten(&mut self, gradient: CapturesGradient) -> Vec<f64> {
        let CapturesGradient { owner, entries } = &mut self.positions;
        *owner = common(*owner, gradient.owner);
        let mut numbers = vec![0.0; entries.len()];
        for (address, (cell, slope)) in gradient.entries {
            let position = entries.entry(address).or_insert((cell, numbers.len() as f64)).1 as usize;
            numbers.resize(entries.len(), 0.0);
            numbers[position] = slope;
        }
        numbers
    }

    /// The gradient whose floats are `numbers`.
    pub fn unflatten(&self, numbers: &[f64]) -> CapturesGradient {
        let mut gradient = self.positions.clone();
        gradient
            .entries
            .values_mut()
            .for_each(|(_, entry)| *entry = numbers.get(*entry as usize).copied().unwrap_or(0.0));
        gradient
    }
}
