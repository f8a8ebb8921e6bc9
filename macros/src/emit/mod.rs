//! Emission: from the IR to the bodies of the variants.
//!
//! A variable `x` has a shadow `d_x`, a witness `kind_x` of that shadow's type, and a flag
//! `active_x` if only rustc can tell whether it is active.

mod call;
mod checkpoint;
mod dispatch;
mod forward;
mod frame;
mod lanes;
mod parallel;
mod primal;
mod reverse;
mod scopes;
mod second;
mod shadow;
mod sink;
mod slots;
mod tangent;
mod taped;
mod views;
mod window;

pub use tangent::with_tangents;

use crate::analysis::fusion::Fusion;
use crate::analysis::{ALWAYS, Analysis, Mask};
use crate::ir::{Program, Ty, VarId};
use crate::names::{Variant, derived, local};
use crate::signature::{Activity, Signature};
use frame::Storage;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet};

/// A function with more variables than this is long.
const MOST_VARIABLES: usize = 800;

/// A variant's body, and what its signature must say.
pub struct Body {
    pub code: TokenStream,
    /// The parameters that the pullback reads again.
    pub reread: BTreeSet<usize>,
    /// What is stored and recomputed, for `explain`.
    pub notes: Vec<String>,
}

struct Emitter<'a> {
    program: &'a Program,
    analysis: &'a Analysis,
    signature: &'a Signature,
    fusion: Fusion<'a>,
    variant: Variant,
    /// How many tangents forward mode carries.
    width: TokenStream,
    shadow_prefix: &'static str,
    /// Whether this is the one variant that reports misuse, so that each mistake gives one error.
    checks: bool,
    /// The parameters that are not Const.
    all: Mask,
    flags: BTreeSet<Mask>,
    kinds: BTreeSet<VarId>,
    /// Items that calls need, by name: outside the body's own items, and among them.
    outer_items: BTreeMap<String, TokenStream>,
    inner_items: BTreeMap<String, TokenStream>,
    storage: Storage,
}

/// The body of a variant. A joint variant that gains nothing over the split one has none.
pub fn body(
    program: &Program,
    analysis: &Analysis,
    signature: &Signature,
    variant: Variant,
    checks: bool,
) -> Option<Body> {
    let mut emitter = Emitter::new(program, analysis, signature, variant, checks);
    let code = match variant {
        Variant::Forward => emitter.forward_variant(),
        Variant::Split | Variant::Second => emitter.split_variant(),
        Variant::Joint | Variant::SecondJoint => emitter.joint_variant()?,
    };
    Some(emitter.finish(&code))
}

impl<'a> Emitter<'a> {
    fn new(
        program: &'a Program,
        analysis: &'a Analysis,
        signature: &'a Signature,
        variant: Variant,
        checks: bool,
    ) -> Self {
        let actives = signature.params.iter().enumerate().filter(|(_, param)| param.activity != Activity::Const);
        Emitter {
            program,
            analysis,
            signature,
            fusion: Fusion::new(program, analysis),
            variant,
            width: crate::names::width().into_token_stream(),
            shadow_prefix: "d",
            checks,
            all: actives.fold(0, |all, (position, _)| all | 1 << position.min(63)),
            flags: program.mentioned.1.clone(),
            kinds: program.mentioned.0.clone(),
            outer_items: BTreeMap::new(),
            inner_items: BTreeMap::new(),
            storage: Storage::default(),
        }
    }

    fn finish(self, code: &TokenStream) -> Body {
        let flags = self.flags.iter().map(|&mask| {
            let params = self.signature.params.iter().enumerate().filter(|(position, _)| mask >> position & 1 == 1);
            let lives = params.map(|(_, param)| derived("use", &param.local)).map(|usage| quote!(__ad::live(#usage)));
            let (name, any) = (flag_name(mask), lives.reduce(|a, b| quote!(__ad::or(#a, #b))));
            quote!(let #name = #any;)
        });
        let kinds = self.kinds.iter().map(|&var| {
            let (name, region) = (derived("kind", self.name(var)), self.written_region(var).into_iter());
            quote!(let #name = __ad::kind #(::<#region>)*();)
        });
        let plain_closures =
            self.signature.params.iter().filter(|param| param.activity == Activity::Const).filter_map(|param| {
                let Ty::Closure(inputs, _) = param.ty.peeled() else { return None };
                let (name, inputs) = (
                    &param.local,
                    (0..inputs.len()).map(|position| local(&format!("ad_input{position}"))).collect::<Vec<_>>(),
                );
                let (absent, value) = match self.variant {
                    _ if self.signature.has_twins => (Some(quote!(__ad::batch::absent())), quote!(.0 .0)),
                    Variant::Forward => (Some(self.absent()), quote!(.0)),
                    _ => (None, quote!(.0)),
                };
                let slots = absent.map_or(Vec::new(), |absent| vec![absent; inputs.len() + 1]);
                // Every closure arrives in its variant's form. A Const one is used as the user wrote it.
                Some(quote!(let mut #name = |#(#inputs),*| #name(#(#inputs,)* #(#slots),*) #value;))
            });
        let mut code = sink::declared(kinds.collect(), code.clone());
        if self.is_long() {
            let is_number = |name: &str| {
                self.fusion.named(&name).is_some_and(|var| matches!(self.program.vars[var].ty, Ty::Float(_) | Ty::Int))
            };
            let is_witness = |name: &str| name.starts_with("kind_") || name.starts_with("active_");
            code = scopes::merged(code, &|name| is_witness(name) || is_number(name.strip_prefix("d_").unwrap_or(name)));
        }
        let sites = self.program.lendings.iter().map(|lending| &lending.site);
        let (outer, inner, items) = (self.outer_items.values(), self.inner_items.values(), &self.program.items);
        let code = quote! {
            #(#outer)*
            {
                #(#inner)*
                #(#items)*
                #(#plain_closures)*
                #(#flags)*
                #(let mut #sites = __ad::None;)*
                #code
            }
        };
        Body { code, reread: self.storage.reread, notes: self.storage.notes }
    }

    /// Whether the function is long enough for its debug information to need care.
    fn is_long(&self) -> bool {
        self.program.vars.0.len() > MOST_VARIABLES
    }

    fn name(&self, var: VarId) -> &Ident {
        &self.program.vars[var].name
    }

    /// Whether something is active whenever the variant is worth calling.
    fn is_always(&self, mask: Mask) -> bool {
        mask & ALWAYS != 0 || mask & self.all == self.all
    }

    /// The flag that is on if any parameter in `mask` is active in this instance.
    fn flag(&mut self, mask: Mask) -> TokenStream {
        if self.is_always(mask) {
            quote!(__ad::Yes)
        } else if mask == 0 {
            quote!(__ad::No)
        } else {
            self.flags.insert(mask);
            let name = flag_name(mask);
            quote!(#name)
        }
    }

    /// `code`, if `var` is active in this instance.
    fn if_live(&mut self, var: VarId, code: TokenStream) -> TokenStream {
        let mask = self.analysis.flow.mask(var);
        if self.is_always(mask) {
            return code;
        }
        let flag = self.flag(mask);
        quote!(if __ad::on(#flag) { #code })
    }
}

fn flag_name(mask: Mask) -> Ident {
    local(&format!("ad_live_{mask:b}"))
}

/// The body of `Locate::ad_locate`, for an `Index` impl.
pub fn locate(program: &Program, analysis: &Analysis, signature: &Signature) -> TokenStream {
    let mut emitter = Emitter::new(program, analysis, signature, Variant::Forward, true);
    let code = emitter.locator();
    emitter.finish(&code).code
}
