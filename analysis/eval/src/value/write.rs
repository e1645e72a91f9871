//! Writes values so that they read back to the same bits. Only the text of a NaN loses its payload.

use std::fmt;

use ir::{PrimType, Scalar, ValueType};

use super::{BINARY_VERSION, Value, binary_element};

#[derive(Debug, thiserror::Error)]
#[error("the binary format cannot hold an array of rank {0}")]
pub struct RankTooHigh(usize);

impl Value {
    pub fn to_binary(&self) -> Result<Vec<u8>, RankTooHigh> {
        let rank = u8::try_from(self.ty.rank).map_err(|_| RankTooHigh(self.ty.rank))?;
        let mut bytes = vec![b'b', BINARY_VERSION, rank];
        let (name, width) = binary_element(self.ty);
        bytes.extend(name.bytes());
        bytes.extend(self.shape.iter().flat_map(|&size| (size as u64).to_le_bytes()));
        bytes.reserve_exact(self.elements.len() * width);
        self.elements.iter().for_each(|bits| bytes.extend_from_slice(&bits.to_le_bytes()[..width]));
        Ok(bytes)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.elements.is_empty() {
            return write!(f, "empty({})", self.sized_type());
        }
        let mut index: Vec<usize> = vec![0; self.shape.len()];
        for (position, &bits) in self.elements.iter().enumerate() {
            if position > 0 {
                f.write_str(", ")?;
            }
            index.iter().rev().take_while(|&&at| at == 0).try_for_each(|_| f.write_str("["))?;
            write_scalar(f, self.ty, bits)?;
            for (at, &size) in index.iter_mut().zip(&self.shape).rev() {
                *at += 1;
                if *at < size {
                    break;
                }
                *at = 0;
                f.write_str("]")?;
            }
        }
        Ok(())
    }
}

fn write_scalar(f: &mut fmt::Formatter<'_>, ty: ValueType, bits: u64) -> fmt::Result {
    let scalar = Scalar::from_bits(ty.element, bits);
    match ty.element {
        int if ty.unsigned => write!(f, "{}u{}", int.unsigned(bits), int.bit_width()),
        other if !other.is_float() || !scalar.to_f64().is_finite() => write!(f, "{scalar}"),
        PrimType::F16 => write!(f, "{:?}f16", shortest_f16(scalar)),
        PrimType::F32 => write!(f, "{:?}f32", scalar.to_f64() as f32),
        _ => write!(f, "{:?}f64", scalar.to_f64()),
    }
}

/// Adds digits, from the three that the type always holds, until they stand for the same value.
fn shortest_f16(scalar: Scalar) -> f64 {
    let exact = scalar.to_f64();
    let mut rounded = (2..=4).filter_map(|decimals: usize| format!("{exact:.decimals$e}").parse().ok());
    rounded.find(|&value| Scalar::float(PrimType::F16, value) == scalar).unwrap_or(exact)
}
