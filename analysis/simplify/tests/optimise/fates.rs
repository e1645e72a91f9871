//! What is said of each binding must be true of the whole optimised program.

use expect_test::{Expect, expect};
use futhark_ir_simplify::{Copies, Fates, Optimiser, Outcome, Pass, assemble};
use itertools::Itertools;

use crate::checked;

/// Shows the fate of each function and each variable.
fn check_fates(text: &str, expected: Expect) {
    let (program, rep) = checked(text);
    let optimiser = Optimiser::new(program.clone(), rep, Pass::ALL, Default::default());
    let (parts, mut shown) = (optimiser.parts(&|| {}), String::new());
    let show = |all: &[Copies]| {
        let show = |copies: &Copies| {
            let outcome = match copies.outcome {
                Outcome::Constant(value) => format!("= {value}"),
                outcome => format!("{outcome:?}"),
            };
            let count = if copies.count == 1 { String::new() } else { format!("{} × ", copies.count) };
            let holder = copies.holder.iter().map(|holder| format!(" {}", holder.name)).join("");
            format!("{count}{outcome}{holder}{}", if copies.is_varied { " …" } else { "" })
        };
        all.iter().map(show).join(", ")
    };
    for (part, fates) in Fates::of_program(&parts) {
        let stms = part.map_or(&program.consts, |name| &program.function(name).unwrap().body.stms);
        if let Some((name, fate)) = part.zip(fates.function()).filter(|(_, fate)| fate.optimised.is_none()) {
            let hosts = fate.inlined_into.iter().map(|host| host.map_or("constants", |it| it.as_str()));
            shown += &format!("fun {name}: needed {}, into [{}]\n", fate.is_needed, hosts.format(", "));
        }
        for top in stms {
            // The editor asks for one item at a time, which must give the same.
            let alone = part.map_or_else(
                || Fates::of_constants(&parts, std::slice::from_ref(top)),
                |it| Fates::of_function(&parts, it),
            );
            ir::for_each_statement(top, |stm| {
                for ir::Binding { name, .. } in &stm.pattern {
                    assert_eq!(show(alone.of(name.tag)), show(fates.of(name.tag)), "{name}");
                    shown += &format!("{name}: {}\n", show(fates.of(name.tag)));
                }
            });
        }
    }
    expected.assert_eq(&shown);
}

#[test]
fn every_binding_gets_a_fate() {
    check_fates(
        "fun square (v_1 : i32) : {i32} = { let {w_2 : i32} = mul32(v_1, v_1) in {w_2} }
         fun main (x_1 : i32) : {i32, i32, i32} = {
           let {a_2 : i32} = mul32(6i32, 7i32)
           let {b_3 : i32} = x_1
           let {c_4 : i32} = add32(a_2, b_3)
           let {d_5 : i32} = add32(42i32, x_1)
           let {e_6 : i32} = sub32(x_1, c_4)
           let {f_7 : i32} = apply square(d_5) : {i32}
           let {t_8 : bool} = slt32(1i32, 2i32)
           let {g_9 : i32} = if t_8 then {c_4} else {e_6} : {i32}
           in {f_7, g_9, a_2} }",
        expect![[r#"
            w_2: Kept w_2, Kept w_10
            a_2: = 42i32
            b_3: Same x_1
            c_4: Kept c_4
            d_5: Same c_4
            e_6: = -42i32
            f_7: Inlined w_10
            t_8: = true
            g_9: Same c_4
        "#]],
    );
}

const MAP_BEHIND_A_CALL: &str = r#"
fun square (x_1 : i64) : {i64} = { let {sq_2 : i64} = mul64(x_1, x_1) in {sq_2} }
fun squares (n_3 : i64, as_4 : [n_3]i64) : {*[n_3]i64} = {
  let {mapped_5 : [n_3]i64} =
    map(n_3, {as_4}, \ {a_6 : i64} : {i64} -> let {r_7 : i64} = apply square(a_6) : {i64} in {r_7})
  in {mapped_5} }
fun sum (n_8 : i64, bs_9 : [n_8]i64) : {i64} = {
  let {total_10 : i64} = redomap(n_8, {bs_9}, \ {b_11 : i64} : {i64} -> {b_11},
    {\ {l_12 : i64, r_13 : i64} : {i64} -> let {s_14 : i64} = add64(l_12, r_13) in {s_14}, {0i64}})
  in {total_10} }
entry("main", {xs: []i64}, {i64}) main (n_20 : i64, xs_21 : [n_20]i64) : {i64} = {
  let {ys_22 : [n_20]i64} = apply squares(n_20, xs_21) : {*[n_20]i64}
  let {ys_23 : [n_20]i64} = ys_22
  let {result_24 : i64} = apply sum(n_20, ys_23) : {i64}
  in {result_24} }"#;

#[test]
fn the_result_of_a_call_has_the_fate_of_what_the_callee_returned() {
    check_fates(
        MAP_BEHIND_A_CALL,
        expect![[r#"
        fun square: needed true, into [main]
        sq_2: Kept sq_2
        fun squares: needed true, into [main]
        mapped_5: Fused total_10
        r_7: Inlined sq_2
        fun sum: needed true, into [main]
        total_10: Kept total_10
        s_14: Kept s_14
        ys_22: Fused total_10
        ys_23: Fused total_10
        result_24: Inlined total_10
    "#]],
    );
}

#[test]
fn an_origin_has_the_calls_that_it_came_through() {
    let (source, rep) = checked(MAP_BEHIND_A_CALL);
    let mut names = std::collections::HashMap::new();
    ir::for_each_statement(&source, |stm| _ = names.insert(stm.id, stm.pattern[0].name));
    let optimiser = Optimiser::new(source, rep, Pass::ALL, Default::default());
    let ((program, origins), mut shown) = (assemble(&optimiser.parts(&|| {})), String::new());
    ir::for_each_statement(&program, |stm| {
        let origins = origins.of(Some("main".into()), stm).into_iter();
        let chains = origins.map(|it| [it.statement].iter().chain(&it.calls).map(|id| names[id]).join(" < "));
        shown += &format!("{}: {}\n", stm.pattern[0].name, chains.format(" and "));
    });
    expect![[r#"
        total_10: total_10 < result_24 and mapped_5 < ys_22
        sq_2: sq_2 < r_7 < ys_22
        s_14: s_14 < result_24
    "#]]
    .assert_eq(&shown);
}

#[test]
fn each_copy_has_its_own_fate() {
    check_fates(
        r#"fun scale (x_1 : i64, k_2 : i64) : {i64} = {
  let {same_3 : i64} = k_2
  let {six_4 : i64} = mul64(2i64, 3i64)
  let {y_5 : i64} = mul64(x_1, same_3)
  in {y_5} }
entry("main", {n: i64}, {i64}) main (n_10 : i64) : {i64} = {
  let {a_11 : i64} = apply scale(2i64, 5i64) : {i64}
  let {b_12 : i64} = apply scale(n_10, n_10) : {i64}
  let {unused_13 : i64} = apply scale(n_10, b_12) : {i64}
  let {c_14 : i64} = apply scale(b_12, 1i64) : {i64}
  let {r_15 : i64} = #[unroll] loop {p_16 : i64} = {c_14} for i_17:i64 < 5i64 do {
    let {next_18 : i64} = add64(i_17, a_11)
    let {q_19 : i64} = xor64(p_16, next_18)
    in {q_19} }
  in {r_15} }"#,
        expect![[r#"
            fun scale: needed true, into [main]
            same_3: = 5i64, Same n_10, Same y_21, = 1i64
            six_4: 4 × = 6i64
            y_5: = 10i64, Kept y_21, OptimisedAway, Same y_21
            a_11: = 10i64
            b_12: Inlined y_21
            unused_13: Dead
            c_14: Same y_21
            r_15: Same q_43
            next_18: = 10i64, = 11i64, 3 × = 12i64 …
            q_19: Kept q_27, Kept q_31, 3 × Kept q_35 …
        "#]],
    );
}

#[test]
fn only_what_nothing_needs_is_dead() {
    check_fates(
        r#"let {table_30 : [2i64]i64} = [1i64, 2i64] : []i64
let {spare_31 : [2i64]i64} = [3i64, 4i64] : []i64
let {kept_32 : [2i64]i64} = [5i64, 6i64] : []i64
fun uncalled (x_1 : i64) : {i64} = { let {u_2 : i64} = mul64(x_1, x_1) in {u_2} }
fun ignored (x_1 : i64) : {i64} = { let {v_3 : i64} = mul64(x_1, x_1) in {v_3} }
entry("main", {n: i64}, {i64, i64, i64}) main (n_10 : i64) : {i64, i64, i64} = {
  let {idle_11 : i64} = apply ignored(n_10) : {i64}
  let {range_12 : [n_10]i64} = iota64(n_10, 0i64, 1i64)
  let {third_13 : i64} = range_12[3i64]
  let {first_14 : i64} = table_30[0i64]
  let {any_15 : i64} = kept_32[n_10]
  in {third_13, first_14, any_15} }"#,
        expect![[r#"
            table_30: OptimisedAway
            spare_31: Dead
            kept_32: Kept kept_32
            fun uncalled: needed false, into []
            u_2: Dead
            fun ignored: needed false, into [main]
            v_3: Dead
            idle_11: Dead
            range_12: OptimisedAway
            third_13: = 3i64
            first_14: = 1i64
            any_15: Kept any_15
        "#]],
    );
}

#[test]
fn functions_that_use_the_same_tags_keep_their_fates_apart() {
    check_fates(
        r#"fun f (x_1 : i64) : {i64} = { let {y_2 : i64} = mul64(x_1, x_1) in {y_2} }
entry("main", {n: i64}, {i64}) main (x_1 : i64) : {i64} = {
  let {y_2 : i64} = add64(1i64, 2i64)
  let {z_3 : i64} = apply f(x_1) : {i64}
  let {w_4 : i64} = xor64(y_2, z_3)
  in {w_4} }"#,
        expect![[r#"
            fun f: needed true, into [main]
            y_2: Kept y_5
            y_2: = 3i64
            z_3: Inlined y_5
            w_4: Kept w_4
        "#]],
    );
}

#[test]
fn the_variables_of_a_lifted_arm_are_not_those_of_a_caller_with_the_same_tags() {
    let optimiser = crate::optimiser(
        Pass::ALL,
        r#"fun f (n_1 : i64) : {i64} = {
  let {low_2 : bool} = slt64(n_1, 3i64)
  let {tag_3 : i8} = if low_2 then {0i8} else {
    let {high_4 : bool} = slt64(5i64, n_1)
    let {inner_5 : i8} = if high_4 then {0i8} else {1i8} : {i8}
    in {inner_5} } : {i8}
  let {y_6 : i64} = match {tag_3} case {0i8} -> {
    let {a_20 : i64} = sdiv64(7i64, n_1)
    let {b_21 : i64} = xor64(a_20, n_1)
    let {c_22 : i64} = smod64(b_21, a_20)
    in {c_22} } default -> {n_1} : {i64}
  in {y_6} }
entry("main", {n: i64}, {i64}) main (m_30 : i64) : {i64} = {
  let {own_20 : i64} = add64(m_30, 7i64)
  let {unused_21 : i64} = add64(m_30, 5i64)
  let {p_31 : i64} = apply f(own_20) : {i64}
  let {q_32 : i64} = apply f(p_31) : {i64}
  in {q_32} }"#,
    );
    assert!(optimiser.program(&|| {}).functions[1].name().as_str().starts_with("f_arm_"));
    let fate = |function: &str, tag| {
        let fates = Fates::of_function(&optimiser.parts(&|| {}), function.into());
        let [only] = fates.of(ir::Tag(tag)) else { panic!("the copies differ") };
        (only.outcome, only.count, only.holder.as_ref().map(|holder| holder.name.to_string()))
    };
    assert_eq!(fate("f", 20), (Outcome::Kept, 2, Some("a_20".to_owned())));
    assert_eq!(fate("main", 21), (Outcome::Dead, 1, None));
}

#[test]
fn a_program_without_its_origins_names_only_statements_of_the_source() {
    let (source, rep) = checked(MAP_BEHIND_A_CALL);
    let mut names = std::collections::HashMap::new();
    ir::for_each_statement(&source, |stm| _ = names.insert(stm.id, stm.pattern[0].name));
    let program = Optimiser::new(source, rep, Pass::ALL, Default::default()).program(&|| {});
    let fused = &program.functions[0].body.stms[0];
    assert_eq!(fused.origins.iter().map(|id| names[id]).join(" "), "result_24 mapped_5 ys_22");
}

#[test]
fn copies_that_double_at_each_call_are_counted_and_not_listed() {
    let link = |i: usize| {
        format!(
            "fun f{i} (x_1 : i64) : {{i64}} = {{ let {{a_2 : i64}} = apply f{0}(x_1) : {{i64}}
             let {{b_3 : i64}} = apply f{0}(x_1) : {{i64}} let {{c_4 : i64}} = or64(a_2, b_3) in {{c_4}} }}\n",
            i - 1
        )
    };
    let text = "fun f0 (x_1 : i64) : {i64} = { let {y_2 : i64} = mul64(x_1, x_1) in {y_2} }\n".to_owned()
        + &(1..=40).map(link).join("")
        + r#"entry("main", {n: i64}, {i64}) main (n_1 : i64) : {i64} = {
             let {r_2 : i64} = apply f40(n_1) : {i64} in {r_2} }"#;
    let optimiser = crate::optimiser(Pass::ALL, &text);
    let parts = optimiser.parts(&|| {});
    let fates = Fates::of_function(&parts, "f0".into());
    assert_eq!(fates.of(ir::Tag(2)).iter().map(|copies| copies.count).sum::<u64>(), 1 << 40);
    let (program, origins) = assemble(&parts);
    assert!(origins.of(Some("main".into()), &program.functions[0].body.stms[0]).len() < 200);
}

#[test]
#[allow(deprecated)]
fn a_function_alone_still_tells_its_fates() {
    use futhark_ir_simplify::FateKind;
    let (source, rep) = checked(MAP_BEHIND_A_CALL);
    let call = source.function("main".into()).unwrap().body.stms[0].id;
    let optimiser = Optimiser::new(source, rep, Pass::ALL, Default::default());
    let main = optimiser.function("main".into(), &|| {}).unwrap();
    assert!(matches!(main.fate(ir::Tag(22)).unwrap().kind, FateKind::Fused(_)));
    assert_eq!(main.fate(ir::Tag(24)).unwrap().kind, FateKind::Inlined);
    assert!(main.statements_from(call)[0].exp.as_soac().is_some() && main.remarks(ir::Tag(22)).is_empty());
}
