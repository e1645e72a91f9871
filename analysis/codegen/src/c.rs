//! The spelling of C: types, constants, strings and indented lines.

mod code;

use std::fmt::{self, Display};

use ir::{PrimType, Scalar};

pub(crate) use self::code::Code;

/// A scalar, with C that can be the operand of any operator.
#[derive(Clone, Debug)]
pub(crate) enum Atom {
    Const(Scalar),
    Var(String, PrimType),
}

/// The runtime's name for the type, which is also its member of `rt_scalar`.
pub(crate) fn type_name(ty: PrimType) -> &'static str {
    if ty == PrimType::Bool { "boolean" } else { ty.name() }
}

pub(crate) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            // Two question marks could start a trigraph.
            b'\\' | b'?' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' if byte != b'"' => literal.push(byte.into()),
            _ => literal.push_str(&format!("\\{byte:03o}")),
        }
    }
    literal + "\""
}

impl Atom {
    pub(crate) fn ty(&self) -> PrimType {
        match self {
            Atom::Const(value) => value.ty(),
            Atom::Var(_, ty) => *ty,
        }
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Atom::Var(name, _) => f.write_str(name),
            Atom::Const(value) => match value.ty() {
                PrimType::F16 => write!(f, "{:#06x}", value.bits()),
                PrimType::F32 | PrimType::F64 => float(*value, f),
                _ => match value.to_i64() {
                    i64::MIN => write!(f, "({} - 1)", i64::MIN + 1),
                    negative @ ..0 => write!(f, "({negative})"),
                    positive => write!(f, "{positive}"),
                },
            },
        }
    }
}

fn float(value: Scalar, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (suffix, quiet_bit) = if value.ty() == PrimType::F32 { ("f", 1 << 22) } else { ("", 1 << 51) };
    let magnitude = value.to_f64().abs();
    let text = if magnitude.is_nan() {
        let kind = if value.bits() & quiet_bit == 0 { "nans" } else { "nan" };
        format!("__builtin_{kind}{suffix}(\"{:#x}\")", value.bits() & (quiet_bit - 1))
    } else if magnitude.is_infinite() {
        format!("__builtin_inf{suffix}()")
    } else if value.ty() == PrimType::F32 {
        format!("{:?}f", magnitude as f32)
    } else {
        format!("{magnitude:?}")
    };
    if value.bits() >> (value.ty().bit_width() - 1) == 0 {
        f.write_str(&text)
    } else {
        write!(f, "(-{text})")
    }
}
