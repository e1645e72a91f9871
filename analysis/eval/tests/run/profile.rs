use futhark_ir_eval::profile::{Counts, Stride};

use super::*;

fn counts(text: &str, input: &str) -> Counts {
    let lowered = lowered(text);
    let (interpreter, rep) = (Interpreter::new(lowered.program.clone()), lowered.program.dialect.rep());
    let inputs = read_packed(
        input.as_bytes(),
        &interpreter.interface("main").unwrap().inputs,
        Role::Argument,
        &mut |_| {},
    );
    let monitor = &mut Patience(u64::MAX, Vec::new());
    interpreter.profile("main", &inputs.unwrap(), &Options::default(), rep, monitor).unwrap()
}

const TRIANGLE: &str = r#"entry("main", {n: i64}, i64) main (n_1 : i64) : {i64} = {
    let {is_2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
    let {sum_3 : i64} = redomap(n_1, {is_2},
      \ {i_7 : i64} : {i64} ->
        let {x_8 : i64} = loop {y_9 : i64} = {0i64} for j_10:i64 < i_7 do {
          let {z_11 : i64} = add64(y_9, j_10) in {z_11} }
        in {x_8},
      {\ {a_4 : i64, b_5 : i64} : {i64} -> let {c_6 : i64} = add64(a_4, b_5) in {c_6}, {0i64}})
    in {sum_3} }"#;

#[test]
fn work_adds_up_and_depth_takes_the_longest_iteration() {
    // Few iterations run one by one, and many in strips.
    for (n, levels) in [(4, 2), (300, 9)] {
        let counts = counts(TRIANGLE, &n.to_string());
        let (inner, loops_and_operators) = (n * (n - 1) / 2, 2 * n);
        assert_eq!(counts.work, 2 + n + n + loops_and_operators + inner);
        assert_eq!(counts.depth, 2 + (2 + (n - 1)) + levels);
        assert_eq!(counts.statements.values().map(|it| it.own_work).sum::<u64>(), counts.work);
        let mut kernels: Vec<_> = counts
            .statements
            .values()
            .filter_map(|it| Some((it.runs, it.kernel?.threads, it.kernel?.work)))
            .collect();
        kernels.sort();
        assert_eq!(kernels, [(1, n, n + loops_and_operators + inner), (n, inner, inner)]);
    }
}

const READS: &str = r#"entry("main", {n: i64}, []i64) main (n_1 : i64) : {[n_1]i64} = {
    let {rows_2 : [n_1][n_1]i64} = replicate([n_1][n_1], 1i64)
    let {columns_3 : [n_1][n_1]i64} = manifest(rows_2, (1, 0))
    let {first_4 : i64} = rows_2[0i64, 0i64]
    let {out_5 : [n_1]i64} = segmap(thread; ; grid=1i64; blocksize=16i64) (t_6 < n_1) (~p_7) : {i64} {
      let {x_8 : i64} = loop {y_9 : i64} = {first_4} for j_10:i64 < n_1 do {
        let {a_11 : i64} = rows_2[t_6, j_10]
        let {b_12 : i64} = columns_3[t_6, j_10]
        let {c_13 : i64} = rows_2[j_10, j_10]
        let {square_14 : i64} = mul64(t_6, t_6)
        let {k_15 : i64} = smod64(square_14, n_1)
        let {d_16 : i64} = rows_2[j_10, k_15]
        let {e_17 : i64} = apply column(n_1, rows_2, t_6) : {i64}
        in {a_11} }
      return {returns x_8} }
    in {out_5} }
  fun column (m_20 : i64, xs_21 : [m_20][m_20]i64, i_22 : i64) : {i64} = {
    let {x_23 : i64} = xs_21[i_22, 1i64] in {x_23} }"#;

#[test]
fn strides_follow_the_layout_and_the_thread() {
    for n in [5, 200] {
        let counts = counts(READS, &n.to_string());
        let found: Vec<_> = counts.accesses.iter().map(|it| (it.count, it.stride)).collect();
        let (regular, all) = (|elements| Stride::Regular { elements, share: 1.0 }, (n * n) as u64);
        let expected = [
            (all, regular(n)),
            (all, regular(1)),
            (all, regular(0)),
            (all, Stride::Irregular { is_dense: false }),
            (n as u64, regular(1)),
            (all, regular(n)),
        ];
        assert_eq!(found, expected);
        let total = |of: fn(&futhark_ir_eval::profile::StatementCounts) -> u64| {
            counts.statements.values().map(of).sum::<u64>()
        };
        assert_eq!(total(|it| it.host_reads), 1);
        assert_eq!(total(|it| it.bytes_copied), 8 * all);
        assert_eq!(total(|it| it.bytes_allocated), 8 * (2 * all + n as u64));
    }
}

#[test]
fn a_block_lives_until_its_last_array_is_used_and_a_copy_in_place_is_free() {
    let at = |block: &str, offset: u32, len: u32| {
        format!("[{len}i64]i32 @ {block} -> {{offset: {offset}i64; strides: [1i64]; shape: [{len}i64]}}")
    };
    let text = format!(
        r#"entry("main", {{}}, i32) main () : {{i32}} = {{
        let {{a_1 : mem}} = alloc(16i64)
        let {{xs_2 : {}}} = replicate([2i64], 7i32)
        let {{b_3 : mem}} = alloc(8i64)
        let {{ys_4 : {}}} = replicate([2i64], 8i32)
        let {{zs_5 : {}}} = concat@0(4i64, ys_4, xs_2)
        let {{c_6 : mem}} = alloc(4i64)
        let {{z_7 : i32}} = zs_5[3i64]
        in {{z_7}} }}"#,
        at("a_1", 2, 2),
        at("b_3", 0, 2),
        at("a_1", 0, 4),
    );
    let counts = counts(&text, "");
    let lives: Vec<_> =
        counts.lives.iter().map(|it| (it.name.to_string(), it.bytes, it.start, it.end)).collect();
    assert_eq!(
        lives,
        [("a_1".into(), 16, 0, Some(5)), ("b_3".into(), 8, 1, Some(2)), ("c_6".into(), 4, 3, Some(4))]
    );
    assert_eq!(counts.peak_bytes, 24);
    assert_eq!(counts.statements.values().map(|it| it.bytes_copied).sum::<u64>(), 8);
}

#[test]
fn a_stride_that_changes_is_that_of_most_of_the_run() {
    let text = r#"entry("main", {early: i64, late: i64}, i64) main (early_1 : i64, late_2 : i64) : {i64} = {
      let {xs_3 : [64000i64]i64} = iota64(64000i64, 0i64, 1i64)
      let {ys_4 : [64000i64]i64} = copy(xs_3)
      let {last_5 : i64} = loop {a_6 : i64} = {0i64} for k_7:i64 < 1000i64 do {
        let {is_early_8 : bool} = slt64(k_7, 100i64)
        let {stride_9 : i64} = if is_early_8 then {early_1} else {late_2} : {i64}
        let {out_10 : [1000i64]i64} = segmap(thread; ; grid=1i64; blocksize=16i64) (t_11 < 1000i64) (~p_12) : {i64} {
          let {at_13 : i64} = mul64(t_11, stride_9)
          let {y_14 : i64} = ys_4[at_13]
          return {returns y_14} }
        let {b_15 : i64} = out_10[k_7]
        in {b_15} }
      in {last_5} }"#;
    for (input, late) in [("1 64", 64), ("64 1", 1)] {
        let Stride::Regular { elements, share } = counts(text, input).accesses[0].stride else { panic!() };
        assert!(elements == late && (0.85..0.95).contains(&share), "{elements} {share}");
    }
}
