use std::ops::ControlFlow;

use super::*;
use crate::fixture;

struct Silent;

impl Monitor for Silent {
    fn trace(&mut self, _line: &str) {}

    fn poll(&mut self, _steps: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// `body` has `n_1`, which is 40, and `functions` follow it.
fn profile(body: &str, functions: &str) -> Profile {
    let text = format!(
        "entry(\"main\", {{n: i64}}, i64) main (n_1 : i64) : {{i64}} = {{{body} in {{n_1}} }}{functions}"
    );
    let (db, file) = fixture::file(&text);
    Runnable::new(&db, file).unwrap().profile(&text, "main", b"40", &[], &mut Silent).unwrap()
}

fn work_by_line(profile: &Profile) -> Vec<(u32, u64)> {
    profile.source_lines.iter().map(|(source, cost)| (source.line, cost.work)).sorted().collect()
}

fn accesses(profile: &Profile) -> Vec<String> {
    let describe =
        |it: &Access| format!("{} {}{}", it.array, it.kind.name(), if it.is_uncoalesced { "!" } else { "" });
    profile.accesses.iter().map(describe).sorted().collect()
}

#[test]
fn a_statement_without_provenance_goes_by_its_surroundings_its_body_or_its_callers() {
    let profile = profile(
        r#""a.fut:1:1-2" let {x_2 : i64} = apply shared(n_1) : {i64}
        let {y_3 : i64} = loop {z_4 : i64} = {0i64} for i_5:i64 < 3i64 do {
          "a.fut:2:1-2->a.fut:3:1-2" let {w_6 : i64} = apply shared(z_4) : {i64}
          let {v_7 : i64} = add64(w_6, i_5)
          in {v_7} }"#,
        r#"fun shared (a_10 : i64) : {i64} = {
          "/prelude/math.fut:9:1-2" let {b_11 : i64} = add64(a_10, 1i64)
          let {c_12 : i64} = add64(b_11, 1i64)
          in {c_12} }"#,
    );
    assert_eq!(work_by_line(&profile), [(1, 1 + 2), (2, 1 + 3), (3, 3 * (1 + 2))]);
    assert_eq!(profile.total.work, 16);
}

#[test]
fn a_launch_needs_a_grid_and_small_ones_in_a_loop_are_a_finding() {
    let profile = profile(
        "let {x_2 : i64} = loop {y_3 : i64} = {0i64} for i_4:i64 < 4i64 do {
          let {ys_5 : [i_4]i64} = segmap(thread; ; grid=i_4; blocksize=1i64) (t_6 < i_4) (~p_7) : {i64} { return {returns t_6} }
          in {y_3} }",
        "",
    );
    assert_eq!(
        profile.findings[0].message,
        "The `segmap` of `ys_5` is launched 3 times, with only 6 threads in all."
    );
}

#[test]
fn layouts_that_the_compiler_has_yet_to_choose_are_not_blamed() {
    let profile = profile(
        "let {xss_2 : [n_1][n_1]i64} = replicate([n_1][n_1], 1i64)
        let {rows_3 : [n_1][n_1]i64} = segmap(thread; ; grid=n_1; blocksize=1i64) (t_4 < n_1) (~p_5) : {[n_1]i64} {
          let {row_6 : [n_1]i64} = xss_2[t_4, 0i64 :+ n_1 * 1i64]
          let {own_7 : [n_1]i64} = copy(row_6)
          return {returns own_7} }
        let {out_8 : [1i64][n_1]i64} = segmap(block; ; grid=1i64; blocksize=n_1) (b_9 < 1i64) (~q_10) : {[n_1]i64} {
          let {tile_11 : [n_1][n_1]i64} = replicate([n_1][n_1], 2i64)
          let {column_12 : [n_1]i64} = segmap(inblock; ) (u_13 < n_1) (~r_14) : {i64} {
            let {x_15 : i64} = tile_11[u_13, 0i64]
            return {returns x_15} }
          return {returns column_12} }",
        "",
    );
    assert_eq!(
        accesses(&profile),
        ["column_12 coalesced", "row_6 strided!", "rows_3 strided", "tile_11 strided"]
    );
}

#[test]
fn a_stride_may_change_between_launches_and_dense_reads_are_not_blamed() {
    let profile = profile(
        "let {halves_2 : [999i64]i64} = replicate([999i64], 1i64)
        let {steps_3 : [999i64]i64} = replicate([999i64], 1i64)
        let {x_4 : i64} = loop {step_5 : i64} = {2i64} for i_6:i64 < 3i64 do {
          let {ys_7 : [n_1]i64} = segmap(thread; ; grid=n_1; blocksize=1i64) (t_8 < n_1) (~p_9) : {i64} {
            let {half_10 : i64} = sdiv64(t_8, 2i64)
            let {a_11 : i64} = halves_2[half_10]
            let {at_12 : i64} = mul64(t_8, step_5)
            let {b_13 : i64} = steps_3[at_12]
            return {returns b_13} }
          let {next_14 : i64} = mul64(step_5, 2i64)
          in {next_14} }",
        "",
    );
    assert_eq!(accesses(&profile), ["halves_2 irregular", "steps_3 strided!", "ys_7 coalesced"]);
    assert_eq!(
        profile.marks[0].message,
        "Neighbouring threads read elements of `steps_3` that are typically 4 apart, 120 times."
    );
}

#[test]
fn kernels_of_two_dumps_are_paired_whatever_their_tags() {
    let counting = |tag: u32, bound: &str| {
        let body = format!("let {{j_{tag} : i64}} = add64(y_3, i_4) in {{j_{tag}}}");
        profile(
            &format!(
                "let {{x_1{tag} : i64}} = loop {{y_3 : i64}} = {{0i64}} for i_4:i64 < {bound} do {{ {body} }}"
            ),
            "",
        )
    };
    let [long, short, same] = [counting(7, "n_1"), counting(8, "2i64"), counting(9, "40i64")];
    let threads = long.compare(&short).kernels.into_iter().map(|pair| pair.map(|it| it.unwrap().threads));
    assert_eq!(threads.collect_vec(), [[40, 2]]);
    assert!(long.compare(&same).kernels.is_empty());
}

#[test]
fn sequential_code_is_as_deep_as_its_work() {
    let text = r#"entry("main", {}, i64) main () : {i64} = {
        let {last_1 : i64} = loop {size_2 : i64} = {1i64} for i_3:i64 < 5i64 do {
          let {xs_4 : [size_2]i64} = replicate([size_2], 0i64)
          let {twice_5 : i64} = add64(size_2, size_2)
          in {twice_5} }
        in {last_1} }"#;
    let db = db::Database::default();
    let file = db.open(text.to_owned(), Some(Rep::Seq));
    let profile = Runnable::new(&db, file).unwrap().profile(text, "main", b"", &[], &mut Silent).unwrap();
    assert_eq!([profile.depth, profile.total.work], [1 + 5 * 2 + 31; 2]);
}

#[test]
fn the_host_does_not_wait_for_a_unit() {
    let profile = profile(
        "let {units_2 : [1i64]unit, sizes_3 : [1i64]i64} = gpu : {unit, i64} { {(), n_1} }
        let {unit_4 : unit} = units_2[0i64]
        let {size_5 : i64} = sizes_3[0i64]",
        "",
    );
    assert_eq!((profile.total.launches, profile.total.host_reads), (1, 1));
}
