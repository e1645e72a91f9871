//! The memory of kernels, and races between their threads.

use expect_test::expect;
use futhark_ir_eval::{Options, Settings, Shuffle};

use crate::{shown, shown_with};

fn checking() -> Options {
    Options { check_memory: true, ..Options::default() }
}

fn at(block: &str, offset: &str, size: &str) -> String {
    format!("@ {block} -> {{offset: {offset}; strides: [1i64]; shape: [{size}]}}")
}

/// Each of 40 threads, on a grid of 8, makes an array of its own in `own_2`.
fn with_scratch(level: &str, space: &str, offset: &str, bytes: u32) -> String {
    let (own, result) = (at("own_2", offset, "1i64"), at("out_1", "0i64", "40i64"));
    let (alloc, ty) = if space.is_empty() {
        (String::new(), "mem".to_owned())
    } else {
        (format!(", {space}"), format!("mem{space}"))
    };
    format!(
        r#"entry("main", {{}}, i64) main () : {{i64}} = {{
        let {{out_1 : {ty}}} = alloc(320i64{alloc})
        let {{own_2 : {ty}}} = alloc({bytes}i64{alloc})
        let {{ys_3 : [40i64]i64 {result}}} = segmap({level}) (i_4 < 40i64) (~flat_5) : {{i64}} {{
          let {{t_6 : [1i64]i64 {own}}} = replicate([1i64], i_4)
          let {{x_7 : i64}} = t_6[0i64]
          return {{returns x_7}} }}
        let {{y_8 : i64}} = ys_3[39i64]
        in {{y_8}} }}"#
    )
}

const GRID: &str = "thread; virtualise; grid=2i64; blocksize=4i64";

#[test]
fn an_expanded_allocation_needs_one_part_for_each_physical_thread() {
    assert_eq!(shown(&with_scratch(GRID, "@device", "flat_5", 64), "", &checking()), "39i64");
    expect![[r#"
        5: element [0] of what is taken of `t_6` is at byte 56, outside the 56 bytes of `own_2`
        3: `own_2` gets its size here
        4: with i_4 = 7"#]]
    .assert_eq(&shown(&with_scratch(GRID, "@device", "flat_5", 56), "", &checking()));
}

#[test]
fn a_dropped_offset_is_a_race_with_one_report_in_any_order() {
    let text = with_scratch(GRID, "@device", "0i64", 64);
    let report = shown(&text, "", &checking());
    expect![[r#"
        5: a race for byte 0 of `own_2`: the thread with i_4 = 1 writes element [0] of what is taken of `t_6` there, and the thread with i_4 = 0 writes the same bytes
        5: the thread with i_4 = 0 writes them here
        3: `own_2` is made here
        4: with i_4 = 1"#]].assert_eq(&report);
    for seed in 0..4 {
        let mut settings = Settings::from(checking());
        settings.shuffle = Some(Shuffle::Run(seed));
        assert_eq!(shown_with(&text, "", &settings), report);
    }
}

#[test]
fn the_iterations_of_a_multicore_race_too() {
    assert_eq!(shown(&with_scratch("", "", "i_4", 320), "", &checking()), "39i64");
    assert!(
        shown(&with_scratch("", "", "0i64", 8), "", &checking()).contains("a race for byte 0 of `own_2`")
    );
}

/// A kernel reads an array at `index`, and writes its results to `block`.
fn read_and_write(index: &str, block: &str) -> String {
    let (input, result) = (at("a_1", "0i64", "20i64"), at(block, "0i64", "20i64"));
    format!(
        r#"entry("main", {{}}, i64) main () : {{i64}} = {{
        let {{a_1 : mem@device}} = alloc(160i64, @device)
        let {{b_2 : mem@device}} = alloc(160i64, @device)
        let {{xs_3 : [20i64]i64 {input}}} = replicate([20i64], 7i64)
        let {{ys_4 : [20i64]i64 {result}}} =
          segmap(thread; ; grid=5i64; blocksize=4i64) (i_5 < 20i64) (~flat_6) : {{i64}} {{
            let {{x_7 : i64}} = xs_3[{index}]
            return {{returns x_7}} }}
        let {{y_8 : i64}} = ys_4[0i64]
        in {{y_8}} }}"#
    )
}

#[test]
fn a_kernel_may_work_in_place_only_on_each_threads_own_element() {
    assert_eq!(shown(&read_and_write("i_5", "a_1"), "", &checking()), "7i64");
    assert_eq!(shown(&read_and_write("19i64", "b_2"), "", &checking()), "7i64");
    // The values are the same, so only the race shows it.
    expect![[r#"
        8: a race for byte 152 of `a_1`: the thread with i_5 = 19 writes the element of `ys_4` there, and the thread with i_5 = 0 reads the same bytes
        7: the thread with i_5 = 0 reads them here
        2: `a_1` is made here
        6: with i_5 = 19"#]].assert_eq(&shown(&read_and_write("19i64", "a_1"), "", &checking()));
}

#[test]
fn a_kernel_that_reads_what_was_overwritten_is_caught_among_many_threads() {
    let overwrite = format!(
        "let {{z_9 : [1i64]i64 {}}} = replicate([1i64], 8i64) let {{ys_4",
        at("a_1", "13i64", "1i64")
    );
    let text = read_and_write("i_5", "b_2").replace("let {ys_4", &overwrite);
    expect![[r#"
        7: the element of `xs_3` should be 7i64, but `z_9` has overwritten it in `a_1`
        5: `z_9` is written here
        4: `xs_3` is placed here
        6: with i_5 = 13"#]]
    .assert_eq(&shown(&text, "", &checking()));
}

/// Each block fills a tile, and then reads it backwards.
fn through_a_tile(tile_memory: &str, outer_alloc: &str, inner_alloc: &str) -> String {
    let (tile, row) = (at(tile_memory, "0i64", "4i64"), at("row_9", "0i64", "4i64"));
    format!(
        r#"entry("main", {{}}, i64) main () : {{i64}} = {{
        let {{out_1 : mem@device}} = alloc(64i64, @device) {outer_alloc}
        let {{ys_3 : [2i64][4i64]i64 @ out_1 -> {{offset: 0i64; strides: [4i64, 1i64]; shape: [2i64, 4i64]}}}} =
          segmap(block; ; grid=2i64; blocksize=4i64) (b_4 < 2i64) (~block_5) : {{[4i64]i64}} {{ {inner_alloc}
            let {{tile_6 : [4i64]i64 {tile}}} =
              segmap(inblock; ) (i_7 < 4i64) (~flat_8) : {{i64}} {{ return {{returns i_7}} }}
            let {{row_9 : mem@shared}} = alloc(32i64, @shared)
            let {{back_10 : [4i64]i64 {row}}} = segmap(inblock; ) (j_11 < 4i64) (~flat_12) : {{i64}} {{
              let {{k_13 : i64}} = sub64(3i64, j_11)
              let {{x_14 : i64}} = tile_6[k_13]
              return {{returns x_14}} }}
            return {{returns back_10}} }}
        let {{y_15 : i64}} = ys_3[1i64, 0i64]
        in {{y_15}} }}"#
    )
}

#[test]
fn a_barrier_orders_the_threads_of_a_block_but_not_two_blocks() {
    let shared = through_a_tile("t_2", "", "let {t_2 : mem@shared} = alloc(32i64, @shared)");
    assert_eq!(shown(&shared, "", &checking()), "3i64");
    let global = through_a_tile("t_2", "let {t_2 : mem@device} = alloc(32i64, @device)", "");
    expect![[r#"
        6: a race for byte 0 of `t_2`: the thread with b_4 = 1, i_7 = 0 writes the element of `tile_6` there, and the thread with b_4 = 0, i_7 = 0 writes the same bytes
        6: the thread with b_4 = 0, i_7 = 0 writes them here
        2: `t_2` is made here
        6: with i_7 = 0
        4: with b_4 = 1"#]].assert_eq(&shown(&global, "", &checking()));
}

#[test]
fn a_thread_cannot_read_the_registers_of_another() {
    let text = through_a_tile("t_2", "", "let {t_2 : mem@i64} = alloc(8i64, @i64)")
        .replace("t_2 -> {offset: 0i64; strides: [1i64]", "t_2 -> {offset: 0i64; strides: [0i64]");
    assert_eq!(shown(&text.replace("tile_6[k_13]", "tile_6[j_11]"), "", &checking()), "0i64");
    assert!(shown(&text, "", &checking()).contains("the element of `tile_6` should be 3i64"));
}

#[test]
fn updates_of_an_accumulator_may_collide_but_not_with_a_read() {
    let program = |block: &str| {
        let (bins, input) = (at("a_1", "0i64", "1i64"), at(block, "0i64", "1i64"));
        format!(
            r#"entry("main", {{}}, i64) main () : {{i64}} = {{
            let {{a_1 : mem@device}} = alloc(8i64, @device)
            let {{b_2 : mem@device}} = alloc(8i64, @device)
            let {{xs_3 : [1i64]i64 {input}}} = replicate([1i64], 5i64)
            let {{bins_4 : [1i64]i64 {bins}}} = replicate([1i64], 5i64)
            let {{out_5 : [1i64]i64 {bins}}} = with_acc({{([1i64], {{bins_4}})}},
              \ {{c_6 : unit, acc_7 : acc(c_6, [1i64], {{i64}})}} : {{acc(c_6, [1i64], {{i64}})}} ->
                let {{all_8 : acc(c_6, [1i64], {{i64}})}} =
                  segmap(thread; ; grid=5i64; blocksize=4i64) (i_9 < 20i64) (~flat_10) : {{acc(c_6, [1i64], {{i64}})}} {{
                    let {{x_11 : i64}} = xs_3[0i64]
                    let {{new_12 : acc(c_6, [1i64], {{i64}})}} = update_acc(acc_7, {{0i64}}, {{x_11}})
                    return {{returns new_12}} }}
                in {{all_8}})
            let {{y_13 : i64}} = out_5[0i64]
            in {{y_13}} }}"#
        )
    };
    assert_eq!(shown(&program("b_2"), "", &checking()), "5i64");
    expect![[r#"
        10: a race for byte 0 of `a_1`: the thread with i_9 = 1 reads the element of `xs_3` there, and the thread with i_9 = 0 updates the same bytes
        11: the thread with i_9 = 0 updates them here
        2: `a_1` is made here
        9: with i_9 = 1"#]].assert_eq(&shown(&program("a_1"), "", &checking()));
}

#[test]
fn the_flat_index_is_the_physical_thread() {
    let text = read_and_write("i_5", "b_2")
        .replace("returns x_7", "returns flat_6")
        .replace("ys_4[0i64]", "ys_4[19i64]");
    assert_eq!(shown(&text.replace("grid=5i64", "grid=2i64"), "", &checking()), "3i64");
}
