//! Traits that are implemented for slices. `runtime::call::unsized_self` says why these need a way of their own.

use super::continuation::{Assumption, assuming};
use super::variant::{Variant, marker};
use crate::names::{self, mentions, names_of, quiet};
use crate::signature::rewrite::replace_word;
use crate::signature::{Activity, Options, is_reference};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit::Visit;
use syn::{Generics, ItemImpl, ItemTrait, TraitItem, TraitItemFn, Type, TypeParamBound};

/// The methods by which an `impl` lists its sweeps.
const LISTS: [&str; 3] = ["__forward_sweeps", "__reverse_sweeps", "__second_sweeps"];

/// Whether no slice can have the method.
pub fn needs_sized(method: &syn::Signature) -> bool {
    method.receiver().is_some_and(|this| is_reference(&this.ty).is_none())
        || mentions(&method.generics.where_clause, "Sized")
}

/// Whether `Self` is a type in the signature, but for the receiver's and as the owner of an associated one.
fn names_self(method: &syn::Signature) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_receiver(&mut self, _: &syn::Receiver) {}

        fn visit_qself(&mut self, _: &syn::QSelf) {}

        fn visit_type_path(&mut self, ty: &syn::TypePath) {
            self.0 |= ty.path.is_ident("Self");
            syn::visit::visit_type_path(self, ty);
        }
    }
    let mut search = Search(false);
    search.visit_signature(method);
    search.0
}

/// Whether a trait object could have the method.
pub fn is_dispatchable(method: &syn::Signature) -> bool {
    let is_generic = method.generics.params.len() > method.generics.lifetimes().count() || mentions(method, "impl");
    method.receiver().is_some() && !is_generic && !needs_sized(method) && !names_self(method)
}

/// Whether each supertrait is known to allow a `Self` without a size.
pub fn has_harmless_supertraits(declaration: &ItemTrait) -> bool {
    let is_harmless = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bound
            .path
            .segments
            .last()
            .is_some_and(|it| ["Debug", "Display", "Send", "Sync"].iter().any(|n| it.ident == n)),
        _ => true,
    };
    declaration.supertraits.iter().all(is_harmless)
}

/// Whether a default body may rely on a supertrait that makes `Self` sized. A wrong guess fails to compile.
fn may_rely_on_size(declaration: &ItemTrait, method: &TraitItemFn) -> bool {
    let is_bounded = mentions(&declaration.generics.where_clause, "Self");
    method.default.is_some() && (is_bounded || !has_harmless_supertraits(declaration))
}

/// Whether an `impl` for a slice gives the address of the method's sweeps, rather than overriding the trait's.
pub fn is_listed(method: &syn::Signature, options: &Options) -> bool {
    is_dispatchable(method) && options.activity(&Ident::new("self", Span::call_site())) != Some(Activity::Const)
}

/// Whether the trait looks for that address.
pub fn is_by_address(declaration: &ItemTrait, method: &TraitItemFn, options: &Options) -> bool {
    is_listed(&method.sig, options) && (options.slices || !may_rely_on_size(declaration, method))
}

fn unsized_methods(declaration: &ItemTrait) -> impl Iterator<Item = &TraitItemFn> {
    let methods =
        declaration.items.iter().filter_map(|item| if let TraitItem::Fn(it) = item { Some(it) } else { None });
    methods.filter(|method| !needs_sized(&method.sig))
}

/// Whether the trait cannot be used as `dyn` anyway, and so loses nothing by the option `slices`.
pub fn is_static(declaration: &ItemTrait) -> bool {
    unsized_methods(declaration).any(|method| !is_dispatchable(&method.sig))
        && !unsized_methods(declaration).any(|it| names_self(&it.sig) || may_rely_on_size(declaration, it))
}

/// A member of the traits that slices can have, and of its impls for them. If the trait lacks it, rustc shows its name.
fn permit(span: Span) -> TokenStream {
    quote_spanned!(names::reported_at(span)=> #[doc(hidden)] fn this_trait_needs_the_option_slices(&self) {})
}

/// The modes that each of those serves.
fn modes(krate: &syn::Path) -> [Vec<TokenStream>; 3] {
    let mode = quote!(#krate::runtime::mode);
    [vec![quote!(#mode::Forward), quote!(#mode::Wide)], vec![quote!(#mode::Reverse)], vec![quote!(#mode::Second)]]
}

/// The three methods, with the body that `list` gives for the modes of each.
pub fn lists(krate: &syn::Path, list: impl Fn(&[TokenStream]) -> TokenStream) -> TokenStream {
    let ([method, width], quiet) = (["method", "width"].map(names::local), quiet());
    let (names, bodies) = (LISTS.map(|name| format_ident!("{name}")), modes(krate).map(|modes| list(&modes)));
    quote!(#(
        #[doc(hidden)]
        #[inline]
        #quiet
        fn #names(&self, #method: &str, #width: usize) -> #krate::runtime::call::Listing { #bodies }
    )*)
}

/// What every annotated trait has for the sake of slices.
pub fn members(declaration: &ItemTrait, options: &Options) -> TokenStream {
    let krate = &options.krate;
    let is_permitted = options.slices || unsized_methods(declaration).all(|it| is_by_address(declaration, it, options));
    let permit = is_permitted.then(|| permit(declaration.ident.span()));
    let lists = lists(krate, |_| quote!(#krate::runtime::call::Listing::NotAnnotated));
    quote!(#permit #lists)
}

/// The two instances of the function at `sweep`.
pub fn instances(sweep: &TokenStream, mode: &TokenStream, krate: &syn::Path) -> TokenStream {
    let (rt, flag) = (quote!(#krate::runtime), quote!(#krate::runtime::flag));
    quote!(#rt::call::Sweeps(#sweep::<#mode, (), #flag::Yes, #flag::No>, #sweep::<#mode, (), #flag::No, #flag::Yes>))
}

/// Runs the sweeps that the receiver lists, which is an `owner` with the trait `path`. `given` has the sweep's arguments.
pub fn listed(
    variant: &Variant,
    (owner, path): (&Type, &syn::Path),
    given: TokenStream,
    default: Option<TokenStream>,
) -> TokenStream {
    let (krate, name) = (&variant.options.krate, variant.signature.name().to_string());
    let (rt, input) = (quote!(#krate::runtime), names::local("input"));
    let default = default.map(|sweep| instances(&sweep, &quote!(__M), krate));
    let default = default.map_or(quote!(::core::option::Option::None), |it| quote!(::core::option::Option::Some(#it)));
    let lists = LISTS.map(|name| format_ident!("{name}"));
    quote! {
        #rt::call::by_address::<#owner, _, _, _, _, _, _, _>(#given, (#name, #default), |#input| {
            #rt::call::look_up::<__M, #owner>((&*#input.0.0, #name), #(<#owner as #path>::#lists),*)
        })
    }
}

/// The body of a sweep for any `__Self` with the trait `path`. It is `sized` if that is sized.
pub fn route(variant: &Variant, path: &syn::Path, sized: TokenStream, default: Option<TokenStream>) -> TokenStream {
    let krate = &variant.options.krate;
    let (rt, otherwise) =
        (quote!(#krate::runtime), listed(variant, (&syn::parse_quote!(__Self), path), quote!(self.0), default));
    let assumption = Assumption {
        continuation: quote!(#rt::shadow::IfSized<__Self>),
        bound: quote!(__Self: ::core::marker::Sized),
        caller: quote!(<__Self as #rt::shadow::Pointee>::if_sized),
        otherwise: Some(otherwise),
    };
    assuming(variant, &[assumption], sized)
}

/// The sweeps of an `impl` whose type may be a slice. They are on a type of their own, where they need no size.
#[derive(Default)]
pub struct Shelf {
    items: TokenStream,
    arms: Vec<TokenStream>,
    bounds: Vec<TokenStream>,
}

impl Shelf {
    pub fn of(block: &ItemImpl) -> Option<Shelf> {
        let is_unsized = matches!(*block.self_ty, Type::Slice(_))
            || crate::signature::may_be_unsized(&block.self_ty, &block.generics);
        is_unsized.then(Shelf::default)
    }

    fn owner(generics: &Generics) -> TokenStream {
        let arguments = names_of(generics, true);
        quote!(<__Sweeps<#(#arguments),*>>)
    }

    /// Takes a method's sweep, which is under the attributes `cfgs`, and gives the body of one that calls it.
    pub fn put(&mut self, variant: &Variant, (name, cfgs): (&Ident, TokenStream), body: TokenStream) -> TokenStream {
        let (krate, signature, owner) = (&variant.options.krate, variant.signature, Self::owner(variant.outer));
        let (head, (generics, _, clause)) = (variant.sweep_head(name, quote!()), variant.outer.split_for_impl());
        let (sweep, text, arguments) =
            (quote!(#owner::#name), signature.name().to_string(), names_of(variant.outer, true));
        self.items.extend(quote!(#cfgs impl #generics __Sweeps<#(#arguments),*> #clause { #[inline] #head { #body } }));
        let instances = instances(&sweep, &quote!(__M), krate);
        self.arms.push(quote!(#cfgs #text => #instances.listed(),));
        self.bounds.extend(signature.bounds.iter().cloned());
        variant.calling(&sweep)
    }

    /// The members that the `impl` gets, and the items that go beside it.
    pub fn finish(&self, block: &mut ItemImpl, krate: &syn::Path) -> (TokenStream, TokenStream) {
        let (Shelf { items, arms, bounds }, [method, width]) = (self, ["method", "width"].map(names::local));
        for (bound, mode) in
            bounds.iter().flat_map(|bound| modes(krate).concat().into_iter().map(move |it| (bound, it)))
        {
            let bound = replace_word(bound.clone(), "__M", &|_| mode.clone());
            block.generics.make_where_clause().predicates.push(syn::parse_quote!(#bound));
        }
        let (owner, arguments, quiet) = (Self::owner(&block.generics), names_of(&block.generics, true), quiet());
        let mut members = lists(krate, |modes| match modes {
            [one, wide] => {
                quote!(if #width == 1 { #owner::list::<#one>(#method) } else { #owner::list::<#wide>(#method) })
            }
            _ => quote!(#owner::list::<#(#modes)*>(#method)),
        });
        if let Type::Slice(slice) = &*block.self_ty {
            members.extend(permit(slice.bracket_token.span.join()));
        }
        let declaration = marker(&format_ident!("__Sweeps"), &syn::Visibility::Inherited, &block.generics);
        let (rt, (generics, _, clause)) = (quote!(#krate::runtime), block.generics.split_for_impl());
        let beside = quote! {
            #declaration
            #items
            #quiet
            impl #generics __Sweeps<#(#arguments),*> #clause {
                #[inline]
                fn list<__M: #rt::mode::Mode>(#method: &str) -> #rt::call::Listing where #(#bounds),* {
                    match #method { #(#arms)* _ => #rt::call::Listing::Inherited }
                }
            }
        };
        (members, beside)
    }
}
