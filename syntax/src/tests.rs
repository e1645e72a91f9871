use expect_test::{Expect, expect};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{MAX_NESTING, Node, Parse, SyntaxKind, token_kind};

const PROGRAM: &str = r#"name_source {99}

types {
  type "pair" = record {
    0: i32
    1: []f32
  }
}

let {limit_1 : i64} =
  10i64

-- Sums the rows.
entry("main",
      {xss: [][]f32},
      []f32)
  main (n_2 : i64,
        xss_3 : [n_2][3i64]f32)
  : {[n_2]f32#([1], [0])} = {
  "a.fut:1:2-3"
  let {small_4 : bool} =
    slt64(n_2, limit_1)
  let {sums_5 : [n_2]f32} =
    map(n_2,
        {xss_3},
        \ {d<{row 1}>_6 : [3i64]f32}
          : {f32} ->
          let {sum_7 : f32} =
            loop {s_8 : f32} = {0.0f32}
            for i_9:i64 < 3i64 do {
              "a.fut:2:2-3"
              let {x_10 : f32} =
                d<{row 1}>_6[i_9]
              let {+_res_11 : f32} =
                fadd32(s_8, x_10)
              in {+_res_11}
            }
          let {y_12 : f32} =
            if small_4
            then {sum_7} else {
              let {z_13 : f32} =
                neg_f32 sum_7
              in {z_13}
            }
            : {f32}
          in {y_12},
        nilFn)
  let {c₀_14 : unit} =
    assert(small_4, {"too many: ", n_2 : i64})
  in {#{c₀_14} sums_5}
}

fun
  other ()
  : {i32} = {
  {0i32}
}
"#;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

fn fragment() -> impl Strategy<Value = String> {
    let pieces = "{ } ( ) [ ] , : \" \\ # -- <{ }> = -> * let in return fun entry if then else loop do map x_1 1i32 ?0 é";
    let statements = ["\n  let {v_50 : i32} = ", "\n  let {a=a} = ", "d<{n\n  let {} = x_1\n  in a}>_51"];
    let pieces = pieces.split(' ').chain(["", " ", "\n", "\r\n", "\n  ", "\u{feff}"]).chain(statements);
    prop::collection::vec(prop::sample::select(pieces.collect::<Vec<_>>()), 0..4)
        .prop_map(|pieces| pieces.concat())
}

fn edited(text: &str, (at, deleted, inserted): &(prop::sample::Index, usize, String)) -> String {
    let start = text.floor_char_boundary(at.index(text.len() + 1));
    format!("{}{inserted}{}", &text[..start], &text[text.floor_char_boundary(start + deleted)..])
}

fn edits() -> impl Strategy<Value = Vec<(prop::sample::Index, usize, String)>> {
    prop::collection::vec(
        (any::<prop::sample::Index>(), prop_oneof![Just(0), 0..4usize, 0..60usize], fragment()),
        1..6,
    )
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn any_text_prints_back(text in prop_oneof![any::<String>(), prop::collection::vec(fragment(), 0..40).prop_map(|all| all.concat())]) {
        prop_assert_eq!(Parse::new(text.clone()).root().to_string(), text);
    }

    #[test]
    fn an_edited_program_prints_back_and_reparses_to_the_fresh_tree(edits in edits()) {
        let mut parse = Parse::new(PROGRAM.to_owned());
        for edit in &edits {
            let text = edited(parse.text(), edit);
            let fresh = Parse::new(text.clone());
            parse = parse.reparse(text.clone());
            prop_assert_eq!(parse.root().to_string(), text);
            prop_assert!(parse.root().green() == fresh.root().green(), "{:?}\n{:?}", parse.root(), fresh.root());
            prop_assert_eq!(parse.errors(), fresh.errors());
        }
    }

    #[test]
    fn a_parse_in_pieces_equals_one_in_one_go(edits in edits(), pieces in 2..12usize, is_indented in any::<bool>()) {
        let text = edits.iter().fold(PROGRAM.to_owned(), |text, edit| edited(&text, edit));
        let text = if is_indented { text } else { unindented(&text) };
        let (whole, pieced) = (Parse::in_pieces(text.clone(), 1), Parse::in_pieces(text, pieces));
        prop_assert!(pieced.root().green() == whole.root().green(), "{:?}\n{:?}", pieced.root(), whole.root());
        prop_assert_eq!(pieced.errors(), whole.errors());
        prop_assert_eq!(&pieced.tree.output.remarks, &whole.tree.output.remarks);
    }
}

fn unindented(text: &str) -> String {
    text.lines().map(|line| line.trim_start().to_owned() + "\n").collect()
}

fn statements(node: Node<'_>) -> usize {
    node.child_nodes().map(|child| usize::from(child.kind() == SyntaxKind::Stm) + statements(child)).sum()
}

/// Shows the errors after one replacement in the program, and how many statements were found.
fn check_recovery(from: &str, to: &str, expected: Expect) {
    assert_eq!(PROGRAM.matches(from).count(), 1);
    let parse = Parse::new(PROGRAM.replace(from, to));
    let line = |error: &crate::SyntaxError| parse.text()[..error.range.end().into()].lines().count();
    let errors = parse
        .errors()
        .iter()
        .map(|error| format!("{} `{}`: {}\n", line(error), &parse.text()[error.range], error.message));
    let functions = parse.root().child_nodes().filter(|node| node.kind() == SyntaxKind::Function).count();
    expected.assert_eq(&format!(
        "{}{} statements, {functions} functions",
        errors.collect::<String>(),
        statements(parse.root())
    ));
}

#[test]
fn layout_means_nothing_in_a_valid_file() {
    let backwards: String = PROGRAM
        .lines()
        .enumerate()
        .map(|(index, line)| " ".repeat(70 - index) + line.trim_start() + "\n")
        .collect();
    let as_windows_saves_it = format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n").replace("  ", "\t"));
    let tree = format!("{:?}", Parse::new(PROGRAM.to_owned()).root());
    for text in [unindented(PROGRAM), backwards, as_windows_saves_it] {
        let parse = Parse::new(text);
        assert_eq!(parse.errors(), []);
        assert_eq!(format!("{:?}", parse.root()), tree);
    }
}

#[test]
fn one_fault_gives_one_error() {
    check_recovery(
        "fadd32(s_8, x_10)",
        "fadd32(s_8, x_10",
        expect![[r#"
        35 `x_10`: expected `)` after `x_10`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "fadd32(s_8, x_10)",
        "fadd32(s_8 x_10)",
        expect![[r#"
        35 `x_10`: expected `,`, found `x_10`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "fadd32(s_8, x_10)",
        "fadd32(s_8, x)",
        expect![[r#"
        35 `x`: expected a variable with a tag or a constant with a type, found `x`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "fadd32(s_8, x_10)",
        "fadd32(s_8, x_10))",
        expect![[r#"
        35 `)`: expected `let` or `in`, found `)`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "fadd32(s_8, x_10)",
        "",
        expect![[r#"
        34 `=`: expected an expression after `=`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "let {x_10 : f32}",
        "lte {x_10 : f32}",
        expect![[r#"
        32 `lte`: expected `let`, found `lte`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "let {x_10 : f32}",
        "let {x_10 : f32",
        expect![[r#"
        32 `=`: expected `,` or `}`, found `=`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "    map(n_2",
        "    mop(n_2",
        expect![[r#"
            24 `mop`: expected `map`, found `mop`
            9 statements, 2 functions"#]],
    );
    check_recovery(
        "              in {+_res_11}\n",
        "",
        expect![[r#"
        36 `}`: expected `let` or `in`, found `}`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "{xss: [][]f32}",
        "{xss: ][]f32}",
        expect![[r#"
        15 `]`: expected a type, found `]`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "xss_3 : [n_2]",
        "xss_3 [n_2]",
        expect![[r#"
        18 `[`: expected `:`, found `[`
        9 statements, 2 functions"#]],
    );
}

#[test]
fn what_is_left_open_stays_local() {
    check_recovery(
        "slt64(n_2, limit_1)",
        "if small_4 then",
        expect![[r#"
        22 `then`: expected `{` after `then`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "slt64(n_2, limit_1)",
        "if small_4 then {",
        expect![[r#"
        22 `{`: expected `let` or `in` after `{`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "d<{row 1}>_6[i_9]",
        "loop {} = {} while go_20 do {",
        expect![[r#"
        33 `{`: expected `let` or `in` after `{`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "in {+_res_11}\n            }",
        "in {+_res_11}",
        expect![[r#"
        36 `}`: expected `}` after `}`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "\"a.fut:2:2-3\"",
        "\"a.fut:2:2-3",
        expect![[r#"
        31 `"`: this string is not closed on its line
        10 statements, 2 functions"#]],
    );
    check_recovery(
        "let {x_10",
        "\"let {x_10",
        expect![[r#"
        32 `"`: this string is not closed on its line
        10 statements, 2 functions"#]],
    );
    check_recovery(
        "d<{row 1}>_6[i_9]",
        "d<{row 1_6[i_9]",
        expect![[r#"
        33 `d<`: expected an expression, found `d<`
        9 statements, 2 functions"#]],
    );
    check_recovery(
        "sums_5}\n}",
        "sums_5}",
        expect![[r#"
        50 `}`: expected `}` after `}`
        9 statements, 2 functions"#]],
    );
}

#[test]
fn names_hold_operators_unicode_and_source_text() {
    for name in [
        "+_res_5668",
        "d₀_9386",
        "d<{(*) 9 n}>_10097",
        "d<{{n=n}.n}>_1",
        "make-idx/304_1",
        "f''_2",
        "_3",
        "a<{x\n  y}>_4",
        "d<{let {a=a} = {a=n}\n  let {b=b_1: i64} = r\n  let {} = ()\n  in a}>_5",
        "d<{length \"<{\"}>_6",
    ] {
        assert_eq!(token_kind(name), Some(SyntaxKind::Var), "{name}");
    }
    assert_eq!(token_kind("x_1a"), Some(SyntaxKind::Word));
    assert_eq!(token_kind("-f32.inf"), Some(SyntaxKind::Literal));
    assert_eq!(token_kind("x 1"), None);
}

#[test]
fn a_box_ends_before_the_next_statement_or_box() {
    assert_eq!(token_kind("d<{n\n  let {x₀_1 : i32} = m}>_2"), None);
    assert_eq!(token_kind("d<{n, \"a\", d<{m}>_2"), None);
}

#[test]
fn a_cut_through_a_box_changes_nothing() {
    let name = format!("d<{{n{}\n  in a}}>_1", "\n  let {} = x_2\n  let {a=a} = r".repeat(9));
    let text =
        format!("fun f ({name} : i64) : {{i64}} = {{\n  let {{y_3 : i64}} = {name}\n  in {{y_3}}\n}}\n");
    let whole = Parse::new(text.clone());
    assert_eq!((whole.errors(), statements(whole.root())), (&[][..], 1));
    for pieces in 2..12 {
        let pieced = Parse::in_pieces(text.clone(), pieces);
        assert!(pieced.errors().is_empty() && pieced.root().green() == whole.root().green(), "{pieces}");
    }
}

#[test]
fn a_reparse_lexes_only_the_statements_around_the_edit() {
    let filler = |tag: usize| format!("      let {{v_{tag} : i32}} =\n        add32(1i32, {tag}i32)\n");
    let body: String = (10..1010).map(filler).collect();
    let text = format!(
        "fun f () : {{}} = {{\n  let {{}} =\n    loop {{}} = {{}} while go_1 do {{\n{body}      in {{}}\n    }}\n  in {{}}\n}}\n"
    );
    let parse = Parse::new(text.clone());
    assert!(parse.tokens_lexed() > 13_000);
    let lexed_twice = Parse::in_pieces(text.clone(), 4).tokens_lexed() - parse.tokens_lexed();
    assert!(lexed_twice < 80, "{lexed_twice}");
    for (from, to) in [
        ("500i32", "501i32"),
        ("go_1", "go_2"),
        ("add32(1i32, 700i32)", "if true then {"),
        ("add32(1i32, 700i32)", "\""),
    ] {
        let lexed = parse.reparse(text.replace(from, to)).tokens_lexed();
        assert!(lexed < 80, "{to}: {lexed}");
    }
}

#[test]
fn a_statement_that_becomes_a_constant_is_parsed_as_one() {
    let rest = "\nlet {} = gpu : {} {\nlet {} = 1i32\nin {}\n}\nlet {} = (";
    let parse = Parse::new(format!("fun f () : {{}} = {{{rest}")).reparse(format!("-- no function\n{rest}"));
    assert_eq!(parse.errors(), Parse::new(parse.text().to_owned()).errors());
}

#[test]
fn the_first_statement_of_a_piece_keeps_its_indentation() {
    let text = format!("({}\n    let {{}} = gpu : {{}} {{\n  let {{}} = 1i32 in {{}} }}\n", " ".repeat(50));
    assert_eq!(Parse::in_pieces(text.clone(), 2).errors(), Parse::in_pieces(text, 1).errors());
}

#[test]
fn nesting_is_limited() {
    let nested = |depth: u32| {
        let (open, close) =
            ("let {} = gpu : {} {\n".repeat(depth as usize), "} in {}\n".repeat(depth as usize));
        Parse::new(format!("fun f () : {{}} = {{ {open} {{}} {close} }}"))
    };
    let test = move || {
        assert_eq!(nested(MAX_NESTING - 1).errors(), []);
        let too_deep = nested(100_000);
        assert_eq!(too_deep.root().to_string(), too_deep.text());
        assert_eq!(too_deep.errors().len(), 1);
        assert!(too_deep.errors()[0].message.contains("nested more than 500 deep"));
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}
