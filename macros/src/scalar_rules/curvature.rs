//! The second partials of the scalar rules, from which the rule of a tangent's own formula is made.
//!
//! That formula takes the arguments `a`, `b` and `c`, the original result `y`, and the arguments'
//! tangents `u`, `v` and `w`. Its partial by a tangent is the original term, and by an argument it is
//! a row of second partials times the tangents. No zero guard is ever differentiated.

use super::{RULES, Rule};
use std::sync::LazyLock;

/// The positions of the original result and of the first tangent among a tangent rule's arguments.
pub const VALUE: usize = 4;
pub const TANGENTS: usize = 5;

/// By `a` twice; or by `a` twice, by `a` and `b`, and by `b` twice. An empty one is zero. Divisions are
/// slow, so the common rules have one.
const CURVATURES: &[(&str, &[&str])] = &[
    ("*", &["", "1", ""]),
    ("mul_add", &["", "1", ""]),
    ("square", &["2"]),
    ("/", &["", "-(like(d, 1.0) / b) * (like(d, 1.0) / b)", "(y + y) * (like(d, 1.0) / b) * (like(d, 1.0) / b)"]),
    ("recip", &["(y + y) * y * y"]),
    ("powi", &["powi_curvature(a, b)"]),
    ("powf", &["powf_curvature(a, b)", "powf_twist(a, b)", "exponent_slope(a, exponent_slope(a, y))"]),
    ("sqrt", &["like(d, -0.25) / (y * a)"]),
    ("cbrt", &["like(d, -2.0 / 9.0) / (y * y) / a"]),
    ("hypot", &["bend(b, b, y)", "-bend(a, b, y)", "bend(a, a, y)"]),
    ("exp", &["y"]),
    ("exp2", &["y * like(d, LN_2 * LN_2)"]),
    ("exp_m1", &["exp(a)"]),
    ("ln", &["-like(d, 1.0) / (a * a)"]),
    ("ln_1p", &["-like(d, 1.0) / (a + like(d, 1.0)) / (a + like(d, 1.0))"]),
    ("log2", &["-like(d, LOG2_E) / a / a"]),
    ("log10", &["-like(d, LOG10_E) / a / a"]),
    (
        "log",
        &[
            "-like(d, 1.0) / ln(b) / a / a",
            "-like(d, 1.0) / (ln(b) * ln(b)) / a / b",
            "y * (ln(b) + like(d, 2.0)) / (ln(b) * ln(b)) / b / b",
        ],
    ),
    ("sin", &["-y"]),
    ("cos", &["-y"]),
    ("tan", &["(y + y) * (y * y + like(d, 1.0))"]),
    ("asin", &["a / powi(sqrt((-a + like(d, 1.0)) * (a + like(d, 1.0))), 3)"]),
    ("acos", &["-a / powi(sqrt((-a + like(d, 1.0)) * (a + like(d, 1.0))), 3)"]),
    ("atan", &["like(d, -2.0) * over_squares(a, a, like(d, 1.0)) * atan_slope(a)"]),
    (
        "atan2",
        &[
            "like(d, -2.0) * over_squares(a, a, b) * over_squares(b, a, b)",
            "over_squares(a - b, a, b) * over_squares(a + b, a, b)",
            "like(d, 2.0) * over_squares(a, a, b) * over_squares(b, a, b)",
        ],
    ),
    ("sinh", &["y"]),
    ("cosh", &["y"]),
    ("tanh", &["-(y + y) * tanh_slope(a, y)"]),
    ("asinh", &["-over_squares(a, a, like(d, 1.0)) / hypot(a, like(d, 1.0))"]),
    ("acosh", &["-a / (a + like(d, 1.0)) / (a - like(d, 1.0)) / (sqrt(a - like(d, 1.0)) * sqrt(a + like(d, 1.0)))"]),
    ("atanh", &["(a + a) / powi((-a + like(d, 1.0)) * (a + like(d, 1.0)), 2)"]),
    ("libm::erf", &["erf_curvature(a)"]),
    ("libm::erfc", &["-erf_curvature(a)"]),
    ("libm::exp10", &["y * like(d, LN_10 * LN_10)"]),
    ("libm::lgamma", &["trigamma(a)"]),
    ("libm::tgamma", &["gamma_curvature(a, y)"]),
    ("libm::j0", &["jn_curvature(a, 0)"]),
    ("libm::j1", &["jn_curvature(a, 1)"]),
    ("libm::jn", &["jn_curvature(a, b)"]),
    ("libm::y0", &["yn_curvature(a, 0)"]),
    ("libm::y1", &["yn_curvature(a, 1)"]),
    ("libm::yn", &["yn_curvature(a, b)"]),
];

/// The rules that are linear between their kinks.
const STRAIGHT: &str = "+ - neg % midpoint to_degrees to_radians abs copysign max min select clamp rem_euclid fract \
                        next_up next_down div_euclid signum floor ceil round round_ties_even trunc \
                        libm::fdim libm::frexp libm::ldexp";

/// For each rule, its tangent's rule for each set of active arguments.
static TANGENT_RULES: LazyLock<Vec<Option<[Rule; 8]>>> = LazyLock::new(|| {
    let curvatures = |rule: &Rule| match CURVATURES.iter().find(|(name, _)| *name == rule.name) {
        Some((_, curvatures)) => Some(*curvatures),
        None => STRAIGHT.split(' ').any(|name| name == rule.name).then_some(&[][..]),
    };
    RULES
        .iter()
        .map(|rule| curvatures(rule).map(|all| std::array::from_fn(|active| of_tangent(rule, all, active))))
        .collect()
});

impl Rule {
    /// The rule of this rule's tangent, given which arguments are active.
    pub fn of_tangent(&self, active: impl Iterator<Item = bool>) -> Option<&'static Rule> {
        let set: usize = active.enumerate().map(|(position, active)| usize::from(active) << position).sum();
        TANGENT_RULES[RULES.iter().position(|rule| rule.name == self.name)?].as_ref()?.get(set)
    }
}

fn of_tangent(rule: &Rule, curvatures: &[&str], active: usize) -> Rule {
    let is_active = |position: usize| active >> position & 1 == 1;
    let mut terms = vec![String::new(); TANGENTS + 3];
    for (position, term) in rule.terms.iter().enumerate().filter(|&(position, _)| is_active(position)) {
        terms[TANGENTS + position] = with_result_named_y(term);
        let partials = [(0, "u"), (1, "v")].into_iter().filter(|&(other, _)| is_active(other) && position < 2);
        let row: Vec<_> = partials
            .filter_map(|(other, tangent)| {
                Some((tangent, *curvatures.get(position + other).filter(|text| !text.is_empty())?))
            })
            .collect();
        terms[position] = match row[..] {
            [] => String::new(),
            [(tangent, "1")] => format!("d * {tangent}"),
            [(tangent, "2")] => format!("(d + d) * {tangent}"),
            _ => {
                let products: Vec<_> =
                    row.iter().map(|(tangent, partial)| format!("damped({tangent}, {partial})")).collect();
                format!("bent(d, {}, g)", products.join(" + "))
            }
        };
    }
    // There is one table for each process, so this leak is bounded.
    let terms: Vec<&'static str> = terms.into_iter().map(|term| &*term.leak()).collect();
    Rule { name: "tangent", terms: terms.leak() }
}

fn with_result_named_y(term: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let rename = |piece: &str| match piece.strip_prefix('r') {
        Some(rest) if !rest.starts_with(is_word) => format!("y{rest}"),
        _ => piece.to_owned(),
    };
    term.split_inclusive(|c| !is_word(c)).map(rename).collect()
}

#[test]
fn every_rule_has_second_partials() {
    for rule in RULES {
        assert!(rule.of_tangent([true].into_iter()).is_some(), "{}", rule.name);
    }
}
