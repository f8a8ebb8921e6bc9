//! Builds many programs in one crate, and runs each in a process of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use crate::print;
use crate::tree::Node;
use crate::verdict::Verdict;

const TIME_LIMIT: Duration = Duration::from_secs(20);

const RUNTIME: [(&str, &str); 5] = [
    ("mod", include_str!("runtime/mod.rs")),
    ("check", include_str!("runtime/check.rs")),
    ("dual", include_str!("runtime/dual.rs")),
    ("effects", include_str!("runtime/effects.rs")),
    ("memory", include_str!("runtime/memory.rs")),
];

const ORACLE_IMPORTS: &str =
    "use crate::runtime::dual::{Dual as f64, Lift, constant, draw, lit, seen};\nuse crate::runtime::effects::*;\n";
const MODES: &str = "Some((|x| f::value_and_grad(x), |x, v| f::forward(Duplicated(x, &v[..]))))";

/// How programs are built.
#[derive(Clone, Default)]
pub struct Settings {
    /// The cotangent crate under test. Without one the programs are built as plain Rust, which tests the net itself.
    pub core: Option<PathBuf>,
    /// Whether each item gets a module and a file of its own.
    pub scatter: bool,
    /// Whether to optimise.
    pub release: bool,
}

/// A crate that holds one batch of programs at a time.
pub struct Scratch {
    directory: PathBuf,
    settings: Settings,
}

impl Scratch {
    /// Builds the crate empty, so that a broken cotangent is not blamed on the programs. Only one `Scratch` at a time
    /// may use `directory`.
    pub fn new(directory: PathBuf, settings: Settings) -> io::Result<Self> {
        let scratch = Self { directory, settings };
        let mut manifest = "[package]\nname = \"batch\"\nedition = \"2024\"\n[workspace]\n\
                            [profile.dev]\ndebug = false\nincremental = false\n[dependencies]\n"
            .to_owned();
        if let Some(core) = &scratch.settings.core {
            let missing = |error| io::Error::other(format!("no crate at {}: {error}", core.display()));
            let core = core.canonicalize().map_err(missing)?;
            manifest += &format!("cotangent = {{ path = {core:?} }}\n");
            // With the versions of its own workspace, nothing needs to be downloaded.
            if let Some(lock) = core.ancestors().find_map(|folder| fs::read_to_string(folder.join("Cargo.lock")).ok()) {
                scratch.write("Cargo.lock", &lock)?;
            }
        }
        scratch.write("Cargo.toml", &manifest)?;
        for (name, text) in RUNTIME {
            scratch.write(format!("src/runtime/{name}.rs"), text)?;
        }
        match scratch.build(&[])? {
            None => Ok(scratch),
            Some(errors) => Err(io::Error::other(format!("the crate does not build even without programs:\n{errors}"))),
        }
    }

    /// The verdict on each program, in order.
    pub fn judge(&self, programs: &[Node]) -> io::Result<Vec<Verdict>> {
        for (case, program) in programs.iter().enumerate() {
            self.write_case(case, program)?;
        }
        let mut verdicts = Vec::new();
        let mut groups = vec![Vec::from_iter(0..programs.len())];
        while let Some(mut cases) = groups.pop() {
            if cases.is_empty() {
                continue;
            }
            let Some(errors) = self.build(&cases)? else {
                for case in cases {
                    verdicts.push((case, self.run(case)?));
                }
                continue;
            };
            let blamed: Vec<_> = cases.iter().filter_map(|&case| Some((case, blame(&errors, case)?))).collect();
            if !blamed.is_empty() {
                // Errors of an early phase hide those of later ones, so the rest may fail in turn.
                cases.retain(|case| blamed.iter().all(|(other, _)| other != case));
                verdicts.extend(blamed);
                groups.push(cases);
            } else if let [case] = cases[..] {
                let error = errors.lines().find_map(|line| Some(&line[line.find("error")?..]));
                verdicts.push((case, Verdict::Refused(error.unwrap_or(&errors).into())));
            } else {
                // No error names a program, as when the compiler crashes.
                groups.extend([cases.split_off(cases.len() / 2), cases]);
            }
        }
        verdicts.sort_by_key(|&(case, _)| case);
        Ok(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
    }

    fn write(&self, path: impl AsRef<Path>, text: &str) -> io::Result<()> {
        let path = self.directory.join(path);
        fs::create_dir_all(path.parent().expect("the file is in the directory"))?;
        fs::write(path, text)
    }

    fn write_case(&self, case: usize, program: &Node) -> io::Result<()> {
        let (prelude, items, modes) = match self.settings.core {
            Some(_) => ("cotangent::prelude::*", print::subject(program), MODES),
            None => ("std::convert::identity as constant", print::plain(program), "None"),
        };
        let mut text = format!("use {prelude};\nuse crate::runtime::effects::*;\nmod oracle;\n");
        for (number, item) in items.iter().enumerate() {
            if self.settings.scatter {
                self.write(format!("src/case_{case}/item_{number}.rs"), &format!("use super::*;\n{item}\n"))?;
                text += &format!("mod item_{number};\nuse item_{number}::*;\n");
            } else {
                text += &format!("{item}\n");
            }
        }
        // In the program's own file, so that an error in calling a derivative is traced to it.
        text +=
            &format!("pub const CASE: crate::Case = crate::Case {{ oracle: oracle::f, plain: f, modes: {modes} }};\n");
        self.write(format!("src/case_{case}/mod.rs"), &text)?;
        self.write(
            format!("src/case_{case}/oracle.rs"),
            &(ORACLE_IMPORTS.to_owned() + &print::oracle(program).join("\n")),
        )
    }

    /// Returns cargo's messages if the build fails.
    fn build(&self, cases: &[usize]) -> io::Result<Option<String>> {
        let modules: String = cases.iter().map(|case| format!("mod case_{case};\n")).collect();
        let arms: String =
            cases.iter().map(|case| format!("\"{case}\" => case_{case}::CASE.print_verdict(),\n")).collect();
        let main = format!(
            "#![allow(warnings)]\nmod runtime;\nuse runtime::check::Case;\n{modules}\
             #[global_allocator]\nstatic MEMORY: runtime::memory::Capped = runtime::memory::Capped;\n\
             fn main() {{\nmatch std::env::args().nth(1).unwrap().as_str() {{\n{arms}_ => unreachable!(),\n}}\n}}\n"
        );
        self.write("src/main.rs", &main)?;
        let output = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
            .args(["build", "--quiet", "--color=never", "--message-format=short", "--target-dir=target"])
            .args(self.settings.release.then_some("--release"))
            .current_dir(&self.directory)
            .output()?;
        Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
    }

    fn run(&self, case: usize) -> io::Result<Verdict> {
        let binary =
            self.directory.join(if self.settings.release { "target/release/batch" } else { "target/debug/batch" });
        // Unlike a pipe, a file cannot fill up while we wait.
        let log = self.directory.join("output");
        let file = File::create(&log)?;
        let mut command = Command::new(binary);
        command.arg(case.to_string()).env("RUST_BACKTRACE", "0").stdout(file.try_clone()?).stderr(file);
        let (mut child, start) = (command.spawn()?, Instant::now());
        let crash = loop {
            match child.try_wait()? {
                Some(status) => break (!status.success()).then_some("crash"),
                None if start.elapsed() < TIME_LIMIT => thread::sleep(Duration::from_millis(1)),
                None => {
                    child.kill()?;
                    child.wait()?;
                    break Some("timeout");
                }
            }
        };
        Ok(Verdict::from_output(&String::from_utf8_lossy(&fs::read(log)?), crash))
    }
}

/// The verdict on `case`, if one of cargo's short messages is an error in its files.
fn blame(messages: &str, case: usize) -> Option<Verdict> {
    let first_error = |prefix: String| {
        let mut own = messages.lines().filter(|line| line.replace('\\', "/").starts_with(&prefix));
        own.find_map(|line| Some(line[line.find(": error")? + ": ".len()..].to_owned()))
    };
    let invalid = first_error(format!("src/case_{case}/oracle.rs")).map(Verdict::Invalid);
    invalid.or_else(|| first_error(format!("src/case_{case}/")).map(Verdict::Refused))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_traced_to_their_programs() {
        let messages = "src/case_1/mod.rs:1:1: warning: unused\nsrc/case_12/item_3.rs:4:2: error: no\n\
                        src/case_2/mod.rs:1:1: error[E0425]: lost\nsrc/case_2/oracle.rs:1:1: error[E0425]: lost";
        assert_eq!(blame(messages, 1), None);
        assert_eq!(blame(messages, 12), Some(Verdict::Refused("error: no".into())));
        assert_eq!(blame(messages, 2), Some(Verdict::Invalid("error[E0425]: lost".into())));
    }
}
