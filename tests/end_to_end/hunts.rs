//! `futhark-ir blame` and `reduce`, and the editor's commands for the compiler's passes, with a fake compiler.

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::Client;
use crate::sandbox::{Outcome, Sandbox, run};
use crate::stalled_compiler::{eventually, is_running};

const VICTIM: &str = include_str!("../fixtures/victim.fut_soacs");
const MISCOMPILE: &str = r#"sed s/mul32/add32/ "$file""#;
const CRASH: &str = r#"if grep -q mul32 "$file"; then echo 'Internal compiler error. No products' >&2; exit 1; fi; cat "$file""#;

/// From the pass with this flag on, the compiler has the fault.
fn with_compiler(flag: &str, fault: &str, program: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_script("futhark", include_str!("../fixtures/fake-futhark"));
    sandbox.write("futhark.flag", flag);
    sandbox.write("futhark.fault", fault);
    sandbox.write("a.fut_soacs", program);
    sandbox
}

fn blame(sandbox: &Sandbox, more: &str) -> Outcome {
    sandbox.run(&format!("blame --futhark ./futhark {more}"))
}

fn finding(sandbox: &Sandbox, more: &str) -> Value {
    let outcome = blame(sandbox, &format!("a.fut_soacs --pipeline standard --format json {more}"));
    let finding: Value = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"));
    assert_eq!(outcome.status, i32::from(finding["verdict"] != "none"));
    finding
}

fn verdict(finding: &Value) -> (&str, &str) {
    (finding["verdict"].as_str().unwrap(), finding["pass"].as_str().unwrap_or_default())
}

#[test]
fn a_wrong_result_comes_with_its_evidence() {
    let sandbox = with_compiler(
        "--cse",
        MISCOMPILE,
        &format!("\u{feff}-- ==\r\n-- input {{ [4, 9] 2 }}\r\n\r\n{VICTIM}"),
    );
    let outcome = blame(&sandbox, "a.fut_soacs --pipeline standard");
    let without_folders = outcome.stdout.lines().filter(|line| !line.contains(".fut_soacs"));
    expect![[r#"
        Futhark 0.27.1: `CSE` (pass 4) makes the program go wrong
        result 0 at [0]: expected 7i32, found 2i32

          entry      main
          input      [4i32, 9i32] 2i32
          expected   [7i32, 22i32]
          got        [2i32, 7i32]

        The first statement that goes wrong, from victim.fut:3:18-25:
        `scaled_7`: expected 27i32, found 12i32 (last of 2)
           |
        20 |           let {scaled_7 : i32} =
           |                ^^^^^^^^

        What the pass changed:
        @@ -21 +21 @@ entry_main
                   : {i32} ->
                   let {scaled_7 : i32} =
        -            mul32(x_6, step_4)
        +            add32(x_6, step_4)
                   let {y_8 : i32} =
                     sub32(scaled_7, 5i32)
        note: the dump was converted for Futhark 0.27.1"#]]
    .assert_eq(&without_folders.collect::<Vec<_>>().join("\n"));
    assert_eq!(outcome.status, 1);
}

#[test]
fn the_reproducer_still_has_the_fault_and_its_own_input() {
    let sandbox = with_compiler("--fuse", MISCOMPILE, VICTIM);
    let found = finding(&sandbox, "--reduce out");
    assert_eq!(verdict(&found), ("wrong-result", "Fuse SOACs"));
    let reduced = &found["reduced"];
    assert_eq!((&reduced["flags"], &reduced["statements"]), (&json!(["--fuse"]), &json!(1)));
    let text = sandbox.read("out/reduced.fut_soacs");
    assert!(sandbox.read("out/reduced.report.md").contains(text.trim()));
    sandbox.write("wrong.fut_soacs", text.replace("mul32", "add32"));
    for (file, key) in [("out/reduced.fut_soacs", "expected"), ("wrong.fut_soacs", "got")] {
        let printed =
            run(&mut sandbox.command(&format!("run {file}")), reduced["input"].as_str().unwrap()).stdout;
        assert_eq!(printed.trim(), reduced[key]);
    }
    assert_ne!(reduced["expected"], reduced["got"]);
}

#[test]
fn crashes_type_errors_and_hangs_are_told_apart() {
    let crash = finding(&with_compiler("--cse", CRASH, VICTIM), "--reduce out");
    assert_eq!((verdict(&crash), &crash["reduced"]["statements"]), (("crash", "CSE"), &json!(1)));

    let mistype = r#"case "$*" in *--no-check*) sed s/mul32/mul64/ "$file" ;;
        *) echo "Type error after pass 'CSE':" >&2; exit 2 ;; esac"#;
    let ill_typed = finding(&with_compiler("--cse", mistype, VICTIM), "");
    assert_eq!(verdict(&ill_typed), ("ill-typed", "CSE"));
    assert!(ill_typed["statement"]["message"].as_str().unwrap().contains("i64"), "{ill_typed}");

    let hang = finding(&with_compiler("--no-such-flag", "sleep 600", VICTIM), "--timeout 5");
    assert_eq!((verdict(&hang), &hang["suspects"]), (("hang", "no flag"), &json!(["no flag"])));
}

#[test]
fn a_stated_output_that_the_unoptimised_program_lacks_blames_the_front_end() {
    let sandbox = with_compiler("--cse", "cat \"$file\"", VICTIM);
    sandbox.write("a.fut", format!("-- ==\n-- input {{ [1] 2 }} output {{ [8] }}\n\n{VICTIM}"));
    let outcome = blame(&sandbox, "a.fut --pipeline standard");
    assert!(outcome.status == 1 && outcome.stdout.contains("the front end makes"), "{outcome:?}");
}

#[test]
fn what_the_language_allows_convicts_no_pass() {
    let program = |body: &str| {
        format!(
            r#"entry("main", {{xs: []f32, k: i32}}, f32) main (n_1 : i64, xs_2 : [n_1]f32, k_3 : i32) : {{f32}} = {{
            {body} in {{r_9}} }}"#
        )
    };
    let sum = r"let {r_9 : f32} = redomap(n_1, {xs_2}, \ {x_4 : f32} : {f32} -> {x_4},
        {commutative \ {a_5 : f32, b_6 : f32} : {f32} -> let {c_7 : f32} = fadd32(a_5, b_6) in {c_7}, {0.0f32}})";
    let shift = "let {s_4 : i32} = shl32(1i32, k_3) let {r_9 : f32} = sitofp i32 s_4 to f32";
    let dead = r#"let {c_4 : unit} = assert(false, {"dead"}) let {r_9 : f32} = 1.0f32"#;
    for (body, change) in [(sum, "s/{0.0f32}/{3.0f32}/"), (shift, "s/shl32/lshr32/"), (dead, "s/false/true/")]
    {
        let sandbox = with_compiler("--cse", &format!(r#"sed '{change}' "$file""#), &program(body));
        sandbox.write("input", "[-1e9, 1e9, 3, 1e9, -1e9] 40");
        assert_eq!(verdict(&finding(&sandbox, "--input input")), ("none", ""), "{body}");
    }
}

#[test]
fn no_verdict_is_not_mistaken_for_a_bug() {
    let sandbox = with_compiler("--cse", "cat \"$file\"", VICTIM);
    assert_eq!(verdict(&finding(&sandbox, "")), ("none", ""));
    for (arguments, cause) in
        [("-e absent", "no entry point"), ("--input a.fut_soacs", "cannot read the argument")]
    {
        let outcome = blame(&sandbox, &format!("a.fut_soacs --pipeline standard {arguments}"));
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
    assert_eq!(sandbox.run("blame a.fut_soacs --pipeline standard --futhark ./absent").status, 2);

    assert_eq!(sandbox.run("blame a.fut_soacs --pipeline standard --futhark false").status, 2);
    sandbox.write("b.fut_soacs", format!("-- ==\n-- input @ absent\n\n{VICTIM}"));
    assert!(
        blame(&sandbox, "b.fut_soacs --pipeline standard").stdout.contains("the data file absent is missing")
    );

    sandbox.write_script("futhark", "echo --simplify; echo 'Error at a.fut:1:1: unknown name' >&2; exit 2");
    sandbox.write("a.fut", "entry main = x");
    let rejected = blame(&sandbox, "a.fut --pipeline standard");
    assert!(rejected.status == 0 && rejected.stdout.contains("unknown name"), "{rejected:?}");
}

#[test]
fn the_help_and_the_logs_of_0_27_1_lead_to_each_pass() {
    let Some(corpus) = std::env::var_os("FUTHARK_IR_CORPUS") else { return };
    let read = |name: &str| {
        std::fs::read(std::path::Path::new(&corpus).join("pipelines-0.27.1").join(name)).unwrap()
    };
    for (pipeline, flag, pass) in [
        ("seq-mem", "--fuse", "Fuse SOACs"),
        ("gpu-mem", "--flatten --gpu", "flatten"),
        ("gpu-mem", "--gpu", "merge GPU bodies"),
        ("gpu-mem", "--memory-block-merging", "memory block merging"),
        ("mc-mem", "--no-such-flag", "lift allocations mc"),
    ] {
        let sandbox = with_compiler(flag, CRASH, VICTIM);
        sandbox.write("futhark.help", read("help"));
        sandbox.write("futhark.log", read(&format!("{pipeline}.log")));
        let outcome = blame(&sandbox, &format!("a.fut_soacs --pipeline {pipeline} --format json"));
        assert_eq!(verdict(&serde_json::from_str(&outcome.stdout).unwrap()), ("crash", pass));
    }
}

#[test]
fn reduce_takes_tests_of_both_conventions_and_leaves_its_input() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", VICTIM);
    sandbox.write_script("by-argument", r#"grep -q sub32 "$1""#);
    sandbox.write_script("by-name", "grep -q sub32 a.fut_soacs");
    for (test, output) in
        [("./by-argument", "a.reduced.fut_soacs"), ("./by-name -o b.fut_soacs", "b.fut_soacs")]
    {
        let outcome = sandbox.run(&format!("reduce a.fut_soacs --test {test}"));
        assert_eq!(outcome.stdout, format!("{output}: 1 of 4 statements are left\n"));
        assert!(
            sandbox.read(output).contains("sub32") && sandbox.run(&format!("check {output}")).status == 0
        );
    }
    assert_eq!(sandbox.run("reduce a.fut_soacs --test ./by-name -o ./a.fut_soacs").status, 2);
    assert!(sandbox.run("reduce a.fut_soacs --test false").stderr.contains("does not exit with 0"));
    assert_eq!(sandbox.read("a.fut_soacs"), VICTIM);
}

#[test]
fn what_a_test_leaves_running_is_ended() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", VICTIM);
    sandbox.write_script("test", r#"sleep 600 & echo $! >> "$0.children""#);
    assert_eq!(sandbox.run("reduce a.fut_soacs --test ./test").status, 0);
    eventually("the children end", || !sandbox.read("test.children").lines().any(is_running));
}

#[test]
fn the_first_wrong_statement_is_not_one_that_only_gets_a_wrong_value() {
    let program = r#"fun next (a_1 : i32) : {i32} = { let {b_2 : i32} = sub32(a_1, 1i32) in {b_2} }
        entry("main", {k: i32}, i32) main (k_3 : i32) : {i32} = {
          let {r_4 : i32} = loop {x_5 : i32} = {k_3} for i_6:i32 < 2i32 do {
            let {y_7 : i32} = apply next(x_5) : {i32}
            let {z_8 : i32} = mul32(y_7, 7i32)
            in {z_8} }
          in {r_4} }"#;
    let found = finding(&with_compiler("--cse", MISCOMPILE, program), "");
    assert!(found["statement"]["message"].as_str().unwrap().starts_with("`z_8`"), "{found}");
}

#[test]
fn an_ill_typed_program_can_be_reduced_too() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", VICTIM.replace("add32(k_3", "add32(n_1"));
    sandbox.write_script("test", r#"grep -q 'add32(n_1' "$1""#);
    assert!(sandbox.run("reduce a.fut_soacs --test ./test").stdout.contains("1 of 4"));
}

#[test]
fn a_reduction_that_is_stopped_leaves_its_best_program_and_no_process() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fut_soacs", VICTIM);
    sandbox.write_script("test", r#"grep -q map "$1" && exit; sleep 600 & echo $! >> "$0.children"; wait"#);
    let mut child = sandbox.command("reduce a.fut_soacs --test ./test").spawn().unwrap();
    eventually("a test stalls", || {
        std::fs::read(sandbox.path("test.children")).is_ok_and(|it| !it.is_empty())
    });
    std::process::Command::new("kill").arg(child.id().to_string()).status().unwrap();
    assert!(!child.wait().unwrap().success());
    assert!(sandbox.read("a.reduced.fut_soacs").contains("map"));
    eventually("the test's children end", || !sandbox.read("test.children").lines().any(is_running));
}

#[test]
fn the_editor_gets_the_passes_their_fusions_and_the_faulty_line() {
    let twice = |second: &str, result: &str| {
        VICTIM.replace("{9}", "{20}").replace("  in {ys_5}", &format!("{second}\n  in {{{result}}}"))
    };
    let second = r"let {zs_10 : [n_1]i32} = map(n_1, {ys_5}, \ {w_11 : i32} : {i32} ->
        let {z_12 : i32} = xor32(w_11, 1i32) in {z_12})";
    let fused = twice("", "ys_5")
        .replace("in {y_8}", "let {z_13 : i32} = xor32(y_8, 1i32) in {z_13}")
        .replace("ys_5", "zs_14");
    let sandbox = with_compiler("--fuse", r#"cat "$0.fused""#, &twice(second, "zs_10"));
    sandbox.write("futhark.fused", fused);
    let mut client = Client::start();
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "futharkPath": sandbox.path("futhark") } }),
    );
    let uri = tower_lsp::lsp_types::Url::from_file_path(sandbox.path("a.fut_soacs")).unwrap();
    let mut ask = |name: &str| {
        client.result(
            "workspace/executeCommand",
            json!({ "command": name, "arguments": [{ "uri": uri, "pipeline": "standard" }] }),
        )
    };

    let list = ask("futhark-ir.compilerPasses");
    let changes: Vec<_> = list["passes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["names"][0].as_str().unwrap(), it["changes"] != 0))
        .collect();
    expect![[r#"[("simplify", false), ("Fuse SOACs", true), ("CSE", false), ("simplify", false), ("no flag", false)]"#]].assert_eq(&format!("{changes:?}"));
    assert_eq!(
        (&list["passes"][1]["fused"][0]["soacs"], &list["missed"]),
        (&json!(["map ys_5", "map zs_10"]), &json!([]))
    );

    sandbox.write("futhark.fault", MISCOMPILE);
    assert_eq!(ask("futhark-ir.compilerPasses")["missed"][0]["soacs"], json!(["map ys_5", "map zs_10"]));
    let diff = &ask("futhark-ir.blame")["diff"];
    let line = diff["new"].as_str().unwrap().lines().nth(diff["line"].as_u64().unwrap() as usize).unwrap();
    assert_eq!(line.trim(), "let {scaled_7 : i32} =");
}

#[test]
fn a_dump_that_the_compiler_misreads_is_no_fault_of_its_first_pass() {
    let sandbox = with_compiler("-w", MISCOMPILE, VICTIM);
    assert_eq!(verdict(&finding(&sandbox, "")), ("wrong-result", "front end"));
}
