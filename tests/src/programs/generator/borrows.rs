//! References held in variables, and the functions of `std::mem`.

use super::scope::{Storage, Type};
use super::{Generator, Statement};

pub const KINDS: &[Statement] = &[
    Generator::chosen_reference,
    Generator::chosen_mutable_reference,
    Generator::chosen_slice,
    Generator::split_at_mut,
    Generator::swap,
    Generator::replace,
];

impl Generator {
    /// Writes a block that starts with `binding`.
    fn borrowing(&mut self, binding: String, enter: impl FnOnce(&mut Self)) -> Option<()> {
        self.line("{");
        self.line(binding);
        self.body(enter);
        self.line("}");
        Some(())
    }

    fn chosen_reference(&mut self) -> Option<()> {
        let (first, second) = (self.float_place(false)?, self.float_place(false)?);
        let (name, condition) = (self.fresh("r"), self.condition());
        self.borrowing(format!("let {name} = if {condition} {{ &{first} }} else {{ &{second} }};"), |g| {
            g.scope.freeze(&first);
            g.scope.freeze(&second);
            g.scope.declare(format!("*{name}"), Type::Float, false);
        })
    }

    fn chosen_mutable_reference(&mut self) -> Option<()> {
        let (first, second) = (self.float_place(true)?, self.float_place(true)?);
        let (name, condition) = (self.fresh("r"), self.condition());
        self.borrowing(format!("let {name} = if {condition} {{ &mut {first} }} else {{ &mut {second} }};"), |g| {
            g.scope.hide(&first);
            g.scope.hide(&second);
            g.scope.declare(format!("*{name}"), Type::Float, true);
            let value = g.value_of(&format!("*{name}"));
            g.line(format!("*{name} = {value};"));
        })
    }

    /// A sub-slice, shared or mutable, that a branch may choose.
    fn chosen_slice(&mut self) -> Option<()> {
        let writable = self.rng.chance(0.6);
        let (find, borrow): (fn(&mut Self, usize) -> _, _) =
            if writable { (Self::writable_sequence, "&mut ") } else { (Self::sequence, "&") };
        let first = find(self, 2)?;
        let chosen = self.rng.chance(0.5);
        let second = if chosen { find(self, 2)? } else { first.clone() };
        let (name, len) = (self.fresh("s"), self.rng.between(2, first.len().min(second.len())));
        let mut slice = format!("{borrow}{}", self.part(&first, len));
        if chosen {
            slice = format!("if {} {{ {slice} }} else {{ {borrow}{} }}", self.condition(), self.part(&second, len));
        }
        self.borrowing(format!("let {name} = {slice};"), |g| {
            for owner in [&first.text, &second.text] {
                if writable { g.scope.hide(owner) } else { g.scope.freeze(owner) }
            }
            g.scope.declare(name, Type::Sequence(Storage::Slice, len), writable);
        })
    }

    fn split_at_mut(&mut self) -> Option<()> {
        let whole = self.writable_sequence(2)?;
        let (left, right, middle) = (self.fresh("s"), self.fresh("s"), self.rng.between(1, whole.len() - 1));
        self.borrowing(format!("let ({left}, {right}) = {}.split_at_mut({middle});", whole.text), |g| {
            g.scope.hide(&whole.text);
            g.scope.declare(left, Type::Sequence(Storage::Slice, middle), true);
            g.scope.declare(right, Type::Sequence(Storage::Slice, whole.len() - middle), true);
            g.assign();
        })
    }

    /// Swaps two floats, or two whole values of one type.
    fn swap(&mut self) -> Option<()> {
        let (first, second) = if self.rng.chance(0.5) {
            let first = self.float_place(true)?;
            (self.without(&first, |g| g.float_place(true))?, first)
        } else {
            let owned = |ty| !matches!(ty, Type::Closure | Type::Sequence(Storage::Slice, _));
            let first = self.find(|place| place.writable && owned(place.ty))?;
            (self.without(&first.text, |g| g.writable(first.ty))?, first.text)
        };
        self.line(format!("std::mem::swap(&mut {first}, &mut {second});"));
        Some(())
    }

    fn replace(&mut self) -> Option<()> {
        let target = self.float_place(true)?;
        let old = if self.rng.chance(0.3) {
            format!("std::mem::take(&mut {target})")
        } else {
            format!("std::mem::replace(&mut {target}, {})", self.without(&target, Self::value))
        };
        self.bind("v", Type::Float, old);
        Some(())
    }
}
