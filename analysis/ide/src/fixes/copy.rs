//! Lets a copy be consumed, or returned, in place of an array that must stay as it is.

use db::resolve::tag_of;
use ir::{Binding, Exp, Form, Stm, Type};
use syntax::ast::{Body, Kernel};
use syntax::{Node, SyntaxKind as K, TextRange, TextSize};

use super::{Fault, Fix};
use crate::TextEdit;
use crate::fresh::FreshTags;
use crate::layout::{self, Layout};

impl Fault<'_> {
    pub(super) fn copy(&self, consumed: TextRange) -> Option<Fix> {
        // A copy needs a block of its own, and all that is made from it would have to move there too.
        if db::rep(self.db, self.file).has_memory() {
            return None;
        }
        let tag = tag_of(self.token(consumed)?)?;
        let (offset, lead_in) = place_before(self.parse.root(), consumed)?;
        let (_, scope) = self.scope(consumed)?;
        let array = scope.bindings().find(|it| it.name.tag == tag).filter(|it| it.ty.is_array())?;

        let (dialect, mut tags) = (self.lowered.program.dialect, FreshTags::new(self.db, self.file));
        // After a `*` that marks consumption, a name must not start with another.
        let base = array.name.base.as_str().trim_start_matches('*').replace('\n', " ");
        let mut copy = Binding::new(tags.fresh(format!("{base}_copy")), Type::plain(&array.ty));
        if tags.has_run_out() {
            return None;
        }
        copy.aliases = dialect.shows(Form::Aliases).then(Box::default);
        let use_copy = TextEdit { range: consumed, new_text: copy.name.to_string() };
        let statement = Stm::new(vec![copy], Exp::copy(array.name));
        let text = self.parse.text();
        let margin = [layout::line_end(text), &layout::indentation(text, offset), lead_in].concat();
        let new_text = Layout::at(text, offset).fit(&ir::print::statement(&statement, dialect)) + &margin;
        let edits = [TextEdit { range: TextRange::empty(offset), new_text }, use_copy];
        Some(
            self.fix(
                format!("Copy `{}` first", array.name),
                edits.into_iter().chain(tags.name_source_edit()),
            ),
        )
    }
}

/// Where a statement can go that runs just before `range`, and what must then follow it.
fn place_before(root: Node<'_>, range: TextRange) -> Option<(TextSize, &'static str)> {
    let path: Vec<Node<'_>> = root.path_to(range).collect();
    path.windows(2).rev().find_map(|pair| {
        let (parent, node) = (pair[0], pair[1]);
        if node.kind() == K::Stm {
            return Some((node.range().start(), ""));
        }
        // The results of a kernel write to arrays from outside it.
        let body = Body::cast(node).filter(|_| Kernel::cast(parent).is_none())?;
        match body.in_keyword() {
            Some(keyword) => Some((keyword.range().start(), "")),
            // A branch that has only results has no braces to put a statement in.
            None if matches!(parent.kind(), K::IfExp | K::MatchExp | K::Group) => None,
            None => Some((node.range().start(), "in ")),
        }
    })
}
