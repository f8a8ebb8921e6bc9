//! What a caller tells a variant beside its arguments.

use super::Printer;
use crate::ir::{Call, Code, Flag};

fn list(flags: Vec<Code>) -> Code {
    flags.into_iter().rfold(quote!(()), |rest, flag| quote!((#flag, #rest)))
}

impl Printer<'_> {
    pub(super) fn advice(&mut self, call: &Call) -> Code {
        let last = call.stable.iter().rposition(|flag| *flag != Flag::Known(false)).map_or(0, |last| last + 1);
        let (mut facts, inputs) =
            (list(call.stable[..last].iter().map(|flag| self.flag(flag)).collect()), call.inputs());
        if inputs.len() > 1 {
            let idle = inputs.into_iter().map(|input| {
                let Some(var) = input else { return self.flag(&Flag::Known(true)) };
                let is_idle = self.flag(&self.tables[var].is_idle);
                if self.tables[var].activity.is_certain {
                    return is_idle;
                }
                let is_live = self.flag(&Flag::Live(var));
                quote!(__rt::flag::or(__rt::flag::not(#is_live), #is_idle))
            });
            let idle = list(idle.collect());
            facts = quote!(__rt::flag::WithIdle(#facts, #idle));
        }
        // The two sweeps, run apart, must agree on the type of the pullback.
        match call.seed.as_ref().map(|seed| self.early_seed(seed)) {
            Some((seed, is_known)) => quote!(__rt::call::Advice { seed: #seed, facts: (#facts, #is_known) }),
            None => quote!(__rt::call::advice(#facts)),
        }
    }
}
