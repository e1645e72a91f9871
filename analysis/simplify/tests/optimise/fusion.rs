//! Each kind of fusion and each refusal.

mod harness;
mod statements;

use expect_test::expect;

use self::harness::{check, check_latest};
use self::statements::*;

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
            sum_10 is in c_13: horizontal fusion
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
            a_11 not fused: a scan cannot feed c_13
            b_12 is in c_13: vertical fusion
        "#]],
    );
    check_latest(
        &[scan("a_10", "xs_2"), reduce("sum_11", "a_10")],
        "sum_11",
        expect![[r#"
            scanomap/1, redomap/1
            a_10 not fused: a scan cannot feed sum_11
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
            a_10 is in c_13: fusion through a view
            b_12 is in c_13: vertical fusion
        "#]],
    );
    let transpose = "let {b_11 : [n_1][n_1]i64} = rearrange(a_10, (1, 0))";
    check(
        &[table("a_10"), transpose.to_owned(), nest("c_12", "b_11")],
        "c_12",
        expect![[r#"
            map/1(map/1)
            a_10 is in c_12: fusion through a view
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
            a_10 is in c_13: fusion through a view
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
            a_10 is in c_12: fusion through a view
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
            a_10 is in s_15: fusion through a view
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
            a_10 is in s_14: fusion through a view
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
            a_10 not fused: its input is consumed in between at u_11 before b_12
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
            a_10 not fused: its input is consumed by b_11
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
            a_10 not fused: also used besides by b_11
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
            a_10 not fused: a whole result of its SOAC is needed by b_12
        "#]],
    );
    let read = "let {first_11 : i64} = a_10[0i64]".to_owned();
    let stms = [map("a_10", "xs_2"), read, lookup("let {y_14 : i64} = add64(x_13, first_11)")];
    check(
        &stms,
        "b_12",
        expect![[r#"
            map/1, map/1
            a_10 not fused: a result of its SOAC is needed in between at first_11 before b_12
        "#]],
    );
    check(
        &[hist("a_10", "ys_3", "xs_2"), map("b_11", "a_10")],
        "b_11",
        expect![[r#"
            hist/1, map/1
            a_10 not fused: it must be complete before b_11
        "#]],
    );
    check(
        &[with_acc("a_10", "ys_3", "xs_2"), map("b_11", "a_10")],
        "b_11",
        expect![[r#"
            with_acc/1(map/1), map/1
            a_10 not fused: it must be complete before b_11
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
            a_10 not fused: no SOAC does both its work and that of c_12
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
            a_10 not fused: its attributes differ from those of b_11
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
