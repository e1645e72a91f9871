//! After any edits, a file has the tree, the diagnostics and the optimised program of a fresh one, and few queries ran.

use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::checks::check_function;
use crate::file::tree;
use crate::resolve::{Resolver, Variable};
use crate::{Database, Diagnostic, File, fates, faults, functions, lowered, parts};

const FUNCTIONS: usize = 6;
const STATEMENTS_PER_BODY: usize = 8;

/// Function `i` reads constant `i`, calls function `i - 1`, and has its statements three bodies deep.
fn program() -> String {
    let constants = (0..FUNCTIONS).map(|i| format!("let {{k_{} : i32}} =\n  {i}i32\n", 900 + i));
    let run = |indent: usize, first: usize| -> String {
        let line = |tag| format!("{:indent$}let {{v_{tag} : i32}} = add32(x_1, 1i32)\n", "");
        (first..first + STATEMENTS_PER_BODY).map(line).collect()
    };
    let function = |i: usize| {
        let call = if i == 0 { "x_1".to_owned() } else { format!("apply f{}(x_1) : {{i32}}", i - 1) };
        let (outer, middle, inner, constant) = (run(2, 100), run(6, 200), run(8, 300), 900 + i);
        format!(
            "fun f{i} (x_1 : i32) : {{i32}} = {{
{outer}  let {{a_2 : [4i64]i32}} = replicate([4i64], k_{constant})
  let {{b_3 : [4i64]i32}} =
    loop {{c_4 : *[4i64]i32}} = {{a_2}} for i_5:i64 < 4i64 do {{
{middle}      let {{y_6 : i32}} = if true then {{
{inner}        in {{v_300}}
      }} else {{x_1}} : {{i32}}
      let {{d_7 : [4i64]i32}} = c_4 with [i_5] = y_6
      in {{d_7}}
    }}
  let {{r_8 : i32}} = {call}
  in {{r_8}}
}}
"
        )
    };
    ["name_source {1000}\n".to_owned()]
        .into_iter()
        .chain(constants)
        .chain((0..FUNCTIONS).map(function))
        .collect()
}

struct Session {
    db: Database,
    file: File,
    /// The queries that have run, such as `tree(Id(0))`.
    log: Arc<Mutex<Vec<String>>>,
}

#[derive(Debug)]
struct Redone {
    tokens_lexed: usize,
    statements_lowered: usize,
    functions_checked: usize,
    /// In the last check of the first function.
    statements_checked: usize,
}

impl Session {
    fn new() -> Session {
        Session::of(program())
    }

    fn of(text: String) -> Session {
        let log: Arc<Mutex<Vec<String>>> = Arc::default();
        let writer = log.clone();
        let db = Database::observed(move |query| writer.lock().unwrap().push(query));
        let file = db.open(text, None);
        assert!(!diagnostics(&db, file).iter().any(|it| it.is_error()));
        Session { db, file, log }
    }

    fn text(&self) -> &str {
        self.file.text(&self.db)
    }

    /// One of the places where `pattern` starts.
    fn find(&self, pattern: &str, index: Index) -> usize {
        *index.get(&self.text().match_indices(pattern).map(|(at, _)| at).collect::<Vec<_>>())
    }

    fn replace_first(&mut self, old: &str, new: &str) -> Redone {
        let start = self.text().find(old).unwrap();
        self.edit(&[(start, old.len(), new)])
    }

    /// Each change is a start, a length to delete, and what to insert.
    fn edit(&mut self, changes: &[(usize, usize, &str)]) -> Redone {
        let file = self.file;
        self.log.lock().unwrap().clear();
        self.db.edit(file, |draft| {
            for &(start, deleted, inserted) in changes {
                let [start, end] = [start, start + deleted].map(|at| draft.text().floor_char_boundary(at));
                draft.replace(start..end, inserted);
            }
        });
        let (db, fresh) = (&self.db, Database::default());
        let fresh_file = fresh.open(self.text().to_owned(), None);
        assert!(file.parse(db).root().green() == fresh_file.parse(&fresh).root().green(), "{}", self.text());
        assert_eq!(diagnostics(db, file), diagnostics(&fresh, fresh_file), "{}", self.text());
        let first = functions(db, file).first();
        Redone {
            tokens_lexed: tree(db, file).tokens_lexed(),
            statements_lowered: lowered(db, file).statements_lowered(),
            functions_checked: self.runs_of("check_function"),
            statements_checked: first.map_or(0, |&it| check_function(db, it).lookups.statements_checked()),
        }
    }

    /// Since the start of the last edit.
    fn runs_of(&self, query: &str) -> usize {
        self.log.lock().unwrap().iter().filter(|run| run.split('(').next() == Some(query)).count()
    }
}

fn diagnostics(db: &Database, file: File) -> Vec<Diagnostic> {
    let mut diagnostics = faults(db, file).diagnostics.clone();
    diagnostics.sort_by_key(|it| (it.severity, it.range.start()));
    diagnostics
}

/// What each name stands for.
fn variables(db: &Database, file: File) -> Vec<Variable> {
    let mut resolver = Resolver::new(db, file);
    file.parse(db).root().tokens().filter_map(|token| resolver.resolve(token)).collect()
}

fn fragment() -> impl Strategy<Value = &'static str> {
    let pieces = "{ } ( ) \" -- * é 0 2 let in fun i64 x_1 a_2 k_900 v_100 f0 alloc(8i64)".split(' ');
    let lines = ["", "", " ", "\n", "\r\n", "\nlet {v_101 : bool} = true\n", "\nfun f1 () : {} = { {} }\n"];
    prop::sample::select(pieces.chain(lines).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_edits_give_the_fresh_tree_diagnostics_and_names(
        edits in prop::collection::vec(
            prop::collection::vec((any::<Index>(), any::<bool>(), prop_oneof![0..4usize, 0..90usize], fragment()), 1..3),
            1..12,
        ),
    ) {
        let mut session = Session::new();
        for changes in edits {
            // The constants are a small part of the text, and the part that most depends on.
            let start = |at: Index, is_early| at.index(if is_early { 200 } else { session.text().len() + 1 });
            let changes: Vec<_> = changes.iter().map(|&(at, is_early, len, new)| (start(at, is_early), len, new)).collect();
            session.edit(&changes);
            let fresh = Database::default();
            let fresh_file = fresh.open(session.text().to_owned(), None);
            assert_eq!(variables(&session.db, session.file), variables(&fresh, fresh_file), "{}", session.text());
        }
    }

    #[test]
    fn typing_redoes_only_the_way_to_the_statement(
        place in any::<Index>(),
        keys in prop::sample::select(vec![
            "let {t_50 : i32} = mul32(x_1, 2i32)",
            "let {t_50 : i32} = if true then {",
            "let {t_50 : i32} = trace(\"open",
        ]),
    ) {
        let mut session = Session::new();
        let start = session.find("let {v_", place);
        let indent = session.text()[..start].rsplit('\n').next().unwrap().to_owned();
        session.edit(&[(start, 0, &format!("\n{indent}"))]);
        for (column, key) in keys.split_inclusive(|_| true).enumerate() {
            let redone = session.edit(&[(start + column, 0, key)]);
            prop_assert!(redone.tokens_lexed < 200, "{redone:?}");
            prop_assert!(redone.statements_lowered <= 6, "{redone:?}");
            prop_assert_eq!(redone.functions_checked, 1);
        }
    }
}

#[test]
fn a_fresh_file_is_far_more_work_than_those_edits() {
    let Session { db, file, .. } = Session::new();
    assert!(tree(&db, file).tokens_lexed() > 2500);
    assert!(lowered(&db, file).statements_lowered() > 150);
}

#[test]
fn a_body_is_skipped_until_something_that_it_depends_on_changes() {
    let mut session = Session::new();
    let all = session.replace_first("v_101 : i32} = add32", "v_101 : i32} = mul32").statements_checked;
    let mut skipped = |old: &str, new: &str| all - session.replace_first(old, new).statements_checked;
    assert_eq!(skipped("v_101 : i32} = mul32", "v_101 : i32} = mul64"), STATEMENTS_PER_BODY);
    for (old, new) in [
        ("f0 (x_1 : i32", "f0 (x_1 : i64"),
        ("f0 (x_1", "f0 (y_1"),
        ("{v_102", "{v_301"),
        ("in {d_7", "in {v_301"),
    ] {
        assert_eq!(skipped(old, new), 0, "{new}");
        skipped(new, old);
    }
}

#[test]
fn an_edit_of_a_signature_checks_the_function_and_its_callers() {
    assert_eq!(Session::new().replace_first("f2 (x_1 : i32)", "f2 (x_1 : i64)").functions_checked, 2);
}

#[test]
fn an_edit_of_a_constant_checks_the_functions_that_know_its_tag() {
    let mut session = Session::new();
    assert_eq!(session.replace_first("k_903 : i32", "k_903 : i64").functions_checked, 1);
    assert_eq!(session.replace_first("k_903 : i64", "k_77 : i32").functions_checked, 1);
    assert_eq!(session.replace_first("k_77", "k_78").functions_checked, 0);
    assert_eq!(session.replace_first("k_78", "k_903").functions_checked, 1);
    assert_eq!(session.replace_first("k_903", "k_100").functions_checked, 1);
    assert_eq!(session.runs_of("check_with_clashes"), FUNCTIONS);
}

#[test]
fn a_brace_left_open_among_the_constants_hides_none_of_them() {
    let mut session = Session::new();
    let redone = session.replace_first("{1000}\n", "{1000}\nlet {t_50 : i32} = if true then {\n");
    assert!(redone.functions_checked <= 1, "{redone:?}");
    assert_eq!(diagnostics(&session.db, session.file).iter().filter(|it| it.is_error()).count(), 1);
}

#[test]
fn resolution_runs_on_demand_and_only_for_the_blocks_around_an_edit() {
    let mut session = Session::new();
    assert_eq!(session.runs_of("scope"), 0);
    variables(&session.db, session.file);
    // The file, and each function with its loop and its branch.
    assert_eq!(session.runs_of("scope"), 1 + 3 * FUNCTIONS);

    for (old, new, blocks) in [
        ("in {v_300}", "in {v_301}", 4),
        ("in {r_8}", "in {x_1}", 2),
        // The function that follows is parsed again. The others only move.
        ("fun f0", "fun added (x_1 : i8) : {} = { {} }\nfun f0", 3),
    ] {
        session.replace_first(old, new);
        assert_eq!(session.runs_of("scope"), 0);
        variables(&session.db, session.file);
        assert_eq!((session.runs_of("scope"), session.runs_of("all_definitions")), (blocks, 0), "{new}");
    }
}

/// Two entry points that share `helper`, of which the first also calls `own`.
const TWO_ENTRIES: &str = r#"name_source {5020}
let {k_19 : i32} = add32(1i32, 2i32)
fun helper (x_1 : i32) : {i32} = { let {h_2 : i32} = mul32(x_1, k_19) in {h_2} }
fun own (x_3 : i32) : {i32} = { let {o_4 : i32} = xor32(x_3, 7i32) in {o_4} }
-- The entry points.
entry("a", {x: i32}, i32) a (x_5 : i32) : {i32} = {
  let {y_6 : i32} = apply helper(x_5) : {i32}
  let {z_7 : i32} = apply own(y_6) : {i32}
  in {z_7}
}
entry("b", {x: i32}, i32) b (x_8 : i32) : {i32} = {
  let {y_9 : i32} = apply helper(x_8) : {i32}
  let {z_10 : i32} = or32(y_9, 8i32)
  in {z_10}
}"#;

impl Session {
    /// How many functions that takes to optimise. The program must be that of a fresh file.
    fn optimise(&self) -> usize {
        let printed = |db: &Database, file| ir::print::program(&simplify::assemble(&parts(db, file)).0).text;
        let fresh = Database::default();
        assert_eq!(printed(&self.db, self.file), printed(&fresh, fresh.open(self.text().to_owned(), None)));
        self.runs_of("optimised_function")
    }

    fn ask_for_fates(&self, function: usize) {
        let mut functions =
            lowered(&self.db, self.file).root().children().filter(|item| item.function().is_some());
        let item = functions.nth(function).unwrap();
        assert!(fates(&self.db, self.file, item, item).is_ok());
    }
}

#[test]
fn an_edit_optimises_only_the_functions_that_hold_the_edited_code() {
    let mut session = Session::of(TWO_ENTRIES.to_owned());
    assert_eq!(session.optimise(), 3);
    for (old, new, functions, constants) in [
        ("7i32", "9i32", 1, 0),
        ("8i32", "9i32", 1, 0),
        ("mul32", "sub32", 3, 0),
        ("The entry points", "The two entry points", 0, 0),
        ("  in {z_10}", "  let {new_5021 : i32} = or32(z_10, x_8)\n  in {new_5021}", 1, 0),
        ("-- The two", "fun unused () : {} = { {} }\n-- The two", 0, 0),
        ("2i32)", "3i32)", 3, 1),
    ] {
        session.replace_first(old, new);
        assert_eq!(
            (session.optimise(), session.runs_of("optimised_constants")),
            (functions, constants),
            "{new}"
        );
    }
}

#[test]
fn fates_optimise_only_what_may_hold_the_function_and_outlast_other_edits() {
    let mut session = Session::of(TWO_ENTRIES.to_owned());
    assert_eq!(session.runs_of("plan"), 0, "diagnostics need no optimiser");
    session.ask_for_fates(1);
    assert_eq!(session.runs_of("optimised_function"), 2);
    session.replace_first("8i32", "9i32");
    session.ask_for_fates(1);
    assert_eq!((session.runs_of("optimised_function"), session.runs_of("fates_of_function")), (0, 0));
}

#[test]
fn an_edit_in_a_body_leaves_the_signatures_and_constants_alone() {
    let mut session = Session::of(TWO_ENTRIES.to_owned());
    session.replace_first("mul32", "sub32");
    let runs = ["tree", "check_function", "signature", "constant"].map(|query| session.runs_of(query));
    assert_eq!(runs, [1, 1, 0, 0]);
    session.replace_first("own (x_3 : i32)", "own (x_3 : i64)");
    assert_eq!(["check_function", "signature"].map(|query| session.runs_of(query)), [2, 1]);
}

#[test]
fn a_skipped_body_is_checked_again_when_a_constant_or_a_callee_in_it_changes() {
    let mut session = Session::new();
    session.replace_first("v_301 : i32} = add32(x_1, 1i32)", "v_301 : i32} = apply f1(k_901) : {i32}");
    for (old, new) in
        [("k_901 : i32", "k_901 : i64"), ("f1 (x_1 : i32", "f1 (x_1 : i64"), ("k_902 :", "k_302 :")]
    {
        // Each edit compares the diagnostics with those of a fresh file.
        session.replace_first(old, new);
        assert!(diagnostics(&session.db, session.file).iter().any(Diagnostic::is_error));
        session.replace_first(new, old);
    }
}

#[test]
fn fates_that_nobody_asks_for_again_do_not_keep_old_programs_alive() {
    let functions = (0..20).map(|i| format!("fun f{i} (x_1 : i32) : {{i32}} = {{ {{x_1}} }}\n\n"));
    let mut session = Session::of(functions.collect());
    (0..20).for_each(|function| session.ask_for_fates(function));
    session.edit(&[(session.text().len(), 0, "\n")]);
    (0..20).for_each(|function| session.ask_for_fates(function));
    assert_eq!(session.runs_of("fates_of_function"), 19);
}
