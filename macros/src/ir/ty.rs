//! The little that the macro knows about types. `Unknown` is always a safe answer.

use proc_macro2::Ident;
use syn::{GenericArgument, PathArguments, Type, TypeParamBound};

#[derive(Clone, Debug, PartialEq, Default)]
pub enum Ty {
    #[default]
    Unknown,
    /// With its name (`f64`, `f32` or a type parameter), once that is known.
    Float(Option<Ident>),
    Int,
    /// Holds no float, and is no integer: `bool`, text, a range.
    Plain,
    Ref {
        mutable: bool,
        to: Box<Ty>,
    },
    Seq(SeqKind, Box<Ty>),
    Map(Box<Ty>),
    Tuple(Vec<Ty>),
    Option(Box<Ty>),
    Result(Box<Ty>),
    /// A value that is called, with the types of its parameters and result.
    Closure(Vec<Ty>, Box<Ty>),
    Iterator(Box<Ty>),
    /// A type parameter that is `AsRef` to a slice.
    View,
    /// A user's type, or an alias.
    Named,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SeqKind {
    Slice,
    Array,
    Vec,
    Deque,
    Boxed,
}

pub const INTEGERS: [&str; 12] =
    ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize"];

/// The types of a function's type parameters, and of `Self`, by name.
pub type TypeNames = Vec<(String, Ty)>;

impl Ty {
    pub const FLOAT: Ty = Ty::Float(None);

    pub fn unit() -> Ty {
        Ty::Tuple(Vec::new())
    }

    pub fn reference(self, mutable: bool) -> Ty {
        Ty::Ref { mutable, to: Box::new(self) }
    }

    pub fn seq(self, kind: SeqKind) -> Ty {
        Ty::Seq(kind, Box::new(self))
    }

    pub fn option(self) -> Ty {
        Ty::Option(Box::new(self))
    }

    /// The type behind any references.
    pub fn peeled(&self) -> &Ty {
        match self {
            Ty::Ref { to, .. } => to.peeled(),
            other => other,
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.peeled(), Ty::Float(_))
    }

    pub fn is_int(&self) -> bool {
        matches!(self.peeled(), Ty::Int)
    }

    pub fn is_ref(&self) -> bool {
        matches!(self, Ty::Ref { .. })
    }

    pub fn holds_shared_ref(&self) -> bool {
        match self {
            Ty::Ref { mutable, to } => !mutable || to.holds_shared_ref(),
            Ty::Seq(_, part) | Ty::Map(part) | Ty::Option(part) | Ty::Result(part) => part.holds_shared_ref(),
            Ty::Tuple(parts) => parts.iter().any(Ty::holds_shared_ref),
            _ => false,
        }
    }

    /// Whether it is a `&mut`, or has one in a part that the macro can follow.
    pub fn holds_mut_ref(&self) -> bool {
        match self {
            Ty::Ref { mutable, .. } => *mutable,
            Ty::Option(part) | Ty::Result(part) | Ty::Seq(SeqKind::Array, part) => part.holds_mut_ref(),
            Ty::Tuple(parts) => parts.iter().any(Ty::holds_mut_ref),
            _ => false,
        }
    }

    pub fn is_mut_ref(&self) -> bool {
        matches!(self, Ty::Ref { mutable: true, .. })
    }

    /// Whether nothing is known but perhaps a name.
    pub fn is_opaque(&self) -> bool {
        matches!(self.peeled(), Ty::Unknown | Ty::Named | Ty::View)
    }

    pub fn element(&self) -> Option<&Ty> {
        match self.peeled() {
            Ty::Seq(_, element) => Some(element),
            _ => None,
        }
    }

    fn parts(&self) -> &[Ty] {
        match self {
            Ty::Ref { to: part, .. } | Ty::Seq(_, part) | Ty::Option(part) | Ty::Map(part) => {
                std::slice::from_ref(part)
            }
            Ty::Tuple(parts) => parts,
            _ => &[],
        }
    }

    /// Whether it certainly holds no float.
    pub fn is_discrete(&self) -> bool {
        match self {
            Ty::Int | Ty::Plain => true,
            Ty::Unknown | Ty::Named | Ty::View | Ty::Float(_) | Ty::Result(_) | Ty::Closure(..) | Ty::Iterator(_) => {
                false
            }
            _ => self.parts().iter().all(Ty::is_discrete),
        }
    }

    /// Whether its shadow certainly has room for a float.
    pub fn has_floats(&self) -> bool {
        matches!(self.peeled(), Ty::Closure(..)) || (self.has_float_data() && !self.has_closures())
    }

    fn has_float_data(&self) -> bool {
        matches!(self, Ty::Float(_) | Ty::Result(_)) || self.parts().iter().any(Ty::has_float_data)
    }

    /// A collection of closures has no shadow, whatever else is in it.
    fn has_closures(&self) -> bool {
        matches!(self, Ty::Closure(..)) || self.parts().iter().any(Ty::has_closures)
    }

    /// Whether it is made of numbers alone, so that it borrows nothing and dropping it has no effect.
    pub fn is_numeric(&self) -> bool {
        match self {
            Ty::Float(_) | Ty::Int => true,
            Ty::Seq(..) | Ty::Tuple(_) | Ty::Option(_) => self.parts().iter().all(Ty::is_numeric),
            _ => false,
        }
    }

    /// Whether it could be, or contain, a `&mut`.
    pub fn may_lend(&self) -> bool {
        match self {
            Ty::Unknown => true,
            Ty::Ref { mutable, .. } => *mutable,
            Ty::Result(part) => part.may_lend(),
            _ => self.parts().iter().any(Ty::may_lend),
        }
    }

    /// What either of two descriptions of one type tells.
    pub fn or(&self, other: &Ty) -> Ty {
        match (self, other) {
            (Ty::Unknown, _) | (Ty::Named, Ty::Float(_) | Ty::Int) | (Ty::Float(None), Ty::Float(_)) => other.clone(),
            (Ty::Ref { mutable, to }, Ty::Ref { to: other, .. }) => to.or(other).reference(*mutable),
            (Ty::Seq(kind, a), Ty::Seq(_, b)) => a.or(b).seq(*kind),
            (Ty::Option(a), Ty::Option(b)) => a.or(b).option(),
            (Ty::Map(a), Ty::Map(b)) => Ty::Map(Box::new(a.or(b))),
            (Ty::Result(a), Ty::Result(b)) => Ty::Result(Box::new(a.or(b))),
            (Ty::Tuple(a), Ty::Tuple(b)) if a.len() == b.len() => {
                Ty::Tuple(a.iter().zip(b).map(|(a, b)| a.or(b)).collect())
            }
            _ => self.clone(),
        }
    }

    pub fn of(written: &Type, names: &TypeNames) -> Ty {
        match written {
            Type::Paren(inner) => Ty::of(&inner.elem, names),
            Type::Group(inner) => Ty::of(&inner.elem, names),
            Type::Reference(inner) => Ty::of(&inner.elem, names).reference(inner.mutability.is_some()),
            Type::Slice(inner) => Ty::of(&inner.elem, names).seq(SeqKind::Slice),
            Type::Array(inner) => Ty::of(&inner.elem, names).seq(SeqKind::Array),
            Type::Tuple(tuple) => Ty::Tuple(tuple.elems.iter().map(|part| Ty::of(part, names)).collect()),
            Type::ImplTrait(inner) => Ty::of_bounds(inner.bounds.iter(), names).unwrap_or(Ty::Named),
            Type::TraitObject(inner) => Ty::of_bounds(inner.bounds.iter(), names).unwrap_or(Ty::Named),
            Type::Path(path) if path.qself.is_none() => Ty::of_path(&path.path, names),
            _ => Ty::Unknown,
        }
    }

    pub fn of_path(path: &syn::Path, names: &TypeNames) -> Ty {
        let Some(last) = path.segments.last() else { return Ty::Unknown };
        let name = last.ident.to_string();
        if let Some((_, ty)) = names.iter().find(|(known, _)| path.segments.len() == 1 && *known == name) {
            return ty.clone();
        }
        let argument = |position: usize| {
            Box::new(type_arguments(&last.arguments).nth(position).map_or(Ty::Unknown, |ty| Ty::of(ty, names)))
        };
        match name.as_str() {
            "f32" | "f64" => Ty::Float(Some(last.ident.clone())),
            "bool" | "char" | "str" | "String" | "RangeFull" => Ty::Plain,
            "Range" | "RangeInclusive" | "RangeFrom" | "RangeTo" | "RangeToInclusive" | "Box"
                if argument(0).is_discrete() =>
            {
                Ty::Plain
            }
            "Box" if matches!(*argument(0), Ty::Seq(SeqKind::Slice, _)) => {
                argument(0).element().cloned().unwrap_or_default().seq(SeqKind::Boxed)
            }
            "IntoIter" if !last.arguments.is_none() => Ty::Iterator(argument(0)),
            "Vec" => Ty::Seq(SeqKind::Vec, argument(0)),
            "VecDeque" => Ty::Seq(SeqKind::Deque, argument(0)),
            "HashMap" | "BTreeMap" => Ty::Map(argument(1)),
            "Option" => Ty::Option(argument(0)),
            "Result" => Ty::Result(argument(0)),
            _ if INTEGERS.contains(&name.as_str()) => Ty::Int,
            _ => Ty::Named,
        }
    }

    /// What the bounds of a type parameter say that it is.
    pub fn of_bounds<'a>(mut bounds: impl Iterator<Item = &'a TypeParamBound>, names: &TypeNames) -> Option<Ty> {
        bounds.find_map(|bound| {
            let TypeParamBound::Trait(bound) = bound else { return None };
            let last = bound.path.segments.last()?;
            match (&last.arguments, last.ident.to_string().as_str()) {
                (PathArguments::Parenthesized(call), _) => {
                    let result = match &call.output {
                        syn::ReturnType::Default => Ty::unit(),
                        syn::ReturnType::Type(_, ty) => Ty::of(ty, names),
                    };
                    Some(Ty::Closure(call.inputs.iter().map(|ty| Ty::of(ty, names)).collect(), Box::new(result)))
                }
                (PathArguments::None, name) if names_floats(name) => Some(Ty::FLOAT),
                (arguments, "Iterator" | "IntoIterator" | "ExactSizeIterator" | "DoubleEndedIterator") => {
                    Some(Ty::Iterator(Box::new(item_type(arguments).map_or(Ty::Unknown, |ty| Ty::of(ty, names)))))
                }
                _ => None,
            }
        })
    }
}

/// Whether a trait's name says that it is one of floats. The variants then ask for `f32` or `f64`.
fn names_floats(name: &str) -> bool {
    ["Float", "Real", "Scalar", "Number", "Numeric"].iter().any(|suffix| name.ends_with(suffix))
        || ["FloatCore", "FloatT", "FloatExt", "FloatType", "FloatLike", "RealField", "Num", "NumAssign", "Signed"]
            .contains(&name)
}

pub fn type_arguments(arguments: &PathArguments) -> impl Iterator<Item = &Type> {
    let list = match arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    };
    list.into_iter().flatten().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

/// The `T` of `<Item = T>` or `<Output = T>`.
pub fn item_type(arguments: &PathArguments) -> Option<&Type> {
    let PathArguments::AngleBracketed(list) = arguments else { return None };
    list.args.iter().find_map(|argument| match argument {
        GenericArgument::AssocType(item) => Some(&item.ty),
        _ => None,
    })
}
