//! Facts about Futhark's IR, as tables: its operations, the releases of the compiler, and the forms that changed between
//! them.
//!
//! The parser, the checker and the editor all read these, and `docs/ir.md` is made from them.

mod construct;
mod operation;
mod release;
mod rule;

pub use crate::construct::{Construct, Constructs};
pub use crate::operation::{Family, Operation, Parameter, Sort};
pub use crate::release::{Release, Releases, UnknownRelease};
pub use crate::rule::Rule;
