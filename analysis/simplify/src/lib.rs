//! The optimiser, and the record of what it did to each binding.
//!
//! A [`Plan`] decides what may be inlined. A [`Job`] then optimises one function with its callees inlined, and
//! [`assemble`] puts together those that the entry points need. [`Fates`] and [`Origins`] lead from the source to that
//! program and back. All ask for the program through [`Parts`], which [`Optimiser`] implements without a database.
//!
//! The input must be well typed, and so is the output of every pass.

mod assemble;
mod constants;
mod context;
mod convert;
mod dead;
mod demand;
mod deprecated;
mod extent;
mod fates;
mod flatten;
mod fuse;
mod hoist;
mod inline;
mod job;
mod kept;
mod lifted;
mod match_in_match;
mod normal_form;
mod optimised;
mod optimiser;
mod origins;
mod outline;
mod parts;
mod pass;
mod plan;
mod record;
mod results;
mod rewrite;
mod safety;
mod stages;

pub use crate::assemble::assemble;
pub use crate::convert::{FIRST_LARGE_TAG, FIRST_SAFE_TAG, NoCounterpart, convert};
pub use crate::dead::remove_dead_code;
pub use crate::demand::Needed;
#[allow(deprecated)]
pub use crate::deprecated::{Fate, FateKind, Remark};
pub use crate::fates::{Copies, Fates, FunctionFate, Holder, Obstacle, Outcome};
pub use crate::fuse::soac_of;
pub use crate::inline::inlined_body;
pub use crate::job::Job;
pub use crate::optimised::Optimised;
pub use crate::optimiser::{Optimiser, Replacement};
pub use crate::origins::{Origin, Origins};
pub use crate::outline::Outline;
pub use crate::parts::Parts;
pub use crate::pass::Pass;
pub use crate::plan::{Plan, Role, TopLevel};
pub use crate::safety::{add_guards, drop_asserts};
pub use crate::stages::Stage;
