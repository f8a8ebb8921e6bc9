//! Jacobians, Hessians and pullbacks inside a derivative. Each is made of one inner sweep for each input.

use super::outer::{InnerForward, InnerSecond, Outer};
use super::passage::{Floats, nest, pull};
use super::sweeps::{Inner, Outside, fill};
use crate::api::matrices::{check_repeat, floats_of, inputs};
use crate::api::repeat::Repeat;
use crate::api::variant::{invoke, invoke_both};
use crate::numerics::matrix::Matrix;
use crate::runtime::call::{Advice, advice, relay};
use crate::runtime::flag::Yes;
use crate::runtime::memory::{Ptr, Tape};
use crate::runtime::mode::Mode;
use crate::runtime::scalar::{Lanes, Num, rules};
use crate::runtime::shadow::{Real, Shadow, ShadowOf, accumulate, alias};
use crate::tangent::Differentiable;
use alloc::boxed::Box;
use alloc::vec::Vec;

/// The value, the jets of its floats, and the matrix row by row.
pub struct Filled<M: Mode, R> {
    pub value: R,
    pub jets: Vec<Outer<M>>,
    pub entries: Vec<Num<Outer<M>>>,
    rows: usize,
}

impl<M: Mode, R> Filled<M, R> {
    pub fn matrix(self) -> (Matrix, Vec<Outer<M>>) {
        let mut jets = Vec::new();
        let zeros = Matrix::zeros(self.rows, self.entries.len().checked_div(self.rows).unwrap_or(0));
        (fill(zeros, self.entries.into_iter(), &mut jets), jets)
    }
}

/// Runs `column` with each input's tangent in turn. It is given the cells of the inputs, and the shadows that they are in.
fn by_columns<M: Mode, N: Mode<Jet = Lanes<1, Outer<M>>>, L: Repeat, R: Differentiable, F: Inner<N, R>>(
    (function, mut list, outside): (&F, L, Outside<M>),
    column: impl Fn(
        &F,
        &Outside<M>,
        (&mut Tape<N>, &mut L),
        (&Floats<N>, Ptr<L::Shadows<N>>),
    ) -> (R, Vec<Outer<M>>, Vec<Num<Outer<M>>>),
) -> Filled<M, R> {
    let (saved, mut columns, mut first) = (list.save(), Vec::new(), None);
    loop {
        let (mut tape, mut shadows) = (Tape::<N>::default(), Shadow::ZERO);
        let shadows = Ptr::to(&mut shadows);
        let arguments = Floats(inputs(&mut tape, &list, shadows, |_| true).each().collect());
        arguments.0.get(columns.len()).and_then(|cell| cell.update(|real| real.jet.lanes[0].value = 1.0));
        let (value, jets, image) = column(function, &outside, (&mut tape, &mut list), (&arguments, shadows));
        let (values, rows) = (floats_of(&value), image.len());
        check_repeat(first.get_or_insert_with(|| values.clone()), &values);
        columns.extend((!arguments.0.is_empty()).then_some(image));
        if columns.len() == arguments.0.len() {
            let entries = (0..rows).flat_map(|row| columns.iter().map(move |column| column[row])).collect();
            return Filled { value, jets, entries, rows };
        }
        list.restore(&saved);
    }
}

pub fn jacobian<M: Mode, L: Repeat, R: Differentiable, F: Inner<InnerForward<M>, R>>(
    call: (&F, L, Outside<M>),
) -> Filled<M, R> {
    by_columns::<M, InnerForward<M>, L, R, F>(call, |function, outside, (tape, list), (arguments, shadows)| {
        let function = outside.enter((tape, function), arguments, |jet, outer| jet.inner = outer);
        let (value, mut shadow, _) = invoke(&function, tape, list.pass(), alias(shadows), advice(()));
        let results = Floats::<InnerForward<M>>::of::<R>(&value, Ptr::to(&mut shadow));
        let (jets, image) = results.reals().map(|real| (real.jet.inner, real.jet.lanes[0])).unzip();
        (value, jets, image)
    })
}

pub fn hessian<M: Mode, L: Repeat, R: Differentiable, F: Inner<InnerSecond<M>, R>>(
    call: (&F, L, Outside<M>),
) -> Filled<M, R> {
    by_columns::<M, InnerSecond<M>, L, R, F>(call, |function, outside, (tape, list), (arguments, shadows)| {
        let function = outside.enter((tape, function), arguments, |jet, outer| jet.inner = outer);
        let advice = Advice { seed: Real::from_adjoint(Num::constant(1.0)), facts: ((), Yes) };
        let (value, adjoints) = invoke_both(&function, tape, list.pass(), alias(shadows), advice);
        accumulate(shadows, adjoints);
        (value, Vec::new(), arguments.reals().map(|real| real.seed().jet.lanes[0]).collect())
    })
}

/// A differentiated closure that multiplies a seed by the Jacobian `entries`, whose shadows are `cells`.
pub fn pullback<M: Mode, Seed: Differentiable + 'static, Gradient: Differentiable + 'static>(
    (entries, cells): (Vec<f64>, Floats<M>),
    zeros: Gradient,
) -> Box<dyn FnOnce(Seed) -> Gradient> {
    Box::new(move |seed| {
        relay((seed,), |tape: &mut Tape<M>, (seed,), shadows: (ShadowOf<Seed, M>,)| {
            let (gradient, shadow) = nest(tape, shadows, |shadows, graph| {
                let num = |(value, cell): (f64, Ptr<Real<M>>)| Num { value, jet: Outer::input(graph, cell) };
                let seeds = floats_of(&seed).into_iter().zip(Floats::of(&seed, shadows.field(0)).0).map(num);
                let (mut sums, mut jets) = (vec![Num::ZERO; floats_of(&zeros).len()], Vec::new());
                assert_eq!(seeds.len() * sums.len(), entries.len(), "the seed does not have the shape of the result");
                let mut entries = entries.into_iter().zip(cells.0).map(num);
                for seed in seeds {
                    sums.iter_mut().zip(&mut entries).for_each(|(sum, entry)| *sum = *sum + rules::times(seed, entry));
                }
                (fill(zeros, sums.into_iter(), &mut jets), jets)
            });
            (gradient, shadow, |tape: &mut Tape<M>, seed| pull::<M, Gradient, _>(tape, seed))
        })
    })
}
