use cotangent::{check, flat, prelude::*};
use nalgebra::{Isometry2, Isometry3, IsometryMatrix2, IsometryMatrix3, Matrix3, Matrix4, Point2, Point3, Quaternion};
use nalgebra::{Rotation2, Rotation3, Similarity2, Similarity3, Translation2, Translation3, UnitComplex};
use nalgebra::{UnitQuaternion, Vector2, Vector3, center, distance, distance_squared};

const V: Vector3<f64> = Vector3::new(0.7, -1.2, 0.4);

#[test]
fn in_space() {
    #[autodiff(order = 2)]
    fn all(
        a: &Isometry3<f64>,
        v: Vector3<f64>,
        t: f64,
    ) -> ([Isometry3<f64>; 7], [Similarity3<f64>; 3], [Vector3<f64>; 4], Matrix4<f64>) {
        let (b, p, shift) = (Isometry3::new(v * t, v), Point3::from(v), Translation3::new(t, v.x, 1.0));
        let (mut c, s) =
            (Isometry3::from_parts(Translation3::from(v).inverse() * shift, b.rotation), Similarity3::new(v, v * t, t));
        c *= a;
        c.translation.x += t;
        c.inverse_mut();
        let pair = Isometry3::translation(t, 2.0, v.y) * Isometry3::rotation(v);
        let parts = Similarity3::from_parts(shift, a.rotation, v.z) / Similarity3::from_isometry(*a, t);
        (
            [
                a / b,
                a.inverse().inv_mul(&c),
                a.rotation * shift * b.rotation,
                shift * pair,
                a.lerp_slerp(&b, t),
                b.rotation / a,
                s.isometry,
            ],
            [s * a, b * s.inverse(), parts],
            [
                (a * p).coords + a * v + a.transform_vector(&v) + b.translation.vector * s.scaling(),
                a.inverse_transform_point(&p) - b.transform_point(&p) + a.inverse_transform_vector(&v),
                s * p - s.inverse_transform_point(&p) + s * v + s.inverse_transform_vector(&v),
                shift * p - shift.inverse_transform_point(&shift.transform_point(&(p * t))),
            ],
            a.to_homogeneous()
                + b.to_matrix()
                + s.to_homogeneous()
                + shift.to_homogeneous()
                + a.rotation.to_homogeneous(),
        )
    }

    let pose = Isometry3::new(Vector3::new(0.1, 0.2, 0.3), Vector3::new(0.3, -0.2, 0.9));
    check!(all(&pose, V, 0.8)).unwrap();
    assert_eq!(flat::names(&pose)[3..5], ["rotation[3]", "translation[0]"]);
}

#[test]
fn in_the_plane_and_by_matrices() {
    #[autodiff(order = 2)]
    fn all(
        a: Isometry2<f64>,
        v: Vector3<f64>,
        t: f64,
    ) -> (Isometry2<f64>, [Vector2<f64>; 2], Matrix3<f64>, Matrix4<f64>, [f64; 3]) {
        let (b, p, turn) = (Isometry2::new(v.xz(), t), Point2::from(v.yz()), UnitComplex::new(v.z));
        let (planar, spatial) = (IsometryMatrix2::new(v.xy(), t), IsometryMatrix3::new(v * t, v));
        let other = UnitComplex::from_complex(*turn.complex() + *a.rotation.complex()).powf(t).conjugate();
        let tilt = UnitComplex::from_cos_sin_unchecked(turn.cos_angle(), turn.sin_angle())
            / UnitComplex::from_angle(t).inverse();
        (
            a.inverse() * b * Isometry2::translation(t, v.x) * Isometry2::rotation(t) * other,
            [
                a * p - Similarity2::new(v.xy(), t, v.z).inverse() * p + planar.inverse() * v.xy() + (turn * p).coords,
                tilt.transform_point(&p) - turn.inverse_transform_point(&p)
                    + turn.inverse_transform_vector(&tilt.transform_vector(&v.xz())),
            ],
            a.to_homogeneous()
                + (planar * planar).to_homogeneous()
                + Translation2::new(t, v.y).to_homogeneous()
                + tilt.to_rotation_matrix().to_homogeneous(),
            (spatial.inverse() * Rotation3::new(v * t) * spatial).to_homogeneous(),
            [a.rotation.angle(), turn.angle_to(&a.rotation), (Rotation2::new(t) / planar.rotation.inverse()).angle()],
        )
    }

    check!(all(Isometry2::new(Vector2::new(0.1, 0.2), 0.3), V, 0.8)).unwrap();
}

#[test]
fn rotations_and_points() {
    #[autodiff(order = 2)]
    fn all(
        q: UnitQuaternion<f64>,
        r: &Rotation3<f64>,
        p: Point3<f64>,
        t: f64,
    ) -> ([UnitQuaternion<f64>; 5], [Vector3<f64>; 5], [f64; 5]) {
        let (other, raw) = (UnitQuaternion::from_rotation_matrix(r), Quaternion::from_imag(p.coords));
        let ((roll, pitch, yaw), (a, b, c)) = (q.euler_angles(), r.euler_angles());
        let mixed = raw.lerp(&Quaternion::from_vector(*q.as_vector()), t).try_inverse().unwrap();
        let (seen, far) = (r.inverse_transform_point(&p), Point3::from_homogeneous(p.coords.push(t)).unwrap());
        (
            [q.slerp(&other, t), q.nlerp(&other, t), q.rotation_to(&other), q.powf(t), q / UnitQuaternion::from(*r)],
            [
                Vector3::new(roll + a, pitch + b, yaw + c),
                r.scaled_axis() + q.axis().unwrap().into_inner() + mixed.vector() * mixed.scalar(),
                center(&q.inverse_transform_point(&p), &seen.lerp(&far, t)).coords,
                Matrix3::from(q) * r.inverse_transform_vector(&p.coords),
                Matrix3::from(Rotation3::from(q)) * Point3::from_slice(p.coords.as_slice()).coords,
            ],
            [
                q.angle_to(&other),
                r.angle(),
                distance(&p.xy(), &far.yz()),
                distance_squared(&p.xz(), &Point2::from_homogeneous(far.coords).unwrap()),
                p.iter().sum(),
            ],
        )
    }

    check!(all(UnitQuaternion::from_euler_angles(0.3, -0.8, 1.1), &Rotation3::new(V), V.into(), 0.8)).unwrap();
}

#[test]
fn each_branch_from_a_matrix_to_a_quaternion() {
    #[autodiff(order = 2)]
    fn convert(rotation: &Rotation3<f64>) -> UnitQuaternion<f64> {
        UnitQuaternion::from_rotation_matrix(rotation)
    }

    for turn in [Vector3::new(2.6, 0.3, 0.2), Vector3::new(0.3, 2.6, 0.2), Vector3::new(0.2, 0.3, 2.6)] {
        check!(convert(&Rotation3::new(turn))).unwrap();
    }
}
