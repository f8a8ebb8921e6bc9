//! Outlined iterations. They are a closure that gets the shadows around it, and for a replay the values too, as arguments.

use super::function::Parts;
use super::{Printer, mode, numbered, tape};
use crate::ir::{Code, Function, Keeping, Outlined, Replayed};
use crate::names;
use quote::ToTokens;

fn list(items: impl DoubleEndedIterator<Item = Code>) -> Code {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

impl Printer<'_> {
    fn original(&mut self, variable: &Replayed, outlined: &Outlined) -> Code {
        let name = &variable.name;
        let place = variable.var.map_or(quote!(__rt::memory::Ptr::<__rt::flag::Inert>::NULL), |var| self.pointer(var));
        match &variable.keeping {
            _ if matches!(outlined, Outlined::Parallel(_)) => {
                quote!(__rules::parallel::shared(&#name, __rt::shadow::read(__rt::flag::Yes, #place)))
            }
            Keeping::Carried { .. } => {
                quote!(__rules::checkpoint::carried(&mut #name, __rt::shadow::read(__rt::flag::Yes, #place)))
            }
            Keeping::Lent => quote!(__rules::checkpoint::carried(&mut *#name, __rt::shadow::load(#place))),
            Keeping::Fixed(stable) => {
                let (stable, kept, mode) = (self.flag(stable), names::local("kept"), mode());
                let message = format!(
                    "a checkpointed loop runs again after what `{name}` borrows may be gone; derive `Clone` for its type"
                );
                // Only the caller shows whether it stays, so this is checked when the function is built.
                quote!({
                    fn __lasts<F: __rt::flag::Flag>(_: F) { const { ::core::assert!(F::SET, #message) } }
                    let #kept = __rt::witness::type_of(&#name).fixed(#stable, &#name, #place);
                    __lasts(__rt::flag::or(#kept.lasts(#mode), __rt::flag::not(__Runs::default())));
                    #kept
                })
            }
        }
    }

    fn copy(index: usize, variable: &Replayed, outlined: &Outlined) -> Code {
        let (holder, name, mode) = (Replayed::holder(index), &variable.name, mode());
        if let (Outlined::Parallel(_), Some(var)) = (outlined, variable.var) {
            let pointer = numbered('p', var.0);
            return quote!(let #pointer = #holder.pointer(#mode););
        }
        let (place, value) = match variable.keeping {
            Keeping::Lent => (quote!(__rt::memory::Ptr::to(&mut #holder.shadow)), quote!(#holder.lend())),
            _ => (quote!(#holder.pointer(#mode)), quote!(#holder.take())),
        };
        let pointer = variable.var.map(|var| numbered('p', var.0)).map(|pointer| quote!(let #pointer = #place;));
        quote!(#pointer let mut #name = #value;)
    }

    pub(super) fn outlined(&mut self, function: &Function, outlined: &Outlined) -> Code {
        let (Outlined::Replay(variables) | Outlined::Parallel(variables)) = outlined;
        let originals = variables.iter().map(|it| names::located(it.name.span(), || self.original(it, outlined)));
        let originals = list(originals.collect::<Vec<_>>().into_iter());
        let Parts { prologue, cells, zeros, frame, reserve, locate, exports, forward, reverse, leave, release } =
            self.parts(function);
        let [runs, pulls, index, end, all, value, types, seed] =
            ["runs", "pulls", "index", "end", "variables", "value", "types", "seed"].map(names::local);
        let (tape, mode, witness, result) =
            (tape(), mode(), numbered('w', function.label.0), self.pointer(function.result));
        let (holders, empty) = (
            list((0..variables.len()).map(|index| Replayed::holder(index).into_token_stream())),
            frame.iter().map(|_| quote!(__rt::memory::Vacant::vacant())),
        );
        let copies = variables.iter().enumerate().map(|(index, variable)| Self::copy(index, variable, outlined));
        let run = quote! {
            let #holders = #all;
            #(#copies)*
            let (#runs, #pulls) = (__rt::flag::Yes, __rt::flag::No);
            #prologue
            let (#(mut #cells,)*) = #zeros;
            let #types = __rt::witness::type_of(&(#(#cells,)*));
            let (#(mut #frame,)*) = __rt::body::fresh(#witness, (#(#empty,)*));
            #reserve #locate #exports
            let #value = #forward;
        };
        let save = quote!(#release __rt::body::push(#tape, #witness, (#(#frame,)*)););
        let resume = quote! {
            let (#runs, #pulls) = (__rt::flag::No, __rt::flag::Yes);
            let (#(mut #cells,)*) = __rt::witness::like(#types, #zeros);
            let (#(#frame,)*) = __rt::body::pop(#tape, #witness);
            #locate
        };
        if let Outlined::Parallel(_) = outlined {
            let seeded = self.added(Some(function.result), quote!(#seed));
            return quote!(__rules::parallel::sum(#mode, #originals, |#tape, ::core::ops::Range { start: #index, end: #end }, #all| {
                #run
                let #seed = __rt::shadow::load(#result);
                #save
                (#value, __rt::call::hold(#tape, #seed, move |#tape, #seed| { #resume #seeded #reverse #leave }))
            }));
        }
        let floats =
            variables.iter().filter(|it| matches!(it.keeping, Keeping::Carried { is_float: true })).map(|it| &it.name);
        let hash =
            floats.fold(quote!(0), |hash, float| quote!(__rules::checkpoint::mix(#hash, __rt::body::widen(&#float))));
        quote!(__rules::checkpoint::replay(#mode, #originals, move |#tape, #index, #all| {
            #run
            let _: __rt::memory::Ptr<__rt::flag::Inert> = #result;
            let ::core::option::Option::Some(#value) = #value.0 else { return ::core::result::Result::Err(#hash) };
            #save
            #tape.push_step(move |#tape| { #resume #reverse #leave });
            ::core::result::Result::Ok(#value)
        }))
    }
}
