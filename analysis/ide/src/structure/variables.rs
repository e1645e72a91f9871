//! What each variable is for. It is worked out once for each function, and kept until that changes.

use ir::Tag;
use rustc_hash::FxHashMap;
use syntax::ast::{Binder, Statement};
use syntax::{Element, Node, SyntaxKind as K};

use super::{Modifier, Modifiers};
use crate::names::tag_of;
use db::{Db, File, FunctionItem};

#[derive(Default)]
pub(super) struct Variables {
    by_tag: FxHashMap<Tag, Variable>,
    /// Those that are used in a telling way, and bound elsewhere.
    free: Vec<(Tag, Modifiers)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Variable {
    pub(super) origin: Option<Origin>,
    pub(super) modifiers: Modifiers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Constant,
    /// Of a function, lambda, loop or kernel.
    Parameter,
    Local,
}

#[salsa::tracked(no_eq)]
pub(super) fn of_function<'db>(db: &'db dyn Db, function: FunctionItem<'db>) -> Variables {
    let mut variables = Variables::default();
    variables.visit(function.located(db).syntax());
    let free = variables.by_tag.iter().filter(|(_, variable)| variable.origin.is_none());
    variables.free = free.map(|(&tag, variable)| (tag, variable.modifiers)).collect();
    variables
}

/// Those outside the functions. A constant is a size even if only a function uses it as one.
#[salsa::tracked(no_eq)]
pub(super) fn of_top_level(db: &dyn Db, file: File) -> Variables {
    let mut variables = Variables::default();
    for item in file.parse(db).root().child_nodes().filter(|item| item.kind() != K::Function) {
        variables.visit(item);
        for binder in Statement::cast(item).into_iter().flat_map(Statement::binders) {
            variables.bind(binder, Origin::Constant);
        }
    }
    for (tag, modifiers) in db::functions(db, file).iter().flat_map(|&it| &of_function(db, it).free) {
        variables.by_tag.entry(*tag).and_modify(|constant| constant.modifiers |= *modifiers);
    }
    variables
}

impl Variables {
    pub(super) fn get(&self, tag: Tag, top_level: &Variables) -> Variable {
        let own = self.by_tag.get(&tag).copied().unwrap_or_default();
        if own.origin.is_some() {
            return own;
        }
        top_level.by_tag.get(&tag).copied().filter(|it| it.origin == Some(Origin::Constant)).unwrap_or(own)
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
        if let Some(binder) = Binder::cast(node) {
            self.bind(binder, Origin::Parameter);
            if binder.ty().and_then(|ty| ty.child_token(K::Keyword)).is_some_and(|it| it.text() == "mem") {
                self.mark_children(node, Modifier::Memory);
            }
        } else if let Some(statement) = Statement::cast(node) {
            let asserts = statement.expression().is_some_and(|exp| exp.kind() == K::AssertExp);
            for binder in statement.binders() {
                self.bind(binder, Origin::Local);
                if asserts {
                    self.mark_children(binder.syntax(), Modifier::Certificate);
                }
            }
        }
    }

    /// The later call wins, so the walk can refine what it knows on its way out.
    fn bind(&mut self, binder: Binder<'_>, origin: Origin) {
        if let Some(tag) = binder.name().and_then(tag_of) {
            self.by_tag.entry(tag).or_default().origin = Some(origin);
        }
    }

    fn mark_children(&mut self, node: Node<'_>, modifier: Modifier) {
        for tag in node.children().filter_map(Element::token).filter_map(tag_of) {
            self.by_tag.entry(tag).or_default().modifiers |= modifier.into();
        }
    }
}
