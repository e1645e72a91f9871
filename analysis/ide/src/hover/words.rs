//! Hover on what is not a name: keywords, operations, attributes and provenance.

use syntax::{Node, SyntaxKind as K, TextRange, Token};

use super::operations;
use crate::markdown::{bullets, inline_code, link};
use crate::provenance;

pub(super) fn describe(root: Node<'_>, token: Token<'_>, linker: provenance::Linker<'_>) -> Option<String> {
    match token.kind() {
        K::Keyword if token.text() == "with" && is_before_question_mark(root, token) => {
            operations::describe("with?")
        }
        K::OpName | K::Keyword | K::LetKw | K::InKw | K::ReturnKw | K::FunKw | K::EntryKw => {
            operations::describe(token.text())
        }
        K::Label if root.path_to(token.range()).last()?.kind() == K::Attr => {
            operations::describe_attribute(token.text()).map(str::to_owned)
        }
        K::Provenance => call_chain(token, linker),
        _ => None,
    }
}

fn is_before_question_mark(root: Node<'_>, token: Token<'_>) -> bool {
    root.tokens_in(TextRange::empty(token.range().end())).any(|next| next.text() == "?")
}

/// Innermost first, so that it is the far callers that a long chain loses.
fn call_chain(token: Token<'_>, linker: provenance::Linker<'_>) -> Option<String> {
    let chain = provenance::chain(token);
    let steps = chain.iter().rev().enumerate().map(|(depth, location)| {
        let lines = match (location.line, location.last_line) {
            (first, last) if first == last => format!("line {first}, column {}", location.column),
            (first, last) => format!("lines {first} to {last}"),
        };
        let lead = if depth == 0 { "" } else { "called from " };
        let note = if location.is_in_prelude() { " (built into the compiler)" } else { "" };
        let place = format!("{}, {lines}", inline_code(location.path));
        match linker(location) {
            Some(address) => format!("{lead}{}", link(&place, &address)),
            None => format!("{lead}{place}{note}"),
        }
    });
    (!chain.is_empty()).then(|| format!("This statement comes from:\n\n{}", bullets(steps)))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::hover::tests::{check, markdown_at};

    #[test]
    fn an_operation_says_what_it_means() {
        check(
            "let {x_1 : i32} = $0sdiv32(a_2, b_3)",
            expect![
                "`(i32, i32) -> i32`. Divides and rounds down, so -7 by 2 is -4. `squot` rounds towards zero. The divisor must not be 0."
            ],
        );
        for (text, wanted) in [
            ("let {x_1 : i32} = fpto$0si f32 a_2 to i32", "NaN and the infinities give 0"),
            ("let {x_1 : mem} = alloc$0(8i64)", "two blocks"),
            ("let {x_1 : [1i64]i8} = a_2 $0with [0i64] = 1i8", "consumes the array"),
            ("let {x_1 : [1i64]i8} = a_2 $0with? [0i64] = 1i8", "out of bounds does nothing"),
            ("let {x_1 : [1i64]i8} = #[$0scratch] scratch(i8, 1i64)", "Any value"),
            ("let {x_1 : [1i64]i8} = #[scratch] $0scratch(i8, 1i64)", "not initialised"),
        ] {
            assert!(markdown_at(text).contains(wanted), "{text}");
        }
    }

    #[test]
    fn provenance_shows_the_call_chain() {
        check(
            "\"*a*.fut:4:1-6:2->$0/prelude/soacs.fut:9:3-8->lib/b.fut:2:5-8\"\nlet {x_1 : i32} = 1i32",
            expect![[r#"
            This statement comes from:

            - `lib/b.fut`, line 2, column 5
            - called from `/prelude/soacs.fut`, line 9, column 3 (built into the compiler)
            - called from `*a*.fut`, lines 4 to 6"#]],
        );
    }
}
