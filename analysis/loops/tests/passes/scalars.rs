use expect_test::expect;

use super::*;

#[test]
fn what_is_known_or_unused_goes() {
    let body = r"let {sums_5 : [n_1]f32, unused_6 : [n_1]f32} = map(n_1, {xs_2}, \ {x_7 : f32} : {f32, f32} ->
                   let {square_8 : f32} = fpow32(x_7, 2.0f32)
                   let {again_9 : f32} = if true then { let {a_11 : f32} = fmul32(x_7, x_7) in {a_11} } else {x_7} : {f32}
                   let {sum_12 : f32} = fadd32(square_8, again_9)
                   in {sum_12, x_7})
                 in {sums_5}";
    expect![[r#"
        fun main_fn0(n_1: i64, xs_2: *f32) -> (result_1: *f32) {
          let sums_5: *f32 = alloc [n_1]
          for i_2 in 0 .. n_1 parallel {
            let x_7: f32 = xs_2[i_2]
            let square_8: f32 = fmul32(x_7, x_7)
            let sum_12: f32 = fadd32(square_8, square_8)
            sums_5[i_2] = sum_12
          }
          result_1 = sums_5
        }
    "#]]
    .assert_eq(&after(&[], "[n_1]f32", body));
}

#[test]
fn a_copy_is_read_in_its_source_unless_either_changes() {
    let copies = |update: &str| {
        let body = format!(
            "let {{own_4 : [n_1]f32}} = copy(xs_2)
             let {{twin_5 : [n_1]f32}} = copy(own_4)
             {update}
             let {{a_7 : f32}} = twin_5[1i64]
             let {{b_8 : f32}} = new_6[1i64]
             in {{a_7, b_8}}"
        );
        after(&[Pass::Copies], "f32, f32", &body).matches("copy ").count()
    };
    assert_eq!(copies("let {new_6 : [n_1]f32} = own_4"), 0);
    assert_eq!(copies("let {new_6 : [n_1]f32} = own_4 with [1i64] = 0.0f32"), 2);
}

#[test]
fn a_maths_function_is_exact_if_an_integer_or_a_check_depends_on_it() {
    let is_approximate = |use_: &str| {
        let statements =
            format!("let {{x_5 : f32}} = xs_2[i_4] let {{y_9 : f32}} = apply sin32(x_5) : {{f32}} {use_}");
        let kept = "let {small_6 : bool} = lt32(y_9, 0.5f32)";
        map_after(&[Pass::Maths], &statements.replace("SMALL", kept)).contains("~sin32")
    };
    assert!(is_approximate(""));
    assert!(!is_approximate(
        r#"let {same_7 : bool} = eq_f32(y_9, x_5) let {t_8 : bool} = trace("same", same_7)"#
    ));
    assert!(!is_approximate(r#"SMALL let {c_7 : unit} = assert(small_6, {"too large"})"#));
    assert!(!is_approximate(r#"let {k_7 : i32} = fptosi f32 y_9 to i32 let {t_8 : i32} = trace("k", k_7)"#));
    assert!(!is_approximate(
        r#"SMALL let {k_7 : i32} = if small_6 then {1i32} else {2i32} : {i32} let {t_8 : i32} = trace("k", k_7)"#
    ));
}

#[test]
fn the_interior_of_a_stencil_neither_clamps_nor_wraps() {
    let stencil = "let {left_5 : i64} = sub64(i_4, 2i64)
                   let {clamped_6 : i64} = smax64(0i64, left_5)
                   let {right_7 : i64} = add64(i_4, 3i64)
                   let {wrapped_8 : i64} = smod64(right_7, n_1)
                   let {a_11 : f32} = xs_2[clamped_6]
                   let {b_12 : f32} = xs_2[wrapped_8]
                   let {y_9 : f32} = fadd32(a_11, b_12)";
    expect![[r#"
        fun main_fn0(n_1: i64, xs_2: *f32) -> (result_4: *f32) {
          let ys_10: *f32 = alloc [n_1]
          let t_7: i64 = smin64(2i64, n_1)
          let t_8: i64 = smin64(n_1, 4611686018427387903i64)
          let t_9: i64 = smax64(t_8, -4611686018427387904i64)
          let t_10: i64 = add64(t_9, -3i64)
          let t_11: i64 = smin64(n_1, t_10)
          let t_12: i64 = smax64(t_11, t_7)
          for side_13 in 0 .. 2 rare {
            let test_14: bool = eq_i64(side_13, 0i64)
            let t_15: i64 = select(test_14, 0i64, t_12)
            let t_16: i64 = select(test_14, t_7, n_1)
            for i_5 in t_15 .. t_16 rare {
              let left_5: i64 = sub64(i_5, 2i64)
              let clamped_6: i64 = smax64(0i64, left_5)
              let right_7: i64 = add64(i_5, 3i64)
              let wrapped_8: i64 = smod64(right_7, n_1)
              let a_11: f32 = xs_2[clamped_6]
              let b_12: f32 = xs_2[wrapped_8]
              let y_9: f32 = fadd32(a_11, b_12)
              ys_10[i_5] = y_9
            }
            if test_14 {
              for i_6 in t_7 .. t_12 parallel {
                let a_11_1: f32 = xs_2[i_6 - 2]
                let b_12_2: f32 = xs_2[i_6 + 3]
                let y_9_3: f32 = fadd32(a_11_1, b_12_2)
                ys_10[i_6] = y_9_3
              }
            }
          }
          result_4 = ys_10
        }
    "#]]
    .assert_eq(&map_after(&[Pass::Edges], stencil));
}

#[test]
fn a_check_that_the_bounds_of_the_loop_imply_goes() {
    let read = r#"let {is_inside_5 : bool} = slt64(i_4, n_1)
                  let {c_6 : unit} = assert(is_inside_5, {"outside"})
                  let {y_9 : f32} = #{c_6} xs_2[i_4]"#;
    expect![[r#"
          for i_2 in 0 .. n_1 parallel {
    "#]]
    .assert_eq(&lines_with(&map_after(&[Pass::Edges], read), &["for ", "check"]));
}
