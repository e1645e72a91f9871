//! The values that entry points read and write.

use ir::ValueType;

/// A scalar or an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: ValueType,
    /// As long as the rank.
    pub shape: Vec<usize>,
    /// In row-major order, as the bits of [`ir::prim`].
    pub elements: Vec<u64>,
}
