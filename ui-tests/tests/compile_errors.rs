//! Each program in `cases/` must fail to compile, with the errors in the `.stderr` file beside it.
//!
//! The macro alone refuses those in `attribute/`, and trybuild compares its whole output. The other files leave out
//! rustc's account of the runtime's bounds and impls, so that a change to those moves none of them.
//! `.ci/bless` rewrites them. They hold the wording of stable Rust 1.95, and are not compared with another compiler's.

use expect_test::expect_file;
use serde_json::Value;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn misused_attributes() {
    trybuild::TestCases::new().compile_fail("tests/cases/attribute/*.rs");
}

#[test]
fn compile_errors() -> io::Result<()> {
    let mut cases = cases()?;
    cases.retain(|case| !case.starts_with(Path::new(ROOT).join("tests/cases/attribute")));
    let (messages, log) = build(&cases)?;
    let (mut accepted, mut changed) = (Vec::new(), Vec::new());
    for case in &cases {
        let is_its_error =
            |line: &&Value| line["target"]["src_path"].as_str() == case.to_str() && line["message"]["level"] == "error";
        // Cargo too shows an error once, however often rustc gives it.
        let (mut shown, errors) = (HashSet::new(), messages.iter().filter(is_its_error));
        let errors =
            errors.filter_map(|line| line["message"]["rendered"].as_str()).filter(|error| shown.insert(*error));
        let errors: Vec<_> = errors.map(abridged).collect();
        // A mismatch prints its difference, and the other cases go on.
        let compare = || expect_file![case.with_extension("stderr")].assert_eq(&errors.join("\n"));
        if errors.is_empty() {
            accepted.push(case);
        } else if rustversion::cfg!(stable(1.95)) && std::panic::catch_unwind(compare).is_err() {
            changed.push(case);
        }
    }
    assert!(accepted.len() < cases.len(), "no case was built:\n{log}");
    assert!(accepted.is_empty() && changed.is_empty(), "no error: {accepted:#?}\nother errors: {changed:#?}");
    Ok(())
}

#[test]
fn errors_are_in_the_users_file_and_words() -> io::Result<()> {
    for case in cases()? {
        // A new case has no file until it is blessed.
        let Ok(errors) = fs::read_to_string(case.with_extension("stderr")) else { continue };
        for line in errors.lines().map(str::trim_start) {
            let is_message = line.starts_with("error") || line.starts_with("= note");
            let is_elsewhere = line.starts_with("-->") && !line.starts_with("--> tests/cases/");
            assert!(!(is_elsewhere || is_message && line.contains("__")), "{}: {line}", case.display());
        }
    }
    Ok(())
}

fn cases() -> io::Result<Vec<PathBuf>> {
    let mut cases = Vec::new();
    for topic in fs::read_dir(Path::new(ROOT).join("tests/cases"))? {
        for file in fs::read_dir(topic?.path())? {
            cases.extend(Some(file?.path()).filter(|path| path.extension().is_some_and(|it| it == "rs")));
        }
    }
    cases.sort();
    Ok(cases)
}

/// Cargo's messages and its log. The cases are built, since a check does not report a missing mode.
fn build(cases: &[PathBuf]) -> io::Result<(Vec<Value>, String)> {
    let (workspace, scratch) = (Path::new(ROOT).join(".."), Path::new(env!("CARGO_TARGET_TMPDIR")).join("cases"));
    let mut manifest = format!(
        "[package]\nname = \"cases\"\nedition = \"2024\"\n[workspace]\n[dependencies]\ncotangent.path = {:?}\n",
        workspace.join("core")
    );
    for case in cases {
        manifest += &format!("[[bin]]\nname = {:?}\npath = {case:?}\n", case.file_stem().unwrap_or_default());
    }
    fs::create_dir_all(&scratch)?;
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    fs::copy(workspace.join("Cargo.lock"), scratch.join("Cargo.lock"))?;
    let output = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--keep-going", "--message-format=json", "--target-dir=target"])
        .current_dir(scratch)
        .output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?;
    Ok((messages, String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// An error's message, the code that it points to, and the notes that do not trace a bound.
fn abridged(error: &str) -> String {
    const TRACES: [&str; 6] = [
        "required for",
        "redundant requirement",
        "originates in",
        "similarly named",
        "has been written to",
        "--verbose",
    ];
    let rendered = error.replace(&format!("{ROOT}/"), "");
    let mut lines = rendered.lines();
    let message = lines.next().into_iter();
    let is_code = |line: &&str| line.starts_with([' ', '.']) || line.starts_with(char::is_numeric);
    let code = lines.clone().take_while(|line| is_code(line) && !line.trim_start().starts_with('='));
    let notes =
        lines.filter(|line| line.trim_start().starts_with("= note") && !TRACES.iter().any(|it| line.contains(it)));
    message.chain(code).chain(notes).flat_map(|line| [line, "\n"]).collect()
}
