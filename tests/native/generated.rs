//! Executables of generated programs give the interpreter's results.
//!
//! `FUTHARK_IR_SEEDS=FIRST..END` chooses the programs.

use std::process::Output;

use eval::value::Role;
use generate::{NEEDED, Outcome, Sample, interpret, same_values, show_values};
use ir::Program;

use crate::{Executable, SANITIZE, SHARE_EVERYTHING, text};

const QUICK_SEEDS: std::ops::Range<u64> = 0..24;
/// Programs share a file, so that the C compiler starts seldom.
const SEEDS_AT_ONCE: usize = 100;
const MAX_REPORTS: usize = 5;

const ALL_LANES: &str = "--loop-passes=simplify,copies,maths,edges,jam,all-lanes,tiles";
const WIDEST: &str = "-march=native";

#[derive(Default)]
struct Mode {
    /// Whether the programs are those made for the passes on loops.
    has_nests: bool,
    flags: &'static [&'static str],
    cflags: &'static str,
    args: &'static [&'static str],
    /// Whether the asserts of a program may fail in any order.
    races: bool,
}

#[test]
fn plain() {
    compare(Mode::default());
}

#[test]
fn sanitized() {
    compare(Mode { cflags: SANITIZE, ..Mode::default() });
}

#[test]
fn checked() {
    compare(Mode { flags: &["--checked"], ..Mode::default() });
}

#[test]
fn threads() {
    compare(Mode { flags: &["--threads"], args: &SHARE_EVERYTHING, races: true, ..Mode::default() });
}

#[test]
fn with_lanes_wherever_possible() {
    compare(Mode { flags: &[ALL_LANES], ..Mode::default() });
}

#[test]
fn nests() {
    compare(Mode { has_nests: true, cflags: WIDEST, ..Mode::default() });
}

#[test]
fn nests_with_lanes_wherever_possible() {
    compare(Mode { has_nests: true, flags: &[ALL_LANES], cflags: WIDEST, ..Mode::default() });
}

#[test]
fn nests_sanitized() {
    compare(Mode { has_nests: true, flags: &[ALL_LANES], cflags: SANITIZE, ..Mode::default() });
}

#[test]
fn nests_with_threads() {
    compare(Mode {
        has_nests: true,
        flags: &["--threads"],
        cflags: WIDEST,
        args: &SHARE_EVERYTHING,
        races: true,
    });
}

/// Otherwise the tests above would say nothing of a pass.
#[test]
fn every_pass_on_loops_changes_some_nests() {
    let mut counts = std::collections::BTreeMap::new();
    for seed in generate::seeds(QUICK_SEEDS) {
        let mut program = loops::lower(&generate::nest_sample(seed).program, false).unwrap();
        for (pass, changes) in loops::optimise(&mut program, &loops::Pass::usual()) {
            *counts.entry(pass.name()).or_insert(0) += usize::from(changes > 0);
        }
    }
    println!("the programs that each pass changes: {counts:?}");
    assert!(counts.values().all(|&count| count > 0), "{counts:?}");
}

/// A program, and what the interpreter gives for each of its inputs.
struct Case {
    seed: u64,
    sample: Sample,
    expected: Vec<Outcome>,
}

fn compare(mode: Mode) {
    let try_seeds = move || {
        let seeds: Vec<u64> = generate::seeds(QUICK_SEEDS).collect();
        let reports = seeds.chunks(SEEDS_AT_ONCE).flat_map(|seeds| files(seeds, &mode)).flat_map(|cases| {
            [true, false]
                .into_iter()
                .flat_map(|optimises| check_file(&cases, &mode, optimises))
                .collect::<Vec<_>>()
        });
        let reports: Vec<String> = reports.take(MAX_REPORTS).collect();
        assert!(reports.is_empty(), "{}", reports.join("\n"));
    };
    std::thread::Builder::new().stack_size(ir::STACK_SIZE).spawn(try_seeds).unwrap().join().unwrap();
}

/// A file has one dialect. A constant that fails would fail every entry point, so its program stays alone.
fn files(seeds: &[u64], mode: &Mode) -> Vec<Vec<Case>> {
    let mut files = vec![Vec::new(), Vec::new()];
    for &seed in seeds {
        let sample =
            if mode.has_nests { generate::nest_sample(seed) } else { generate::distinct_sample(seed) };
        let run = |inputs: &Vec<_>| interpret(&sample.program, &sample.entry, inputs);
        let expected: Vec<Outcome> = sample.inputs.iter().map(run).collect();
        let mut constants = Vec::new();
        ir::for_each_statement(&sample.program.consts[..], |stm| constants.push(stm.exp.clone()));
        let may_fail = constants.iter().any(|exp| matches!(exp, ir::Exp::Assert(_)));
        if may_fail && expected.iter().all(Result::is_err) {
            files.push(vec![Case { seed, sample, expected }]);
        } else {
            files[seed as usize % 2].push(Case { seed, sample, expected });
        }
    }
    files.retain(|cases| !cases.is_empty());
    files
}

/// A report for each program that goes wrong.
fn check_file(cases: &[Case], mode: &Mode, optimises: bool) -> Vec<String> {
    let flags = [mode.flags, if optimises { &[] } else { &["--passes", "none"] }].concat();
    let report = |case: &Case, problem: String| {
        let source = ir::print::program(&case.sample.program).text;
        format!("seed {}, with {flags:?}: {problem}\nThe source:\n{source}", case.seed)
    };
    let program = generate::joined(cases.iter().map(|case| &case.sample.program));
    match (build(&program, &flags, mode.cflags), cases) {
        (Ok(executable), _) => {
            let problem = |case| Some(report(case, check_case(case, &executable, mode, optimises).err()?));
            cases.iter().filter_map(problem).collect()
        }
        (Err(problem), [case]) => vec![report(case, problem)],
        (Err(problem), _) => {
            let halves = cases.chunks(cases.len().div_ceil(2));
            let reports: Vec<String> = halves.flat_map(|half| check_file(half, mode, optimises)).collect();
            if reports.is_empty() { vec![problem] } else { reports }
        }
    }
}

fn build(program: &Program, flags: &[&str], cflags: &str) -> Result<Executable, String> {
    let source = tempfile::Builder::new().suffix(".fut_soacs").tempfile().unwrap();
    std::fs::write(&source, ir::print::program(program).text).unwrap();
    Executable::try_build(source.path(), flags, cflags)
}

fn check_case(case: &Case, executable: &Executable, mode: &Mode, optimises: bool) -> Result<(), String> {
    let Sample { program, entry, inputs } = &case.sample;
    let outputs = eval::interface(program, entry).unwrap().outputs;
    for (inputs, expected) in inputs.iter().zip(&case.expected) {
        let bytes: Vec<u8> = inputs.iter().flat_map(|input| input.to_binary().unwrap()).collect();
        let Output { status, stdout, stderr } =
            executable.run(&[&["-b", "-e", entry], mode.args].concat(), bytes);
        let (values, error) = (eval::value::read(&stdout, &outputs, Role::Result), text(&stderr));
        let agrees = match (expected, status.code()) {
            (Ok(expected), Some(0)) => values.as_ref().is_ok_and(|found| same_values(expected, found)),
            // The optimiser drops an assert that no result needs, and another may then fail first.
            (Err(failure), Some(0)) => optimises && failure.message != NEEDED,
            (Err(_), Some(1)) if optimises || mode.races => is_assert_of(program, &error),
            (Err(failure), Some(1)) => error == format!("Error: {}\n", failure.message),
            _ => false,
        };
        if !agrees {
            let expected =
                expected.as_ref().map_or_else(|failure| failure.message.clone(), |it| show_values(it));
            let (inputs, found) = (show_values(inputs), show_values(&values.unwrap_or_default()));
            return Err(format!(
                "{status}\ninputs:   {inputs}\nexpected: {expected}\nfound:    {found}{error}"
            ));
        }
    }
    Ok(())
}

/// Whether this is the message of one of the program's own asserts, and not of a guard or a sanitizer.
fn is_assert_of(program: &Program, error: &str) -> bool {
    let mut found = false;
    ir::for_each_statement(program, |stm| {
        if let ir::Exp::Assert(assert) = &stm.exp
            && let [ir::MessagePart::Text(message), values @ ..] = &assert.message[..]
        {
            let rest = error.strip_prefix(&format!("Error: {message}"));
            found |= rest.is_some_and(|rest| rest == "\n" || !values.is_empty());
        }
    });
    found
}
