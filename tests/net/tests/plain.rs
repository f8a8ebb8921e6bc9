//! The net's own soundness: without cotangent, every program builds and agrees with its oracle.

use std::path::Path;

use cotangent_net::generate::{FULL_SIZE, generate};
use cotangent_net::scratch::{Scratch, Settings};

#[test]
fn programs_are_plain_rust() {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plain");
    let scratch = Scratch::new(directory, Settings { scatter: true, ..Settings::default() }).unwrap();
    let programs: Vec<_> = (0..40).map(|seed| generate(seed, FULL_SIZE, &[])).collect();
    for (seed, verdict) in scratch.judge(&programs).unwrap().into_iter().enumerate() {
        assert!(verdict.is_pass(), "seed {seed}: {verdict}");
    }
}
