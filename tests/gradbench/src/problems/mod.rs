//! The problems. To add one, write a file that exports `FUNCTIONS` and list it in `PROBLEMS`.

mod ba;
mod descent;
mod det;
mod geometry;
mod gmm;
mod hello;
mod ht;
mod kmeans;
mod llsq;
mod lse;
mod lstm;
mod ode;
mod particle;
mod saddle;

use crate::evaluation::{Function, Result};

type Functions = &'static [(&'static str, Function)];

const PROBLEMS: &[(&str, Functions)] = &[
    ("ba", ba::FUNCTIONS),
    ("det", det::FUNCTIONS),
    ("gmm", gmm::FUNCTIONS),
    ("hello", hello::FUNCTIONS),
    ("ht", ht::FUNCTIONS),
    ("kmeans", kmeans::FUNCTIONS),
    ("llsq", llsq::FUNCTIONS),
    ("lse", lse::FUNCTIONS),
    ("lstm", lstm::FUNCTIONS),
    ("ode", ode::FUNCTIONS),
    ("particle", particle::FUNCTIONS),
    ("saddle", saddle::FUNCTIONS),
];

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
