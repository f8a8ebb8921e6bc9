//! Builds many programs in one crate, and runs each in a process of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use crate::items::{self, Item};
use crate::print::{self, Style};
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

/// Without unwinding there is less code to generate, and a panic is a crash either way.
const MANIFEST: &str = "[package]\nname = \"batch\"\nedition = \"2024\"\n[workspace]\n\
                        [profile.dev]\ndebug = false\nincremental = false\npanic = \"abort\"\ncodegen-units = 1\n\
                        [dependencies]\n";
const MODES: &str = "Some((|x| f::value_and_grad(x), |x, v| f::forward(Duplicated(x, &v[..]))))";

/// How programs are built.
#[derive(Clone, Default)]
pub struct Settings {
    /// The cotangent crate under test. Without one the programs are built as plain Rust, which tests the net itself.
    pub core: Option<PathBuf>,
    /// Whether each item gets a module and a file of its own. Otherwise the fixed ones are in another crate.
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
        let mut manifest = MANIFEST.to_owned();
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
        scratch.write_library()?;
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

    fn style(&self) -> Style {
        if self.settings.core.is_some() { Style::Subject } else { Style::Plain }
    }

    /// The runtime and the fixed items, which are then built once for all batches.
    fn write_library(&self) -> io::Result<()> {
        for (name, text) in RUNTIME {
            self.write(format!("src/runtime/{name}.rs"), text)?;
        }
        let mut text = "#![allow(warnings)]\nextern crate self as batch;\npub mod runtime;\n".to_owned();
        for style in [self.style(), Style::Oracle] {
            for item in items::all() {
                let others: Vec<_> = item.needs().into_iter().filter(|other| other.name != item.name).collect();
                let (module, source) = (module(style, &item), style.convert(item.source));
                text += &format!("pub mod {module} {{\n{}{source}\n}}\n", imports(style, &others));
            }
        }
        self.write("src/lib.rs", &text)
    }

    fn write_case(&self, case: usize, program: &Node) -> io::Result<()> {
        // Methods can be added only to a type of the same crate.
        let has_copies = self.settings.scatter || Style::Plain.own(program).iter().any(|item| item.contains(" impl "));
        let print = |style: Style| match has_copies {
            true => (imports(style, &[]), style.whole(program)),
            false => (imports(style, &print::fixed(program)), style.own(program)),
        };
        let (mut text, items) = print(self.style());
        for (number, item) in items.iter().enumerate() {
            if self.settings.scatter {
                self.write(format!("src/case_{case}/item_{number}.rs"), &format!("use super::*;\n{item}\n"))?;
                text += &format!("mod item_{number};\nuse item_{number}::*;\n");
            } else {
                text += &format!("{item}\n");
            }
        }
        // In the program's own file, so that an error in calling a derivative is traced to it.
        let modes = if self.settings.core.is_some() { MODES } else { "None" };
        text += &format!(
            "mod oracle;\npub const CASE: crate::Case = crate::Case {{ oracle: oracle::f, plain: f, modes: {modes} }};\n"
        );
        self.write(format!("src/case_{case}/mod.rs"), &text)?;
        let (text, items) = print(Style::Oracle);
        self.write(format!("src/case_{case}/oracle.rs"), &(text + &items.join("\n")))
    }

    /// Returns cargo's messages if the build fails.
    fn build(&self, cases: &[usize]) -> io::Result<Option<String>> {
        let modules: String = cases.iter().map(|case| format!("mod case_{case};\n")).collect();
        let arms: String =
            cases.iter().map(|case| format!("\"{case}\" => case_{case}::CASE.print_verdict(),\n")).collect();
        let main = format!(
            "#![allow(warnings)]\nuse batch::runtime::{{check::Case, memory::Capped}};\n{modules}\
             #[global_allocator]\nstatic MEMORY: Capped = Capped;\n\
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

fn module(style: Style, item: &Item) -> String {
    format!("{}_{}", if style == Style::Oracle { "oracle" } else { "subject" }, item.name)
}

fn imports(style: Style, fixed: &[Item]) -> String {
    let prelude = match style {
        Style::Subject => "cotangent::prelude::*",
        Style::Plain => "std::convert::identity as constant",
        Style::Oracle => "batch::runtime::dual::{Dual as f64, Lift, constant, draw, lit, seen}",
    };
    let fixed: String = fixed.iter().map(|item| format!("use batch::{}::*;\n", module(style, item))).collect();
    format!("use {prelude};\nuse batch::runtime::effects::*;\n{fixed}")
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
