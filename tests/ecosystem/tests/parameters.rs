//! `flat`, and the operators and derives of tangents.

use cotangent::{flat, prelude::*};
use nalgebra::{Matrix2, Vector2};
use num_complex::Complex;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, VecDeque};

#[derive(Differentiable)]
#[cotangent(derive(Serialize, Deserialize))]
struct Layer<T> {
    weights: Vec<T>,
    bias: Option<T>,
    updates: usize,
}

#[derive(Differentiable)]
#[cotangent(derive(Serialize, Deserialize))]
enum Gate {
    Open,
    Scaled { by: f32 },
}

#[derive(Differentiable)]
#[cotangent(derive(Clone, serde::Serialize))]
#[cotangent(derive(Deserialize))]
struct Model {
    layers: Vec<Layer<f64>>,
    #[activity(Const)]
    decay: f64,
    gate: Box<Gate>,
    pair: (f64, u8),
}

fn model(gate: Gate) -> Model {
    let layer = |weights, bias| Layer { weights, bias, updates: 7 };
    let layers = vec![layer(vec![1.0, 2.0], None), layer(vec![3.0], Some(4.0))];
    Model { layers, decay: 0.5, gate: Box::new(gate), pair: (6.0, 1) }
}

fn tangent(gate: Gate, floats: &[f64]) -> ModelTangent {
    let mut tangent = model(gate).zero_tangent();
    flat::assign(&mut tangent, floats).unwrap();
    tangent
}

#[test]
fn a_model_is_listed_named_and_overwritten() {
    let mut model = model(Gate::Scaled { by: 5.0 });
    assert_eq!((flat::len(&model), flat::to_vec(&model)), (6, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    let names = "layers[0].weights[0] layers[0].weights[1] layers[1].weights[0] layers[1].bias gate.by pair.0";
    assert_eq!(flat::names(&model).join(" "), names);
    assert_eq!(flat::names(&model.zero_tangent()).join(" "), names);

    assert_eq!(flat::assign(&mut model, &[0.0; 7]).unwrap_err().to_string(), "the value has 6 floats, but was given 7");
    flat::update(&mut model, &tangent(Gate::Open, &[1.0; 5]), |index, float, slope| *float += index as f64 * slope);
    assert_eq!((flat::to_vec(&model), model.decay), (vec![1.0, 3.0, 5.0, 7.0, 5.0, 11.0], 0.5));
}

#[test]
fn collections_and_arrays_have_names_in_order() {
    let hashed = HashMap::from([((10, -1), 3.0), ((2, 0), 2.0), ((-3, 5), 1.0)]);
    assert_eq!(flat::to_vec(&hashed), [1.0, 2.0, 3.0]);
    assert_eq!(flat::names(&(BTreeMap::from([("a", 1.0)]), VecDeque::from([1.0]))), ["0[\"a\"]", "1[0]"]);
    assert_eq!(flat::names(&[Complex::new(1.0, 2.0)][..]), ["[0].re", "[0].im"]);
    assert_eq!(flat::names(&Vector2::<f64>::zeros()), ["[0]", "[1]"]);
    assert_eq!(flat::names(&Matrix2::<f64>::zeros()), ["[(0, 0)]", "[(1, 0)]", "[(0, 1)]", "[(1, 1)]"]);
    assert_eq!(flat::names(&ndarray::Array3::<f64>::zeros((2, 1, 2)))[1..3], ["[[0, 0, 1]]", "[[1, 0, 0]]"]);
}

#[test]
fn tangents_have_arithmetic() {
    let (a, b) = (tangent(Gate::Open, &[3.0; 5]), tangent(Gate::Scaled { by: 0.0 }, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    assert_eq!(flat::dot(&a, &b), 48.0);
    let mut sum = (&a + &b) * 2.0 - -a / 3.0;
    assert_eq!(flat::to_vec(&sum), [9.0, 11.0, 13.0, 15.0, 10.0, 19.0]);
    sum -= 2.0 * &b;
    sum /= 7.0;
    assert_eq!(flat::to_vec(&sum), [1.0, 1.0, 1.0, 1.0, 0.0, 1.0]);
}

#[test]
#[should_panic = "differ in length: 2 and 1"]
fn an_inner_product_needs_equal_lengths() {
    flat::dot(&[1.0, 2.0][..], &[1.0]);
}

#[test]
fn serde_saves_only_the_floats() {
    let momentum = tangent(Gate::Scaled { by: 0.0 }, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let text = serde_json::to_string(&momentum).unwrap();
    let layers = r#"[{"weights":[1.0,2.0],"bias":null},{"weights":[3.0],"bias":4.0}]"#;
    assert_eq!(text, format!(r#"{{"layers":{layers},"gate":{{"Scaled":{{"by":5.0}}}},"pair":[6.0,null]}}"#));
    assert_eq!(serde_json::from_str::<ModelTangent>(&text).unwrap(), momentum);
}
