//! Which variables are sizes, memory blocks or certificates. One telling occurrence decides for all.

use db::resolve::Resolver;
use db::resolve::tag_of;
use db::{Db, File, FunctionItem};
use ir::{Tag, TagMap};
use syntax::ast::{Binder, Statement};
use syntax::{Element, Node, SyntaxKind as K};

use super::modifiers::{Modifier, Modifiers};

/// Most variables have no role, and no entry.
#[derive(Default, PartialEq)]
pub(super) struct Roles(TagMap<Modifiers>);

#[salsa::tracked]
pub(super) fn of_function<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> Roles {
    let mut roles = Roles::default();
    roles.visit(function.located(db).syntax());
    roles
}

/// For the variables outside the functions. A constant is a size even if only a function uses it as one.
#[salsa::tracked]
pub(super) fn of_top_level(db: &dyn Db, file: File) -> Roles {
    let (mut roles, resolver) = (Roles::default(), Resolver::new(db, file));
    let items = file.parse(db).root().child_nodes();
    items.filter(|item| item.kind() != K::Function).for_each(|item| roles.visit(item));
    let in_functions = db::functions(db, file).iter().flat_map(|&function| &of_function(db, function).0);
    for (&tag, &modifiers) in in_functions.filter(|&(&tag, _)| resolver.is_constant(tag)) {
        *roles.0.entry(tag).or_default() |= modifiers;
    }
    roles
}

impl Roles {
    pub(super) fn get(&self, tag: Tag) -> Modifiers {
        self.0.get(&tag).copied().unwrap_or_default()
    }

    fn visit(&mut self, node: Node<'_>) {
        db::unwind_at_statement(node);
        match node.kind() {
            K::Shape => self.mark_children(node, Modifier::Size),
            K::Memory => self.mark_children(node, Modifier::Memory),
            // The only variable directly in a type is the certificate of an accumulator.
            K::Certs | K::Type => self.mark_children(node, Modifier::Certificate),
            // Strides and offsets say nothing of their variables, and make up most of a dump with memory.
            K::IndexFunction => return,
            _ => {}
        }
        node.child_nodes().for_each(|child| self.visit(child));
        if let Some(ty) = Binder::cast(node).and_then(Binder::ty)
            && ty.child_token(K::Keyword).is_some_and(|it| it.text() == "mem")
        {
            self.mark_children(node, Modifier::Memory);
        } else if let Some(statement) = Statement::cast(node)
            && statement.expression().is_some_and(|exp| exp.kind() == K::AssertExp)
        {
            statement.binders().for_each(|binder| self.mark_children(binder.syntax(), Modifier::Certificate));
        }
    }

    fn mark_children(&mut self, node: Node<'_>, modifier: Modifier) {
        for tag in node.children().filter_map(Element::token).filter_map(tag_of) {
            *self.0.entry(tag).or_default() |= modifier.into();
        }
    }
}
