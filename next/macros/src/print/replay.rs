//! An iteration of a checkpointed loop. It is a closure that captures no variable, and names the copies as they are named.

use super::function::Parts;
use super::{Printer, mode, numbered, tape};
use crate::ir::{Code, Function, Keeping, Replayed};
use crate::names;

fn list(items: impl DoubleEndedIterator<Item = Code>) -> Code {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

impl Printer<'_> {
    fn original(&mut self, variable: &Replayed) -> Code {
        let name = &variable.name;
        let place = variable.var.map_or(quote!(__rt::memory::Ptr::<__rt::flag::Inert>::NULL), |var| self.pointer(var));
        match &variable.keeping {
            Keeping::Carried { .. } => {
                quote!(__checkpoint::carried(&mut #name, __rt::shadow::read(__rt::flag::Yes, #place)))
            }
            Keeping::Lent => quote!(__checkpoint::carried(&mut *#name, __rt::shadow::load(#place))),
            Keeping::Fixed(stable) => {
                let stable = self.flag(stable);
                quote!(__rt::witness::type_of(&#name).fixed(#stable, &#name, #place))
            }
        }
    }

    fn copy(index: usize, variable: &Replayed) -> Code {
        let (holder, name, mode) = (Replayed::holder(index), &variable.name, mode());
        let (place, value) = match variable.keeping {
            Keeping::Lent => (quote!(__rt::memory::Ptr::to(&mut #holder.shadow)), quote!(#holder.lend())),
            _ => (quote!(#holder.pointer(#mode)), quote!(#holder.take())),
        };
        let pointer = variable.var.map(|var| numbered('p', var.0)).map(|pointer| quote!(let #pointer = #place;));
        quote!(#pointer let mut #name = #value;)
    }

    pub(super) fn replay(&mut self, function: &Function, variables: &[Replayed]) -> Code {
        let originals: Vec<Code> =
            variables.iter().map(|it| names::located(it.name.span(), || self.original(it))).collect();
        let Parts { prologue, cells, zeros, frame, reserve, locate, exports, forward, reverse, leave, release } =
            self.parts(function);
        let [runs, pulls, index, all, value, types] =
            ["runs", "pulls", "index", "variables", "value", "types"].map(names::local);
        let (tape, witness, result) = (tape(), numbered('w', function.label.0), self.pointer(function.result));
        let (originals, holders) = (list(originals.into_iter()), (0..variables.len()).map(Replayed::holder));
        let holders = list(holders.map(|holder| quote!(#holder)));
        let copies = variables.iter().enumerate().map(|(index, variable)| Self::copy(index, variable));
        let floats =
            variables.iter().filter(|it| matches!(it.keeping, Keeping::Carried { is_float: true })).map(|it| &it.name);
        let hash = floats.fold(quote!(0), |hash, float| quote!(__checkpoint::mix(#hash, __rt::body::widen(&#float))));
        let empty = frame.iter().map(|_| quote!(__rt::memory::Slot::empty()));
        quote!(__checkpoint::replay(__rt::witness::witness::<__M>(), #originals, move |#tape, #index, #all| {
            let #holders = #all;
            #(#copies)*
            let (#runs, #pulls) = (__rt::flag::Yes, __rt::flag::No);
            #prologue
            let (#(mut #cells,)*) = (#(#zeros,)*);
            let #types = __rt::witness::type_of(&(#(#cells,)*));
            let (#(mut #frame,)*) = __rt::body::fresh(#witness, (#(#empty,)*));
            #reserve #locate #exports
            let _: __rt::memory::Ptr<__rt::flag::Inert> = #result;
            let #value: __checkpoint::Ended = #forward;
            if !#value.0 {
                return ::core::result::Result::Err(#hash);
            }
            __rt::body::push(#tape, #witness, (#(#frame,)*));
            #tape.push_step(move |#tape| {
                let (#runs, #pulls) = (__rt::flag::No, __rt::flag::Yes);
                let (#(mut #cells,)*) = __rt::witness::like(#types, (#(#zeros,)*));
                let (#(#frame,)*) = __rt::body::pop(#tape, #witness);
                #locate #reverse #leave
            });
            #release
            ::core::result::Result::Ok(())
        }))
    }
}
