//! Finds the names that have a tag.
//!
//! Searching the text for its digits is far quicker than visiting every token, so the walk enters only the
//! nodes that hold a match.

use ir::Tag;
use memchr::memmem::Finder;
use syntax::{Element, Node, TextRange, TextSize, Token};

use super::{Extent, Occurrence, Resolver, Variable, tag_of};

impl<'db> Resolver<'db> {
    /// The binder and the uses, in the order of the text.
    pub fn occurrences(&mut self, variable: Variable) -> Vec<Occurrence<'db>> {
        let range = match variable.extent {
            Extent::Function(function) => function,
            Extent::File | Extent::TopLevel => self.root.range(),
        };
        let mut occurrences = self.tagged(variable.tag, range);
        occurrences.retain(|it| it.variable == variable);
        occurrences
    }

    /// A name that keeps the variables in `extent` from having this tag.
    pub fn holder_of(&mut self, tag: Tag, extent: Extent) -> Option<Occurrence<'db>> {
        let overlaps = |other: Extent| other == extent || other == Extent::File || extent == Extent::File;
        self.tagged(tag, self.root.range()).into_iter().find(|it| overlaps(it.variable.extent))
    }

    fn tagged(&mut self, tag: Tag, range: TextRange) -> Vec<Occurrence<'db>> {
        let (db, root, mut found) = (self.db, self.root, Vec::new());
        // A tag may be written with leading zeros, so the underscore is not searched for.
        let digits = tag.0.to_string();
        let text = &self.text[TextRange::up_to(range.end())];
        let mut search = Search { text, finder: Finder::new(&digits), next_match: None };
        search.skip_to(range.start());
        search.visit(root, &mut |token, parent| {
            db.unwind_if_revision_cancelled();
            if tag_of(token) == Some(tag) {
                found.extend(self.occurrence(token, parent));
            }
        });
        found
    }
}

struct Search<'a> {
    text: &'a str,
    finder: Finder<'a>,
    next_match: Option<usize>,
}

impl Search<'_> {
    /// Calls `f` with each token that holds a match, and its parent.
    fn visit<'db>(&mut self, node: Node<'db>, f: &mut impl FnMut(Token<'db>, Node<'db>)) {
        for child in node.children() {
            let Some(next_match) = self.next_match else { return };
            match child {
                _ if usize::from(child.range().end()) <= next_match => {}
                Element::Node(child) => self.visit(child, f),
                Element::Token(token) => {
                    f(token, node);
                    self.skip_to(token.range().end());
                }
            }
        }
    }

    fn skip_to(&mut self, offset: TextSize) {
        let start = usize::from(offset);
        self.next_match = self.finder.find(&self.text.as_bytes()[start..]).map(|index| start + index);
    }
}
