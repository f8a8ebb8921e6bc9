//! A tool for the GradBench suite: answers each JSON line on standard input with one on standard output.

mod evaluation;
mod problems;
mod protocol;

use std::io::{self, BufRead, BufWriter, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    match serve(io::stdin().lock(), BufWriter::new(io::stdout().lock())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("gradbench: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    // Lines are read as bytes, so that invalid UTF-8 is one more malformed request.
    for line in input.split(b'\n') {
        let line = line?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if line.trim_ascii().is_empty() {
            continue;
        }
        serde_json::to_writer(&mut output, &protocol::answer(line))?;
        output.write_all(b"\n")?;
        output.flush()?;
    }
    Ok(())
}
