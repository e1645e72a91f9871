//! Each test is a program and what the optimiser makes of it. The checker runs after every pass.

mod basics;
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
use futhark_ir_simplify::{Optimiser, Pass};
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

/// Shows the fate of each variable of the function `main`.
fn check_fates(text: &str, expected: Expect) {
    let optimised = optimiser(Pass::ALL, text).function("main".into(), &|| {}).unwrap();
    let mut fates = String::new();
    ir::for_each_statement(&checked(text).0.function("main".into()).unwrap().body, |stm| {
        for binding in &stm.pattern {
            let fate = optimised.fate(binding.name.tag).unwrap();
            let kind = match &fate.kind {
                futhark_ir_simplify::FateKind::Constant(value) => format!("= {value}"),
                futhark_ir_simplify::FateKind::Same(other) => format!("= {other}"),
                other => format!("{other:?}").split('(').next().unwrap().to_owned(),
            };
            fates += &format!("{} {kind}: {}\n", binding.name, fate.rule);
        }
    });
    expected.assert_eq(&fates);
}
