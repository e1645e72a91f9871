use expect_test::expect;
use serde_json::Value;

use crate::sandbox::{self, Sandbox};
use crate::{PROGRAM, faulty_program};

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn with_file(name: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    sandbox
}

#[test]
fn check_is_silent_on_a_sound_program_and_on_hints() {
    let sandbox = with_file("a.fut_soacs", &PROGRAM.replace("in {y_3}", "in {x_1}"));
    let outcome = sandbox.run("check a.fut_soacs");
    assert_eq!((outcome.status, outcome.stdout + &outcome.stderr), (0, String::new()));
}

#[test]
fn check_shows_the_lines_of_an_error_and_of_its_related_places() {
    let sandbox = with_file("a.fut_soacs", &PROGRAM.replace("y_3", "k_2"));
    let outcome = sandbox.run("check a.fut_soacs");
    assert_eq!(outcome.status, 1);
    expect![[r#"
        error[bound-twice]: tag 2 is bound twice: `k_2` has it already
         --> a.fut_soacs:4:8
          |
        4 |   let {k_2 : i32} = add32(x_1, k_2)
          |        ^^^
          |
         ::: a.fut_soacs:3:8
          |
        3 |   let {k_2 : i32} = mul32(6i32, 7i32)
          |        --- first bound here

    "#]]
    .assert_eq(&outcome.stdout);
    let coloured = sandbox::run(
        sandbox.command("check a.fut_soacs").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"),
        "",
    );
    assert!(coloured.stdout.contains('\x1b'));
}

#[test]
fn a_warning_is_shown_and_is_no_failure() {
    let outcome = with_file("a.fut_soacs", &format!("name_source {{1}}\n{PROGRAM}"))
        .run("check --format json a.fut_soacs");
    assert_eq!((outcome.status, &json_lines(&outcome.stdout)[0]["severity"]), (0, &"warning".into()));
}

#[test]
fn json_columns_count_characters_however_the_file_was_saved() {
    let text = "fun f𝕏 () : {i32} = { {a_1} }\nfun g () : {i32} = {\t{b_2} }\n";
    let check = |text: &str| with_file("a.fut_seq", text).run("check --format json a.fut_seq").stdout;
    expect![[r#"
        {"file":"a.fut_seq","line":1,"column":24,"severity":"error","code":"unknown-variable","message":"`a_1` is not in scope"}
        {"file":"a.fut_seq","line":2,"column":23,"severity":"error","code":"unknown-variable","message":"`b_2` is not in scope"}
    "#]].assert_eq(&check(text));
    assert_eq!(check(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), check(text));
    assert_eq!(check(&text.replace('\n', "\r")), check(text));
}

#[test]
fn check_takes_folders_and_goes_on_after_an_unreadable_file() {
    let sandbox = Sandbox::new();
    for name in ["d/b.fut_gpu", "d/a/c.fut_seq", "d/notes.txt", "d/source.fut"] {
        sandbox.write(name, faulty_program());
    }
    let outcome =
        sandbox::run(&mut sandbox.command("check --format json absent.fut_seq d -"), &faulty_program());
    let file = |it: &Value| it["file"].as_str().unwrap().replace(std::path::MAIN_SEPARATOR, "/");
    let files: Vec<String> = json_lines(&outcome.stdout).iter().map(file).collect();
    assert_eq!(files, ["d/a/c.fut_seq", "d/b.fut_gpu", "<stdin>"]);
    assert_eq!(outcome.status, 2);
    assert!(outcome.stderr.contains("cannot read absent.fut_seq"));
}

#[test]
fn the_representation_comes_from_the_flag_then_the_extension_then_the_text() {
    let text = "fun f () : {i64} = {\n  let {m_1 : mem} = alloc(8i64)\n  in {0i64}\n}\n";
    let sandbox = with_file("a.txt", text);
    sandbox.write("a.fut_seq", text);
    let statuses = ["a.txt", "a.fut_seq", "--rep seq_mem a.fut_seq", "--rep seq a.txt"]
        .map(|arguments| sandbox.run(&format!("check {arguments}")).status);
    assert_eq!(statuses, [0, 1, 0, 1]);
}

#[test]
fn wrong_calls_and_unreadable_files_say_why() {
    let sandbox = with_file("a.fut", "def main = 1");
    sandbox.write("latin.fut_seq", b"-- \xe6");
    sandbox.write("empty/notes.txt", "");
    sandbox.write("plain", PROGRAM);
    sandbox.write("plain.exe", "the name of a build on Windows");
    sandbox.write("plain.fut_seq", PROGRAM);
    std::fs::File::create(sandbox.path("huge.fut_seq"))
        .unwrap()
        .set_len(ide::MAX_TEXT_LEN as u64 + 1)
        .unwrap();
    for (arguments, reason) in [
        ("check a.fut", "futhark dev a.fut > a.fut_soacs"),
        ("check latin.fut_seq", "it is not UTF-8 text"),
        ("check huge.fut_seq", "larger than 256 MiB"),
        ("check empty", "holds no file"),
        ("check --rep cuda plain", "gpu_mem"),
        ("opt --passes magic plain", "`magic` is not a pass"),
        ("build -", "needs -o"),
        ("build plain", "is not replaced"),
        ("build plain.fut_seq", "is not replaced"),
        ("build plain -o ./plain", "its own source"),
    ] {
        let outcome = sandbox.run(arguments);
        assert!(outcome.status == 2 && outcome.stderr.contains(reason), "{arguments}: {outcome:?}");
    }
    assert_eq!(sandbox.read("plain"), PROGRAM);
}

#[test]
fn errors_at_the_very_end_of_a_file_are_shown() {
    for text in ["fun", "fun f (\r\n", "let {x_1 : i32} = \"é", "fun f () : {i32} = {\n"] {
        let outcome = with_file("a.fut_seq", text).run("check a.fut_seq");
        assert!(outcome.status == 1 && outcome.stdout.contains("error[syntax]"), "{outcome:?}");
    }
}

#[test]
fn of_a_long_line_only_the_surroundings_of_an_error_are_shown() {
    let statement = |tag| {
        format!("let {{é_{tag} : i32}} = add32(1i32, {}) ", if tag % 500 == 0 { "true" } else { "2i32" })
    };
    let line: String = (1..=1200).map(statement).collect();
    let shown = with_file("a.fut_seq", &line).run("check a.fut_seq").stdout;
    assert_eq!(shown.matches("error[").count(), 2);
    for (offset, _) in line.match_indices("true") {
        assert!(shown.contains(&format!("a.fut_seq:1:{}\n", line[..offset].chars().count() + 1)), "{shown}");
    }
    let lines: Vec<Vec<char>> = shown.lines().map(|line| line.chars().collect()).collect();
    assert!(lines.iter().all(|line| line.len() < 200), "{shown}");
    let caret = lines[4].iter().position(|&c| c == '^').unwrap();
    assert!(lines[3][caret..].starts_with(&['t', 'r', 'u', 'e']), "{shown}");
}

fn deep_function(name: &str, innermost: &str) -> String {
    let depth = 480;
    let open: String = (1..=depth).map(|tag| format!("let {{x_{tag} : i32}} = if c_0 then {{\n")).collect();
    let close: String =
        (1..=depth).rev().map(|tag| format!("}} else {{0i32}} : {{i32}} in {{x_{tag}}}\n")).collect();
    format!("fun {name} (c_0 : bool) : {{i32}} = {{\n{open}{{{innermost}}}{close}}}\n")
}

#[test]
fn a_file_that_is_shared_among_threads_gets_every_error_in_order() {
    let text: String = (0..60).map(|index| deep_function(&format!("f{index}"), "lost_999")).collect();
    assert!(text.len() > 1536 << 10);
    let outcome = with_file("a.fut_seq", &text).run("check --format json a.fut_seq");
    let line =
        |json: &str| serde_json::from_str::<serde_json::Value>(json).unwrap()["line"].as_u64().unwrap();
    let faulty =
        text.lines().zip(1..).filter(|(line, _)| line.contains("lost_999")).map(|(_, number)| number);
    assert_eq!(Vec::from_iter(outcome.stdout.lines().map(line)), Vec::from_iter(faulty));
}

#[test]
fn the_deepest_nesting_does_not_overflow_the_stack() {
    let sandbox = with_file("a.fut_seq", &deep_function("f", "1i32"));
    for arguments in [
        "check a.fut_seq",
        "check a.fut_seq a.fut_seq",
        "opt a.fut_seq",
        "fmt a.fut_seq",
        "diff a.fut_seq a.fut_seq",
    ] {
        assert_eq!(sandbox.run(arguments).status, 0, "{arguments}");
    }
}

#[test]
fn opt_prints_a_program_that_checks() {
    let sandbox = with_file("a.fut_soacs", PROGRAM);
    let optimised = sandbox.run("opt a.fut_soacs").stdout;
    assert!(optimised.contains("42i32"), "{optimised}");
    assert_eq!(sandbox::run(&mut sandbox.command("check -"), &optimised).status, 0);
    assert!(sandbox.run("opt --passes none a.fut_soacs").stdout.contains("mul32(6i32, 7i32)"));
}

#[test]
fn opt_lists_the_passes_without_a_file() {
    let sandbox = with_file("a.fut_soacs", PROGRAM);
    let listed = sandbox.run("opt --list-passes").stdout;
    let names: Vec<&str> = listed.lines().map(|line| line.split_once("  ").unwrap().0).collect();
    assert!(names.contains(&"fuse"), "{listed}");
    assert_eq!(sandbox.run(&format!("opt --passes {} a.fut_soacs", names.join(","))).status, 0);
    for wrong in ["opt", "opt --explain", "opt --list-passes a.fut_soacs"] {
        assert_eq!(sandbox.run(wrong).status, 2, "{wrong}");
    }
}

#[test]
fn opt_explains_each_binding_and_then_the_stages() {
    let sandbox = with_file("a.fut_soacs", &format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n")));
    let explained = sandbox.run("opt --explain a.fut_soacs").stdout;
    let (bindings, stages) = explained.split_once("\n\n").unwrap();
    assert!(
        bindings.starts_with("a.fut_soacs:3: k_2 = 42i32 (constant folding)\na.fut_soacs:4: y_3 "),
        "{explained}"
    );
    let rows: Vec<Vec<&str>> = stages.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[1..3], [vec!["source", "2"], vec!["simplify", "1", "-1"]]);
    let only_dead = sandbox.run("opt --explain --passes dead a.fut_soacs").stdout;
    assert!(only_dead.starts_with("a.fut_soacs:3: k_2 kept\n"), "{only_dead}");
}

#[test]
fn opt_explains_why_an_array_is_not_fused() {
    let sandbox = with_file("a.fut_soacs", include_str!("../../examples/8-fusion.fut_soacs"));
    let explained = sandbox.run("opt --explain a.fut_soacs").stdout;
    assert!(explained.starts_with("a.fut_soacs:9: squares_3 fused into sums_4"), "{explained}");
    assert!(
        explained.lines().any(|line| line.starts_with("a.fut_soacs:17: sums_4 not fused: ")
            && line.contains("offsets_6, the map at a.fut_soacs:27")
            && line.ends_with(" at a.fut_soacs:25")),
        "{explained}"
    );
}

#[test]
fn opt_explains_a_dump_whose_soacs_stand_behind_calls() {
    let sandbox = with_file("a.fut_soacs", include_str!("../../examples/9-inlining.fut_soacs"));
    let changes = sandbox.run("opt --explain --hide-kept a.fut_soacs").stdout;
    expect_test::expect![[r#"
        a.fut_soacs:10: lifted_lambda_7001 inlined into entry_main through the call at a.fut_soacs:27, and removed
        a.fut_soacs:19: defunc_0_map_7002 inlined into entry_main through the call at a.fut_soacs:75 (norm.fut:1), and removed
        a.fut_soacs:22: map_res_7014 fused into reduce_res_7024 (vertical fusion), called from norm.fut:1
        a.fut_soacs:27: lam_res_7016 inlined (inlining), called from norm.fut:1
        a.fut_soacs:38: defunc_0_op_7003 inlined into entry_main through the call at a.fut_soacs:61, and removed
        a.fut_soacs:48: defunc_0_reduce_7004 inlined into entry_main through the call at a.fut_soacs:82 (norm.fut:2), and removed
        a.fut_soacs:61: lam_res_7028 inlined (inlining), called from norm.fut:2
        a.fut_soacs:71: main_7005 inlined into entry_main through the call at a.fut_soacs:97, and removed
        a.fut_soacs:75: squares_7031 fused into reduce_res_7024 (vertical fusion), from norm.fut:1
        a.fut_soacs:79: zero_7032 = 0i32 (constant folding), from norm.fut:2
        a.fut_soacs:82: sum_7033 inlined (inlining), from norm.fut:2
        a.fut_soacs:86: unused_7034 dead (no result depends on it), from norm.fut:3
        a.fut_soacs:97: entry_result_7037 inlined (inlining)"#]].assert_eq(changes.split("\n\n").next().unwrap());
    let all = sandbox.run("opt --explain a.fut_soacs").stdout;
    assert!(all.contains("a.fut_soacs:13: square_7011 kept, from norm.fut:1\n"), "{all}");
    assert_eq!(sandbox.run("opt --hide-kept a.fut_soacs").status, 2);
}

#[test]
fn opt_and_build_refuse_a_program_with_errors() {
    let sandbox = with_file("a.fut_soacs", &faulty_program());
    for arguments in ["opt a.fut_soacs", "opt --explain a.fut_soacs", "build a.fut_soacs"] {
        let outcome = sandbox.run(arguments);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (1, ""));
        assert!(outcome.stderr.contains("a.fut_soacs:4:32"), "{outcome:?}");
    }
    assert!(!sandbox.path("a").exists());
}

#[test]
fn build_writes_beside_its_input_and_replaces_an_earlier_build() {
    let sandbox = Sandbox::new();
    for (factor, result) in [("7i32", "43i32"), ("1i32", "7i32")] {
        sandbox.write("d/a.fut_soacs", PROGRAM.replace("7i32", factor));
        let outcome = sandbox.run("build d/a.fut_soacs");
        assert_eq!(outcome.status, 0, "{outcome:?}");
        assert_eq!(sandbox::output_of(&sandbox.path("d/a"), "1"), result);
    }
}

const UNTIDY: &str = "\u{feff}let {x_1 : i32} = 1i32 -- one\r\n";
const TIDY: &str = "\u{feff}let {x_1 : i32} =\r\n  1i32 -- one\r\n";

#[test]
fn fmt_rewrites_what_it_can_and_leaves_syntax_errors_alone() {
    let sandbox = with_file("dumps/a.fut_seq", "let {x_1 : i32} = add32(");
    sandbox.write("dumps/b.fut_seq", UNTIDY);
    let outcome = sandbox.run("fmt dumps");
    assert_eq!(outcome.status, 1);
    assert!(outcome.stderr.contains("a.fut_seq has syntax errors"), "{outcome:?}");
    assert_eq!(
        [sandbox.read("dumps/a.fut_seq"), sandbox.read("dumps/b.fut_seq")],
        ["let {x_1 : i32} = add32(", TIDY]
    );
    assert_eq!(sandbox.path("dumps").read_dir().unwrap().count(), 2);
}

#[test]
fn fmt_check_names_untidy_files_and_changes_none() {
    let sandbox = with_file("a.txt", UNTIDY);
    sandbox.write("b.txt", TIDY);
    let outcome = sandbox.run("fmt --check a.txt b.txt");
    assert_eq!(
        (outcome.status, outcome.stdout, sandbox.read("a.txt")),
        (1, "a.txt\n".to_owned(), UNTIDY.to_owned())
    );
    assert_eq!(sandbox.run("fmt --check b.txt").status, 0);
    assert_eq!(sandbox::run(&mut sandbox.command("fmt -"), UNTIDY).stdout, TIDY);
}

#[cfg(unix)]
#[test]
fn fmt_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = with_file("real.txt", UNTIDY);
    std::fs::set_permissions(sandbox.path("real.txt"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.txt", sandbox.path("link.txt")).unwrap();
    assert_eq!(sandbox.run("fmt link.txt").status, 0);
    assert!(sandbox.path("link.txt").is_symlink());
    assert_eq!(sandbox.read("real.txt"), TIDY);
    assert_eq!(sandbox.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn fmt_keeps_hard_links_whether_the_file_grows_or_shrinks() {
    for untidy in [UNTIDY.to_owned(), UNTIDY.to_owned() + &"\r\n".repeat(20)] {
        let sandbox = with_file("one", &untidy);
        std::fs::hard_link(sandbox.path("one"), sandbox.path("two")).unwrap();
        assert_eq!(sandbox.run("fmt one").status, 0);
        assert_eq!([sandbox.read("one"), sandbox.read("two")], [TIDY; 2]);
        assert_eq!(sandbox.names_in(""), ["one", "two"]);
    }
}
