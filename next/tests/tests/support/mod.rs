//! Compares a function with its derivatives.

/// Checks a `fn(&[f64]) -> f64` with [`compare`], at points where it is smooth.
macro_rules! assert_derivatives {
    ($f:ident, $($point:expr),+) => {$(
        $crate::support::compare(
            &$point,
            $f,
            |x| $f::value_and_grad(x),
            |x, tangent| $f::forward(cotangent::Duplicated(x, tangent)),
            |x| {
                let (value, pullback) = $f::vjp(x);
                (value, pullback(1.0))
            },
        );
    )+};
}

/// Every variant must give the value to the bit, and agree with the others and with central differences.
#[track_caller]
pub fn compare(
    x: &[f64],
    plain: impl Fn(&[f64]) -> f64,
    joint: impl Fn(&[f64]) -> (f64, Vec<f64>),
    forward: impl Fn(&[f64], &[f64]) -> (f64, f64),
    split: impl Fn(&[f64]) -> (f64, Vec<f64>),
) {
    const STEP: f64 = 1e-6;
    let bits = plain(x).to_bits();
    let ((value, gradient), (split_value, pulled_back)) = (joint(x), split(x));
    assert_eq!(value.to_bits(), bits, "the value of `value_and_grad` at {x:?}");
    assert_eq!(split_value.to_bits(), bits, "the value of `vjp` at {x:?}");
    assert_eq!((gradient.len(), pulled_back.len()), (x.len(), x.len()));

    for i in 0..x.len() {
        let mut direction = vec![0.0; x.len()];
        direction[i] = 1.0;
        let (value, tangent) = forward(x, &direction);
        assert_eq!(value.to_bits(), bits, "the value of `forward` at {x:?}");

        let moved = |step: f64| plain(&x.iter().zip(&direction).map(|(x, d)| x + step * d).collect::<Vec<_>>());
        let difference = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
        let others = [("forward", tangent, 1e-12), ("vjp", pulled_back[i], 1e-12), ("differences", difference, 1e-6)];
        for (source, found, tolerance) in others {
            let partial = gradient[i];
            assert!(
                partial.is_finite() && (partial - found).abs() <= tolerance * (1.0 + partial.abs()),
                "partial {i} at {x:?} is {partial} by `value_and_grad`, and {found} by {source}"
            );
        }
    }
}
