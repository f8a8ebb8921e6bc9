//! Prints the tables of the book's performance page, as Markdown.
//!
//! ```text
//! RUSTFLAGS="-C target-cpu=native" cargo run --release -p cotangent-benchmarks --features peers [-- SUITE..]
//! ```

mod chart;
mod measure;
mod suites;
mod workloads;

use std::process::ExitCode;

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = wanted.iter().find(|wanted| suites::ALL.iter().all(|(name, _)| name != wanted)) {
        let names: Vec<_> = suites::ALL.iter().map(|(name, _)| *name).collect();
        eprintln!("there is no suite `{unknown}`; name some of {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    for (name, run) in suites::ALL.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name)) {
        println!("\n## {name}\n");
        run();
    }
    ExitCode::SUCCESS
}
