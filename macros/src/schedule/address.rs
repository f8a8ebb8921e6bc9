//! Where in a slice a pointer leads, as a polynomial in the loops' counters and in integers that are fixed.

use super::Definitions;
use crate::ir::{Datum, FlagId, Int, Label, Position, Row, Var};
use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Symbol {
    Counter(Label),
    /// Its level and its identity.
    Fixed(Label, String),
}

/// The coefficient of each product. It wraps as the indices' own arithmetic does.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Vec<Symbol>, isize>);

impl Polynomial {
    pub fn of(int: &Int, definitions: &Definitions) -> Polynomial {
        let single = |symbols, coefficient| Polynomial::default().plus([(symbols, coefficient)]);
        match int {
            Int::Literal(value) => single(vec![], *value as isize),
            Int::Counter(label) => single(vec![Symbol::Counter(*label)], 1),
            Int::Leaf(leaf) => single(vec![Symbol::Fixed(leaf.level, leaf.identity.clone())], 1),
            Int::Datum(var) => match &definitions[var] {
                Datum::Integer(leaf) => Self::of(&Int::Leaf(leaf.clone()), definitions),
                _ => unreachable!("an index is made of integers"),
            },
            Int::Binary(operator, left, right) => {
                let (left, right) = (Self::of(left, definitions), Self::of(right, definitions));
                match operator {
                    '+' => left.plus(right.0),
                    '-' => left.plus(right.0.into_iter().map(|(symbols, times)| (symbols, times.wrapping_neg()))),
                    _ => Polynomial::default().plus(left.0.iter().flat_map(|(first, times)| {
                        right.0.iter().map(move |(second, by)| ([&first[..], second].concat(), times.wrapping_mul(*by)))
                    })),
                }
            }
        }
    }

    fn plus(mut self, terms: impl IntoIterator<Item = (Vec<Symbol>, isize)>) -> Polynomial {
        for (mut symbols, coefficient) in terms {
            symbols.sort();
            let sum = self.0.entry(symbols).or_default();
            *sum = sum.wrapping_add(coefficient);
        }
        self.0.retain(|_, coefficient| *coefficient != 0);
        self
    }

    /// Takes out the term that is a number.
    pub fn take_constant(&mut self) -> isize {
        self.0.remove(&vec![]).unwrap_or(0)
    }

    /// Takes out the term that is a multiple of a loop's counter.
    pub fn take_stride(&mut self, label: Label) -> isize {
        self.0.remove(&vec![Symbol::Counter(label)]).unwrap_or(0)
    }

    /// The loops whose counters are in it.
    pub fn counters(&self) -> Vec<Label> {
        self.0
            .keys()
            .flatten()
            .filter_map(|it| if let Symbol::Counter(label) = it { Some(*label) } else { None })
            .collect()
    }

    /// Whether all of it but the counters of inner loops is the same in each iteration of a loop.
    pub fn is_fixed_in(&self, label: Label) -> bool {
        self.0.keys().flatten().all(|symbol| match symbol {
            Symbol::Counter(own) => *own != label,
            Symbol::Fixed(level, _) => *level < label,
        })
    }
}

/// What a position is in a slice.
pub fn formula(position: Var, definitions: &Definitions) -> Option<&Position> {
    match definitions.get(&position)? {
        Datum::Position { position, .. } => Some(position),
        Datum::Sought { formula: inner, .. } => formula(*inner, definitions),
        _ => None,
    }
}

/// The cell at `index` in the slice `base`.
pub struct Address {
    pub base: Var,
    pub index: Polynomial,
}

impl Address {
    pub fn of(place: Var, definitions: &Definitions) -> Address {
        if let Some(Datum::Element { place: outer, position }) = definitions.get(&place)
            && let Some(Position::Index(start) | Position::Range(start, _)) = formula(*position, definitions)
        {
            let Address { base, index } = Address::of(*outer, definitions);
            return Address { base, index: index.plus(Polynomial::of(start, definitions).0) };
        }
        Address { base: place, index: Polynomial::default() }
    }
}

/// If a pointer is that of the item of the loop `label`: its row, and a flag that must not be set.
pub fn drawn(place: Var, label: Label, definitions: &Definitions) -> Option<(Row, Option<FlagId>)> {
    match definitions.get(&place)? {
        Datum::Through { place, .. } => drawn(*place, label, definitions),
        Datum::Drawn { row, of, unless, .. } if *of == label => match definitions[row] {
            Datum::Row(row) => Some((row, *unless)),
            _ => None,
        },
        _ => None,
    }
}

/// Whether two pointers are reached by the same steps. They are equal where nothing on the way has changed.
pub fn have_one_path(first: Var, second: Var, definitions: &Definitions) -> bool {
    use Datum::{Drawn, Element, Field, Follow, Irregular, Root, Through};
    let both = |a: &Var, b: &Var| have_one_path(*a, *b, definitions);
    match (definitions.get(&first), definitions.get(&second)) {
        _ if first == second => true,
        (Some(Root(a)), Some(Root(b))) => a == b,
        (Some(Drawn { otherwise: a, row, unless, .. }), Some(Drawn { otherwise: b, row: other, unless: same, .. })) => {
            let follows = |pointer: &Var| matches!(definitions[pointer], Irregular { .. });
            (row, unless, follows(a)) == (other, same, follows(b))
        }
        (Some(Follow { place: a, .. }), Some(Follow { place: b, .. }))
        | (Some(Through { place: a, .. }), Some(Through { place: b, .. })) => both(a, b),
        (Some(Field { place: a, variant, name }), Some(Field { place: b, variant: other, name: same })) => {
            (variant, name) == (other, same) && both(a, b)
        }
        (Some(Element { .. }), Some(Element { .. })) => {
            let (a, b) = (Address::of(first, definitions), Address::of(second, definitions));
            a.base != first && b.base != second && a.index == b.index && both(&a.base, &b.base)
        }
        _ => false,
    }
}
