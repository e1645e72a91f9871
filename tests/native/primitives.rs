//! Holds the C for every scalar operation against its meaning in `ir::prim`, on awkward values.

use std::collections::BTreeMap;

use ir::prim::{BinKind, BuiltinKind};
use ir::{BinOp, Builtin, ConvOp, PrimType, Scalar, UnOp};

use crate::{Executable, SANITIZE};

struct Operation {
    /// Of the variables `x_1`, `x_2` and `x_3`.
    expression: String,
    result: PrimType,
    is_exact: bool,
    meaning: Meaning,
}

type Meaning = Box<dyn Fn(&[Scalar]) -> Scalar>;

/// Operations share an entry point if they have the same parameter types, and agree on whether the last
/// argument may be 0.
type Groups = BTreeMap<(Vec<PrimType>, bool), Vec<Operation>>;

#[test]
fn every_operation_has_its_meaning() {
    let groups = operations();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("primitives.fut_soacs");
    let entries = groups
        .iter()
        .enumerate()
        .map(|(number, ((params, _), operations))| entry(number, params, operations));
    std::fs::write(&source, entries.collect::<String>()).unwrap();
    let executable = Executable::build(&source, &format!("{SANITIZE} -O0"));
    for (number, ((params, divides), operations)) in groups.iter().enumerate() {
        let mut rows = combinations(params);
        rows.retain(|row| !divides || row[1].bits() != 0);
        let input: Vec<u8> = (0..params.len()).flat_map(|at| binary_column(&rows, at)).collect();
        let output = executable.output(&["-b", "-e", &number.to_string()], input);
        let mut rest = &output[..];
        for operation in operations {
            let (ty, size) = (operation.result, operation.result.byte_size());
            let elements;
            (elements, rest) = rest[binary_header(ty, rows.len()).len()..].split_at(rows.len() * size);
            for (row, bytes) in rows.iter().zip(elements.chunks(size)) {
                let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let actual = Scalar::from_bits(ty, if ty.is_int() { ty.wrap(bits) } else { bits });
                let expected = (operation.meaning)(row);
                assert!(
                    agrees(actual, expected, operation.is_exact),
                    "{} of {row:?}: {actual}, not {expected}",
                    operation.expression
                );
            }
        }
    }
}

fn operations() -> Groups {
    let mut groups = Groups::new();
    let mut add = |params: Vec<PrimType>, divides, operation| {
        if !params.contains(&PrimType::Unit) {
            groups.entry((params, divides)).or_default().push(operation);
        }
    };
    for op in UnOp::all() {
        let (expression, meaning) = (format!("{op} x_1"), Box::new(move |args: &[Scalar]| op.fold(args[0])));
        add(vec![op.ty], false, Operation { expression, result: op.ty, is_exact: true, meaning });
    }
    for op in ConvOp::all() {
        let expression = format!("{} {} x_1 to {}", op.kind.name(), op.from, op.to);
        let meaning = Box::new(move |args: &[Scalar]| op.fold(args[0]));
        add(vec![op.from], false, Operation { expression, result: op.to, is_exact: true, meaning });
    }
    for op in BinOp::all() {
        let (expression, is_exact) = (format!("{op}(x_1, x_2)"), op.kind != BinKind::FPow);
        let meaning = Box::new(move |args: &[Scalar]| op.fold(args[0], args[1]).unwrap());
        add(
            vec![op.ty; 2],
            op.kind.needs_nonzero_divisor(),
            Operation { expression, result: op.result_type(), is_exact, meaning },
        );
    }
    for function in Builtin::all() {
        use BuiltinKind::*;
        let (params, result) = (function.param_types(), function.result_type());
        let expression =
            format!("apply {function}({}) : {{{result}}}", ["x_1", "x_2", "x_3"][..params.len()].join(", "));
        let is_exact = !result.is_float()
            || matches!(function.kind, Sqrt | Rsqrt | Round | Ceil | Floor | NextAfter | CopySign | Ldexp)
            || matches!(function.kind, Lerp | Mad | Fma | FromBits | Cond);
        let meaning = Box::new(move |args: &[Scalar]| function.fold(args));
        add(params, false, Operation { expression, result, is_exact, meaning });
    }
    groups
}

fn entry(number: usize, params: &[PrimType], operations: &[Operation]) -> String {
    let list = |types: &[PrimType], item: &dyn Fn(usize, PrimType) -> String| {
        types.iter().zip(1..).map(|(&ty, index)| item(index, ty)).collect::<Vec<_>>().join(", ")
    };
    let results: Vec<PrimType> = operations.iter().map(|operation| operation.result).collect();
    let statement = |(operation, tag): (&Operation, usize)| {
        format!("let {{y_{tag} : {}}} = {}\n", operation.result, operation.expression)
    };
    format!(
        "entry(\"{number}\", {{{}}}, {{{}}}) entry_{number} (n_0 : i64, {}) : {{{}}} = {{
           let {{{}}} = map(n_0, {{{}}}, \\ {{{}}} : {{{}}} -> {} in {{{}}})
           in {{{}}}
         }}\n",
        list(params, &|index, ty| format!("xs{index}: []{ty}")),
        list(&results, &|_, ty| format!("[]{ty}")),
        list(params, &|index, ty| format!("xs_{} : [n_0]{ty}", 10 + index)),
        list(&results, &|_, ty| format!("[n_0]{ty}")),
        list(&results, &|index, ty| format!("ys_{} : [n_0]{ty}", 1000 + index)),
        list(params, &|index, _| format!("xs_{}", 10 + index)),
        list(params, &|index, ty| format!("x_{index} : {ty}")),
        list(&results, &|_, ty| ty.to_string()),
        operations.iter().zip(101..).map(statement).collect::<String>(),
        list(&results, &|index, _| format!("y_{}", 100 + index)),
        list(&results, &|index, _| format!("ys_{}", 1000 + index)),
    )
}

fn awkward_values(ty: PrimType) -> Vec<Scalar> {
    if ty.is_int() {
        let least = i64::MIN >> (64 - ty.bit_width());
        let values = [0, 1, -1, 2, 7, -7, 33, 64, 2049, 0x0123_4567_89ab_cdef, least, least + 1, !least];
        values.map(|value| Scalar::int(ty, value)).to_vec()
    } else if ty.is_float() {
        let magnitudes = [
            0.0,
            6e-8,
            3e-5,
            0.1,
            1.0,
            2.5,
            300.7,
            65519.0,
            65520.0,
            2147483648.0,
            1e19,
            1e30,
            f64::INFINITY,
        ];
        magnitudes
            .into_iter()
            .flat_map(|value| [value, -value])
            .chain([f64::NAN])
            .map(|value| Scalar::float(ty, value))
            .collect()
    } else {
        vec![Scalar::bool(false), Scalar::bool(true)]
    }
}

fn combinations(params: &[PrimType]) -> Vec<Vec<Scalar>> {
    params.iter().fold(vec![Vec::new()], |rows, &ty| {
        rows.iter()
            .flat_map(|row| awkward_values(ty).into_iter().map(|value| [&row[..], &[value]].concat()))
            .collect()
    })
}

fn binary_header(ty: PrimType, length: usize) -> Vec<u8> {
    [format!("b\x02\x01{:>4}", ty.name()).as_bytes(), &(length as u64).to_le_bytes()].concat()
}

fn binary_column(rows: &[Vec<Scalar>], at: usize) -> Vec<u8> {
    let ty = rows[0][at].ty();
    let elements = rows.iter().flat_map(|row| row[at].bits().to_le_bytes().into_iter().take(ty.byte_size()));
    binary_header(ty, rows.len()).into_iter().chain(elements).collect()
}

/// Library maths may be a few representable values off.
fn agrees(actual: Scalar, expected: Scalar, is_exact: bool) -> bool {
    let both_are_nan = actual.ty().is_float() && actual.to_f64().is_nan() && expected.to_f64().is_nan();
    both_are_nan || actual.bits().abs_diff(expected.bits()) <= if is_exact { 0 } else { 8 }
}
