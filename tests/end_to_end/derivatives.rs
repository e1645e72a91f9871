//! Derivatives on the command line, and builds that leave something out.

use serde_json::json;

use crate::client::Client;
use crate::sandbox::{Sandbox, run};

const SQUARE: &str = r#"entry("square", {x: f64}, f64) square (x_1 : f64) : {f64} = {
  let {y_2 : f64, slope_3 : f64} =
    vjp(, {x_1}, {1.0f64}, \ {a_4 : f64} : {f64} -> let {b_5 : f64} = fmul64(a_4, a_4) in {b_5})
  in {slope_3} }
"#;

const RECURSIVE: &str = r#"fun again (x_1 : f64) : {f64} = { let {y_2 : f64} = apply again(x_1) : {f64} in {y_2} }
entry("recursive", {x: f64}, f64) recursive (x_1 : f64) : {f64} = {
  let {y_2 : f64, slope_3 : f64} =
    jvp(, {x_1}, {1.0f64}, \ {a_4 : f64} : {f64} -> let {b_5 : f64} = apply again(a_4) : {f64} in {b_5})
  in {slope_3} }
"#;

const ACCUMULATING: &str = r#"fun spin (c_1 : unit, a_2 : *acc(c_1, [1i64], {f64})) : {*acc(c_1, [1i64], {f64})} = {
  let {a_3 : acc(c_1, [1i64], {f64})} = apply spin(c_1, *a_2) : {*acc(c_1, [1i64], {f64})} in {a_3} }
entry("accumulating", {x: f64}, []f64) accumulating (x_1 : f64) : {[1i64]f64} = {
  let {xs_2 : [1i64]f64} = replicate([1i64], x_1)
  let {ys_3 : [1i64]f64} =
    with_acc({([1i64], {xs_2})}, \ {c_4 : unit, a_5 : acc(c_4, [1i64], {f64})} : {acc(c_4, [1i64], {f64})} ->
      let {a_6 : acc(c_4, [1i64], {f64})} = apply spin(c_4, *a_5) : {*acc(c_4, [1i64], {f64})} in {a_6})
  in {ys_3} }
"#;

const REFUSAL: &str =
    "this `jvp` cannot be differentiated, since it goes through the recursive function `again`";

#[test]
fn opt_differentiates_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", SQUARE);
    assert!(sandbox.run("opt a.fut_soacs").stdout.contains("vjp("));
    for flags in ["ad", "simplify,ad,dead", "ad --futhark-version 0.25.27"] {
        let plain = sandbox.run(&format!("opt --passes {flags} a.fut_soacs")).stdout;
        assert!(!plain.contains("vjp("), "{plain}");
        sandbox.write("b.fut_soacs", plain);
        assert_eq!(run(&mut sandbox.command("run b.fut_soacs -e square"), "3").stdout.trim(), "6.0f64");
    }
    assert_eq!(sandbox.run("opt --explain --passes ad a.fut_soacs").status, 2);
}

#[test]
fn a_run_fails_at_a_derivative_that_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", [SQUARE, RECURSIVE].concat());
    let outcome = run(&mut sandbox.command("run a.fut_soacs -e recursive"), "3");
    assert!(outcome.status == 1 && outcome.stderr.contains(REFUSAL), "{outcome:?}");
    assert!(outcome.stderr.contains("a.fut_soacs:7:"), "{outcome:?}");
}

#[test]
fn what_cannot_be_built_fails_when_it_is_called_and_the_rest_is_built() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", [SQUARE, RECURSIVE, ACCUMULATING].concat());
    let call = |entry: &str| run(std::process::Command::new(sandbox.path("a")).args(["-e", entry]), "3");
    for flags in ["", " --unsafe"] {
        let built = sandbox.run(&format!("build a.fut_soacs{flags}"));
        assert_eq!((built.status, built.stderr.matches("warning: ").count()), (0, 2), "{built:?}");
        assert_eq!(call("square").stdout.trim(), "6.0f64");
        for (entry, reason) in [("recursive", REFUSAL), ("accumulating", "`spin` cannot be built")] {
            let outcome = call(entry);
            assert!(outcome.status == 1 && outcome.stderr.contains(reason), "{outcome:?}");
            assert!(built.stderr.contains(reason), "{built:?}");
        }
    }
}

#[test]
fn the_editor_is_told_what_was_not_built() {
    let mut client = Client::start();
    let uri = client.uri("a.fut_soacs");
    client.open(&uri, &[SQUARE, RECURSIVE].concat());
    client.send(
        "workspace/executeCommand",
        json!({ "command": "futhark-ir.build", "arguments": [{ "uri": uri }] }),
    );
    let message = client.wait_for(|message| message["method"] == "window/showMessage");
    assert!(
        message["params"]["message"].as_str().unwrap().contains(&format!("on line 7: {REFUSAL}")),
        "{message}"
    );
}
