//! The spellings of a scalar in the text format, which allows more than the IR does.

use ir::PrimType;

pub(super) struct Literal {
    pub(super) bits: u64,
    /// Whether it is an integer that is out of its type's range.
    pub(super) wraps: bool,
}

/// `word` has no underscores. `suffix` is the name of the type, such as `u8`.
pub(super) fn parse(word: &str, ty: PrimType, suffix: &str) -> Option<Literal> {
    let exact = |bits: u64| Literal { bits, wraps: false };
    if ty == PrimType::Bool {
        return word.parse::<bool>().ok().map(u64::from).map(exact);
    }
    let (negative, magnitude) = (word.starts_with('-'), word.strip_prefix(['-', '+']).unwrap_or(word));
    if ty.is_int() {
        return integer(
            magnitude.strip_suffix(suffix).unwrap_or(magnitude),
            negative,
            ty,
            suffix.starts_with('u'),
        );
    }
    let name = magnitude.strip_prefix(suffix).and_then(|rest| rest.strip_prefix('.')).unwrap_or(magnitude);
    let value = match name {
        _ if name.eq_ignore_ascii_case("nan") => return Some(exact(ty.round(f64::NAN))),
        _ if name.eq_ignore_ascii_case("inf") || name.eq_ignore_ascii_case("infinity") => f64::INFINITY,
        _ => float(magnitude, ty)?,
    };
    Some(exact(ty.round(if negative { -value } else { value })))
}

/// Hexadecimal and binary digits spell bits, so `0xff` is in the range of an `i8`.
fn integer(text: &str, negative: bool, ty: PrimType, is_unsigned: bool) -> Option<Literal> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b" | "0B", digits)) => (digits, 2),
        _ => (text, 10),
    };
    let (magnitude, all_bits) = (u64::from_str_radix(digits, radix).ok()?, ty.unsigned(u64::MAX));
    let greatest = match (negative, is_unsigned) {
        (true, true) => 0,
        (true, false) => all_bits / 2 + 1,
        (false, false) if radix == 10 => all_bits / 2,
        (false, _) => all_bits,
    };
    let bits = ty.wrap(if negative { magnitude.wrapping_neg() } else { magnitude });
    Some(Literal { bits, wraps: magnitude > greatest })
}

fn float(text: &str, ty: PrimType) -> Option<f64> {
    if let Some(("0x" | "0X", digits)) = text.split_at_checked(2) {
        return hexadecimal_float(digits, ty);
    }
    // Rust would also take a second sign.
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
    let exponent = saturating_decimal(exponent.strip_suffix(ty.name()).unwrap_or(exponent))?;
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
    Some(rounded_once(mantissa, exponent, ty))
}

fn saturating_decimal(text: &str) -> Option<i32> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let limit = if text.starts_with('-') { i32::MIN } else { i32::MAX };
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| text.parse().unwrap_or(limit))
}

/// `mantissa * 2^exponent`, to the nearest value and ties to even. A subnormal keeps fewer bits.
fn rounded_once(mantissa: u64, exponent: i64, ty: PrimType) -> f64 {
    let (precision, least_exponent) = if ty == PrimType::F32 { (24, -149) } else { (53, -1074) };
    let bits = i64::from(u64::BITS - mantissa.leading_zeros());
    let dropped = (bits - precision).max(least_exponent - exponent).clamp(0, 65);
    let (mantissa, step) = (u128::from(mantissa), 1u128 << dropped);
    let (kept, rest) = (mantissa / step, mantissa % step);
    let rounds_up = 2 * rest + kept % 2 > step;
    let exponent = (exponent + dropped).clamp(i32::MIN.into(), i32::MAX.into());
    libm::scalbn((kept + u128::from(rounds_up)) as f64, exponent as i32)
}
