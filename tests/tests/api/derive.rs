//! The derives, without any `#[autodiff]`.
#![deny(warnings, missing_docs, missing_debug_implementations, unused_qualifications, clippy::pedantic)]
#![forbid(unsafe_code)]
#![allow(clippy::float_cmp, reason = "every expected value is exact")]

use cotangent::__private::{Flag, Forward, Ptr, Shadow, ShadowOf, Side};
use cotangent::NoTangent;
use cotangent::prelude::*;
use cotangent::runtime::shadow::{Boxed, Field, Lifted, name};
use std::collections::BTreeMap;
use std::marker::PhantomData;

fn is_live<T: Differentiable>() -> bool {
    <ShadowOf<T, Forward> as Shadow>::Live::SET
}

fn floats<T: Differentiable>(value: &T) -> Vec<f64> {
    let mut floats = Vec::new();
    let walker = &mut cotangent::__private::each_value(|float, _| floats.push(float));
    T::ad_walk(Side::Read(value), Side::Absent, Ptr::NULL, walker);
    floats
}

struct Solver;

#[derive(Differentiable)]
struct Model {
    weights: Vec<f64>,
    r#type: f32,
    steps: usize,
    name: &'static str,
    #[activity(Const)]
    _solver: Solver,
}

fn model() -> Model {
    Model { weights: vec![1.0, 2.0], r#type: 3.0, steps: 4, name: "model", _solver: Solver }
}

#[derive(Debug, PartialEq, Differentiable)]
enum Shape {
    Empty,
    Circle(f64),
    Polygon { sides: u32, edges: Vec<f64> },
    Pair(Box<Self>, Box<Shape>),
}

#[derive(Differentiable)]
struct Affine<T = f64>(T, T);

#[test]
fn a_struct_tangent_mirrors_its_fields() {
    let mut tangent: ModelTangent = model().zero_tangent();
    assert_eq!(
        format!("{tangent:?}"),
        "ModelTangent { weights: [0.0, 0.0], type: 0.0, steps: NoTangent, name: NoTangent, _solver: Const }"
    );
    (tangent.weights[1], tangent.r#type) = (1.0, 2.0);
    assert_ne!(tangent, model().zero_tangent());
    tangent.add_scaled(&tangent.clone(), 1.0);
    assert_eq!(floats(&tangent), [0.0, 2.0, 4.0]);

    let mut moved = model();
    moved.add_scaled(&tangent, 0.5);
    assert_eq!((moved.weights, moved.r#type, moved.steps), (vec![1.0, 3.0], 5.0, 4));
}

#[test]
fn keywords_are_const_unless_marked() {
    #[derive(Keywords)]
    struct Options<'a> {
        rtol: f64,
        #[activity(Active)]
        gain: f64,
        #[activity(Duplicated)]
        offset: &'a f64,
        _log: &'a mut String,
    }
    let options = Options { rtol: 0.5, gain: 1.0, offset: &2.0, _log: &mut String::new() };
    assert_eq!((options.rtol, options.zero_tangent().rtol), (0.5, NoTangent));
    assert_eq!(size_of::<OptionsTangent>(), 2 * size_of::<f64>());
}

#[test]
fn liveness_follows_the_fields() {
    #[derive(Differentiable)]
    struct Unit;
    #[derive(Differentiable)]
    struct Counts(usize, Vec<(bool, String)>, std::ops::Range<u8>);
    #[derive(Differentiable)]
    struct Range<T>(T, f64);
    #[derive(Differentiable)]
    struct Disguised(Range<u8>);
    #[derive(Differentiable)]
    enum Never {}

    assert!(!is_live::<Counts>() && !is_live::<Never>());
    assert!(is_live::<Unit>() && is_live::<Model>() && is_live::<Shape>() && is_live::<Disguised>());
}

#[test]
fn an_enum_tangent_follows_the_variant() {
    let polygon = Shape::Polygon { sides: 2, edges: vec![1.0, 1.0] };
    assert!(matches!(polygon.zero_tangent(), ShapeTangent::Polygon { sides: NoTangent, edges } if edges == [0.0, 0.0]));
    assert_eq!(polygon.zero_tangent(), ShapeTangent::Empty);
    assert_ne!(ShapeTangent::Empty, ShapeTangent::Circle(1.0));
    let mut tangent = ShapeTangent::Empty;
    tangent.add_scaled(&ShapeTangent::Circle(1.0), 1.0);
    tangent.add_scaled(&ShapeTangent::Empty, 1.0);
    tangent.add_scaled(&ShapeTangent::Circle(2.0), 1.0);
    assert_eq!(tangent, ShapeTangent::Circle(3.0));

    let mut pair = Shape::Pair(Box::new(Shape::Empty), Box::new(Shape::Circle(1.0)));
    pair.add_scaled(&ShapeTangent::Pair(Box::new(ShapeTangent::Empty), Box::new(tangent)), 2.0);
    assert_eq!(pair, Shape::Pair(Box::new(Shape::Empty), Box::new(Shape::Circle(7.0))));
}

#[test]
fn a_field_may_hold_closures_or_a_loan() {
    #[derive(Differentiable)]
    struct Problem<'a, F: Fn(&[f64]) -> f64, T> {
        _objective: F,
        _boxed: Box<dyn Fn(f64) -> f64 + 'a>,
        _pointers: Vec<fn(f64) -> f64>,
        out: &'a mut [T],
    }
    fn has<const NAME: u64, S, T: Differentiable>(_: &T)
    where
        ShadowOf<T, Forward>: Field<0, NAME, S>,
    {
    }
    let out = &mut [1.0];
    let mut problem = Problem { _objective: |x: &[f64]| x[0], _boxed: Box::new(|x| x), _pointers: vec![], out };
    has::<{ name("_objective") }, Lifted, _>(&problem);
    has::<{ name("_boxed") }, Boxed<Lifted>, _>(&problem);
    let mut tangent = problem.zero_tangent();
    tangent.out[0] = 2.0;
    problem.add_scaled(&tangent, 1.0);
    assert_eq!(problem.out, [3.0]);
}

#[test]
fn a_type_parameter_of_a_shadow_may_borrow() {
    fn shadowed<T: cotangent::__private::Shadowed>(_: &T) {}
    let local = 1.0;
    shadowed(&Affine(&local, &local));
    shadowed(&Stage { gains: vec![&local], offset: None, _limit: 0.0 });
}

#[test]
fn only_differentiated_parameters_are_bounded() {
    trait Storage {
        type Item;
    }
    impl Storage for Solver {
        type Item = f32;
    }
    #[derive(Differentiable)]
    struct Mixed<'a, 'b: 'a, T: ?Sized + 'b, F, U, S: Storage, K, const N: usize = 2>
    where
        F: Fn(&T) -> f64,
        K: Ord + Clone + std::fmt::Debug,
    {
        inner: &'a &'b T,
        #[activity(Const)]
        _callback: F,
        unit: PhantomData<&'a mut U>,
        item: S::Item,
        map: BTreeMap<K, [f64; N]>,
    }
    let (local, data) = (1.0, [1.0, 2.0]);
    let mixed = Mixed::<_, _, Solver, Solver, _> {
        inner: &&data[..],
        _callback: |_: &[f64]| local,
        unit: PhantomData,
        item: 1.0,
        map: BTreeMap::from([(std::path::PathBuf::new(), data)]),
    };
    let tangent: MixedTangent<[f64], Solver, _> = mixed.zero_tangent();
    assert_eq!(floats(&tangent), [0.0; 5]);
}

#[test]
fn types_may_be_recursive() {
    type Link = Option<Box<Forest>>;
    #[derive(Differentiable)]
    struct Forest(Vec<Tree>, Link);
    #[derive(Differentiable)]
    struct Tree(f64, Forest);
    #[derive(Differentiable)]
    struct List<T, L>(T, #[activity(Const)] L, Option<Box<Self>>);
    #[derive(Differentiable)]
    struct View<'a>(f64, &'a [Self]);

    let mut tree = Tree(1.0, Forest(vec![Tree(2.0, Forest(vec![], None))], None));
    let mut tangent = tree.zero_tangent();
    (tangent.0, tangent.1.0[0].0) = (1.0, 1.0);
    tree.add_scaled(&tangent, 2.0);
    assert_eq!((tree.0, tree.1.0[0].0), (3.0, 4.0));

    let list = List(1.0, Solver, Some(Box::new(List(2.0, Solver, None))));
    assert_eq!(floats(&list.zero_tangent()), [0.0; 2]);
    assert_eq!(floats(&View(1.0, &[View(2.0, &[])]).zero_tangent()), [0.0; 2]);
}

#[test]
fn a_borrow_may_hide_in_another_type() {
    #[derive(Differentiable)]
    struct Table(&'static [f64]);
    #[derive(Differentiable)]
    struct Window<'a>(Vec<&'a [f64]>);
    #[derive(Differentiable)]
    struct Outer<'a>(Table, Window<'a>);

    let local = [1.0];
    assert_eq!(floats(&Outer(Table(&[1.0, 2.0]), Window(vec![&local])).zero_tangent()), [0.0; 3]);
}

#[test]
fn a_tangent_is_its_own_tangent() {
    let tangent = Affine(model(), model()).zero_tangent();
    assert_eq!(tangent.zero_tangent(), tangent);
    assert_eq!(floats(&ShapeTangent::Circle(1.0).zero_tangent()), [0.0]);
}

/// Compiles without warnings, among names that shadow the prelude.
pub mod hostile {
    #![no_implicit_prelude]
    use ::cotangent as renamed;

    /// Takes the prelude's names.
    #[derive(::core::fmt::Debug)]
    pub enum Option {
        /// Not the prelude's.
        Some,
        /// Not the prelude's.
        None,
    }
    pub use self::Option::{None, Some};

    #[derive(renamed::Differentiable)]
    struct Private(f64);

    #[derive(renamed::Differentiable)]
    struct Table(&'static [f64]);

    macro_rules! declare {
        ($name:ident, $field:ident: $ty:ty) => {
            /// Has private fields of private types.
            #[derive(renamed::Differentiable)]
            #[cotangent(crate = renamed)]
            #[allow(non_snake_case, missing_debug_implementations)]
            pub struct $name {
                /// Visible.
                pub $field: $ty,
                hidden: Private,
                table: Table,
            }
        };
    }
    declare!(Public, K: [f64; 2]);

    /// Has every style of variant.
    #[derive(::core::fmt::Debug, renamed::Differentiable)]
    #[non_exhaustive]
    #[allow(non_camel_case_types)]
    pub enum Choice<T> {
        /// Unit.
        unit,
        /// Tuple.
        Tuple(T, #[activity(Const)] Option),
        /// Named.
        Named {
            /// A field.
            field: f64,
        },
    }
}

#[derive(Differentiable)]
struct Stage<T> {
    gains: Vec<T>,
    offset: Option<f32>,
    #[activity(Const)]
    _limit: f64,
}

#[test]
fn a_tangent_moves_along_another() {
    let stage = |gains, offset| Stage { gains, offset, _limit: 1.0 };
    let mut sum = stage(vec![0.0, 0.0], None).zero_tangent();
    let mut term = stage(vec![0.0, 0.0], Some(0.0)).zero_tangent();
    (sum.gains[0], term.gains, term.offset) = (1.0_f64, vec![2.0, 4.0], Some(8.0));
    sum.add_scaled(&term, -0.5);
    assert_eq!((sum.gains, sum.offset), (vec![0.0, -2.0], Some(-4.0)));
}

#[test]
#[should_panic(expected = "differ in length")]
fn tangents_of_two_lengths_cannot_be_added() {
    let tangent = |gains: Vec<f64>| Stage { gains, offset: None, _limit: 1.0 }.zero_tangent();
    tangent(vec![0.0]).add_scaled(&tangent(vec![0.0, 0.0]), 1.0);
}

#[test]
#[should_panic = "has length 2, but its shadow has length 0"]
fn a_shadow_must_have_the_lengths_of_the_fields() {
    #[autodiff]
    fn first(model: &Model) -> f64 {
        model.weights[0]
    }
    let mut shadow = ModelTangent { weights: vec![], ..model().zero_tangent() };
    first::reverse(Duplicated(&model(), &mut shadow), 1.0);
}

#[test]
fn a_type_without_floats_may_go_to_plain_code() {
    #[derive(Differentiable)]
    struct Counts(u32, Vec<u8>);
    fn weight(counts: &Counts) -> f64 {
        f64::from(counts.0) + f64::from(counts.1[0])
    }
    #[autodiff]
    fn f(x: f64, counts: &Counts) -> f64 {
        x * weight(counts)
    }
    assert_eq!(f::grad(1.0, &Counts(2, vec![1])).0, 3.0);
}
