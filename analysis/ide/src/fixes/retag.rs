//! Gives a fresh tag to a variable whose tag is taken, and to its uses.

use syntax::ast::Binder;
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

use super::{Fault, Fix};
use crate::fresh::{FreshTags, set_tag};
use crate::names;

impl Fault<'_> {
    pub(super) fn retag(&self) -> Option<Fix> {
        let (root, binder) = (self.parse.root(), self.token(self.diagnostic.range)?);
        let (tag, (base, _)) = (names::tag_of(binder)?, syntax::split_variable(binder.text())?);
        // While both are in scope, their spelling is all that tells which one a use means.
        let first = self.diagnostic.related.first().map_or("", |(range, _)| &self.parse.text()[*range]);
        let is_ours = |token: &Token<'_>| {
            names::tag_of(*token) == Some(tag) && (token.text() == binder.text() || token.text() != first)
        };
        let mut ours = vec![binder];
        let mut hidden: Vec<TextRange> = Vec::new();
        for range in reach(root, binder)? {
            for token in root.tokens_in(range).filter(is_ours).filter(|it| range.contains_range(it.range())) {
                match reach(root, token) {
                    Some(ranges) if token.range().start() > binder.range().start() => hidden.extend(ranges),
                    Some(_) => {}
                    None => ours.push(token),
                }
            }
        }
        ours.retain(|it| {
            it.range() == binder.range() || !hidden.iter().any(|range| range.contains_range(it.range()))
        });

        let mut tags = FreshTags::new(self.db, self.file);
        let fresh = tags.fresh(base);
        if tags.has_run_out() {
            return None;
        }
        let edits = ours.into_iter().map(|token| set_tag(token, fresh.tag));
        Some(self.fix(format!("Give it a fresh tag, as `{fresh}`"), edits.chain(tags.name_source_edit())))
    }
}

/// The text that sees the variable, if `name` binds one.
fn reach(root: Node<'_>, name: Token<'_>) -> Option<Vec<TextRange>> {
    let mut outwards = root.path_to(name.range()).collect::<Vec<_>>().into_iter().rev().peekable();
    let binder =
        Binder::cast(outwards.next()?).filter(|it| it.name().map(Token::range) == Some(name.range()))?;
    let together = outwards.next_if(|node| node.kind() == K::List).unwrap_or(binder.syntax());
    let owner = outwards.next()?;
    let after = |start: TextSize, node: Node<'_>| TextRange::new(start, node.range().end());
    Some(match owner.kind() {
        K::Stm => vec![together.range(), after(owner.range().end(), outwards.next()?)],
        // Initial values, bounds and operators are outside.
        K::LoopExp | K::SegExp => {
            let condition = owner.child_token(K::Var).filter(|_| owner.child_node(K::Binding).is_none());
            let params = (owner.kind() == K::LoopExp).then(|| together.range());
            let bodies = owner.child_nodes().filter(|it| matches!(it.kind(), K::Body | K::Lambda));
            params.into_iter().chain(condition.map(Token::range)).chain(bodies.map(Node::range)).collect()
        }
        _ => vec![after(together.range().start(), owner)],
    })
}
