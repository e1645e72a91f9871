//! Where in the Futhark source a statement came from.

use itertools::Itertools;
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

pub use db::provenance::SourceLocation;

use crate::{File, Snapshot};

/// Gives the address of a location, if its file can be found.
pub type Linker<'a> = &'a dyn Fn(&SourceLocation<'_>) -> Option<String>;

impl Snapshot {
    /// The call chain of each statement that has one, in the order of the text. The outermost call is first.
    pub fn call_chains(&self, file: File) -> impl Iterator<Item = Vec<SourceLocation<'_>>> {
        statements(self.root(file)).map(|(_, provenance)| chain(provenance))
    }

    /// The location at `offset` in a provenance string, or the next one if that is on a quote or an arrow.
    pub fn source_location_at(&self, file: File, offset: TextSize) -> Option<SourceLocation<'_>> {
        let string =
            self.root(file).tokens_in(TextRange::empty(offset)).find(|it| it.kind() == K::Provenance)?;
        let chain = chain(string);
        chain.iter().find(|location| offset <= location.range.end()).or(chain.last()).copied()
    }

    /// The statements that came from `line`, counted from 1, of the file whose path `is_source`.
    ///
    /// The line's own statements come before those of the functions that it calls. If nothing starts on the
    /// line, these are the statements of the shortest expression around it.
    pub fn statements_from_line<'a>(
        &'a self,
        file: File,
        line: u32,
        mut is_source: impl FnMut(&'a str) -> bool,
    ) -> Vec<TextRange> {
        let candidates = statements(self.root(file)).filter_map(|(statement, provenance)| {
            let steps = chain(provenance).into_iter().rev().enumerate();
            let around =
                steps.filter(|(_, it)| (it.line..=it.last_line).contains(&line) && is_source(it.path));
            let looseness = |it: SourceLocation<'_>| if it.line == line { 0 } else { it.last_line - it.line };
            let (looseness, depth) = around.map(|(depth, it)| (looseness(it), depth)).min()?;
            let start = statement.child_token(K::LetKw)?.range().start();
            Some((looseness, depth, TextRange::new(start, statement.range().end())))
        });
        let tightest = candidates.min_set_by_key(|&(looseness, ..)| looseness);
        tightest.into_iter().sorted_by_key(|&(_, depth, _)| depth).map(|(.., range)| range).collect()
    }
}

/// The locations in a provenance string.
pub(crate) fn chain(provenance: Token<'_>) -> Vec<SourceLocation<'_>> {
    let text = provenance.text().strip_suffix('"').unwrap_or(provenance.text());
    db::provenance::locations(
        text.strip_prefix('"').unwrap_or(text),
        provenance.range().start() + TextSize::of('"'),
    )
}

/// The statements that have provenance, in the order of the text.
fn statements(root: Node<'_>) -> impl Iterator<Item = (Node<'_>, Token<'_>)> {
    let mut stack = vec![root];
    let nodes = std::iter::from_fn(move || {
        let node = stack.pop()?;
        db::unwind_at_statement(node);
        let pushed = stack.len();
        stack.extend(node.child_nodes().filter(|child| child.kind() != K::Binding));
        stack[pushed..].reverse();
        Some(node)
    });
    nodes.filter(|node| node.kind() == K::Stm).filter_map(|it| Some((it, it.child_token(K::Provenance)?)))
}

#[cfg(test)]
mod tests {
    use crate::fixture;

    #[test]
    fn a_path_may_hold_colons_dashes_and_arrows() {
        let text = "\"C:\\é-1->x\\a.fut:1:2-3:4->b->c.fut:5:6-7\"\nlet {x_1 : i8} = 1i8\n\"junk\"\nlet {y_2 : i8} = 1i8";
        let (snapshot, file) = fixture::file(text);
        let locations = snapshot.call_chains(file).flatten();
        let found: Vec<_> =
            locations.map(|it| (&text[it.range], it.path, it.line, it.column, it.last_line)).collect();
        assert_eq!(
            found,
            [
                ("C:\\é-1->x\\a.fut:1:2-3:4", "C:\\é-1->x\\a.fut", 1, 2, 3),
                ("b->c.fut:5:6-7", "b->c.fut", 5, 6, 5)
            ]
        );
    }

    #[test]
    fn the_statements_of_a_line_come_best_first() {
        let text = r#"
"a.fut:4:1-9->b.fut:7:1-2" let {called_1 : i8} = 1i8
"a.fut:2:1-9:1" let {outer_2 : i8} = 1i8
"a.fut:4:3-5" let {own_3 : i8} = 1i8
"a.fut:6:1-8:1" let {inner_4 : i8} = 1i8
"b.fut:4:1-2" let {other_5 : i8} = 1i8"#;
        let (snapshot, file) = fixture::file(text);
        let names = |line| -> Vec<&str> {
            let ranges = snapshot.statements_from_line(file, line, |path| path == "a.fut");
            ranges.into_iter().map(|range| text[range].split([' ', '{']).nth(2).unwrap()).collect()
        };
        assert_eq!(names(4), ["own_3", "called_1"]);
        assert_eq!(names(7), ["inner_4"]);
        assert_eq!(names(3), ["outer_2"]);
        assert!(names(1).is_empty());
    }
}
