//! Name resolution: from a use of a variable to its binder, and from a place to the binders in scope there.
//!
//! A valid function binds each tag once, and uses it only in its scope. Code that is being edited does neither,
//! so a name stands for the first of these that exists:
//!
//! 1. the variable that it binds itself;
//! 2. the nearest binder in scope that has its tag and its spelling;
//! 3. the nearest binder in scope that has its tag;
//! 4. the first binder of its tag in its function, or outside all functions if it is in none;
//! 5. a free variable, which is one variable throughout that same text.
//!
//! This reads the syntax tree and not the IR, since lowering drops what it can make no sense of.

mod scope;
mod search;
#[cfg(test)]
mod tests;

use ir::Tag;
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

pub use self::scope::{BinderKind, Definition};
use self::scope::{Block, PlacedBlock, Scope};
use crate::{Db, File};

/// How many hidden binders of one tag are searched for the spelling of a use. A text can have thousands.
const MAX_HIDDEN_BINDERS: usize = 16;

/// Resolves the names of one file. It is fastest when asked in the order of the text.
pub struct Resolver<'db> {
    db: &'db dyn Db,
    root: Node<'db>,
    text: &'db str,
    /// The blocks around the place that was last asked about. The first is the file.
    frames: Vec<Frame<'db>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variable {
    pub tag: Tag,
    /// `None` for a free variable.
    pub definition: Option<Definition>,
    pub extent: Extent,
}

/// The text in which no other variable may have the tag of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// For a top-level constant.
    File,
    /// All that is outside functions, for the other variables there.
    TopLevel,
    Function(TextRange),
}

/// A binder or a use.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Occurrence<'db> {
    pub variable: Variable,
    pub token: Token<'db>,
    pub parent: Node<'db>,
    /// In `apply f(*_res_5)` the star is parsed as the mark of consumption, even when the variable is
    /// called `*_res_5`. This range then covers it along with the token.
    pub range: TextRange,
}

#[derive(Clone, Copy)]
struct Frame<'db> {
    range: TextRange,
    block: Block<'db>,
    scope: &'db Scope<'db>,
}

/// `None` if the token is no variable.
pub fn tag_of(token: Token<'_>) -> Option<Tag> {
    if token.kind() != K::Var {
        return None;
    }
    syntax::split_variable(token.text())?.1.parse().ok().map(Tag)
}

impl<'db> Resolver<'db> {
    pub fn new(db: &'db dyn Db, file: File) -> Resolver<'db> {
        let parse = file.parse(db);
        let frames = vec![Frame::new(db, parse.root().range(), scope::file_block(db, file))];
        Resolver { db, root: parse.root(), text: parse.text(), frames }
    }

    /// `None` if the token is no variable.
    pub fn resolve(&mut self, token: Token<'_>) -> Option<Variable> {
        let tag = tag_of(token)?;
        self.move_to(token.range().start());
        let definition = self
            .bound_by(token, tag)
            .or_else(|| self.best_in_scope(token, tag))
            .or_else(|| self.first_in_item(tag));
        let extent = match self.function() {
            _ if definition.is_some_and(|it| it.kind == BinderKind::Constant) => Extent::File,
            Some(function) => Extent::Function(function.range),
            None => Extent::TopLevel,
        };
        Some(Variable { tag, definition, extent })
    }

    pub fn occurrence(&mut self, token: Token<'db>, parent: Node<'db>) -> Option<Occurrence<'db>> {
        let variable = self.resolve(token)?;
        let bound_as = variable.definition.map_or("", |it| &self.text[it.name]);
        let mut range = token.range();
        if bound_as.strip_prefix('*') == Some(token.text())
            && parent.kind() == K::List
            && self.text[TextRange::up_to(range.start())].ends_with('*')
        {
            range = range.cover_offset(range.start() - TextSize::of('*'));
        }
        Some(Occurrence { variable, token, parent, range })
    }

    /// The binders that the token at `offset` sees, those that others hide among them.
    pub fn scope_at(&mut self, offset: TextSize) -> impl Iterator<Item = Definition> {
        self.move_to(offset);
        self.all_in_scope(offset)
    }

    /// The binders that a new statement would see after the one in this range.
    pub fn scope_after(&mut self, statement: TextRange) -> impl Iterator<Item = Definition> {
        self.move_to(statement.start());
        self.all_in_scope(statement.end())
    }

    /// Those of [`Resolver::scope_at`] that have this tag, the nearest first. Valid code has at most one.
    pub fn binders_of(&mut self, tag: Tag, offset: TextSize) -> impl Iterator<Item = Definition> {
        self.move_to(offset);
        self.tagged_in_scope(tag, offset)
    }

    /// Whether a top-level constant has this tag.
    pub fn is_constant(&self, tag: Tag) -> bool {
        !self.frames[0].scope.definitions.with_tag(tag).is_empty()
    }

    fn move_to(&mut self, offset: TextSize) {
        let around = self.frames.iter().rposition(|frame| frame.range.contains(offset));
        self.frames.truncate(around.unwrap_or(0) + 1);
        while let Some(&Frame { range: outer, scope, .. }) = self.frames.last()
            && let Some(PlacedBlock { range, block }) = scope.block_at(offset - outer.start())
        {
            self.frames.push(Frame::new(self.db, range + outer.start(), block));
        }
    }

    fn function(&self) -> Option<&Frame<'db>> {
        self.frames.get(1).filter(|frame| frame.scope.is_function)
    }

    fn bound_by(&self, token: Token<'_>, tag: Tag) -> Option<Definition> {
        let Frame { range, scope, .. } = self.frames.last()?;
        let tagged = scope.definitions.with_tag(tag);
        let index = tagged.binary_search_by_key(&token.range().start(), |it| it.name.start() + range.start());
        Some(tagged[index.ok()?].moved_by(range.start()))
    }

    fn best_in_scope(&self, token: Token<'_>, tag: Tag) -> Option<Definition> {
        let mut nearest = None;
        let mut binders = self.tagged_in_scope(tag, token.range().start()).take(1 + MAX_HIDDEN_BINDERS);
        let spelled_alike = binders.find(|&binder| {
            nearest.get_or_insert(binder);
            self.text[binder.name].trim_start_matches('*') == token.text().trim_start_matches('*')
        });
        spelled_alike.or(nearest)
    }

    fn first_in_item(&self, tag: Tag) -> Option<Definition> {
        let Frame { range, block, .. } = self.function().unwrap_or(&self.frames[0]);
        Some(scope::all_definitions(self.db, *block).with_tag(tag).first()?.moved_by(range.start()))
    }

    fn tagged_in_scope(&self, tag: Tag, offset: TextSize) -> impl Iterator<Item = Definition> {
        self.frames.iter().rev().flat_map(move |Frame { range, scope, .. }| {
            scope.definitions.in_scope(tag, offset - range.start()).map(|it| it.moved_by(range.start()))
        })
    }

    fn all_in_scope(&self, offset: TextSize) -> impl Iterator<Item = Definition> {
        let around = self.frames.iter().flat_map(|Frame { range, scope, .. }| {
            scope.definitions.iter().map(|it| it.moved_by(range.start()))
        });
        around.filter(move |definition| definition.is_in_scope_at(offset))
    }
}

impl Variable {
    pub fn is_bound_at(&self, name: TextRange) -> bool {
        self.definition.is_some_and(|definition| definition.name == name)
    }
}

impl<'db> Frame<'db> {
    fn new(db: &'db dyn Db, range: TextRange, block: Block<'db>) -> Frame<'db> {
        Frame { range, block, scope: scope::scope(db, block) }
    }
}
