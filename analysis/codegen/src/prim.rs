//! C for the scalar operations, with the meanings of [`ir::prim`] and no undefined behaviour.
//!
//! Each expression initialises a variable of the result's type, and that conversion wraps integers.

use ir::prim::{BinKind, BuiltinKind, ConvKind, UnKind};
use ir::{BinOp, Builtin, ConvOp, PrimType, UnOp};
use itertools::Itertools;
use loops::code::Op;

use crate::c::Atom;

/// Of an operation without lanes.
pub(crate) fn operation(op: Op, args: &[Atom]) -> String {
    let call = |function: &str| format!("{function}({})", args.iter().format(", "));
    match op {
        Op::Unary(op) => unary(op, &args[0]),
        Op::Binary(op) => binary(op, &args[0], &args[1]),
        Op::Convert(op) => convert(op, &args[0]),
        Op::Builtin(function) => builtin(function, args),
        Op::Approximate(maths) => operation(maths.exactly(), args),
        Op::Select => format!("{} ? {} : {}", args[0], args[1], args[2]),
        Op::Param(number) => format!("rt_params[{number}].value"),
        Op::IsSet(number) => format!("rt_params[{number}].is_set"),
        Op::BlockCount => call("rt_block_count"),
        Op::Chunks => call("rt_chunks"),
        Op::ChunkStart => call("rt_chunk_start"),
        Op::LaneCount(width) => format!("RT_REGISTER_BYTES / {}", width as u8),
        Op::Any => call("RT_ANY"),
        Op::All => call("RT_ALL"),
        Op::Lane => crate::lanes::lane(&args[0], &args[1]).to_string(),
        Op::Splat | Op::Ramp => unreachable!("these give lanes"),
    }
}

fn unary(op: UnOp, x: &Atom) -> String {
    let (ty, word) = (op.ty, word_bits(op.ty));
    match op.kind {
        UnKind::Neg if ty == PrimType::F16 => format!("{x} ^ 0x8000"),
        UnKind::Neg if ty == PrimType::Bool => format!("!{x}"),
        UnKind::Neg if ty.is_float() => format!("-{x}"),
        UnKind::Neg => format!("-(u{word}){x}"),
        UnKind::Complement => format!("~{x}"),
        UnKind::Abs => format!("{x} < 0 ? -(u{word}){x} : (u{word}){x}"),
        UnKind::SSignum => format!("({x} > 0) - ({x} < 0)"),
        UnKind::USignum => format!("{x} != 0"),
        UnKind::FAbs if ty == PrimType::F16 => format!("{x} & 0x7fff"),
        UnKind::FAbs => library("fabs", ty, &[x.to_string()]),
        UnKind::FSignum => {
            let x = widened(x);
            rounded(ty, format!("{x} != {x} ? __builtin_nanf(\"\") : ({x} > 0) - ({x} < 0)"))
        }
    }
}

fn binary(op: BinOp, x: &Atom, y: &Atom) -> String {
    use BinKind::*;
    let (ty, bits, word) = (op.ty, op.ty.bit_width(), word_bits(op.ty));
    let (ux, uy, fx, fy) = (unsigned(x), unsigned(y), widened(x), widened(y));
    let wrapping = |operator: &str| format!("(u{word}){x} {operator} (u{word}){y}");
    let float = |operator: &str| rounded(ty, format!("{fx} {operator} {fy}"));
    let safe = |kind: BinKind| format!("{y} == 0 ? 0 : {}", binary(kind.at(ty), x, y));
    let shift = format!("({y} & {})", word - 1);
    match op.kind {
        Add | AddNw => wrapping("+"),
        Sub | SubNw => wrapping("-"),
        Mul | MulNw => wrapping("*"),
        UDiv => format!("rt_udiv{word}({ux}, {uy})"),
        UDivUp => format!("rt_udiv{word}((u{bits})({} - 1), {uy})", wrapping("+")),
        UMod => format!("rt_umod{word}({ux}, {uy})"),
        SDiv => format!("rt_sdiv{word}({x}, {y})"),
        SDivUp => format!("rt_sdiv{word}((i{bits})({} - 1), {y})", wrapping("+")),
        SMod => format!("rt_smod{word}({x}, {y})"),
        SQuot => format!("rt_squot{word}({x}, {y})"),
        SRem => format!("rt_srem{word}({x}, {y})"),
        UDivSafe => safe(UDiv),
        UDivUpSafe => safe(UDivUp),
        UModSafe => safe(UMod),
        SDivSafe => safe(SDiv),
        SDivUpSafe => safe(SDivUp),
        SModSafe => safe(SMod),
        SQuotSafe => safe(SQuot),
        SRemSafe => safe(SRem),
        SMin => format!("{x} < {y} ? {x} : {y}"),
        SMax => format!("{x} > {y} ? {x} : {y}"),
        UMin => format!("{ux} < {uy} ? {x} : {y}"),
        UMax => format!("{ux} > {uy} ? {x} : {y}"),
        Shl => format!("(u{word}){x} << {shift}"),
        LShr => format!("{ux} >> {shift}"),
        AShr => format!("(i{word}){x} >> {shift}"),
        And | LogAnd => format!("{x} & {y}"),
        Or | LogOr => format!("{x} | {y}"),
        Xor => format!("{x} ^ {y}"),
        Pow => format!("rt_pow({x}, {uy})"),
        FAdd => float("+"),
        FSub => float("-"),
        FMul => float("*"),
        FDiv => float("/"),
        FMod => rounded(ty, library("fmod", ty, &[fx, fy])),
        FPow => rounded(ty, library("pow", ty, &[fx, fy])),
        FMin => format!("({fy} < {fx}) | ({fx} != {fx}) ? {y} : {x}"),
        FMax => format!("({fy} > {fx}) | ({fx} != {fx}) ? {y} : {x}"),
        Eq if ty == PrimType::Unit => "1".to_owned(),
        Eq => format!("{fx} == {fy}"),
        ULt => format!("{ux} < {uy}"),
        ULe => format!("{ux} <= {uy}"),
        SLt | FLt | LLt => format!("{fx} < {fy}"),
        SLe | FLe | LLe => format!("{fx} <= {fy}"),
    }
}

fn convert(op: ConvOp, x: &Atom) -> String {
    use ConvKind::*;
    let ConvOp { kind, from, to } = op;
    match kind {
        SExt | BToI => x.to_string(),
        ZExt => zero_extended(x),
        FpConv | SiToFp | BToF => rounded(to, widened(x)),
        UiToFp => rounded(to, unsigned(x)),
        FpToSi => format!("rt_fptosi{}({})", word_bits(to), widened(x)),
        FpToUi => format!("rt_fptoui({})", widened(x)),
        FpToBits | BitsToFp => format!("(rt_scalar){{.{from} = {x}}}.{to}"),
        IToB | FToB => format!("{} != 0", widened(x)),
    }
}

fn builtin(function: Builtin, args: &[Atom]) -> String {
    use BuiltinKind::*;
    let (ty, bits, x) = (function.ty, function.ty.bit_width(), &args[0]);
    let wide: Vec<String> = args.iter().map(widened).collect();
    let of_half_turns =
        |name: &str| rounded(ty, library(name, PrimType::F64, &[format!("{} * RT_PI", wide[0])]));
    let in_half_turns = |name: &str| rounded(ty, format!("{} / RT_PI", library(name, PrimType::F64, &wide)));
    let step = |value: String| {
        if ty == PrimType::F16 { format!("rt_from_half(rt_to_half({value}))") } else { format!("({value})") }
    };
    let plus_third = |kind: BuiltinKind| format!("(u64)({}) + (u64){}", builtin(kind.at(ty), args), args[2]);
    match function.kind {
        Rsqrt => rounded(ty, format!("1 / {}", step(library("sqrt", ty, &wide)))),
        SinPi => of_half_turns("sin"),
        CosPi => of_half_turns("cos"),
        TanPi => of_half_turns("tan"),
        AsinPi => in_half_turns("asin"),
        AcosPi => in_half_turns("acos"),
        AtanPi => in_half_turns("atan"),
        IsNan => format!("{0} != {0}", wide[0]),
        IsInf => format!("__builtin_isinf({}) != 0", wide[0]),
        Atan2Pi => in_half_turns("atan2"),
        NextAfter if ty == PrimType::F16 => format!("rt_next_half({x}, {})", args[1]),
        Lerp => {
            let span = step(format!("{} - {}", wide[1], wide[0]));
            rounded(ty, format!("{} + {}", wide[0], step(format!("{span} * {}", wide[2]))))
        }
        Mad => rounded(ty, format!("{} + {}", step(format!("{} * {}", wide[0], wide[1])), wide[2])),
        ToBits | FromBits => format!("(rt_scalar){{.{} = {x}}}.{}", x.ty(), function.result_type()),
        Clz => format!("{x} == 0 ? {bits} : __builtin_clzll({}) - {}", unsigned(x), 64 - bits),
        Ctz => format!("{x} == 0 ? {bits} : __builtin_ctzll({x})"),
        Popc => format!("__builtin_popcountll({})", unsigned(x)),
        UMulHi => {
            let double = if bits == 64 { "unsigned __int128" } else { "u64" };
            format!("({double}){} * {} >> {bits}", zero_extended(x), zero_extended(&args[1]))
        }
        SMulHi => format!("({}){x} * {} >> {bits}", if bits == 64 { "__int128" } else { "i64" }, args[1]),
        UMadHi => plus_third(UMulHi),
        SMadHi => plus_third(SMulHi),
        Cond => format!("{x} ? {} : {}", args[1], args[2]),
        Sqrt | Cbrt | Exp | Log | Log2 | Log10 | Log1p | Sin | Cos | Tan | Sinh | Cosh | Tanh | Asin
        | Acos | Atan | Asinh | Acosh | Atanh | Round | Ceil | Floor | Gamma | Lgamma | Erf | Erfc
        | Atan2 | Hypot | NextAfter | CopySign | Ldexp | Fma => {
            rounded(ty, library(library_name(function.kind).expect("it has a name"), ty, &wide))
        }
    }
}

/// Of the function of C's library that does the same.
pub(crate) fn library_name(function: BuiltinKind) -> Option<&'static str> {
    use BuiltinKind::*;
    Some(match function {
        Sqrt => "sqrt",
        Cbrt => "cbrt",
        Exp => "exp",
        Log => "log",
        Log2 => "log2",
        Log10 => "log10",
        Log1p => "log1p",
        Sin => "sin",
        Cos => "cos",
        Tan => "tan",
        Sinh => "sinh",
        Cosh => "cosh",
        Tanh => "tanh",
        Asin => "asin",
        Acos => "acos",
        Atan => "atan",
        Asinh => "asinh",
        Acosh => "acosh",
        Atanh => "atanh",
        Round => "rint",
        Ceil => "ceil",
        Floor => "floor",
        Gamma => "tgamma",
        Lgamma => "lgamma",
        Erf => "erf",
        Erfc => "erfc",
        Atan2 => "atan2",
        Hypot => "hypot",
        NextAfter => "nextafter",
        CopySign => "copysign",
        Ldexp => "ldexp",
        Fma => "fma",
        _ => return None,
    })
}

/// The scalar as C can compute with it.
pub(crate) fn widened(x: &Atom) -> String {
    if x.ty() == PrimType::F16 { format!("rt_from_half({x})") } else { x.to_string() }
}

fn rounded(ty: PrimType, value: String) -> String {
    if ty == PrimType::F16 { format!("rt_to_half({value})") } else { value }
}

fn unsigned(x: &Atom) -> String {
    format!("(u{}){x}", x.ty().bit_width())
}

/// A mask and not a cast. In a product of two such casts, GCC 12's vectoriser overlooks them and multiplies with signs.
fn zero_extended(x: &Atom) -> String {
    format!("((u64){x} & {:#x})", x.ty().unsigned(u64::MAX))
}

/// The width to compute in. C would promote anything narrower to a signed `int`, which may not overflow.
fn word_bits(ty: PrimType) -> u32 {
    ty.bit_width().max(32)
}

fn library(name: &str, ty: PrimType, args: &[String]) -> String {
    format!("__builtin_{name}{}({})", if ty == PrimType::F64 { "" } else { "f" }, args.iter().format(", "))
}
