//! C for values with lanes, in the vector extensions of GCC and Clang and the macros of `lanes.h`.
//!
//! A boolean is a mask of all bits or none. A small integer has 32 bits, of which the high ones are arbitrary.

use std::fmt::Display;

use ir::prim::{BinKind, BuiltinKind, ConvKind, UnKind};
use ir::{BinOp, ConvOp, PrimType, Scalar, UnOp};
use itertools::Itertools;
use loops::code::{Maths, Op, Width};

use crate::c::{self, Atom};
use crate::prim;

use PrimType::{Bool, F32, F64, I8, I16, I32, I64, Unit};

pub(crate) fn type_name(ty: PrimType) -> &'static str {
    match ty {
        Bool => "vmask",
        I64 => "vi64",
        F32 => "vf32",
        F64 => "vf64",
        _ => "vi32",
    }
}

/// A constant stands for itself in each lane.
pub(crate) fn operand(atom: &Atom) -> String {
    if matches!(atom, Atom::Const(_)) { splat(atom) } else { atom.to_string() }
}

pub(crate) fn lane(lanes: &Atom, position: impl Display) -> Atom {
    match lanes {
        Atom::Const(_) => lanes.clone(),
        Atom::Var(name, Bool) => Atom::Var(format!("({name}[{position}] & 1)"), Bool),
        Atom::Var(name, ty) => Atom::Var(format!("(({}){name}[{position}])", c::type_name(*ty)), *ty),
    }
}

/// A scalar as a lane holds it.
pub(crate) fn in_lane(ty: PrimType, value: impl Display) -> String {
    if ty == Bool { format!("-(({value}) != 0)") } else { format!("({})({value})", c::type_name(ty)) }
}

/// GCC converts well only between neighbouring sizes.
pub(crate) fn load(ty: PrimType, address: &str) -> String {
    let bytes = || converted("vi32", converted("vi16", format!("RT_LOAD(vi8, {address})")));
    match ty {
        Bool => converted("vmask", bytes() + " != 0"),
        I8 | Unit => bytes(),
        I16 => converted("vi32", format!("RT_LOAD(vi16, {address})")),
        _ => format!("RT_LOAD({}, {address})", type_name(ty)),
    }
}

pub(crate) fn store(address: &str, lanes: &Atom) -> String {
    let bytes = |words: String| converted("vi8", converted("vi16", words));
    let elements = match lanes.ty() {
        Bool => bytes(converted("vi32", lanes) + " & 1"),
        I8 | Unit => bytes(lanes.to_string()),
        I16 => converted("vi16", lanes),
        _ => lanes.to_string(),
    };
    format!("RT_STORE({address}, {elements});")
}

/// `ty` is that of the result.
pub(crate) fn operation(op: Op, args: &[Atom], ty: PrimType, width: Width) -> String {
    let (vector, operands) = (type_name(ty), args.iter().map(operand).collect_vec());
    let in_one_lane =
        || in_lane(ty, prim::operation(op, &args.iter().map(|arg| lane(arg, "lane")).collect_vec()));
    let each_lane = || format!("RT_EACH({vector}, {})", in_one_lane());
    let formula = match op {
        Op::Splat => Some(splat(&args[0])),
        Op::Ramp => Some(format!("RT_RAMP({}, {}, {})", bits(ty), args[0], args[1])),
        Op::Select => Some(select(ty, &operands[0], &operands[1], &operands[2])),
        Op::Unary(op) => unary(op, &operands[0]),
        Op::Binary(op) => binary(op, &operands[0], &operands[1], &args[1], width),
        Op::Convert(op) => convert(op, &operands[0], width, each_lane),
        Op::Builtin(function) => match (function.kind, &operands[..]) {
            (BuiltinKind::Cond, [condition, x, y]) => Some(select(ty, condition, x, y)),
            (BuiltinKind::IsNan, [x]) => Some(converted("vmask", format!("{x} != {x}"))),
            (BuiltinKind::Mad, [x, y, z]) => Some(format!("{x} * {y} + {z}")),
            (BuiltinKind::ToBits | BuiltinKind::FromBits, [x]) => Some(format!("({vector}){x}")),
            _ => None,
        },
        Op::Approximate(maths) => Some(vector_maths(maths, &operands, width, &in_one_lane())),
        _ => None,
    };
    formula.unwrap_or_else(each_lane)
}

fn unary(UnOp { kind, ty }: UnOp, x: &str) -> Option<String> {
    let (bits, vector) = (bits(ty), type_name(ty));
    Some(match kind {
        UnKind::Neg if ty.is_float() => format!("-{x}"),
        UnKind::Neg if ty.is_int() => signed(ty, format!("-(vu{bits}){x}")),
        UnKind::Neg if ty == Bool => format!("~{x}"),
        UnKind::Complement => format!("~{x}"),
        UnKind::FAbs => format!("({vector})((vu{bits}){x} << 1 >> 1)"),
        _ => return None,
    })
}

fn binary(op: BinOp, x: &str, y: &str, divisor: &Atom, width: Width) -> Option<String> {
    use BinKind::*;
    let (ty, bits) = (op.ty, bits(op.ty));
    let raw = x;
    let needs_high_bits = !matches!(op.kind, Add | AddNw | Sub | SubNw | Mul | MulNw | And | Or | Xor);
    let [x, y] = &[x, y].map(|it| if needs_high_bits { sign_extended(ty, it) } else { it.to_owned() });
    let (ux, uy) = (format!("(vu{bits}){x}"), format!("(vu{bits}){y}"));
    let wrapping = |operator: &str| signed(ty, format!("{ux} {operator} {uy}"));
    let amount = format!("({uy} & {})", bits - 1);
    // GCC compares integers that take two registers one by one.
    let is_split = ty == I64 && width == Width::Narrow;
    let less = |x: &str, y: &str| match (is_split, op.kind) {
        (true, ULt | ULe | UMin | UMax) => format!("RT_IS_BELOW64({x}, {y})"),
        (true, _) => format!("RT_IS_LESS64({x}, {y})"),
        (false, ULt | ULe | UMin | UMax) => converted("vmask", format!("(vu{bits}){x} < (vu{bits}){y}")),
        (false, _) => converted("vmask", format!("{x} < {y}")),
    };
    // Every quotient of two 32-bit integers is exact enough in double precision.
    let quotient = match divisor {
        Atom::Const(_) => format!("({x} / {y})"),
        Atom::Var(..) => converted("vi32", format!("{} / {}", converted("vf64", x), converted("vf64", y))),
    };
    let rest = format!("(vi{bits})({ux} - (vu{bits}){quotient} * {uy})");
    let is_short = format!("({rest} >> {})", bits - 1);
    let is_nan = converted("vmask", format!("{x} != {x}"));
    Some(match op.kind {
        Add | AddNw => wrapping("+"),
        Sub | SubNw => wrapping("-"),
        Mul | MulNw => wrapping("*"),
        UDiv => wrapping("/"),
        UMod => wrapping("%"),
        SQuot => quotient,
        SRem => rest,
        SDiv => format!("{quotient} + {is_short}"),
        SMod => format!("{rest} + ({is_short} & {y})"),
        Shl => signed(ty, format!("{ux} << {amount}")),
        LShr => signed(ty, format!("{} >> {amount}", zero_extended(ty, raw))),
        AShr => format!("{x} >> (vi{bits}){amount}"),
        And | LogAnd => format!("{x} & {y}"),
        Or | LogOr => format!("{x} | {y}"),
        Xor => format!("{x} ^ {y}"),
        SMin | UMin => select(ty, &less(x, y), x, y),
        SMax | UMax => select(ty, &less(y, x), x, y),
        FAdd => format!("{x} + {y}"),
        FSub => format!("{x} - {y}"),
        FMul => format!("{x} * {y}"),
        FDiv => format!("{x} / {y}"),
        FMin => select(ty, &format!("{} | {is_nan}", less(y, x)), y, x),
        FMax => select(ty, &format!("{} | {is_nan}", less(x, y)), y, x),
        Eq if is_split => format!("~RT_IS_NONZERO64({x} ^ {y})"),
        Eq if ty != Unit => converted("vmask", format!("{x} == {y}")),
        SLt | ULt | FLt => less(x, y),
        SLe | ULe => format!("~{}", less(y, x)),
        FLe => converted("vmask", format!("{x} <= {y}")),
        _ => return None,
    })
}

fn convert(
    ConvOp { kind, from, to }: ConvOp,
    x: &str,
    width: Width,
    each_lane: impl Fn() -> String,
) -> Option<String> {
    use ConvKind::*;
    let (vector, unsigned) = (type_name(to), format!("vu{}", bits(to)));
    let is_between = |low: f64, high: f64| {
        let [low, high] = [low, high].map(|bound| splat(&Atom::Const(Scalar::float(from, bound))));
        converted("vmask", format!("({x} >= {low}) & ({x} < {high})"))
    };
    let limit = 2f64.powi(bits(to) as i32 - 1);
    let truncated = |x: &str| signed(to, format!("({unsigned}){}", converted(&format!("vi{}", bits(to)), x)));
    let one = || converted("vi32", x) + " & 1";
    Some(match kind {
        SExt if to < from => truncated(x),
        SExt => truncated(&sign_extended(from, x)),
        ZExt => signed(to, converted(&unsigned, zero_extended(from, x))),
        FpConv | SiToFp => converted(vector, sign_extended(from, x)),
        UiToFp if from < I32 => converted(vector, format!("(vi32){}", zero_extended(from, x))),
        UiToFp => converted(vector, zero_extended(from, x)),
        FpToSi => {
            truncated(&select(from, &is_between(-limit, limit), x, &format!("({}){{0}}", type_name(from))))
        }
        FpToUi => format!("RT_ALL({}) ? {} : {}", is_between(-limit, limit), truncated(x), each_lane()),
        FpToBits | BitsToFp => format!("({vector}){x}"),
        BToI | BToF => converted(vector, one()),
        IToB if from == I64 && width == Width::Narrow => format!("RT_IS_NONZERO64({x})"),
        IToB | FToB => converted("vmask", format!("{} != 0", sign_extended(from, x))),
    })
}

/// By its name in the vector function ABI, which has a `v` for each argument.
fn vector_maths(maths: Maths, args: &[String], width: Width, in_one_lane: &str) -> String {
    let (ty, name) = match maths {
        Maths::Pow(ty) => (ty, "pow"),
        Maths::Function(function) => {
            (function.ty, prim::library_name(function.kind).expect("it is in the library"))
        }
    };
    let (family, suffix) = match (ty, width) {
        (F64, _) => ("F64", ""),
        (_, Width::Narrow) => ("F32", "f"),
        (_, Width::Wide) => ("FEW_F32", "f"),
    };
    let (vector, symbol) = (type_name(ty), format!("{}_{name}{suffix}", "v".repeat(args.len())));
    let params = args.iter().map(|_| vector).format(", ");
    format!("RT_MATHS_{family}({symbol}, {vector}, ({params}), ({}), {in_one_lane})", args.join(", "))
}

fn splat(scalar: &Atom) -> String {
    format!("RT_SPLAT({}, {})", type_name(scalar.ty()), in_lane(scalar.ty(), scalar))
}

fn select(ty: PrimType, mask: &str, x: &str, y: &str) -> String {
    let integers = if ty == Bool { "vmask".to_owned() } else { format!("vi{}", bits(ty)) };
    format!("RT_SELECT({}, {integers}, {mask}, {x}, {y})", type_name(ty))
}

fn converted(to: &str, lanes: impl Display) -> String {
    format!("RT_AS({to}, {lanes})")
}

/// From unsigned lanes to the signed ones of the type.
fn signed(ty: PrimType, unsigned: String) -> String {
    format!("({})({unsigned})", type_name(ty))
}

fn sign_extended(ty: PrimType, x: &str) -> String {
    let spare = bits(ty) - ty.bit_width();
    if ty < I32 { format!("((vi32)((vu32){x} << {spare}) >> {spare})") } else { x.to_owned() }
}

fn zero_extended(ty: PrimType, x: &str) -> String {
    if ty < I32 {
        format!("((vu32){x} & {:#x})", ty.unsigned(u64::MAX))
    } else {
        format!("(vu{}){x}", bits(ty))
    }
}

/// Of a lane.
fn bits(ty: PrimType) -> u32 {
    ty.bit_width().max(32)
}
