//! Whatever the checker accepts is optimised, to a program that it accepts and that gives the same results.

#![no_main]

use check::{Code, Severity};
use eval::FailureKind;
use fastrand::Rng;
use futhark_ir_fuzz::{mutate_dump, with_full_stack};
use generate::{arguments, interpret_within, same_values, show_values};
use ir::{Program, Rep};
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use simplify::{Optimiser, Pass};

const RUNS: u64 = 3;
const MAX_STEPS: u64 = 100_000;

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    match mutant(&String::from_utf8_lossy(&data[..size]), &mut random).filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => mutate_dump(data, size, max_size, seed),
    }
});

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let mut verdict = Corpus::Reject;
    with_full_stack(|| {
        if let Ok((source, rep)) = accepted(&String::from_utf8_lossy(bytes), None) {
            test(&source, rep);
            verdict = Corpus::Keep;
        }
    });
    verdict
});

/// Mostly the program after an edit by its types, and now and then a new one. `None` asks for an edit by syntax.
fn mutant(text: &str, random: &mut Rng) -> Option<String> {
    let program = match random.u8(..64) {
        0 => generate::sample(random.u32(..).into()).program,
        1..16 => return None,
        _ => {
            let (mut program, _) = accepted(text, None).ok()?;
            generate::mutate(&mut program, random.u64(..));
            program
        }
    };
    Some(ir::print::program(&program).text)
}

fn test(source: &Program, rep: Rep) {
    let optimiser = Optimiser::new(source.clone(), rep, Pass::ALL, Default::default());
    simplify::Fates::of_program(&optimiser.parts(&|| {})).for_each(drop);

    let text = ir::print::program(&optimiser.program(&|| {})).text;
    let (output, _) = accepted(&text, Some(rep)).unwrap_or_else(|error| panic!("{error}, in\n{text}"));
    for (entry, function) in source.entry_points() {
        let Ok(interface) = entry.interface(function, source) else { continue };
        for inputs in (0..RUNS).filter_map(|seed| arguments(function, &interface, seed)) {
            // Work that no result needs may go, with its failures.
            let Ok(expected) = interpret_within(MAX_STEPS, source, &entry.name, &inputs) else { continue };
            let found = match interpret_within(MAX_STEPS, &output, &entry.name, &inputs) {
                Ok(found) if same_values(&expected, &found) => continue,
                Err(failure) if failure.kind == FailureKind::Cancelled => continue,
                Ok(found) => show_values(&found),
                Err(failure) => failure.message,
            };
            panic!(
                "`{found}` for `{}`, given `{}`, in\n{text}",
                show_values(&expected),
                show_values(&inputs)
            );
        }
    }
}

/// The program, or the first reason why it would not be optimised.
fn accepted(text: &str, rep: Option<Rep>) -> Result<(Program, Rep), String> {
    let parse = syntax::Parse::new(text.to_owned());
    if let Some(error) = parse.errors().first() {
        return Err(error.message.clone());
    }
    let lowered = lower::Lowered::new(&parse, None);
    if let Some((_, problem)) = lowered.root().problems().first() {
        return Err(problem.to_string());
    }
    let rep = rep.unwrap_or(lowered.program.dialect.rep());
    let mut diagnostics = check::check_program(&lowered.program, rep).into_iter();
    // What a consumed array holds is not defined, so the results of such a program may change.
    let is_undefined =
        |code: Code| code.is_meaningless() || matches!(code, Code::UseAfterConsume | Code::CannotConsume);
    match diagnostics.find(|found| found.severity == Severity::Error || is_undefined(found.code)) {
        Some(found) => Err(found.message),
        None => Ok((lowered.program, rep)),
    }
}
