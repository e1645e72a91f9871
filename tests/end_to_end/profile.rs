//! `futhark-ir profile`, and the Profile lens.

use expect_test::expect;
use serde_json::{Value, json};

use crate::client::{Client, at};
use crate::sandbox::{Outcome, Sandbox, run};

/// Sums rows on a GPU, which it transposes first if there are 32 or more. Then the host reads three of the sums.
const ROWS: &str = include_str!("../fixtures/rows.fut_gpu");
const TRANSPOSING: &str = "suff_outer_par_0=0";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("rows.fut_gpu", ROWS);
    sandbox
}

fn profile(sandbox: &Sandbox, arguments: &str, input: &str) -> Outcome {
    run(&mut sandbox.command(&format!("profile {arguments}")), input)
}

#[track_caller]
fn json_of(sandbox: &Sandbox, arguments: &str) -> Value {
    let outcome = profile(sandbox, &format!("--format json {arguments}"), "20");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    serde_json::from_str(&outcome.stdout).unwrap()
}

/// Some fields of each row.
fn table(rows: &Value, fields: &[&str]) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| Value::from_iter(fields.iter().map(|&it| row[it].clone())))
        .collect()
}

#[test]
fn the_report_starts_with_the_findings() {
    expect![[r#"
        Profile of `main` in rows.fut_gpu
        These are counts from the interpreter, not times on a GPU.

        Findings
          1. Line 20 (rows.fut:4): Neighbouring threads read elements of `rows_4` that are 64 apart, 1,280 times.
             That is not coalesced. Try transposing the array, or swapping the maps around the access.
          2. Line 30 (rows.fut:6): The host reads from `sums_6`, and so waits for the GPU, 3 times.
             The wait goes away if no size, branch or loop on the host depends on the value.
          3. Line 15 (rows.fut:3): The `segmap` of `sums_6` does 67% of the work. It is launched once, with 20 threads in all.
             So few threads leave a GPU idle. A larger input, or another version of the kernel, may have more.

        Totals
          work                   3,891
          depth                    140
          allocated           10.2 KiB
          held at the peak    10.2 KiB
          copied                   0 B
          copied by manifest       0 B
          kernel launches            1
          reads by the host          3

        Kernels
          line  kind    result  launches  threads   work  share  source
            15  segmap  sums_6         1       20  2,600    67%  rows.fut:3

        Thresholds
          line  name                   setting  value  setting <= value
             5  main.suff_outer_par_0       32     20  false once

        Accesses, with the stride in elements between neighbouring threads
          line  access        count  stride  kind       source
            20  read rows_4   1,280      64  strided    rows.fut:4
            25  write sums_6     20       1  coalesced  rows.fut:3

        Allocations
          line  kind       result  runs  allocated  source
             4  replicate  ones_2     1   10.0 KiB  rows.fut:2
            15  segmap     sums_6     1      160 B  rows.fut:3

        Reads by the host, each a synchronisation
          line  kind   result  runs  reads  source
            30  index  sum_17     3      3  rows.fut:6

        Source lines
          source       work  share  launches  allocated  host reads
          rows.fut:4  2,560    66%
          rows.fut:2  1,281    33%             10.0 KiB
          rows.fut:3     42     1%         1      160 B
          rows.fut:5      4    <1%
          rows.fut:6      3    <1%                                3
    "#]].assert_eq(&profile(&sandbox(), "rows.fut_gpu", "20").stdout);
}

#[test]
fn json_has_the_counts_and_their_lines() {
    let report = json_of(&sandbox(), "rows.fut_gpu");
    assert_eq!(table(&report["kernels"], &["line", "launches", "threads"]), json!([[15, 1, 20]]));
    assert_eq!(
        table(&report["accesses"], &["line", "stride", "count"]),
        json!([[20, 64, 20 * 64], [25, 1, 20]])
    );
    assert_eq!(
        table(&report["thresholds"], &["setting", "least", "taken", "not_taken"]),
        json!([[32, 20, 0, 1]])
    );
    let totals = table(&json!([report]), &["bytes_allocated", "bytes_copied", "host_reads"]);
    assert_eq!(totals, json!([[8 * 20 * 65, 0, 3]]));
}

#[test]
fn the_advice_to_transpose_removes_the_finding() {
    let report = json_of(&sandbox(), &format!("rows.fut_gpu --param {TRANSPOSING}"));
    assert_eq!(report["accesses"][0]["kind"], "coalesced");
    assert_eq!(table(&report["findings"], &["kind"]), json!([["host_read"], ["hottest"], ["copy"]]));
    assert_eq!([&report["bytes_copied"], &report["bytes_manifested"]], [8 * 20 * 64; 2]);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let sandbox = sandbox();
    sandbox.write("bær.fut_gpu", format!("\u{feff}{}", ROWS.replace('\n', "\r\n")));
    assert_eq!(json_of(&sandbox, "bær.fut_gpu"), json_of(&sandbox, "rows.fut_gpu"));
}

#[test]
fn a_comparison_shows_what_differs() {
    expect![[r#"
        Profiles of `main`
          A: rows.fut_gpu
          B: rows.fut_gpu with suff_outer_par_0=0
        These are counts from the interpreter, not times on a GPU.

        Totals
                                     A         B  change
          work                   3,891     5,172  +32.9%
          depth                    140       141   +0.7%
          allocated           10.2 KiB  20.2 KiB  +98.5%
          held at the peak    10.2 KiB  20.0 KiB  +96.9%
          copied                   0 B  10.0 KiB     new
          copied by manifest       0 B  10.0 KiB     new
          kernel launches            1         1    same
          reads by the host          3         3    same

        Thresholds that went another way
          name                   A           B
          main.suff_outer_par_0  false once  true once

        Source lines whose work differs
          source       A      B  change
          rows.fut:3  42  1,323   ×31.5
    "#]]
    .assert_eq(&profile(&sandbox(), &format!("rows.fut_gpu --against {TRANSPOSING}"), "20").stdout);
}

#[test]
fn the_other_side_is_settings_a_tuning_file_or_a_dump() {
    let sandbox = sandbox();
    sandbox.write("tuned", format!("-- By hand.\nmain.{TRANSPOSING}\n"));
    sandbox.write("n=0.fut_gpu", ROWS.replace("threshold(def", "threshold(0"));
    let expected = json_of(&sandbox, &format!("rows.fut_gpu --param {TRANSPOSING}"));
    for other in [&format!("default_threshold=99,{TRANSPOSING}"), "tuned", "n=0.fut_gpu"] {
        let report = json_of(&sandbox, &format!("rows.fut_gpu --against {other}"));
        assert_eq!(report["against"], expected, "{other}");
        assert_eq!(table(&report["changes"]["thresholds"][0], &["taken"]), json!([[0], [1]]));
    }
}

#[test]
fn the_lines_of_a_source_file_that_was_renamed_are_paired() {
    let sandbox = sandbox();
    sandbox.write("new.fut_gpu", ROWS.replace("rows.fut", "new.fut"));
    assert_eq!(json_of(&sandbox, "rows.fut_gpu --against new.fut_gpu")["changes"]["source_lines"], json!([]));
}

#[test]
fn a_wrong_other_side_is_named() {
    let sandbox = sandbox();
    sandbox.write("other.fut_gpu", ROWS.replace("\"main\"", "\"other\""));
    for (other, status, cause) in [
        ("missing.fut_gpu", 2, "cannot read missing.fut_gpu"),
        ("suff_outer_par_0=x", 2, "neither a file nor settings: `x` is not a 64-bit integer"),
        ("other.fut_gpu", 2, "error: other.fut_gpu: "),
        ("unknown=1", 1, "the second run, of rows.fut_gpu with unknown=1"),
    ] {
        let outcome = profile(&sandbox, &format!("rows.fut_gpu --against {other}"), "20");
        assert!(
            outcome.status == status && outcome.stdout.is_empty() && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_failure_is_reported_as_run_reports_it() {
    let sandbox = sandbox();
    for (options, input) in [("", "2"), ("", "true"), ("-e other", "20"), ("--param unknown=1", "20")] {
        let [ran, profiled] = ["run", "profile"].map(|command| {
            let outcome = run(&mut sandbox.command(&format!("{command} rows.fut_gpu {options}")), input);
            (outcome.status, outcome.stdout, outcome.stderr)
        });
        assert_ne!(ran.0, 0);
        assert_eq!(profiled, ran);
    }
}

#[test]
fn the_lens_gives_the_profile_its_marks_and_its_source_files() {
    let (sandbox, mut client) = (sandbox(), Client::start());
    sandbox.write("rows.fut", "");
    let address = |name| tower_lsp::lsp_types::Url::from_file_path(sandbox.path(name)).unwrap().to_string();
    client.open(&address("rows.fut_gpu"), ROWS);
    let lenses = client.result("textDocument/codeLens", at(&address("rows.fut_gpu"), 0, 0));
    let mut commands = lenses.as_array().unwrap().iter().map(|lens| lens["command"].clone());
    let mut lens = commands.find(|command| command["title"] == "Profile").unwrap();

    lens["arguments"][0]["input"] = json!("20");
    let result = client.result("workspace/executeCommand", lens.clone());
    assert_eq!(result["profile"], json_of(&sandbox, "rows.fut_gpu"));
    assert_eq!(table(&result["marks"], &["line", "kind"]), json!([[20, "uncoalesced"], [30, "host_read"]]));
    assert_eq!(result["sources"], json!({ "rows.fut": address("rows.fut") }));

    lens["arguments"][0]["input"] = json!("2");
    assert!(client.error_message("workspace/executeCommand", lens).starts_with("main failed on line 30"));
}
