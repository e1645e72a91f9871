//! The loop IR: a small imperative language between the core IR and C.
//!
//! [`lower`] decides where each array lives, and which loops are cut into chunks for threads. Each [`Pass`] then turns loops
//! into faster loops. What is left for a printer is to spell the result.

/// Only for the printer of C. It changes with every new pass, so it is no part of the released interface.
#[doc(hidden)]
pub mod code;
mod index;
mod lower;
mod names;
mod passes;
mod print;
mod walk;
mod writer;

use ir::{HeaderMismatch, Symbol, Text};

pub use crate::code::Program;
pub use crate::lower::lower;
pub use crate::passes::{Pass, optimise};
pub use crate::print::{Line, listing};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the program has no entry point, so there is nothing to run")]
    NoEntryPoint,
    #[error("the header of the entry point \"{entry}\" does not fit its function: {mismatch}")]
    Header { entry: Text, mismatch: HeaderMismatch },
    #[error("`{keyword}` cannot be built, since it was not differentiated")]
    Derivative { keyword: &'static str },
    #[error("`{function}` cannot be built, since it is recursive and takes an accumulator")]
    RecursiveAccumulator { function: Symbol },
    #[error(
        "the program cannot be built, since it nests more than {} deep, counting the dimensions of arrays and \
         kernels, and the calls that take an accumulator",
        lower::DEEPEST
    )]
    TooDeep,
    #[error(
        "the program cannot be built, since copying the functions and operators of its accumulators to each \
         use would add more than {} statements",
        lower::MOST_COPIED
    )]
    TooManyCopies,
}
