use expect_test::expect;

use super::*;

/// The sum of products for each pair of indices, with this statement among them.
fn table(passes: &[Pass], statement: &str) -> String {
    let body = format!(
        r"let {{rows_4 : [n_1][n_1]f32}} = replicate([n_1], xs_2)
          let {{table_5 : [n_1][n_1]f32}} = map(n_1, {{is_3}}, \ {{i_6 : i64}} : {{[n_1]f32}} ->
            let {{row_7 : [n_1]f32}} = map(n_1, {{is_3}}, \ {{j_8 : i64}} : {{f32}} ->
              let {{sum_9 : f32}} = loop {{s_10 : f32}} = {{0.0f32}} for k_11:i64 < n_1 do {{
                {statement}
                let {{a_12 : f32}} = rows_4[i_6, k_11]
                let {{b_13 : f32}} = rows_4[k_11, j_8]
                let {{p_14 : f32}} = fmul32(a_12, b_13)
                let {{t_15 : f32}} = fadd32(s_10, p_14)
                in {{t_15}} }}
              in {{sum_9}})
            in {{row_7}})
          in {{table_5}}"
    );
    lines_with(&after(passes, "[n_1][n_1]f32", &body), &["for ", "= rows_4["])
}

#[test]
fn jammed_rows_share_their_loads() {
    expect![[r#"
          for i_44 in 0 .. n_1 parallel {
          for group_48 in 0 .. t_59 parallel {
            for i_47 in 0 .. n_1 parallel {
              for k_11_1 in 0 .. n_1 {
                let a_12_19: f32 = rows_4[n_1 * row_49 + k_11_1]
                let a_12_20: f32 = rows_4[n_1 * row_50 + k_11_1]
                let a_12_21: f32 = rows_4[n_1 * row_51 + k_11_1]
                let a_12_22: f32 = rows_4[n_1 * row_52 + k_11_1]
                let a_12_23: f32 = rows_4[n_1 * row_53 + k_11_1]
                let a_12_24: f32 = rows_4[n_1 * row_54 + k_11_1]
                let a_12_25: f32 = rows_4[n_1 * row_55 + k_11_1]
                let a_12_26: f32 = rows_4[n_1 * row_56 + k_11_1]
                let b_13_2: f32 = rows_4[n_1 * k_11_1 + i_47]
          for i_45 in 8 * t_59 .. n_1 parallel rest {
            for i_46 in 0 .. n_1 parallel {
              for k_11 in 0 .. n_1 {
                let a_12: f32 = rows_4[n_1 * i_45 + k_11]
                let b_13: f32 = rows_4[n_1 * k_11 + i_46]
    "#]]
    .assert_eq(&table(&[Pass::Jam], ""));
}

#[test]
fn rows_that_can_fail_keep_their_order() {
    let check = r#"let {ok_20 : bool} = slt64(k_11, i_6) let {c_21 : unit} = assert(ok_20, {"failed"})"#;
    assert_eq!(table(&[Pass::Jam], check), table(&[], check));
}

#[test]
fn a_transposition_goes_in_tiles() {
    let body = "let {rows_4 : [n_1][n_1]f32} = replicate([n_1], xs_2)
                let {columns_5 : [n_1][n_1]f32} = rearrange(rows_4, (1, 0))
                in {columns_5}";
    expect![[r#"
          for i_2 in 0 .. n_1 parallel {
            copy n_1 from xs_2 to &rows_4[n_1 * i_2]
          for tile_8 in 0 .. t_9 parallel {
            for tile_13 in 0 .. t_14 parallel {
              for i_4 in 16 * tile_8 .. t_11 parallel {
                for i_5 in 16 * tile_13 .. t_16 parallel {
                  let element_6: f32 = rows_4[n_1 * i_5 + i_4]
    "#]]
    .assert_eq(&lines_with(&after(&[Pass::Tiles], "[n_1][n_1]f32", body), &["for ", "rows_4["]));
}
