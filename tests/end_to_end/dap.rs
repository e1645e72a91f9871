//! The debug adapter, over its protocol.

use expect_test::expect;
use serde_json::{Value, json};

use crate::dap_client::Adapter;

pub(crate) const SQUARES: &str = r#"entry("main", {xs: []i64}, i64)
  main (n_1 : i64, xs_2 : [n_1]i64) : {i64} = {
  "sum.fut:2:11-30"
  let {ys_3 : [n_1]i64} = map(n_1, {xs_2}, \ {x_4 : i64} : {i64} ->
    "sum.fut:2:11-30->sum.fut:1:14-19"
    let {y_5 : i64} = apply square(x_4) : {i64}
    in {y_5})
  "sum.fut:3:6-20"
  let {total_6 : i64} = redomap(n_1, {ys_3}, \ {e_7 : i64} : {i64} -> {e_7},
    {\ {a_8 : i64, b_9 : i64} : {i64} ->
      let {+_res_10 : i64} = add64(a_8, b_9)
      in {+_res_10}, {0i64}})
  "sum.fut:3:6-20"
  let {seen_11 : i64} = trace("total", total_6)
  in {seen_11}
}
fun square (v_12 : i64) : {i64} = {
  let {w_13 : i64} = mul64(v_12, v_12)
  in {w_13}
}
"#;

/// Each thread writes a row of one block. The rows overlap if `width` is below 2.
const ROWS: &str = r#"entry("main", {n: i64, width: i64}, i64)
  main (n_1 : i64, width_2 : i64) : {i64} = {
  let {bytes_3 : i64} = mul_nw64(n_1, 16i64)
  let {mem_4 : mem@device} = alloc(bytes_3, @device)
  let {rows_5 : [n_1][2i64]i64 @ mem_4 -> {offset: 0i64; strides: [width_2, 1i64]; shape: [n_1, 2i64]}} =
    segmap(thread; ; grid=n_1; blocksize=2i64)
    (gtid_7 < n_1, gtid_8 < 2i64) (~phys_9) : {i64} {
      let {tens_10 : i64} = mul64(gtid_7, 10i64)
      let {cell_11 : i64} = add64(tens_10, gtid_8)
      return {returns cell_11}
    }
  let {first_12 : i64} = rows_5[0i64, 0i64]
  in {first_12}
}
"#;

const UPDATES: &str = r#"entry("main", {n: i64, at: i64}, i64)
  main (n_1 : i64, at_2 : i64) : {i64} = {
  let {zeros_3 : [8i64]i64} = replicate([8i64], 0i64)
  let {all_4 : [8i64]i64} = loop {xs_5 : *[8i64]i64} = {zeros_3} for i_6:i64 < n_1 do {
    let {k_7 : i64} = smin64(i_6, 7i64)
    let {ys_8 : [8i64]i64} = xs_5 with [k_7] = i_6
    in {ys_8} }
  let {last_9 : [4i64]i64} = all_4[7i64 :+ 4i64 * -1i64]
  let {x_10 : i64} = last_9[at_2]
  in {x_10}
}
"#;

fn numbers(count: i64) -> Value {
    json!({ "input": format!("{:?}", (0..count).collect::<Vec<_>>()) })
}

fn squares(count: i64, breakpoints: Value) -> Adapter {
    Adapter::run("sum.fut_soacs", SQUARES, numbers(count), breakpoints)
}

#[test]
fn a_run_without_breakpoints_prints_its_results_and_ends() {
    let mut adapter = squares(4, json!([]));
    assert_eq!(adapter.end(), (json!(0), "total: 14i64\n14i64\n".to_owned()));
    assert_eq!(adapter.try_to("next", Value::Null).unwrap_err(), "the run has ended");
    adapter.ask("disconnect", Value::Null);
    assert_eq!(adapter.exit_status(), Some(0));
}

#[test]
fn steps_go_over_into_out_and_back() {
    let text = format!("\u{feff}{}", SQUARES.replace('\n', "\r\n"));
    let mut adapter =
        Adapter::run("blå.fut_soacs", &text, json!({ "input": "[3, 4]", "stopOnEntry": true }), json!([]));
    let mut stops = vec![adapter.stop()];
    let motions = "stepIn stepIn stepOut next stepBack stepOut next next stepBack stepBack stepBack stepBack";
    stops.extend(motions.split(' ').map(|motion| format!("{motion} → {}", adapter.go(motion))));
    expect![[r#"
        entry: 4 main (sum.fut:2)
        stepIn → step: 6 map, element 0 of 2 (sum.fut:1) < 4 main (sum.fut:2)
        stepIn → step: 18 square < 6 map, element 0 of 2 (sum.fut:1) < 4 main (sum.fut:2)
        stepOut → step: 7 map, element 0 of 2 < 4 main (sum.fut:2)
        next → step: 6 map, element 1 of 2 (sum.fut:1) < 4 main (sum.fut:2)
        stepBack → step: 7 map, element 0 of 2 < 4 main (sum.fut:2)
        stepOut → step: 9 main (sum.fut:3)
        next → step: 14 main (sum.fut:3)
        next → step: 15 main
        stepBack → step: 14 main (sum.fut:3)
        stepBack → step: 9 main (sum.fut:3)
        stepBack → step: 4 main (sum.fut:2)
        stepBack → entry: 4 main (sum.fut:2)"#]]
    .assert_eq(&stops.join("\n"));
    adapter.ask("continue", Value::Null);
    assert_eq!(adapter.end().1, "total: 25i64\n25i64\n", "a replay prints no trace again");
}

#[test]
fn conditions_and_hit_counts_hold_in_both_directions() {
    let mut adapter = squares(
        1000,
        json!([{ "line": 18, "condition": "v_12 % 100 == 7 && v > 200", "hitCondition": "% 2" }]),
    );
    assert_eq!(
        adapter.stop(),
        "breakpoint: 18 square < 6 map, element 307 of 1000 (sum.fut:1) < 4 main (sum.fut:2)"
    );
    assert_eq!(adapter.first_scope(2)[0], "x_4 = 307i64");
    for (motion, value) in [("continue", 507), ("continue", 707), ("reverseContinue", 507), ("continue", 707)]
    {
        adapter.go(motion);
        assert_eq!(adapter.evaluate("v_12"), format!("{value}i64"));
    }
    adapter.break_at("sum.fut_soacs", json!([{ "line": 11, "hitCondition": "400" }]));
    assert!(adapter.go("continue").starts_with("breakpoint: 11 redomap, element 399 of 1000"));
    assert_eq!(adapter.first_scope(1)[..2], ["b_9 = 159201i64", "a_8 = 21094199i64"]);
    assert_eq!(adapter.go("reverseContinue"), "entry: 4 main (sum.fut:2)");
}

#[test]
fn a_log_point_prints_and_goes_on() {
    let mut adapter = squares(
        3,
        json!([{ "line": 12, "logMessage": "{+_res_10 * 2} of {ys_3}, {nothing}", "condition": "b_9 > 1" }]),
    );
    assert!(
        adapter
            .end()
            .1
            .starts_with("10i64 of [0, 1, 4], <there is no scalar or array `nothing` here>\ntotal")
    );
}

#[test]
fn breakpoints_move_to_a_statement_or_say_why_they_cannot() {
    let mut adapter = Adapter::start("sum.fut_soacs", SQUARES);
    let early = adapter.break_at("sum.fut_soacs", json!([{ "line": 3 }]));
    adapter.launch(numbers(2)).unwrap();
    assert_eq!(
        adapter.event("breakpoint")["breakpoint"],
        json!({ "id": early[0]["id"], "line": 4, "verified": true })
    );
    let wishes = json!([
        { "line": 10 }, { "line": 4, "condition": "x_4 == 1" }, { "line": 99 },
        { "line": 6, "condition": "y_5 > 0" }, { "line": 6, "condition": "x_4 + 1" }, { "line": 6, "hitCondition": "often" },
    ]);
    let answers = adapter.break_at("sum.fut_soacs", wishes);
    let shown = answers
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}\n", it["line"], it["message"].as_str().unwrap_or("ok")));
    expect![[r#"
        11 ok
        6 ok
        99 no statement here runs from this entry point
        6 there is no scalar or array `y_5` here
        6 expected bool, found i64
        6 `often` is no hit count; write `3`, `>= 3` or `% 3`
    "#]]
    .assert_eq(&shown.collect::<String>());
}

#[test]
fn a_source_line_stops_once_for_each_time_that_it_runs() {
    let mut adapter = Adapter::start("sum.fut_soacs", SQUARES);
    adapter.sandbox.write("sum.fut", "\n\n\n");
    adapter.launch(numbers(2)).unwrap();
    let answers = adapter.break_at("sum.fut", json!([{ "line": 2 }, { "line": 3 }, { "line": 9 }]));
    assert_eq!([0, 1, 2].map(|number| answers[number]["verified"] == true), [true, true, false]);
    adapter.ask("configurationDone", Value::Null);
    assert_eq!(
        [adapter.stop(), adapter.go("continue")],
        ["breakpoint: 4 main (sum.fut:2)", "breakpoint: 9 main (sum.fut:3)"]
    );
    adapter.ask("continue", Value::Null);
    assert_eq!(adapter.end().0, 0);
}

#[test]
fn a_thread_shows_its_indices_and_an_array_its_pages_and_layout() {
    let breakpoints = json!([{ "line": 7, "condition": "gtid_7 == 3 && gtid_8 == 1" }, { "line": 12 }]);
    let mut adapter =
        Adapter::run("rows.fut_gpu_mem", ROWS, json!({ "input": "500 2", "checkMemory": true }), breakpoints);
    assert_eq!(adapter.stop(), "breakpoint: 8 segmap, thread gtid_7 = 3, gtid_8 = 1 < 5 main");
    adapter.go("continue");
    let rows = adapter.ask("evaluate", json!({ "expression": "rows_5" }));
    assert_eq!((&rows["type"], &rows["indexedVariables"]), (&json!("[500][2]i64"), &json!(500)));
    let page = json!({ "variablesReference": rows["variablesReference"], "filter": "indexed", "start": 498, "count": 100 });
    assert_eq!(adapter.variables(page), ["[498] = [4980, 4981]", "[499] = [4990, 4991]"]);
    let row = adapter.ask("evaluate", json!({ "expression": "rows[7]" }));
    let all = adapter.variables(json!({ "variablesReference": row["variablesReference"] }));
    assert_eq!(
        all,
        ["block = mem_4", "layout = offset 14, strides [1], shape [2]", "[0] = 70i64", "[1] = 71i64"]
    );
    assert_eq!(adapter.origin("rows_5[77][1]"), "goto: 9 segmap, thread gtid_7 = 77, gtid_8 = 1 < 5 main");
    assert_eq!(adapter.first_scope(1), ["tens_10 = 770i64", "gtid_8 = 1i64"]);
}

#[test]
fn watches_take_indexing_and_scalar_operations() {
    let mut adapter = squares(5, json!([{ "line": 15 }]));
    adapter.stop();
    let long = "(".repeat(10_000);
    let watches = [
        "ys_3[n_1 - 1] + 2 * -xs[1]",
        "sqrt64(ys_3[4]) / 8",
        "smax64(total_6, 1) != 30 || !(1.5e-1 < 2)",
        "total_6 % 0",
        "ys_3[5]",
        "ys_3[0, 0]",
        "ys_3 + 1",
        "ys_3[0.5]",
        "x_4",
        "n_1 +",
        "n_1 é",
        "mul64(1)",
        &long,
    ];
    expect![[r#"
        ys_3[n_1 - 1] + 2 * -xs[1]: 14i64
        sqrt64(ys_3[4]) / 8: 0.5f64
        smax64(total_6, 1) != 30 || !(1.5e-1 < 2): false
        total_6 % 0: division by zero
        ys_3[5]: `ys_3[5]` is out of bounds for an array of shape [5]
        ys_3[0, 0]: `ys_3` has rank 1, so it takes no more indices
        ys_3 + 1: `ys_3` needs an index for each dimension here
        ys_3[0.5]: an index must be an integer
        x_4: there is no scalar or array `x_4` here
        n_1 +: expected a value at the end
        n_1 é: expected an operator at `é`
        mul64(1): `mul64` takes 2, and got 1
        ((((((((((((((((((((((((((((((((((((((((((: the expression is too long
    "#]]
    .assert_eq(&watches.map(|watch| format!("{watch:.42}: {}\n", adapter.evaluate(watch))).concat());
}

#[test]
fn an_origin_is_the_last_write_to_that_element() {
    let arguments = json!({ "input": "300000 2", "stopAtEnd": true });
    let mut adapter = Adapter::run("updates.fut_seq", UPDATES, arguments, json!([]));
    assert_eq!(adapter.stop(), "end: 10 main");
    assert!(adapter.first_scope(1).contains(&"zeros_3 = (consumed)".to_owned()));
    let mut subject = "x_10".to_owned();
    let trail = [(); 3].map(|()| {
        let (stop, operands) = (adapter.origin(&subject), adapter.first_scope(1));
        subject = operands[0].split(" = ").next().unwrap().to_owned();
        format!("{stop}: {}\n", operands.join(", "))
    });
    expect![[r#"
        goto: 9 main: last_9[2] = 5i64, at_2 = 2i64
        goto: 8 main: all_4[5] = 5i64
        goto: 6 loop, i_6 = 5 < 4 main: i_6 = 5i64, k_7 = 5i64
    "#]]
    .assert_eq(&trail.concat());
    assert_eq!(adapter.ask("origin", json!({ "expression": "i_6" }))["moved"], false);
    adapter.ask("evaluate", json!({ "expression": "back", "context": "repl" }));
    assert_eq!(adapter.stop(), "goto: 8 main");
    let answer = adapter.ask("evaluate", json!({ "expression": "why at_2", "context": "repl" }));
    assert_eq!(answer["result"], "at_2 = 2i64 is from the input");
    adapter.go("stepBack");
    assert_eq!(adapter.go("stepIn"), "step: 5 loop, i_6 = 0 < 4 main");
}

#[test]
fn a_fault_and_a_race_stop_the_run_where_they_happen() {
    let mut adapter = Adapter::run("updates.fut_seq", UPDATES, json!({ "input": "9 4" }), json!([]));
    assert_eq!(adapter.stop(), "exception: 9 main");
    let info = adapter.ask("exceptionInfo", json!({ "threadId": 1 }));
    assert_eq!(
        info["description"],
        "`last_9[4]` is out of bounds for an array of shape [4]\nline 10: result 0 depends on it"
    );
    assert_eq!([adapter.go("stepBack"), adapter.go("continue")], ["step: 8 main", "exception: 9 main"]);
    adapter.ask("continue", Value::Null);
    assert_eq!(adapter.end().0, 1);

    let mut adapter =
        Adapter::run("rows.fut_gpu_mem", ROWS, json!({ "input": "4 1", "checkMemory": true }), json!([]));
    assert_eq!(adapter.stop(), "exception: 10 segmap, thread gtid_7 = 1, gtid_8 = 0 < 5 main");
    assert!(
        adapter.ask("exceptionInfo", Value::Null)["description"]
            .as_str()
            .unwrap()
            .starts_with("a race for byte 8")
    );
}

#[test]
fn an_endless_run_takes_breakpoints_pauses_and_disconnects() {
    let mut adapter =
        Adapter::run("updates.fut_seq", UPDATES, json!({ "input": "1000000000000000 0" }), json!([]));
    adapter.break_at("updates.fut_seq", json!([{ "line": 6 }]));
    assert!(adapter.stop().starts_with("breakpoint: 6 loop"));
    adapter.break_at("updates.fut_seq", json!([]));
    adapter.ask("continue", Value::Null);
    assert!(adapter.go("pause").starts_with("pause: "));
    assert!(adapter.go("stepBack").starts_with("step: "));
    adapter.break_at("updates.fut_seq", json!([{ "line": 6, "hitCondition": "1" }]));
    adapter.ask("continue", Value::Null);
    assert!(adapter.go("pause").starts_with("pause: "), "counting the hits so far can be paused");
    adapter.break_at("updates.fut_seq", json!([]));
    adapter.go("reverseContinue");
    adapter.go("next");
    adapter.ask("next", Value::Null);
    adapter.break_at("updates.fut_seq", json!([{ "line": 6 }]));
    assert!(adapter.stop().starts_with("breakpoint: 6 loop"), "a step over the loop takes breakpoints");
    assert_eq!(adapter.evaluate("3i8 < 200 && 2i32 != 4294967298"), "true");
    adapter.break_at("updates.fut_seq", json!([]));
    adapter.ask("continue", Value::Null);
    adapter.ask("disconnect", Value::Null);
    assert_eq!(adapter.exit_status(), Some(0));
}

#[test]
fn a_launch_that_cannot_run_says_why() {
    let mut adapter = Adapter::start("sum.fut_soacs", SQUARES);
    adapter.send_body("{ not json");
    let mut refusal = |arguments: Value| adapter.launch(arguments).unwrap_err();
    assert!(refusal(json!({ "entry": "other" })).contains("there is no entry point `other`"));
    assert!(refusal(json!({ "input": "true" })).starts_with("cannot run main: "));
    assert!(refusal(json!({ "inputFile": "gone.in" })).starts_with("cannot read gone.in"));
    assert!(
        refusal(json!({ "input": "[1]", "params": { "tile": 4 } })).contains("no tuning parameter `tile`")
    );
    assert!(refusal(json!({ "input": 3 })).contains("input: invalid type"));
    adapter.sandbox.write("xs.in", "[5]");
    adapter.ask("configurationDone", Value::Null);
    adapter.launch(json!({ "inputFile": "xs.in" })).unwrap();
    assert!(adapter.end().1.ends_with("\n25i64\n"));

    let mut adapter = Adapter::start("bad.fut_soacs", &crate::faulty_program());
    assert!(adapter.launch(json!({})).unwrap_err().contains("on line 4"));
}
