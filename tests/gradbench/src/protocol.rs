//! Requests and replies. Every line gets a reply, whatever is wrong with it.

use std::panic::{self, AssertUnwindSafe};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::evaluation::{Evaluation, Function, Result, parse};
use crate::problems;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Request {
    Start,
    Define {
        module: String,
    },
    Evaluate {
        module: String,
        function: String,
        input: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Serialize)]
pub struct Reply {
    /// `null` if the request's could not be read.
    id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    success: Option<bool>,
    #[serde(flatten)]
    body: Option<Body>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body {
    Started { tool: &'static str },
    Evaluated(Evaluation),
    Failed { error: String },
}

impl Reply {
    fn failure(id: Option<i64>, error: String) -> Self {
        Self { id, success: Some(false), body: Some(Body::Failed { error }) }
    }
}

pub fn answer(line: &[u8]) -> Reply {
    let message: Value = match serde_json::from_slice(line) {
        Ok(message) => message,
        Err(error) => return Reply::failure(None, format!("the line is not valid JSON: {error}")),
    };
    let Some(id) = message["id"].as_i64() else {
        return Reply::failure(None, "a request must be an object with an integer `id`".into());
    };
    respond(id, message).unwrap_or_else(|error| Reply::failure(Some(id), error))
}

fn respond(id: i64, message: Value) -> Result<Reply> {
    let (success, body) = match parse("request", message)? {
        Request::Start => (None, Some(Body::Started { tool: "cotangent" })),
        Request::Define { module } => problems::functions(&module).map(|_| (Some(true), None))?,
        Request::Evaluate { module, function, input } => {
            let evaluation = guarded(problems::function(&module, &function)?, input)
                .map_err(|error| format!("{module}::{function}: {error}"))?;
            (Some(true), Some(Body::Evaluated(evaluation)))
        }
        Request::Other => (None, None),
    };
    Ok(Reply { id: Some(id), success, body })
}

/// Turns a panic into an error. Evaluations share no state, so later ones are unharmed.
fn guarded(function: Function, input: Value) -> Result<Evaluation> {
    panic::catch_unwind(AssertUnwindSafe(|| function(input))).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(format!("panicked: {}", text.unwrap_or("no message")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let literal = guarded(|_| panic!("out of range"), Value::Null);
        assert_eq!(literal.err().unwrap(), "panicked: out of range");
        let formatted = guarded(|input| panic!("cannot use {input}"), Value::Null);
        assert_eq!(formatted.err().unwrap(), "panicked: cannot use null");
    }
}
