//! What a call in a condition stores keeps its derivative, whatever its name.
use cotangent::prelude::*;

mod plain {
    pub fn record() {}
}

#[derive(Differentiable)]
struct Probe {
    last: f64,
}

macro_rules! recorder {
    ($name:ident) => {
        #[autodiff]
        impl Probe {
            fn $name(&mut self, value: f64) -> bool {
                self.last = value;
                true
            }
        }
    };
}
recorder!(sample);

#[autodiff]
fn probed(x: f64) -> f64 {
    let mut probe = Box::new(Probe { last: 0.0 });
    if probe.sample(x) { probe.last } else { 0.0 }
}

macro_rules! pusher {
    ($name:ident) => {
        #[autodiff]
        fn $name(log: &mut Vec<f64>, value: f64) -> bool {
            log.push(value);
            true
        }
    };
}
pusher!(record);

#[autodiff]
fn logged(x: f64) -> f64 {
    let mut log = Vec::new();
    if record(&mut log, x) { log[0] } else { 0.0 }
}

fn main() {
    plain::record();
    assert_eq!((probed::grad(2.0), logged::grad(2.0)), (1.0, 1.0));
}
