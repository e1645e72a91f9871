//! Released items that nothing here needs any more. They know no signatures, and so miss what a call without stars
//! consumes.

#![allow(deprecated)]

use crate::*;

impl Consumption {
    #[deprecated(note = "use `Aliasing::consumption`")]
    pub fn of(body: &Body) -> Consumption {
        Consumption::with_results(body, |_| false)
    }

    /// As if the results of `body` whose index is `consumed` were consumed afterwards.
    #[deprecated(note = "use `Aliasing::consumption_with`")]
    pub fn with_results(body: &Body, consumed: impl Fn(usize) -> bool) -> Consumption {
        let results = body.values().enumerate().filter(|&(index, _)| consumed(index));
        Aliasing::of(body, &ByStars).consumption_with(results.map(|(_, value)| value))
    }

    #[deprecated(note = "use `Aliasing::with_views`")]
    pub fn with_aliases(self, body: &Body) -> Consumption {
        Aliasing::of(body, &ByStars).with_views(self)
    }
}

/// The operands that the expression itself consumes, apart from what its nested bodies do.
#[deprecated(note = "use `Exp::consumed_operands`")]
pub fn consumed_operands(exp: &Exp) -> Vec<Name> {
    exp.consumed_operands(&ByStars)
}

/// The operands that an array which the expression yields may alias, apart from what it gets from its nested bodies.
#[deprecated(note = "use `Exp::for_each_effect`")]
pub fn aliased_operands(exp: &Exp) -> Vec<Name> {
    if let Exp::Loop(loop_) = exp {
        let shared =
            loop_.params.iter().zip(&loop_.inits).filter(|(it, _)| !it.ty.unique && !it.ty.is_prim());
        return shared.filter_map(|(_, init)| init.as_var()).collect();
    }
    let mut sources = Vec::new();
    exp.for_each_effect(&ByStars, |effect| {
        if let Effect::Is { source, .. } | Effect::Aliases { source, .. } = effect {
            sources.extend((!exp.has_bodies()).then_some(source));
        }
    });
    sources
}
