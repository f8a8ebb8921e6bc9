//! Each program in `cases/` must fail to compile, with the errors in the `.stderr` file beside it.
//!
//! Bless the files with `TRYBUILD=overwrite cargo test -p cotangent-ui-tests`.

#[rustversion::attr(not(stable(1.95)), ignore = "the snapshots hold the wording of stable Rust 1.95")]
#[test]
fn compile_errors() {
    let cases = trybuild::TestCases::new();
    cases.pass("tests/builds/*.rs");
    cases.compile_fail("tests/cases/*/*.rs");
}
