//! A program that is converted for another release has only that release's forms, checks, and gives the same results.
//!
//! `FUTHARK_IR_SEEDS=FIRST..END` chooses the programs.

use check::Severity;
use futhark_ir_generate::{interpret, same_values, sample, seeds};
use ir::{Release, Rep};
use simplify::{Optimiser, Pass};

#[test]
fn converting_keeps_the_meaning() {
    let thread = std::thread::Builder::new().stack_size(ir::STACK_SIZE);
    let converted =
        thread.spawn(|| seeds(0..160).filter(|&seed| is_converted(seed)).count()).unwrap().join().unwrap();
    assert!(converted * 10 >= seeds(0..160).count() * 9, "only {converted} programs were converted");
}

fn is_converted(seed: u64) -> bool {
    let mut sample = sample(seed);
    // Fusion makes last lambdas that do something.
    if seed.is_multiple_of(3) {
        sample.program =
            Optimiser::new(sample.program, Rep::Soacs, Pass::ALL, Default::default()).program(&|| {});
    }
    let release = Release::ALL[(seed / 2) as usize % Release::ALL.len()];
    let Ok(converted) = simplify::convert(sample.program.clone(), release) else { return false };
    let text = ir::print::program(&converted).text;
    let read = lower::Lowered::new(&syntax::Parse::new(text.clone()), None).program;
    assert!(read.dialect.releases().contains(release), "seed {seed}:\n{text}");
    let error = check::check_program_as(&read, Rep::Soacs, release)
        .into_iter()
        .find(|it| it.severity == Severity::Error);
    assert_eq!(error, None, "seed {seed}:\n{text}");
    for inputs in &sample.inputs {
        match [&sample.program, &read].map(|program| interpret(program, &sample.entry, inputs)) {
            [Ok(expected), Ok(found)] => assert!(same_values(&expected, &found), "seed {seed}:\n{text}"),
            [expected, found] => assert_eq!(expected.is_ok(), found.is_ok(), "seed {seed}:\n{text}"),
        }
    }
    true
}
