use expect_test::{Expect, expect};
use itertools::Itertools;

use super::*;
use crate::fixture;

/// A line for each node, followed by the edges that lead to it.
fn drawn(text: &str, subject: Subject<'_>) -> String {
    let (db, file) = fixture::file(text);
    let graph = match graph(&db, file, subject) {
        Ok(graph) => graph,
        Err(error) => return error.to_string(),
    };
    let line = |place: TextRange| format!("line {}", db::line_number(&db, file, place.start()));
    let mut lines = vec![graph.function.to_string()];
    for (id, node) in graph.nodes.iter().enumerate() {
        let groups = std::iter::successors(node.group, |&group| graph.groups[group].parent);
        let mut words =
            vec![format!("{id}: {} {} {}", node.operation, node.name, node.detail).trim().to_owned()];
        words.extend(node.place.map(line));
        words.extend(groups.map(|group| format!("in {}", graph.groups[group].label)));
        words.extend(
            node.origins
                .iter()
                .map(|it| format!("from {} {}", it.operation, it.provenance.as_ref().unwrap_or(&it.name))),
        );
        lines.push(words.join("; "));
        for edge in graph.edges.iter().filter(|edge| edge.to == id) {
            let mut words = vec![format!("  <- {} {}", edge.from, edge.variables.join(" "))];
            words.extend(edge.is_scalar.then(|| "scalar".to_owned()));
            words.extend(edge.through.iter().map(|word| format!("through {word}")));
            words.extend(edge.obstacles.iter().map(|it| it.render(str::to_owned, str::to_owned, line)));
            words.extend(edge.remark.map(str::to_owned));
            lines.push(words.join("; "));
        }
    }
    lines.iter().join("\n")
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&drawn(text, Subject::Main));
}

const INLINING: &str = include_str!("../../../../examples/9-inlining.fut_soacs");

#[test]
fn a_node_lists_what_was_fused_and_an_edge_why_not() {
    check(
        include_str!("../../../../examples/8-fusion.fut_soacs"),
        expect![[r#"
        entry_main
        0: parameter xs_2 [n_1]i32; line 7
        1: map sums_4 [n_1]; line 17; from map squares_3; from map sums_4
          <- 0 xs_2
        2: map offsets_6 [n_1]; line 27; from map offsets_6
          <- 1 sums_4; not fused: a result of its SOAC is needed in between (before offsets_6, the map at line 27) at line 25
        3: results; line 35
          <- 2 offsets_6"#]],
    );
}

#[test]
fn soacs_behind_calls_are_drawn_where_they_are_inlined() {
    check(
        INLINING,
        expect![[r#"
        entry_main
        0: parameter xs_7036 [n_7035]i32; line 95
        1: redomap reduce_res_7024 [n_7035]; line 52; from map norm.fut:1; from redomap norm.fut:2
          <- 0 xs_7036
        2: results; line 100
          <- 1 reduce_res_7024; scalar"#]],
    );
}

#[test]
fn a_function_is_chosen_by_name_or_by_place() {
    let main = drawn(INLINING, Subject::Main);
    let in_callee = TextSize::new(INLINING.find("map_res_7014").unwrap() as u32);
    for subject in [Subject::Named("main"), Subject::Named("entry_main"), Subject::At(in_callee)] {
        assert_eq!(drawn(INLINING, subject), main);
    }
    let errors = [
        drawn(INLINING, Subject::Named("defunc_0_map_7002")),
        drawn(INLINING, Subject::Named("other")),
        drawn("", Subject::Main),
        drawn("fun f () : {i32} = { {x_1} }", Subject::Main),
    ];
    expect![[r#"
        `defunc_0_map_7002` is inlined or unused, so the optimised program lacks it; choose from `entry_main`
        there is no function `other`; choose from `entry_main`
        the file has no function to draw
        the program has errors"#]]
    .assert_eq(&errors.join("\n"));
}

#[test]
fn soacs_that_fusion_never_tried_say_what_parts_them() {
    let map = |result: &str, input: &str, tag: u32, exp: &str| {
        format!(
            "let {{{result} : [n_1]i64}} = map(n_1, {{{input}}}, \\ {{x_{tag}0 : i64}} : {{i64}} ->
               let {{y_{tag}1 : i64}} = {} in {{y_{tag}1}})",
            exp.replace('#', &format!("x_{tag}0"))
        )
    };
    let text = format!(
        "fun f (n_1 : i64, xs_2 : [n_1]i64) : {{[n_1]i64}} = {{
           {}
           {}
           let {{hidden_5 : [n_1]i64}} = opaque(b_4)
           {}
           let {{last_7 : [n_1]i64}} = loop {{p_8 : [n_1]i64}} = {{c_6}} for i_9:i64 < n_1 do {{
             {}
             in {{d_10}} }}
           in {{last_7}} }}",
        map("a_3", "xs_2", 2, "mul64(#, #)"),
        map("b_4", "xs_2", 3, "a_3[#]"),
        map("c_6", "hidden_5", 4, "add64(#, n_1)"),
        map("d_10", "p_8", 5, "xor64(#, i_9)"),
    );
    check(
        &text,
        expect![[r#"
        f
        0: parameter xs_2 [n_1]i64; line 1
        1: map a_3 [n_1]; line 2; from map a_3
          <- 0 xs_2
        2: map b_4 [n_1]; line 4; from map b_4
          <- 0 xs_2
          <- 1 a_3; not fused: it is used as a whole, and not as an input
        3: map c_6 [n_1]; line 7; from map c_6
          <- 2 b_4; through opaque; not fused: another operation stands between them
        4: map d_10 [n_1]; line 10; in loop for i_9 < n_1; from map d_10
          <- 3 c_6; through loop; not fused: they are in different bodies
          <- 4 d_10; through loop; not fused: they are in different iterations
        5: results; line 13
          <- 3 c_6; through loop
          <- 4 d_10; through loop"#]],
    );
}

#[test]
fn kernels_are_drawn_as_written_with_the_copies_between_them() {
    check(
        "let {table_20 : [4i64]i32} = replicate([4i64], 1i32)
let {unused_21 : [4i64]i32} = replicate([4i64], 2i32)
fun f (n_1 : i64, a_2 : [n_1][n_1]i32, c_3 : bool) : {[n_1]i32#([1], [])} = {
  let {t_4 : [n_1][n_1]i32} = rearrange(a_2, (1, 0))
  let {m_5 : [n_1][n_1]i32} = manifest(t_4, (1, 0))
  let {first_6 : i32} = table_20[0i64]
  let {r_7 : [n_1]i32} = if c_3 then {
    let {b_8 : [n_1]i32} = segmap(block; ; ) (i_9 < n_1) (~flat_10) : {i32} {
      let {row_11 : [n_1]i32} = segmap(inblock; ) (j_12 < n_1) (~flat_13) : {i32} {
        let {x_14 : i32} = m_5[i_9, j_12]
        let {y_15 : i32} = add32(x_14, first_6)
        return {returns y_15}
      }
      let {z_16 : i32} = row_11[0i64]
      return {returns z_16}
    }
    in {b_8}
  } else {
    let {slice_17 : [n_1]i32} = a_2[0i64, 0i64 :+ n_1 * 1i64]
    in {slice_17}
  } : {[n_1]i32}
  in {r_7}
}",
        expect![[r#"
            f
            0: parameter a_2 [n_1][n_1]i32; line 3
            1: replicate table_20 [4i64]i32; line 1; in constants
            2: manifest m_5 [n_1][n_1]i32 as (1, 0); line 5
              <- 0 a_2; through rearrange
            3: segmap row_11 inblock [n_1]; line 9; in segmap b_8; in if c_3
              <- 1 table_20; scalar
              <- 2 m_5
            4: segmap b_8 block [n_1]; line 8; in segmap b_8; in if c_3
              <- 3 row_11; scalar
            5: results; line 22
              <- 0 a_2; through slice; through if
              <- 4 b_8; through if"#]],
    );
}

#[test]
fn a_graph_with_too_many_edges_is_refused() {
    let step = |i: usize| {
        format!(
            "let {{a_{i}1 : [1i64]i32}} = gpu : {{i32}} {{ {{sum_{i}0}} }}
             let {{x_{i}2 : i32}} = a_{i}1[0i64]
             let {{sum_{}0 : i32}} = add32(sum_{i}0, x_{i}2)\n",
            i + 1
        )
    };
    let steps: String = (1..500).map(step).collect();
    check(
        &format!("fun f (sum_10 : i32) : {{i32}} = {{ {steps} in {{sum_5000}} }}"),
        expect!["the graph has more than 100000 edges"],
    );
}
