//! The typed core IR. One set of types serves all seven representations and every version.
//!
//! The IR holds no text positions. Whatever can be blamed or explained has a [`Part`], which together
//! with the [`OwnerId`] of its statement makes a [`Place`]. Broken code has an IR too, with `Missing`
//! in the gaps.

mod aliasing;
mod backtrace;
mod builder;
mod deprecated;
mod dialect;
mod effects;
mod entry;
mod exp;
mod free;
mod name;
mod op;
mod operation;
pub mod prim;
pub mod print;
mod program;
mod rename;
mod substitute;
pub mod traverse;
mod tuning;
mod type_of;
mod types;

pub use language::{Construct, Constructs, Family, Operation, Parameter, Release, Releases, Rule, Sort};

pub use crate::aliasing::{Aliasing, Consumption};
pub use crate::backtrace::SourceBacktrace;
pub use crate::builder::{BuildError, Builder, Checks, OuterStatements};
#[allow(deprecated)]
pub use crate::deprecated::{aliased_operands, consumed_operands};
pub use crate::dialect::{Dialect, Form, Rep};
pub use crate::effects::{ByStars, Effect, Risk, SignatureTable, Signatures, can_speculate};
pub use crate::entry::*;
pub use crate::exp::*;
pub use crate::free::{count_statements, for_each_binder, for_each_name, for_each_statement, free_names};
pub use crate::name::{Name, Operand, OwnerId, Part, Place, Symbol, Tag, TagMap, TagSet, TagSupply};
pub use crate::op::*;
pub use crate::prim::{BinOp, Builtin, ConvOp, PrimType, Scalar, UnOp};
pub use crate::program::*;
pub use crate::rename::{Rename, rename_by, retag};
pub use crate::substitute::{Substitute, Substitution};
pub use crate::tuning::TuningParam;
pub use crate::type_of::{operand_type, type_of};
pub use crate::types::*;

/// The highest tag that a text may have: the compiler's are signed 64-bit integers. The rest of the range is for
/// fresh ones.
pub const MAX_TAG: u64 = i64::MAX as u64;

/// The stack that a thread needs for any pass over a program that is nested as deep as may be parsed.
pub const STACK_SIZE: usize = 256 << 20;
