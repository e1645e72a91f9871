//! The optimiser, and the record of what it did to each binding.
//!
//! Each function is optimised on its own, on demand, with its callees inlined, so what is said of it
//! does not depend on its callers. The input must be well typed, and so is the output of every pass.

mod calls;
mod constants;
mod context;
mod dead;
mod extent;
mod fate;
mod flatten;
mod fuse;
mod hoist;
mod inline;
mod lifted;
mod match_in_match;
mod normal_form;
mod optimiser;
mod pass;
mod results;
mod rewrite;
mod safety;
mod stages;

pub use crate::dead::remove_dead_code;
pub use crate::fate::{Fate, FateKind, Optimised, Remark};
pub use crate::inline::inlined_body;
pub use crate::optimiser::{Optimiser, Replacement};
pub use crate::pass::Pass;
pub use crate::safety::{add_guards, drop_asserts};
pub use crate::stages::Stage;
