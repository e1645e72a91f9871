//! The values that entry points read and write, in Futhark's text and binary formats.

mod literal;
mod read;
#[cfg(test)]
mod tests;
mod write;

use ir::{PrimType, ValueType};

pub use self::read::{ReadError, Role, read, read_with_warnings};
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
        self.shape.iter().map(|size| format!("[{size}]")).chain([self.ty.element_name()]).collect()
    }
}

/// The four letters that name the elements in the binary format, and their size in bytes. Futhark has a
/// `bool` stand for a `unit` there.
fn binary_element(ty: ValueType) -> (String, usize) {
    let ty = if ty.element == PrimType::Unit { ValueType { element: PrimType::Bool, ..ty } } else { ty };
    (format!("{:>4}", ty.element_name()), ty.element.byte_size())
}
