//! Scalars and the operations on them. Constant folding and the interpreter share these meanings.
//!
//! Operations work on *bits*: an integer sign-extended to 64 bits, a float in its own format, a
//! boolean as 0 or 1.

mod binary;
mod builtin;
mod convert;
mod literal;
mod unary;
mod undefined;

use half::f16;

pub use self::binary::{BinKind, BinOp};
pub use self::builtin::{Builtin, BuiltinKind};
pub use self::convert::{ConvKind, ConvOp};
pub use self::unary::{UnKind, UnOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PrimType {
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Bool,
    Unit,
}

/// A constant. Equality is that of the bits, so NaN equals itself and `0.0` differs from `-0.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scalar {
    ty: PrimType,
    bits: u64,
}

impl PrimType {
    pub const ALL: [PrimType; 9] = {
        use PrimType::*;
        [I8, I16, I32, I64, F16, F32, F64, Bool, Unit]
    };

    pub fn name(self) -> &'static str {
        ["i8", "i16", "i32", "i64", "f16", "f32", "f64", "bool", "unit"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<PrimType> {
        PrimType::ALL.into_iter().find(|ty| ty.name() == name)
    }

    #[inline]
    pub fn is_int(self) -> bool {
        self <= PrimType::I64
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, PrimType::F16 | PrimType::F32 | PrimType::F64)
    }

    /// The bytes that an array element takes.
    #[inline]
    pub fn byte_size(self) -> usize {
        [1, 2, 4, 8, 2, 4, 8, 1, 0][self as usize]
    }

    #[inline]
    pub fn bit_width(self) -> u32 {
        [8, 16, 32, 64, 16, 32, 64, 8, 8][self as usize]
    }

    /// Wraps an integer into this type.
    #[inline]
    pub fn wrap(self, bits: u64) -> u64 {
        let spare = 64 - self.bit_width();
        (((bits << spare) as i64) >> spare) as u64
    }

    /// Reads an integer of this type as unsigned.
    #[inline]
    pub fn unsigned(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - self.bit_width()))
    }

    /// Widens a float of this type, exactly.
    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            PrimType::F32 => f32::from_bits(bits as u32).into(),
            PrimType::F16 => f16::from_bits(bits as u16).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Rounds to a float of this type. As in compiled Futhark, `f16` goes by way of `f32`.
    #[inline]
    pub fn round(self, value: f64) -> u64 {
        match self {
            PrimType::F32 => (value as f32).to_bits().into(),
            PrimType::F16 => f16::from_f32(value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}

impl Scalar {
    pub const UNIT: Scalar = Scalar { ty: PrimType::Unit, bits: 0 };

    /// `bits` must be as the operations of this module produce them.
    pub fn from_bits(ty: PrimType, bits: u64) -> Scalar {
        Scalar { ty, bits }
    }

    pub fn int(ty: PrimType, value: i64) -> Scalar {
        Scalar { ty, bits: ty.wrap(value as u64) }
    }

    pub fn i64(value: i64) -> Scalar {
        Scalar::int(PrimType::I64, value)
    }

    pub fn float(ty: PrimType, value: f64) -> Scalar {
        Scalar { ty, bits: ty.round(value) }
    }

    pub fn bool(value: bool) -> Scalar {
        Scalar { ty: PrimType::Bool, bits: value.into() }
    }

    pub fn zero(ty: PrimType) -> Scalar {
        Scalar { ty, bits: 0 }
    }

    pub fn ty(self) -> PrimType {
        self.ty
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    pub fn to_i64(self) -> i64 {
        self.bits as i64
    }

    pub fn to_f64(self) -> f64 {
        self.ty.widen(self.bits)
    }
}

/// The types that an operation exists for, and how its name shows the type.
#[derive(Clone, Copy)]
enum Family {
    /// `add32`
    Int,
    /// `fadd32`
    Float,
    /// `logand`
    Bool,
    /// `eq_i32`
    Any,
}

impl Family {
    fn has(self, ty: PrimType) -> bool {
        match self {
            Family::Int => ty.is_int(),
            Family::Float => ty.is_float(),
            Family::Bool => ty == PrimType::Bool,
            Family::Any => true,
        }
    }

    fn suffix(self, ty: PrimType) -> &'static str {
        match self {
            Family::Int | Family::Float => &ty.name()[1..],
            Family::Bool => "",
            Family::Any => ty.name(),
        }
    }
}

/// Declares the kinds of an operation with the stem of each name, and the operation itself, which is
/// a kind at a type.
macro_rules! operations {
    ($(#[$doc:meta])* $op:ident, $kind:ident { $($(#[$about:meta])* $variant:ident $stem:literal $family:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $op {
            pub kind: $kind,
            pub ty: PrimType,
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind { $($(#[$about])* $variant,)* }

        impl $kind {
            const TABLE: &[($kind, &str, super::Family)] = &[$(($kind::$variant, $stem, super::Family::$family),)*];

            pub fn at(self, ty: PrimType) -> $op {
                $op { kind: self, ty }
            }
        }

        impl $op {
            pub fn all() -> impl Iterator<Item = $op> {
                $kind::TABLE.iter().flat_map(|&(kind, _, family)| {
                    PrimType::ALL.into_iter().filter(move |&ty| family.has(ty)).map(move |ty| kind.at(ty))
                })
            }

            pub fn from_name(name: &str) -> Option<$op> {
                static BY_NAME: std::sync::LazyLock<rustc_hash::FxHashMap<String, $op>> =
                    std::sync::LazyLock::new(|| $op::all().map(|op| (op.to_string(), op)).collect());
                BY_NAME.get(name).copied()
            }
        }

        impl std::fmt::Display for $op {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let (_, stem, family) = $kind::TABLE[self.kind as usize];
                write!(f, "{stem}{}", family.suffix(self.ty))
            }
        }
    };
}

use operations;
