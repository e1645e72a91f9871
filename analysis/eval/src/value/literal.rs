//! The spellings of a scalar in the text format, which allows more than the IR does.

use ir::PrimType;

/// The bits of `word`, which has no underscores. `suffix` is the name of the type, such as `u8`.
pub(super) fn parse(word: &str, ty: PrimType, suffix: &str) -> Option<u64> {
    if ty == PrimType::Bool {
        return word.parse::<bool>().ok().map(u64::from);
    }
    let (negative, magnitude) = (word.starts_with('-'), word.strip_prefix(['-', '+']).unwrap_or(word));
    if ty.is_int() {
        return integer(magnitude.strip_suffix(suffix).unwrap_or(magnitude), negative, ty);
    }
    let value = match magnitude.strip_prefix(suffix) {
        Some(".nan") => return Some(ty.round(f64::NAN)),
        Some(".inf") => f64::INFINITY,
        _ => float(magnitude, ty)?,
    };
    Some(ty.round(if negative { -value } else { value }))
}

/// Accepts whatever fits in the type's bits, signed or not, such as `0xff` for an `i8`.
fn integer(text: &str, negative: bool, ty: PrimType) -> Option<u64> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b" | "0B", digits)) => (digits, 2),
        _ => (text, 10),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let greatest = if negative { 1 << (ty.bit_width() - 1) } else { ty.unsigned(u64::MAX) };
    (magnitude <= greatest).then(|| ty.wrap(if negative { magnitude.wrapping_neg() } else { magnitude }))
}

fn float(text: &str, ty: PrimType) -> Option<f64> {
    if let Some(("0x" | "0X", digits)) = text.split_at_checked(2) {
        return hexadecimal_float(digits, ty);
    }
    // Rust would also take `inf` and `nan`.
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let number = text.strip_suffix(ty.name()).unwrap_or(text);
    // By way of `f64`, an `f32` would be rounded twice.
    if ty == PrimType::F32 { number.parse::<f32>().ok().map(f64::from) } else { number.parse().ok() }
}

/// A suffix needs an exponent before it, as `f32` is made of hexadecimal digits.
fn hexadecimal_float(text: &str, ty: PrimType) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let exponent: i32 = exponent.strip_suffix(ty.name()).unwrap_or(exponent).parse().ok()?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let (mut mantissa, mut exponent) = (0u64, i64::from(exponent) - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits that do not fit can only break a tie.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    let rounded = if ty == PrimType::F32 { f64::from(mantissa as f32) } else { mantissa as f64 };
    Some(libm::scalbn(rounded, exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32))
}
