use expect_test::expect;

use super::*;

/// The instructions of one strip.
fn strip(listing: &str) -> String {
    let lines = listing.lines().skip_while(|line| !line.contains("while more")).skip(3);
    lines.take_while(|line| line.starts_with("        ")).map(|line| format!("{}\n", &line[8..])).collect()
}

#[test]
fn a_loop_that_cc_can_vectorise_is_left_to_it() {
    assert!(
        !map_after(&[Pass::Lanes], "let {x_5 : f32} = xs_2[i_4] let {y_9 : f32} = fmul32(x_5, x_5)")
            .contains("lanes")
    );
}

#[test]
fn lanes_go_on_until_the_last_has_finished() {
    let halving = "let {x_5 : f32} = xs_2[i_4]
                   let {done_6 : bool, y_9 : f32} = loop {go_7 : bool, h_8 : f32} = {true, x_5} while go_7 do {
                     let {half_11 : f32} = fdiv32(h_8, 2.0f32)
                     let {large_12 : bool} = lt32(1.0f32, half_11)
                     in {large_12, half_11} }";
    expect![[r#"
        fun main_fn0(n_1: i64, xs_2: *f32) -> (result_7: *f32) {
          let ys_10: *f32 = alloc [n_1]
          let lanes_10: i64 = lane_count<4>()
          var next_20: i64
          next_20 = 0i64
          let t_21: i64 = add64(0i64, lanes_10)
          let test_22: bool = sle64(8i64, lanes_10)
          let test_23: bool = sle64(t_21, n_1)
          let test_24: bool = logand(test_22, test_23)
          if test_24 {
            lanes of 4 bytes {
              let t_25: i64 = sub64(n_1, lanes_10)
              var more_26: bool
              more_26 = true
              while more_26 {
                let i_9: i64 = smin64(next_20, t_25)
                next_20 = i_9
                let x_5_1: <f32> = xs_2[i_9]
                var done_6_2: <bool>
                let all_11: <bool> = splat(true)
                done_6_2 = all_11
                var y_9_3: <f32>
                y_9_3 = x_5_1
                var running_12: <bool>
                var more_13: bool
                let any_14: bool = any(done_6_2)
                running_12 = done_6_2
                more_13 = any_14
                while more_13 {
                  let mask_15: <bool> = running_12
                  let h_8_4: <f32> = y_9_3
                  let half_11_5: <f32> = fdiv32(h_8_4, 2.0f32)
                  let large_12_6: <bool> = lt32(1.0f32, half_11_5)
                  let test_16: <bool> = select(mask_15, large_12_6, done_6_2)
                  done_6_2 = test_16
                  let t_17: <f32> = select(mask_15, half_11_5, y_9_3)
                  y_9_3 = t_17
                  let test_18: <bool> = logand(mask_15, done_6_2)
                  let any_19: bool = any(test_18)
                  running_12 = test_18
                  more_13 = any_19
                }
                ys_10[i_9] = y_9_3
                let t_27: i64 = add64(i_9, lanes_10)
                let test_28: bool = slt64(t_27, n_1)
                next_20 = t_27
                more_26 = test_28
              }
            }
          }
          for i_8 in next_20 .. n_1 parallel rest {
            let x_5: f32 = xs_2[i_8]
            var done_6: bool
            done_6 = true
            var y_9: f32
            y_9 = x_5
            while done_6 {
              let h_8: f32 = y_9
              let half_11: f32 = fdiv32(h_8, 2.0f32)
              let large_12: bool = lt32(1.0f32, half_11)
              done_6 = large_12
              y_9 = half_11
            }
            ys_10[i_8] = y_9
          }
          result_7 = ys_10
        }
    "#]]
    .assert_eq(&map_after(&[Pass::Lanes], halving));
}

#[test]
fn a_failure_abandons_the_strip_and_a_sum_keeps_its_order() {
    let body = r#"let {sum_4 : f32} = redomap(n_1, {xs_2}, \ {x_5 : f32} : {f32} ->
                    let {ok_6 : bool} = lt32(0.0f32, x_5)
                    let {c_7 : unit} = assert(ok_6, {"not positive"})
                    let {log_8 : f32} = #{c_7} apply log32(x_5) : {f32}
                    in {log_8},
                    {\ {a_9 : f32, b_10 : f32} : {f32} -> let {s_11 : f32} = fadd32(a_9, b_10) in {s_11}, {0.0f32}})
                  in {sum_4}"#;
    expect![[r#"
        let x_5_3: <f32> = xs_2[i_10]
        let ok_6_4: <bool> = lt32(0.0f32, x_5_3)
        let test_12: <bool> = neg_bool(ok_6_4)
        let any_13: bool = any(test_12)
        abandon if any_13
        let log_8_5: <f32> = ~log32(x_5_3)
        for lane_14 in 0 .. lanes_11 {
          let log_8_6: f32 = lane(log_8_5, lane_14)
          let a_9_1: f32 = running_8
          let s_11_2: f32 = fadd32(a_9_1, log_8_6)
          running_8 = s_11_2
        }
        let t_22: i64 = add64(i_10, lanes_11)
        let test_23: bool = sle64(t_22, t_20)
        next_15 = t_22
        more_21 = test_23
    "#]]
    .assert_eq(&strip(&after(&[Pass::Maths, Pass::Lanes], "f32", body)));
}

#[test]
fn a_maximum_looks_at_single_lanes_only_for_a_record() {
    let body = r"let {most_4 : f32} = redomap(n_1, {xs_2}, \ {x_5 : f32} : {f32} -> {x_5},
                   {\ {a_9 : f32, b_10 : f32} : {f32} -> let {m_11 : f32} = fmax32(a_9, b_10) in {m_11}, {-f32.inf}})
                 in {most_4}";
    expect![[r#"
        let x_5_4: <f32> = xs_2[i_9]
        let a_9_3: f32 = running_7
        let all_11: <f32> = splat(a_9_3)
        let test_12: <bool> = lt32(x_5_4, all_11)
        let test_13: <bool> = neg_bool(test_12)
        let record_14: bool = any(test_13)
        if record_14 {
          for lane_15 in 0 .. lanes_10 {
            let x_5_5: f32 = lane(x_5_4, lane_15)
            let a_9_1: f32 = running_7
            let m_11_2: f32 = fmax32(a_9_1, x_5_5)
            running_7 = m_11_2
          }
        }
        let t_23: i64 = add64(i_9, lanes_10)
        let test_24: bool = sle64(t_23, t_21)
        next_16 = t_23
        more_22 = test_24
    "#]]
    .assert_eq(&strip(&after(&[Pass::Lanes], "f32", body)));
}

#[test]
fn the_arrays_of_iterations_are_interleaved() {
    let prefix_sums = r"let {x_5 : f32} = xs_2[i_4]
                        let {sums_6 : [n_1]f32} = scanomap(n_1, {xs_2}, \ {e_7 : f32} : {f32} -> let {p_8 : f32} = fmul32(e_7, x_5) in {p_8},
                          {\ {a_11 : f32, b_12 : f32} : {f32} -> let {s_13 : f32} = fadd32(a_11, b_12) in {s_13}, {0.0f32}})
                        let {y_9 : f32} = sums_6[3i64]";
    expect![[r#"
            let sums_6_1: *f32 = alloc [n_1, lanes_14]
            lanes of 4 bytes {
                  sums_6_1[i_13 * lanes_14] = running_15
                let y_9_7: <f32> = sums_6_1[3 * lanes_14]
            release sums_6_1
            let sums_6: *f32 = alloc [n_1]
              sums_6[i_11] = running_10
            let y_9: f32 = sums_6[3]
            release sums_6
    "#]]
    .assert_eq(&lines_with(&map_after(&[Pass::Lanes], prefix_sums), &["sums_6", "lanes of"]));
}

#[test]
fn updates_of_an_accumulator_inside_a_loop_keep_all_iterations_in_order() {
    let body = r"let {own_4 : [n_1]f32} = copy(xs_2)
                 let {all_5 : [n_1]f32} = with_acc({([n_1], {own_4})}, \ {c_6 : unit, a_7 : ACC} : {ACC} ->
                   let {b_8 : ACC} = map(n_1, {is_3, a_7}, \ {i_9 : i64, d_10 : ACC} : {ACC} ->
                     let {e_11 : ACC} = loop {f_12 : ACC} = {d_10} for k_13:i64 < i_9 do {
                       let {g_14 : ACC} = update_acc(f_12, {k_13}, {1.0f32}) in {g_14} }
                     in {e_11})
                   in {b_8})
                 in {all_5}";
    let listing = after(&[Pass::AllLanes], "[n_1]f32", &body.replace("ACC", "acc(c_6, [n_1], {f32})"));
    expect![[r#"
          for i_2 in 0 .. n_1 parallel but for own_4 {
            for k_13 in 0 .. i_2 {
    "#]]
    .assert_eq(&lines_with(&listing, &["for ", "lanes"]));
}
