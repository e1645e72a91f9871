//! Fuzzes the interpreter's value reader: what it accepts must write and read back the same. If
//! `C_VALUE_READER` names the program built from `values.c`, the runtime's reader must agree with it.
//!
//! Inputs are laid out as `values.c` describes, so the two fuzzers can share a corpus.

#![no_main]

use std::io::{BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use eval::value::{Role, Value, read};
use ir::{InterfaceValue, Part, ValueType};

/// In the order of the runtime's `rt_type`.
const ELEMENTS: [&str; 13] =
    ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64", "bool", "unit"];

static C_READER: LazyLock<Option<Mutex<CReader>>> = LazyLock::new(|| CReader::start().map(Mutex::new));

libfuzzer_sys::fuzz_target!(|data: &[u8]| check(data));

fn check(data: &[u8]) {
    let &[kind, rank, ref input @ ..] = data else { return };
    let element = ELEMENTS[usize::from(kind & 0x7f) % ELEMENTS.len()];
    let ty = ValueType::from_element_name(element, rank.into()).unwrap();
    let argument = InterfaceValue { path: "x".to_owned(), ty, index: 0, part: Part::WHOLE };
    let arguments = vec![argument; 1 + usize::from(kind >> 7)];
    let read_all = |input: &[u8]| read(input, &arguments, Role::Argument).ok();

    let values = read_all(input);
    let from_text = values.clone().map(|values| values.into_iter().map(without_nan_payloads).collect());
    if let Some(values) = &values {
        let binary: Vec<u8> = values.iter().flat_map(|value| value.to_binary().unwrap()).collect();
        assert_eq!(read_all(&binary).as_ref(), Some(values));
        let text: String = values.iter().map(|value| format!("{value}\n")).collect();
        assert_eq!(read_all(text.as_bytes()), from_text);
    }
    if let Some(c_reader) = &*C_READER {
        let [binary, text] = c_reader.lock().unwrap().ask(data);
        assert_eq!(binary.is_empty(), values.is_none(), "the verdicts differ");
        assert_eq!(read_all(&binary), values);
        assert_eq!(read_all(&text), from_text);
    }
}

fn without_nan_payloads(mut value: Value) -> Value {
    let ty = value.ty.element;
    for bits in value.elements.iter_mut().filter(|bits| ty.is_float() && ty.widen(**bits).is_nan()) {
        *bits = ty.round(f64::NAN);
    }
    value
}

struct CReader {
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl CReader {
    #[expect(clippy::zombie_processes, reason = "it lives as long as the fuzzer")]
    fn start() -> Option<CReader> {
        let mut command = Command::new(std::env::var_os("C_VALUE_READER")?);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Some(CReader { requests: child.stdin?, answers: BufReader::new(child.stdout?) })
    }

    fn ask(&mut self, data: &[u8]) -> [Vec<u8>; 2] {
        self.requests.write_all(&[&data.len().to_ne_bytes(), data].concat()).unwrap();
        [self.answer(), self.answer()]
    }

    fn answer(&mut self) -> Vec<u8> {
        let mut size = [0; size_of::<usize>()];
        self.answers.read_exact(&mut size).unwrap();
        let mut answer = vec![0; usize::from_ne_bytes(size)];
        self.answers.read_exact(&mut answer).unwrap();
        answer
    }
}
