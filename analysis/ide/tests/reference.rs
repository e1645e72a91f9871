//! `docs/ir.md` and the words that the editor highlights are made from the tables of the language, and their examples are
//! true. `UPDATE_EXPECT=1` writes them anew.

use std::fmt::Write;
use std::ops::ControlFlow;

use expect_test::expect_file;
use futhark_ir_ide::{BuildOptions, File, Host, Monitor, Severity, Snapshot};
use ir::{Construct, Family, Operation, Release, Releases, Rep, Rule};
use itertools::Itertools;

const FAMILIES: [(Family, &str); 7] = [
    (Family::Core, "Core operations"),
    (Family::Soac, "SOACs"),
    (Family::Derivative, "Derivatives"),
    (Family::Kernel, "Kernels"),
    (Family::Multicore, "Multicore operations"),
    (Family::Gpu, "GPU operations"),
    (Family::Memory, "Memory"),
];

/// For [`Operation::EXAMPLE_SCOPE`].
const HEADER: &str = "xs: []i32, xss: [][]i32, x: i32, i: i64, c: bool, own: *[]i32, f: f32";
const ROW: &str = "[0, 1, 2, 3, 4, 5]";

struct Silent;

impl Monitor for Silent {
    fn trace(&mut self, _: &str) {}

    fn poll(&mut self, _: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

#[test]
fn each_example_uses_its_operation_and_has_no_fault() {
    for &operation in Operation::ALL {
        let (snapshot, file) = open_example(operation);
        let program = lower::Lowered::new(&syntax::Parse::new(snapshot.text(file).to_owned()), None).program;
        let mut used = Vec::new();
        ir::for_each_statement(&program, |stm| used.extend(stm.exp.operation()));
        assert!(used.contains(&operation), "{operation:?}");
        assert!(program.dialect.releases().contains(newest(operation)), "{operation:?}");
        let fault = snapshot.diagnostics(file).iter().find(|it| it.severity != Severity::Hint);
        assert_eq!(fault, None, "{operation:?}");
    }
}

#[test]
fn each_example_is_run_and_translated_to_c() {
    for &operation in Operation::ALL {
        let (snapshot, file) = open_example(operation);
        let input = format!("{ROW} [{}] 7 1i64 true {ROW} 2f32", [ROW; 6].join(", "));
        let input = if operation.family() == Family::Memory { "" } else { &input };
        let outcome =
            snapshot.runnable(file).unwrap().run("main", input.as_bytes(), &Default::default(), &mut Silent);
        assert_eq!(outcome.result.err().map(|failure| failure.message), None, "{operation:?}");
        let options = BuildOptions { passes: Vec::new(), ..BuildOptions::new(String::new()) };
        assert!(snapshot.c_source(file, &options).is_ok(), "{operation:?}");
    }
}

fn open_example(operation: Operation) -> (Snapshot, File) {
    let rep = [Rep::Soacs, Rep::Gpu, Rep::Mc, Rep::SeqMem]
        .into_iter()
        .find(|it| it.has(operation.family()))
        .unwrap();
    let (header, scope) = if rep.has_memory() { ("", "") } else { (HEADER, Operation::EXAMPLE_SCOPE) };
    let result =
        if Construct::SingleResult.releases().contains(newest(operation)) { "bool" } else { "{bool}" };
    let start = format!("entry(\"main\", {{{header}}}, {result}) main ({scope}) : {{bool}}");
    let mut host = Host::default();
    let file = host.open(format!("{start} = {{\n{}\nin {{true}} }}", operation.example()), Some(rep));
    (host.snapshot(), file)
}

#[test]
fn the_page_is_up_to_date() {
    let mut page = format!(
        "# The IR\n\n\
         This page is made from the tables in `analysis/language`. It lists each operation, and then what differs between \
         [releases](#releases).\n\n\
         A program is a list of constants and functions. A body is a list of statements and then its results, and a statement \
         binds the results of one operation. A variable is its tag, the number at the end of its name. An operation that \
         *consumes* an array may write to it, so neither the array nor any alias of it may be used afterwards.\n\n\
         Each example is for the newest release that has its operation, and stands in a function with these parameters:\n\n\
         ```\n{}\n```\n",
        Operation::EXAMPLE_SCOPE
    );
    for (family, title) in FAMILIES {
        let reps = Rep::ALL.into_iter().filter(|rep| rep.has(family)).map(|rep| format!("`{}`", rep.name()));
        write!(page, "\n## {title}\n\nRepresentations: {}.\n", reps.format(", ")).unwrap();
        page.extend(Operation::ALL.iter().filter(|it| it.family() == family).map(|&it| section(it)));
    }
    assert_eq!(page.matches("\n### ").count(), Operation::ALL.len(), "a family has no title");
    page += &releases();
    expect_file!["../../../docs/ir.md"].assert_eq(&page);
}

#[test]
fn the_highlighted_words_are_up_to_date() {
    let families = FAMILIES.map(|(family, _)| {
        let words = Operation::ALL.iter().filter(|it| it.family() == family).filter_map(|it| it.keyword());
        format!("  \"{}\": \"{}\"", format!("{family:?}").to_lowercase(), words.format(" "))
    });
    expect_file!["../../../editors/vscode/syntax/operations.json"]
        .assert_eq(&format!("{{\n{}\n}}\n", families.join(",\n")));
}

fn newest(operation: Operation) -> Release {
    operation.releases().bounds().unwrap().1
}

fn section(operation: Operation) -> String {
    let title =
        operation.keyword().map_or_else(|| spaced(&format!("{operation:?}")), |word| format!("`{word}`"));
    let mut text = format!("\n### {title}\n\n{}", operation.meaning());
    if operation.releases() != Releases::ALL {
        write!(text, " It is for {}.", operation.releases()).unwrap();
    }
    let operands = operation.parameters(newest(operation)).map(|it| format!("`{}`", it.label)).join(", ");
    if !operands.is_empty() {
        write!(text, "\n\nOperands: {operands}.").unwrap();
    }
    text + &format!("\n\n```\n{}\n```\n", operation.example())
}

/// `FlatIndex` gives "Flat index".
fn spaced(name: &str) -> String {
    let letter = |(index, c): (usize, char)| match index > 0 && c.is_uppercase() {
        true => format!(" {}", c.to_lowercase()),
        false => c.to_string(),
    };
    name.chars().enumerate().map(letter).collect()
}

fn releases() -> String {
    let construct = |it: &Construct| {
        let note = if it.is_only_printed() { ", which print it but cannot read it" } else { "" };
        format!("| {} | {}{note} | `{}` |\n", it.description(), it.releases(), it.sketch())
    };
    let rule = |it: &Rule| format!("| {} | {} |\n", it.description(), it.releases());
    format!(
        "\n## Releases\n\n\
         A dump does not say which compiler it is for, but its forms do. These are the releases from {} to {}. \
         [Releases](releases.md) tells how to check and convert a file for one.\n\n\
         | Form | Releases | Written as |\n|---|---|---|\n{}\n\
         Some rules are checked only by some releases. For the others, breaking one is at most a warning.\n\n\
         | Rule | Releases |\n|---|---|\n{}",
        Release::ALL[0],
        Release::LATEST,
        Construct::ALL.iter().map(construct).join(""),
        Rule::ALL.iter().map(rule).join(""),
    )
}

#[test]
fn the_setting_offers_every_release() {
    let manifest: serde_json::Value =
        serde_json::from_str(include_str!("../../../editors/vscode/package.json")).unwrap();
    let offered =
        &manifest["contributes"]["configuration"]["properties"]["futhark-ir.futharkVersion"]["enum"];
    let known = ["auto"].into_iter().chain(Release::ALL.iter().rev().map(|it| it.name())).collect_vec();
    assert_eq!(*offered, serde_json::json!(known));
}
