//! Runs the net from the command line.

mod options;

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Mutex;
use std::{env, thread};

use cotangent_net::grammar;
use cotangent_net::print::Style;
use cotangent_net::scratch::Scratch;
use cotangent_net::shrink::shrink;
use cotangent_net::tree::Node;
use cotangent_net::verdict::Verdict;
use options::{Options, Task, USAGE};

/// Small, since what one round of shrinking removes makes the next one's builds faster.
const SHRINK_BATCH: usize = 16;

fn main() -> ExitCode {
    match Options::parse(env::args().skip(1)).map_err(io::Error::other).and_then(|options| run(&options)) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn run(options: &Options) -> io::Result<ExitCode> {
    match options.task {
        Task::Check => return check(options),
        Task::Print => {
            for seed in options.seeds.clone() {
                writeln!(io::stdout(), "// seed {seed}\n{}", listing(&options.program(seed)))?;
            }
        }
        Task::ListKinds => println!("{}", Vec::from_iter(grammar::kinds()).join("\n")),
        Task::Help => println!("{USAGE}"),
    }
    Ok(ExitCode::SUCCESS)
}

fn check(options: &Options) -> io::Result<ExitCode> {
    let scratch = |job: usize| Scratch::new(options.scratch.join(job.to_string()), options.settings.clone());
    let scratches: Vec<_> = (0..options.jobs.get()).map(scratch).collect::<Result<_, _>>()?;
    let mut verdicts = judge_seeds(options, &scratches)?;

    verdicts.sort_by_key(|(seed, verdict)| (!matches!(verdict, Verdict::Wrong(_)), *seed));
    for (seed, verdict) in verdicts.iter().filter(|(_, verdict)| !verdict.is_pass()).take(options.shrink) {
        let has_fault = |programs: &[Node]| -> io::Result<_> {
            Ok(scratches[0].judge(programs)?.iter().map(|other| other.is_like(verdict)).collect())
        };
        let small = [shrink(options.program(*seed), SHRINK_BATCH, has_fault)?];
        println!("\n// seed {seed}, shrunk: {}\n{}", scratches[0].judge(&small)?[0], listing(&small[0]));
    }

    let count = |wanted: fn(&Verdict) -> bool| verdicts.iter().filter(|(_, verdict)| wanted(verdict)).count();
    let passed = count(Verdict::is_pass);
    let distinct = BTreeSet::from_iter(options.seeds.clone().map(|seed| fingerprint(options, seed))).len();
    println!(
        "{distinct} distinct, {} wrong, {} refused, {} invalid, {} without slopes\n{passed} passed, {} failed",
        count(|verdict| matches!(verdict, Verdict::Wrong(_))),
        count(|verdict| matches!(verdict, Verdict::Refused(_))),
        count(|verdict| matches!(verdict, Verdict::Invalid(_))),
        count(|verdict| matches!(verdict, Verdict::PassedWithoutSlopes)),
        verdicts.len() - passed,
    );
    Ok(if passed == verdicts.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Shares the seeds out among the scratch crates, and prints each failure as it is found.
fn judge_seeds(options: &Options, scratches: &[Scratch]) -> io::Result<Vec<(u64, Verdict)>> {
    let (seeds, verdicts) = (Mutex::new(options.seeds.clone()), Mutex::new(Vec::new()));
    let log = options.log.as_ref().map(|path| File::options().create(true).append(true).open(path)).transpose()?;
    let work = |scratch: &Scratch| loop {
        let batch: Vec<_> = seeds.lock().unwrap().by_ref().take(options.batch.get()).collect();
        if batch.is_empty() {
            return io::Result::Ok(());
        }
        let programs: Vec<_> = batch.iter().map(|&seed| options.program(seed)).collect();
        for (seed, verdict) in batch.into_iter().zip(scratch.judge(&programs)?) {
            if !verdict.is_pass() {
                println!("seed {seed}: {verdict}");
            }
            if let Some(mut log) = log.as_ref() {
                log.write_all(format!("{seed} {:016x} {verdict}\n", fingerprint(options, seed)).as_bytes())?;
            }
            verdicts.lock().unwrap().push((seed, verdict));
        }
    };
    thread::scope(|scope| {
        let workers: Vec<_> = scratches.iter().map(|scratch| scope.spawn(|| work(scratch))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?;
    Ok(verdicts.into_inner().unwrap())
}

/// Equal for programs that differ only in their numbers.
fn fingerprint(options: &Options, seed: u64) -> u64 {
    let source = Style::Subject.whole(&options.program(seed)).concat();
    BuildHasherDefault::<DefaultHasher>::new().hash_one(source.replace(char::is_numeric, ""))
}

/// The program's source, laid out by rustfmt if that is installed.
fn listing(program: &Node) -> String {
    let source = Style::Subject.whole(program).join("\n\n");
    let format = || {
        let mut rustfmt = Command::new("rustfmt");
        rustfmt.args(["--edition=2024", "--config=max_width=120,use_small_heuristics=Max"]);
        let mut child = rustfmt.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        child.stdin.take()?.write_all(source.as_bytes()).ok()?;
        String::from_utf8(child.wait_with_output().ok().filter(|output| output.status.success())?.stdout).ok()
    };
    format().unwrap_or(source)
}
