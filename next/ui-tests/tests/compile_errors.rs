//! Each program in `cases/` must fail to compile, with the errors in the `.stderr` file beside it.
//!
//! Bless the files with `TRYBUILD=overwrite cargo test -p cotangent-ui-tests`. They hold the wording of stable
//! Rust 1.95, so with any other compiler the programs only have to fail.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[test]
fn compile_errors() -> io::Result<()> {
    let folder = if rustversion::cfg!(stable(1.95)) { "tests/cases".into() } else { scratch_copy()? };
    let cases = trybuild::TestCases::new();
    cases.pass("tests/builds/*.rs");
    cases.compile_fail(folder.join("*/*.rs"));
    Ok(())
}

/// Copies the cases to a folder in which trybuild is left to write whatever errors it finds.
fn scratch_copy() -> io::Result<PathBuf> {
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cases");
    if copies.exists() {
        fs::remove_dir_all(&copies)?;
    }
    for topic in fs::read_dir("tests/cases")? {
        let topic = topic?;
        let folder = copies.join(topic.file_name());
        fs::create_dir_all(&folder)?;
        for file in fs::read_dir(topic.path())? {
            let file = file?;
            fs::copy(file.path(), folder.join(file.file_name()))?;
        }
    }
    // SAFETY: this is the only test of its program, so no other thread reads the environment.
    unsafe { env::set_var("TRYBUILD", "overwrite") };
    Ok(copies)
}
