//! Each pass on loops, by what it prints.

mod lanes;
mod nests;
mod scalars;

use futhark_ir_loops::{Pass, listing, lower, optimise};

/// The loops of a function of `n_1`, `xs_2 : [n_1]f32` and the indices `is_3`, after simplification and these passes.
fn after(passes: &[Pass], results: &str, body: &str) -> String {
    let header = results.replace("n_1", "");
    let text = format!(
        r#"entry("main", {{xs: []f32}}, {{{header}}}) main (n_1 : i64, xs_2 : [n_1]f32) : {{{results}}} = {{
          let {{is_3 : [n_1]i64}} = iota64(n_1, 0i64, 1i64)
          {body} }}"#
    );
    let parse = syntax::Parse::new(text);
    assert_eq!(parse.errors(), []);
    let mut program = lower(&::lower::Lowered::new(&parse, None).program, false).unwrap();
    optimise(&mut program, &[&[Pass::Simplify], passes].concat());
    listing(&program)[0].iter().map(|line| format!("{}\n", line.text)).collect()
}

/// The same for a map over the indices, whose statements get `i_4` and give `y_9`.
fn map_after(passes: &[Pass], statements: &str) -> String {
    let map = format!(
        r"let {{ys_10 : [n_1]f32}} = map(n_1, {{is_3}}, \ {{i_4 : i64}} : {{f32}} -> {statements} in {{y_9}})"
    );
    after(passes, "[n_1]f32", &format!("{map} in {{ys_10}}"))
}

/// Only the lines that have one of the words.
fn lines_with(listing: &str, words: &[&str]) -> String {
    let lines = || listing.split_inclusive('\n').filter(|line| words.iter().any(|word| line.contains(word)));
    let indent = lines().map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    lines().map(|line| &line[indent..]).collect()
}
