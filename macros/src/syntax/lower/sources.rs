//! What a `for` loop draws from. The item of a range or of a known slice is a formula in the loop's counter.

use super::Lower;
use super::place::peel;
use crate::ir::{
    Atom, Class, Code, Expected, Extent, Int, Label, Leaf, Place, Position, Rhs, Source as Origin, Step, Stmt,
};
use crate::syntax::forms::{self, bare};
use crate::syntax::types::Ty;
use crate::{intrinsics, names};
use proc_macro2::Ident;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, RangeLimits};

pub struct Source {
    pub iterator: Atom,
    pub is_bounded: bool,
    /// Whether it is one of std's, which tell the number of their items.
    pub is_exact: bool,
    /// For a constant of unknown type that may give slices of one length, whether it does.
    pub even: Option<Extent>,
    /// What the number of items depends on, if that is known. It is empty if they never end.
    pub extents: Option<Vec<Extent>>,
    /// A function of no size that gives that number, if it is a constant.
    pub count: Option<Code>,
    /// The length of each item, if they are slices.
    pub width: Option<Int>,
    /// The place that the item refers to, if it is active and known, and whether it is a `&mut`.
    pub item: Option<Place>,
    pub lends: bool,
    /// The item, if it is a known integer.
    pub number: Option<Int>,
    /// Where the float that it refers to comes from.
    pub origin: Origin,
}

impl Source {
    fn of(iterator: Atom, is_bounded: bool) -> Source {
        Source {
            iterator,
            is_bounded,
            is_exact: false,
            even: None,
            extents: None,
            count: None,
            width: None,
            item: None,
            lends: false,
            number: None,
            origin: Origin::Unknown,
        }
    }
}

impl Lower<'_> {
    pub(super) fn source(&mut self, expr: &Expr, label: Label) -> Source {
        let (expr, method) = forms::fused_method(expr);
        let (inner, is_reversed) = match bare(expr) {
            Expr::MethodCall(call) if call.method == "rev" && call.args.is_empty() => (bare(&call.receiver), true),
            other => (other, false),
        };
        let known = match inner {
            Expr::Range(range) if range.start.is_some() && (range.end.is_some() || !is_reversed) => {
                Some(self.range(range, label, is_reversed))
            }
            _ if is_reversed => None,
            Expr::MethodCall(call) => self.slice(&call.receiver, &call.method.to_string(), call.args.first(), label),
            _ => match self.facts.ty(inner) {
                Ty::Ref(is_mutable, target) if !matches!(*target, Ty::Ref(..)) => {
                    self.slice(inner, if is_mutable { "iter_mut" } else { "iter" }, None, label)
                }
                _ => None,
            },
        };
        known.unwrap_or_else(|| self.unknown(expr, label, method))
    }

    fn unknown(&mut self, expr: &Expr, of: Label, method: Option<Ident>) -> Source {
        let is_adapted = matches!(bare(expr), Expr::MethodCall(call) if intrinsics::adapts(&call.method.to_string()));
        let extents = self.item_extent(expr).map(|extent| vec![extent]);
        let mut source = Source { extents, ..Source::of(self.iterator(expr, method.filter(|_| !is_adapted)), false) };
        if let (Expr::MethodCall(call), Atom::Constant(iterator)) = (bare(expr), &source.iterator)
            && (call.method == "chunks_exact" || call.method == "windows")
        {
            let is_even = self.tables.flag();
            self.push(Stmt::Settle { flag: is_even, code: quote!(__rt::witness::type_of(&#iterator).is_even()) });
            source.even = Some(Extent::Item { of, is_even });
        }
        source
    }

    /// Evaluates an integer once, before the loop.
    fn bound_of(&mut self, end: &Expr) -> (Code, Int) {
        let value = self.observe(end);
        let copy = self.constant(self.tables.code(&value), false, &Expected::Nothing, end.span());
        let code = self.tables.code(&copy);
        let leaf = Leaf { code: code.clone(), level: self.origins.innermost(), identity: code.to_string() };
        (code, self.literal(end).unwrap_or(Int::Leaf(leaf)))
    }

    /// `start` names the value of the range's.
    fn fixed_count(&self, range: &syn::ExprRange, start: &Code) -> Option<Code> {
        // Fusion counts the elements of an array by its plan.
        if let Some(Expr::MethodCall(count)) = range.end.as_deref()
            && forms::as_path(&count.receiver).is_some_and(|plan| names::is_local(forms::last_name(&plan.path)))
            && !names::mentions(&count.receiver, names::SELF)
        {
            let plan = &count.receiver;
            return Some(quote!(#plan.counter()));
        }
        let varies = &mut |inner: &Expr| match inner {
            Expr::Path(path) => {
                self.facts.scopes.named(inner).is_some() || !names::is_capitalised(forms::last_name(&path.path))
            }
            other => !matches!(other, Expr::Lit(_) | Expr::Paren(_) | Expr::Binary(_)),
        };
        let is_fixed =
            !self.source.has_captures && !range.start.iter().chain(&range.end).any(|end| forms::contains(end, varies));
        let (first, limits, end) = (&range.start, range.limits, &range.end);
        is_fixed.then(|| quote!(__rt::body::counted(&#start, || #first #limits #end)))
    }

    fn range(&mut self, range: &syn::ExprRange, label: Label, is_reversed: bool) -> Source {
        let (start, first) = self.bound_of(range.start.as_deref().expect("the caller checked"));
        let (end, last) = range.end.as_deref().map(|end| self.bound_of(end)).unzip();
        let (limits, counter) = (range.limits, Int::Counter(label));
        let (iterator, number) = match (is_reversed, last, limits) {
            (true, Some(last), RangeLimits::Closed(_)) => {
                (quote!((#start #limits #end).rev()), last.with('-', counter))
            }
            (true, Some(last), _) => {
                (quote!((#start #limits #end).rev()), last.with('-', Int::Literal(1)).with('-', counter))
            }
            _ => (quote!(#start #limits #end), first.with('+', counter)),
        };
        let iterator = self.constant(iterator, false, &Expected::Nothing, range.span());
        let count =
            |end: &Expr| Some(self.steady_formula(end)?.with('-', self.steady_formula(range.start.as_deref()?)?));
        let extents = range.end.iter().map(|end| count(end).map(Extent::Count)).collect();
        Source {
            number: Some(number),
            extents,
            count: self.fixed_count(range, &start),
            is_exact: true,
            ..Source::of(iterator, end.is_some())
        }
    }

    fn slice(&mut self, base: &Expr, method: &str, width: Option<&Expr>, label: Label) -> Option<Source> {
        let (ty, lends, span) = (self.facts.ty(base), method.ends_with("_mut"), base.span());
        let stem = method.trim_end_matches("_mut");
        ty.element().filter(|_| matches!((stem, width), ("iter", None) | ("chunks_exact" | "windows", Some(_))))?;
        self.scope.has_temporaries = true;
        let (located, mutability) = (self.place(base, lends), lends.then(|| quote!(mut)));
        let (code, steady_width) = (&located.code, width.and_then(|width| self.steady_formula(width)));
        let variable = located.shadow.as_ref().filter(|place| place.steps.is_empty()).map(|place| place.root);
        let extent = self.length(base).map(Extent::Count).or(variable.map(Extent::Whole));
        let extents = extent.filter(|_| width.is_none()).map(|extent| vec![extent]);
        let count =
            (matches!(ty.peeled(), Ty::Array(_)) && width.is_none()).then(|| quote!(__rt::body::length(&#code)));
        let count =
            count.map(|count| self.constant(count, false, &Expected::Nothing, span)).map(|it| self.tables.code(&it));
        let whole = located.then(
            quote!(#code[..]),
            peel(&ty).into_iter().chain([Step::Element(Position::Range(Int::Literal(0), None))]),
        );
        let (slice, code) = match whole.shadow {
            Some(place) => {
                let slice =
                    self.define(Rhs::Borrow { place, is_mutable: lends }, Class::Reference, &Expected::Nothing, span);
                (Some(slice), self.tables.code(&Atom::Var(slice)))
            }
            None => {
                let slice = self.constant(quote!(&#mutability #code[..]), false, &Expected::Nothing, span);
                (None, self.tables.code(&slice))
            }
        };
        let (width, size) = width.map(|width| self.bound_of(width)).unzip();
        let (counter, name) = (Int::Counter(label), Ident::new(method, span));
        let position = match size {
            None => Position::Index(counter.clone()),
            Some(size) => {
                let start = if stem == "windows" { counter.clone() } else { counter.clone().with('*', size.clone()) };
                Position::Range(start.clone(), Some(start.with('+', size)))
            }
        };
        let origin = match self.stable(base).filter(|_| !lends && width.is_none()) {
            Some(stable) => {
                let view = Leaf { code: code.clone(), level: self.origins.innermost(), identity: code.to_string() };
                Origin::Element { view, index: counter, stable }
            }
            None => Origin::Unknown,
        };
        let iterator = self.constant(quote!(<[_]>::#name(#code, #width)), false, &Expected::Nothing, span);
        let steps = vec![Step::Follow { loads: true }, Step::Element(position)];
        let item = slice.map(|root| Place { root, steps, code: Code::new(), span });
        Some(Source {
            item,
            lends,
            origin,
            extents,
            count,
            is_exact: true,
            width: steady_width,
            ..Source::of(iterator, true)
        })
    }
}
