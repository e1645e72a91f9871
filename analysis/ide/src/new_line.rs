//! Indents the line that Enter has just started.

use syntax::Node;
use syntax::ast::Statement;

use crate::completion::cursor::Cursor;
use crate::{File, Snapshot, TextEdit, TextRange, TextSize, layout};

impl Snapshot {
    /// After a whole statement, the line goes back to that statement's column. An editor's own rules cannot tell
    /// where one ends, and would stay under its expression.
    pub fn indent_new_line(&self, file: File, offset: TextSize) -> Option<TextEdit> {
        let (text, parse) = (self.text(file), file.parse(&self.db));
        let start = Cursor::at(parse, offset)?.ended_statement()?.range().start();
        if !layout::starts_line(text, start) || !layout::starts_line(text, offset) {
            return None;
        }
        let (before, after) = text.split_at(offset.into());
        let rest = after.trim_start_matches(layout::BLANKS);
        let range = TextRange::new(
            TextSize::of(before.trim_end_matches(layout::BLANKS)),
            TextSize::of(text) - TextSize::of(rest),
        );
        let new_text = layout::indentation(text, start);
        let is_whole = |root: Node<'_>| {
            let statement = root.path_to(TextRange::at(start, 1.into())).filter_map(Statement::cast).last();
            statement.is_some_and(|it| !it.is_broken() && it.syntax().range().end() <= offset)
        };
        // A bracket that the editor has closed ahead of time follows the cursor, and is no fault of the statement.
        let is_whole_before_bracket =
            || rest.starts_with(')') && is_whole(parse.reparse(&format!("{before}in {{}}{after}")).root());
        (text[range] != new_text && (is_whole(parse.root()) || is_whole_before_bracket()))
            .then_some(TextEdit { range, new_text })
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture;

    fn indentation_after(lines: &str) -> Option<String> {
        let text = format!("fun f (x_1 : i32) : {{i32}} = {{\n{lines}\n}}");
        let (snapshot, file, offset) = fixture::position(&text);
        snapshot.indent_new_line(file, offset).map(|edit| edit.new_text)
    }

    #[test]
    fn only_a_whole_statement_ends_its_indentation() {
        let pattern = "  let {y_2 : i32} =\n";
        assert_eq!(indentation_after(&format!("{pattern}    add32(x_1, x_1) -- why\n    $0")).unwrap(), "  ");
        assert_eq!(indentation_after("\tlet {y_2 : i32} =\r\n\t\tx_1\r\n\t\t$0in {y_2}").unwrap(), "\t");
        let lambda = "  let {ys_2 : [1i64]i32} = map(1i64, {}, \\ {} : {i32} ->\n    let {z_3 : i32} =\n      add32(x_1, x_1)\n      $0)";
        assert_eq!(indentation_after(lambda).unwrap(), "    ");
        for unfinished in
            ["    $0", "    if true\n    $0", "    add32(x_1,\n    $0x_1)", "    x_1\n    $0with [] = x_1"]
        {
            assert_eq!(indentation_after(&format!("{pattern}{unfinished}")), None, "{unfinished}");
        }
    }
}
