//! Fails the build where a plain inherent method hides a trait's. A call would run the one, and find the variant of the
//! other.

use crate::inherent::{Method, forbid_other, forbid_plain};
use crate::names::{self, mentions, names_of};
use crate::signature::rewrite::{NameLifetimes, replace_words};
use crate::signature::{Options, is_reference};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{ImplItemFn, ItemImpl, Token, Type, parse_quote};

/// The methods that every iterator has a rule for, as `names; trait; generics; arguments; bounds`.
///
/// The last three make an instance of each for the iterator `I` of `T`s, which a generic type's is compared with.
const OF_ITERATORS: &[&str] = &[
    "next by_ref fuse enumerate peekable count last; Iterator; ; ;",
    "nth skip take step_by; Iterator; ; usize;",
    "into_iter; IntoIterator; ; ;",
    "next_back; DoubleEndedIterator; ; ; I: DoubleEndedIterator",
    "nth_back; DoubleEndedIterator; ; usize; I: DoubleEndedIterator",
    "rev; Iterator; ; ; I: DoubleEndedIterator",
    "cycle; Iterator; ; ; I: Clone",
    "min max; Iterator; ; ; T: Ord",
    "flatten; Iterator; ; ; T: IntoIterator",
    "copied cloned; Iterator; f64; ; I: Iterator<Item = &'static f64>",
    "unzip; Iterator; (), (), (), (); ; I: Iterator<Item = ((), ())>",
    "sum; Iterator; f64; ; f64: ::core::iter::Sum<T>",
    "product; Iterator; f64; ; f64: ::core::iter::Product<T>",
    "collect; Iterator; Vec<T>; ;",
    "zip chain; Iterator; Vec<T>; Vec<T>;",
    "filter take_while skip_while find; Iterator; _; fn(&T) -> bool;",
    "rfind; DoubleEndedIterator; _; fn(&T) -> bool; I: DoubleEndedIterator",
    "partition; Iterator; Vec<T>, _; fn(&T) -> bool;",
    "any all position; Iterator; _; fn(T) -> bool;",
    "rposition; Iterator; _; fn(T) -> bool; I: DoubleEndedIterator + ExactSizeIterator",
    "inspect; Iterator; _; fn(&T);",
    "for_each; Iterator; _; fn(T);",
    "map; Iterator; _, _; fn(T) -> T;",
    "filter_map map_while flat_map find_map; Iterator; _, _; fn(T) -> Option<T>;",
    "try_for_each; Iterator; _, _; fn(T) -> Option<()>;",
    "min_by max_by; Iterator; _; fn(&T, &T) -> ::core::cmp::Ordering;",
    "min_by_key max_by_key; Iterator; _, _; fn(&T) -> usize;",
    "reduce; Iterator; _; fn(T, T) -> T;",
    "fold; Iterator; _, _; T, fn(T, T) -> T;",
    "rfold; DoubleEndedIterator; _, _; T, fn(T, T) -> T; I: DoubleEndedIterator",
    "try_fold; Iterator; _, _, _; T, fn(T, T) -> Option<T>;",
    "scan; Iterator; _, _, _; T, fn(&mut T, T) -> Option<T>;",
];

fn names_in(row: &str) -> impl Iterator<Item = &str> {
    row.split(';').take(1).flat_map(str::split_whitespace)
}

/// The checks of a generic iterator.
fn of_generic_iterator(block: &ItemImpl, next: &ImplItemFn, options: &Options) -> TokenStream {
    let (owner, krate, outer) = (&*block.self_ty, &options.krate, super::methods::without_self(block, next).1);
    let meanings = [
        ("I", quote!(#owner)),
        ("T", quote!(<#owner as ::core::iter::Iterator>::Item)),
        ("Vec", quote!(#krate::__private::Vec)),
    ];
    let meaning = |word: &Ident| meanings.iter().find(|(name, _)| word == name).map(|it| it.1.clone());
    let mut checks = TokenStream::new();
    for row in OF_ITERATORS {
        let code = |column: &str| replace_words(column.parse().expect("a column is Rust"), &meaning);
        let [path, own, arguments, bound] = [1, 2, 3, 4].map(|at| code(row.split(';').nth(at).unwrap_or_default()));
        let (path, arguments): (syn::Path, Punctuated<Type, Token![,]>) =
            (parse_quote!(::core::iter::#path), parse_quote!(#arguments));
        let mut generics = names::joined(&outer, &Default::default());
        // Under a `for`, a bound may be one that can never hold.
        generics
            .make_where_clause()
            .predicates
            .extend((!bound.is_empty()).then(|| -> syn::WherePredicate { parse_quote!(for<'__any> #bound) }));
        for name in names_in(row).map(|name| Ident::new(name, next.sig.ident.span())) {
            let takes_mut =
                "any all position rposition find rfind find_map try_fold try_for_each".split(' ').any(|it| name == it);
            let this = if takes_mut { parse_quote!(&mut #owner) } else { owner.clone() };
            let inputs = [this].into_iter().chain(arguments.iter().cloned()).collect();
            let method = Method { own: vec![own.clone()], inputs, ..Method::of_std(owner, &path, &name) };
            checks.extend(forbid_other(&method, &generics, krate));
        }
    }
    checks
}

/// The type, or what it points to, if the user may have given that methods.
fn users<'a>(ty: &'a Type, block: &ItemImpl) -> Option<&'a Type> {
    let ty = is_reference(ty).map_or(ty, |reference| &reference.elem);
    let Type::Path(syn::TypePath { qself: None, path }) = ty else { return None };
    let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
    let is_parameter = block.generics.type_params().any(|parameter| parameter.ident == *first);
    let is_std = crate::intrinsics::is_std_type(&last.to_string());
    (names::is_capitalised(last) && !is_parameter && !is_std && last != "Self").then_some(ty)
}

fn is_generic(ty: &Type, block: &ItemImpl) -> bool {
    names_of(&block.generics, false).iter().any(|parameter| mentions(ty, &parameter.to_string()))
}

pub fn of_own_trait(block: &ItemImpl, method: &ImplItemFn, options: &Options) -> TokenStream {
    match users(&block.self_ty, block) {
        Some(owner) if !is_generic(owner, block) => forbid_plain(owner, std::slice::from_ref(&method.sig.ident)),
        Some(owner) => by_identity(owner, (block, method), options, false),
        None => TokenStream::new(),
    }
}

pub fn of_std_trait(block: &ItemImpl, method: &ImplItemFn, options: &Options) -> TokenStream {
    let (Some((_, path, _)), name) = (&block.trait_, &method.sig.ident) else { return TokenStream::new() };
    let named = |text: &str| Ident::new(text, name.span());
    let source = path.segments.last().and_then(|last| crate::syntax::first_argument(&last.arguments));
    let (names, of_source) = match name.to_string().as_str() {
        // The derive looks at `clone`, and no call finds a variant under the others' names.
        "clone" | "index" | "index_mut" | "sum" | "product" => return TokenStream::new(),
        "next" => (OF_ITERATORS.iter().flat_map(|row| names_in(row)).map(named).collect(), None),
        "from" | "try_from" => (vec![name.clone()], Some(named(&name.to_string().replace("from", "into")))),
        _ => (vec![name.clone()], None),
    };
    let source = source.and_then(|ty| users(ty, block)).filter(|ty| !is_generic(ty, block));
    let mut checks = source.zip(of_source).map(|(ty, name)| forbid_plain(ty, &[name])).unwrap_or_default();
    match users(&block.self_ty, block) {
        Some(owner) if !is_generic(owner, block) => checks.extend(forbid_plain(owner, &names)),
        Some(owner) if *owner == *block.self_ty && name == "next" => {
            checks.extend(of_generic_iterator(block, method, options))
        }
        Some(owner) => checks.extend(by_identity(owner, (block, method), options, true)),
        None => {}
    }
    checks
}

/// Only the user's scope has the bounds of a generic type. There the two functions are compared by their types.
fn by_identity(
    owner: &Type,
    (block, method): (&ItemImpl, &ImplItemFn),
    options: &Options,
    is_std: bool,
) -> TokenStream {
    let Some((_, path, _)) = &block.trait_ else { return TokenStream::new() };
    let (method, outer) = super::methods::without_self(block, method);
    let (mut generics, own) = (names::joined(&outer, &method.sig.generics), names_of(&method.sig.generics, false));
    // Only its argument can say what an `impl Trait` stands for.
    let inputs = method.sig.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(receiver) if *owner != *block.self_ty => match &receiver.reference {
            Some(_) => {
                let mutability = receiver.mutability;
                parse_quote!(&#mutability #owner)
            }
            None => owner.clone(),
        },
        syn::FnArg::Receiver(receiver) => (*receiver.ty).clone(),
        syn::FnArg::Typed(typed) => (*typed.ty).clone(),
    });
    let inputs = inputs.filter(|_| mentions(&method.sig.inputs, "impl")).collect();
    let (mut owner, mut path) = (owner.clone(), path.clone());
    // The `impl` is for a reference. Supposing one for its target gives the name something to find.
    if owner != *block.self_ty {
        let mut elided = NameLifetimes { prefix: "any", ..Default::default() };
        elided.visit_type_mut(&mut owner);
        elided.visit_path_mut(&mut path);
        generics.make_where_clause().predicates.push(parse_quote!(#owner: #path));
        for lifetime in elided.new {
            generics.params.insert(0, parse_quote!(#lifetime));
        }
    }
    let method =
        Method { owner: &owner, path: &path, name: &method.sig.ident, own, is_turbofished: true, inputs, is_std };
    forbid_other(&method, &generics, &options.krate)
}
