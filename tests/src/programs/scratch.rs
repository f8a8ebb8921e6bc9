//! Builds batches of programs in a crate of their own, and runs each in a process of its own.

use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use serde_json::Value;

use super::check::Kind;
use super::{Failure, Report, generate};

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Ends each program's file, so that an error in calling a derivative is traced to that program.
const ENTRY: &str = "
pub fn main() {
    let subject = crate::check::Subject {
        value: f,
        value_and_grad: |x| f::value_and_grad(x),
        forward: |x, tangent| f::forward(Duplicated(x, tangent)),
        reverse: |x, shadow, seed| f::reverse(Duplicated(x, shadow), seed).0,
        hessian: HESSIAN,
    };
    subject.print_verdict(POINTS);
}
";

pub struct Options {
    /// Where the crate and its build go. Concurrent runs must not share it.
    pub directory: PathBuf,
    /// Programs per build.
    pub batch: NonZeroUsize,
    pub release: bool,
    /// Costs a slow first build, which pays off over many programs.
    pub optimised_macro: bool,
}

impl Default for Options {
    fn default() -> Self {
        let batch = const { NonZeroUsize::new(25).unwrap() };
        Self { directory: workspace().join("target/random-programs"), batch, release: false, optimised_macro: false }
    }
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are a member of the workspace")
}

/// A crate that depends on `cotangent` and holds one batch at a time.
pub struct Scratch {
    options: Options,
}

impl Scratch {
    /// Builds the crate empty, so that a broken `cotangent` is not blamed on the programs.
    pub fn new(options: Options) -> io::Result<Self> {
        let scratch = Self { options };
        fs::create_dir_all(scratch.path("src"))?;
        let macro_level = u8::from(scratch.options.optimised_macro);
        let manifest = format!(
            "[package]\nname = \"batch\"\nedition = \"2024\"\n\n[workspace]\n\n\
             [dependencies]\ncotangent = {{ path = {:?} }}\n\n[profile.dev]\ndebug = false\nincremental = false\n\
             codegen-units = 1\n\n[profile.dev.build-override]\nopt-level = {macro_level}\n",
            workspace().join("core"),
        );
        fs::write(scratch.path("Cargo.toml"), manifest)?;
        // With the workspace's versions, nothing needs to be downloaded.
        fs::copy(workspace().join("Cargo.lock"), scratch.path("Cargo.lock"))?;
        fs::write(scratch.path("src/check.rs"), include_str!("check.rs"))?;

        let output = scratch.build(&[])?;
        if !output.status.success() {
            return Err(io::Error::other(format!("the empty scratch crate does not build:\n{}", explain(&output))));
        }
        Ok(scratch)
    }

    /// Checks the program of each seed, and calls `progress` after each batch.
    pub fn check(&self, mut seeds: Range<u64>, mut progress: impl FnMut(&Report)) -> io::Result<Report> {
        let mut report = Report::default();
        while !seeds.is_empty() {
            let batch: Vec<u64> = seeds.by_ref().take(self.options.batch.get()).collect();
            for &seed in &batch {
                fs::write(self.path(&source_file(seed)), generate(seed) + ENTRY)?;
            }
            self.check_batch(&batch, &mut report)?;
            report.programs += batch.len();
            progress(&report);
        }
        Ok(report)
    }

    fn check_batch(&self, seeds: &[u64], report: &mut Report) -> io::Result<()> {
        if seeds.is_empty() {
            return Ok(());
        }
        let output = self.build(seeds)?;
        if output.status.success() {
            return seeds.iter().try_for_each(|&seed| self.run(seed, report));
        }

        let errors = errors(&output);
        let mut rest = Vec::new();
        for &seed in seeds {
            let own = errors.iter().find(|error| error.replace('\\', "/").contains(&source_file(seed))).cloned();
            match own.or_else(|| (seeds.len() == 1).then(|| explain(&output))) {
                Some(detail) => report.failures.push(Failure { seed, kind: Kind::Refused, detail }),
                None => rest.push(seed),
            }
        }
        if rest.len() < seeds.len() {
            // Errors of an early phase hide those of later ones, so the rest may fail in turn.
            return self.check_batch(&rest, report);
        }
        // No error names a program, as when the compiler crashes.
        let (first, second) = seeds.split_at(seeds.len() / 2);
        self.check_batch(first, report)?;
        self.check_batch(second, report)
    }

    fn build(&self, seeds: &[u64]) -> io::Result<Output> {
        let modules: String = seeds.iter().map(|seed| format!("mod seed_{seed};\n")).collect();
        let arms: String = seeds.iter().map(|seed| format!("        \"{seed}\" => seed_{seed}::main(),\n")).collect();
        let main = format!(
            "#![allow(warnings)]\nmod check;\n{modules}\nfn main() {{\n    \
             match std::env::args().nth(1).expect(\"a seed\").as_str() {{\n{arms}        \
             seed => panic!(\"seed {{seed}} is not in this batch\"),\n    }}\n}}\n"
        );
        fs::write(self.path("src/main.rs"), main)?;
        Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
            .args(["build", "--quiet", "--message-format=json", "--target-dir=target"])
            .args(self.options.release.then_some("--release"))
            .current_dir(&self.options.directory)
            .output()
    }

    fn run(&self, seed: u64, report: &mut Report) -> io::Result<()> {
        let (kind, detail) = match self.execute(seed)? {
            (None, _) => (Kind::Crashed, format!("still running after {TIME_LIMIT:?}")),
            (Some(status), text) if !status.success() => (Kind::Crashed, format!("{status}{text}")),
            (Some(_), text) => {
                if let Some((points, skipped)) = passed(&text) {
                    report.points += points;
                    report.skipped += skipped;
                    return Ok(());
                }
                failed(&text).unwrap_or((Kind::Crashed, text))
            }
        };
        report.failures.push(Failure { seed, kind, detail });
        Ok(())
    }

    /// Returns the program's status, unless it ran out of time, and all that it printed.
    fn execute(&self, seed: u64) -> io::Result<(Option<ExitStatus>, String)> {
        let binary = self.path(if self.options.release { "target/release/batch" } else { "target/debug/batch" });
        // Unlike a pipe, a file cannot fill up while we wait.
        let log = File::create(self.path("output"))?;
        let mut child = Command::new(binary).arg(seed.to_string()).stdout(log.try_clone()?).stderr(log).spawn()?;
        let start = Instant::now();
        while child.try_wait()?.is_none() && start.elapsed() < TIME_LIMIT {
            thread::sleep(Duration::from_millis(2));
        }
        let status = child.try_wait()?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        Ok((status, String::from_utf8_lossy(&fs::read(self.path("output"))?).into_owned()))
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.options.directory.join(relative)
    }
}

fn source_file(seed: u64) -> String {
    format!("src/seed_{seed}.rs")
}

fn passed(verdict: &str) -> Option<(usize, usize)> {
    let (points, skipped) = verdict.strip_prefix("ok: ")?.trim().split_once(' ')?;
    Some((points.parse().ok()?, skipped.parse().ok()?))
}

fn failed(verdict: &str) -> Option<(Kind, String)> {
    let (name, detail) = verdict.split_once(": ")?;
    Some((Kind::ALL.into_iter().find(|kind| kind.name() == name)?, detail.to_owned()))
}

/// The compiler's errors, as it would have printed them.
fn errors(output: &Output) -> Vec<String> {
    let records = output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    records
        .filter(|record: &Value| record["message"]["level"] == "error")
        .filter_map(|record| record["message"]["rendered"].as_str().map(str::to_owned))
        .collect()
}

fn explain(output: &Output) -> String {
    errors(output).concat() + &String::from_utf8_lossy(&output.stderr)
}
