//! Each kind of fusion and each refusal. The interpreter runs every program before and after.

use std::ops::ControlFlow;

use expect_test::{Expect, expect};
use futhark_ir_simplify::{FateKind, Optimiser, Pass};
use ir::{Body, Exp, Form, Program, Stm};

use crate::checked;

#[test]
fn a_chain_of_maps_becomes_one() {
    check(
        &[map("a_10", "xs_2"), map("b_11", "a_10"), map("c_12", "b_11")],
        "c_12",
        expect![[r#"
            map/1
            a_10 is in c_12: vertical fusion
            b_11 is in c_12: vertical fusion
        "#]],
    );
}

#[test]
fn a_result_that_is_also_used_is_kept_and_its_reader_moves_down() {
    let read = "let {first_11 : i64} = a_10[0i64]".to_owned();
    check(
        &[map("a_10", "xs_2"), read, reduce("sum_12", "a_10")],
        "first_11 sum_12",
        expect![[r#"
        redomap/2
        a_10 is in sum_12: vertical fusion
    "#]],
    );
}

#[test]
fn a_reduction_and_a_scan_feed_on_through_what_they_keep() {
    let stms = [map("a_10", "xs_2"), reduce("sum_11", "a_10"), scan("b_12", "a_10"), map("c_13", "a_10")];
    check(
        &stms,
        "sum_11 b_12 c_13",
        expect![[r#"
            screma/3
            a_10 is in c_13: vertical fusion
            sum_11 is in c_13: horizontal fusion
            b_12 is in c_13: horizontal fusion
        "#]],
    );
}

#[test]
fn a_map_goes_into_a_histogram_a_scatter_and_a_flatmap() {
    check(
        &[map("a_10", "xs_2"), hist("b_11", "ys_3", "a_10")],
        "b_11",
        expect![[r#"
        hist/1
        a_10 is in b_11: vertical fusion
    "#]],
    );
    check(
        &[map("a_10", "xs_2"), scatter("b_11", "ys_3", "a_10")],
        "b_11",
        expect![[r#"
        scatter/1
        a_10 is in b_11: vertical fusion
    "#]],
    );
    let flatmap = r"let {k_11 : i64, b_12 : [n_1]i64, f_13 : [k_11]bool, o_14 : [n_1]i64, v_15 : [k_11]i64} =
        flatmap(n_1, {a_10}, \ {x_16 : i64} : {i64, [?0]i64} ->
          let {r_17 : [x_16]i64} = replicate([x_16], x_16) in {x_16, r_17})";
    check(
        &[map("a_10", "xs_2"), flatmap.to_owned()],
        "k_11 o_14",
        expect![[r#"
        flatmap/5
        a_10 is in k_11: vertical fusion
    "#]],
    );
}

#[test]
fn a_map_after_a_scan_needs_the_last_lambda() {
    let stms =
        [reduce("sum_10", "xs_2"), scan("a_11", "xs_2"), zip("b_12", "a_11", "ys_3"), map("c_13", "b_12")];
    check_latest(
        &stms,
        "sum_10 a_11 c_13",
        expect![[r#"
        screma/3
        sum_10 is in a_11: horizontal fusion
        a_11 is in c_13: vertical fusion
        b_12 is in c_13: vertical fusion
    "#]],
    );
    check(
        &stms,
        "sum_10 a_11 c_13",
        expect![[r#"
        screma/2, map/1
        sum_10 is in a_11: horizontal fusion
        a_11 not fused: a scan cannot feed the SOAC at c_13
        b_12 is in c_13: vertical fusion
    "#]],
    );
    check_latest(
        &[scan("a_10", "xs_2"), reduce("sum_11", "a_10")],
        "sum_11",
        expect![[r#"
        scanomap/1, redomap/1
        a_10 not fused: a scan cannot feed the SOAC at sum_11
    "#]],
    );
}

#[test]
fn neighbours_of_one_width_merge() {
    check(
        &[reduce("s_10", "xs_2"), scan("a_11", "ys_3"), reduce("t_12", "zs_4")],
        "s_10 a_11 t_12",
        expect![[r#"
        screma/3
        s_10 is in t_12: horizontal fusion
        a_11 is in t_12: horizontal fusion
    "#]],
    );
    let histograms = [map("a_10", "xs_2"), hist("b_11", "ys_3", "a_10"), hist("c_12", "zs_4", "a_10")];
    check(
        &histograms,
        "b_11 c_12",
        expect![[r#"
        hist/2
        a_10 is in c_12: vertical fusion
        b_11 is in c_12: horizontal fusion
    "#]],
    );
    check(
        &[scatter("a_10", "ys_3", "xs_2"), scatter("b_11", "zs_4", "xs_2")],
        "a_10 b_11",
        expect![[r#"
        scatter/2
        a_10 is in b_11: horizontal fusion
    "#]],
    );
}

#[test]
fn producers_and_neighbours_move_into_a_with_acc() {
    let stms = [map("a_10", "xs_2"), with_acc("b_11", "ys_3", "a_10"), with_acc("c_12", "zs_4", "a_10")];
    check_latest(
        &stms,
        "a_10 b_11 c_12",
        expect![[r#"
            with_acc/3(map/3)
            a_10 is in c_12: vertical fusion
            b_11 is in c_12: horizontal fusion
        "#]],
    );
    check_latest(
        &[scan("a_10", "xs_2"), with_acc("b_11", "ys_3", "a_10")],
        "b_11",
        expect![[r#"
        with_acc/1(screma/1)
        a_10 is in b_11: vertical fusion
    "#]],
    );
}

#[test]
fn merged_lambdas_fuse_inside() {
    check(
        &[nest("a_10", "grid_5"), nest("b_11", "a_10")],
        "b_11",
        expect![[r#"
        map/1(map/1)
        a_10 is in b_11: vertical fusion
    "#]],
    );
}

#[test]
fn views_move_above_a_map() {
    let reverse =
        "let {last_11 : i64} = sub64(n_1, 1i64) let {b_12 : [n_1]i64} = a_10[last_11 :+ n_1 * -1i64]";
    check(
        &[map("a_10", "xs_2"), reverse.to_owned(), scan("c_13", "b_12")],
        "c_13",
        expect![[r#"
        scanomap/1
        a_10 is in b_12: fusion through a view
        b_12 is in c_13: vertical fusion
    "#]],
    );
    let transpose = "let {b_11 : [n_1][n_1]i64} = rearrange(a_10, (1, 0))";
    check(
        &[table("a_10"), transpose.to_owned(), nest("c_12", "b_11")],
        "c_12",
        expect![[r#"
        map/1(map/1)
        a_10 is in b_11: fusion through a view
        b_11 is in c_12: vertical fusion
    "#]],
    );
    let flatten =
        "let {k_11 : i64} = mul64(n_1, n_1) let {b_12 : [k_11]i64} = reshape(a_10, (0::2=>[k_11]; [k_11]))";
    let sum = reduce("c_13", "b_12").replace("n_1", "k_11");
    check(
        &[table("a_10"), flatten.to_owned(), sum],
        "c_13",
        expect![[r#"
        redomap/1
        a_10 is in b_12: fusion through a view
        b_12 is in c_13: vertical fusion
    "#]],
    );
    let flat =
        "let {k_8 : i64} = mul64(n_1, n_1) let {g_9 : [k_8]i64} = reshape(grid_5, (0::2=>[k_8]; [k_8]))";
    let unflatten = "let {b_11 : [n_1][n_1]i64} = reshape(a_10, (0::1=>[n_1][n_1]; [n_1][n_1]))";
    let stms = [
        flat.to_owned(),
        map("a_10", "g_9").replace("n_1", "k_8"),
        unflatten.to_owned(),
        nest("c_12", "b_11"),
    ];
    check(
        &stms,
        "c_12",
        expect![[r#"
        map/1(map/1)
        a_10 is in b_11: fusion through a view
        b_11 is in c_12: vertical fusion
    "#]],
    );
}

#[test]
fn a_slice_does_not_skip_rows_that_may_fail() {
    let guarded = r#"let {a_10 : [n_1]i64} = map(n_1, {xs_2}, \ {x_11 : i64} : {i64} ->
        let {ok_12 : bool} = slt64(x_11, 5i64) let {c_13 : unit} = assert(ok_12, {"no"}) in {#{c_13} x_11})"#;
    let slice = "let {b_14 : [2i64]i64} = a_10[0i64 :+ 2i64 * 1i64]";
    let stms = |producer| [producer, slice.to_owned(), reduce("s_15", "b_14").replace("n_1", "2i64")];
    check(
        &stms(guarded.to_owned()),
        "s_15",
        expect![[r#"
        map/1, redomap/1
    "#]],
    );
    check(
        &stms(map("a_10", "xs_2")),
        "s_15",
        expect![[r#"
        redomap/1
        a_10 is in b_14: fusion through a view
        b_14 is in s_15: vertical fusion
    "#]],
    );
}

#[test]
fn a_coercion_hands_on_its_certificate() {
    let coerce = r#"let {ok_11 : bool} = eq_i64(n_1, 4i64) let {c_12 : unit} = assert(ok_11, {"no"})
        let {b_13 : [4i64]i64} = #{c_12} reshape(a_10, (0::1=>[4i64]; [4i64]))"#;
    let stms = [map("a_10", "xs_2"), coerce.to_owned(), reduce("s_14", "b_13").replace("n_1", "4i64")];
    check(
        &stms,
        "s_14",
        expect![[r#"
        #{c_12} redomap/1
        a_10 is in b_13: fusion through a view
        b_13 is in s_14: vertical fusion
    "#]],
    );
}

#[test]
fn a_consumed_row_is_copied() {
    let rows = r"let {a_10 : [n_1][n_1]i64} = map(n_1, {xs_2}, \ {x_11 : i64} : {[n_1]i64} -> {xs_2})";
    let update = r"let {b_12 : [n_1][n_1]i64} = map(n_1, {a_10, ys_3}, \ {r_13 : [n_1]i64, y_14 : i64} : {[n_1]i64} ->
        let {u_15 : [n_1]i64} = r_13 with [y_14] = 9i64 in {u_15})";
    check(
        &[rows.to_owned(), update.to_owned()],
        "b_12",
        expect![[r#"
        map/1
        a_10 is in b_12: vertical fusion
    "#]],
    );
}

#[test]
fn a_read_does_not_cross_a_consumption() {
    let view = "let {v_9 : [n_1]i64} = ys_3[0i64 :+ n_1 * 1i64]".to_owned();
    let update = "let {u_11 : [n_1]i64} = ys_3 with [0i64] = 9i64".to_owned();
    let stms = |last| [view.clone(), map("a_10", "v_9"), update.clone(), last];
    check(
        &stms(zip("b_12", "a_10", "u_11")),
        "b_12",
        expect![[r#"
        map/1, map/1
        a_10 not fused: its input is consumed in between at u_11
    "#]],
    );
    // The update can wait, if the consumer does not need it.
    check(
        &stms(map("b_12", "a_10")),
        "u_11 b_12",
        expect![[r#"
        map/1
        a_10 is in b_12: vertical fusion
    "#]],
    );
    check(
        &[view.clone(), map("a_10", "v_9"), scatter("b_11", "ys_3", "a_10")],
        "b_11",
        expect![[r#"
        map/1, scatter/1
        a_10 not fused: its input is consumed by the SOAC at b_11
    "#]],
    );
    let slice = "let {b_12 : [n_1]i64} = a_10[0i64 :+ n_1 * 1i64]".to_owned();
    check(
        &[view, map("a_10", "v_9"), update, slice, map("c_13", "b_12")],
        "u_11 c_13",
        expect![[r#"
        map/1, map/1
    "#]],
    );
}

#[test]
fn work_is_not_done_twice() {
    check(
        &[map("a_10", "xs_2"), hist("b_11", "ys_3", "a_10")],
        "a_10 b_11",
        expect![[r#"
        map/1, hist/1
        a_10 not fused: also used
    "#]],
    );
}

#[test]
fn a_consumer_that_needs_all_of_a_result_waits() {
    let lookup = |index: &str| {
        format!(
            r"let {{b_12 : [n_1]i64}} = map(n_1, {{a_10}}, \ {{x_13 : i64}} : {{i64}} -> {index} in {{y_14}})"
        )
    };
    check(
        &[map("a_10", "xs_2"), lookup("let {y_14 : i64} = a_10[0i64]")],
        "b_12",
        expect![[r#"
        map/1, map/1
        a_10 not fused: a whole result of its SOAC is needed at b_12
    "#]],
    );
    let read = "let {first_11 : i64} = a_10[0i64]".to_owned();
    let stms = [map("a_10", "xs_2"), read, lookup("let {y_14 : i64} = add64(x_13, first_11)")];
    check(
        &stms,
        "b_12",
        expect![[r#"
        map/1, map/1
        a_10 not fused: a result of its SOAC is needed in between at first_11
    "#]],
    );
    check(
        &[hist("a_10", "ys_3", "xs_2"), map("b_11", "a_10")],
        "b_11",
        expect![[r#"
        hist/1, map/1
        a_10 not fused: it must be complete before the SOAC at b_11
    "#]],
    );
    check(
        &[with_acc("a_10", "ys_3", "xs_2"), map("b_11", "a_10")],
        "b_11",
        expect![[r#"
        with_acc/1(map/1), map/1
        a_10 not fused: it must be complete before the SOAC at b_11
    "#]],
    );
}

#[test]
fn a_scan_does_not_join_a_histogram() {
    let stms = [map("a_10", "xs_2"), scan("b_11", "a_10"), hist("c_12", "ys_3", "a_10")];
    check(
        &stms,
        "b_11 c_12",
        expect![[r#"
        scanomap/2, hist/1
        a_10 is in b_11: vertical fusion
        a_10 not fused: no SOAC does both its work and that of the one at c_12
    "#]],
    );
}

#[test]
fn attributes_must_agree() {
    let sequential = |stm: String| stm.replacen("} = ", "} = #[sequential] ", 1);
    check(
        &[sequential(map("a_10", "xs_2")), map("b_11", "a_10")],
        "b_11",
        expect![[r#"
        #[…] map/1, map/1
        a_10 not fused: its attributes differ from those of the SOAC at b_11
    "#]],
    );
    check(
        &[map("a_10", "xs_2"), map("b_11", "a_10")].map(sequential),
        "b_11",
        expect![[r#"
        #[…] map/1
        a_10 is in b_11: vertical fusion
    "#]],
    );
}

const PARAMS: &str = "n_1 : i64, xs_2 : [n_1]i64, ys_3 : *[n_1]i64, zs_4 : *[n_1]i64, grid_5 : [n_1][n_1]i64";
const ARGUMENTS: &str =
    "[1, 0, 2, 1] [3, 2, 0, 1] [5, 6, 7, 8] [[1, 2, 3, 4], [5, 6, 7, 8], [9, 8, 7, 6], [5, 4, 3, 1]]";
const SUM: &str = r"\ {p_$2 : i64, q_$3 : i64} : {i64} -> let {r_$4 : i64} = add64(p_$2, q_$3) in {r_$4}";

/// Binds `result`. The variables inside get tags of their own, with the result's tag for each `$`.
fn bind(result: &str, ty: &str, exp: &str) -> String {
    format!("let {{{result} : {ty}}} = {}", exp.replace('$', result.rsplit('_').next().unwrap()))
}

fn map(result: &str, input: &str) -> String {
    let lambda = r"\ {x_$0 : i64} : {i64} -> let {y_$1 : i64} = add64(x_$0, 1i64) in {y_$1}";
    bind(result, "[n_1]i64", &format!("map(n_1, {{{input}}}, {lambda})"))
}

fn zip(result: &str, left: &str, right: &str) -> String {
    bind(result, "[n_1]i64", &format!("map(n_1, {{{left}, {right}}}, {})", SUM.replace("add64", "sub64")))
}

fn nest(result: &str, input: &str) -> String {
    let inner =
        r"map(n_1, {row_$0}, \ {x_$1 : i64} : {i64} -> let {y_$2 : i64} = mul64(x_$1, x_$1) in {y_$2})";
    let lambda =
        format!(r"\ {{row_$0 : [n_1]i64}} : {{[n_1]i64}} -> let {{r_$3 : [n_1]i64}} = {inner} in {{r_$3}}");
    bind(result, "[n_1][n_1]i64", &format!("map(n_1, {{{input}}}, {lambda})"))
}

/// A nest with an input along each dimension, and one along both.
fn table(result: &str) -> String {
    let exp = r"map(n_1, {xs_2, grid_5}, \ {x_$0 : i64, row_$1 : [n_1]i64} : {[n_1]i64} ->
        let {r_$2 : [n_1]i64} = map(n_1, {row_$1, ys_3}, \ {g_$3 : i64, y_$4 : i64} : {i64} ->
          let {p_$5 : i64} = mul64(x_$0, g_$3) let {q_$6 : i64} = mul64(p_$5, y_$4) in {q_$6})
        in {r_$2})";
    bind(result, "[n_1][n_1]i64", exp)
}

fn fold(keyword: &str, input: &str) -> String {
    format!(r"{keyword}(n_1, {{{input}}}, \ {{x_$0 : i64}} : {{i64}} -> {{x_$0}}, {{{SUM}, {{0i64}}}})")
}

fn reduce(result: &str, input: &str) -> String {
    bind(result, "i64", &fold("redomap", input))
}

fn scan(result: &str, input: &str) -> String {
    bind(result, "[n_1]i64", &fold("scanomap", input))
}

fn hist(result: &str, dest: &str, input: &str) -> String {
    let lambda = r"\ {x_$0 : i64} : {i64, i64} -> {x_$0, $i64}";
    bind(
        result,
        "[n_1]i64",
        &format!("hist(n_1, {{{input}}}, {{[n_1], 1i64, {{{dest}}}, {{0i64}}, {SUM}}}, {lambda})"),
    )
}

fn scatter(result: &str, dest: &str, input: &str) -> String {
    let lambda = r"\ {x_$0 : i64} : {i64, i64} -> {x_$0, $i64}";
    bind(result, "[n_1]i64", &format!("scatter(n_1, {{{input}}}, ([n_1], 1, {dest}), {lambda})"))
}

fn with_acc(result: &str, dest: &str, input: &str) -> String {
    let exp = r"with_acc({([n_1], {DEST})}, \ {c_$0 : unit, acc_$1 : ACC} : {ACC} ->
        let {done_$2 : ACC} = map(n_1, {acc_$1, INPUT}, \ {acc_$3 : ACC, x_$4 : i64} : {ACC} ->
          let {acc_$5 : ACC} = update_acc(acc_$3, {x_$4}, {$i64}) in {acc_$5})
        in {done_$2})";
    let exp = exp.replace("ACC", "acc(c_$0, [n_1], {i64})").replace("DEST", dest).replace("INPUT", input);
    bind(result, "[n_1]i64", &exp)
}

/// In 0.25, where a screma has no last lambda.
fn check(stms: &[String], results: &str, expected: Expect) {
    expected.assert_eq(&explain(checked(&source(stms, results)).0));
}

fn check_latest(stms: &[String], results: &str, expected: Expect) {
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
    let (fused, _) = checked(&ir::print::program(&optimiser.program(&|| {})).text);
    assert_eq!(run(&fused), run(&source));
    let optimised = optimiser.function("main".into(), &|| {}).unwrap();
    let stms = &source.functions[0].body.stms;
    let mut lines = vec![outline(&fused.functions[0].body)];
    for (stm, name) in stms.iter().flat_map(|stm| stm.pattern.iter().map(move |binding| (stm, binding.name)))
    {
        let fate = optimised.fate(name.tag).unwrap();
        if let FateKind::Fused(host) = fate.kind {
            assert!(!optimised.statements_from(stm.id).is_empty());
            lines.push(format!("{name} is in {host}: {}", fate.rule));
        }
        for remark in optimised.remarks(name.tag) {
            let at = stms.iter().find(|stm| Some(stm.id) == remark.statement);
            let at = at.map_or(String::new(), |stm| format!(" at {}", stm.pattern[0].name));
            lines.push(format!("{name} {}{at}", remark.text));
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

fn run(program: &Program) -> Vec<eval::Value> {
    struct Quiet;
    impl eval::Monitor for Quiet {
        fn trace(&mut self, _: &str) {}
        fn poll(&mut self, _: u64) -> ControlFlow<()> {
            ControlFlow::Continue(())
        }
    }
    let inputs = eval::interface(program, "main").unwrap().inputs;
    let arguments = eval::value::read(ARGUMENTS.as_bytes(), &inputs, eval::value::Role::Argument).unwrap();
    eval::run(program, "main", &arguments, &Default::default(), &mut Quiet).result.unwrap()
}
