//! The optimised program as text, with the way from each statement of the source to what it became.

use ir::print::Printed;
use ir::{OwnerId, Program, Tag};
use lower::Located;
use rustc_hash::FxHashMap;
use simplify::Optimiser;
use syntax::ast::{FunctionDef, Statement};
use syntax::{Node, Parse, TextRange};

use crate::compile::{self, CompileError};
use crate::stages;
use db::Diagnostic;
use db::optimiser;
use db::{Db, File};

pub struct Listing {
    pub text: String,
    /// One for each statement and each function's name in the source, in the order of the text.
    pub links: Vec<Link>,
}

pub struct Link {
    pub source: TextRange,
    /// In the listing's text. Empty if nothing is left of the source.
    pub output: Vec<TextRange>,
}

/// Without `stage`, the final program. `None` if there is no such stage.
pub fn listing(db: &dyn Db, file: File, stage: Option<usize>) -> Result<Option<Listing>, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    let cancel = || db.unwind_if_revision_cancelled();
    let program = match stage {
        Some(index) => stages::for_editor(db, file).get(index).map(|stage| stage.program.clone()),
        None => optimiser::for_editor(db, file).as_ref().map(|it| it.run(db, Optimiser::program)),
    };
    Ok(program.map(|program| print(&program, db::lowered(db, file).root(), &cancel)))
}

fn tag_of(token: syntax::Token<'_>) -> Option<ir::Tag> {
    Some(ir::Tag(syntax::split_variable(token.text())?.1.parse().ok()?))
}

fn print(program: &Program, source: Located<'_>, cancel: &dyn Fn()) -> Listing {
    let Printed { text, marks } = ir::print::program(program);
    cancel();
    // The printer tells where a statement starts, and the parser where it ends.
    let parse = Parse::new(text);
    let origins = further_origins(program);
    let mut outputs: FxHashMap<OwnerId, Vec<TextRange>> = FxHashMap::default();
    for_each_node(parse.root(), &mut |node| {
        let Some(range) = linked_range(node) else { return };
        cancel();
        let marks_before = marks.partition_point(|&(_, offset)| offset <= range.start().into());
        let Some(id) = marks[..marks_before].last().map(|(place, _)| place.owner) else { return };
        let further = first_tag(node).and_then(|tag| origins.get(&(id, tag)));
        for &origin in further.into_iter().flatten().filter(|&&origin| origin != id).chain([&id]) {
            outputs.entry(origin).or_default().push(range);
        }
    });
    let links = source.descendants_in(source.range()).filter_map(|located| {
        let source = linked_range(located.syntax())?;
        Some(Link { source, output: outermost(outputs.remove(&located.id()).unwrap_or_default()) })
    });
    Listing { links: links.collect(), text: parse.text().to_owned() }
}

/// Several statements may have one id, so the first variable that each binds tells them apart.
fn further_origins(program: &Program) -> FxHashMap<(OwnerId, Tag), Vec<OwnerId>> {
    let mut origins = FxHashMap::default();
    ir::for_each_statement(program, |stm| {
        if let Some(first) = stm.pattern.first().filter(|_| !stm.origins.is_empty()) {
            origins.insert((stm.id, first.name.tag), stm.origins.clone());
        }
    });
    origins
}

fn first_tag(node: Node<'_>) -> Option<Tag> {
    tag_of(Statement::cast(node)?.binders().next()?.name()?)
}

fn linked_range(node: Node<'_>) -> Option<TextRange> {
    match FunctionDef::cast(node) {
        Some(function) => Some(function.name()?.range()),
        None => Statement::cast(node).map(|_| node.range()),
    }
}

fn for_each_node<'a>(node: Node<'a>, f: &mut impl FnMut(Node<'a>)) {
    f(node);
    node.child_nodes().for_each(|child| for_each_node(child, f));
}

/// Each range comes before those inside it.
fn outermost(mut ranges: Vec<TextRange>) -> Vec<TextRange> {
    ranges.dedup_by(|later, earlier| earlier.contains_range(*later));
    ranges
}
