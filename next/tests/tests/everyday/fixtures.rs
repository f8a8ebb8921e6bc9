//! Types and functions that the tests share.

use cotangent::prelude::*;
use std::collections::*;

pub const POINTS: [[f64; 6]; 2] = [[0.3, 1.2, 2.1, 0.7, 1.6, 0.9], [1.1, 0.4, 0.75, 1.8, 0.55, 1.35]];

#[derive(Differentiable, Clone, Default)]
pub struct S {
    pub v: Vec<f64>,
    pub a: [f64; 3],
    pub o: Option<f64>,
    pub q: VecDeque<f64>,
    pub m: BTreeMap<usize, f64>,
    pub g: Vec<Vec<f64>>,
    pub s: f64,
    pub n: usize,
    pub ids: Vec<usize>,
    pub name: String,
}

#[autodiff]
pub fn sample(x: &[f64]) -> S {
    let mut m = BTreeMap::new();
    m.insert(1, x[0]);
    m.insert(4, x[1]);
    let mut q = VecDeque::new();
    q.push_back(x[2]);
    q.push_back(x[3]);
    S {
        v: x.to_vec(),
        a: [x[0], x[1], x[2]],
        o: Some(x[3]),
        q,
        m,
        g: vec![x[..3].to_vec(), x[3..].to_vec()],
        s: x[4],
        n: 2,
        ids: vec![2, 0, 1],
        name: String::new(),
    }
}

/// Depends on each element and on its position.
#[autodiff]
pub fn weigh(v: &[f64]) -> f64 {
    let mut s = 0.0;
    for i in 0..v.len() {
        s += (v[i] * (i as f64 + 1.0)).sin();
    }
    s
}

#[derive(Differentiable, Clone, Copy, Default, Debug, PartialEq, PartialOrd)]
pub struct V {
    pub x: f64,
    pub y: f64,
}

#[autodiff]
impl std::ops::Add for V {
    type Output = V;
    fn add(self, o: V) -> V {
        V { x: self.x + o.x, y: self.y + o.y }
    }
}

#[autodiff]
impl std::ops::Mul<f64> for V {
    type Output = V;
    fn mul(self, k: f64) -> V {
        V { x: self.x * k, y: self.y * k }
    }
}

#[autodiff]
impl std::ops::Mul<V> for f64 {
    type Output = V;
    fn mul(self, k: V) -> V {
        k * self
    }
}

#[autodiff]
impl V {
    pub fn new(x: f64, y: f64) -> V {
        V { x, y }
    }
    pub fn norm(&self) -> f64 {
        self.x.hypot(self.y)
    }
    pub fn dot(self, o: V) -> f64 {
        self.x * o.x + self.y * o.y
    }
}

#[autodiff]
pub fn sq(x: f64) -> f64 {
    x * x
}

#[autodiff]
pub fn opt(x: f64) -> Option<f64> {
    if x > 0.0 { Some(x.ln()) } else { None }
}

#[autodiff]
pub fn res(x: f64) -> Result<f64, String> {
    if x > 0.0 { Ok(x.ln()) } else { Err(format!("bad {x}")) }
}

#[autodiff]
pub fn put(c: &mut f64, v: f64) -> bool {
    *c += v;
    true
}

/// Its declaration is out of the sight of the code that uses it.
#[derive(Differentiable)]
pub struct Reader<'a> {
    pub unread: &'a [f64],
}

#[autodiff]
impl Reader<'_> {
    pub fn skip_two(&mut self) {
        self.unread = &self.unread[2..];
    }

    pub fn peek_one(&self) -> f64 {
        self.unread[0]
    }
}
