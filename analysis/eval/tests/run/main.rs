//! Each test runs a small program and shows its results, or its failure with the lines involved.

mod faults;
mod machine_dependent;
mod memory;
mod profile;
mod shuffle;
mod threads;
mod watching;

use std::ops::ControlFlow;

use expect_test::{Expect, expect};
use futhark_ir_eval::value::{Packed, Role, read_packed};
use futhark_ir_eval::{
    FailureKind, Interpreter, MachineDependent, Monitor, Options, OrderDependent, Outcome, Settings,
};
use lower::Lowered;
use syntax::Parse;

/// Cancels a run after so much work.
struct Patience(u64, Vec<String>);

impl Monitor for Patience {
    fn trace(&mut self, line: &str) {
        self.1.push(line.to_owned());
    }

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        if steps < self.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn machine_dependent(&mut self, operation: &MachineDependent) {
        self.1.push(operation.message.clone());
    }

    fn order_dependent(&mut self, operation: &OrderDependent) {
        self.1.push(operation.message.clone());
    }
}

fn lowered(text: &str) -> Lowered {
    let parse = Parse::new(text.to_owned());
    assert_eq!(parse.errors(), []);
    let lowered = Lowered::new(&parse, None);
    let diagnostics = check::check_program(&lowered.program, lowered.program.dialect.rep());
    assert!(diagnostics.iter().all(|found| found.severity != check::Severity::Error), "{diagnostics:#?}");
    lowered
}

fn run(
    text: &str,
    input: &str,
    options: &Options,
    monitor: &mut Patience,
) -> (Lowered, Outcome<Packed<'static>>) {
    run_with(text, input, &options.clone().into(), monitor)
}

fn run_with(
    text: &str,
    input: &str,
    settings: &Settings,
    monitor: &mut (dyn Monitor + Send),
) -> (Lowered, Outcome<Packed<'static>>) {
    let lowered = lowered(text);
    let interface = futhark_ir_eval::interface(&lowered.program, "main").unwrap();
    let inputs = read_packed(input.as_bytes(), &interface.inputs, Role::Argument, &mut |_| {}).unwrap();
    let outcome = std::thread::scope(|scope| {
        let run = || Interpreter::new(lowered.program.clone()).run_with("main", &inputs, settings, monitor);
        std::thread::Builder::new()
            .stack_size(ir::STACK_SIZE)
            .spawn_scoped(scope, run)
            .unwrap()
            .join()
            .unwrap()
    });
    (lowered, outcome)
}

fn shown(text: &str, input: &str, options: &Options) -> String {
    shown_with(text, input, &options.clone().into())
}

fn shown_with(text: &str, input: &str, settings: &Settings) -> String {
    let mut monitor = Patience(100_000_000, Vec::new());
    let (lowered, outcome) = run_with(text, input, settings, &mut monitor);
    let line =
        |place| text[..lowered.root().range_of(place).unwrap().start().into()].matches('\n').count() + 1;
    let lines: Vec<String> = match outcome.result {
        Ok(values) => values.iter().map(ToString::to_string).collect(),
        Err(failure) => {
            let all = failure
                .place
                .map(|place| (place, failure.message))
                .into_iter()
                .chain(failure.related)
                .chain(failure.backtrace);
            all.map(|(place, message)| format!("{}: {message}", line(place))).collect()
        }
    };
    [monitor.1, lines].concat().join("\n")
}

fn check(text: &str, input: &str, expected: Expect) {
    expected.assert_eq(&shown(text, input, &Options::default()));
}

const FILL: &str = r#"entry("main", {n: i64}, i64) main (n_1 : i64) : {i64} = {
    let {empty_2 : [n_1]i64} = scratch(i64, n_1)
    let {full_3 : [n_1]i64} = loop {xs_4 : *[n_1]i64} = {empty_2} for i_5:i64 < n_1 do {
      let {ys_6 : [n_1]i64} = xs_4 with [i_5] = i_5
      in {ys_6} }
    let {is_small_7 : bool} = slt64(n_1, 0i64)
    let {x_8 : i64} = if is_small_7 then { let {never_9 : i64} = add64(n_1, 1i64) in {never_9} } else {
      let {last_10 : i64} = full_3[2i64] in {last_10} } : {i64}
    in {x_8} }"#;

#[test]
fn a_loop_of_updates_takes_linear_work() {
    let mut patience = Patience(20 * 100_000, Vec::new());
    assert!(run(FILL, "100000", &Options::default(), &mut patience).1.result.is_ok());
}

#[test]
fn a_run_can_be_cancelled() {
    let endless = r#"entry("main", {}, bool) main () : {bool} = {
        let {x_1 : bool} = loop {go_2 : bool} = {true} while go_2 do { {go_2} } in {x_1} }"#;
    let outcome = run(endless, "", &Options::default(), &mut Patience(1, Vec::new())).1;
    assert_eq!(outcome.result.unwrap_err().kind, FailureKind::Cancelled);
}

#[test]
fn a_recording_has_the_last_values_their_counts_and_what_never_ran() {
    let (lowered, outcome) = run(
        FILL,
        "100",
        &Options { record: true, ..Options::default() },
        &mut Patience(u64::MAX, Vec::new()),
    );
    let (recording, mut seen) = (outcome.recording.unwrap(), Vec::new());
    ir::for_each_statement(&lowered.program, |stm| {
        let name = stm.pattern[0].name;
        let value = recording.observation(stm.id.at(name.part)).map(|seen| {
            (seen.shape.clone(), seen.first.len(), seen.first.last().unwrap().map(|last| last.to_string()))
        });
        seen.push(format!("{name} ran {}: {value:?}", recording.runs(stm.id)));
    });
    expect![[r#"
        empty_2 ran 1: Some(([100], 64, None))
        full_3 ran 1: Some(([100], 64, Some("63i64")))
        ys_6 ran 100: Some(([100], 64, Some("63i64")))
        is_small_7 ran 1: Some(([], 1, Some("false")))
        x_8 ran 1: Some(([], 1, Some("2i64")))
        never_9 ran 0: None
        last_10 ran 1: Some(([], 1, Some("2i64")))"#]]
    .assert_eq(&seen.join("\n"));
}

#[test]
fn recursion_keeps_each_call_apart() {
    let fibonacci = r#"entry("main", {n: i32}, i32) fib (n_1 : i32) : {i32} = {
        let {small_2 : bool} = slt32(n_1, 2i32)
        let {r_3 : i32} = if small_2 then {n_1} else {
          let {a_4 : i32} = sub32(n_1, 1i32)
          let {x_5 : i32} = apply fib(a_4) : {i32}
          let {b_6 : i32} = sub32(n_1, 2i32)
          let {y_7 : i32} = apply fib(b_6) : {i32}
          let {sum_8 : i32} = add32(x_5, y_7)
          in {sum_8} } : {i32}
        in {r_3} }"#;
    check(fibonacci, "15", expect!["610i32"]);
}

#[test]
fn loop_parameters_are_assigned_all_at_once() {
    let swap = r#"entry("main", {n: i32}, {i32, i32}) main (n_1 : i32) : {i32, i32} = {
        let {x_2 : i32, y_3 : i32} = loop {a_4 : i32, b_5 : i32} = {1i32, 2i32} for i_6:i32 < n_1 do { {b_5, a_4} }
        in {x_2, y_3} }"#;
    check(swap, "3", expect!["2i32\n1i32"]);
}

#[test]
fn tiles_are_cut_at_the_edge_for_any_tile_size() {
    let tiled = r#"entry("main", {xs: []i64}, []i64) main (n_1 : i64, xs_2 : [n_1]i64) : {*[n_1]i64} = {
        let {t_3 : i64} = get_size(tile, tile_size)
        let {blocks_4 : i64} = sdiv_up64(n_1, t_3)
        let {ys_5 : [n_1]i64} = segmap(block; ; grid=blocks_4; blocksize=t_3) (b_6 < blocks_4) (~flat_7) : {i64} {
          let {tile_8 : [t_3]i64} = segmap(inblock; ) (i_9 < t_3) (~flat_10) : {i64} {
            let {start_11 : i64} = mul64(b_6, t_3)
            let {j_12 : i64} = add64(start_11, i_9)
            let {padded_13 : i64} = xs_2[j_12]
            let {y_14 : i64} = add64(padded_13, 1i64)
            return {returns y_14} }
          return {tile(n_1 / t_3) tile_8} }
        in {ys_5} }"#;
    for size in [1, 2, 8] {
        let options = Options { params: vec![("tile".to_owned(), size)], ..Options::default() };
        assert_eq!(shown(tiled, "[1, 2, 3]", &options), "[2i64, 3i64, 4i64]");
    }
}

#[test]
fn an_array_that_is_too_large_is_an_error() {
    let huge = r#"entry("main", {n: i64}, i8) main (n_1 : i64) : {i8} = {
        let {xs_2 : [n_1]i8} = replicate([n_1], 1i8)
        let {x_3 : i8} = xs_2[0i64]
        in {x_3} }"#;
    check(
        huge,
        "5000000000",
        expect!["2: out of memory: an array of shape [5000000000] would take the interpreter past its 4 GiB"],
    );
}

#[test]
fn a_fault_among_many_iterations_is_that_of_the_first_one() {
    let quotients = r#"entry("main", {n: i64}, []i64) main (n_1 : i64) : {*[n_1]i64} = {
        let {is_2 : [n_1]i64} = iota64(n_1, 0i64, 1i64)
        let {ys_3 : [n_1]i64} = map(n_1, {is_2}, \ {i_4 : i64} : {i64} ->
          let {late_5 : bool} = slt64(i_4, 250i64)
          let {c_6 : unit} = assert(late_5, {"late at ", i_4 : i64})
          let {early_7 : bool} = slt64(i_4, 200i64)
          let {d_8 : unit} = assert(early_7, {"early at ", i_4 : i64})
          in {i_4})
        in {ys_3} }"#;
    check(
        quotients,
        "1000",
        expect![[r#"
        7: early at 200
        3: at index 200"#]],
    );
}

#[test]
fn an_operator_may_call_the_function_that_it_is_in() {
    let nested = r#"entry("main", {d: i64}, i64) sum (d_1 : i64) : {i64} = {
        let {is_2 : [10i64]i64} = iota64(10i64, d_1, 1i64)
        let {s_3 : i64} = redomap(10i64, {is_2}, \ {i_4 : i64} : {i64} -> {i_4},
          {\ {a_5 : i64, b_6 : i64} : {i64} ->
            let {done_7 : bool} = eq_i64(d_1, 0i64)
            let {inner_8 : i64} = if done_7 then {0i64} else {
              let {x_9 : i64} = apply sum(0i64) : {i64} in {x_9} } : {i64}
            let {ab_10 : i64} = add64(a_5, b_6)
            let {r_11 : i64} = add64(ab_10, inner_8)
            in {r_11}, {0i64}})
        in {s_3} }"#;
    check(nested, "1", expect!["505i64"]);
}

#[test]
fn an_iteration_that_fails_does_not_wait_for_the_long_loops_of_later_ones() {
    let slow = r#"entry("main", {ns: []i64}, []i64) main (k_1 : i64, ns_2 : [k_1]i64) : {*[k_1]i64} = {
        let {ys_3 : [k_1]i64} = map(k_1, {ns_2}, \ {n_4 : i64} : {i64} ->
          let {r_5 : i64} = loop {a_6 : i64} = {0i64} for i_7:i64 < n_4 do {
            let {s_8 : i64} = loop {b_9 : i64} = {a_6} for j_10:i64 < n_4 do { {j_10} } in {s_8} }
          let {ok_11 : bool} = slt64(0i64, n_4)
          let {c_12 : unit} = assert(ok_11, {"empty"})
          in {r_5})
        in {ys_3} }"#;
    check(slow, "[0, 1, 1, 1, 1, 1, 1, 500000]", expect!["6: empty\n2: at index 0"]);
}
