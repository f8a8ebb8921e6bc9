//! Derivatives and rules reach another crate, under any name. CI also runs this in release and with fat LTO.

use cotangent::{check, prelude::*};
use cotangent_upstream::{self as upstream, Options, Spring, SpringTangent, energy, snap as to_grid};

#[autodiff]
fn by_three_names(x: f64) -> f64 {
    to_grid(x) + 10.0 * upstream::snap(x) + 100.0 * cotangent_upstream::snap(x)
}

#[test]
fn a_rule_replaces_the_body_under_every_name() {
    assert_eq!(to_grid::value_and_grad(2.25), (2.0, 1.0));
    assert_eq!(by_three_names::value_and_grad(2.25), (222.0, 111.0));
    assert_eq!(by_three_names::forward(Duplicated(2.25, 1.0)), (222.0, 111.0));
}

#[autodiff(crate = upstream::ad)]
fn through_upstream_caller(x: f64) -> f64 {
    upstream::snapped_square(2.0 * x)
}

#[test]
fn a_rule_is_used_by_a_caller_in_its_own_crate() {
    assert_eq!(through_upstream_caller::value_and_grad(1.6), (9.0, 12.0));
    assert_eq!(through_upstream_caller::forward(Duplicated(1.6, 1.0)), (9.0, 12.0));
}

#[autodiff]
fn before_and_after(a: f64) -> f64 {
    let options = Options { scale: 0.5 };
    let mut x = vec![a, 1.0];
    let before = energy(&x, &options);
    x[0] *= 3.0;
    before + energy(&x, &options)
}

#[test]
fn a_rule_sees_the_values_of_its_own_call() {
    for a in [1.0, -2.0, 5.0] {
        assert_eq!(before_and_after::grad(a), 10.0 * a);
        check!(before_and_after(a)).unwrap();
    }
    check!(energy(&[1.0, 2.0], &Options { scale: 3.0 })).unwrap();
}

#[test]
fn check_sees_the_rules() {
    let error = check!(upstream::snap(2.25)).unwrap_err().to_string();
    assert!(error.contains("forward mode") && error.contains("reverse mode"), "{error}");
}

#[derive(Differentiable)]
struct Rig {
    spring: Spring,
    x: f64,
}

#[autodiff(reverse)]
fn load(rig: &Rig) -> f64 {
    rig.spring.force(rig.x) + 100.0 * rig.spring.notch()
}

#[test]
fn a_derived_type_brings_its_tangent_methods_and_rules() {
    let mut rig = Rig { spring: Spring { stiffness: 2.5, rest: 1.0 }, x: 4.0 };
    let gradient = load::grad(&rig);
    let SpringTangent { stiffness, .. } = gradient.spring;
    assert_eq!((stiffness, gradient.x), (103.0, 2.5));
    rig.add_scaled(&gradient, 1.0);
    assert_eq!((rig.spring.stiffness, rig.spring.rest, rig.x), (105.5, 1.0, 6.5));
}
