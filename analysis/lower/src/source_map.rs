//! The way back from the IR to the text: a tree with a node for each statement and top-level item.
//!
//! Each node knows its ranges relative to its own start, so it stays true when text before it changes.

use std::sync::Arc;

use ir::{Construct, Constructs, Dialect, Function, OwnerId, Part, Place, Stm};
use rustc_hash::FxHashMap;
use syntax::{GreenNode, Node, TextRange, TextSize};

/// What is known of one statement or item, wherever in the file it stands.
pub struct Owner {
    pub(crate) id: OwnerId,
    /// No identity at or below this lies outside these. Those that one thread hands out ascend with the text,
    /// so a search can skip nearly everything.
    pub(crate) id_bounds: (OwnerId, OwnerId),
    pub(crate) green: GreenNode,
    pub(crate) item: Item,
    /// Indexed by [`Part`].
    pub(crate) parts: Box<[TextRange]>,
    pub(crate) children: Box<[(TextSize, Arc<Owner>)]>,
    /// Text that parses but means nothing, such as an unknown operation.
    pub(crate) problems: Box<[(TextRange, String)]>,
    /// These two cover the children as well.
    pub(crate) has_problems: bool,
    pub(crate) dialect: Dialect,
    /// Without those of the children.
    pub(crate) constructs: Constructs,
}

pub(crate) enum Item {
    Stm(Arc<Stm>),
    Function(Arc<Function>),
    Other,
}

/// An [`Owner`] at its position in the text.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    owner: &'a Arc<Owner>,
    offset: TextSize,
}

impl Owner {
    pub fn at(self: &Arc<Owner>, offset: TextSize) -> Located<'_> {
        Located { owner: self, offset }
    }
}

impl<'a> Located<'a> {
    pub fn id(self) -> OwnerId {
        self.owner.id
    }

    pub fn owner(self) -> &'a Arc<Owner> {
        self.owner
    }

    pub fn syntax(self) -> Node<'a> {
        Node::new(&self.owner.green, self.offset)
    }

    pub fn range(self) -> TextRange {
        self.syntax().range()
    }

    pub fn stm(self) -> Option<&'a Arc<Stm>> {
        if let Item::Stm(stm) = &self.owner.item { Some(stm) } else { None }
    }

    pub fn function(self) -> Option<&'a Arc<Function>> {
        if let Item::Function(function) = &self.owner.item { Some(function) } else { None }
    }

    pub fn part(self, part: Part) -> TextRange {
        self.owner.parts.get(part.0 as usize).map_or(self.range(), |range| range + self.offset)
    }

    /// The statements or items directly inside, in the order of the text.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Located<'a>> + ExactSizeIterator + Clone {
        self.owner.children.iter().map(move |(offset, child)| child.at(self.offset + offset))
    }

    /// The children that overlap or touch `range`.
    pub fn children_in(self, range: TextRange) -> impl Iterator<Item = Located<'a>> {
        let children = &self.owner.children;
        let first = children
            .partition_point(|(offset, child)| self.offset + offset + child.green.text_len() < range.start());
        let from_first = children[first..].iter().map(move |(offset, child)| child.at(self.offset + offset));
        from_first.take_while(move |child| child.offset <= range.end())
    }

    /// This and all below it that hold `offset`, from the outside in.
    pub fn path_to(self, offset: TextSize) -> impl Iterator<Item = Located<'a>> {
        std::iter::successors(Some(self), move |located| located.children_in(TextRange::empty(offset)).last())
    }

    /// This and all below it that overlap or touch `range`, each before its children.
    pub fn descendants_in(self, range: TextRange) -> impl Iterator<Item = Located<'a>> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            let pushed = stack.len();
            stack.extend(next.children_in(range));
            stack[pushed..].reverse();
            Some(next)
        })
    }

    /// This and all below it.
    pub fn by_id(self) -> FxHashMap<OwnerId, Located<'a>> {
        self.descendants_in(self.range()).map(|located| (located.id(), located)).collect()
    }

    /// Finds the statements and items with these identities, in one walk.
    pub fn find_all(self, ids: impl IntoIterator<Item = OwnerId>) -> FxHashMap<OwnerId, Located<'a>> {
        let mut wanted: Vec<OwnerId> = ids.into_iter().collect();
        wanted.sort_unstable();
        let mut found = FxHashMap::default();
        if !wanted.is_empty() {
            self.find_sorted(&wanted, &mut found);
        }
        found
    }

    fn find_sorted(self, wanted: &[OwnerId], found: &mut FxHashMap<OwnerId, Located<'a>>) {
        if wanted.binary_search(&self.id()).is_ok() {
            found.insert(self.id(), self);
        }
        let mut first = 0;
        for child in self.children() {
            let (lowest, highest) = child.owner.id_bounds;
            // Neighbours mostly have neighbouring ids, so one search serves many.
            if wanted[..first].last().is_some_and(|&id| id >= lowest)
                || wanted.get(first).is_some_and(|&id| id < lowest)
            {
                first = wanted.partition_point(|&id| id < lowest);
            }
            if wanted.get(first).is_some_and(|&id| id <= highest) {
                child.find_sorted(&wanted[first..], found);
            }
        }
    }

    pub fn range_of(self, place: Place) -> Option<TextRange> {
        self.find_all([place.owner]).get(&place.owner).map(|located| located.part(place.part))
    }

    /// The statements and items at or below this that use the construct, in the order of the text.
    pub fn users_of(self, construct: Construct) -> impl Iterator<Item = Located<'a>> {
        let mut stack = vec![self];
        let candidates = std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack
                .extend(next.children().rev().filter(|it| it.owner.dialect.constructs().contains(construct)));
            Some(next)
        });
        candidates.filter(move |it| it.owner.constructs.contains(construct))
    }

    /// Text at or below this that parses but means nothing, with a message for each.
    pub fn problems(self) -> Vec<(TextRange, &'a str)> {
        let mut problems = Vec::new();
        let mut stack = vec![self];
        while let Some(Located { owner, offset }) = stack.pop() {
            problems.extend(owner.problems.iter().map(|(range, message)| (range + offset, message.as_str())));
            stack.extend(owner.at(offset).children().filter(|child| child.owner.has_problems));
        }
        problems
    }
}
