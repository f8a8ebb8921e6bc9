//! The problems. To add one, write a file that exports `FUNCTIONS` and list it in `PROBLEMS`.

mod gmm;
mod hello;
mod llsq;
mod lse;

use crate::evaluation::{Function, Result};

type Functions = &'static [(&'static str, Function)];

const PROBLEMS: &[(&str, Functions)] =
    &[("gmm", gmm::FUNCTIONS), ("hello", hello::FUNCTIONS), ("llsq", llsq::FUNCTIONS), ("lse", lse::FUNCTIONS)];

pub fn functions(module: &str) -> Result<Functions> {
    look_up("module", module, PROBLEMS)
}

pub fn function(module: &str, name: &str) -> Result<Function> {
    look_up("function", name, functions(module)?)
}

fn look_up<T: Copy>(what: &str, name: &str, table: &[(&str, T)]) -> Result<T> {
    table.iter().find(|(key, _)| *key == name).map(|&(_, entry)| entry).ok_or_else(|| {
        let known: Vec<&str> = table.iter().map(|&(key, _)| key).collect();
        format!("unknown {what} `{name}`; expected one of: {}", known.join(", "))
    })
}
