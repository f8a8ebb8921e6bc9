//! Polynomials over integer variables, by which two indices or lengths are seen to be equal.

use super::VarId;
use std::collections::BTreeMap;

/// Coefficients by monomial. No coefficient is zero.
#[derive(Clone, Debug, PartialEq, Default)]
pub struct Poly(BTreeMap<Vec<VarId>, i64>);

/// Larger polynomials are of no use, and their products would grow without bound.
const MOST_TERMS: usize = 12;

impl Poly {
    pub fn constant(value: i64) -> Poly {
        Poly((value != 0).then_some((Vec::new(), value)).into_iter().collect())
    }

    pub fn var(var: VarId) -> Poly {
        Poly(BTreeMap::from([(vec![var], 1)]))
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[VarId], i64)> {
        self.0.iter().map(|(monomial, &coefficient)| (&monomial[..], coefficient))
    }

    pub fn vars(&self) -> impl Iterator<Item = VarId> {
        self.0.keys().flatten().copied()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.vars().next().is_none().then(|| self.0.values().sum())
    }

    fn from_terms(terms: impl Iterator<Item = (Vec<VarId>, Option<i64>)>) -> Option<Poly> {
        let mut sum = BTreeMap::new();
        for (monomial, coefficient) in terms {
            let total: &mut i64 = sum.entry(monomial).or_default();
            *total = total.checked_add(coefficient?)?;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        (sum.len() <= MOST_TERMS).then_some(Poly(sum))
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i64, other: &Poly) -> Option<Poly> {
        let own = self.terms().map(|(monomial, c)| (monomial.to_vec(), Some(c)));
        Poly::from_terms(own.chain(other.terms().map(|(monomial, c)| (monomial.to_vec(), c.checked_mul(factor)))))
    }

    pub fn times(&self, other: &Poly) -> Option<Poly> {
        Poly::from_terms(self.terms().flat_map(|(left, a)| {
            other.terms().map(move |(right, b)| {
                let mut monomial = [left, right].concat();
                monomial.sort_unstable();
                (monomial, a.checked_mul(b))
            })
        }))
    }
}
