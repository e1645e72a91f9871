use std::ops::ControlFlow;

use expect_test::{Expect, expect};

use crate::{File, Host, Monitor, RunOptions, RunReport, TextRange, TextSize, fixture};

const TEXT: &str = r#"fun idle () : {i32} = { {0i32} }
fun one () : {i32} = { {1i32} }
entry("main", {xs: []i32, k: i64}, i32)
  entry_main (n_1 : i64, xs_2 : [n_1]i32, k_3 : i64) : {i32} = {
  let {start_4 : i32} = apply one() : {i32}
  let {total_5 : i32} = loop {sum_6 : i32} = {start_4} for i_7:i64 < k_3 do {
    let {x_8 : i32} = xs_2[i_7]
    let {negative_9 : bool} = slt32(x_8, 0i32)
    let {next_10 : i32} = if negative_9 then {
      let {two_11 : i32} = add32(1i32, 1i32)
      let {twice_12 : i32} = mul32(two_11, sum_6)
      in {twice_12}
    } else {
      let {plus_13 : i32} = add32(sum_6, x_8)
      in {plus_13}
    } : {i32}
    in {next_10}
  }
  in {total_5}
}"#;

struct Silent;

impl Monitor for Silent {
    fn trace(&mut self, _: &str) {}

    fn poll(&mut self, _: u64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

fn run(text: &str, input: &str) -> (Host, File) {
    let (snapshot, file) = fixture::file(text);
    let runnable = snapshot.runnable(file).unwrap();
    let options = RunOptions { record: true, ..RunOptions::default() };
    let outcome = runnable.run("main", input.as_bytes(), &options, &mut Silent);
    let mut host = Host::default();
    let file = host.open(text.to_owned(), None);
    host.show_run(file, RunReport::new(&runnable, "main", &outcome));
    (host, file)
}

/// Hints are in `«»`, what is dimmed in `⟦⟧`, and errors follow the text.
fn render(host: &Host, file: File) -> String {
    let (snapshot, text) = (host.snapshot(), host.text(file));
    let hints = snapshot.inlay_hints(
        file,
        TextRange::up_to(TextSize::of(text)),
        &[crate::HintKind::Value, crate::HintKind::Constant],
    );
    let mut marks: Vec<_> = hints.into_iter().map(|it| (it.offset, format!(" «{}»", it.label))).collect();
    let mut errors = String::new();
    for diagnostic in snapshot.diagnostics(file) {
        if diagnostic.is_unused() {
            marks.extend([(diagnostic.range.start(), "⟦".into()), (diagnostic.range.end(), "⟧".into())]);
        } else {
            errors += &format!("\n{} at {}", diagnostic.code(), &text[diagnostic.range]);
            errors.extend(diagnostic.related.iter().map(|(_, note)| format!("\n  {note}")));
        }
    }
    marks.sort_by_key(|(offset, _)| *offset);
    fixture::replace(text, marks.into_iter().map(|(offset, mark)| (TextRange::empty(offset), mark))) + &errors
}

fn check(text: &str, input: &str, expected: Expect) {
    let (host, file) = run(text, input);
    expected.assert_eq(&render(&host, file));
}

fn check_hover(text: &str, input: &str, expected: Expect) {
    let (snapshot, file, offset) = fixture::position(text);
    let (host, file) = run(snapshot.text(file), input);
    expected.assert_eq(&host.snapshot().hover(file, offset).unwrap().markdown);
}

#[test]
fn values_replace_the_optimisers_hints_and_what_never_ran_is_dimmed() {
    check(
        TEXT,
        "[3, 4, 5] 2",
        expect![[r#"
        ⟦fun idle () : {i32} = { {0i32} }⟧
        fun one () : {i32} = { {1i32} }
        entry("main", {xs: []i32, k: i64}, i32)
          entry_main (n_1 : i64 «→ 3i64», xs_2 : [n_1]i32 «→ [3, 4, 5]», k_3 : i64 «→ 2i64») : {i32} = {
          let {start_4 : i32 «→ 1i32»} = apply one() : {i32}
          let {total_5 : i32 «→ 8i32»} = loop {sum_6 : i32 «→ 4i32 (last of 2)»} = {start_4} for i_7:i64 «→ 1i64 (last of 2)» < k_3 do {
            let {x_8 : i32 «→ 4i32 (last of 2)»} = xs_2[i_7]
            let {negative_9 : bool «→ false (last of 2)»} = slt32(x_8, 0i32)
            let {next_10 : i32 «→ 8i32 (last of 2)»} = if negative_9 then {
              ⟦let {two_11 : i32 «= 2i32»} = add32(1i32, 1i32)
              let {twice_12 : i32} = mul32(two_11, sum_6)⟧
              in {twice_12}
            } else {
              let {plus_13 : i32 «→ 8i32 (last of 2)»} = add32(sum_6, x_8)
              in {plus_13}
            } : {i32}
            in {next_10}
          }
          in {total_5}
        }"#]],
    );
}

#[test]
fn a_failure_keeps_the_values_that_led_to_it() {
    check(
        TEXT,
        "[-3] 2",
        expect![[r#"
            ⟦fun idle () : {i32} = { {0i32} }⟧
            fun one () : {i32} = { {1i32} }
            entry("main", {xs: []i32, k: i64}, i32)
              entry_main (n_1 : i64 «→ 1i64», xs_2 : [n_1]i32 «→ [-3]», k_3 : i64 «→ 2i64») : {i32} = {
              let {start_4 : i32 «→ 1i32»} = apply one() : {i32}
              let {total_5 : i32} = loop {sum_6 : i32 «→ 2i32 (last of 2)»} = {start_4} for i_7:i64 «→ 1i64 (last of 2)» < k_3 do {
                let {x_8 : i32 «→ -3i32»} = xs_2[i_7]
                let {negative_9 : bool «→ true»} = slt32(x_8, 0i32)
                let {next_10 : i32 «→ 2i32»} = if negative_9 then {
                  let {two_11 : i32 «→ 2i32»} = add32(1i32, 1i32)
                  let {twice_12 : i32 «→ 2i32»} = mul32(two_11, sum_6)
                  in {twice_12}
                } else {
                  ⟦let {plus_13 : i32} = add32(sum_6, x_8)⟧
                  in {plus_13}
                } : {i32}
                in {next_10}
              }
              in {total_5}
            }
            run-failed at xs_2[i_7]
              result 0 depends on it
              with i_7 = 1"#]],
    );
}

#[test]
fn the_indices_of_a_kernel_have_values() {
    let text = r#"entry("main", {}, []i64) entry_main () : {[3i64]i64} = {
  let {ys_1 : [3i64]i64} = segmap(thread; ; ) (i_2 < 3i64) (~flat_3) : {i64} {
    let {y_4 : i64} = mul64(i_2, i_2)
    return {returns y_4}
  }
  in {ys_1}
}"#;
    check(
        text,
        "",
        expect![[r#"
        entry("main", {}, []i64) entry_main () : {[3i64]i64} = {
          let {ys_1 : [3i64]i64 «→ [0, 1, 4]»} = segmap(thread; ; ) (i_2 «→ 2i64 (last of 3)» < 3i64) (~flat_3 «→ 2i64 (last of 3)») : {i64} {
            let {y_4 : i64 «→ 4i64 (last of 3)»} = mul64(i_2, i_2)
            return {returns y_4}
          }
          in {ys_1}
        }"#]],
    );
}

#[test]
fn hover_shows_the_value_at_a_use() {
    check_hover(
        &TEXT.replace("= xs_2[", "= $0xs_2["),
        "[3, 4, 5] 2",
        expect![[r#"
        ```futhark-ir
        xs_2 : [n_1]i32
        ```

        The value in the run, of type `[3]i32`:

        ```futhark-ir
        [3, 4, 5]
        ```"#]],
    );
    check_hover(
        &TEXT.replace("(sum_6, x_8)", "(sum_6, $0x_8)"),
        "[3, 4, 5] 2",
        expect![[r#"
        ```futhark-ir
        x_8 : i32
        ```

        The last of 2 values in the run:

        ```futhark-ir
        4i32
        ```

        Still computed after optimisation.

        ```futhark-ir
        let {x_8 : i32} =
          xs_2[i_7]
        ```"#]],
    );
}

#[test]
fn bad_input_and_an_edit_leave_nothing() {
    let (mut host, file) = run(TEXT, "[3] 2");
    host.set_text(file, TEXT.to_owned());
    let cleared = render(&host, file);
    assert!(!cleared.contains(['→', '⟦']) && cleared.ends_with('}'), "{cleared}");
    let (host, file) = run(TEXT, "true");
    assert_eq!(render(&host, file), cleared);
}
