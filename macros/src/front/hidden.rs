//! Fails the build where a plain inherent method hides a trait's. A call would run the one, and find the variant of the
//! other.

use crate::inherent::{Method, forbid_other, forbid_plain};
use crate::names::{self, mentions, names_of};
use crate::signature::{Options, is_reference};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{ImplItemFn, ItemImpl, Type};

/// The methods that every iterator has a rule for.
const OF_ITERATORS: &str = "next nth next_back nth_back by_ref rev cycle fuse skip take step_by filter take_while \
    skip_while inspect filter_map map_while copied cloned map enumerate zip chain flatten flat_map scan peekable sum \
    product collect any all position rposition min min_by min_by_key max max_by max_by_key fold rfold reduce for_each \
    count last find rfind find_map try_fold try_for_each unzip partition into_iter";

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
        Some(owner) if *owner == *block.self_ty => by_identity(block, method, options, false),
        _ => TokenStream::new(),
    }
}

pub fn of_std_trait(block: &ItemImpl, method: &ImplItemFn, options: &Options) -> TokenStream {
    let (Some((_, path, _)), name) = (&block.trait_, &method.sig.ident) else { return TokenStream::new() };
    let named = |text: &str| Ident::new(text, name.span());
    let source = path.segments.last().and_then(|last| crate::syntax::first_argument(&last.arguments));
    let (names, of_source) = match name.to_string().as_str() {
        // The derive looks at `clone`, and no call finds a variant under the others' names.
        "clone" | "index" | "index_mut" | "sum" | "product" => return TokenStream::new(),
        "next" => (OF_ITERATORS.split(' ').map(named).collect(), None),
        "from" | "try_from" => (vec![name.clone()], Some(named(&name.to_string().replace("from", "into")))),
        _ => (vec![name.clone()], None),
    };
    let source = source.and_then(|ty| users(ty, block)).filter(|ty| !is_generic(ty, block));
    let mut checks = source.zip(of_source).map(|(ty, name)| forbid_plain(ty, &[name])).unwrap_or_default();
    match users(&block.self_ty, block) {
        Some(owner) if !is_generic(owner, block) => checks.extend(forbid_plain(owner, &names)),
        Some(owner) if *owner == *block.self_ty => checks.extend(by_identity(block, method, options, true)),
        _ => {}
    }
    checks
}

/// Only the user's scope has the bounds of a generic type. There the two functions are compared by their types.
fn by_identity(block: &ItemImpl, method: &ImplItemFn, options: &Options, is_std: bool) -> TokenStream {
    let Some((_, path, _)) = &block.trait_ else { return TokenStream::new() };
    let (method, outer) = super::methods::without_self(block, method);
    let (owner, name) = (&block.self_ty, &method.sig.ident);
    let (generics, own) = (names::joined(&outer, &method.sig.generics), names_of(&method.sig.generics, false));
    // Only its argument can say what an `impl Trait` stands for.
    let inputs = method.sig.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(receiver) => (*receiver.ty).clone(),
        syn::FnArg::Typed(typed) => (*typed.ty).clone(),
    });
    let inputs = inputs.filter(|_| mentions(&method.sig.inputs, "impl")).collect();
    let called = quote!(<#owner>::#name::<#(#own),*>);
    let method = Method { owner, path, name, own, inputs, is_std };
    forbid_other(&method, &called, &generics, &options.krate)
}
