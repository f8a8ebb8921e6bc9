//! The solvers' adaptors: each derivative that they hand over, and their errors. `core/examples/` has whole runs.

use cotangent::prelude::*;
use std::fmt;

#[derive(Debug, PartialEq)]
struct Negative(f64);

impl fmt::Display for Negative {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is negative", self.0)
    }
}

impl std::error::Error for Negative {}

impl nuts_rs::LogpError for Negative {
    fn is_recoverable(&self) -> bool {
        true
    }
}

#[autodiff(order = 2)]
fn fallible(x: &[f64]) -> Result<f64, Negative> {
    if x[0] < 0.0 {
        return Err(Negative(x[0]));
    }
    Ok(x[0] * x[0] * x[1])
}

#[autodiff(reverse)]
fn only_reverse(x: &[f64]) -> f64 {
    x.iter().map(|x| -x * x).sum()
}

#[autodiff(forward)]
fn only_forward(x: f64) -> f64 {
    x * x
}

#[derive(Clone, Debug, Differentiable, PartialEq)]
struct Model {
    weights: Vec<f64>,
    #[activity(Const)]
    scale: f64,
    bias: f64,
}

mod objective {
    use super::*;
    use argmin::core::{CostFunction, Executor, Gradient, Hessian};
    use argmin::solver::{gradientdescent::SteepestDescent, linesearch::MoreThuenteLineSearch};
    use cotangent::solvers::Objective;

    #[test]
    fn gives_the_cost_and_its_derivatives() {
        let (x, hessian) = (vec![3.0, 5.0], [[10.0, 6.0], [6.0, 0.0]]);
        let plain = Objective::new(differentiable!(|x: &[f64]| x[0] * x[0] * x[1]));
        assert_eq!((plain.cost(&x).unwrap(), plain.gradient(&x).unwrap()), (45.0, vec![30.0, 9.0]));
        assert_eq!(plain.hessian(&x).unwrap(), hessian);
        let checked = Objective::new(differentiable!(|x: &Vec<f64>| fallible(x)));
        assert_eq!((checked.cost(&x).unwrap(), checked.gradient(&x).unwrap()), (45.0, vec![30.0, 9.0]));
        assert_eq!(checked.hessian(&x).unwrap(), hessian);
    }

    #[test]
    fn passes_an_error_through() {
        let (problem, x) = (Objective::new(differentiable!(|x: &[f64]| fallible(x))), vec![-1.0, 1.0]);
        let direct = [problem.cost(&x).err(), problem.gradient(&x).err(), problem.hessian(&x).err()];
        let solver = SteepestDescent::new(MoreThuenteLineSearch::new());
        let run = Executor::new(problem, solver).configure(|state| state.param(x).max_iters(5)).run();
        for error in direct.into_iter().chain([run.err()]) {
            assert_eq!(error.unwrap().downcast::<Negative>().unwrap(), Negative(-1.0));
        }
    }

    #[test]
    fn passes_boxed_errors_and_its_own_through() {
        type Boxed = Box<dyn std::error::Error + Send + Sync>;
        #[autodiff]
        fn boxed(x: &[f64]) -> Result<f64, Boxed> {
            Ok(fallible(x)?)
        }
        #[autodiff]
        fn own(x: &[f64]) -> Result<f64, argmin::core::Error> {
            Ok(fallible(x)?)
        }
        let x = vec![-1.0, 1.0];
        let error = Objective::new(differentiable!(|x: &[f64]| boxed(x))).gradient(&x).unwrap_err();
        assert_eq!(error.downcast::<Boxed>().unwrap().downcast_ref(), Some(&Negative(-1.0)));
        let error = Objective::new(differentiable!(|x: &[f64]| own(x))).cost(&x).unwrap_err();
        assert_eq!(error.downcast::<Negative>().unwrap(), Negative(-1.0));
    }

    #[test]
    fn takes_a_struct() {
        let problem = Objective::new(differentiable!(|m: &Model| m.scale * m.weights[1] * m.bias));
        let gradient = problem.gradient(&Model { weights: vec![1.0, 2.0, 3.0], scale: 10.0, bias: 4.0 }).unwrap();
        assert_eq!((gradient.weights, gradient.bias), (vec![0.0, 40.0, 0.0], 20.0));
    }

    #[test]
    fn takes_a_vector_of_nalgebra() {
        use argmin::solver::newton::Newton;
        use nalgebra::{DMatrix, DVector, dvector};

        let centre = dvector![1.0, -2.0];
        let problem = Objective::new(differentiable!(|x: &DVector<f64>| (x - &centre).norm_squared() + x[0] * x[1]));
        let run = Executor::<_, _, argmin::core::IterState<_, _, (), DMatrix<f64>, (), _>>::new(
            problem,
            Newton::<f64>::new(),
        );
        let found = run.configure(|state| state.param(dvector![5.0, 5.0]).max_iters(1)).run().unwrap().state.param;
        assert!((found.unwrap() - dvector![8.0, -10.0] / 3.0).norm() < 1e-12);
    }

    #[test]
    fn needs_only_reverse_mode_of_first_order() {
        let (problem, x) = (Objective::new(differentiable!(|x: &[f64]| only_reverse(x))), vec![1.0, 2.0]);
        assert_eq!((problem.cost(&x).unwrap(), problem.gradient(&x).unwrap()), (-5.0, vec![-2.0, -4.0]));
    }
}

mod least_squares {
    use super::*;
    use cotangent::solvers::LeastSquares;
    use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt, TerminationReason};
    use nalgebra::{dmatrix, dvector};

    #[test]
    fn flattens_a_struct_in_the_order_of_the_columns() {
        let f = differentiable!(|m: &Model| [m.scale * m.weights[0] * m.bias, m.weights[1] - m.weights[3]]);
        let mut problem = LeastSquares::new(f, Model { weights: vec![1e20, 0.1, 0.2, 0.3], scale: 10.0, bias: 0.4 });
        assert_eq!(problem.params(), dvector![1e20, 0.1, 0.2, 0.3, 0.4]);
        problem.set_params(&dvector![f64::NAN, 0.0, 0.0, 0.0, f64::INFINITY]);
        problem.set_params(&dvector![1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(problem.parameters(), &Model { weights: vec![1.0, 2.0, 3.0, 4.0], scale: 10.0, bias: 5.0 });
        assert_eq!(problem.residuals().unwrap(), dvector![50.0, -2.0]);
        assert_eq!(problem.jacobian().unwrap(), dmatrix![50.0, 0.0, 0.0, 0.0, 10.0; 0.0, 1.0, 0.0, -1.0, 0.0]);
    }

    #[test]
    fn takes_and_returns_vectors_of_nalgebra() {
        let (design, data) = (dmatrix![1.0, 0.0; 1.0, 1.0; 1.0, 2.0], dvector![1.0, 3.0, 5.0]);
        let f = differentiable!(|x: &nalgebra::DVector<f64>| &design * x - &data);
        let (problem, _) = LevenbergMarquardt::new().minimize(LeastSquares::new(f, dvector![0.0, 0.0]));
        assert!((problem.parameters() - dvector![1.0, 2.0]).norm() < 1e-12);
    }

    #[test]
    fn keeps_the_error_that_ended_the_run() {
        let f = differentiable!(|p: &[f64]| -> Result<Vec<f64>, Negative> {
            Ok(vec![fallible(p)? * 0.0, p[0] + 1.0, p[1]])
        });
        let (problem, report) = LevenbergMarquardt::new().minimize(LeastSquares::new(f, vec![1.0, 0.0]));
        assert_eq!(report.termination, TerminationReason::User("residuals"));
        assert_eq!((problem.take_error(), problem.take_error()), (Some(Negative(-1.0)), None));
        assert_eq!((problem.jacobian(), problem.take_error()), (None, Some(Negative(-1.0))));
    }

    #[test]
    fn keeps_the_best_fit_after_an_error() {
        let f = differentiable!(|p: &[f64]| -> Result<Vec<f64>, Negative> {
            Ok(vec![fallible(&[p[0], 0.0])? + (p[0] + 1.0).powi(2)])
        });
        let (problem, report) = LevenbergMarquardt::new().minimize(LeastSquares::new(f, vec![9.0]));
        assert_eq!(report.termination, TerminationReason::User("residuals"));
        assert!((problem.parameters()[0] - 0.25).abs() < 1e-12 && problem.params()[0] < 0.0);
    }

    #[test]
    fn reports_residuals_that_change_in_number() {
        let f = differentiable!(|p: &[f64]| vec![p[0]; if p[0] > 0.5 { 2 } else { 3 }]);
        let (_, report) = LevenbergMarquardt::new().minimize(LeastSquares::new(f, vec![1.0]));
        assert_eq!(report.termination, TerminationReason::WrongDimensions("residuals"));
    }

    #[test]
    #[should_panic = "the problem has 2 parameters, but was given 3"]
    fn refuses_parameters_of_another_length() {
        LeastSquares::new(differentiable!(|p: &[f64; 2]| *p), [0.0; 2]).set_params(&dvector![1.0, 2.0, 3.0]);
    }

    #[test]
    fn needs_only_forward_mode() {
        let problem = LeastSquares::new(differentiable!(|p: &[f64]| [only_forward(p[0])]), vec![3.0]);
        assert_eq!((problem.residuals().unwrap(), problem.jacobian().unwrap()), (dvector![9.0], dmatrix![6.0]));
    }
}

mod log_density {
    use super::*;
    use cotangent::solvers::LogDensity;
    use nuts_rs::rand::{SeedableRng, rngs::StdRng};
    use nuts_rs::{Chain, CpuLogpFunc, CpuMath, DiagNutsSettings, Settings};

    #[test]
    fn overwrites_the_gradient() {
        let mut gradient = [f64::NAN; 2];
        let mut checked = LogDensity::new(differentiable!(|x: &[f64; 2]| fallible(x)), 2);
        assert_eq!((checked.logp(&[3.0, 5.0], &mut gradient), gradient), (Ok(45.0), [30.0, 9.0]));
        let mut plain = LogDensity::new(differentiable!(|x: &[f64]| only_reverse(x)), 2);
        assert_eq!((plain.logp(&[1.0, 2.0], &mut gradient).unwrap(), gradient), (-5.0, [-2.0, -4.0]));
        assert_eq!(checked.logp(&[-3.0, 5.0], &mut gradient), Err(Negative(-3.0)));
    }

    #[test]
    fn a_chain_reports_errors_and_outlives_recoverable_ones() {
        let half_normal = differentiable!(|x: &[f64]| -> Result<f64, Negative> { fallible(&[x[0], -0.5]) });
        let math = CpuMath::new(LogDensity::new(half_normal, 1));
        let mut chain = DiagNutsSettings::default().new_chain(0, math, &mut StdRng::seed_from_u64(1)).unwrap();
        let mut refusal = |position| chain.set_position(position).unwrap_err().to_string();
        assert!(refusal(&[1.0, 1.0]).contains("length 2, but the model has 1 dimensions"));
        assert!(refusal(&[-2.0]).contains("Negative(-2.0)"));
        // The gradient is zero there.
        assert!(refusal(&[0.0]).contains("Invalid initial point"));
        chain.set_position(&[1.0]).unwrap();
        let draws: Vec<_> = (0..50).map(|_| chain.draw().unwrap()).collect();
        assert!(draws.iter().all(|(x, _)| x[0] >= 0.0) && draws.iter().any(|(_, progress)| progress.diverging));
    }

    #[test]
    #[should_panic = "the closure takes a position of length 2, but the solver's has length 3"]
    fn refuses_an_array_of_another_dimension() {
        LogDensity::new(differentiable!(|x: &[f64; 2]| x[0]), 3);
    }

    #[test]
    #[should_panic = "the density has 2 dimensions, but the gradient has length 3"]
    fn refuses_a_buffer_of_another_length() {
        _ = LogDensity::new(differentiable!(|x: &[f64]| x[0]), 2).logp(&[0.0; 2], &mut [0.0; 3]);
    }
}

mod ode {
    use super::*;
    use cotangent::solvers::OdeBuilderExt;
    use diffsol::{ConstantOp, ConstantOpSens, ConstantOpSensAdjoint, OdeBuilder, OdeEquations};
    use diffsol::{FaerSparseMat, Matrix, NalgebraMat, NalgebraVec, Vector};
    use diffsol::{NonLinearOp, NonLinearOpAdjoint, NonLinearOpJacobian, NonLinearOpSens, NonLinearOpSensAdjoint};

    /// Adds to one output and skips another, which is right only if the buffer starts as zeros.
    #[autodiff]
    fn rhs(y: &[f64], p: &[f64], t: f64, dy: &mut [f64]) {
        dy[0] += p[0] * y[0] * y[1];
        dy[1] = t * p[1] * y[2].max(0.0);
    }

    fn vector(floats: &[f64]) -> NalgebraVec<f64> {
        Vector::from_slice(floats, Default::default())
    }

    /// What `write` leaves in a dirty buffer, the second time that it is called.
    fn written(len: usize, write: impl Fn(&mut NalgebraVec<f64>)) -> Vec<f64> {
        let mut out = vector(&vec![f64::NAN; len]);
        write(&mut out);
        write(&mut out);
        out.clone_as_vec()
    }

    #[test]
    fn gives_each_product() {
        let f = differentiable!(|y: &[f64], p: &[f64], t: f64, dy: &mut [f64]| rhs(y, p, t, dy));
        let init = differentiable!(|p: &[f64; 2], t: f64, y: &mut [f64; 3]| y[1] += t * p[0] * p[1]);
        let out = differentiable!(|y: &[f64; 3], p: &[f64], _t: f64, out: &mut [f64; 1]| *out = [p[1] * y[2]]);
        let builder = || OdeBuilder::<NalgebraMat<f64>>::new().p([2.0, 3.0]);
        let (y, t) = (vector(&[5.0, 7.0, 11.0]), 0.5);
        let [one, two, three] = [&[2.0][..], &[1.0, 10.0], &[1.0, 10.0, 100.0]].map(vector);

        let eqn = builder().rhs_forward(f).init_forward(init, 3).out_forward(out, 1).build().unwrap().eqn;
        assert_eq!(written(3, |o| eqn.rhs().call_inplace(&y, t, o)), [70.0, 16.5, 0.0]);
        assert_eq!(written(3, |o| eqn.rhs().jac_mul_inplace(&y, t, &three, o)), [114.0, 150.0, 0.0]);
        assert_eq!(written(3, |o| eqn.rhs().sens_mul_inplace(&y, t, &two, o)), [35.0, 55.0, 0.0]);
        assert_eq!(written(3, |o| eqn.init().call_inplace(t, o)), [0.0, 3.0, 0.0]);
        assert_eq!(written(3, |o| eqn.init().sens_mul_inplace(t, &two, o)), [0.0, 11.5, 0.0]);
        assert_eq!(written(1, |o| eqn.out().unwrap().jac_mul_inplace(&y, t, &three, o)), [300.0]);
        assert_eq!(written(1, |o| eqn.out().unwrap().sens_mul_inplace(&y, t, &two, o)), [110.0]);

        let eqn = builder().rhs_reverse(f).init_reverse(init, 3).out_reverse(out, 1).build().unwrap().eqn;
        assert_eq!(written(3, |o| eqn.rhs().jac_mul_inplace(&y, t, &three, o)), [114.0, 150.0, 0.0]);
        assert_eq!(written(3, |o| eqn.rhs().jac_transpose_mul_inplace(&y, t, &three, o)), [-14.0, -10.0, -15.0]);
        assert_eq!(written(2, |o| eqn.rhs().sens_transpose_mul_inplace(&y, t, &three, o)), [-35.0, -55.0]);
        assert_eq!(written(2, |o| eqn.init().sens_transpose_mul_inplace(t, &three, o)), [-15.0, -10.0]);
        let out = eqn.out().unwrap();
        assert_eq!(written(1, |o| out.jac_mul_inplace(&y, t, &three, o)), [300.0]);
        assert_eq!(written(3, |o| out.jac_transpose_mul_inplace(&y, t, &one, o)), [0.0, 0.0, -6.0]);
        assert_eq!(written(2, |o| out.sens_transpose_mul_inplace(&y, t, &one, o)), [0.0, -22.0]);
    }

    fn entries(matrix: &FaerSparseMat<f64>) -> Vec<((usize, usize), f64)> {
        let (positions, values) = matrix.triplet_iter();
        positions.zip(values).collect()
    }

    #[test]
    fn finds_the_entries_that_are_zero_at_the_start() {
        let f = differentiable!(|y: &[f64], p: &[f64], t: f64, dy: &mut [f64]| rhs(y, p, t, dy));
        let init = differentiable!(|_p: &[f64], _t: f64, y: &mut [f64]| y[2] = -1.0);
        let builder = || OdeBuilder::<FaerSparseMat<f64>>::new().p([2.0, 3.0]);
        let (y, t) = (Vector::from_slice(&[5.0, 7.0, 11.0], Default::default()), 0.5);

        let eqn = builder().rhs_forward(f).init_forward(init, 3).build().unwrap().eqn;
        assert_eq!(entries(&eqn.rhs().jacobian(&y, t)), [((0, 0), 14.0), ((0, 1), 10.0), ((1, 2), 1.5)]);
        assert_eq!(entries(&eqn.rhs().sens(&y, t)), [((0, 0), 35.0), ((1, 1), 5.5)]);

        let eqn = builder().rhs_reverse(f).init_reverse(init, 3).build().unwrap().eqn;
        assert_eq!(entries(&eqn.rhs().adjoint(&y, t)), [((0, 0), -14.0), ((1, 0), -10.0), ((2, 1), -1.5)]);
        assert_eq!(entries(&eqn.rhs().sens_adjoint(&y, t)), [((0, 0), -35.0), ((1, 1), -5.5)]);
    }

    #[test]
    fn the_forward_methods_need_only_forward_mode() {
        let f = differentiable!(|y: &[f64], _p: &[f64], _t: f64, dy: &mut [f64]| dy[0] = only_forward(y[0]));
        let eqn = OdeBuilder::<NalgebraMat<f64>>::new().rhs_forward(f).init(|_, _, _| {}, 1).build().unwrap().eqn;
        assert_eq!(eqn.rhs().jac_mul(&vector(&[3.0]), 0.0, &vector(&[1.0])).clone_as_vec(), [6.0]);
    }

    #[test]
    #[should_panic = "the closure takes a state of length 2, but the solver's has length 3"]
    fn refuses_an_array_of_another_length() {
        let f = differentiable!(|y: &[f64; 2], _p: &[f64], _t: f64, dy: &mut [f64; 2]| *dy = *y);
        let eqn = OdeBuilder::<NalgebraMat<f64>>::new().rhs_forward(f).init(|_, _, _| {}, 3).build().unwrap().eqn;
        eqn.rhs().call(&eqn.init().call(0.0), 0.0);
    }
}
