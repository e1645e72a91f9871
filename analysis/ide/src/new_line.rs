//! Indents the line that Enter has just started.

use syntax::ast::Statement;

use crate::completion::cursor::Cursor;
use crate::{File, Snapshot, TextEdit, TextRange, TextSize, layout};

impl Snapshot {
    /// After a whole statement, the line goes back to that statement's column. An editor's own rules cannot tell
    /// where one ends, and would stay under its expression.
    pub fn indent_new_line(&self, file: File, offset: TextSize) -> Option<TextEdit> {
        let text = self.text(file);
        let statement = Statement::cast(Cursor::at(file.parse(&self.db), offset)?.ended_statement()?)?;
        let start = statement.syntax().range().start();
        if statement.is_broken() || !layout::starts_line(text, start) || !layout::starts_line(text, offset) {
            return None;
        }
        let (before, after) = text.split_at(offset.into());
        let rest = after.trim_start_matches(layout::BLANKS);
        let range = TextRange::new(
            TextSize::of(before.trim_end_matches(layout::BLANKS)),
            TextSize::of(text) - TextSize::of(rest),
        );
        let new_text = layout::indentation(text, start);
        let splits_statement = offset < statement.syntax().range().end();
        (!splits_statement && text[range] != new_text).then_some(TextEdit { range, new_text })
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
        for unfinished in
            ["    $0", "    if true\n    $0", "    add32(x_1,\n    $0x_1)", "    x_1\n    $0with [] = x_1"]
        {
            assert_eq!(indentation_after(&format!("{pattern}{unfinished}")), None, "{unfinished}");
        }
    }
}
