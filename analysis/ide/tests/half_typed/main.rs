//! Hints and hover answer on programs that are half typed. They run the optimiser, which must get only checked code.
//!
//! Each seed breaks one of the project's own programs, in a buffer that held the whole one before. `FUTHARK_IR_SEEDS=0..100000`
//! chooses the seeds.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;
use futhark_ir_ide::{HintKind, Host, STACK_SIZE, TextRange, TextSize};
use ir::Exp;
use lower::{Located, Lowered};
use syntax::ast::Binder;
use syntax::{Node, Parse, SyntaxKind};

/// Calls in which an argument is consumed, a result is a size, or the caller is a constant.
const CALLS: &str = include_str!("calls.fut_soacs");

#[test]
fn a_program_without_any_one_token_has_hints_and_hovers() {
    let parse = Parse::new(CALLS.to_owned());
    assert_eq!(parse.errors(), []);
    ask_about_all(tokens(parse.root()).into_iter().map(|token| (CALLS, replaced(CALLS, token, ""))));
}

#[test]
fn a_broken_function_is_not_taken_for_the_built_in_one_of_its_name() {
    let call = CALLS.replace("cond_i32(true, a_12, scale_1)", "cond_i32(true)");
    ask(CALLS, &(call + "fun cond_i32 (c_30 : bool,"));
}

#[test]
fn programs_with_random_edits_have_hints_and_hovers() {
    let examples = own_programs();
    let edited = |seed: u64| {
        let mut rng = Rng::with_seed(seed);
        let program = if rng.bool() { CALLS } else { rng.choice(&examples).unwrap() };
        (program, (0..rng.u8(1..=2)).fold(program.to_owned(), |text, _| edit(&text, &mut rng)))
    };
    ask_about_all(generate::seeds(0..300).map(edited));
}

/// Each item is a whole program and a broken one.
fn ask_about_all<'a>(versions: impl Iterator<Item = (&'a str, String)> + Send) {
    let test = || {
        let panics =
            |(whole, broken): &(&str, String)| catch_unwind(AssertUnwindSafe(|| ask(whole, broken))).is_err();
        let failed: Vec<String> = versions.filter(panics).map(|(_, broken)| broken).collect();
        let shortest = failed.iter().min_by_key(|text| text.len());
        assert!(failed.is_empty(), "{} texts fail, such as\n{}", failed.len(), shortest.unwrap());
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, test).unwrap().join().unwrap()
    });
}

fn ask(whole: &str, broken: &str) {
    let mut host = Host::default();
    let file = host.open(whole.to_owned(), None);
    host.snapshot().diagnostics(file);
    host.set_text(file, broken.to_owned());
    let (snapshot, all) = (host.snapshot(), TextRange::up_to(TextSize::of(broken)));
    for hint in snapshot.inlay_hints(file, all, &HintKind::ALL) {
        assert!(all.contains_inclusive(hint.offset), "{hint:?}");
    }
    let parse = Parse::new(broken.to_owned());
    let has_errors = !parse.errors().is_empty();
    for token in parse.root().tokens().filter(|it| matches!(it.kind(), SyntaxKind::Var | SyntaxKind::FunName))
    {
        let hover = snapshot.hover(file, token.range().start());
        let is_bound_here = || {
            parse
                .root()
                .path_to(token.range())
                .filter_map(Binder::cast)
                .any(|it| it.name().is_some_and(|name| name.range() == token.range()))
        };
        assert!(hover.is_some() || has_errors || !is_bound_here(), "`{}` has no hover", token.text());
    }
    for offset in results_of_unchecked_calls(&parse) {
        let hover = snapshot.hover(file, offset).unwrap().markdown;
        assert!(hover.contains("Not optimised: "), "{hover}");
    }
}

/// Where a variable is bound to a result of a function that has a syntax error.
fn results_of_unchecked_calls(parse: &Parse) -> Vec<TextSize> {
    let lowered = Lowered::new(parse, None);
    let (root, functions) = (lowered.root(), &lowered.program.functions);
    let first_result = |statement: Located<'_>| {
        let stm = statement.stm().filter(|stm| !stm.broken)?;
        let Exp::Apply(apply) = &stm.exp else { return None };
        functions.iter().find(|it| it.broken && it.name() == apply.function)?;
        Some(statement.part(stm.pattern.first()?.name.part).start())
    };
    root.descendants_in(root.range()).filter_map(first_result).collect()
}

/// Deletes some tokens, or puts others of the text in their place, as typing and pasting do.
fn edit(text: &str, rng: &mut Rng) -> String {
    let parse = Parse::new(text.to_owned());
    let tokens = tokens(parse.root());
    let mut stretch = |most: usize| {
        let first = rng.usize(..tokens.len());
        tokens[first].start..tokens[(first + rng.usize(..most)).min(tokens.len() - 1)].end
    };
    let (short, long, pasted) = (stretch(1), stretch(8), stretch(4));
    let kind_at = |range: &Range<usize>| syntax::token_kind(&text[range.clone()]);
    let alike: Vec<_> = tokens.iter().filter(|&other| kind_at(other) == kind_at(&short)).collect();
    match rng.u8(..4) {
        0 => replaced(text, long, ""),
        1 => replaced(text, long, &text[pasted]),
        _ => replaced(text, short, &text[rng.choice(alike).unwrap().clone()]),
    }
}

fn tokens(root: Node<'_>) -> Vec<Range<usize>> {
    root.tokens().filter(|token| !token.kind().is_trivia()).map(|token| token.range().into()).collect()
}

fn replaced(text: &str, range: Range<usize>, inserted: &str) -> String {
    [&text[..range.start], inserted, &text[range.end..]].concat()
}

fn own_programs() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let files = ["examples", "tests/fixtures/programs"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(root.join(folder)).sort_by_file_name())
        .map(|entry| entry.unwrap().into_path());
    let dumps =
        files.filter(|path| path.extension().is_some_and(|it| it.to_string_lossy().starts_with("fut_")));
    dumps.map(|path| std::fs::read_to_string(path).unwrap()).collect()
}
