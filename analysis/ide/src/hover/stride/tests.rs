use expect_test::{Expect, expect};
use itertools::Itertools;

use crate::fixture;

/// What is said of the access at the cursor, if anything is.
fn said(text: &str) -> String {
    let (snapshot, file, offset) = fixture::position(text);
    let markdown = snapshot.hover(file, offset).map(|hover| hover.markdown).unwrap_or_default();
    let is_about_access = |it: &&str| it.contains("threads with") || it.contains("stride.");
    markdown.split("\n\n").find(is_about_access).unwrap_or("nothing").to_owned()
}

fn in_kernel(level: &str, statements: &str) -> String {
    format!(
        "fun f (mem_1 : mem@device, n_2 : i64, m_3 : i64, k_4 : i32,
       a_5 : [n_2][m_3]i64 @ mem_1 -> {{offset: 0i64; strides: [m_3, 1i64]; shape: [n_2, m_3]}}) : {{}} = {{
  let {{r_6 : [n_2][m_3]i64 @ mem_1 -> {{offset: 0i64; strides: [1i64, n_2]; shape: [n_2, m_3]}}}} =
    segmap({level}) (i_7 < n_2, j_8 < m_3) (~flat_9) : {{i64}} {{
      {statements}
      return {{returns x_10}}
    }}
  in {{}}
}}"
    )
}

fn check(bodies: &[&str], expected: Expect) {
    expected.assert_eq(&bodies.iter().map(|body| said(&in_kernel("thread; ; ", body))).join("\n"));
}

#[test]
fn the_index_function_gives_the_stride() {
    check(
        &[
            "let {x_10 : i64} = $0a_5[i_7, j_8]",
            "let {x_10 : i64} = a_5[j_8, i_7$0]",
            "let {x_10 : i64} = a_5[$0j_8, j_8]",
            "let {x_10 : i64} = $0a_5[i_7, 0i64]",
            "let {b_11 : [n_2][m_3]i64} = a_5 $0with [j_8, i_7] = 1i64",
            "let {$0x_10 : i64} = a_5[i_7, j_8]",
        ],
        expect![[r#"
            **Coalesced**: threads with neighbouring `j_8` touch neighbouring elements.
            **Strided** by `m_3` elements between threads with neighbouring `j_8`.
            **Strided** by `m_3 + 1` elements between threads with neighbouring `j_8`.
            **Uniform**: threads with neighbouring `j_8` touch the same element.
            **Strided** by `m_3` elements between threads with neighbouring `j_8`.
            nothing"#]],
    );
}

#[test]
fn arithmetic_is_followed_while_it_is_linear() {
    let at = |exp: &str| format!("let {{p_11 : i64}} = {exp}\nlet {{x_10 : i64}} = $0a_5[0i64, p_11]");
    let narrowed = |ty: &str, factor: &str| {
        format!("let {{s_12 : {ty}}} = sext i64 j_8 to {ty}\nlet {{t_13 : {ty}}} = {factor}\n")
            + &at(&format!("sext {ty} t_13 to i64"))
    };
    let bodies = [
        at("sub64(m_3, j_8)"),
        at("mul_nw64(j_8, -2i64)"),
        at("shl64(j_8, 3i64)"),
        at("smod64(i_7, 3i64)"),
        narrowed("i32", "mul32(k_4, s_12)"),
        narrowed("i8", "s_12"),
        at("mul64(j_8, j_8)"),
        at("sdiv64(j_8, 2i64)"),
        at("a_5[i_7, j_8]"),
    ];
    check(
        &bodies.each_ref().map(String::as_str),
        expect![[r#"
        **Coalesced**: threads with neighbouring `j_8` touch neighbouring elements.
        **Strided** by `-2` elements between threads with neighbouring `j_8`.
        **Strided** by `8` elements between threads with neighbouring `j_8`.
        **Uniform**: threads with neighbouring `j_8` touch the same element.
        **Strided** by `k_4` elements between threads with neighbouring `j_8`.
        Only a run can tell the stride between threads with neighbouring `j_8`.
        Only a run can tell the stride between threads with neighbouring `j_8`.
        Only a run can tell the stride between threads with neighbouring `j_8`.
        Only a run can tell the stride between threads with neighbouring `j_8`."#]],
    );
}

#[test]
fn loops_and_branches_hand_on_what_varies() {
    let in_loop = |next: &str| {
        format!(
            "let {{x_10 : i64, y_15 : i64}} = loop {{p_11 : i64, q_16 : i64}} = {{0i64, j_8}} for t_12:i64 < j_8 do {{
               let {{v_13 : i64}} = $0a_5[t_12, p_11]
               let {{w_14 : i64}} = add64(p_11, {next})
               in {{w_14, v_13}} }}"
        )
    };
    let after_branch = |index: &str| {
        format!(
            "let {{c_11 : bool}} = slt64({index}, 2i64)
             let {{p_12 : i64}} = if c_11 then {{0i64}} else {{1i64}} : {{i64}}
             let {{x_10 : i64}} = $0a_5[p_12, j_8]"
        )
    };
    let after_loop = "let {p_11 : i64} = loop {q_12 : i64} = {0i64} for t_13:i64 < j_8 do { {t_13} }
        let {x_10 : i64} = $0a_5[0i64, p_11]";
    check(
        &[&in_loop("1i64"), &in_loop("q_16"), &after_branch("i_7"), &after_branch("j_8"), after_loop],
        expect![[r#"
            **Uniform**: threads with neighbouring `j_8` touch the same element.
            Only a run can tell the stride between threads with neighbouring `j_8`.
            **Coalesced**: threads with neighbouring `j_8` touch neighbouring elements.
            Only a run can tell the stride between threads with neighbouring `j_8`.
            Only a run can tell the stride between threads with neighbouring `j_8`."#]],
    );
}

#[test]
fn the_annotation_of_an_array_may_depend_on_the_thread() {
    let row = |block: &str, offset: &str| {
        format!(
            "let {{row_11 : [m_3]i64 @ {block} -> {{offset: {offset}; strides: [1i64]; shape: [m_3]}}}} = scratch(i64, m_3)
             let {{x_10 : i64}} = $0row_11[i_7]"
        )
    };
    let own_block = "let {own_12 : mem@device} = alloc(8i64, @device)\n".to_owned() + &row("own_12", "0i64");
    check(
        &[&row("mem_1", "mul_nw64 (j_8) (m_3)"), &row("mem_1", "flat_9"), &own_block],
        expect![[r#"
        **Strided** by `m_3` elements between threads with neighbouring `j_8`.
        **Coalesced**: threads with neighbouring `j_8` touch neighbouring elements.
        nothing"#]],
    );
}

#[test]
fn the_level_says_which_threads_are_neighbours() {
    let read = "let {x_10 : i64} = $0a_5[i_7, j_8]";
    let texts = [
        in_kernel("inblock; full [1]", read),
        in_kernel("thread; ; ", read).replace("j_8 < m_3", "j_8 < 1i64"),
        in_kernel("inblock; ", read).replace("@device", "@shared"),
        in_kernel("inblock; ", read).replace("@device", "@[2i64]i64"),
        in_kernel("block; ; ", read),
        in_kernel("", read),
        in_kernel("thread; ; ", "let {x_10 : i64} = 0i64").replace("returns x", "returns $0x"),
    ];
    expect![[r#"
        **Strided** by `m_3` elements between threads with neighbouring `i_7`.
        **Strided** by `m_3` elements between threads with neighbouring `i_7`.
        **Coalesced**: threads with neighbouring `j_8` touch neighbouring elements of shared memory.
        The array is in registers, so this access has no stride.
        nothing
        nothing
        **Strided** by `n_2` elements between threads with neighbouring `j_8`."#]]
    .assert_eq(&texts.iter().map(|text| said(text)).join("\n"));
}

#[test]
fn without_memory_only_an_evident_layout_has_a_stride() {
    let text = r#"entry("main", {a: [][]i32}, []i32) main (n_1 : i64, m_2 : i64, a_3 : [n_1][m_2]i32) : {[n_1]i32} = {
  let {b_4 : [n_1][m_2]i32} = manifest(a_3, (1, 0))
  let {c_5 : [n_1][m_2]i32} = opaque(b_4)
  let {r_6 : [n_1]i32} = segmap(thread; ; ) (i_7 < n_1) (~flat_8) : {i32} {
    let {x_9 : i32} = $0ARRAY[i_7, 0i64]
    return {returns x_9}
  }
  in {r_6}
}"#;
    expect![[r#"
        **Strided** by `m_2` elements between threads with neighbouring `i_7`.
        **Coalesced**: threads with neighbouring `i_7` touch neighbouring elements.
        nothing"#]]
    .assert_eq(&["a_3", "b_4", "c_5"].map(|it| said(&text.replace("ARRAY", it))).join("\n"));
}
