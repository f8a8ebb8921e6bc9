use crate::assert_close;
use cotangent::check;
use cotangent::prelude::*;
use nalgebra::{Matrix4, Point3, Quaternion, Rotation2, Rotation3, Unit, UnitQuaternion, Vector2, Vector3, point};

const V: Vector3<f64> = Vector3::new(0.7, -1.2, 0.4);

#[test]
fn quaternions() {
    #[autodiff(order = 2)]
    fn all(q: Quaternion<f64>, v: &Vector3<f64>, t: f64) -> (Vec<Quaternion<f64>>, Vec<Vector3<f64>>, Vec<f64>) {
        let unit = UnitQuaternion::from_quaternion(q);
        let about = UnitQuaternion::from_axis_angle(&Unit::new_normalize(*v), t);
        let both = UnitQuaternion::from_euler_angles(t, v.x, v.y) * UnitQuaternion::from_scaled_axis(*v).inverse();
        let p = Quaternion::new(t, v.x, q.w, q.i) * Quaternion::from_parts(t, *v).conjugate();
        (
            vec![p - q * t, q.normalize(), about.into_inner(), *both.quaternion()],
            vec![
                unit * v,
                about.inverse_transform_vector(v),
                both.scaled_axis(),
                q.imag(),
                (unit * point![t, v.z, 1.0]).coords,
            ],
            vec![q.norm(), q.dot(&p), unit.angle(), unit.k, p.coords.x],
        )
    }

    check!(all(Quaternion::new(-0.9, 0.3, -0.5, 0.2), &V, 0.8)).unwrap();
}

#[test]
fn rotations_and_points() {
    #[autodiff(order = 2)]
    fn all(q: &UnitQuaternion<f64>, p: Point3<f64>, t: f64) -> (Vec<Rotation3<f64>>, Vec<Point3<f64>>, Vector2<f64>) {
        let axis = Unit::new_normalize(p - Point3::new(t, 1.0, p[0]));
        let turn = Rotation3::from_axis_angle(&axis, t) * Rotation3::new(p.coords).transpose();
        (
            vec![turn, q.to_rotation_matrix(), Rotation3::from_euler_angles(t, p.y, axis.z)],
            vec![turn * p, q.transform_point(&p), p + *axis * turn[(0, 1)], Point3::from(turn.matrix() * p.coords)],
            Rotation2::new(t) * Vector2::new(p.x, axis.dot(&p.coords)),
        )
    }

    check!(all(&UnitQuaternion::from_euler_angles(0.3, -0.8, 1.1), V.into(), 0.8)).unwrap();
}

#[test]
fn homogeneous_coordinates_and_unchecked_parts() {
    #[autodiff]
    fn all(v: Vector3<f64>, t: f64) -> (Vec<Vector3<f64>>, f64) {
        let turn = Rotation3::from_matrix_unchecked(v.cross_matrix() * Rotation3::from_scaled_axis(v)).inverse();
        let pose = Matrix4::new_translation(&v) * turn.to_homogeneous();
        let p = Point3::new(t, v.z, 1.0);
        let q = UnitQuaternion::new_unchecked(Quaternion::from_parts(t, v)).conjugate();
        let vectors = vec![
            (pose * (p.to_homogeneous() + v.to_homogeneous())).xyz(),
            turn.transform_vector(&p.coords) + turn.transform_point(&p).coords,
            q.transform_vector(&p.coords),
            Unit::try_new(v, 0.0).unwrap().into_inner(),
        ];
        (vectors, q.norm_squared())
    }

    check!(all(V, 0.8)).unwrap();
}

#[test]
fn small_rotations_keep_their_derivatives() {
    #[autodiff(order = 2)]
    fn round_trip(turn: Vector3<f64>) -> Vector3<f64> {
        UnitQuaternion::new(turn).scaled_axis()
    }

    for size in [0.0, 1e-9, 0.04, 0.05, 1.0] {
        assert_close(round_trip::jacobian(V * size).as_slice(), &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    }
    check!(round_trip(V * 0.02)).unwrap();
}
