//! The entry points that evaluate a variant repeatedly: Jacobians, dense and sparse.

use super::Entries;
use crate::names::{Variant, derived, local};
use crate::signature::types::NameLifetimes;
use crate::signature::{Activity, Param, Signature, seed};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;

/// An entry point that hands a `Job` to a sweeping function, perhaps with an `_into` form.
pub(super) struct Wrapper {
    pub name: &'static str,
    pub doc: &'static str,
    pub job: &'static str,
    pub output: Output,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Output {
    Dense,
    Sparse,
    Pattern,
}

const BY_COLUMNS: [Wrapper; 3] = [
    Wrapper { name: "jacobian", doc: "The Jacobian, by forward mode", job: "Columns", output: Output::Dense },
    Wrapper {
        name: "sparse_jacobian",
        doc: "The Jacobian, at the entries of a pattern",
        job: "Sparse",
        output: Output::Sparse,
    },
    Wrapper {
        name: "jacobian_pattern",
        doc: "The entries of the Jacobian that may be nonzero, along the branches that this call takes",
        job: "Detect",
        output: Output::Pattern,
    },
];

const BY_ROWS: Wrapper =
    Wrapper { name: "jacobian_reverse", doc: "The Jacobian, by reverse mode", job: "Rows", output: Output::Dense };

pub(super) fn shadow(param: &Param) -> Ident {
    derived("d", &param.local)
}

impl Entries<'_> {
    pub(super) fn jacobians(&self) -> TokenStream {
        let (columns, rows) = (self.by_columns(), self.by_rows());
        let wrappers = BY_COLUMNS.iter().map(|wrapper| self.wrapper(wrapper, "__by_columns", quote!()));
        let reverse = self.wrapper(&BY_ROWS, "__by_rows", quote!());
        quote!(#columns #rows #(#wrappers)* #reverse)
    }

    /// Whether an argument's floats are columns. A buffer's old contents are only if nothing else is.
    pub(super) fn is_input(&self, param: &Param) -> bool {
        !param.ty.is_mut_ref() || self.actives.iter().all(|other| other.ty.is_mut_ref())
    }

    /// The bounds under which the function can be called again.
    pub(super) fn repeatable(&self) -> TokenStream {
        let private = &self.signature.private;
        let copied = self.signature.params.iter().filter_map(|param| match param.referent() {
            Some(referent) => (param.ty.is_mut_ref() && param.activity != Activity::Const).then_some(referent),
            None => Some(&param.written),
        });
        let bounds = copied.filter(|ty| !crate::ir::Ty::of(ty, &Vec::new()).is_numeric()).map(|ty| {
            let mut ty = ty.clone();
            NameLifetimes(&syn::parse_quote!('__a)).visit_type_mut(&mut ty);
            quote!(for<'__a> #ty: #private::jacobian::Repeatable,)
        });
        bounds.collect()
    }

    /// A hidden function that runs the sweeps of a job. In `sweep`, each argument is as it was on entry.
    pub(super) fn sweeping(
        &self,
        name: &str,
        width: &TokenStream,
        bounds: TokenStream,
        sweep: &TokenStream,
    ) -> TokenStream {
        let (private, [job, current]) = (&self.signature.private, ["ad_job", "ad_sweep"].map(local));
        let (mut setup, mut again) = (TokenStream::new(), TokenStream::new());
        for param in &self.signature.params {
            let (own, saved, shadow) = (&param.local, derived("ad_saved", &param.local), shadow(param));
            if !param.ty.is_ref() {
                setup.extend(quote!(let #saved = &#own;));
                again.extend(quote!(let #own = __ad::jacobian::Repeatable::ad_again(#saved);));
            } else if param.activity != Activity::Const && param.ty.is_mut_ref() {
                setup.extend(quote!(let #saved = __ad::jacobian::Repeatable::ad_saved(&*#own); let #saved = &*#saved;));
                again.extend(quote!(#current.restore(#own, #saved);));
            } else if param.activity != Activity::Const {
                setup.extend(quote!(let #saved = #own;));
            }
            if param.activity != Activity::Const {
                setup.extend(quote!(let mut #shadow = __ad::jacobian::tangents::<_, { #width }>(#saved);));
            }
        }
        let (inputs, result, repeatable) = (self.plain_inputs(), &self.signature.result, self.repeatable());
        let function = self.function(
            "",
            name,
            (&[], quote!(#repeatable #bounds)),
            &quote!(#inputs #job: #private::jacobian::Job<'_>),
            &quote!(#result),
            &quote!(#setup #job.run::<_, { #width }>(|#current| { #again #sweep })),
        );
        quote!(#[doc(hidden)] #function)
    }

    /// For each argument that is not Const, the call of `method` on the sweep, with its value on entry and its shadow.
    pub(super) fn on_entry(&self, method: impl Fn(&Param) -> Option<&'static str>) -> TokenStream {
        let calls = self.actives.iter().filter_map(|param| {
            let (current, method) = (local("ad_sweep"), format_ident!("{}", method(param)?));
            let (saved, shadow) = (derived("ad_saved", &param.local), shadow(param));
            Some(quote!(#current.#method(#saved, &mut #shadow);))
        });
        calls.collect()
    }

    /// Like [`Self::on_entry`], for what each buffer holds now.
    fn on_buffers(&self, method: &TokenStream) -> TokenStream {
        let buffers = self.actives.iter().filter(|param| param.ty.is_mut_ref());
        let calls = buffers.map(|param| (local("ad_sweep"), &param.local, shadow(param)));
        calls.map(|(current, own, shadow)| quote!(#current.#method(&*#own, &mut #shadow);)).collect()
    }

    /// A batch of slots for each argument.
    fn batches(&self, width: &TokenStream) -> Vec<TokenStream> {
        let batch = |param: &Param| match (param.activity, shadow(param)) {
            (Activity::Const, _) => quote!(__ad::batch::absent::<_, { #width }>()),
            (_, shadow) => quote!(__ad::jacobian::slots(&mut #shadow)),
        };
        self.signature.params.iter().map(batch).collect()
    }

    fn by_columns(&self) -> TokenStream {
        let ([current, value, tangents], width) =
            (["ad_sweep", "ad_value", "ad_tangents"].map(local), quote!(__ad::jacobian::WIDTH));
        let seeds = self.on_entry(|param| Some(if self.is_input(param) { "seed" } else { "zero" }));
        let (slots, buffers) = (self.batches(&width), self.on_buffers(&quote!(collect)));
        let call = self.forward_call(&quote!({ #width }), |_| quote!(__ad::Yes), &quote!(#(#slots),*));
        let sweep = quote!(#seeds let (#value, #tangents, _) = #call; #current.collect_result(&#value, #tangents); #buffers #value);
        self.sweeping("__by_columns", &width, quote!(), &sweep)
    }

    fn by_rows(&self) -> TokenStream {
        let ([current, value, back], seed) = (["ad_sweep", "ad_value", "ad_back"].map(local), seed());
        let zeros = self.on_entry(|param| (!param.ty.is_mut_ref()).then_some("zero"));
        let gradients = self.on_entry(|param| self.is_input(param).then_some("collect"));
        let (slots, buffers) = (self.batches(&quote!(1)), self.on_buffers(&quote!(seed)));
        let (call, gone) = (self.call(Variant::Split, |_| quote!(__ad::Yes), &quote!()), self.gone());
        let sweep = quote! {
            let (#value, #back, ..) = #call;
            let #seed = #current.seed_result(&#value);
            #buffers #zeros
            #back(#seed, #gone, #(#slots.only()),*);
            #gradients
            #value
        };
        self.sweeping("__by_rows", &quote!(1), quote!(), &sweep)
    }

    pub(super) fn wrapper(&self, wrapper: &Wrapper, sweeping: &str, bounds: TokenStream) -> TokenStream {
        let (private, result, inputs) = (&self.signature.private, &self.signature.result, self.plain_inputs());
        let (sweeping, job, [out, pattern]) = (
            format_ident!("{sweeping}"),
            format_ident!("{}", wrapper.job),
            ["out", "pattern"].map(|name| self.extra_input(name)),
        );
        let (generics, values) =
            (Signature::names_of(&self.signature.generics), self.signature.params.iter().map(|param| &param.local));
        let call = quote!(Self::#sweeping::<#(#generics),*>(#(#values,)* __ad::jacobian::Job::#job(#out)));
        let (ty, extra, blank) = match wrapper.output {
            Output::Dense => (quote!(Matrix), None, quote!(default())),
            Output::Pattern => (quote!(Pattern), None, quote!(default())),
            Output::Sparse => {
                (quote!(SparseMatrix), Some(quote!(#pattern: &#private::jacobian::Pattern)), quote!(zeros(#pattern)))
            }
        };
        let (ty, repeatable, made) = (quote!(#private::jacobian::#ty), self.repeatable(), local("ad_made"));
        let bounds = || (&[][..], quote!(#repeatable #bounds));
        let body = quote!(let mut #made = #ty::#blank; let #out = &mut #made; #call; #made);
        let mut code =
            self.function(&format!("{}.", wrapper.doc), wrapper.name, bounds(), &quote!(#inputs #extra), &ty, &body);
        if wrapper.output != Output::Pattern {
            let doc = format!("{}. Overwrites the last argument, and returns the value.", wrapper.doc);
            let name = format!("{}_into", wrapper.name);
            code.extend(self.function(&doc, &name, bounds(), &quote!(#inputs #out: &mut #ty), &quote!(#result), &call));
        }
        code
    }
}
