//! The names that generated code uses.

use proc_macro2::{Ident, Span, TokenTree};
use quote::{ToTokens, format_ident};
use syn::ext::IdentExt;

/// A span that points at the user's tokens, and resolves like the macro's own.
pub fn at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// A local that the user's code cannot see.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// A local that belongs to a variable, such as its shadow `d_x`.
pub fn derived(prefix: &str, of: &Ident) -> Ident {
    Ident::new(&format!("{prefix}_{of}"), of.span())
}

/// The prefixes of derived and fixed locals. A user's variable that has one is renamed.
pub const RESERVED_PREFIXES: [&str; 6] = ["d_", "ad_", "kind_", "active_", "kept_", "use_"];

/// The const parameter of a forward variant: how many tangents it carries.
pub fn width() -> Ident {
    Ident::new("__N", Span::call_site())
}

/// What a pullback of second order takes last.
pub fn guard() -> Ident {
    local("ad_guard")
}

/// Stands for a companion's `forward` with its wrappers removed: the arguments, and then their tangents.
pub const TANGENT_CALL: &str = "__forward";

/// The kinds of variant that a function has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    /// Returns the value and its tangent.
    Forward,
    /// Returns the value and a pullback.
    Split,
    /// Takes the seed, runs both sweeps, and returns the value.
    Joint,
    /// The split variant of the function that also computes a tangent.
    Second,
    /// The joint variant of that.
    SecondJoint,
}

impl Variant {
    /// Those of first order.
    pub const ALL: [Variant; 3] = [Variant::Forward, Variant::Split, Variant::Joint];
    /// Those that one function's variants may call of another.
    pub const CALLED: [Variant; 4] = [Variant::Forward, Variant::Split, Variant::Joint, Variant::Second];

    pub fn is_second(self) -> bool {
        matches!(self, Variant::Second | Variant::SecondJoint)
    }

    fn word(self) -> &'static str {
        match self {
            Variant::Forward => "frule",
            Variant::Split => "rrule",
            Variant::Joint => "joint",
            Variant::Second => "second",
            Variant::SecondJoint => "second_joint",
        }
    }

    /// The variant's name on a companion. The arity lets one stand-in serve every callee.
    pub fn of_function(self, arity: usize, span: Span) -> Ident {
        format_ident!("__{}{arity}", self.word(), span = span)
    }

    pub fn of_method(self, method: &Ident, arity: usize) -> Ident {
        format_ident!("__{}_{}{arity}", method.unraw(), self.word(), span = method.span())
    }
}

pub fn descriptor(method: &Ident, arity: usize) -> Ident {
    format_ident!("__{}_autodiff{arity}", method.unraw(), span = method.span())
}

pub fn starts_uppercase(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The last name of `lowercase::name`.
pub fn companion_call(path: &syn::Path) -> Option<String> {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let (name, owner) = (names.next()?, names.next()?);
    let is_companion = !starts_uppercase(owner) && !["self", "super", "crate"].iter().any(|word| owner == word);
    is_companion.then(|| name.to_string())
}

pub fn mentions(tokens: &impl ToTokens, word: &str) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), word),
        TokenTree::Ident(name) => name == word,
        TokenTree::Punct(punct) => word.starts_with(punct.as_char()),
        TokenTree::Literal(_) => false,
    })
}

/// The number that stands for a field or a variant in `Member` and `Field`.
///
/// A position is its own hash. Names avoid the positions, and `u32::MAX`, which is `PAYLOAD`.
pub fn name_hash(name: &str) -> u32 {
    const FIRST: u32 = 1 << 16;
    name.parse().unwrap_or_else(|_| {
        let bytes = name.strip_prefix("r#").unwrap_or(name).bytes();
        let fnv = bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        if (FIRST..u32::MAX - 1).contains(&fnv) { fnv } else { FIRST + (fnv & 0xffff) }
    })
}

/// The slot of the result's tangent.
pub fn result_twin() -> Ident {
    local("d_ad_twin")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_their_own_hash_and_names_are_fnv() {
        assert_eq!(name_hash("0"), 0);
        assert_eq!(name_hash("11"), 11);
        assert_eq!(name_hash("a"), 0xe40c_292c);
        assert_eq!(name_hash("r#type"), name_hash("type"));
    }
}
