//! Each test is a program and what the optimiser makes of it. The checker runs after every pass.

mod basics;
mod fates;
mod flattening;
mod fusion;
mod generated;
mod limits;
mod match_in_match;
mod rules;
mod running;
mod safety;

use check::Severity;
use expect_test::Expect;
use futhark_ir_simplify::{Fates, Optimiser, Pass};
use ir::{Program, Rep};
use lower::Lowered;
use syntax::Parse;

fn checked(text: &str) -> (Program, Rep) {
    let parse = Parse::new(text.to_owned());
    assert_eq!(parse.errors(), [], "{text}");
    let lowered = Lowered::new(&parse, None);
    assert_eq!(lowered.root().problems(), [], "{text}");
    let rep = lowered.program.dialect.rep();
    let diagnostics = check::check_program(&lowered.program, rep);
    let errors: Vec<_> = diagnostics.iter().filter(|found| found.severity == Severity::Error).collect();
    assert!(errors.is_empty(), "{errors:#?}\n{text}");
    (lowered.program, rep)
}

fn optimiser(passes: &[Pass], text: &str) -> Optimiser {
    let (program, rep) = checked(text);
    Optimiser::new(program, rep, passes, Default::default())
}

/// Shows the constants and the bodies of the functions, with one statement a line.
fn check_passes(passes: &[Pass], text: &str, expected: Expect) {
    for stage in optimiser(passes, text).stages(&|| {}) {
        checked(&ir::print::program(&stage.program).text);
    }
    let printed = ir::print::program(&optimiser(passes, text).program(&|| {})).text;
    let (program, _) = checked(&printed);
    let mut lines: Vec<String> =
        program.consts.iter().map(|stm| ir::print::statement(stm, program.dialect)).collect();
    for function in &program.functions {
        lines.extend(function.body.stms.iter().map(|stm| ir::print::statement(stm, program.dialect)));
        let result = |result: &ir::BodyResult| {
            result.certs.iter().map(|cert| format!("#{{{cert}}} ")).collect::<String>()
                + &result.value.to_string()
        };
        lines.push(format!(
            "{} gives {}",
            function.name(),
            function.body.results.iter().map(result).collect::<Vec<_>>().join(", ")
        ));
    }
    expected.assert_eq(
        &lines
            .iter()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect::<String>(),
    );
}

fn check(text: &str, expected: Expect) {
    check_passes(Pass::ALL, text, expected);
}

fn fates_of_main(optimiser: &Optimiser) -> Fates {
    Fates::of_function(&optimiser.parts(&|| {}), "main".into())
}
