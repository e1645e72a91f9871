//! A dump as items, and each item as rows: the tokens from one edge of a statement to the next.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use db::resolve::{Extent, Resolver, Variable};
use db::{Db, File};
use ir::Tag;
use itertools::Itertools;
use regex_lite::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::ast::FunctionDef;
use syntax::{Element, SyntaxKind as K, TextSize, Token};

use crate::layout::LINE_BREAKS;

/// The types, all the constants, or one function.
pub(super) struct Item<'a> {
    pub(super) function: Option<&'a str>,
    pub(super) title: &'a str,
    pub(super) rows: Vec<Row<'a>>,
}

#[derive(Default)]
pub(super) struct Row<'a> {
    /// With the white space that comes before each of them.
    pub(super) tokens: Vec<(&'a str, Token<'a>)>,
    pub(super) names: Vec<Name<'a>>,
    /// A hash of the tokens other than names. Each hash below adds to the one above it.
    pub(super) shape: u64,
    /// Adds the names without their tags.
    pub(super) look: u64,
    /// Adds the `origin` of each row that binds a variable which this one uses.
    pub(super) origin: u64,
    /// Adds whether each variable that the row binds is used.
    pub(super) role: u64,
}

/// An occurrence of a name that has a tag.
pub(super) struct Name<'a> {
    pub(super) id: Id<'a>,
    /// An index into the row's tokens.
    pub(super) token: usize,
    pub(super) text: &'a str,
    pub(super) is_binder: bool,
}

/// What a name stands for within one dump.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Id<'a> {
    /// A variable that a function binds, by where it does so.
    Local(TextSize),
    /// The same for one that is bound outside functions.
    Global(TextSize),
    Free(Tag),
    Function(&'a str),
    TuningParameter(&'a str),
}

pub(super) fn items(db: &dyn Db, file: File) -> Vec<Item<'_>> {
    let cutter = || Cutter::new(Resolver::new(db, file));
    let (mut types, mut constants, mut functions) = (cutter(), cutter(), Vec::new());
    for child in file.parse(db).root().children() {
        match child.node() {
            Some(node) if node.kind() == K::NameSource => {}
            Some(node) if node.kind() == K::Types => types.element(child, K::Root),
            Some(node) if node.kind() == K::Function => {
                let mut cutter = cutter();
                cutter.element(child, K::Root);
                let name = FunctionDef::cast(node).and_then(FunctionDef::name).map_or("", Token::text);
                functions.push(Item { function: Some(name), title: name, rows: cutter.finish() });
            }
            _ => constants.element(child, K::Root),
        }
    }
    let others = [("types", types), ("constants", constants)];
    let others = others.map(|(title, cutter)| Item { function: None, title, rows: cutter.finish() });
    others.into_iter().chain(functions).collect()
}

/// The parts of a name other than its tags. One that was made from another name may have several, and
/// one that quotes lines of source has the layout of the text around it.
pub(super) fn untagged(name: &str) -> impl Iterator<Item = &str> {
    let parts =
        name.split('_').filter(|part| part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_digit()));
    parts.flat_map(|part| part.split('\n')).map(str::trim)
}

pub(super) fn hash(value: impl Hash) -> u64 {
    // Rows with one hash count as equal, so it must be a strong one.
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one(value)
}

impl Id<'_> {
    fn of(variable: Variable) -> Self {
        match (variable.definition, variable.extent) {
            (Some(definition), Extent::Function(_)) => Id::Local(definition.name.start()),
            (Some(definition), Extent::File | Extent::TopLevel) => Id::Global(definition.name.start()),
            (None, _) => Id::Free(variable.tag),
        }
    }
}

impl Name<'_> {
    pub(super) fn stem(&self) -> u64 {
        hash(untagged(self.text).collect_vec())
    }
}

impl<'a> Row<'a> {
    pub(super) fn binders(&self) -> impl Iterator<Item = &Name<'a>> {
        self.names.iter().filter(|name| name.is_binder)
    }
}

struct Cutter<'a> {
    resolver: Resolver<'a>,
    rows: Vec<Row<'a>>,
    row: Row<'a>,
    space: &'a str,
    is_in_size: bool,
}

impl<'a> Cutter<'a> {
    fn new(resolver: Resolver<'a>) -> Cutter<'a> {
        Cutter { resolver, rows: Vec::new(), row: Row::default(), space: "", is_in_size: false }
    }

    fn element(&mut self, element: Element<'a>, parent: K) {
        let node = match element {
            Element::Token(token) => return self.token(token, parent),
            Element::Node(node) => node,
        };
        let stands_alone = matches!(node.kind(), K::Stm | K::TypeDef);
        if stands_alone || (parent, node.kind()) == (K::Body, K::List) && !self.has_only_keyword() {
            self.cut();
        }
        let was_in_size = self.is_in_size;
        self.is_in_size |= node.kind() == K::SizeExp;
        let aliases =
            Some(node).filter(|it| it.kind() == K::Binding).and_then(|it| it.child_token(K::LParen));
        // Of `({xs_1}, [n_2]i32)`, only the type counts.
        let counts = |child: &Element<'_>| {
            aliases.is_none_or(|open| child.range().start() < open.range().start() || child.kind() == K::Type)
        };
        node.children().filter(counts).for_each(|child| self.element(child, node.kind()));
        self.is_in_size = was_in_size;
        if stands_alone {
            self.cut();
        }
    }

    fn token(&mut self, token: Token<'a>, parent: K) {
        let mut is_binder = false;
        let id = match token.kind() {
            K::Whitespace if self.space.contains(LINE_BREAKS) && !token.text().contains(LINE_BREAKS) => {
                return;
            }
            K::Whitespace => return self.space = token.text(),
            // In 0.25.27 the provenance of an assert is its last argument.
            K::Str if parent == K::AssertExp => return,
            K::Comment | K::Provenance | K::Eof => return,
            K::Var => self.resolver.resolve(token).map(|variable| {
                is_binder = variable.is_bound_at(token.range());
                Id::of(variable)
            }),
            K::FunName => Some(Id::Function(token.text())),
            K::Label if self.is_in_size => Some(Id::TuningParameter(token.text().trim_start_matches('!'))),
            K::ReturnKw => {
                self.cut();
                None
            }
            _ => None,
        };
        let index = self.row.tokens.len();
        self.row.names.extend(id.map(|id| Name { id, token: index, text: token.text(), is_binder }));
        self.row.tokens.push((std::mem::take(&mut self.space), token));
    }

    fn has_only_keyword(&self) -> bool {
        matches!(self.row.tokens[..], [(_, token)] if matches!(token.kind(), K::InKw | K::ReturnKw))
    }

    fn cut(&mut self) {
        if !self.row.tokens.is_empty() {
            // The buffers stay for the next row, and each row gets only the room that it needs.
            let (tokens, names) = (self.row.tokens.drain(..).collect(), self.row.names.drain(..).collect());
            self.rows.push(Row { tokens, names, ..Row::default() });
        }
    }

    fn finish(mut self) -> Vec<Row<'a>> {
        self.cut();
        fingerprint(&mut self.rows);
        self.rows.shrink_to_fit();
        self.rows
    }
}

/// The compiler quotes variables in the messages of asserts.
fn without_quoted_tags(message: &str) -> Cow<'_, str> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"_\d+\b").expect("it is a valid pattern"));
    TAG.replace_all(message, "_")
}

/// A `#[trace]` without a tag is labelled with its place in the source.
fn is_location(string: &str) -> bool {
    !db::provenance::locations(string.trim_matches('"'), TextSize::new(0)).is_empty()
}

fn fingerprint<'a>(rows: &mut [Row<'a>]) {
    let uses = rows.iter().flat_map(|row| &row.names).filter(|name| !name.is_binder);
    let used: FxHashSet<Id<'_>> = uses.map(|name| name.id).collect();
    let mut origins: FxHashMap<Id<'_>, u64> = FxHashMap::default();
    for row in rows {
        let operation = row.tokens.iter().find(|(_, it)| matches!(it.text(), "assert" | "trace"));
        let [is_assert, is_trace] =
            ["assert", "trace"].map(|word| operation.is_some_and(|(_, it)| it.text() == word));
        let word = |token: Token<'a>| match token.kind() {
            K::Str if is_assert => without_quoted_tags(token.text()),
            K::Str if is_trace && is_location(token.text()) => "".into(),
            _ => token.text().into(),
        };
        let mut words = row.tokens.iter().map(|&(_, token)| word(token)).collect_vec();
        row.names.iter().for_each(|name| words[name.token] = "".into());
        // Whether a body has an `in` only says whether it has statements.
        row.shape = hash(words.strip_prefix(&["in".into()]).unwrap_or(&words));
        row.look = hash((row.shape, row.names.iter().map(Name::stem).collect_vec()));
        let origin = hash((row.look, row.names.iter().map(|name| origins.get(&name.id)).collect_vec()));
        row.origin = origin;
        row.role = hash((origin, row.binders().map(|name| used.contains(&name.id)).collect_vec()));
        origins.extend(row.binders().enumerate().map(|(index, name)| (name.id, hash((origin, index)))));
    }
}
