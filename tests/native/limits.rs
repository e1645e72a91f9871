//! Programs that are huge, or whose C would be.

use crate::{Executable, SANITIZE, SHARE_EVERYTHING, Source, text};

#[test]
fn a_huge_body_is_cut_into_pieces() {
    const ROUNDS: usize = 120;
    // Each kind of array is made early, and used or updated on the other side of a cut.
    let make = |i: usize| {
        format!(
            "let {{small_1{i:03} : [2i64]i64}} = [x_1, i_5] : []i64
             let {{table_2{i:03} : [2i64]i64}} = [{i}i64, 7i64] : []i64
             let {{heap_3{i:03} : [x_1]i64}} = iota64(x_1, i_5, {i}i64)
             let {{new_4{i:03} : [x_1]i64}} = heap_3{i:03} with [0i64] = k_9
             let {{either_5{i:03} : [x_1]i64}} = if odd_7 then {{new_4{i:03}}} else {{is_2}} : {{[x_1]i64}}\n"
        )
    };
    let read = |i: usize| {
        format!(
            "let {{small_6{i:03} : [2i64]i64}} = small_1{i:03} with [0i64] = sum_11{:03}
             let {{a_7{i:03} : i64}} = small_6{i:03}[bit_6]
             let {{b_8{i:03} : i64}} = table_2{i:03}[bit_6]
             let {{c_9{i:03} : i64}} = either_5{i:03}[i_5]
             let {{d_10{i:03} : i64}} = apply smad_hi64(b_8{i:03}, c_9{i:03}, a_7{i:03}) : {{i64}}
             let {{e_12{i:03} : i64}} = add64(d_10{i:03}, c_9{i:03})
             let {{sum_11{i:03} : i64}} = add64(e_12{i:03}, sum_11{:03})\n",
            i - 1,
            i - 1
        )
    };
    let statements: String = (1..=ROUNDS).map(make).chain((1..=ROUNDS).map(read)).collect();
    let source = format!(
        r#"let {{k_9 : i64}} = mul64(6i64, 7i64)
        entry("main", {{x: i64}}, {{[]i64, [][]i64, [][]i64}})
        main (x_1 : i64) : {{[x_1]i64, [x_1][2i64]i64, [x_1][x_1]i64}} = {{
          let {{is_2 : [x_1]i64}} = iota64(x_1, 0i64, 1i64)
          let {{p_3 : [x_1]i64, q_4 : [x_1][2i64]i64, r_8 : [x_1][x_1]i64}} =
            map(x_1, {{is_2}}, \ {{i_5 : i64}} : {{i64, [2i64]i64, [x_1]i64}} ->
              let {{bit_6 : i64}} = and64(i_5, 1i64)
              let {{odd_7 : bool}} = eq_i64(bit_6, 1i64)
              let {{sum_11000 : i64}} = 0i64
              {statements}
              in {{sum_11{ROUNDS}, small_6050, either_5002}})
          in {{p_3, q_4, r_8}}
        }}"#
    );
    let source = Source::new("fut_soacs", &source);
    assert!(source.c(&[]).unwrap().matches("RT_APART main_fn0_piece").count() > 3);
    let expected = text(&source.interpret(&[], "5").stdout);
    assert_eq!(expected.lines().count(), 3);
    let check = |flags: &[&str], cflags: &str, args: &[&str]| {
        let executable = Executable::build_with(source.path(), &[&["--passes=none"], flags].concat(), cflags);
        assert_eq!(text(&executable.output(args, "5")), expected);
    };
    check(&[], &format!("{SANITIZE} -O0"), &[]);
    check(&["--threads", "--checked", "-g"], "-O0", &SHARE_EVERYTHING);
}

#[test]
fn copies_of_functions_that_take_an_accumulator_are_bounded() {
    let build = |program: String| Source::new("fut_soacs", &program).c(&[]);
    assert!(build(accumulating_calls(100, 1)).is_ok());
    assert!(build(accumulating_calls(3000, 1)).unwrap_err().contains("nests more than 2000 deep"));
    assert!(build(accumulating_calls(100, 2)).unwrap_err().contains("more than 1000000 statements"));
    let recursive = accumulating_calls(3, 1).replace("apply f0", "apply f1");
    assert!(build(recursive).unwrap_err().contains("`f1` cannot be built"));
}

#[test]
fn a_kernel_of_too_many_dimensions_is_refused() {
    let space: Vec<String> = (10..2500).map(|index| format!("i_{index} < 1i64")).collect();
    let source = format!(
        r#"entry("main", {{}}, {{i64}}) main () : {{i64}} = {{
          let {{xs_1 : {}i64}} = segmap(thread; ; ) ({}) (~flat_2) : {{i64}} {{ return {{returns 1i64}} }}
          in {{0i64}} }}"#,
        "[1i64]".repeat(space.len()),
        space.join(", ")
    );
    let source = Source::new("fut_gpu", &source);
    assert!(source.c(&[]).unwrap_err().contains("more than 2000 deep"));
    assert!(text(&source.interpret(&[], "").stderr).contains("more than 2000 deep"));
}

/// A chain of functions, each of which passes an accumulator to the one before it so many times.
fn accumulating_calls(functions: usize, calls: usize) -> String {
    const ACC: &str = "acc(c_1, [1i64], {i32})";
    let function = |number: usize| {
        let step = |call: usize| match number {
            0 => format!("let {{a_{} : {ACC}}} = update_acc(a_{call}, {{0i64}}, {{1i32}})\n", call + 1),
            _ => format!(
                "let {{a_{} : {ACC}}} = apply f{}(c_1, *a_{call}) : {{*{ACC}}}\n",
                call + 1,
                number - 1
            ),
        };
        let body: String = (2..2 + calls).map(step).collect();
        format!(
            "fun f{number} (c_1 : unit, a_2 : *{ACC}) : {{*{ACC}}} = {{ {body} in {{a_{}}} }}\n",
            2 + calls
        )
    };
    let callees: String = (0..=functions).map(function).collect();
    format!(
        r#"{callees} entry("main", {{}}, {{[]i32}}) main () : {{[1i64]i32}} = {{
          let {{xs_4 : [1i64]i32}} = replicate([1i64], 0i32)
          let {{ys_5 : [1i64]i32}} = with_acc({{([1i64], {{xs_4}})}}, \ {{c_1 : unit, a_2 : {ACC}}} : {{{ACC}}} ->
            let {{a_3 : {ACC}}} = apply f{functions}(c_1, *a_2) : {{*{ACC}}} in {{a_3}})
          in {{ys_5}} }}"#
    )
}
