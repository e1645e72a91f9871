//! The cursor or selection at which a refactoring is asked for, and what surrounds it.

use check::Code;
use ir::{Binding, Dialect, Program, TagMap};
use itertools::Itertools;
use lower::{Located, Lowered};
use syntax::ast::Body;
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

use super::Refusal;
use crate::TextEdit;
use crate::layout::{self, Layout};
use db::{Db, File};

pub(super) struct Site<'a> {
    pub(super) db: &'a dyn Db,
    pub(super) file: File,
    pub(super) range: TextRange,
    pub(super) text: &'a str,
    pub(super) root: Node<'a>,
    pub(super) lowered: &'a Lowered,
}

impl<'a> Site<'a> {
    pub(super) fn new(db: &'a dyn Db, file: File, range: TextRange) -> Site<'a> {
        let parse = file.parse(db);
        Site { db, file, range, text: parse.text(), root: parse.root(), lowered: db::lowered(db, file) }
    }

    pub(super) fn program(&self) -> &'a Program {
        &self.lowered.program
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.program().dialect
    }

    /// The top-level item that holds all of `range`.
    pub(super) fn item_around(&self, range: TextRange) -> Option<Located<'a>> {
        self.lowered.root().children_in(range).filter(|item| item.range().contains_range(range)).last()
    }

    /// The innermost statement that holds all of `range`.
    pub(super) fn statement_around(&self, range: TextRange) -> Option<Located<'a>> {
        let path = self.lowered.root().path_to(range.start());
        path.filter(|it| it.stm().is_some() && it.range().contains_range(range)).last()
    }

    /// The function that holds all of `range`.
    pub(super) fn function_around(&self, range: TextRange) -> Option<Located<'a>> {
        self.item_around(range).filter(|item| item.function().is_some())
    }

    /// Refuses if the function around `range`, or else the top level, has errors.
    pub(super) fn expect_sound(&self, range: TextRange) -> Result<(), Refusal> {
        let faults = db::faults(self.db, self.file);
        if let Some(function) = self.function_around(range).and_then(Located::function) {
            let is_sound = !faults.unsound_functions.contains(&function.name());
            return is_sound.then_some(()).ok_or(Refusal::FunctionErrors(function.name()));
        }
        // Statements that are quoted on their own may well use names from elsewhere.
        let mut obstacles = faults.diagnostics.iter().filter(|it| it.prevents_optimising());
        let is_sound =
            !faults.is_top_level_unsound || obstacles.all(|it| it.checked_code() == Some(Code::FreeName));
        is_sound.then_some(()).ok_or(Refusal::TopLevelErrors)
    }

    /// The constants, and all that the function around `range` binds, or else all that constants do.
    pub(super) fn bindings_around(&self, range: TextRange) -> TagMap<Binding> {
        let mut bindings = TagMap::default();
        let mut add = |binding: &Binding| _ = bindings.insert(binding.name.tag, binding.clone());
        let consts = &self.program().consts[..];
        match self.function_around(range).and_then(Located::function) {
            Some(function) => {
                consts.iter().flat_map(|stm| &stm.pattern).for_each(&mut add);
                ir::for_each_binder(&**function, add);
            }
            None => ir::for_each_binder(consts, add),
        }
        bindings
    }

    /// The tokens that share at least a byte with the selection.
    pub(super) fn selected_tokens(&self) -> impl Iterator<Item = Token<'a>> {
        let range = self.range;
        self.root.tokens_in(range).filter(move |token| overlaps(token.range(), range))
    }

    /// Puts `printed`, which may be nothing, in place of `node`. The comments in that go before it.
    pub(super) fn replace(&self, node: Node<'_>, printed: &str) -> TextEdit {
        let range = node.range();
        let comments = node.tokens().filter(|token| token.kind() == K::Comment);
        let mut lines = comments.map(|comment| comment.text().trim_end()).collect_vec();
        if lines.is_empty() && printed.is_empty() {
            return layout::deletion(self.text, range);
        }
        // A comment must not swallow the rest of the line.
        if !printed.is_empty() || !layout::ends_line(self.text, range.end()) {
            lines.push(printed);
        }
        TextEdit { range, new_text: Layout::at(self.text, range.start()).fit(&lines.join("\n")) }
    }

    /// A body that loses its only statement is written without `in`.
    pub(super) fn needless_in(&self, statement: TextRange) -> Option<TextEdit> {
        let body = self.root.path_to(statement).filter_map(Body::cast).last()?;
        let keyword = body.in_keyword().filter(|_| body.statements().count() == 1)?;
        let after = &self.text[keyword.range().end().into()..];
        let blanks = TextSize::of(after) - TextSize::of(after.trim_start_matches(layout::BLANKS));
        let range = TextRange::at(keyword.range().start(), keyword.range().len() + blanks);
        Some(TextEdit { range, new_text: String::new() })
    }

    /// Adds a function after the one around `range`, or else after the constants. `function` has the
    /// file's line ends.
    pub(super) fn add_function(&self, range: TextRange, function: &str) -> TextEdit {
        let last_constant = || self.lowered.root().children().rfind(|item| item.stm().is_some());
        let before = self.function_around(range).or_else(last_constant).map_or(range, Located::range);
        let line_end = layout::line_end(self.text);
        TextEdit {
            range: TextRange::empty(layout::after_trailing_comment(self.text, before.end())),
            new_text: format!("{line_end}{line_end}{function}"),
        }
    }
}

pub(super) fn overlaps(a: TextRange, b: TextRange) -> bool {
    a.intersect(b).is_some_and(|common| !common.is_empty())
}
