//! What is under the cursor. For a name that is its type, its value in the last run, what it shares memory
//! with, and what the optimiser makes of it.

mod code;
mod fate;
mod header;
mod level;
pub(crate) mod operations;
mod scalars;
mod sharing;
mod stride;
mod words;

use ir::{Builtin, PrimType, Tag};
use itertools::Itertools;
use lower::Located;
use syntax::ast::{Binder, FunctionDef};
use syntax::{TextRange, TextSize};

use crate::last_run::RunReport;
use crate::markdown::code_block;
use crate::names::{self, Mention, Target};
use crate::observed;
use crate::provenance::Linker;
use db::{Db, File};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    pub markdown: String,
}

pub(crate) fn hover(
    db: &dyn Db,
    file: File,
    run: Option<&RunReport>,
    offset: TextSize,
    linker: Linker<'_>,
) -> Option<Hover> {
    let root = file.parse(db).root();
    if let Some(mention) = names::mention_at(db, file, offset) {
        return hover_on_name(db, file, run, mention);
    }
    let touching = root.tokens_in(TextRange::empty(offset)).filter(|token| !token.kind().is_trivia());
    let hovers = touching.filter_map(|token| {
        let mut paragraphs = header::describe(db, file, token).unwrap_or_default();
        paragraphs.extend(words::describe(root, token, linker));
        let path = path_to(db, file, token.range());
        paragraphs.extend(level::describe(&path, token));
        paragraphs.extend(stride::describe(&path, token.range()));
        let hover = Hover { range: token.range(), markdown: paragraphs.join("\n\n") };
        (!paragraphs.is_empty()).then_some((!token.kind().is_punctuation(), hover))
    });
    // Between two tokens, a word wins over punctuation, and otherwise the later one does.
    hovers.max_by_key(|&(is_word, _)| is_word).map(|(_, hover)| hover)
}

fn hover_on_name(db: &dyn Db, file: File, run: Option<&RunReport>, mention: Mention<'_>) -> Option<Hover> {
    let mut paragraphs = match mention.target {
        Target::Variable(variable) => {
            let statement = names::statement_around(db, file, variable.definition?.name);
            describe_variable(db, file, run, names::binder(statement, variable)?, variable.tag)?
        }
        Target::Function { definition: Some(function), .. } => describe_function(db, file, function)?,
        Target::Function { name, definition: None } => describe_builtin(name)?,
    };
    // What is true of this occurrence comes right after the declaration.
    paragraphs.splice(1..1, stride::describe(&path_to(db, file, mention.range), mention.range));
    Some(Hover { range: mention.range, markdown: paragraphs.join("\n\n") })
}

/// The root, and the items and statements that hold the range.
fn path_to(db: &dyn Db, file: File, range: TextRange) -> Vec<Located<'_>> {
    let path = db::lowered(db, file).root().path_to(range.start());
    path.filter(|located| located.range().contains_range(range)).collect()
}

fn describe_variable(
    db: &dyn Db,
    file: File,
    run: Option<&RunReport>,
    binder: Binder<'_>,
    tag: Tag,
) -> Option<Vec<String>> {
    let name = binder.name()?;
    let ty = type_of(binder);
    let declaration = format!("{} : {ty}", name.text());
    let mut paragraphs = vec![code_block(declaration.lines())];
    paragraphs.extend(run.and_then(|run| run.value_of(binder)).map(observed::markdown));

    let lowered = db::lowered(db, file);
    let path: Vec<Located<'_>> = lowered.root().path_to(name.range().start()).skip(1).collect();
    if PrimType::from_name(&ty).is_none() {
        paragraphs.extend(sharing::describe(db, file, *path.first()?, tag));
    }
    paragraphs.extend(fate::of_variable(db, file, &path, tag));
    Some(paragraphs)
}

/// The type as it is written, on one line. Only the indices of kernels are bound without one.
fn type_of(binder: Binder<'_>) -> String {
    let Some(ty) = binder.ty() else { return "i64".to_owned() };
    let words = ty.tokens().map(|token| if token.kind().is_trivia() { " " } else { token.text() });
    let text: String = words.dedup_by(|a, b| *a == " " && *b == " ").collect();
    if text.trim().is_empty() { "…".to_owned() } else { text }
}

fn describe_function(db: &dyn Db, file: File, definition: FunctionDef<'_>) -> Option<Vec<String>> {
    let lowered = db::lowered(db, file);
    let item = lowered.root().path_to(definition.name()?.range().start()).nth(1)?;
    let signature = &item.function()?.signature;
    let (params, returns) = (signature.params.iter().join(", "), signature.returns.iter().join(", "));
    let mut paragraphs =
        vec![code_block([format!("fun {} ({params}) : {{{returns}}}", signature.name).as_str()])];
    paragraphs.extend(fate::of_function(db, file, item));
    Some(paragraphs)
}

fn describe_builtin(name: &str) -> Option<Vec<String>> {
    let builtin = Builtin::from_name(name)?;
    let params = builtin.param_types().iter().join(", ");
    let signature = format!("fun {name} ({params}) : {{{}}}", builtin.result_type());
    Some(vec![
        code_block([signature.as_str()]),
        format!("A built-in function. {}", operations::describe(name)?),
    ])
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::fixture;

    pub(super) fn check(text: &str, expected: Expect) {
        let (snapshot, file, offset) = fixture::position(text);
        expected
            .assert_eq(&snapshot.hover(file, offset).map_or("nothing".to_owned(), |hover| hover.markdown));
    }

    const FILE: &str = r#"fun f (x_1 : i32) : {i32} = {
  let {k_2 : i32} = mul32(6i32, 7i32)
  "a.fut:1:2-3"
  let {y_3 : i32} = sub32(k_2, x_1)
  in {y_3}
}"#;

    #[test]
    fn a_binding_shows_its_type_and_what_became_of_it() {
        check(
            &FILE.replace("k_2, x_1", "$0k_2, x_1"),
            expect![[r#"
            ```futhark-ir
            k_2 : i32
            ```

            Optimised to `42i32` (constant folding)."#]],
        );
        check(
            &FILE.replace("{y_3 :", "{$0y_3 :"),
            expect![[r#"
                ```futhark-ir
                y_3 : i32
                ```

                Still computed after optimisation.

                From `a.fut:1`.

                ```futhark-ir
                let {y_3 : i32} =
                  sub32(42i32, x_1)
                ```"#]],
        );
    }

    #[test]
    fn a_parameter_shows_its_type() {
        check(
            "fun f (n_1 : i64, xs_2 : *[n_1] -- rows\n  i32) : {[n_1]i32} = { {$0xs_2} }",
            expect![[r#"
            ```futhark-ir
            xs_2 : *[n_1] i32
            ```"#]],
        );
    }

    #[test]
    fn a_function_shows_its_optimised_form() {
        check(
            &FILE.replace("fun f", "fun $0f"),
            expect![[r#"
            ```futhark-ir
            fun f (x_1 : i32) : {i32}
            ```

            Optimised:

            ```futhark-ir
            fun
              f (x_1 : i32)
              : {i32} = {
              let {y_3 : i32} =
                sub32(42i32, x_1)
              in {y_3}
            }
            ```"#]],
        );
        check(
            "let {x_1 : f32} = apply $0sqrt32(1f32) : {f32}",
            expect![[r#"
            ```futhark-ir
            fun sqrt32 (f32) : {f32}
            ```

            A built-in function. The square root."#]],
        );
    }

    #[test]
    fn with_errors_it_shows_the_type_and_says_why() {
        let text = FILE.replace("{k_2 :", "{$0k_2 :");
        check(
            &text.replace("k_2, x_1", "k_2, true"),
            expect![[r#"
            ```futhark-ir
            k_2 : i32
            ```

            Not optimised: this function has errors."#]],
        );
        check(
            &format!("let {{c_9 : i32}} = true\n{text}"),
            expect![[r#"
            ```futhark-ir
            k_2 : i32
            ```

            Not optimised: the top level of the file has errors or unbound names."#]],
        );
    }

    #[test]
    fn a_call_that_cannot_be_checked_stops_the_optimiser() {
        let callee = "fun half (a_1 : i8, : {i8} = { {a_1} }\n";
        let call = "let {$0b_2 : i8} = apply half(1i8, 2i8, 3i8) : {i8}";
        check(
            &format!("{callee}fun caller () : {{i8}} = {{ {call} in {{b_2}} }}"),
            expect![[r#"
            ```futhark-ir
            b_2 : i8
            ```

            Not optimised: this function calls `half`, which has a syntax error."#]],
        );
        check(
            &format!("{call}\n{callee}"),
            expect![[r#"
            ```futhark-ir
            b_2 : i8
            ```

            Not optimised: a constant calls `half`, which has a syntax error."#]],
        );
    }

    #[test]
    fn an_error_in_another_function_does_not_stop_the_optimiser() {
        check(
            &(FILE.replace("{k_2 :", "{$0k_2 :") + "\nfun g () : {i32} = { {oops} }"),
            expect![[r#"
            ```futhark-ir
            k_2 : i32
            ```

            Optimised to `42i32` (constant folding)."#]],
        );
    }

    pub(super) fn markdown_at(text: &str) -> String {
        let (snapshot, file, offset) = fixture::position(text);
        snapshot.hover(file, offset).unwrap().markdown
    }

    #[test]
    fn an_array_says_what_it_was_fused_into_or_why_it_was_not() {
        let text = include_str!("../../../examples/8-fusion.fut_soacs");
        let fused = markdown_at(&text.replace("{squares_3 :", "{$0squares_3 :"));
        assert!(fused.contains("Fused into `sums_4`") && fused.contains("mul32("), "{fused}");
        for line_end in ["\n", "\r\n"] {
            let refused = markdown_at(&text.replace("{sums_4 :", "{$0sums_4 :").replace('\n', line_end));
            assert!(refused.contains("Not fused: ") && refused.contains(" at line 25."), "{refused}");
        }
    }

    #[test]
    fn it_tells_of_the_whole_program_through_calls() {
        let text = include_str!("../../../examples/9-inlining.fut_soacs");
        let words = |name: &str| {
            let markdown = markdown_at(&text.replacen(name, &format!("$0{name}"), 1));
            markdown
                .split("\n\n")
                .filter(|paragraph| !paragraph.starts_with("```"))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let all = ["map_res_7014", "square_7011", "sum_7033", "unused_7034", "defunc_0_map_7002"].map(words);
        expect![[r#"
            Fused into `reduce_res_7024`, the `redomap` at line 52 (`norm.fut:2`), by vertical fusion. Called from `norm.fut:1`. Inlined through line 75 and line 97.
            Still computed after optimisation. From `norm.fut:1`. Inlined through line 27, line 75 and line 97.
            Inlined, and still computed, as `reduce_res_7024`. From `norm.fut:2`. Inlined through line 97.
            Removed (no result depends on it). From `norm.fut:3`.
            Inlined into `entry_main` through the call at line 75 (`norm.fut:1`), and removed."#]].assert_eq(&all.join("\n"));
    }

    #[test]
    fn a_parameter_of_a_loop_says_why_it_was_not_flattened() {
        let markdown = markdown_at(
            "fun f (x_1 : i32, n_2 : i32) : {[2i64]i32} = {
  let {pair_3 : [2i64]i32} = [x_1, n_2] : []i32
  let {last_4 : [2i64]i32} = loop {$0p_5 : [2i64]i32} = {pair_3} for i_6:i32 < n_2 do {
    let {hidden_7 : [2i64]i32} = opaque(p_5)
    in {hidden_7}
  }
  in {last_4}
}",
        );
        assert!(markdown.contains("Not flattened: reaches `opaque` at line 4."), "{markdown}");
        assert!(!markdown.contains("loop"), "{markdown}");
    }

    #[test]
    fn a_long_function_is_cut_short() {
        let with_statements = |count: usize| {
            let step = |i: usize| format!("let {{x_{} : i32}} = opaque(x_{i})\n", i + 1);
            let steps: String = (0..count).map(step).collect();
            markdown_at(&format!("fun $0f (x_0 : i32) : {{i32}} = {{ {steps} in {{x_{count}}} }}"))
        };
        assert!(with_statements(100).ends_with("-- … and 165 more lines\n```"));
        assert!(with_statements(900).ends_with("-- … and over 965 more lines\n```"));
    }

    #[test]
    fn an_unbound_name_shows_nothing() {
        check("fun f () : {i32} = { {$0x_1} }", expect!["nothing"]);
    }
}
