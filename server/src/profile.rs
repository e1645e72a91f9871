//! The two forms of a profile, which the command line and the language server share.

pub(crate) mod json;
mod table;
pub(crate) mod text;
