use futhark_ir_simplify::{Outcome, Pass};
use ir::{Program, Tag};

use crate::running::{entry, preserved};
use crate::{checked, optimiser};

const VECTOR: &str = "let {v_2 : [3i64]i64} = [n_1, 5i64, 7i64] : []i64";

fn ranks(program: &Program) -> Vec<usize> {
    let mut ranks = Vec::new();
    ir::for_each_binder(program, |binding| ranks.push(binding.ty.rank()));
    ranks
}

/// The highest rank that the pass leaves on its own.
fn flattened(body: &str) -> usize {
    let text = entry(body);
    preserved(Pass::ALL, &text);
    ranks(&preserved(&[Pass::Flatten], &text)).into_iter().max().unwrap()
}

#[test]
fn a_vector_becomes_scalars_through_branches_loops_and_updates() {
    let body = format!(
        "{VECTOR}
        let {{r_3 : [3i64]i64}} = loop {{p_4 : *[3i64]i64}} = {{v_2}} for i_5:i64 < n_1 do {{
          let {{x_6 : i64}} = p_4[0i64]
          let {{c_7 : bool}} = slt64(i_5, 2i64)
          let {{q_8 : [3i64]i64}} = if c_7
            then {{ let {{a_9 : [3i64]i64}} = replicate([3i64], i_5) in {{a_9}} }}
            else {{ let {{b_10 : [3i64]i64}} = p_4 with [2i64] = x_6 in {{b_10}} }} : {{[3i64]i64}}
          in {{q_8}} }}
        let {{y_11 : i64}} = r_3[2i64]
        in {{y_11}}"
    );
    assert_eq!(flattened(&body), 0);
    let fates = crate::fates_of_main(&optimiser(&[Pass::Flatten], &entry(&body)));
    assert_eq!(fates.of(Tag(3))[0].outcome, Outcome::Flattened);
}

#[test]
fn a_small_matrix_becomes_scalars() {
    let body = format!(
        "{VECTOR}
        let {{w_3 : [3i64]i64}} = scratch(i64, 3i64)
        let {{m_4 : [2i64][3i64]i64}} = [v_2, v_2] : [][3i64]i64
        let {{u_5 : [3i64]i64}} = w_3 with [1i64] = n_1
        let {{k_6 : [2i64][3i64]i64}} = m_4 with [1i64, 0i64 :+ 3i64 * 1i64] = u_5
        let {{column_7 : [2i64]i64}} = k_6[0i64 :+ 2i64 * 1i64, 1i64]
        let {{y_8 : i64}} = column_7[1i64]
        in {{y_8}}"
    );
    assert_eq!(flattened(&body), 0);
}

#[test]
fn an_array_of_vectors_becomes_an_array_for_each_component() {
    let body = "
        let {is_2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
        let {vs_3 : [n_1][2i64]i64} = map(n_1, {is_2}, \\ {i_4 : i64} : {[2i64]i64} ->
          let {v_5 : [2i64]i64} = [i_4, 3i64] : []i64 in {v_5})
        let {zero_6 : [2i64]i64} = replicate([2i64], 0i64)
        let {sum_7 : [2i64]i64} = redomap(n_1, {vs_3}, \\ {row_8 : [2i64]i64} : {[2i64]i64} -> in {row_8},
          {\\ {a_9 : [2i64]i64, b_10 : [2i64]i64} : {[2i64]i64} ->
            let {a_11 : i64} = a_9[0i64] let {b_12 : i64} = b_10[0i64] let {c_13 : i64} = add64(a_11, b_12)
            let {a_14 : i64} = a_9[1i64] let {b_15 : i64} = b_10[1i64] let {c_16 : i64} = add64(a_14, b_15)
            let {c_17 : [2i64]i64} = [c_13, c_16] : []i64 in {c_17}, {zero_6}})
        let {x_18 : i64} = sum_7[0i64]
        let {y_19 : i64} = sum_7[1i64]
        let {z_20 : i64} = sub64(x_18, y_19)
        in {z_20}";
    assert_eq!(flattened(body), 1);
}

#[test]
fn sizes_that_a_branch_decides_are_renumbered() {
    let body = format!(
        "{VECTOR}
        let {{c_3 : bool}} = slt64(n_1, 3i64)
        let {{w_4 : [3i64]i64, m_5 : i64, rows_6 : [m_5][3i64]i64}} = if c_3
          then {{ let {{a_7 : [2i64][3i64]i64}} = replicate([2i64], v_2) in {{v_2, 2i64, a_7}} }}
          else {{ let {{b_8 : [n_1][3i64]i64}} = replicate([n_1], v_2) in {{v_2, n_1, b_8}} }}
          : {{[3i64]i64, i64, [?1][3i64]i64}}
        let {{y_9 : i64}} = rows_6[1i64, 0i64]
        in {{y_9}}"
    );
    assert_eq!(flattened(&body), 1);
}

#[test]
fn a_literal_keeps_its_certificate() {
    let body = "
        let {ok_2 : bool} = slt64(n_1, 3i64)
        let {cert_3 : unit} = assert(ok_2, {\"too big\"})
        let {v_4 : [2i64]i64} = #{cert_3} [n_1, 5i64] : []i64
        let {y_5 : i64} = v_4[1i64]
        in {y_5}";
    assert_eq!(flattened(body), 0);
}

#[test]
fn a_long_array_stays_whole() {
    assert_eq!(
        flattened("let {v_2 : [17i64]i64} = replicate([17i64], n_1) let {y_3 : i64} = v_2[1i64] in {y_3}"),
        1
    );
}

/// The ways for `v_2` to become `w_9`.
const ROUTES: [&str; 3] = [
    "let {w_9 : [3i64]i64} = v_2",
    "let {c_3 : bool} = slt64(n_1, 3i64)
    let {w_9 : [3i64]i64} =
      if c_3 then { in {v_2} } else { let {u_4 : [3i64]i64} = replicate([3i64], n_1) in {u_4} } : {[3i64]i64}",
    "let {w_9 : [3i64]i64} = apply same(v_2) : {*[3i64]i64}",
];

const FUNCTIONS: &str = "
let {global_50 : [3i64]i64} = [1i64, 2i64, 3i64] : []i64
fun same (a_51 : [3i64]i64) : {*[3i64]i64} = { let {b_52 : [3i64]i64} = copy(a_51) in {b_52} }
#[noinline] fun first (a_53 : [3i64]i64) : {i64} = { let {b_54 : i64} = a_53[0i64] in {b_54} }";

/// Checks the remark on `v_2` by each route. Only a statement that binds `r_10` may be blamed.
fn check_use(usage: &str, result: (&str, &str), expected: Option<&str>) {
    for route in ROUTES {
        let (value, ty) = result;
        let text = format!(
            "{FUNCTIONS} fun main (n_1 : i64, given_60 : [3i64]i64, c_61 : bool) : {{{ty}}} =
            {{ {VECTOR} {route} {usage} in {{{value}}} }}"
        );
        let passes = [Pass::Inline, Pass::Flatten];
        checked(&ir::print::program(&optimiser(&passes, &text).program(&|| {})).text);
        let fates = crate::fates_of_main(&optimiser(&passes, &text));
        let remarks = &fates.of(Tag(2))[0].obstacles;
        let expected = expected.map(|reason| format!("not flattened: {reason}"));
        assert_eq!(remarks.first().map(|remark| &remark.text), expected.as_ref(), "{text}");
        assert_eq!(fates.of(Tag(2))[0].outcome == Outcome::Flattened, expected.is_none());
        if let Some(statement) = remarks.first().and_then(|remark| remark.statement) {
            assert_eq!(
                fates.statements_from(statement).next().unwrap().pattern[0].name.tag,
                Tag(10),
                "{text}"
            );
        }
    }
}

#[test]
fn a_constant_index_blocks_nothing() {
    check_use("let {r_10 : i64} = w_9[1i64]", ("r_10", "i64"), None);
}

#[test]
fn a_result_stays_whole() {
    check_use("", ("w_9", "[3i64]i64"), Some("is a result"));
}

#[test]
fn every_use_of_the_whole_array_blocks_its_class() {
    let uses = [
        ("[3i64]i64", "opaque(w_9)", "reaches `opaque`"),
        ("[3i64]i64", "trace(\"w\", w_9)", "reaches `trace`"),
        ("i64", "w_9[n_1]", "has an index that is not constant"),
        ("[3i64]i64", "w_9 with [n_1] = 0i64", "has an index that is not constant"),
        ("i64", "w_9[3i64]", "has an index out of bounds"),
        ("[3i64]i64", "w_9 with? [-1i64] = 0i64", "has an index out of bounds"),
        ("[2i64]i64", "w_9[0i64 :+ 2i64 * 1i64]", "is sliced"),
        ("[3i64]i64", "w_9[2i64 :+ 3i64 * -1i64]", "is sliced"),
        ("[2i64]i64", "w_9[0i64; 2i64 : 1i64]", "is sliced"),
        ("[3i64][1i64]i64", "reshape(w_9, (0::1=>[3i64][1i64]; [3i64][1i64]))", "reaches `reshape`"),
        ("[3i64]i64", "rearrange(w_9, (0))", "reaches `rearrange`"),
        ("[3i64]i64", "manifest(w_9, (0))", "reaches `manifest`"),
        ("[6i64]i64", "concat@0(6i64, w_9, w_9)", "reaches `concat`"),
        ("i64", "apply first(w_9) : {i64}", "reaches a call of `first`"),
        ("[3i64]i64", "map(3i64, {w_9}, \\ {x_11 : i64} : {i64} -> in {x_11})", "reaches `map`"),
        (
            "[3i64]i64",
            "hist(3i64, {given_60}, {[3i64], 1i64, {w_9}, {0i64},
              \\ {a_11 : i64, b_12 : i64} : {i64} -> in {a_11}}, \\ {x_13 : i64} : {i64, i64} -> in {x_13, x_13})",
            "reaches `hist`",
        ),
        (
            "[3i64]i64",
            "with_acc({([3i64], {w_9})}, \\ {cert_11 : unit, acc_12 : acc(cert_11, [3i64], {i64})}
              : {acc(cert_11, [3i64], {i64})} -> in {acc_12})",
            "reaches an accumulator",
        ),
        (
            "[3i64]i64",
            "if c_61 then { in {w_9} } else { in {given_60} } : {[3i64]i64}",
            "meets a parameter of the function",
        ),
        (
            "[3i64]i64",
            "if c_61 then { in {w_9} } else { in {global_50} } : {[3i64]i64}",
            "meets a top-level constant",
        ),
        (
            "i64, ws_11 : [r_10]i64",
            "if c_61 then { in {3i64, w_9} }
            else { let {u_12 : [n_1]i64} = replicate([n_1], n_1) in {n_1, u_12} } : {i64, [?0]i64}",
            "meets an array of another size",
        ),
    ];
    for (ty, exp, reason) in uses {
        check_use(&format!("let {{r_10 : {ty}}} = {exp}"), ("n_1", "i64"), Some(reason));
    }
}
