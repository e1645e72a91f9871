//! The scope rules, and the query that applies them.
//!
//! A *block* is a node that binds names: the file, a function, a lambda, a loop, a kernel, or another body with
//! statements. The query for a block lists its own binders and the blocks directly inside it, which are
//! resolved in turn once someone asks about a place in them. So a question costs only the blocks around its
//! place, even where one function is most of the file, and an edit outdates only the blocks around itself.

use ir::{Symbol, Tag};
use syntax::ast::{Binder, Body, FunctionDef, Kernel, Lambda, Loop, Statement};
use syntax::{GreenNode, Node, SyntaxKind as K, TextRange, TextSize, Token};

use super::tag_of;
use crate::{Db, File};

/// A binder, with the text that sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    pub tag: Tag,
    pub name: TextRange,
    pub kind: BinderKind,
    /// The binders that are bound together with this one, whose types may mention it.
    group: TextRange,
    /// The other text that sees it.
    reach: TextRange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinderKind {
    /// In the pattern of a top-level statement.
    Constant,
    /// In the pattern of any other statement.
    Local,
    /// Of a function, lambda or loop, or the index of a loop or kernel.
    Parameter,
}

#[salsa::tracked]
pub(super) struct Block<'db> {
    /// The name of the function, or the first that the statement around the block binds. It lets salsa
    /// recognise a block after others were added before it.
    label: Option<Symbol>,
    #[tracked]
    node: SharedNode,
}

/// A reparse shares the nodes that an edit left alone, so comparing pointers is enough.
pub(super) struct SharedNode(GreenNode);

/// Its ranges count from the start of the block, so they stay true when the block moves.
#[derive(salsa::SalsaValue)]
pub(super) struct Scope<'db> {
    pub(super) is_function: bool,
    pub(super) definitions: Definitions,
    /// In the order of the text.
    blocks: Vec<PlacedBlock<'db>>,
}

#[derive(Clone, Copy, salsa::SalsaValue)]
pub(super) struct PlacedBlock<'db> {
    pub(super) range: TextRange,
    pub(super) block: Block<'db>,
}

/// Sorted by tag, and then in the order of the text.
pub(super) struct Definitions(Box<[Definition]>);

#[salsa::tracked(returns(copy))]
pub(super) fn file_block(db: &dyn Db, file: File) -> Block<'_> {
    Block::new(db, None, SharedNode(file.parse(db).root().green()))
}

/// It runs only for a block whose text has changed, so comparing its results would save nothing.
#[salsa::tracked(no_eq)]
pub(super) fn scope<'db>(db: &'db dyn Db, block: Block<'db>) -> Scope<'db> {
    let node = block.node(db).syntax();
    let mut collector = Collector { db, definitions: Vec::new(), blocks: Vec::new() };
    let body = collector.bind_parameters(node);
    for child in node.child_nodes() {
        match body.filter(|body| body.syntax().id() == child.id()) {
            Some(_) => child.child_nodes().for_each(|it| collector.visit(it, child, None)),
            None => collector.visit(child, node, None),
        }
    }
    let Collector { definitions, blocks, .. } = collector;
    Scope { is_function: node.kind() == K::Function, definitions: Definitions::new(definitions), blocks }
}

/// The binders at any depth of a function, or of the file outside its functions. Only a name that is out of
/// scope needs them.
#[salsa::tracked(no_eq)]
pub(super) fn all_definitions<'db>(db: &'db dyn Db, item: Block<'db>) -> Definitions {
    let (mut definitions, mut pending) = (Vec::new(), vec![(TextSize::new(0), item)]);
    while let Some((start, block)) = pending.pop() {
        let scope = scope(db, block);
        definitions.extend(scope.definitions.iter().map(|it| it.moved_by(start)));
        let inner = scope.blocks.iter().filter(|it| it.block.node(db).syntax().kind() != K::Function);
        pending.extend(inner.map(|it| (start + it.range.start(), it.block)));
    }
    Definitions::new(definitions)
}

struct Collector<'db> {
    db: &'db dyn Db,
    definitions: Vec<Definition>,
    blocks: Vec<PlacedBlock<'db>>,
}

impl Collector<'_> {
    /// Returns the body that the parameters are for, whose statements belong to the same block.
    fn bind_parameters<'a>(&mut self, block: Node<'a>) -> Option<Body<'a>> {
        let whole = block.range();
        let from = |start: TextSize| TextRange::new(start, whole.end());
        let mut bind = |binder: Binder<'_>, group: Node<'_>, reach: TextRange| {
            self.bind(binder, BinderKind::Parameter, group, reach);
        };
        if let Some(function) = FunctionDef::cast(block) {
            function.params().for_each(|param| bind(param, block, whole));
            function.body()
        } else if let Some(lambda) = Lambda::cast(block) {
            lambda.params().for_each(|param| bind(param, block, whole));
            lambda.body()
        } else if let Some(loop_) = Loop::cast(block) {
            // The condition sees the parameters. The initial values and the bound do not.
            let (params, body) = (loop_.param_list()?, loop_.body()?);
            let first = loop_.while_keyword().or(loop_.open_brace());
            let reach = from(first.map_or(body.syntax().range(), Token::range).start());
            loop_.params().for_each(|param| bind(param, params, reach));
            loop_.index().into_iter().for_each(|index| bind(index, index.syntax(), reach));
            Some(body)
        } else if let Some(kernel) = Kernel::cast(block) {
            // The result types, the body and the operators see the indices. The level and the sizes do not.
            let flat_index = kernel.flat_index()?;
            let reach = from(flat_index.syntax().range().end());
            kernel.indices().chain([flat_index]).for_each(|index| bind(index, index.syntax(), reach));
            kernel.body()
        } else {
            None
        }
    }

    /// The rest of the body or the file sees a pattern. The statement's own expression does not.
    fn bind_pattern(&mut self, statement: Statement<'_>, parent: Node<'_>) {
        let Some(pattern) = statement.pattern() else { return };
        let kind = if parent.kind() == K::Root { BinderKind::Constant } else { BinderKind::Local };
        let reach = TextRange::new(statement.syntax().range().end(), parent.range().end());
        statement.binders().for_each(|binder| self.bind(binder, kind, pattern, reach));
    }

    fn bind(&mut self, binder: Binder<'_>, kind: BinderKind, group: Node<'_>, reach: TextRange) {
        if let Some(name) = binder.name()
            && let Some(tag) = tag_of(name)
        {
            self.definitions.push(Definition { tag, name: name.range(), kind, group: group.range(), reach });
        }
    }

    /// `statement` is the one around `node`, if that is in this block.
    fn visit(&mut self, node: Node<'_>, parent: Node<'_>, statement: Option<Statement<'_>>) {
        if let Some(statement) = Statement::cast(node) {
            self.db.unwind_if_revision_cancelled();
            self.bind_pattern(statement, parent);
        }
        if is_block(node) {
            let name = FunctionDef::cast(node)
                .map_or_else(|| statement?.binders().next()?.name(), FunctionDef::name);
            let block = Block::new(self.db, name.map(|it| Symbol::new(it.text())), SharedNode(node.green()));
            self.blocks.push(PlacedBlock { range: node.range(), block });
        } else if !matches!(node.kind(), K::Binding | K::Type) {
            let statement = Statement::cast(node).or(statement);
            node.child_nodes().for_each(|child| self.visit(child, node, statement));
        }
    }
}

fn is_block(node: Node<'_>) -> bool {
    matches!(node.kind(), K::Function | K::Lambda | K::LoopExp | K::SegExp)
        || Body::cast(node).is_some_and(|body| body.statements().next().is_some())
}

impl Definition {
    /// Where the code starts that can use the variable. For a pattern that is after its statement.
    pub fn scope_start(&self) -> TextSize {
        self.reach.start()
    }

    /// The end of the reach counts, as a statement can be added to a body that is not finished.
    pub(super) fn is_in_scope_at(&self, offset: TextSize) -> bool {
        self.group.contains(offset) || self.reach.contains_inclusive(offset)
    }

    pub(super) fn moved_by(self, offset: TextSize) -> Definition {
        Definition {
            name: self.name + offset,
            group: self.group + offset,
            reach: self.reach + offset,
            ..self
        }
    }
}

impl Definitions {
    fn new(mut definitions: Vec<Definition>) -> Definitions {
        definitions.sort_unstable_by_key(|it| (it.tag, it.name.start()));
        Definitions(definitions.into())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.0.iter()
    }

    pub(super) fn with_tag(&self, tag: Tag) -> &[Definition] {
        let rest = &self.0[self.0.partition_point(|it| it.tag < tag)..];
        if rest.first().is_none_or(|it| it.tag != tag) {
            return &[];
        }
        &rest[..rest.partition_point(|it| it.tag == tag)]
    }

    /// The nearest comes first.
    pub(super) fn in_scope(&self, tag: Tag, offset: TextSize) -> impl Iterator<Item = &Definition> {
        let tagged = self.with_tag(tag);
        let earlier = &tagged[..tagged.partition_point(|it| it.group.start() <= offset)];
        earlier.iter().rev().filter(move |it| it.is_in_scope_at(offset))
    }
}

impl<'db> Scope<'db> {
    pub(super) fn block_at(&self, offset: TextSize) -> Option<PlacedBlock<'db>> {
        let index = self.blocks.partition_point(|it| it.range.end() <= offset);
        self.blocks.get(index).copied().filter(|it| it.range.contains(offset))
    }
}

impl SharedNode {
    fn syntax(&self) -> Node<'_> {
        Node::new(&self.0, TextSize::new(0))
    }
}

impl PartialEq for SharedNode {
    fn eq(&self, other: &SharedNode) -> bool {
        self.syntax().id() == other.syntax().id()
    }
}
