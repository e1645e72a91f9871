//! Loops that are reshaped or shared among threads, and arrays that are created in place.

use std::fs;

use crate::{Executable, SANITIZE, SHARE_EVERYTHING, Source, futhark_ir, programs_folder, run, text};

const ENTRIES: [&str; 7] =
    ["stencil", "column_sums", "fibonacci", "transpose", "compose", "histogram", "borrow"];
/// Around the edges of a stencil, a tile, a strip of lanes, and the number of chunks.
const SIZES: [u32; 11] = [0, 1, 2, 3, 4, 15, 17, 25, 256, 257, 600];

#[test]
fn every_size_gives_the_results_of_the_interpreter() {
    let source = programs_folder().join("shapes.fut_soacs");
    let sequential = Executable::build(&source, SANITIZE);
    let threaded = Executable::build_with(&source, &["--threads"], "");
    for (entry, size) in ENTRIES.into_iter().flat_map(|entry| SIZES.map(|size| (entry, size.to_string()))) {
        let args = ["-e", entry, "-b"];
        let expected = run(futhark_ir().arg("run").arg(&source).args(args), &size).stdout;
        assert_eq!(sequential.output(&args, &size), expected, "{entry} {size}");
        // Sharing the inner loop of a single column would regroup its floats.
        if (entry, size.as_str()) != ("column_sums", "1") {
            assert_eq!(
                threaded.output(&[&args[..], &SHARE_EVERYTHING].concat(), &size),
                expected,
                "{entry} {size}"
            );
        }
    }
}

#[test]
fn each_kind_of_nest_can_be_shared() {
    let c = emit("shapes.fut_soacs", &["--threads"]);
    for (name, passes) in
        [("entry_stencil", 1), ("entry_fibonacci", 1), ("entry_compose", 2), ("entry_histogram", 1)]
    {
        assert_eq!(function(&c, name).matches("RT_SHARE(").count(), passes, "{name}");
    }
}

#[test]
fn an_array_is_created_where_it_would_be_copied_to() {
    let c = emit("destinations.fut_soacs", &[]);
    assert_eq!(function(&c, "entry_fill_row").matches("rt_alloc(").count(), 0);
    assert_eq!(function(&c, "entry_fill_row_in_loop").matches("rt_alloc(").count(), 0);
    assert_eq!(function(&c, "entry_join").matches("rt_alloc(").count(), 1);
}

#[test]
fn a_function_with_many_loops_is_compiled_once() {
    let reductions = (0..8).map(|index| {
        let (sum, state, counter, next) = (index + 2, index + 20, index + 30, index + 40);
        format!(
            "let {{x_{sum} : i64}} = loop {{s_{state} : i64}} = {{x_{}}} for i_{counter}:i64 < n_50 do {{
               let {{t_{next} : i64}} = xs_51[s_{state}] in {{t_{next}}} }}\n",
            index + 1
        )
    });
    let source = format!(
        r#"fun chase (n_50 : i64, xs_51 : [n_50]i64, x_1 : i64) : {{i64}} = {{ {} in {{x_9}} }}
        entry("main", {{xs: []i64}}, {{i64, i64}}) entry_main (n_1 : i64, xs_2 : [n_1]i64) : {{i64, i64}} = {{
          let {{a_3 : i64}} = apply chase(n_1, xs_2, 0i64) : {{i64}}
          let {{b_4 : i64}} = apply chase(n_1, xs_2, 1i64) : {{i64}}
          in {{a_3, b_4}}
        }}"#,
        reductions.collect::<String>()
    );
    let c = text(&run(futhark_ir().args(["build", "--emit", "c", "-"]), source).stdout);
    assert_eq!(function(&c, "entry_main").matches("chase_fn").count(), 2);
}

#[test]
fn each_line_of_c_names_the_line_of_its_statement() {
    let source = fs::read_to_string(programs_folder().join("destinations.fut_soacs")).unwrap();
    let line = source.lines().position(|line| line.contains("let {top_9")).unwrap() + 1;
    assert!(emit("destinations.fut_soacs", &["-g"]).contains(&format!("#line {line}\n  i64 top_9 =")));
}

fn emit(program: &str, flags: &[&str]) -> String {
    let args = ["build", "--passes", "none", "--emit", "c"];
    let output = futhark_ir().args(args).args(flags).arg(programs_folder().join(program)).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout)
}

/// The body of the C function for this function of the IR.
fn function<'a>(c: &'a str, name: &str) -> &'a str {
    let (_, rest) = c.rsplit_once(&format!("static void {name}_fn")).unwrap();
    rest.split_once("\n}\n").unwrap().0
}

#[test]
fn vector_maths_differs_by_a_few_last_bits_unless_it_is_turned_off() {
    let source = Source::new(
        "fut_soacs",
        r#"entry("main", {n: i64}, {[]f64}) main (n_1 : i64) : {[n_1]f64} = {
          let {is_2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
          let {ys_3 : [n_1]f64} = map(n_1, {is_2}, \ {i_4 : i64} : {f64} ->
            let {x_5 : f64} = sitofp i64 i_4 to f64
            let {y_6 : f64} = apply sin64(x_5) : {f64}
            in {y_6})
          in {ys_3} }"#,
    );
    let bits = |flags: &[&str]| -> Vec<i64> {
        let output = Executable::build_with(source.path(), flags, "").output(&["-b"], "5000");
        output
            .rchunks_exact(8)
            .take(5000)
            .map(|bytes| i64::from_le_bytes(bytes.try_into().unwrap()))
            .collect()
    };
    let scalar = bits(&["--loop-passes"]);
    assert_eq!(bits(&["--exact-maths"]), scalar);
    assert!(bits(&[]).iter().zip(&scalar).all(|(x, y)| x.abs_diff(*y) <= 4));
    assert!(source.c(&[]).unwrap().contains("RT_MATHS_F64(v_sin"));
}

#[test]
fn loops_are_printed_under_the_lines_that_they_come_from() {
    let program = programs_folder().join("destinations.fut_soacs");
    let line =
        fs::read_to_string(&program).unwrap().lines().position(|line| line.contains("let {top_9")).unwrap()
            + 1;
    let loops = text(
        &futhark_ir().args(["build", "--passes=none", "--emit=loops"]).arg(program).output().unwrap().stdout,
    );
    let (_, after) = loops.split_once(&format!("# destinations.fut_soacs:{line}  let {{top_9")).unwrap();
    assert!(after.lines().nth(1).unwrap().starts_with("  let top_9: i64 = "), "{loops}");
}

#[test]
fn an_endless_iteration_does_not_hide_the_failure_of_an_earlier_one() {
    let source = Source::new(
        "fut_soacs",
        r#"entry("main", {xs: []f32}, {[]f32}) main (n_1 : i64, xs_2 : [n_1]f32) : {[n_1]f32} = {
          let {ys_3 : [n_1]f32} = map(n_1, {xs_2}, \ {x_4 : f32} : {f32} ->
            let {done_5 : bool, y_6 : f32} = loop {go_7 : bool, h_8 : f32} = {true, x_4} while go_7 do {
              let {half_9 : f32} = fmul32(h_8, 0.5f32)
              let {large_10 : bool} = lt32(1.0f32, half_9)
              in {large_10, half_9} }
            let {ok_11 : bool} = lt32(0.0f32, y_6)
            let {c_12 : unit} = assert(ok_11, {"not positive"})
            let {z_13 : f32} = #{c_12} y_6
            in {z_13})
          in {ys_3} }"#,
    );
    let executable = Executable::build_with(source.path(), &["--loop-passes=simplify,all-lanes"], "");
    assert_eq!(executable.error(&[], "[-1, inf, 1, 1, 1]"), "Error: not positive\n");
}

#[test]
fn the_operator_of_a_shared_kernel_may_use_its_index() {
    let source = Source::new(
        "fut_mc",
        r#"entry("main", {n: i64}, {i64}) main (n_1 : i64) : {i64} = {
          let {sum_2 : i64} = segred() (i_3 < n_1) (~flat_4) : {i64} { return {returns i_3} }
            ({0i64}, , \ {a_5 : i64, b_6 : i64} : {i64} ->
              let {offset_7 : i64} = mul64(flat_4, 8i64)
              let {c_8 : i64} = add64(a_5, b_6)
              in {c_8})
          in {sum_2} }"#,
    );
    let executable = Executable::build_with(source.path(), &["--passes=none", "--threads"], "");
    assert_eq!(text(&executable.output(&SHARE_EVERYTHING, "100")), "4950i64\n");
}

#[test]
fn a_final_lambda_runs_although_it_gives_its_parameter_back() {
    let source = Source::new(
        "fut_soacs",
        r#"entry("main", {xs: []i64}, []i64) main (n_1 : i64, xs_2 : [n_1]i64) : {[n_1]i64} = {
          let {sums_3 : [n_1]i64} = scanomap(n_1, {xs_2}, \ {x_4 : i64} : {i64} -> {x_4},
            {\ {a_5 : i64, b_6 : i64} : {i64} -> let {c_7 : i64} = add64(a_5, b_6) in {c_7}, {0i64}},
            \ {sum_8 : i64} : {i64} ->
              let {ok_9 : bool} = slt64(sum_8, 5i64)
              let {c_10 : unit} = assert(ok_9, {"too much"})
              in {sum_8})
          in {sums_3} }"#,
    );
    let executable = Executable::build_with(source.path(), &["--passes=none"], "");
    assert_eq!(executable.error(&[], "[1, 2, 3]"), "Error: too much\n");
}
