//! Holds the C for every scalar operation against its meaning in `ir::prim`, on awkward values.
//!
//! Each operation has a loop of its own, so that one which cannot be vectorised does not hold back the others.

mod operations;

use std::process::Command;

use ir::{PrimType, Scalar};

use self::operations::Operation;
use crate::{Executable, SANITIZE, Source};

/// More than a vectorised and unrolled loop leaves to its scalar remainder.
const LONGEST_REMAINDER: usize = 512;

#[test]
fn every_operation_has_its_meaning() {
    check(|source| Executable::build_with(source.path(), &["--passes=none"], &format!("{SANITIZE} -O0")));
}

#[test]
fn every_operation_keeps_it_when_gcc_vectorises() {
    check_vectorised("gcc", "");
}

#[test]
fn every_operation_keeps_it_when_gcc_vectorises_for_this_processor() {
    check_vectorised("gcc", "-march=native");
}

#[test]
fn every_operation_keeps_it_when_clang_vectorises() {
    check_vectorised("clang", "");
}

#[test]
fn every_operation_keeps_it_when_clang_vectorises_for_this_processor() {
    check_vectorised("clang", "-march=native");
}

#[test]
fn every_operation_keeps_it_in_lanes() {
    for (compiler, cflags) in [("gcc", "-O1"), ("gcc", "-O1 -march=native"), ("clang", "-O1 -march=native")] {
        check_with(compiler, cflags, &["--passes=none", "--loop-passes=simplify,maths,all-lanes"]);
    }
}

fn check_vectorised(compiler: &str, cflags: &str) {
    check_with(compiler, cflags, &["--passes=none"]);
}

fn check_with(compiler: &str, cflags: &str, flags: &[&str]) {
    if Command::new(compiler).arg("--version").output().is_err() {
        return eprintln!("skipped, since {compiler} is not installed");
    }
    let environment = [("CC", compiler), ("CFLAGS", cflags)];
    check(|source| Executable::try_build_in(source.path(), flags, &environment).unwrap());
}

fn check(build: impl FnOnce(&Source) -> Executable) {
    let groups = operations::all();
    let entries = groups
        .iter()
        .enumerate()
        .map(|(number, ((params, _), operations))| entry(number, params, operations));
    let executable = build(&Source::new("fut_soacs", &entries.collect::<String>()));
    let mut wrong = Vec::new();
    for (number, ((params, divides), operations)) in groups.iter().enumerate() {
        let mut rows = combinations(params);
        rows.retain(|row| !divides || row[1].bits() != 0);
        let rows: Vec<_> = rows.iter().cycle().take(rows.len() + LONGEST_REMAINDER).cloned().collect();
        let input: Vec<u8> = (0..params.len()).flat_map(|at| binary_column(&rows, at)).collect();
        let output = executable.output(&["-b", "-e", &number.to_string()], input);
        let mut rest = &output[..];
        for operation in operations {
            let ty = operation.result();
            let elements;
            (elements, rest) =
                rest[binary_header(ty, rows.len()).len()..].split_at(rows.len() * ty.byte_size());
            wrong.extend(first_difference(operation, &rows, elements));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `elements` has a result for each row, in the binary format.
fn first_difference(operation: &Operation, rows: &[Vec<Scalar>], elements: &[u8]) -> Option<String> {
    let ty = operation.result();
    rows.iter().zip(elements.chunks(ty.byte_size())).find_map(|(row, bytes)| {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let actual = Scalar::from_bits(ty, if ty.is_int() { ty.wrap(bits) } else { bits });
        let expected = (operation.meaning)(row);
        (!agrees(actual, expected, operation.is_exact))
            .then(|| format!("{:?} of {row:?}: {actual}, not {expected}", operation.steps))
    })
}

fn entry(number: usize, params: &[PrimType], operations: &[Operation]) -> String {
    let results: Vec<PrimType> = operations.iter().map(Operation::result).collect();
    let maps = operations.iter().zip(1..).map(|(operation, index)| map(index, params, operation));
    format!(
        "entry(\"{number}\", {{{}}}, {{{}}}) entry_{number} (n_0 : i64, {}) : {{{}}} = {{\n{}in {{{}}} }}\n",
        list(params, |index, ty| format!("xs{index}: []{ty}")),
        list(&results, |_, ty| format!("[]{ty}")),
        list(params, |index, ty| format!("xs_{index} : [n_0]{ty}")),
        list(&results, |_, ty| format!("[n_0]{ty}")),
        maps.collect::<String>(),
        list(&results, |index, _| format!("ys_{index}0")),
    )
}

/// Its tags are `number` and one more digit.
fn map(number: usize, params: &[PrimType], operation: &Operation) -> String {
    let statements = operation.steps.iter().zip(params.len() + 1..).map(|((expression, ty), index)| {
        format!("let {{x_{number}{index} : {ty}}} = {}\n", expression.replace('$', &format!("x_{number}")))
    });
    format!(
        "let {{ys_{number}0 : [n_0]{result}}} = map(n_0, {{{}}}, \\ {{{}}} : {{{result}}} -> {} in {{x_{number}{}}})\n",
        list(params, |index, _| format!("xs_{index}")),
        list(params, |index, ty| format!("x_{number}{index} : {ty}")),
        statements.collect::<String>(),
        params.len() + operation.steps.len(),
        result = operation.result(),
    )
}

/// Counts from 1.
fn list(types: &[PrimType], item: impl Fn(usize, PrimType) -> String) -> String {
    types.iter().zip(1..).map(|(&ty, index)| item(index, ty)).collect::<Vec<_>>().join(", ")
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
