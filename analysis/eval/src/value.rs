//! The values that entry points read and write, in Futhark's text and binary formats.

mod compare;
mod literal;
mod packed;
mod read;
#[cfg(test)]
mod tests;
mod write;

use ir::{PrimType, ValueType};

pub use self::compare::Difference;
pub use self::packed::Packed;
pub use self::read::{ReadError, Role, read, read_packed, read_with_warnings};
pub use self::write::RankTooHigh;

const BINARY_VERSION: u8 = 2;

/// A scalar or an array. It displays in the text format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: ValueType,
    /// As long as the rank.
    pub shape: Vec<usize>,
    /// In row-major order, as the bits of [`ir::prim`].
    pub elements: Vec<u64>,
}

impl Value {
    /// The element at a position in row-major order.
    pub fn element(&self, position: usize) -> Value {
        Value {
            ty: ValueType { rank: 0, ..self.ty },
            shape: Vec::new(),
            elements: vec![self.elements[position]],
        }
    }

    /// The type with its sizes, such as `[2][3]u8`.
    pub fn sized_type(&self) -> String {
        sized_type(self.ty, &self.shape)
    }
}

fn sized_type(ty: ValueType, shape: &[usize]) -> String {
    shape.iter().map(|size| format!("[{size}]")).chain([ty.element_name()]).collect()
}

/// In bytes, in the binary format. Futhark has a `bool` stand for a `unit` there.
pub(crate) fn width(element: PrimType) -> usize {
    element.byte_size().max(1)
}

/// The four letters that name the elements in the binary format.
fn binary_name(ty: ValueType) -> String {
    let ty = if ty.element == PrimType::Unit { ValueType { element: PrimType::Bool, ..ty } } else { ty };
    format!("{:>4}", ty.element_name())
}
