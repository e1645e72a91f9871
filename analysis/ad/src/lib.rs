//! Replaces `jvp`, `vjp` and `with_vjp` by plain code.
//!
//! The lambda of a derivative is first lowered to *plain code*, which has loops and branches but no SOACs, accumulators
//! or calls (`lower`). `activity` finds the variables that need a derivative. `forward` then puts a tangent beside each,
//! and `reverse` adds a second sweep that runs backwards. Both take the derivatives of scalar operations from `slopes`.

mod activity;
mod cells;
mod code;
mod derivative;
mod expand;
mod forward;
mod lower;
mod refusal;
mod reverse;
mod slopes;
mod term;

use ir::Program;

pub use crate::refusal::Refusal;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Differentiated {
    pub program: Program,
    /// In the order of the program. Each of these statements fails when it is reached.
    pub refusals: Vec<Refusal>,
}

/// `None` if the program has nothing to replace. It must be well typed, and so is the result, in the same dialect. Each new
/// statement has the id of the one that it comes from.
///
/// This recurses, and needs a stack of [`ir::STACK_SIZE`]. `cancel` is called often, and may unwind.
pub fn differentiate(program: &Program, cancel: &dyn Fn()) -> Option<Differentiated> {
    expand::has_derivatives(program).then(|| expand::program(program, cancel))
}
