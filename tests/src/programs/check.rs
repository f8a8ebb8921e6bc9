//! Checks one program's derivatives. The only oracle is the untouched function.
//!
//! This file is also compiled into the scratch crate, so it uses nothing but `std`.

/// How far the modes may differ, relative to the largest partial: they only round differently.
const MODE_TOLERANCE: f64 = 1e-11;
/// How far a partial may be from differences, relative to itself.
const DIFFERENCE_TOLERANCE: f64 = 1e-6;
const STEPS: [f64; 4] = [1e-3, 1e-4, 1e-5, 1e-6];

/// The ways in which a program fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Refused,
    ValueBits,
    ModesDisagree,
    DifferencesDisagree,
    Asymmetric,
    CurvatureDisagrees,
    Crashed,
    /// The plain function is at fault, and so the generator.
    NotFinite,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::Refused,
        Self::ValueBits,
        Self::ModesDisagree,
        Self::DifferencesDisagree,
        Self::Asymmetric,
        Self::CurvatureDisagrees,
        Self::Crashed,
        Self::NotFinite,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused to compile",
            Self::ValueBits => "wrong value bits",
            Self::ModesDisagree => "modes disagree",
            Self::DifferencesDisagree => "differences disagree",
            Self::Asymmetric => "asymmetric Hessian",
            Self::CurvatureDisagrees => "differences of the gradient disagree",
            Self::Crashed => "crashed or hung",
            Self::NotFinite => "plain value not finite",
        }
    }
}

type Checked<T> = Result<T, (Kind, String)>;

/// A function and its derivatives.
pub struct Subject {
    pub value: fn(&[f64]) -> f64,
    pub value_and_grad: fn(&[f64]) -> (f64, Vec<f64>),
    /// Takes a point and a tangent.
    pub forward: fn(&[f64], &[f64]) -> (f64, f64),
    /// Takes a point, a shadow and a seed.
    pub reverse: fn(&[f64], &mut [f64], f64) -> f64,
    /// Row after row.
    pub hessian: Option<Flat>,
}

type Flat = fn(&[f64]) -> Vec<f64>;

impl Subject {
    /// Prints `ok`, the number of points and how many were skipped; or a kind's name and the details.
    pub fn print_verdict(&self, points: &[&[f64]]) {
        match points.iter().map(|x| self.check(x)).collect::<Checked<Vec<bool>>>() {
            Ok(judged) => println!("ok: {} {}", judged.len(), judged.iter().filter(|&&judged| !judged).count()),
            Err((kind, detail)) => println!("{}: {detail}", kind.name()),
        }
    }

    /// Returns whether differences could judge every partial at `x`.
    pub fn check(&self, x: &[f64]) -> Checked<bool> {
        let value = (self.value)(x);
        if !value.is_finite() {
            return Err((Kind::NotFinite, format!("{value} at {x:?}")));
        }
        let gradient = self.compare_modes(x, value)?;
        let judged = compare_differences(&self.value, x, &gradient).map_err(|why| (Kind::DifferencesDisagree, why))?;
        Ok(self.hessian.map_or(Ok(true), |hessian| self.compare_curvature(x, &hessian(x)))? && judged)
    }

    fn compare_curvature(&self, x: &[f64], hessian: &[f64]) -> Checked<bool> {
        let (n, tolerance) = (x.len(), MODE_TOLERANCE * largest(hessian).max(1.0));
        if !(0..n * n).all(|k| within(hessian[k], hessian[k % n * n + k / n], tolerance)) {
            return Err((Kind::Asymmetric, format!("{hessian:?} at {x:?}")));
        }
        hessian.chunks(n).enumerate().try_fold(true, |judged, (i, row)| {
            let compared = compare_differences(&|x| (self.value_and_grad)(x).1[i], x, row);
            Ok(compared.map_err(|why| (Kind::CurvatureDisagrees, format!("in row {i}, {why}")))? && judged)
        })
    }

    fn compare_modes(&self, x: &[f64], value: f64) -> Checked<Vec<f64>> {
        let same_bits = |mode: &str, other: f64| {
            if other.to_bits() == value.to_bits() {
                return Ok(());
            }
            Err((Kind::ValueBits, format!("{mode} mode gives {other:?} for {value:?} at {x:?}")))
        };

        let (reverse_value, gradient) = (self.value_and_grad)(x);
        same_bits("reverse", reverse_value)?;
        let mut shadow = gradient.clone();
        same_bits("reverse", (self.reverse)(x, &mut shadow, 2.0))?;

        let tolerance = MODE_TOLERANCE * largest(&gradient).max(1.0);
        for (i, &partial) in gradient.iter().enumerate() {
            let mut axis = vec![0.0; x.len()];
            axis[i] = 1.0;
            let (forward_value, slope) = (self.forward)(x, &axis);
            same_bits("forward", forward_value)?;
            for (source, other) in [("forward mode", slope), ("adding to a shadow", shadow[i] / 3.0)] {
                if !within(other, partial, tolerance) {
                    let detail = format!("reverse mode gives {partial} and {source} {other} for x[{i}] at {x:?}");
                    return Err((Kind::ModesDisagree, detail));
                }
            }
        }
        Ok(gradient)
    }
}

/// Returns `false` if the differences contradict each other, as they do beside a kink or a jump.
fn compare_differences(f: &dyn Fn(&[f64]) -> f64, x: &[f64], gradient: &[f64]) -> Result<bool, String> {
    (0..x.len()).try_fold(true, |judged, i| Ok(compare_partial(f, x, gradient, i)? && judged))
}

fn compare_partial(f: &dyn Fn(&[f64]) -> f64, x: &[f64], gradient: &[f64], i: usize) -> Result<bool, String> {
    let (value, partial) = (f(x), gradient[i]);
    // The second term is the rounding noise of the differences themselves.
    let tolerance = DIFFERENCE_TOLERANCE * partial.abs().max(1e-2 * largest(gradient)) + 1e-9 * value.abs().max(1.0);
    let shifted = |h: f64| {
        let mut point = x.to_vec();
        point[i] += h;
        f(&point)
    };
    let central = |h: f64| (shifted(h) - shifted(-h)) / (2.0 * h);
    let estimates = STEPS.map(|h| (4.0 * central(h / 2.0) - central(h)) / 3.0);
    if estimates.iter().any(|&estimate| within(estimate, partial, tolerance)) {
        return Ok(true);
    }

    // Central differences agree with each other right on a kink, so the two sides are compared too.
    let one_sided = |h: f64| (4.0 * shifted(h / 2.0) - shifted(h) - 3.0 * value) / h;
    let (h, estimate) = (STEPS[2], estimates[2]);
    let doubt = 0.1 * (estimate - partial).abs();
    if [estimates[3], one_sided(h), one_sided(-h)].iter().all(|&other| within(other, estimate, doubt)) {
        return Err(format!("the derivative is {partial}, and differences give {estimate} for x[{i}] at {x:?}"));
    }
    Ok(false)
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| most.max(value.abs()))
}

/// False if either is NaN.
fn within(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|x|`, with derivatives that claim a slope of `SLOPE` everywhere.
    fn absolute<const SLOPE: i8>() -> Subject {
        Subject {
            value: |x| x[0].abs(),
            value_and_grad: |x| (x[0].abs(), vec![f64::from(SLOPE)]),
            forward: |x, dx| (x[0].abs(), f64::from(SLOPE) * dx[0]),
            reverse: |x, shadow, seed| {
                shadow[0] += f64::from(SLOPE) * seed;
                x[0].abs()
            },
            hessian: Some(|_| vec![0.0]),
        }
    }

    #[test]
    fn each_kind_of_wrong_derivative_is_caught() {
        let kind = |subject: Subject| subject.check(&[0.5]).map_err(|(kind, _)| kind);
        assert_eq!(kind(absolute::<1>()), Ok(true));
        assert_eq!(kind(absolute::<0>()), Err(Kind::DifferencesDisagree));
        assert_eq!(kind(Subject { forward: |x, _| (x[0].next_up(), 1.0), ..absolute::<1>() }), Err(Kind::ValueBits));
        assert_eq!(kind(Subject { forward: |x, _| (x[0], f64::NAN), ..absolute::<1>() }), Err(Kind::ModesDisagree));
        assert_eq!(kind(Subject { reverse: |x, _, _| x[0], ..absolute::<1>() }), Err(Kind::ModesDisagree));
        assert_eq!(kind(Subject { hessian: Some(|_| vec![1.0]), ..absolute::<1>() }), Err(Kind::CurvatureDisagrees));
        assert_eq!(kind(Subject { hessian: Some(|_| vec![f64::NAN]), ..absolute::<1>() }), Err(Kind::Asymmetric));
    }

    #[test]
    fn a_point_beside_a_kink_is_skipped() {
        assert_eq!(absolute::<1>().check(&[1e-12]), Ok(false));
        assert_eq!(absolute::<1>().check(&[1e-7]), Ok(false));
    }
}
