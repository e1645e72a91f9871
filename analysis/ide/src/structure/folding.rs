//! The ranges that can be folded away.

use syntax::{Element, Node, SyntaxKind as K, TextRange, TextSize};

use crate::layout::{self, BLANKS, LINE_BREAKS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    /// From the end of the line that stays in view.
    pub range: TextRange,
    pub kind: FoldKind,
    /// How many folds are around it.
    pub depth: usize,
    /// Whether more than closing brackets follows on its last line, which should then stay in view.
    pub shares_last_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comment,
}

pub(super) fn folds(root: Node<'_>, text: &str) -> Vec<Fold> {
    let mut walk = Walk { text, folds: Vec::new(), open: Vec::new() };
    walk.visit(root);
    walk.folds
}

struct Walk<'a> {
    text: &'a str,
    folds: Vec<Fold>,
    /// The ends of the folds around the latest one, and its own.
    open: Vec<TextSize>,
}

impl Walk<'_> {
    fn visit(&mut self, parent: Node<'_>) {
        db::unwind_at_statement(parent);
        let mut previous_end = parent.range().start();
        let mut children = parent.children();
        while let Some(child) = children.next() {
            let range = child.range();
            match (child.kind(), parent.kind()) {
                (K::Comment, _) if layout::starts_line(self.text, range.start()) => {
                    let end = self.end_of_comments(&mut children).unwrap_or(range.end());
                    self.add(range.cover_offset(end), FoldKind::Comment);
                }
                // Provenance, attributes and the header of an entry point stay in view.
                (K::LetKw, K::Stm) | (K::FunName, K::Function) => {
                    self.add(range.cover_offset(parent.range().end()), FoldKind::Code);
                }
                (K::Body, _) if parent.kind() != K::Root => {
                    self.add(range.cover_offset(previous_end), FoldKind::Code);
                }
                (K::Types | K::TypeDef | K::EntryHeader | K::Lambda | K::SegExp | K::LoopExp, _)
                | (K::List, K::Function | K::Body) => self.add(range, FoldKind::Code),
                _ => {}
            }
            if let Some(node) = child.node().filter(|_| self.first_line_end(range).is_some()) {
                self.visit(node);
            }
            if !child.kind().is_trivia() {
                previous_end = range.end();
            }
        }
    }

    /// Takes the comments on the lines that follow directly.
    fn end_of_comments<'a>(
        &self,
        rest: &mut (impl Iterator<Item = Element<'a>> + Clone),
    ) -> Option<TextSize> {
        let mut end = None;
        loop {
            let mut ahead = rest.clone();
            let (Some(gap), Some(next)) = (ahead.next(), ahead.next()) else { return end };
            let line_end = self.text[gap.range()].trim_matches(BLANKS);
            if next.kind() != K::Comment || !matches!(line_end, "\n" | "\r\n" | "\r") {
                return end;
            }
            (*rest, end) = (ahead, Some(next.range().end()));
        }
    }

    fn first_line_end(&self, range: TextRange) -> Option<TextSize> {
        let len = memchr::memchr2(b'\n', b'\r', self.text[range].as_bytes())?;
        Some(range.start() + TextSize::new(len as u32))
    }

    /// Of the constructs that start on one line, the first that spans lines is folded.
    fn add(&mut self, construct: TextRange, kind: FoldKind) {
        let Some(start) = self.first_line_end(construct) else { return };
        let range = TextRange::new(start, construct.end());
        if self.folds.last().is_some_and(|last| last.range.start() >= range.start()) {
            return;
        }
        self.open.truncate(self.open.partition_point(|&end| end > range.start()));
        let after = self.text[range.end().into()..].trim_start_matches([' ', '\t', ')', ']', '}', ',']);
        let shares_last_line =
            !(after.is_empty() || after.starts_with(LINE_BREAKS) || after.starts_with("--"));
        self.folds.push(Fold { range, kind, depth: self.open.len(), shares_last_line });
        self.open.push(range.end());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    /// A fold starts with `«` and its depth, and ends with `»`, or with `›` if it shares its last line.
    #[track_caller]
    fn check(marked: &str) {
        for marked in [marked.to_owned(), marked.replace('\n', "\r\n")] {
            let text = regex_lite::Regex::new(r"«\d|»|›").unwrap().replace_all(&marked, "");
            let (snapshot, file) = fixture::file(&text);
            let ends = |it: Fold| {
                let close = if it.shares_last_line { "›" } else { "»" };
                [(it.range.start(), format!("«{}", it.depth)), (it.range.end(), close.to_owned())]
            };
            let mut marks: Vec<_> = snapshot.folds(file).into_iter().flat_map(ends).collect();
            marks.sort_by_key(|mark| mark.0);
            let marks = marks.into_iter().map(|(offset, mark)| (TextRange::empty(offset), mark));
            assert_eq!(fixture::replace(&text, marks), marked);
        }
    }

    #[test]
    fn headers_bodies_and_long_statements_fold() {
        check(
            r#"types {«0
  type "t" = record {«1
    0: i8
  }»
}»
entry("main",«0
      {}, i8)»
  main (c_1 : bool,«0
        x_2 : i8) : {i8} = {«1
  "a.fut:1:2-3"
  let {y_3 : i8} =«2
    if c_1 then {«3
      let {z_4 : i8} = x_2
      in {z_4}»
    } else {«3
      let {w_5 : i8} = x_2
      in {w_5}› } : {i8}»
  in {y_3}»
}»
"#,
        );
    }

    #[test]
    fn a_run_of_comments_ends_at_a_blank_line_or_code() {
        check("\u{feff}-- a«0\n  -- b»\n\n-- c\nlet {x_1 : i8} = 1i8 -- d\n-- e«0\n-- f\n-- g»");
    }
}
