//! What the code at some point of a program may read, write and jump to.

use super::Generator;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Float,
    /// A float that is known to have no derivative, as a Const argument or field needs.
    Constant,
    /// A small `usize`.
    Index,
    Sequence(Storage, usize),
    /// `Option<f64>`.
    Optional,
    /// `Fn(f64) -> f64`.
    Closure,
    Pair,
    Model,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Array,
    Vec,
    Slice,
}

/// A variable, a field of one, or what it points to.
#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    pub writable: bool,
}

impl Place {
    /// The length of a sequence, and 0 for anything else.
    pub fn len(&self) -> usize {
        if let Type::Sequence(_, len) = self.ty { len } else { 0 }
    }

    pub fn is_variable(&self) -> bool {
        variable(&self.text) == self.text
    }
}

/// The variable with which a place such as `*r` or `m.weights[1]` starts.
fn variable(place: &str) -> &str {
    place.trim_start_matches('*').split(['.', '[']).next().unwrap_or(place)
}

#[derive(Clone)]
pub struct Loop {
    pub label: String,
    /// Whether `break` takes a float.
    pub has_value: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Returns {
    /// The sum as it is, which is beyond the limit on stored floats.
    #[default]
    Total,
    Float,
    Optional,
    Tuple,
    Vec,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub places: Vec<Place>,
    pub loops: Vec<Loop>,
    pub returns: Returns,
}

impl Scope {
    pub fn declare(&mut self, text: impl Into<String>, ty: Type, writable: bool) {
        let text = text.into();
        self.places.retain(|place| place.text != text);
        self.places.push(Place { text, ty, writable });
    }

    /// Withholds the whole variable of a place that is borrowed mutably.
    pub fn hide(&mut self, borrowed: &str) {
        self.places.retain(|place| variable(&place.text) != variable(borrowed));
    }

    /// Forbids writes to the whole variable of a place that is shared.
    pub fn freeze(&mut self, borrowed: &str) {
        for place in &mut self.places {
            place.writable &= variable(&place.text) != variable(borrowed);
        }
    }
}

impl Generator {
    pub(super) fn find(&mut self, wanted: impl Fn(&Place) -> bool) -> Option<Place> {
        let candidates: Vec<&Place> = self.scope.places.iter().filter(|place| wanted(place)).collect();
        self.rng.pick_recent(&candidates).cloned()
    }

    pub(super) fn readable(&mut self, ty: Type) -> Option<String> {
        self.find(|place| place.ty == ty).map(|place| place.text)
    }

    pub(super) fn writable(&mut self, ty: Type) -> Option<String> {
        self.find(|place| place.ty == ty && place.writable).map(|place| place.text)
    }

    pub(super) fn sequence(&mut self, min_len: usize) -> Option<Place> {
        self.find(|place| place.len() >= min_len)
    }

    pub(super) fn writable_sequence(&mut self, min_len: usize) -> Option<Place> {
        self.find(|place| place.len() >= min_len && place.writable)
    }

    /// A float, or an element of a sequence.
    pub(super) fn float_place(&mut self, writable: bool) -> Option<String> {
        let place = self.find(|place| (place.ty == Type::Float || place.len() > 0) && (place.writable || !writable))?;
        Some(match place.len() {
            0 => place.text,
            len => format!("{}[{}]", place.text, self.index(len)),
        })
    }

    /// Runs `inner` while `borrowed` is borrowed mutably.
    pub(super) fn without<T>(&mut self, borrowed: &str, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|g| {
            g.scope.hide(borrowed);
            inner(g)
        })
    }
}
