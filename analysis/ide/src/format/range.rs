//! Formats the statements that a range touches, and leaves all else as it is.

use ir::Program;
use itertools::Itertools;
use lower::Located;
use syntax::{SyntaxKind as K, TextRange, TextSize, Token};

use super::with_comments;
use crate::layout;
use crate::{File, Snapshot, TextEdit};

impl Snapshot {
    /// A statement with a syntax error stays as it is. The edits are in order, and do not overlap.
    pub fn format_range(&self, file: File, range: TextRange) -> Vec<TextEdit> {
        let (lowered, text) = (db::lowered(&self.db, file), self.text(file));
        let touches = |token: &Token<'_>| {
            let overlap = token.range().intersect(range);
            !token.kind().is_trivia() && overlap.is_some_and(|it| !it.is_empty() || range.is_empty())
        };
        let touched = self.root(file).tokens_in(range).filter(touches).map(Token::range);
        let Some(range) = touched.reduce(TextRange::cover) else { return Vec::new() };
        let empty = Program { dialect: lowered.program.dialect, ..Program::default() };
        let mut formatter =
            Formatter { text, line_end: layout::line_end(text), range, empty, edits: Vec::new() };
        formatter.children(lowered.root());
        formatter.edits
    }
}

struct Formatter<'a> {
    text: &'a str,
    line_end: &'static str,
    /// From the first token that is touched to the last.
    range: TextRange,
    empty: Program,
    edits: Vec<TextEdit>,
}

impl Formatter<'_> {
    fn children(&mut self, parent: Located<'_>) {
        let range = self.range;
        let overlaps = |child: &Located<'_>| child.range().intersect(range).is_some_and(|it| !it.is_empty());
        // The body that is being passed, and the indentation of its statements.
        let mut body: Option<(TextRange, String)> = None;
        for child in parent.children_in(range).filter(overlaps) {
            let Some(program) = self.alone(child) else {
                self.children(child);
                continue;
            };
            let (_, indentation) = match body.take().filter(|(body, _)| body.contains_range(child.range())) {
                Some(same) => body.insert(same),
                None => body.insert(self.body_of(parent, child)),
            };
            self.replace(child, &program, indentation);
        }
    }

    /// A program of just this statement or function, if all of it is to be formatted.
    fn alone(&self, item: Located<'_>) -> Option<Program> {
        let (mut program, range) = (self.empty.clone(), self.range);
        if let Some(function) = item.function() {
            range.contains_range(item.range()).then(|| program.functions.push(function.clone()))?;
        } else {
            let is_nested = |end: TextSize| {
                item.children_in(TextRange::empty(end)).any(|child| child.range().contains_inclusive(end))
            };
            if is_nested(range.start()) && is_nested(range.end()) {
                return None;
            }
            program.consts.push(item.stm()?.clone());
        }
        let is_broken = item.descendants_in(item.range()).any(|it| it.syntax().ends_with_error());
        (!is_broken && item.problems().is_empty()).then_some(program)
    }

    /// A nested statement is lined up with the first of its body.
    fn body_of(&self, parent: Located<'_>, child: Located<'_>) -> (TextRange, String) {
        let body = parent.syntax().path_to(child.range()).find(|node| node.kind() == K::Body);
        match body.filter(|_| parent.syntax().kind() != K::Root) {
            None => (parent.range(), String::new()),
            Some(body) if parent.function().is_some() => (body.range(), "  ".to_owned()),
            Some(body) => (body.range(), layout::indentation(self.text, body.range().start())),
        }
    }

    fn replace(&mut self, item: Located<'_>, program: &Program, indentation: &str) {
        let line_break = format!("{}{indentation}", self.line_end);
        let printed = with_comments(program, item, self.text);
        let indent =
            |line: &str| if line.is_empty() { String::new() } else { format!("{indentation}{line}") };
        let mut new_text = printed.trim_end().split('\n').map(indent).join(self.line_end);

        let (start, end) = (item.range().start(), item.range().end());
        let before = self.text[..start.into()].trim_end_matches(layout::BLANKS);
        let mut range = TextRange::new(TextSize::of(before), end);
        let is_first_on_line = layout::starts_line(self.text, start);
        if !is_first_on_line && layout::is_indented_by(self.text, start, indentation) {
            (range, new_text) = (item.range(), new_text.trim_start().to_owned());
        } else if !is_first_on_line {
            new_text.insert_str(0, self.line_end);
        }
        // A comment that has moved to the end must not swallow what follows.
        if !layout::ends_line(self.text, end)
            && printed.lines().last().is_some_and(|line| line.contains("--"))
        {
            new_text += &line_break;
        }
        if self.text[range] != new_text {
            self.edits.push(TextEdit { range, new_text });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{TextRange, TextSize, fixture};

    /// Two `$0` mark the range.
    #[track_caller]
    fn check(marked: &str, expected: &str) {
        for line_end in ["\n", "\r\n", "\r"] {
            let marked = marked.replace('\n', line_end);
            let pieces: Vec<&str> = marked.split("$0").collect();
            let (range, text) =
                (TextRange::at(TextSize::of(pieces[0]), TextSize::of(pieces[1])), pieces.concat());
            let (snapshot, file) = fixture::file(&text);
            let edits = snapshot.format_range(file, range).into_iter().map(|it| (it.range, it.new_text));
            assert_eq!(fixture::replace(&text, edits), expected.replace('\n', line_end));
        }
    }

    #[test]
    fn only_touched_statements_change_whatever_is_broken_elsewhere() {
        check(
            "fun f () : {i32} = {\n  let {a_1:i32} = 1i32\n     let {b_2:i32} = $0a_1\n  let {c_3:i32} = add32(\n$0  let {d_4:i32} = a_1\n  in {b_2}\n}",
            "fun f () : {i32} = {\n  let {a_1:i32} = 1i32\n  let {b_2 : i32} =\n    a_1\n  let {c_3:i32} = add32(\n  let {d_4:i32} = a_1\n  in {b_2}\n}",
        );
    }

    #[test]
    fn a_nested_statement_is_lined_up_and_its_parent_stays() {
        check(
            "let {r_1:i32} = if true then {\n   let {a_2:i32} = 1i32 let $0$0{b_3:i32} = a_2\n   in {b_3} } else {0i32} : {i32}",
            "let {r_1:i32} = if true then {\n   let {a_2:i32} = 1i32\n   let {b_3 : i32} =\n     a_2\n   in {b_3} } else {0i32} : {i32}",
        );
    }

    #[test]
    fn a_comment_swallows_nothing() {
        check(
            "\u{feff}let {a_1:i32} = $0add32(1i32,$0 -- one\n2i32) in {a_1}",
            "\u{feff}let {a_1 : i32} =\n  add32(1i32, 2i32) -- one\n in {a_1}",
        );
    }

    #[test]
    fn a_function_is_formatted_when_all_of_it_is_selected() {
        check("$0fun f ():{i32} = {{1i32}}$0\n", "fun\n  f ()\n  : {i32} = {\n  {1i32}\n}\n");
        check("$0fun f$0 ():{i32} = {{1i32}}\n", "fun f ():{i32} = {{1i32}}\n");
    }
}
