//! How constants are spelled in the IR.

use std::fmt;

use super::{PrimType, Scalar};

impl Scalar {
    /// Reads `-3i32`, `1.0e-2f32`, `f64.nan` or `true`. An integer that is too large wraps.
    pub fn from_literal(text: &str) -> Option<Scalar> {
        if let Ok(value) = text.parse() {
            return Some(Scalar::bool(value));
        }
        let negative = text.starts_with('-');
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (digits, suffix) = unsigned.split_at(unsigned.find(['i', 'f'])?);
        let (ty, magnitude) = match (digits, suffix.split_once('.')) {
            ("", Some((ty, "inf"))) => (PrimType::from_name(ty)?, f64::INFINITY),
            ("", Some((ty, "nan"))) if unsigned == text => (PrimType::from_name(ty)?, f64::NAN),
            ("", _) => return None,
            _ if suffix.starts_with('i') => {
                let push =
                    |value: i64, c: char| Some(value.wrapping_mul(10).wrapping_add(c.to_digit(10)?.into()));
                let value = digits.chars().try_fold(0, push)?;
                return Some(Scalar::int(
                    PrimType::from_name(suffix)?,
                    if negative { value.wrapping_neg() } else { value },
                ));
            }
            _ if digits.contains(['.', 'e', 'E']) && !digits.ends_with('.') => {
                (PrimType::from_name(suffix)?, digits.parse().ok()?)
            }
            _ => return None,
        };
        ty.is_float().then(|| Scalar::float(ty, if negative { -magnitude } else { magnitude }))
    }
}

impl fmt::Display for PrimType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ty, value) = (self.ty, self.to_f64());
        let sign = if value.is_sign_negative() { "-" } else { "" };
        match ty {
            PrimType::Unit => f.write_str("()"),
            PrimType::Bool => write!(f, "{}", self.bits != 0),
            _ if ty.is_int() => write!(f, "{}{ty}", self.to_i64()),
            _ if value.is_nan() => write!(f, "{ty}.nan"),
            _ if value.is_infinite() => write!(f, "{sign}{ty}.inf"),
            PrimType::F64 => write!(f, "{sign}{}{ty}", decimal(value.abs(), value.abs())),
            _ => write!(f, "{sign}{}{ty}", decimal(value.abs() as f32, value.abs())),
        }
    }
}

/// The compiler's layout: always with a point, and with an exponent outside `0.1..1e7`.
fn decimal(shortest: impl fmt::Display + fmt::LowerExp, magnitude: f64) -> String {
    let positional = magnitude == 0.0 || (0.1..1e7).contains(&magnitude);
    let mut text = if positional { format!("{shortest}") } else { format!("{shortest:e}") };
    if !text.contains('.') {
        text.insert_str(text.find('e').unwrap_or(text.len()), ".0");
    }
    text
}
