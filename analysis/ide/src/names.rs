//! What a name in the text stands for, and where else it occurs.
//!
//! This goes by tokens alone, so it works in broken code and in statements pasted without a function.

use ir::Tag;
use itertools::Either;
use syntax::ast::{Binder, FunctionDef};
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

/// A name under the cursor.
pub(crate) struct Mention<'a> {
    pub(crate) range: TextRange,
    pub(crate) target: Target<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Variable(Variable<'a>),
    Function { name: &'a str, definition: Option<FunctionDef<'a>> },
}

#[derive(Clone, Copy)]
pub(crate) struct Variable<'a> {
    pub(crate) tag: Tag,
    pub(crate) scope: Scope<'a>,
    pub(crate) binder: Option<Binder<'a>>,
}

/// Where a tag stands for one variable.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    /// The variable is a top-level constant.
    File,
    /// The variable is bound inside the expression of a constant, or is free there.
    Constants,
    Function(Node<'a>),
}

pub(crate) fn mention_at(root: Node<'_>, offset: TextSize) -> Option<Mention<'_>> {
    // One byte more finds the name after a star, which may belong to it.
    let nearby = root.tokens_in(TextRange::at(offset, TextSize::new(1)));
    nearby.filter_map(|token| mention(root, token)).find(|mention| mention.range.contains_inclusive(offset))
}

impl<'a> Target<'a> {
    pub(crate) fn definition(self) -> Option<Token<'a>> {
        match self {
            Target::Variable(variable) => variable.binder?.name(),
            Target::Function { definition, .. } => definition?.name(),
        }
    }

    /// In the order of the text, the definition among them.
    pub(crate) fn occurrences(self, root: Node<'a>) -> Vec<TextRange> {
        match self {
            Target::Function { name, .. } => mentions_of_function(root, name),
            Target::Variable(variable) => {
                let mut ranges = Vec::new();
                for item in variable.scope.items(root) {
                    let (start, mut binds) = (ranges.len(), false);
                    for_each_tagged(item, variable.tag, |token, parent| {
                        binds |= parent.kind() == K::Binding;
                        ranges.push(variable.range_of(root, token));
                    });
                    // A function that binds a constant's tag is in error, and the two must be told apart to mend it.
                    if binds && matches!(variable.scope, Scope::File) && item.kind() == K::Function {
                        ranges.truncate(start);
                    }
                }
                ranges
            }
        }
    }
}

impl Variable<'_> {
    /// In `apply f(*_res_5)` the star is read as the mark of consumption, even when the variable is
    /// called `*_res_5`. It is then part of the name.
    fn range_of(self, root: Node<'_>, token: Token<'_>) -> TextRange {
        let range = token.range();
        let bound_as = self.binder.and_then(Binder::name).map_or("", Token::text);
        if bound_as.strip_prefix('*') != Some(token.text()) {
            return range;
        }
        let before = root.tokens_in(TextRange::empty(range.start())).next();
        let mark = before.filter(|it| it.kind() == K::Keyword && it.text() == "*");
        mark.map_or(range, |mark| mark.range().cover(range))
    }
}

impl<'a> Scope<'a> {
    /// The top-level items that it spans.
    pub(crate) fn items(self, root: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        match self {
            Scope::Function(function) => Either::Left(std::iter::once(function)),
            Scope::File | Scope::Constants => Either::Right(
                root.child_nodes()
                    .filter(move |item| matches!(self, Scope::File) || item.kind() != K::Function),
            ),
        }
    }
}

pub(crate) fn tag_of(token: Token<'_>) -> Option<Tag> {
    if token.kind() != K::Var {
        return None;
    }
    syntax::split_variable(token.text())?.1.parse().ok().map(Tag)
}

pub(crate) fn tokens_tagged(node: Node<'_>, tag: Tag) -> impl Iterator<Item = Token<'_>> {
    let mut tokens = Vec::new();
    for_each_tagged(node, tag, |token, _| tokens.push(token));
    tokens.into_iter()
}

pub(crate) fn mentions_of_function(root: Node<'_>, name: &str) -> Vec<TextRange> {
    let mut ranges = Vec::new();
    root.for_each_token(K::FunName, &mut |token, _| {
        ranges.extend((token.text() == name).then(|| token.range()))
    });
    ranges
}

fn for_each_tagged<'a>(node: Node<'a>, tag: Tag, mut f: impl FnMut(Token<'a>, Node<'a>)) {
    // Two digits rule out nearly every name, without reading its tag.
    let digits = (tag.0 % 100).to_string();
    node.for_each_token(K::Var, &mut |token, parent| {
        if token.text().bytes().rev().zip(digits.bytes().rev()).all(|(a, b)| a == b)
            && tag_of(token) == Some(tag)
        {
            db::unwind_if_cancelled();
            f(token, parent);
        }
    });
}

pub(crate) fn constant(root: Node<'_>, tag: Tag) -> Option<Binder<'_>> {
    find_binder(root, tag, |kind| matches!(kind, K::Stm | K::List))
}

fn mention<'a>(root: Node<'a>, token: Token<'a>) -> Option<Mention<'a>> {
    if token.kind() == K::FunName {
        let name = token.text();
        let named = root.child_nodes().filter_map(FunctionDef::cast);
        let named = named.filter(|function| function.name().is_some_and(|it| it.text() == name));
        // Of two functions with one name, each is its own definition.
        let definition =
            named.min_by_key(|function| function.name().map(Token::range) != Some(token.range()));
        return Some(Mention { range: token.range(), target: Target::Function { name, definition } });
    }
    let variable = resolve(root, token, tag_of(token)?);
    Some(Mention { range: variable.range_of(root, token), target: Target::Variable(variable) })
}

fn resolve<'a>(root: Node<'a>, token: Token<'a>, tag: Tag) -> Variable<'a> {
    let ancestors: Vec<Node<'a>> = root.path_to(token.range()).skip(1).collect();
    // Nearly every use is in scope, and finding its binder that way skips the nested bodies.
    let in_scope = || {
        let enters = |kind: K| matches!(kind, K::Stm | K::List | K::Group);
        ancestors.iter().rev().find_map(|&ancestor| find_binder(ancestor, tag, enters))
    };
    let as_constant = || constant(root, tag).map(|it| Variable { tag, scope: Scope::File, binder: Some(it) });
    if let Some(&function) = ancestors.first().filter(|item| item.kind() == K::Function) {
        let binder = in_scope().or_else(|| any_binder(function, tag));
        let local = Variable { tag, scope: Scope::Function(function), binder };
        return if binder.is_some() { local } else { as_constant().unwrap_or(local) };
    }
    as_constant().unwrap_or_else(|| {
        let binder =
            in_scope().or_else(|| Scope::Constants.items(root).find_map(|item| any_binder(item, tag)));
        Variable { tag, scope: Scope::Constants, binder }
    })
}

fn any_binder(node: Node<'_>, tag: Tag) -> Option<Binder<'_>> {
    find_binder(node, tag, |kind| kind != K::Type)
}

/// The first binder of `tag` below `node`, looking only into the kinds of node that it `enters`.
fn find_binder(node: Node<'_>, tag: Tag, enters: fn(K) -> bool) -> Option<Binder<'_>> {
    node.child_nodes().find_map(|child| match Binder::cast(child) {
        Some(binder) => (binder.name().and_then(tag_of) == Some(tag)).then_some(binder),
        None if enters(child.kind()) => find_binder(child, tag, enters),
        None => None,
    })
}
