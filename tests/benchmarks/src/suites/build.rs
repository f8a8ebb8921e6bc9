//! What the attribute adds to a build, in a scratch crate under `target/`.

use crate::measure::{header, seconds};
use std::fs;
use std::path::Path;
use std::process::Command;

/// A program whose function has `count` statements: arithmetic, calls and branches in turn.
fn program(count: usize, is_annotated: bool) -> String {
    let (attribute, uses) = match is_annotated {
        true => ("#[cotangent::autodiff]", "(f::grad(&x), f::forward(cotangent::Duplicated(&x, &x)))"),
        false => ("", "f(&x)"),
    };
    let statements = (2..count).map(|i| {
        let (a, b) = (format!("v{}", i - 1), format!("v{}", i - 2));
        let value = match i % 10 {
            0 => format!("helper({a}, {b})"),
            5 => format!("if {a} > 0.3 {{ {a} }} else {{ {b} + x[2] }}"),
            1 | 4 | 7 => format!("{a} * {b} + x[{}]", i % 8),
            2 | 8 => format!("{a}.sin() - {b}"),
            _ => format!("{a} / (1.0 + {b} * {b})"),
        };
        format!("let v{i}: f64 = {value};\n")
    });
    let (statements, last) = (statements.collect::<String>(), count - 1);
    format!(
        "#[allow(dead_code)] {attribute} fn helper(a: f64, b: f64) -> f64 {{ a * b.cos() }}
         {attribute} fn f(x: &[f64]) -> f64 {{ let v0 = x[0]; let v1 = x[1]; {statements} v{last} }}
         fn main() {{ let x = std::hint::black_box([0.5; 8]); println!(\"{{:?}}\", {uses}); }}"
    )
}

/// The seconds that a command takes, or NaN if it fails.
fn cargo(root: &Path, arguments: &[&str]) -> f64 {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments).arg("--quiet").current_dir(root);
    command.env("CARGO_INCREMENTAL", "0").env("CARGO_TARGET_DIR", root.join("target"));
    let mut passed = false;
    let time = seconds(1, || passed = command.status().is_ok_and(|status| status.success()));
    if passed { time } else { f64::NAN }
}

pub fn run() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let root = repository.join("target/build-time");
    let write = |name: &str, text: &str| fs::write(root.join(name), text).expect("`target/` can be written");
    fs::create_dir_all(root.join("src")).expect("`target/` can be written");
    let package = "[package]\nname = \"scratch\"\nedition = \"2024\"\n[workspace]\n";
    write("Cargo.toml", &format!("{package}[dependencies]\ncotangent.path = {:?}\n", repository.join("core")));
    write("src/main.rs", "fn main() {}");
    cargo(&root, &["fetch"]);

    let commands = [&["check"][..], &["build"], &["build", "--release"]];
    header(&["What is built"], &["`cargo check`, s", "`cargo build`, s", "`cargo build --release`, s"]);
    let cell = |time: f64| if time.is_nan() { "fails".to_owned() } else { format!("{time:.2}") };
    let row = |label: &str, times: [f64; 3]| {
        println!("| {label} | {} |", times.map(cell).join(" | "));
        assert!(times.iter().all(|time| time.is_finite()), "the scratch crate builds");
    };
    let from_clean = |command| {
        cargo(&root, &["clean"]);
        cargo(&root, command)
    };
    row("cotangent and its dependencies, from clean", commands.map(from_clean));
    commands.into_iter().for_each(|command| _ = cargo(&root, command));
    for (count, is_annotated) in [10, 100, 1000].into_iter().flat_map(|count| [(count, false), (count, true)]) {
        let rebuild = |command| {
            write("src/main.rs", &program(count, is_annotated));
            cargo(&root, command)
        };
        let times = commands.map(|command| rebuild(command).min(rebuild(command)));
        row(&format!("{count} statements, {}", if is_annotated { "with both derivatives" } else { "plain" }), times);
    }
}
