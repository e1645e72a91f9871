//! Tags that nothing in a file has, and the edits that keep `name_source` above them.

use db::resolve::tag_of;
use db::{Db, File, FunctionItem, Parsed, lacks_name_source};
use ir::{MAX_TAG, Name, Program, Symbol, Tag, TagSupply};
use syntax::{Node, SyntaxKind as K, TextRange, Token};

use crate::TextEdit;
use crate::layout;

/// This goes by tokens, so a fresh tag differs from those in broken code and of unbound names too.
pub(crate) struct FreshTags<'a> {
    pub(crate) supply: TagSupply,
    first: Tag,
    root: Node<'a>,
}

impl<'a> FreshTags<'a> {
    pub(crate) fn new(db: &'a dyn Db, file: File) -> FreshTags<'a> {
        let (first, root) = (first_free_tag(db, file), file.parse(db).root());
        FreshTags { supply: TagSupply::starting_at(first), first, root }
    }

    pub(crate) fn fresh(&mut self, base: impl Into<Symbol>) -> Name {
        self.supply.fresh(base)
    }

    /// A name that is `written` but for its tag.
    pub(crate) fn fresh_for(&mut self, written: &str) -> Name {
        self.fresh(syntax::split_variable(written).map_or(written, |(base, _)| base))
    }

    /// Whether a tag was taken that is too large to be read back.
    pub(crate) fn has_run_out(&self) -> bool {
        self.supply.next_tag().0 > MAX_TAG
    }

    /// Raises `name_source` above the tags that were taken, if any were and the file has that header.
    pub(crate) fn name_source_edit(&self) -> Option<TextEdit> {
        let next = self.supply.next_tag();
        set_name_source(self.root, next).filter(|_| next > self.first)
    }
}

/// `None` if the file has no `name_source`, or if it is `next` already.
pub(crate) fn set_name_source(root: Node<'_>, next: Tag) -> Option<TextEdit> {
    let (token, new_text) = (name_source(root)?, next.0.to_string());
    (token.text() != new_text).then(|| TextEdit { range: token.range(), new_text })
}

/// As [`set_name_source`], but it never lowers the number.
pub(crate) fn raise_name_source(root: Node<'_>, next: Tag) -> Option<TextEdit> {
    let is_lower = name_source(root)?.text().parse().is_ok_and(|old: u64| old < next.0);
    set_name_source(root, next).filter(|_| is_lower)
}

pub(crate) fn add_name_source(parse: Parsed<'_>, next: Tag) -> Option<TextEdit> {
    let new_text = format!("name_source {{{}}}{}", next.0, layout::line_end(parse.text()).repeat(2));
    Some(TextEdit { range: TextRange::empty(first_item(parse.root())?.range().start()), new_text })
}

/// Edits that take the last aliases out of the form with aliases let the compiler read the file, which then
/// needs a `name_source`. `result` is the program after them.
pub(crate) fn name_source_for(db: &dyn Db, file: File, result: &Program) -> Option<TextEdit> {
    let is_needed = lacks_name_source(result) && !lacks_name_source(&db::lowered(db, file).program);
    is_needed.then(|| {
        add_name_source(file.parse(db), result.tag_supply().next_tag().max(first_free_tag(db, file)))
    })?
}

fn first_item(root: Node<'_>) -> Option<Node<'_>> {
    root.child_nodes().next()
}

fn name_source(root: Node<'_>) -> Option<Token<'_>> {
    root.child_node(K::NameSource)?.child_token(K::Int)
}

#[salsa::tracked(returns(copy))]
fn first_free_tag(db: &dyn Db, file: File) -> Tag {
    let root = file.parse(db).root();
    let in_functions = db::functions(db, file).iter().map(|&function| above_function(db, function));
    let elsewhere = root.child_nodes().filter(|item| item.kind() != K::Function).map(above);
    let declared = name_source(root).and_then(|it| it.text().parse().ok()).filter(|&next| next <= MAX_TAG);
    Tag(in_functions.chain(elsewhere).chain(declared).max().unwrap_or(0))
}

#[salsa::tracked(returns(copy))]
fn above_function<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> u64 {
    above(function.located(db).syntax())
}

fn above(node: Node<'_>) -> u64 {
    let mut next = 0;
    node.for_each_token(K::Var, &mut |token, _| {
        next = next.max(tag_of(token).filter(|tag| tag.0 <= MAX_TAG).map_or(0, |tag| tag.0 + 1));
    });
    next
}
