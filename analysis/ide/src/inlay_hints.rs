//! The value of each binding in the last run, or else what it became, shown after its type. A function that is
//! inlined and removed says so after its name.

use lower::Located;
use simplify::{Copies, Fates, Outcome};
use syntax::ast::{Binder, Statement};
use syntax::{TextRange, TextSize};

use crate::last_run::{BoundValue, RunReport};
use crate::observed;
use db::resolve::tag_of;
use db::{Db, File};
use driver::wording;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: TextSize,
    pub label: String,
    /// Where it comes from, such as the rule of the simplifier that decided it.
    pub tooltip: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    Constant,
    Same,
    Inlined,
    Dead,
    Hoisted,
    Fused,
    Flattened,
    /// The value in the last run. The other kinds are fates.
    Value,
}

impl HintKind {
    pub const ALL: [HintKind; 8] = {
        use HintKind::*;
        [Constant, Same, Inlined, Dead, Hoisted, Fused, Flattened, Value]
    };
}

/// Only what may hold code from `range` is optimised, and only if a fate is wanted.
pub(crate) fn inlay_hints(
    db: &dyn Db,
    file: File,
    run: Option<&RunReport>,
    range: TextRange,
    kinds: &[HintKind],
) -> Vec<InlayHint> {
    let run = run.filter(|_| kinds.contains(&HintKind::Value));
    let values = run.map_or(&[][..], |run| run.values_in(range));
    let mut hints: Vec<InlayHint> = values.iter().map(value_hint).collect();
    if kinds.iter().all(|&kind| kind == HintKind::Value) {
        return hints;
    }
    let has_no_value = |binder: &Binder<'_>| run.and_then(|run| run.value_of(*binder)).is_none();
    for item in db::lowered(db, file).root().children_in(range) {
        let name = item.function().map(|function| item.part(function.signature.name_part).end());
        if let Some(offset) = name.filter(|&end| range.contains_inclusive(end)) {
            hints.extend(
                db::fates(db, file, item, item).ok().and_then(|fates| function_hint(offset, fates, kinds)),
            );
        }
        for block in item.descendants_in(range) {
            let constant = Some(item).filter(|item| item.id() == block.id());
            let statements = constant.into_iter().chain(block.children_in(range));
            let mut binders =
                statements.flat_map(|statement| binders_in(statement, range)).filter(has_no_value).peekable();
            if binders.peek().is_some()
                && let Ok(fates) = db::fates(db, file, item, block)
            {
                hints.extend(binders.filter_map(|binder| hint(binder, fates, kinds)));
            }
        }
    }
    hints.sort_by_key(|hint| hint.offset);
    hints
}

fn value_hint(value: &BoundValue) -> InlayHint {
    let label = observed::label(&value.observation);
    InlayHint { offset: value.binder.end(), label, tooltip: "the value in the last run" }
}

/// Those of its pattern, if it is a statement.
fn binders_in(statement: Located<'_>, range: TextRange) -> impl Iterator<Item = Binder<'_>> {
    Statement::cast(statement.syntax())
        .into_iter()
        .flat_map(Statement::binders)
        .filter(move |it| range.contains_inclusive(it.syntax().range().end()))
}

fn function_hint(offset: TextSize, fates: &Fates, kinds: &[HintKind]) -> Option<InlayHint> {
    let label = wording::function_label(fates.function()?).filter(|_| kinds.contains(&HintKind::Inlined))?;
    Some(InlayHint { offset, label, tooltip: "the function is not in the optimised program" })
}

/// There is one if any copy of the binding has a fate of a wanted kind.
fn hint(binder: Binder<'_>, fates: &Fates, kinds: &[HintKind]) -> Option<InlayHint> {
    let all = fates.of(tag_of(binder.name()?)?);
    let wanted = all.iter().find(|copies| kind_of(copies).is_some_and(|kind| kinds.contains(&kind)))?;
    Some(InlayHint {
        offset: binder.syntax().range().end(),
        label: wording::label(all),
        tooltip: wanted.rule,
    })
}

/// `None` for a binding that is still computed in its place.
fn kind_of(copies: &Copies) -> Option<HintKind> {
    match copies.outcome {
        Outcome::Constant(_) => Some(HintKind::Constant),
        Outcome::Same => Some(HintKind::Same),
        Outcome::Inlined => Some(HintKind::Inlined),
        Outcome::Hoisted => Some(HintKind::Hoisted),
        Outcome::Fused => Some(HintKind::Fused),
        Outcome::Flattened => Some(HintKind::Flattened),
        Outcome::OptimisedAway | Outcome::Dead => Some(HintKind::Dead),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use crate::fixture;

    /// Shows the hints from the cursor to the end.
    fn check(text: &str, expected: Expect) {
        let (snapshot, file, offset) = fixture::position(text);
        let text = snapshot.text(file);
        let hints = snapshot.inlay_hints(file, TextRange::new(offset, TextSize::of(text)), &HintKind::ALL);
        let marks =
            hints.into_iter().map(|hint| (TextRange::empty(hint.offset), format!(" «{}»", hint.label)));
        expected.assert_eq(&fixture::replace(text, marks));
    }

    #[test]
    fn hints_show_constants_copies_and_dead_code() {
        check(
            "$0let {k_9 : i32} = add32(1i32, 2i32)
fun f (x_1 : i32) : {i32} = {
  let {a_2 : i32} = mul32(6i32, 7i32)
  let {b_3 : i32} = add32(x_1, a_2)
  let {c_4 : i32} = add32(x_1, a_2)
  let {d_5 : i32} = mul32(x_1, x_1)
  let {e_6 : i32} = mul32(b_3, c_4)
  in {e_6}
}",
            expect![[r#"
                let {k_9 : i32 «= 3i32»} = add32(1i32, 2i32)
                fun f (x_1 : i32) : {i32} = {
                  let {a_2 : i32 «= 42i32»} = mul32(6i32, 7i32)
                  let {b_3 : i32} = add32(x_1, a_2)
                  let {c_4 : i32 «= b_3»} = add32(x_1, a_2)
                  let {d_5 : i32 «dead»} = mul32(x_1, x_1)
                  let {e_6 : i32} = mul32(b_3, c_4)
                  in {e_6}
                }"#]],
        );
    }

    #[test]
    fn hints_follow_calls_and_count_the_copies_that_differ() {
        check(
            r#"$0fun scale (x_1 : i32, k_2 : i32) : {i32} = {
  let {six_3 : i32} = mul32(2i32, 3i32)
  let {j_4 : i32} = k_2
  let {y_5 : i32} = mul32(x_1, j_4)
  in {y_5}
}
entry("main", {n: i32}, i32) main (n_6 : i32) : {i32} = {
  let {a_7 : i32} = apply scale(2i32, 5i32) : {i32}
  let {b_8 : i32} = apply scale(n_6, 7i32) : {i32}
  let {sum_9 : i32} = add32(b_8, a_7)
  let {c_10 : i32} = sub32(sum_9, a_7)
  in {c_10}
}"#,
            expect![[r#"
                fun scale «inlined into main» (x_1 : i32, k_2 : i32) : {i32} = {
                  let {six_3 : i32 «= 6i32»} = mul32(2i32, 3i32)
                  let {j_4 : i32 «2 copies: = 5i32, = 7i32»} = k_2
                  let {y_5 : i32 «2 copies: 1 constant, 1 kept»} = mul32(x_1, j_4)
                  in {y_5}
                }
                entry("main", {n: i32}, i32) main (n_6 : i32) : {i32} = {
                  let {a_7 : i32 «= 10i32»} = apply scale(2i32, 5i32) : {i32}
                  let {b_8 : i32 «inlined»} = apply scale(n_6, 7i32) : {i32}
                  let {sum_9 : i32 «optimised away»} = add32(b_8, a_7)
                  let {c_10 : i32 «= y_12»} = sub32(sum_9, a_7)
                  in {c_10}
                }"#]],
        );
    }

    #[test]
    fn a_function_that_is_traced_block_by_block_has_the_same_hints() {
        let text = include_str!("../../../examples/9-inlining.fut_soacs");
        let labels = |text: &str| -> Vec<String> {
            let (snapshot, file) = fixture::file(text);
            let hints = snapshot.inlay_hints(file, TextRange::up_to(TextSize::of(text)), &HintKind::ALL);
            hints.into_iter().map(|hint| hint.label).collect()
        };
        let padded = text
            .replace("  in {map_res_7014}", &format!("  -- {}\n  in {{map_res_7014}}", "x".repeat(300_000)));
        assert!(labels(text).contains(&"fused into reduce_res_7024".to_owned()));
        assert_eq!(labels(&padded), labels(text));
    }

    #[test]
    fn only_the_wanted_kinds_show() {
        let text = "fun f (x_1 : i32) : {i32} = {
  let {a_2 : i32} = mul32(6i32, 7i32)
  let {b_3 : i32} = mul32(x_1, x_1)
  let {c_4 : i32} = x_1
  in {c_4}
}";
        let (snapshot, file) = fixture::file(text);
        let labels = |kinds: &[HintKind]| -> Vec<String> {
            let hints = snapshot.inlay_hints(file, TextRange::up_to(TextSize::of(text)), kinds);
            hints.into_iter().map(|hint| hint.label).collect()
        };
        assert_eq!(labels(&[HintKind::Constant, HintKind::Same]), ["= 42i32", "= x_1"]);
        assert_eq!(labels(&[HintKind::Dead]), ["dead"]);
        assert!(labels(&[HintKind::Value]).is_empty());
    }

    #[test]
    fn only_the_range_and_only_sound_functions_have_hints() {
        check(
            "fun f () : {i32} = {
  let {a_2 : i32} = mul32(6i32, 7i32)
$0  let {b_3 : i32} = add32(a_2, a_2)
  in {b_3}
}
fun g () : {i64} = {
  let {a_2 : i32} = mul32(6i32, 7i32)
  in {a_2}
}",
            expect![[r#"
                fun f () : {i32} = {
                  let {a_2 : i32} = mul32(6i32, 7i32)
                  let {b_3 : i32 «= 84i32»} = add32(a_2, a_2)
                  in {b_3}
                }
                fun g () : {i64} = {
                  let {a_2 : i32} = mul32(6i32, 7i32)
                  in {a_2}
                }"#]],
        );
    }
}
