//! Conversions between scalar types.

use super::{PrimType, Scalar};

/// `sext i32 x_1 to i64`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConvOp {
    pub kind: ConvKind,
    pub from: PrimType,
    pub to: PrimType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConvKind {
    SExt,
    ZExt,
    FpConv,
    /// Truncates to 32 bits, or to 64 for `i64`, and then wraps. What does not fit there gives 0.
    FpToSi,
    /// Truncates to 64 bits, signed or not, and then wraps. What does not fit there gives 0.
    FpToUi,
    SiToFp,
    UiToFp,
    FpToBits,
    BitsToFp,
    IToB,
    BToI,
    FToB,
    BToF,
}

use ConvKind::*;

impl ConvKind {
    pub const ALL: [ConvKind; 13] =
        [SExt, ZExt, FpConv, FpToSi, FpToUi, SiToFp, UiToFp, FpToBits, BitsToFp, IToB, BToI, FToB, BToF];

    pub fn name(self) -> &'static str {
        match self {
            SExt => "sext",
            ZExt => "zext",
            FpConv => "fpconv",
            FpToSi => "fptosi",
            FpToUi => "fptoui",
            SiToFp => "sitofp",
            UiToFp => "uitofp",
            FpToBits => "fptobits",
            BitsToFp => "bitstofp",
            IToB => "itob",
            BToI => "btoi",
            FToB => "ftob",
            BToF => "btof",
        }
    }

    pub fn from_name(name: &str) -> Option<ConvKind> {
        ConvKind::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn accepts(self, from: PrimType) -> bool {
        match self {
            SExt | ZExt | SiToFp | UiToFp | BitsToFp | IToB => from.is_int(),
            FpConv | FpToSi | FpToUi | FpToBits | FToB => from.is_float(),
            BToI | BToF => from == PrimType::Bool,
        }
    }

    pub fn yields(self, to: PrimType) -> bool {
        match self {
            SExt | ZExt | FpToSi | FpToUi | FpToBits | BToI => to.is_int(),
            FpConv | SiToFp | UiToFp | BitsToFp | BToF => to.is_float(),
            IToB | FToB => to == PrimType::Bool,
        }
    }

    /// The conversion of this kind between two types, if there is one.
    pub fn between(self, from: PrimType, to: PrimType) -> Option<ConvOp> {
        let sizes_agree = !matches!(self, FpToBits | BitsToFp) || from.byte_size() == to.byte_size();
        (self.accepts(from) && self.yields(to) && sizes_agree).then_some(ConvOp { kind: self, from, to })
    }
}

impl ConvOp {
    pub fn all() -> impl Iterator<Item = ConvOp> {
        itertools::iproduct!(ConvKind::ALL, PrimType::ALL, PrimType::ALL)
            .filter_map(|(kind, from, to)| kind.between(from, to))
    }

    /// Reads the form that index functions use: `sext_i32_i64`.
    pub fn from_name(name: &str) -> Option<ConvOp> {
        let (kind, types) = name.split_once('_')?;
        let (from, to) = types.split_once('_')?;
        ConvKind::from_name(kind)?.between(PrimType::from_name(from)?, PrimType::from_name(to)?)
    }

    pub fn fold(self, x: Scalar) -> Scalar {
        Scalar::from_bits(self.to, self.apply(x.bits))
    }

    #[inline(always)]
    pub fn apply(self, x: u64) -> u64 {
        let ConvOp { kind, from, to } = self;
        match kind {
            SExt | BToI | FpToBits => to.wrap(x),
            ZExt => to.wrap(from.unsigned(x)),
            BitsToFp => from.unsigned(x),
            FpConv => to.round(from.widen(x)),
            FpToSi | FpToUi => {
                let value = from.widen(x).trunc();
                let half_range =
                    if kind == FpToSi && to != PrimType::I64 { 1u64 << 31 } else { 1 << 63 } as f64;
                if (-half_range..half_range).contains(&value) {
                    to.wrap(value as i64 as u64)
                } else if kind == FpToUi && (0.0..2.0 * half_range).contains(&value) {
                    to.wrap(value as u64)
                } else {
                    0
                }
            }
            // Going through `f64` would round a large integer twice.
            SiToFp if to == PrimType::F64 => (x as i64 as f64).to_bits(),
            SiToFp => to.round((x as i64 as f32).into()),
            UiToFp if to == PrimType::F64 => (from.unsigned(x) as f64).to_bits(),
            UiToFp => to.round((from.unsigned(x) as f32).into()),
            IToB => (x != 0).into(),
            FToB => (from.widen(x) != 0.0).into(),
            BToF => to.round(x as f64),
        }
    }
}

impl std::fmt::Display for ConvOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}_{}_{}", self.kind.name(), self.from, self.to)
    }
}
