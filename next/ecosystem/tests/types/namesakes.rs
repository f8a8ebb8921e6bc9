//! A user's own items with the libraries' names, declared in another file. This file must name none of the libraries.

pub mod declarations;

use cotangent::prelude::*;
use declarations::{Matrix, Scene, Vec3};

#[test]
fn a_feature_leaves_own_types_alone() {
    #[autodiff]
    fn total(scene: &Scene) -> f64 {
        let plain = Vec3::new(scene.height, 2.0);
        Matrix::new(scene.gain).mapv(|x| x * scene.gain).0 * plain.0
    }

    assert_eq!(total::grad(&Scene { gain: 3.0, height: 0.5 }).gain, 15.0);
}
