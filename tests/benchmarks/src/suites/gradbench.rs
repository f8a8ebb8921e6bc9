//! The GradBench tool, at the largest default size of each problem. The inputs are stand-ins of the same cost.

use crate::measure::header;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

/// Numbers that are spread evenly over the unit interval.
fn numbers(len: usize, start: usize) -> Vec<f64> {
    (start..start + len).map(|i| ((i * i) as f64 * 0.618_033_988_749_895 + 0.3).fract()).collect()
}

fn matrix(rows: usize, columns: usize) -> Vec<Vec<f64>> {
    (0..rows).map(|row| numbers(columns, row * columns)).collect()
}

/// A hand of 22 bones and 10,000 vertices.
fn hand(points: usize) -> Value {
    let indices = |len, bound: usize| numbers(len, 0).iter().map(|u| (u * bound as f64) as usize).collect::<Vec<_>>();
    let parents: Vec<i32> = (0..22).map(|bone| if bone % 4 == 1 { 0 } else { bone - 1 }).collect();
    let model = json!({
        "parents": parents, "base_relatives": vec![matrix(4, 4); 22], "inverse_base_absolutes": vec![matrix(4, 4); 22],
        "base_positions": matrix(10_000, 4), "weights": matrix(10_000, 22), "is_mirrored": false,
        "triangles": indices(3 * 1084, 10_000).chunks(3).collect::<Vec<_>>(),
    });
    let data = json!({ "model": model, "correspondences": indices(points, 1084), "points": matrix(points, 3) });
    json!({ "theta": numbers(26, 0), "us": matrix(points, 2), "data": data })
}

fn scene(n: usize, m: usize, p: usize) -> Value {
    json!({ "n": n, "m": m, "p": p, "cam": numbers(11, 0), "x": [2, 3, 9], "w": 0.4, "feat": [1, 2] })
}

/// Each problem's name, its size, its function and that one's derivative, and its input.
fn problems() -> Vec<(&'static str, &'static str, [&'static str; 2], Value)> {
    let (adbench, cmpad) = (["objective", "jacobian"], ["primal", "gradient"]);
    let mixture = json!({
        "d": 64, "k": 100, "n": 1000, "m": 0, "gamma": 1, "x": matrix(1000, 64), "alpha": numbers(100, 0),
        "mu": matrix(100, 64), "q": matrix(100, 64), "l": matrix(100, 32 * 63),
    });
    let network = json!({
        "main_params": matrix(12, 28), "extra_params": matrix(3, 7), "state": matrix(12, 7), "sequence": matrix(8192, 7),
    });
    let points = matrix(10_000, 16);
    vec![
        ("ba", "p=31843", adbench, scene(49, 7776, 31_843)),
        ("ba", "p=1255268", adbench, scene(356, 226_730, 1_255_268)),
        ("det", "ell=11", cmpad, json!({ "ell": 11, "A": numbers(121, 0) })),
        ("gmm", "d=64 k=100", adbench, mixture),
        ("ht", "N=100", adbench, hand(100)),
        ("ht", "N=100000", adbench, hand(100_000)),
        ("kmeans", "k=1000 n=10000 d=16", ["cost", "dir"], json!({ "points": points, "centroids": points[9000..] })),
        ("llsq", "n=16392", cmpad, json!({ "x": numbers(128, 0), "n": 16_392 })),
        ("lse", "n=1280000", cmpad, json!({ "x": numbers(1_280_000, 0) })),
        ("lstm", "L=6 c=8192", adbench, network),
        ("ode", "n=100000 s=100", cmpad, json!({ "x": numbers(100_000, 0), "s": 100 })),
    ]
}

/// The most memory that a process has held, in MiB, where the system says.
fn peak_mib(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kib / 1024)
}

/// The best time of each function, in nanoseconds, and the peak memory of a tool that ran both.
fn measure(module: &str, functions: [&str; 2], mut input: Value) -> std::io::Result<([u64; 2], Option<u64>)> {
    let mut command = Command::new(env!("CARGO"));
    command.args(["run", "--quiet", "--release", "-p", "gradbench"]);
    let mut tool =
        command.current_dir(env!("CARGO_MANIFEST_DIR")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut requests, replies) = tool.stdin.take().zip(tool.stdout.take()).expect("both pipes were asked for");
    let (mut replies, mut best) = (BufReader::new(replies), [u64::MAX; 2]);
    // A first run also pays for the pages of its output.
    (input["min_runs"], input["min_seconds"]) = (json!(2), json!(0.25));
    // They take turns, so that a noisy machine slows them alike.
    for which in [0, 1].repeat(3) {
        let request =
            json!({ "id": 0, "kind": "evaluate", "module": module, "function": functions[which], "input": input });
        requests.write_all((request.to_string() + "\n").as_bytes())?;
        let mut line = String::new();
        replies.read_line(&mut line)?;
        let reply: Value = serde_json::from_str(&line)?;
        let timings = reply["timings"].as_array().unwrap_or_else(|| panic!("{module} failed: {}", reply["error"]));
        best[which] = timings.iter().filter_map(|timing| timing["nanoseconds"].as_u64()).fold(best[which], u64::min);
    }
    let peak = peak_mib(tool.id());
    drop(requests);
    tool.wait()?;
    Ok((best, peak))
}

pub fn run() {
    header(&["Problem", "Size"], &["Objective, ms", "Derivative", "Process, MiB"]);
    for (module, size, functions, input) in problems() {
        let ([plain, derivative], peak) = measure(module, functions, input).expect("the tool runs");
        let (millis, ratio) = (plain as f64 / 1e6, derivative as f64 / plain as f64);
        let peak = peak.map_or(String::new(), |peak| peak.to_string());
        println!("| {module} | {size} | {millis:.2} | {ratio:.1} | {peak} |");
    }
}
