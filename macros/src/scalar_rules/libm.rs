//! The functions of libm, each with the rule that differentiates it.

use super::Rule;

/// What a function returns.
#[derive(Clone, Copy, PartialEq)]
pub enum Results {
    Float,
    /// A float and an integer. The rule may take the integer as its last argument.
    WithInteger,
    /// Two floats. This is the rule of the second.
    WithFloat(&'static str),
}

/// The `f64` functions whose rule has their own name.
const ALIKE: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh exp exp2 floor hypot log10 log2 \
                     round sin sinh sqrt tan tanh trunc";

/// The others that have no rule of their own.
const RENAMED: &[(&str, &str)] = &[
    ("expm1", "exp_m1"),
    ("fabs", "abs"),
    ("fma", "mul_add"),
    ("fmax", "max"),
    ("fmaximum", "max"),
    ("fmaximum_num", "max"),
    ("fmin", "min"),
    ("fminimum", "min"),
    ("fminimum_num", "min"),
    ("fmod", "%"),
    ("lgamma_r", "libm::lgamma"),
    ("log", "ln"),
    ("log1p", "ln_1p"),
    ("modf", "fract"),
    ("nextafter", "next_up"),
    ("pow", "powf"),
    ("remainder", "%"),
    ("remquo", "%"),
    ("rint", "round"),
    ("roundeven", "round"),
    ("scalbn", "libm::ldexp"),
    ("sincos", "sin"),
];

pub struct Function {
    pub rule: &'static Rule,
    /// `f32` or `f64`.
    pub float: &'static str,
    pub arity: usize,
    /// Which argument is an integer.
    pub integer: Option<usize>,
    pub results: Results,
}

pub fn find(name: &str) -> Option<Function> {
    // `erf` and `modf` end in `f` too, so the name as it stands comes first.
    describe(name, "f64").or_else(|| match name {
        "lgammaf_r" => describe("lgamma_r", "f32"),
        _ => describe(name.strip_suffix('f')?, "f32"),
    })
}

fn describe(name: &str, float: &'static str) -> Option<Function> {
    let rule = match RENAMED.iter().find(|(known, _)| *known == name) {
        Some((_, rule)) => super::find(rule),
        None if ALIKE.split(' ').any(|known| known == name) => super::find(name),
        None => super::find(&format!("libm::{name}")),
    }?;
    let (arity, integer) = match name {
        "jn" | "yn" => (2, Some(0)),
        "ldexp" | "scalbn" => (2, Some(1)),
        "nextafter" => (2, None),
        "frexp" => (1, None),
        _ => (rule.terms.len(), None),
    };
    let results = match name {
        "frexp" | "lgamma_r" | "remquo" => Results::WithInteger,
        "modf" => Results::WithFloat("trunc"),
        "sincos" => Results::WithFloat("cos"),
        _ => Results::Float,
    };
    Some(Function { rule, float, arity, integer, results })
}
