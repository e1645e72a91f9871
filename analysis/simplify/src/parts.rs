//! A program as the optimiser asks for it, one part at a time.
//!
//! A *part* is a function, or all the top-level constants. `Option<Symbol>` names one, with `None` for the constants.

use std::sync::Arc;

use ir::{Function, Program, Symbol};

use crate::{Needed, Optimised, Outline, Plan, Role, TopLevel};

/// Whoever implements this remembers the answers, and sees what the optimisation of each part depends on.
pub trait Parts {
    /// Only [`assemble`](crate::assemble) asks for this.
    fn program(&self) -> &Program;

    /// A [`Job`](crate::Job) does not ask for this, but for the next two.
    fn plan(&self) -> &Plan;

    /// As [`Plan::top_level`].
    fn top_level(&self) -> &Arc<TopLevel>;

    /// As [`Plan::role`].
    fn role(&self, function: Symbol) -> Option<&Role>;

    /// The function must exist.
    fn source(&self, function: Symbol) -> (&Arc<Function>, &Arc<Outline>);

    /// What the [`Job`](crate::Job) for this part gives. A function must exist and have no errors.
    fn optimised(&self, part: Option<Symbol>) -> &Arc<Optimised>;

    /// Says that these functions are about to be asked for, in this order, so that work on them can be shared out.
    fn expect(&self, _functions: &[Symbol]) {}

    /// As [`Needed::of`].
    fn needed(&self, part: Option<Symbol>) -> &Needed;

    /// It is called often, and may unwind.
    fn cancel(&self);
}
