use expect_test::expect;
use ir::Rep;

use super::*;
use crate::{Host, fixture};

const START: &str = "name_source {20}
let {k_9 : f32} = 1.0f32
fun g (m_1 : i64, ys_2 : *[m_1]i32) : {[m_1]i32} = { {ys_2} }
fun f (n_1 : i64, xs_2 : *[n_1]i32, +é_3 : i32, c_4 : unit, two_5 : [2i64]i32, p_6 : bool) : {i32, bool} = {
";

fn complete(text: &str) -> Completions {
    let (snapshot, file, offset) = fixture::position(text);
    snapshot.completions(file, offset).unwrap()
}

fn function(body: &str) -> String {
    format!("{START}  {body}\n  let {{late_19 : i32}} = 1i32\n  in {{late_19, p_6}}\n}}\n")
}

fn labels(body: &str) -> Vec<String> {
    complete(&function(body)).items.into_iter().map(|item| item.label).collect()
}

#[test]
fn what_has_the_expected_type_comes_first_in_a_half_written_statement() {
    for (body, first) in [
        ("let {a_7 : i32} = add32($0", "+é_3"),
        ("let {a_7 : f32} = fadd32(k_9, $0)", "k_9"),
        ("let {a_7 : f32} = $0", "k_9"),
        ("let {a_7 : f32} =\n    $0", "k_9"),
        ("let {a_7 : i32} = xs_2[$0", "n_1"),
        ("let {a_7 : i32} = #{$0} xs_2[0i64]", "c_4"),
        ("let {a_7 : i32} = #{c_4} neg_i32 $0", "+é_3"),
        ("let {a_7 : i32} = sext i64 $0", "n_1"),
        ("let {a_7 : [$0", "n_1"),
        ("let {m_8 : i64, a_7 : [$0", "m_8"),
        ("let {a_7 : acc($0", "c_4"),
        ("let {a_7 : [n_1]i32 @ m_8 -> {offset: mul_nw64 ($0", "n_1"),
        ("let {a_7 : i8} = loop {m_8 : i64, b_10 : [$0", "m_8"),
        (
            "let {a_7 : i8} = segscan() (i_8 < n_1) (~t_10) : {} { return {} } () \\ {} : {i64} -> {$0}",
            "t_10",
        ),
        ("let {a_7 : [1i64]f32} = [$0", "k_9"),
        ("let {a_7 : [n_1]i32} = apply g(n_1, *$0", "xs_2"),
        ("let {a_7 : [2i64]i32} = apply g(2i64, $0", "two_5"),
        ("let {a_7 : f32} = apply sqrt32($0", "k_9"),
        ("let {a_7 : [n_1]i32} = map(n_1, {$0", "two_5"),
        ("let {a_7 : [n_1]i32} = xs_2 with [0i64] = $0", "+é_3"),
        ("let {a_7 : f32} = if p_6 then {$0} else {k_9} : {f32}", "k_9"),
        ("let {a_7 : f32} = loop {b_8 : f32} = {$0", "k_9"),
        ("let {a_7 : [n_1]f32} = map(n_1, {xs_2}, \\ {x_8 : i32} : {f32} -> {$0})", "k_9"),
        ("let {a_7 : [n_1]i32} = apply $0", "g"),
        ("let {a_7 : $0} = copy(xs_2)", "[n_1]i32"),
        ("let {a_7 : i32} = #[noi$0", "noinline"),
        ("let {a_7 : i32} = #[warn($0", "safety_checks"),
        ("let {a_7 : i32} = 1i32\n    $0", "let"),
        ("let {a_7 : i32} = add32(1i32, 1i32)\n    lo$0", "loop"),
    ] {
        assert_eq!(labels(body)[0], first, "{body}");
    }
    assert_eq!(complete(&format!("{START}  {{$0")).items[0].label, "+é_3");
}

#[test]
fn only_variables_in_scope_are_offered() {
    let body = "let {a_7 : i32} = if p_6 then { let {gone_8 : i32} = 1i32 in {gone_8} } else {0i32} : {i32}
  let {r_10 : i32} = loop {acc_11 : i32} = {a_7} for i_12:i64 < n_1 do {
    let {b_13 : i32} = acc_11
    let {d_14 : i32} = add32($0
    in {b_13}
  }";
    expect!["b_13 acc_11 a_7 +é_3 i_12 p_6 two_5 c_4 xs_2 n_1 k_9"].assert_eq(&labels(body).join(" "));
}

#[test]
fn consumed_arrays_and_their_aliases_are_left_out() {
    let view = "let {view_7 : [n_1]i32} = xs_2\n  ";
    let has =
        |body: &str| ["xs_2", "view_7"].map(|name| labels(&format!("{view}{body}")).contains(&name.into()));
    let update = "let {new_8 : [n_1]i32} = xs_2 with [0i64] = 1i32";
    assert_eq!(has("let {a_10 : i32} = $0"), [true; 2]);
    assert_eq!(has(&format!("{update}\n  let {{a_10 : i32}} = $0")), [false; 2]);
    let branches = format!(
        "let {{r_11 : [n_1]i32}} = if p_6 then {{ {update} in {{new_8}} }} else {{$0}} : {{[n_1]i32}}"
    );
    assert_eq!(has(&branches), [true; 2]);
    let in_loop = "let {r_11 : [n_1]i32} = loop {q_12 : *[n_1]i32} = {xs_2} for i_13:i64 < n_1 do { {$0} }";
    assert_eq!(has(in_loop), [false; 2]);
}

#[test]
fn the_range_is_the_whole_name_and_comments_get_nothing() {
    let text = function("let {a_7 : i32} = add32(+é$0_, 1i32)");
    let completions = complete(&text);
    assert_eq!(&text.replace("$0", "")[completions.range], "+é_");
    assert_eq!(completions.items.len(), 1);
    let (snapshot, file, offset) = fixture::position(&function("-- add32($0"));
    assert_eq!(snapshot.completions(file, offset), None);
}

#[test]
fn a_call_follows_its_arguments_unless_it_has_them() {
    let item = |body: &str| complete(&function(body)).items.remove(0);
    expect!["g(${1:m_1}, *${2:ys_2}) : {[${1:m_1}]i32}"]
        .assert_eq(&item("let {a_7 : [n_1]i32} = apply g$0").snippet.unwrap());
    let add = item("let {a_7 : i32} = add3$0(+é_3, 1i32)");
    assert_eq!((add.text.as_str(), add.documentation().is_some()), ("add32", true));
}

#[test]
fn a_long_list_is_cut_after_the_best() {
    let many: String = (100..400).map(|tag| format!("let {{b_{tag} : bool}} = true\n  ")).collect();
    let completions = complete(&function(&format!("{many}let {{a_7 : f32}} = fadd32($0")));
    assert!(completions.is_incomplete);
    assert_eq!((completions.items.len(), completions.items[0].label.as_str()), (MAX_ITEMS, "k_9"));
}

#[test]
fn every_snippet_parses_and_statements_check_in_every_dialect() {
    let old = "let {c_8 : unit} = assert(true, {\"m\"}, \"a.fut:1:1-2\")\r\n";
    for (header, rep) in ["name_source {9}\r\n", old].into_iter().cartesian_product(Rep::ALL) {
        let params = if rep.has_memory() { "" } else { "n_1 : i64, xs_2 : [n_1]f32" };
        for lead in ["", "let {a_3 : i32} = ", "let {a_3 : i32} = apply "] {
            let before =
                format!("{header}fun f ({params}) : {{}} = {{\r\n  let {{b_4 : bool}} = true\r\n  {lead}");
            let text = format!("{before}\r\n  in {{}}\r\n}}");
            let mut host = Host::default();
            let file = host.open(text.clone(), Some(rep));
            let completions = host.snapshot().completions(file, TextSize::of(&before)).unwrap();
            let snippets: Vec<_> = completions.items.into_iter().filter(|it| it.snippet.is_some()).collect();
            assert!(snippets.len() >= 4);
            for item in snippets {
                let raise = item.name_source.map(|edit| (edit.range, edit.new_text));
                let new = fixture::replace(&text, raise.into_iter().chain([(completions.range, item.text)]));
                assert_eq!(new.matches('\n').count(), new.matches("\r\n").count());
                host.set_text(file, new.clone());
                let lacks_operand = ["destination", "accumulator"].iter().any(|it| new.contains(it));
                let is_whole = lead.is_empty() && !lacks_operand && item.label != "with_vjp";
                let snapshot = host.snapshot();
                let mut faults = snapshot
                    .diagnostics(file)
                    .iter()
                    .filter(|it| !it.is_unused() && it.code() != "small-tags");
                assert_eq!(faults.find(|it| is_whole || it.code() == "syntax"), None, "{rep:?}\n{new}");
            }
        }
    }
}

#[test]
fn an_empty_buffer_offers_a_program_and_its_parts() {
    let labels = |text: &str| complete(text).items.into_iter().take(4).map(|it| it.label).join(" ");
    assert_eq!(labels("-- New.\n$0"), "program fun entry let");
    assert_eq!(labels("name_source {1}\n$0"), "fun entry let apply");
    assert_eq!(labels("fun g () : {} = { {} }\n\n$0"), "fun entry");
    assert_eq!(labels("fun g () : {} = { {} }\n\nent$0"), "entry");

    let program = complete("prog$0").items.remove(0).text;
    let (snapshot, file) = fixture::file(&program);
    assert_eq!((snapshot.diagnostics(file), snapshot.format(file)), (&[][..], None));
    for item in complete(&format!("{program}\n$0")).items {
        let raised =
            fixture::replace(&program, item.name_source.into_iter().map(|it| (it.range, it.new_text)));
        let (snapshot, file) = fixture::file(&format!("{raised}\n{}", item.text.replace("main", "other")));
        assert_eq!(snapshot.diagnostics(file).iter().find(|it| it.severity != crate::Severity::Hint), None);
    }
}

#[test]
fn every_operation_has_a_snippet() {
    for rep in Rep::ALL {
        let dialect = ir::Dialect::default();
        let words = |words: &mut dyn Iterator<Item = &str>| words.join(" ");
        assert_eq!(
            words(&mut templates::expressions(dialect, rep).map(|it| it.word)),
            words(&mut forms::all(rep, dialect).map(|it| it.word))
        );
    }
}

#[test]
fn a_snippet_stops_in_its_body_and_stays_under_its_first_word() {
    let item = complete(&function("let {a_7 : i32} = loo$0")).items.remove(0);
    expect![[r#"
        loop {acc_20 : ${1:i32}} = {${2:0i32}}
                          for i_21:i64 < ${3:2i64} do {
                            let {next_22 : ${1:i32}} =
                              ${4:acc_20}
                            in {next_22}
                          }"#]]
    .assert_eq(&item.snippet.unwrap());
}

#[test]
fn nothing_is_offered_where_a_line_is_likely_to_end() {
    for body in [
        "let {a_7 : i32} =$0",
        "let {} = map(n_1, {}, \\ {} : {} ->$0",
        "let {a_7 : bool} = true$0",
        "}\nfun$0",
    ] {
        let (snapshot, file, offset) = fixture::position(&function(body));
        assert_eq!(snapshot.completions(file, offset), None, "{body}");
    }
}

#[test]
fn signature_help_marks_the_argument_being_written() {
    let help = |expression: &str| {
        let (snapshot, file, offset) =
            fixture::position(&function(&format!("let {{a_7 : i32}} = {expression}")));
        let Some(help) = snapshot.signature_help(file, offset) else { return "none\n".to_owned() };
        format!("{} | {}\n", help.label, help.params.get(help.active).map_or("", |&it| &help.label[it]))
    };
    let expressions = [
        "apply g(n_1, $0",
        "apply <unsafe> ldexp32(k_9, +$0é_3) : {f32}",
        "#{c_4} slt32($0)",
        "neg_i32 $0",
        "sitofp i32 $0",
        "concat@0(n_1, xs_2, $0",
        "redomap(n_1, {xs_2, $0",
        "redomap(n_1, {xs_2}, \\ {x_8 : i32} : {i32} -> {x_8}, $0",
        "map(n_1, {xs_2}, \\ {x_8 : i32} : {i32} -> let {y_10 : i32} = x_8$0 in {y_10})",
        "add32(1i32, 1i32)$0",
    ];
    expect![[r#"
        g(m_1 : i64, ys_2 : *[m_1]i32) : {[m_1]i32} | ys_2 : *[m_1]i32
        ldexp32(x : f32, y : i32) : {f32} | y : i32
        slt32(x : i32, y : i32) : bool | x : i32
        neg_i32 (x : i32) : i32 | x : i32
        sitofp i8|i16|i32|i64 value to f16|f32|f64 | value
        concat@dimension(total size, arrays…) | arrays…
        redomap(width, {arrays}, lambda, {reduction operator, {neutral}}, final lambda) | {arrays}
        redomap(width, {arrays}, lambda, {reduction operator, {neutral}}, final lambda) | {reduction operator, {neutral}}
        none
        none
    "#]].assert_eq(&expressions.map(help).concat());
}
