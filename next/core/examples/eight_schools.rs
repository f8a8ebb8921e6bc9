//! Samples the hierarchical model of the eight schools with nuts-rs, and compares its means with quadrature.
//!
//! Run it with `cargo run --example eight_schools --features nuts-rs`.

use cotangent::{prelude::*, solvers::LogDensity};
use nuts_rs::rand::{SeedableRng, rngs::StdRng};
use nuts_rs::{Chain, CpuMath, DiagNutsSettings, LogpError, Settings};
use std::{error::Error, fmt};

/// The estimated effect of coaching at each school, and its standard error.
const SCHOOLS: [(f64, f64); 8] =
    [(28.0, 15.0), (8.0, 10.0), (-3.0, 16.0), (7.0, 11.0), (-1.0, 9.0), (1.0, 11.0), (18.0, 10.0), (12.0, 18.0)];
/// The deviation of the normal prior of the mean, and of the half-normal prior of the spread.
const PRIOR: f64 = 5.0;
const DRAWS: u64 = 2000;

#[derive(Debug)]
struct Overflow;

impl fmt::Display for Overflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the spread overflows")
    }
}

impl Error for Overflow {}

// ANCHOR: function
impl LogpError for Overflow {
    fn is_recoverable(&self) -> bool {
        true
    }
}

/// Takes the mean effect, the logarithm of its spread, and each school's deviation in units of the spread.
#[autodiff(schools = Const)]
fn log_posterior(x: &[f64], schools: &[(f64, f64)]) -> Result<f64, Overflow> {
    let (mean, spread) = (x[0], x[1].exp());
    if spread.is_infinite() {
        return Err(Overflow);
    }
    let mut squares = (mean / PRIOR).powi(2) + (spread / PRIOR).powi(2);
    for (z, &(effect, error)) in x[2..].iter().zip(schools) {
        squares += z * z + ((mean + spread * z - effect) / error).powi(2);
    }
    Ok(x[1] - 0.5 * squares)
}
// ANCHOR_END: function

/// The posterior means of the mean effect and of the spread.
fn sample() -> Result<[f64; 2], Box<dyn Error>> {
    let settings = DiagNutsSettings { num_tune: 300, num_draws: DRAWS, ..Default::default() };
    // ANCHOR: solve
    let density = LogDensity::new(differentiable!(|x: &[f64]| log_posterior(x, &SCHOOLS)), 10);
    let mut chain = settings.new_chain(0, CpuMath::new(density), &mut StdRng::seed_from_u64(1))?;
    chain.set_position(&[0.1; 10])?;
    // ANCHOR_END: solve
    let mut sums = [0.0; 2];
    for draw in 0..settings.num_tune + DRAWS {
        let (x, _) = chain.draw()?;
        if draw >= settings.num_tune {
            sums = [sums[0] + x[0], sums[1] + x[1].exp()];
        }
    }
    Ok(sums.map(|sum| sum / DRAWS as f64))
}

/// The same means. Given the spread everything is normal, which leaves one dimension to integrate.
fn integrate() -> [f64; 2] {
    let (mut total, mut sums) = (0.0, [0.0; 2]);
    for spread in (0..4000).map(|i| 0.01 * (f64::from(i) + 0.5)) {
        let (mut precision, mut weighted, mut squares) = (PRIOR.powi(-2), 0.0, (spread / PRIOR).powi(2));
        for (effect, error) in SCHOOLS {
            let variance = error * error + spread * spread;
            precision += 1.0 / variance;
            weighted += effect / variance;
            squares += effect * effect / variance + variance.ln();
        }
        let density = (-0.5 * (squares - weighted * weighted / precision + precision.ln())).exp();
        total += density;
        sums = [sums[0] + density * weighted / precision, sums[1] + density * spread];
    }
    sums.map(|sum| sum / total)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("Posterior means for the eight schools\n\n            effect  spread");
    for (method, [effect, spread]) in [("NUTS", sample()?), ("quadrature", integrate())] {
        println!("{method:10}  {effect:6.2}  {spread:6.2}");
    }
    Ok(())
}

#[test]
fn the_draws_have_the_means_of_the_posterior() {
    let (sampled, exact) = (sample().unwrap(), integrate());
    // Both deviations are about 3, so this allows four standard errors of a thousand effective draws.
    assert!((0..2).all(|i| (sampled[i] - exact[i]).abs() < 0.4), "{sampled:?} is not {exact:?}");
}
