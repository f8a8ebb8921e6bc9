use crate::{assert_close, sample};
use cotangent::check;
use cotangent::prelude::*;
use glam::{
    DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Mat4, Quat, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles,
};

const A: DVec3 = DVec3::new(0.7, -1.2, 0.4);
const B: DVec3 = DVec3::new(-0.3, 0.5, 1.6);

#[test]
fn vectors() {
    #[autodiff(order = 2)]
    fn all(a: DVec3, b: &DVec3, t: f64) -> (Vec<DVec3>, Vec<f64>, DVec4) {
        let mut c = DVec3::new(a.x, t, b[2]);
        c *= a;
        c += t * b;
        c.y -= a.z;
        c[0] *= t;
        let total: DVec3 = [a, *b].into_iter().sum();
        let mut vectors = vec![c, total, -a, a - b, a / *b, t / a, a + t, a.cross(*b), a.lerp(*b, t), DVec3::splat(t)];
        vectors.extend([
            a.normalize(),
            b.normalize_or_zero(),
            a.try_normalize().unwrap(),
            a.abs(),
            a.min(*b),
            a.max(*b),
        ]);
        vectors.extend([
            DVec3::from([t, a.y, 1.0]),
            DVec3::from_array(a.to_array()),
            DVec3::from_slice(&[t, t, a.x, b.x]),
        ]);
        vectors.extend([a.recip(), a.midpoint(*b), a.reflect(*b), a.project_onto(*b), a.clamp(b.min(-*b), b.abs())]);
        vectors.push((DVec2::from_angle(t).rotate(a.xz()) + a.yz().perp() * b.xy()).extend(t));
        let mut floats = vec![a.dot(*b), a.length(), b.length_squared(), a.distance(*b), a.distance_squared(*b)];
        floats.extend([a.element_sum(), a.min_element(), a.max_element(), a.truncate().perp_dot(b.truncate())]);
        (vectors, floats, a.extend(t))
    }

    check!(all(A, &B, 0.3)).unwrap();
}

#[test]
fn matrices() {
    #[autodiff(order = 2)]
    fn all(m: DMat3, big: &DMat4, v: DVec3, t: f64) -> (Vec<DMat3>, Vec<DVec3>, [f64; 3], DMat4, DVec2) {
        let n = DMat3::from_cols(v, m.y_axis * t, m.row(0)) + DMat3::from_diagonal(v);
        let small = DMat2::from_angle(t) * DMat2::from_cols_array(&[t, v.x, v.y, 2.0]);
        let turns = DMat3::from_rotation_x(t) * DMat3::from_rotation_y(v.x) * DMat3::from_rotation_z(v.y);
        (
            vec![m * n, n - m.transpose(), m.inverse(), t * m, turns, DMat3::from_axis_angle(v.normalize(), t)],
            vec![m * v, m.mul_vec3(n.col(2)), big.transform_point3(v), big.transform_vector3(v)],
            [small.determinant(), m.determinant(), big.determinant()],
            big.inverse() * DMat4::from_translation(v),
            small.inverse() * v.truncate(),
        )
    }

    let m = DMat3::from_cols_array(&std::array::from_fn(sample)) + 2.0 * DMat3::IDENTITY;
    let big = DMat4::from_cols_array(&std::array::from_fn(sample)) + 3.0 * DMat4::IDENTITY;
    check!(all(m, &big, A, 0.6)).unwrap();
}

#[test]
fn quaternions() {
    #[autodiff(order = 2)]
    fn all(q: DQuat, v: DVec3, t: f64) -> (Vec<DQuat>, Vec<DVec3>, DMat3, DMat4, [f64; 2]) {
        let unit = q.normalize();
        let turns = DQuat::from_rotation_x(t) * DQuat::from_rotation_y(v.x).mul_quat(DQuat::from_rotation_z(v.y));
        let mut quaternions =
            vec![turns, q * unit.inverse(), q.conjugate() * t, DQuat::from_xyzw(q.w, t, v.z, q.x) - q];
        quaternions.extend([DQuat::from_axis_angle(v.normalize(), t), DQuat::from_scaled_axis(v)]);
        let vectors = vec![q * v, unit.mul_vec3(v), q.xyz(), unit.to_scaled_axis(), (-unit).to_scaled_axis()];
        (
            quaternions,
            vectors,
            DMat3::from_quat(q),
            DMat4::from_rotation_translation(unit, v),
            [q.dot(turns), q.length()],
        )
    }

    check!(all(DQuat::from_xyzw(0.3, -0.5, 0.2, 0.9), A, 0.8)).unwrap();
}

#[test]
fn transforms() {
    #[autodiff]
    fn all(q: DQuat, v: DVec3, t: f64) -> (Vec<DMat4>, [DVec3; 2], DVec2, f64) {
        let turns = DMat4::from_rotation_x(t) * DMat4::from_rotation_y(v.x) * DMat4::from_rotation_z(v.y);
        let pose = DMat4::from_scale_rotation_translation(v, DQuat::from_array(q.to_array()), v * t);
        let copy = DMat4::from_cols_slice(&pose.transpose().to_cols_array());
        let linear = DMat4::from_mat3(DMat3::from_quat(DQuat::from_slice(&[t, v.x, q.w, q.y])));
        (
            vec![turns, pose, linear, DMat4::from_scale(v) * DMat4::from_quat(DQuat::from_vec4(v.extend(t)))],
            [copy.project_point3(v), copy.mul_vec4(v.extend(t)).xyz()],
            DMat2::from_angle(t).mul_vec2(v.xy()),
            q.length_squared(),
        )
    }

    check!(all(DQuat::from_xyzw(0.3, -0.5, 0.2, 0.9), A, 0.8)).unwrap();
}

#[test]
fn a_rotation_by_nothing_has_its_slope() {
    #[autodiff]
    fn height(turn: DVec3) -> f64 {
        (DQuat::from_scaled_axis(turn) * DVec3::X).z
    }

    assert_close(&height::grad(DVec3::ZERO).to_array(), &[0.0, -1.0, 0.0]);
}

#[test]
fn single_precision_types_in_a_struct() {
    #[derive(Clone, Differentiable)]
    struct Body {
        turn: Quat,
        offset: Vec3A,
        colour: Vec4,
    }

    #[autodiff(camera = Const)]
    fn depth(body: &Body, camera: &Mat4) -> f32 {
        let point = Vec3::from(body.turn * body.offset);
        camera.transform_point3(point).z * body.colour.w
    }

    let body = Body { turn: Quat::IDENTITY, offset: Vec3A::new(1.0, 2.0, 3.0), colour: Vec4::splat(2.0) };
    let gradient = depth::grad(&body, &Mat4::IDENTITY);
    assert_eq!((gradient.offset, gradient.colour), (Vec3A::new(0.0, 0.0, 2.0), Vec4::new(0.0, 0.0, 0.0, 3.0)));
    assert_eq!(gradient.turn.to_array(), [8.0, -4.0, 0.0, 12.0]);
}

#[test]
fn a_float_that_loses_passes_on_only_a_nan() {
    #[autodiff(direction = Const)]
    fn exit_time(corner: DVec3, direction: DVec3) -> f64 {
        (corner * direction.recip()).min(DVec3::splat(9.0)).min_element()
    }

    let (corner, direction) = (DVec3::new(1.0, 2.0, 3.0), DVec3::new(0.5, 0.0, 0.5));
    assert_eq!(exit_time::grad(corner, direction), DVec3::new(2.0, 0.0, 0.0));
    let slope = |tangent| exit_time::forward(Duplicated(corner, tangent), Const(direction)).1;
    assert_eq!(slope(DVec3::ONE), 2.0);
    assert!(slope(DVec3::new(1.0, 1.0, f64::NAN)).is_nan());
}
