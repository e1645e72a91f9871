//! The state of a lowering, and how it reads the smallest fields.
//!
//! Each reader takes the next field if it is of the expected kind, and else yields something missing.
//! That happens only in a statement with a syntax error, about which the checker says nothing.

use std::sync::{Arc, Mutex};

use ir::{
    Construct, Constructs, Dialect, Form, MAX_TAG, Name, Operand, OwnerId, Part, PrimType, Scalar, Symbol,
    Tag, Text,
};
use rustc_hash::FxHashMap;
use syntax::SyntaxKind as K;
use syntax::ast::Fields;
use syntax::{Element, Node, NodeId, TextRange, TextSize, Token};

use crate::reuse::{self, Reusable};
use crate::source_map::{Item, Owner};

pub(crate) struct Lowering {
    reusable: Reusable,
    frame: Frame,
    /// Those of all the frames that are open, so that each owner's are allocated once.
    parts: Vec<TextRange>,
    /// Saves taking the lock of the global table.
    bases: FxHashMap<&'static str, Symbol>,
    pub(crate) provenances: Provenances,
    pub(crate) statements_lowered: usize,
}

/// The text of each token, in one copy for all the threads.
pub(crate) type Provenances = Arc<Mutex<FxHashMap<NodeId, Arc<str>>>>;

/// The [`Owner`] that is being built.
#[derive(Default)]
struct Frame {
    start: TextSize,
    first_part: usize,
    children: Vec<(TextSize, Arc<Owner>)>,
    problems: Vec<(TextRange, String)>,
    child_has_problems: bool,
    has_syntax_error: bool,
    /// Of the children too, unlike the next.
    dialect: Dialect,
    constructs: Constructs,
}

impl Lowering {
    pub(crate) fn new(reusable: Reusable, provenances: Provenances) -> Lowering {
        let (frame, parts, bases) = Default::default();
        Lowering { reusable, frame, parts, bases, provenances, statements_lowered: 0 }
    }

    /// What `node` was lowered to before, if it is unchanged.
    pub(crate) fn reuse(&mut self, node: Node<'_>) -> Option<Arc<Owner>> {
        let owner = self.reusable.remove(&node.id())?;
        self.adopt(node, owner.clone());
        Some(owner)
    }

    /// All that has been lowered outside any owner.
    pub(crate) fn into_reusable(self) -> impl Iterator<Item = (NodeId, Arc<Owner>)> {
        self.frame.children.into_iter().map(|(_, owner)| (reuse::id(&owner), owner))
    }

    /// Lowers a statement or item. [`Part::WHOLE`] stands for `headline`, as the whole may be huge.
    pub(crate) fn owner<T>(
        &mut self,
        node: Node<'_>,
        headline: TextRange,
        lower: impl FnOnce(&mut Self, OwnerId) -> (T, Item),
    ) -> (T, Arc<Owner>) {
        let frame = Frame {
            start: node.range().start(),
            has_syntax_error: node.ends_with_error(),
            first_part: self.parts.len(),
            ..Frame::default()
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        self.part(headline);
        let id = OwnerId::fresh();
        let (value, item) = lower(self, id);
        let Frame { first_part, children, problems, child_has_problems, dialect, constructs, .. } =
            std::mem::replace(&mut self.frame, outer);
        let has_problems = child_has_problems || !problems.is_empty();
        let id_bounds = children.iter().fold((id, id), |(lowest, highest), (_, child)| {
            (lowest.min(child.id_bounds.0), highest.max(child.id_bounds.1))
        });
        let owner = Arc::new(Owner {
            id,
            id_bounds,
            green: node.green(),
            item,
            parts: self.parts.drain(first_part..).collect(),
            children: children.into(),
            problems: problems.into(),
            has_problems,
            dialect,
            constructs,
        });
        self.adopt(node, owner.clone());
        (value, owner)
    }

    fn adopt(&mut self, node: Node<'_>, owner: Arc<Owner>) {
        self.frame.dialect.merge(owner.dialect);
        self.frame.child_has_problems |= owner.has_problems;
        self.frame.children.push((node.range().start() - self.frame.start, owner));
    }

    pub(crate) fn has_syntax_error(&self) -> bool {
        self.frame.has_syntax_error
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.frame.dialect
    }

    pub(crate) fn saw(&mut self, form: Form) {
        self.frame.dialect.saw(form);
    }

    /// Records it, unless a syntax error may have hidden the truth.
    pub(crate) fn saw_construct(&mut self, construct: impl Into<Option<Construct>>) {
        if let Some(construct) = construct.into().filter(|_| !self.frame.has_syntax_error) {
            self.frame.dialect.saw_construct(construct);
            self.frame.constructs.insert(construct);
        }
    }

    pub(crate) fn part(&mut self, range: TextRange) -> Part {
        self.parts.push(range - self.frame.start);
        Part((self.parts.len() - self.frame.first_part - 1) as u32)
    }

    pub(crate) fn problem(&mut self, range: TextRange, message: String) {
        if !self.frame.has_syntax_error {
            self.frame.problems.push((range - self.frame.start, message));
        }
    }

    /// The items of the next field, which is a list, and the part for all of it.
    pub(crate) fn list_with_part<'a, T>(
        &mut self,
        fields: &mut Fields<'a>,
        item: impl FnMut(&mut Self, &mut Fields<'a>) -> Option<T>,
    ) -> (Vec<T>, Part) {
        let Some(list) = fields.node(K::List) else { return (Vec::new(), Part::WHOLE) };
        let part = self.part(list.range());
        (self.items_of(list, item), part)
    }

    pub(crate) fn list<'a, T>(
        &mut self,
        fields: &mut Fields<'a>,
        item: impl FnMut(&mut Self, &mut Fields<'a>) -> Option<T>,
    ) -> Vec<T> {
        fields.node(K::List).map_or_else(Vec::new, |list| self.items_of(list, item))
    }

    fn items_of<'a, T>(
        &mut self,
        list: Node<'a>,
        item: impl FnMut(&mut Self, &mut Fields<'a>) -> Option<T>,
    ) -> Vec<T> {
        // As a compiler prints it, each item comes with a comma and a space, or with the brackets.
        let likely_len = list.children().size_hint().0 / 3;
        self.push_all(Vec::with_capacity(likely_len), &mut Fields::of(list), item)
    }

    /// Reads items for as long as there is one.
    pub(crate) fn all<'a, T>(
        &mut self,
        fields: &mut Fields<'a>,
        item: impl FnMut(&mut Self, &mut Fields<'a>) -> Option<T>,
    ) -> Vec<T> {
        self.push_all(Vec::new(), fields, item)
    }

    fn push_all<'a, T>(
        &mut self,
        mut items: Vec<T>,
        fields: &mut Fields<'a>,
        mut item: impl FnMut(&mut Self, &mut Fields<'a>) -> Option<T>,
    ) -> Vec<T> {
        while let Some(next) = item(self, fields) {
            // Most lists have one item, and there are very many of them.
            items.reserve_exact(usize::from(items.is_empty()));
            items.push(next);
        }
        items.shrink_to_fit();
        items
    }

    pub(crate) fn variable(&mut self, fields: &mut Fields<'_>) -> Option<Name> {
        let token = fields.token(K::Var)?;
        let (base, digits) = syntax::split_variable(token.text())?;
        let tag = digits.parse().ok().filter(|&tag| tag <= MAX_TAG).unwrap_or_else(|| {
            self.problem(token.range(), format!("a tag must be at most {MAX_TAG}"));
            MAX_TAG
        });
        Some(Name { tag: Tag(tag), base: self.base(base), part: self.part(token.range()) })
    }

    fn base(&mut self, text: &str) -> Symbol {
        if let Some(&base) = self.bases.get(text) {
            return base;
        }
        // The printer indents the lines of boxed source text, so that is no part of the name.
        if text.contains('\n') {
            return Symbol::new(text.lines().map(str::trim_start).collect::<Vec<_>>().join("\n"));
        }
        let base = Symbol::new(text);
        self.bases.insert(base.as_str(), base);
        base
    }

    pub(crate) fn opt_operand(&mut self, fields: &mut Fields<'_>) -> Option<Operand> {
        if !matches!(fields.peek()?, K::Literal | K::Unit | K::Ext) {
            return self.variable(fields).map(Operand::Var);
        }
        let element = fields.next()?;
        let part = self.part(element.range());
        Some(match element {
            Element::Node(node) if node.kind() == K::Unit => Operand::Const(Scalar::UNIT, part),
            Element::Node(node) => {
                self.int(&mut Fields::of(node)).map_or(Operand::Missing, |index| Operand::Ext(index, part))
            }
            Element::Token(token) => match Scalar::from_literal(token.text()) {
                Some(value) => Operand::Const(value, part),
                None => {
                    let message = format!(
                        "`{}` is not a constant: write one as `1i32`, `1.0f32` or `true`",
                        token.text()
                    );
                    self.problem(token.range(), message);
                    Operand::Missing
                }
            },
        })
    }

    pub(crate) fn operand(&mut self, fields: &mut Fields<'_>) -> Operand {
        self.opt_operand(fields).unwrap_or(Operand::Missing)
    }

    pub(crate) fn operands(&mut self, fields: &mut Fields<'_>) -> Vec<Operand> {
        self.list(fields, Self::opt_operand)
    }

    pub(crate) fn variables(&mut self, fields: &mut Fields<'_>) -> Vec<Name> {
        self.list(fields, Self::variable)
    }

    /// So many operands in a row.
    pub(crate) fn tuple<const N: usize>(&mut self, fields: &mut Fields<'_>) -> Option<[Operand; N]> {
        fields.peek().filter(|kind| matches!(kind, K::Var | K::Literal | K::Unit))?;
        Some(std::array::from_fn(|_| self.operand(fields)))
    }

    pub(crate) fn int<T: TryFrom<u64>>(&mut self, fields: &mut Fields<'_>) -> Option<T> {
        let token = fields.token(K::Int)?;
        let value = token
            .text()
            .parse()
            .ok()
            .filter(|&value| value <= MAX_TAG)
            .and_then(|value| T::try_from(value).ok());
        if value.is_none() {
            self.problem(token.range(), "this number is too large".to_owned());
        }
        value
    }

    pub(crate) fn string(&mut self, fields: &mut Fields<'_>) -> Option<Text> {
        let token = fields.token(K::Str)?;
        let text = ir::print::unescape(unquoted(token));
        if text.is_none() {
            self.problem(token.range(), "this string has an escape that is not valid".to_owned());
        }
        Some(text.unwrap_or_default().into())
    }

    pub(crate) fn label(&mut self, fields: &mut Fields<'_>) -> Option<Symbol> {
        fields.token(K::Label).map(|token| Symbol::new(token.text()))
    }

    pub(crate) fn prim_type(&mut self, fields: &mut Fields<'_>) -> Option<PrimType> {
        let token = fields.token(K::PrimType)?;
        self.known(token, "a type", PrimType::from_name)
    }

    /// Looks the token up, and reports it if it is not `what` it should be.
    pub(crate) fn known<T>(
        &mut self,
        token: Token<'_>,
        what: &str,
        lookup: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let found = lookup(token.text());
        if found.is_none() {
            self.problem(token.range(), format!("`{}` is not {what}", token.text()));
        }
        found
    }
}

pub(crate) fn unquoted(string: Token<'_>) -> &str {
    let text = string.text();
    &text[1..text.len() - 1]
}

pub(crate) fn group<'a>(fields: &mut Fields<'a>) -> Option<Fields<'a>> {
    fields.node(K::Group).map(Fields::of)
}
