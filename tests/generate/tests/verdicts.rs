//! Our verdict on generated programs, and on their mutants, is that of the real compiler.
//!
//! `FUTHARK_IR_COMPILER` is the path of Futhark 0.25.32, and `FUTHARK_IR_SEEDS=FIRST..END` chooses the programs.

use std::process::Command;

use check::Severity;
use futhark_ir_generate::{mutate, sample, seeds};
use ir::{Program, Release, Rep};
use rayon::prelude::*;

const MAX_MUTATIONS: u64 = 6;

#[test]
#[ignore = "needs Futhark 0.25.32"]
fn the_compiler_agrees() {
    let compiler = std::env::var("FUTHARK_IR_COMPILER").expect("FUTHARK_IR_COMPILER is not set");
    let judge = |seed: u64| {
        let mut program = simplify::convert(sample(2 * seed + 1).program, Release::V0_25_32).unwrap();
        let original = compare(&compiler, &format!("seed {seed}"), &program);
        // A mutant can only be made of a well-typed program.
        for step in 0..=seed % MAX_MUTATIONS {
            mutate(&mut program, seed * MAX_MUTATIONS + step);
            if error_in(&program).is_some() {
                break;
            }
        }
        [original, compare(&compiler, &format!("the mutant of seed {seed}"), &program)]
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(ir::STACK_SIZE).build().unwrap();
    let outcomes: Vec<_> = pool.install(|| seeds(0..200).into_par_iter().flat_map_iter(judge).collect());
    let count = |verdict: bool| outcomes.iter().filter(|&it| *it == Ok(verdict)).count();
    println!("both accept {} programs, and reject {}", count(true), count(false));
    let differences: Vec<&str> =
        outcomes.iter().filter_map(|it| it.as_ref().err().map(String::as_str)).collect();
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

/// Whether both accept it. The file of a program on which they differ is kept.
fn compare(compiler: &str, name: &str, program: &Program) -> Result<bool, String> {
    let file = tempfile::Builder::new().suffix(".fut_soacs").tempfile().unwrap();
    std::fs::write(&file, ir::print::program(program).text).unwrap();
    let theirs = Command::new(compiler).arg("dev").arg(file.path()).output().unwrap();
    let ours = error_in(program);
    if theirs.status.success() == ours.is_none() {
        return Ok(ours.is_none());
    }
    let said = String::from_utf8_lossy(&theirs.stderr);
    let last_words = said.trim_end().lines().last();
    Err(format!(
        "{name}, in {}: we say {ours:?}, and the compiler {last_words:?}",
        file.keep().unwrap().1.display()
    ))
}

fn error_in(program: &Program) -> Option<String> {
    let parse = syntax::Parse::new(ir::print::program(program).text);
    let read = lower::Lowered::new(&parse, None).program;
    let errors = check::check_program_as(&read, Rep::Soacs, Release::V0_25_32).into_iter();
    let syntax_errors = parse.errors().iter().map(|error| error.message.clone());
    syntax_errors.chain(errors.filter(|it| it.severity == Severity::Error).map(|it| it.message)).next()
}
