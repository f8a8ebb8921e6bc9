//! The one table of scalar derivatives, which serves both modes.
//!
//! A term multiplies `d` (a tangent in forward mode, an adjoint in reverse) by one argument's
//! partial. It may use the arguments `a`, `b` and `c`, the result `r`, and the functions in the
//! runtime's `math` module. The reverse sweep keeps exactly the values that a term names.

mod curvature;
pub mod libm;

pub use curvature::{TANGENTS, VALUE};

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote;

#[derive(Debug, PartialEq)]
pub struct Rule {
    /// A method's name, an operator, or the path of a function of libm.
    pub name: &'static str,
    /// One for each argument. An empty term is a slope of zero.
    pub terms: &'static [&'static str],
}

macro_rules! rules {
    ($($name:literal => [$($term:literal),+],)*) => {
        pub const RULES: &[Rule] = &[$(Rule { name: $name, terms: &[$($term),+] }),*];
    };
}

rules! {
    "+" => ["d", "d"],
    "-" => ["d", "-d"],
    "neg" => ["-d"],
    "*" => ["d * b", "d * a"],
    "/" => ["over(d, b)", "damped(d, -(r / b))"],
    "%" => ["d", "times(d, -quotient(a, b, r))"],
    "mul_add" => ["d * b", "d * a", "d"],
    "midpoint" => ["d * like(d, 0.5)", "d * like(d, 0.5)"],
    "recip" => ["damped(d, -(r * r))"],
    "powi" => ["times(d, powi_slope(a, b))", ""],
    "square" => ["(d + d) * a"],
    "powf" => ["times(d, powf_slope(a, b))", "times(d, exponent_slope(a, r))"],
    "sqrt" => ["times(d, root_slope(r))"],
    "cbrt" => ["over(d, (r + r + r) * r)"],
    "hypot" => ["times(d, fraction(a, r))", "times(d, fraction(b, r))"],
    "exp" => ["times(d, r)"],
    "exp2" => ["times(d, r * like(d, LN_2))"],
    "exp_m1" => ["times(d, exp(a))"],
    "ln" => ["over(d, a)"],
    "ln_1p" => ["over(d, a + like(d, 1.0))"],
    "log2" => ["over(d * like(d, LOG2_E), a)"],
    "log10" => ["over(d * like(d, LOG10_E), a)"],
    "log" => ["over(over(d, ln(b)), a)", "over(times(d, -(r / ln(b))), b)"],
    "sin" => ["times(d, cos(a))"],
    "cos" => ["times(d, -sin(a))"],
    "tan" => ["times(d, r * r + like(d, 1.0))"],
    "asin" => ["over(d, sqrt((-a + like(d, 1.0)) * (a + like(d, 1.0))))"],
    "acos" => ["over(-d, sqrt((-a + like(d, 1.0)) * (a + like(d, 1.0))))"],
    "atan" => ["times(d, atan_slope(a))"],
    "atan2" => ["times(d, over_squares(b, a, b))", "times(d, over_squares(-a, a, b))"],
    "sinh" => ["times(d, cosh(a))"],
    "cosh" => ["times(d, sinh(a))"],
    "tanh" => ["times(d, tanh_slope(a, r))"],
    "asinh" => ["over(d, hypot(a, like(d, 1.0)))"],
    "acosh" => ["over(d, sqrt(a - like(d, 1.0)) * sqrt(a + like(d, 1.0)))"],
    "atanh" => ["over(d, (-a + like(d, 1.0)) * (a + like(d, 1.0)))"],
    "to_degrees" => ["d * like(d, DEGREES)"],
    "to_radians" => ["d / like(d, DEGREES)"],
    "abs" => ["damped(d, sign(a))"],
    "copysign" => ["damped(d, sign(a) * signum(b))", ""],
    // Both become `select`, whose third argument says which side won.
    "max" => ["d", "d"],
    "min" => ["d", "d"],
    "select" => ["won(d, c, FIRST)", "won(d, c, SECOND)", ""],
    "clamp" => [
        "damped(d, clamp_shares(a, b, c, r)[0])",
        "damped(d, clamp_shares(a, b, c, r)[1])",
        "damped(d, clamp_shares(a, b, c, r)[2])"
    ],
    "rem_euclid" => ["d", "times(d, -quotient(a, b, r))"],
    "fract" => ["d"],
    "next_up" => ["d"],
    "next_down" => ["d"],
    "div_euclid" => ["", ""],
    "signum" => [""],
    "floor" => [""],
    "ceil" => [""],
    "round" => [""],
    "round_ties_even" => [""],
    "trunc" => [""],
    // No method has a name like these. An integer comes after the float, wherever libm takes it.
    "libm::erf" => ["times(d, erf_slope(a))"],
    "libm::erfc" => ["times(d, -erf_slope(a))"],
    "libm::exp10" => ["times(d, r * like(d, LN_10))"],
    "libm::fdim" => ["damped(d, fdim_slope(a, b))", "damped(d, -fdim_slope(a, b))"],
    "libm::frexp" => ["scaled(d, -b)", ""],
    "libm::ldexp" => ["scaled(d, b)", ""],
    "libm::lgamma" => ["times(d, digamma(a))"],
    "libm::tgamma" => ["times(d, r * digamma(a))"],
    "libm::j0" => ["times(d, jn_slope(a, 0))"],
    "libm::j1" => ["times(d, jn_slope(a, 1))"],
    "libm::jn" => ["times(d, jn_slope(a, b))", ""],
    "libm::y0" => ["times(d, yn_slope(a, 0))"],
    "libm::y1" => ["times(d, yn_slope(a, 1))"],
    "libm::yn" => ["times(d, yn_slope(a, b))", ""],
}

/// Float methods whose result holds no float.
pub const PREDICATES: [&str; 16] = [
    "is_nan",
    "is_finite",
    "is_infinite",
    "is_normal",
    "is_subnormal",
    "is_sign_positive",
    "is_sign_negative",
    "classify",
    "total_cmp",
    "partial_cmp",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
];

/// Float methods that expose the bits, and so lose the derivative.
pub const BIT_CASTS: [&str; 4] = ["to_bits", "to_le_bytes", "to_be_bytes", "to_ne_bytes"];

/// The position of the result among a term's operands.
pub const RESULT: usize = 3;

pub fn find(name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.name == name)
}

impl Rule {
    /// Whether the reverse sweep should compute it again rather than store it.
    pub fn is_cheap(&self) -> bool {
        matches!(self.name, "+" | "-" | "neg" | "*" | "abs" | "midpoint" | "powi")
    }

    /// Whether it is a `max` or a `min`.
    pub fn is_choice(&self) -> bool {
        self.name == "select"
    }

    /// Whether it passes on one argument and discards the others.
    pub fn selects(&self) -> bool {
        matches!(self.name, "select" | "clamp")
    }

    /// The term of the argument at `position`. `operand` gives the code of an argument or of the
    /// [`RESULT`]. With `guarded`, a zero seed gives zero through a product too.
    pub fn term(
        &self,
        position: usize,
        seed: &TokenStream,
        guarded: bool,
        operand: &mut dyn FnMut(usize) -> TokenStream,
    ) -> TokenStream {
        let text = match self.terms[position] {
            "d * a" if guarded => "times(d, a)",
            "d * b" if guarded => "times(d, b)",
            "(d + d) * a" if guarded => "times(d + d, a)",
            "d * u" if guarded => "bent(d, u, g)",
            "d * v" if guarded => "bent(d, v, g)",
            "(d + d) * u" if guarded => "bent(d + d, u, g)",
            text => text,
        };
        substitute(text.parse().unwrap_or_default(), &quote!(__ad::math), seed, operand)
    }

    /// Like [`Self::term`], for a tangent.
    pub fn tangent_term(
        &self,
        position: usize,
        tangent: &TokenStream,
        operand: &mut dyn FnMut(usize) -> TokenStream,
    ) -> TokenStream {
        // Here, naming an argument stores nothing.
        let text = match self.terms[position] {
            "won(d, c, FIRST)" => "kept(d, a, c, FIRST)",
            "won(d, c, SECOND)" => "kept(d, b, c, SECOND)",
            text => text,
        };
        substitute(text.parse().unwrap_or_default(), &quote!(__ad::math), tangent, operand)
    }

    /// The same for a batch of tangents, in any rule but a choice.
    pub fn batched_term(
        &self,
        position: usize,
        tangents: &TokenStream,
        operand: &mut dyn FnMut(usize) -> TokenStream,
    ) -> TokenStream {
        substitute(self.terms[position].parse().unwrap_or_default(), &quote!(__ad::batch::math), tangents, operand)
    }
}

fn substitute(
    term: TokenStream,
    math: &TokenStream,
    seed: &TokenStream,
    operand: &mut dyn FnMut(usize) -> TokenStream,
) -> TokenStream {
    let mut code = TokenStream::new();
    for token in term {
        code.extend(match token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), substitute(group.stream(), math, seed, operand));
                inner.set_span(Span::call_site());
                TokenTree::Group(inner).into()
            }
            TokenTree::Ident(name) => match name.to_string().as_str() {
                "d" => seed.clone(),
                "a" => operand(0),
                "b" => operand(1),
                "c" => operand(2),
                "r" => operand(RESULT),
                "y" => operand(VALUE),
                "u" => operand(TANGENTS),
                "v" => operand(TANGENTS + 1),
                "g" => quote::ToTokens::into_token_stream(crate::names::guard()),
                _ => quote!(#math::#name),
            },
            other => other.into(),
        });
    }
    code
}
