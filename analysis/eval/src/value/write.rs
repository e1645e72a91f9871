//! Writes values so that they read back to the same bits. Only the text of a NaN loses its payload.

use std::borrow::Cow;
use std::fmt;

use ir::{PrimType, Scalar, ValueType};

use super::{BINARY_VERSION, Packed, Value, binary_name, literal, sized_type};

#[derive(Debug, thiserror::Error)]
#[error("the binary format cannot hold an array of rank {0}")]
pub struct RankTooHigh(usize);

impl Value {
    pub fn to_binary(&self) -> Result<Vec<u8>, RankTooHigh> {
        Packed::from(self).to_binary().map(|parts| parts.concat())
    }
}

impl Packed<'_> {
    /// The header, and then the elements.
    pub fn to_binary(&self) -> Result<[Cow<'_, [u8]>; 2], RankTooHigh> {
        let rank = u8::try_from(self.ty.rank).map_err(|_| RankTooHigh(self.ty.rank))?;
        let mut header = vec![b'b', BINARY_VERSION, rank];
        header.extend(binary_name(self.ty).bytes());
        header.extend(self.shape.iter().flat_map(|&size| (size as u64).to_le_bytes()));
        Ok([header.into(), Cow::Borrowed(&self.bytes)])
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_text(f, self.ty, &self.shape, self.elements.iter().copied())
    }
}

impl fmt::Display for Packed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_text(f, self.ty, &self.shape, self.elements())
    }
}

fn write_text(
    f: &mut fmt::Formatter<'_>,
    ty: ValueType,
    shape: &[usize],
    elements: impl ExactSizeIterator<Item = u64>,
) -> fmt::Result {
    if elements.len() == 0 {
        return write!(f, "empty({})", sized_type(ty, shape));
    }
    let mut index: Vec<usize> = vec![0; shape.len()];
    for (position, bits) in elements.enumerate() {
        if position > 0 {
            f.write_str(", ")?;
        }
        index.iter().rev().take_while(|&&at| at == 0).try_for_each(|_| f.write_str("["))?;
        write_scalar(f, ty, bits)?;
        for (at, &size) in index.iter_mut().zip(shape).rev() {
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

fn write_scalar(f: &mut fmt::Formatter<'_>, ty: ValueType, bits: u64) -> fmt::Result {
    let scalar = Scalar::from_bits(ty.element, bits);
    match ty.element {
        int if ty.unsigned => write!(f, "{}u{}", int.unsigned(bits), int.bit_width()),
        other if !other.is_float() || !scalar.to_f64().is_finite() => write!(f, "{scalar}"),
        float => write!(f, "{}{float}", decimal(scalar)),
    }
}

/// Adds digits, from the number that the type always holds, until they stand for the same value. Executables take the same
/// steps, and so print the same text.
fn decimal(scalar: Scalar) -> String {
    let (ty, magnitude) = (scalar.ty(), scalar.to_f64().abs());
    let (sure_digits, least_normal) = match ty {
        PrimType::F16 => (3, 2f64.powi(-14)),
        PrimType::F32 => (6, f32::MIN_POSITIVE.into()),
        _ => (15, f64::MIN_POSITIVE),
    };
    let reads_back =
        |text: &String| literal::parse(text, ty, ty.name()).is_some_and(|it| ty.widen(it.bits) == magnitude);
    let decimals = if magnitude < least_normal { 0 } else { sure_digits - 1 }..;
    let text = decimals
        .map(|decimals: usize| format!("{magnitude:.decimals$e}"))
        .find(reads_back)
        .unwrap_or_default();
    let (mantissa, exponent) = text.split_once('e').expect("it is in scientific notation");
    let sign = if scalar.to_f64().is_sign_negative() { "-" } else { "" };
    sign.to_owned() + &laid_out(mantissa, exponent.parse().expect("the exponent is a number"))
}

/// Only very small and very large numbers keep their exponent.
fn laid_out(mantissa: &str, exponent: i32) -> String {
    let mantissa =
        if mantissa.contains('.') { mantissa.trim_end_matches('0').trim_end_matches('.') } else { mantissa };
    let digits = mantissa.replace('.', "");
    match exponent {
        -4..0 => format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1)),
        0..16 => {
            let whole = exponent as usize + 1;
            let padded = format!("{digits:0<width$}", width = whole + 1);
            format!("{}.{}", &padded[..whole], &padded[whole..])
        }
        _ => format!("{mantissa}e{exponent}"),
    }
}
