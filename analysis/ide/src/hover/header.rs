//! Which flat parameters and results the values in an entry point's header became.

use ir::InterfaceValue;
use syntax::{SyntaxKind as K, Token};

use crate::markdown::{bullets, code_list, inline_code, prose};
use db::{Db, File};

/// On one parameter or result it tells of that alone, and elsewhere in the header of them all.
pub(super) fn describe(db: &dyn Db, file: File, token: Token<'_>) -> Option<Vec<String>> {
    let mut ancestors = file.parse(db).root().path_to(token.range());
    ancestors.nth(2).filter(|node| node.kind() == K::EntryHeader)?;
    let focus = ancestors.find(|node| matches!(node.kind(), K::Field | K::EntryType));
    let lowered = db::lowered(db, file);
    let item = lowered.root().path_to(token.range().start()).nth(1)?;
    let function = item.function()?;
    let interface = match function.entry.as_ref()?.interface(function, &lowered.program) {
        Ok(interface) => interface,
        Err(mismatch) => {
            return Some(vec![format!(
                "The header does not fit the function: {}.",
                prose(&mismatch.message)
            )]);
        }
    };

    let section = |title: &str, values: &[InterfaceValue], flat: &dyn Fn(usize) -> String| {
        let in_focus =
            |value: &&InterfaceValue| focus.is_none_or(|it| it.range().contains_range(item.part(value.part)));
        let shown: Vec<&InterfaceValue> = values.iter().filter(in_focus).collect();
        let lines = shown.iter().map(|InterfaceValue { path, ty, index, .. }| {
            format!("{} is {}", inline_code(&format!("{path} : {ty}")), flat(*index))
        });
        (!shown.is_empty()).then(|| format!("{title}:\n\n{}", bullets(lines)))
    };
    let params = &function.signature.params;
    let param = |index: usize| inline_code(&params[index].name.to_string());
    let result = |index: usize| match function.body.results.get(index) {
        Some(result) => format!("result {index}, {}", inline_code(&result.value.to_string())),
        None => format!("result {index}"),
    };
    let context = &params[..interface.inputs.first().map_or(0, |first| first.index)];
    let context: Vec<ir::Name> =
        context.iter().filter(|it| it.ty.as_prim() != Some(ir::PrimType::Unit)).map(|it| it.name).collect();
    let context = (focus.is_none() && !context.is_empty())
        .then(|| format!("The arrays' sizes and memory blocks come first: {}.", code_list(&context)));
    let sections = [
        section("Parameters", &interface.inputs, &param),
        context,
        section("Results", &interface.outputs, &result),
    ];
    Some(sections.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::hover::tests::{check, markdown_at};

    const FILE: &str = r#"types {
  type "point" = record { x: u8 ys: []f32 }
  type "maybe" = sum { [i8, i32] #none #some (i32, [1]) }
}
entry("main", {p: opaque "point", m: opaque "maybe"}, opaque "point")
  entry_main (n_1 : i64, x_2 : i8, ys_3 : [n_1]f32, tag_4 : i8, v_5 : i32) : {i8, [n_1]f32#([2], [])} = {
  {x_2, ys_3}
}"#;

    #[test]
    fn a_header_shows_what_each_field_and_payload_became() {
        check(
            &FILE.replace("\"main\"", "\"$0main\""),
            expect![[r#"
            Parameters:

            - `p.x : u8` is `x_2`
            - `p.ys : []f32` is `ys_3`
            - `m.tag : i8` is `tag_4`
            - `m.#some : i32` is `v_5`

            The arrays' sizes and memory blocks come first: `n_1`.

            Results:

            - `0.x : u8` is result 0, `x_2`
            - `0.ys : []f32` is result 1, `ys_3`"#]],
        );
    }

    #[test]
    fn one_parameter_shows_its_own_values() {
        let markdown = markdown_at(&FILE.replace(" m:", " $0m:"));
        assert_eq!(markdown, "Parameters:\n\n- `m.tag : i8` is `tag_4`\n- `m.#some : i32` is `v_5`");
    }

    #[test]
    fn a_wrong_header_says_why() {
        let markdown = markdown_at(&FILE.replace(" m:", " $0m:").replace("v_5 : i32", "v_5 : f32"));
        assert!(markdown.contains("`m.#some` is `i32`, but the function has `f32`"), "{markdown}");
    }
}
