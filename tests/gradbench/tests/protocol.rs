//! Drives the GradBench tool through its protocol, on inputs whose answers can be worked out by hand.

use std::f64::consts::{LN_2, PI};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

struct Tool {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Tool {
    fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gradbench"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        Self { process, replies }
    }

    /// Waits for the reply with the input still open, as the suite does.
    fn send_line(&mut self, line: &[u8]) -> Value {
        self.process.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    fn send(&mut self, request: Value) -> Value {
        self.send_line(request.to_string().as_bytes())
    }

    fn evaluate(&mut self, module: &str, function: &str, mut input: Value) -> Value {
        if let Some(fields) = input.as_object_mut() {
            fields.entry("min_seconds").or_insert(json!(0));
        }
        let reply =
            self.send(json!({ "id": 7, "kind": "evaluate", "module": module, "function": function, "input": input }));
        assert_eq!(reply["id"], 7);
        reply
    }

    #[track_caller]
    fn expect(&mut self, module: &str, function: &str, input: Value, output: Value) {
        let reply = self.evaluate(module, function, input);
        assert!(reply["success"] == true && close(&reply["output"], &output), "expected {output} in {reply}");
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        // `wait` closes the tool's input, which must end it cleanly.
        let status = self.process.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the tool ended with {status}");
    }
}

fn close(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-12,
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| close(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| close(a, b))
        }
        _ => false,
    }
}

#[track_caller]
fn assert_error(reply: &Value, text: &str) {
    assert!(reply["success"] == false && reply["error"].as_str().unwrap().contains(text), "no `{text}` in {reply}");
}

#[test]
fn each_kind_of_request_gets_its_reply() {
    let mut tool = Tool::start();
    assert_eq!(tool.send(json!({ "id": 0, "kind": "start", "eval": "lse" })), json!({ "id": 0, "tool": "cotangent" }));
    assert_eq!(tool.send(json!({ "id": 1, "kind": "define", "module": "lse" })), json!({ "id": 1, "success": true }));
    assert_eq!(tool.send(json!({ "id": 2, "kind": "analysis", "of": 1, "valid": true })), json!({ "id": 2 }));
    assert_eq!(tool.send(json!({ "id": 3, "kind": "unheard of" })), json!({ "id": 3 }));
    assert_error(&tool.send(json!({ "id": 4, "kind": "define", "module": "chess" })), "unknown module `chess`");
}

#[test]
fn timings_meet_both_minimums() {
    let mut tool = Tool::start();
    let mut timings = |input: Value| -> Vec<u64> {
        let reply = tool.evaluate("llsq", "primal", input);
        let timings = reply["timings"].as_array().unwrap();
        assert!(timings.iter().all(|timing| timing["name"] == "evaluate"));
        timings.iter().map(|timing| timing["nanoseconds"].as_u64().unwrap()).collect()
    };
    assert_eq!(timings(json!({ "x": [1], "n": 2, "min_runs": 0 })).len(), 1);
    assert_eq!(timings(json!({ "x": [1], "n": 2, "min_runs": 5 })).len(), 5);
    assert!(timings(json!({ "x": [1], "n": 1000, "min_seconds": 0.01 })).iter().sum::<u64>() >= 10_000_000);
}

#[test]
fn hello() {
    let mut tool = Tool::start();
    tool.expect("hello", "square", json!(3), json!(9));
    tool.expect("hello", "double", json!(-1.5), json!(-3));
}

#[test]
fn lse_does_not_overflow() {
    let mut tool = Tool::start();
    let input = json!({ "x": [1000.0, 1000.0 + 3.0_f64.ln()], "min_runs": 3 });
    tool.expect("lse", "primal", input.clone(), json!(1000.0 + 2.0 * LN_2));
    tool.expect("lse", "gradient", input, json!([0.25, 0.75]));
}

#[test]
fn llsq() {
    // At t = -1, 0 and 1, the polynomial 1 + 2t + 3t² exceeds the sign by 3, 1 and 5.
    let mut tool = Tool::start();
    let input = json!({ "x": [1, 2, 3], "n": 3, "min_runs": 3 });
    tool.expect("llsq", "primal", input.clone(), json!(17.5));
    tool.expect("llsq", "gradient", input, json!([9, 2, 8]));
}

/// Two equal components in one dimension, where the triangles are empty.
fn twin_components() -> Value {
    json!({
        "d": 1, "k": 2, "n": 1, "m": 0, "gamma": 1, "x": [[3]],
        "alpha": [0.5, 0.5], "mu": [[1], [1]], "q": [[0], [0]], "l": [[], []], "min_runs": 3,
    })
}

#[test]
fn gmm_shares_a_point_between_equal_components() {
    let mut tool = Tool::start();
    tool.expect("gmm", "objective", twin_components(), json!(-3.0 - 0.5 * (2.0 * PI).ln() - 2.0 * LN_2));
    let gradient = json!({ "alpha": [0, 0], "mu": [[1], [1]], "q": [[-2.5], [-2.5]], "l": [[], []] });
    tool.expect("gmm", "jacobian", twin_components(), gradient);
}

#[test]
fn gmm_packs_triangles_by_columns() {
    // Four dimensions are the fewest that tell columns from rows. Q₃₀ = 2, so Q x = (1, 2, 3, 6).
    let input = json!({
        "d": 4, "k": 1, "n": 1, "m": 1, "gamma": 2, "x": [[1, 2, 3, 4]],
        "alpha": [0], "mu": [[0, 0, 0, 0]], "q": [[0, 0, 0, 0]], "l": [[0, 0, 2, 0, 0, 0]],
    });
    let mut tool = Tool::start();
    let ln_multigamma = 4.0 * PI.ln() + 0.75_f64.ln();
    let value = -25.0 - 2.0 * (2.0 * PI).ln() - 16.0 + 12.0 * LN_2 - ln_multigamma;
    tool.expect("gmm", "objective", input.clone(), json!(value));
    let gradient =
        json!({ "alpha": [0], "mu": [[13, 2, 3, 6]], "q": [[-3, -6, -11, -26]], "l": [[-2, -3, -14, -6, -12, -18]] });
    tool.expect("gmm", "jacobian", input, gradient);
}

#[test]
fn det_has_the_cofactors_as_its_gradient() {
    let (mut tool, input) = (Tool::start(), json!({ "ell": 3, "A": [1, 2, 3, 0, 4, 5, 1, 0, 6] }));
    tool.expect("det", "primal", input.clone(), json!(22));
    tool.expect("det", "gradient", input, json!([24, 5, -4, -12, 3, 2, -2, -5, 4]));
}

#[test]
fn ode_is_exact_on_polynomials() {
    // The solution is x₀t, x₀x₁t²/2 and x₀x₁x₂t³/6.
    let (mut tool, input) = (Tool::start(), json!({ "x": [3, 2, 0.5], "s": 2 }));
    tool.expect("ode", "primal", input.clone(), json!([6, 12, 4]));
    tool.expect("ode", "gradient", input, json!([4.0 / 3.0, 2, 8]));
}

#[test]
fn kmeans_steps_to_the_means() {
    let input = json!({ "points": [[0, 0], [2, 4], [20, 20]], "centroids": [[2, 1], [19, 22]] });
    let mut tool = Tool::start();
    tool.expect("kmeans", "cost", input.clone(), json!(19));
    tool.expect("kmeans", "dir", input, json!([[1, -1], [-1, 2]]));
}

#[test]
fn ba_differentiates_a_camera_that_is_not_turned() {
    let camera = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0];
    let input = json!({ "n": 1, "m": 1, "p": 1, "cam": camera, "x": [1, 0, 1], "w": 1, "feat": [0, 0] });
    let rows = [[0, 2, 0, -1, 0, 1, 1, 1, 0, 1, 1, 1, 0, -1, 1], [-1, 0, 1, 0, -1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0]];
    let (columns, values): (Vec<_>, _) =
        ((0..15).chain(0..15).chain([14]).collect(), [&rows.concat()[..], &[-2]].concat());
    Tool::start().expect(
        "ba",
        "jacobian",
        input,
        json!({ "rows": [0, 15, 30, 31, 31], "cols": columns, "vals": values }),
    );
}

/// Compares a derivative's `column`, for the input at `pointer`, with central differences of `objective`.
#[track_caller]
fn assert_slope(module: &str, input: &Value, pointer: &str, column: impl Fn(&Value) -> Vec<f64>) {
    let mut tool = Tool::start();
    let [up, down] = [1e-6, -1e-6].map(|step| {
        let mut moved = input.clone();
        *moved.pointer_mut(pointer).unwrap() = json!(input.pointer(pointer).unwrap().as_f64().unwrap() + step);
        let output = tool.evaluate(module, "objective", moved)["output"].take();
        output.as_f64().map_or_else(|| serde_json::from_value(output).unwrap(), |value| vec![value])
    });
    let found = column(&tool.evaluate(module, "jacobian", input.clone())["output"]);
    assert!(found.len() == up.len() && found.iter().any(|slope| slope.abs() > 1e-4), "{pointer}: {found:?}");
    for ((up, down), found) in up.iter().zip(down).zip(found) {
        assert!(((up - down) / 2e-6 - found).abs() < 1e-6 * (1.0 + found.abs()), "{pointer}");
    }
}

fn matrix(rows: usize, columns: usize) -> Vec<Vec<f64>> {
    (0..rows).map(|i| (0..columns).map(|j| 0.5 * ((7 * i + j * j + 1) as f64).sin()).collect()).collect()
}

#[test]
fn lstm_matches_differences() {
    let input = json!({ "main_params": matrix(4, 8), "extra_params": matrix(3, 2), "state": matrix(4, 2), "sequence": matrix(4, 2) });
    for (pointer, position) in [("/main_params/3/7", 31), ("/extra_params/1/0", 34)] {
        assert_slope("lstm", &input, pointer, |gradient| vec![gradient[position].as_f64().unwrap()]);
    }
}

#[test]
fn ht_matches_differences() {
    let parents: Vec<i32> = (0..22).map(|bone| if bone % 4 == 1 { 0 } else { bone - 1 }).collect();
    let model = json!({
        "parents": parents, "base_relatives": vec![matrix(4, 4); 22], "inverse_base_absolutes": vec![matrix(4, 4); 22],
        "base_positions": matrix(4, 4), "weights": matrix(4, 22), "triangles": [[3, 0, 2]], "is_mirrored": true,
    });
    let data = json!({ "model": model, "correspondences": [0], "points": [[1, 2, 3]] });
    let input = json!({ "theta": matrix(1, 26)[0], "us": [[0.2, 0.3]], "data": data });
    for (pointer, column) in [("/us/0/1", 1), ("/theta/0", 2), ("/theta/4", 6), ("/theta/7", 9), ("/theta/24", 26)] {
        assert_slope("ht", &input, pointer, |rows| (0..3).map(|row| rows[row][column].as_f64().unwrap()).collect());
    }
}

#[test]
fn nested_problems_have_one_answer_in_all_modes() {
    let mut tool = Tool::start();
    for modes in ["ff", "fr", "rf", "rr"] {
        tool.expect("particle", modes, json!({ "w": 0.0 }), json!(0.207_191_874_648_611_6));
        tool.expect("saddle", modes, json!({ "start": [1.0, 1.0] }), json!(vec![8.246_324_826_140_356e-6; 4]));
    }
}

#[test]
fn malformed_lines_do_not_end_the_run() {
    let mut tool = Tool::start();
    assert_error(&tool.send_line(b"{\"id\": 1, "), "not valid JSON");
    assert_error(&tool.send_line(b"\xff\xfe"), "not valid JSON");
    assert_error(&tool.send_line(&[b'['; 100_000]), "not valid JSON");
    assert_error(&tool.send(json!([1, 2])), "integer `id`");
    assert_error(&tool.send(json!({ "id": 1 })), "missing field `kind`");
    assert_error(&tool.send(json!({ "id": 1, "kind": "evaluate", "module": "lse" })), "missing field `function`");
    tool.expect("hello", "square", json!(2), json!(4));
}

#[test]
fn failed_evaluations_do_not_end_the_run() {
    let mut tool = Tool::start();
    assert_error(&tool.evaluate("lse", "hessian", json!({})), "expected one of: primal, gradient");
    assert_error(&tool.evaluate("lse", "primal", json!(1)), "expected an object");
    assert_error(&tool.evaluate("lse", "primal", json!({ "x": [] })), "`x` must not be empty");
    assert_error(&tool.evaluate("lse", "primal", json!({ "x": [1], "min_runs": -1 })), "`min_runs`");
    assert_error(&tool.evaluate("llsq", "gradient", json!({ "x": [1] })), "missing field `n`");
    assert_error(&tool.evaluate("llsq", "gradient", json!({ "x": [1], "n": 1 })), "at least 2");
    assert_error(&tool.evaluate("hello", "square", json!(1e200)), "infinite or NaN");
    for (field, value, error) in [
        ("d", json!(0), "must be positive"),
        ("n", json!(2), "`x` has 1 rows, expected 2"),
        ("alpha", json!([0]), "`alpha` has length 1, expected 2"),
        ("mu", json!([[1], [1, 2]]), "row 1 of `mu` has length 2, expected 1"),
    ] {
        let mut input = twin_components();
        input[field] = value;
        assert_error(&tool.evaluate("gmm", "jacobian", input), error);
    }
    tool.expect("hello", "square", json!(2), json!(4));
}

#[test]
fn absurd_sizes_are_refused_at_once() {
    let mut tool = Tool::start();
    let mut prior = twin_components();
    prior["m"] = json!(4_000_000_000_u64);
    let scene = json!({ "n": 1, "m": 1, "p": 99_000_000, "cam": vec![1; 11], "x": [1, 2, 3], "w": 1, "feat": [0, 0] });
    let trillion = 1_000_000_000_000_u64;
    for (module, function, input, limit) in [
        ("ode", "gradient", json!({ "x": [1], "s": trillion }), 100_000),
        ("ba", "jacobian", scene, 60_000_000),
        ("lse", "primal", json!({ "x": [1], "min_runs": trillion }), 250_000),
        ("lse", "primal", json!({ "x": [1], "min_seconds": trillion }), 1000),
        ("det", "primal", json!({ "A": vec![1; 900], "ell": 30 }), 13),
        ("llsq", "gradient", json!({ "x": [1], "n": trillion }), 1_000_000_000),
        ("gmm", "objective", prior, 1_000_000),
    ] {
        let start = Instant::now();
        assert_error(&tool.evaluate(module, function, input), &format!("the limit is {limit}"));
        assert!(start.elapsed().as_secs() < 1, "{module} took {:?}", start.elapsed());
    }
}

#[test]
fn a_quick_function_gets_a_bounded_reply() {
    let reply = Tool::start().evaluate("lse", "primal", json!({ "x": [1], "min_seconds": 1000 }));
    assert_eq!(reply["timings"].as_array().unwrap().len(), 250_000);
}

#[test]
fn a_byte_order_mark_is_passed_over() {
    let reply = Tool::start().send_line("\u{feff}{\"id\": 0, \"kind\": \"start\"}".as_bytes());
    assert_eq!(reply["tool"], "cotangent");
}
