//! Fuses a list of statements, and runs it before and after.

use expect_test::Expect;
use futhark_ir_simplify::{Optimiser, Outcome, Pass};
use ir::{Body, Exp, Form, Program, Stm};

use crate::running::same_results;
use crate::{checked, fates_of_main};

const PARAMS: &str = "n_1 : i64, xs_2 : [n_1]i64, ys_3 : *[n_1]i64, zs_4 : *[n_1]i64, grid_5 : [n_1][n_1]i64";
const ARGUMENTS: &str =
    "[1, 0, 2, 1] [3, 2, 0, 1] [5, 6, 7, 8] [[1, 2, 3, 4], [5, 6, 7, 8], [9, 8, 7, 6], [5, 4, 3, 1]]";

/// In 0.25, where a screma has no last lambda.
pub(super) fn check(stms: &[String], results: &str, expected: Expect) {
    expected.assert_eq(&explain(checked(&source(stms, results)).0));
}

pub(super) fn check_latest(stms: &[String], results: &str, expected: Expect) {
    let mut program = checked(&source(stms, results)).0;
    program.dialect.saw(Form::PostLambda);
    expected.assert_eq(&explain(program));
}

fn source(stms: &[String], results: &str) -> String {
    let body = stms.join("\n");
    let type_of = |name| body.split_once(&format!("{name} : ")).unwrap().1.split([',', '}']).next().unwrap();
    let types = results.split(' ').map(type_of).collect::<Vec<_>>().join(", ");
    format!(
        r#"entry("main", {{xs: []i64, ys: *[]i64, zs: *[]i64, grid: [][]i64}}, {{{}}})
           main ({PARAMS}) : {{{types}}} = {{ {body} in {{{}}} }}"#,
        types.replace("n_1", ""),
        results.replace(' ', ", ")
    )
}

/// The SOACs that are left, and what the pass says of each variable.
fn explain(source: Program) -> String {
    let optimiser = Optimiser::new(source.clone(), ir::Rep::Soacs, &[Pass::Fuse], Default::default());
    let fused = same_results(&source, &optimiser, &[ARGUMENTS]);
    let fates = fates_of_main(&optimiser);
    let stms = &source.functions[0].body.stms;
    let mut lines = vec![outline(&fused.functions[0].body)];
    for (stm, name) in stms.iter().flat_map(|stm| stm.pattern.iter().map(move |binding| (stm, binding.name)))
    {
        let [copies] = fates.of(name.tag) else { panic!("nothing copies {name}") };
        if copies.outcome == Outcome::Fused {
            assert!(fates.statements_from(stm.id).next().is_some());
            lines.push(format!("{name} is in {}: {}", copies.holder.as_ref().unwrap().name, copies.rule));
        }
        for obstacle in &copies.obstacles {
            let at = stms.iter().find(|stm| Some(stm.id) == obstacle.statement);
            let at = at.map_or(String::new(), |stm| format!(" at {}", stm.pattern[0].name));
            let (link, other) = obstacle.other.as_ref().unwrap();
            lines.push(format!("{name} {}{at} {link} {}", obstacle.text, other.name));
        }
    }
    lines.join("\n") + "\n"
}

/// Each SOAC with its attributes and certificates, its number of results, and the SOACs in it.
fn outline(body: &Body) -> String {
    let describe = |stm: &Stm| {
        let (keyword, lambda) = match &stm.exp {
            Exp::WithAcc(with_acc) => ("with_acc", &with_acc.lambda),
            exp => exp.as_soac().map(|soac| (soac.keyword(), &soac.lambda))?,
        };
        let certs: String = stm.certs.iter().map(|cert| format!("#{{{cert}}} ")).collect();
        let attrs = "#[…] ".repeat(stm.attrs.len());
        Some(
            format!("{attrs}{certs}{keyword}/{}({})", stm.pattern.len(), outline(&lambda.body))
                .replace("()", ""),
        )
    };
    body.stms.iter().filter_map(|stm| describe(stm)).collect::<Vec<_>>().join(", ")
}
