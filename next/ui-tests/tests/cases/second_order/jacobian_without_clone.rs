use cotangent::prelude::*;

struct Settings;

#[autodiff(settings = Const)]
fn pair(x: f64, settings: Settings) -> [f64; 2] {
    let Settings = settings;
    [x, x * x]
}

fn main() {
    pair::jacobian(1.0, Settings);
}
