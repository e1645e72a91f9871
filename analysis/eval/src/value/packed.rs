//! Values that take no more room than their elements need.

use std::borrow::Cow;

use ir::{PrimType, ValueType};

use super::{Value, width};

/// A [`Value`] whose elements are stored as in the binary format, maybe still in the input that they were read from.
#[derive(Clone, Debug)]
pub struct Packed<'a> {
    pub(super) ty: ValueType,
    pub(super) shape: Vec<usize>,
    pub(super) bytes: Cow<'a, [u8]>,
}

impl Packed<'_> {
    /// Its elements are still to be pushed.
    pub(crate) fn with_room(ty: ValueType, shape: Vec<usize>, room: Vec<u8>) -> Packed<'static> {
        Packed { ty, shape, bytes: room.into() }
    }

    #[inline]
    pub(crate) fn push(&mut self, bits: u64) {
        self.bytes.to_mut().extend_from_slice(&bits.to_le_bytes()[..width(self.ty.element)]);
    }

    pub(crate) fn ty(&self) -> ValueType {
        self.ty
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In row-major order, as the bits of [`ir::prim`].
    pub(crate) fn elements(&self) -> impl ExactSizeIterator<Item = u64> + Clone {
        let element = self.ty.element;
        self.bytes.chunks_exact(width(element)).map(move |bytes| match element {
            PrimType::Unit => 0,
            PrimType::Bool => u64::from(bytes[0] != 0),
            int if int.is_int() => int.wrap(little_endian(bytes)),
            _ => little_endian(bytes),
        })
    }

    pub fn into_owned(self) -> Packed<'static> {
        Packed { ty: self.ty, shape: self.shape, bytes: self.bytes.into_owned().into() }
    }

    pub fn unpack(&self) -> Value {
        Value { ty: self.ty, shape: self.shape.clone(), elements: self.elements().collect() }
    }
}

impl From<&Value> for Packed<'static> {
    fn from(value: &Value) -> Packed<'static> {
        let mut packed = Packed::with_room(value.ty, value.shape.clone(), Vec::new());
        value.elements.iter().for_each(|&bits| packed.push(bits));
        packed
    }
}

pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
