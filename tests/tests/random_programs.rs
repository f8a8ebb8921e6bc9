//! A quick fixed batch of random programs. The `random_programs` binary runs any range of seeds.

use std::path::Path;

use cotangent_tests::programs::{Options, Scratch, generate};

#[test]
fn random_programs_have_the_right_derivatives() {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random-programs");
    let scratch = Scratch::new(Options { directory, ..Options::default() }).unwrap_or_else(|error| panic!("{error}"));
    let report = scratch.check(0..12, |_| ()).unwrap();
    for failure in &report.failures {
        eprintln!("{failure}\n");
    }
    assert!(report.failures.is_empty(), "{report}");
    assert!(report.skipped * 20 <= report.points, "too few points were compared with differences: {report}");
}

#[test]
fn a_seed_names_one_program() {
    assert_eq!(generate(7), generate(7));
    assert_ne!(generate(7), generate(8));
}
