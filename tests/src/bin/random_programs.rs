//! Checks the derivatives of random programs, and reports each seed that fails.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use cotangent_tests::programs::{self, Options, Report, Scratch};

const USAGE: &str = "\
usage: random_programs FIRST..END [--batch SIZE] [--release] [--dir DIR]
       random_programs --print SEED

  FIRST..END    the seeds to check, END excluded; one number checks one seed
  --batch SIZE  programs per build (default 25)
  --release     optimise the programs
  --dir DIR     where to build (default target/random-programs); concurrent runs each need their own
  --print SEED  print one program";

enum Task {
    Help,
    Print(u64),
    Check(Range<u64>, Options),
}

fn main() -> ExitCode {
    let outcome = parse(std::env::args().skip(1)).map_err(|error| format!("{error}\n\n{USAGE}")).and_then(run);
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Task, String> {
    let mut options = Options::default();
    let mut seeds = None;
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
        match argument.as_str() {
            "-h" | "--help" => return Ok(Task::Help),
            "--print" => return Ok(Task::Print(number(&value()?)?)),
            "--batch" => options.batch = value()?.parse().map_err(|_| "--batch needs a positive number")?,
            "--dir" => options.directory = PathBuf::from(value()?),
            "--release" => options.release = true,
            other if other.starts_with('-') || seeds.is_some() => return Err(format!("unexpected `{other}`")),
            range => {
                seeds = Some(match range.split_once("..") {
                    Some((first, end)) => number(first)?..number(end)?,
                    None => number(range)?..number(range)?.saturating_add(1),
                });
            }
        }
    }
    Ok(Task::Check(seeds.filter(|seeds| !seeds.is_empty()).ok_or("no seeds to check")?, options))
}

fn number(text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| format!("`{text}` is not a seed"))
}

fn run(task: Task) -> Result<ExitCode, String> {
    match task {
        Task::Help => println!("{USAGE}"),
        Task::Print(seed) => print!("{}", programs::generate(seed)),
        Task::Check(seeds, options) => {
            let report = check(seeds, options).map_err(|error| error.to_string())?;
            println!("{report}");
            if !report.failures.is_empty() {
                return Ok(ExitCode::FAILURE);
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn check(seeds: Range<u64>, mut options: Options) -> std::io::Result<Report> {
    let total = seeds.end - seeds.start;
    options.optimised_macro = total > 200;
    let mut shown = 0;
    Scratch::new(options)?.check(seeds, |report| {
        for failure in &report.failures[shown..] {
            println!("{failure}\n");
        }
        shown = report.failures.len();
        eprintln!("{} of {total} checked, {shown} failed", report.programs);
    })
}
